package series

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// asManager uploads a build with the tag and properties that the OSISM image manager gives it.
func asManager(t *testing.T, s *seriesrig.Series, suffix string, n int, more ...any) string {
	return seriesrig.Upload(t, s.Cloud, s.Name+suffix, seriesrig.Disk(n), seriesrig.With(lab.Object{
		"tags": []string{"managed_by_osism"}, "image_name": s.Name, "internal_version": fmt.Sprint(n),
		"image_build_date": fmt.Sprintf("2026-01-%02d", n), "os_purpose": "generic",
	}, more...))
}

func TestAdoptsTheManagersImagesWithTheirHistory(t *testing.T) {
	s, mirror := start(t)
	oldest := asManager(t, s, " (1)", 1, "visibility", "community")
	lab.Do(t, s.Cloud.Image, "POST", "images/"+oldest+"/actions/deactivate", nil)
	asManager(t, s, " (2)", 2, "os_hidden", true)
	current := asManager(t, s, "", 3)
	other := seriesrig.Image(t, s.Cloud, asManager(t, s, " (minimal)", 9, "image_name", s.Name+" (minimal)"))
	offer := func(n int) lab.Object {
		return seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, n)), "adopt", true, "managedTag", "managed_by_osism", "keepVersions", 2, "visibility", "community")
	}
	assert.ErrorContains(t, s.TryPreview(seriesrig.With(offer(3), "adopt", false)).Err, "Set `adopt: true`")

	preview := s.Preview(seriesrig.With(offer(3), "mark", unknown))
	assert.Equal(t, current, preview.Current())
	assert.Contains(t, preview.Log, oldest)
	assert.Regexp(t, "will read .*"+current+".* back", preview.Log)
	adopted := s.Up(offer(3))
	assert.Equal(t, current, adopted.Current())
	assert.Len(t, adopted.Outputs["images"], 3)
	assert.Empty(t, mirror.Requests(""))
	assert.Subset(t, seriesrig.Image(t, s.Cloud, oldest), lab.Object{"status": "deactivated", "os_purpose": "oldgeneric", "os_hidden": true})
	s.ExpectNoChanges(offer(3))

	s.Up(offer(4))
	s.Destroy()
	assert.Equal(t, []string{"=4", "(1)=1", "(2)=2", "(minimal)=9", "20260103=3"}, s.Layout(), "with adopt, neither expiry nor destroy deletes")
	assert.Equal(t, other, seriesrig.Image(t, s.Cloud, other.String("id")))

	successor := s.Rival("other/prod")
	successor.Up(seriesrig.With(offer(4), "onDelete", "delete", "visibility", "private"))
	assert.Equal(t, []string{"=4", "(1)=1", "(minimal)=9", "20260103=3"}, s.Layout(),
		"what a stack has released, any may adopt; a member keeps what others could see")
}

func TestAnAdoptedImageIsReadBackOnce(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	downloads := faultproxy.Match{Method: http.MethodGet, Path: "/file$"}
	wrong := asManager(t, s, " (1)", 7, "internal_version", "1")
	current := asManager(t, s, "", 2)
	offer := func(n int, more ...any) lab.Object {
		return seriesrig.With(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, n)), "adopt", true), more...)
	}
	s.Preview(offer(2))
	proxy.Inject(faultproxy.Fault{Match: downloads, Status: http.StatusForbidden})
	assert.ErrorContains(t, s.TryUp(offer(2)).Err, "cannot verify the adopted")
	proxy.Reset()
	assert.Equal(t, current, s.Up(offer(2)).Current())
	assert.NotContains(t, s.Up(offer(2, "tags", []string{"a"})).Log, "warning")
	assert.Len(t, proxy.Requests(downloads), 1)
	assert.Regexp(t, "warning: .*"+current+".* stored as raw, and diskFormat qcow2", s.Preview(offer(2, "diskFormat", "qcow2")).Log)
	assert.NotContains(t, s.Preview(offer(2, "diskFormat", "qcow2", "transfer", "import")).Log, "warning", "Glance may have converted it")

	assert.NotEqual(t, wrong, s.Up(offer(1)).Current(), "a rollback into the manager's history is verified too")
	seriesrig.CheckName(t, s.Cloud, s.Name, seriesrig.Disk(1))
	s.ExpectNoChanges(offer(1))
}

func TestOnlyAnUnpackedOrConvertedImageIsAdoptedUnverified(t *testing.T) {
	t.Parallel()
	for file, data := range map[string][]byte{
		"disk.raw.gz": imagesource.Compress(t, "gzip", seriesrig.Disk(1)), "disk.img": imagesource.Convert(t, "qcow2", seriesrig.Disk(1)),
	} {
		t.Run(file, func(t *testing.T) {
			s, mirror := start(t)
			id := asManager(t, s, "", 1)
			version := lab.Object{"version": "1", "url": mirror.Put(file, data), "checksum": imagesource.SHA256(data)}
			run := s.Up(seriesrig.With(seriesrig.Offering(version), "adopt", true))
			assert.Equal(t, id, run.Current())
			assert.Regexp(t, "warning: .*"+id+".* accepted unverified", run.Log)
		})
	}
}

func TestAdoptionReplacesWhatTheManagerGotWrong(t *testing.T) {
	s, mirror := start(t)
	wrong := asManager(t, s, "", 1, "internal_version", "2", "upstream_checksum", imagesource.SHA512(seriesrig.Disk(2)))
	run := s.Up(seriesrig.With(seriesrig.Offering(seriesrig.With(seriesrig.Build(mirror, 2), "checksum", imagesource.SHA512(seriesrig.Disk(2)))), "adopt", true, "diskFormat", "raw"))
	assert.NotEqual(t, wrong, run.Current())
	assert.Equal(t, []string{"=2", "20260101=2"}, s.Layout())
}

func TestImageMadeByHandIsAdoptedOnlyIfItMatches(t *testing.T) {
	s, mirror := start(t)
	id := seriesrig.Upload(t, s.Cloud, s.Name, seriesrig.Disk(1), nil)
	before := seriesrig.Images(t, s.Cloud, s.Name)
	assert.ErrorContains(t, s.TryUp(seriesrig.Offering(seriesrig.Build(mirror, 1))).Err, id)
	assert.ErrorContains(t, s.TryUp(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 2)), "adopt", true, "onDelete", "delete")).Err, imagesource.SHA256(seriesrig.Disk(1)))
	s.Destroy()
	assert.Equal(t, before, seriesrig.Images(t, s.Cloud, s.Name))

	inputs := seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 1)), "adopt", true)
	assert.Equal(t, id, s.Up(inputs).Current())
	assert.Empty(t, mirror.Requests(""))
	s.ExpectNoChanges(inputs)
}

func TestAnotherProjectsImageIsNeverOurs(t *testing.T) {
	s, mirror := start(t, "admin")
	theirs := seriesrig.New(t, seriesrig.Project(t, "admin"))
	theirs.Name, theirs.Mark = s.Name, s.Mark
	inputs := seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 1)), "visibility", "public", "adopt", true, "onDelete", "delete")
	id := theirs.Up(inputs).Current()
	before := seriesrig.Image(t, theirs.Cloud, id)

	assert.Regexp(t, "warning: .*"+id+".*ambiguous", s.Preview(inputs).Log)
	assert.NotEqual(t, id, s.Up(inputs).Current())
	own := s.Cloud
	s.Cloud = theirs.Cloud
	assert.ErrorContains(t, s.TryRefresh().Err, "the credentials are now for")
	assert.ErrorContains(t, s.TryDestroy().Err, "the credentials are now for")
	s.Cloud = own
	s.Destroy()
	assert.Equal(t, before, seriesrig.Image(t, theirs.Cloud, id))
}

func TestLostStateAndOtherStacks(t *testing.T) {
	s, mirror := start(t)
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1)))
	inputs := seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 2)), "onDelete", "delete")
	adopting := seriesrig.With(inputs, "adopt", true)
	id := s.Up(inputs).Current()
	before := seriesrig.Images(t, s.Cloud, s.Name)
	mirror.Reset()

	other := s.Rival("other/prod")
	assert.ErrorContains(t, other.TryUp(adopting).Err, "belongs to the stack test/dev")
	other.Destroy()
	recreated := s.Rival(s.Stack)
	assert.ErrorContains(t, recreated.TryUp(inputs).Err, "adopt: true")
	assert.Equal(t, before, seriesrig.Images(t, s.Cloud, s.Name))

	run := recreated.Up(adopting)
	assert.Equal(t, id, run.Current())
	assert.Len(t, run.Outputs["images"], 2)
	s.Destroy()
	assert.Equal(t, id, other.Up(seriesrig.With(adopting, "adoptFrom", []string{"test/dev"})).Current())
	recreated.Destroy()
	assert.Len(t, s.Layout(), 2, "a series deletes nothing that another has adopted")
	assert.Empty(t, mirror.Requests(""))
	other.Destroy()
	assert.Empty(t, s.Layout())
}

func TestANewFrozenSeriesSparesTheImagesOfItsStack(t *testing.T) {
	s, mirror := start(t)
	inputs, frozen := seriesrig.Offering(seriesrig.Build(mirror, 1), seriesrig.Build(mirror, 2)), lab.Object{"frozen": true, "versions": []any{}, "adopt": true}
	s.Up(inputs)
	before := seriesrig.Images(t, s.Cloud, s.Name)
	s.Rival("other/prod").Up(frozen)
	assert.Contains(t, s.Rival(s.Stack).Preview(frozen).Log, "stays if its entry leaves")
	assert.Equal(t, before, seriesrig.Images(t, s.Cloud, s.Name))

	// A series that stays beside the frozen one keeps its images, and may delete them again.
	beside := s.Rival(s.Stack)
	beside.Up(frozen)
	s.UpRefresh(inputs)
	beside.ExpectNoChanges(frozen)
	s.Destroy()
	assert.Empty(t, s.Layout())

	id := s.Up(inputs).Current()
	heir := s.Rival(s.Stack)
	heir.Up(frozen)
	assert.Contains(t, s.Destroy().Log, "keeping")
	assert.Equal(t, []string{"=2", "20260101=1"}, s.Layout())
	assert.Equal(t, id, heir.Up(seriesrig.With(inputs, "adopt", true)).Current())
}

func TestTwoStacksRaceForOneName(t *testing.T) {
	slow, mirror := start(t)
	fast := slow.Rival("other/prod")
	// The second stack does all its work while the first is in the middle of its upload.
	inUpload, goOn := make(chan struct{}), make(chan struct{})
	data := imagesource.Raw("slow", 8<<20)
	url := mirror.PutFile("slow.img", imagesource.File{Data: data, NoRanges: true})
	mirror.Inject(imagesource.Fault{Path: "slow.img", After: 6 << 20, When: func(r *http.Request) bool { return r.Method == http.MethodGet }, Do: func() {
		close(inUpload)
		<-goOn
	}})
	outcome := make(chan seriesrig.Run)
	go func() {
		outcome <- slow.TryUp(seriesrig.Offering(lab.Object{"version": "1", "url": url, "checksum": imagesource.SHA256(data)}))
	}()
	<-inUpload
	seriesrig.Await(t, func() bool { return len(slow.Layout()) == 1 })
	staging := seriesrig.Images(t, slow.Cloud, slow.Name)[0]
	assert.Subset(t, staging, lab.Object{"name": slow.Name + " (staging)", "visibility": "private", "os_hidden": true})

	winner := fast.TryUp(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 2)), "adopt", true))
	assert.Len(t, slow.Layout(), 2, "the other stack's upload is left alone")
	close(goOn)
	require.NoError(t, winner.Err)
	assert.ErrorContains(t, (<-outcome).Err, "belongs to the stack other/prod")
	slow.Destroy()
	assert.Equal(t, []string{"=2"}, slow.Layout())
}

func TestNewMarkAndReplacementKeepTheImages(t *testing.T) {
	s, mirror := start(t)
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1)))
	inputs := seriesrig.Offering(seriesrig.Build(mirror, 2))
	id := s.Up(inputs).Current()
	mirror.Reset()

	s.Mark = lab.Unique("mark")
	assert.Equal(t, id, s.Up(inputs).Current())
	assert.Equal(t, id, s.Must(s.TryReplace(inputs)).Current())
	assert.Equal(t, []string{"=2", "20260101=1"}, s.Layout())
	assert.Empty(t, mirror.Requests(""))
	assert.Equal(t, "same", s.Preview(seriesrig.With(inputs, "region", "RegionOne")).Op)
	assert.Equal(t, "replace", s.Preview(seriesrig.With(inputs, "region", "RegionTwo")).Op)
	s.Destroy()
	assert.Empty(t, s.Layout())
}

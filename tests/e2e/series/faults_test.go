package series

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// startBehindProxy is start with a proxy between the provider and the lab.
func startBehindProxy(t *testing.T, roles ...string) (*seriesrig.Series, *imagesource.Server, *faultproxy.Proxy) {
	s, mirror := start(t, roles...)
	proxy := faultproxy.New(t, s.Cloud)
	s.Cloud = proxy.Cloud
	return s, mirror, proxy
}

var (
	creates   = faultproxy.Match{Service: "image", Method: http.MethodPost, Path: "/images$"}
	uploads   = faultproxy.Match{Service: "image", Method: http.MethodPut, Path: "/file$"}
	patches   = faultproxy.Match{Service: "image", Method: http.MethodPatch}
	deletions = faultproxy.Match{Service: "image", Method: http.MethodDelete}
	listings  = faultproxy.Match{Service: "image", Method: http.MethodGet, Path: "/images$"}
)

func TestKilledAtEveryWrite(t *testing.T) {
	t.Parallel()
	for name, scenario := range map[string]func(seriesrig.Sweep, *testing.T){
		"first upload": seriesrig.Sweep.FirstUpload, "rotation": seriesrig.Sweep.Rotation, "deletion": seriesrig.Sweep.Deletion,
	} {
		t.Run(name, func(t *testing.T) {
			s, _, proxy := startBehindProxy(t)
			scenario(s.Sweep(proxy, lab.Object{}), t)
		})
	}
}

func TestKilledRotationCanBeTakenBackOrDestroyed(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	one, two := seriesrig.Offering(seriesrig.Build(mirror, 1)), seriesrig.Offering(seriesrig.Build(mirror, 2))
	id := s.Up(one).Current()
	killAfter := func(match faultproxy.Match, command func() seriesrig.Run) {
		proxy.Inject(faultproxy.Fault{Match: match, Applied: true, Stall: true, Do: func(faultproxy.Request) { s.Plugin.Load().Kill() }})
		require.Error(t, command().Err)
		require.Zero(t, proxy.Pending())
	}
	killAfter(patches, func() seriesrig.Run { return s.TryUp(two) })
	require.ElementsMatch(t, []string{"=1", "=2"}, s.Layout())
	assert.Equal(t, id, s.UpRefresh(one).Current())
	assert.Equal(t, []string{"=1", "20260102=2"}, s.Layout())

	killAfter(patches, func() seriesrig.Run { return s.TryReplace(one) })
	assert.Equal(t, "update", s.UpRefresh(one).Op, "the images get the generation of the state back")
	killAfter(uploads, func() seriesrig.Run { return s.TryUp(seriesrig.Offering(seriesrig.Build(mirror, 3))) })
	s.Destroy()
	assert.Empty(t, s.Layout())
}

func TestFlakyGlance(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	offer := func(n int, more ...any) lab.Object {
		return seriesrig.With(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, n)), "keepVersions", 1), more...)
	}
	survives := func(n int, inputs lab.Object, uploadsWanted int, faults ...faultproxy.Fault) {
		t.Helper()
		proxy.Reset()
		proxy.Inject(faults...)
		s.Up(inputs)
		assert.Zero(t, proxy.Pending())
		assert.Len(t, proxy.Requests(uploads), uploadsWanted)
		assert.Equal(t, []string{fmt.Sprint("=", n)}, s.Layout())
		seriesrig.CheckName(t, s.Cloud, s.Name, seriesrig.Disk(n))
	}
	survives(1, offer(1, "properties", lab.Object{"a": "b"}), 3,
		faultproxy.Fault{Match: listings, Status: 429, RetryAfter: "1"}, faultproxy.Fault{Match: listings, Truncate: true},
		faultproxy.Fault{Match: creates, Status: 500}, faultproxy.Fault{Match: patches, Status: 504},
		faultproxy.Fault{Match: uploads, Status: 503}, faultproxy.Fault{Match: uploads, AfterUpload: 100 << 10, Reset: true})

	// Every reply to a write is lost once.
	survives(1, offer(1), 0, faultproxy.Fault{Match: patches, Applied: true, Reset: true})
	survives(2, offer(2), 1,
		faultproxy.Fault{Match: creates, Applied: true, Reset: true}, faultproxy.Fault{Match: uploads, Applied: true, Status: 502},
		faultproxy.Fault{Match: patches, Applied: true, Status: 502}, faultproxy.Fault{Match: deletions, Applied: true, Reset: true})
	survives(3, offer(3, "transfer", "import"), 0, faultproxy.Fault{Match: faultproxy.Match{Path: "/import$"}, Applied: true, Reset: true})

	// The token expires just as the data goes out, so the refusal comes after some of it is spent.
	survives(4, offer(4), 2, faultproxy.Fault{Match: uploads, Do: func(faultproxy.Request) { proxy.ExpireTokens() }})
	assert.Len(t, proxy.Requests(faultproxy.SignIn), 2)
}

func TestRefusalsAreExplainedAndNotRetried(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	for _, c := range []struct {
		match  faultproxy.Match
		status int
		advice string
	}{{uploads, 413, "size limit or quota"}, {creates, 413, "size limit or quota"}, {creates, 403, "policy"}} {
		proxy.Reset()
		proxy.Inject(faultproxy.Fault{Match: c.match, Status: c.status, Body: "<html><body><h1>No</h1>Over the top.</body></html>", Times: faultproxy.Always})
		err := s.TryUp(seriesrig.Offering(seriesrig.Build(mirror, 1))).Err
		assert.ErrorContains(t, err, c.advice)
		assert.ErrorContains(t, err, "No Over the top")
		assert.Len(t, proxy.Requests(c.match), 1)
		assert.Empty(t, s.Layout())
	}
}

func TestImageThatItsStoreWillNotDeleteIsKept(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1)))
	proxy.Inject(faultproxy.Fault{Match: deletions, Status: http.StatusConflict})
	assert.Contains(t, s.Destroy().Log, "cloned from it")
	assert.Equal(t, []string{"20260101=1"}, s.Layout())
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1)))
	assert.Equal(t, []string{"=1"}, s.Layout(), "the same catalog takes it back without adopt")
}

func TestBytesDamagedOnTheWayToGlanceAreNotPublished(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	sent, stored := imagesource.SHA512(seriesrig.Disk(1)), imagesource.SHA512(seriesrig.Disk(2))
	proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Method: http.MethodGet, Path: "/images/."}, Edit: func(reply []byte) []byte {
		return []byte(strings.ReplaceAll(string(reply), sent, stored))
	}})
	err := s.TryUp(seriesrig.Offering(seriesrig.Build(mirror, 1))).Err
	assert.ErrorContains(t, err, sent)
	assert.ErrorContains(t, err, stored)
	assert.Empty(t, s.Layout())
}

func TestSourceThatChangesUnderACutDownload(t *testing.T) {
	s, mirror := start(t)
	first, second := imagesource.Raw("first", 4<<20), imagesource.Raw("second", 4<<20)
	url := mirror.Put("disk.img", first)
	mirror.Inject(imagesource.Fault{After: 3 << 20, Cut: true, Do: func() { mirror.Put("disk.img", second) }})
	s.Up(seriesrig.With(seriesrig.Offering(lab.Object{"version": "1", "url": url, "checksum": imagesource.SHA256(second)}), "connections", 1))
	assert.Equal(t, []string{"=1"}, s.Layout())
	seriesrig.CheckName(t, s.Cloud, s.Name, second)
}

func TestBadListingIsNeverReadAsGone(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	inputs := seriesrig.Offering(seriesrig.Build(mirror, 2))
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1)))
	images := s.Up(inputs).Outputs["images"]
	always := func(fault faultproxy.Fault) {
		proxy.Reset()
		fault.Match, fault.Times = listings, faultproxy.Always
		proxy.Inject(fault)
	}
	for _, fault := range []faultproxy.Fault{{Status: 404}, {Status: 403}, {Status: 200, Body: "{}"}, {Status: 200, Body: "<html>maintenance</html>"}} {
		always(fault)
		assert.ErrorContains(t, s.TryRefresh().Err, "listing images")
	}
	assert.Error(t, s.TryReplace(inputs).Err, "a successor that could not claim the images must not let the old series be deleted")

	always(faultproxy.Fault{Status: 200, Body: `{"images": []}`})
	assert.Equal(t, images, s.ExpectNoChanges(inputs).Outputs["images"])
	s.Destroy()
	assert.Empty(t, s.Layout())
}

func TestListingsFollowEveryPage(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	for n := 1; n <= 4; n++ {
		asManager(t, s, fmt.Sprintf(" (%d)", n), n, "os_hidden", n%2 == 0)
	}
	asManager(t, s, "", 5)
	// An operator's api_limit_max of 1.
	proxy.Inject(faultproxy.Fault{Match: listings, Times: faultproxy.Always, Edit: func(reply []byte) []byte {
		var page lab.Object
		assert.NoError(t, json.Unmarshal(reply, &page))
		if images := page.Objects("images"); len(images) > 1 {
			page["images"], page["next"] = images[:1], "/v2/images?marker="+images[0].String("id")
		}
		reply, _ = json.Marshal(page)
		return reply
	}})
	assert.Len(t, s.Up(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 5)), "adopt", true)).Outputs["images"], 5)
}

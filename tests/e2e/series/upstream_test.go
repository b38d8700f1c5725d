package series

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// resolvedTo returns the inputs of a series whose version the catalog has resolved to build n.
func resolvedTo(version lab.Object, n int, more ...any) lab.Object {
	resolved := []lab.Object{{"checksum": "sha256:" + imagesource.SHA256(seriesrig.Disk(n))}}
	return seriesrig.With(lab.Object{
		"versions": []lab.Object{seriesrig.With(version, "checksumsUrl", "SUMS")}, "resolved": resolved,
	}, more...)
}

// serve makes build n the mirror's latest, last modified on a day in March.
func serve(mirror *imagesource.Server, n, day int) lab.Object {
	modified := time.Date(2026, time.March, day, 9, 0, 0, 0, time.UTC)
	return lab.Object{"url": mirror.PutFile("disk.img", imagesource.File{Data: seriesrig.Disk(n), Modified: modified})}
}

func TestABuildThatUpstreamReplacesOutlivesThatUpdate(t *testing.T) {
	s, mirror := start(t)
	first := s.Up(resolvedTo(serve(mirror, 1, 1), 1, "keepVersions", 1)).Current()
	second := resolvedTo(serve(mirror, 2, 2), 2, "keepVersions", 1)
	assert.Regexp(t, "will keep the expired .*"+first+".* until the next update", s.Preview(second).Log)
	s.Up(second)
	assert.Equal(t, []string{"=20260302", "20260301=20260301"}, s.Layout())

	assert.Regexp(t, "will delete the expired .*"+first, s.Preview(second).Log)
	s.Up(second)
	assert.Equal(t, []string{"=20260302"}, s.Layout())
	s.ExpectNoChanges(second)

	s.Up(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 3)), "keepVersions", 1, "fromUrl", true))
	assert.Equal(t, []string{"=3", "20260302=20260302"}, s.Layout(), "a definition that is fetched may change unseen too")
}

func TestALabelWithoutAChecksumDoesNotMoveToAnotherURL(t *testing.T) {
	s, mirror := start(t)
	at := func(path string, more ...any) lab.Object {
		return seriesrig.Offering(seriesrig.With(lab.Object{"version": "1", "url": mirror.Put(path, seriesrig.Disk(1))}, more...))
	}
	id, checksum := s.Up(at("old.img")).Current(), "sha512:"+imagesource.SHA512(seriesrig.Disk(1))
	assert.ErrorContains(t, s.TryPreview(at("new.img")).Err, "a new label; if the file has only moved, give `checksum: "+checksum)
	for range 2 {
		assert.ErrorContains(t, s.TryUp(at("new.img")).Err, "has a new source")
	}
	assert.Equal(t, mirror.URL("old.img"), seriesrig.Image(t, s.Cloud, id)["image_source"])
	assert.Equal(t, id, s.Up(at("new.img", "checksum", checksum)).Current())
}

func TestAMirrorThatGoesBackIsNotFollowed(t *testing.T) {
	s, mirror := start(t)
	follow := func(n, day int, more ...any) lab.Object {
		return seriesrig.With(resolvedTo(serve(mirror, n, day), n, "keepVersions", 2), more...)
	}
	for n := 2; n <= 4; n++ {
		s.Up(follow(n, n))
	}
	layout := []string{"=20260304", "20260303=20260303"}
	for title, back := range map[string]struct{ build, day int }{
		"to a retired build": {3, 3}, "to a deleted one, copied anew": {2, 9}, "to one that was never seen": {1, 1},
	} {
		err := s.TryUp(follow(back.build, back.day)).Err
		assert.ErrorContains(t, err, "gone back to a build that is older", title)
		assert.ErrorContains(t, err, "`pinVersion: sha256:"+imagesource.SHA256(seriesrig.Disk(back.build)), title)
		assert.Equal(t, layout, s.Layout(), title)
		seriesrig.CheckName(t, s.Cloud, s.Name, seriesrig.Disk(4))
	}
	assert.Contains(t, s.TryPreview(follow(3, 3)).Outputs["failure"], "gone back", "the preview foresees it")

	pinned := seriesrig.With(serve(mirror, 3, 3), "checksum", imagesource.SHA256(seriesrig.Disk(3)))
	s.Up(seriesrig.Offering(pinned))
	seriesrig.CheckName(t, s.Cloud, s.Name, seriesrig.Disk(3))
	s.Up(follow(3, 3))
	s.Up(follow(4, 4))
	assert.Equal(t, layout, s.Layout(), "after a rollback on purpose, upstream may move on again")

	s.Up(follow(5, 4))
	assert.Equal(t, []string{"=20260304-2", "20260304=20260304"}, s.Layout(), "two builds of a day do not share a label")
	s.ExpectNoChanges(follow(5, 4))
}

func TestAnEarlierLabelDoesNotMoveToLaterBytes(t *testing.T) {
	s, mirror := start(t)
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1)))
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 2)))
	relabelled := seriesrig.Offering(seriesrig.With(seriesrig.Build(mirror, 2), "version", "1"))
	assert.ErrorContains(t, s.TryPreview(relabelled).Err, "`checksum: sha256:"+imagesource.SHA256(seriesrig.Disk(1)))
	assert.ErrorContains(t, s.TryUp(relabelled).Err, "its source now gives the bytes of")
	assert.Equal(t, []string{"=2", "20260101=1"}, s.Layout())

	latest := serve(mirror, 3, 3)
	id := s.Up(resolvedTo(latest, 3)).Current()
	assert.ErrorContains(t, s.TryUp(resolvedTo(seriesrig.With(latest, "version", "20260228"), 3)).Err, "there is no image of version 20260228")
	assert.Equal(t, id, s.Up(resolvedTo(seriesrig.With(latest, "version", "1.0"), 3)).Current(), "a build may gain a label of its own")
}

func TestAFolderMirrorsBuildsAreDatedByThePublisher(t *testing.T) {
	s, _ := start(t)
	path := filepath.Join(t.TempDir(), "disk.img")
	dateOf := func(n int, version, resolved lab.Object) any {
		require.NoError(t, os.WriteFile(path, seriesrig.Disk(n), 0o600))
		inputs := resolvedTo(seriesrig.With(version, "file", path), n)
		inputs["resolved"].([]lab.Object)[0]["day"] = resolved.String("day")
		return seriesrig.Image(t, s.Cloud, s.Up(inputs).Current())["image_build_date"]
	}
	const latest = "https://origin.example/latest/disk.img"
	assert.Equal(t, "2026-01-01", dateOf(1, lab.Object{"origin": latest, "buildDate": "2026-01-01"}, nil))
	assert.Equal(t, "2026-01-02", dateOf(2, lab.Object{"origin": latest, "buildDate": "2026-01-01"}, lab.Object{"day": "2026-01-02"}))
	assert.Equal(t, "2026-01-03", dateOf(3, lab.Object{"origin": "https://origin.example/release-20260103/disk.img"}, nil))
}

func TestABuildOlderThanMaxAgeDaysIsASourceError(t *testing.T) {
	s, mirror := start(t)
	aged := func(n, days int, more ...any) lab.Object {
		file := imagesource.File{Data: seriesrig.Disk(n), Modified: time.Now().AddDate(0, 0, -days)}
		return seriesrig.With(resolvedTo(lab.Object{"url": mirror.PutFile("disk.img", file)}, n, "maxAgeDays", 30), more...)
	}
	assert.ErrorContains(t, s.TryUp(aged(1, 40)).Err, "days ago, and maxAgeDays is 30")
	seriesrig.CheckName(t, s.Cloud, s.Name, seriesrig.Disk(1))
	s.Up(aged(1, 40, "onSourceError", "warn"))
	assert.Contains(t, s.ExpectNoChanges(aged(1, 40, "onSourceError", "warn")).Log, "warning: the current build")
	assert.ErrorContains(t, s.TryPreview(aged(1, 40)).Err, "maxAgeDays is 30", "nothing has changed, and the drift check sees it")
	s.Up(aged(2, 3))
	s.ExpectNoChanges(aged(2, 3))
}

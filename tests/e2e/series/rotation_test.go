// Package series tests ImageSeries on the lab's Glance. Most tests drive the plugin through package seriesrig;
// those in cli_test.go and checksums_test.go hold what depends on the real engine.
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

const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

// start gives a test a series in a project of its own, and a mirror.
func start(t *testing.T, roles ...string) (*seriesrig.Series, *imagesource.Server) {
	t.Parallel()
	return seriesrig.New(t, seriesrig.Project(t, roles...)), imagesource.New(t)
}

func TestRotationRetiresExpiresAndRollsBack(t *testing.T) {
	s, mirror := start(t, "admin")
	offer := func(n int) lab.Object {
		return seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, n)), "keepVersions", 2, "visibility", "public", "properties", lab.Object{"os_purpose": "generic"})
	}
	preview := s.Preview(offer(1))
	assert.Contains(t, preview.Log, "will upload version 1")
	assert.Equal(t, unknown, preview.Current())
	assert.Empty(t, mirror.Requests(""), "a preview downloads nothing")
	assert.Empty(t, s.Layout())

	first := s.Up(offer(1))
	assert.Contains(t, first.Status, "transferring")
	assert.Equal(t, map[string]any{"name": s.Name, "id": first.Current(), "version": "1", "checksum": "sha256:" + imagesource.SHA256(seriesrig.Disk(1))},
		first.Outputs["current"])
	stop := seriesrig.Watch(t, s.Cloud, s.Name, seriesrig.Disk(1), seriesrig.Disk(2), seriesrig.Disk(3))

	second := s.Up(offer(2))
	assert.Equal(t, []string{"=2", "20260101=1"}, s.Layout())
	assert.Subset(t, seriesrig.Image(t, s.Cloud, first.Current()), lab.Object{"os_hidden": true, "os_purpose": "oldgeneric", "visibility": "public"})
	assert.Subset(t, seriesrig.Image(t, s.Cloud, second.Current()), lab.Object{
		"os_hidden": false, "os_purpose": "generic", "image_build_date": "2026-01-02", "image_source": mirror.URL("disk-2.img"), "disk_format": "raw",
	})

	preview = s.Preview(offer(3))
	assert.Regexp(t, `will retire .*`+second.Current()+`.* as "`+s.Name+` 20260102"`, preview.Log)
	assert.Regexp(t, `will delete the expired .*`+first.Current(), preview.Log)
	s.Up(offer(3))
	assert.Equal(t, []string{"=3", "20260102=2"}, s.Layout())

	mirror.Reset()
	preview = s.Preview(offer(2))
	assert.Contains(t, preview.Log, "a rollback from version 3")
	assert.Equal(t, second.Current(), preview.Current())
	assert.Equal(t, second.Current(), s.Up(offer(2)).Current())
	assert.Empty(t, mirror.Requests(""), "a rollback to a retired image moves no bytes")
	assert.Equal(t, []string{"=2", "20260103=3"}, s.Layout())
	assert.Subset(t, seriesrig.Image(t, s.Cloud, second.Current()), lab.Object{"os_hidden": false, "os_purpose": "generic"})
	s.ExpectNoChanges(offer(2))

	stop()
	s.Destroy()
	assert.Empty(t, s.Layout())
}

func TestSeveralListedVersions(t *testing.T) {
	s, mirror := start(t)
	nine, ten, eleven := seriesrig.Build(mirror, 9), seriesrig.Build(mirror, 10), seriesrig.Build(mirror, 11)
	mirror.Remove("disk-9.img")
	assert.ErrorContains(t, s.TryUp(seriesrig.Offering(nine, eleven, ten)).Err, "version 9")
	assert.Equal(t, []string{"=11", "20260110=10"}, s.Layout(), "an old version that fails holds up no other")

	seriesrig.Build(mirror, 9)
	mirror.Reset()
	s.Up(seriesrig.Offering(nine, eleven, ten))
	assert.Len(t, mirror.Requests(""), len(mirror.Requests("disk-9.img")), "only what was left is done")
	assert.Equal(t, []string{"=11", "20260109=9", "20260110=10"}, s.Layout())
	for _, image := range seriesrig.Images(t, s.Cloud, s.Name) {
		assert.Equal(t, false, image["os_hidden"], "listed versions can be found")
	}
	s.ExpectNoChanges(seriesrig.Offering(ten, nine, eleven))

	s.Up(seriesrig.Offering(eleven))
	assert.Len(t, s.Layout(), 3, "without a rule nothing expires")
	s.Up(seriesrig.With(seriesrig.Offering(eleven), "properties", lab.Object{"uuid_validity": "last-2"}))
	assert.Equal(t, []string{"=11", "20260110=10"}, s.Layout())
	s.Up(seriesrig.With(seriesrig.Offering(eleven), "properties", lab.Object{"uuid_validity": "2026-01-31"}))
	assert.Equal(t, []string{"=11"}, s.Layout(), "the date is past, and the current image never expires")
}

func TestLocalFileRotatesWithItsContent(t *testing.T) {
	s, _ := start(t)
	path := filepath.Join(t.TempDir(), "disk.img")
	inputs := seriesrig.Offering(lab.Object{"file": path})
	assert.ErrorContains(t, s.TryPreview(inputs).Err, "no such file")

	require.NoError(t, os.WriteFile(path, seriesrig.Disk(1), 0o600))
	first := s.Up(inputs).Current()
	assert.Equal(t, "private", seriesrig.Image(t, s.Cloud, first)["image_source"])
	require.NoError(t, os.Chtimes(path, time.Now(), time.Now().Add(time.Hour)))
	s.ExpectNoChanges(inputs)

	for n := 2; n <= 3; n++ {
		require.NoError(t, os.WriteFile(path, seriesrig.Disk(n), 0o600))
		assert.Equal(t, imagesource.SHA512(seriesrig.Disk(n)), seriesrig.Image(t, s.Cloud, s.Up(inputs).Current())["os_hash_value"])
	}
	images := seriesrig.Images(t, s.Cloud, s.Name)
	require.Len(t, images, 3)
	assert.NotEqual(t, images[1]["name"], images[2]["name"], "builds of one day get names of their own")

	require.NoError(t, os.Remove(path))
	assert.Contains(t, s.ExpectNoChanges(seriesrig.With(inputs, "onSourceError", "warn")).Log, "warning: cannot look for a new build")
	assert.ErrorContains(t, s.TryUp(inputs).Err, "cannot look for a new build")
}

func TestFrozenSeriesChangesAndDeletesNothing(t *testing.T) {
	s, mirror := start(t)
	frozen := seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 3)), "frozen", true, "keepVersions", 1, "tags", []string{"new"})
	assert.Empty(t, s.Up(frozen).Current())
	s.ExpectNoChanges(frozen)
	id := s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1), seriesrig.Build(mirror, 2))).Current()
	before := seriesrig.Images(t, s.Cloud, s.Name)

	assert.Equal(t, id, s.Up(frozen).Current())
	s.ExpectNoChanges(frozen)
	assert.Equal(t, before, seriesrig.Images(t, s.Cloud, s.Name))
	assert.Empty(t, mirror.Requests("disk-3.img"))
	s.Destroy()
	assert.Equal(t, []string{"=2", "20260101=1"}, s.Layout())
}

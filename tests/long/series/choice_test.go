package series

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// following returns the inputs that a catalog gives a series once the publisher has build n.
func following(mirror *imagesource.Server, n int, more ...any) lab.Object {
	publish(mirror, n)
	return seriesrig.With(lab.Object{
		"versions": []lab.Object{{"url": mirror.URL("disk.img"), "checksumsUrl": "SUMS"}},
		"resolved": []lab.Object{{"checksum": "sha256:" + imagesource.SHA256(seriesrig.Disk(n))}},
	}, more...)
}

func TestARejectionHoldsWhateverComesNext(t *testing.T) {
	t.Parallel()
	s, mirror := seriesrig.New(t, seriesrig.Project(t)), imagesource.New(t)
	good := s.Up(following(mirror, 1)).Current()
	bad := s.Up(following(mirror, 2)).Current()

	rejected := []string{"20260302", "20260304"}
	damaged := following(mirror, 3, "rejectVersions", rejected)
	mirror.PutFile("disk.img", imagesource.File{Data: seriesrig.Disk(9), Modified: time.Now()})
	run := s.TryUp(damaged)
	assert.ErrorContains(t, run.Err, "checksum mismatch")
	assert.Equal(t, good, run.Current(), "the name goes back although the next build fails")

	lab.Do(t, s.Cloud.Image, "DELETE", "images/"+bad, nil)
	assert.Equal(t, good, s.UpRefresh(following(mirror, 2, "rejectVersions", rejected)).Current(), "its image was deleted by hand")

	unseen := following(mirror, 4, "rejectVersions", rejected)
	assert.Contains(t, s.Up(unseen).Log, "version 20260304 of", "only the transfer shows its label")
	assert.Equal(t, []string{"=20260301"}, s.Layout())
	s.ExpectNoChanges(unseen)

	s.Up(following(mirror, 5, "pinVersion", "20260301"))
	s.ExpectNoChanges(following(mirror, 6, "pinVersion", "20260301"))
	assert.ErrorContains(t, s.TryPreview(following(mirror, 6, "pinVersion", "20260310")).Err, "has no build 20260310")
	s.Up(following(mirror, 6))
	assert.Equal(t, []string{"=20260306", "20260301=20260301"}, s.Layout())
}

func TestAnImageInUseOutlastsItsRejectionAndItsEndOfLife(t *testing.T) {
	t.Parallel()
	s, mirror := seriesrig.New(t, seriesrig.Project(t)), imagesource.New(t)
	good := s.Up(following(mirror, 1)).Current()
	bad := s.Up(following(mirror, 2)).Current()
	_, removeServer := seriesrig.Boot(t, s.Cloud, bad)
	inputs := following(mirror, 2, "rejectVersions", []string{"20260302"}, "keepVersions", 1)
	assert.Regexp(t, "keeping the expired .*"+bad, s.Up(inputs).Log)
	s.ExpectNoChanges(inputs)

	inputs = seriesrig.With(inputs, "endOfLife", time.Now().UTC().Format(time.DateOnly))
	assert.Contains(t, s.Preview(inputs).Log, "whose end of life is")
	assert.Equal(t, good, s.Up(inputs).Current())
	assert.Subset(t, seriesrig.Image(t, s.Cloud, good), lab.Object{"os_hidden": true, "provided_until": inputs["endOfLife"]})
	s.Up(seriesrig.With(inputs, "endOfLife", ""))
	assert.Equal(t, false, seriesrig.Image(t, s.Cloud, good)["os_hidden"])
	assert.NotContains(t, seriesrig.Image(t, s.Cloud, good), "provided_until")

	inputs = seriesrig.With(inputs, "endOfLife", "2026-01-01")
	s.Up(inputs)
	assert.Equal(t, []string{bad}, seriesrig.IDs(t, s.Cloud))
	s.ExpectNoChanges(inputs)
	removeServer()
	s.Up(inputs)
	assert.Empty(t, s.Layout())
	s.ExpectNoChanges(inputs)
}

func TestACopyNeedsTheSourcesHashAndAFreeID(t *testing.T) {
	t.Parallel()
	one := seriesrig.Project(t)
	source, target := seriesrig.New(t, one), seriesrig.New(t, one)
	two := seriesrig.InRegionTwo(t, one)
	id := source.Up(seriesrig.Offering(seriesrig.Build(imagesource.New(t), 1))).Current()
	copying := func(bytesOf int) lab.Object {
		return lab.Object{"region": "RegionTwo", "versions": []lab.Object{{}}, "copy": lab.Object{
			"region": "RegionOne", "project": one.ProjectID, "keepId": true, "build": lab.Object{
				"id": id, "version": "1", "diskFormat": "raw",
				"checksum": "sha256:" + imagesource.SHA256(seriesrig.Disk(1)), "hash": "sha512:" + imagesource.SHA512(seriesrig.Disk(bytesOf)),
			},
		}}
	}
	assert.ErrorContains(t, target.TryUp(copying(2)).Err, "checksum mismatch for the image "+id)
	assert.Equal(t, id, target.Up(copying(1)).Current(), "a transfer that fails does not use up the ID")
	seriesrig.CheckName(t, two, target.Name, seriesrig.Disk(1))

	target.Destroy()
	assert.ErrorContains(t, target.TryUp(copying(1)).Err, "Glance never frees an ID; turn keepIds off")
}

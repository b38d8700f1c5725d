package series

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func TestImageOfAnotherProjectsServerIsKept(t *testing.T) {
	s, mirror := start(t, "admin")
	offer := func(n int) lab.Object {
		return seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, n)), "keepVersions", 1, "visibility", "community")
	}
	server, removeServer := seriesrig.Boot(t, lab.NewProject(t), s.Up(offer(1)).Current())

	preview := s.Preview(offer(2))
	assert.Contains(t, preview.Log, server)
	assert.NotContains(t, preview.Log, "will delete")
	assert.Regexp(t, `warning: keeping the expired .*`+server, s.Up(offer(2)).Log)
	assert.Equal(t, []string{"=2", "20260101=1"}, s.Layout())
	s.ExpectNoChanges(offer(2))

	removeServer()
	assert.Equal(t, "update", s.Up(offer(2)).Op, "the first update after the server is gone deletes the image")
	assert.Equal(t, []string{"=2"}, s.Layout())
}

func TestARemovedImageThatIsInUseLeavesTheList(t *testing.T) {
	s, mirror := start(t, "admin")
	inputs := seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 1)), "visibility", "public", "properties", lab.Object{"os_purpose": "generic"})
	id, user := s.Up(seriesrig.With(inputs, "onDelete", "retain")).Current(), lab.NewProject(t)
	seriesrig.Boot(t, user, id)
	s.Destroy()
	assert.Subset(t, seriesrig.Image(t, user, id), lab.Object{"name": s.Name, "os_hidden": false})

	s.Up(inputs)
	s.Destroy()
	assert.Subset(t, seriesrig.Image(t, user, id), lab.Object{
		"name": s.Name + " 20260101", "os_hidden": true, "status": "active", "os_purpose": "oldgeneric",
	})

	// A new catalog finds the name free, and gives no image of its own the dated one.
	next := s.Rival(s.Stack)
	next.Up(seriesrig.Offering(seriesrig.Build(mirror, 1), seriesrig.Build(mirror, 2)))
	assert.Equal(t, []string{"=2", "20260101=1", "20260101-1=1"}, s.Layout())
}

func TestDestroySparesUsedAndProtectedImagesAndSnapshots(t *testing.T) {
	s, mirror := start(t)
	used := s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1))).Current()
	server, _ := seriesrig.Boot(t, s.Cloud, used)
	snapshot := lab.Do(t, s.Cloud.Compute, "POST", "servers/"+server+"/action", lab.Object{"createImage": lab.Object{"name": "backup"}}).String("image_id")
	seriesrig.Await(t, func() bool {
		return lab.Do(t, s.Cloud.Compute, "GET", "servers/"+server, nil).Object("server")["OS-EXT-STS:task_state"] == nil
	})
	copied := seriesrig.Image(t, s.Cloud, snapshot)
	require.Equal(t, s.Mark, copied["openstackx_mark"], "Nova copies the records to a snapshot")

	seriesrig.Patch(t, s.Cloud, s.Up(seriesrig.Offering(seriesrig.Build(mirror, 2))).Current(), lab.Object{"protected": true})
	s.Up(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, 3)), "adopt", true, "onDelete", "delete"))
	log := s.Destroy().Log
	assert.Regexp(t, `warning: keeping .*`+used+`.*server "web"`, log)
	assert.Regexp(t, `warning: keeping .*version 2.*protected`, log)
	assert.Equal(t, []string{"20260101=1", "20260102=2"}, s.Layout())
	assert.Equal(t, copied, seriesrig.Image(t, s.Cloud, snapshot))
}

func TestUseThatCannotBeDeterminedCountsAsUse(t *testing.T) {
	s, mirror := start(t)
	other := lab.NewProject(t)
	offer := func(n int, more ...any) lab.Object {
		return seriesrig.With(seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, n)), "keepVersions", 1), more...)
	}
	shared := []any{"projects", []string{other.ProjectID}}
	assert.Contains(t, s.Up(offer(1, shared...)).Log, "openstack image set --accept", "a member cannot accept for others")
	assert.Contains(t, s.Up(offer(2, shared...)).Log, "only an administrator can tell")
	s.ExpectNoChanges(offer(2, shared...))

	open := offer(3, "visibility", "community")
	assert.NotContains(t, s.Preview(open).Log, "will delete")
	s.Up(open)
	assert.Len(t, s.Layout(), 3, "opening the series takes no image from its members")
	s.ExpectNoChanges(open)

	// Nobody else can see the images any more, but their servers may still run on them.
	assert.NotContains(t, s.Preview(offer(4)).Log, "will delete")
	s.Up(offer(4))
	s.Up(offer(5))
	kept := []string{"20260101=1", "20260102=2", "20260103=3"}
	assert.Equal(t, append([]string{"=5"}, kept...), s.Layout(), "only the image that was always private goes")
	s.ExpectNoChanges(offer(5))

	// The same holds for a member that was added by hand.
	id := s.Up(offer(5, "visibility", "shared")).Current()
	lab.Do(t, s.Cloud.Image, "POST", "images/"+id+"/members", lab.Object{"member": other.ProjectID})
	s.Up(offer(5))
	s.Destroy()
	assert.Equal(t, append(kept, "20260105=5"), s.Layout())
}

// createVolume makes a volume from an image, and returns its ID.
func createVolume(t *testing.T, cloud *lab.Cloud, image string) string {
	request := lab.Object{"volume": lab.Object{"name": "root", "size": 1, "imageRef": image}}
	id := lab.Do(t, cloud.Volume, "POST", "volumes", request).Object("volume").String("id")
	t.Cleanup(func() {
		lab.Do(t, cloud.Volume, "DELETE", "volumes/"+id, nil)
		seriesrig.Await(t, func() bool { return len(lab.List(t, cloud.Volume, "volumes", "volumes")) == 0 })
	})
	seriesrig.Await(t, func() bool {
		status := lab.Do(t, cloud.Volume, "GET", "volumes/"+id, nil).Object("volume")["status"]
		require.NotEqual(t, "error", status)
		return status == "available"
	})
	return id
}

func TestImageOfAVolumeIsKept(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"member", "admin"} {
		t.Run(role, func(t *testing.T) {
			s, mirror := start(t, role)
			// An administrator also sees the volumes of other projects.
			user, visibility := s.Cloud, "private"
			if role == "admin" {
				user, visibility = lab.NewProject(t), "community"
			}
			offer := func(n int) lab.Object {
				return seriesrig.With(seriesrig.Offering(seriesrig.Build(mirror, n)), "visibility", visibility)
			}
			volume := createVolume(t, user, s.Up(offer(1)).Current())
			s.Up(offer(2))
			assert.Contains(t, s.Destroy().Log, `volume "root" (`+volume+") was created from it")
			assert.Equal(t, []string{"20260101=1"}, s.Layout())
		})
	}
}

func TestHalfAListOfVolumesDeletesNothing(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t)
	s.Up(seriesrig.Offering(seriesrig.Build(mirror, 1)))
	const volumes = "/volumes/detail$"
	proxy.Inject(
		faultproxy.Fault{
			Match:  faultproxy.Match{Path: volumes},
			Status: http.StatusOK,
			Body:   `{"volumes": [{"id": "v1"}], "volumes_links": [{"rel": "next", "href": "/volumes/detail?marker=v1"}]}`,
		},
		faultproxy.Fault{Match: faultproxy.Match{Path: volumes}, Status: http.StatusUnprocessableEntity},
	)
	assert.ErrorContains(t, s.TryDestroy().Err, "is in use: listing volumes")
	assert.Zero(t, proxy.Pending())
	assert.Equal(t, []string{"=1"}, s.Layout())
}

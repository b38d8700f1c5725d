package seriesrig

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Project makes a project whose images are deleted when the test ends.
func Project(t testing.TB, roles ...string) *lab.Cloud {
	t.Helper()
	return withCleanup(t, lab.NewProject(t, roles...))
}

// InRegionTwo returns the project with RegionTwo's Glance, whose images are deleted when the test ends.
func InRegionTwo(t testing.TB, cloud *lab.Cloud) *lab.Cloud {
	moved := *cloud
	moved.Image = cloud.ImageTwo
	return withCleanup(t, &moved)
}

func withCleanup(t testing.TB, cloud *lab.Cloud) *lab.Cloud {
	t.Cleanup(func() {
		for _, image := range Images(t, cloud, "") {
			if image["protected"] == true {
				Patch(t, cloud, image.String("id"), lab.Object{"protected": false})
			}
			lab.Do(t, cloud.Image, "DELETE", "images/"+image.String("id"), nil)
		}
	})
	return cloud
}

// Images returns the project's images whose names begin with prefix, hidden ones included, by name.
func Images(t testing.TB, cloud *lab.Cloud, prefix string) []lab.Object {
	t.Helper()
	path := "images?limit=1000&visibility=all&owner=" + cloud.ProjectID
	images := slices.Concat(lab.List(t, cloud.Image, path, "images"), lab.List(t, cloud.Image, path+"&os_hidden=true", "images"))
	images = slices.DeleteFunc(images, func(image lab.Object) bool { return !strings.HasPrefix(image.String("name"), prefix) })
	slices.SortFunc(images, func(a, b lab.Object) int { return strings.Compare(a.String("name"), b.String("name")) })
	return images
}

// IDs returns those of the project's images, in the order of their names.
func IDs(t testing.TB, cloud *lab.Cloud) (ids []string) {
	t.Helper()
	for _, image := range Images(t, cloud, "") {
		ids = append(ids, image.String("id"))
	}
	return ids
}

// Layout gives each image of a name as "<rest of its name>=<version>", in the order of the names.
func Layout(t testing.TB, cloud *lab.Cloud, name string) []string {
	t.Helper()
	layout := []string{}
	for _, image := range Images(t, cloud, name) {
		layout = append(layout, strings.TrimSpace(strings.TrimPrefix(image.String("name"), name))+"="+image.String("internal_version"))
	}
	return layout
}

// Layout is that of the series' name.
func (s *Series) Layout() []string { s.t.Helper(); return Layout(s.t, s.Cloud, s.Name) }

// Image reads an image.
func Image(t testing.TB, cloud *lab.Cloud, id string) lab.Object {
	t.Helper()
	return lab.Do(t, cloud.Image, "GET", "images/"+id, nil)
}

// Patch sets fields and properties by hand. A nil value removes a property.
func Patch(t testing.TB, cloud *lab.Cloud, id string, values lab.Object) {
	t.Helper()
	var patch []lab.Object
	for key, value := range values {
		if value == nil {
			patch = append(patch, lab.Object{"op": "remove", "path": "/" + key})
		} else {
			patch = append(patch, lab.Object{"op": "add", "path": "/" + key, "value": value})
		}
	}
	lab.Do(t, cloud.Image, "PATCH", "images/"+id, patch)
}

// Upload makes a private raw image by hand, and returns its ID.
func Upload(t testing.TB, cloud *lab.Cloud, name string, data []byte, fields lab.Object) string {
	t.Helper()
	record := lab.Object{"name": name, "disk_format": "raw", "container_format": "bare", "visibility": "private"}
	maps.Copy(record, fields)
	id := lab.Do(t, cloud.Image, "POST", "images", record).String("id")
	lab.Do(t, cloud.Image, "PUT", "images/"+id+"/file", bytes.NewReader(data))
	return id
}

// Disk is the content of build number n.
func Disk(n int) []byte { return imagesource.Raw(fmt.Sprint("build ", n), 300<<10) }

// Build serves build n, of the n-th day of 2026, and returns its entry for `versions`.
func Build(mirror *imagesource.Server, n int) lab.Object {
	return lab.Object{
		"version": fmt.Sprint(n), "url": mirror.Put(fmt.Sprintf("disk-%d.img", n), Disk(n)),
		"checksum": "sha256:" + imagesource.SHA256(Disk(n)), "buildDate": buildDay(n).Format(time.DateOnly),
	}
}

func buildDay(n int) time.Time { return time.Date(2026, time.January, n, 0, 0, 0, 0, time.UTC) }

// With returns an object with further keys, given in turns with their values.
func With(object lab.Object, more ...any) lab.Object {
	object = maps.Clone(object)
	for pair := range slices.Chunk(more, 2) {
		object[pair[0].(string)] = pair[1]
	}
	return object
}

// Offering returns the inputs of a series with these versions.
func Offering(versions ...lab.Object) lab.Object { return lab.Object{"versions": versions} }

// CheckName fails the test unless the plain name is on at least one image, and only on whole and good ones.
// It may be called from any goroutine.
func CheckName(t testing.TB, cloud *lab.Cloud, name string, good ...[]byte) {
	var reply struct{ Images []lab.Object }
	query := url.Values{"name": {name}, "owner": {cloud.ProjectID}}
	_, err := cloud.Image.Get(context.Background(), cloud.Image.ServiceURL("images")+"?"+query.Encode(), &reply, nil)
	assert.NoError(t, err)
	assert.NotEmpty(t, reply.Images, "the plain name is missing")
	for _, image := range reply.Images {
		assert.Equal(t, "active", image.String("status"))
		assert.True(t, slices.ContainsFunc(good, func(data []byte) bool { return imagesource.SHA512(data) == image.String("os_hash_value") }),
			"the plain name is on unverified bytes")
	}
}

// Watch polls with [CheckName] until the returned function is called.
func Watch(t testing.TB, cloud *lab.Cloud, name string, good ...[]byte) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	polls := 0
	watcher.Go(func() {
		for ; ctx.Err() == nil; polls++ {
			CheckName(t, cloud, name, good...)
			time.Sleep(50 * time.Millisecond)
		}
	})
	stop = func() {
		cancel()
		watcher.Wait()
		require.Positive(t, polls)
	}
	t.Cleanup(stop)
	return stop
}

package images

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAMemberPublishesImagesAndOneFailureStopsNoOther(t *testing.T) {
	t.Parallel()
	cloud, friend, source := newProject(t), lab.NewProject(t), imagesource.New(t)
	packed := imagesource.Compress(t, "xz", imagesource.Image(t, "qcow2", "packed"))
	local, guarded, flaky := imagesource.Raw("local", 4096), imagesource.Raw("guarded", 4096), imagesource.Raw("flaky", 4096)
	source.Put("packed.qcow2.xz", packed)
	source.Put("SHA256SUMS", imagesource.SHA256Sums(map[string][]byte{"packed.qcow2.xz": packed}))
	source.Put("flaky.raw", imagesource.Raw("damaged", 4096))
	source.PutFile("inside/guarded.raw", imagesource.File{Data: guarded, User: "me", Password: "hunter2"})

	// One at a time, with the failing image first: an engine that stopped at it would start no other.
	stack := cli.YAML(t, cloud, catalog(fmt.Sprintf(`
parallelism: 1
mirrors:
  %[1]s/outside/: %[2]s/inside
images:
  - {name: flaky, url: %[1]s/flaky.raw, checksum: "%[3]s"}
  - name: packed
    url: %[1]s/packed.qcow2.xz
    checksumsUrl: %[1]s/SHA256SUMS
    loginUser: cirros
    minRam: 128
    tags: [tiny]
    properties: {os_distro: cirros}
    projects: ["%[5]s"]
  - name: "local: a/b"
    file: build/local.raw
  - name: guarded
    versions:
      - {version: "1.10", url: %[1]s/outside/guarded.raw, checksum: "sha512:%[4]s", buildDate: 2026-01-08}
`, strings.TrimSuffix(source.URL(""), "/"), strings.Replace(strings.TrimSuffix(source.URL(""), "/"), "//", "//me:hunter2@", 1),
		imagesource.SHA256(flaky), imagesource.SHA512(guarded), friend.ProjectID)))
	stack.WriteFile("build/local.raw", string(local))

	preview := stack.Preview("--diff")
	assert.Equal(t, []string{"create", "create", "create", "create"}, preview.Ops(":ImageSeries"))
	assert.Empty(t, source.Requests("inside/guarded.raw"), "a preview downloads no image")
	assert.Empty(t, imagesOf(t, cloud))

	failed := stack.Fail("up", "--parallel", "1")
	assert.Contains(t, failed, "flaky (images[0])")
	assert.Contains(t, failed, imagesource.SHA256(flaky))
	before := imagesOf(t, cloud)
	require.Equal(t, []string{"guarded", "local: a/b", "packed"}, names(before))

	source.Put("flaky.raw", flaky)
	source.Reset()
	repaired := stack.Up()
	assert.Equal(t, []cli.Change{{Op: "update", Type: "openstackx:index:ImageSeries", Name: "catalog-flaky"}}, repaired.Changes)
	assert.Zero(t, source.Sent("packed.qcow2.xz")+source.Sent("inside/guarded.raw"), "the next run does only what is left")
	images, outputs := imagesOf(t, cloud), stack.Outputs()
	assert.Subset(t, ids(images), ids(before))
	require.Equal(t, names(images), names(outputs.Object("ids")))
	for name, image := range images {
		assert.Equal(t, image["id"], outputs.Object("ids")[name])
		assert.Equal(t, "active", image["status"])
	}
	assert.Equal(t, lab.Object{
		"name": "guarded", "id": images["guarded"]["id"], "version": "1.10", "checksum": "sha512:" + imagesource.SHA512(guarded),
	}, outputs.Object("current").Object("guarded"))

	assert.Subset(t, images["packed"], lab.Object{
		"disk_format": "qcow2", "visibility": "shared", "min_ram": 128.0, "tags": []any{"tiny"},
		"image_original_user": "cirros", "os_distro": "cirros",
	})
	assert.Equal(t, "packed", lab.Do(t, friend.Image, "GET", "images/"+images["packed"].String("id"), nil)["name"])
	assert.Subset(t, images["local: a/b"], lab.Object{
		"disk_format": "raw", "visibility": "private", "os_hash_value": imagesource.SHA512(local), "image_source": "private",
	})
	assert.Subset(t, images["guarded"], lab.Object{"image_source": source.URL("outside/guarded.raw"), "image_build_date": "2026-01-08"})

	unchanged := stack.ExpectNoChanges()
	for _, text := range []string{preview.Output, failed, repaired.Output, unchanged.Output, stack.State(), fmt.Sprint(images)} {
		assert.NotContains(t, text, "hunter2")
	}
	// A member cannot tell whether the other project uses the shared image.
	assert.Contains(t, stack.Destroy().Output, "packed")
	left := names(imagesOf(t, cloud))
	require.Len(t, left, 1)
	assert.Regexp(t, `^packed \d{8}$`, left[0])
}

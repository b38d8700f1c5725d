// Package sources holds the long checks of where images come from: a site without Internet, a large conversion, and
// the standards that govern sources.
package sources

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func TestACatalogReadsWhatTheMirrorCommandWrote(t *testing.T) {
	t.Parallel()
	cloud, publishers, folder := seriesrig.Project(t), imagesource.NewPublishers(t), t.TempDir()
	stack := cli.YAML(t, cloud, "")
	ids := map[string]string{"Ubuntu 24.04": "ubuntu-24.04", "Rocky 9": "rocky-9"}
	for range 2 {
		builds := map[string]imagesource.Build{}
		args := []string{"mirror", folder, "--from", publishers.URL(""), "--signing-key", publishers.Key.File}
		var images []lab.Object
		for name, id := range ids {
			builds[name], args = publishers.Publish(t, id), append(args, "--preset", id)
			images = append(images, lab.Object{"name": name, "preset": id, "signingKeys": []string{publishers.Key.File}})
		}
		var printed struct{ Mirrors map[string]string }
		output := lab.Run(t, lab.Command(t, lab.Path("bin/pulumi-resource-openstackx"), args...))
		require.NoError(t, yaml.Unmarshal([]byte(output), &printed))
		require.Len(t, printed.Mirrors, len(ids))

		publishers.Reset()
		stack.Program(seriesrig.Program(t, lab.Object{"cat": lab.Object{
			"type": "openstackx:ImageCatalog", "properties": lab.Object{"images": images, "mirrors": printed.Mirrors, "convertTo": "raw"},
		}}))
		stack.Up()
		assert.Empty(t, publishers.Requests(""))
		for name, build := range builds {
			image := current(t, cloud, name)
			assert.Equal(t, "raw", image.String("disk_format"))
			assert.Equal(t, imagesource.SHA512(imagesource.ToRaw(t, build.QCOW2)), image.String("os_hash_value"))
			assert.Equal(t, build.Day.Format(time.DateOnly), image.String("image_build_date"))
			assert.Equal(t, "https:/"+build.Path, image.String("image_source"))
		}
	}
}

func current(t *testing.T, cloud *lab.Cloud, name string) lab.Object {
	for _, image := range seriesrig.Images(t, cloud, name) {
		if image.String("name") == name {
			return image
		}
	}
	require.FailNow(t, "no image has the name "+name)
	return nil
}

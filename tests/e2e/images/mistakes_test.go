package images

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/e2e/cli"
	"github.com/openstackx/pulumi-openstackx/tests/e2e/imagesource"
)

func TestAllMistakesComeAtOnceAndBeforeTheFirstResource(t *testing.T) {
	t.Parallel()
	cloud := newProject(t)
	stack := cli.YAML(t, cloud, catalog(`
osismFiles: [broken.yml, empty.yml]
images:
  - {name: good, file: good.raw}
  - {name: bad, file: good.raw, checksum: "sha256:abc", minRam: 2}
`))
	stack.WriteFile("good.raw", string(imagesource.Raw("good", 4096)))
	stack.WriteFile("empty.yml", "# soon\n")
	stack.WriteFile("broken.yml", "images:\n  - name: A\n    mutli: true\n")
	result := stack.Try("up")
	assert.Error(t, result.Err)
	for _, want := range []string{
		`broken.yml:3: unknown key "mutli"; did you mean "multi"?`, "empty.yml: the file is empty",
		"images[1].minRam: 2 MiB is too small to boot; minRam is in MiB, did you mean 2048?", "images[1].checksum: a sha256 digest has 64",
	} {
		assert.Contains(t, result.Output, want)
	}
	assert.Empty(t, result.Ops(":ImageSeries"))
	assert.Empty(t, cloud.Contents(t))
}

// Production pins what staging has, and a rotation of one image leaves what uses another untouched.
func TestOutputsOfOneCatalogFeedAnother(t *testing.T) {
	t.Parallel()
	cloud, source := newProject(t), imagesource.New(t)
	stack := cli.YAML(t, cloud, fmt.Sprintf(`
resources:
  staging:
    type: openstackx:ImageCatalog
    properties:
      images:
        - {name: steady, url: "%[1]s"}
        - {name: moving, file: moving.raw}
  production:
    type: openstackx:ImageCatalog
    properties:
      images:
        - name: pinned
          url: {fn::secret: "%[1]s"}
          checksum: ${staging.current["steady"].checksum}
          properties:
            tested_as: ${staging.ids["steady"]}
            beside: ${staging.current["moving"].name}
`, source.Put("hunter2/steady.raw", imagesource.Raw("steady", 4096))))
	stack.WriteFile("moving.raw", string(imagesource.Raw("first", 4096)))
	assert.Len(t, stack.Preview().Ops(":ImageSeries"), 3)
	stack.Up()
	images := imagesOf(t, cloud)
	assert.Equal(t, images["steady"]["id"], images["pinned"]["tested_as"])
	assert.Equal(t, images["steady"]["os_hash_value"], images["pinned"]["os_hash_value"])
	assert.False(t, strings.Contains(fmt.Sprint(images["pinned"]), "hunter2"), "no part of a secret URL is published")

	stack.WriteFile("moving.raw", string(imagesource.Raw("second", 8192)))
	preview := stack.Preview("--diff")
	assert.Equal(t, []cli.Change{{Op: "update", Type: "openstackx:index:ImageSeries", Name: "staging-moving"}}, preview.Changes, preview.Output)
}

package series

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func urnsOf(stack *cli.Stack, kind string) (urns []string) {
	for _, resource := range stack.Resources() {
		if strings.HasSuffix(resource.String("type"), kind) {
			urns = append(urns, resource.String("urn"))
		}
	}
	return urns
}

func TestCLIRenamesAndReplacementsLoseNoImage(t *testing.T) {
	t.Parallel()
	project, mirror := seriesrig.Project(t), imagesource.New(t)
	image := seriesrig.Entry("image", seriesrig.Build(mirror, 1), seriesrig.Build(mirror, 2))
	const password = "hunter2pw"
	first := image["versions"].([]lab.Object)[0]
	first["url"] = strings.Replace(first.String("url"), "://", "://ci:"+password+"@", 1)
	stack := cli.YAML(t, project, seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(image)}))
	assert.NotContains(t, stack.Up("--diff").Output, password)
	assert.NotContains(t, stack.State(), password)
	ids := seriesrig.IDs(t, project)
	require.Len(t, ids, 2)
	for i, file := range []string{"disk-2.img", "disk-1.img"} {
		assert.Equal(t, mirror.URL(file), seriesrig.Image(t, project, ids[i])["image_source"])
	}
	mirror.Reset()

	stack.Must("stack", "rename", "renamed")
	stack.Name = "renamed"
	aliased := seriesrig.With(seriesrig.Catalog(image), "options", lab.Object{"aliases": urnsOf(stack, ":ImageCatalog")})
	stack.Program(seriesrig.Program(t, lab.Object{"images": aliased}))
	assert.Equal(t, []string{"update"}, stack.Up().Ops(":ImageSeries"))
	assert.Equal(t, "test/renamed", seriesrig.Image(t, project, ids[0])["openstackx_stack"])

	// Replaced together with its mark, a series cannot know its predecessor's images, so the predecessor must stay.
	series := urnsOf(stack, ":ImageSeries")[0]
	assert.Contains(t, stack.Fail("up", "--replace", series, "--replace", urnsOf(stack, ":ImageMark")[0], "--continue-on-error"), "adopt: true")
	assert.Equal(t, []string{"update"}, stack.Up().Ops(":ImageSeries"))
	replaced := stack.Up("--replace", series, "--refresh")
	assert.Contains(t, replaced.Ops(":ImageSeries"), "delete-replaced")
	assert.Equal(t, ids, seriesrig.IDs(t, project))

	// The entry moves to another catalog: refused without adopt, and with it the old series' deletion finds nothing.
	moved := seriesrig.Catalog(image)
	stack.Program(seriesrig.Program(t, lab.Object{"other": moved}))
	assert.Contains(t, stack.Fail("up"), "adopt: true")
	moved["properties"] = seriesrig.With(moved["properties"].(lab.Object), "adopt", true, "onDelete", "delete")
	stack.Program(seriesrig.Program(t, lab.Object{"other": moved}))
	assert.Contains(t, stack.Up().Ops(":ImageSeries"), "delete")
	assert.Equal(t, ids, seriesrig.IDs(t, project))
	assert.Empty(t, mirror.Requests(""))

	// It is disabled as it moves once more.
	stack.WriteFile("images.yml", "images: [{name: image, enable: false, multi: true, visibility: private, versions: [{version: 2, url: 'file:gone'}]}]")
	stack.Program("resources: {third: {type: 'openstackx:ImageCatalog', properties: {osismFiles: [images.yml]}}}")
	assert.Contains(t, stack.Up().Output, "another catalog of the stack has a disabled entry of that name")
	assert.Equal(t, ids, seriesrig.IDs(t, project))
}

func TestCLIAMoveThatFailsKeepsTheImage(t *testing.T) {
	t.Parallel()
	project, mirror := seriesrig.Project(t), imagesource.New(t)
	proxy := faultproxy.New(t, project)
	image := seriesrig.Entry("image", seriesrig.Build(mirror, 1))
	stack := cli.YAML(t, proxy.Cloud, seriesrig.Program(t, lab.Object{"old": seriesrig.Catalog(image)}))
	stack.Up()
	ids := seriesrig.IDs(t, project)

	moved := seriesrig.Catalog(image)
	stack.Program(seriesrig.Program(t, lab.Object{"new": moved}))
	assert.Contains(t, stack.Fail("up", "--continue-on-error"), "adopt: true")
	require.Equal(t, ids, seriesrig.IDs(t, project))

	moved["properties"] = seriesrig.With(moved["properties"].(lab.Object), "adopt", true, "onDelete", "delete")
	stack.Program(seriesrig.Program(t, lab.Object{"new": moved}))
	// A long Retry-After ends the retries at once.
	patches := faultproxy.Match{Service: "image", Method: http.MethodPatch}
	proxy.Inject(faultproxy.Fault{Match: patches, Status: http.StatusServiceUnavailable, RetryAfter: "3600", Times: faultproxy.Always})
	assert.Contains(t, stack.Fail("up", "--continue-on-error"), "the update stops here")
	require.Equal(t, ids, seriesrig.IDs(t, project))

	proxy.Reset()
	assert.Contains(t, stack.Up("--continue-on-error").Ops(":ImageSeries"), "delete")
	assert.Equal(t, ids, seriesrig.IDs(t, project))
}

func TestCLIDestroyRemovesAHalfDoneSeriesAndStrayUploads(t *testing.T) {
	t.Parallel()
	project, mirror := seriesrig.Project(t), imagesource.New(t)
	program := func(versions ...lab.Object) string {
		return seriesrig.Program(t, lab.Object{"cat": seriesrig.Catalog(seriesrig.Entry("image", versions...))})
	}
	stack := cli.YAML(t, project, program(seriesrig.Build(mirror, 1), seriesrig.Build(mirror, 2)))
	mirror.Remove("disk-1.img")
	assert.Contains(t, stack.Fail("up"), "404")
	require.Len(t, urnsOf(stack, ":ImageSeries"), 1, "the state keeps the version that was published")

	// The output is new, because the CLI does not show that one which it has saved becomes unknown.
	stack.Program(program(seriesrig.Build(mirror, 3)) + "outputs:\n  id: ${cat.ids.image}\n")
	assert.Regexp(t, `id\s*: \[?unknown|id\s*: output<string>`, stack.Preview().Output)

	// An upload that a killed series left, and that no series in the state knows.
	stray := lab.Do(t, project.Image, "POST", "images", lab.Object{"name": "gone (staging)", "os_hidden": true}).String("id")
	seriesrig.Patch(t, project, stray, lab.Object{
		"openstackx_image": stray, "openstackx_state": "staging", "openstackx_mark": seriesrig.Images(t, project, "image")[0]["openstackx_mark"],
	})
	stack.Destroy()
	assert.Empty(t, project.Contents(t))
}

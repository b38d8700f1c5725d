// Package install follows the usual route of docs/install.md. tests/long/install has the others.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

const pythonProject = "name: newcomer\nruntime: {name: python, options: {virtualenv: venv}}\n"

const pythonProgram = `
import pulumi
import pulumi_openstackx as openstackx

images = openstackx.ImageCatalog("images", images=[{"name": "first", "file": "first.qcow2"}])
pulumi.export("imageId", images.ids["first"])
`

func TestTheWheelFetchesItsPlugin(t *testing.T) {
	t.Parallel()
	folder, url := sdks.Serve(t)
	folder, url = filepath.Join(folder, "v"+sdks.Version), url+"/v${VERSION}"
	sdks.Dist(t, folder, sdks.Version, url, "plugin", "python")
	assert.FileExists(t, filepath.Join(folder, "pulumi-resource-openstackx-v"+sdks.Version+"-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz"))
	check := exec.Command("sha256sum", "--check", "SHA256SUMS")
	check.Dir = folder
	lab.Run(t, check)

	user := sdks.Arrive(t, lab.NewProject(t), pythonProject, "pulumi-language-python")
	user.AllowDownloads(t)
	user.WriteFile("__main__.py", pythonProgram)
	sdks.InstallPython(t, user.Dir, filepath.Join(folder, "pulumi_openstackx-1.2.3rc1-py3-none-any.whl"))
	user.Deploy(t)
	assert.Equal(t, []string{sdks.Version + " " + url}, user.Sources(), "the program's provider and the component's")

	// A destroy runs no program, so it has only the state to go by.
	user.ForgetPlugins(t)
	user.Leave(t)
}

func TestTheSourceNamesNoAddress(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"sdk/python/pyproject.toml", "sdk/python/pulumi_openstackx/pulumi-plugin.json", "sdk/go/openstackx/pulumi-plugin.json", "sdk/nodejs/package.json",
	} {
		text, err := os.ReadFile(lab.Path(name))
		assert.NoError(t, err)
		assert.NotContains(t, string(text), "://", name)
	}
	schema, err := os.ReadFile(lab.Path("schema.json"))
	assert.NoError(t, err)
	assert.NotRegexp(t, `(?m)^  "(pluginDownloadURL|homepage|repository|logoUrl|publisher)"`, string(schema))
}

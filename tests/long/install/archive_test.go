// Package install follows the routes of docs/install.md that tests/e2e/install leaves out.
package install

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

const yamlProject = `name: newcomer
runtime: yaml
resources:
  images:
    type: openstackx:index:ImageCatalog
    properties:
      images: [{name: first, file: first.qcow2}]
outputs:
  imageId: ${images.ids["first"]}
`

// from is the YAML project with its plugin's address.
func from(url string) string {
	return yamlProject + fmt.Sprintf("packages:\n  openstackx: {source: openstackx, version: %s, pluginDownloadURL: %q}\n", sdks.Version, url)
}

func TestAStackGainsAnAddressAndThenAnother(t *testing.T) {
	t.Parallel()
	user := sdks.Arrive(t, lab.NewProject(t), yamlProject, "pulumi-language-yaml")
	assert.Contains(t, user.Fail("preview"), "no resource plugin 'pulumi-resource-openstackx' found")
	install := lab.Command(t, "make", "-C", lab.Path(), "install", "VERSION="+sdks.Version)
	install.Env = user.Env
	assert.Contains(t, lab.Run(t, install), "installed openstackx "+sdks.Version)
	user.Must("package", "add", "openstackx@"+sdks.Version)
	user.Deploy(t)
	require.Equal(t, []string{sdks.Version + " "}, user.Sources())

	root, server := sdks.Serve(t)
	sdks.Dist(t, filepath.Join(root, "first"), sdks.Version, server+"/first", "plugin")
	require.NoError(t, os.Symlink("first", filepath.Join(root, "second")))
	user.AllowDownloads(t)
	for _, url := range []string{server + "/first", server + "/second"} {
		require.NoError(t, os.RemoveAll(filepath.Join(user.Dir, "sdks")))
		user.WriteFile("Pulumi.yaml", from(url))
		user.Must("install")
		for _, change := range user.Up("--refresh").Changes {
			assert.Regexp(t, "^default", change.Name, "only the default provider, whose name has the address, may change")
		}
		assert.Equal(t, []string{sdks.Version + " " + url}, user.Sources())
		user.ForgetPlugins(t)
	}
	user.Leave(t)
}

func TestPackageAddFromAnAddress(t *testing.T) {
	t.Parallel()
	folder, url := sdks.Serve(t)
	sdks.Dist(t, folder, sdks.Version, url, "plugin")
	user := sdks.Arrive(t, lab.NewProject(t), yamlProject, "pulumi-language-yaml")
	user.AllowDownloads(t)
	user.Must("package", "add", "openstackx@"+sdks.Version, "--server", url)
	assert.Contains(t, user.Must("package", "get-schema", "openstackx@"+sdks.Version).Stdout, `"pluginDownloadURL": "`+url+`"`)

	user.ForgetPlugins(t)
	user.Deploy(t)
	assert.Equal(t, []string{sdks.Version + " " + url}, user.Sources())
	user.Leave(t)
}

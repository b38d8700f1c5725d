package sdks

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Version differs from the source's, so that a place that it does not reach shows.
const Version = "1.2.3-rc.1"

// A Newcomer has Pulumi and nothing of ours.
type Newcomer struct {
	*cli.Stack
	Cloud *lab.Cloud
	// Programs is the first folder on PATH, and Home is PULUMI_HOME.
	Programs, Home string
}

// Arrive starts a project in a folder that has only the image first.qcow2. Of Pulumi's programs, PATH has the CLI, the
// OpenStack plugin and the tools named. No plugin is installed.
func Arrive(t *testing.T, cloud *lab.Cloud, project string, tools ...string) Newcomer {
	lab.Need(t, tools...)
	n := Newcomer{Cloud: cloud, Programs: t.TempDir(), Home: t.TempDir()}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(project), 0o644))
	n.Stack = cli.In(t, cloud, dir, "dev")
	n.WriteFile("first.qcow2", string(imagesource.Image(t, "qcow2", "first")))

	for _, program := range append(tools, "pulumi", "pulumi-resource-openstack") {
		require.NoError(t, os.Symlink(lab.Path(".lab/bin", program), filepath.Join(n.Programs, program)))
	}
	path := slices.DeleteFunc(filepath.SplitList(lab.Getenv(t, "PATH")), func(folder string) bool {
		plugins, _ := filepath.Glob(filepath.Join(folder, "pulumi-resource-*"))
		return len(plugins) > 0
	})
	n.Env = append(n.Env, "PATH="+n.Programs+":"+strings.Join(path, ":"), "PULUMI_HOME="+n.Home, "HTTPS_PROXY="+DeadEnd(t))
	// The stack's own clean-up would lack this environment.
	t.Cleanup(func() {
		if t.Failed() {
			n.Try("destroy")
		}
	})
	return n
}

// DeadEnd is a proxy that fails the test. Installing is where the CLI would turn to the Internet, whatever it is told.
func DeadEnd(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the CLI asked for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// AllowDownloads undoes the lab's setting. Other plugins than ours come from [Placeholders].
func (n Newcomer) AllowDownloads(t *testing.T) {
	n.Env = append(n.Env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false", Placeholders(t))
}

// ForgetPlugins empties the plugin cache, as another machine's would be.
func (n Newcomer) ForgetPlugins(t *testing.T) {
	require.NoError(t, os.RemoveAll(filepath.Join(n.Home, "plugins")))
}

// Sources returns "VERSION ADDRESS" of each of our providers in the state, without duplicates.
func (n Newcomer) Sources() (sources []string) {
	for _, resource := range n.Resources() {
		if inputs := resource.Object("inputs"); resource.String("type") == "pulumi:providers:openstackx" {
			sources = append(sources, inputs.String("version")+" "+inputs.Object("__internal").String("pluginDownloadURL"))
		}
	}
	return slices.Compact(sources)
}

// Deploy deploys a program that has the image "first" as an ImageSeries, whose provider the component starts, and
// the output imageId.
func (n Newcomer) Deploy(t *testing.T) {
	assert.Equal(t, []string{"create"}, n.Up().Ops(":ImageSeries"))
	image := lab.Do(t, n.Cloud.Image, "GET", "images/"+n.Outputs().String("imageId"), nil)
	assert.Equal(t, "first", image.String("name"))
	assert.Equal(t, "active", image.String("status"))
}

// Leave destroys the stack, which must leave nothing.
func (n Newcomer) Leave(t *testing.T) {
	n.Destroy()
	assert.Empty(t, n.Cloud.Contents(t))
}

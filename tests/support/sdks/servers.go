package sdks

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Serve serves a new folder, and returns it and its URL.
func Serve(t *testing.T) (folder, url string) {
	folder = t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	return folder, server.URL
}

// Placeholders returns the setting by which a server stands in for the releases of the plugins that other SDKs name.
// Their programs are empty: the lab's on PATH come first, and no other may be started.
func Placeholders(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		program, _, _ := strings.Cut(path.Base(r.URL.Path), "-v")
		assert.Contains(t, []string{"pulumi-resource-openstack", "pulumi-resource-kubernetes", "pulumi-resource-cloud-sdk"}, program,
			"docs/install.md names the plugins that Pulumi downloads from its own addresses")
		compressed := gzip.NewWriter(w)
		archive := tar.NewWriter(compressed)
		assert.NoError(t, errors.Join(archive.WriteHeader(&tar.Header{Name: program, Mode: 0o755}), archive.Close(), compressed.Close()))
	}))
	t.Cleanup(server.Close)
	return "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES=^github://=" + server.URL
}

// CommitCheckout makes a bare repository whose one commit has the checkout's files and the tag.
func CommitCheckout(t *testing.T, repository, tag string) {
	lab.Run(t, exec.Command("git", "init", "--bare", repository))
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--no-gpg-sign", "--no-verify", "--message=Release"}, {"tag", "--no-sign", tag}} {
		command := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.org",
			"--git-dir", repository, "--work-tree", "."}, args...)...)
		command.Dir = lab.Path()
		lab.Run(t, command)
	}
}

// GitHandler serves the repositories below a folder.
func GitHandler(t *testing.T, root string) http.Handler {
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	return &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Clean(root), "GIT_HTTP_EXPORT_ALL=1"}}
}

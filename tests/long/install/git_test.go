package install

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/sdks"
)

// serveCheckout serves the checkout's files as the git repository acme/openstackx.git, with one tagged commit.
func serveCheckout(t *testing.T, tag string) *httptest.Server {
	root := t.TempDir()
	sdks.CommitCheckout(t, filepath.Join(root, "acme/openstackx.git"), tag)
	server := httptest.NewTLSServer(sdks.GitHandler(t, root))
	t.Cleanup(server.Close)
	return server
}

// gitHost is a name in httptest's certificate. The CLI panics on a git URL with a port, hence the tunnel.
const gitHost = "example.com"

// tunnelTo is a proxy that leads gitHost to the server, and nothing anywhere else.
func tunnelTo(t *testing.T, server *httptest.Server) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !assert.Equal(t, gitHost+":443", r.Host) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		near, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		relay := func(to, from net.Conn) {
			_, _ = io.Copy(to, from)
			to.Close()
		}
		go relay(far, near)
		relay(near, far)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// The Go host that can be built here predates the field in which the engine names a plugin's folder, and compiles
// its working directory instead. A current host needs none of this, and does not mind it.
const hostInThePluginsFolder = `#!/usr/bin/env bash
cd "$PULUMI_HOME"/plugins/resource-*/provider/cmd/pulumi-resource-openstackx 2>/dev/null
HTTPS_PROXY=$PROXY_FOR_MODULES exec "$REAL_GO_HOST" "$@"
`

// The host links the plugin anew for each of a dozen starts. Given the same target twice, Go does it once.
const goThatLinksOnce = `#!/usr/bin/env bash
[[ "$1 $2" == "build -o" ]] || exec "$REAL_GO" "$@"
flock "$PULUMI_HOME" "$REAL_GO" build -o "$PULUMI_HOME/linked" && install "$PULUMI_HOME/linked" "$3"
`

func TestPackageAddFromGit(t *testing.T) {
	t.Parallel()
	server := serveCheckout(t, "v"+provider.Version)
	user := sdks.Arrive(t, lab.NewProject(t), yamlProject, "pulumi-language-yaml")
	lab.Need(t, "pulumi-language-go")
	for name, script := range map[string]string{"pulumi-language-go": hostInThePluginsFolder, "go": goThatLinksOnce} {
		require.NoError(t, os.WriteFile(filepath.Join(user.Programs, name), []byte(script), 0o755))
	}
	realGo, err := exec.LookPath("go")
	require.NoError(t, err)
	ca := user.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	user.Env = append(user.Env, "SSL_CERT_FILE="+ca, "GIT_SSL_CAINFO="+ca, "HTTPS_PROXY="+tunnelTo(t, server),
		"REAL_GO="+realGo, "REAL_GO_HOST="+lab.Path(".lab/bin/pulumi-language-go"),
		"PROXY_FOR_MODULES="+cmp.Or(os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy")),
		// The host leaves a copy of the plugin in this folder at each start.
		"TMPDIR="+t.TempDir(),
		sdks.Placeholders(t))

	user.Must("package", "add", "https://"+gitHost+"/acme/openstackx.git/provider/cmd/pulumi-resource-openstackx@"+provider.Version)
	user.Deploy(t)
	user.ExpectNoChanges()
	user.Leave(t)
}

package transfer

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

// net/http reads the variables once, so the test runs in a process of its own.
func TestProxyVariables(t *testing.T) {
	const inChild = "OPENSTACKX_TEST_CHILD"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = []string{inChild + "=1"}
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
		return
	}

	image := imagesource.Raw("proxy", 4096)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.RequestURI {
		case "GET http://images.invalid/image":
			_, _ = w.Write(image)
		case "GET http://images.invalid/SHA256SUMS":
			_, _ = w.Write(imagesource.SHA256Sums(map[string][]byte{"image": image}))
		case "CONNECT images.invalid:443":
			w.WriteHeader(http.StatusTeapot)
		default:
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer proxy.Close()
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("https_proxy", proxy.URL)
	t.Setenv("NO_PROXY", ".inside.invalid")
	// No proxy is used for loopback, so the sources need names. This keeps them from ever being looked up.
	http.DefaultTransport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != proxy.Listener.Addr().String() {
			return nil, errors.New("went straight to " + address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}

	list, err := fetch.Read(t.Context(), "http://images.invalid/SHA256SUMS")
	require.NoError(t, err)
	digest, err := ListedDigest(list, "SHA256SUMS", "http://images.invalid/image")
	require.NoError(t, err)
	requireImage(t, Request{Source: "http://images.invalid/image", Checksum: digest}, image)

	_, _, err = run(t, Request{Source: "https://images.invalid/image"})
	assert.ErrorContains(t, err, http.StatusText(http.StatusTeapot))
	_, _, err = run(t, Request{Source: "http://mirror.inside.invalid/image", Checksum: digest})
	assert.ErrorContains(t, err, "went straight to mirror.inside.invalid:80")
}

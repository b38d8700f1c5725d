package transfer

import (
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

func TestPlainHTTPNeedsAChecksum(t *testing.T) {
	const plainURL = "http://mirror.example/disk.img"
	image := imagesource.Raw("plain", 4096)
	// The first server is the proxy for every http URL, so nothing leaves this machine.
	plain, secure := imagesource.New(t), imagesource.NewTLS(t)
	authority, err := os.ReadFile(secure.CAFile)
	require.NoError(t, err)
	proxied := overHTTP1(fetch.NewClient(authority))
	proxied.Transport.(*http.Transport).Proxy = func(request *http.Request) (*url.URL, error) {
		if request.URL.Scheme == "https" {
			return nil, nil
		}
		return url.Parse(plain.URL(""))
	}
	replace(t, &client, func() *http.Client { return proxied })
	onLoopback := plain.Put("disk.img", image)

	for source, want := range map[string]PlainHTTPError{
		plainURL: {},
		secure.PutFile("moved", imagesource.File{RedirectTo: plainURL + "?sig=s"}): {RedirectedTo: plainURL},
		plain.PutFile("moved", imagesource.File{RedirectTo: plainURL}):             {RedirectedTo: plainURL},
	} {
		plain.Reset()
		got, _, err := run(t, Request{Source: source})
		require.ErrorIs(t, err, want)
		require.ErrorContains(t, err, "set allowUnverified")
		require.Zero(t, got.calls)
		require.Empty(t, plain.Requests("disk.img"))

		requireImage(t, Request{Source: source, Checksum: sha256Of(image)}, image)
		requireImage(t, Request{Source: source, AllowUnverified: true}, image)
	}
	requireImage(t, Request{Source: onLoopback}, image)
	requireImage(t, Request{Source: secure.Put("disk.img", image)}, image)
}

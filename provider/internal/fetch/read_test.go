package fetch

import (
	"encoding/pem"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
)

func TestFilesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, saved := range []string{"é\nb", "\xef\xbb\xbfé\r\nb", "é\rb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		require.NoError(t, os.WriteFile(filepath.Join(home, "f"), []byte(saved), 0o600))
		text, err := Read(t.Context(), "~/f")
		require.NoError(t, err)
		assert.Equal(t, "é\nb", string(LF(text)))
	}
}

// Digests of users' scripts and user data depend on this.
func TestTextChangesNothingWithoutAByteOrderMark(t *testing.T) {
	for _, saved := range []string{"", "a", "a\r\nb\r", "Latin-1 \xe9\xff", "a\x00b\x00", "a\ufeffb"} {
		assert.Equal(t, saved, string(Text([]byte(saved))))
	}
}

func TestLocalPath(t *testing.T) {
	for location, want := range map[string]string{
		"file:///srv/a%20b.img":      "/srv/a b.img",
		"FILE://localhost/srv/a.img": "/srv/a.img",
		"file:/srv/100%.img":         "/srv/100%.img",
		"file:~/a.img":               "~/a.img",
		"a%20b.img":                  "a%20b.img",
		"https://example.org/file:a": "https://example.org/file:a",
	} {
		assert.Equal(t, want, LocalPath(location))
	}
}

func TestFileURLsAreReadAsPaths(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	_, err := Read(t.Context(), "file://"+strings.ReplaceAll(path, " ", "%20"))
	require.NoError(t, err)

	_, err = Read(t.Context(), "file:missing.yml")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "a relative path starts at the Pulumi project's folder")
}

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"https://me:pw@example.org/a%20b.img?sig=s#f": "https://example.org/a%20b.img",
		"https://me:p/w@example.org/a?sig=s":          "https://example.org/a",
		"images/a?.yml":                               "images/a?.yml",
	} {
		assert.Equal(t, want, Redact(location))
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "got:"+r.Header.Get("Authorization")+r.Header.Get("Referer"))
	}))
	defer other.Close()
	first := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		assert.Equal(t, "hunter2", password)
		assert.Equal(t, UserAgent, r.UserAgent())
		http.Redirect(w, r, other.URL, http.StatusFound)
	}))
	defer first.Close()
	text, err := Read(t.Context(), strings.Replace(first.URL, "//", "//me:hunter2@", 1)+"?sig=s")
	require.NoError(t, err)
	assert.Equal(t, "got:", string(text))
}

func TestErrorsNameTheCauseAndNoCredential(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for block, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(block)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	for path, cause := range map[string]string{
		"/loop":    "the server sent more than 10 redirects; check the URL for a redirect loop",
		"/endless": "it is larger than the limit of 16 MiB",
		"/missing": "the server returned 404 Not Found",
	} {
		_, err := Read(t.Context(), strings.Replace(server.URL, "//", "//me:hunter2@", 1)+path+"?sig=s")
		assert.EqualError(t, err, "cannot read "+server.URL+path+": "+cause)
	}
}

func TestAPrivateCAMustBeNamed(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	_, err := Read(t.Context(), server.URL)
	assert.ErrorContains(t, err, "SSL_CERT_FILE")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	_, err = Fetch(t.Context(), NewClient(authority), retry.Default, server.URL)
	assert.NoError(t, err)
}

func TestHTTPSIsNotRedirectedToHTTP(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer plain.Close()
	server := httptest.NewTLSServer(http.RedirectHandler(plain.URL+"/keys?sig=s", http.StatusFound))
	defer server.Close()
	_, err := Fetch(t.Context(), server.Client(), retry.Default, server.URL)
	assert.EqualError(t, err, "it redirects from HTTPS to "+plain.URL+"/keys; use that URL directly if you trust the network")
}

func TestIsPlainHTTP(t *testing.T) {
	for _, location := range []string{
		"http://mirror.example/a", " HTTP://192.0.2.1:8080/a", "http://localhost.example/a", "http://127.0.0.1.example/a",
		"http://localhost@mirror.example/a", "http://[2001:db8::1]/a", "http://me:p/w@mirror.example/a",
	} {
		assert.True(t, IsPlainHTTP(location), location)
	}
	for _, location := range []string{
		"https://mirror.example/a", "http://127.0.0.2:80/a", "http://me:pw@LOCALHOST/a", "http://[::1]:80/a", "http/a", "file:///a", "",
	} {
		assert.False(t, IsPlainHTTP(location), location)
	}
}

func TestLoopbackIsNotRedirectedToPlainHTTP(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("http://mirror.example/SUMS", http.StatusFound))
	defer server.Close()
	client := NewClient(nil)
	client.Transport.(*http.Transport).Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(server.URL) }
	_, err := Fetch(t.Context(), client, retry.Default, server.URL)
	assert.ErrorContains(t, err, "it redirects to http://mirror.example/SUMS, which is plain HTTP")
}

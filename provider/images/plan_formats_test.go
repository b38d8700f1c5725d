package images

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

func TestInspectionFindsTheFormatAndSurvivesAVanishedSource(t *testing.T) {
	qcow2 := append([]byte("QFI\xfb\x00\x00\x00\x03"), make([]byte, 1024)...)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(qcow2)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	files := map[string][]byte{"/a.img": qcow2, "/a.gz": packed.Bytes(), "/packed": packed.Bytes(), "/page": []byte("<!DOCTYPE html><html>Sign in</html>")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, found := files[r.URL.Path]; found {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	for _, test := range []struct{ path, declared, format, warning, err string }{
		{path: "/a.img", format: "qcow2"},
		{path: "/a.gz", format: "qcow2"},
		{path: "/a.img", declared: "raw", err: "its bytes are qcow2"},
		{path: "/packed", err: "takes the compression from the file extension"},
		{path: "/page", declared: "raw", err: "HTML"},
		{path: "/gone", declared: "qcow2", format: "qcow2", warning: "404"},
		{path: "/gone", err: "set diskFormat"},
	} {
		got := entriesOf(t, withImage("url: '"+server.URL+test.path+"', diskFormat: "+test.declared+" "))["a"].inspect(t.Context(), inspecting{preview: true})
		if test.err != "" {
			assert.ErrorContains(t, got.err, test.err, test)
			continue
		}
		assert.NoError(t, got.err, test)
		assert.Equal(t, test.format, got.format.V, test)
		assert.Equal(t, test.warning == "", got.warning == "", test)
		assert.Contains(t, got.warning, test.warning)
	}
}

func TestStockAndOrcRefuseANewDownloadOverPlainHTTP(t *testing.T) {
	for _, source := range []string{"", ", checksumsUrl: 'http://h.invalid/SUMS'"} {
		e := entriesOf(t, withImage("diskFormat: raw, url: 'http://h.invalid/a'"+source))["a"]
		assert.ErrorContains(t, e.inspect(t.Context(), inspecting{}).err, "plain HTTP")
	}
}

func TestStockReadsAllOfANewSource(t *testing.T) {
	source, disk := imagesource.New(t), imagesource.Raw("disk", 1<<20)
	e := entriesOf(t, withImage("diskFormat: raw, url: '"+source.Put("disk", disk[:1<<19])+"'"))["a"]
	assert.NoError(t, e.inspect(t.Context(), inspecting{preview: true}).err)
	assert.ErrorContains(t, e.inspect(t.Context(), inspecting{whole: true}).err, "truncated")

	source.Put("disk", disk)
	found := e.inspect(t.Context(), inspecting{whole: true})
	require.NoError(t, found.err)
	e.format, e.md5 = found.format, found.md5
	assert.Empty(t, e.checkStockUpload([]any{"raw", fmt.Sprintf("%x", md5.Sum(disk))}))
	assert.Len(t, e.checkStockUpload([]any{"raw", fmt.Sprintf("%x", md5.Sum(disk[:1<<19]))}), 1)
}

package transfer

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/mikelolasagasti/xz"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

const mib = 1 << 20

func TestMain(m *testing.M) {
	policy.FirstWait, policy.LongestWait = time.Millisecond, 5*time.Millisecond
	os.Exit(m.Run())
}

// upload is what a consumer saw in its last call.
type upload struct {
	calls int
	info  Info
	data  []byte
}

func (u *upload) consume(_ context.Context, info Info, image io.Reader) (err error) {
	u.calls++
	u.info = info
	u.data, err = io.ReadAll(image)
	return err
}

func run(t testing.TB, request Request) (*upload, Result, error) {
	got := new(upload)
	result, err := Run(t.Context(), request, got.consume)
	return got, result, err
}

// requireImage runs the request and checks the bytes and all that the result says of them.
func requireImage(t *testing.T, request Request, want []byte) *upload {
	t.Helper()
	got, result, err := run(t, request)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got.data), "got %d bytes that differ from the %d wanted", len(got.data), len(want))
	require.EqualValues(t, len(want), result.Size)
	require.Equal(t, Digest{SHA512, imagesource.SHA512(want)}, result.Sent[SHA512])
	requireNoConnections(t)
	return got
}

func requireNoConnections(t *testing.T) {
	t.Helper()
	require.Zero(t, connections.spare)
	for host, slots := range connections.perHost {
		require.Empty(t, slots, host)
	}
}

func sha256Of(data []byte) Digest { return Digest{SHA256, imagesource.SHA256(data)} }

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return data
}

// qemuImage returns an image of 6 MiB that qemu-img made.
func qemuImage(t testing.TB, name string) []byte {
	decoder, err := xz.NewReader(bytes.NewReader(fixture(t, name+".xz")), 0)
	require.NoError(t, err)
	data, err := io.ReadAll(decoder)
	require.NoError(t, err)
	return data
}

// packedContent is what testdata/generate.sh compresses.
func packedContent() []byte {
	data := make([]byte, 600000)
	for i := range 300 {
		data = fmt.Appendln(data, i+1)
	}
	return data
}

func gzipped(t testing.TB, data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

func saved(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "image")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func replace[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}

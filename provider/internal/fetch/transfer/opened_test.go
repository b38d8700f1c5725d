package transfer

import (
	"bytes"
	"context"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnOpenedSourceThatIsCutStartsAgain(t *testing.T) {
	disk := bytes.Repeat([]byte{0, 1, 2, 3}, 1<<20)
	digest, err := Sum(SHA512, bytes.NewReader(disk))
	require.NoError(t, err)
	starts := 0
	open := func(context.Context) (io.ReadCloser, int64, error) {
		var data io.Reader = bytes.NewReader(disk)
		if starts++; starts == 1 {
			data = io.MultiReader(bytes.NewReader(disk[:3<<20]), iotest.ErrReader(io.ErrUnexpectedEOF))
		}
		return io.NopCloser(data), int64(len(disk)), nil
	}
	result, err := Verify(t.Context(), Request{Source: "another Glance", Open: open, Checksum: digest, Format: Raw})
	require.NoError(t, err)
	assert.Equal(t, 2, starts)
	assert.Equal(t, digest, result.Sent[SHA512])
}

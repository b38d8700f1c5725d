package sources

import (
	"crypto/sha512"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

// The disk has the proportions of a real cloud image: 3.5 GiB, a third of it used, and 600 MiB when compressed.
func TestALargeConversionInUnder200MB(t *testing.T) {
	const size, used = 3584 << 20, 1200 << 20
	folder := t.TempDir()
	raw, err := os.Create(filepath.Join(folder, "raw"))
	require.NoError(t, err)
	defer raw.Close()
	_, err = io.Copy(raw, imagesource.Repeat(append(imagesource.Raw("large", 32<<10), make([]byte, 32<<10+3)...), used))
	require.NoError(t, err)
	require.NoError(t, raw.Truncate(size))
	imagesource.QemuImg(t, folder, "convert", "-c", "-f", "raw", "-O", "qcow2", "raw", "qcow2")
	qcow2, err := os.Open(filepath.Join(folder, "qcow2"))
	require.NoError(t, err)
	defer qcow2.Close()
	compressed, err := qcow2.Seek(0, io.SeekEnd)
	require.NoError(t, err)
	require.InEpsilon(t, 600<<20, compressed, 0.05)

	s, mirror := seriesrig.New(t, seriesrig.Project(t)), imagesource.New(t)
	url := mirror.PutFile("large.qcow2", imagesource.File{Content: io.NewSectionReader(qcow2, 0, compressed)})
	run := s.Up(seriesrig.With(seriesrig.Offering(lab.Object{"url": url}), "convertTo", "raw"))

	hash := sha512.New()
	_, err = io.Copy(hash, io.NewSectionReader(raw, 0, size))
	require.NoError(t, err)
	image := seriesrig.Image(t, s.Cloud, run.Current())
	assert.Equal(t, fmt.Sprintf("%x", hash.Sum(nil)), image.String("os_hash_value"))
	usage := s.Plugin.Load().Command.ProcessState.SysUsage().(*syscall.Rusage)
	t.Logf("peak resident memory: %d MB; written to disk: %d MiB", usage.Maxrss*1024/1e6, usage.Oublock*512>>20)
	assert.Less(t, usage.Maxrss*1024, int64(200e6))
	assert.Less(t, usage.Oublock*512, compressed+compressed/10, "the raw bytes are not written to disk")
}

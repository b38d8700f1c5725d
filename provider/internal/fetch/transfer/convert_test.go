package transfer

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

// mixedDisk has bytes that do not compress, a hole, text, and a last cluster that is not full.
func mixedDisk() []byte {
	disk := slices.Concat(imagesource.Raw("mixed", 700_000), make([]byte, 2*mib))
	for i := 0; len(disk) < 5*mib; i++ {
		disk = fmt.Appendln(disk, i*i)
	}
	return disk[:5*mib-3*sector]
}

// privateTemp moves the temporary files, and checks at the end that none is left or counted.
func privateTemp(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Cleanup(func() {
		left, err := os.ReadDir(folder)
		assert.NoError(t, err)
		assert.Empty(t, left)
		assert.Zero(t, spools.open)
		assert.Zero(t, spools.promised)
	})
}

func patched(image []byte, offset uint64, value any) []byte {
	image = slices.Clone(image)
	_, _ = binary.Encode(image[offset:], binary.BigEndian, value)
	return image
}

// firstL2 is the offset of an image's first L2 table.
func firstL2(image []byte) uint64 { return be64(image[be64(image[40:]):]) &^ (1 << 63) }

func TestConversionEqualsQemuImg(t *testing.T) {
	privateTemp(t)
	disk := mixedDisk()
	images := map[string][]byte{}
	for _, options := range []string{
		"", "-c", "-o compat=0.10", "-c -o compat=0.10", "-c -o compression_type=zstd", "-c -o cluster_size=512", "-c -o cluster_size=2M",
		"-c -o cluster_size=2M,compression_type=zstd", "-o preallocation=metadata", "-o extended_l2=on", "-c -o extended_l2=on",
		"-o lazy_refcounts=on,refcount_bits=1",
	} {
		images[options] = imagesource.Convert(t, "qcow2", disk, strings.Fields(options)...)
	}
	plain := images[""]
	images["dirty"] = patched(plain, 72, uint64(1))
	images["odd size"] = patched(plain, 24, uint64(len(disk)-100))
	images["zeroed cluster"] = patched(plain, firstL2(plain)+8+7, uint8(1))
	images["last sector not padded"] = append(bytes.Clone(bytes.TrimRight(images["-c"], "\x00")), 0, 0)
	require.NotZero(t, len(images["last sector not padded"])%sector)
	grown := saved(t, images["-c"])
	imagesource.QemuImg(t, "", "snapshot", "-c", "before", grown)
	imagesource.QemuImg(t, "", "resize", grown, "+3M")
	images["snapshot, then grown"], _ = os.ReadFile(grown)

	for name, image := range images {
		t.Run(name, func(t *testing.T) {
			want := imagesource.ToRaw(t, image)
			got := requireImage(t, Request{Source: saved(t, image), Format: QCOW2, ConvertTo: Raw}, want)
			assert.Equal(t, Raw, got.info.Format)
			assert.True(t, got.info.Converted)
			assert.EqualValues(t, len(want), got.info.Size)
		})
	}
}

func TestConversionOfADownload(t *testing.T) {
	privateTemp(t)
	disk := mixedDisk()
	image := imagesource.Convert(t, "qcow2", disk, "-c")
	server := imagesource.New(t)
	for _, served := range [][]byte{image, gzipped(t, image), imagesource.Tar(t, map[string][]byte{"x.qcow2": image}, "-z")} {
		var phases []bool
		request := Request{Source: server.Put("x", served), Checksum: sha256Of(image), ConvertTo: Raw}
		request.Progress = func(p Progress) { phases = append(phases, p.Converting) }
		got, result, err := run(t, request)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(disk, got.data))
		assert.Equal(t, map[Algorithm]Digest{SHA512: {SHA512, imagesource.SHA512(disk)}}, result.Sent)
		assert.Equal(t, request.Checksum, result.Source)
		assert.EqualValues(t, len(served), result.SourceSize)
		assert.Equal(t, []bool{false, true}, slices.Compact(phases))

		request.Checksum = sha256Of(disk)
		got, _, err = run(t, request)
		assert.ErrorAs(t, err, new(*MismatchError))
		assert.Zero(t, got.calls, "the download is verified first")
	}

	refused := errors.New("the store is full")
	_, err := Run(t.Context(), Request{Source: saved(t, image), ConvertTo: Raw}, func(context.Context, Info, io.Reader) error {
		left, _ := os.ReadDir(os.TempDir())
		assert.Empty(t, left, "a killed process would leave these")
		return refused
	})
	assert.ErrorIs(t, err, refused)
}

func TestOnlyQCOW2IsConverted(t *testing.T) {
	raw := imagesource.Raw("raw", mib)
	for format, data := range map[Format][]byte{Raw: raw, ISO: imagesource.Convert(t, "iso", raw), "aki": gzipped(t, raw)} {
		got := requireImage(t, Request{Source: saved(t, data), Format: format, ConvertTo: Raw}, data)
		assert.Equal(t, format, got.info.Format)
		assert.False(t, got.info.Converted)
	}
	_, err := Inspect(t.Context(), Request{Source: saved(t, imagesource.Convert(t, "vmdk", raw)), ConvertTo: Raw})
	assert.ErrorContains(t, err, "this image is vmdk, and only qcow2 can be converted")
}

func TestABackingFileIsRefusedBeforeTheLibrarySeesIt(t *testing.T) {
	folder := t.TempDir()
	local := filepath.Join(folder, "local")
	require.NoError(t, os.WriteFile(local, imagesource.Raw("local", mib), 0o600))
	imagesource.QemuImg(t, folder, "create", "-f", "qcow2", "-b", local, "-F", "raw", "overlay")
	overlay, err := os.ReadFile(filepath.Join(folder, "overlay"))
	require.NoError(t, err)
	// The library reads only from a temporary file, and none can be made.
	replace(t, &freeSpace, func(string) (int64, error) { return 0, nil })
	for _, source := range [][]byte{overlay, gzipped(t, overlay), imagesource.Tar(t, map[string][]byte{"x.qcow2": overlay})} {
		got, _, err := run(t, Request{Source: saved(t, source), Checksum: sha256Of(source), ConvertTo: Raw})
		assert.ErrorContains(t, err, "has a backing file")
		assert.Zero(t, got.calls)
	}
}

func TestADamagedQCOW2IsRefusedBeforeTheUpload(t *testing.T) {
	privateTemp(t)
	image := imagesource.Convert(t, "qcow2", mixedDisk())
	l1, l2 := be64(image[40:]), firstL2(image)
	for _, c := range []struct {
		want     string
		inHeader bool
		image    []byte
	}{
		{"claims a disk of 1.0 PiB", true, patched(image, 24, uint64(1<<50))},
		{"claims a disk of 16.0 EiB", true, patched(image, 24, ^uint64(0))},
		{"its disk has 0 bytes", true, patched(image, 24, uint64(0))},
		{"L1 table does not fit", true, patched(image, 24, uint64(1<<34))},
		{"L1 table does not fit", true, patched(image, 36, ^uint32(0))},
		{"cluster size is invalid", true, patched(image, 20, uint32(40))},
		{"is encrypted", true, patched(image, 32, uint32(2))},
		{"marked as corrupt", true, patched(image, 72, uint64(2))},
		{"data in another file", true, patched(image, 72, uint64(4))},
		{"feature that is unknown", true, patched(image, 72, uint64(1<<9))},
		{"ends inside its header", true, image[:100]},
		{"is truncated", false, image[:len(image)-70_000]},
		{"is truncated", false, patched(image, l1, uint64(1<<40))},
		{"is truncated", false, patched(image, l2+16, uint64(1<<40))},
		{"invalid entry", false, patched(image, l2+16, be64(image[l2+16:])+sector)},
		{"invalid entry", false, patched(image, l1, l2+sector)},
		{"the image is ", false, patched(image, 40, uint64(0))},
		{"itself an image", false, imagesource.Convert(t, "qcow2", qemuImage(t, "overlay.qcow2"))},
	} {
		request := Request{Source: saved(t, c.image), Checksum: sha256Of(c.image), ConvertTo: Raw}
		got, _, err := run(t, request)
		assert.ErrorContains(t, err, c.want)
		assert.Zero(t, got.calls, c.want)
		_, err = Inspect(t.Context(), request)
		assert.Equal(t, c.inHeader, err != nil, c.want)
	}
}

func TestADamagedClusterEndsTheUpload(t *testing.T) {
	privateTemp(t)
	disk := mixedDisk()
	for _, compression := range []string{"zlib", "zstd"} {
		image := imagesource.Convert(t, "qcow2", disk, "-c", "-o", "compression_type="+compression)
		last := be64(image[firstL2(image)+8*uint64(len(disk)>>16):]) & (1<<54 - 1)
		// An invalid block, and a valid one that ends too soon.
		for _, start := range []uint64{^uint64(0), 0x01_0000_ffff << 24} {
			got, _, err := run(t, Request{Source: saved(t, patched(image, last, start)), ConvertTo: Raw})
			assert.ErrorContains(t, err, "the qcow2 image is damaged")
			assert.Less(t, len(got.data), len(disk))
		}
	}
}

func TestConversionMindsTheFreeSpace(t *testing.T) {
	privateTemp(t)
	disk := mixedDisk()
	image := imagesource.Convert(t, "qcow2", disk)
	request := Request{Source: saved(t, image), ConvertTo: Raw}

	replace(t, &freeSpace, func(string) (int64, error) { return spareSpace + mib, nil })
	_, _, err := run(t, request)
	assert.ErrorContains(t, err, "where 65.0 MiB are free; free some space, or set TMPDIR")

	free := int64(spareSpace + 4*mib)
	freeSpace = func(string) (int64, error) { free -= mib; return free, nil }
	_, _, err = run(t, Request{Source: saved(t, gzipped(t, image)), ConvertTo: Raw})
	assert.ErrorContains(t, err, "is running out of space")

	// With room for one at a time, the others wait.
	freeSpace = func(string) (int64, error) { return spareSpace + int64(len(image)), nil }
	var transfers sync.WaitGroup
	for range 3 {
		transfers.Go(func() {
			_, err := Verify(t.Context(), request)
			assert.NoError(t, err)
		})
	}
	transfers.Wait()

	freeSpace = freeSpaceIn
	t.Setenv("TMPDIR", filepath.Join(os.TempDir(), "absent"))
	_, _, err = run(t, request)
	assert.ErrorContains(t, err, "set TMPDIR")
}

package transfer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var packedFixtures = map[string]Compression{
	"raw.gz": Gzip, "raw.bz2": Bzip2, "raw.xz": XZ, "blocks.xz": XZ, "raw.zst": Zstd, "parallel.zst": Zstd,
	"raw.zip": Zip, "zip64.zip": Zip, "piped.zip": Zip,
}

func TestUnpacking(t *testing.T) {
	for name, compression := range packedFixtures {
		t.Run(name, func(t *testing.T) {
			packed, want := fixture(t, name), packedContent()
			got := requireImage(t, Request{Source: saved(t, packed), Checksum: sha256Of(packed)}, want)
			assert.Equal(t, compression, got.info.Compression)
			if compression != Zip {
				requireImage(t, Request{Source: saved(t, slices.Concat(packed, packed))}, slices.Concat(want, want))
			}
		})
	}
}

func TestPaddingIsIgnoredButVerified(t *testing.T) {
	for _, name := range []string{"raw.gz", "raw.xz", "raw.zip"} {
		padded := slices.Concat(fixture(t, name), make([]byte, 2*mib))
		requireImage(t, Request{Source: saved(t, padded), Checksum: sha256Of(padded)}, packedContent())
		_, _, err := run(t, Request{Source: saved(t, padded), Checksum: sha256Of(fixture(t, name))})
		assert.ErrorAs(t, err, new(*MismatchError))
	}
}

// OpenWrt appends its metadata and a signature to a gzip file.
func TestOnlyAShortNoteMayFollowGzipData(t *testing.T) {
	packed := fixture(t, "raw.gz")
	for _, note := range []string{"\n", "# fake certificate\x00\x00FWx0", "\x00\x00{}"} {
		requireImage(t, Request{Source: saved(t, slices.Concat(packed, []byte(note)))}, packedContent())
	}
	for rest, want := range map[string]string{
		string(packed[:1]):                "is truncated",
		string(packed[:len(packed)-1]):    "is truncated",
		strings.Repeat("damaged", 10_000): "is damaged",
	} {
		_, _, err := run(t, Request{Source: saved(t, slices.Concat(packed, []byte(rest)))})
		assert.ErrorContains(t, err, "the gzip data "+want)
	}
}

func TestALongNoteNeedsAChecksum(t *testing.T) {
	for _, name := range []string{"raw.gz", "raw.bz2"} {
		requireImage(t, Request{Source: saved(t, slices.Concat(fixture(t, name), []byte("\x1f a note")))}, packedContent())
		long := slices.Concat(fixture(t, name), bytes.Repeat([]byte("signature"), 100_000))
		requireImage(t, Request{Source: saved(t, long), Checksum: sha256Of(long)}, packedContent())
		_, _, err := run(t, Request{Source: saved(t, long)})
		assert.ErrorContains(t, err, "is damaged", name)
	}
}

func TestCompressionByName(t *testing.T) {
	for location, want := range map[string]Compression{
		"https://127.0.0.1/disk.raw.XZ?file=a.gz": XZ, "disk.zst": Zstd, "images.zip/disk.qcow2": Uncompressed,
	} {
		assert.Equal(t, want, CompressionByName(location), location)
	}
}

func TestTruncatedDataIsNeverTakenForWhole(t *testing.T) {
	for name, compression := range packedFixtures {
		packed := fixture(t, name)
		end := len(packed)
		if compression == Zip {
			end = bytes.Index(packed, []byte(zipDirectoryMagic)) + 4 // the directory only repeats the headers
		}
		for _, size := range []int{13, 50, end / 2, end - 30, end - 12, end - 8, end - 4, end - 1} {
			got, _, err := run(t, Request{Source: saved(t, packed[:size])})
			assert.ErrorContains(t, err, fmt.Sprintf("the %s data ", compression), "%s cut at %d", name, size)
			assert.Less(t, len(got.data), len(packedContent()))
		}
	}
}

func TestDamagedDataNamesBothDigestsIfItCan(t *testing.T) {
	for name, compression := range packedFixtures {
		packed := fixture(t, name)
		damaged := slices.Clone(packed)
		damaged[len(damaged)*2/3] ^= 0x55
		_, _, err := run(t, Request{Source: saved(t, damaged), Checksum: sha256Of(packed)})
		assert.ErrorContains(t, err, "expected "+sha256Of(packed).String()+", got "+sha256Of(damaged).String(), name)
		for _, checksum := range []Digest{{}, sha256Of(damaged)} {
			_, _, err = run(t, Request{Source: saved(t, damaged), Checksum: checksum})
			assert.ErrorContains(t, err, fmt.Sprintf("the %s data ", compression), name)
		}
	}
}

func TestWindowLimit(t *testing.T) {
	for _, name := range []string{"wide.xz", "wide.zst"} {
		_, _, err := run(t, Request{Source: "testdata/" + name, Checksum: sha256Of(nil)})
		assert.ErrorContains(t, err, "needs a window above the limit of 128.0 MiB", name)
	}
}

// zipped writes an archive in which files named *.img hold packedContent.
func zipped(t *testing.T, method uint16, names ...string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range names {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		require.NoError(t, err)
		if strings.HasSuffix(name, ".img") {
			_, err = entry.Write(packedContent())
			require.NoError(t, err)
		}
	}
	require.NoError(t, archive.Close())
	return packed.Bytes()
}

func zippedAsIs(t *testing.T, method uint16) []byte {
	var packed bytes.Buffer
	archive, content := zip.NewWriter(&packed), packedContent()
	size := uint64(len(content))
	entry, err := archive.CreateRaw(&zip.FileHeader{
		Name: "disk.img", Method: method, CRC32: crc32.ChecksumIEEE(content), CompressedSize64: size, UncompressedSize64: size,
	})
	require.NoError(t, err)
	_, err = entry.Write(content)
	require.NoError(t, errors.Join(err, archive.Close()))
	return packed.Bytes()
}

func TestZipArchives(t *testing.T) {
	for _, packed := range [][]byte{
		zippedAsIs(t, zip.Store),
		zipped(t, zip.Deflate, "build/", "build/LICENSE", "build/disk.img", "build/disk.img.sha256", "__MACOSX/build/._disk.img"),
		zipped(t, zip.Deflate, "SHA256SUMS", "license-server.img"),
	} {
		requireImage(t, Request{Source: saved(t, packed)}, packedContent())
	}

	for _, c := range []struct {
		packed []byte
		want   string
	}{
		{zipped(t, zip.Deflate, "a.img", "b.img"), `contains both "a.img" and "b.img"`},
		{zipped(t, zip.Deflate, "README.md"), "contains no image"},
		{zipped(t, zip.Deflate), "contains no image"},
		{zipped(t, zip.Store, "a.img"), "without its size"},
		{zipped(t, zip.Store, slices.Repeat([]string{"a.txt"}, maxEntries+1)...), "more than 1000 entries"},
		{zippedAsIs(t, 9), "compression method 9"},
		{fixture(t, "encrypted.zip"), "is encrypted"},
	} {
		got, _, err := run(t, Request{Source: saved(t, c.packed)})
		assert.ErrorContains(t, err, c.want)
		assert.Less(t, len(got.data), len(packedContent()))
	}
}

func FuzzUnpack(f *testing.F) {
	for name := range packedFixtures {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		calls := 0
		err := unpack(detectCompression(packed), bytes.NewReader(packed), false, func(r io.Reader) error {
			calls++
			_, err := io.Copy(io.Discard, io.LimitReader(r, mib))
			return err
		})
		assert.NotEqual(t, io.EOF, err, "a pipe would take it for a clean end")
		assert.True(t, calls == 1 || calls == 0 && err != nil)
	})
}

package transfer

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

func TestATarWithOneDiskIsUnpacked(t *testing.T) {
	disk := qemuImage(t, "disk.qcow2")
	files := map[string][]byte{
		"._x.qcow2": []byte("\x00\x05\x16\x07"), "a.log": []byte("built\n"), "empty.img": nil, "x.qcow2": disk, "x.release": {0, 1, 2},
		"x.tar": imagesource.Tar(t, map[string][]byte{"etc": []byte("a root file system")}),
	}
	for _, options := range [][]string{nil, {"-J"}, {"-z", "--format=pax"}, {"--format=ustar"}, {"--sparse", "--hole-detection=raw"}} {
		archive := imagesource.Tar(t, files, options...)
		for _, checksum := range []Digest{{}, sha256Of(archive), sha256Of(disk)} {
			got := requireImage(t, Request{Source: saved(t, archive), Checksum: checksum}, disk)
			assert.Equal(t, Tar, got.info.Compression)
			assert.Equal(t, QCOW2, got.info.Format)
		}
	}
	requireImage(t, Request{Source: "testdata/raw.tar.xz"}, packedContent())
	raw := imagesource.Raw("no extension", mib)
	requireImage(t, Request{Source: saved(t, imagesource.Tar(t, map[string][]byte{"disk": raw}))}, raw)
}

func TestTheDeclaredFormatChoosesAmongATarsDisks(t *testing.T) {
	qcow2, raw := qemuImage(t, "disk.qcow2"), imagesource.Raw("tar", mib)
	source := saved(t, imagesource.Tar(t, map[string][]byte{"x.qcow2": qcow2, "x.raw": raw}))
	requireImage(t, Request{Source: source, Format: QCOW2}, qcow2)
	requireImage(t, Request{Source: source, Format: Raw}, raw)
	got, _, err := run(t, Request{Source: source})
	assert.ErrorContains(t, err, `contains both "./x.qcow2" and "./x.raw"`)
	assert.Less(t, len(got.data), len(qcow2))
	_, _, err = run(t, Request{Source: source, Format: VMDK})
	assert.ErrorContains(t, err, "declared as vmdk, but its bytes are raw")
}

func TestTarsThatAreRefused(t *testing.T) {
	raw := imagesource.Raw("tar", mib)
	whole := imagesource.Tar(t, map[string][]byte{"x.raw": raw})
	badCRC, badHeader := gzipped(t, whole), slices.Clone(whole)
	badCRC[len(badCRC)-6]++
	badHeader[sector+3]++
	many := map[string][]byte{}
	for i := range maxEntries {
		many[fmt.Sprint(i)] = nil
	}
	for want, archive := range map[string][]byte{
		"contains no disk image": imagesource.Tar(t, map[string][]byte{"README": []byte("text")}),
		"has a backing file":     imagesource.Tar(t, map[string][]byte{"x.qcow2": qemuImage(t, "overlay.qcow2")}),
		"packed again with gzip": imagesource.Tar(t, map[string][]byte{"x.img": gzipped(t, raw)}),
		"tar data is truncated":  whole[:len(whole)/2],
		"tar data is damaged":    gzipped(t, badHeader),
		"gzip data is damaged":   badCRC,
		"more than 1000 entries": imagesource.Tar(t, many),
		"larger than the limit":  imagesource.Tar(t, map[string][]byte{"a.log": make([]byte, 3*mib), "x.raw": raw}, "-z"),
	} {
		got, _, err := run(t, Request{Source: saved(t, archive), MaxSize: 2 * mib})
		assert.ErrorContains(t, err, want)
		assert.Less(t, len(got.data), len(raw), want)
	}
}

func TestAChecksumMayDescribeTheUnpackedFile(t *testing.T) {
	content := packedContent()
	for _, name := range []string{"raw.gz", "raw.xz", "raw.bz2", "raw.zst", "raw.zip", "raw.tar.xz"} {
		for _, checksum := range []Digest{sha256Of(content), {SHA512, imagesource.SHA512(content)}} {
			got, result, err := run(t, Request{Source: "testdata/" + name, Checksum: checksum})
			require.NoError(t, err)
			assert.True(t, bytes.Equal(content, got.data))
			assert.Equal(t, checksum, result.Source)
		}
		got, _, err := run(t, Request{Source: "testdata/" + name, Checksum: sha256Of(nil)})
		assert.ErrorContains(t, err, fmt.Sprintf("got %s as downloaded and %s unpacked", sha256Of(fixture(t, name)), sha256Of(content)))
		assert.Less(t, len(got.data), len(content))
	}
}

func TestAListMayNameTheUnpackedFile(t *testing.T) {
	files := map[string][]byte{"a.qcow2": {1}, "b.qcow2": {2}, "b.raw": {3}, "c.raw": {4}, "c.raw.xz": {5}}
	list := imagesource.SHA256Sums(files)
	for image, listed := range map[string]string{
		"a.qcow2.xz": "a.qcow2", "a.tar.xz": "a.qcow2", "a.zip": "a.qcow2", "b.raw.tgz": "b.raw", "c.raw.xz": "c.raw.xz",
		"b.tar.xz": "", "a.xz": "", "a": "",
	} {
		digest, err := ListedDigest(list, "SUMS", "https://example.org/"+image)
		if listed == "" {
			assert.ErrorContains(t, err, "has no digest", image)
		} else {
			assert.Equal(t, sha256Of(files[listed]), digest, image)
		}
	}
}

func TestSaveKeepsTheBytesAsDownloaded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.WriteFile(path, make([]byte, mib), 0o600))
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = Save(t.Context(), Request{Source: "testdata/raw.tar.xz", Checksum: sha256Of(packedContent())}, file)
	require.NoError(t, err)
	copied, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, fixture(t, "raw.tar.xz"), copied)
}

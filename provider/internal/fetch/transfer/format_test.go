package transfer

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
)

var qemuFormats = map[string]Format{
	"disk.qcow2": QCOW2, "old.qcow2": QCOW2, "disk.vmdk": VMDK, "stream.vmdk": VMDK, "disk.vhd": VHD, "disk.vhdx": VHDX, "disk.vdi": VDI,
}

func TestFormatAndVirtualSizeComeFromTheBytes(t *testing.T) {
	for name, format := range qemuFormats {
		for _, source := range []string{saved(t, qemuImage(t, name)), "testdata/" + name + ".xz"} {
			for _, declared := range []Format{"", format} {
				info, err := Inspect(t.Context(), Request{Source: source, Format: declared})
				require.NoError(t, err, name)
				assert.Equal(t, format, info.Format, name)
				if format == QCOW2 {
					assert.EqualValues(t, 6*mib, info.VirtualSize, name)
				}
			}
		}
	}
}

func TestDeclaredFormat(t *testing.T) {
	raw := imagesource.Raw("declared", 128<<10)
	iso := imagesource.Convert(t, "iso", raw)
	hybrid := slices.Concat(raw[:512], iso[512:])
	qcow2, fixedVHD := qemuImage(t, "disk.qcow2"), qemuImage(t, "fixed.vhd")
	for _, c := range []struct {
		data               []byte
		declared, accepted Format
		actual             Format
	}{
		{data: raw, accepted: Raw},
		{data: make([]byte, 100), accepted: Raw},
		{data: iso, accepted: ISO},
		{data: hybrid, accepted: ISO},
		{data: hybrid, declared: Raw, accepted: Raw},
		{data: fixedVHD, declared: VHD, accepted: VHD},
		{data: qcow2, declared: "ami", accepted: "ami"},
		{data: gzipped(t, raw), declared: "ari", accepted: "ari"},
		{data: qcow2, declared: Raw, actual: QCOW2},
		{data: qcow2, declared: VHD, actual: QCOW2},
		{data: iso, declared: Raw, actual: ISO},
		{data: raw, declared: QCOW2, actual: Raw},
		{data: raw, declared: ISO, actual: Raw},
		{data: raw, declared: VHD, actual: Raw},
	} {
		request := Request{Source: saved(t, c.data), Format: c.declared}
		if c.accepted != "" {
			assert.Equal(t, c.accepted, requireImage(t, request, c.data).info.Format)
			continue
		}
		got, _, err := run(t, request)
		assert.ErrorContains(t, err, "declared as "+string(c.declared)+", but its bytes are "+string(c.actual))
		assert.Empty(t, got.data)
	}
}

func TestWhatIsNoImageIsRefusedBeforeTheUpload(t *testing.T) {
	page := []byte("\n<!DOCTYPE html>\n<html><head><title>Sign\n in</title></head><body>Überall</body></html>")
	for _, c := range []struct {
		data []byte
		want string
	}{
		{page, `HTML or XML page ("Sign in")`},
		{gzipped(t, page), "after gzip decompression, this is an HTML"},
		{slices.Concat([]byte("\ufeff"), page, bytes.Repeat([]byte("<p>long</p>\n"), 50000)), "HTML or XML page"},
		{[]byte("\xff\xfe<\x00h\x00t\x00m\x00l\x00>\x00"), "HTML or XML page"},
		{[]byte("Warning: deprecated\n<HTML><BODY>"), "HTML or XML page"},
		{[]byte(`<?xml version="1.0"?><Error><Message>Access Denied</Message></Error>`), `("Access Denied")`},
		{[]byte(`{"error": "not found"}`), "JSON document"},
		{[]byte("version https://git-lfs.github.com/spec/v1\noid sha256:1\n"), "git lfs pull"},
		{imagesource.SHA256Sums(map[string][]byte{"a.img": nil}), "checksums file"},
		{gzipped(t, nil), "the file is empty"},
		{gzipped(t, fixture(t, "raw.xz")), "packed again with xz"},
		{[]byte("7z\xbc\xaf\x27\x1c\x00\x04"), "7z archive"},
		{[]byte("\x5d\x00\x00\x80\x00\xff\xff"), "lzma file"},
		{[]byte("\x5e\x00\x30\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff\x00\x01"), "lzma file"},
		{[]byte("\x04\x22\x4d\x18\x64\x40"), "lz4 file"},
		{[]byte("\x02\x21\x4c\x18\x00\x01"), "lz4 file"},
		{[]byte("\x1f\x9d\x90\x00\x02"), ".Z file"},
		{deflated(t, imagesource.Raw("zlib", mib)), "zlib data"},
		{deflated(t, make([]byte, 4096)), "zlib data"},
		{qemuImage(t, "disk.qed"), "QED image"},
		{qemuImage(t, "overlay.qcow2"), "has a backing file"},
		{qemuImage(t, "external.qcow2"), "keeps its data in another file"},
		{qemuImage(t, "descriptor.vmdk"), "VMDK descriptor"},
		{qemuImage(t, "disk.qcow2")[:40], "header is truncated"},
	} {
		for _, declared := range []Format{"", Raw, QCOW2} {
			got, _, err := run(t, Request{Source: saved(t, c.data), Format: declared})
			assert.ErrorContains(t, err, c.want)
			assert.Zero(t, got.calls, c.want)
		}
	}

	_, _, err := run(t, Request{Source: saved(t, page), Checksum: sha256Of(nil)})
	assert.ErrorContains(t, err, "HTML or XML page", "the cause is more useful than the mismatch")
}

func TestDiskThatHoldsAWebPageIsAnImage(t *testing.T) {
	disk := imagesource.Raw("page", 4096)
	copy(disk, "<html><body>")
	url := imagesource.New(t).PutFile("image", imagesource.File{Data: disk, ContentType: "text/html"})
	requireImage(t, Request{Source: url}, disk)
}

func FuzzIdentify(f *testing.F) {
	for name := range qemuFormats {
		f.Add(qemuImage(f, name)[:512], []byte{}, "")
	}
	f.Add([]byte("<html><title>a</title>"), []byte{}, "raw")
	f.Add([]byte{0}, []byte("\x01CD001"), "iso")
	f.Fuzz(func(t *testing.T, start, farther []byte, declared string) {
		// An ISO's signature lies beyond what a fuzzer grows to.
		head := start
		if len(farther) > 0 {
			head = make([]byte, headSize)
			copy(head, start)
			copy(head[0x8000:], farther)
		}
		found, err := identify(head, Format(declared))
		if err == nil {
			assert.NotEmpty(t, found.format)
			assert.GreaterOrEqual(t, found.virtualSize, int64(0))
			assert.True(t, declared == "" || found.format == Format(declared))
		}
	})
}

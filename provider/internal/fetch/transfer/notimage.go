package transfer

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// A raw disk has no signature, so anything would pass as one. These checks catch the usual mistakes.

const (
	checkURL = "check that the URL leads to the file itself and needs no login"
	repack   = "extract the disk image and use that, plain or packed with gzip, xz, bzip2, zstd, zip or tar"
)

var (
	markup     = regexp.MustCompile(`(?i)^<[a-z!?]|<(html|body)[\s>]`)
	firstWords = regexp.MustCompile(`^(?:\d{3} )?[\pL ]*`)
	pageTitle  = regexp.MustCompile(`(?is)<(?:title|message)[^>]*>\s*([^<]{1,200}?)\s*</`)
)

// checkNotDocument recognises the texts that servers send with status 200, and a mistaken checksums file.
func checkNotDocument(head []byte) error {
	if len(head) == 0 {
		return errors.New("the file is empty")
	}
	text := strings.TrimSpace(string(fetch.Text(head)))
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return r < '\t' }):
		return nil // the first sectors of any disk are full of these
	case markup.MatchString(text):
		return fmt.Errorf("this is an HTML or XML page%s, not a disk image; %s", describePage(text), checkURL)
	case strings.HasPrefix(text, "{") && json.Valid([]byte(text)):
		return errors.New("this is a JSON document, not a disk image; " + checkURL)
	case strings.HasPrefix(text, "version https://git-lfs."):
		return errors.New("this is a Git LFS pointer, not a disk image; run `git lfs pull`, or use the file's raw URL")
	case len(parseChecksums(text)) > 0:
		return errors.New("this is a checksums file, not a disk image; give it as checksumsUrl")
	}
	return nil
}

// checkPlausible is for bytes that neither a checksum nor a known format vouches for.
func checkPlausible(head []byte, source string) error {
	const fix = checkURL + ", or set checksum if this is the right file"
	text := strings.TrimSpace(string(fetch.Text(head)))
	isControl := func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", r) }
	// Text in an older character set has some bytes that are not UTF-8.
	mostlyValid := strings.Count(string([]rune(text)), string(utf8.RuneError)) <= len(text)/4
	switch {
	case mostlyValid && !strings.ContainsFunc(text, isControl):
		// Only the first words are quoted: the rest may echo the URL.
		return fmt.Errorf("this is text (%.40q), not a disk image; %s", firstWords.FindString(text), fix)
	case len(head) < sector && fetch.IsURL(source):
		return fmt.Errorf("the file has only %d bytes, so it is not a disk image; %s", len(head), fix)
	case strings.EqualFold(path.Ext(slashPath(source)), ".br"):
		return errors.New("this is a brotli file, to judge by its name; " + repack) // the format has no signature
	}
	return nil
}

func describePage(text string) string {
	if title := pageTitle.FindStringSubmatch(text); title != nil {
		return fmt.Sprintf(" (%q)", shorten(strings.Join(strings.Fields(title[1]), " ")))
	}
	return ""
}

// checkNotContainer recognises archives and formats that are neither unpacked here nor known to Glance.
func checkNotContainer(head []byte) error {
	if compression := detectCompression(head); compression != Uncompressed {
		return fmt.Errorf("the file is packed again with %s; only one layer is unpacked, so pack it once", compression)
	}
	if isLZMA(head) {
		return errors.New("this is an lzma file; " + repack)
	}
	if isZlib(head) {
		return errors.New("this is zlib data; " + repack)
	}
	for _, container := range []struct {
		offset          int
		signature, what string
	}{
		{0, "7z\xbc\xaf\x27\x1c", "a 7z archive; " + repack},
		{0, "Rar!\x1a\x07", "a RAR archive; " + repack},
		{0, "\x04\x22\x4d\x18", "an lz4 file; " + repack},
		{0, "\x5d\x00\x00", "an lzma file; " + repack},
		{0, "LZIP\x01", "an lzip file; " + repack},
		{0, "\x89LZO\x00", "an lzop file; " + repack},
		{0, "\x02\x21\x4c\x18", "an lz4 file; " + repack},
		{0, "\x1f\x9d\x90", "a .Z file; " + repack},
		{0, "BZ3v1", "a bzip3 file; " + repack},
		{0, "LRZI", "an lrzip file; " + repack},
		{0, "7kSt", "a ZPAQ archive; " + repack},
		{0, "bvx2", "an LZFSE file; " + repack},
		{0, "\xff\x06\x00\x00", "a Snappy or S2 file; " + repack},
		{0, zipDescriptorMagic, "part of a split zip archive; " + repack},
		{0, "MSCF\x00", "a cabinet archive; " + repack},
		{0, "MSWIM\x00", "a WIM archive; " + repack},
		{0, "07070", "a cpio archive; " + repack},
		{0, "!<arch>\n", "an ar archive or a Debian package; " + repack},
		{0, "\xed\xab\xee\xdb", "an RPM package; " + repack},
		{0, "xar!", "a xar archive; " + repack},
		{0, "VMA\x00", "a Proxmox backup; " + repack},
		{0, "partclone-image", "a Partclone backup; " + repack},
		{0, "\x3a\xff\x26\xed", "an Android sparse image; convert it with simg2img"},
		{0, "Salted__", "an encrypted file; decrypt it"},
		{0, "age-encryption.org/", "an encrypted file; decrypt it"},
		{0, "\x89PNG\r\n", "a picture; " + checkURL},
		{0, "%PDF-", "a PDF document; " + checkURL},
		{0, "COWD", "an early VMDK image; " + convert},
		{0, "QED\x00", "a QED image; " + convert},
	} {
		if hasAt(head, container.offset, container.signature) {
			return errors.New("this is " + container.what)
		}
	}
	return nil
}

// isLZMA goes by the values that encoders write into the header, which has no signature.
func isLZMA(head []byte) bool {
	if len(head) < 14 || head[0] >= 9*5*5 || head[13] != 0 {
		return false
	}
	dictionary, size := le32(head[1:]), le64(head[5:])
	return dictionary >= 4096 && dictionary>>bits.TrailingZeros64(dictionary) <= 3 && (size+1 == 0 || size > 0 && size < 1<<40)
}

// isZlib tries to inflate the data, since one raw disk in a thousand has a valid header by chance.
func isZlib(head []byte) bool {
	data, err := zlib.NewReader(bytes.NewReader(head))
	if err != nil {
		return false
	}
	n, err := io.CopyN(io.Discard, data, 1<<20)
	return err == nil || err == io.EOF || err == io.ErrUnexpectedEOF && n >= sector
}

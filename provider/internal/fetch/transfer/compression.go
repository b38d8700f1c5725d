package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
)

// Compression is how a source is compressed. A transfer detects it from the data, never from the name.
type Compression string

// The compressions that are unpacked.
const (
	Uncompressed Compression = ""
	Gzip         Compression = "gzip"
	XZ           Compression = "xz"
	Bzip2        Compression = "bzip2"
	Zstd         Compression = "zstd"
	Zip          Compression = "zip"
	// Tar is a tar archive, compressed or not.
	Tar Compression = "tar"
)

// maxEntries limits the files in an archive.
const maxEntries = 1000

var compressionByExtension = map[string]Compression{
	".gz": Gzip, ".xz": XZ, ".bz2": Bzip2, ".zst": Zstd, ".zstd": Zstd, ".zip": Zip,
	".tar": Tar, ".tgz": Tar, ".txz": Tar, ".ova": Tar,
}

// CompressionByName returns what a location's extension says, for checks that must not download anything.
func CompressionByName(location string) Compression {
	_, compression := cutPacking(fetch.Redact(location))
	return compression
}

// cutPacking returns a name without the extensions of its compression and archive.
func cutPacking(name string) (string, Compression) {
	compression := compressionByExtension[strings.ToLower(path.Ext(name))]
	if compression == Uncompressed {
		return name, compression
	}
	name = strings.TrimSuffix(name, path.Ext(name))
	if strings.EqualFold(path.Ext(name), ".tar") {
		return strings.TrimSuffix(name, path.Ext(name)), Tar
	}
	return name, compression
}

const gzipMagic = "\x1f\x8b\x08"

// maxWindow bounds the history that a decoder keeps, which the file dictates.
// It allows `xz -9` and `zstd --long` or `--ultra -22`.
const maxWindow = 128 << 20

// unsupportedError rejects a file that is intact, so checking its checksum would add nothing.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

func unsupported(format string, args ...any) error {
	return unsupportedError(fmt.Sprintf(format, args...))
}

func detectCompression(head []byte) Compression {
	switch {
	case hasAt(head, 0, gzipMagic):
		return Gzip
	case hasAt(head, 0, "\xfd7zXZ\x00"):
		return XZ
	case hasAt(head, 0, "BZh") && (hasAt(head, 4, "1AY&SY") || hasAt(head, 4, "\x17rE8P\x90")):
		return Bzip2
	case hasAt(head, 0, "\x28\xb5\x2f\xfd"), hasAt(head, 1, "*M\x18") && head[0]&0xf0 == 0x50: // pzstd starts with a skippable frame
		return Zstd
	case hasAt(head, 0, zipFileMagic), hasAt(head, 0, zipEndMagic):
		return Zip
	case isTar(head):
		return Tar
	}
	return Uncompressed
}

// unpack calls read once, with the content of packed. verified says that a checksum covers packed.
func unpack(compression Compression, packed io.Reader, verified bool, read func(io.Reader) error) error {
	// The decoders have fast paths for a bufio.Reader, and read no further in it than they need.
	in := bufio.NewReaderSize(packed, 32<<10)
	err := decode(compression, in, verified, read)
	if errors.Is(err, xz.ErrMemlimit) ||
		errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return unsupported("the %s data needs a window above the limit of %s; compress it again at a standard level",
			compression, formatBytes(maxWindow))
	}
	return unexpectedEOF(err)
}

func decode(compression Compression, in *bufio.Reader, verified bool, read func(io.Reader) error) error {
	switch compression {
	case Gzip:
		member, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		member.Multistream(false)
		return read(&gzipMembers{in: in, member: member, verified: verified})
	case XZ:
		decoder, err := xz.NewReader(in, maxWindow)
		if err != nil {
			return err
		}
		return read(decoder)
	case Bzip2:
		return read(&bzip2Streams{in: in, decoder: bzip2.NewReader(in), verified: verified})
	case Zstd:
		// Its own goroutines cost a quarter more CPU, and decoding is not the slowest step.
		decoder, err := zstd.NewReader(in,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return err
		}
		defer decoder.Close()
		return read(decoder)
	case Zip:
		return unzip(in, read)
	}
	return read(in)
}

// endOfNote returns io.EOF if the rest of in can pass as a note after the compressed data, and nil if it cannot.
// Without a checksum only a short one can: a long one may be a further member with a damaged start.
func endOfNote(in *bufio.Reader, verified bool) error {
	_, err := in.Peek(in.Size())
	if err == nil && verified {
		return io.EOF
	}
	return err
}

// bzip2Streams ignores a note after the last stream, as bzip2(1) does.
type bzip2Streams struct {
	in       *bufio.Reader
	decoder  io.Reader
	verified bool
}

func (b *bzip2Streams) Read(p []byte) (int, error) {
	n, err := b.decoder.Read(p)
	if errors.Is(err, bzip2.StructuralError("bad magic value in continuation file")) {
		err = cmp.Or(endOfNote(b.in, b.verified), err)
	}
	return n, err
}

// gzipMembers reads concatenated members and, as gzip(1) does, ignores zeros and a note after them.
// The library's multistream mode fails on both, and cannot tell them from a damaged member.
type gzipMembers struct {
	in       *bufio.Reader
	member   *gzip.Reader
	verified bool
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	n, err := g.member.Read(p)
	if err != io.EOF {
		return n, err
	}
	rest, _ := g.in.Peek(g.in.Size())
	for len(rest) > 0 && rest[0] == 0 {
		_, _ = g.in.Discard(len(rest) - len(bytes.TrimLeft(rest, "\x00"))) // these bytes are buffered
		rest, _ = g.in.Peek(g.in.Size())
	}
	if len(rest) == 0 || !strings.HasPrefix(gzipMagic, string(rest[:min(2, len(rest))])) {
		if err := endOfNote(g.in, g.verified); err != nil {
			return n, err
		}
	}
	if err := g.member.Reset(g.in); err != nil {
		return n, unexpectedEOF(err)
	}
	g.member.Multistream(false)
	return n, nil
}

func damagedError(compression Compression, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, xz.ErrBuf):
		return fmt.Errorf("the %s data is truncated; use another mirror or a complete copy of the file", compression)
	}
	return fmt.Errorf("the %s data is damaged (%w); use another mirror or an intact copy of the file", compression, err)
}

func unexpectedEOF(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

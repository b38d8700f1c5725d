// Package xz unpacks .xz files as fast as xz(1) does, without cgo. The Go libraries take 1.6 to 2.2 times as long,
// and decoding is the slowest step of such a transfer. A block with a filter, which disk images hardly ever have,
// is still left to a library.
package xz

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"
)

// Magic starts every stream.
const Magic = "\xfd7zXZ\x00"

// ErrWindowTooLarge says that the file needs more memory than the reader may use.
var ErrWindowTooLarge = errors.New("its window is too large")

var errCorrupt = errors.New("it does not decode")

func invalid(part string) error { return fmt.Errorf("its %s is invalid", part) }

// The kinds of check that follow each block.
const (
	checkNone   = 0
	checkCRC32  = 1
	checkCRC64  = 4
	checkSHA256 = 10
)

// A Reader unpacks streams in a row, with the padding between them. It verifies every size and check of the format.
// A file that is cut short gives [io.ErrUnexpectedEOF].
type Reader struct {
	in        *bufio.Reader
	maxWindow int
	err       error
	started   bool

	stream *stream // nil between streams
	block  *block  // nil between blocks
	// The decoders keep their memory from block to block.
	plain    lzma2
	filtered filtered
}

// A stream remembers what its index and footer must say.
type stream struct {
	checkKind byte
	check     hash.Hash // nil for checkNone
	blocks    uint64
	// records hashes the index's entries, since there is no limit to their number.
	records     hash.Hash
	recordBytes int64
}

// NewReader returns a reader that refuses a block whose window has more than maxWindow bytes.
func NewReader(in io.Reader, maxWindow int) *Reader {
	return &Reader{in: bufio.NewReader(in), maxWindow: maxWindow}
}

func (r *Reader) Read(p []byte) (n int, err error) {
	for n == 0 && r.err == nil && len(p) > 0 {
		switch {
		case r.stream == nil:
			r.err = r.startStream()
		case r.block == nil:
			r.err = noEOF(r.startBlockOrEndStream())
		default:
			n, r.err = r.readBlock(p)
		}
	}
	return n, r.err
}

func (r *Reader) startStream() error {
	for r.started {
		next, err := r.in.Peek(4)
		if len(next) == 0 {
			return err
		}
		if string(next) != "\x00\x00\x00\x00" {
			break
		}
		_, _ = r.in.Discard(4) // these bytes are buffered
	}
	r.started = true
	header, err := take(r.in, 12)
	if err != nil {
		return err
	}
	if string(header[:6]) != Magic || !endsInCRC(header[6:]) || header[6] != 0 {
		return invalid("stream header")
	}
	r.stream = &stream{checkKind: header[7], records: sha256.New()}
	switch r.stream.checkKind {
	case checkNone:
	case checkCRC32:
		r.stream.check = crc32.NewIEEE()
	case checkCRC64:
		r.stream.check = crc64.New(crc64.MakeTable(crc64.ECMA))
	case checkSHA256:
		r.stream.check = sha256.New()
	default:
		return errors.New("it has an unknown kind of check")
	}
	return nil
}

func (r *Reader) startBlockOrEndStream() error {
	first, err := r.in.Peek(1)
	if err != nil {
		return err
	}
	if first[0] == 0 {
		ended := r.stream
		r.stream = nil
		return ended.verifyEnd(r.in)
	}
	header, err := take(r.in, 4*int(first[0])+4)
	if err != nil {
		return err
	}
	b, err := parseBlockHeader(header)
	if err != nil {
		return err
	}
	if b.window > int64(r.maxWindow) {
		return ErrWindowTooLarge
	}
	b.chunks.in, r.block = r.in, b
	if b.hasFilter {
		b.content = &r.filtered
		return r.filtered.start(&b.chunks, header, r.maxWindow)
	}
	b.content = &r.plain
	r.plain.start(&b.chunks, int(b.window))
	return nil
}

func (r *Reader) readBlock(p []byte) (int, error) {
	n, err := r.block.content.Read(p)
	if r.stream.check != nil {
		r.stream.check.Write(p[:n])
	}
	if err == io.EOF {
		err = r.stream.endBlock(r.in, r.block)
		r.block = nil
	}
	return n, err
}

func (s *stream) endBlock(in io.Reader, b *block) error {
	packed, unpacked := b.chunks.packed, b.chunks.unpacked
	if b.packed >= 0 && b.packed != packed || b.unpacked >= 0 && b.unpacked != unpacked {
		return errors.New("a block does not have the size that its header gives")
	}
	var check []byte
	if s.check != nil {
		check = s.check.Sum(nil)
		s.check.Reset()
	}
	if s.checkKind != checkSHA256 {
		slices.Reverse(check) // the format stores a CRC with its lowest byte first
	}
	if err := expect(in, append(padding(packed), check...), errors.New("a block fails its check")); err != nil {
		return err
	}
	record := binary.AppendUvarint(nil, uint64(b.headerSize+packed)+uint64(len(check)))
	record = binary.AppendUvarint(record, uint64(unpacked))
	s.records.Write(record)
	s.recordBytes += int64(len(record))
	s.blocks++
	return nil
}

// verifyEnd reads the index and the footer. The blocks determine each of their bytes.
func (s *stream) verifyEnd(in io.Reader) error {
	crc, records, badIndex := crc32.NewIEEE(), sha256.New(), invalid("index")
	index := io.TeeReader(in, crc)
	count := binary.AppendUvarint([]byte{0}, s.blocks)
	if err := expect(index, count, badIndex); err != nil {
		return err
	}
	if _, err := io.CopyN(records, index, s.recordBytes); err != nil {
		return err
	}
	if !bytes.Equal(records.Sum(nil), s.records.Sum(nil)) {
		return badIndex
	}
	size := int64(len(count)) + s.recordBytes
	if err := expect(index, padding(size), badIndex); err != nil {
		return err
	}
	if err := expect(in, binary.LittleEndian.AppendUint32(nil, crc.Sum32()), badIndex); err != nil {
		return err
	}
	fields := append(binary.LittleEndian.AppendUint32(nil, uint32((size+3)/4)), 0, s.checkKind)
	return expect(in, slices.Concat(crcOf(fields), fields, []byte("YZ")), invalid("stream footer"))
}

// padding fills size bytes up to a multiple of four.
func padding(size int64) []byte { return make([]byte, -size&3) }

func crcOf(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))
}

func endsInCRC(data []byte) bool { return bytes.HasSuffix(data, crcOf(data[:len(data)-4])) }

func take(in io.Reader, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(in, data)
	return data, noEOF(err)
}

func expect(in io.Reader, want []byte, otherwise error) error {
	got, err := take(in, len(want))
	if err == nil && !bytes.Equal(got, want) {
		return otherwise
	}
	return err
}

func noEOF(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

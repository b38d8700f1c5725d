package xz

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	library "github.com/mikelolasagasti/xz"
)

type block struct {
	headerSize int64
	// The sizes are -1 where the header does not give them.
	packed, unpacked int64
	window           int64
	hasFilter        bool

	chunks  chunks
	content io.Reader
}

func parseBlockHeader(header []byte) (*block, error) {
	const lzma2Filter, largestWindow = 0x21, 40
	flags, rest := header[1], header[2:len(header)-4]
	valid := endsInCRC(header) && flags&0x3c == 0
	number := func() int64 {
		value, size := binary.Uvarint(rest)
		if size <= 0 || size > 9 || size > 1 && rest[size-1] == 0 {
			valid = false
			return 0
		}
		rest = rest[size:]
		return int64(value)
	}

	b := &block{headerSize: int64(len(header)), packed: -1, unpacked: -1, hasFilter: flags&3 != 0}
	if flags&0x40 != 0 {
		b.packed = number()
	}
	if flags&0x80 != 0 {
		b.unpacked = number()
	}
	var filter int64
	var settings []byte
	for range flags&3 + 1 {
		filter = number()
		size := number()
		if size > int64(len(rest)) {
			return nil, invalid("block header")
		}
		settings, rest = rest[:size], rest[size:]
	}
	isZero := len(bytes.TrimLeft(rest, "\x00")) == 0
	if !valid || !isZero || filter != lzma2Filter || len(settings) != 1 || settings[0] > largestWindow {
		return nil, invalid("block header")
	}
	b.window = int64(2|settings[0]&1) << (settings[0]/2 + 11)
	return b, nil
}

// The first byte of an LZMA2 chunk. Each kind from packedChunk on also resets what those before it do.
const (
	endOfChunks    = 0x00
	storedAfresh   = 0x01
	storedChunk    = 0x02
	packedChunk    = 0x80
	resetsModel    = 0xa0
	hasProperties  = 0xc0
	resetsHistory  = 0xe0
	maxPackedChunk = 1 << 16
)

type chunkHeader struct {
	control, properties    byte
	size, packed, unpacked int
}

// chunks finds the LZMA2 chunks of a block, and adds up their sizes.
type chunks struct {
	in               *bufio.Reader
	packed, unpacked int64
}

// next leaves the header to be read.
func (c *chunks) next() (chunkHeader, error) {
	// The index and the footer follow even the last chunk, so these bytes always exist.
	raw, err := c.in.Peek(6)
	if err != nil {
		return chunkHeader{}, noEOF(err)
	}
	h := chunkHeader{control: raw[0], properties: raw[5]}
	size := int(binary.BigEndian.Uint16(raw[1:])) + 1
	switch {
	case h.control == endOfChunks:
		h.size = 1
	case h.control <= storedChunk:
		h.size, h.packed, h.unpacked = 3, size, size
	case h.control < packedChunk:
		return h, errCorrupt
	default:
		h.size, h.packed, h.unpacked = 5, int(binary.BigEndian.Uint16(raw[3:]))+1, int(h.control&0x1f)<<16+size
		if h.control >= hasProperties {
			h.size++
		}
	}
	c.packed += int64(h.size + h.packed)
	c.unpacked += int64(h.unpacked)
	return h, nil
}

// filtered has the library unpack one block, which it sees as the start of a stream without checks.
type filtered struct {
	decoder  *library.Reader
	raw      rawChunks
	unpacked int64
}

func (f *filtered) start(chunks *chunks, blockHeader []byte, maxWindow int) error {
	if f.decoder == nil {
		f.decoder, _ = library.NewReader(nil, uint32(maxWindow)) // it reads nothing yet
	}
	f.raw, f.unpacked = rawChunks{chunks: chunks}, 0
	flags := []byte{0, checkNone}
	headers := slices.Concat([]byte(Magic), flags, crcOf(flags), blockHeader)
	return f.decoder.Reset(io.MultiReader(bytes.NewReader(headers), &f.raw))
}

func (f *filtered) Read(p []byte) (int, error) {
	n, err := f.decoder.Read(p)
	f.unpacked += int64(n)
	if !errors.Is(err, library.ErrBuf) {
		return n, err
	}
	// The library misses the rest of the stream.
	if f.raw.ended && f.unpacked == f.raw.unpacked {
		return n, io.EOF
	}
	return n, errCorrupt
}

// rawChunks reads a block's chunks as they are, and no further.
type rawChunks struct {
	*chunks
	left  int
	ended bool
}

func (r *rawChunks) Read(p []byte) (int, error) {
	if r.left == 0 {
		if r.ended {
			return 0, io.EOF
		}
		h, err := r.next()
		if err != nil {
			return 0, err
		}
		r.left, r.ended = h.size+h.packed, h.control == endOfChunks
	}
	n, err := r.in.Read(p[:min(len(p), r.left)])
	r.left -= n
	return n, noEOF(err)
}

package xz

import (
	"encoding/binary"
	"io"
)

// lzma2 unpacks the chunks of one block.
type lzma2 struct {
	lzma
	chunks *chunks
	chunk  chunkHeader
	// left is what the chunk has yet to give.
	left                          int
	needsHistory, needsProperties bool
}

func (d *lzma2) start(chunks *chunks, reach int) {
	d.chunks, d.left, d.needsHistory = chunks, 0, true
	d.window.resize(reach)
}

func (d *lzma2) Read(p []byte) (int, error) {
	if d.left == 0 {
		if err := d.startChunk(); err != nil {
			return 0, err
		}
	}
	space := d.window.space(min(len(p), d.left))
	d.left -= len(space)
	if d.chunk.control < packedChunk {
		if _, err := io.ReadFull(d.chunks.in, space); err != nil {
			return 0, noEOF(err)
		}
	} else if !d.decode(d.window.position+len(space)) || d.left == 0 && !d.endsAt(d.chunk.packed) {
		return 0, errCorrupt
	}
	d.window.position += len(space)
	return copy(p, space), nil
}

func (d *lzma2) startChunk() (err error) {
	d.chunk, err = d.chunks.next()
	if err != nil {
		return err
	}
	_, _ = d.chunks.in.Discard(d.chunk.size) // these bytes are buffered
	d.left = d.chunk.unpacked
	control := d.chunk.control
	switch {
	case control == endOfChunks:
		return io.EOF
	case control == storedAfresh, control >= resetsHistory:
		d.window.forget()
		d.needsHistory, d.needsProperties = false, true
	case d.needsHistory:
		return errCorrupt
	}
	if control < packedChunk {
		return nil
	}

	if control >= hasProperties {
		d.needsProperties = !d.setProperties(d.chunk.properties)
	}
	if d.needsProperties {
		return errCorrupt
	}
	if control >= resetsModel {
		d.resetModel()
	}
	if _, err := io.ReadFull(d.chunks.in, d.input[:d.chunk.packed]); err != nil {
		return noEOF(err)
	}
	// The first byte carries nothing.
	d.coder = coder{width: 1<<32 - 1, code: binary.BigEndian.Uint32(d.input[1:]), next: 5}
	return nil
}

// stride is how many bytes a short match copies at once, whatever its length.
const stride = 16

// A window is a ring of the latest output. It is a stride longer than a match may reach, so that writing beyond the
// position harms nothing. Its size is a multiple of 16, since the model depends on a position's low bits.
type window struct {
	bytes           []byte
	position, reach int
	wrapped         bool
}

func (w *window) resize(reach int) {
	if cap(w.bytes) < reach+stride {
		w.bytes = make([]byte, reach+stride)
	}
	w.bytes, w.reach = w.bytes[:reach+stride], reach
}

func (w *window) forget() {
	w.position, w.wrapped = 0, false
	w.bytes[len(w.bytes)-1] = 0 // the first literal's predecessor
}

// space returns where the next bytes go: as many as wanted, or up to the end of the ring.
func (w *window) space(wanted int) []byte {
	if w.position == len(w.bytes) {
		w.position, w.wrapped = 0, true
	}
	return w.bytes[w.position:min(w.position+wanted, len(w.bytes))]
}

// behind returns the index of the byte that is distance bytes before position.
func behind(ring []byte, position, distance int) int {
	if position < distance {
		position += len(ring)
	}
	return position - distance
}

// repeat fills the ring from position to end with what lies distance bytes before.
func repeat(ring []byte, position, end, distance int) {
	if position < distance {
		from := behind(ring, position, distance)
		position += copy(ring[position:end], ring[from:])
	}
	// Where the match overlaps its own output, each copy doubles the pattern.
	for from := position - distance; position < end; {
		position += copy(ring[position:end], ring[from:position])
	}
}

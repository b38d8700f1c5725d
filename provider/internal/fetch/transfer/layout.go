package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A layout watches an image go by and works out, from the image's own headers and tables, how long it must at least be.
// Tools write a table before the data that it points to, so one pass is enough. A table that has passed is left unread.
type layout struct {
	// size counts the bytes so far, and needed is the least that the image must have.
	size, needed uint64
	// pending is in the order of offsets.
	pending []table
	// footer, if set, is a signature that must stand footerDistance bytes before the end.
	footer         string
	footerDistance int
	tail           []byte
	// misaligned is set if a table points into the middle of a cluster.
	misaligned bool
}

// A table is a part of the image that says where other parts are.
type table struct {
	offset, length uint64
	data           []byte
	read           func(data []byte)
}

// The limits bound what a damaged header can cost. They cover a qcow2 image of 32 TiB.
const (
	maxTableSize     = 32 << 20
	maxPendingTables = 1 << 16
	tailSize         = 2 * sector
)

// need notes that the image has a part there.
func (l *layout) need(offset, length uint64) {
	l.needed = max(l.needed, min(offset, math.MaxInt64)+min(length, math.MaxInt64))
}

// follow is need for a table, and calls read with it once it has arrived.
func (l *layout) follow(offset, length uint64, read func(data []byte)) {
	l.need(offset, length)
	if length == 0 || length > maxTableSize || len(l.pending) == maxPendingTables {
		return
	}
	i, _ := slices.BinarySearchFunc(l.pending, offset, func(t table, offset uint64) int { return cmp.Compare(t.offset, offset) })
	l.pending = slices.Insert(l.pending, i, table{offset: offset, length: length, read: read})
}

// watch takes the image's next bytes.
func (l *layout) watch(p []byte) {
	start := l.size
	l.size += uint64(len(p))
	l.tail = append(l.tail, p[max(0, len(p)-tailSize):]...)
	l.tail = l.tail[max(0, len(l.tail)-tailSize):]
	for len(l.pending) > 0 && l.pending[0].offset < l.size {
		t := l.pending[0]
		if next := t.offset + uint64(len(t.data)); next >= start {
			t.data = append(t.data, p[next-start:min(l.size, t.offset+t.length)-start]...)
			if uint64(len(t.data)) < t.length {
				l.pending[0] = t
				return
			}
		}
		l.pending[0] = table{}
		l.pending = l.pending[1:]
		if t.data != nil {
			t.read(t.data)
		}
	}
}

// known tells whether the image says anything about its length.
func (l *layout) known() bool { return l.needed > 0 }

// checkWhole is for after the last byte.
func (l *layout) checkWhole() error {
	at := len(l.tail) - l.footerDistance
	switch {
	case l.misaligned:
		return errors.New("the image is damaged: one of its tables has an invalid entry")
	case l.size < l.needed:
		return fmt.Errorf("the image is truncated: it has %d bytes, but its own tables need at least %d", l.size, l.needed)
	case l.footer != "" && (at < 0 || !hasAt(l.tail, at, l.footer)):
		return errors.New("the image is truncated: its footer is missing")
	}
	return nil
}

package xz

// The states tell what the last few symbols were. Below afterMatch, the very last was a literal.
const afterMatch = 7

var stateAfterLiteral = [16]uint8{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5}

// An lzma decodes the symbols of a chunk into its window.
type lzma struct {
	window window
	coder  coder
	input  input

	contextBits, literalMask, positionMask uint32

	state uint32
	// distances are those of the last four matches, less one.
	distances [4]uint32
	// pending is the part of the last match that had no room.
	pending int

	// The model. Its arrays are padded to powers of two, so that a mask spares the check of an index.
	isMatch, isLongRepeat                [16][16]probability
	isRepeat, isOlder, isThird, isFourth [16]probability
	slots                                [4]tree
	nearBits                             [128]probability
	lowBits                              [16]probability
	matchLength, repeatLength            lengths
	literals                             [16]literalModel
}

type lengths struct {
	isMedium, isLong probability
	short, medium    [16]tree
	long             tree
}

type literalModel struct {
	plain tree
	// expecting is for a literal after a match, by the bit that the match would have gone on with.
	expecting [2]tree
}

func (d *lzma) setProperties(packed byte) (valid bool) {
	contextBits, literalBits, positionBits := packed%9, packed/9%5, packed/45
	d.contextBits, d.literalMask, d.positionMask = uint32(contextBits), 1<<literalBits-1, 1<<positionBits-1
	return contextBits+literalBits <= 4 && positionBits <= 4
}

func (d *lzma) resetModel() {
	d.state, d.distances = 0, [4]uint32{}
	var even tree
	for i := range even {
		even[i] = certain / 2
	}
	row := [16]probability(even[:])
	d.isRepeat, d.isOlder, d.isThird, d.isFourth, d.lowBits = row, row, row, row, row
	d.slots, d.nearBits = [4]tree{even, even, even, even}, [128]probability(even[:])
	d.matchLength.isMedium, d.matchLength.isLong, d.matchLength.long = even[0], even[0], even
	for i := range 16 {
		d.isMatch[i], d.isLongRepeat[i] = row, row
		d.matchLength.short[i], d.matchLength.medium[i] = even, even
		d.literals[i] = literalModel{even, [2]tree{even, even}}
	}
	d.repeatLength = d.matchLength
}

// endsAt tells whether the chunk's symbols took exactly its bytes.
func (d *lzma) endsAt(packed int) bool {
	c := d.coder.refill(&d.input)
	return int(c.next) == packed && c.code == 0 && d.pending == 0
}

// decode fills the window from its position up to limit, and reports whether the data was valid.
func (d *lzma) decode(limit int) bool {
	ring, position, c, in := d.window.bytes, d.window.position, d.coder, &d.input
	if d.pending > 0 {
		end := min(position+d.pending, limit)
		repeat(ring, position, end, int(d.distances[0])+1)
		d.pending, position = d.pending-(end-position), end
	}
	for position < limit {
		state, phase := d.state&15, uint32(position)&d.positionMask&15
		var yes bool
		c = c.refill(in)
		if c, yes = c.flag(&d.isMatch[state][phase]); !yes {
			previous := uint32(ring[behind(ring, position, 1)])
			model := &d.literals[((uint32(position)&d.literalMask)<<(d.contextBits&7)+previous<<(d.contextBits&7)>>8)&15]
			var literal uint32
			if state < afterMatch {
				c, literal = c.symbol(in, &model.plain, 1, 1<<8)
			} else {
				c, literal = c.literalAfterMatch(in, model, ring[behind(ring, position, int(d.distances[0])+1)])
			}
			ring[position], d.state = byte(literal), uint32(stateAfterLiteral[state])
			position++
			continue
		}

		var length int
		c = c.refill(in)
		if c, yes = c.flag(&d.isRepeat[state]); yes {
			c, length = d.repeatedMatch(c, state, phase)
		} else {
			c, length = d.newMatch(c, state, phase)
		}
		if d.distances[0] >= uint32(d.window.reach) {
			return false
		}
		distance := int(d.distances[0]) + 1
		switch {
		case distance > position && !d.window.wrapped:
			return false
		case length <= stride && length <= distance && distance <= position && position+stride <= limit:
			*(*[stride]byte)(ring[position:]) = [stride]byte(ring[position-distance:])
			position += length
		default:
			end := min(position+length, limit)
			repeat(ring, position, end, distance)
			d.pending, position = length-(end-position), end
		}
	}
	d.coder = c
	return true
}

// enter sets the state after a match, by whether a literal or another match came before it.
func (d *lzma) enter(state, ifLiteral, ifMatch uint32) {
	if state >= afterMatch {
		ifLiteral = ifMatch
	}
	d.state = ifLiteral
}

func (d *lzma) newMatch(c coder, state, phase uint32) (coder, int) {
	const firstNear, firstFar = 4, 14
	in := &d.input
	d.enter(state, 7, 10)
	c, length := c.length(in, &d.matchLength, phase)
	c, slot := c.symbol(in, &d.slots[min(length-2, 3)&3], 1, 1<<6)
	distance := slot
	if slot >= firstNear {
		bits := slot/2 - 1
		distance = (2 | slot&1) << (bits & 31)
		var middle, low uint32
		if slot < firstFar {
			c, low = c.reversed(in, d.nearBits[distance-slot:], bits)
		} else {
			c, middle = c.uniform(in, bits-4)
			c, low = c.reversed(in, d.lowBits[:], 4)
		}
		distance += middle<<4 + low
	}
	d.distances[0], d.distances[1], d.distances[2], d.distances[3] = distance, d.distances[0], d.distances[1], d.distances[2]
	return c, length
}

func (d *lzma) repeatedMatch(c coder, state, phase uint32) (coder, int) {
	in, last := &d.input, &d.distances
	var yes bool
	c = c.refill(in)
	if c, yes = c.flag(&d.isOlder[state&15]); !yes {
		c = c.refill(in)
		if c, yes = c.flag(&d.isLongRepeat[state&15][phase&15]); !yes {
			d.enter(state, 9, 11)
			return c, 1
		}
	} else if c, yes = c.refill(in).flag(&d.isThird[state&15]); !yes {
		last[0], last[1] = last[1], last[0]
	} else if c, yes = c.refill(in).flag(&d.isFourth[state&15]); !yes {
		last[0], last[1], last[2] = last[2], last[0], last[1]
	} else {
		last[0], last[1], last[2], last[3] = last[3], last[0], last[1], last[2]
	}
	d.enter(state, 8, 11)
	return c.length(in, &d.repeatLength, phase)
}

func (c coder) length(in *input, model *lengths, phase uint32) (coder, int) {
	bits, shortest, count := &model.short[phase&15], 2, uint32(8)
	c, yes := c.refill(in).flag(&model.isMedium)
	if yes {
		bits, shortest = &model.medium[phase&15], 10
		if c, yes = c.refill(in).flag(&model.isLong); yes {
			bits, shortest, count = &model.long, 18, 256
		}
	}
	c, extra := c.symbol(in, bits, 1, count)
	return c, shortest + int(extra)
}

// literalAfterMatch uses the byte that the match would have gone on with, for as long as the literal agrees with it.
func (c coder) literalAfterMatch(in *input, model *literalModel, expected byte) (coder, uint32) {
	node := uint32(1)
	for {
		likely := uint32(expected >> 7)
		p := &model.expecting[likely][uint8(node)]
		var one bool
		c, one = c.refill(in).bit(*p)
		bit := number(one)
		*p, node, expected = p.after(bit), 2*node+bit, expected<<1
		if node >= 1<<8 {
			return c, node - 1<<8
		}
		if bit != likely {
			return c.symbol(in, &model.plain, node, 1<<8)
		}
	}
}

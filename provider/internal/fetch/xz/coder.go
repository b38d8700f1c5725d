package xz

// This file is the inner loop. A coder is passed by value so that it stays in registers, its small methods must stay
// within the compiler's budget for inlining, and bits that no processor can predict are decoded without a branch.
// BenchmarkReader shows what a change costs.

// A probability is that of a 0, out of certain.
type probability uint16

const (
	probabilityBits = 11
	certain         = 1 << probabilityBits
	// adaptation is the shift by which a probability moves towards each bit.
	adaptation = 5
)

// after returns p + (certain-p)>>adaptation after a 0, and p - p>>adaptation after a 1.
func (p probability) after(bit uint32) probability {
	const towardsOne = 1<<adaptation - 1
	return p + probability((certain-int32(-bit&(certain-towardsOne))-int32(p))>>adaptation)
}

// A tree has the probability of each bit of a symbol. The children of node n are 2n and 2n+1, and the root is 1.
type tree [256]probability

// input holds a chunk. Damaged data may read on around it, which the chunk's end then shows.
type input [maxPackedChunk]byte

// A coder is the state of the range decoder. next counts the bytes of the input that it has taken.
type coder struct{ width, code, next uint32 }

// refill comes before each bit.
func (c coder) refill(in *input) coder {
	if c.width < 1<<24 {
		return coder{c.width << 8, c.code<<8 | uint32(in[uint16(c.next)]), c.next + 1}
	}
	return c
}

// flag decodes a bit on which the caller branches anyway, and adapts its probability.
func (c coder) flag(p *probability) (coder, bool) {
	bound := c.width >> probabilityBits * uint32(*p)
	if c.code < bound {
		*p += (certain - *p) >> adaptation
		return coder{bound, c.code, c.next}, false
	}
	*p -= *p >> adaptation
	return coder{c.width - bound, c.code - bound, c.next}, true
}

// bit compiles to conditional moves.
func (c coder) bit(p probability) (coder, bool) {
	bound := c.width >> probabilityBits * uint32(p)
	width, code, one := c.width-bound, c.code-bound, c.code >= bound
	if !one {
		width, code = bound, c.code
	}
	return coder{width, code, c.next}, one
}

func number(one bool) uint32 {
	if one {
		return 1
	}
	return 0
}

// symbol walks a tree from a node to one of its count leaves. It loads both children before it knows which it needs.
func (c coder) symbol(in *input, bits *tree, node, count uint32) (coder, uint32) {
	for p := bits[uint8(node)]; node < count; {
		left, right := bits[uint8(2*node)], bits[uint8(2*node+1)]
		var one bool
		c, one = c.refill(in).bit(p)
		bit := number(one)
		bits[uint8(node)] = p.after(bit)
		if one {
			left = right
		}
		p, node = left, 2*node+bit
	}
	return c, node - count
}

// reversed decodes a symbol whose lowest bit comes first.
func (c coder) reversed(in *input, bits []probability, count uint32) (_ coder, symbol uint32) {
	node := uint32(1)
	for i := range count {
		p := &bits[node]
		var one bool
		c, one = c.refill(in).bit(*p)
		bit := number(one)
		*p, node, symbol = p.after(bit), 2*node+bit, symbol|bit<<(i&31)
	}
	return c, symbol
}

// uniform decodes bits that have no model.
func (c coder) uniform(in *input, count uint32) (_ coder, symbol uint32) {
	for range count {
		c = c.refill(in)
		c.width >>= 1
		rest := c.code - c.width
		isZero := uint32(int32(rest) >> 31)
		c.code, symbol = rest+c.width&isZero, 2*symbol+1+isZero
	}
	return c, symbol
}

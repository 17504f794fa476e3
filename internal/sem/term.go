package sem

import "irlab/internal/ir"

// A term is a bit vector in the domain of the evaluation in hand. It is a handle, so that the
// meanings need not be generic, and can be written as a.add(b).
type term struct {
	c     *context
	id    termID
	width int
}

// A termID is an index into Evaluator.terms.
type termID int32

// Every boolean that the domain knows to be constant has one of these IDs.
const (
	falseID termID = iota
	trueID
)

func (c *context) constant(v BitVec) term { return term{c, c.domain.constant(v), v.width} }

func (c *context) boolean(b bool) term {
	if b {
		return term{c, trueID, 1}
	}
	return term{c, falseID, 1}
}

// number returns n at the width of a.
func (a term) number(n int64) term { return a.c.constant(Int(a.width, n)) }

func (a term) leastSigned() term    { return a.c.constant(signBit(a.width)) }
func (a term) greatestSigned() term { return a.c.constant(signBit(a.width).Not()) }

func (a term) binary(op ir.Opcode, b term) term {
	return term{a.c, a.c.domain.binary(op, a.id, b.id, a.width), a.width}
}

func (a term) add(b term) term  { return a.binary(ir.OpAdd, b) }
func (a term) sub(b term) term  { return a.binary(ir.OpSub, b) }
func (a term) mul(b term) term  { return a.binary(ir.OpMul, b) }
func (a term) urem(b term) term { return a.binary(ir.OpURem, b) }
func (a term) shl(b term) term  { return a.binary(ir.OpShl, b) }
func (a term) lshr(b term) term { return a.binary(ir.OpLShr, b) }
func (a term) ashr(b term) term { return a.binary(ir.OpAShr, b) }
func (a term) xor(b term) term  { return a.binary(ir.OpXor, b) }
func (a term) neg() term        { return a.number(0).sub(a) }

func (a term) and(b term) term {
	switch {
	case a.id == falseID || b.id == trueID:
		return a
	case b.id == falseID || a.id == trueID:
		return b
	}
	return a.binary(ir.OpAnd, b)
}

func (a term) or(b term) term {
	switch {
	case a.id == trueID || b.id == falseID:
		return a
	case b.id == trueID || a.id == falseID:
		return b
	}
	return a.binary(ir.OpOr, b)
}

func (a term) not() term {
	if a.id <= trueID {
		return a.c.boolean(a.id == falseID)
	}
	return a.xor(a.number(-1))
}

func (a term) compare(pred ir.Predicate, b term) term {
	return term{a.c, a.c.domain.compare(pred, a.id, b.id), 1}
}

func (a term) eq(b term) term  { return a.compare(ir.IntEQ, b) }
func (a term) ne(b term) term  { return a.eq(b).not() }
func (a term) ult(b term) term { return a.compare(ir.IntULT, b) }
func (a term) ule(b term) term { return b.ult(a).not() }
func (a term) slt(b term) term { return a.compare(ir.IntSLT, b) }

func (a term) isZero() term     { return a.eq(a.number(0)) }
func (a term) isNegative() term { return a.bit(a.width - 1) }

// is reports whether a, read as unsigned, is n. It is false if n does not fit a's width.
func (a term) is(n int) term {
	if Uint(64, uint64(n)).BitLen() > a.width {
		return a.c.boolean(false)
	}
	return a.eq(a.number(int64(n)))
}

// isBelow reports whether a, read as unsigned, is less than n.
func (a term) isBelow(n int) term {
	if Uint(64, uint64(n)).BitLen() > a.width {
		return a.c.boolean(true)
	}
	return a.ult(a.number(int64(n)))
}

// ite is "if cond then a else b".
func ite(cond, a, b term) term {
	switch {
	case cond.id == trueID || a.id == b.id:
		return a
	case cond.id == falseID:
		return b
	}
	return term{a.c, a.c.domain.ite(cond.id, a.id, b.id, a.width), a.width}
}

func (a term) extract(low, width int) term {
	if width == a.width {
		return a
	}
	return term{a.c, a.c.domain.extract(a.id, low, width), width}
}

func (a term) bit(i int) term { return a.extract(i, 1) }

// concat puts a above low.
func (a term) concat(low term) term {
	return term{a.c, a.c.domain.concat(a.id, low.id), a.width + low.width}
}

// A signedness says how the top bit of an integer is read.
type signedness bool

const (
	unsigned signedness = false
	signed   signedness = true
)

// resize truncates a, or extends it.
func (a term) resize(width int, s signedness) term {
	if width <= a.width {
		return a.extract(0, width)
	}
	return term{a.c, a.c.domain.extend(a.id, width, bool(s)), width}
}

func (a term) less(b term, s signedness) term {
	if s {
		return a.slt(b)
	}
	return a.ult(b)
}

// fits reports whether truncating a to the width keeps its value.
func (a term) fits(width int, s signedness) term {
	if width >= a.width {
		return a.c.boolean(true)
	}
	return a.extract(0, width).resize(a.width, s).eq(a)
}

// immediate returns the value of an operand that must be a small constant, or else -1.
func (a term) immediate() int {
	v, ok := a.c.domain.known(a.id)
	if !ok || v.BitLen() > 31 {
		return -1
	}
	return int(v.Word(0))
}

// choose asks the domain for a choice that matters only when a condition holds.
func (c *context) choose(kind Choice, when term, width int) (pick term, ok bool) {
	if c.usual {
		return term{}, false
	}
	id, ok := c.domain.choose(kind, when.id, width)
	return term{c, id, width}, ok
}

// anyWhen returns usual or, when the condition holds, whatever the domain picks.
func (c *context) anyWhen(kind Choice, when, usual term) term {
	pick, ok := c.choose(kind, when, usual.width)
	if !ok {
		return usual
	}
	return ite(when, pick, usual)
}

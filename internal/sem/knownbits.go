package sem

import "irlab/internal/ir"

// A Partial is a bit vector of which some bits are unknown. Bits has one of the values that it may have.
type Partial struct{ Bits, Unknown BitVec }

// Exactly returns the Partial whose bits are all known.
func Exactly(v BitVec) Partial { return Partial{v, Uint(v.width, 0)} }

// Anything returns a Partial of which nothing is known.
func Anything(width int) Partial { return Partial{Uint(width, 0), Int(width, -1)} }

// IsKnown reports whether every bit is known.
func (a Partial) IsKnown() bool { return a.Unknown.IsZero() }

// MayBeSet returns the bits that can be 1, which is also the greatest unsigned value that a can have.
func (a Partial) MayBeSet() BitVec { return a.Bits.Or(a.Unknown) }

// MustBeSet returns the bits that are known to be 1, which is also the least unsigned value.
func (a Partial) MustBeSet() BitVec { return a.MayBeSet().Xor(a.Unknown) }

// KnownBits is the domain of [Partial] values. It never calls a bit known that could change.
// The rules are those of Seward and Nethercote, "Using Valgrind to detect undefined value errors
// with bit-precision" (2005).
type KnownBits struct{ Concrete }

// Const implements [Domain].
func (KnownBits) Const(v BitVec) Partial { return Exactly(v) }

// Known implements [Domain].
func (KnownBits) Known(a Partial) (BitVec, bool) { return a.Bits, a.IsKnown() }

// Binary implements [Domain].
func (d KnownBits) Binary(op ir.Opcode, a, b Partial) Partial {
	bits := d.Concrete.Binary(op, a.Bits, b.Bits)
	if a.IsKnown() && b.IsKnown() {
		return Partial{bits, a.Unknown}
	}
	return Partial{bits, d.unknownBits(op, a, b)}
}

func (d KnownBits) unknownBits(op ir.Opcode, a, b Partial) BitVec {
	either := a.Unknown.Or(b.Unknown)
	switch op {
	case ir.OpAnd:
		return either.And(a.MayBeSet()).And(b.MayBeSet())
	case ir.OpOr:
		return either.And(a.MustBeSet().Or(b.MustBeSet()).Not())
	case ir.OpXor:
		return either
	case ir.OpAdd:
		// A carry is unknown if it differs between the least and the greatest result.
		least := a.MustBeSet().Add(b.MustBeSet())
		greatest := a.MayBeSet().Add(b.MayBeSet())
		return either.Or(least.Xor(greatest))
	case ir.OpSub:
		least := a.MustBeSet().Sub(b.MayBeSet())
		greatest := a.MayBeSet().Sub(b.MustBeSet())
		return either.Or(least.Xor(greatest))
	case ir.OpMul:
		// An unknown bit moves up by the other side's low zeros, and spoils the bits above it
		// as far as the product can reach.
		fromA := lowestBit(a.Unknown).Mul(lowestBit(b.MayBeSet()))
		fromB := lowestBit(b.Unknown).Mul(lowestBit(a.MayBeSet()))
		spoilt := fromA.Or(fromB)
		return spoilt.Or(spoilt.Neg()).And(lowBits(either.width, a.MayBeSet().BitLen()+b.MayBeSet().BitLen()))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if b.IsKnown() {
			return d.Concrete.Binary(op, a.Unknown, b.Bits)
		}
		if op == ir.OpLShr {
			return lowBits(either.width, a.MayBeSet().BitLen())
		}
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		signed := op == ir.OpSDiv || op == ir.OpSRem
		mayBeNegative := a.MayBeSet().IsNegative() || b.MayBeSet().IsNegative()
		if !b.MustBeSet().IsZero() && (!signed || !mayBeNegative) {
			return lowBits(either.width, greatestOfDivision(op, a, b).BitLen())
		}
	}
	return Int(either.width, -1)
}

// greatestOfDivision bounds a quotient or remainder of numbers that are not negative.
func greatestOfDivision(op ir.Opcode, a, b Partial) BitVec {
	if op == ir.OpURem || op == ir.OpSRem {
		return b.MayBeSet().Sub(Uint(b.Bits.width, 1))
	}
	quotient, _ := a.MayBeSet().QuoRem(b.MustBeSet())
	return quotient
}

func lowestBit(a BitVec) BitVec { return a.And(a.Neg()) }

// lowBits returns the vector whose n lowest bits are set.
func lowBits(width, n int) BitVec { return Int(width, -1).Shl(uint(n)).Not() }

// Compare implements [Domain].
func (d KnownBits) Compare(pred ir.Predicate, a, b Partial) Partial {
	answer := d.Concrete.Compare(pred, a.Bits, b.Bits)
	if a.IsKnown() && b.IsKnown() {
		return Partial{answer, Bool(false)}
	}
	if pred == ir.IntEQ {
		knownToDiffer := a.Bits.Xor(b.Bits).And(a.Unknown.Or(b.Unknown).Not())
		return Partial{answer, Bool(knownToDiffer.IsZero())}
	}
	if pred == ir.IntSLT {
		// Flipping the signs turns the signed order into the unsigned one.
		sign := signBit(a.Bits.width)
		a.Bits, b.Bits = a.Bits.Xor(sign), b.Bits.Xor(sign)
	}
	may := a.MustBeSet().Less(b.MayBeSet())
	must := a.MayBeSet().Less(b.MustBeSet())
	return Partial{answer, Bool(may != must)}
}

func signBit(width int) BitVec { return Uint(width, 1).Shl(uint(width - 1)) }

// If implements [Domain]. With an unknown condition, the bits on which both sides agree are known.
func (d KnownBits) If(cond, a, b Partial) Partial {
	if cond.Bits.IsZero() {
		a, b = b, a
	}
	if !cond.IsKnown() {
		a.Unknown = a.Unknown.Or(b.Unknown).Or(a.Bits.Xor(b.Bits))
	}
	return a
}

// Extract implements [Domain].
func (d KnownBits) Extract(a Partial, low, width int) Partial {
	return Partial{d.Concrete.Extract(a.Bits, low, width), d.Concrete.Extract(a.Unknown, low, width)}
}

// Concat implements [Domain].
func (d KnownBits) Concat(high, low Partial) Partial {
	return Partial{d.Concrete.Concat(high.Bits, low.Bits), d.Concrete.Concat(high.Unknown, low.Unknown)}
}

// Extend implements [Domain].
func (d KnownBits) Extend(a Partial, width int, signed bool) Partial {
	return Partial{d.Concrete.Extend(a.Bits, width, signed), d.Concrete.Extend(a.Unknown, width, signed)}
}

// Float implements [Domain]. One unknown bit spoils the whole result.
func (d KnownBits) Float(op FloatOp, args []Partial) Partial {
	if op.Kind == FloatLibrary {
		return Anything(op.To.Bits)
	}
	var bits [3]BitVec
	known := true
	for i, a := range args {
		bits[i] = a.Bits
		known = known && a.IsKnown()
	}
	result := Exactly(d.Concrete.Float(op, bits[:len(args)]))
	if !known {
		result.Unknown = result.Unknown.Not()
	}
	return result
}

// Choose implements [Domain].
func (d KnownBits) Choose(kind Choice, when Partial, width int) (Partial, bool) {
	pick, ok := d.Concrete.Choose(kind, when.Bits, width)
	return Exactly(pick), ok
}

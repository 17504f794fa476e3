package sem

import (
	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// A float is the bits of a floating-point number, with its type. From the top, the bits are the
// sign, the exponent, for x86_fp80 the leading one, and the fraction.
type float struct {
	term
	typ *ir.Type
}

func (c *context) floatConstant(t *ir.Type, v softfloat.Bits) float {
	return float{c.constant(pair(t.Bits, v.Lo, v.Hi)), t}
}

func (x float) fractionBits() int { return Format(x.typ).Precision() - 1 }

func (x float) magnitude() term { return x.and(x.greatestSigned()) }

func (x float) withSign(negative term) term {
	return negative.concat(x.extract(0, x.width-1))
}

func (x float) infinity() float { return x.c.floatConstant(x.typ, Format(x.typ).Inf(false)) }

func (x float) isZero() term { return x.magnitude().isZero() }

func (x float) isInfinite() term { return x.magnitude().eq(x.infinity().term) }

// isTiny reports whether x is zero or subnormal.
func (x float) isTiny() term {
	low := x.fractionBits()
	return x.extract(low, x.width-1-low).isZero()
}

func (x float) isNaN() term {
	nan := x.infinity().ult(x.magnitude())
	if x.typ == ir.X86FP80 {
		// The processor refuses a number that has an exponent but lacks its leading one.
		unnormal := x.extract(64, 15).isZero().not().and(x.bit(63).not())
		return nan.or(unnormal)
	}
	return nan
}

func (x float) isSignaling() term { return x.isNaN().and(x.bit(x.fractionBits() - 1).not()) }

// precedes orders numbers that are not NaNs, with -0 before +0. Encodings of one sign are in the
// order of their magnitudes.
func (x float) precedes(y float) term {
	bothNegative := x.and(y.term).isNegative()
	return ite(bothNegative, y.slt(x.term), x.slt(y.term))
}

// isLess is IEEE's comparison of numbers that are not NaNs.
func (x float) isLess(y float) term { return x.precedes(y).and(x.isZero().and(y.isZero()).not()) }

// A ClassMask is a set of classes of floats, with the bits that llvm.is.fpclass gives them.
type ClassMask uint16

// isIn reports whether the class of x is in a mask. From bit 0 the classes are signaling and quiet
// NaN, and then from negative infinity through normal, subnormal and zero, and back out to infinity.
func (x float) isIn(mask term) term {
	negative := x.isNegative()
	bySign := func(bit int) term { return ite(negative, mask.bit(bit), mask.bit(11-bit)) }
	result := ite(x.isInfinite(), bySign(2), bySign(3))
	result = ite(x.isTiny(), ite(x.isZero(), bySign(5), bySign(4)), result)
	return ite(x.isNaN(), ite(x.isSignaling(), mask.bit(0), mask.bit(1)), result)
}

// payloadAs returns the fraction of a NaN, cut or padded at its low end to a width.
func (x float) payloadAs(width int) term {
	own := x.fractionBits()
	if width <= own {
		return x.extract(own-width, width)
	}
	return x.extract(0, own).concat(x.c.constant(Uint(width-own, 0)))
}

// anyNaN replaces a result that is a NaN by any that LLVM allows: it has either sign, and no
// payload or that of an operand that is a NaN. It is quiet, unless it copies one that signals.
func (c *context) anyNaN(result float, operands ...float) term {
	if c.usual {
		return result.term
	}
	isNaN := result.isNaN()
	pick, chosen := c.choose(NaNBits, isNaN, 4)
	if !chosen {
		return result.term
	}
	width := result.fractionBits()
	quiet := c.constant(signBit(width))
	fraction := quiet
	for i, x := range operands {
		payload := x.payloadAs(width)
		unchanged := pick.bit(3).and(payload.isZero().not()).and(c.boolean(!c.Constrained))
		copied := pick.extract(1, 2).is(i + 1).and(x.isNaN())
		fraction = ite(copied, ite(unchanged, payload, payload.or(quiet)), fraction)
	}
	exponent := c.constant(Int(result.width-1-width, -1))
	return ite(isNaN, pick.bit(0).concat(exponent).concat(fraction), result.term)
}

// fastMath applies nnan, ninf and nsz to an operand or a result of type t, which need not be a float.
func (c *context) fastMath(t *ir.Type, a term) term {
	if c.Flags&(ir.FlagNNaN|ir.FlagNInf|ir.FlagNSZ) == 0 || !t.IsFloat() {
		return a
	}
	x := float{a, t}
	if c.Flags.Has(ir.FlagNNaN) {
		c.poisonIf(x.isNaN(), Cause{"nnan", "an operand or the result is a NaN, which nnan rules out"})
	}
	if c.Flags.Has(ir.FlagNInf) {
		c.poisonIf(x.isInfinite(), Cause{"ninf", "an operand or the result is infinite, which ninf rules out"})
	}
	if c.Flags.Has(ir.FlagNSZ) && c.Name != "fcmp" {
		return c.anySignWhen(x.isZero(), x)
	}
	return a
}

// anySignWhen returns x or, when the condition holds, x with the sign that the domain picks.
func (c *context) anySignWhen(when term, x float) term {
	negative, chosen := c.choose(ZeroSign, when, 1)
	if !chosen {
		return x.term
	}
	return ite(when, x.withSign(negative), x.term)
}

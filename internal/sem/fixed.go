package sem

import "irlab/internal/ir"

// A fixed-point number is an integer that counts units of 2^-scale. The scale is the third operand.
const fixedSignature = "I0 I0 I0 i32:i"

// A fixedStep multiplies or divides, in a width where nothing overflows. It rounds down.
type fixedStep func(c *context, a, b, scale term, s signedness) (floor, inexact term)

// A narrowing brings a wide result back to the width of the operands.
type narrowing func(c *context, wide term, width int, s signedness) term

func fixedPoint(step fixedStep, narrow narrowing, s signedness) meaning {
	return lanewise(func(c *context, a []term) term {
		wide := 2 * a[0].width
		result, inexact := step(c, a[0].resize(wide, s), a[1].resize(wide, s), a[2].resize(wide, unsigned), s)
		up, chosen := c.choose(RoundUp, inexact, 1)
		if chosen {
			result = result.add(up.and(inexact).resize(wide, unsigned))
		}
		return narrow(c, result, a[0].width, s)
	})
}

func fixedProduct(_ *context, a, b, scale term, s signedness) (floor, inexact term) {
	product := a.mul(b)
	if s == signed {
		floor = product.ashr(scale)
	} else {
		floor = product.lshr(scale)
	}
	return floor, floor.shl(scale).ne(product)
}

func fixedQuotient(c *context, a, b, scale term, s signedness) (floor, inexact term) {
	c.checkDivisor()
	a = a.shl(scale)
	if s == unsigned {
		return a.binary(ir.OpUDiv, b), a.urem(b).isZero().not()
	}
	// sdiv rounds toward zero, which for a negative quotient is up.
	inexact = a.binary(ir.OpSRem, b).isZero().not()
	roundedUp := inexact.and(a.xor(b).isNegative())
	return a.binary(ir.OpSDiv, b).sub(roundedUp.resize(a.width, unsigned)), inexact
}

func mustFit(c *context, wide term, width int, s signedness) term {
	c.undefinedIf(wide.fits(width, s).not().and(c.poison.not()), FixedOverflow)
	return wide.extract(0, width)
}

func clamp(_ *context, wide term, width int, s signedness) term {
	result := wide.extract(0, width)
	limit := result.number(-1)
	if s == signed {
		limit = ite(wide.isNegative(), result.leastSigned(), result.greatestSigned())
	}
	return ite(wide.fits(width, s), result, limit)
}

package sem

import (
	"math/bits"

	"irlab/internal/ir"
)

func integerTable() []entry {
	return []entry{
		{names: "add", meaning: binary(arithmetic(ir.OpAdd))},
		{names: "sub", meaning: binary(arithmetic(ir.OpSub))},
		{names: "mul", meaning: binary(arithmetic(ir.OpMul))},
		{names: "udiv", meaning: quotient(ir.OpUDiv, ir.OpURem, unsigned), traits: mayTrap},
		{names: "sdiv", meaning: quotient(ir.OpSDiv, ir.OpSRem, signed), traits: mayTrap},
		{names: "urem", meaning: remainder(ir.OpURem, unsigned), traits: mayTrap},
		{names: "srem", meaning: remainder(ir.OpSRem, signed), traits: mayTrap},
		{names: "shl", meaning: binary(shiftLeft)},
		{names: "lshr", meaning: shiftRight(ir.OpLShr)},
		{names: "ashr", meaning: shiftRight(ir.OpAShr)},
		{names: "and atomicrmw.and", meaning: binary(bitwise(ir.OpAnd))},
		{names: "or atomicrmw.or", meaning: binary(or)},
		{names: "xor atomicrmw.xor", meaning: binary(bitwise(ir.OpXor))},
		{names: "icmp", meaning: binary(icmp)},
		{names: "trunc", meaning: unary(trunc)},
		{names: "zext", meaning: unary(zext)},
		{names: "sext", meaning: unary(func(c *context, a term) term { return a.resize(c.width(c.Result), signed) })},

		{names: "llvm.smax atomicrmw.max", signature: "I0 I0 I0", meaning: binary(greater(signed))},
		{names: "llvm.umax atomicrmw.umax", signature: "I0 I0 I0", meaning: binary(greater(unsigned))},
		{names: "llvm.smin atomicrmw.min", signature: "I0 I0 I0", meaning: binary(lesser(signed))},
		{names: "llvm.umin atomicrmw.umin", signature: "I0 I0 I0", meaning: binary(lesser(unsigned))},
		{names: "llvm.scmp", signature: "I0 I1 I1", meaning: threeWay(signed)},
		{names: "llvm.ucmp", signature: "I0 I1 I1", meaning: threeWay(unsigned)},
		{names: "llvm.abs", signature: "I0 I0 i1:i", meaning: binary(abs)},

		{names: "llvm.ctpop", signature: "I0 I0", meaning: unary(func(_ *context, a term) term { return a.population() })},
		{names: "llvm.ctlz", signature: "I0 I0 i1:i", meaning: binary(leadingZeros)},
		{names: "llvm.cttz", signature: "I0 I0 i1:i", meaning: binary(trailingZeros)},
		{names: "llvm.bswap", signature: "I0 I0", meaning: reverse(8)},
		{names: "llvm.bitreverse", signature: "I0 I0", meaning: reverse(1)},
		{names: "llvm.fshl", signature: "I0 I0 I0 I0", meaning: lanewise(funnelLeft)},
		{names: "llvm.fshr", signature: "I0 I0 I0 I0", meaning: lanewise(funnelRight)},
		{names: "llvm.clmul", signature: "I0 I0 I0", meaning: binary(carrylessProduct)},

		{names: "llvm.sadd.with.overflow", signature: "{I0,b0} I0 I0", meaning: withOverflow(ir.OpAdd, signed)},
		{names: "llvm.uadd.with.overflow", signature: "{I0,b0} I0 I0", meaning: withOverflow(ir.OpAdd, unsigned)},
		{names: "llvm.ssub.with.overflow", signature: "{I0,b0} I0 I0", meaning: withOverflow(ir.OpSub, signed)},
		{names: "llvm.usub.with.overflow", signature: "{I0,b0} I0 I0", meaning: withOverflow(ir.OpSub, unsigned)},
		{names: "llvm.smul.with.overflow", signature: "{I0,b0} I0 I0", meaning: withOverflow(ir.OpMul, signed)},
		{names: "llvm.umul.with.overflow", signature: "{I0,b0} I0 I0", meaning: withOverflow(ir.OpMul, unsigned)},

		{names: "llvm.sadd.sat", signature: "I0 I0 I0", meaning: saturating(ir.OpAdd, signed)},
		{names: "llvm.uadd.sat", signature: "I0 I0 I0", meaning: saturating(ir.OpAdd, unsigned)},
		{names: "llvm.ssub.sat", signature: "I0 I0 I0", meaning: saturating(ir.OpSub, signed)},
		{names: "llvm.usub.sat atomicrmw.usub_sat", signature: "I0 I0 I0", meaning: saturating(ir.OpSub, unsigned)},
		{names: "llvm.sshl.sat", signature: "I0 I0 I0", meaning: saturating(ir.OpShl, signed)},
		{names: "llvm.ushl.sat", signature: "I0 I0 I0", meaning: saturating(ir.OpShl, unsigned)},

		{names: "llvm.smul.fix", signature: fixedSignature, meaning: fixedPoint(fixedProduct, mustFit, signed), traits: mayTrap},
		{names: "llvm.umul.fix", signature: fixedSignature, meaning: fixedPoint(fixedProduct, mustFit, unsigned), traits: mayTrap},
		{names: "llvm.sdiv.fix", signature: fixedSignature, meaning: fixedPoint(fixedQuotient, mustFit, signed), traits: mayTrap},
		{names: "llvm.udiv.fix", signature: fixedSignature, meaning: fixedPoint(fixedQuotient, mustFit, unsigned), traits: mayTrap},
		{names: "llvm.smul.fix.sat", signature: fixedSignature, meaning: fixedPoint(fixedProduct, clamp, signed)},
		{names: "llvm.umul.fix.sat", signature: fixedSignature, meaning: fixedPoint(fixedProduct, clamp, unsigned)},
		{names: "llvm.sdiv.fix.sat", signature: fixedSignature, meaning: fixedPoint(fixedQuotient, clamp, signed), traits: mayTrap},
		{names: "llvm.udiv.fix.sat", signature: fixedSignature, meaning: fixedPoint(fixedQuotient, clamp, unsigned), traits: mayTrap},
	}
}

// updateTable has what atomicrmw stores, where no instruction or intrinsic does the same.
func updateTable() []entry {
	return []entry{
		{names: "atomicrmw.xchg", meaning: func(c *context) { c.results = append(c.results, c.operands[1]...) }, traits: movesLanes},
		{names: "atomicrmw.add", meaning: binary(bitwise(ir.OpAdd))},
		{names: "atomicrmw.sub", meaning: binary(bitwise(ir.OpSub))},
		{names: "atomicrmw.nand", meaning: binary(func(_ *context, old, v term) term { return old.and(v).not() })},
		{names: "atomicrmw.usub_cond", meaning: binary(func(_ *context, old, v term) term { return ite(old.ult(v), old, old.sub(v)) })},
		{names: "atomicrmw.uinc_wrap", meaning: binary(func(_ *context, old, v term) term {
			return ite(old.ult(v), old.add(old.number(1)), old.number(0))
		})},
		{names: "atomicrmw.udec_wrap", meaning: binary(func(_ *context, old, v term) term {
			return ite(old.isZero().or(v.ult(old)), v, old.sub(old.number(1)))
		})},
	}
}

// A combiner computes one lane of an operation with two operands.
type combiner = func(c *context, a, b term) term

// overflows reports whether the true result of an add, sub, mul or shl is outside the range of its type.
func overflows(op ir.Opcode, s signedness, a, b term) term {
	result := a.binary(op, b)
	switch {
	case op == ir.OpMul:
		return a.resize(2*a.width, s).mul(b.resize(2*a.width, s)).fits(a.width, s).not()
	case op == ir.OpShl && s == signed:
		return result.ashr(b).ne(a)
	case op == ir.OpShl:
		return result.lshr(b).ne(a)
	case op == ir.OpAdd && s == signed:
		// The operands have one sign, and the sum has the other.
		return a.xor(result).and(b.xor(result)).isNegative()
	case op == ir.OpAdd:
		return result.ult(a)
	case s == signed:
		// The operands differ in sign, and the difference has the sign of b.
		return a.xor(b).and(a.xor(result)).isNegative()
	}
	return a.ult(b)
}

// arithmetic is add, sub, mul or shl, with nsw and nuw.
func arithmetic(op ir.Opcode) combiner {
	const overflowed = "the {op} overflowed, which {flag} rules out"
	return func(c *context, a, b term) term {
		if c.Flags.Has(ir.FlagNSW) {
			c.poisonIf(overflows(op, signed, a, b), Cause{"nsw", overflowed})
		}
		if c.Flags.Has(ir.FlagNUW) {
			c.poisonIf(overflows(op, unsigned, a, b), Cause{"nuw", overflowed})
		}
		return a.binary(op, b)
	}
}

// bitwise is an operation that has no flags, and cannot go wrong.
func bitwise(op ir.Opcode) combiner {
	return func(_ *context, a, b term) term { return a.binary(op, b) }
}

func or(c *context, a, b term) term {
	if c.Flags.Has(ir.FlagDisjoint) {
		c.poisonIf(a.and(b).isZero().not(), Cause{"disjoint", "the operands have a bit in common, which disjoint rules out"})
	}
	return a.or(b)
}

// checkDivisor makes a divisor of zero undefined behaviour. So is poison, since it could be zero.
func (c *context) checkDivisor() {
	divisor := c.operand(1)
	c.undefinedIf(divisor.bits.isZero().and(divisor.poison.not()), ZeroDivisor)
	c.undefinedIf(divisor.poison, PoisonDivisor)
}

func (c *context) checkDivision(s signedness) {
	c.checkDivisor()
	if s == signed {
		dividend, divisor := c.operand(0), c.operand(1).bits
		byMinusOne := divisor.eq(divisor.number(-1))
		isLeast := dividend.bits.eq(divisor.leastSigned())
		c.undefinedIf(byMinusOne.and(isLeast).and(dividend.poison.not()), DivideOverflow)
		c.undefinedIf(byMinusOne.and(dividend.poison), PoisonDividend)
	}
}

func quotient(div, rem ir.Opcode, s signedness) meaning {
	return binary(func(c *context, a, b term) term {
		c.checkDivision(s)
		if c.Flags.Has(ir.FlagExact) {
			c.poisonIf(a.binary(rem, b).isZero().not(), Cause{"exact", "the exact division left a remainder"})
		}
		return a.binary(div, b)
	})
}

func remainder(rem ir.Opcode, s signedness) meaning {
	return binary(func(c *context, a, b term) term {
		c.checkDivision(s)
		return a.binary(rem, b)
	})
}

func (c *context) checkShift(amount term) {
	c.poisonIf(amount.isBelow(amount.width).not(), Cause{text: "the shift is by at least the width of {type}"})
}

var overflowingShift = arithmetic(ir.OpShl)

func shiftLeft(c *context, a, amount term) term {
	c.checkShift(amount)
	return overflowingShift(c, a, amount)
}

func shiftRight(op ir.Opcode) meaning {
	return binary(func(c *context, a, amount term) term {
		c.checkShift(amount)
		result := a.binary(op, amount)
		if c.Flags.Has(ir.FlagExact) {
			c.poisonIf(result.shl(amount).ne(a), Cause{"exact", "the exact shift lost a bit that was set"})
		}
		return result
	})
}

func icmp(c *context, a, b term) term {
	if c.Flags.Has(ir.FlagSameSign) {
		c.poisonIf(a.xor(b).isNegative(), Cause{"samesign", "the operands differ in sign, which samesign rules out"})
	}
	s := signedness(c.Pred.IsSigned())
	switch c.Pred {
	case ir.IntEQ:
		return a.eq(b)
	case ir.IntNE:
		return a.ne(b)
	case ir.IntULT, ir.IntSLT:
		return a.less(b, s)
	case ir.IntUGT, ir.IntSGT:
		return b.less(a, s)
	case ir.IntULE, ir.IntSLE:
		return b.less(a, s).not()
	}
	return a.less(b, s).not()
}

func trunc(c *context, a term) term {
	const changed = "the number does not fit in {type}, which {flag} rules out"
	width := c.width(c.Result)
	if c.Flags.Has(ir.FlagNSW) {
		c.poisonIf(a.fits(width, signed).not(), Cause{"nsw", changed})
	}
	if c.Flags.Has(ir.FlagNUW) {
		c.poisonIf(a.fits(width, unsigned).not(), Cause{"nuw", changed})
	}
	return a.extract(0, width)
}

func (c *context) checkNonNegative(a term) {
	if c.Flags.Has(ir.FlagNNeg) {
		c.poisonIf(a.isNegative(), Cause{"nneg", "the operand is negative, which nneg rules out"})
	}
}

func zext(c *context, a term) term {
	c.checkNonNegative(a)
	return a.resize(c.width(c.Result), unsigned)
}

func greater(s signedness) combiner {
	return func(_ *context, a, b term) term { return ite(a.less(b, s), b, a) }
}

func lesser(s signedness) combiner {
	return func(_ *context, a, b term) term { return ite(a.less(b, s), a, b) }
}

// threeWay gives -1, 0 or 1.
func threeWay(s signedness) meaning {
	return binary(func(c *context, a, b term) term {
		width := c.width(c.Result)
		return b.less(a, s).resize(width, unsigned).sub(a.less(b, s).resize(width, unsigned))
	})
}

func abs(c *context, a, leastIsPoison term) term {
	c.poisonIf(leastIsPoison.and(a.eq(a.leastSigned())), Cause{text: "the least {type} has no absolute value"})
	return ite(a.isNegative(), a.neg(), a)
}

// lowHalves returns a mask of runs of n ones and n zeros in turn, with the ones lowest.
func (a term) lowHalves(n int) term {
	mask := lowBits(a.width, n)
	for done := 2 * n; done < a.width; done *= 2 {
		mask = mask.Or(mask.Shl(uint(done)))
	}
	return a.c.constant(mask)
}

// population counts the bits that are set. Each round adds neighbouring counts into fields of twice
// the size (Warren, "Hacker's Delight", 5-1).
func (a term) population() term {
	for n := 1; n < a.width; n *= 2 {
		mask := a.lowHalves(n)
		a = a.and(mask).add(a.lshr(a.number(int64(n))).and(mask))
	}
	return a
}

var zeroOperand = Cause{text: "the operand is zero"}

func leadingZeros(c *context, a, zeroIsPoison term) term {
	c.poisonIf(zeroIsPoison.and(a.isZero()), zeroOperand)
	// Set every bit below the highest one, and count those that stay clear.
	for n := 1; n < a.width; n *= 2 {
		a = a.or(a.lshr(a.number(int64(n))))
	}
	return a.not().population()
}

func trailingZeros(c *context, a, zeroIsPoison term) term {
	c.poisonIf(zeroIsPoison.and(a.isZero()), zeroOperand)
	// Set every bit above the lowest one, and count those that stay clear.
	for n := 1; n < a.width; n *= 2 {
		a = a.or(a.shl(a.number(int64(n))))
	}
	return a.not().population()
}

// reverse turns round the order of the fields of a size. Each round swaps neighbours and doubles
// the size, in a width that is a power of two ("Hacker's Delight", 7-1).
func reverse(size int) meaning {
	return unary(func(_ *context, a term) term {
		x := a.resize(1<<bits.Len(uint(a.width-1)), unsigned)
		for n := size; n < x.width; n *= 2 {
			mask, by := x.lowHalves(n), x.number(int64(n))
			x = x.and(mask).shl(by).or(x.lshr(by).and(mask))
		}
		return x.extract(x.width-a.width, a.width)
	})
}

// funnel puts the first operand above the second, and takes the third modulo their width.
func funnel(a []term) (joined, amount term) {
	joined = a[0].concat(a[1])
	amount = a[2].resize(joined.width, unsigned)
	return joined, amount.urem(joined.number(int64(a[0].width)))
}

func funnelLeft(_ *context, a []term) term {
	joined, amount := funnel(a)
	return joined.shl(amount).extract(a[0].width, a[0].width)
}

func funnelRight(_ *context, a []term) term {
	joined, amount := funnel(a)
	return joined.lshr(amount).extract(0, a[0].width)
}

// carrylessProduct is long multiplication with xor in place of addition.
func carrylessProduct(_ *context, a, b term) term {
	zero := a.number(0)
	product := zero
	for i := range a.width {
		product = product.xor(ite(b.bit(i), a.shl(a.number(int64(i))), zero))
	}
	return product
}

func withOverflow(op ir.Opcode, s signedness) meaning {
	return paired(func(_ *context, a []term) (term, term) {
		return a[0].binary(op, a[1]), overflows(op, s, a[0], a[1])
	})
}

// saturating is an add, sub or shl that stops at the end of the range.
func saturating(op ir.Opcode, s signedness) meaning {
	return binary(func(c *context, a, b term) term {
		if op == ir.OpShl {
			c.checkShift(b)
		}
		limit := a.number(-1)
		switch {
		case s == signed:
			limit = ite(a.isNegative(), a.leastSigned(), a.greatestSigned())
		case op == ir.OpSub:
			limit = a.number(0)
		}
		return ite(overflows(op, s, a, b), limit, a.binary(op, b))
	})
}

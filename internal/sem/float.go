package sem

import (
	"math/big"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

func floatTable() []entry {
	table := []entry{
		{names: "fadd atomicrmw.fadd", meaning: rounded(FloatAdd)},
		{names: "fsub atomicrmw.fsub", meaning: rounded(FloatSub)},
		{names: "fmul", meaning: rounded(FloatMul)},
		{names: "fdiv", meaning: rounded(FloatDiv)},
		{names: "frem", meaning: rounded(FloatRem)},
		{names: "fneg", meaning: unary(func(_ *context, a term) term { return a.xor(a.leastSigned()) })},
		{names: "fcmp", meaning: binary(fcmp)},
		{names: "fptrunc fpext", meaning: rounded(FloatConvert)},
		{names: "fptosi", meaning: floatToInt(signed)},
		{names: "fptoui", meaning: floatToInt(unsigned)},
		{names: "sitofp", meaning: intToFloat(FloatFromSigned)},
		{names: "uitofp", meaning: intToFloat(FloatFromUnsigned)},

		{names: "llvm.sqrt", signature: "F0 F0", meaning: rounded(FloatSqrt)},
		{names: "llvm.fma", signature: "F0 F0 F0 F0", meaning: rounded(FloatFMA)},
		{names: "llvm.fmuladd", signature: "F0 F0 F0 F0", meaning: lanewise(multiplyAdd)},
		{names: "llvm.fabs", signature: "F0 F0", meaning: unary(func(c *context, a term) term { return c.float(a).magnitude() })},
		{names: "llvm.copysign", signature: "F0 F0 F0", meaning: binary(copySign)},
		{names: "llvm.canonicalize", signature: "F0 F0", meaning: unary(canonicalize)},
		{names: "llvm.is.fpclass", signature: "b0 F0 i32:i", meaning: binary(func(c *context, a, mask term) term { return c.float(a).isIn(mask) })},

		{names: "llvm.minnum atomicrmw.fmin", signature: "F0 F0 F0", meaning: binary(minNum(minimum))},
		{names: "llvm.maxnum atomicrmw.fmax", signature: "F0 F0 F0", meaning: binary(minNum(maximum))},
		{names: "llvm.minimum atomicrmw.fminimum", signature: "F0 F0 F0", meaning: binary(nanWins(minimum))},
		{names: "llvm.maximum atomicrmw.fmaximum", signature: "F0 F0 F0", meaning: binary(nanWins(maximum))},
		{names: "llvm.minimumnum", signature: "F0 F0 F0", meaning: binary(numberWins(minimum))},
		{names: "llvm.maximumnum", signature: "F0 F0 F0", meaning: binary(numberWins(maximum))},

		{names: "llvm.floor", signature: "F0 F0", meaning: toWhole(softfloat.Down)},
		{names: "llvm.ceil", signature: "F0 F0", meaning: toWhole(softfloat.Up)},
		{names: "llvm.trunc", signature: "F0 F0", meaning: toWhole(softfloat.TowardZero)},
		{names: "llvm.round", signature: "F0 F0", meaning: toWhole(softfloat.NearestAway)},
		{names: "llvm.roundeven", signature: "F0 F0", meaning: toWhole(softfloat.NearestEven)},
		{names: "llvm.rint llvm.nearbyint", signature: "F0 F0", meaning: rounded(FloatRound)},
		{names: "llvm.lround llvm.llround", signature: "I0 F1", meaning: unary(func(c *context, a term) term {
			return c.toLong(a, softfloat.NearestAway)
		})},
		{names: "llvm.lrint llvm.llrint", signature: "I0 F1", meaning: unary(func(c *context, a term) term { return c.toLong(a, c.rounding) })},
		{names: "llvm.fptosi.sat", signature: "I0 F1", meaning: floatToIntSaturating(signed)},
		{names: "llvm.fptoui.sat", signature: "I0 F1", meaning: floatToIntSaturating(unsigned)},
		{names: "llvm.fptrunc.round", meaning: rounded(FloatConvert)},
		{names: "llvm.convert.to.fp16", meaning: unary(func(c *context, a term) term { return c.convert(c.float(a), ir.Half) })},
		{names: "llvm.convert.from.fp16", meaning: unary(func(c *context, a term) term { return c.convert(float{a, ir.Half}, c.Result) })},

		{names: "llvm.ldexp", signature: "F0 F0 I1", meaning: binary(ldexp)},
		{names: "llvm.frexp", signature: "{F0,I1} F0", meaning: paired(frexp)},
		{names: "llvm.modf", signature: "{F0,F0} F0", meaning: paired(modf)},
		{names: "llvm.pow", signature: "F0 F0 F0", meaning: library("pow"), traits: callsLibrary},
		{names: "llvm.atan2", signature: "F0 F0 F0", meaning: library("atan2"), traits: callsLibrary},
		{names: "llvm.powi", signature: "F0 F0 I1", meaning: library("powi"), traits: callsLibrary},
		{names: "llvm.sincos", signature: "{F0,F0} F0", traits: callsLibrary, meaning: paired(func(c *context, a []term) (term, term) {
			return c.callLibrary("sin", a), c.callLibrary("cos", a)
		})},
	}
	for _, name := range []string{"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10"} {
		table = append(table, entry{names: "llvm." + name, signature: "F0 F0", meaning: library(name), traits: callsLibrary})
	}
	return table
}

// float reads a as a float of the type that the first operand has.
func (c *context) float(a term) float { return float{a, c.Operands[0].Scalar()} }

// compute has the domain do an operation on floats.
func (c *context) compute(op FloatOp, args ...term) term {
	var ids [3]termID
	for i, a := range args {
		ids[i] = a.id
	}
	return term{c, c.domain.float(op, ids, len(args)), op.To.Bits}
}

// calculate does arithmetic in the type of the first operand, and in the operation's rounding mode.
func (c *context) calculate(kind FloatKind, args ...term) float {
	t := c.Operands[0].Scalar()
	return float{c.compute(FloatOp{Kind: kind, From: t, To: t, Rounding: c.rounding}, args...), t}
}

// withNaNOf is anyNaN, for operands that have the type of the first. It passes over integers.
func (c *context) withNaNOf(result float, args ...term) term {
	var operands [3]float
	n := 0
	for i, a := range args {
		if i >= len(c.Operands) || c.Operands[i].Scalar().IsFloat() {
			operands[n] = c.float(a)
			n++
		}
	}
	return c.anyNaN(result, operands[:n]...)
}

// rounded is one of IEEE 754's operations, whose result is correctly rounded.
func rounded(kind FloatKind) meaning {
	return lanewise(func(c *context, a []term) term {
		if kind == FloatConvert {
			return c.convert(c.float(a[0]), c.Result.Scalar())
		}
		return c.withNaNOf(c.calculate(kind, a...), a...)
	})
}

func (c *context) convert(x float, to *ir.Type) term {
	result := c.compute(FloatOp{Kind: FloatConvert, From: x.typ, To: to, Rounding: c.rounding}, x.term)
	return c.anyNaN(float{result, to}, x)
}

func multiplyAdd(c *context, a []term) term {
	result := c.calculate(FloatAdd, c.calculate(FloatMul, a[0], a[1]).term, a[2])
	if c.usual {
		return result.term
	}
	fused := c.calculate(FloatFMA, a...)
	differ := fused.ne(result.term).and(fused.isNaN().and(result.isNaN()).not())
	fuse, chosen := c.choose(Fusion, differ, 1)
	if chosen {
		result.term = ite(fuse, fused.term, result.term)
	}
	return c.withNaNOf(result, a...)
}

func copySign(c *context, a, b term) term { return c.float(a).withSign(b.isNegative()) }

// canonicalize only makes a NaN quiet, since every other number has one encoding.
func canonicalize(c *context, a term) term {
	x := c.float(a)
	quiet := c.constant(Uint(a.width, 1).Shl(uint(x.fractionBits() - 1)))
	return ite(x.isNaN(), c.anyNaN(x, x).or(quiet), a)
}

// fcmp reads the predicate as a set of outcomes.
func fcmp(c *context, a, b term) term {
	x, y := c.float(a), c.float(b)
	accepts := func(outcome softfloat.Order) term { return c.boolean(uint8(c.Pred)&uint8(outcome) != 0) }
	result := ite(x.isLess(y), accepts(softfloat.Less), accepts(softfloat.Equal))
	result = ite(y.isLess(x), accepts(softfloat.Greater), result)
	return ite(x.isNaN().or(y.isNaN()), accepts(softfloat.Unordered), result)
}

// An extremum picks one of two numbers that are not NaNs.
type extremum func(x, y float) term

func minimum(x, y float) term { return ite(y.precedes(x), y.term, x.term) }
func maximum(x, y float) term { return ite(x.precedes(y), y.term, x.term) }

// extremeOrNaN picks between two operands of which at most one is a NaN, or gives a NaN if told to.
func (c *context) extremeOrNaN(pick extremum, x, y float, givesNaN term) float {
	number := ite(x.isNaN(), y.term, ite(y.isNaN(), x.term, pick(x, y)))
	nan := c.floatConstant(x.typ, Format(x.typ).NaN(false))
	return float{ite(givesNaN, nan.term, number), x.typ}
}

func nanWins(pick extremum) combiner {
	return func(c *context, a, b term) term {
		x, y := c.float(a), c.float(b)
		return c.anyNaN(c.extremeOrNaN(pick, x, y, x.isNaN().or(y.isNaN())), x, y)
	}
}

func numberWins(pick extremum) combiner {
	return func(c *context, a, b term) term {
		x, y := c.float(a), c.float(b)
		return c.anyNaN(c.extremeOrNaN(pick, x, y, x.isNaN().and(y.isNaN())), x, y)
	}
}

// minNum is like numberWins, except that a signaling NaN may win, and that of two zeros either may.
// The Reference says both that -0 is the lesser and that either may be returned, and C's fmin,
// which LLVM calls, does not order them.
func minNum(pick extremum) combiner {
	return func(c *context, a, b term) term {
		x, y := c.float(a), c.float(b)
		givesNaN := x.isNaN().and(y.isNaN())
		signals := x.isSignaling().or(y.isSignaling())
		heeded, chosen := c.choose(SignalingNaN, signals, 1)
		if chosen {
			givesNaN = givesNaN.or(signals.and(heeded))
		}
		result := c.extremeOrNaN(pick, x, y, givesNaN)
		result.term = c.anySignWhen(x.isZero().and(y.isZero()).and(a.ne(b)), result)
		return c.anyNaN(result, x, y)
	}
}

func (c *context) whole(x float, mode softfloat.Mode) float {
	return float{c.compute(FloatOp{Kind: FloatRound, From: x.typ, To: x.typ, Rounding: mode}, x.term), x.typ}
}

func toWhole(mode softfloat.Mode) meaning {
	return unary(func(c *context, a term) term { return c.withNaNOf(c.whole(c.float(a), mode), a) })
}

// A conversion is a float that has been truncated to an integer. If it is a NaN, or lies below or
// above the integers of that type, the bits mean nothing.
type conversion struct{ bits, nan, below, above term }

func (v conversion) fails() term { return v.nan.or(v.below).or(v.above) }

func (c *context) toInt(x float, s signedness) conversion {
	to := c.Result.Scalar()
	kind := FloatToUnsigned
	tooLow, tooHigh := big.NewInt(-1), powerOfTwo(to.Bits)
	if s == signed {
		kind = FloatToSigned
		tooHigh = powerOfTwo(to.Bits - 1)
		tooLow.Sub(tooLow, tooHigh)
	}
	// The nearest integers that do not fit may have no encoding, so they are rounded outward.
	format := Format(x.typ)
	low := c.floatConstant(x.typ, format.In(softfloat.Down).FromInt(tooLow))
	high := c.floatConstant(x.typ, format.In(softfloat.Up).FromInt(tooHigh))
	return conversion{
		bits:  c.compute(FloatOp{Kind: kind, From: x.typ, To: to, Rounding: softfloat.TowardZero}, x.term),
		nan:   x.isNaN(),
		below: low.precedes(x).not(),
		above: x.precedes(high).not(),
	}
}

func floatToInt(s signedness) meaning {
	return unary(func(c *context, a term) term {
		v := c.toInt(c.float(a), s)
		c.poisonIf(v.fails(), Cause{text: "the number does not fit in {type}"})
		return v.bits
	})
}

func floatToIntSaturating(s signedness) meaning {
	return unary(func(c *context, a term) term {
		v := c.toInt(c.float(a), s)
		least, greatest := v.bits.number(0), v.bits.number(-1)
		if s == signed {
			least, greatest = v.bits.leastSigned(), v.bits.greatestSigned()
		}
		return ite(v.nan, v.bits.number(0), ite(v.below, least, ite(v.above, greatest, v.bits)))
	})
}

// toLong is lround or lrint. Out of range the result is arbitrary, which is not poison.
func (c *context) toLong(a term, mode softfloat.Mode) term {
	v := c.toInt(c.whole(c.float(a), mode), signed)
	return c.anyWhen(AnyValue, v.fails(), v.bits)
}

func intToFloat(kind FloatKind) meaning {
	return unary(func(c *context, a term) term {
		c.checkNonNegative(a)
		return c.compute(FloatOp{Kind: kind, From: c.Operands[0].Scalar(), To: c.Result.Scalar(), Rounding: c.rounding}, a)
	})
}

func ldexp(c *context, a, exponent term) term {
	if exponent.width > 32 {
		exponent = clamp(c, exponent, 32, signed)
	}
	return c.withNaNOf(c.calculate(FloatScale, a, exponent.resize(32, signed)), a)
}

func frexp(c *context, a []term) (fraction, exponent term) {
	x := c.float(a[0])
	exponent = c.compute(FloatOp{Kind: FloatExponent, From: x.typ, To: ir.I32}, x.term)
	fraction = c.anyNaN(c.calculate(FloatScale, x.term, exponent.neg()), x)
	exponent = exponent.resize(c.width(c.Result.Fields[1]), signed)
	return fraction, c.anyWhen(AnyValue, x.isNaN().or(x.isInfinite()), exponent)
}

func modf(c *context, a []term) (fraction, whole term) {
	x := c.float(a[0])
	integral := c.whole(x, softfloat.TowardZero)
	rest := c.float(ite(x.isInfinite(), x.number(0), c.calculate(FloatSub, x.term, integral.term).term))
	return c.anyNaN(c.float(rest.withSign(x.isNegative())), x), c.anyNaN(integral, x)
}

func library(name string) meaning {
	return lanewise(func(c *context, a []term) term { return c.callLibrary(name, a) })
}

func (c *context) callLibrary(name string, args []term) term {
	t := c.Operands[0].Scalar()
	result := c.compute(FloatOp{Kind: FloatLibrary, From: t, To: t, Name: name}, args...)
	return c.withNaNOf(float{result, t}, args...)
}

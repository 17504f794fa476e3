package lower

import (
	"math/big"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

func allOnes(t *ir.Type) Value { return bigConst(t, big.NewInt(-1)) }

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func signedMin(t *ir.Type) Value { return bigConst(t, powerOfTwo(t.Bits-1)) }

func signedMax(t *ir.Type) Value { return bigConst(t, new(big.Int).Not(powerOfTwo(t.Bits-1))) }

func floatConst(t *ir.Type, b softfloat.Bits) Value { return Const(t, b.Lo, b.Hi) }

func (t expansions) addIntegers() {
	t.simple(1, map[string]Code{"ctpop": CtPop, "bswap": BSwap, "bitreverse": BitReverse})
	t.simple(2, map[string]Code{"smin": SMin, "smax": SMax, "umin": UMin, "umax": UMax})
	t.simple(3, map[string]Code{"fshl": FShl, "fshr": FShr})
	for name, op := range map[string]Op{
		"abs": {Code: Abs, Flags: ir.FlagNSW}, "ctlz": {Code: Ctlz, Flags: ir.FlagNUW}, "cttz": {Code: Cttz, Flags: ir.FlagNUW},
	} {
		t.lanewise(name, func(l *lowerer, _ *ir.Type, a []Value) Value {
			return l.emit(Op{Code: op.Code, Flags: op.Flags * ir.Flags(a[1].Bits&1)}, a[0].Type, a[0])
		})
	}
	for name, codes := range map[string][2]Code{
		"sadd": {Add, SAddOverflows}, "uadd": {Add, UAddOverflows}, "ssub": {Sub, SSubOverflows},
		"usub": {Sub, USubOverflows}, "smul": {Mul, SMulOverflows}, "umul": {Mul, UMulOverflows},
	} {
		t.paired(name+".with.overflow", func(l *lowerer, a []Value) (Value, Value) {
			return l.op(codes[0], a[0], a[1]), l.emit(Op{Code: codes[1]}, ir.I1, a[0], a[1])
		})
		t.lanewise(name+".sat", func(l *lowerer, _ *ir.Type, a []Value) Value { return l.saturate(codes[0], codes[1], a[0], a[1]) })
	}
	t.lanewise("ushl.sat", func(l *lowerer, to *ir.Type, a []Value) Value {
		shifted := l.op(Shl, a[0], a[1])
		return l.choose(l.compare(ir.IntEQ, l.op(LShr, shifted, a[1]), a[0]), shifted, allOnes(to))
	})
	t.lanewise("sshl.sat", func(l *lowerer, _ *ir.Type, a []Value) Value {
		shifted := l.op(Shl, a[0], a[1])
		return l.choose(l.compare(ir.IntEQ, l.op(AShr, shifted, a[1]), a[0]), shifted, l.signedLimit(a[0]))
	})
	for name, less := range map[string]ir.Predicate{"scmp": ir.IntSLT, "ucmp": ir.IntULT} {
		t.lanewise(name, func(l *lowerer, to *ir.Type, a []Value) Value {
			return l.op(Sub, l.convert(ZExt, to, l.compare(less, a[1], a[0])), l.convert(ZExt, to, l.compare(less, a[0], a[1])))
		})
	}
}

// signedLimit returns the end of the signed range that is on a's side of zero.
func (l *lowerer) signedLimit(a Value) Value {
	return l.choose(l.compare(ir.IntSLT, a, Const(a.Type)), signedMin(a.Type), signedMax(a.Type))
}

// saturate adds or subtracts, and stops at the end of the range.
func (l *lowerer) saturate(code, overflows Code, a, b Value) Value {
	var limit Value
	switch overflows {
	case UAddOverflows:
		limit = allOnes(a.Type)
	case USubOverflows:
		limit = Const(a.Type)
	default:
		limit = l.signedLimit(a)
	}
	return l.choose(l.emit(Op{Code: overflows}, ir.I1, a, b), limit, l.op(code, a, b))
}

func (t expansions) addFloats() {
	t.simple(1, map[string]Code{
		"fabs": FAbs, "sqrt": Sqrt, "floor": Floor, "ceil": Ceil, "trunc": FTrunc, "round": Round, "roundeven rint nearbyint": RoundEven,
	})
	t.simple(2, map[string]Code{"copysign": CopySign, "minnum minimumnum": MinNum, "maxnum maximumnum": MaxNum})
	t.simple(3, map[string]Code{"fma": FMA})
	t.lanewise("fmuladd", func(l *lowerer, _ *ir.Type, a []Value) Value { return l.op(FAdd, l.op(FMul, a[0], a[1]), a[2]) })
	t.lanewise("minimum", func(l *lowerer, _ *ir.Type, a []Value) Value { return l.extremum(ir.FloatOLT, a[0], a[1]) })
	t.lanewise("maximum", func(l *lowerer, _ *ir.Type, a []Value) Value { return l.extremum(ir.FloatOGT, a[0], a[1]) })
	for names, code := range map[string]Code{"lround llround": Round, "lrint llrint": RoundEven} {
		// Out of range the result is unspecified, which is not poison.
		t.lanewise(names, func(l *lowerer, to *ir.Type, a []Value) Value {
			return l.op(Freeze, l.convert(FPToSI, to, l.op(code, a[0])))
		})
	}
	t.lanewise("fptosi.sat", func(l *lowerer, to *ir.Type, a []Value) Value {
		limit := powerOfTwo(to.Bits - 1)
		return l.clamped(FPToSI, a[0], new(big.Int).Neg(limit), limit, signedMin(to), signedMax(to))
	})
	t.lanewise("fptoui.sat", func(l *lowerer, to *ir.Type, a []Value) Value {
		return l.clamped(FPToUI, a[0], new(big.Int), powerOfTwo(to.Bits), Const(to), allOnes(to))
	})
	t.lanewise("is.fpclass", func(l *lowerer, _ *ir.Type, a []Value) Value { return l.inClass(a[0], a[1].Bits) })
	t.addLibraryMath()
}

func (t expansions) addLibraryMath() {
	for name := range strings.FieldsSeq("sin cos tan asin acos atan atan2 sinh cosh tanh pow exp exp2 exp10 log log2 log10 ldexp") {
		t.lanewise(name, func(l *lowerer, _ *ir.Type, a []Value) Value { return l.callMath(name, a...) })
	}
	t.lanewise("powi", func(l *lowerer, to *ir.Type, a []Value) Value {
		return l.callMath("pow", a[0], l.convert(SIToFP, to, a[1]))
	})
	t.paired("sincos", func(l *lowerer, a []Value) (Value, Value) { return l.callMath("sin", a[0]), l.callMath("cos", a[0]) })
	t.paired("frexp", func(l *lowerer, a []Value) (Value, Value) {
		exponent := l.local(4, 4)
		return l.callMath("frexp", a[0], exponent), l.loadFrom(ir.I32, exponent)[0]
	})
	t.paired("modf", func(l *lowerer, a []Value) (Value, Value) {
		return l.callMath("modf", a[0], l.local(16, 16)), l.op(FTrunc, a[0])
	})
}

// extremum is llvm.minimum or llvm.maximum: a NaN wins, and -0 is less than +0.
func (l *lowerer) extremum(better ir.Predicate, a, b Value) Value {
	tie := Or
	if better == ir.FloatOGT {
		tie = And
	}
	bits := ir.Int(a.Type.Bits)
	tied := l.convert(Bitcast, a.Type, l.op(tie, l.convert(Bitcast, bits, a), l.convert(Bitcast, bits, b)))
	result := l.choose(l.compare(ir.FloatOEQ, a, b), tied, l.choose(l.compare(better, a, b), a, b))
	return l.choose(l.compare(ir.FloatUNO, a, b), l.op(FAdd, a, b), result)
}

// clamped converts x to an integer, giving least up to low, most from high on, and zero for a NaN.
func (l *lowerer) clamped(code Code, x Value, low, high *big.Int, least, most Value) Value {
	format := Format(x.Type)
	result := l.convert(code, least.Type, x)
	result = l.choose(l.compare(ir.FloatOLE, x, floatConst(x.Type, format.FromInt(low))), least, result)
	result = l.choose(l.compare(ir.FloatOGE, x, floatConst(x.Type, format.FromInt(high))), most, result)
	return l.choose(l.compare(ir.FloatUNO, x, x), Const(least.Type), result)
}

// inClass is llvm.is.fpclass. From bit 0 the classes are signalling and quiet NaN, and then from
// negative infinity through normal, subnormal and zero, and back out to positive infinity.
func (l *lowerer) inClass(x Value, classes uint64) Value {
	format, t := Format(x.Type), ir.Int(x.Type.Bits)
	class := func(bit int) Value { return Const(ir.I1, classes>>bit) }
	bits, size := l.convert(Bitcast, t, x), l.op(FAbs, x)
	negative := l.compare(ir.IntSLT, bits, Const(t))
	signed := func(bit int) Value { return l.choose(negative, class(bit), class(11-bit)) }
	leastNormal := floatConst(x.Type, format.Ldexp(format.FromInt64(1), 1-format.MaxExp()))
	quiet := l.compare(ir.IntNE, l.op(And, bits, bigConst(t, powerOfTwo(format.Precision()-2))), Const(t))

	result := l.choose(l.compare(ir.FloatOEQ, size, floatConst(x.Type, format.Inf(false))), signed(2), signed(3))
	result = l.choose(l.compare(ir.FloatOLT, size, leastNormal), signed(4), result)
	result = l.choose(l.compare(ir.FloatOEQ, size, Const(x.Type)), signed(5), result)
	return l.choose(l.compare(ir.FloatUNO, x, x), l.choose(quiet, class(1), class(0)), result)
}

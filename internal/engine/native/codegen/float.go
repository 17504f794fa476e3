package codegen

import (
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

var floatOperators = map[lower.Code]struct {
	op   jit.Int
	soft string // libgcc's function for fp128
}{
	lower.FAdd: {jit.Plus, "__addtf3"}, lower.FSub: {jit.Minus, "__subtf3"},
	lower.FMul: {jit.Times, "__multf3"}, lower.FDiv: {jit.Divide, "__divtf3"},
}

var mathNames = map[lower.Code]string{
	lower.FRem: "fmod", lower.FAbs: "fabs", lower.Sqrt: "sqrt", lower.Floor: "floor", lower.Ceil: "ceil", lower.FTrunc: "trunc",
	lower.Round: "round", lower.RoundEven: "nearbyint", lower.CopySign: "copysign", lower.MinNum: "fmin", lower.MaxNum: "fmax", lower.FMA: "fma",
}

// The suffix of each float type in math.h, and its machine mode in libgcc.
var (
	mathSuffixes = map[*ir.Type]string{ir.Float: "f", ir.X86FP80: "l", ir.FP128: "f128"}
	modes        = map[*ir.Type]string{ir.Half: "hf", ir.Float: "sf", ir.Double: "df", ir.X86FP80: "xf", ir.FP128: "tf"}
)

// float does an operation on floats, or a conversion to or from one.
func (f *function) float(op *lower.Op, a []value) value {
	switch op.Code {
	case lower.FConvert:
		return f.convertFloat(a[0], op.Type)
	case lower.FPToSI, lower.FPToUI:
		return f.toInteger(a[0], op.Type, op.Code == lower.FPToSI)
	case lower.SIToFP, lower.UIToFP:
		return f.fromInteger(a[0], op.Type, op.Code == lower.SIToFP)
	}
	t := a[0].t
	if isSoft(t) && (op.Code == lower.FNeg || op.Code == lower.FAbs || op.Code == lower.CopySign) {
		return f.changeSign(op.Code, a)
	}
	if t == ir.Half {
		// A double has so many more digits that rounding twice does no harm.
		for i := range a {
			a[i] = f.convertFloat(a[i], ir.Double)
		}
	}
	if op.Code == lower.FCmp {
		return f.flag(f.compareFloats(op.Pred, a[0], a[1]))
	}
	return f.convertFloat(f.arithmetic(op.Code, a), t)
}

func (f *function) arithmetic(code lower.Code, a []value) value {
	t := a[0].t
	operator, isOperator := floatOperators[code]
	switch {
	case code == lower.FNeg:
		return value{t, f.t.New("unary_op", jit.Negate, f.ctype(t), a[0].x)}
	case isOperator && t == ir.FP128:
		return f.library(operator.soft, t, a...)
	case isOperator:
		return f.op(operator.op, a[0], a[1])
	case t == ir.FP128:
		return f.library(mathNames[code]+mathSuffixes[t], t, a...)
	}
	return f.keep(f.builtin(mathNames[code]+mathSuffixes[t], t, a...))
}

func (f *function) changeSign(code lower.Code, a []value) value {
	t := ir.Int(a[0].t.Bits)
	bits := f.reinterpret(a[0], t)
	sign := f.op(jit.ShiftLeft, f.int(t, 1), f.int(t, uint64(t.Bits-1)))
	if code == lower.FNeg {
		return f.reinterpret(f.op(jit.Xor, bits, sign), a[0].t)
	}
	bits = f.op(jit.And, bits, f.complement(sign))
	if code == lower.CopySign {
		bits = f.op(jit.Or, bits, f.op(jit.And, f.reinterpret(a[1], t), sign))
	}
	return f.reinterpret(bits, a[0].t)
}

var orderedTests = map[ir.Predicate]struct {
	op   jit.Int
	soft string // libgcc's function for fp128, whose result is compared with zero
}{
	ir.FloatOEQ: {jit.EQ, "__eqtf2"}, ir.FloatOGT: {jit.GT, "__gttf2"}, ir.FloatOGE: {jit.GE, "__getf2"},
	ir.FloatOLT: {jit.LT, "__lttf2"}, ir.FloatOLE: {jit.LE, "__letf2"},
}

func (f *function) compareFloats(pred ir.Predicate, a, b value) jit.Ref {
	switch {
	case pred >= ir.FloatUNO:
		return f.not(f.compareFloats(pred.Inverse(), a, b))
	case pred == ir.FloatFalse:
		return f.isSet(f.word(0))
	case pred == ir.FloatONE:
		return f.logic(jit.LogicalOr, f.compareFloats(ir.FloatOLT, a, b), f.compareFloats(ir.FloatOGT, a, b))
	case pred == ir.FloatORD:
		return f.logic(jit.LogicalAnd, f.compareFloats(ir.FloatOEQ, a, a), f.compareFloats(ir.FloatOEQ, b, b))
	case a.t == ir.FP128:
		return f.test(orderedTests[pred].op, f.signed(f.library(orderedTests[pred].soft, ir.I32, a, b)), f.signed(f.int(ir.I32, 0)))
	}
	return f.test(orderedTests[pred].op, a.x, b.x)
}

func (f *function) convertFloat(v value, to *ir.Type) value {
	switch {
	case v.t == to:
		return v
	case !isSoft(v.t) && !isSoft(to):
		return value{to, f.cast(v.x, f.ctype(to))}
	case v.t.Bits < to.Bits:
		return f.library("__extend"+modes[v.t]+modes[to]+"2", to, v)
	}
	return f.library("__trunc"+modes[v.t]+modes[to]+"2", to, v)
}

// byLibrary reports whether a conversion between two types is a call to libgcc that must be spelled
// out. libgccjit 12 crashes when it makes one for long double itself.
func byLibrary(float, integer *ir.Type) bool {
	return float == ir.FP128 || float == ir.X86FP80 && integer.Bits > 64
}

func (f *function) toInteger(v value, to *ir.Type, signed bool) value {
	switch {
	case v.t == ir.Half:
		return f.toInteger(f.convertFloat(v, ir.Float), to, signed)
	case byLibrary(v.t, to) && signed:
		return f.resize(f.library("__fix"+modes[v.t]+"ti", ir.Int(128), v), to)
	case byLibrary(v.t, to):
		return f.resize(f.library("__fixuns"+modes[v.t]+"ti", ir.Int(128), v), to)
	case signed:
		return f.converted(f.cast(v.x, f.signedType(to.Bits)), to)
	}
	return f.converted(v.x, to)
}

func (f *function) fromInteger(v value, to *ir.Type, signed bool) value {
	switch {
	case to == ir.Half: // an integer that a float must round is past the largest half
		return f.convertFloat(f.fromInteger(v, ir.Float, signed), to)
	case byLibrary(to, v.t) && signed:
		return f.library("__floatti"+modes[to], to, f.signExtend(v, ir.Int(128)))
	case byLibrary(to, v.t):
		return f.library("__floatunti"+modes[to], to, f.resize(v, ir.Int(128)))
	case signed:
		v.x = f.signed(v)
	}
	return value{to, f.cast(v.x, f.ctype(to))}
}

// reinterpret gives the bits of v another type of the same width.
func (f *function) reinterpret(v value, to *ir.Type) value {
	switch {
	case f.ctype(v.t) == f.ctype(to):
		return value{to, v.x}
	case v.t == ir.X86FP80 || to == ir.X86FP80:
		scratch := f.addressOf(f.keep(f.int(ir.Int(128), 0)).x)
		f.store(scratch, v)
		return f.load(to, scratch)
	}
	return value{to, f.bitcast(v.x, f.ctype(to))}
}

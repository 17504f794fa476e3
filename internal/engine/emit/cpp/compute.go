package cpp

import (
	"fmt"
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

var operators = map[lower.Code]string{
	lower.Add: "+", lower.Sub: "-", lower.Mul: "*", lower.UDiv: "/", lower.SDiv: "/", lower.URem: "%", lower.SRem: "%",
	lower.Shl: "<<", lower.LShr: ">>", lower.AShr: ">>", lower.And: "&", lower.Or: "|", lower.Xor: "^",
	lower.FAdd: "+", lower.FSub: "-", lower.FMul: "*", lower.FDiv: "/",
}

var relations = map[ir.Predicate]string{
	ir.IntEQ: "==", ir.IntNE: "!=", ir.IntULT: "<", ir.IntULE: "<=", ir.IntUGT: ">", ir.IntUGE: ">=",
	ir.IntSLT: "<", ir.IntSLE: "<=", ir.IntSGT: ">", ir.IntSGE: ">=",
	ir.FloatOEQ: "==", ir.FloatUNE: "!=", ir.FloatOLT: "<", ir.FloatOLE: "<=", ir.FloatOGT: ">", ir.FloatOGE: ">=",
}

var extremes = map[lower.Code]ir.Predicate{lower.SMin: ir.IntSLT, lower.SMax: ir.IntSGT, lower.UMin: ir.IntULT, lower.UMax: ir.IntUGT}

// compute returns the expression of a pure operation, which is then converted to the result's type.
func (f *function) compute(op *lower.Op) string {
	switch a, code := op.Args, op.Code; {
	case code == lower.Move || code == lower.Freeze:
		return f.plain(a[0])
	case code == lower.Select:
		return fmt.Sprintf("%s ? %s : %s", f.plain(a[0]), f.plain(a[1]), f.plain(a[2]))
	case code == lower.ICmp:
		return f.compare(op.Pred, a[0], a[1])
	case code >= lower.SMin && code <= lower.UMax:
		return fmt.Sprintf("%s ? %s : %s", f.compare(extremes[code], a[0], a[1]), f.plain(a[0]), f.plain(a[1]))
	case code == lower.FCmp:
		return f.compareFloats(op.Pred, a[0], a[1])
	case code == lower.Index:
		return f.index(a[0], a[1], int64(op.N))
	case code >= lower.Trunc:
		return f.convert(code, a[0], op.Type)
	case code >= lower.FAdd:
		return f.float(code, a)
	case a[0].Type == ir.I1 && (code < lower.And || code > lower.Xor):
		return f.onBit(op)
	case code > lower.Xor || isOdd(op.Type) && (code == lower.SDiv || code == lower.SRem || code == lower.AShr):
		return helper(code, typeName(a[0].Type), f.list(a, f.plain))
	}
	return f.arithmetic(op.Code, op.Args[0], op.Args[1])
}

func (f *function) list(values []lower.Value, spell func(lower.Value) string) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = spell(v)
	}
	return list
}

// helper returns a call to the function of support.hpp that is named after an operation.
func helper(code lower.Code, typ string, args []string) string {
	return "ir::" + strings.ReplaceAll(code.String(), ".", "_") + "<" + typ + ">(" + strings.Join(args, ", ") + ")"
}

// onBit does arithmetic on i1, for which bool will not do.
func (f *function) onBit(op *lower.Op) string {
	args := f.list(op.Args, func(v lower.Value) string { return "ir::Int<1>{{" + f.plain(v) + "}}" })
	if code := op.Code; code > lower.Xor || code == lower.SDiv || code == lower.SRem || code == lower.AShr {
		return "ir::resize<bool>(" + helper(code, "ir::Int<1>", args) + ")"
	}
	return "ir::resize<bool>(" + args[0] + " " + operators[op.Code] + " " + args[1] + ")"
}

// signed returns an integer of at most 128 bits as one of C++'s signed types.
func (f *function) signed(v lower.Value) string {
	switch x := f.plain(v); {
	case v.Type == ir.I1:
		return "-int(" + x + ")"
	case isOdd(v.Type):
		return fmt.Sprintf("%s(ir::sext<u%d>(%s))", signedName(v.Type), cabi.Container(v.Type.Bits), x)
	case v.Kind == lower.Constant && (x[0] == '-' || x[0] >= '0' && x[0] <= '9'):
		return x
	default:
		return cast(signedName(v.Type), x)
	}
}

// arithmetic does an operation from Add to Xor.
func (f *function) arithmetic(code lower.Code, a, b lower.Value) string {
	t := a.Type
	x := f.typed(a)
	y := f.exact(b)
	switch isShift := code >= lower.Shl && code <= lower.AShr; {
	case isOdd(t):
	case isShift && (b.Kind != lower.Constant || b.Bits >= uint64(t.Bits) || b.Word(1) != 0):
		y = fmt.Sprintf("(%s & %d)", y, t.Bits-1) // too long a shift is poison, and must not be undefined
	case code == lower.SDiv || code == lower.SRem:
		y = f.signed(b)
	case code == lower.Add && strings.HasPrefix(f.plain(b), "-"):
		return x + " - " + f.plain(b)[1:]
	case a.Kind != lower.InReg && b.Kind == lower.InReg && !isShift && t.Bits >= 32:
		x = f.exact(a)
	}
	if code == lower.SDiv || code == lower.SRem || code == lower.AShr {
		x = cast(signedName(t), f.plain(a))
	} else if t == ir.I16 && code == lower.Mul {
		x = cast("u32", x) // or it would be done in int, and could overflow
	}
	return x + " " + operators[code] + " " + y
}

func (f *function) compare(pred ir.Predicate, a, b lower.Value) string {
	spell := f.exact
	switch {
	case a.Type == ir.Ptr && pred.IsSigned():
		spell = func(v lower.Value) string { return cast("i64", f.typed(v)) }
	case a.Type == ir.Ptr && pred != ir.IntEQ && pred != ir.IntNE:
		spell = func(v lower.Value) string { return cast("u64", f.typed(v)) }
	case isOdd(a.Type) && pred.IsSigned():
		spell = func(v lower.Value) string { return "ir::biased(" + f.plain(v) + ")" }
	case pred.IsSigned():
		spell = f.signed
	}
	return spell(a) + " " + relations[pred] + " " + spell(b)
}

func (f *function) index(base, index lower.Value, scale int64) string {
	x := f.typed(base)
	switch {
	case index.Kind == lower.Constant && index.Type == ir.I64:
		return x + plus(int64(index.Bits)*scale)
	case scale == 1:
		return x + " + " + f.signed(index)
	case index.Type == ir.I64:
		return fmt.Sprintf("%s + i64(%s * %d)", x, f.typed(index), scale)
	}
	return fmt.Sprintf("%s + %s * %dLL", x, f.signed(index), scale)
}

func (f *function) convert(code lower.Code, v lower.Value, to *ir.Type) string {
	x, name := f.typed(v), typeName(to)
	switch odd := isOdd(v.Type) || isOdd(to); {
	case code == lower.Bitcast && v.Type == ir.X86FP80:
		return "ir::resize<" + name + ">(ir::bitcast<u128>(" + x + "))"
	case code == lower.Bitcast && (v.Type.IsFloat() || to.IsFloat()):
		return "ir::bitcast<" + name + ">(" + x + ")"
	case code == lower.SIToFP:
		return cast(name, f.signed(v))
	case code == lower.UIToFP && odd:
		return cast(name, "ir::resize<u128>("+x+")")
	case (code == lower.FPToSI || code == lower.FPToUI) && (odd || to == ir.I1):
		return "ir::resize<" + name + ">(" + cast(map[lower.Code]string{lower.FPToSI: "i128", lower.FPToUI: "u128"}[code], x) + ")"
	case code == lower.FPToSI:
		return cast(signedName(to), x)
	case code == lower.SExt && v.Type == ir.I1 && odd:
		return "ir::sext<" + name + ">(u8(" + f.signed(v) + "))"
	case code == lower.SExt && odd:
		return "ir::sext<" + name + ">(" + x + ")"
	case code == lower.SExt:
		return f.signed(v)
	case odd:
		return "ir::resize<" + name + ">(" + x + ")"
	case to == ir.I1:
		return x + " & 1"
	case code == lower.ZExt:
		return x
	}
	return cast(name, x)
}

var mathNames = map[lower.Code]string{
	lower.FRem: "fmod", lower.FTrunc: "trunc", lower.RoundEven: "nearbyint", lower.MinNum: "fmin", lower.MaxNum: "fmax",
}

// wide returns a float, with a half as a double: that has so many more digits that rounding twice does no harm.
func (f *function) wide(v lower.Value) string {
	if v.Type == ir.Half {
		return cast("double", f.plain(v))
	}
	return f.plain(v)
}

func (f *function) float(code lower.Code, a []lower.Value) string {
	args := f.list(a, f.wide)
	if code == lower.FNeg && a[0].Kind != lower.InReg {
		return "-(" + f.plain(a[0]) + ")"
	} else if code == lower.FNeg {
		return "-" + f.plain(a[0])
	} else if operators[code] != "" {
		return args[0] + " " + operators[code] + " " + args[1]
	}
	name, ok := mathNames[code]
	if !ok {
		name = code.String()
	}
	suffix := map[*ir.Type]string{ir.Float: "f", ir.X86FP80: "l", ir.FP128: "f128"}[a[0].Type]
	if code == lower.FRem && a[0].Type == ir.FP128 {
		return "ir::fmodf128(" + strings.Join(args, ", ") + ")"
	}
	return "__builtin_" + name + suffix + "(" + strings.Join(args, ", ") + ")"
}

func (f *function) compareFloats(pred ir.Predicate, a, b lower.Value) string {
	x, y := f.wide(a), f.wide(b)
	switch {
	case relations[pred] != "":
		return x + " " + relations[pred] + " " + y
	case pred == ir.FloatFalse:
		return "false"
	case pred == ir.FloatUNO:
		return "__builtin_isunordered(" + x + ", " + y + ")"
	case pred == ir.FloatONE:
		return "__builtin_islessgreater(" + x + ", " + y + ")"
	}
	return "!(" + f.compareFloats(pred.Inverse(), a, b) + ")"
}

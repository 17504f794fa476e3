package lower

import (
	"math"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// Format returns the encoding of a scalar float type.
func Format(t *ir.Type) softfloat.Format {
	switch t.Kind {
	case ir.HalfKind:
		return softfloat.Half
	case ir.BFloatKind:
		return softfloat.BFloat
	case ir.FloatKind:
		return softfloat.Single
	case ir.X86FP80Kind:
		return softfloat.X87
	case ir.FP128Kind:
		return softfloat.Quad
	}
	return softfloat.Double
}

func evalFloat(op *Op, result []uint64, args [][]uint64) Outcome {
	var in [3]softfloat.Bits
	for i, arg := range args {
		if in[i].Lo = arg[0]; len(arg) > 1 {
			in[i].Hi = arg[1]
		}
	}
	from, to := Format(op.Args[0].Type), Format(op.Type)
	var r softfloat.Bits
	poison := false
	switch op.Code {
	case FPToUI, FPToSI:
		return floatToInt(op, result, from, in[0])
	case UIToFP, SIToFP:
		r, poison = intToFloat(op, to, args[0])
	case FCmp:
		r.Lo = bit(uint8(op.Pred)&uint8(from.Compare(in[0], in[1])) != 0)
	case FConvert:
		r = from.Convert(in[0], to)
	default:
		r = floatArithmetic(op.Code, from, in[0], in[1], in[2])
	}
	if op.Flags&(ir.FlagNNaN|ir.FlagNInf) != 0 && op.Args[0].Type.IsFloat() {
		poison = op.Code != FCmp && isExcluded(op.Flags, to, r)
		for _, x := range in[:len(args)] {
			poison = poison || isExcluded(op.Flags, from, x)
		}
	}
	if result[0] = r.Lo; len(result) > 1 {
		result[1] = r.Hi
	}
	return poisonIf(poison)
}

// isExcluded reports whether x is what the fast-math flags promise it is not.
func isExcluded(flags ir.Flags, f softfloat.Format, x softfloat.Bits) bool {
	class := f.Classify(x)
	return class == softfloat.NaN && flags.Has(ir.FlagNNaN) || class == softfloat.Infinite && flags.Has(ir.FlagNInf)
}

func floatToInt(op *Op, result []uint64, f softfloat.Format, x softfloat.Bits) Outcome {
	width := op.Type.Bits
	if n, ok := f.Int64(x); ok && width <= 64 {
		result[0] = uint64(n) & WordMask(op.Type, 0)
		if op.Code == FPToSI {
			return poisonIf(signExtend(result[0], width) != n)
		}
		return poisonIf(n < 0 || result[0] != uint64(n))
	}
	n := f.Int(x)
	if n == nil || op.Code == FPToSI && !ir.FitsSigned(n, width) || op.Code == FPToUI && !ir.FitsUnsigned(n, width) {
		setBig(result, op.Type, powerOfTwo(width-1))
		return Poisoned
	}
	setBig(result, op.Type, n)
	return Defined
}

func intToFloat(op *Op, f softfloat.Format, words []uint64) (r softfloat.Bits, poison bool) {
	width := op.Args[0].Type.Bits
	poison = op.Flags.Has(ir.FlagNNeg) && words[len(words)-1]>>((width-1)%64) != 0
	switch {
	case width <= 64 && op.Code == SIToFP:
		return f.FromInt64(signExtend(words[0], width)), poison
	case width <= 64:
		return f.FromUint64(words[0]), poison
	case op.Code == SIToFP:
		return f.FromInt(signedBig(words, width)), poison
	}
	return f.FromInt(unsignedBig(words)), poison
}

var roundingModes = [...]softfloat.Mode{softfloat.Down, softfloat.Up, softfloat.TowardZero, softfloat.NearestAway, softfloat.NearestEven}

func floatArithmetic(code Code, f softfloat.Format, a, b, c softfloat.Bits) softfloat.Bits {
	switch code {
	case FAdd:
		return f.Add(a, b)
	case FSub:
		return f.Sub(a, b)
	case FMul:
		return f.Mul(a, b)
	case FDiv:
		return f.Div(a, b)
	case FRem:
		return f.Rem(a, b)
	case FNeg:
		return f.Neg(a)
	case FAbs:
		return f.Abs(a)
	case Sqrt:
		return f.Sqrt(a)
	case CopySign:
		return f.CopySign(a, b)
	case MinNum, MaxNum:
		if order := f.Compare(b, a); f.IsNaN(a) || code == MinNum && order == softfloat.Less || code == MaxNum && order == softfloat.Greater {
			return b
		}
		return a
	case FMA:
		if f == softfloat.Double {
			return softfloat.Bits{Lo: math.Float64bits(math.FMA(f.Float64(a), f.Float64(b), f.Float64(c)))}
		}
		return f.FMA(a, b, c)
	}
	return f.Round(a, roundingModes[code-Floor])
}

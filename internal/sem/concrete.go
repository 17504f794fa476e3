package sem

import (
	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// Concrete is the domain of plain numbers. It cannot evaluate an operation that [Operation.CallsLibrary].
type Concrete struct {
	// Pick makes each choice that matters. If it is nil or declines, the result is the usual one.
	Pick func(kind Choice, width int) (BitVec, bool)
}

// Const implements [Domain].
func (Concrete) Const(v BitVec) BitVec { return v }

// Known implements [Domain].
func (Concrete) Known(a BitVec) (BitVec, bool) { return a, true }

// Binary implements [Domain].
func (Concrete) Binary(op ir.Opcode, a, b BitVec) (r BitVec) {
	switch op {
	case ir.OpAdd:
		r = a.Add(b)
	case ir.OpSub:
		r = a.Sub(b)
	case ir.OpMul:
		r = a.Mul(b)
	case ir.OpUDiv:
		r, _ = a.QuoRem(b)
	case ir.OpURem:
		_, r = a.QuoRem(b)
	case ir.OpSDiv:
		r, _ = a.SignedQuoRem(b)
	case ir.OpSRem:
		_, r = a.SignedQuoRem(b)
	case ir.OpShl:
		r = a.Shl(b.shiftCount())
	case ir.OpLShr:
		r = a.LShr(b.shiftCount())
	case ir.OpAShr:
		r = a.AShr(b.shiftCount())
	case ir.OpAnd:
		r = a.And(b)
	case ir.OpOr:
		r = a.Or(b)
	case ir.OpXor:
		r = a.Xor(b)
	}
	return r
}

// Compare implements [Domain].
func (Concrete) Compare(pred ir.Predicate, a, b BitVec) BitVec {
	switch pred {
	case ir.IntEQ:
		return Bool(a.Equal(b))
	case ir.IntULT:
		return Bool(a.Less(b))
	}
	return Bool(a.SignedLess(b))
}

// If implements [Domain].
func (Concrete) If(cond, a, b BitVec) BitVec {
	if cond.IsZero() {
		return b
	}
	return a
}

// Extract implements [Domain].
func (Concrete) Extract(a BitVec, low, width int) BitVec { return a.LShr(uint(low)).Resize(width) }

// Concat implements [Domain].
func (Concrete) Concat(high, low BitVec) BitVec {
	width := high.width + low.width
	return high.Resize(width).Shl(uint(low.width)).Or(low.Resize(width))
}

// Extend implements [Domain].
func (Concrete) Extend(a BitVec, width int, signed bool) BitVec {
	if signed {
		return a.SignExtend(width)
	}
	return a.Resize(width)
}

// Choose implements [Domain].
func (d Concrete) Choose(kind Choice, when BitVec, width int) (BitVec, bool) {
	if d.Pick == nil || when.IsZero() {
		return BitVec{}, false
	}
	return d.Pick(kind, width)
}

// Float implements [Domain].
func (Concrete) Float(op FloatOp, args []BitVec) BitVec {
	switch op.Kind {
	case FloatToSigned, FloatToUnsigned:
		return truncate(Format(op.From), args[0].Float(), op.To.Bits)
	case FloatExponent:
		_, exponent := Format(op.From).Frexp(args[0].Float())
		return Int(32, int64(exponent))
	}
	r := floatResult(op, args)
	return pair(op.To.Bits, r.Lo, r.Hi)
}

// truncate converts toward zero. A NaN or an infinity gives the least integer, as it does on x86.
func truncate(f softfloat.Format, x softfloat.Bits, width int) BitVec {
	small, ok := f.Int64(x)
	if ok {
		return Int(width, small)
	}
	n := f.Int(x)
	if n == nil || n.BitLen() > width {
		return Uint(width, 1).Shl(uint(width - 1))
	}
	return FromBig(width, n)
}

func floatResult(op FloatOp, args []BitVec) softfloat.Bits {
	f := Format(op.To).In(op.Rounding)
	a := args[0].Float()
	switch op.Kind {
	case FloatAdd:
		return f.Add(a, args[1].Float())
	case FloatSub:
		return f.Sub(a, args[1].Float())
	case FloatMul:
		return f.Mul(a, args[1].Float())
	case FloatDiv:
		return f.Div(a, args[1].Float())
	case FloatRem:
		return f.Rem(a, args[1].Float())
	case FloatSqrt:
		return f.Sqrt(a)
	case FloatFMA:
		return f.FMA(a, args[1].Float(), args[2].Float())
	case FloatRound:
		return f.Round(a, op.Rounding)
	case FloatConvert:
		return Format(op.From).Convert(a, f)
	case FloatScale:
		return f.Ldexp(a, int(int32(args[1].lo)))
	case FloatFromSigned:
		if args[0].width <= 64 {
			return f.FromInt64(int64(args[0].SignExtend(64).lo))
		}
		return f.FromInt(args[0].SignedBig())
	case FloatFromUnsigned:
		if args[0].width <= 64 {
			return f.FromUint64(args[0].lo)
		}
		return f.FromInt(args[0].Big())
	}
	panic("sem: only the C library can compute " + op.Name)
}

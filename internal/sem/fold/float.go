package fold

import (
	"math/big"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// format returns the encoding of t. ppc_fp128 has none, and is never folded.
func format(t *ir.Type) (f softfloat.Format, ok bool) {
	switch t.Kind {
	case ir.HalfKind:
		return softfloat.Half, true
	case ir.BFloatKind:
		return softfloat.BFloat, true
	case ir.FloatKind:
		return softfloat.Single, true
	case ir.DoubleKind:
		return softfloat.Double, true
	case ir.X86FP80Kind:
		return softfloat.X87, true
	case ir.FP128Kind:
		return softfloat.Quad, true
	}
	return 0, false
}

// float folds an operation on floating-point numbers. For one with a single operand, b is a.
func float(in *ir.Instr, t *ir.Type, a, b *ir.Const) ir.Value {
	f, ok := format(a.Typ)
	if !ok {
		return nil
	}
	x, y := softfloat.Bits{Lo: a.Lo, Hi: a.Hi}, softfloat.Bits{Lo: b.Lo, Hi: b.Hi}
	switch {
	case in.Op == ir.OpBitCast:
		return fromBits(t, toBits(a))
	case forbids(in.Flags, f.Classify(x)) || forbids(in.Flags, f.Classify(y)):
		return ir.Poison(t)
	case in.Op == ir.OpFNeg:
		negated := f.Neg(x)
		return ir.NewFloatBits(t, negated.Lo, negated.Hi)
	case f.Classify(x) == softfloat.Subnormal || f.Classify(y) == softfloat.Subnormal:
		return nil // a function's "denormal-fp-math" may say that these count as zero
	}
	switch in.Op {
	case ir.OpFAdd:
		return rounded(in, t, f.Add(x, y))
	case ir.OpFSub:
		return rounded(in, t, f.Sub(x, y))
	case ir.OpFMul:
		return rounded(in, t, f.Mul(x, y))
	case ir.OpFDiv:
		return rounded(in, t, f.Div(x, y))
	case ir.OpFRem:
		return rounded(in, t, f.Rem(x, y))
	case ir.OpFCmp:
		return ir.NewBool(uint8(in.Pred)&uint8(f.Compare(x, y)) != 0)
	case ir.OpFPTrunc, ir.OpFPExt:
		if to, ok := format(t); ok {
			return rounded(in, t, f.Convert(x, to))
		}
	case ir.OpFPToUI:
		n := f.Int(x)
		return poisonIf(n == nil || !ir.FitsUnsigned(n, t.Bits), t, n)
	case ir.OpFPToSI:
		n := f.Int(x)
		return poisonIf(n == nil || !ir.FitsSigned(n, t.Bits), t, n)
	}
	return nil
}

// forbids reports whether fast-math flags make a number of the class poison.
func forbids(flags ir.Flags, class softfloat.Class) bool {
	return flags.Has(ir.FlagNNaN) && class == softfloat.NaN || flags.Has(ir.FlagNInf) && class == softfloat.Infinite
}

// rounded returns the result of arithmetic as a constant, unless it is a NaN, whose bits are the target's to choose.
func rounded(in *ir.Instr, t *ir.Type, x softfloat.Bits) ir.Value {
	f, _ := format(t)
	switch class := f.Classify(x); {
	case forbids(in.Flags, class):
		return ir.Poison(t)
	case class == softfloat.NaN:
		return nil
	}
	return ir.NewFloatBits(t, x.Lo, x.Hi)
}

func floatFromInt(t *ir.Type, n *big.Int) ir.Value {
	f, ok := format(t)
	if !ok {
		return nil
	}
	x := f.FromInt(n)
	return ir.NewFloatBits(t, x.Lo, x.Hi)
}

func toBits(c *ir.Const) *big.Int {
	n := new(big.Int).SetUint64(c.Hi)
	return n.Or(n.Lsh(n, 64), new(big.Int).SetUint64(c.Lo))
}

// fromBits returns the integer or float whose bits are n, which is not negative.
func fromBits(t *ir.Type, n *big.Int) ir.Value {
	if t.IsInt() {
		return ir.NewBigInt(t, n)
	}
	if _, ok := format(t); !ok {
		return nil
	}
	return ir.NewFloatBits(t, ir.NewBigInt(ir.I64, n).Lo, new(big.Int).Rsh(n, 64).Uint64())
}

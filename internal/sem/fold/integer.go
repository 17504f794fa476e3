package fold

import (
	"math/big"
	"math/bits"

	"irlab/internal/ir"
)

func isDivision(op ir.Opcode) bool { return op >= ir.OpUDiv && op <= ir.OpSRem }

// mayTrap reports whether dividing the constant a by the constant b may be undefined behaviour.
func mayTrap(op ir.Opcode, a, b ir.Value) bool {
	if !isKind(b, ir.ConstInt) || b.(*ir.Const).IsZero() {
		return true
	}
	if n, _ := ir.IntValue(b); n != -1 || op == ir.OpUDiv || op == ir.OpURem {
		return false
	}
	return !isKind(a, ir.ConstInt) || isLeast(a.(*ir.Const))
}

// isLeast reports whether c is the most negative number of its type.
func isLeast(c *ir.Const) bool {
	return int(c.Unsigned().TrailingZeroBits()) == c.Typ.Bits-1 && !c.IsZero()
}

// poisonIf returns n as a constant of type t, or poison if a flag's promise is broken.
func poisonIf(broken bool, t *ir.Type, n *big.Int) ir.Value {
	if broken {
		return ir.Poison(t)
	}
	return ir.NewBigInt(t, n)
}

// wrap returns the result of an operation, given what it comes to with no limit on width when the
// operands are read as unsigned and as signed.
func wrap(flags ir.Flags, t *ir.Type, unsigned, signed *big.Int) ir.Value {
	broken := flags.Has(ir.FlagNUW) && !ir.FitsUnsigned(unsigned, t.Bits) || flags.Has(ir.FlagNSW) && !ir.FitsSigned(signed, t.Bits)
	return poisonIf(broken, t, unsigned)
}

// integer folds an operation on integers. For one with a single operand, b is a.
func integer(in *ir.Instr, t *ir.Type, a, b *ir.Const) ir.Value {
	ua, ub, sa, sb := a.Unsigned(), b.Unsigned(), a.Signed(), b.Signed()
	exact := in.Flags.Has(ir.FlagExact)
	switch in.Op {
	case ir.OpAdd:
		return wrap(in.Flags, t, ua.Add(ua, ub), sa.Add(sa, sb))
	case ir.OpSub:
		return wrap(in.Flags, t, ua.Sub(ua, ub), sa.Sub(sa, sb))
	case ir.OpMul:
		return wrap(in.Flags, t, ua.Mul(ua, ub), sa.Mul(sa, sb))
	case ir.OpUDiv:
		quotient, rest := ua.QuoRem(ua, ub, new(big.Int))
		return poisonIf(exact && rest.Sign() != 0, t, quotient)
	case ir.OpSDiv:
		quotient, rest := sa.QuoRem(sa, sb, new(big.Int))
		return poisonIf(exact && rest.Sign() != 0, t, quotient)
	case ir.OpURem:
		return ir.NewBigInt(t, ua.Rem(ua, ub))
	case ir.OpSRem:
		return ir.NewBigInt(t, sa.Rem(sa, sb))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return shift(in, a, ub)
	case ir.OpAnd:
		return ir.NewBigInt(t, ua.And(ua, ub))
	case ir.OpOr:
		return poisonIf(in.Flags.Has(ir.FlagDisjoint) && sa.And(ua, ub).Sign() != 0, t, ua.Or(ua, ub))
	case ir.OpXor:
		return ir.NewBigInt(t, ua.Xor(ua, ub))
	case ir.OpICmp:
		if in.Flags.Has(ir.FlagSameSign) && (sa.Sign() < 0) != (sb.Sign() < 0) {
			return ir.Poison(t)
		}
		if in.Pred.IsSigned() {
			return ir.NewBool(holds(in.Pred, sa.Cmp(sb)))
		}
		return ir.NewBool(holds(in.Pred, ua.Cmp(ub)))
	}
	return castInteger(in, t, a)
}

func shift(in *ir.Instr, a *ir.Const, amount *big.Int) ir.Value {
	t := a.Typ
	if !amount.IsUint64() || amount.Uint64() >= uint64(t.Bits) {
		return ir.Poison(t)
	}
	n, unsigned, signed := uint(amount.Uint64()), a.Unsigned(), a.Signed()
	if in.Op == ir.OpShl {
		return wrap(in.Flags, t, unsigned.Lsh(unsigned, n), signed.Lsh(signed, n))
	}
	lost := in.Flags.Has(ir.FlagExact) && !a.IsZero() && unsigned.TrailingZeroBits() < n
	if in.Op == ir.OpAShr {
		return poisonIf(lost, t, signed.Rsh(signed, n))
	}
	return poisonIf(lost, t, unsigned.Rsh(unsigned, n))
}

// holds reports whether an icmp predicate is true of operands whose order is negative, zero or positive.
func holds(p ir.Predicate, order int) bool {
	switch p {
	case ir.IntEQ:
		return order == 0
	case ir.IntUGT, ir.IntSGT:
		return order > 0
	case ir.IntULT, ir.IntSLT:
		return order < 0
	}
	return !holds(p.Inverse(), order)
}

func castInteger(in *ir.Instr, t *ir.Type, a *ir.Const) ir.Value {
	if in.Flags.Has(ir.FlagNNeg) && a.Signed().Sign() < 0 {
		return ir.Poison(t)
	}
	switch in.Op {
	case ir.OpTrunc, ir.OpZExt:
		return wrap(in.Flags, t, a.Unsigned(), a.Signed())
	case ir.OpSExt:
		return ir.NewBigInt(t, a.Signed())
	case ir.OpUIToFP:
		return floatFromInt(t, a.Unsigned())
	case ir.OpSIToFP:
		return floatFromInt(t, a.Signed())
	case ir.OpBitCast:
		return fromBits(t, a.Unsigned())
	case ir.OpIntToPtr:
		if a.IsZero() && t == ir.Ptr {
			return ir.Zero(t)
		}
	}
	return nil
}

// intrinsic folds a call of one of the intrinsics on scalar integers.
func intrinsic(in *ir.Instr, args []ir.Value) ir.Value {
	for _, v := range args {
		if !isKind(v, ir.ConstInt) || v.Type().Bits > 64 {
			return nil
		}
	}
	if len(args) == 0 || in.Type() != args[0].Type() {
		return nil
	}
	t, a, b := in.Type(), args[0].(*ir.Const), args[len(args)-1].(*ir.Const)
	pick := func(first bool) ir.Value {
		if first {
			return a
		}
		return b
	}
	switch {
	case in.CallsIntrinsic("llvm.smax"):
		return pick(a.Signed().Cmp(b.Signed()) > 0)
	case in.CallsIntrinsic("llvm.smin"):
		return pick(a.Signed().Cmp(b.Signed()) < 0)
	case in.CallsIntrinsic("llvm.umax"):
		return pick(a.Lo > b.Lo)
	case in.CallsIntrinsic("llvm.umin"):
		return pick(a.Lo < b.Lo)
	case in.CallsIntrinsic("llvm.abs"):
		return poisonIf(!b.IsZero() && isLeast(a), t, new(big.Int).Abs(a.Signed()))
	case in.CallsIntrinsic("llvm.ctpop"):
		return ir.NewInt(t, int64(bits.OnesCount64(a.Lo)))
	case in.CallsIntrinsic("llvm.ctlz"):
		return poisonIf(!b.IsZero() && a.IsZero(), t, big.NewInt(int64(t.Bits-bits.Len64(a.Lo))))
	case in.CallsIntrinsic("llvm.cttz"):
		return poisonIf(!b.IsZero() && a.IsZero(), t, big.NewInt(int64(min(bits.TrailingZeros64(a.Lo), t.Bits))))
	case in.CallsIntrinsic("llvm.bswap"):
		return ir.NewInt(t, int64(bits.ReverseBytes64(a.Lo)>>(64-t.Bits)))
	}
	return nil
}

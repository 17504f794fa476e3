package fold

import "irlab/internal/ir"

// Simplify returns an existing value, or a constant, that can stand for in, with the rule that says
// so. It returns nil if it knows none. The value is an operand of in or a constant, so it dominates
// in. Phis are not simplified.
func Simplify(layout *ir.Layout, in *ir.Instr) (v ir.Value, rule string) {
	if v := Instr(layout, in, in.Operands()); v != nil {
		if in.Op == ir.OpLoad {
			return v, "it reads a constant global"
		}
		return v, "its operands are constants"
	}
	switch {
	case in.Op == ir.OpSelect:
		return simplifySelect(in)
	case in.Op == ir.OpGEP && in.Type() == in.Operand(0).Type():
		for _, index := range in.Operands()[1:] {
			if !isInt(index, 0) {
				return nil, ""
			}
		}
		return in.Operand(0), "every index is 0"
	case in.Op == ir.OpBitCast && in.Type() == in.Operand(0).Type():
		return in.Operand(0), "it casts to the same type"
	case in.Op == ir.OpICmp && in.Type() == ir.I1 && in.Operand(0) == in.Operand(1):
		return ir.NewBool(holds(in.Pred, 0)), "it compares a value with itself"
	case in.Op.Info().Form == ir.FormBinary && in.Type().IsInt():
		v, rule = identity(in, in.Operand(0), in.Operand(1))
		if v == nil && in.Op.Info().Commutative {
			return identity(in, in.Operand(1), in.Operand(0))
		}
	}
	return v, rule
}

func simplifySelect(in *ir.Instr) (ir.Value, string) {
	if isKind(in.Operand(0), ir.ConstInt) {
		return picked(in.Operands()), "its condition is a constant"
	}
	if ir.SameValue(in.Operand(1), in.Operand(2)) {
		return in.Operand(1), "both choices are the same"
	}
	return nil, ""
}

func isInt(v ir.Value, want int64) bool {
	n, ok := ir.IntValue(v)
	return ok && n == want
}

// identity applies the rules of integer algebra to "x op y".
func identity(in *ir.Instr, x, y ir.Value) (ir.Value, string) {
	switch op := in.Op; {
	case isInt(y, 0) && (op == ir.OpMul || op == ir.OpAnd):
		return y, op.String() + " with 0 gives 0"
	case isInt(y, 0) && (op < ir.OpUDiv || op > ir.OpSRem):
		return x, op.String() + " with 0 changes nothing"
	case isInt(y, 1) && (op == ir.OpMul || op == ir.OpUDiv || op == ir.OpSDiv):
		return x, op.String() + " by 1 changes nothing"
	case isInt(y, -1) && op == ir.OpAnd:
		return x, "and with all ones changes nothing"
	case isInt(y, -1) && op == ir.OpOr:
		return y, "or with all ones gives all ones"
	case x == y && (op == ir.OpAnd || op == ir.OpOr):
		return x, op.String() + " of a value with itself is that value"
	case x == y && (op == ir.OpSub || op == ir.OpXor):
		return ir.Zero(in.Type()), op.String() + " of a value with itself is 0"
	}
	return nil, ""
}

package instcombine

import (
	"math"
	"math/big"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/surgery"
)

// This file has the rewrites that a rule cannot say, since they are not about integers alone.

func (c *combiner) findOther(in *ir.Instr) *rewrite {
	if v, why := fold.Simplify(c.Module.Layout(), in); v != nil && !in.IsCall() {
		return existing(v, "%s", why)
	}
	switch in.Op {
	case ir.OpPhi:
		if v := surgery.SoleIncoming(c.cfg, in); v != nil {
			return existing(v, "every edge brings %s", v)
		}
		return c.truncateOnce(in)
	case ir.OpBr, ir.OpSelect:
		return dropNot(in)
	case ir.OpICmp:
		if r := compareWithoutOffset(in); r != nil {
			return r
		}
	case ir.OpSwitch:
		return narrowSwitch(in)
	case ir.OpFMul, ir.OpFAdd:
		if r := simplifyFloat(in); r != nil {
			return r
		}
	case ir.OpGEP:
		return c.mergeAddresses(in)
	case ir.OpExtractValue:
		return extractInserted(in)
	}
	return constantLast(in)
}

func existing(v ir.Value, format string, args ...any) *rewrite {
	return &rewrite{value: v, counter: countOther, why: words.Say(format, args...)}
}

func fresh(in *ir.Instr, format string, args ...any) *rewrite {
	return &rewrite{value: in, made: []*ir.Instr{in}, counter: countOther, why: words.Say(format, args...)}
}

// constantLast puts a constant operand on the right, where the other passes look for it.
func constantLast(in *ir.Instr) *rewrite {
	compares := in.Op.Info().Form == ir.FormCompare
	if !compares && !in.Op.Info().Commutative || !ir.IsConstant(in.Operand(0)) || ir.IsConstant(in.Operand(1)) {
		return nil
	}
	swapped := in.Clone(in.Operand(1), in.Operand(0))
	if compares {
		swapped.Pred = in.Pred.Swapped()
	}
	return fresh(swapped, "a constant goes on the right, so that equal computations look alike")
}

// truncateOnce turns a phi of truncs and constants into the trunc of a phi. At a loop's exit, that
// takes the truncs out of the loop.
func (c *combiner) truncateOnce(phi *ir.Instr) *rewrite {
	if l := c.cfg.Loops().Of(phi.Block()); l != nil && l.Header == phi.Block() || phi.Block().FirstNonPhi().IsPad() {
		return nil
	}
	var wide *ir.Type
	entries := slices.Clone(phi.Operands())
	for i := 0; i < len(entries); i += 2 {
		if n, ok := entries[i].(*ir.Const); ok && n.Kind == ir.ConstInt {
			continue
		}
		trunc, ok := entries[i].(*ir.Instr)
		if !ok || trunc.Op != ir.OpTrunc || wide != nil && wide != trunc.Operand(0).Type() ||
			slices.ContainsFunc(trunc.Uses(), func(u ir.Use) bool { return u.User != phi }) {
			return nil
		}
		entries[i] = trunc.Operand(0)
		wide = entries[i].Type()
	}
	if wide == nil {
		return nil
	}
	for i, v := range entries {
		if n, ok := v.(*ir.Const); ok && n.Typ == phi.Type() {
			entries[i] = ir.NewBigInt(wide, n.Signed())
		}
	}
	joined := ir.NewInstr(ir.OpPhi, wide, entries...)
	r := fresh(ir.NewInstr(ir.OpTrunc, phi.Type(), joined), "each edge brings a trunc or a constant, so one trunc after the phi will do")
	r.made = slices.Insert(r.made, 0, joined)
	return r
}

// dropNot swaps the arms of a branch or select on the negation of a condition.
func dropNot(in *ir.Instr) *rewrite {
	not, ok := in.Operand(0).(*ir.Instr)
	if !ok || not.Op != ir.OpXor || !ir.SameValue(not.Operand(1), ir.NewBool(true)) {
		return nil
	}
	swapped := in.Clone(not.Operand(0), in.Operand(2), in.Operand(1))
	swapped.Meta = in.Meta.Keep(func(kind string) bool { return kind != "prof" }) // the weights are by arm
	return fresh(swapped, "%s only negates %s, so the arms can change places instead", not, not.Operand(0))
}

// compareWithoutOffset turns "x + 3 < 7" into "x < 4". It is no rule, since it must ask whether the sum has
// other uses: if that is a counter's next value, the loop passes want the test to stay on it.
func compareWithoutOffset(test *ir.Instr) *rewrite {
	sum, ok := test.Operand(0).(*ir.Instr)
	if !ok || sum.Op != ir.OpAdd || len(sum.Uses()) > 1 {
		return nil
	}
	offset, _ := sum.Operand(1).(*ir.Const)
	bound, _ := test.Operand(1).(*ir.Const)
	if offset == nil || bound == nil || offset.Kind != ir.ConstInt || bound.Kind != ir.ConstInt {
		return nil
	}
	difference := new(big.Int).Sub(bound.Signed(), offset.Signed())
	keepsOrder := test.Pred.IsSigned() && sum.Flags.Has(ir.FlagNSW) && ir.FitsSigned(difference, sum.Type().Bits)
	if !keepsOrder && test.Pred != ir.IntEQ && test.Pred != ir.IntNE {
		return nil
	}
	moved := test.Clone(sum.Operand(0), ir.NewBigInt(sum.Type(), difference))
	moved.Flags = 0
	return fresh(moved, "the %s can be taken from both sides", offset)
}

// narrowSwitch switches on a value itself and not on its extension, if all the cases fit its type.
func narrowSwitch(in *ir.Instr) *rewrite {
	wide, ok := in.Operand(0).(*ir.Instr)
	if !ok || wide.Op != ir.OpZExt && wide.Op != ir.OpSExt {
		return nil
	}
	operands := slices.Clone(in.Operands())
	operands[0] = wide.Operand(0)
	narrow := operands[0].Type()
	for i := 2; i < len(operands); i += 2 {
		n := operands[i].(*ir.Const)
		if wide.Op == ir.OpZExt && !ir.FitsUnsigned(n.Unsigned(), narrow.Bits) || wide.Op == ir.OpSExt && !ir.FitsSigned(n.Signed(), narrow.Bits) {
			return nil
		}
		operands[i] = ir.NewBigInt(narrow, n.Unsigned())
	}
	return fresh(in.Clone(operands...), "every case fits an %s, so %s need not be extended", narrow, operands[0])
}

// simplifyFloat has the few rewrites of floats that change no number. Most laws of algebra do, by rounding.
func simplifyFloat(in *ir.Instr) *rewrite {
	for side := range 2 {
		x, y := in.Operand(side), in.Operand(1-side)
		negation, _ := y.(*ir.Instr)
		switch {
		case in.Op == ir.OpFMul && isFloat(y, 1):
			return existing(x, "multiplying by 1 changes nothing")
		case in.Op == ir.OpFMul && isFloat(y, -1):
			return fresh(ir.NewInstr(ir.OpFNeg, in.Type(), x), "multiplying by -1 only changes the sign")
		case in.Op == ir.OpFAdd && negation != nil && negation.Op == ir.OpFNeg:
			difference := ir.NewInstr(ir.OpFSub, in.Type(), x, negation.Operand(0))
			difference.Flags = in.Flags
			return fresh(difference, "adding a negation is subtracting")
		}
	}
	return nil
}

func isFloat(v ir.Value, n float32) bool {
	return ir.SameValue(v, ir.NewFloatBits(ir.Double, math.Float64bits(float64(n)), 0)) ||
		ir.SameValue(v, ir.NewFloatBits(ir.Float, uint64(math.Float32bits(n)), 0))
}

// mergeAddresses makes one getelementptr of two.
func (c *combiner) mergeAddresses(outer *ir.Instr) *rewrite {
	inner, ok := outer.Operand(0).(*ir.Instr)
	if !ok || inner.Op != ir.OpGEP || !outer.Type().IsPtr() {
		return nil
	}
	layout := c.Module.Layout()
	first, firstIsConstant := pointer.Step(layout, inner)
	second, secondIsConstant := pointer.Step(layout, outer)
	var merged *ir.Instr
	switch {
	case firstIsConstant && secondIsConstant && layout.IndexBits(outer.Type()) == 64:
		merged = ir.NewInstr(ir.OpGEP, outer.Type(), inner.Operand(0), ir.NewInt(ir.I64, first+second))
		merged.Elem = ir.I8
	case c.Option(MergeAddresses) && len(inner.Uses()) == 1 && inner.Block() == outer.Block() && continues(outer, inner):
		merged = ir.NewInstr(ir.OpGEP, outer.Type(), slices.Concat(inner.Operands(), outer.Operands()[2:])...)
		merged.Elem = inner.Elem
	default:
		return nil
	}
	// If both steps stay in the object, so does their sum. No other flag is sure to carry over.
	merged.Flags = outer.Flags & inner.Flags & ir.FlagInBounds
	return fresh(merged, "it goes on from %s, so one getelementptr can take both steps", inner)
}

// continues reports whether outer picks a part of the very thing that inner points to.
func continues(outer, inner *ir.Instr) bool {
	if len(outer.Operands()) < 2 || len(inner.Operands()) < 2 {
		return false
	}
	index, isConstant := ir.IntValue(outer.Operand(1))
	return isConstant && index == 0 && ir.IndexedType(inner.Elem, inner.Operands()[1:]) == outer.Elem
}

// extractInserted looks for the member that an extractvalue wants among the insertvalues behind it.
func extractInserted(extract *ir.Instr) *rewrite {
	insert, ok := extract.Operand(0).(*ir.Instr)
	if !ok || insert.Op != ir.OpInsertValue {
		return nil
	}
	wanted, inserted := extract.More().Indices, insert.More().Indices
	common := min(len(wanted), len(inserted))
	switch {
	case slices.Equal(wanted, inserted):
		return existing(insert.Operand(1), "%s has just put %s there", insert, insert.Operand(1))
	case !slices.Equal(wanted[:common], inserted[:common]):
		return fresh(extract.Clone(insert.Operand(0)), "%s changes another member", insert)
	}
	return nil
}

// Package fold works out the results of instructions before they run.
//
// Every answer is one that the Language Reference allows, since the values come from package sem.
// Poison is folded exactly: an operation whose flags do not hold gives poison. What is undefined
// behaviour, such as a division by zero, is never folded, so that a run can still report it. Nor is
// what has more than one allowed answer, such as arithmetic on undef or with a NaN as its result.
package fold

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// Past these sizes a folded constant would cost more than the instruction that it replaces.
const (
	maxMembers = 256
	maxBits    = 1 << 12
)

// Instr returns the constant that in gives when its operands are the given ones, or nil if they
// are not all constants or the result cannot be told. Loads from constant globals and calls of
// intrinsics are folded too.
func Instr(layout *ir.Layout, in *ir.Instr, operands []ir.Value) ir.Value {
	for _, v := range operands {
		if !ir.IsConstant(v) {
			return nil
		}
	}
	// These may work on addresses, which are not numbers until the program is loaded.
	switch {
	case in.Op == ir.OpLoad && in.IsSimpleAccess():
		return load(layout, operands[0], in.Type())
	case in.Op == ir.OpGEP:
		return address(in, operands)
	case in.Op == ir.OpFreeze && isPlain(operands[0]):
		return operands[0]
	case in.Op == ir.OpSelect && isKind(operands[0], ir.ConstInt) && in.Flags == 0:
		return picked(operands)
	case in.Op == ir.OpExtractValue:
		return extract(operands[0], in.More().Indices)
	case in.Op == ir.OpInsertValue:
		return insert(operands[0], operands[1], in.More().Indices)
	case in.Op == ir.OpICmp && operands[0].Type().IsPtr() && !slices.ContainsFunc(operands, IsPoison):
		return comparePointers(layout, in, operands[0], operands[1])
	}
	return compute(layout, in.Clone(operands...))
}

// compute folds an operation on numbers.
func compute(layout *ir.Layout, in *ir.Instr) ir.Value {
	op, operands := sem.Of(in)
	if op == nil || op.CallsLibrary() || op.Constrained || op.Name == "llvm.objectsize" || !isSmall(op.Result) || op.Result == ir.Void {
		return nil
	}
	args := make([][]sem.Value[sem.BitVec], len(operands))
	for i, v := range operands {
		ok := isSmall(v.Type())
		if ok {
			args[i], ok = appendScalars(nil, layout, v)
		}
		if !ok {
			return nil
		}
	}
	// Under nsz the usual sign of a zero is as good as any. Every other choice is left to the run.
	open := false
	e := sem.NewEvaluator(sem.Concrete{Pick: func(kind sem.Choice, _ int) (sem.BitVec, bool) {
		open = open || kind != sem.ZeroSign
		return sem.BitVec{}, false
	}}, layout)
	results := e.Eval(op, args...)
	allPoison := !slices.ContainsFunc(results, func(v sem.Value[sem.BitVec]) bool { return v.Poison.IsZero() })
	switch {
	case len(e.Undefined) > 0:
		return nil
	case allPoison:
		return ir.Poison(op.Result)
	case open || readsSubnormal(op, args):
		return nil
	}
	return constant(op.Result, &results)
}

func isSmall(t *ir.Type) bool {
	return sem.NumScalars(t) <= maxMembers && !slices.ContainsFunc(sem.Scalars(t), func(s *ir.Type) bool { return s.Bits > maxBits })
}

// appendScalars adds the scalars of a constant, unless one of them is undef or an address.
func appendScalars(scalars []sem.Value[sem.BitVec], layout *ir.Layout, v ir.Value) (_ []sem.Value[sem.BitVec], ok bool) {
	c, ok := v.(*ir.Const)
	switch {
	case !ok:
		return nil, false
	case c.Typ.IsVector() || c.Typ.IsAggregate():
		for i := uint64(0); i < min(c.Typ.Count(), maxMembers) && ok; i++ {
			scalars, ok = appendScalars(scalars, layout, c.Member(i))
		}
		return scalars, ok
	case c.Kind == ir.ConstInt, c.Kind == ir.ConstFloat:
		return append(scalars, sem.Value[sem.BitVec]{Bits: sem.FromConst(c), Poison: sem.Bool(false)}), true
	case c.Kind == ir.ConstPoison, c.Kind == ir.ConstNull && c.Typ == ir.Ptr:
		zero := sem.Uint(int(layout.Bits(c.Typ)), 0)
		return append(scalars, sem.Value[sem.BitVec]{Bits: zero, Poison: sem.Bool(c.Kind == ir.ConstPoison)}), true
	}
	return nil, false
}

// readsSubnormal reports whether arithmetic is done on a subnormal number, which a function's
// "denormal-fp-math" may say counts as zero.
func readsSubnormal(op *sem.Operation, args [][]sem.Value[sem.BitVec]) bool {
	if op.Name == "bitcast" || op.Name == "fneg" || op.MovesLanes() {
		return false
	}
	for i, t := range op.Operands {
		for _, v := range args[i] {
			if t.Scalar().IsFloat() && sem.Format(t.Scalar()).Classify(v.Bits.Float()) == softfloat.Subnormal {
				return true
			}
		}
	}
	return false
}

// constant makes a value of type t from the front of some scalars, or nil if that takes an address.
func constant(t *ir.Type, scalars *[]sem.Value[sem.BitVec]) ir.Value {
	if t.IsVector() || t.IsAggregate() {
		return build(t, func(i uint64) ir.Value { return constant(t.Member(i), scalars) })
	}
	v := (*scalars)[0]
	*scalars = (*scalars)[1:]
	switch {
	case !v.Poison.IsZero():
		return ir.Poison(t)
	case !t.IsPtr():
		return v.Bits.Const(t)
	case t == ir.Ptr && v.Bits.IsZero():
		return ir.Zero(t)
	}
	return nil
}

// picked returns the arm of a select whose condition is a constant integer.
func picked(operands []ir.Value) ir.Value {
	if isInt(operands[0], 0) {
		return operands[2]
	}
	return operands[1]
}

// holds reports whether an icmp predicate is true of operands whose order is negative, zero or positive.
func holds(p ir.Predicate, order int) bool {
	compare := ir.NewInstr(ir.OpICmp, ir.I1, ir.NewInt(ir.I8, int64(1+order)), ir.NewInt(ir.I8, 1))
	compare.Pred = p
	return !isInt(compute(nil, compare), 0)
}

// IsPoison reports whether v is the constant poison.
func IsPoison(v ir.Value) bool { return isKind(v, ir.ConstPoison) }

// IsUndef reports whether v is the constant undef.
func IsUndef(v ir.Value) bool { return isKind(v, ir.ConstUndef) }

func isKind(v ir.Value, kind ir.ConstKind) bool {
	c, ok := v.(*ir.Const)
	return ok && c.Kind == kind
}

// isPlain reports whether no part of the constant v can be undef or poison.
func isPlain(v ir.Value) bool {
	c, ok := v.(*ir.Const)
	if !ok {
		return true
	}
	if c.Kind == ir.ConstUndef || c.Kind == ir.ConstPoison || c.Kind == ir.ConstExpr {
		return false
	}
	return !slices.ContainsFunc(c.Elems, func(e ir.Value) bool { return !isPlain(e) })
}

func member(v ir.Value, i uint64) ir.Value {
	if c, ok := v.(*ir.Const); ok {
		return c.Member(i)
	}
	return nil
}

// build makes an aggregate or vector of the members that at gives, or nil if any is nil.
func build(t *ir.Type, at func(i uint64) ir.Value) ir.Value {
	if t.Scalable || t.Count() > maxMembers {
		return nil
	}
	members := make([]ir.Value, t.Count())
	for i := range members {
		members[i] = at(uint64(i))
		if members[i] == nil {
			return nil
		}
	}
	c := &ir.Const{Kind: ir.ConstAggregate, Typ: t, Elems: members}
	if c.IsZero() {
		return ir.Zero(t)
	}
	return c
}

func extract(v ir.Value, indices []uint64) ir.Value {
	for _, i := range indices {
		v = member(v, i)
	}
	return v
}

func insert(into, v ir.Value, indices []uint64) ir.Value {
	if into == nil {
		return nil
	}
	if len(indices) == 0 {
		return v
	}
	return build(into.Type(), func(i uint64) ir.Value {
		if i == indices[0] {
			return insert(member(into, i), v, indices[1:])
		}
		return member(into, i)
	})
}

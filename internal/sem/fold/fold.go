// Package fold works out the results of instructions before they run.
//
// Every answer is one that the Language Reference allows. Poison is folded exactly: an operation
// whose flags do not hold gives poison. What is undefined behaviour, such as a division by zero, is
// never folded, so that a run can still report it. Nor is what has more than one allowed answer:
// arithmetic on undef, and arithmetic that gives a NaN.
package fold

import (
	"slices"

	"irlab/internal/ir"
)

// Past these sizes a folded constant would cost more than the instruction that it replaces.
const (
	maxMembers = 256
	maxBits    = 1 << 12
)

// Instr returns the constant that in gives when its operands are the given ones, or nil if they
// are not all constants or the result cannot be told. Loads from constant globals and calls of the
// integer intrinsics are folded too.
func Instr(layout *ir.Layout, in *ir.Instr, operands []ir.Value) ir.Value {
	for _, v := range operands {
		if !ir.IsConstant(v) {
			return nil
		}
	}
	switch in.Op {
	case ir.OpLoad:
		if in.IsSimpleAccess() {
			return load(layout, operands[0], in.Type())
		}
	case ir.OpGEP:
		return address(in, operands)
	case ir.OpFreeze:
		if isPlain(operands[0]) {
			return operands[0]
		}
	case ir.OpExtractValue:
		return extract(operands[0], in.More().Indices)
	case ir.OpInsertValue:
		return insert(operands[0], operands[1], in.More().Indices)
	case ir.OpExtractElement, ir.OpInsertElement:
		return element(in, operands)
	case ir.OpShuffleVector:
		return shuffle(in.Type(), operands)
	case ir.OpCall:
		return intrinsic(in, operands[1:1+len(in.Args())])
	default:
		return lanewise(layout, in, operands)
	}
	return nil
}

// lanewise folds the operations that treat each lane of a vector on its own.
func lanewise(layout *ir.Layout, in *ir.Instr, operands []ir.Value) ir.Value {
	form, t := in.Op.Info().Form, in.Type()
	if in.Op != ir.OpSelect && (form == ir.FormOwn || form == ir.FormCall) {
		return nil
	}
	if in.Op == ir.OpBitCast && operands[0].Type().Count() != t.Count() {
		return nil
	}
	if !t.IsVector() || !operands[0].Type().IsVector() {
		return scalar(layout, in, t, operands)
	}
	return build(t, func(i uint64) ir.Value {
		lane := make([]ir.Value, len(operands))
		for k, v := range operands {
			if lane[k] = member(v, i); lane[k] == nil {
				return nil
			}
		}
		return scalar(layout, in, t.Elem, lane)
	})
}

// scalar folds in for one lane, whose result has type t.
func scalar(layout *ir.Layout, in *ir.Instr, t *ir.Type, operands []ir.Value) ir.Value {
	if in.Op == ir.OpSelect {
		return choose(t, operands)
	}
	if isDivision(in.Op) && mayTrap(in.Op, operands[0], operands[1]) {
		return nil
	}
	if slices.ContainsFunc(operands, IsPoison) {
		return ir.Poison(t)
	}
	if in.Op == ir.OpICmp && operands[0].Type().IsPtr() {
		return comparePointers(layout, in, operands[0], operands[1])
	}
	a, aok := operands[0].(*ir.Const)
	b, bok := operands[len(operands)-1].(*ir.Const)
	switch {
	case !aok || !bok || a.Kind != b.Kind || a.Typ.Bits > maxBits || t.Bits > maxBits:
		return nil
	case a.Kind == ir.ConstInt:
		return integer(in, t, a, b)
	case a.Kind == ir.ConstFloat:
		return float(in, t, a, b)
	case a.Kind == ir.ConstNull && in.Op == ir.OpPtrToInt && a.Typ == ir.Ptr:
		return ir.Zero(t)
	}
	return nil
}

func choose(t *ir.Type, operands []ir.Value) ir.Value {
	if IsPoison(operands[0]) {
		return ir.Poison(t)
	}
	switch n, ok := ir.IntValue(operands[0]); {
	case !ok:
		return nil
	case n != 0:
		return operands[1]
	}
	return operands[2]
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
		if members[i] = at(uint64(i)); members[i] == nil {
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

// element folds extractelement and insertelement.
func element(in *ir.Instr, operands []ir.Value) ir.Value {
	vector, last := operands[0], operands[len(operands)-1]
	if IsPoison(last) {
		return ir.Poison(in.Type())
	}
	if !isKind(last, ir.ConstInt) || vector.Type().Scalable {
		return nil
	}
	index := last.(*ir.Const).Unsigned()
	switch {
	case !index.IsUint64() || index.Uint64() >= vector.Type().Len:
		return ir.Poison(in.Type())
	case in.Op == ir.OpExtractElement:
		return member(vector, index.Uint64())
	}
	return insert(vector, operands[1], []uint64{index.Uint64()})
}

func shuffle(t *ir.Type, operands []ir.Value) ir.Value {
	lanes := operands[0].Type().Len
	return build(t, func(i uint64) ir.Value {
		pick := member(operands[2], i)
		if IsPoison(pick) {
			return ir.Poison(t.Elem)
		}
		n, ok := ir.IntValue(pick)
		if !ok || n < 0 || uint64(n) >= 2*lanes {
			return nil
		}
		return member(operands[uint64(n)/lanes], uint64(n)%lanes)
	})
}

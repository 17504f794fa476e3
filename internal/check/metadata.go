package check

import (
	"cmp"
	"fmt"
	"slices"

	"irlab/internal/asm"
	"irlab/internal/ir"
)

// enforceMetadata spells out what the metadata of each load means, since the engine ignores it.
// A value against !range, !nonnull or !align becomes poison, and poison against !noundef faults.
func (v *version) enforceMetadata(j *ir.Journal) {
	v.guards = map[*ir.Instr]string{}
	for f := range v.module.Definitions() {
		for _, in := range slices.Collect(f.Instrs()) {
			if t := in.Type(); in.Op == ir.OpLoad && in.Meta != nil && (t.IsInt() || t.IsPtr()) {
				v.enforce(j, in)
			}
		}
	}
}

func (v *version) enforce(j *ir.Journal, load *ir.Instr) {
	t, next, uses := load.Type(), load.Next(), slices.Clone(load.Uses())
	add := func(op ir.Opcode, t *ir.Type, operands ...ir.Value) *ir.Instr {
		in := ir.NewInstr(op, t, operands...).WithName(load.Name() + ".promised") // a name leaves the numbers as they are
		in.Origin, in.Loc = load.Origin, load.Loc
		j.InsertBefore(in, next)
		return in
	}
	compare := func(pred ir.Predicate, x, y ir.Value) ir.Value {
		in := add(ir.OpICmp, ir.I1, x, y)
		in.Pred = pred
		return in
	}
	var value ir.Value = load
	require := func(holds ir.Value) { value = add(ir.OpSelect, t, holds, value, ir.Poison(t)) }

	if bounds := integersIn(load.Meta.Get("range"), t); len(bounds) > 1 {
		var inside ir.Value = ir.NewBool(false)
		for pair := range slices.Chunk(bounds[:len(bounds)&^1], 2) {
			inside = add(ir.OpOr, ir.I1, inside, compare(ir.IntULT, add(ir.OpSub, t, load, pair[0]), add(ir.OpSub, t, pair[1], pair[0])))
		}
		require(inside)
	}
	if load.Meta.Get("nonnull") != nil && t.IsPtr() {
		require(compare(ir.IntNE, load, ir.Zero(t)))
	}
	if align := integersIn(load.Meta.Get("align"), ir.I64); len(align) == 1 && t.IsPtr() {
		low := add(ir.OpAnd, ir.I64, add(ir.OpPtrToInt, ir.I64, load), add(ir.OpSub, ir.I64, align[0], ir.NewInt(ir.I64, 1)))
		require(compare(ir.IntEQ, low, ir.Zero(ir.I64)))
	}
	for _, u := range uses {
		j.SetOperand(u.User, u.Index, value)
	}
	if load.Meta.Get("noundef") != nil {
		guard := add(ir.OpUDiv, ir.I1, ir.NewBool(true), compare(ir.IntEQ, value, add(ir.OpFreeze, t, value)))
		v.guards[guard] = fmt.Sprintf("loads a value that its metadata rules out, at `%s` in %s of %s, which is marked !noundef",
			asm.Brief(load), ir.Ref(load.Block()), ir.Ref(load.Func()))
	}
}

// integersIn returns the constants of type t in a node, which may be nil.
func integersIn(n *ir.Node, t *ir.Type) (found []ir.Value) {
	if n == nil {
		return nil
	}
	for _, field := range n.Fields {
		if md, ok := field.Value.(ir.MDValue); ok && md.Value.Type() == t {
			found = append(found, md.Value)
		}
	}
	return found
}

// A sourceType is what !tbaa says is accessed through a pointer. The original is undefined if
// pointers to different types overlap, and the engine would not notice, so no such input is made.
type sourceType struct {
	base     *ir.Node // nil if nothing is said, or only char
	isRecord bool     // or several types
}

func sourceTypeOf(accesses []access) (t sourceType) {
	for _, a := range accesses {
		if tag := a.in.Meta.Get("tbaa").Children(); len(tag) > 1 && tag[0].Text("") != "omnipotent char" {
			t = sourceType{cmp.Or(t.base, tag[0]), t.isRecord || tag[0] != tag[1] || t.base != nil && t.base != tag[0]}
		}
	}
	return t
}

func (t sourceType) mayAlias(u sourceType) bool { return t.base == nil || u.base == nil || t == u }

package refine

import (
	"cmp"
	"fmt"
	"slices"

	"irlab/internal/ir"
)

// A promise is what metadata or attributes say of one value. The engine ignores them.
type promise struct {
	bounds  []ir.Value // pairs of low and high
	nonnull bool
	align   []ir.Value // one, or none
	noundef bool
}

func promiseOfLoad(load *ir.Instr) promise {
	return promise{
		integersIn(load.Meta.Get("range"), load.Type()), load.Meta.Get("nonnull") != nil,
		integersIn(load.Meta.Get("align"), ir.I64), load.Meta.Get("noundef") != nil,
	}
}

// promiseOf leaves out a bare noundef, which clang puts on nearly every argument.
func promiseOf(attrs ir.Attrs, t *ir.Type) (p promise) {
	if low, high, ok := rangeOf(attrs); ok && t.IsInt() {
		p.bounds = []ir.Value{ir.NewInt(t, low), ir.NewInt(t, high)}
	}
	p.nonnull = attrs.Has("nonnull") || attrs.Has("dereferenceable") && t == ir.Ptr
	p.noundef = (p.nonnull || p.bounds != nil) && (attrs.Has("noundef") || attrs.Has("dereferenceable"))
	return p
}

// enforcePromises spells out the promises on loads, parameters, arguments and results as instructions.
func (v *version) enforcePromises(j *ir.Journal) {
	v.guards = map[*ir.Instr]string{}
	for f := range v.module.Definitions() {
		instrs := slices.Collect(f.Instrs())
		for _, p := range f.Params() {
			v.enforce(j, promiseOf(p.Attrs(), p.Type()), p, p.Uses(), instrs[0], ir.Ref(p))
		}
		for _, in := range instrs {
			switch {
			case in.Op == ir.OpLoad:
				v.enforce(j, promiseOfLoad(in), in, in.Uses(), in.Next(), ir.Ref(in))
			case in.Op == ir.OpRet && len(in.Operands()) > 0 && (in.Prev() == nil || !in.Prev().Flags.Has(ir.FlagMustTail)):
				p := promiseOf(f.Attrs.Result, f.Result())
				p.noundef = p.noundef || f.Attrs.Result.Has("noundef")
				v.enforce(j, p, in.Operand(0), []ir.Use{{User: in}}, in, "the result")
			case in.IsCall():
				for i, arg := range in.Args() {
					v.enforce(j, promiseOf(in.CallAttrs().Param(i), arg.Type()), arg, []ir.Use{{User: in, Index: i + 1}}, in, "an argument")
				}
				if in.Op == ir.OpCall && !in.Flags.Has(ir.FlagMustTail) {
					v.enforce(j, promiseOf(in.CallAttrs().Result, in.Type()), in, in.Uses(), in.Next(), ir.Ref(in))
				}
			}
		}
	}
}

// enforce gives some uses of a value poison if it breaks a promise, and faults if noundef forbids that.
func (v *version) enforce(j *ir.Journal, p promise, original ir.Value, uses []ir.Use, before *ir.Instr, name string) {
	t := original.Type()
	if !t.IsInt() && !t.IsPtr() || p.bounds == nil && !p.nonnull && p.align == nil && !p.noundef {
		return
	}
	uses = slices.Clone(uses)
	add := func(op ir.Opcode, t *ir.Type, operands ...ir.Value) *ir.Instr {
		in := ir.NewInstr(op, t, operands...).WithName("promised") // a name leaves the numbers as they are
		in.Origin, in.Loc = before.Origin, before.Loc
		j.InsertBefore(in, before)
		return in
	}
	compare := func(pred ir.Predicate, x, y ir.Value) ir.Value {
		in := add(ir.OpICmp, ir.I1, x, y)
		in.Pred = pred
		return in
	}
	value := original
	require := func(holds ir.Value) { value = add(ir.OpSelect, t, holds, value, ir.Poison(t)) }

	if len(p.bounds) > 1 {
		var inside ir.Value = ir.NewBool(false)
		for pair := range slices.Chunk(p.bounds[:len(p.bounds)&^1], 2) {
			inside = add(ir.OpOr, ir.I1, inside, compare(ir.IntULT, add(ir.OpSub, t, original, pair[0]), add(ir.OpSub, t, pair[1], pair[0])))
		}
		require(inside)
	}
	if p.nonnull && t.IsPtr() {
		require(compare(ir.IntNE, original, ir.Zero(t)))
	}
	if len(p.align) == 1 && t.IsPtr() {
		low := add(ir.OpAnd, ir.I64, add(ir.OpPtrToInt, ir.I64, original), add(ir.OpSub, ir.I64, p.align[0], ir.NewInt(ir.I64, 1)))
		require(compare(ir.IntEQ, low, ir.Zero(ir.I64)))
	}
	if p.noundef { // then what goes on is the original value
		guard := add(ir.OpUDiv, ir.I1, ir.NewBool(true), compare(ir.IntEQ, value, add(ir.OpFreeze, t, value)))
		v.guards[guard] = fmt.Sprintf("breaks a promise: %s in %s of %s is marked noundef, but is undefined or outside its range, nonnull or align",
			name, ir.Ref(before.Block()), ir.Ref(before.Func()))
		return
	}
	for _, u := range uses {
		j.SetOperand(u.User, u.Index, value)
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

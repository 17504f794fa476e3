package refine

import (
	"cmp"
	"math/big"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// What the functions that are only declared do, as far as their attributes allow.
const (
	observes = iota
	writes
	exits
)

// unknown stands in a record of a call for a value that is undefined, which any other refines.
const unknown = "?"

// standIns plays the functions that are only declared, during one run. Whatever they do within
// their attributes, a correct transformation has had to allow for.
type standIns struct {
	*search
	outcome   *outcome
	behaviour uint64
	scratch   uint64 // what they return pointers to
}

func (p *pair) isStandIn(f *ir.Func) bool {
	return !f.IsIntrinsic() && p.before.program.Lowered.Target.Lookup(f.Name()) == nil
}

// promisesIn gathers what a module says that each function does not do, on its declaration and on any
// call of it. A stand-in keeps them all at every call.
func promisesIn(m *ir.Module) map[string]*ir.CallAttrs {
	promises := map[string]*ir.CallAttrs{}
	add := func(ref string, said *ir.CallAttrs) {
		if promises[ref] == nil {
			promises[ref] = &ir.CallAttrs{}
		}
		all := promises[ref]
		all.Fn, all.Result = union(all.Fn, said.Fn), union(all.Result, said.Result)
		for i, attrs := range said.Params {
			if i == len(all.Params) {
				all.Params = append(all.Params, nil)
			}
			all.Params[i] = union(all.Params[i], attrs)
		}
	}
	for f := range m.Funcs() {
		add(ir.Ref(f), &f.Attrs)
		for in := range f.Instrs() {
			if callee := in.Callee(); callee != nil && callee.IsDeclaration() {
				add(ir.Ref(callee), in.CallAttrs())
			} else if callee == nil && in.IsCall() {
				add(callback, in.CallAttrs())
			}
		}
	}
	return promises
}

func union(all, more ir.Attrs) ir.Attrs {
	for a := range more.All() {
		if !slices.Contains(all, a) {
			all = append(all, a)
		}
	}
	return all
}

// A cell is a number in memory that a stand-in can reach.
type cell struct {
	address uint64
	typ     *ir.Type
	mode    analysis.Mode
}

// cells returns the numbers that the arguments point to, and those in the globals that other modules can name.
func (w *standIns) cells(promised *ir.CallAttrs, args []engine.Value, effects analysis.Effects) (cells []cell) {
	for _, o := range w.objects {
		if g := w.shared(o.name); g != nil && !g.IsLocal() && isPlainNumber(o.elem) && o.size > 0 && w.outcome.addresses[o] != 0 {
			cells = append(cells, cell{w.outcome.addresses[o], o.elem, effects.Other})
		}
	}
	for i, arg := range args {
		if !arg.Type.IsPtr() || arg.Parts[0].Undefined != nil {
			continue
		}
		mode, attrs := effects.Args, promised.Param(i)
		if attrs.Has("readonly") || attrs.Has("readnone") || attrs.Has("byval") {
			mode &^= analysis.Writes
		}
		if attrs.Has("writeonly") || attrs.Has("readnone") {
			mode &^= analysis.Reads
		}
		if t := w.numberIn(w.outcome.at(arg.Parts[0].Bits[0])); t != nil {
			cells = append(cells, cell{arg.Parts[0].Bits[0], t, mode})
		}
	}
	return cells
}

// numberIn returns the type of the numbers that an object is made of, or nil if it holds anything else.
func (w *standIns) numberIn(o checked.Object) (t *ir.Type) {
	for _, each := range w.objects {
		if each.name == o.Name && (!each.isGlobal || w.shared(each.name) != nil) {
			t = each.elem
		}
	}
	if o.Kind == checked.Stack && o.Made != nil {
		t = o.Made.Elem
	}
	for t != nil && t.Kind == ir.ArrayKind {
		t = t.Elem
	}
	if !isPlainNumber(t) {
		return nil
	}
	return t
}

func (w *standIns) call(callee *ir.Func, args []engine.Value, result *ir.Type) engine.Value {
	w.standIns[ir.Ref(callee)] = true
	attrs := cmp.Or(w.promises[ir.Ref(callee)], &callee.Attrs)
	effects := analysis.DeclaredEffects(attrs.Fn)
	record, sum := []string{ir.Ref(callee)}, uint64(0)
	see := func(label string, s engine.Scalar, t *ir.Type) {
		switch {
		case s.Undefined != nil:
			record = append(record, unknown)
		case !t.IsPtr():
			record, sum = append(record, label+s.Text(t)), sum+s.Bits[0]
		case s.Bits[0] == 0 || w.outcome.isFixed(s.Bits[0]):
			record = append(record, s.Text(t))
		default:
			record = append(record, "a pointer")
		}
	}
	for _, arg := range args {
		parts, _ := w.outcome.program.Lowered.Parts(arg.Type)
		for i, part := range parts {
			see("", arg.Parts[i], part.Type)
		}
	}
	for _, c := range w.cells(attrs, args, effects) {
		o := w.outcome.at(c.address)
		offset, size := c.address-o.Address, uint64(c.typ.Bits/8)
		if offset > uint64(len(o.Bytes)) || offset+size > uint64(len(o.Bytes)) {
			continue
		}
		s, label := scalarAt(o, offset, c.typ), "seeing "
		if o.Kind != checked.Stack { // whose name a pass may change
			label += o.Place(c.address) + " = "
		}
		if c.mode&analysis.Reads != 0 {
			see(label, s, c.typ)
		}
		if c.mode&analysis.Writes != 0 && !o.ReadOnly && (w.behaviour == writes || o.Kind == checked.Stack) {
			w.write(o, offset, s, c)
		}
	}
	if effects.Any()&analysis.Writes != 0 { // other calls may be merged or dropped
		w.outcome.calls = append(w.outcome.calls, record)
		sum = uint64(len(w.outcome.calls))
	}
	if attrs.Fn.Has("noreturn") || w.behaviour == exits && !attrs.Fn.Has("willreturn") && effects.Any()&analysis.Writes != 0 {
		panic(&libc.Exit{Immediate: true})
	}
	return w.answer(attrs, args, result, sum)
}

// write adds 1 to a number. One on the stack may be an out parameter, and uninitialised, so it just becomes 1.
func (w *standIns) write(o checked.Object, offset uint64, old engine.Scalar, c cell) {
	bits := uint64(1)
	if o.Kind != checked.Stack && c.mode&analysis.Reads != 0 {
		if old.Undefined != nil {
			return
		}
		bits += old.Bits[0]
	}
	if c.typ.IsFloat() {
		f := sem.Format(c.typ)
		bits = f.Add(f.FromInt64(1), softfloat.Bits{Lo: bits - 1}).Lo
	}
	end := offset + uint64(c.typ.Bits/8)
	putBits(o.Bytes[offset:end], bits)
	clear(o.Undefined[offset:end])
}

// answer makes up a small result from seed.
func (w *standIns) answer(attrs *ir.CallAttrs, args []engine.Value, t *ir.Type, seed uint64) engine.Value {
	for i, arg := range args {
		if attrs.Param(i).Has("returned") {
			return arg
		}
	}
	result := engine.Value{Type: t}
	parts, _ := w.outcome.program.Lowered.Parts(t)
	for _, part := range parts {
		n, v := int64(seed%5), value{}
		if low, _, ok := rangeOf(attrs.Result); ok {
			n = low
		}
		switch {
		case part.Type.IsPtr():
			if w.scratch == 0 || attrs.Result.Has("noalias") {
				w.scratch = w.outcome.machine.NewBuffer("the result of a stand-in", make([]byte, bufferSize))
			}
			if v.lo = w.scratch; attrs.Result.Has("noalias") {
				w.scratch = 0
			}
		case part.Type.IsFloat():
			bits := sem.Format(part.Type).FromInt64(n)
			v = value{lo: bits.Lo, hi: bits.Hi}
		default:
			v = intValue(part.Type, big.NewInt(n))
		}
		result.Parts = append(result.Parts, v.scalar(part.Type))
	}
	return result
}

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
	"irlab/internal/refine/prove"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// What the functions that are only declared do, as far as their attributes allow.
const (
	observes = iota
	writes
	exits
	throwsFirst // the first call that may throw does so
	throwsSecond
)

// stepsPerStandIn is how many instructions take about as long as one call of a stand-in.
const stepsPerStandIn = 100

// standIns plays the functions that are only declared, during one run. Whatever they do within
// their attributes, a correct transformation has had to allow for.
type standIns struct {
	*tester
	outcome   *outcome
	behaviour uint64
	calls     uint64   // so far, of those whose order is fixed
	spared    uint64   // of those, the calls that might have thrown
	scratch   uint64   // what they return pointers to
	cues      *cues    // if the input is a solver's
	known     []uint64 // the pointers that they have been given to keep
	passed    []uint64 // the pointers among the arguments of the call in hand
}

// A firstAnswer is what a stand-in returned the first time that it was called. It has no type if it did not return.
type firstAnswer struct {
	callee *ir.Func
	answer engine.Value
	threw  bool
}

func (p *pair) isStandIn(f *ir.Func) bool {
	return f.IsDeclaration() && !f.IsIntrinsic() && p.before.program.Lowered.Target.Lookup(f.Name()) == nil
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
		all.Fn = union(all.Fn, said.Fn)
		all.Result = union(all.Result, said.Result)
		for i, attrs := range said.Params {
			if i == len(all.Params) {
				all.Params = append(all.Params, nil)
			}
			all.Params[i] = union(all.Params[i], attrs)
		}
	}
	for f := range m.Funcs() {
		add(ir.Ref(f), &f.Attrs)
		for i := range f.Sig.Fields {
			if prove.OnlyReads(f, i) {
				add(ir.Ref(f), &ir.CallAttrs{Params: append(make([]ir.Attrs, i), ir.Attrs{{Name: "readonly"}, {Name: "nocapture"}})})
			}
		}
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
	isCopy  bool
}

// cells returns the numbers that the arguments point to, and those in the globals that other modules can name.
func (w *standIns) cells(promised *ir.CallAttrs, args []engine.Value, effects analysis.Effects) (cells []cell) {
	for _, o := range w.objects {
		if g := w.shared(o.name); g != nil && !g.IsLocal() && isPlainNumber(o.elem) && o.size > 0 && w.outcome.addresses[o] != 0 {
			cells = append(cells, cell{w.outcome.addresses[o], o.elem, effects.Other, false})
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
			cells = append(cells, cell{arg.Parts[0].Bits[0], t, mode, attrs.Has("byval")})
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
	o := w.outcome
	w.standIns[ir.Ref(callee)] = true
	w.spent += stepsPerStandIn
	o.standInCalls++
	if o.standInCalls > mostEvents && o.version == w.before || o.standInCalls > 10*mostEvents {
		panic(engine.Faultf(engine.StepLimit, "too many calls of functions that are only declared"))
	}
	hasType := func(arg engine.Value, t *ir.Type) bool { return arg.Type == t }
	if o.version == w.before && !callee.Sig.Variadic && (result != callee.Result() || !slices.EqualFunc(args, callee.Sig.Fields, hasType)) {
		panic(engine.Faultf(engine.BadCall, "%s is called with another type than it has", ir.Ref(callee)))
	}
	first := len(o.firstAnswers)
	if !slices.ContainsFunc(o.firstAnswers, func(a firstAnswer) bool { return a.callee == callee }) {
		o.firstAnswers = append(o.firstAnswers, firstAnswer{callee: callee})
	}
	answer := w.play(callee, args, result)
	if first < len(o.firstAnswers) {
		o.firstAnswers[first].answer = answer
	}
	return answer
}

func (w *standIns) play(callee *ir.Func, args []engine.Value, result *ir.Type) engine.Value {
	o := w.outcome
	attrs := cmp.Or(w.promises[ir.Ref(callee)], &callee.Attrs)
	if ir.Ref(callee) == otherCallback {
		attrs = cmp.Or(w.promises[callback], attrs)
	}
	effects := analysis.DeclaredEffects(attrs.Fn)
	e := event{isCall: true, name: ir.Ref(callee), mayMove: effects.Hidden == 0 && attrs.Fn.Has("willreturn")}
	// What such a call does must depend on what it sees alone, which a script does not keep to.
	isScripted := w.cues != nil && (!e.mayMove || effects.Any()&analysis.Writes == 0)
	o.strayed = o.strayed || w.cues != nil && !isScripted && w.script.Kind == prove.OtherEvents
	sum := uint64(0)
	see := func(label string, s engine.Scalar, t *ir.Type) {
		text := o.shownOutside(s, t)
		if text != unknown && !t.IsPtr() {
			text = label + text
			sum += s.Bits[0]
		}
		e.parts = append(e.parts, text)
	}
	for i, arg := range args {
		parts, _ := o.program.Lowered.Parts(arg.Type)
		for j, part := range parts {
			if attrs.Param(i).Has("byval") {
				e.parts = append(e.parts, "a copy")
			} else {
				see("", arg.Parts[j], part.Type)
			}
		}
	}
	e.passed = len(e.parts)
	if isScripted {
		w.look(&e, attrs, args, effects)
	}
	for _, c := range w.cells(attrs, args, effects) {
		object := o.at(c.address)
		offset, size := c.address-object.Address, uint64(c.typ.Bits/8)
		if offset > uint64(len(object.Bytes)) || offset+size > uint64(len(object.Bytes)) {
			continue
		}
		s, label := o.scalarAt(object, offset, c.typ), "seeing "
		if object.Kind != checked.Stack && !c.isCopy { // whose name a pass may change
			label += object.Place(c.address) + " = "
		}
		if c.mode&analysis.Reads != 0 {
			see(label, s, c.typ)
		}
		if c.mode&analysis.Writes != 0 && !object.ReadOnly && !isScripted && (w.behaviour == writes || object.Kind == checked.Stack || w.cues != nil) {
			w.write(object, offset, s, c)
		}
	}
	// A call that writes nothing may be merged or dropped, and so may an allocator's. One that cannot
	// read what it writes does nothing new when it is repeated at once.
	isBlind := effects.Hidden == analysis.Writes && (effects.Args|effects.Other)&analysis.Writes == 0
	isRepeat := isBlind && len(o.events) > 0 && o.events[len(o.events)-1].String() == e.String()
	if effects.Any()&analysis.Writes != 0 && !attrs.Fn.Has("allockind") && !isRepeat {
		o.events = append(o.events, e)
		if !e.mayMove {
			w.calls++
			sum = w.calls
		}
	}
	if isScripted && !isRepeat {
		if answer, ok := w.follow(callee, result); ok {
			return w.returned(attrs, args, answer)
		}
	}
	if w.behaviour >= throwsFirst && !attrs.Fn.Has("nounwind") && !e.mayMove && effects.Any()&analysis.Writes != 0 {
		w.spared++
		if w.spared == w.behaviour-throwsFirst+1 {
			w.throw(callee, nil)
		}
	}
	mayNotExit := attrs.Fn.Has("willreturn") || w.f.Attrs.Fn.Has("willreturn")
	if attrs.Fn.Has("noreturn") && mayNotExit && !attrs.Fn.Has("nounwind") { // all that is left is to throw
		w.throw(callee, nil)
	}
	if attrs.Fn.Has("noreturn") || w.behaviour == exits && !attrs.Fn.Has("willreturn") && effects.Any()&analysis.Writes != 0 {
		panic(&libc.Exit{Immediate: true})
	}
	return w.returned(attrs, args, w.answer(attrs, result, sum))
}

// canThrow reports whether the engine has exceptions for the target.
func (p *pair) canThrow() bool {
	return p.before.program.Lowered.Target.Lookup("__cxa_throw") != nil
}

// hasHandlers reports whether it matters to the code in focus that a callee throws, and does not just exit.
func (p *pair) hasHandlers() bool {
	isPad := func(in *ir.Instr) bool { return in.Op == ir.OpLandingPad }
	return p.canThrow() && (p.before.has(isPad) || p.after.has(isPad))
}

// throw ends a call with an exception. Its type is that of a type_info, or int if that is nil.
func (w *standIns) throw(callee *ir.Func, info ir.Value) {
	o := w.outcome
	if last := &o.firstAnswers[len(o.firstAnswers)-1]; last.callee == callee && last.answer.Type == nil {
		last.threw = true
	}
	if !w.hasHandlers() {
		o.unwound = true
		panic(&libc.Exit{Immediate: true})
	}
	var address uint64
	if g, ok := info.(*ir.Global); ok && o.symbols[ir.Ref(g)] != nil {
		address, _ = o.machine.AddressOf(o.symbols[ir.Ref(g)]) // without one, an int is thrown
	}
	o.machine.Throw(address)
}

// look keeps, in an event, all that the callee can see.
func (w *standIns) look(e *event, attrs *ir.CallAttrs, args []engine.Value, effects analysis.Effects) {
	e.known = slices.Clone(w.known)
	e.seesAll = effects.Other&analysis.Reads != 0
	e.memory = snapshotOf(w.outcome.machine)
	w.passed = nil
	for i, arg := range args {
		param := attrs.Param(i)
		if byval, ok := param.Find("byval"); ok && arg.Parts[0].Undefined == nil {
			arg = w.outcome.bytesAt(arg.Parts[0].Bits[0], w.before.module.Layout().Size(byval.Type))
		}
		e.args = append(e.args, arg)
		e.readable = append(e.readable, effects.Args&analysis.Reads != 0 && !param.Has("writeonly") && !param.Has("readnone"))
		if !arg.Type.IsPtr() || arg.Parts[0].Undefined != nil {
			continue
		}
		w.passed = append(w.passed, arg.Parts[0].Bits[0])
		if captures, _ := param.Find("captures"); captures.Arg == "" && !param.Has("nocapture") {
			w.known = append(w.known, arg.Parts[0].Bits[0])
		}
	}
}

// bytesAt returns some bytes of an object as an array.
func (o *outcome) bytesAt(address, size uint64) engine.Value {
	object := o.at(address)
	offset := min(address-object.Address, uint64(len(object.Bytes)))
	size = min(size, uint64(len(object.Bytes))-offset)
	v := engine.Value{Type: ir.ArrayOf(size, ir.I8)}
	for i := range size {
		v.Parts = append(v.Parts, o.read(object, offset+i, ir.I8))
	}
	return v
}

// returned is the answer, unless an argument is marked as what the callee returns.
func (w *standIns) returned(attrs *ir.CallAttrs, args []engine.Value, answer engine.Value) engine.Value {
	for i, arg := range args {
		if attrs.Param(i).Has("returned") && arg.Type == answer.Type {
			return arg
		}
	}
	return answer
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
func (w *standIns) answer(attrs *ir.CallAttrs, t *ir.Type, seed uint64) engine.Value {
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
			v.lo = w.scratch
			if attrs.Result.Has("noalias") {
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

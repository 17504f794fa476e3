package refine

import (
	"cmp"
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/refine/prove"
	"irlab/internal/sem"
)

// This file runs a solver's counterexample on the checked engine.

// A script is the part of a counterexample that is not in the slots of a plan: the choices, and what the stand-ins do.
type script struct {
	*prove.Counterexample
	objects   map[*prove.Object]*object
	exclusive map[string]bool // the names of the buffers of noalias and byval parameters, and of noalias results
	isPartial bool            // some of the input could not be set up

	replacesConstant bool // no store could give the input
}

// isForAllChoices reports whether the solver has shown that no choice of the original's matches the new version.
func (s *script) isForAllChoices() bool {
	return !s.isPartial && (s.Exact || s.ForAllChoices && len(s.Runs[prove.Source].Calls) == 0)
}

// replay reports whether the engine shows the versions to differ on a solver's input, and if so puts that in the report.
func (t *tester) replay(c *prove.Counterexample) (confirmed bool, err error) {
	if t.report.Difference != nil { // from an earlier bound, or another method
		return true, nil
	}
	if t.report.Skipped != "" {
		t.report.cannotRun = "the solver has found a difference, which the engine cannot replay: " + t.report.Skipped
		return false, nil
	}
	if t.isProgram() { // a program has one input, which has been tried
		return false, nil
	}
	defer t.listStandIns()
	usual := t.plan
	defer func() {
		if !confirmed {
			t.plan = usual
		}
	}()
	err = t.running(func() error {
		in := t.adopt(c)
		t.noteAddresses(in)
		j := t.judge(in, shortRun)
		if j.kind == agreed {
			j = t.judgeUnseen(in)
		}
		switch {
		case j.kind == differs:
			confirmed = true
			t.limit = shortRun
			t.fail(in, j)
		case j.kind == unrunnable:
			t.report.cannotRun = cmp.Or(t.report.cannotRun, "the new version cannot be run: "+j.why)
		case j.kind == agreed && c.Exact && t.isArithmetic():
			call, _ := t.describe(in)
			return disagreement(t.f, "the solver found a difference at "+call+", but the checked engine found none there")
		}
		return t.ctx.Err()
	})
	return confirmed, err
}

// noteAddresses tells the solver where the engine puts the objects of its counterexample.
func (t *tester) noteAddresses(in input) {
	t.run(t.before, in, manner{limit: 1, ready: func(o *outcome) {
		for _, theirs := range t.script.Objects {
			if ours := t.script.objects[theirs]; ours != nil {
				theirs.Address = o.machine.Stored(o.addresses[ours])
			}
		}
	}}).close()
}

// isArithmetic reports whether both versions only compute, so that solver and engine have one meaning for all that they do.
func (t *tester) isArithmetic() bool {
	isOther := func(in *ir.Instr) bool {
		op, _ := sem.Of(in)
		hasPointer := slices.ContainsFunc(in.Operands(), func(v ir.Value) bool { return v.Type().Scalar().IsPtr() })
		return in.Type().IsAggregate() || in.IsCall() && op == nil || !in.IsCall() && hasPointer || in.Op == ir.OpAlloca
	}
	return len(t.script.Objects) == 0 && !t.script.usesUndef() && !t.before.has(isOther) && !t.after.has(isOther)
}

func (s *script) usesUndef() bool {
	isUndef := func(c prove.Choice) bool { return c.Kind == sem.Undef }
	hasUndef := func(arg []prove.Scalar) bool {
		return slices.ContainsFunc(arg, func(s prove.Scalar) bool { return s.Undef })
	}
	return slices.ContainsFunc(s.Arguments, hasUndef) || slices.ContainsFunc(s.Runs[:], func(t prove.Trace) bool { return slices.ContainsFunc(t.Choices, isUndef) })
}

// judgeUnseen handles the three kinds of failure that the engine cannot see by itself. It does not
// hold code to every attribute. It knows which bits depend on undef, but not what values they can
// have together. And it takes two pointers with one address for the same. It still confirms that the
// run gets to where the solver says.
func (t *tester) judgeUnseen(in input) judgement {
	c := t.script
	reached := c.At == nil
	old := t.run(t.before, in, manner{limit: shortRun})
	defer old.close()
	now := t.run(t.after, in, manner{limit: patienceAfter(old), watch: func(_ *outcome, next *ir.Instr) { reached = reached || next == c.At }})
	defer now.close()
	d := &Difference{Before: old.ending(), After: now.ending()}
	base, otherBase := c.otherProvenance()
	switch {
	case !c.Exact || c.isPartial || old.strayed || now.strayed || !reached:
		return judgement{}
	case c.Kind == prove.NewUndefinedBehaviour && !t.isArithmetic():
		d.What = newUndefined
		d.After = "undefined behaviour: " + c.Why
		if c.At != nil {
			d.Notes = []string{placeNote(c.At)}
		}
	case c.Kind == prove.OtherResult && c.usesUndef() && c.NeverReturned:
		d.What = "the result differs"
		result := t.valueOf(now, t.f.Result(), c.Runs[prove.Target].Result)
		d.Before += ", which is never " + result.Text()
		d.After += ", which may be " + result.Text()
	case c.usesUndef():
		d.What = "the new version depends more on undef"
		d.Notes = []string{"each use of undef may see another value, and the new version can so do what the original cannot"}
	case base != nil:
		d.What = "a pointer has another provenance"
		d.Before = "gives out a pointer that is based on " + base.name
		d.After = "gives out a pointer that is based on " + otherBase.name
		d.Notes = []string{"the two have one address, but a pointer may be used only in the object that it is based on"}
	default:
		return judgement{}
	}
	return judgement{kind: differs, difference: d, chose: true}
}

// otherProvenance returns the objects of the first pointer that the versions give out, as a result
// or as an argument, in which they differ. It returns nils if there is none.
func (s *script) otherProvenance() (before, after *object) {
	var given [2][]prove.Scalar
	for side, trace := range s.Runs {
		for _, call := range trace.Calls {
			given[side] = append(given[side], call.Pointers...)
		}
		given[side] = append(given[side], trace.Result...)
	}
	if len(given[prove.Source]) != len(given[prove.Target]) || s.Kind != prove.OtherResult && s.Kind != prove.OtherEvents {
		return nil, nil
	}
	for i, pointer := range given[prove.Source] {
		before = s.objects[pointer.Object]
		after = s.objects[given[prove.Target][i].Object]
		if before != nil && after != nil && before != after {
			return before, after
		}
	}
	return nil, nil
}

func placeNote(in *ir.Instr) string {
	return fmt.Sprintf("at `%s` in %s of %s", asm.Brief(in), ir.Ref(in.Block()), ir.Ref(in.Func()))
}

// adopt makes a plan whose one input is a counterexample, and returns that input.
func (t *tester) adopt(c *prove.Counterexample) input {
	s := &script{Counterexample: c, objects: map[*prove.Object]*object{}, exclusive: map[string]bool{}}
	pl := &plan{pair: t.pair, f: t.f, byGlobal: map[string]*object{}, script: s, setsJump: t.setsJump}
	surveyed := t.plan
	t.plan = pl
	functions := []string{callback, otherCallback}
	for _, trace := range c.Runs {
		for _, call := range trace.Calls {
			if o := call.Callee; o != nil && o.Kind != prove.Global && s.objects[o] == nil {
				s.isPartial = s.isPartial || len(functions) == 0
				s.objects[o] = pl.global(append(functions, callback)[0])
				functions = functions[min(1, len(functions)):]
			}
		}
	}
	for i, p := range t.f.Params() {
		for j, scalar := range sem.Scalars(p.Type()) {
			arg := c.Arguments[i][j]
			pl.adoptObject(arg.Object, ir.Ref(p), surveyed)
			pl.slots = append(pl.slots, &slot{kind: argumentSlot, name: ir.Ref(p), typ: scalar, choices: []value{s.valueOf(scalar, arg)}})
		}
	}
	pl.arguments = len(pl.slots)
	for _, o := range c.Objects {
		pl.adoptObject(o, fmt.Sprint("#", len(pl.objects)), surveyed)
	}
	for _, call := range c.Runs[prove.Source].Calls {
		if call.At.IsCall() && call.At.Type().IsPtr() && analysis.ReturnsFresh(call.At) && s.objects[call.Result[0].Object] != nil {
			s.exclusive[s.objects[call.Result[0].Object].name] = true
		}
	}
	for g := range t.before.module.Globals() { // so that a snapshot has them all
		if t.shared(ir.Ref(g)) != nil {
			pl.global(ir.Ref(g))
		}
	}
	for _, o := range c.Objects {
		pl.adoptContents(o)
	}
	return pl.simplest()
}

func (pl *plan) adoptObject(o *prove.Object, pointer string, surveyed *plan) {
	s := pl.script
	if o == nil || s.objects[o] != nil {
		return
	}
	_, isParameter := o.Made[prove.Source].(*ir.Param)
	switch {
	case o.Kind == prove.Global:
		s.objects[o] = pl.global(ir.Ref(cmp.Or(o.Made[prove.Source], o.Made[prove.Target]).(ir.Named)))
	case (o.Kind == prove.Outer || isParameter) && o.Size <= mostBuffer:
		buffer := &object{name: "buffer(" + pointer + ")", size: o.Size, elem: ir.I8, readOnly: o.ReadOnly}
		buffer.onHeap = o.OnHeap && pl.before.symbols["@free"] != nil
		for _, usual := range surveyed.objects {
			if usual.name == buffer.name {
				buffer.elem = usual.elem
			}
		}
		s.objects[o] = buffer
		s.exclusive[buffer.name] = isParameter
		pl.objects = append(pl.objects, buffer)
	}
}

func (pl *plan) adoptContents(o *prove.Object) {
	s := pl.script
	own := s.objects[o]
	g, _ := o.Made[prove.Source].(*ir.Global)
	mayBeReplaced := g != nil && g.Constant && g.IsInterposable() // by the linker, with other contents
	if len(o.Contents) == 0 || o.Kind == prove.Global && o.ReadOnly && !mayBeReplaced {
		return
	}
	s.replacesConstant = s.replacesConstant || mayBeReplaced
	if own == nil || own.isGlobal && pl.shared(own.name) == nil && !mayBeReplaced {
		s.isPartial = true
		return
	}
	startsAsZeros := !own.isGlobal
	if g != nil {
		init, ok := g.Init.(*ir.Const)
		startsAsZeros = ok && init.IsZero()
	}
	cells := slices.Clone(o.Contents)
	slices.SortStableFunc(cells, func(x, y prove.Cell) int { return cmp.Compare(x.Offset, y.Offset) })
	for _, cell := range cells {
		isCovered := func(other prove.Cell) bool {
			return other.Object != nil && cell.Offset >= other.Offset && cell.Offset < other.Offset+uint64(other.Size)
		}
		t := ir.Int(8 * cell.Size)
		switch {
		case cell.Object != nil:
			t = ir.Ptr
		case slices.ContainsFunc(cells, isCovered), startsAsZeros && !cell.Poison && cell.Bits.Sign() == 0:
			continue
		case own.elem.IsFloat() && own.elem.Bits == t.Bits:
			t = own.elem
		}
		pl.slots = append(pl.slots, &slot{
			kind: fieldSlot, name: placeName(own, cell.Offset), typ: t, object: own, offset: cell.Offset, choices: []value{s.valueOf(t, cell.Scalar)},
		})
	}
}

func (s *script) valueOf(t *ir.Type, scalar prove.Scalar) value {
	width := t.Bits
	if t.IsPtr() {
		width = 64
	}
	v := intValue(ir.Int(width), scalar.Bits)
	v.poison = scalar.Poison
	v.undef = scalar.Undef
	v.target = s.objects[scalar.Object]
	return v
}

// describeObjects words the buffers of a counterexample, and what its stand-ins do.
func (pl *plan) describeObjects(reachable map[*object]bool) (where []string) {
	for _, o := range pl.objects {
		if reachable[o] && !o.isGlobal {
			line := fmt.Sprintf("%s has %d bytes, which are zero unless listed", o.name, o.size)
			if o.readOnly {
				line += ", and is read-only"
			}
			where = append(where, line)
		}
	}
	for _, o := range pl.script.Objects {
		if pl.script.Placed && o.Address != 0 {
			where = append(where, fmt.Sprintf("%s is at the address %d", pl.script.objects[o].name, o.Address))
		}
	}
	for _, call := range pl.script.Runs[prove.Target].Calls {
		if !call.At.IsCall() || call.At.Callee() != nil && !pl.isStandIn(call.At.Callee()) {
			continue
		}
		line := "`" + asm.Brief(call.At) + "`"
		switch {
		case call.Unwinds:
			line += " throws"
		case call.Halts:
			line += " does not return"
		case len(call.Result) == 1 && call.Result[0].Object == nil:
			line += " returns " + pl.script.valueOf(call.At.Type().Scalar(), call.Result[0]).scalar(sem.Scalars(call.At.Type())[0]).Text(sem.Scalars(call.At.Type())[0])
		case len(call.Writes) == 0:
			continue
		}
		if len(call.Writes) > 0 {
			line += ", having written to memory"
		}
		where = append(where, line)
	}
	return where
}

// cues are what is left of one version's part of a script.
type cues struct {
	side    prove.Side
	choices []prove.Choice
	calls   []prove.Call
}

func (s *script) cuesFor(isNew bool) *cues {
	side := prove.Source
	if isNew {
		side = prove.Target
	}
	return &cues{side, slices.Clone(s.Runs[side].Choices), slices.Clone(s.Runs[side].Calls)}
}

func (c *cues) choose(at *ir.Instr, kind sem.Choice, width int) (sem.BitVec, bool) {
	i := slices.IndexFunc(c.choices, func(next prove.Choice) bool { return next.At == at && next.Kind == kind && next.Bits.Width() == width })
	if i < 0 {
		return sem.BitVec{}, false
	}
	bits := c.choices[i].Bits
	c.choices = slices.Delete(c.choices, i, i+1)
	return bits, true
}

// follow does what the script has the call in hand do. It reports false if the script has no such call.
func (w *standIns) follow(callee *ir.Func, result *ir.Type) (engine.Value, bool) {
	o := w.outcome
	at := o.machine.Stack()[0].Instr
	i := slices.IndexFunc(w.cues.calls, func(call prove.Call) bool { return call.At == at })
	if i < 0 {
		o.strayed = true
		return engine.Value{}, false
	}
	call := w.cues.calls[i]
	w.cues.calls = slices.Delete(w.cues.calls, i, i+1)
	for _, cell := range call.Writes {
		address, ok := w.addressOf(cell.In)
		t := ir.Int(8 * cell.Size)
		if cell.Object != nil {
			t = ir.Ptr
		}
		content, isKnown := w.resolve(t, cell.Scalar)
		if ok && isKnown && !o.at(address).ReadOnly {
			o.put(address+cell.Offset, t, content)
		} else {
			o.strayed = o.strayed || !cell.In.ReadOnly
		}
	}
	if call.Unwinds {
		w.throw(callee, w.script.Thrown)
	}
	if call.Halts {
		panic(&libc.Exit{Immediate: true})
	}
	answer := engine.Value{Type: result}
	for i, t := range sem.Scalars(result) {
		v, isKnown := w.resolve(t, call.Result[i])
		if fresh := w.script.objects[call.Result[i].Object]; fresh != nil && analysis.ReturnsFresh(at) {
			v, isKnown = o.resolve(w.script.valueOf(t, call.Result[i])), true
		}
		o.strayed = o.strayed || !isKnown
		answer.Parts = append(answer.Parts, v.scalar(t))
	}
	return answer, true
}

// resolve gives a pointer its address, and reports whether a stand-in could know that.
func (w *standIns) resolve(t *ir.Type, s prove.Scalar) (value, bool) {
	v := w.script.valueOf(t, s)
	if s.Object == nil {
		return v, true
	}
	address, ok := w.addressOf(s.Object)
	return value{lo: address + v.lo}, ok
}

// addressOf finds an object, if a function outside the module can have come by its address.
func (w *standIns) addressOf(wanted *prove.Object) (uint64, bool) {
	o := w.outcome
	own := w.script.objects[wanted]
	if own != nil && (wanted.ReadOnly || w.isKnownOutside(own.name)) {
		return o.addresses[own], true
	}
	work := slices.Concat(w.known, w.passed)
	for _, each := range w.objects {
		if w.isKnownOutside(each.name) {
			work = append(work, o.addresses[each])
		}
	}
	seen := map[uint64]bool{}
	for ; len(work) > 0; work = work[1:] {
		found, ok := o.machine.Object(work[0])
		if !ok || seen[found.Address] {
			continue
		}
		seen[found.Address] = true
		isMade := found.Made != nil && ir.Value(found.Made) == wanted.Made[w.cues.side] || found.Param != nil && ir.Value(found.Param) == wanted.Made[w.cues.side]
		if isMade || own != nil && found.Address == o.addresses[own] {
			return found.Address, true
		}
		for offset := range uint64(len(found.Bytes)) {
			if address, ok := o.pointerAt(found, offset); ok {
				work = append(work, address)
			}
		}
	}
	return 0, false
}

// valueOf returns a result that the solver expects.
func (t *tester) valueOf(o *outcome, typ *ir.Type, scalars []prove.Scalar) engine.Value {
	v := engine.Value{Type: typ}
	for i, scalar := range sem.Scalars(typ) {
		v.Parts = append(v.Parts, o.resolve(t.script.valueOf(scalar, scalars[i])).scalar(scalar))
	}
	return v
}

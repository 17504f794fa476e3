package ditype

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// This file follows a new block forward to whatever receives it, through variables of type void *.

// weight ranks evidence. Only the weightiest that there is counts.
type weight int

const (
	received weight = iota // assigned to a variable or member, or returned
	passed                 // given to a function, which may well take it as a base class or as bytes
	accessed               // used as a struct without ever being named as one
	interior               // only a pointer into the block is received
	untyped                // received as void *
)

// evidence is a pointer that receives the block, or an address some bytes inside it.
type evidence struct {
	typedValue
	weight weight
	inside int64
}

// A carrier is a value that holds the block's address.
type carrier struct {
	value  ir.Local
	at     int64 // where in the value, if it is an aggregate
	inside int64 // how far into the block the address is
	weight weight
	why    *chain
}

// A pursuit is the search for the receivers of one block.
type pursuit struct {
	*walk
	call     *ir.Instr
	todo     []carrier
	seen     map[heldKey]bool
	evidence []evidence
	landings []landing
	deadEnds []string // why a use gave no type
}

// A landing is a place in memory that the block's address is put in.
type landing struct {
	cell analysis.Cell
	by   *ir.Instr
}

// follow finds what receives the block that a call allocates.
func (w *walk) follow(call *ir.Instr, allocator *Allocator) *pursuit {
	p := &pursuit{walk: w, call: call, seen: map[heldKey]bool{}}
	if w.following[call] {
		return p
	}
	w.following[call] = true
	defer delete(w.following, call)

	if n := call.Meta.Get("heapallocsite"); IsTypeNode(n) {
		t := w.Table.Of(n)
		why := because(call, "its !heapallocsite names the type that is created, `%s`", t)
		p.evidence = []evidence{{typedValue: typedValue{typ: w.PointerTo(t), why: why}}}
		return p
	}
	p.pursue(allocator)
	return p
}

func (p *pursuit) pursue(allocator *Allocator) {
	switch {
	case allocator.Out == Returned:
		p.carry(carrier{}, p.call, 0)
	case allocator.Out < len(p.call.Args()):
		p.land(carrier{}, p.call.Args()[allocator.Out], 0, p.call, "the allocator stores it in")
	}
	for ; len(p.todo) > 0 && p.budget > 0; p.todo = p.todo[1:] {
		p.visit(p.todo[0])
	}
}

// carry notes that the address goes on from c into a value.
func (p *pursuit) carry(c carrier, to ir.Local, at int64) {
	if key := (heldKey{to, at}); !p.seen[key] {
		p.seen[key] = true
		c.value, c.at = to, at
		p.todo = append(p.todo, c)
	}
}

// receive records the pointers among some values as evidence, and reports whether any has a type.
func (p *pursuit) receive(c carrier, values []typedValue, explain func(v typedValue) *chain) (typed bool) {
	values = slices.DeleteFunc(slices.Clone(values), func(v typedValue) bool {
		return !isPointer(v) || v.inUnion && v.target().Underlying().Kind == Function
	})
	typed = slices.ContainsFunc(values, isTypedPointer)
	for _, v := range values {
		// Beside typed pointers in a union, void * is one more candidate.
		e := evidence{v, c.weight, c.inside}
		e.why = explain(v)
		if !isTypedPointer(v) && (!typed || !v.inUnion) {
			e.weight = untyped
		}
		p.evidence = append(p.evidence, e)
	}
	return typed
}

// visit looks at the debug records and the uses of a carrier. As in unoptimised code, the first
// typed variable that gets the pointer is its receiver, and what happens to the variable afterwards
// is no longer evidence. After a variable of type void *, every later one is.
func (p *pursuit) visit(c carrier) {
	var raw []*ir.Node // the inlined bodies, nil for the function's own, in which a void * has it
	var receivers []*ir.Instr
	isShadowed := func(in *ir.Instr) bool {
		return slices.ContainsFunc(receivers, func(r *ir.Instr) bool {
			return r.Block() == in.Block() && r.Before(in) || r.Block() != in.Block() && r.Block() == blockOf(c.value)
		})
	}
	for _, b := range bindingsOf(c.value) {
		p.budget--
		if p.budget < 0 || isShadowed(b.record) {
			continue
		}
		next := c
		if c.value.Func() == p.call.Func() && !isOutside(b.record.Loc, p.call.Loc) {
			next.weight = max(c.weight, passed)
		}
		values := p.named(b, c.value, c.at)
		typed := p.receive(next, values, func(v typedValue) *chain {
			return c.why.then(b.record, "a debug record assigns it to `%s`, which is `%s`", v.expr, v.typ)
		})
		if scope := inlinedAt(b.record.Loc); !typed && len(values) > 0 {
			raw = append(raw, scope)
		} else if typed && next.weight == c.weight && !slices.Contains(raw, scope) {
			receivers = append(receivers, b.record)
		}
	}
	for _, u := range ir.SortedUses(c.value) {
		p.budget--
		if p.budget > 0 && !isShadowed(u.User) {
			p.use(c, u)
		}
	}
}

func blockOf(v ir.Local) *ir.Block {
	if in, ok := v.(*ir.Instr); ok {
		return in.Block()
	}
	return v.Func().Entry()
}

func (p *pursuit) use(c carrier, u ir.Use) {
	switch in := u.User; in.Op {
	case ir.OpPhi, ir.OpSelect:
		c.why = c.why.then(in, "this may be the block's address")
		p.carry(c, in, c.at)
	case ir.OpBitCast, ir.OpAddrSpaceCast, ir.OpFreeze, ir.OpPtrToInt, ir.OpIntToPtr:
		p.carry(c, in, c.at)
	case ir.OpInsertValue, ir.OpExtractValue, ir.OpInsertElement:
		p.repack(c, u)
	case ir.OpGEP:
		p.offset(c, in)
	case ir.OpStore:
		if u.Index == 0 {
			p.land(c, in.Address(), c.at, in, "stores it in")
		} else {
			p.access(c, in)
		}
	case ir.OpLoad:
		p.access(c, in)
	case ir.OpRet:
		p.leaveBy(c, in)
	case ir.OpCall, ir.OpInvoke:
		if u.Index > 0 && u.Index <= len(in.Args()) {
			p.pass(c, in, u.Index-1)
		}
	}
}

// repack follows the address into and out of aggregates.
func (p *pursuit) repack(c carrier, u ir.Use) {
	in := u.User
	var offset, size int64
	if in.Op == ir.OpInsertElement {
		lane, ok := ir.IntValue(in.Operand(2))
		size = int64(p.layout.Size(in.Type().Elem))
		if !ok {
			return
		}
		offset = lane * size
	} else {
		offset, size = analysis.MemberOffset(p.layout, in)
	}
	switch isMember := offset <= c.at && c.at < offset+size; {
	case in.Op == ir.OpExtractValue && isMember:
		p.carry(c, in, c.at-offset)
	case in.Op != ir.OpExtractValue && u.Index == 1:
		p.carry(c, in, c.at+offset)
	case in.Op != ir.OpExtractValue && !isMember:
		p.carry(c, in, c.at)
	}
}

func (p *pursuit) offset(c carrier, gep *ir.Instr) {
	offset, variable := p.layout.GEPOffset(gep)
	switch s := innermostElement(gep.Elem); {
	case s.Named:
		if first, _ := ir.IntValue(gep.Operand(min(1, len(gep.Operands())-1))); first < 0 { // a header before the data
			c.inside += first * int64(p.layout.Size(gep.Elem))
		}
		if c.inside >= 0 {
			p.usedAs(c, p.structHint(s), gep)
		}
	case variable != nil || offset < 0 || !gep.Type().IsPtr():
	case offset == 0:
		p.carry(c, gep, 0)
	default:
		c.inside, c.weight = c.inside+offset, interior
		c.why = c.why.then(gep, "this points %s into the block", byteCount(c.inside))
		p.carry(c, gep, 0)
	}
}

func (p *pursuit) access(c carrier, in *ir.Instr) {
	if h, offset, ok := p.tbaaHint(in); ok && offset == c.inside {
		c.inside, c.weight = 0, accessed
		p.usedAs(c, h, in)
	}
}

func (p *pursuit) usedAs(c carrier, h hint, in *ir.Instr) {
	for _, t := range h.records {
		why := c.why.then(in, "%s shows that the block is used as `%s`", h.source, t)
		p.evidence = append(p.evidence, evidence{typedValue{typ: p.PointerTo(t), why: why}, max(c.weight, accessed), c.inside})
	}
}

// land handles an instruction that puts the address in memory, at an offset from another address.
func (p *pursuit) land(c carrier, address ir.Value, at int64, by *ir.Instr, verb string) {
	memory := p.memory(by.Func())
	here := landing{memory.CellOf(address).Plus(at), by}
	if slices.Contains(p.landings, here) || !p.enter() {
		return
	}
	defer p.leave()
	p.landings = append(p.landings, here)
	scalars := p.scalarsAt(address, at, by)
	typed := p.receive(c, scalars, func(v typedValue) *chain {
		return c.why.plus(v.why).then(by, "%s `%s`, which is `%s`", verb, v.expr, v.typ)
	})
	if typed {
		return
	}
	if i := slices.IndexFunc(scalars, isPointer); i >= 0 {
		c.why = c.why.then(by, "%s `%s`, which is only `%s`", verb, scalars[i].expr, scalars[i].typ)
	} else {
		if len(scalars) > 0 && by.Op == ir.OpStore && by.AccessType().IsInt() {
			p.deadEnd("it is stored as a number, in `%s`", scalars[0].expr)
		} else {
			p.explainLanding(address, by)
		}
		c.why = c.why.then(by, "%s a place that has no pointer type", verb)
	}
	for _, reader := range memory.Readers(here.cell, by) {
		within := here.cell.Offset - reader.Offset
		if to, _ := analysis.CopyOf(reader.Instr); to != nil {
			p.land(c, to, within, reader.Instr, "copies it to")
		} else {
			next := c
			next.why = c.why.then(reader.Instr, "reads it back")
			p.carry(next, reader.Instr, within)
		}
	}
}

func (p *pursuit) explainLanding(address ir.Value, by *ir.Instr) {
	for _, r := range p.referents(address, by.Func()) {
		for _, part := range append(p.partsAt(r), p.enclosing(r)...) {
			if t := p.Complete(part.Type.Underlying()); t.Incomplete {
				p.deadEnd("it is stored in a member of `%s`, which the debug information only declares; compile with -fstandalone-debug", t)
				return
			}
		}
	}
	if in, ok := address.(*ir.Instr); !ok || in.Op != ir.OpAlloca {
		p.deadEnd("it is stored through %s, and no debug information says what pointer is there", address)
	}
}

// enclosing returns the parts that hold the byte where r points.
func (w *walk) enclosing(r referent) []located {
	var parts []located
	w.visitAt(Part{Type: r.typ}, uint64(max(r.offset, 0)), func(p Part) { parts = append(parts, located{Part: p}) })
	return parts
}

func (p *pursuit) deadEnd(format string, args ...any) {
	if text := words.Say(format, args...).String(); len(p.deadEnds) < 3 && !slices.Contains(p.deadEnds, text) {
		p.deadEnds = append(p.deadEnds, text)
	}
}

func (p *pursuit) leaveBy(c carrier, ret *ir.Instr) {
	signature := p.signatureOf(ret.Func())
	if signature == nil || ret.Func() != p.call.Func() {
		return
	}
	name := sourceName(ret.Func())
	p.receive(c, p.scalarsOf(referent{typ: signature.Elem, offset: c.at, expr: name + "(…)"}), func(v typedValue) *chain {
		if v.typ == signature.Elem {
			return c.why.then(ret, "%s returns it as `%s`", name, v.typ)
		}
		return c.why.then(ret, "%s returns it in `%s`, which is `%s`", name, v.expr, v.typ)
	})
}

// pass handles a call that gets the address as argument i.
func (p *pursuit) pass(c carrier, call *ir.Instr, i int) {
	c.weight = max(c.weight, passed)
	f := calleeOf(call)
	if f != nil && !f.IsDeclaration() && f.Sig == call.Elem && i < len(f.Params()) && f.Meta.Get("dbg") != nil && p.allocatorOf(call) == nil {
		c.why = c.why.then(call, "passes it to %s", sourceName(f))
		p.carry(c, f.Params()[i], c.at)
		return
	}
	if f != nil && isRawMemoryFunction(f.Name()) {
		return
	}
	signature, name := p.calleeType(call)
	if t := p.parameterType(signature, call.Elem, call.CallAttrs().Param(0), i); t != nil {
		p.receive(c, []typedValue{{typ: t}}, func(typedValue) *chain { return c.why.then(call, "passes it to %s as `%s`", name, t) })
	} else if signature == nil && f != nil && p.language != Fortran {
		p.deadEnd("it is passed to %s, whose parameters have no debug types; clang describes a function that is only declared from -O1 on", f)
	}
}

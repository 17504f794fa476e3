package ditype

import (
	"cmp"
	"slices"

	"irlab/internal/ir"
)

func (a *Analysis) heap(call *ir.Instr, allocator *Allocator) *Allocation {
	al := &Allocation{Storage: Heap, Value: call, Place: PlaceOf(call.Loc), Allocator: allocator.Name}
	if calleeOf(call) == nil {
		al.notef("the call goes through a pointer, which is taken to hold %s as it does at the start", allocator.Name)
	}
	if call.Loc != nil && al.Place.Line == 0 {
		al.notef("it has no line, since optimisation has merged several calls or moved this one")
	}
	w := a.newWalk()
	p := w.follow(call, allocator)
	best := p.best()
	for _, e := range best {
		al.Candidates = append(al.Candidates, Candidate{e.typ, e.expr, e.why.steps()})
	}
	switch {
	case len(best) > 1:
		al.Type = a.PointerTo(a.void)
		al.notef("%s", disagreement(best))
	case len(best) == 1:
		al.Type = best[0].typ
		al.Name = best[0].expr
		al.Offset = best[0].inside
	}
	if call.Meta.Get("heapallocsite") != nil && al.Name == "" {
		al.Name = a.receiverName(call, allocator, al.Type)
	}
	if a.language == Fortran {
		a.readDescriptor(al, p)
	}
	if al.Element() == nil && len(best) <= 1 {
		a.explainUntyped(al, p)
	}
	if size, ok := a.newWalk().sizeOf(call, allocator); ok {
		a.measure(al, size)
	}
	return al
}

// receiverName returns the expression that receives a block whose type is known without it.
func (a *Analysis) receiverName(call *ir.Instr, allocator *Allocator, t *Type) string {
	p := &pursuit{walk: a.newWalk(), call: call, seen: map[heldKey]bool{}}
	p.pursue(allocator)
	if i := slices.IndexFunc(p.evidence, func(e evidence) bool {
		return e.weight == received || e.weight == interior && Same(e.typ, t) // past the count of new[]
	}); i >= 0 {
		return p.evidence[i].expr
	}
	return ""
}

// best returns the weightiest evidence, one piece for each type that it names.
func (p *pursuit) best() []evidence {
	if len(p.evidence) == 0 {
		return nil
	}
	top := slices.MinFunc(p.evidence, func(x, y evidence) int { return cmp.Compare(x.weight, y.weight) })
	if top.weight == untyped {
		return []evidence{top}
	}
	var best []evidence
	for _, e := range p.evidence {
		if e.weight != top.weight || e.inside != top.inside {
			continue
		}
		if t := e.typ.Underlying(); t.Kind == Reference {
			e.typ = p.PointerTo(t.Elem)
		}
		if slices.ContainsFunc(best, func(b evidence) bool { return p.covers(b, e) }) {
			continue
		}
		best = slices.DeleteFunc(best, func(b evidence) bool { return p.covers(e, b) })
		if len(best) < mostKept {
			best = append(best, e)
		}
	}
	return best
}

// covers reports whether x says all that y does: the same type, a record that starts with y's, or
// anything at all where y only passes the block on as bytes.
func (p *pursuit) covers(x, y evidence) bool {
	outer, inner := x.target(), y.target()
	if Same(outer, inner) {
		return true
	}
	if x.inUnion && y.inUnion {
		return false
	}
	covered := y.weight == passed && isByte(inner)
	if inner.Underlying().IsRecord() || y.weight == passed {
		p.visitAt(Part{Type: outer}, 0, func(part Part) { covered = covered || Same(part.Type, inner) })
	}
	return covered
}

func disagreement(best []evidence) string {
	if !slices.ContainsFunc(best, func(e evidence) bool { return !e.inUnion }) {
		return "it is stored in a union, and IR does not record through which member"
	}
	return "it reaches pointers of different types"
}

func (a *Analysis) explainUntyped(al *Allocation, p *pursuit) {
	f := p.call.Func()
	switch {
	case f.Meta.Get("dbg") == nil:
		al.notef("%s has no debug information; compile with -g", ir.Ref(f))
	case a.allocatorFor(f) != nil:
		al.notef("%s is itself an allocator, so each call of it has its own type", sourceName(f))
	case len(p.deadEnds) > 0:
		al.Notes = append(al.Notes, p.deadEnds...)
	case p.budget <= 0:
		al.notef("no typed pointer receives it within %d steps", walkBudget)
	case al.Type == nil && f.Meta.Get("dbg").Child("unit").Text("isOptimized") == "true":
		al.notef("no variable, member, parameter or result that receives it is left after optimisation")
	case al.Type == nil:
		al.notef("no variable, member, parameter or result receives it")
	default:
		al.notef("only pointers to void receive it in this function")
	}
}

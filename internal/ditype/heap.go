package ditype

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
)

func (a *Analysis) heap(call *ir.Instr, allocator *Allocator) *Allocation {
	al := &Allocation{Storage: Heap, Value: call, Place: placeOf(call.Loc), Allocator: allocator.Name}
	if calleeOf(call) == nil {
		al.notef("the call goes through a pointer, which is taken to hold %s as it does at the start", allocator.Name)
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
		al.Type, al.Name, al.Offset = best[0].typ, best[0].expr, best[0].inside
	}
	if call.Meta.Get("heapallocsite") != nil && al.Name == "" {
		al.Name = a.receiverName(call, allocator)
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
func (a *Analysis) receiverName(call *ir.Instr, allocator *Allocator) string {
	p := &pursuit{walk: a.newWalk(), call: call, seen: map[heldKey]bool{}}
	p.pursue(allocator)
	if i := slices.IndexFunc(p.evidence, func(e evidence) bool { return e.weight == received }); i >= 0 {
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

// sizeOf returns the number of bytes that a call asks for.
func (w *walk) sizeOf(call *ir.Instr, allocator *Allocator) (sum, bool) {
	size := constant(1)
	for _, i := range allocator.Size {
		if i >= len(call.Args()) || !call.Args()[i].Type().IsInt() {
			return size, false
		}
		size = size.times(w.sum(call.Args()[i], call.Func()))
	}
	return size, len(allocator.Size) > 0
}

// measure sets the size of a heap block and the number of its elements, and warns if it is not whole.
func (a *Analysis) measure(al *Allocation, size sum) {
	al.Bytes = size.amount()
	call := al.Value.(*ir.Instr)
	if len(al.Candidates) > 1 {
		a.checkCandidates(al, size)
	}
	element := al.Element()
	if element == nil {
		return
	}
	t := a.Complete(element.Underlying())
	if cookie := a.cookieOf(call, t, size); cookie > 0 {
		al.Offset = cookie
		al.notef("new[] keeps the number of elements in the first %s", byteCount(cookie))
	} else if al.Offset > 0 {
		al.notef("the pointer that is received is %s into the block", byteCount(al.Offset))
	}
	size = size.plus(constant(-al.Offset))
	if t.Size == 0 || al.Count.Text != "" {
		return
	}
	if array := trailingArray(t); array.Type != nil && array.Type.Size <= array.Type.Elem.Size && a.measureOpenEnded(al, t, array, size) {
		return
	}
	if count, ok := size.over(t.Size); ok {
		al.Count = count.amount()
	} else if warning := a.misfit(element, t, size); warning != "" && a.language != Fortran {
		al.Warnings = append(al.Warnings, warning)
	}
}

// measureOpenEnded handles a struct whose last array has as many elements as there is room for.
func (a *Analysis) measureOpenEnded(al *Allocation, t *Type, array Part, size sum) bool {
	_, isWhole := size.over(t.Size)
	if array.Type.Size > 0 && isWhole || size.constant < int64(array.Offset) && len(size.terms) == 0 {
		return false
	}
	al.Count = exactly(1)
	for _, start := range []uint64{array.Offset, t.Size} {
		if room, ok := size.plus(constant(-int64(start))).over(array.Type.Elem.Size); ok && room.constant >= 0 {
			al.notef("there is room for %s of `%s` in its last member, %s", room.amount().Text, array.Type.Elem, array.Member.Name)
			break
		}
	}
	return true
}

// misfit says what is wrong with a size that is no multiple of t's, or nothing if it may be right.
func (a *Analysis) misfit(written, t *Type, size sum) string {
	each, pointer := int64(t.Size), int64(a.pointerSize)
	const slip = "; that is the size of a pointer, so sizeof may have been applied to the pointer and not to what it points to"
	if len(size.terms) > 0 {
		// A constant beside the variable part is a header, and a factor below 4 is hardly a sizeof.
		scale := size.divisor()
		if size.constant != 0 && size.constant%scale != 0 || size.constant >= each || scale < 4 || scale%each == 0 {
			return ""
		}
		warning := fmt.Sprintf("the size is a multiple of %s, but `%s` takes %d", byteCount(scale), written, each)
		if scale == pointer {
			warning += slip
		}
		return warning
	}
	switch n := size.constant; {
	case n < 0 || n < each && t.Kind == Union:
		return ""
	case n < each && n == pointer:
		return fmt.Sprintf("%s are too few for one `%s`, which takes %d%s", byteCount(n), written, each, slip)
	case n < each:
		return fmt.Sprintf("a block of %s is too small for one `%s`, which takes %d", byteCount(n), written, each)
	default:
		return fmt.Sprintf("%s hold %d of `%s`, which takes %d, and leave %d over", byteCount(n), n/each, written, each, n%each)
	}
}

// checkCandidates warns if the size suits none of the types that a block may have.
func (a *Analysis) checkCandidates(al *Allocation, size sum) {
	var warnings []string
	for _, c := range al.Candidates {
		element := c.Type.Underlying().Elem
		t := a.Complete(element.Underlying())
		if _, fits := size.over(t.Size); fits || t.Size == 0 || isOpenEnded(t) || a.misfit(element, t, size) == "" {
			return
		}
		warnings = append(warnings, a.misfit(element, t, size))
	}
	al.Warnings = warnings
}

// cookieOf returns how many bytes new[] puts before the elements, to remember how many to destroy.
// The code shows it by stepping over them: with a constant size, after storing the count.
func (a *Analysis) cookieOf(call *ir.Instr, t *Type, size sum) int64 {
	if !strings.HasPrefix(calleeName(call), "_Zna") || !t.IsRecord() || t.Size == 0 {
		return 0
	}
	cookie := int64(max(a.pointerSize, a.alignOf(t, true, 0)))
	count, ok := size.plus(constant(-cookie)).over(t.Size)
	if !ok || count.constant < 0 {
		return 0
	}
	memory := a.memory(call.Func())
	for _, move := range memory.Moves(call) {
		if move.Instr.Op != ir.OpStore || move.Offset != cookie-int64(a.pointerSize) || move.Instr.AccessType() != call.Args()[0].Type() {
			continue
		}
		if a.newWalk().sum(move.Instr.Operand(0), call.Func()).amount() == count.amount() {
			return cookie
		}
	}
	return 0
}

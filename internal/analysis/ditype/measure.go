package ditype

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// This file holds a heap block's size against its type.

// sizeOf returns the number of bytes that a call asks for.
func (w *walk) sizeOf(call *ir.Instr, allocator *Allocator) (sum, bool) {
	size := constant(1)
	w.site, w.recent = call, nil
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
	spelled := a.spellingOf(call)
	if _, ok := size.over(a.pointerSize); ok && t.Size != a.pointerSize && spelled.isOfPointer(al) && a.misfit(element, t, size) == "" {
		al.Warnings = append(al.Warnings, fmt.Sprintf("sizeof(%s) is the size of a pointer, %d, but the `%s` that it points to takes %d",
			spelled.sizeofs[0], a.pointerSize, element, t.Size))
	}
	if array := trailingArray(t); array.Type != nil && array.Type.Size <= array.Type.Elem.Size && a.measureOpenEnded(al, t, array, size) {
		return
	}
	if t.IsRecord() && spelled.hasPayload(al) && size.constant >= int64(t.Size) {
		al.Count = exactly(1)
		al.notef("it is followed by %s bytes more", size.plus(constant(-int64(t.Size))).amount().Text)
		return
	}
	isCounted := call.Meta.Get("heapallocsite") != nil || a.language == Fortran || slices.Contains(spelled.ofElement(al), true) ||
		slices.ContainsFunc(call.Args(), func(arg ir.Value) bool { n, ok := ir.IntValue(arg); return ok && uint64(n) == t.Size })
	if t.IsRecord() && !isCounted && len(size.terms) == 0 && size.constant > int64(t.Size) && a.measureExtended(al, t, uint64(size.constant)) {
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
	case n < 0 || n%each == 0 || n < each && t.Kind == Union:
		return ""
	case n < each && n == pointer:
		return fmt.Sprintf("%s are too few for one `%s`, which takes %d%s", byteCount(n), written, each, slip)
	case n < each:
		return fmt.Sprintf("a block of %s is too small for one `%s`, which takes %d", byteCount(n), written, each)
	default:
		warning := fmt.Sprintf("%s hold %d of `%s`, which takes %d, and leave %d over", byteCount(n), n/each, written, each, n%each)
		if t.IsRecord() {
			warning += "; that may be right if it is a header with other data behind it"
		}
		return warning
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

// mostExtensions is how many records of the right size are looked into.
const mostExtensions = 200

// measureExtended handles a block that may hold one larger record which starts with t, as C's
// inheritance and placement new have it. A record that is nothing but several of t does not count.
func (a *Analysis) measureExtended(al *Allocation, t *Type, size uint64) bool {
	var wholes []*Type
	nodes := a.index().bySize[size]
	for _, n := range nodes[:min(len(nodes), mostExtensions)] {
		whole := a.Table.Of(n)
		holdsAt := func(offset uint64) (found bool) {
			a.visitAt(Part{Type: whole}, offset, func(p Part) { found = found || p.Offset == offset && Same(p.Type, t) })
			return found
		}
		if holdsAt(0) && !holdsAt(size-t.Size) {
			wholes = append(wholes, whole)
		}
	}
	wholes = a.distinct(wholes)
	if len(wholes) == 0 {
		return false
	} else if len(wholes) == 1 {
		al.Whole = wholes[0]
	}
	al.notef("it may hold one `%s`, which starts with `%s` and takes just these %s", wholes[0], t, byteCount(int64(size)))
	return true
}

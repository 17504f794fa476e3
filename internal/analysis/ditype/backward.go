package ditype

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// This file goes backward from a value to something whose type the debug information gives, and
// then replays the loads and address arithmetic in between on that type. All of it is done in
// bytes, since optimised code keeps no field numbers.

// The limits of one walk. They keep the time for a module in proportion to its allocations.
const (
	walkBudget = 2000 // values visited
	walkDepth  = 200
	mostKept   = 16 // alternatives for one value
)

// A walk answers one question. Nothing is shared between walks, so an answer does not depend on
// which questions came before.
type walk struct {
	*Analysis
	budget, depth int
	pointsTo      map[ir.Value][]referent
	holds         map[heldKey][]typedValue
	following     map[*ir.Instr]bool
	// lenient lets sizes ignore that a request for 0 bytes is turned into one for 1.
	lenient bool
	// site is the allocation whose size is being named, or nil, and recent what is assigned before it.
	site   *ir.Instr
	recent []*ir.Instr
}

type heldKey struct {
	value ir.Value
	at    int64
}

func (a *Analysis) newWalk() *walk {
	return &walk{
		Analysis: a, budget: walkBudget,
		pointsTo: map[ir.Value][]referent{}, holds: map[heldKey][]typedValue{}, following: map[*ir.Instr]bool{},
	}
}

// enter reports whether the walk may go one value deeper. If so, leave must follow.
func (w *walk) enter() bool {
	if w.budget <= 0 || w.depth >= walkDepth {
		return false
	}
	w.budget, w.depth = w.budget-1, w.depth+1
	return true
}

func (w *walk) leave() { w.depth-- }

// A chain is a list of steps, latest first. The nil chain is empty.
type chain struct {
	step   Step
	before *chain
}

func (c *chain) then(at ir.Value, format string, args ...any) *chain {
	return &chain{Step{at, words.Say(format, args...)}, c}
}

// because starts a chain.
func because(at ir.Value, format string, args ...any) *chain {
	return &chain{step: Step{at, words.Say(format, args...)}}
}

// A declaration is spelled only if someone reads the step that has it.
type declaration struct {
	typ  *Type
	name string
}

func (d declaration) String() string { return d.typ.Declare(d.name) }

func (c *chain) plus(other *chain) *chain {
	for _, step := range other.steps() {
		c = &chain{step, c}
	}
	return c
}

func (c *chain) steps() []Step {
	var steps []Step
	for ; c != nil; c = c.before {
		steps = append(steps, c.step)
	}
	slices.Reverse(steps)
	return steps
}

// A typedValue is an expression of the source that has no parts, with its type.
type typedValue struct {
	typ     *Type
	expr    string
	inUnion bool
	why     *chain
}

// target returns what a pointer, or the descriptor of a Fortran array, points to; or nil.
func (v typedValue) target() *Type {
	if t := v.typ.Underlying(); t.Descriptor != "" {
		return t.Elem
	}
	return v.typ.Pointee()
}

func isTypedPointer(v typedValue) bool {
	return v.target() != nil && v.target().Underlying().Kind != Void
}

func isPointer(v typedValue) bool { return v.target() != nil }

// A referent is somewhere that a pointer may point: offset bytes, plus unknown multiples of the
// strides, from the start of an object of a type or of an array of them.
type referent struct {
	typ     *Type
	offset  int64
	strides []int64
	expr    string // the object, or with viaPointer the pointer to it
	// viaPointer says that expr must be dereferenced, and so that there may be neighbours.
	viaPointer bool
	inUnion    bool
	why        *chain
}

// referents returns where a pointer in f may point.
func (w *walk) referents(v ir.Value, f *ir.Func) []referent {
	found, seen := w.pointsTo[v]
	if seen || !w.enter() {
		return found
	}
	defer w.leave()
	w.pointsTo[v] = nil // a loop that leads back here adds no type
	found = w.variablesAt(v)
	for _, p := range w.held(v, 0, f) {
		if target := p.target(); target != nil {
			isPlain := p.typ.Underlying().Kind == Pointer && w.language != Fortran || p.typ.Descriptor != ""
			found = append(found, referent{typ: target, expr: p.expr, viaPointer: isPlain, inUnion: p.inUnion, why: p.why})
		}
	}
	for _, link := range w.memory(f).Links(v) {
		from := w.referents(link.From, f)
		if gep := ir.AsOperation(v); gep != nil && gep.Op == ir.OpGEP {
			from = w.step(from, v, gep, f)
		}
		found = append(found, from...)
	}
	if in, ok := v.(*ir.Instr); ok && len(found) == 0 {
		found = w.inlinedResult(in)
	}
	var kept []referent
	for _, r := range found {
		same := func(k referent) bool {
			return k.offset == r.offset && slices.Equal(k.strides, r.strides) && Same(k.typ, r.typ)
		}
		if len(kept) < mostKept && !slices.ContainsFunc(kept, same) {
			kept = append(kept, r)
		}
	}
	w.pointsTo[v] = kept
	return kept
}

// inlinedResult is the last resort for a pointer that inlined code computes and its caller uses: it
// is taken for that function's result. This is all there is for operator[] of a class that the debug
// information only declares.
func (w *walk) inlinedResult(in *ir.Instr) []referent {
	for _, u := range ir.SortedUses(in) {
		loc := in.Loc
		for i := 0; i < maxDepth && u.User.Loc != nil && inlinedAt(loc) != nil; i, loc = i+1, inlinedAt(loc) {
			if inlinedAt(inlinedAt(loc)) != inlinedAt(u.User.Loc) {
				continue
			}
			function := SubprogramOf(loc)
			if t := w.Table.Of(function); t.Kind == Function && t.Elem.Pointee() != nil {
				name := function.Text("name")
				why := because(in, "this is left of the inlined %s, which returns `%s`", name, t.Elem)
				return []referent{{typ: t.Elem.Pointee(), expr: name + "(…)", viaPointer: t.Elem.Underlying().Kind == Pointer, why: why}}
			}
		}
	}
	return nil
}

// variablesAt returns the variables that live where v points, and those that point near it.
func (w *walk) variablesAt(v ir.Value) []referent {
	var found []referent
	for _, b := range bindingsOf(v) {
		t, name := w.variableType(b, v), b.variable.Text("name")
		r := referent{typ: t, offset: int64(b.fragment) - b.offset, expr: name}
		switch {
		case b.indirect:
			r.typ = &Type{Kind: Reference, Name: "&", Size: w.pointerSize, Elem: t, Language: t.Language}
			r.offset = 0
			r.expr = name
		case !b.home && b.offset != 0 && b.fragmentSize == 0 && t.Pointee() != nil:
			r.typ, r.viaPointer = t.Pointee(), true
		case !b.home:
			continue
		}
		r.why = r.why.then(v, "this is the variable `%s`", declaration{t, name})
		found = append(found, r)
	}
	if p, ok := v.(*ir.Param); ok && p.Attrs().Has("sret") {
		if t := w.signatureOf(p.Func()); t != nil {
			found = append(found, referent{typ: t.Elem, expr: "(result)", why: because(v, "this is where the function puts its result, `%s`", t.Elem)})
		}
	}
	if g, ok := v.(*ir.Global); ok && len(found) == 0 && g.ValueType.Named { // an extern, of which there is no debug variable
		for _, t := range w.ForStruct(g.ValueType) {
			found = append(found, referent{typ: t, expr: g.Name(), why: because(v, "its IR type stands for `%s`", t)})
		}
	}
	return found
}

// step returns where a getelementptr leads from the referents of its base.
func (w *walk) step(from []referent, v ir.Value, gep *ir.Instr, f *ir.Func) []referent {
	if s := innermostElement(gep.Elem); s.Named {
		from = w.narrow(from, 0, w.structHint(s), v)
	}
	offset, variable := w.layout.GEPOffset(gep)
	if len(variable) == 1 {
		if choices := constantChoices(variable[0].Index); choices != nil {
			var to []referent
			for _, n := range choices {
				to = append(to, moved(from, v, offset+n*variable[0].Scale, nil)...)
			}
			return to
		}
	}
	var strides []int64
	for _, index := range variable {
		for _, p := range w.held(index.Index, 0, f) {
			if t := p.typ.Underlying(); t.Kind == MemberPointer {
				why := p.why.then(v, "adding the pointer to member `%s` reaches a member of type `%s`", p.expr, t.Elem)
				return []referent{{typ: t.Elem, expr: "(…->*" + p.expr + ")", why: why}}
			}
		}
		scaled := w.sum(index.Index, f).times(constant(index.Scale))
		offset += scaled.constant
		for _, t := range scaled.terms {
			strides = append(strides, t.scale)
		}
	}
	return moved(from, v, offset, strides)
}

// constantChoices returns the constants that a select or phi picks from, or nil if it is anything
// else. The optimiser writes a choice between two members so.
func constantChoices(v ir.Value) (choices []int64) {
	in, _ := v.(*ir.Instr)
	if in == nil {
		return nil
	}
	for _, choice := range choicesOf(in) {
		n, ok := ir.IntValue(choice)
		if !ok || len(choices) == mostKept {
			return nil
		}
		choices = append(choices, n)
	}
	return choices
}

// choicesOf returns what a select or phi picks from, and nil for any other instruction.
func choicesOf(in *ir.Instr) (values []ir.Value) {
	switch in.Op {
	case ir.OpSelect:
		return in.Operands()[1:]
	case ir.OpPhi:
		for i := range in.NumIncoming() {
			values = append(values, in.IncomingValue(i))
		}
	}
	return values
}

// moved returns where v leads from some referents, by an offset and multiples of the strides.
func moved(from []referent, v ir.Value, offset int64, strides []int64) []referent {
	to := make([]referent, len(from))
	for i, r := range from {
		r.offset = r.offset + offset
		r.strides = slices.Concat(r.strides, strides)
		if len(strides) > 0 {
			r.why = r.why.then(v, "goes on by %s, and by a multiple of %s", byteCount(offset), byteCount(strides[0]))
		} else if offset != 0 {
			r.why = r.why.then(v, "goes on by %s, to offset %d from the start of `%s`", byteCount(offset), r.offset, r.typ)
		}
		to[i] = r
	}
	return to
}

func innermostElement(t *ir.Type) *ir.Type {
	for t.Kind == ir.ArrayKind {
		t = t.Elem
	}
	return t
}

func byteCount(n int64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprint(n, " bytes")
}

// A located part is a part of what a referent is in.
type located struct {
	Part
	expr string
	// beyond says that it lies in a neighbour of the object, which is a weaker claim: the object may
	// just as well be the start of a larger one.
	beyond bool
}

// partsAt returns the parts that start exactly where r points, outermost first.
func (w *walk) partsAt(r referent) []located {
	found := w.partsAtOffset(r, r.offset)
	// In a[i-1], the constant alone leads to somewhere before the array.
	for _, stride := range withoutMultiples(r.strides, r.typ.Size) {
		for _, times := range []int64{1, -1, 2, -2} {
			if len(found) == 0 {
				found = w.partsAtOffset(r, r.offset+times*stride)
			}
		}
	}
	return found
}

func (w *walk) partsAtOffset(r referent, offset int64) []located {
	t := w.Complete(r.typ.Underlying())
	size, index := int64(t.Size), int64(0)
	if size > 0 && (offset < 0 || !isOpenEnded(t)) {
		index, offset = offset/size, offset%size
		if offset < 0 {
			index, offset = index-1, offset+size
		}
	}
	if offset < 0 {
		return nil
	}
	whole := Part{Type: r.typ, InUnion: r.inUnion, strides: withoutMultiples(r.strides, t.Size)}
	if !r.viaPointer && t.Kind == Array && t.Descriptor == "" {
		whole.strides = r.strides
	}
	subscript := ""
	if len(whole.strides) < len(r.strides) {
		subscript = "…"
	} else if index != 0 {
		subscript = fmt.Sprint(index)
	}
	var found []located
	w.visitAt(whole, uint64(offset), func(p Part) {
		if p.Offset == uint64(offset) && len(p.strides) == 0 {
			found = append(found, located{p, w.spell(r, subscript, p.Path), index != 0})
		}
	})
	return found
}

// spell writes the expression for a part of element subscript of what r is in.
func (w *walk) spell(r referent, subscript, path string) string {
	operand := r.expr
	if strings.HasPrefix(operand, "*") {
		operand = "(" + operand + ")"
	}
	switch {
	case w.language == Fortran && r.viaPointer:
		return r.expr + "(…)" + path
	case w.language == Swift && subscript == "" && path != "":
		return strings.TrimPrefix(r.expr, "*") + path
	case subscript != "" && r.viaPointer:
		return operand + "[" + subscript + "]" + path
	case subscript != "":
		return "(&" + r.expr + ")[" + subscript + "]" + path
	case !r.viaPointer && path == "":
		return r.expr
	case !r.viaPointer && strings.HasPrefix(r.expr, "*") && path[0] == '.':
		return w.spell(referent{expr: r.expr[1:], viaPointer: true}, "", path)
	case !r.viaPointer:
		return operand + path
	case path == "":
		return "*" + r.expr
	case path[0] == '.':
		return operand + "->" + path[1:]
	}
	return "(*" + r.expr + ")" + path
}

// addresses returns what the source calls a pointer that no variable holds, such as &s.m. Several
// parts may start there: it picks the one that a getelementptr selects, or else the outermost.
func (w *walk) addresses(v ir.Value, f *ir.Func) []typedValue {
	var selected *ir.Type
	if gep := ir.AsOperation(v); gep != nil && gep.Op == ir.OpGEP && len(gep.Operands()) > 2 {
		selected = ir.IndexedType(gep.Elem, gep.Operands()[1:])
	}
	var found []typedValue
	for _, r := range w.referents(v, f) {
		parts := w.partsAt(r)
		if len(parts) == 0 {
			continue
		}
		part := parts[0]
		for _, p := range parts {
			if selected != nil && p.Type.Size == w.layout.Size(selected) && hasParts(p.Type.Underlying()) == selected.IsAggregate() && !p.InUnion {
				part = p
			}
		}
		expr, isDereference := strings.CutPrefix(part.expr, "*")
		if !isDereference {
			expr = "&" + expr
		}
		found = append(found, typedValue{w.PointerTo(part.Type), expr, part.InUnion, r.why})
	}
	return found
}

// scalarsAt returns the scalars that start some bytes after an address, which access goes through.
func (w *walk) scalarsAt(address ir.Value, at int64, access *ir.Instr) []typedValue {
	refs := w.referents(address, access.Func())
	if h, offset, ok := w.tbaaHint(access); ok {
		refs = w.narrow(refs, offset, h, access)
	}
	var near, far []typedValue
	for _, r := range refs {
		r.offset += at
		for _, p := range w.partsAt(r) {
			if t := w.Complete(p.Type.Underlying()); hasParts(t) || t.IsRecord() || t.Kind == Void {
				continue
			}
			v := typedValue{p.Type, p.expr, p.InUnion, r.why}
			if p.beyond || isByte(r.typ) {
				far = append(far, v)
			} else {
				near = append(near, v)
			}
		}
	}
	if len(near) == 0 && len(far) == 0 {
		return w.taggedPointers(access)
	} else if len(near) == 0 {
		return far
	}
	return near
}

func isByte(t *Type) bool { return t.Size == 1 && !t.Underlying().IsRecord() }

package analysis

import (
	"math"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
)

// A Location is a run of bytes in memory.
type Location struct {
	Ptr  ir.Value
	Size int64 // a number of bytes from Ptr on, or Onward, or Around
	// Tag is the !tbaa of the access, or nil.
	Tag *ir.Node
}

// The sizes of a Location whose extent is not known.
const (
	Onward = -1 // any bytes from the pointer to the end of its object
	Around = -2 // any bytes of the pointer's object
)

// LocationOf returns what a load, store, cmpxchg, atomicrmw or va_arg accesses.
func (p *Pointers) LocationOf(in *ir.Instr) Location {
	if in.Op == ir.OpVAArg {
		return Location{Ptr: in.Address(), Size: Onward}
	}
	return Location{in.Address(), p.sizeOf(in.AccessType()), in.Meta.Get("tbaa")}
}

// hugeSize is more than any real object takes, and small enough to add to an offset.
const hugeSize = 1 << 60

func (p *Pointers) sizeOf(t *ir.Type) int64 {
	if size := p.layout.StoreSize(t); size < hugeSize && !pointer.IsScalable(t) {
		return int64(size)
	}
	return Onward
}

// span returns the bytes of l, given the offset that it starts at.
func (l Location) span(offset int64) (from, to int64) {
	switch l.Size {
	case Around:
		return math.MinInt64, math.MaxInt64
	case Onward:
		return offset, math.MaxInt64
	}
	return offset, offset + l.Size
}

func overlap(a Location, at int64, b Location, bt int64) bool {
	aFrom, aTo := a.span(at)
	bFrom, bTo := b.span(bt)
	return aFrom < bTo && bFrom < aTo
}

// ObjectSize returns the size of the object that a base is, if nothing can change it at link time or run time.
func (p *Pointers) ObjectSize(base ir.Value) (size int64, ok bool) {
	switch v := base.(type) {
	case *ir.Global:
		if v.Kind == ir.Variable && !v.IsDeclaration() && !v.IsInterposable() {
			return p.arraySize(v.ValueType, 1)
		}
	case *ir.Instr:
		if v.Op != ir.OpAlloca {
			break
		}
		if len(v.Operands()) == 0 {
			return p.arraySize(v.Elem, 1)
		}
		if count, ok := ir.IntValue(v.Operand(0)); ok {
			return p.arraySize(v.Elem, count)
		}
	}
	return 0, false
}

func (p *Pointers) arraySize(elem *ir.Type, count int64) (size int64, ok bool) {
	if !elem.IsSized() || p.sizeOf(elem) < 0 || count < 0 {
		return 0, false
	}
	size = int64(p.layout.Size(elem))
	return size * count, count == 0 || size < hugeSize/count
}

// IsPrivate reports whether only pointers derived from t's base can reach it.
func (p *Pointers) IsPrivate(t Target) bool {
	return t.Kind.IsLocal() && p.Escape(t.Base.(ir.Local)) == nil
}

// A profile is all that matters about an access when it is set against one with another base.
type profile struct {
	kind           BaseKind
	private        bool
	object, access int64 // sizes; negative if unknown
	tag            *ir.Node
}

func (p *Pointers) profile(t Target, l Location) profile {
	size, ok := p.ObjectSize(t.Base)
	if !ok {
		size = -1
	}
	return profile{t.Kind, p.IsPrivate(t), size, l.Size, l.Tag}
}

// apart returns why accesses with different bases cannot overlap, as a format for their two
// descriptions, or "" if they can.
func (a profile) apart(b profile) string {
	switch {
	case tagsApart(a.tag, b.tag):
		return "!tbaa says that the accesses through %s and %s are of types that never overlap"
	case a.kind == Anywhere || b.kind == Anywhere:
		return ""
	case a.kind.IsIdentified() && b.kind.IsIdentified():
		return "%s and %s are different objects"
	case a.private:
		return "%s does not escape, so %s cannot point into it"
	case b.private:
		return "%[2]s does not escape, so %[1]s cannot point into it"
	case a.kind.IsLocal() && b.kind == Argument:
		return "%s is this call's own, so %s cannot point into it"
	case b.kind.IsLocal() && a.kind == Argument:
		return "%[2]s is this call's own, so %[1]s cannot point into it"
	case a.object >= 0 && b.access > a.object:
		return "%s is smaller than the access through %s"
	case b.object >= 0 && a.access > b.object:
		return "%[2]s is smaller than the access through %[1]s"
	}
	return ""
}

// Alias reports whether two locations may share a byte, and why or why not. Types prove nothing
// unless !tbaa says so. A value that both pointers are computed from is taken to be the same for both; see [Place].
func (p *Pointers) Alias(a, b Location) (may bool, why words.Text) {
	// Two offsets from one address settle it either way.
	if x, y := p.PlaceOf(a.Ptr), p.PlaceOf(b.Ptr); x.root == y.root {
		return compareOffsets(a, x.Offset, b, y.Offset)
	}
	// Otherwise every object that one may point into must be apart from every one of the other's.
	why = words.Say("one of the pointers is undef or poison")
	for _, s := range p.Targets(a.Ptr) {
		for _, t := range p.Targets(b.Ptr) {
			may, why = p.aliasTargets(a, s, b, t)
			if may {
				return true, why
			}
		}
	}
	return false, why
}

func compareOffsets(a Location, at int64, b Location, bt int64) (may bool, why words.Text) {
	switch {
	case !overlap(a, at, b, bt):
		return false, words.Say("%s and %s are %d bytes apart", a.Ptr, b.Ptr, max(at-bt, bt-at))
	case ir.SameValue(a.Ptr, b.Ptr) && a.Size >= 0 && b.Size >= 0 && a.Size != b.Size:
		return true, words.Say("both go through %s, for %d and %d bytes", a.Ptr, a.Size, b.Size)
	case ir.SameValue(a.Ptr, b.Ptr):
		return true, words.Say("both go through %s", a.Ptr)
	case a.Size < 0 || b.Size < 0:
		return true, words.Say("%s and %s point into the same object, and how much of it is accessed is not known", a.Ptr, b.Ptr)
	}
	return true, words.Say("%s covers bytes %d to %d and %s bytes %d to %d from the same address", a.Ptr, at, at+a.Size-1, b.Ptr, bt, bt+b.Size-1)
}

func (p *Pointers) aliasTargets(a Location, s Target, b Location, t Target) (may bool, why words.Text) {
	if ir.SameValue(s.Base, t.Base) {
		if s.Exact && t.Exact {
			return compareOffsets(a, s.Offset, b, t.Offset)
		}
		if tagsApart(a.Tag, b.Tag) {
			return false, words.Say("!tbaa says that the accesses through %s and %s are of types that never overlap", a.Ptr, b.Ptr)
		}
		return true, words.Say("%s and %s may both point into %s, at offsets that are not both constant", a.Ptr, b.Ptr, s.Describe())
	}
	if format := p.profile(s, a).apart(p.profile(t, b)); format != "" {
		return false, words.Say(format, s.Describe(), t.Describe())
	}
	// They may overlap. Put the better-known target first, for the wording.
	if t.Kind.IsIdentified() || s.Kind == Anywhere {
		s, t = t, s
	}
	switch {
	case t.Kind == Anywhere:
		return true, words.Say("%s may point to more objects than are kept track of", t.Base)
	case s.Kind.IsLocal():
		return true, words.Say("%s escapes at `%s`, so %s may point into it", s.Describe(), words.Whole(p.Escape(s.Base.(ir.Local))), t.Describe())
	case s.Kind.IsIdentified():
		return true, words.Say("%s may point into %s", t.Describe(), s.Describe())
	}
	return true, words.Say("%s and %s may point to the same bytes", s.Describe(), t.Describe())
}

// Exposed reports whether code outside the function, or another thread, can reach a location, and why.
func (p *Pointers) Exposed(l Location) (exposed bool, why words.Text) {
	for _, t := range p.Targets(l.Ptr) {
		switch {
		case p.IsPrivate(t) && p.Setjmp() != nil:
			// A call can run the rest of this very function again, and that code does reach the object.
			return true, words.Say("a longjmp may come back to `%s`, after which the function can access %s", words.Whole(p.Setjmp()), t.Describe())
		case p.IsPrivate(t):
		case t.Kind.IsLocal():
			return true, words.Say("%s escapes at `%s`", t.Describe(), words.Whole(p.Escape(t.Base.(ir.Local))))
		case t.Kind == Global:
			return true, words.Say("%s is a global", t.Base)
		default:
			return true, words.Say("%s may point to a global or to an object that has escaped", t.Describe())
		}
	}
	return false, words.Say("%s points to an object that does not escape", l.Ptr)
}

// IsConstant reports whether a location is in constant globals alone, which are never written.
func (p *Pointers) IsConstant(l Location) bool {
	targets := p.Targets(l.Ptr)
	for _, t := range targets {
		if g, ok := t.Base.(*ir.Global); !ok || !g.Constant || t.Kind != Global {
			return false
		}
	}
	return len(targets) > 0
}

// Covers reports whether every byte of inner is known to be in outer.
func (p *Pointers) Covers(outer, inner Location) bool {
	distance, ok := p.PlaceOf(inner.Ptr).Distance(p.PlaceOf(outer.Ptr))
	return ok && outer.Size >= 0 && inner.Size >= 0 && distance >= 0 && distance+inner.Size <= outer.Size
}

// Setjmp returns a call in the function that may return twice, or nil.
func (p *Pointers) Setjmp() *ir.Instr { return p.stackFacts().setjmp }

// Outlives reports whether anything can read a location after a call has thrown or jumped out of the function.
func (p *Pointers) Outlives(l Location) bool {
	return p.Setjmp() != nil || slices.ContainsFunc(p.Targets(l.Ptr), func(t Target) bool { return t.Kind == Restricted || !p.IsPrivate(t) })
}

// MayAccess reports whether an instruction may access a location in one of the given ways, and why it may.
// The location's Ptr may be nil, as in an [Access].
func (p *Pointers) MayAccess(in *ir.Instr, mode Mode, l Location) (may bool, why words.Text) {
	for _, a := range p.Accesses(in) {
		switch {
		case a.Mode&mode == 0:
			continue
		case a.Ptr == nil && l.Ptr == nil:
			return true, words.Say("both may reach any global")
		case a.Ptr == nil:
			may, why = p.Exposed(l)
		case l.Ptr == nil:
			may, why = p.Exposed(a.Location)
		default:
			may, why = p.Alias(a.Location, l)
		}
		if may {
			return true, why
		}
	}
	return false, words.Text{}
}

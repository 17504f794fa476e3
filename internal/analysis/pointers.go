package analysis

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
)

// Pointers answers, for one function, where a pointer comes from and what it may overlap.
// It remembers its answers. They stay true while instructions are only moved; see [Pointers.Replacing].
type Pointers struct {
	Func   *ir.Func
	layout *ir.Layout

	targets map[ir.Value][]Target
	places  map[ir.Value]Place
	roots   map[root]*root
	classes map[ir.Value]ir.Value
	shapes  map[shape]ir.Value
	escapes map[ir.Value]*ir.Instr

	stack *stackFacts
	alive map[*ir.Instr]map[*ir.Block]bool
	freed map[*ir.Block]*ir.Instr
}

// NewPointers returns an analysis of f, which is in a module and verifies. It does no work yet.
func NewPointers(f *ir.Func) *Pointers {
	p := &Pointers{
		Func: f, layout: f.Module().Layout(), targets: map[ir.Value][]Target{},
		escapes: map[ir.Value]*ir.Instr{}, alive: map[*ir.Instr]map[*ir.Block]bool{},
	}
	p.Forget()
	return p
}

// Replacing must be called before v's uses are given to another value, as when a load gives way to
// the value that was stored, and Forget before the next question. No edit may make an object
// escape that did not.
func (p *Pointers) Replacing(v ir.Local) {
	for stale := []ir.Local{v}; len(stale) > 0; stale = stale[1:] {
		if _, known := p.targets[stale[0]]; !known {
			continue
		}
		delete(p.targets, stale[0])
		for _, u := range stale[0].Uses() {
			if p.derives(u) {
				stale = append(stale, u.User)
			}
		}
	}
}

// Forget drops every [Place]. It must be called when a value that one was made from has been
// replaced, or has lost a flag: "i + 1" is one more than i only while it is nsw.
func (p *Pointers) Forget() {
	p.places = map[ir.Value]Place{}
	p.roots = map[root]*root{}
	p.classes = map[ir.Value]ir.Value{}
	p.shapes = map[shape]ir.Value{}
}

// A BaseKind says what is known of the object that a pointer starts from.
type BaseKind uint8

// The kinds of base. Two different bases of the kinds up to Null are different objects.
const (
	Stack      BaseKind = iota // an alloca
	Fresh                      // the result of malloc, or of any call marked noalias
	Restricted                 // a noalias or byval argument
	Global                     // a variable or function
	Null                       // null plus a constant
	Argument                   // any other argument
	Loaded                     // read from memory
	Returned                   // the result of any other call
	Opaque                     // made from an integer, taken out of an aggregate, or the like
	Anywhere                   // one of more objects than are kept track of
)

// IsLocal reports whether the function alone can reach such an object, until it escapes.
func (k BaseKind) IsLocal() bool { return k <= Restricted }

// IsIdentified reports whether such a base is an object distinct from every other identified one.
func (k BaseKind) IsIdentified() bool { return k <= Null }

// A Target is somewhere that a pointer may point.
type Target struct {
	Base   ir.Value
	Kind   BaseKind
	Offset int64 // bytes from Base, if Exact
	Exact  bool
}

// anyOffset returns t with its offset forgotten. Null plus an unknown number may be any address at all.
func (t Target) anyOffset() Target {
	if t.Kind == Null {
		return Target{Base: t.Base, Kind: Opaque}
	}
	return Target{Base: t.Base, Kind: t.Kind}
}

// Describe says what the base is, as in "the global @g".
func (t Target) Describe() words.Text {
	return words.Say([...]string{
		Stack: "the alloca %s", Fresh: "the fresh allocation %s", Restricted: "the noalias or byval argument %s",
		Global: "the global %s", Null: "%s", Argument: "the argument %s", Loaded: "the loaded pointer %s",
		Returned: "the call result %s", Opaque: "the pointer %s", Anywhere: "the pointer %s",
	}[t.Kind], t.Base)
}

// Links is [pointer.Links] with the function's data layout.
func (p *Pointers) Links(v ir.Value) []pointer.Link { return pointer.Links(p.layout, v) }

func (p *Pointers) kindOf(base ir.Value) BaseKind {
	switch v := base.(type) {
	case *ir.Param:
		if v.Attrs().Has("noalias") || v.Attrs().Has("byval") {
			return Restricted
		}
		return Argument
	case *ir.Func:
		return Global
	case *ir.Global:
		if v.Kind == ir.Variable {
			return Global
		}
	case *ir.Const:
		if v.Kind == ir.ConstNull && v.Typ.AddrSpace == 0 && !p.Func.Attrs.Fn.Has("null_pointer_is_valid") {
			return Null
		}
	case *ir.Instr:
		switch {
		case v.Op == ir.OpAlloca:
			return Stack
		case v.Op == ir.OpLoad:
			return Loaded
		case ReturnsFresh(v):
			return Fresh
		case v.IsCall():
			return Returned
		}
	}
	return Opaque
}

// Targets returns everywhere that a pointer may point, following it back along every Link to its
// bases. Undef and poison point nowhere. The slice must not be changed.
func (p *Pointers) Targets(v ir.Value) []Target {
	if known, ok := p.targets[v]; ok {
		return known
	}
	type flow struct {
		to   ir.Value
		link pointer.Link
	}
	// First walk back from v over all that has not been seen, and note each link the other way round.
	// A base points to itself.
	flows := map[ir.Value][]flow{}
	var grown []ir.Value
	p.targets[v] = nil
	for todo := []ir.Value{v}; len(todo) > 0; todo = todo[1:] {
		each := todo[0]
		links := p.Links(each)
		if links == nil && !fold.IsUndef(each) && !fold.IsPoison(each) {
			p.targets[each] = []Target{{Base: each, Kind: p.kindOf(each), Exact: true}}
			grown = append(grown, each)
		}
		for _, link := range links {
			if _, seen := p.targets[link.From]; !seen {
				p.targets[link.From] = nil
				todo = append(todo, link.From)
			} else if flows[link.From] == nil {
				grown = append(grown, link.From)
			}
			flows[link.From] = append(flows[link.From], flow{each, link})
		}
	}
	// Then push the targets forward along the links until nothing grows. Phis make cycles, so a
	// pointer may be visited several times; mostOffsets and mostTargets see to it that this ends.
	for ; len(grown) > 0; grown = grown[1:] {
		for _, f := range flows[grown[0]] {
			if p.carry(f.link, f.to) {
				grown = append(grown, f.to)
			}
		}
	}
	return p.targets[v]
}

// The most that is kept for one pointer. Past that, offsets are inexact and bases are Anywhere.
const (
	mostOffsets = 4
	mostTargets = 64
)

// carry adds to v's targets what comes along a link, and reports whether that is anything new.
func (p *Pointers) carry(link pointer.Link, v ir.Value) (grew bool) {
	in, _ := v.(*ir.Instr)
	for _, t := range p.targets[link.From] {
		t.Offset += link.Offset
		t.Exact = t.Exact && link.Exact && p.isModest(t.Offset, v.Type())
		if _, varies := t.Base.(*ir.Instr); varies && !t.Kind.IsIdentified() && in != nil && in.Op == ir.OpPhi {
			t.Exact = false // the phi may hold the base's value of an earlier trip
		}
		if !t.Exact {
			t = t.anyOffset()
		}
		if more := withTarget(p.targets[v], t, v); more != nil {
			p.targets[v] = more
			grew = true
		}
	}
	return grew
}

// isModest reports whether an offset is far from wrapping around the address space.
func (p *Pointers) isModest(offset int64, ptr *ir.Type) bool {
	limit := int64(1) << max(min(p.layout.IndexBits(ptr), 62)-2, 0)
	return -limit < offset && offset < limit
}

// withTarget returns v's targets with one more, or nil if they cover it already.
func withTarget(targets []Target, t Target, v ir.Value) []Target {
	offsets := 0
	sameBase := func(old Target) bool { return ir.SameValue(old.Base, t.Base) }
	for _, old := range targets {
		if old.Kind == Anywhere {
			return nil
		}
		if sameBase(old) {
			offsets++
			if !old.Exact || t.Exact && t.Offset == old.Offset {
				return nil
			}
		}
	}
	if t.Kind == Anywhere || len(targets) == mostTargets {
		return []Target{{Base: v, Kind: Anywhere}}
	}
	if offsets == mostOffsets || !t.Exact {
		t = t.anyOffset()
		targets = slices.DeleteFunc(slices.Clone(targets), sameBase)
	}
	return append(targets, t)
}

// Derived returns v and the instructions derived from it along Links, nearest first.
func (p *Pointers) Derived(v ir.Local) []ir.Local {
	derived := []ir.Local{v}
	seen := map[ir.Local]bool{v: true}
	for i := 0; i < len(derived); i++ {
		for _, u := range ir.SortedUses(derived[i]) {
			if !seen[u.User] && p.derives(u) {
				seen[u.User] = true
				derived = append(derived, u.User)
			}
		}
	}
	return derived
}

// derives reports whether a use of a pointer is a Link.
func (p *Pointers) derives(u ir.Use) bool {
	return u.User.Op == ir.OpPhi || pointer.Sources(u.User) != nil
}

// Escape returns an instruction that lets a pointer derived from v out of the function's sight, by
// storing it, returning it, making it an integer or passing it to a call that may keep it; or nil.
// Where in the function that happens makes no difference.
func (p *Pointers) Escape(v ir.Local) *ir.Instr {
	leak, known := p.escapes[v]
	if !known {
		leak = p.findEscape(v)
		p.escapes[v] = leak
	}
	return leak
}

func (p *Pointers) findEscape(v ir.Local) *ir.Instr {
	for _, each := range p.Derived(v) {
		for _, u := range ir.SortedUses(each) {
			if !p.derives(u) && Captures(u) {
				return u.User
			}
		}
	}
	return nil
}

// Captures reports whether a use of a pointer may leave a copy of it somewhere, the user's own
// result included.
func Captures(u ir.Use) bool {
	switch in := u.User; {
	case in.Op == ir.OpLoad, in.Op == ir.OpICmp, in.Op == ir.OpVAArg:
		return false
	case in.Op == ir.OpStore:
		return u.Index == 0
	case in.Op == ir.OpCmpXchg, in.Op == ir.OpAtomicRMW:
		return u.Index != 0
	case in.IsCall():
		return u.Index > 0 && !in.CallsIntrinsic("llvm.assume") && (u.Index > len(in.Args()) || mayKeep(in, u.Index-1))
	}
	return true
}

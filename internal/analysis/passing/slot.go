package passing

import (
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A slot is an alloca with what is known of its use.
type slot struct {
	*Analysis
	alloca      *ir.Instr
	events      []event
	fill        *event   // the one write that puts a value in it, if there is just one
	source      ir.Value // the address that this value is read from, or nil
	getter      *ir.Instr
	isTemporary bool
	because     string
}

type purpose uint8

const (
	unstated purpose = iota
	forVariable
	forTemporary
)

// temporaryNames start the names that clang gives to temporaries, and that no variable can have.
var temporaryNames = []string{"ref.tmp", "agg.tmp", "byval-temp", "indirect-arg-temp", "tmp.coerce"}

// purposeOf returns what the compiler says that a slot is for.
func (a *Analysis) purposeOf(alloca *ir.Instr) purpose {
	name := alloca.Name()
	isDescribed := alloca.Func().Meta.Get("dbg").Child("unit").Text("emissionKind") == "FullDebug"
	switch {
	case slices.ContainsFunc(temporaryNames, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return forTemporary
	case len(alloca.Operands()) > 0 && !ir.IsConstant(alloca.Operand(0)), strings.HasPrefix(name, ".compoundliteral"):
		return forVariable
	case a.types.Of(alloca).Variable != nil, isResultSlot(alloca):
		return forVariable
	case isDescribed && isNamedAfterVariable(alloca):
		return forVariable
	case isDescribed:
		return forTemporary
	case a.fromClang && name != "" && strings.TrimRight(name, "0123456789") != "tmp":
		return forVariable
	}
	return unstated
}

// isNamedAfterVariable recognises the slot of a variable that optimisation has left no record for.
func isNamedAfterVariable(alloca *ir.Instr) bool {
	name := strings.TrimSuffix(alloca.Name(), ".addr")
	return name != "" && slices.ContainsFunc(alloca.Func().Meta.Get("dbg").Child("retainedNodes").Children(), func(n *ir.Node) bool {
		return n.Is("DILocalVariable") && n.Text("name") == name
	})
}

func isResultSlot(alloca *ir.Instr) bool { return strings.HasPrefix(alloca.Name(), "retval") }

func (a *Analysis) nameOf(alloca *ir.Instr) words.Text {
	if name := a.types.Of(alloca).Name; name != "" {
		return words.Say("`%s`", name)
	}
	return words.Say("%s", alloca)
}

func (s *slot) name() words.Text { return s.nameOf(s.alloca) }

// doubt is what to add to a verdict that rests on a slot's use alone, where clang could have told more.
func (s *slot) doubt() string {
	if s.fromClang && s.alloca.Name() == "" && s.purposeOf(s.alloca) == unstated {
		return " (judged by its use alone: with -g, clang tells variables from temporaries)"
	}
	return ""
}

func (a *Analysis) slotOf(alloca *ir.Instr) *slot {
	s := a.slots[alloca]
	if s != nil {
		return s
	}
	s = &slot{Analysis: a, alloca: alloca}
	a.slots[alloca] = s
	p := a.purposeOf(alloca)
	// A variable that is read or written in many places is no copy for one call.
	if p != forTemporary && len(alloca.Uses()) > mostUsesOfCopy {
		return s
	}
	s.events = a.follow(alloca)
	s.findFill()
	switch {
	case p == forTemporary:
		s.isTemporary = true
		s.because = "the compiler made it, and it is no variable"
	case s.isOnlyCopy() && len(s.writeBacks()) > 0:
		s.isTemporary = true
		s.because = "all that is done with it is to fill it, pass it on, and copy it back"
	case p == unstated && (s.isOnlyCopy() || s.isBuffer()):
		s.isTemporary = true
		s.because = "all that is done with it is to fill it and pass it on"
	}
	return s
}

const mostUsesOfCopy = 32

func (s *slot) own(kind eventKind) []event {
	return slices.DeleteFunc(slices.Clone(s.events), func(e event) bool { return e.kind != kind || !e.isOwn() })
}

// named is like own, without what is done through a pointer that a call has handed back.
func (s *slot) named(kind eventKind) []event {
	return slices.DeleteFunc(s.own(kind), func(e event) bool { return e.through != nil })
}

// findFill finds the write that gives the slot its value: the function's only one or, if it has
// none, the first of a callee that hands the address back.
func (s *slot) findFill() {
	writes := s.own(writes)
	if len(writes) == 0 {
		writes = slices.DeleteFunc(slices.Clone(s.events), func(e event) bool { return !s.isAccessorWrite(e) })
		writes = writes[:min(len(writes), 1)]
	}
	if len(writes) != 1 {
		return
	}
	s.fill = &writes[0]
	if _, from := analysis.CopyOf(s.fill.in); from != nil {
		s.source = from
	} else if s.fill.in.Op == ir.OpStore {
		if in := producerOf(s.fill.in.Operand(0)); in != nil && in.Op == ir.OpLoad {
			s.source = in.Address()
		} else if in != nil && in.IsCall() {
			s.getter = in
		}
	}
}

func (s *slot) isAccessorWrite(e event) bool {
	return e.kind == writes && !e.isOwn() && slices.ContainsFunc(s.events, func(later event) bool {
		return later.isOwn() && later.through == e.at()
	})
}

// producerOf returns the instruction that a value is converted or computed from, or nil.
func producerOf(v ir.Value) *ir.Instr {
	for range deepestCall {
		in, _ := v.(*ir.Instr)
		if in == nil || in.Op.Info().Form != ir.FormCast && in.Op.Info().Form != ir.FormBinary {
			return in
		}
		v = in.Operand(0)
	}
	return nil
}

// isOnlyCopy reports whether the slot is filled from elsewhere, is passed to one call, and is read
// only to be copied back.
func (s *slot) isOnlyCopy() bool {
	if s.fill == nil || !s.fill.isOwn() || s.source == nil && s.getter == nil || len(s.named(passes)) != 1 {
		return false
	}
	backs := s.writeBacks()
	return !slices.ContainsFunc(s.named(reads), func(e event) bool {
		return !slices.ContainsFunc(backs, func(b writeBack) bool { return b.read == e.in }) || len(e.in.Uses()) > 1
	})
}

// isBuffer reports whether the slot is only lent to an accessor, which may hand it back.
func (s *slot) isBuffer() bool {
	if len(s.own(writes))+len(s.own(reads)) > 0 || len(s.own(passes)) == 0 {
		return false
	}
	return s.fill != nil && (s.source != nil || s.getter != nil)
}

// isLentUnseen reports whether the slot goes, empty, to a function whose body is not known and
// that returns a pointer with a callback, as materializeForSet does.
func (s *slot) isLentUnseen() bool {
	return len(s.own(writes)) == 0 && slices.ContainsFunc(s.own(passes), func(e event) bool {
		f := e.in.Callee()
		return (f == nil || f.IsDeclaration()) && slices.ContainsFunc(e.in.Type().Fields, (*ir.Type).IsPtr)
	})
}

// A writeBack is an instruction that takes the slot's value to where it came from.
type writeBack struct {
	in   *ir.Instr
	read *ir.Instr // nil if in gets the slot's address
	says words.Text
}

func (s *slot) writeBacks() []writeBack {
	var backs []writeBack
	for _, e := range s.own(reads) {
		if to, _ := analysis.CopyOf(e.in); to != nil && s.isHome(to) {
			backs = append(backs, writeBack{e.in, e.in, words.Say("copies it back")})
		}
		for _, u := range consumers(e.in) {
			if u.User.Op == ir.OpStore && u.Index == 0 && s.isHome(u.User.Address()) {
				backs = append(backs, writeBack{u.User, e.in, words.Say("writes it back")})
			} else if u.User.IsCall() && s.isSetter(u.User) {
				backs = append(backs, writeBack{u.User, e.in, words.Say("writes it back, through %s", u.User.Operand(0))})
			}
		}
	}
	for _, e := range s.own(passes) {
		if s.fill != nil && s.isCallback(e.in) {
			backs = append(backs, writeBack{e.in, nil, s.describeCallback(e.in)})
		}
	}
	return backs
}

// consumers returns the uses of a value and of its conversions.
func consumers(v *ir.Instr) []ir.Use {
	uses := ir.SortedUses(v)
	for i := 0; i < len(uses) && i < searchBudget; i++ {
		if uses[i].User.Op.Info().Form == ir.FormCast {
			uses = append(uses, ir.SortedUses(uses[i].User)...)
		}
	}
	return uses
}

// isHome reports whether an address is where the slot's value came from, or is in the getter's object.
func (s *slot) isHome(address ir.Value) bool {
	if s.fill == nil || !s.fill.isOwn() {
		return false
	}
	if s.source != nil {
		return s.same(address, s.source, deepestCall)
	}
	return s.isOwner(s.memory(s.alloca.Func()).CellOf(address).Base)
}

// isOwner reports whether v is the object that the slot's value came from.
func (s *slot) isOwner(v ir.Value) bool {
	switch {
	case s.fill == nil || !s.fill.isOwn() || !v.Type().IsPtr():
		return false
	case s.source != nil:
		return s.same(v, s.memory(s.alloca.Func()).CellOf(s.source).Base, deepestCall)
	}
	return s.getter != nil && slices.ContainsFunc(s.getter.Args(), func(arg ir.Value) bool { return s.same(v, arg, deepestCall) })
}

// isSetter reports whether a call that gets the slot's value is taken to store it: because it also
// gets the object that the value came from or, with a getter that has no object, by its name.
func (s *slot) isSetter(call *ir.Instr) bool {
	if call.Callee().IsIntrinsic() || call.Elem.Variadic {
		return false
	}
	return slices.ContainsFunc(call.Args(), s.isOwner) ||
		s.getter != nil && call.Callee() != nil && strings.Contains(strings.ToLower(call.Callee().Name()), "set")
}

// isCallback reports whether the function that is called was returned by a call that was lent the slot.
func (s *slot) isCallback(call *ir.Instr) bool {
	return call.Callee() == nil && slices.ContainsFunc(s.trace(call.Operand(0), s.top(call.Func())).chain, func(step Step) bool {
		return slices.ContainsFunc(s.events, func(e event) bool { return e.kind == passes && e.in == step.At })
	})
}

func (s *slot) describeCallback(call *ir.Instr) words.Text {
	for _, e := range s.events {
		if e.kind != reads || e.at() != call {
			continue
		}
		for _, u := range consumers(e.in) {
			if setter := u.User.Callee(); setter != nil {
				return words.Say("writes it back: this is the callback %s, which gives the value to %s", e.frame.fn, setter)
			}
		}
	}
	return words.Say("writes it back: this is the callback that the accessor returned")
}

// same reports whether two values of the slot's function are computed alike, supposing that the
// memory which they are read from has not changed in between.
func (s *slot) same(x, y ir.Value, depth int) bool {
	if x.Type().IsPtr() && y.Type().IsPtr() {
		memory := s.memory(s.alloca.Func())
		cx, cy := memory.CellOf(x), memory.CellOf(y)
		x, y = cx.Base, cy.Base
		if cx.Offset != cy.Offset {
			return false
		}
	}
	if ir.SameValue(x, y) {
		return true
	}
	a, b := ir.AsOperation(x), ir.AsOperation(y)
	if a == nil || b == nil || depth == 0 || a.Op == ir.OpAlloca || a.Op == ir.OpPhi || a.IsCall() || !a.SameOperation(b) {
		return false
	}
	return slices.EqualFunc(a.Operands(), b.Operands(), func(x, y ir.Value) bool { return s.same(x, y, depth-1) })
}

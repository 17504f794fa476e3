package analysis

import (
	"slices"
	"sort"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
)

// An Induction is a variable that every trip of a loop changes by the same amount.
type Induction struct {
	// Var is a phi of the header or, in code that has not been through mem2reg, an alloca.
	Var   *ir.Instr
	Start ir.Value // nil if it is not known
	// Step is what each trip adds, or subtracts if Down is set. It is defined outside the loop, and
	// for a pointer it is a constant number of bytes.
	Step ir.Value
	Down bool

	next  *ir.Instr // the variable's next value
	store *ir.Instr // what puts that in the alloca
}

// Inductions returns l's induction variables, phis first.
func (l *Loop) Inductions() []*Induction {
	var found []*Induction
	for phi := range l.Header.Phis() {
		if iv := l.phiInduction(phi); iv != nil {
			found = append(found, iv)
		}
	}
	for _, n := range l.own {
		for in := range n.block.Instrs() {
			if iv := l.storeInduction(in); iv != nil {
				found = append(found, iv)
			}
		}
	}
	return found
}

// StartAndNext returns the value that a phi of the loop's header starts with, and the one that the back edges
// bring. Either is nil if different edges bring different values.
func (l *Loop) StartAndNext(phi *ir.Instr) (start, next ir.Value) {
	var starts, nexts []ir.Value
	for i := range phi.NumIncoming() {
		if l.Contains(phi.IncomingBlock(i)) {
			nexts = append(nexts, phi.IncomingValue(i))
		} else {
			starts = append(starts, phi.IncomingValue(i))
		}
	}
	return theOnly(starts), theOnly(nexts)
}

func (l *Loop) phiInduction(phi *ir.Instr) *Induction {
	start, next := l.StartAndNext(phi)
	iv := &Induction{Var: phi, Start: start}
	if !l.matchStep(iv, next, func(v ir.Value) bool { return v == ir.Value(phi) }) {
		return nil
	}
	return iv
}

func theOnly(values []ir.Value) ir.Value {
	values = slices.CompactFunc(values, ir.SameValue)
	if len(values) == 1 {
		return values[0]
	}
	return nil
}

// storeInduction recognises "i = i + step" on an alloca, when it runs once on every trip and is the
// loop's only store to it.
func (l *Loop) storeInduction(store *ir.Instr) *Induction {
	if store.Op != ir.OpStore {
		return nil
	}
	slot := asOp(store.Address(), ir.OpAlloca)
	iv := &Induction{Var: slot, store: store}
	isOld := func(v ir.Value) bool {
		load := asOp(v, ir.OpLoad)
		return load != nil && load.Address() == ir.Value(slot) && l.Defines(load)
	}
	if slot == nil || l.Defines(slot) || !l.matchStep(iv, store.Operand(0), isOld) || !l.onEveryTrip(store.Block()) {
		return nil
	}
	if stores, ok := l.storesTo(slot); !ok || stores != 1 {
		return nil
	}
	if slices.ContainsFunc(l.cfg.forest.Irreducible, func(e Edge) bool { return l.Contains(e.From) }) {
		return nil // the store may be in such a cycle
	}
	iv.Start = l.storedOnEntry(slot)
	return iv
}

func asOp(v ir.Value, ops ...ir.Opcode) *ir.Instr {
	if in, ok := v.(*ir.Instr); ok && slices.Contains(ops, in.Op) {
		return in
	}
	return nil
}

func (l *Loop) onEveryTrip(b *ir.Block) bool {
	return !slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return !l.cfg.Dominates(b, latch) })
}

// A variable is what is known of an alloca at one version of its function.
type variable struct {
	version uint64
	plain   bool // its address is used only to load and store it whole, and to mark its lifetime
	stores  []*ir.Instr
	// For each store and each lifetime marker that is in a loop, that loop's index; sorted.
	storeLoops, markerLoops []int
}

func (g *CFG) variable(slot *ir.Instr) *variable {
	if v := g.variables[slot]; v != nil && v.version == g.Func.Version() {
		return v
	}
	v := &variable{version: g.Func.Version(), plain: true}
	note := func(loops *[]int, in *ir.Instr) {
		if l := g.Loops().Of(in.Block()); l != nil {
			*loops = append(*loops, l.index)
		}
	}
	for _, u := range slot.Uses() {
		switch in := u.User; {
		case IsLifetimeMarker(in):
			note(&v.markerLoops, in)
		case MarksLifetime(in):
			for _, marker := range in.Uses() {
				note(&v.markerLoops, marker.User)
			}
		case !in.IsSimpleAccess() || Captures(u) || in.AccessType() != slot.Elem:
			v.plain = false
		case in.Op == ir.OpStore:
			v.stores = append(v.stores, in)
			note(&v.storeLoops, in)
		}
	}
	slices.Sort(v.storeLoops)
	slices.Sort(v.markerLoops)
	g.variables[slot] = v
	return v
}

// storesTo counts l's stores to an alloca. It fails unless that is a plain variable that lives through l.
func (l *Loop) storesTo(slot *ir.Instr) (stores int, ok bool) {
	inside := func(loops []int) int { return sort.SearchInts(loops, l.index+1) - sort.SearchInts(loops, l.first) }
	v := l.cfg.variable(slot)
	return inside(v.storeLoops), v.plain && inside(v.markerLoops) == 0
}

// MarksLifetime reports whether in is a lifetime marker, or the cast that typed pointers needed for one.
func MarksLifetime(in *ir.Instr) bool {
	return IsLifetimeMarker(in) ||
		in.Op == ir.OpBitCast && !slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !IsLifetimeMarker(u.User) })
}

// storedOnEntry returns what a plain variable holds whenever l is entered, or nil: the value of a
// store on the one way into l, or of the only store there is if that comes before l.
func (l *Loop) storedOnEntry(slot *ir.Instr) ir.Value {
	stores := l.cfg.variable(slot).stores
	if len(stores) == 1 && !l.Defines(stores[0]) && l.cfg.Dominates(stores[0].Block(), l.Header) {
		return stores[0].Operand(0)
	}
	for from := l.Entries(); len(from) == 1 && l.cfg.Reachable(from[0]); from = l.cfg.Preds(from[0]) {
		for in := from[0].Last(); in != nil; in = in.Prev() {
			if in.Op == ir.OpStore && in.Address() == ir.Value(slot) {
				return in.Operand(0)
			}
		}
	}
	return nil
}

// matchStep fills in iv if next is the variable's old value plus something invariant. C does
// arithmetic on a narrow variable in a wider type, so that is looked through.
func (l *Loop) matchStep(iv *Induction, next ir.Value, isOld func(ir.Value) bool) bool {
	iv.next, _ = next.(*ir.Instr)
	if iv.next == nil || iv.next.Type().IsVector() {
		return false
	}
	in := iv.next
	if in.Op == ir.OpGEP {
		offset, variable := l.cfg.Func.Module().Layout().GEPOffset(in)
		iv.Step = ir.NewInt(ir.I64, offset)
		return isOld(in.Operand(0)) && variable == nil && offset != 0 && !pointer.IsScalable(in.Elem)
	}
	if in.Op == ir.OpTrunc {
		next = in.Operand(0)
		isNarrow := isOld
		isOld = func(v ir.Value) bool {
			wide := asOp(v, ir.OpSExt, ir.OpZExt)
			return wide != nil && isNarrow(wide.Operand(0))
		}
	}
	in = asOp(next, ir.OpAdd, ir.OpSub)
	if in == nil {
		return false
	}
	old, step := in.Operand(0), in.Operand(1)
	if in.Op == ir.OpAdd && isOld(step) {
		old, step = step, old
	}
	iv.Step = step
	iv.Down = in.Op == ir.OpSub
	return isOld(old) && !l.Defines(step)
}

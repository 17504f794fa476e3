package regalloc

import (
	"math"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// A spilled value is stored to a slot as soon as it is made, and loaded just before each use, so one long
// range becomes several very short ones. Values that were coalesced do not interfere, and share a slot.
//
// The spill code is ordinary IR. Attachments mark it, so that a later round knows it for what it is.
const (
	markSlot = "regalloc.slot" // on the alloca
	markCopy = "regalloc.copy" // on a store that is a spilled phi's copy on one edge
	// markOperand is on a load that stands for an operand in memory: an argument on the stack, say, or a
	// phi's entry. Without those, a call with more than K arguments could never be coloured.
	markOperand = "regalloc.operand"
)

func isMarked(v ir.Value, mark string) bool {
	in, ok := v.(*ir.Instr)
	return ok && in.Meta.Get(mark) != nil
}

func isMemoryOperand(in *ir.Instr) bool { return isMarked(in, markOperand) }

// isOnlySpilled reports whether a value's one use is its own store to a slot.
func isOnlySpilled(v ir.Local) bool {
	if len(v.Uses()) != 1 {
		return false
	}
	store := v.Uses()[0].User
	return store.Op == ir.OpStore && isMarked(store.Address(), markSlot) && !isMarked(store, markCopy)
}

func canSpill(v ir.Local) bool {
	in, isInstr := v.(*ir.Instr)
	switch {
	case isOnlySpilled(v):
		return false
	case !isInstr:
		return !v.(*ir.Param).Attrs().Has("swifterror")
	case in.Op == ir.OpLoad:
		return !isMarked(in.Address(), markSlot)
	case in.Op == ir.OpAlloca: // some uses need the alloca itself
		return in.Flags == 0 && !slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return analysis.IsLifetimeMarker(u.User) })
	}
	return !in.Flags.Has(ir.FlagMustTail) // nothing may come between that and the return
}

type spiller struct {
	c *pass.Context
	*surgery.Editor
	empty *ir.Node // what each mark points to

	// Of the spill in progress:
	slot          *ir.Instr
	stores, loads []*ir.Instr
}

func newSpiller(c *pass.Context, f *ir.Func) *spiller {
	return &spiller{c: c, Editor: surgery.New(c.Journal, f)}
}

func (s *spiller) mark(in *ir.Instr, mark string) *ir.Instr {
	if s.empty == nil {
		s.empty = s.NewNode("", false)
	}
	in.Meta = ir.Attachments{{Kind: mark, Node: s.empty}}
	return in
}

func (s *spiller) spill(k *colouring, n *node) {
	if math.IsInf(k.cost(n), 1) {
		s.c.Fail(diag.Errorf(diag.Pos{}, "%s cannot be coloured with %s: %s gets none, and cannot be spilled",
			ir.Ref(s.Func), words.Count(k.registers, "register"), n.name).WithHint("give it more, as in --%s=%d", OptionRegisters, k.registers+1))
	}
	s.c.Step(s.Func, words.Say("insert spill code for %s", n.value))
	s.stores = nil
	s.loads = nil
	group := valuesOf(k.members[n.index])
	var concerned, phis []*ir.Instr
	for _, v := range group {
		if in, ok := v.(*ir.Instr); ok {
			concerned = append(concerned, in)
			if in.Op == ir.OpPhi {
				phis = append(phis, in)
			}
		}
	}
	s.slot = ir.NewInstr(ir.OpAlloca, ir.Ptr).WithName(surgery.Suffixed(n.value, "slot"))
	s.slot.Elem = n.value.Type()

	var why words.Text
	if i := slices.IndexFunc(phis, hasFixedEdge); i >= 0 {
		s.demote(phis[i])
		why = words.Say("no block can be put on the edges into %s, so for now it only passes through memory", phis[i])
	} else {
		s.rewrite(group, phis, k.registers)
		why = words.Say("it now lives in the frame, with %s and %s", words.Count(len(s.stores), "store"), words.Count(len(s.loads), "load"))
		s.c.Count(countSpilled, len(group))
	}
	s.c.Count(countStores, len(s.stores))
	s.c.Count(countLoads, len(s.loads))
	s.c.Moved(pass.Move{
		Kind: "spill", What: k.group(n), Why: words.Say("its neighbours have every register\n%s", why),
		Instrs: slices.Concat(concerned, []*ir.Instr{s.slot}, s.stores, s.loads),
	})
}

func (s *spiller) rewrite(group []ir.Value, phis []*ir.Instr, registers int) {
	s.InsertBefore(s.mark(s.slot, markSlot), s.Func.Entry().First())
	// A phi is made on the edges into its block, so that is where it is stored.
	for _, phi := range phis {
		s.storeEntries(phi, group)
	}
	for _, phi := range phis {
		s.RemoveOperands(phi, 0, len(phi.Operands()))
	}
	for _, member := range group {
		v := member.(ir.Local)
		var store *ir.Instr
		if place := s.placeAfter(v); place != nil {
			store = s.store(v, place)
			s.InsertBefore(store, place)
		}
		s.reload(v, store, registers)
	}
	for _, phi := range phis {
		s.Erase(phi)
	}
}

// store returns a store to the slot, which is in no block yet.
func (s *spiller) store(v ir.Value, model *ir.Instr) *ir.Instr {
	store := surgery.Like(ir.NewInstr(ir.OpStore, ir.Void, v, s.slot), model)
	s.stores = append(s.stores, store)
	return store
}

// placeAfter returns the instruction before which a value first exists, or nil for a phi.
func (s *spiller) placeAfter(v ir.Local) *ir.Instr {
	in, isInstr := v.(*ir.Instr)
	switch {
	case !isInstr:
		return s.slot.Next()
	case in.Op == ir.OpPhi:
		return nil
	case in.Op == ir.OpInvoke:
		normal := in.Operand(len(in.Operands()) - 2).(*ir.Block)
		return s.SplitEdges(normal, []*ir.Block{in.Block()}, surgery.Suffixed(in, "returned"), normal).Terminator()
	}
	return in.Next()
}

// storeEntries stores what each edge brings to a phi, unless that is in the slot already. The store must run on that
// edge alone: on another, the slot's old value may still be wanted. So a critical edge is split.
func (s *spiller) storeEntries(phi *ir.Instr, group []ir.Value) {
	b := phi.Block()
	for _, pred := range s.Preds(b) {
		if slices.Contains(group, phi.IncomingFrom(pred)) {
			continue
		}
		if surgery.Goto(pred) == nil {
			s.SetLoopMeta(pred.Terminator(), nil) // the edge may be the one that it describes
			pred = s.SplitEdges(b, []*ir.Block{pred}, surgery.Suffixed(b, "edge"), b)
		}
		s.InsertBefore(s.mark(s.store(phi.IncomingFrom(pred), pred.Terminator()), markCopy), pred.Terminator())
	}
}

func hasFixedEdge(phi *ir.Instr) bool {
	for i := range phi.NumIncoming() {
		if !surgery.CanRedirect(phi.IncomingBlock(i)) {
			return true
		}
	}
	return phi.Block().FirstNonPhi().IsPad()
}

// demote turns a phi into a load from a slot that nothing else reads. That needs no block on any edge,
// and the next round can spill the load like any other value.
func (s *spiller) demote(phi *ir.Instr) {
	s.InsertBefore(s.slot, s.Func.Entry().First())
	b := phi.Block()
	for _, pred := range s.Preds(b) {
		if end := pred.Terminator(); phi.IncomingFrom(pred) == ir.Value(end) {
			pred = s.placeAfter(end).Block()
		}
		s.InsertBefore(s.mark(s.store(phi.IncomingFrom(pred), pred.Terminator()), markCopy), pred.Terminator())
	}
	load := surgery.Like(ir.NewInstr(ir.OpLoad, phi.Type(), s.slot), phi)
	s.loads = append(s.loads, load)
	s.InsertBefore(load, surgery.FirstPlace(b))
	s.Replace(phi, load)
	s.Rename(load, phi.Name())
}

// reload gives each instruction that uses v, other than its own store, a load of the slot.
func (s *spiller) reload(v ir.Local, ownStore *ir.Instr, registers int) {
	loads := map[*ir.Instr]*ir.Instr{}
	for _, u := range ir.SortedUses(v) {
		if u.User == ownStore {
			continue
		}
		before := u.User
		isCopy := before.Op == ir.OpPhi || isMarked(before, markCopy)
		if before.Op == ir.OpPhi {
			before = u.Block().Terminator()
		}
		// The copies of one edge happen at once, so all their loads come before all their stores.
		for isCopy && before.Prev() != nil && isMarked(before.Prev(), markCopy) {
			before = before.Prev()
		}
		load := loads[u.User]
		if u.User.Op == ir.OpPhi { // each edge has its own, but two from one block must agree
			load = sameEntry(u)
		}
		if load == nil {
			load = surgery.Like(ir.NewInstr(ir.OpLoad, v.Type(), s.slot), before).WithName(surgery.Suffixed(v, "reload"))
			if isCopy || operandCount(u.User) > registers {
				s.mark(load, markOperand)
			}
			s.InsertBefore(load, before)
			s.loads = append(s.loads, load)
			loads[u.User] = load
		}
		s.SetOperand(u.User, u.Index, load)
	}
}

// sameEntry returns the load that a phi already takes on an earlier edge from the same block, or nil.
func sameEntry(u ir.Use) *ir.Instr {
	if first := u.User.IncomingFrom(u.Block()); first != u.User.Operand(u.Index) {
		return first.(*ir.Instr)
	}
	return nil
}

// operandCount returns how many registers an instruction would need for all its operands.
func operandCount(in *ir.Instr) int {
	seen := map[ir.Value]bool{}
	for _, v := range in.Operands() {
		def, isInstr := v.(*ir.Instr)
		if _, isParam := v.(*ir.Param); isParam || isInstr && !isInFrame(def) {
			seen[v] = true
		}
	}
	return len(seen)
}

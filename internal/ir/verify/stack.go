package verify

import "irlab/internal/ir"

// This file has the rules about allocas.

// stackGrowth warns of each alloca that can run again and again with nothing to give its memory back.
func (c *bodyChecker) stackGrowth() {
	if len(c.lateAllocas) == 0 {
		return
	}
	cycles := cycleFinder{fn: c.fn, nodes: make([]cycleNode, len(c.fn.Blocks()))}
	for _, b := range c.restoring {
		cycles.nodes[b.Index()].cut = true
	}
	for _, in := range c.lateAllocas {
		if !cycles.onCycle(in.Block()) || !c.graph().Reachable(in.Block()) {
			continue
		}
		e := c.warnIn(in, -1, AllocaInLoop, "this alloca is in a loop, so the stack grows on every trip and can overflow")
		note(e, "its memory is given back only when %s returns", c.fn)
		if len(in.Operands()) == 0 || ir.IsConstant(in.Operand(0)) {
			hint(e, "move it to the entry block, where mem2reg looks for it too")
		} else {
			hint(e, "call llvm.stacksave before it, and llvm.stackrestore at the end of each trip")
		}
	}
}

// A cycleFinder finds the blocks that lie on a cycle, irreducible ones too, with the algorithm of
// Tarjan, "Depth-first search and linear graph algorithms" (1972).
type cycleFinder struct {
	fn      *ir.Func
	nodes   []cycleNode // by block index
	stack   []*cycleNode
	visited int
}

type cycleNode struct {
	cut     bool // no cycle through this block counts
	index   int  // from 1, in the order of the search
	lowlink int
	onStack bool
	onCycle bool
}

func (f *cycleFinder) onCycle(b *ir.Block) bool {
	n := &f.nodes[b.Index()]
	if n.index == 0 && !n.cut {
		f.search(b)
	}
	return n.onCycle
}

func (f *cycleFinder) search(b *ir.Block) {
	f.visited++
	n := &f.nodes[b.Index()]
	*n = cycleNode{index: f.visited, lowlink: f.visited, onStack: true}
	mark := len(f.stack)
	f.stack = append(f.stack, n)
	for succ := range b.Succs() {
		if succ.Func() != f.fn || f.nodes[succ.Index()].cut {
			continue
		}
		next := &f.nodes[succ.Index()]
		if next.index == 0 {
			f.search(succ)
		}
		if next.onStack { // it leads back to b
			n.lowlink = min(n.lowlink, next.lowlink)
			n.onCycle = true
		}
	}
	if n.lowlink == n.index { // b is the first of its component, which is now complete
		for _, member := range f.stack[mark:] {
			member.onStack = false
		}
		f.stack = f.stack[:mark]
	}
}

// allocaRules checks what an alloca's markers ask of it.
func allocaRules(in *ir.Instr) *problem {
	if in.Flags.Has(ir.FlagSwiftError) && (!in.Elem.IsPtr() || soleVariable(in) == nil) {
		return wrong(-1, "a swifterror alloca holds one ptr").tolerate()
	}
	return nil
}

// swiftErrorUses checks that Swift's error slot is only loaded from, stored to, and passed on as one.
func (c *bodyChecker) swiftErrorUses(slot ir.Local) {
	for _, u := range ir.SortedUses(slot) {
		in := u.User
		isPassed := false
		if in.IsCall() && u.Index > 0 {
			_, isPassed = in.ArgAttr(u.Index-1, "swifterror")
		}
		if in.Op != ir.OpLoad && (in.Op != ir.OpStore || u.Index != 1) && !isPassed {
			c.errorIn(in, u.Index, Attribute, "%s is swifterror, so it can only be loaded from, stored to, or passed as a swifterror argument", slot)
		}
	}
}

// markedArguments checks that an inalloca or swifterror argument comes from a slot that is marked so.
func markedArguments(in *ir.Instr) *problem {
	for i, arg := range in.Args() {
		for _, a := range in.CallAttrs().Param(i) {
			if a.Name != "inalloca" && a.Name != "swifterror" {
				continue
			}
			slot, _ := writtenBase(arg).(*ir.Instr)
			isAlloca := slot != nil && slot.Op == ir.OpAlloca
			param, _ := arg.(*ir.Param)
			switch {
			case a.Name == "inalloca" && isAlloca && !slot.Flags.Has(ir.FlagInAlloca):
				return wrong(i+1, "an inalloca argument needs an alloca that is marked inalloca").as(Attribute)
			case a.Name == "inalloca", isAlloca && slot.Flags.Has(ir.FlagSwiftError), param != nil && param.Attrs().Has("swifterror"):
			default:
				return wrong(i+1, "a swifterror argument must be an alloca or a parameter that is marked swifterror").as(Attribute)
			}
		}
	}
	return nil
}

// Package callgraph finds which functions call which.
package callgraph

import (
	"slices"

	"irlab/internal/ir"
)

// A Node is a function and the calls that it makes. Calls of intrinsics and of inline assembly are left out.
type Node struct {
	Func     *ir.Func
	Calls    []Call // in the order of each callee's first call
	Indirect int    // how many calls go through a pointer
	// AddressTaken says that the function is named other than as a callee, so a pointer may lead to it.
	AddressTaken bool
	// Recursive says that a chain of direct calls leads back to it.
	Recursive bool
}

// A Call is all the direct calls from one function to another.
type Call struct {
	Callee *ir.Func
	Sites  int
}

// New returns a node for each function but the intrinsics, in the order of the text.
func New(m *ir.Module) []*Node {
	var all []*Node
	nodes := map[ir.Value]*Node{}
	for f := range m.Funcs() {
		if !f.IsIntrinsic() {
			nodes[f] = &Node{Func: f}
			all = append(all, nodes[f])
		}
	}
	var mention func(v ir.Value)
	mention = func(v ir.Value) {
		if c, ok := v.(*ir.Const); ok && c.Kind != ir.ConstBlockAddress {
			for _, part := range c.Parts() {
				mention(part)
			}
		} else if nodes[v] != nil {
			nodes[v].AddressTaken = true
		}
	}
	for g := range m.Globals() {
		mention(g.Init)
	}
	for _, n := range all {
		mention(n.Func.Personality)
		n.scan(mention)
	}
	for _, group := range BottomUp(m) {
		for _, f := range group {
			if n := nodes[f]; n != nil && (len(group) > 1 || n.calls(f)) {
				n.Recursive = true
			}
		}
	}
	return all
}

// scan finds a function's calls, and gives every other operand to mention.
func (n *Node) scan(mention func(ir.Value)) {
	place := map[*ir.Func]int{}
	for in := range n.Func.Instrs() {
		callee := in.Callee()
		for i, v := range in.Operands() {
			if (i > 0 || callee == nil) && in.Op != ir.OpDebug {
				mention(v)
			}
		}
		switch {
		case !in.IsCall() || isAssembly(in.Operand(0)):
		case callee == nil:
			n.Indirect++
		case !callee.IsIntrinsic():
			if _, known := place[callee]; !known {
				place[callee] = len(n.Calls)
				n.Calls = append(n.Calls, Call{Callee: callee})
			}
			n.Calls[place[callee]].Sites++
		}
	}
}

func (n *Node) calls(f *ir.Func) bool {
	return slices.ContainsFunc(n.Calls, func(c Call) bool { return c.Callee == f })
}

func isAssembly(callee ir.Value) bool {
	c, ok := callee.(*ir.Const)
	return ok && c.Asm != nil
}

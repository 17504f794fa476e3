package analysis

import (
	"slices"

	"irlab/internal/ir"
)

// PostDominators is dominance on the graph with its edges turned round: a block post-dominates
// another if every path from that one to the function's end passes through it.
//
// A function may have several ends, or none, so the turned graph starts at an imaginary exit. Every
// block with no successor leads there, and so does one block of each cycle that has no way out.
type PostDominators struct {
	reverse *CFG
	exit    *ir.Block
	roots   []*ir.Block
}

// PostDominators analyses the reachable blocks of g.
func (g *CFG) PostDominators() *PostDominators {
	exit := &node{block: ir.NewBlock(""), rpo: -1}
	r := &CFG{Func: g.Func, nodes: map[*ir.Block]*node{exit.block: exit}}
	p := &PostDominators{reverse: r, exit: exit.block}
	for i, n := range g.order {
		r.nodes[n.block] = &node{block: n.block, text: i + 1, rpo: -1}
	}
	connect := func(from, to *node) {
		from.succs = append(from.succs, to)
		to.preds = append(to.preds, from)
	}
	for _, n := range g.order {
		for _, s := range n.succs {
			connect(r.nodes[s.block], r.nodes[n.block])
		}
	}
	for _, n := range g.ends() {
		connect(exit, r.nodes[n.block])
		p.roots = append(p.roots, n.block)
	}
	r.findDominators(r.search(exit))
	return p
}

// ends returns the blocks with no successor, and then enough others that every block reaches one.
func (g *CFG) ends() []*node {
	var ends []*node
	reachesEnd := make([]bool, len(g.order))
	add := func(end *node) {
		ends = append(ends, end)
		for work := []*node{end}; len(work) > 0; work = work[1:] {
			if n := work[0]; n.rpo >= 0 && !reachesEnd[n.rpo] {
				reachesEnd[n.rpo] = true
				work = append(work, n.preds...)
			}
		}
	}
	for _, n := range g.order {
		if len(n.succs) == 0 {
			add(n)
		}
	}
	// Of the blocks that are left, the last in reverse post-order is the bottom of an endless cycle.
	for _, n := range slices.Backward(g.order) {
		if !reachesEnd[n.rpo] {
			add(n)
		}
	}
	return ends
}

// Roots returns the blocks that lead straight to the imaginary exit.
func (p *PostDominators) Roots() []*ir.Block { return p.roots }

// Ipdom returns b's immediate post-dominator, or nil if that is the imaginary exit or b is unreachable.
func (p *PostDominators) Ipdom(b *ir.Block) *ir.Block {
	if parent := p.reverse.Idom(b); parent != p.exit {
		return parent
	}
	return nil
}

// Children returns the blocks that b immediately post-dominates. A nil b stands for the imaginary exit.
func (p *PostDominators) Children(b *ir.Block) []*ir.Block {
	if b == nil {
		b = p.exit
	}
	return p.reverse.Children(b)
}

// PostDominates reports whether every path from b to the function's end passes through a.
func (p *PostDominators) PostDominates(a, b *ir.Block) bool { return p.reverse.Dominates(a, b) }

// Controllers returns the blocks that b is control dependent on: those with one edge that is sure to
// lead to b, and another that may avoid it. That is b's dominance frontier in the turned graph (Ferrante,
// Ottenstein and Warren, "The program dependence graph and its use in optimization", 1987).
func (p *PostDominators) Controllers(b *ir.Block) []*ir.Block { return p.reverse.Frontier(b) }

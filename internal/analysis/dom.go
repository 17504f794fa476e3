package analysis

import (
	"slices"

	"irlab/internal/ir"
)

// findDominators is the simple form of Lengauer and Tarjan's algorithm ("A fast algorithm for
// finding dominators in a flowgraph", 1979). Vertices are preorder numbers.
func (g *CFG) findDominators(preorder []*node, parent []int) {
	n := len(preorder)
	number := make([]int, n) // by rpo
	f := linkForest{semi: make([]int, n), ancestor: make([]int, n), best: make([]int, n)}
	idom := make([]int, n)
	bucket := make([]int, n)
	nextInBucket := make([]int, n)
	for v, each := range preorder {
		number[each.rpo] = v
		f.semi[v] = v
		f.best[v] = v
		f.ancestor[v] = -1
	}
	for w := n - 1; w > 0; w-- {
		for _, p := range preorder[w].preds {
			if p.rpo >= 0 {
				f.semi[w] = min(f.semi[w], f.semi[f.eval(number[p.rpo])])
			}
		}
		nextInBucket[w] = bucket[f.semi[w]]
		bucket[f.semi[w]] = w
		p := parent[w]
		f.ancestor[w] = p
		for v := bucket[p]; v != 0; v = nextInBucket[v] {
			idom[v] = f.eval(v)
			if f.semi[idom[v]] >= f.semi[v] {
				idom[v] = p
			}
		}
		bucket[p] = 0
	}
	for w := 1; w < n; w++ {
		if idom[w] != f.semi[w] {
			idom[w] = idom[idom[w]]
		}
		preorder[w].idom = preorder[idom[w]]
	}
	g.numberTree()
}

type linkForest struct{ semi, ancestor, best, path []int }

// eval returns the vertex with the least semidominator between v and its root, and shortens the path.
func (f *linkForest) eval(v int) int {
	f.path = f.path[:0]
	for u := v; f.ancestor[u] >= 0 && f.ancestor[f.ancestor[u]] >= 0; u = f.ancestor[u] {
		f.path = append(f.path, u)
	}
	for _, u := range slices.Backward(f.path) {
		a := f.ancestor[u]
		if f.semi[f.best[a]] < f.semi[f.best[u]] {
			f.best[u] = f.best[a]
		}
		f.ancestor[u] = f.ancestor[a]
	}
	return f.best[v]
}

// numberTree relies on a dominator coming before its children in reverse post-order.
func (g *CFG) numberTree() {
	size := make([]int, len(g.order))
	for i, n := range slices.Backward(g.order) {
		size[i]++
		if n.idom != nil {
			size[n.idom.rpo] += size[i]
		}
	}
	for _, n := range g.order {
		if d := n.idom; d != nil {
			n.enter = d.enter + 1
			if len(d.children) > 0 {
				n.enter = d.children[len(d.children)-1].end
			}
			d.children = append(d.children, n)
		}
		n.end = n.enter + size[n.rpo]
	}
}

func (a *node) dominates(b *node) bool { return b.rpo < 0 || a.enter <= b.enter && b.enter < a.end }

// Idom returns b's immediate dominator, or nil for the entry and for an unreachable block.
func (g *CFG) Idom(b *ir.Block) *ir.Block {
	if d := g.node(b).idom; d != nil {
		return d.block
	}
	return nil
}

// Children returns the blocks that b immediately dominates, in reverse post-order.
func (g *CFG) Children(b *ir.Block) []*ir.Block { return blocksOf(g.node(b).children) }

// Subtree returns the preorder numbers that the blocks dominated by b have in the dominator tree:
// from enter, which is b's own, to before end. The range is empty for an unreachable block.
func (g *CFG) Subtree(b *ir.Block) (enter, end int) {
	n := g.node(b)
	return n.enter, n.end
}

// Dominates reports whether every path from the entry to b passes through a. So a block dominates
// itself and, as in LLVM, every block dominates an unreachable one.
func (g *CFG) Dominates(a, b *ir.Block) bool { return g.node(a).dominates(g.node(b)) }

// EdgeDominates reports whether every path from the entry to b takes the edge from one block to
// another. It is false if there are several such edges.
func (g *CFG) EdgeDominates(from, to, b *ir.Block) bool {
	source := g.node(from)
	target := g.node(to)
	n := g.node(b)
	if n.rpo < 0 {
		return true
	}
	if !target.dominates(n) {
		return false
	}
	edges := 0
	for _, p := range target.preds {
		if p == source {
			edges++
		} else if !target.dominates(p) {
			return false
		}
	}
	return edges == 1
}

// InstrDominates reports whether def's result is ready whenever at is reached. That of an invoke
// is ready only along its normal edge. For an operand of a phi, see DominatesUse.
func (g *CFG) InstrDominates(def, at *ir.Instr) bool {
	switch {
	case !g.Reachable(at.Block()):
		return true
	case def.Block() == at.Block():
		return def.Before(at)
	}
	return g.readyIn(def, at.Block())
}

// readyIn reports whether def's result is ready at the top of another block.
func (g *CFG) readyIn(def *ir.Instr, b *ir.Block) bool {
	if def.Op == ir.OpInvoke {
		for normal := range def.Succs() {
			return g.EdgeDominates(def.Block(), normal, b)
		}
	}
	return g.Dominates(def.Block(), b)
}

// DominatesUse reports whether def is ready for a use. A phi needs its operand at the end of the
// incoming block.
func (g *CFG) DominatesUse(def *ir.Instr, use ir.Use) bool {
	if use.User.Op != ir.OpPhi {
		return g.InstrDominates(def, use.User)
	}
	from := use.Block()
	if from != def.Block() {
		return g.readyIn(def, from)
	}
	if def.Op == ir.OpInvoke && g.Reachable(from) {
		for normal := range def.Succs() {
			return normal == use.User.Block()
		}
	}
	return true
}

// Frontier returns the blocks where b's dominance ends, in reverse post-order: those that b does
// not strictly dominate although it dominates one of their predecessors.
func (g *CFG) Frontier(b *ir.Block) []*ir.Block {
	g.findFrontiers()
	return blocksOf(g.node(b).frontier)
}

// findFrontiers follows Cooper, Harvey and Kennedy, "A simple, fast dominance algorithm".
func (g *CFG) findFrontiers() {
	if g.hasFrontiers {
		return
	}
	g.hasFrontiers = true
	for _, join := range g.order {
		for _, n := range join.preds {
			for ; n != join.idom && n.rpo >= 0; n = n.idom {
				if last := len(n.frontier) - 1; last >= 0 && n.frontier[last] == join {
					break
				}
				n.frontier = append(n.frontier, join)
			}
		}
	}
}

// IteratedFrontier returns, in reverse post-order, the blocks that may need a phi for a variable
// that is assigned in the given ones.
func (g *CFG) IteratedFrontier(blocks []*ir.Block) []*ir.Block {
	g.findFrontiers()
	var found []*node
	seen := map[*node]bool{}
	add := func(n *node) {
		for _, join := range n.frontier {
			if !seen[join] {
				seen[join] = true
				found = append(found, join)
			}
		}
	}
	for _, b := range blocks {
		add(g.node(b))
	}
	for i := 0; i < len(found); i++ {
		add(found[i])
	}
	slices.SortFunc(found, func(a, b *node) int { return a.rpo - b.rpo })
	return blocksOf(found)
}

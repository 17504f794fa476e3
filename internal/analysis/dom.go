package analysis

import (
	"slices"

	"irlab/internal/ir"
)

// findDominators is the simple form of Lengauer and Tarjan's algorithm ("A fast algorithm for
// finding dominators in a flowgraph", 1979). A vertex is a block's number in the depth-first
// preorder, so the entry is 0, and parent gives the search tree.
//
// The semidominator of w is the earliest vertex that has a path to w through vertices later than w
// alone. It is easier to find than the immediate dominator, and is usually the same vertex.
func (g *CFG) findDominators(preorder []*node, parent []int) {
	n := len(preorder)
	vertex := make([]int, n) // by position in reverse post-order
	for v, each := range preorder {
		vertex[each.rpo] = v
	}
	f := newLinkForest(n)
	idom := make([]int, n)
	// A vertex's bucket lists those that it is the semidominator of. The entry is in none, so 0 ends a list.
	bucket := make([]int, n)
	nextInBucket := make([]int, n)

	// Go from the last vertex to the first, so that all the later ones are in the forest.
	for w := n - 1; w > 0; w-- {
		// A path to w ends with an edge from a predecessor. The earliest start of such a path is the
		// predecessor itself, or the least semidominator among its ancestors that are later than w.
		for _, pred := range preorder[w].preds {
			if pred.rpo >= 0 {
				best := f.eval(vertex[pred.rpo])
				f.semi[w] = min(f.semi[w], f.semi[best])
			}
		}
		nextInBucket[w] = bucket[f.semi[w]]
		bucket[f.semi[w]] = w
		p := parent[w]
		f.ancestor[w] = p

		// The tree path from p down to each v in its bucket is now in the forest. If nothing on that path
		// can be reached from above p, then p dominates v. Otherwise v has the same immediate dominator
		// as the vertex that can, which is noted here and looked up below.
		for v := bucket[p]; v != 0; v = nextInBucket[v] {
			idom[v] = p
			if best := f.eval(v); f.semi[best] < f.semi[v] {
				idom[v] = best
			}
		}
		bucket[p] = 0
	}

	// Resolve the noted vertices. Each is earlier than the one that refers to it, so it is final already.
	for w := 1; w < n; w++ {
		if idom[w] != f.semi[w] {
			idom[w] = idom[idom[w]]
		}
		preorder[w].idom = preorder[idom[w]]
	}
	g.numberTree()
}

// A linkForest is the part of the search tree that has been visited, with its paths compressed.
type linkForest struct {
	semi     []int // the semidominator of each vertex
	ancestor []int // a vertex above it in the forest, or -1 for a root
	best     []int // the vertex with the least semidominator from it up to before that ancestor
	path     []int // room for eval
}

func newLinkForest(n int) *linkForest {
	f := &linkForest{semi: make([]int, n), ancestor: make([]int, n), best: make([]int, n)}
	for v := range n {
		f.semi[v] = v
		f.best[v] = v
		f.ancestor[v] = -1
	}
	return f
}

// eval returns the vertex with the least semidominator between v and its root, the root left out.
func (f *linkForest) eval(v int) int {
	// Climb to just below the root.
	f.path = f.path[:0]
	for u := v; f.ancestor[u] >= 0 && f.ancestor[f.ancestor[u]] >= 0; u = f.ancestor[u] {
		f.path = append(f.path, u)
	}
	// Come down again and hang each vertex from the root, so that the next climb is short.
	for _, u := range slices.Backward(f.path) {
		above := f.ancestor[u]
		if f.semi[f.best[above]] < f.semi[f.best[u]] {
			f.best[u] = f.best[above]
		}
		f.ancestor[u] = f.ancestor[above]
	}
	return f.best[v]
}

// numberTree numbers the dominator tree in preorder. A subtree is then a range of numbers, and
// "does a dominate b?" is two comparisons.
func (g *CFG) numberTree() {
	// A dominator comes before its children in reverse post-order, so going backwards sums the subtrees.
	size := make([]int, len(g.order))
	for i, n := range slices.Backward(g.order) {
		size[i]++
		if n.idom != nil {
			size[n.idom.rpo] += size[i]
		}
	}
	// Going forwards, each block starts just after its parent, or where its elder sibling ends.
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

// Preorder returns the reachable blocks in preorder of the dominator tree: each is followed at once by
// all that it dominates.
func (g *CFG) Preorder() []*ir.Block {
	blocks := make([]*ir.Block, len(g.order))
	for _, n := range g.order {
		blocks[n.enter] = n.block
	}
	return blocks
}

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
	// Any other way into the target must be a back edge, which has passed through the target already.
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
	// Each predecessor of a join has the join in its frontier, and so has each of its dominators,
	// up to the first that dominates the join itself.
	for _, join := range g.order {
		for _, n := range join.preds {
			for ; n != join.idom && n.rpo >= 0; n = n.idom {
				if last := len(n.frontier) - 1; last >= 0 && n.frontier[last] == join {
					break // the climb from another predecessor has done the rest
				}
				n.frontier = append(n.frontier, join)
			}
		}
	}
}

// IteratedFrontier returns, in reverse post-order, the blocks that may need a phi for a variable
// that is assigned in the given ones (Cytron and others, "Efficiently computing static single
// assignment form and the control dependence graph", 1991).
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
	// A phi is an assignment too, so the frontiers of the blocks found count as well.
	for i := 0; i < len(found); i++ {
		add(found[i])
	}
	slices.SortFunc(found, func(a, b *node) int { return a.rpo - b.rpo })
	return blocksOf(found)
}

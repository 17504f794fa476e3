package analysis

import (
	"slices"

	"irlab/internal/ir"
)

// A CFG is a snapshot of a function's blocks and edges, with dominators, frontiers and loops.
// It takes near-linear time to make and accepts unfinished functions. After an edit it goes on
// describing the old graph, in which a new block counts as unreachable.
//
// Slices that its methods return must not be changed.
type CFG struct {
	Func *ir.Func

	version uint64
	nodes   map[*ir.Block]*node
	order   []*node // the reachable blocks in reverse post-order
	blocks  []*ir.Block

	hasFrontiers bool
	forest       *Forest
	variables    map[*ir.Instr]*variable
}

type node struct {
	block        *ir.Block
	text         int // position in the text
	preds, succs []*node
	rpo          int // -1 if unreachable

	idom       *node
	children   []*node
	enter, end int // the dominator subtree is the preorder numbers from enter to before end
	frontier   []*node

	loop *Loop

	room [3][2]*node // for preds, succs and children: most blocks have at most two of each
}

// nowhere stands for a block that the snapshot does not have.
var nowhere = &node{rpo: -1}

// NewCFG analyses f, which may be a declaration.
func NewCFG(f *ir.Func) *CFG {
	blocks := f.Blocks()
	g := &CFG{Func: f, version: f.CFGVersion(), nodes: make(map[*ir.Block]*node, len(blocks)), variables: map[*ir.Instr]*variable{}}
	nodes := make([]node, len(blocks))
	for i, b := range blocks {
		n := &nodes[i]
		n.block = b
		n.text = i
		n.rpo = -1
		n.preds = n.room[0][:0]
		n.succs = n.room[1][:0]
		n.children = n.room[2][:0]
		g.nodes[b] = n
	}
	for i, b := range blocks {
		from := &nodes[i]
		for s := range b.Succs() {
			if to := g.nodes[s]; to != nil {
				from.succs = append(from.succs, to)
				to.preds = append(to.preds, from)
			}
		}
	}
	if len(blocks) > 0 {
		g.findDominators(g.search(&nodes[0]))
		g.blocks = blocksOf(g.order)
	}
	return g
}

// Fresh returns g if the function's blocks and edges have not been touched since, and else a new CFG.
func (g *CFG) Fresh() *CFG {
	if g.version == g.Func.CFGVersion() {
		return g
	}
	return NewCFG(g.Func)
}

func (g *CFG) node(b *ir.Block) *node {
	if n := g.nodes[b]; n != nil {
		return n
	}
	return nowhere
}

func blocksOf(nodes []*node) []*ir.Block {
	blocks := make([]*ir.Block, len(nodes))
	for i, n := range nodes {
		blocks[i] = n.block
	}
	return blocks
}

func byText(a, b *node) int { return a.text - b.text }

// search walks depth first from the entry and fills in g.order. It returns the nodes in preorder,
// with the place of each one's parent in that list. Successors are tried last to first, so that
// reverse post-order has "then" before "else", as the text usually does.
func (g *CFG) search(entry *node) (preorder []*node, parent []int) {
	// The stack is explicit, since a function can be deeper than recursion should go.
	type frame struct {
		at   int // the block, as a place in preorder
		left int // how many of its successors are still to be tried
	}
	seen := make([]bool, len(g.nodes))
	seen[entry.text] = true
	preorder = append(make([]*node, 0, len(g.nodes)), entry)
	parent = append(make([]int, 0, len(g.nodes)), 0)
	g.order = make([]*node, 0, len(g.nodes))
	for stack := []frame{{0, len(entry.succs)}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		n := preorder[top.at]
		if top.left == 0 { // all that follows n is finished, which is post-order
			g.order = append(g.order, n)
			stack = stack[:len(stack)-1]
			continue
		}
		top.left--
		if s := n.succs[top.left]; !seen[s.text] {
			seen[s.text] = true
			preorder = append(preorder, s)
			parent = append(parent, top.at)
			stack = append(stack, frame{len(preorder) - 1, len(s.succs)})
		}
	}
	slices.Reverse(g.order)
	for i, n := range g.order {
		n.rpo = i
	}
	return preorder, parent
}

// ReversePostOrder returns the reachable blocks, each before its successors except along a cycle.
func (g *CFG) ReversePostOrder() []*ir.Block { return g.blocks }

// Order returns b's position in ReversePostOrder, or -1 if b is unreachable.
func (g *CFG) Order(b *ir.Block) int { return g.node(b).rpo }

// Reachable reports whether some path leads from the entry to b.
func (g *CFG) Reachable(b *ir.Block) bool { return g.node(b).rpo >= 0 }

// Preds returns b's predecessors in text order, once for each edge, unreachable ones included.
func (g *CFG) Preds(b *ir.Block) []*ir.Block { return blocksOf(g.node(b).preds) }

// PathAvoiding returns a shortest path from the entry to the block to, both included, that does not
// pass through avoid. It is nil exactly when avoid dominates to.
func (g *CFG) PathAvoiding(to, avoid *ir.Block) []*ir.Block {
	return g.Path(g.Func.Entry(), func(b *ir.Block) bool { return b == to }, func(b *ir.Block) bool { return b != avoid })
}

// Path returns a shortest path from a block to one that is a goal, both included, or nil.
// Every block on it is allowed.
func (g *CFG) Path(from *ir.Block, goal, allowed func(*ir.Block) bool) []*ir.Block {
	start := g.nodes[from]
	if start == nil || !allowed(from) {
		return nil
	}
	// Breadth first, so the first goal met is a nearest one.
	cameFrom := map[*node]*node{start: nil}
	for queue := []*node{start}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if goal(n.block) {
			var path []*ir.Block
			for ; n != nil; n = cameFrom[n] {
				path = append(path, n.block)
			}
			slices.Reverse(path)
			return path
		}
		for _, s := range n.succs {
			if _, seen := cameFrom[s]; !seen && allowed(s.block) {
				cameFrom[s] = n
				queue = append(queue, s)
			}
		}
	}
	return nil
}

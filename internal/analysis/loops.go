package analysis

import (
	"slices"

	"irlab/internal/ir"
)

// An Edge joins two blocks.
type Edge struct{ From, To *ir.Block }

// A Forest is the natural loops of a function, nested.
type Forest struct {
	Roots []*Loop // the outermost loops, in the text order of their headers
	// All has children before parents, and siblings in the text order of their headers.
	All []*Loop
	// Irreducible has an edge that closes each cycle with several entries. Those are not loops.
	Irreducible []Edge

	cfg      *CFG
	hasExits bool
}

// A Loop is a natural loop of reachable blocks; all the back edges to one header make one loop.
// What is in a loop's children is in the loop.
type Loop struct {
	Header   *ir.Block
	Latches  []*ir.Block // the sources of the back edges, once each, in text order
	Parent   *Loop
	Children []*Loop // in the text order of their headers
	Depth    int     // 1 for an outermost loop

	cfg          *CFG
	own          []*node // the blocks that are in no child, in reverse post-order
	first, index int     // Forest.All from first to index is this loop's subtree
	exits        []Edge
	ends         bool  // Ends has been proved; a pass that drops an nsw must make a new CFG
	outermost    *Loop // a short cut to the root while the forest grows
}

// Loops returns the function's loops.
func (g *CFG) Loops() *Forest {
	if g.forest == nil {
		g.forest = &Forest{cfg: g}
		g.forest.find()
	}
	return g.forest
}

// find builds the forest. An edge is a back edge if its target dominates its source; the target is
// then the header of a natural loop (Aho, Lam, Sethi and Ullman, "Compilers", section 9.6).
func (f *Forest) find() {
	// An inner header comes after the outer one in reverse post-order, so inner loops are found first.
	var loops []*Loop
	for _, header := range slices.Backward(f.cfg.order) {
		if latches := f.latchesOf(header); latches != nil {
			loops = append(loops, f.grow(header, latches))
		}
	}
	slices.Reverse(f.Irreducible)

	// Each block now knows its innermost loop, and each loop its parent. Fill in the other direction.
	for _, n := range f.cfg.order {
		if n.loop != nil {
			n.loop.own = append(n.loop.own, n)
		}
	}
	slices.SortFunc(loops, func(a, b *Loop) int { return byText(a.own[0], b.own[0]) })
	for _, l := range loops {
		if l.Parent == nil {
			f.Roots = append(f.Roots, l)
		} else {
			l.Parent.Children = append(l.Parent.Children, l)
		}
	}
	f.number()
}

// latchesOf returns the sources of the back edges to a block, and notes the irreducible edges to it.
func (f *Forest) latchesOf(header *node) []*node {
	var latches []*node
	for _, pred := range slices.Compact(slices.Clone(header.preds)) {
		switch {
		case pred.rpo < header.rpo: // a forward edge, or one from unreachable code
		case header.dominates(pred):
			latches = append(latches, pred)
		default: // it closes a cycle that can also be entered elsewhere
			f.Irreducible = append(f.Irreducible, Edge{pred.block, header.block})
		}
	}
	return latches
}

// grow makes a loop. A block is in it if it reaches a latch without passing through the header.
// An inner loop met on the way is taken whole, and the walk goes on from its header.
func (f *Forest) grow(header *node, work []*node) *Loop {
	l := &Loop{Header: header.block, Latches: blocksOf(work), cfg: f.cfg}
	header.loop = l
	for len(work) > 0 {
		n := work[len(work)-1]
		work = work[:len(work)-1]
		if n.rpo < 0 {
			continue
		}
		if n.loop == nil {
			n.loop = l
			work = append(work, n.preds...)
		} else if inner := n.loop.root(); inner != l {
			inner.Parent = l
			inner.outermost = l
			work = append(work, f.cfg.nodes[inner.Header].preds...)
		}
	}
	return l
}

// root returns the outermost loop found so far around l. It halves the path as it goes, as union-find does.
func (l *Loop) root() *Loop {
	for l.outermost != nil {
		if above := l.outermost.outermost; above != nil {
			l.outermost = above
		}
		l = l.outermost
	}
	return l
}

// number lists the loops in post-order, so that each nest is a range of the list and Encloses is two comparisons.
func (f *Forest) number() {
	type frame struct {
		loop *Loop
		rest []*Loop
	}
	for stack := []frame{{nil, f.Roots}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if len(top.rest) > 0 {
			l := top.rest[0]
			top.rest = top.rest[1:]
			l.Depth = len(stack)
			l.first = len(f.All)
			stack = append(stack, frame{l, l.Children})
			continue
		}
		if l := top.loop; l != nil {
			l.index = len(f.All)
			f.All = append(f.All, l)
		}
		stack = stack[:len(stack)-1]
	}
}

// Of returns the innermost loop that b is in, or nil.
func (f *Forest) Of(b *ir.Block) *Loop { return f.cfg.node(b).loop }

// CFG returns the graph that l was found in.
func (l *Loop) CFG() *CFG { return l.cfg }

// Nest returns l and the loops in it, in the order of [Forest.All].
func (l *Loop) Nest() []*Loop { return l.cfg.forest.All[l.first : l.index+1] }

// Encloses reports whether inner, which may be nil, is l or a loop in it.
func (l *Loop) Encloses(inner *Loop) bool {
	return inner != nil && l.first <= inner.index && inner.index <= l.index
}

// Contains reports, in constant time, whether b is in l.
func (l *Loop) Contains(b *ir.Block) bool { return l.Encloses(l.cfg.node(b).loop) }

// Defines reports whether v is an instruction in l.
func (l *Loop) Defines(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && l.Contains(in.Block())
}

func (l *Loop) nodes() []*node {
	if len(l.Children) == 0 {
		return l.own
	}
	var nodes []*node
	for _, each := range l.Nest() {
		nodes = append(nodes, each.own...)
	}
	slices.SortFunc(nodes, func(a, b *node) int { return a.rpo - b.rpo })
	return nodes
}

// Blocks returns a new list of l's blocks in reverse post-order, so the header is first.
func (l *Loop) Blocks() []*ir.Block { return blocksOf(l.nodes()) }

// OwnBlocks is like Blocks, less those in l's children.
func (l *Loop) OwnBlocks() []*ir.Block { return blocksOf(l.own) }

// Entries returns the header's predecessors outside l, once each, in text order. Unreachable
// ones count, as they do in LLVM.
func (l *Loop) Entries() []*ir.Block {
	return slices.DeleteFunc(slices.Compact(l.cfg.Preds(l.Header)), l.Contains)
}

// Preheader returns the header's only predecessor outside l if that does nothing but branch to the
// header, and otherwise nil.
func (l *Loop) Preheader() *ir.Block {
	entries := l.Entries()
	if len(entries) != 1 {
		return nil
	}
	n := l.cfg.nodes[entries[0]]
	header := l.own[0]
	end := n.block.Terminator()
	if end == nil || end.Op != ir.OpBr && end.Op != ir.OpSwitch || slices.ContainsFunc(n.succs, func(s *node) bool { return s != header }) {
		return nil
	}
	return n.block
}

// ExitEdges returns the edges that leave l, in reverse post-order of their sources.
func (l *Loop) ExitEdges() []Edge {
	if f := l.cfg.forest; !f.hasExits {
		f.hasExits = true
		for _, n := range l.cfg.order {
			for _, s := range n.succs {
				// One edge may leave several loops at once.
				for left := n.loop; left != nil && !left.Encloses(s.loop); left = left.Parent {
					left.exits = append(left.exits, Edge{n.block, s.block})
				}
			}
		}
	}
	return slices.Clone(l.exits)
}

// Exits returns the blocks outside l that have a predecessor in it, once each, in text order.
func (l *Loop) Exits() []*ir.Block {
	var exits []*node
	for _, e := range l.ExitEdges() {
		exits = append(exits, l.cfg.nodes[e.To])
	}
	slices.SortFunc(exits, byText)
	return blocksOf(slices.Compact(exits))
}

// SharedWith returns a predecessor of an exit that is outside l, or nil if the exit is dedicated.
func (l *Loop) SharedWith(exit *ir.Block) *ir.Block {
	for _, p := range l.cfg.node(exit).preds {
		if !l.Encloses(p.loop) {
			return p.block
		}
	}
	return nil
}

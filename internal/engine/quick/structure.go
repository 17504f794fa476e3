package quick

import (
	"slices"

	"irlab/internal/engine/lower"
)

// WebAssembly has no goto: a branch leaves an enclosing block or restarts an enclosing loop. That
// suffices once the nodes are in an order where every loop is contiguous and entered at its top,
// and every other edge points forward. Taking the strongly connected components in topological
// order, and then those inside each with its header left out, gives such an order. A component
// with several entries is irreducible, and gets a new header that dispatches on a label.

// A node is a block, or the dispatcher of an irreducible loop.
type node struct {
	block   *lower.Block // nil for a dispatcher, whose edge i is for label i
	out, in []*edge

	index, low int // for Tarjan's algorithm; index is 0 until the node is visited
	region     int // which search the node takes part in
	component  int // which component it was last found in
	onStack    bool

	label   int      // the depth of the block or loop that a branch to the node names
	touched coverage // at its end
	history int      // see translator.weigh
}

type edge struct {
	from, to *node
	moves    []lower.Op
	label    int // to set before a dispatcher, or -1
}

// An item is a node that is in no further loop, or a loop with the node as its header.
type item struct {
	*node
	loop bool
	rest []item // of a loop, after the header
}

type structurer struct {
	fn         *lower.Func
	depth      int
	clock      int // numbers regions, components and visits
	stack      []*node
	components [][]*node
}

// structure returns the blocks of a function in order, nested in their loops.
func structure(f *lower.Func) []item {
	nodes := make([]*node, len(f.Blocks))
	for i, b := range f.Blocks {
		nodes[i] = &node{block: b}
	}
	for i, b := range f.Blocks {
		for _, e := range b.Edges {
			connect(&edge{from: nodes[i], to: nodes[e.To.Index], moves: e.Moves, label: -1})
		}
	}
	return (&structurer{fn: f}).order(nodes, nodes[:1])
}

func connect(e *edge) {
	e.from.out = append(e.from.out, e)
	e.to.in = append(e.to.in, e)
}

// order arranges the nodes of a region that can be reached from the roots without leaving it.
func (s *structurer) order(region, roots []*node) []item {
	s.depth++
	if s.depth > maxLoopDepth {
		panic(errTooLarge(s.fn, "nests its loops too deeply"))
	}
	s.clock++
	id := s.clock
	for _, n := range region {
		n.region, n.index = id, 0
	}
	s.components = nil
	for _, n := range slices.Backward(roots) {
		if n.region == id && n.index == 0 {
			s.search(n)
		}
	}
	components := s.components
	items := make([]item, 0, len(components))
	for _, members := range slices.Backward(components) {
		n := members[0]
		if len(members) == 1 && !slices.ContainsFunc(n.out, func(e *edge) bool { return e.to == n }) {
			items = append(items, item{node: n})
			continue
		}
		header := singleEntry(members)
		var next []*node
		for _, e := range header.out {
			next = append(next, e.to)
		}
		members = slices.DeleteFunc(members, func(n *node) bool { return n == header })
		items = append(items, item{header, true, s.order(members, next)})
	}
	s.depth--
	return items
}

// search is Tarjan's algorithm, without recursion. It finds components in reverse topological
// order, and takes edges last first so that a block's first successor tends to follow it.
func (s *structurer) search(root *node) {
	type visit struct {
		n    *node
		left int
	}
	var path []visit
	enter := func(n *node) {
		s.clock++
		n.index = s.clock
		n.low = s.clock
		n.onStack = true
		s.stack, path = append(s.stack, n), append(path, visit{n, len(n.out)})
	}
	for enter(root); len(path) > 0; {
		v := &path[len(path)-1]
		n := v.n
		if v.left > 0 {
			v.left--
			if to := n.out[v.left].to; to.region == root.region && to.index == 0 {
				enter(to)
			} else if to.onStack {
				n.low = min(n.low, to.index)
			}
			continue
		}
		path = path[:len(path)-1]
		if len(path) > 0 {
			parent := path[len(path)-1].n
			parent.low = min(parent.low, n.low)
		}
		if n.low == n.index {
			s.popComponent(n)
		}
	}
}

func (s *structurer) popComponent(first *node) {
	i := len(s.stack)
	for first.onStack {
		i--
		s.stack[i].onStack, s.stack[i].component = false, first.index
	}
	s.components = append(s.components, slices.Clone(s.stack[i:]))
	s.stack = s.stack[:i]
}

// singleEntry returns the node by which a loop is entered, making a dispatcher if there are several.
func singleEntry(members []*node) *node {
	var entries []*node
	for _, n := range members {
		if slices.ContainsFunc(n.in, func(e *edge) bool { return e.from.component != n.component }) {
			entries = append(entries, n)
		}
	}
	if len(entries) == 1 {
		return entries[0]
	}
	dispatcher := &node{}
	for label, n := range entries {
		for _, e := range n.in {
			e.to, e.label = dispatcher, label
		}
		dispatcher.in, n.in = append(dispatcher.in, n.in...), nil
		connect(&edge{from: dispatcher, to: n, label: -1})
	}
	return dispatcher
}

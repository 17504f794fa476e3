package dataflow

import (
	"context"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A Direction is the way that facts flow.
type Direction int

// The directions.
const (
	Forward Direction = iota
	Backward
)

// An Analysis is a dataflow problem on one function. Its facts have the type F, and none of its
// functions may change a fact that it is given.
type Analysis[F any] struct {
	Direction Direction
	// Boundary holds at the entry or, going backward, at each block with no successor.
	Boundary F
	// Initial is the top of the lattice: the hopeful guess that every other point starts with.
	Initial F
	Meet    func(a, b F) F
	Equal   func(a, b F) bool
	// Transfer carries a fact through a block, in the direction of the analysis.
	Transfer func(b *ir.Block, fact F) F
	// Words spells out a fact as a list.
	Words func(fact F) []string

	// All that follows may be left out.

	// Edge carries a fact along an edge. Whatever the direction, from is the block that branches.
	Edge func(from, to *ir.Block, fact F) F
	// Widen is applied where a cycle closes, so that a lattice of great height is not climbed rung by rung.
	Widen func(b *ir.Block, old, next F) F
	// GenKill gives a block's two sets, for showing.
	GenKill func(b *ir.Block) (gen, kill F)
	// Explain answers [Run.Why]. Without it, a value is looked for among the Words.
	Explain func(s *Solver[F], v ir.Value, at Point) Explanation
	// Try runs work that calls the functions above, for an analysis in which those can fail.
	Try func(ctx context.Context, work func()) error
}

// A Solver is an Analysis under way.
type Solver[F any] struct {
	analysis Analysis[F]
	cfg      *analysis.CFG
	order    Order
	nodes    map[*ir.Block]*node[F]

	sweep   []*node[F] // in the order of visiting
	cursor  int        // where in the sweep the search for the next block begins
	pending int        // the length of the worklist
	latest  *ir.Block
	visits  int
	changes int
}

// A node is a block, seen in the direction of the analysis.
type node[F any] struct {
	block                *ir.Block
	upstream, downstream []*node[F] // going forward, the predecessors and successors, once each
	before, after        F          // going forward, in and out
	closesCycle          bool
	pending              bool // it is on the worklist
	visits               int
}

// NewSolver puts every block on the worklist.
func NewSolver[F any](a Analysis[F], g *analysis.CFG, order Order) *Solver[F] {
	s := &Solver[F]{analysis: a, cfg: g, order: order.resolve(a.Direction), nodes: map[*ir.Block]*node[F]{}}
	for _, b := range s.order.blocks(g, a.Direction) {
		n := &node[F]{block: b, before: a.Initial, after: a.Initial, pending: true}
		s.nodes[b] = n
		s.sweep = append(s.sweep, n)
	}
	s.pending = len(s.sweep)
	for _, to := range g.Func.Blocks() {
		for _, from := range slices.Compact(g.Preds(to)) {
			s.connect(from, to)
		}
	}
	return s
}

func (s *Solver[F]) connect(from, to *ir.Block) {
	up, down := s.nodes[from], s.nodes[to]
	if up == nil {
		return
	}
	if s.analysis.Direction == Backward {
		up, down = down, up
	}
	up.downstream = append(up.downstream, down)
	down.upstream = append(down.upstream, up)
	down.closesCycle = down.closesCycle || retreats(s.cfg, from, to)
}

// retreats reports whether an edge goes against reverse post-order. Every cycle has one that does.
func retreats(g *analysis.CFG, from, to *ir.Block) bool { return g.Order(to) <= g.Order(from) }

// solve runs an analysis that cannot fail to its end.
func solve[F any](a Analysis[F], g *analysis.CFG) *Solver[F] {
	s := NewSolver(a, g, Natural)
	for !s.Done() {
		s.visit()
	}
	return s
}

// visit is one turn of the worklist algorithm.
func (s *Solver[F]) visit() Visit {
	a := &s.analysis
	n := s.take()
	s.latest = n.block
	v := Visit{Block: n.block}

	// Meet what the neighbours bring.
	before := s.meet(n)
	if a.Widen != nil && n.closesCycle && n.visits > 0 {
		widened := a.Widen(n.block, n.before, before)
		v.Widened = !a.Equal(widened, before)
		before = widened
	}
	// A leap may overshoot, so the block gets another visit, at which Widen can come back down.
	if v.Widened && !a.Equal(before, n.before) {
		v.Queued = s.queue([]*node[F]{n})
	}
	n.before = before

	// Carry that through the block. If the result is new, whoever reads it must be visited again.
	after := a.Transfer(n.block, before)
	v.Changed = !a.Equal(after, n.after)
	n.after = after
	if v.Changed {
		s.changes++
		v.Queued = append(v.Queued, s.queue(n.downstream)...)
	}
	n.visits++
	s.visits++
	v.Times = n.visits
	return v
}

func (s *Solver[F]) meet(n *node[F]) F {
	if len(n.upstream) == 0 {
		return s.analysis.Boundary
	}
	fact := s.across(n.upstream[0], n, n.upstream[0].after)
	for _, up := range n.upstream[1:] {
		fact = s.analysis.Meet(fact, s.across(up, n, up.after))
	}
	return fact
}

// across carries a fact along the edge between two neighbours.
func (s *Solver[F]) across(up, down *node[F], fact F) F {
	switch {
	case s.analysis.Edge == nil:
		return fact
	case s.analysis.Direction == Forward:
		return s.analysis.Edge(up.block, down.block, fact)
	}
	return s.analysis.Edge(down.block, up.block, fact)
}

// take removes the next block from the worklist, which is not empty.
func (s *Solver[F]) take() *node[F] {
	for {
		n := s.sweep[s.cursor]
		s.cursor = (s.cursor + 1) % len(s.sweep)
		if n.pending {
			n.pending = false
			s.pending--
			return n
		}
	}
}

// queue puts blocks on the worklist, and returns those that were not on it.
func (s *Solver[F]) queue(nodes []*node[F]) (added []*ir.Block) {
	for _, n := range nodes {
		if !n.pending {
			n.pending = true
			s.pending++
			added = append(added, n.block)
		}
	}
	return added
}

// A Point is the start or the end of a block.
type Point struct {
	Block *ir.Block
	AtEnd bool
}

func (p Point) String() string {
	if p.AtEnd {
		return "the end of " + ir.Ref(p.Block)
	}
	return "the start of " + ir.Ref(p.Block)
}

// isAfter reports whether a point is on the side of its block that the transfer function gives.
func (s *Solver[F]) isAfter(p Point) bool { return p.AtEnd == (s.analysis.Direction == Forward) }

// At returns the fact at a point of a block that the analysis visits.
func (s *Solver[F]) At(p Point) F {
	if s.isAfter(p) {
		return s.nodes[p.Block].after
	}
	return s.nodes[p.Block].before
}

// In returns the fact at the start of a block.
func (s *Solver[F]) In(b *ir.Block) F { return s.At(Point{b, false}) }

// Out returns the fact at the end of a block.
func (s *Solver[F]) Out(b *ir.Block) F { return s.At(Point{b, true}) }

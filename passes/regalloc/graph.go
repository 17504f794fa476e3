package regalloc

import (
	"cmp"
	"math"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A node is a value that needs a register.
type node struct {
	value ir.Local
	name  string // with the number that it had when the graph was built
	index int    // in the order of the text
	// neighbours are the values that it interferes with, in that same order.
	neighbours []*node
	// cost is how many loads and stores spilling it would run, if each loop makes ten trips. It is
	// infinite for what spilling has made, whose range cannot get any shorter.
	cost float64
}

// A move is an entry of a phi. It is a copy on that edge, unless both ends get one register.
type move struct {
	to, from *node
	pred     *ir.Block
	weight   float64
}

// A graph is the interference graph of a function.
type graph struct {
	f      *ir.Func
	cfg    *analysis.CFG
	nodes  []*node
	nodeOf map[ir.Value]*node
	moves  []move // the most often run first
	edges  int

	liveOut func(*ir.Block) []ir.Value
	// pressure is the most values that are live at once, and tightest is the first block where they are.
	pressure int
	tightest *ir.Block
}

// mostEdges bounds the memory of a graph, which can grow as the square of the function.
const mostEdges = 2_000_000

func build(cfg *analysis.CFG) (g *graph, whyNot words.Text) {
	g = &graph{f: cfg.Func, cfg: cfg, nodeOf: map[ir.Value]*node{}, tightest: cfg.Func.Entry()}
	for v := range g.f.Locals() {
		in, isInstr := v.(*ir.Instr)
		switch {
		case v.Type() == ir.Label || isInstr && !cfg.Reachable(in.Block()):
		case isInstr && (in.Op == ir.OpCallBr || in.IsPad() && in.Op != ir.OpLandingPad):
			return nil, words.Say("there would be no place for spill code around its `%s`", in.Op)
		case whyNoRegister(v).IsZero():
			g.addNode(v)
		}
	}
	g.liveOut = dataflow.LiveOut(cfg)
	for _, b := range cfg.ReversePostOrder() {
		g.walk(b, g.interfere)
		if g.edges > mostEdges {
			return nil, words.Say("its interference graph would have more than %d edges", mostEdges)
		}
		g.addMoves(b)
	}
	g.edges = 0
	for _, n := range g.nodes {
		slices.SortFunc(n.neighbours, byIndex)
		n.neighbours = slices.Compact(n.neighbours)
		g.edges += len(n.neighbours)
	}
	g.edges /= 2
	slices.SortStableFunc(g.moves, func(a, b move) int { return cmp.Compare(b.weight, a.weight) })
	return g, words.Text{}
}

func byIndex(a, b *node) int { return a.index - b.index }

func valuesOf(nodes []*node) []ir.Value {
	values := make([]ir.Value, len(nodes))
	for i, n := range nodes {
		values[i] = n.value
	}
	return values
}

// whyNoRegister says why a value is no node of the graph, or is the zero Text.
func whyNoRegister(v ir.Local) words.Text {
	in, isInstr := v.(*ir.Instr)
	switch {
	case !v.Type().IsSized():
		return words.Say("a %s is not data", v.Type())
	case !isInstr && len(v.Uses()) == 0:
		return words.Say("nothing uses it")
	case !isInstr && isOnlySpilled(v):
		return words.Say("it has been spilled, which for a parameter means that it arrives in memory")
	case isInstr && isInFrame(in):
		return words.Say("it is a fixed place in the frame")
	case isInstr && isMemoryOperand(in):
		return words.Say("it reads a spill slot for an instruction that can take that operand from memory")
	}
	return words.Text{}
}

func isInFrame(in *ir.Instr) bool {
	return in.Op == ir.OpAlloca && in.Block() == in.Func().Entry() && (len(in.Operands()) == 0 || ir.IsConstant(in.Operand(0)))
}

// frequency guesses how often a block runs.
func (g *graph) frequency(b *ir.Block) float64 {
	const deepest = 12
	if l := g.cfg.Loops().Of(b); l != nil {
		return math.Pow10(min(l.Depth, deepest))
	}
	return 1
}

func (g *graph) addNode(v ir.Local) {
	n := &node{value: v, name: ir.Ref(v), index: len(g.nodes), cost: 1}
	if in, ok := v.(*ir.Instr); ok {
		n.cost = g.frequency(in.Block())
	}
	for _, u := range v.Uses() {
		n.cost += g.frequency(u.Block())
	}
	if !canSpill(v) {
		n.cost = math.Inf(1)
	}
	g.nodes = append(g.nodes, n)
	g.nodeOf[v] = n
}

func (g *graph) addMoves(b *ir.Block) {
	for phi := range b.Phis() {
		for i := range phi.NumIncoming() {
			pred := phi.IncomingBlock(i)
			m := move{g.nodeOf[phi], g.nodeOf[phi.IncomingValue(i)], pred, g.frequency(pred)}
			if m.to != nil && m.from != nil && m.to != m.from && g.cfg.Reachable(pred) {
				g.moves = append(g.moves, m)
			}
		}
	}
}

// A liveSet is the nodes that are live at one point.
type liveSet map[*node]bool

// walk goes backwards through a block, and gives visit each instruction with what needs a register just after
// it. That includes its own result, even if nothing uses that: it is written all the same.
//
// A block's phis take their values at one moment, and so do a function's parameters. So each phi is
// given the set that follows the last one. The parameters come last, with a nil instruction.
func (g *graph) walk(b *ir.Block, visit func(in *ir.Instr, live liveSet)) {
	live := liveSet{}
	add := func(values ...ir.Value) {
		for _, v := range values {
			if n := g.nodeOf[v]; n != nil {
				live[n] = true
			}
		}
	}
	add(g.liveOut(b)...)
	for in := b.Last(); in != nil && in.Op != ir.OpPhi; in = in.Prev() {
		if in.Op == ir.OpDebug {
			continue
		}
		add(in)
		visit(in, live)
		delete(live, g.nodeOf[in])
		add(in.Operands()...)
	}
	phis := slices.Collect(b.Phis())
	for _, phi := range phis {
		add(phi)
	}
	for _, phi := range slices.Backward(phis) {
		visit(phi, live)
	}
	if b == g.f.Entry() {
		visit(nil, live)
	}
}

// interfere joins what is defined at a point to all else that is live there.
func (g *graph) interfere(in *ir.Instr, live liveSet) {
	if len(live) > g.pressure {
		g.pressure = len(live)
		g.tightest = g.f.Entry()
		if in != nil {
			g.tightest = in.Block()
		}
	}
	defined := live // at the start, only parameters are live
	if in != nil {
		defined = liveSet{g.nodeOf[in]: true}
	}
	for n := range defined {
		for other := range live {
			if n != nil && other != n && g.edges <= mostEdges {
				n.neighbours = append(n.neighbours, other)
				other.neighbours = append(other.neighbours, n)
				g.edges++
			}
		}
	}
}

func (g *graph) describePressure() words.Text {
	return words.Say("the most that are live at once is %d, in %s", g.pressure, g.tightest)
}

package analysis

import (
	"container/heap"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
)

// A Guarantee knows which instructions are sure to run on a loop's first trip: those that every
// path from the header reaches before any exit, back edge, inner cycle that is not known to end,
// volatile access, or call that may throw or not return.
//
// It stays true while instructions that are none of those leave the loop.
type Guarantee struct {
	loop   *Loop
	blocks []progress // by position in reverse post-order, counted from the header
	cutOff *ir.Instr  // the barrier that the sweep stopped at, if it was inside a block
	first  map[ir.Value]ir.Value
}

// Guarantee analyses l's first trip, in time near-linear in l.
func (l *Loop) Guarantee() *Guarantee {
	g := &Guarantee{loop: l, first: map[ir.Value]ir.Value{}}
	// Sweep forward from the header. While no barrier has been met, a block is sure if it is the
	// only one that has been reached and not yet visited.
	waiting := &sweep{l.own[0]}
	for waiting.Len() > 0 {
		n := heap.Pop(waiting).(*node)
		if waiting.Len() == 0 {
			*g.progress(n) = sure
		}
		g.cutOff = firstBarrier(n.block)
		if g.cutOff != nil {
			break
		}
		for _, s := range n.succs {
			switch g.classify(n, s) {
			case onward:
				if p := g.progress(s); *p == unreached {
					*p = reached
					heap.Push(waiting, s)
				}
			case leaves, repeats, spins:
				return g
			case harmless:
			}
		}
	}
	return g
}

// progress is how far the sweep has got with a block.
type progress uint8

const (
	unreached progress = iota
	reached
	sure // every path enters the block before any barrier
)

func (g *Guarantee) progress(n *node) *progress {
	i := n.rpo - g.loop.own[0].rpo
	if i >= len(g.blocks) {
		g.blocks = append(g.blocks, make([]progress, i+1-len(g.blocks))...)
	}
	return &g.blocks[i]
}

// A sweep gives blocks in reverse post-order, but finishes an inner loop before it goes past it.
type sweep []*node

func (s sweep) Len() int      { return len(s) }
func (s sweep) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s *sweep) Push(n any)   { *s = append(*s, n.(*node)) }

func (s sweep) Less(i, j int) bool {
	if a, b := s[i].loop.Depth, s[j].loop.Depth; a != b {
		return a > b
	}
	return s[i].rpo < s[j].rpo
}

func (s *sweep) Pop() any {
	n := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return n
}

// firstBarrier returns the first instruction of b that may keep the next one from running, or nil.
func firstBarrier(b *ir.Block) *ir.Instr {
	for in := range b.Instrs() {
		if in.Flags.Has(ir.FlagVolatile) || in.IsCall() && (MayUnwind(in) || MayNotReturn(in) || IsVolatile(in)) {
			return in
		}
	}
	return nil
}

type edgeKind uint8

const (
	onward   edgeKind = iota // further into the same trip
	harmless                 // an exit that the first trip does not take, or the back edge of a loop that ends
	leaves                   // an exit
	repeats                  // the back edge, which ends the first trip
	spins                    // into a cycle that may never end
)

func (g *Guarantee) classify(from, to *node) edgeKind {
	l := g.loop
	switch {
	case !l.Encloses(to.loop):
		if g.Stays(Edge{from.block, to.block}) {
			return harmless
		}
		return leaves
	case to.block == l.Header:
		return repeats
	case to.rpo > from.rpo:
		return onward
	case !to.dominates(from):
		return spins
	}
	if to.loop.Ends() {
		return harmless
	}
	return spins
}

// Stays reports whether an exit edge cannot be taken on the first trip, because its test folds
// the other way on the constants that the header's phis start with.
func (g *Guarantee) Stays(exit Edge) bool {
	end := exit.From.Terminator()
	if !end.IsCondBr() && end.Op != ir.OpSwitch {
		return false
	}
	tested := intConst(g.onFirstTrip(end.Operand(0), foldDepth))
	if tested == nil {
		return false
	}
	operands := end.Operands()
	taken := operands[1]
	if end.Op == ir.OpBr && tested.IsZero() {
		taken = operands[2]
	}
	for i := 2; end.Op == ir.OpSwitch && i < len(operands); i += 2 {
		if ir.SameValue(operands[i], tested) {
			taken = operands[i+1]
		}
	}
	return taken != ir.Value(exit.To)
}

// foldDepth is how long a chain of operations between the phis and a test is followed.
const foldDepth = 32

// onFirstTrip returns the constant that v is throughout the first trip, or nil.
func (g *Guarantee) onFirstTrip(v ir.Value, depth int) ir.Value {
	if ir.IsConstant(v) {
		return v
	}
	in, ok := v.(*ir.Instr)
	if known, seen := g.first[v]; seen || !ok || depth == 0 {
		return known
	}
	g.first[v] = nil
	var operands []ir.Value
	if in.Op == ir.OpPhi {
		if in.Block() == g.loop.Header {
			for _, entry := range g.loop.Entries() {
				operands = append(operands, in.IncomingFrom(entry))
			}
		}
		if start := theOnly(operands); ir.IsConstant(start) {
			g.first[v] = start
		}
		return g.first[v]
	}
	for _, operand := range in.Operands() {
		c := g.onFirstTrip(operand, depth-1)
		if c == nil {
			return nil
		}
		operands = append(operands, c)
	}
	g.first[v] = fold.Instr(in.Func().Module().Layout(), in, operands)
	return g.first[v]
}

// Runs reports whether an instruction of the loop is sure to run once the loop is entered.
func (g *Guarantee) Runs(in *ir.Instr) bool {
	return *g.progress(g.loop.cfg.nodes[in.Block()]) == sure && (g.cutOff == nil || g.cutOff.Block() != in.Block() || !g.cutOff.Before(in))
}

// WhyNot describes a path on which an instruction does not run. atTop says that the only such path
// leaves by the header's own test, which rotating the loop would cure.
func (g *Guarantee) WhyNot(in *ir.Instr) (why words.Text, atTop bool) {
	why = g.detour(in, false)
	if why.IsZero() {
		return g.detour(in, true), true
	}
	return why, false
}

// detour describes a shortest path from the header to something that keeps in from running, if
// there is one. The header's own exits count only if byTop is set.
func (g *Guarantee) detour(in *ir.Instr, byTop bool) words.Text {
	l := g.loop
	cfg := g.loop.cfg
	barrier := func(b *ir.Block) *ir.Instr {
		if first := firstBarrier(b); b != in.Block() || first != nil && first.Before(in) {
			return first
		}
		return nil
	}
	wayOut := func(b *ir.Block) *node {
		n := cfg.nodes[b]
		for _, s := range n.succs {
			if kind := g.classify(n, s); kind > leaves || kind == leaves && (byTop || b != l.Header) {
				return s
			}
		}
		return nil
	}
	path := cfg.Path(l.Header,
		func(b *ir.Block) bool { return barrier(b) != nil || wayOut(b) != nil },
		func(b *ir.Block) bool { return l.Contains(b) && (b != in.Block() || barrier(b) != nil) })
	if path == nil {
		return words.Text{}
	}
	last := path[len(path)-1]
	if first := barrier(last); first != nil && last == in.Block() {
		return words.Say("`%s` comes before it, and %s", words.Whole(first), barrierKind(first))
	} else if first != nil {
		return words.Say("`%s` in %s can come first, and %s", words.Whole(first), last, barrierKind(first))
	}
	out := wayOut(last)
	return words.Say(map[edgeKind]string{
		leaves:  "the path %s leaves the loop without running it",
		repeats: "the path %s goes round the loop without running it",
		spins:   "the path %s enters a cycle before it that is not known to end",
	}[g.classify(cfg.nodes[last], out)], words.Path(append(path, out.block)))
}

func barrierKind(in *ir.Instr) string {
	switch {
	case IsVolatile(in):
		return "is volatile"
	case MayNotReturn(in):
		return "may never return (it is not willreturn)"
	}
	return "may throw (it is not nounwind)"
}

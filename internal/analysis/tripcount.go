package analysis

import (
	"math/big"
	"slices"

	"irlab/internal/ir"
)

// Trips is how many times a loop's body runs each time the loop is entered. A last visit to a test
// at the top is not a trip, so "for (i = 0; i < 10; i++)" has 10 however it is laid out.
type Trips struct {
	Count *big.Int // nil if it is not a known constant
	Exact bool     // no other exit may end the loop sooner
	// Partial says that the test is in the middle of the body, so what comes before it runs once more.
	Partial bool
}

// TripCount returns what is known of l's trips.
func (l *Loop) TripCount() (t Trips) {
	// The exit that is taken soonest ends the loop.
	var last CountedExit
	counted := 0
	for _, e := range l.CountedExits() {
		n := e.passes()
		if n == nil {
			continue
		}
		counted++
		if t.Count == nil || n.Cmp(t.Count) < 0 {
			t.Count = n
			last = e
		}
	}
	if t.Count == nil {
		return t
	}
	t.Exact = counted == len(l.ExitEdges())
	if before, after := l.workAround(last); slices.Contains(l.Latches, last.Block) || before && !after {
		t.Count.Add(t.Count, big.NewInt(1))
	} else {
		t.Partial = before
	}
	return t
}

// workAround reports whether a trip does anything before an exit's test, and after it, other than
// stepping that variable and deciding whether to leave.
func (l *Loop) workAround(e CountedExit) (before, after bool) {
	// Find the instructions that only steer the loop: the step, the exit tests, and what they are computed from.
	control := map[*ir.Instr]bool{}
	todo := []*ir.Instr{e.next, e.store}
	for _, edge := range l.ExitEdges() {
		if l.cfg.nodes[edge.From].loop == l {
			todo = append(todo, edge.From.Terminator())
		}
	}
	for ; len(todo) > 0; todo = todo[1:] {
		in := todo[0]
		if in == nil || control[in] || in != e.store && MemoryMode(in)&Writes != 0 {
			continue
		}
		control[in] = true
		for _, v := range in.Operands() {
			if l.Defines(v) && in.Op != ir.OpPhi {
				todo = append(todo, v.(*ir.Instr))
			}
		}
	}
	// All the rest is the body.
	note := func(n *node) {
		early := n.rpo <= l.cfg.nodes[e.Block].rpo
		before = before || early
		after = after || !early
	}
	for _, child := range l.Children {
		note(child.own[0])
	}
	for _, n := range l.own {
		for in := range n.block.Instrs() {
			if !control[in] && in.Op != ir.OpPhi && in.Op != ir.OpDebug && (!in.IsTerminator() || in.IsCall()) && !MarksLifetime(in) {
				note(n)
			}
		}
	}
	return before, after
}

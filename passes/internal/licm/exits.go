package licm

import (
	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/passes/internal/loopform"
	"irlab/passes/internal/ssa"
)

// exits is the ways out of a loop.
type exits struct {
	edges  []analysis.Edge
	blocks []*ir.Block
	byName map[*ir.Block]*exit
	unfit  *exit // the first that cannot take an instruction
	flow   *ssa.Flow
}

type exit struct {
	fit verdict // whether what is put here runs exactly when the loop is left this way
	// Loads go before top and stores before rest, since a sunk store may store a sunk load.
	top, rest *ir.Instr
}

func (l *loop) exits() *exits {
	if l.knownExits != nil {
		return l.knownExits
	}
	all := &exits{edges: l.ExitEdges(), blocks: l.Exits(), byName: map[*ir.Block]*exit{}}
	for _, b := range all.blocks {
		e := &exit{top: b.FirstNonPhi()}
		if e.top.IsPad() {
			e.top = e.top.Next()
		}
		if outsider := l.SharedWith(b); outsider != nil {
			e.fit = refuse("the exit %s is shared: it is also reached from %s, outside the loop", b, outsider)
			if loopform.CanDedicate(l.Loop, b) {
				e.fit = e.fit.cure("run loop-simplify first, to give the loop exits of its own")
			}
		} else if e.top == nil {
			e.fit = refuse("the exit %s is a catchswitch, which can hold nothing else", b)
		}
		if all.unfit == nil && !e.fit.ok() {
			all.unfit = e
		}
		e.rest = e.top
		all.byName[b] = e
	}
	l.knownExits = all
	return all
}

// exitFlow says by which exits a point after the loop can be reached.
func (l *loop) exitFlow() *ssa.Flow {
	e := l.exits()
	if e.flow == nil {
		e.flow = ssa.NewFlow(l.cfg, e.blocks)
	}
	return e.flow
}

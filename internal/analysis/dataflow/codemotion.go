package dataflow

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// Lazy code motion (Knoop, Rüthing and Steffen, 1992) decides where each expression is best computed.
// This is its form on edges, from Drechsler and Stadel, "A variation of Knoop, Rüthing, and Steffen's
// lazy code motion" (1993), with the names that the dragon book gives the four analyses:
//
//  1. Where an expression is anticipated, computing it is safe and never wasted.
//  2. Where it is available, computing it is needless. Between them, these give its earliest edges.
//  3. From there it is postponable, until a block needs it or a path joins that has it already.
//     It is inserted on the edges where that stops, and the computations below those are redundant.
//  4. Where the value is used by a redundant computation further on, it must be saved.

// Anticipated is the first analysis of lazy code motion.
func Anticipated(g *analysis.CFG) Analysis[Set] { return newCodeMotion(g).anticipated() }

// Postponable is the third analysis of lazy code motion.
func Postponable(g *analysis.CFG) Analysis[Set] { return newCodeMotion(g).postponable() }

// Used is the fourth analysis of lazy code motion.
func Used(g *analysis.CFG) Analysis[Set] { return newCodeMotion(g).used() }

func isMovable(in *ir.Instr) bool { return in.Op != ir.OpLoad && in.Type() != ir.Token }

// CodeMotion has the analyses of one function. Each is solved when a later one needs it.
type CodeMotion struct {
	*expressions
	cfg *analysis.CFG

	anticipation, availability, postponement, usage *Solver[Set]
}

func newCodeMotion(g *analysis.CFG) *CodeMotion {
	return &CodeMotion{expressions: newExpressions(g.Func, isMovable), cfg: g}
}

// SolveCodeMotion runs all four analyses.
func SolveCodeMotion(g *analysis.CFG) *CodeMotion {
	m := newCodeMotion(g)
	m.usage = solve(m.used(), g)
	return m
}

// anticipated is [Busy], made safe. An expression that may trap is not anticipated above anything
// that may keep the run from reaching it: a call that may not return, or a cycle that may not end.
func (m *CodeMotion) anticipated() Analysis[Set] {
	everything := Universe(len(m.texts))
	var trapping []int
	for i, computations := range m.computations {
		if safe, _ := analysis.Speculatable(computations[0]); !safe {
			trapping = append(trapping, i)
		}
	}
	mayTrap := SetOf(trapping...)
	isLastStop := map[*ir.Block]bool{}
	for _, b := range m.cfg.PostDominators().Roots() {
		isLastStop[b] = true
	}

	p := m.busy()
	p.Effect = func(in *ir.Instr) Effect {
		e := m.effect(in)
		switch {
		case in == firstOf(in.Block()) && !canInsertBefore(m.cfg, in.Block()):
			return Effect{Kill: everything}
		case mayStop(in):
			e.Kill = e.Kill.Union(mayTrap)
		}
		return e
	}
	p.Edge = func(from, to *ir.Block, fact Set) Set {
		switch {
		case isLastStop[from]: // else a loop with no way out would anticipate all that it does not kill
			return Set{}
		case retreats(m.cfg, from, to):
			return fact.Minus(mayTrap)
		}
		return fact
	}
	p.Wording.Holds = "anticipated"
	p.Wording.Kills = "comes first, and it cannot be moved above that"
	p.Wording.EdgeKills = "the last edge closes a cycle that may never end"
	return p.Analysis()
}

func firstOf(b *ir.Block) *ir.Instr {
	in := b.First()
	for in.Op == ir.OpDebug {
		in = in.Next()
	}
	return in
}

// mayStop reports whether a run may end at an instruction, or be seen to have got that far.
func mayStop(in *ir.Instr) bool {
	if in.IsCall() {
		return analysis.SideEffect(in) != ""
	}
	return analysis.IsVolatile(in) || in.Ordering > ir.Unordered
}

// canInsertBefore reports whether a block can be put on each edge into b.
func canInsertBefore(g *analysis.CFG, b *ir.Block) bool {
	isRigid := func(pred *ir.Block) bool {
		op := pred.Terminator().Op
		return op != ir.OpBr && op != ir.OpSwitch && op != ir.OpInvoke
	}
	return !b.FirstNonPhi().IsPad() && !slices.ContainsFunc(g.Preds(b), isRigid)
}

// earliest returns the expressions that are anticipated after an edge and not available before it,
// and that cannot be moved any higher.
func (m *CodeMotion) earliest(from, to *ir.Block) Set {
	_, kill := m.anticipation.analysis.GenKill(from)
	couldRise := m.anticipation.Out(from).Minus(kill)
	return m.anticipation.In(to).Minus(m.availability.Out(from)).Minus(couldRise)
}

func (m *CodeMotion) postponable() Analysis[Set] {
	m.anticipation = solve(m.anticipated(), m.cfg)
	m.availability = solve(m.available().Analysis(), m.cfg)
	p := m.problem(Forward, Wording{
		Holds: "postponable", Kills: "needs it, so it can be put off no further",
		EdgeGens: "the first edge is its earliest place", BoundaryGens: "the entry is its earliest place",
		Boundary: "no edge is an earliest place for it",
	})
	p.Boundary = m.anticipation.In(m.cfg.Func.Entry())
	p.Effect = func(in *ir.Instr) Effect { return Effect{Kill: m.computedBy(in)} }
	p.Edge = func(from, to *ir.Block, fact Set) Set { return fact.Union(m.earliest(from, to)) }
	return p.Analysis()
}

// inserted returns the expressions that can be put off as far as an edge, and no further.
func (m *CodeMotion) inserted(from, to *ir.Block) Set {
	if !m.cfg.Reachable(from) {
		return Set{}
	}
	return m.postponement.Out(from).Union(m.earliest(from, to)).Minus(m.postponement.In(to))
}

// isRedundant reports whether, after the insertions, every path into a block has an expression's value.
func (m *CodeMotion) isRedundant(i int, b *ir.Block) bool {
	if !m.cfg.Reachable(b) {
		return false
	}
	return m.availability.In(b).Has(i) || m.anticipation.In(b).Has(i) && !m.postponement.In(b).Has(i)
}

func (m *CodeMotion) used() Analysis[Set] {
	m.postponement = solve(m.postponable(), m.cfg)
	p := m.problem(Backward, Wording{
		Holds: "used", Gens: "is redundant, and will take the saved value", Kills: "computes it afresh",
		EdgeKills: "it will be computed afresh on the last edge", Boundary: "the function ends with no redundant computation of it",
	})
	p.Must = false
	p.Effect = func(in *ir.Instr) Effect {
		if i, ok := m.index[in]; ok && m.isRedundant(i, in.Block()) {
			return Effect{Gen: m.computedBy(in)}
		}
		return Effect{Kill: m.computedBy(in)}
	}
	p.Edge = func(from, to *ir.Block, fact Set) Set { return fact.Minus(m.inserted(from, to)) }
	return p.Analysis()
}

// A Placement is what lazy code motion does with one expression.
type Placement struct {
	// Insert has the edges that get a new computation.
	Insert []analysis.Edge
	// Save has the computations that stay, and whose value some of Replace will take.
	Save []*ir.Instr
	// Replace has the computations whose value will be there at the start of their block.
	Replace []*ir.Instr
	// Repeats has those that follow another in the same block.
	Repeats []Repeat
}

// A Repeat is a computation, and the first of the same expression in its block.
type Repeat struct{ First, Again *ir.Instr }

// Placements returns one for each expression that has a redundant computation.
func (m *CodeMotion) Placements() []Placement {
	all := make([]Placement, len(m.texts))
	for _, to := range m.cfg.ReversePostOrder() {
		for _, from := range m.availability.Upstream(to) {
			for i := range m.inserted(from, to).Members() {
				all[i].Insert = append(all[i].Insert, analysis.Edge{From: from, To: to})
			}
		}
	}
	for i, computations := range m.computations {
		p := &all[i]
		var first *ir.Instr
		for _, in := range computations {
			b := in.Block()
			if !m.cfg.Reachable(b) {
				continue
			}
			if first != nil && first.Block() == b {
				p.Repeats = append(p.Repeats, Repeat{first, in})
				continue
			}
			first = in
			if m.isRedundant(i, b) {
				p.Replace = append(p.Replace, in)
			} else if m.usage.Out(b).Has(i) {
				p.Save = append(p.Save, in)
			}
		}
	}
	return slices.DeleteFunc(all, func(p Placement) bool { return len(p.Replace)+len(p.Repeats) == 0 })
}

// Explain says what each of the four analyses makes of an instruction's expression where its block
// starts, and for the last where it ends. It returns nil for an instruction that is never moved.
func (m *CodeMotion) Explain(in *ir.Instr) []Explanation {
	if _, ok := m.index[in]; !ok || !m.cfg.Reachable(in.Block()) {
		return nil
	}
	start := Point{Block: in.Block()}
	explain := func(s *Solver[Set], at Point) Explanation { return s.analysis.Explain(s, in, at) }
	all := []Explanation{explain(m.anticipation, start)}
	// What keeps an expression down is usually that a predecessor does not anticipate it.
	for _, pred := range m.availability.Upstream(in.Block()) {
		if above := explain(m.anticipation, Point{pred, true}); all[0].Holds && !above.Holds {
			all = append(all, above)
			break
		}
	}
	return append(all, explain(m.availability, start), explain(m.postponement, start), explain(m.usage, Point{in.Block(), true}))
}

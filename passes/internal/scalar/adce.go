package scalar

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Aggressive dead code elimination is from section 7.1 of Cytron and others, "Efficiently computing
// static single assignment form and the control dependence graph" (1991). dce takes every branch to be
// needed. Here a branch is needed only if something needed is control dependent on it, so a whole if
// or loop can go.

const (
	countADCEDead     = "ADCE_Deleted"
	countADCEBranches = "ADCE_Branches"
)

// ADCE is the pass adce.
var ADCE = &pass.Pass{
	Name:     "adce",
	Summary:  "delete all that no effect depends on, branches and loops included",
	Counters: []string{countADCEDead, countADCEBranches},
	Idle:     "every instruction and every branch is needed by something that has an effect",
	Run: func(c *pass.Context) {
		pinned := surgery.Pinned(c.Module)
		for f := range c.Funcs() {
			c.Step(f, words.Say("delete the dead code of %s", f))
			sweep(c, f, neededBy(f), countADCEDead)
			c.Step(f, words.Say("delete the dead branches of %s", f))
			mark(c.CFG(f)).deleteBranches(c, pinned)
		}
	},
	Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
		cfg := c.CFG(in.Func())
		if in.Op == ir.OpDebug || !cfg.Reachable(in.Block()) {
			return nil
		}
		return []pass.Obstacle{mark(cfg).explain(in)}
	},
}

// A need is why an instruction is live.
type need struct {
	by  *ir.Instr // the live instruction that needs it, or nil if it is needed for its own sake
	why words.Text
}

type marking struct {
	cfg    *analysis.CFG
	post   *analysis.PostDominators
	live   map[*ir.Instr]need
	useful map[*ir.Block]bool // whether the block runs makes a difference
	work   []*ir.Instr
}

// isChoice reports whether an instruction does nothing but choose the next block.
func isChoice(in *ir.Instr) bool { return in.Op == ir.OpBr || in.Op == ir.OpSwitch }

// mark takes everything to be dead until it is shown to be needed.
func mark(cfg *analysis.CFG) *marking {
	m := &marking{cfg: cfg, post: cfg.PostDominators(), live: map[*ir.Instr]need{}, useful: map[*ir.Block]bool{}}
	// Start from what has an effect. Running for ever is an effect too.
	for _, b := range cfg.ReversePostOrder() {
		for in := range b.Instrs() {
			if effect := analysis.SideEffect(in); effect != "" && !isChoice(in) {
				m.need(in, nil, words.Say("%s %s", in, effect))
			}
		}
		for to := range b.Succs() {
			if m.mayRepeatForEver(b, to) {
				m.need(b.Terminator(), nil, words.Say("the cycle through %s is not known to end, and running for ever is an effect", to))
			}
		}
	}
	for _, b := range m.post.Roots() {
		m.need(b.Terminator(), nil, words.Say("no path leads from %s to a return, and running for ever is an effect", b))
	}
	// What is live needs its operands, and the branches that decide whether it runs.
	for ; len(m.work) > 0; m.work = m.work[1:] {
		in := m.work[0]
		m.needBlock(in.Block(), in)
		for _, v := range in.Operands() {
			if def, ok := v.(*ir.Instr); ok {
				m.need(def, in, words.Say("%s is used by %s", def, in))
			}
			// A phi needs to know where control came from.
			if from, ok := v.(*ir.Block); ok && in.Op == ir.OpPhi {
				m.need(from.Terminator(), in, words.Say("%s takes its value by the edge from %s", in, from))
			}
		}
	}
	return m
}

func (m *marking) mayRepeatForEver(from, to *ir.Block) bool {
	if m.cfg.Order(to) > m.cfg.Order(from) {
		return false
	}
	l := m.cfg.Loops().Of(to)
	return !m.cfg.Dominates(to, from) || len(l.ExitEdges()) == 0 || !l.Ends()
}

func (m *marking) need(in, by *ir.Instr, why words.Text) {
	if _, known := m.live[in]; !known && m.cfg.Reachable(in.Block()) {
		m.live[in] = need{by, why}
		m.work = append(m.work, in)
	}
}

func (m *marking) needBlock(b *ir.Block, by *ir.Instr) {
	if m.useful[b] {
		return
	}
	m.useful[b] = true
	for _, controller := range m.post.Controllers(b) {
		m.need(controller.Terminator(), by, words.Say("the branch of %s decides whether %s runs", controller, by))
	}
}

func (m *marking) isDead(in *ir.Instr) bool {
	if alloca := analysis.MarkedAlloca(in); alloca != nil && in.Op == ir.OpCall {
		in = alloca
	}
	_, live := m.live[in]
	return !live && in.Op != ir.OpDebug && (!in.IsTerminator() || surgery.Goto(in.Block()) == nil)
}

// deleteBranches sends each dead branch straight to its post-dominator: whichever way it went, nothing
// needed would have run before that. It is one move, since dead code may rely on the dead branches.
func (m *marking) deleteBranches(c *pass.Context, pinned map[*ir.Block]bool) {
	var branches, values []*ir.Instr
	for _, b := range m.cfg.ReversePostOrder() {
		for in := range b.Instrs() {
			switch {
			case !m.isDead(in):
			case in.IsTerminator():
				branches = append(branches, in)
			default:
				values = append(values, in)
			}
		}
	}
	if len(branches) == 0 {
		return
	}
	e := surgery.New(c.Journal, m.cfg.Func)
	for _, in := range values {
		e.Replace(in, in)
	}
	why := words.Say("nothing that has an effect depends on which way control goes")
	for i, branch := range branches {
		b := branch.Block()
		to := m.post.Ipdom(b)
		e.Jump(b, to) // a phi there would have made the branch live, so there is none to give an entry
		if i < 8 {
			why = words.Say("%s\n%s now goes straight to %s, which post-dominates it", why, b, to)
		}
	}
	e.Delete(surgery.Unreachable(m.cfg.Func), pinned)
	c.Count(countADCEBranches, len(branches))
	c.Count(countADCEDead, len(values))
	c.Moved(pass.Move{Kind: "delete", What: words.Say("%s", slices.Concat(branches, values)), Why: why, Instrs: slices.Concat(branches, values)})
}

// explain follows the chain of needs from an instruction to an effect.
func (m *marking) explain(in *ir.Instr) pass.Obstacle {
	if m.isDead(in) {
		return pass.Obstacle{Subject: in, Why: words.Say("%s is dead: nothing that has an effect uses it or is control dependent on it", in)}
	}
	if _, live := m.live[in]; !live {
		return pass.Obstacle{Subject: in, Why: words.Say("%s stays as long as its block or its alloca does", in)}
	}
	const mostDetails = 8
	o := pass.Obstacle{Subject: in, Why: words.Say("%s is not dead", in)}
	for at := in; at != nil; at = m.live[at].by {
		if len(o.Details) < mostDetails || m.live[at].by == nil {
			o.Details = append(o.Details, m.live[at].why)
		}
	}
	return o
}

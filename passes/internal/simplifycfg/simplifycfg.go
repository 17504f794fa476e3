// Package simplifycfg is the pass that tidies a function's blocks and branches.
package simplifycfg

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countDead     = "SimplifyCFG_DeadBlocks"
	countBranches = "SimplifyCFG_Branches"
	countMerged   = "SimplifyCFG_Merged"
	countBypassed = "SimplifyCFG_Bypassed"
	countSelects  = "SimplifyCFG_Selects"
	countPhis     = "SimplifyCFG_Phis"
)

// Pass is the pass simplifycfg.
var Pass = &pass.Pass{
	Name:     "simplifycfg",
	Summary:  "delete unreachable blocks, fold branches, merge and bypass blocks, and turn small ifs into selects",
	Counters: []string{countDead, countBranches, countMerged, countBypassed, countSelects, countPhis},
	Options:  []pass.Option{{Name: MakeSwitches, Help: "also turn tests of one value against several constants into a switch"}},
	Idle:     "every block can be reached, no branch is decided already, and no block can be merged or bypassed",
	Run: func(c *pass.Context) {
		pinned := surgery.Pinned(c.Module)
		for f := range c.Funcs() {
			s := &simplifier{c: c, Editor: surgery.New(c.Journal, f), pinned: pinned, queued: map[*ir.Block]bool{}, threaded: map[analysis.Edge]bool{}}
			for round := 1; s.round(round); {
				round++
			}
		}
	},
}

type simplifier struct {
	c *pass.Context
	*surgery.Editor
	pinned   map[*ir.Block]bool
	headers  map[*ir.Block]*analysis.Loop // as at the start of the round
	work     []*ir.Block
	queued   map[*ir.Block]bool
	later    []*ir.Block // for when the work is done, last first
	threaded map[analysis.Edge]bool
	changed  bool
	stays    []pass.Obstacle
}

// round applies the rules until none fits near a change, and reports whether any did. Only a cycle
// that has become unreachable has to wait for the next round.
func (s *simplifier) round(n int) bool {
	s.c.Step(s.Func, words.Say("simplify the blocks of %s, round %d", s.Func, n))
	s.changed = false
	s.stays = nil
	s.delete(surgery.Unreachable(s.Func), words.Say("no path from the entry leads there"))
	cfg := s.c.CFG(s.Func)
	s.headers = map[*ir.Block]*analysis.Loop{}
	for _, l := range cfg.Loops().All {
		s.headers[l.Header] = l
	}
	s.revisit(cfg.ReversePostOrder()...)
	for len(s.work)+len(s.later) > 0 {
		if len(s.work) == 0 {
			slices.Reverse(s.later)
			s.revisit(s.later...)
			s.later = nil
		}
		b := s.work[0]
		s.work = s.work[1:]
		for b.Func() != nil && s.simplify(b) {
		}
		delete(s.queued, b)
	}
	if !s.changed {
		for _, o := range s.stays {
			s.c.Blocked(o)
		}
	}
	return s.changed
}

func (s *simplifier) simplify(b *ir.Block) bool {
	return s.deleteOrphan(b) || s.foldPhis(b) || s.foldBranch(b) || s.dropUnwind(b) || s.mergeNext(b) ||
		s.makeSelects(b) || s.thread(b) || s.bypass(b) || s.makeSwitch(b)
}

func (s *simplifier) revisit(blocks ...*ir.Block) {
	for _, b := range blocks {
		if !s.queued[b] {
			s.queued[b] = true
			s.work = append(s.work, b)
		}
	}
}

// revisitAround queues b, and the blocks just above it whose rules look at it.
func (s *simplifier) revisitAround(b *ir.Block) {
	s.revisit(b)
	if pred, _ := surgery.SoleEdge(b); pred != nil {
		s.revisit(pred)
	}
}

func (s *simplifier) moved(counter string, m pass.Move) bool {
	s.changed = true
	s.c.Count(counter, 1)
	s.c.Moved(m)
	return true
}

func (s *simplifier) stay(b *ir.Block, why words.Text) bool {
	s.stays = append(s.stays, pass.Obstacle{Subject: b.Terminator(), Why: why})
	return false
}

func (s *simplifier) delete(blocks []*ir.Block, why words.Text) bool {
	blocks = s.Delete(blocks, s.pinned)
	if len(blocks) == 0 {
		return false
	}
	s.c.Count(countDead, len(blocks)-1)
	return s.moved(countDead, pass.Move{Kind: "delete", What: words.Say("%s", blocks), Why: why})
}

func (s *simplifier) deleteOrphan(b *ir.Block) bool {
	// Values of a token type have no stand-in, so their blocks go together in the next round.
	if _, edges := surgery.SoleEdge(b); edges > 0 || b == s.Func.Entry() || makesToken(b) {
		return false
	}
	succs := slices.Collect(b.Succs())
	if !s.delete([]*ir.Block{b}, words.Say("nothing branches to it")) {
		return false
	}
	for _, next := range succs {
		s.revisitAround(next)
	}
	return true
}

func makesToken(b *ir.Block) bool {
	for in := range b.Instrs() {
		if in.Type() == ir.Token {
			return true
		}
	}
	return false
}

// foldPhis replaces each phi whose entries are all the same.
func (s *simplifier) foldPhis(b *ir.Block) (folded bool) {
	for phi := range b.Phis() {
		v := soleValue(phi)
		if v == nil {
			continue
		}
		var users []*ir.Block
		for _, u := range phi.Uses() {
			if u.User.Op == ir.OpPhi || u.User.IsTerminator() {
				users = append(users, u.User.Block())
			}
		}
		s.Sort(users)
		s.revisit(users...)
		s.Replace(phi, v)
		folded = s.moved(countPhis, pass.Move{Kind: "replace", What: words.Say("%s with %s", words.Whole(phi), v), From: b,
			Why: words.Say("every edge that is left brings that value"), Instrs: []*ir.Instr{phi}})
	}
	return folded
}

func soleValue(phi *ir.Instr) ir.Value {
	if phi.NumIncoming() == 0 {
		return nil
	}
	v := phi.IncomingValue(0)
	for i := range phi.NumIncoming() {
		if !ir.SameValue(phi.IncomingValue(i), v) {
			return nil
		}
	}
	return v
}

func (s *simplifier) foldBranch(b *ir.Block) bool {
	end := b.Terminator()
	if !end.IsCondBr() && end.Op != ir.OpSwitch {
		return false
	}
	to := soleSuccessor(end)
	why := words.Say("all its edges lead to the same block")
	if to == nil {
		to = surgery.Taken(end, end.Operand(0))
		why = words.Say("its condition is always %s", end.Operand(0))
	}
	if to == nil {
		return false
	}
	succs := slices.Collect(end.Succs())
	s.Jump(b, to)
	for _, next := range succs {
		s.revisitAround(next)
	}
	s.revisitAround(b)
	return s.moved(countBranches, pass.Move{Kind: "fold branch", What: words.Say("%s to a jump to %s", words.Whole(end), to), From: b,
		Why: why, Instrs: []*ir.Instr{end, b.Terminator()}})
}

func soleSuccessor(end *ir.Instr) (only *ir.Block) {
	for next := range end.Succs() {
		if only != nil && next != only {
			return nil
		}
		only = next
	}
	return only
}

// dropUnwind turns an invoke of what cannot throw into a call.
func (s *simplifier) dropUnwind(b *ir.Block) bool {
	invoke := b.Terminator()
	if invoke.Op != ir.OpInvoke || analysis.MayUnwind(invoke) {
		return false
	}
	n := len(invoke.Operands()) - 2
	normal := invoke.Operand(n).(*ir.Block)
	unwind := invoke.Operand(n + 1).(*ir.Block)
	if unwind.FirstNonPhi().Op != ir.OpLandingPad { // Windows pads also catch hardware faults
		return false
	}
	call := invoke.Clone(slices.Clone(invoke.Operands()[:n])...).WithName("")
	call.Op = ir.OpCall
	call.Meta = call.Meta.Keep(func(kind string) bool { return kind != "prof" && !surgery.IsLoopMeta(kind) })
	s.InsertBefore(call, invoke)
	s.ReplaceUses(invoke, call)
	s.Jump(b, normal)
	s.Rename(call, invoke.Name())
	s.revisit(unwind)
	return s.moved(countBranches, pass.Move{Kind: "make call", What: words.Whole(invoke), From: b, Instrs: []*ir.Instr{invoke, call},
		Why: words.Say("what it calls is nounwind, so the edge to %s is never taken", unwind)})
}

func (s *simplifier) mergeNext(b *ir.Block) bool {
	next := surgery.Goto(b)
	if next == nil || next == b {
		return false
	}
	if _, edges := surgery.SoleEdge(next); edges != 1 {
		return false
	}
	if s.pinned[next] {
		return s.stay(b, words.Say("%s is not merged into %s: its address is taken", next, b))
	}
	// Merging from the top of a chain down moves each instruction once.
	if above, _ := surgery.SoleEdge(b); above != nil && above != next && s.queued[above] && surgery.Goto(above) == b && !s.pinned[b] {
		return false
	}
	jump := b.Terminator()
	s.Merge(b, next)
	s.revisitAround(b)
	return s.moved(countMerged, pass.Move{Kind: "merge", What: words.Say("%s into %s", next, b), Instrs: []*ir.Instr{jump},
		Why: words.Say("%s always goes there, and nothing else does", b)})
}

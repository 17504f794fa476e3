// Package loopform has the passes that change the shape of loops, one in each file: loop-simplify, loop-rotate,
// lcssa, loop-idiom, loop-unroll, loop-unswitch and loop-deletion.
package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countPreheaders = "LoopSimplify_Preheaders"
	countExits      = "LoopSimplify_Exits"
	countLatches    = "LoopSimplify_Latches"
)

// Simplify is the pass loop-simplify.
var Simplify = &pass.Pass{
	Name:     "loop-simplify",
	Summary:  "give each loop a preheader, exits of its own and a single back edge",
	Counters: []string{countPreheaders, countExits, countLatches},
	Loops:    true,
	Idle:     "no loop lacks a preheader, exits of its own or a single back edge",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			if len(c.CFG(f).Loops().All) == 0 {
				continue
			}
			s := simplifier{c, surgery.New(c.Journal, f), c.InScope, func(counter string, title words.Text) {
				c.Step(f, title)
				c.Count(counter, 1)
			}}
			s.run()
			c.EndStep()
		}
	},
}

type simplifier struct {
	c *pass.Context
	*surgery.Editor
	inScope func(*analysis.Loop) bool
	begin   func(counter string, title words.Text) // called before each move
}

// run works in three rounds. The changes of one round touch different edges, so one snapshot of the
// graph serves them all. Exits come before latches, since a new exit can be the outer loop's latch.
func (s simplifier) run() {
	for _, l := range s.loops() {
		s.addPreheader(l)
	}
	if cfg := s.c.CFG(s.Func); len(cfg.Loops().All) > 0 {
		for _, b := range s.Func.Blocks() {
			s.dedicate(cfg, b)
		}
	}
	for _, l := range s.loops() {
		s.joinLatches(l)
	}
}

func (s simplifier) loops() []*analysis.Loop {
	return slices.DeleteFunc(slices.Clone(s.c.CFG(s.Func).Loops().All), func(l *analysis.Loop) bool { return !s.inScope(l) })
}

// canSplit reports whether a block can be put on the edges from preds to b, and records why not.
func (s simplifier) canSplit(b *ir.Block, preds []*ir.Block, goal words.Text) bool {
	for _, p := range preds {
		if !surgery.CanRedirect(p) {
			s.c.Blocked(pass.Obstacle{Subject: p.Terminator(), Why: words.Say(
				"%s: the edge from %s to %s belongs to `%s`, whose targets cannot be changed", goal, p, b, p.Terminator().Op)})
			return false
		}
	}
	return true
}

func (s simplifier) canSplitHeader(l *analysis.Loop, preds []*ir.Block, goal words.Text) bool {
	if first := l.Header.FirstNonPhi(); first.IsPad() {
		s.c.Blocked(pass.Obstacle{Subject: first, Why: words.Say("%s: its header is an exception pad", goal)})
		return false
	}
	return s.canSplit(l.Header, preds, goal)
}

// CanGivePreheader reports whether loop-simplify can put a block before l.
func CanGivePreheader(l *analysis.Loop) bool {
	return !l.Header.FirstNonPhi().IsPad() && !slices.ContainsFunc(l.Entries(), func(b *ir.Block) bool { return !surgery.CanRedirect(b) })
}

// CanDedicate reports whether loop-simplify can give l a block of its own in place of a shared exit.
func CanDedicate(l *analysis.Loop, exit *ir.Block) bool {
	if first := exit.FirstNonPhi(); first.IsPad() {
		return first.Op == ir.OpLandingPad
	}
	return !slices.ContainsFunc(l.CFG().Preds(exit), func(b *ir.Block) bool { return l.Contains(b) && !surgery.CanRedirect(b) })
}

func (s simplifier) addPreheader(l *analysis.Loop) {
	if p := l.Preheader(); p != nil && surgery.Goto(p) != nil {
		return
	}
	entries := l.Entries()
	if !s.canSplitHeader(l, entries, words.Say("loop %s cannot get a preheader", l.Header)) {
		return
	}
	why := words.Say("the loop is entered from %s, so no one block runs just before it", entries)
	if len(entries) == 1 {
		why = words.Say("%s does more than branch to the loop, so code put there could run when the loop does not", entries)
	}
	s.begin(countPreheaders, words.Say("give loop %s a preheader", l.Header))
	made := s.SplitEdges(l.Header, entries, surgery.Name(l.Header, "preheader"), l.Header)
	s.added("add preheader", made, l.Header, why)
}

func (s simplifier) added(kind string, made, target *ir.Block, why words.Text) {
	s.c.Moved(pass.Move{Kind: kind, What: words.Say("%s, which leads to %s", made, target), Why: why, Instrs: slices.Collect(made.Instrs())})
}

// dedicate gives each loop that exits to b a block of its own on the way, unless b is already that.
func (s simplifier) dedicate(cfg *analysis.CFG, b *ir.Block) {
	preds := slices.Compact(cfg.Preds(b))
	if len(preds) < 2 {
		return
	}
	var loops []*analysis.Loop
	var others []*ir.Block
	leaving := map[*analysis.Loop][]*ir.Block{}
	for _, p := range preds {
		l := cfg.Loops().Of(p)
		if l == nil || l.Contains(b) || !s.inScope(l) {
			others = append(others, p)
			continue
		}
		if leaving[l] == nil {
			loops = append(loops, l)
		}
		leaving[l] = append(leaving[l], p)
	}
	if len(loops) == 0 || len(loops) == 1 && len(others) == 0 {
		return
	}
	shared := func(l *analysis.Loop) words.Text {
		return words.Say("%s is also reached from %s, outside loop %s, so code put there could run without the loop", b, l.SharedWith(b), l.Header)
	}
	switch first := b.FirstNonPhi(); {
	case first.Op == ir.OpLandingPad:
		var groups [][]*ir.Block
		for _, l := range loops {
			groups = append(groups, leaving[l])
		}
		if len(others) > 0 {
			groups = append(groups, others)
		}
		s.begin(countExits, words.Say("give loop %s a landing pad of its own", loops[0].Header))
		made := s.SplitLandingPad(b, groups, surgery.Name(b, "pad"))
		s.c.Moved(pass.Move{Kind: "split landing pad", What: words.Say("%s into %s", b, made), Why: shared(loops[0]), Instrs: []*ir.Instr{first}})
	case first.IsPad():
		s.c.Blocked(pass.Obstacle{Subject: first, Why: words.Say("the exit %s of loop %s stays shared: `%s` cannot be split", b, loops[0].Header, first.Op)})
	default:
		for _, l := range loops {
			if s.canSplit(b, leaving[l], words.Say("loop %s cannot get an exit of its own", l.Header)) {
				s.begin(countExits, words.Say("give loop %s an exit of its own", l.Header))
				s.added("add exit", s.SplitEdges(b, leaving[l], surgery.Name(b, "loopexit"), b), b, shared(l))
			}
		}
	}
}

func (s simplifier) joinLatches(l *analysis.Loop) {
	if len(l.Latches) == 1 || !s.canSplitHeader(l, l.Latches, words.Say("loop %s keeps its back edges", l.Header)) {
		return
	}
	s.begin(countLatches, words.Say("give loop %s a single back edge", l.Header))
	made := s.SplitEdges(l.Header, l.Latches, surgery.Name(l.Header, "backedge"), l.Latches[len(l.Latches)-1].Next())
	// The back edges may come from different loops of the source. Only what they all say holds of the joined one.
	common := surgery.LoopMeta(l.Latches[0].Terminator())
	for _, latch := range l.Latches {
		end := latch.Terminator()
		if surgery.LoopMeta(end) != common || edgesTo(end, made) > 1 {
			common = nil
		}
		s.SetLoopMeta(end, nil)
	}
	s.SetLoopMeta(made.Terminator(), common)
	s.added("add latch", made, l.Header, words.Say("%s each branch back to the header", l.Latches))
}

func edgesTo(end *ir.Instr, to *ir.Block) int {
	edges := 0
	for next := range end.Succs() {
		if next == to {
			edges++
		}
	}
	return edges
}

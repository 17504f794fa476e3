package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// This file has what loop-unroll, loop-unswitch and loop-deletion share. Each changes the graph, and
// finding the loops again takes time in proportion to the function. So they work in rounds: a round
// picks loops that do not overlap, brings those into one shape, and changes them all.

// A plan is the decision to change one loop.
type plan struct {
	title words.Text
	why   words.Text // for the question why
	size  int        // how many instructions it adds
	apply func(*body)
}

// A transform decides what to do with each loop. A decision must hold for a loop of any shape.
type transform struct {
	decide         func(c *pass.Context, l *analysis.Loop, pinned map[*ir.Block]bool) (*plan, *pass.Obstacle)
	outermostFirst bool
	// budget, if set, says how many instructions a function may gain.
	budget func(c *pass.Context, f *ir.Func) int
}

func (t transform) run(c *pass.Context) {
	pinned := surgery.Pinned(c.Module)
	for f := range c.Funcs() {
		if len(c.CFG(f).Loops().All) == 0 {
			continue
		}
		r := &rounds{transform: t, c: c, f: f, pinned: pinned}
		if t.budget != nil {
			r.left = t.budget(c, f)
		}
		for r.next() {
		}
		c.EndStep()
	}
}

// explain answers for each loop around an instruction, from the inside out.
func (t transform) explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	const mostLoops = 4
	pinned := surgery.Pinned(c.Module)
	var found []pass.Obstacle
	for l := c.CFG(in.Func()).Loops().Of(in.Block()); l != nil && len(found) < mostLoops; l = l.Parent {
		p, o := t.decide(c, l, pinned)
		if p != nil {
			o = &pass.Obstacle{Subject: in, Why: p.why}
		}
		found = append(found, *o)
	}
	return found
}

type rounds struct {
	transform
	c      *pass.Context
	f      *ir.Func
	pinned map[*ir.Block]bool
	left   int // of the budget
}

// next makes one round, and reports whether it changed a loop.
func (r *rounds) next() bool {
	c := r.c
	headers, title := r.choose()
	if len(headers) == 0 {
		return false
	}
	if len(headers) > 1 {
		title = words.Say("prepare loops %s", headers)
	}
	c.Step(r.f, title)
	e := surgery.New(c.Journal, r.f)
	r.deleteUnreachable(e)
	loops := prepareLoops(c, e, headers)

	changed := false
	for _, l := range loops {
		p, _ := r.decide(c, l, r.pinned)
		if p == nil {
			continue
		}
		if len(headers) > 1 {
			c.Step(r.f, p.title)
		}
		p.apply(newBody(c, e, l))
		changed = true
	}
	r.deleteUnreachable(e)
	return changed
}

// choose returns the headers of loops to change, none inside another, and the title of the last.
func (r *rounds) choose() (headers []*ir.Block, title words.Text) {
	loops := slices.Clone(r.c.CFG(r.f).Loops().All)
	if r.outermostFirst {
		slices.SortStableFunc(loops, func(a, b *analysis.Loop) int { return a.Depth - b.Depth })
	}
	var obstacles []pass.Obstacle
	overlaps := map[*analysis.Loop]bool{}
	for _, l := range loops {
		if overlaps[l] || !r.c.InScope(l) {
			continue
		}
		p, o := r.decide(r.c, l, r.pinned)
		if p != nil && r.budget != nil && p.size > r.left {
			o = refusal(l, "is not copied: %s has grown enough", r.f)
		}
		if o != nil {
			obstacles = append(obstacles, *o)
			continue
		}
		r.left -= p.size
		headers = append(headers, l.Header)
		title = p.title
		for _, inner := range l.Nest() {
			overlaps[inner] = true
		}
		for outer := l.Parent; outer != nil && !overlaps[outer]; outer = outer.Parent {
			overlaps[outer] = true
		}
	}
	if headers == nil {
		for _, o := range obstacles {
			r.c.Blocked(o)
		}
	}
	return headers, title
}

func (r *rounds) deleteUnreachable(e *surgery.Editor) {
	if dead := e.Delete(surgery.Unreachable(r.f), r.pinned); len(dead) > 0 {
		r.c.Moved(pass.Move{Kind: "delete", What: words.Say("%s", dead), Why: words.Say("no path from the entry leads there")})
	}
}

// prepareLoops does the work of loop-simplify and lcssa on some loops. After it, code outside such a
// loop names it only in its preheader's branch and in the phis of its exits.
func prepareLoops(c *pass.Context, e *surgery.Editor, headers []*ir.Block) []*analysis.Loop {
	isChosen := map[*ir.Block]bool{}
	for _, h := range headers {
		isChosen[h] = true
	}
	chosenAround := func(l *analysis.Loop) *analysis.Loop {
		for l != nil && !isChosen[l.Header] {
			l = l.Parent
		}
		return l
	}
	simplifier{c, e, func(l *analysis.Loop) bool { return chosenAround(l) != nil }, func(string, words.Text) {}}.run()

	k := newCloser(c, e.Func)
	k.count = func() {}
	k.wanted = func(l *analysis.Loop, u ir.Use) bool {
		chosen := chosenAround(l)
		return chosen != nil && !chosen.Contains(u.Block())
	}
	var loops []*analysis.Loop
	for _, h := range headers {
		l := k.cfg.Loops().Of(h)
		for _, each := range l.Nest() {
			for _, b := range each.OwnBlocks() {
				k.closeAll(each, slices.Collect(b.Instrs()))
			}
		}
		loops = append(loops, l)
	}
	return loops
}

func refusal(l *analysis.Loop, format string, args ...any) *pass.Obstacle {
	return &pass.Obstacle{Subject: l.Header.Terminator(), Why: words.Say("loop %s %s", l.Header, words.Say(format, args...))}
}

// unpreparable says why prepareLoops could not do its work on l, or why its blocks must stay; or is nil.
func unpreparable(l *analysis.Loop, pinned map[*ir.Block]bool) *pass.Obstacle {
	if !CanGivePreheader(l) {
		return refusal(l, "cannot get a preheader")
	}
	for _, b := range l.Blocks() {
		switch {
		case pinned[b]:
			return refusal(l, "has the block %s, whose address is taken", b)
		case !surgery.CanRedirect(b):
			return refusal(l, "has `%s` in %s, whose targets cannot be changed", b.Terminator().Op, b)
		}
	}
	for _, exit := range l.Exits() {
		if first := exit.FirstNonPhi(); first.IsPad() && first.Op != ir.OpLandingPad {
			return refusal(l, "is left for the Windows exception pad %s", exit)
		}
	}
	return nil
}

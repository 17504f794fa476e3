package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countRotated     = "LoopRotate_Rotated"
	optionMaxHeader  = "max-header"
	defaultMaxHeader = 32
)

// Rotate is the pass loop-rotate.
var Rotate = &pass.Pass{
	Name:     "loop-rotate",
	Summary:  "move each loop's test from the top to the bottom, with a copy before the loop",
	Counters: []string{countRotated},
	Options:  []pass.Option{{Name: optionMaxHeader, Number: true, Help: "copy headers of up to N instructions (32)"}},
	Loops:    true,
	Idle:     "there is no loop",
	Run: func(c *pass.Context) {
		pinned := surgery.Pinned(c.Module)
		for f := range c.Funcs() {
			rotateAll(c, f, pinned)
			c.EndStep()
		}
	},
	Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
		l := c.CFG(in.Func()).Loops().Of(in.Block())
		if l == nil {
			return nil
		}
		if o := Unrotatable(c, l); o != nil {
			return []pass.Obstacle{*o}
		}
		return []pass.Obstacle{{Subject: in, Why: words.Say("loop %s tests at the top, and can be rotated", l.Header)}}
	},
}

// Unrotatable returns why loop-rotate leaves l as it is, or nil.
func Unrotatable(c *pass.Context, l *analysis.Loop) *pass.Obstacle {
	h := l.Header
	end := l.Header.Terminator()
	no := func(why string, args ...any) *pass.Obstacle {
		return &pass.Obstacle{Subject: end, Why: words.Say("loop %s %s", h, words.Say(why, args...))}
	}
	leaves := func(b *ir.Block) bool {
		return slices.ContainsFunc(slices.Collect(b.Succs()), func(s *ir.Block) bool { return !l.Contains(s) })
	}
	switch {
	case len(l.Latches) == 1 && leaves(l.Latches[0]):
		return no("already tests at the bottom, in %s", l.Latches[0])
	case !leaves(h):
		o := no("has no test at the top to move: its header does not branch out of the loop")
		if len(l.ExitEdges()) > 0 {
			o.Cure = words.Say("simplifycfg may bring the test into the header")
		}
		return o
	case !end.IsCondBr():
		return no("is left by `%s` in its header, and only a br is copied", end.Op)
	case slices.Contains(l.Latches, h):
		return no("already tests at the bottom, in %s", h)
	}
	for _, p := range l.CFG().Preds(h) {
		if !surgery.CanRedirect(p) {
			return no("is entered by `%s`, whose targets cannot be changed", p.Terminator().Op)
		}
	}
	size := 0
	for in := range h.Instrs() {
		if !surgery.CanCopy(in) {
			return no("has %s in its header, which must not be copied", in)
		}
		if in.Op != ir.OpPhi && in.Op != ir.OpDebug {
			size++
		}
	}
	if limit := c.Number(optionMaxHeader, defaultMaxHeader); size > limit {
		o := no("has %d instructions in its header, and at most %d are copied", size, limit)
		o.Cure = words.Say("run loop-rotate<%s=%d>", optionMaxHeader, size)
		return o
	}
	return nil
}

// A rotation is a loop that tests at the top. No other loop's rotation changes these blocks' roles.
type rotation struct {
	preheader, header, latch *ir.Block
	stay, leave              int // the operands of the header's branch
	underBody                func(*ir.Block) bool
}

func (r rotation) body() *ir.Block { return r.header.Terminator().Operand(r.stay).(*ir.Block) }
func (r rotation) exit() *ir.Block { return r.header.Terminator().Operand(r.leave).(*ir.Block) }

func rotateAll(c *pass.Context, f *ir.Func, pinned map[*ir.Block]bool) {
	var headers []*ir.Block
	for _, l := range c.CFG(f).Loops().All {
		if !c.InScope(l) {
			continue
		}
		if o := Unrotatable(c, l); o != nil {
			c.Blocked(*o)
		} else {
			headers = append(headers, l.Header)
		}
	}
	if len(headers) == 0 {
		return
	}
	title := words.Say("prepare the loops of %s for rotation", f)
	if len(headers) == 1 {
		title = words.Say("rotate loop %s", headers[0])
	}
	c.Step(f, title)
	e := surgery.New(c.Journal, f)
	shape := simplifier{c, e, c.InScope, func(string, words.Text) {}}
	shape.run()
	for _, r := range prepare(c, f, headers) {
		if r.header == c.Scope().Header {
			// The scope's header is about to go, but the latch stays in the loop.
			shape.inScope = func(l *analysis.Loop) bool { return l.CFG().Loops().Of(r.latch).Encloses(l) }
		}
		if len(headers) > 1 {
			c.Step(f, words.Say("rotate loop %s", r.header))
		}
		r.apply(c, e, pinned[r.header])
	}
	if len(headers) > 1 {
		c.Step(f, words.Say("give the rotated loops of %s exits of their own", f))
	}
	shape.run() // a guard shares the loop's exit
}

// prepare sees to it that a header's values are used only in the header, on its exit edge, and
// where the loop's body dominates. A rotation then needs no phi but those at the top of the body.
func prepare(c *pass.Context, f *ir.Func, headers []*ir.Block) []rotation {
	k := newCloser(c, f)
	var rotations []rotation
	bodies := map[*ir.Block]*ir.Block{}
	for _, h := range headers {
		l := k.cfg.Loops().Of(h)
		r := rotation{preheader: l.Preheader(), header: h, latch: l.Latches[0], stay: 1, leave: 2}
		if !l.Contains(r.body()) {
			r.stay, r.leave = r.leave, r.stay
		}
		bodies[h] = r.body()
		r.underBody = func(b *ir.Block) bool { return k.cfg.Dominates(bodies[h], b) }
		rotations = append(rotations, r)
	}
	k.count = func() {}
	k.wanted = func(_ *analysis.Loop, u ir.Use) bool {
		body := bodies[u.User.Operand(u.Index).(*ir.Instr).Block()]
		return body != nil && !k.cfg.Dominates(body, u.Block())
	}
	for _, h := range headers {
		k.closeAll(k.cfg.Loops().Of(h), slices.Collect(h.Instrs()))
	}
	return rotations
}

// apply turns "while (test) body" into "if (test) do body while (test)".
func (r rotation) apply(c *pass.Context, e *surgery.Editor, pinned bool) {
	h := r.header
	test := r.header.Terminator()
	concerned := append([]*ir.Instr{test}, slices.DeleteFunc(slices.Collect(h.Instrs()), (*ir.Instr).IsTerminator)...)
	// The body becomes the header, so only the test may lead to it, and the latch must only jump.
	if _, edges := surgery.SoleEdge(r.body()); edges > 1 {
		e.SplitEdges(r.body(), []*ir.Block{h}, surgery.Name(h, "body"), r.body())
	}
	if surgery.Goto(r.latch) == nil {
		old := r.latch
		r.latch = e.SplitEdges(h, []*ir.Block{old}, surgery.Name(h, "backedge"), old.Next())
		e.MoveLoopMeta(old.Terminator(), r.latch.Terminator())
	}
	body := r.body()
	for phi := range body.Phis() {
		e.Replace(phi, phi.IncomingValue(0))
	}

	// The preheader makes the first test itself, and no longer leads to the old header.
	first := r.copyHeader(e)
	entry, guarded := r.enter(e, first)
	renamed := r.rewriteUses(e, first, entry)
	for _, u := range surgery.Entries(r.preheader, h) {
		e.RemoveEntry(u.User, u.Index)
	}
	// The old header now follows the latch alone, and its test is the back edge.
	e.MoveLoopMeta(r.latch.Terminator(), test)
	if pinned {
		e.MoveBlock(h, r.latch.Next())
	} else {
		e.Merge(r.latch, h)
	}
	// A phi that takes the place of a deleted one takes its name too.
	for _, pair := range renamed {
		if old, phi := pair[0], pair[1]; old.Block() == nil {
			e.Rename(phi, old.Name())
		}
	}

	why := words.Say("a copy of the test in %s now guards the loop, so %s runs at least once whenever the loop is entered", r.preheader, body)
	if !guarded {
		why = words.Say("the test holds on the first trip, so the loop needs no guard and now starts at %s", body)
	}
	c.Count(countRotated, 1)
	c.Moved(pass.Move{Kind: "rotate", What: words.Say("the test of loop %s", h), From: h, To: test.Block(), Why: why, Instrs: concerned})
}

// copyHeader does the header's work once more at the end of the preheader. It returns what each
// value of the header is on the first trip.
func (r rotation) copyHeader(e *surgery.Editor) surgery.Copies {
	first := surgery.Copies{}
	for in := range r.header.Instrs() {
		switch {
		case in.Op == ir.OpPhi:
			first[in] = in.IncomingFrom(r.preheader)
		case !in.IsTerminator():
			copied := first.Clone(in, "first")
			first[in], _ = fold.Simplify(e.Module().Layout(), copied)
			if first[in] == nil {
				e.InsertBefore(copied, r.preheader.Terminator())
				first[in] = copied
			}
		}
	}
	return first
}

// enter makes the preheader go to the body, behind a guard if the loop may run zero times.
// It returns the loop's new preheader.
func (r rotation) enter(e *surgery.Editor, first surgery.Copies) (entry *ir.Block, guarded bool) {
	test := r.header.Terminator()
	body := r.body()
	exit := r.exit()
	if surgery.Taken(test, first.Of(test.Operand(0))) == body {
		e.SetOperand(r.preheader.Terminator(), 0, body)
		return r.preheader, false
	}
	entry = e.NewBlock(surgery.Name(body, "preheader"), r.header)
	entry.Origin = body.Origin
	e.Insert(surgery.Like(ir.NewBr(body), test), entry, nil)
	guard := first.Clone(test, "first")
	guard.Meta = guard.Meta.Keep(func(kind string) bool { return !surgery.IsLoopMeta(kind) })
	e.Erase(r.preheader.Terminator())
	e.Insert(guard, r.preheader, nil)
	e.SetOperand(guard, r.stay, entry)
	for _, u := range surgery.Entries(r.header, exit) {
		e.AppendOperands(u.User, first.Of(u.User.Operand(u.Index)), r.preheader)
	}
	return entry, true
}

// rewriteUses gives each value of the header that the body needs a phi at the top of the body.
// It returns the pairs of value and phi.
func (r rotation) rewriteUses(e *surgery.Editor, first surgery.Copies, entry *ir.Block) (pairs [][2]*ir.Instr) {
	inHeader := func(u ir.Use) bool { return u.Block() == r.header }
	for in := range r.header.Instrs() {
		uses := slices.DeleteFunc(slices.Clone(in.Uses()), inHeader)
		var heir ir.Value = ir.Poison(in.Type())
		if len(uses) > 0 {
			phi := e.NewPhi(r.body(), surgery.Suffixed(in, "now"), in, first.Of(in), entry, in, r.header)
			heir = phi
			pairs = append(pairs, [2]*ir.Instr{in, phi})
		}
		for _, u := range append(uses, slices.DeleteFunc(slices.Clone(in.DebugUses()), inHeader)...) {
			if u.User.Op == ir.OpDebug && !r.underBody(u.Block()) {
				e.SetOperand(u.User, u.Index, ir.Poison(in.Type()))
			} else {
				e.SetOperand(u.User, u.Index, heir)
			}
		}
	}
	return pairs
}

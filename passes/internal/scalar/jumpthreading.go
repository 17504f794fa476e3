package scalar

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
	"irlab/passes/internal/surgery"
)

// Jump threading follows Mueller and Whalley, "Avoiding conditional branches by code replication"
// (1995). If the way into a block already decides the branch at its end, that predecessor gets a copy
// of the block with no test in it.

const (
	countThreaded = "JumpThreading_Threaded"
	countDecided  = "JumpThreading_Folded"

	optionMaxCopy  = "max-copy"
	defaultMaxCopy = 6

	// mostThreadingRounds keeps it from unrolling an irreducible cycle for ever.
	mostThreadingRounds = 4
	// mostEdgesBack is how many edges above a predecessor are asked what they know.
	mostEdgesBack = 8
)

// JumpThreading is the pass jump-threading.
var JumpThreading = &pass.Pass{
	Name:     "jump-threading",
	Summary:  "take a path past a branch whose outcome that path already decides",
	Counters: []string{countThreaded, countDecided},
	Options:  []pass.Option{{Name: optionMaxCopy, Number: true, Help: "copy blocks of up to N instructions (6)"}},
	Idle:     "no way into a block decides the branch at its end",
	Run: func(c *pass.Context) {
		pinned := surgery.Pinned(c.Module)
		for f := range c.Funcs() {
			for range mostThreadingRounds {
				if !newThreader(c, f).round(pinned) {
					break
				}
			}
		}
	},
	Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
		if !c.CFG(in.Func()).Reachable(in.Block()) {
			return nil
		}
		return newThreader(c, in.Func()).explain(in.Block())
	},
}

type threader struct {
	c *pass.Context
	*surgery.Editor
	// entries are the blocks where a cycle can be entered. Threading past one would give it a second way in.
	entries map[*ir.Block]bool
	changed bool
}

func newThreader(c *pass.Context, f *ir.Func) *threader {
	t := &threader{c: c, Editor: surgery.New(c.Journal, f), entries: map[*ir.Block]bool{}}
	forest := c.CFG(f).Loops()
	for _, l := range forest.All {
		t.entries[l.Header] = true
	}
	for _, e := range forest.Irreducible {
		t.entries[e.To] = true
	}
	return t
}

func hasChoice(b *ir.Block) bool { return isChoice(b.Terminator()) && surgery.Goto(b) == nil }

// round looks at each block once, and reports whether it changed any.
func (t *threader) round(pinned map[*ir.Block]bool) bool {
	var obstacles []pass.Obstacle
	for _, b := range t.c.CFG(t.Func).ReversePostOrder() {
		for _, pred := range t.Preds(b) {
			if !hasChoice(b) {
				break
			}
			to, why := t.outcome(pred, b)
			if to == nil {
				continue
			}
			if _, edges := surgery.SoleEdge(b); edges == 1 {
				t.fold(b, to, why)
			} else if o := t.obstacle(pred, b, to); o != nil {
				obstacles = append(obstacles, *o)
			} else {
				t.thread(pred, b, to, why)
			}
		}
	}
	if !t.changed {
		for _, o := range obstacles {
			t.c.Blocked(o)
		}
		return false
	}
	t.c.Step(t.Func, words.Say("delete the blocks of %s that threading has cut off", t.Func))
	if dead := t.Delete(surgery.Unreachable(t.Func), pinned); len(dead) > 0 {
		t.c.Moved(pass.Move{Kind: "delete", What: words.Say("%s", dead), Why: words.Say("no path from the entry leads there any more")})
	}
	return true
}

// An arrival is what is known on one edge into a block.
type arrival struct {
	pred, block *ir.Block
	facts       []analysis.Fact
	why         words.Text // the last piece of knowledge that was used
}

// outcome returns where b goes when it is entered from pred, if that is known; and why.
func (t *threader) outcome(pred, b *ir.Block) (to *ir.Block, why words.Text) {
	a := &arrival{pred: pred, block: b, why: words.Say("its condition is a constant")}
	// The branches above are known too, as long as there is only one way down.
	from := pred
	below := b
	for i := 0; i < mostEdgesBack && from != nil && from != b; i++ {
		if len(from.Terminator().Operands()) <= 2*mostEdges {
			a.facts = append(a.facts, analysis.EdgeFacts(from, below)...)
		}
		below = from
		from, _ = surgery.SoleEdge(below)
	}
	const depth = 6
	return surgery.Taken(b.Terminator(), a.valueOf(b.Terminator().Operand(0), depth)), a.why
}

// valueOf returns what a value that the block uses is on this edge: a constant, a value from before
// the edge, or nil.
func (a *arrival) valueOf(v ir.Value, depth int) ir.Value {
	in, ok := v.(*ir.Instr)
	switch {
	case !ok || in.Block() != a.block:
		return a.refine(v)
	case in.Op == ir.OpPhi:
		entry := in.IncomingFrom(a.pred)
		a.why = words.Say("%s is %s", in, entry)
		return a.refine(entry)
	case depth == 0 || in.IsCall() || analysis.MemoryMode(in) != 0:
		return nil
	}
	var operands []ir.Value
	for _, operand := range in.Operands() {
		known := a.valueOf(operand, depth-1)
		if known == nil {
			return nil
		}
		operands = append(operands, known)
	}
	if simple, _ := fold.Simplify(in.Func().Module().Layout(), in.Clone(operands...)); simple != nil {
		return simple
	}
	if in.Op == ir.OpICmp {
		return a.decide(in.Pred, operands[0], operands[1])
	}
	return nil
}

// refine returns the constant that the branches above have found a value to be, or else the value.
func (a *arrival) refine(v ir.Value) ir.Value {
	for _, fact := range a.facts {
		if fact.Value == v {
			a.why = words.Say("%s is %s", v, fact.Is)
			return fact.Is
		}
	}
	if test, ok := v.(*ir.Instr); ok && test.Op == ir.OpICmp && test.Block() != a.block {
		if result := a.decide(test.Pred, test.Operand(0), test.Operand(1)); result != nil {
			return result
		}
	}
	return v
}

func (a *arrival) decide(pred ir.Predicate, x, y ir.Value) ir.Value {
	for _, fact := range a.facts {
		// A test made in this very block is of an earlier visit, and so are its operands.
		if known, ok := fact.Value.(*ir.Instr); !ok || known.Block() == a.block {
			continue
		}
		if result := fact.Decides(pred, x, y); result != nil {
			a.why = words.Say("`%s` is %s", words.Whole(fact.Value.(*ir.Instr)), fact.Is)
			return result
		}
	}
	return nil
}

// obstacle says why an edge whose outcome is known is not threaded, or is nil.
func (t *threader) obstacle(pred, b, to *ir.Block) *pass.Obstacle {
	no := func(why words.Text) *pass.Obstacle {
		return &pass.Obstacle{Subject: b.Terminator(), Why: words.Say("the path from %s always goes on through %s to %s, but %s", pred, b, to, why)}
	}
	edges := 0
	for next := range pred.Succs() {
		if next == b {
			edges++
		}
	}
	switch {
	case t.entries[b]:
		return no(words.Say("%s is a loop's header, and going past it would give the loop a second entry", b))
	case t.entries[to]:
		return no(words.Say("%s is a loop's header, which would get another entry or back edge", to))
	case !isChoice(pred.Terminator()) || edges > 1:
		return no(words.Say("that edge cannot be pointed elsewhere on its own"))
	}
	size := 0
	for in := range b.Instrs() {
		if !surgery.CanCopy(in) || in.Op == ir.OpAlloca {
			return no(words.Say("%s must not be copied", in))
		}
		if in.Op != ir.OpPhi && in.Op != ir.OpDebug && !in.IsTerminator() {
			size++
		}
	}
	if limit := t.c.Number(optionMaxCopy, defaultMaxCopy); size > limit {
		o := no(words.Say("%s has %d instructions, and at most %d are copied", b, size, limit))
		o.Cure = words.Say("run jump-threading<%s=%d>", optionMaxCopy, size)
		return o
	}
	return nil
}

// fold is for a block with only one way in, which needs no copy.
func (t *threader) fold(b, to *ir.Block, why words.Text) {
	branch := b.Terminator()
	t.c.Step(t.Func, words.Say("decide the branch of %s", b))
	t.Jump(b, to)
	unused := surgery.EraseUnused(t.Journal, branch.Operand(0))
	t.changed = true
	t.c.Count(countDecided, 1)
	t.c.Moved(pass.Move{
		Kind: "fold branch", What: words.Say("%s to a jump to %s", words.Whole(branch), to), From: b,
		Why: words.Say("on the only way into %s, %s", b, why), Instrs: append([]*ir.Instr{branch, b.Terminator()}, unused...),
	})
}

// thread sends pred to a copy of b that jumps straight to the known successor.
func (t *threader) thread(pred, b, to *ir.Block, why words.Text) {
	t.c.Step(t.Func, words.Say("thread the edge from %s to %s", pred, b))
	branch := b.Terminator()
	originals := slices.Collect(b.Instrs())
	thread := t.NewBlock(surgery.Name(b, "thread"), b)
	thread.Origin = b.Origin

	// Copy the block. On this path each phi is its entry for pred.
	copies := surgery.Copies{}
	var made []ir.Value
	for _, in := range originals {
		switch {
		case in.Op == ir.OpPhi:
			copies[in] = in.IncomingFrom(pred)
		case in != branch:
			copied := copies.Clone(in, "thread")
			copies[in] = copied
			made = append(made, copied)
			t.Insert(copied, thread, nil)
		}
	}
	t.Insert(surgery.Like(ir.NewBr(to), branch), thread, nil)

	// Move the edge.
	for phi := range to.Phis() {
		t.AppendOperands(phi, copies.Of(phi.IncomingFrom(b)), thread)
	}
	for _, u := range surgery.Entries(pred, b) {
		t.RemoveEntry(u.User, u.Index)
	}
	t.Redirect([]*ir.Block{pred}, b, thread)

	// Each value of b now has two definitions, so its later uses may need a phi.
	for _, in := range originals {
		t.joinCopies(in, copies[in], thread)
	}
	surgery.EraseUnused(t.Journal, made...)
	t.changed = true
	t.c.Count(countThreaded, 1)
	t.c.Moved(pass.Move{
		Kind: "thread", What: words.Say("the edge from %s past %s to %s", pred, b, to),
		Why:    words.Say("on that edge %s, so the branch of %s is decided", why, b),
		Instrs: append([]*ir.Instr{branch, pred.Terminator()}, slices.Collect(thread.Instrs())...),
	})
}

func (t *threader) joinCopies(original *ir.Instr, copied ir.Value, thread *ir.Block) {
	b := original.Block()
	isInside := func(u ir.Use) bool { return u.Block() == b }
	for _, u := range slices.Clone(original.DebugUses()) {
		if !isInside(u) {
			t.SetOperand(u.User, u.Index, ir.Poison(original.Type()))
		}
	}
	if !slices.ContainsFunc(original.Uses(), func(u ir.Use) bool { return !isInside(u) }) {
		return
	}
	updater := ssa.New(t.Journal, nil, original.Type(), surgery.Suffixed(original, "joined"))
	updater.Origin = original.Origin
	updater.Define(b, original)
	updater.Define(thread, copied)
	for _, u := range slices.DeleteFunc(ir.SortedUses(original), isInside) {
		updater.Rewrite(u)
	}
}

func (t *threader) explain(b *ir.Block) []pass.Obstacle {
	if !hasChoice(b) {
		return nil
	}
	var found []pass.Obstacle
	for _, pred := range t.Preds(b) {
		to, why := t.outcome(pred, b)
		if to == nil {
			continue
		}
		o := t.obstacle(pred, b, to)
		if _, edges := surgery.SoleEdge(b); o == nil || edges == 1 {
			o = &pass.Obstacle{Why: words.Say("the edge from %s can go past the branch of %s to %s, since on it %s", pred, b, to, why)}
		}
		found = append(found, *o)
	}
	if found == nil {
		return []pass.Obstacle{{Subject: b.Terminator(), Why: words.Say("no way into %s decides its condition %s", b, b.Terminator().Operand(0))}}
	}
	return found
}

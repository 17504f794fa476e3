package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/expander"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Unswitching is from Allen and Cocke, "A catalogue of optimizing transformations" (1971). A branch on
// an invariant goes the same way on every trip, so it can be made once, before the loop, to choose
// between two copies that need no such branch.

const (
	countUnswitched = "LoopUnswitch_Branches"
	countFrozen     = "LoopUnswitch_Frozen"

	optionMaxUnswitched  = "max-unswitched"
	defaultMaxUnswitched = 100
)

// The outermost loop goes first, since that takes a test furthest out.
var unswitching = transform{
	decide:         decideUnswitching,
	outermostFirst: true,
	// With n conditions a loop could become 2^n loops.
	budget: func(c *pass.Context, f *ir.Func) int {
		return sizeOf(f.Blocks()) + 4*c.Number(optionMaxUnswitched, defaultMaxUnswitched)
	},
}

// Unswitch is the pass loop-unswitch.
var Unswitch = &pass.Pass{
	Name:     "loop-unswitch",
	Summary:  "make a loop's branch on an invariant once, before the loop, to choose between two copies",
	Counters: []string{countUnswitched, countFrozen},
	Options:  []pass.Option{{Name: optionMaxUnswitched, Number: true, Help: "copy loops of up to N instructions (100)"}},
	Loops:    true,
	Idle:     "there is no loop",
	Run:      unswitching.run,
	Explain:  unswitching.explain,
}

func decideUnswitching(c *pass.Context, l *analysis.Loop, pinned map[*ir.Block]bool) (*plan, *pass.Obstacle) {
	branch, o := invariantBranch(l)
	if branch == nil {
		return nil, o
	}
	size := sizeOf(l.Blocks())
	if limit := c.Number(optionMaxUnswitched, defaultMaxUnswitched); size > limit {
		o := refusal(l, "branches on the invariant %s, but has %d instructions, and at most %d are copied", branch.Operand(0), size, limit)
		o.Cure = words.Say("run loop-unswitch<%s=%d>", optionMaxUnswitched, size)
		return nil, o
	}
	if o := uncopyable(l, pinned); o != nil {
		return nil, o
	}
	return &plan{
		title: words.Say("unswitch loop %s on %s", l.Header, branch.Operand(0)),
		why:   words.Say("loop %s can be unswitched: %s is the same on every trip", l.Header, branch.Operand(0)),
		size:  size,
		apply: func(b *body) { b.unswitch(branch) },
	}, nil
}

// invariantBranch returns the first br or switch of l whose condition is made outside it.
func invariantBranch(l *analysis.Loop) (*ir.Instr, *pass.Obstacle) {
	o := refusal(l, "has no branch on a value from outside it")
	for _, b := range l.Blocks() {
		end := b.Terminator()
		hasCases := end.Op == ir.OpSwitch && len(end.Operands()) > 2
		if !end.IsCondBr() && !hasCases || ir.IsConstant(end.Operand(0)) {
			continue
		}
		if !l.Defines(end.Operand(0)) {
			return end, nil
		}
		test := end.Operand(0).(*ir.Instr)
		if test.Op.Info().Form == ir.FormCompare && !slices.ContainsFunc(test.Operands(), l.Defines) {
			o.Cure = words.Say("%s is invariant, but is computed in the loop; run licm first", test)
		}
	}
	return nil, o
}

// unswitch makes a copy for one value of the condition: true, or a switch's first case. The old loop
// is left for the others.
func (b *body) unswitch(branch *ir.Instr) {
	condition := branch.Operand(0)
	var value ir.Value = ir.NewBool(true)
	role := "true"
	if branch.Op == ir.OpSwitch {
		value = branch.Operand(2)
		role = "case"
	}
	why := words.Say("%s is the same on every trip, so %s now chooses between the old loop and a copy in which it is %s", condition, b.preheader, value)

	// Branching on poison is undefined. If the loop might never have made that branch, the new one must be safe.
	code := expander.New(b.Module().Layout())
	choice := condition
	if !b.loop.Guarantee().Runs(branch) {
		choice = code.Freeze(condition)
	}
	if choice != condition {
		b.c.Count(countFrozen, 1)
		why = words.Say("%s\nit is frozen first: it may be poison, and the loop might never have branched on it", why)
	}
	if branch.Op == ir.OpSwitch {
		choice = code.Compare(ir.IntEQ, choice, value)
	}
	code.Insert(b.Journal, b.preheader, branch)

	copied := b.copy(role, b.header, surgery.Copies{condition: value}, true)
	test := surgery.Like(ir.NewInstr(ir.OpBr, ir.Void, choice, copied.header, b.header), branch)
	b.Erase(b.preheader.Terminator())
	b.Insert(test, b.preheader, nil)
	b.tidy(copied.blocks)

	from := branch.Block()
	b.ruleOut(branch)
	b.tidy(b.blocks)
	b.c.Count(countUnswitched, 1)
	b.c.Moved(pass.Move{
		Kind: "unswitch", What: words.Say("the branch on %s", condition), From: from, To: b.preheader, Why: why,
		Instrs: append([]*ir.Instr{branch, test}, code.Made...),
	})
}

// ruleOut tells the old loop that the condition is not the value that the copy was made for.
func (b *body) ruleOut(branch *ir.Instr) {
	if branch.Op == ir.OpSwitch {
		rest := branch.Clone(slices.Delete(slices.Clone(branch.Operands()), 2, 4)...)
		// The weights are by case, and the case that goes may be the back edge.
		rest.Meta = rest.Meta.Keep(func(kind string) bool { return kind != "prof" && !surgery.IsLoopMeta(kind) })
		if len(rest.Operands()) == 2 {
			rest = surgery.Like(ir.NewBr(rest.Operand(1).(*ir.Block)), branch)
		}
		b.SetTerminator(branch.Block(), rest)
		return
	}
	condition := branch.Operand(0)
	for _, in := range instrsOf(b.blocks) {
		for i, v := range in.Operands() {
			if v == condition {
				b.SetOperand(in, i, ir.NewBool(false))
			}
		}
	}
}

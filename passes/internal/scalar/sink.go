package scalar

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// Sinking is the late schedule of Click, "Global code motion, global value numbering" (1995): a
// computation goes down the dominator tree as far as its uses allow, and so runs only on the paths
// that need it.

const countSunk = "Sink_Instructions"

// Sink is the pass sink.
var Sink = &pass.Pass{
	Name:     "sink",
	Summary:  "move each computation down to the paths that use it, and out of a loop if only later code does",
	Counters: []string{countSunk},
	Idle:     "every computation is as near to its uses as it can be",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			c.Step(f, words.Say("sink the computations of %s", f))
			cfg := c.CFG(f)
			// Users come first, so that their operands can follow them.
			for _, b := range slices.Backward(cfg.ReversePostOrder()) {
				for _, in := range slices.Backward(slices.Collect(b.Instrs())) {
					if to, _ := lowestPlace(cfg, in); to != nil {
						sink(c, cfg, in, to)
					}
				}
			}
		}
	},
	Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
		cfg := c.CFG(in.Func())
		if in.Type() == ir.Void || !cfg.Reachable(in.Block()) {
			return nil
		}
		to, whyNot := lowestPlace(cfg, in)
		if to != nil {
			return []pass.Obstacle{{Subject: in, Why: words.Say("%s can sink to %s, which dominates all its uses", in, to)}}
		}
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s stays in %s: %s", in, in.Block(), whyNot)}}
	},
}

// lowestPlace returns the block that an instruction can sink to, or nil and why not.
func lowestPlace(cfg *analysis.CFG, in *ir.Instr) (to *ir.Block, whyNot words.Text) {
	home := in.Block()
	movable, _ := analysis.Speculatable(in)
	switch {
	case len(in.Uses()) == 0:
		return nil, words.Say("nothing uses it")
	case !movable && in.Op.Info().Form != ir.FormBinary && !in.IsSimpleAccess() || in.Op == ir.OpFreeze: // a division may run later, or never
		return nil, words.Say("it does more than compute a value")
	}
	// Find the nearest block that dominates every use.
	for _, u := range in.Uses() {
		if !cfg.Reachable(u.Block()) {
			continue
		}
		if to == nil {
			to = u.Block()
		}
		for !cfg.Dominates(to, u.Block()) {
			to = cfg.Idom(to)
		}
	}
	// Come back up out of any cycle that it is not in already, where it would run more often.
	loops := cfg.Loops()
	for to != nil && to != home && (to.FirstNonPhi().IsPad() || loops.Of(to) != nil && !loops.Of(to).Contains(home)) {
		to = cfg.Idom(to)
	}
	switch {
	case to == nil || to == home:
		return nil, words.Say("no lower block leads to all its uses without being in another loop")
	case len(loops.Irreducible) > 0:
		return nil, words.Say("the function has an irreducible cycle, which it might sink into")
	case in.Op == ir.OpLoad:
		return lowestPlaceOfLoad(cfg, in, to)
	}
	return to, words.Text{}
}

// lowestPlaceOfLoad takes a load one edge down, if nothing on the way writes memory.
func lowestPlaceOfLoad(cfg *analysis.CFG, load *ir.Instr, lowest *ir.Block) (to *ir.Block, whyNot words.Text) {
	const farthest = 64
	to = lowest
	for cfg.Idom(to) != load.Block() {
		to = cfg.Idom(to)
	}
	if len(cfg.Preds(to)) != 1 || to.FirstNonPhi().IsPad() {
		return nil, words.Say("other blocks lie on the way to %s, and may write memory", to)
	}
	distance := 0
	for later := load.Next(); later != nil; later = later.Next() {
		if later.Op != ir.OpDebug {
			distance++
		}
		if analysis.MemoryMode(later)&analysis.Writes != 0 {
			return nil, words.Say("%s comes after it, and may write memory", later)
		}
		if distance > farthest {
			return nil, words.Say("more than %d instructions come after it", farthest)
		}
	}
	return to, words.Text{}
}

func sink(c *pass.Context, cfg *analysis.CFG, in *ir.Instr, to *ir.Block) {
	from := in.Block()
	c.Journal.Move(in, to, to.FirstNonPhi())
	for _, u := range slices.Clone(in.DebugUses()) {
		if !cfg.InstrDominates(in, u.User) {
			c.Journal.SetOperand(u.User, u.Index, ir.Poison(in.Type()))
		}
	}
	c.Count(countSunk, 1)
	c.Moved(pass.Move{Kind: "sink", What: words.Whole(in), From: from, To: to, Instrs: []*ir.Instr{in},
		Why: words.Say("every path to a use of it goes through %s, so no other path need compute it", to)})
}

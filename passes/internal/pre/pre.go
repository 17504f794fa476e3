// Package pre is partial redundancy elimination by lazy code motion.
//
// A computation is partially redundant if some paths to it have computed its value already. Putting
// a copy on the other paths makes it fully redundant, and it can go. No path then computes more than
// it did. Where the copies belong is decided by four analyses, in dataflow/codemotion.go; this
// package makes the edits, and builds the phis that take the place of the textbook's temporary.
package pre

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
	"irlab/passes/internal/surgery"
)

const (
	countInserted = "PRE_Inserted"
	countRemoved  = "PRE_Removed"
	countPhis     = "PRE_Phis"
	countSplit    = "PRE_SplitEdges"

	// mostRounds bounds the work. An expression can move only once its operands have, so a chain takes a round for each link.
	mostRounds = 32
)

// Pass places one expression in each step.
var Pass = &pass.Pass{
	Name:     "pre",
	Summary:  "remove computations that some paths have made already, by lazy code motion",
	Counters: []string{countInserted, countRemoved, countPhis, countSplit},
	Idle:     "no computation can be spared on one path without adding one to another",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			run(c, f)
		}
	},
	Explain: explain,
}

func run(c *pass.Context, f *ir.Func) {
	for range mostRounds {
		r := &round{Context: c, cfg: c.CFG(f), editor: surgery.New(c.Journal, f), split: map[analysis.Edge]*ir.Block{}}
		placements := dataflow.SolveCodeMotion(r.cfg).Placements()
		if len(placements) == 0 {
			return
		}
		for _, p := range placements {
			r.place(p)
			c.EndStep()
		}
	}
}

// A round carries out what one solution of the analyses asks for.
type round struct {
	*pass.Context
	cfg    *analysis.CFG // as it was analysed
	editor *surgery.Editor
	split  map[analysis.Edge]*ir.Block
}

func (r *round) place(p dataflow.Placement) {
	var example *ir.Instr
	if len(p.Replace) > 0 {
		example = p.Replace[0]
	} else {
		example = p.Repeats[0].Again
	}
	expression := func() words.Text { return words.Say("%s", dataflow.Spell(example)) }
	r.Step(r.cfg.Func, words.Say("place %s", expression))

	for _, repeat := range p.Repeats {
		r.weaken(repeat.First, repeat.Again)
		r.remove(repeat.Again, repeat.First, words.Say("%s has computed it earlier in the block", repeat.First))
	}
	if len(p.Replace) == 0 {
		return
	}

	// One value will stand for all that are replaced, so it may promise only what they all do.
	model := example.Clone()
	model.Meta = nil
	for _, in := range p.Replace {
		model.Flags &= in.Flags
	}
	// The textbook assigns each computation to a temporary. In SSA form those are its definitions.
	temporary := ssa.New(r.Journal, nil, model.Type(), surgery.Name(example, "phi"))
	temporary.Origin = example.Origin
	for _, in := range p.Save {
		r.weaken(in, model)
		temporary.Define(in.Block(), in)
	}
	for _, edge := range p.Insert {
		in := r.insert(model, edge, example)
		temporary.Define(in.Block(), in)
	}
	for _, in := range p.Replace {
		phis := len(temporary.Phis)
		value := temporary.AtEntry(in.Block())
		made := slices.Clone(temporary.Phis[phis:])
		r.Count(countPhis, len(made))
		why := words.Say("it is available at the start of %s, in %s", in.Block(), value)
		if len(p.Insert) > 0 {
			why = words.Say("it is now available at the start of %s, in %s", in.Block(), value)
		}
		r.remove(in, value, why, made...)
	}
}

// weaken takes from a computation the flags that another, which will use its value, does not have.
func (r *round) weaken(kept, other *ir.Instr) {
	mark := r.Journal.Mark()
	surgery.KeepCommonPromises(r.Journal, kept, other)
	if r.Journal.Mark() == mark {
		return
	}
	r.Moved(pass.Move{
		Kind: "drop flags", What: words.Whole(kept), From: kept.Block(), Instrs: []*ir.Instr{kept},
		Why: words.Say("its value will be used in place of a computation that does not promise as much"),
	})
}

func (r *round) insert(model *ir.Instr, edge analysis.Edge, example *ir.Instr) *ir.Instr {
	b := r.blockOn(edge)
	in := model.Clone().WithName(surgery.Name(example, "pre"))
	r.Journal.InsertBefore(in, b.Terminator())
	r.Count(countInserted, 1)
	r.Moved(pass.Move{
		Kind: "insert", What: words.Whole(in), To: b, Instrs: []*ir.Instr{in, example},
		Why: words.Say("it is anticipated at the start of %s, and not available at the end of %s\n"+
			"it is postponable as far as that edge, but not into %[1]s, which another path reaches with its value", edge.To, edge.From),
	})
	return in
}

// blockOn returns a block that runs exactly when an edge is taken. A critical edge is split for that.
func (r *round) blockOn(edge analysis.Edge) *ir.Block {
	if r.split[edge] != nil {
		return r.split[edge]
	}
	if surgery.Goto(edge.From) != nil {
		return edge.From
	}
	branch := edge.From.Terminator()
	backEdges := 0
	for to := range branch.Succs() {
		if r.cfg.Dominates(to, edge.From) {
			backEdges++
		}
	}
	b := r.editor.SplitEdges(edge.To, []*ir.Block{edge.From}, surgery.Name(edge.From, "edge"), edge.From.Next())
	// A loop's description goes with its back edge. On a branch that has two, whose it is cannot be told.
	if r.cfg.Dominates(edge.To, edge.From) {
		if backEdges == 1 {
			r.editor.MoveLoopMeta(branch, b.Terminator())
		}
		r.editor.SetLoopMeta(branch, nil)
	}
	r.split[edge] = b
	r.Count(countSplit, 1)
	r.Moved(pass.Move{
		Kind: "split edge", What: words.Path([]*ir.Block{edge.From, b, edge.To}), Instrs: []*ir.Instr{b.Terminator()},
		Why: words.Say("the edge is critical: code in %s or in %s would run on other paths too", edge.From, edge.To),
	})
	return b
}

func (r *round) remove(in *ir.Instr, value ir.Value, why words.Text, phis ...*ir.Instr) {
	from := in.Block()
	r.editor.Replace(in, value)
	r.Count(countRemoved, 1)
	r.Moved(pass.Move{Kind: "replace", What: words.Whole(in), From: from, Why: why, Instrs: append([]*ir.Instr{in}, phis...)})
}

// explain gives the verdict on an instruction, and under it what each of the four analyses says.
func explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	motion := dataflow.SolveCodeMotion(c.CFG(in.Func()))
	facts := motion.Explain(in)
	if facts == nil {
		return nil
	}
	o := pass.Obstacle{Subject: in, Why: words.Say("pre leaves %s in %s: no path to it can be spared the work", in, in.Block())}
	for _, p := range motion.Placements() {
		if slices.Contains(p.Replace, in) {
			o.Why = words.Say("pre can replace %s, after inserting it on %s", in, words.Count(len(p.Insert), "edge"))
		}
		for _, repeat := range p.Repeats {
			if repeat.Again == in {
				o.Why = words.Say("pre can replace %s by %s", in, repeat.First)
			}
		}
	}
	for _, e := range facts {
		o.Details = append(o.Details, words.Say("%s", e.Fact))
		for _, reason := range e.Reasons {
			o.Details = append(o.Details, words.Say("  %s", reason))
		}
	}
	return []pass.Obstacle{o}
}

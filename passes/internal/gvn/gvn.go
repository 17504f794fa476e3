// Package gvn is global value numbering: it finds values that are always equal, and keeps one of them.
//
// cse does that for instructions that look alike, when one dominates the other. This pass adds the
// equalities that cannot be seen in that way:
//
//	numbering.go  phis that run in step, each equal to the other only if the other is equal to it
//	facts.go      what a branch has just found out
//	loads.go      a load whose value has been loaded or stored on every path, though not in one place
package gvn

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/scalar"
)

const (
	countPhis     = "GVN_Phis"
	countFacts    = "GVN_Facts"
	countLoads    = "GVN_Loads"
	countInserted = "GVN_InsertedLoads"

	// mostRounds bounds the work. Each kind of equality can bring out another, but seldom for long.
	mostRounds = 4
)

// Pass looks for one kind of equality in one function in each step.
var Pass = &pass.Pass{
	Name:     "gvn",
	Summary:  "keep one of each set of equal values: repeated work, phis in step, tested conditions and loads",
	Counters: slices.Concat([]string{countPhis, countFacts, countLoads, countInserted}, scalar.CSE.Counters),
	Idle:     "no value is known to equal an earlier one",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			run(c, f)
		}
	},
	Explain: explain,
}

func run(c *pass.Context, f *ir.Func) {
	for range mostRounds {
		scalar.ReuseValues(c, f)
		before := f.Version()
		c.Step(f, words.Say("merge the equal phis of %s", f))
		mergePhis(c, f)
		c.Step(f, words.Say("use what the branches of %s have found out", f))
		useFacts(c, f)
		c.Step(f, words.Say("remove the repeated loads of %s", f))
		removeLoads(c, f)
		c.EndStep()
		if f.Version() == before {
			return
		}
	}
}

func explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	cfg := c.CFG(in.Func())
	switch {
	case !cfg.Reachable(in.Block()):
		return nil
	case in.Op == ir.OpLoad && in.IsSimpleAccess():
		plan, why := newLoadFinder(cfg).find(in)
		if plan != nil {
			why = words.Say("%s can be replaced: %s", in, why)
		}
		return []pass.Obstacle{{Subject: in, Why: why}}
	case in.Op == ir.OpPhi:
		if leader := number(cfg)[in]; leader != ir.Value(in) && leader != nil {
			return []pass.Obstacle{{Subject: in, Why: words.Say("%s has the same value number as %s", in, leader)}}
		}
		return []pass.Obstacle{{Subject: in, Why: words.Say("no earlier phi of %s takes values equal to those of %s on every edge", in.Block(), in)}}
	}
	return scalar.CSE.Explain(c, in)
}

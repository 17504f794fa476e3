// Package indvars is the optimisation of induction variables (Aho, Lam, Sethi and Ullman, "Compilers",
// sections 9.1 and 9.8). Package scev finds the variables, and each file here does one thing with them:
//
//	exitvalue.go  what a variable is after the loop is computed from the trip count
//	widen.go      a counter gets the width that the loop keeps extending it to
//	reduce.go     strength reduction: a multiplication on each trip becomes an addition
//	eliminate.go  a counter that only steers the loop hands its test to another variable
//
// Each is a decision, which changes nothing, and a move. The pass and the question "why" both go
// through the same decisions.
package indvars

import (
	"irlab/internal/analysis"
	"irlab/internal/analysis/scev"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

const (
	countExitValues = "IndVars_ExitValues"
	countWidened    = "IndVars_Widened"
	countReduced    = "IndVars_Reduced"
	countEliminated = "IndVars_Eliminated"

	// NoReduce is the option that leaves out strength reduction, and the elimination that follows it.
	NoReduce = "no-reduce"
	// NoWiden is the option that leaves out widening.
	NoWiden         = "no-widen"
	optionAddresses = "reduce-addresses"
	optionAlways    = "all-exit-values"
)

// Pass changes one variable in each step.
var Pass = &pass.Pass{
	Name:     "indvars",
	Summary:  "compute what induction variables are after their loop, widen them, and turn their multiplications into additions",
	Counters: []string{countExitValues, countWidened, countReduced, countEliminated},
	Options: []pass.Option{
		{Name: NoReduce, Help: "do not reduce multiplications or eliminate counters"},
		{Name: NoWiden, Help: "do not widen counters"},
		{Name: optionAddresses, Help: "also reduce the multiplication that a getelementptr hides, so that a[i] becomes *p++"},
		{Name: optionAlways, Help: "compute exit values even where the loop has to run anyway"},
	},
	Loops: true,
	Idle:  "no induction variable is multiplied, extended or used after its loop",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			// Inner loops go first: what they leave in their preheaders is work for the outer ones.
			for _, l := range c.CFG(f).Loops().All {
				if c.InScope(l) {
					run(c, l)
				}
			}
		}
	},
	Explain: explain,
}

// A decision is what one phase makes of one instruction.
type decision struct {
	pass.Obstacle        // why it is changed, or why not
	apply         func() // nil if it stays
}

func refuse(in *ir.Instr, why, cure words.Text) decision {
	return decision{Obstacle: pass.Obstacle{Subject: in, Why: why, Cure: cure}}
}

func accept(in *ir.Instr, why words.Text, apply func()) decision {
	return decision{pass.Obstacle{Subject: in, Why: why}, apply}
}

// A phase decides on all that concerns it in a loop. Its decisions stay right while the others are applied.
type phase func(c *pass.Context, e *scev.Evolution) []decision

func phases(c *pass.Context) []phase {
	list := []phase{exitValues}
	if !c.Option(NoWiden) {
		list = append(list, widenings)
	}
	if !c.Option(NoReduce) {
		list = append(list, reductions, eliminations)
	}
	return list
}

// decide holds a phase's moves back if the loop has no preheader, where each of them puts code.
func decide(c *pass.Context, l *analysis.Loop, p phase) []decision {
	decisions := p(c, scev.New(l))
	for i, d := range decisions {
		if d.apply != nil && l.Preheader() == nil {
			decisions[i].apply = nil
			decisions[i].Why = words.Say("%s, but loop %s has no preheader", d.Why, l.Header)
			decisions[i].Cure = words.Say("run loop-simplify first")
		}
	}
	return decisions
}

func run(c *pass.Context, l *analysis.Loop) {
	for _, p := range phases(c) {
		for _, d := range decide(c, l, p) {
			if d.apply == nil {
				c.Blocked(d.Obstacle)
				continue
			}
			d.apply()
			c.EndStep()
		}
	}
}

func explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	l := c.CFG(in.Func()).Loops().Of(in.Block())
	if l == nil || in.Type() == ir.Void {
		return nil
	}
	o := pass.Obstacle{Subject: in}
	switch r := scev.New(l).Of(in); {
	case r == nil:
		o.Why = words.Say("%s is not an induction variable of loop %s: it is not made of counters and invariants by adding, "+
			"by multiplying with an invariant, or by extending what is nsw", in, l.Header)
		if in.Op == ir.OpLoad {
			o.Cure = words.Say("if it loads a local variable, run mem2reg first")
		}
	case r.IsInvariant():
		o.Why = words.Say("%s is the same on every trip of loop %s", in, l.Header)
	default:
		o.Why = words.Say("%s is the induction variable %s of loop %s", in, r, l.Header)
	}
	found := []pass.Obstacle{o}
	for _, p := range phases(c) {
		for _, d := range decide(c, l, p) {
			if d.Subject == ir.Value(in) {
				found = append(found, d.Obstacle)
			}
		}
	}
	return found
}

package ipo

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/callgraph"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

const (
	countMemory   = "FunctionAttrs_Memory"
	countPromises = "FunctionAttrs_Promises"
	countParams   = "FunctionAttrs_Parameters"
)

// FunctionAttrs is the pass function-attrs.
var FunctionAttrs = &pass.Pass{
	Name:             "function-attrs",
	Summary:          "work out what each function can do, and write it on the function for its callers' sake",
	Counters:         []string{countMemory, countPromises, countParams},
	CrossesFunctions: true,
	Idle:             "every function that the module defines already has all the attributes that can be worked out",
	Run: func(c *pass.Context) {
		wanted := setOf(c.Funcs())
		dialect := spellingOf(c.Module)
		for _, members := range callgraph.BottomUp(c.Module) {
			g := group{c, dialect, members, setOf(slices.Values(members))}
			if g.isExact(wanted) {
				g.infer()
			}
		}
	},
	Explain: explainCall,
}

// A group is functions that call each other in a cycle, or one that is in none. What holds for all
// their instructions, given that it holds for the calls among them, holds for each of them.
type group struct {
	c        *pass.Context
	spelling spelling
	members  []*ir.Func
	has      map[*ir.Func]bool
}

// inexact says why the code that runs may not be f's body, or is the zero Text.
func inexact(f *ir.Func) words.Text {
	for _, linkage := range []string{"linkonce_odr", "weak_odr", "available_externally"} {
		if f.Keywords.Has(linkage) {
			return words.Say("%s is %s: the linker may pick a copy that was optimised differently, and does more", f, linkage)
		}
	}
	switch {
	case f.IsInterposable():
		return words.Say("the linker may replace the definition of %s", f)
	case f.Attrs.Fn.Has("naked") || f.Attrs.Fn.Has("presplitcoroutine"):
		return words.Say("%s is naked or a coroutine, so its body does not show all that it does", f)
	}
	return words.Text{}
}

func (g group) isExact(wanted map[*ir.Func]bool) bool {
	for _, f := range g.members {
		if !wanted[f] {
			return false
		}
		if why := inexact(f); !why.IsZero() {
			g.c.Blocked(pass.Obstacle{Subject: f, Why: why})
			return false
		}
	}
	return true
}

// A promise is a function attribute, with the test for an instruction that breaks it.
type promise struct {
	name, because string
	recursive     bool // it can hold of functions that call each other
	broken        func(in *ir.Instr) bool
}

var promises = []promise{
	{"nounwind", "nothing in it can throw past it", true, func(in *ir.Instr) bool {
		return in.Op == ir.OpResume || in.Op == ir.OpCleanupRet || in.Op == ir.OpCatchSwitch || analysis.MayUnwind(in) && !catchesAll(in)
	}},
	{"nofree", "nothing that it calls can free memory", true, func(in *ir.Instr) bool {
		return in.IsCall() && !analysis.CallHas(in, "nofree") && analysis.MemoryMode(in)&analysis.Writes != 0
	}},
	{"nosync", "it has no atomic or volatile access, and nor has what it calls", true, func(in *ir.Instr) bool {
		return analysis.IsVolatile(in) || in.Ordering != ir.NotAtomic || in.IsCall() && !analysis.IsBulk(in) && !analysis.CallHas(in, "nosync")
	}},
	{"willreturn", "it has no cycle that may run for ever, and all that it calls returns", false, func(in *ir.Instr) bool {
		return analysis.MayNotReturn(in) || analysis.IsVolatile(in)
	}},
}

// catchesAll reports whether in is an invoke whose landing pad stops every exception.
func catchesAll(in *ir.Instr) bool {
	if in.Op != ir.OpInvoke {
		return false
	}
	pad := unwindOf(in).FirstNonPhi()
	return pad.Op == ir.OpLandingPad && slices.ContainsFunc(pad.Operands(), func(clause ir.Value) bool {
		c, ok := clause.(*ir.Const)
		return ok && c.Kind == ir.ConstNull
	})
}

// breach says what keeps the group from making a promise, or is the zero Text.
func (g group) breach(p promise) words.Text {
	for _, f := range g.members {
		for in := range f.Instrs() {
			if inside := g.has[in.Callee()]; inside && !p.recursive {
				return words.Say("the recursion at %s may not end", in)
			} else if !inside && p.broken(in) {
				return words.Say("of %s in %s", in, f)
			}
		}
		if p.name == "willreturn" {
			if why := g.endlessCycle(f); !why.IsZero() {
				return why
			}
		}
	}
	return words.Text{}
}

// endlessCycle says which cycle of f may run for ever.
func (g group) endlessCycle(f *ir.Func) words.Text {
	forest := g.c.CFG(f).Loops()
	if len(forest.Irreducible) > 0 {
		return words.Say("the cycle through %s may not end", forest.Irreducible[0].To)
	}
	for _, l := range forest.All {
		if !l.Ends() {
			return words.Say("loop %s may not end", l.Header)
		}
	}
	return words.Text{}
}

func (g group) infer() {
	effects, _ := g.effects()
	var kept []promise
	for _, p := range promises {
		if g.breach(p).IsZero() {
			kept = append(kept, p)
		}
	}
	for _, f := range g.members {
		g.c.Step(f, words.Say("work out what %s can do", f))
		g.narrowMemory(f, effects)
		for _, p := range kept {
			if !f.Attrs.Fn.Has(p.name) && (p.name != "willreturn" || !f.Attrs.Fn.Has("noreturn")) {
				g.c.Journal.SetHeader(f, func(h *ir.Header) { h.Attrs.Fn = h.Attrs.Fn.With(ir.Attr{Name: p.name}) })
				g.c.Count(countPromises, 1)
				g.c.Moved(pass.Move{Kind: "mark", What: words.Say("%s %s", f, p.name), Why: words.Say("%s", p.because)})
			}
		}
		g.markParams(f)
	}
}

// explainCall says what stands in the way of each attribute that a call's callee lacks.
func explainCall(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	f := in.Callee()
	if f == nil {
		return nil
	}
	if f.IsDeclaration() {
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s is only declared, so all that is known of it is what its declaration says", f)}}
	}
	if why := inexact(f); !why.IsZero() {
		return []pass.Obstacle{{Subject: in, Why: why}}
	}
	groups := callgraph.BottomUp(c.Module)
	members := groups[groupsOf(groups)[f]-1]
	g := group{c: c, members: members, has: setOf(slices.Values(members))}
	effects, widest := g.effects()
	o := pass.Obstacle{Subject: in, Why: words.Say("%s %s", f, describe(effects))}
	if widest != nil {
		o.Details = append(o.Details, words.Say("that is because of %s in %s", widest, widest.Func()))
	}
	for _, p := range promises {
		if why := g.breach(p); !why.IsZero() && !f.Attrs.Fn.Has(p.name) {
			o.Details = append(o.Details, words.Say("it is not %s, because %s", p.name, why))
		}
	}
	return []pass.Obstacle{o}
}

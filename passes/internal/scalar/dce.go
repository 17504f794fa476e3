// Package scalar has the passes that remove work from a function, one in each file: sccp, cse,
// reassociate, dce, adce, dse, sink and jump-threading.
package scalar

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

const countDead = "DCE_Deleted"

// DCE is the pass dce.
var DCE = &pass.Pass{
	Name:     "dce",
	Summary:  "delete instructions that have no effect and whose results nothing needs",
	Counters: []string{countDead},
	Idle:     "every instruction has an effect, or gives a value that one with an effect needs",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			c.Step(f, words.Say("delete the dead code of %s", f))
			sweep(c, f, neededBy(f), countDead)
		}
	},
	Explain: explainLive,
}

// neededBy maps each live instruction to one that needs it, or to nil if it has an effect of its
// own. A lifetime marker lives as long as its alloca, but does not keep it alive.
func neededBy(f *ir.Func) map[*ir.Instr]*ir.Instr {
	live := map[*ir.Instr]*ir.Instr{}
	var work, markers []*ir.Instr
	for in := range f.Instrs() {
		if analysis.MarkedAlloca(in) != nil {
			markers = append(markers, in)
		} else if analysis.SideEffect(in) != "" {
			live[in] = nil
			work = append(work, in)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, v := range work[0].Operands() {
			if def, ok := v.(*ir.Instr); ok {
				if _, seen := live[def]; !seen {
					live[def] = work[0]
					work = append(work, def)
				}
			}
		}
	}
	for _, marker := range markers {
		if _, ok := live[analysis.MarkedAlloca(marker)]; ok {
			live[marker] = analysis.MarkedAlloca(marker)
		}
	}
	return live
}

// sweep deletes users before what they use, so that the function verifies throughout.
// What is left after that feeds cycles of phis, and goes in one move.
func sweep(c *pass.Context, f *ir.Func, live map[*ir.Instr]*ir.Instr, counter string) {
	var dead, work []*ir.Instr
	for in := range f.Instrs() {
		if _, ok := live[in]; !ok && in.Op != ir.OpDebug {
			dead = append(dead, in)
			if len(in.Uses()) == 0 {
				work = append(work, in)
			}
		}
	}
	lastUser := map[*ir.Instr]*ir.Instr{}
	for ; len(work) > 0; work = work[1:] {
		in := work[0]
		from := work[0].Block()
		why := words.Say("nothing uses it, and it has no effect")
		if alloca := analysis.MarkedAlloca(in); alloca != nil {
			why = words.Say("it marks the lifetime of %s, which nothing needs", alloca)
		} else if user := lastUser[in]; user != nil {
			why = words.Say("its last use, %s, has been deleted", user)
		}
		c.Journal.Erase(in)
		for _, v := range in.Operands() {
			if def, ok := v.(*ir.Instr); ok && len(def.Uses()) == 0 && lastUser[def] == nil {
				if _, needed := live[def]; !needed {
					lastUser[def] = in
					work = append(work, def)
				}
			}
		}
		c.Count(counter, 1)
		c.Moved(pass.Move{Kind: "delete", What: words.Whole(in), From: from, Why: why, Instrs: []*ir.Instr{in}})
	}
	dead = slices.DeleteFunc(dead, func(in *ir.Instr) bool { return in.Block() == nil })
	if len(dead) > 0 {
		for _, in := range dead {
			c.Journal.Erase(in)
		}
		c.Count(counter, len(dead))
		c.Moved(pass.Move{Kind: "delete cycle", What: words.Say("%s", dead), Instrs: dead,
			Why: words.Say("they are used only by each other, and have no effect")})
	}
}

func explainLive(_ *pass.Context, in *ir.Instr) []pass.Obstacle {
	live := neededBy(in.Func())
	user, ok := live[in]
	switch {
	case in.Op == ir.OpDebug:
		return nil
	case !ok:
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s is dead: it has no effect, and nothing that has one needs it", in)}}
	case user == nil:
		o := pass.Obstacle{Subject: in, Why: words.Say("%s is not dead: it %s", in, analysis.SideEffect(in))}
		if f := in.Callee(); in.Op == ir.OpCall && f != nil && !f.IsDeclaration() {
			o.Cure = words.Say("function-attrs works out what %s can do", f)
		}
		return []pass.Obstacle{o}
	case analysis.MarkedAlloca(in) != nil:
		return []pass.Obstacle{{Subject: in, Why: words.Say("it marks the lifetime of %s, which is needed", user)}}
	}
	root := user
	for live[root] != nil {
		root = live[root]
	}
	if root == user {
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s is not dead: it is used by %s, which %s", in, root, analysis.SideEffect(root))}}
	}
	return []pass.Obstacle{{Subject: in, Why: words.Say("%s is not dead: through %s it is needed by %s, which %s", in, user, root, analysis.SideEffect(root))}}
}

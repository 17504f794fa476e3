// Package sroa is scalar replacement of aggregates (Muchnick, "Advanced Compiler Design and
// Implementation", section 12.2). mem2reg can promote only a variable that is loaded and stored whole.
// This pass first cuts a struct or an array into one alloca for each part that is accessed.
//
//	slices.go   which bytes each use touches, and where to cut
//	rewrite.go  the new allocas, and the accesses to them
package sroa

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
	"irlab/passes/internal/mem2reg"
	"irlab/passes/internal/pass"
)

const (
	countSplit  = "SROA_Split"
	countPieces = "SROA_Pieces"
)

// Pass splits or promotes one alloca in each step.
var Pass = &pass.Pass{
	Name:     "sroa",
	Summary:  "split struct and array allocas into their parts, and turn those into SSA values",
	Counters: slices.Concat([]string{countSplit, countPieces}, mem2reg.Pass.Counters),
	Idle:     "there is no alloca to split or promote",
	Run:      run,
	Explain:  explain,
}

func run(c *pass.Context) {
	for f := range c.Funcs() {
		// Each helps the other: a promoted pointer variable may have hidden the uses of a struct, and
		// splitting one end of a memcpy turns it into plain accesses of the other end.
		for changed := true; changed; {
			mem2reg.PromoteAll(c, f)
			changed = splitAll(c, f)
		}
		for in := range f.Instrs() {
			if in.Op != ir.OpAlloca {
				continue
			}
			if _, obstacle := planFor(in); obstacle != nil {
				c.Blocked(*obstacle)
			}
		}
	}
}

func splitAll(c *pass.Context, f *ir.Func) (changed bool) {
	for _, in := range slices.Collect(f.Entry().Instrs()) {
		if in.Op != ir.OpAlloca || mem2reg.CanPromote(in) {
			continue
		}
		if p, _ := planFor(in); p != nil {
			p.split(c)
			changed = true
		}
	}
	return changed
}

func explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	alloca := in
	if in.Op == ir.OpLoad || in.Op == ir.OpStore {
		alloca, _ = pointer.Base(in.Address()).(*ir.Instr)
	}
	if alloca == nil || alloca.Op != ir.OpAlloca {
		return nil
	}
	if mem2reg.CanPromote(alloca) {
		return mem2reg.Pass.Explain(c, alloca)
	}
	p, obstacle := planFor(alloca)
	if obstacle != nil {
		return []pass.Obstacle{*obstacle}
	}
	return []pass.Obstacle{{Subject: in, Why: words.Say("sroa can split %s into %s", alloca, words.Count(len(p.pieces), "piece"))}}
}

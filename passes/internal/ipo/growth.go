package ipo

import (
	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// Inlining may add this many instructions to a module, and this many more for each that it has.
const (
	freeGrowth   = 200_000
	growthFactor = 10
)

// checkGrowth foresees the size of every function before anything is copied, and refuses a module that
// would explode. Functions that each call the last one twice double at every level.
func (n *inliner) checkGrowth(wanted map[*ir.Func]bool) error {
	threshold := n.c.Number(optionThreshold, defaultThreshold)
	sizes := map[*ir.Func]int{}
	before := 0
	growth := 0
	for _, group := range n.groups {
		for _, f := range group {
			size := n.bodyOf(f).size
			before += size
			for call := range f.Instrs() {
				callee := call.Callee()
				added, isBelow := sizes[callee]
				if !wanted[f] || !isBelow || n.group[callee] == n.group[f] || size+added > callerLimit {
					continue
				}
				if (added <= threshold || analysis.CallHas(call, "alwaysinline")) && n.bodyOf(callee).obstacle.IsZero() && mismatch(call).IsZero() {
					size += added
					growth += added
				}
			}
			sizes[f] = size
		}
	}
	if limit := freeGrowth + growthFactor*before; growth > limit {
		return diag.Errorf(diag.Pos{}, "inlining would add %d instructions to a module of %d, and the limit is %d", growth, before, limit).
			WithHint("mark fewer functions alwaysinline, lower the threshold, or name one function, as in `pass inline @f`")
	}
	return nil
}

package ssa

import (
	"math"
	"slices"
	"sort"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// regions cuts the dominator tree, laid out in preorder, at the blocks where a variable may get a
// new value. The nearest such dominator of any block is then a binary search away.
type regions struct {
	cfg    *analysis.CFG
	joins  map[*ir.Block]bool
	starts []int
	owners []*ir.Block // nil where no assignment dominates
}

// newRegions takes over the slice of the blocks that assign the variable.
func newRegions(cfg *analysis.CFG, blocks []*ir.Block) *regions {
	r := &regions{cfg: cfg, joins: map[*ir.Block]bool{}, starts: []int{0}, owners: []*ir.Block{nil}}
	blocks = slices.DeleteFunc(blocks, func(b *ir.Block) bool { return !cfg.Reachable(b) })
	for _, b := range cfg.IteratedFrontier(blocks) {
		r.joins[b] = true
		blocks = append(blocks, b)
	}
	slices.SortFunc(blocks, func(a, b *ir.Block) int { return r.enter(a) - r.enter(b) })
	// Subtrees nest like brackets. Where one closes, the block whose subtree is around it owns what follows.
	open := []*ir.Block{nil}
	closeUpTo := func(at int) {
		for len(open) > 1 {
			_, end := cfg.Subtree(open[len(open)-1])
			if end > at {
				return
			}
			open = open[:len(open)-1]
			r.starts = append(r.starts, end)
			r.owners = append(r.owners, open[len(open)-1])
		}
	}
	for _, b := range slices.Compact(blocks) {
		closeUpTo(r.enter(b))
		open = append(open, b)
		r.starts = append(r.starts, r.enter(b))
		r.owners = append(r.owners, b)
	}
	closeUpTo(math.MaxInt)
	return r
}

func (r *regions) enter(b *ir.Block) int {
	enter, _ := r.cfg.Subtree(b)
	return enter
}

// nearest returns the closest block that dominates b, or is b, and assigns the variable or joins
// its values. It is nil if there is none, or if b is nil.
func (r *regions) nearest(b *ir.Block) *ir.Block {
	if b == nil {
		return nil
	}
	return r.owners[sort.SearchInts(r.starts, r.enter(b)+1)-1]
}

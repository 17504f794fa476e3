package dataflow

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// An Order says which block of the worklist is visited next. The worklist is swept in that order,
// again and again, until it is empty.
type Order string

// The orders.
const (
	// Natural is reverse post-order for a forward analysis, and post-order for a backward one. A block
	// then comes after those that feed it, except around a cycle.
	Natural          Order = ""
	ReversePostOrder Order = "rpo"
	PostOrder        Order = "postorder"
	TextOrder        Order = "text"
	ReverseTextOrder Order = "reverse-text"
)

// Orders are those that can be asked for by name.
var Orders = []Order{ReversePostOrder, PostOrder, TextOrder, ReverseTextOrder}

func (o Order) resolve(d Direction) Order {
	switch {
	case o != Natural:
		return o
	case d == Forward:
		return ReversePostOrder
	}
	return PostOrder
}

// blocks lists the blocks to visit. No path from the entry brings facts to an unreachable block, so
// a forward analysis leaves those out.
func (o Order) blocks(g *analysis.CFG, d Direction) []*ir.Block {
	blocks := slices.Clone(g.Func.Blocks())
	if o == ReversePostOrder || o == PostOrder {
		unreachable := slices.DeleteFunc(blocks, g.Reachable)
		blocks = slices.Concat(unreachable, g.ReversePostOrder())
	}
	if o == PostOrder || o == ReverseTextOrder {
		slices.Reverse(blocks)
	}
	if d == Forward {
		return slices.DeleteFunc(blocks, func(b *ir.Block) bool { return !g.Reachable(b) })
	}
	return blocks
}

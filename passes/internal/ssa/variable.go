package ssa

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// SortInstrs puts instructions in reverse post-order, with the unreachable ones first in text order.
func SortInstrs(cfg *analysis.CFG, instrs []*ir.Instr) {
	slices.SortFunc(instrs, func(a, b *ir.Instr) int {
		if order := cfg.Order(a.Block()) - cfg.Order(b.Block()); order != 0 {
			return order
		}
		return ir.CompareInstrs(a, b)
	})
}

// A Read is a load, and the value that it gets.
type Read struct {
	Load  *ir.Instr
	Value ir.Value // never one of the variable's own loads
}

// Carry takes the loads and stores of the variable in memory, sorted by SortInstrs. It defines the
// variable by the stores, and returns what each load gets. Loads and stores are left in place, so
// any further question should be asked before the loads are replaced.
func (u *Updater) Carry(accesses []*ir.Instr) []Read {
	// The last store of each block is that block's definition.
	for _, in := range accesses {
		if in.Op == ir.OpStore && u.cfg.Reachable(in.Block()) {
			u.Define(in.Block(), in.Operand(0))
		}
	}
	// A load gets the store before it in its own block, or else the value that the block starts with.
	var reads []Read
	var block *ir.Block
	var current ir.Value
	gets := map[ir.Value]ir.Value{}
	for _, in := range accesses {
		if in.Block() != block {
			block = in.Block()
			current = nil
		}
		switch {
		case in.Op == ir.OpStore:
			current = in.Operand(0)
			continue
		case !u.cfg.Reachable(block):
			current = ir.Poison(u.typ)
		case current == nil:
			current = u.AtEntry(block)
		}
		// What was stored may be one of the variable's own loads, which is about to go.
		if earlier := gets[current]; earlier != nil {
			current = earlier
		}
		gets[in] = current
		reads = append(reads, Read{in, current})
	}
	return reads
}

// Tidy removes the new phis that are left with one value once the loads that they took in have
// been replaced. It ends the Updater's use.
func (u *Updater) Tidy() {
	mine := map[*ir.Instr]bool{}
	for _, phi := range u.Phis {
		mine[phi] = true
	}
	for work := slices.Clone(u.Phis); len(work) > 0; work = work[1:] {
		phi := work[0]
		if phi.Block() == nil {
			continue
		}
		var incoming []ir.Value
		for i := range phi.NumIncoming() {
			incoming = append(incoming, phi.IncomingValue(i))
		}
		only := u.onlyValue(phi, incoming)
		if only == nil {
			continue
		}
		for _, use := range ir.SortedUses(phi) {
			if mine[use.User] {
				work = append(work, use.User)
			}
		}
		u.journal.ReplaceUses(phi, only)
		u.journal.Erase(phi)
	}
	u.Phis = slices.DeleteFunc(u.Phis, func(phi *ir.Instr) bool { return phi.Block() == nil })
}

// A Flow says which of the blocks that assign a variable can be the last to have done so.
// It changes nothing.
type Flow struct {
	cfg     *analysis.CFG
	regions *regions
	assigns map[*ir.Block]bool
}

// NewFlow returns the Flow of a variable that the given blocks assign.
func NewFlow(cfg *analysis.CFG, blocks []*ir.Block) *Flow {
	f := &Flow{cfg: cfg, regions: newRegions(cfg, slices.Clone(blocks)), assigns: map[*ir.Block]bool{}}
	for _, b := range blocks {
		f.assigns[b] = true
	}
	return f
}

// A Point is the top or the end of a block.
type Point struct {
	Block *ir.Block
	AtEnd bool
}

// Sources returns the assigning blocks from which a path leads to one of the points without
// passing another assignment. It visits only blocks where values meet.
func (f *Flow) Sources(points ...Point) []*ir.Block {
	var sources []*ir.Block
	seen := map[Point]bool{}
	for work := slices.Clone(points); len(work) > 0; work = work[1:] {
		p := work[0]
		if seen[p] || !f.cfg.Reachable(p.Block) {
			continue
		}
		seen[p] = true
		switch {
		case p.AtEnd && f.assigns[p.Block]:
			sources = append(sources, p.Block)
		case p.AtEnd:
			work = append(work, Point{Block: p.Block})
		case f.regions.joins[p.Block]:
			for _, pred := range f.cfg.Preds(p.Block) {
				work = append(work, Point{pred, true})
			}
		default:
			work = append(work, Point{f.regions.nearest(f.cfg.Idom(p.Block)), true})
		}
	}
	return sources
}

package reduce

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// This file has the edits to control flow. Each keeps the phis in step with the edges.

func successors(in *ir.Instr) []*ir.Block { return slices.Collect(in.Succs()) }

// terminate gives a block another terminator, whose edges are among those that it had.
func (r *reducer) terminate(b *ir.Block, terminator *ir.Instr) {
	old := b.Last()
	kept := successors(terminator)
	for succ := range old.Succs() {
		if i := slices.Index(kept, succ); i >= 0 {
			kept = slices.Delete(kept, i, i+1)
		} else {
			r.dropEntries(succ, b)
		}
	}
	terminator.Loc = old.Loc
	r.journal.Erase(old)
	r.journal.Insert(terminator, b, nil)
	for _, operand := range operandInstrs(old) {
		if !operand.IsCall() {
			r.eraseTree(operand)
		}
	}
}

// dropEntries takes one edge out of the phis of a block.
func (r *reducer) dropEntries(b, from *ir.Block) {
	for phi := range b.Phis() {
		for i := range phi.NumIncoming() {
			if phi.IncomingBlock(i) == from {
				r.journal.RemoveOperands(phi, 2*i, 2)
				break
			}
		}
	}
}

// jump makes a branch always take one of its edges. An invoke becomes a call.
func (r *reducer) jump(branch *ir.Instr, edge int) {
	if branch.Op == ir.OpInvoke {
		call := ir.NewInstr(ir.OpCall, branch.Type(), slices.Clone(branch.Operands()[:len(branch.Operands())-2])...)
		call.Props = branch.Props
		r.journal.InsertBefore(call, branch)
		r.journal.ReplaceUses(branch, call)
		edge = 0
	}
	r.terminate(branch.Block(), ir.NewBr(successors(branch)[edge]))
}

func (r *reducer) returnInstead(terminator *ir.Instr) {
	ret := ir.NewInstr(ir.OpRet, ir.Void)
	if result := terminator.Func().Result(); result != ir.Void {
		ret = ir.NewInstr(ir.OpRet, ir.Void, ir.Zero(result))
	}
	r.terminate(terminator.Block(), ret)
}

// mergeOrSkip does away with a jump: its block takes in the one that only it leads to, or is
// passed over if it does nothing else.
func (r *reducer) mergeOrSkip(jump *ir.Instr) {
	j := r.journal
	b := jump.Block()
	next := successors(jump)[0]
	switch {
	case next == b:
	case len(next.Preds()) == 1:
		for phi := range next.Phis() {
			j.ReplaceUses(phi, phi.IncomingValue(0))
			j.Erase(phi)
		}
		j.Erase(jump)
		for in := range next.Instrs() {
			j.Move(in, b, nil)
		}
		j.ReplaceUses(next, b)
		j.EraseBlock(next)
	case b.First() == jump && b != b.Func().Entry():
		for phi := range next.Phis() {
			for _, pred := range b.Preds() {
				j.AppendOperands(phi, phi.IncomingFrom(b), pred)
			}
		}
		r.dropEntries(next, b)
		j.ReplaceUses(b, next)
		j.EraseBlock(b)
	}
}

func switchCases(r *reducer) (sites []func()) {
	for f := range r.module().Definitions() {
		for _, b := range f.Blocks() {
			in := b.Last()
			// The operands are the value, the default, and then each case with its block.
			for i := 2; in.Op == ir.OpSwitch && i < len(in.Operands()); i += 2 {
				sites = append(sites, func() {
					r.dropEntries(in.Operand(i+1).(*ir.Block), b)
					r.journal.RemoveOperands(in, i, 2)
				})
			}
		}
	}
	return sites
}

// dropUnreachable removes the blocks that no path leads to, and the phis that then have no choice to make.
func (r *reducer) dropUnreachable(f *ir.Func) {
	if r.journal.Mark() == 0 {
		return
	}
	cfg := analysis.NewCFG(f)
	dead := slices.DeleteFunc(slices.Clone(f.Blocks()), cfg.Reachable)
	var joins []*ir.Block
	for _, b := range dead {
		for succ := range b.Succs() {
			r.dropEntries(succ, b)
			joins = append(joins, succ)
		}
	}
	for _, b := range dead {
		r.journal.EraseBlock(b)
	}
	for _, b := range joins {
		for phi := range b.Phis() {
			if phi.NumIncoming() == 1 {
				r.journal.ReplaceUses(phi, phi.IncomingValue(0))
				r.journal.Erase(phi)
			}
		}
	}
}

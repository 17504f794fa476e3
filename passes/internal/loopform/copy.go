package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// A body is a loop that has been prepared: it has a preheader and one latch, and its values leave it
// only through the phis of its exits. So a copy of it needs no new phi, only new entries in those.
type body struct {
	*surgery.Editor
	c                        *pass.Context
	loop                     *analysis.Loop
	preheader, header, latch *ir.Block
	blocks                   []*ir.Block // in reverse post-order
}

func newBody(c *pass.Context, e *surgery.Editor, l *analysis.Loop) *body {
	return &body{Editor: e, c: c, loop: l, preheader: l.Preheader(), header: l.Header, latch: l.Latches[0], blocks: l.Blocks()}
}

func instrsOf(blocks []*ir.Block) []*ir.Instr {
	var instrs []*ir.Instr
	for _, b := range blocks {
		instrs = slices.AppendSeq(instrs, b.Instrs())
	}
	return instrs
}

// sizeOf counts the instructions of some blocks. What only debugging needs must not sway a decision.
func sizeOf(blocks []*ir.Block) int {
	size := 0
	for _, in := range instrsOf(blocks) {
		if in.Op != ir.OpDebug && !analysis.IsLifetimeMarker(in) {
			size++
		}
	}
	return size
}

// uncopyable says why there may be no second copy of l, or is nil.
func uncopyable(l *analysis.Loop, pinned map[*ir.Block]bool) *pass.Obstacle {
	for _, in := range instrsOf(l.Blocks()) {
		// A landing pad is copied with its whole block, and with the invokes that lead there.
		if in.Op == ir.OpAlloca || in.Type() == ir.Token || !surgery.CanCopy(in) && in.Op != ir.OpLandingPad {
			return refusal(l, "has %s in it, which must not be copied", in)
		}
	}
	return unpreparable(l, pinned)
}

// A duplicate is a copy of a loop's blocks. Nothing branches to it yet.
type duplicate struct {
	surgery.Copies
	header, latch *ir.Block
	blocks        []*ir.Block
}

// copyLoop makes a second loop, whose phis expect an edge from the preheader.
func (b *body) copyLoop(role string, before *ir.Block) duplicate {
	return b.copy(role, before, surgery.Copies{}, true)
}

// copyTrip makes a copy of one trip, in which the header's phis have the given values. Its latch leads
// to the old header, whose phis get entries for that edge.
func (b *body) copyTrip(role string, before *ir.Block, phis surgery.Copies) duplicate {
	d := b.copy(role, before, phis, false)
	b.SetLoopMeta(d.latch.Terminator(), nil)
	return d
}

func (b *body) copy(role string, before *ir.Block, copies surgery.Copies, isLoop bool) duplicate {
	b.forgetOutside()
	d := duplicate{Copies: copies}
	for _, old := range b.blocks {
		block := b.NewBlock(surgery.Suffixed(old, role), before)
		block.Origin = old.Origin
		copies[old] = block
		d.blocks = append(d.blocks, block)
	}
	d.header = d.blocks[0]
	d.latch = copies[b.latch].(*ir.Block)

	// In reverse post-order each value is copied before its uses, except for those in phis.
	var phis []*ir.Instr
	for i, old := range b.blocks {
		for in := range old.Instrs() {
			if copies[in] != nil {
				continue
			}
			copied := copies.Clone(in, role)
			if simple := b.simplified(copied); simple != nil {
				copies[in] = simple
				continue
			}
			if in.Op == ir.OpPhi {
				phis = append(phis, in)
			}
			copies[in] = copied
			b.Insert(copied, d.blocks[i], nil)
		}
	}
	for _, phi := range phis {
		for i, v := range phi.Operands() {
			b.SetOperand(copies[phi].(*ir.Instr), i, copies.Of(v))
		}
	}

	// The edges that leave the copy need entries in the phis where they arrive.
	if !isLoop {
		b.Redirect([]*ir.Block{d.latch}, d.header, b.header)
	}
	for i, old := range b.blocks {
		for _, u := range surgery.Entries(old, nil) {
			to := u.User.Block()
			if !b.loop.Contains(to) || to == b.header && !isLoop {
				b.AppendOperands(u.User, copies.Of(u.User.Operand(u.Index)), d.blocks[i])
			}
		}
	}
	return d
}

// simplified returns what a copy comes to now that more of its operands are constants, or nil.
func (b *body) simplified(in *ir.Instr) ir.Value {
	if in.Op == ir.OpPhi || in.Type() == ir.Void || in.IsTerminator() {
		return nil
	}
	v, _ := fold.Simplify(b.Module().Layout(), in)
	return v
}

// forgetOutside clears the debug records after the loop that name its values, since they could come from any copy.
func (b *body) forgetOutside() {
	for _, in := range instrsOf(b.blocks) {
		for _, u := range slices.Clone(in.DebugUses()) {
			if !b.loop.Defines(u.User) {
				b.SetOperand(u.User, u.Index, ir.Poison(in.Type()))
			}
		}
	}
}

// tidy folds the branches on constants among blocks that are entered at the first, and deletes what
// that cuts off. It returns the blocks that are left.
func (b *body) tidy(blocks []*ir.Block) []*ir.Block {
	isDead := map[*ir.Block]bool{}
	for _, block := range blocks {
		isDead[block] = true
		if end := block.Terminator(); end.IsCondBr() || end.Op == ir.OpSwitch {
			if to := surgery.Taken(end, end.Operand(0)); to != nil {
				b.Jump(block, to)
			}
		}
	}
	for work := []*ir.Block{blocks[0]}; len(work) > 0; work = work[1:] {
		if isDead[work[0]] {
			isDead[work[0]] = false
			work = slices.AppendSeq(work, work[0].Succs())
		}
	}
	b.Delete(slices.DeleteFunc(slices.Clone(blocks), func(block *ir.Block) bool { return !isDead[block] }), nil)
	return slices.DeleteFunc(slices.Clone(blocks), func(block *ir.Block) bool { return isDead[block] })
}

// straighten joins each of some blocks to its predecessor, where one jump is all that is between them.
func (b *body) straighten(blocks []*ir.Block) {
	for _, block := range blocks {
		if pred, edges := surgery.SoleEdge(block); edges == 1 && pred != block && surgery.Goto(pred) == block {
			b.Merge(pred, block)
		}
	}
}

// arriving returns what the header's phis get from one of its predecessors.
func (b *body) arriving(from *ir.Block) surgery.Copies {
	values := surgery.Copies{}
	for _, u := range surgery.Entries(from, b.header) {
		values[u.User] = u.User.Operand(u.Index)
	}
	return values
}

// divert sends a predecessor of the header to a copy of a trip instead.
func (b *body) divert(from *ir.Block, trip duplicate) {
	b.Redirect([]*ir.Block{from}, b.header, trip.header)
	for _, u := range surgery.Entries(from, b.header) {
		b.RemoveEntry(u.User, u.Index)
	}
}

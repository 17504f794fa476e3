// Package reg2mem takes a function out of SSA form, which is mem2reg backwards. Afterwards it has no
// phi, and no value but an alloca is used outside its block. So blocks can be moved or copied with no
// thought for dominance, and mem2reg brings the phis back.
//
// A phi gets a slot that its predecessors store to and that only the top of its block loads from. If
// other blocks use the phi, its value gets a second slot. With just one, a store for the next trip
// could overwrite a value that is still wanted: the lost-copy and swap problems of Briggs and others,
// "Practical improvements to the construction and destruction of static single assignment form" (1998).
package reg2mem

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countValues = "Reg2Mem_Values"
	countPhis   = "Reg2Mem_Phis"
)

// Pass demotes one value or one phi in each step.
var Pass = &pass.Pass{
	Name:     "reg2mem",
	Summary:  "put phis, and values that other blocks use, in allocas: the reverse of mem2reg",
	Counters: []string{countValues, countPhis},
	Idle:     "there is no phi, and no value but an alloca is used outside its block",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			d := demoter{c, surgery.New(c.Journal, f)}
			instrs := slices.Collect(f.Instrs())
			for _, in := range instrs {
				if leavesBlock(in) && d.allowed(in, whyNotValue(in)) {
					d.demoteValue(in)
				}
			}
			for _, in := range instrs {
				if in.Op == ir.OpPhi && d.allowed(in, whyNotPhi(in)) {
					d.demotePhi(in)
				}
			}
		}
	},
	Explain: explain,
}

func explain(_ *pass.Context, in *ir.Instr) []pass.Obstacle {
	var whyNot words.Text
	switch {
	case in.Type() == ir.Void:
		return nil
	case in.Op == ir.OpPhi:
		whyNot = whyNotPhi(in)
	case leavesBlock(in):
		whyNot = whyNotValue(in)
	case in.Op == ir.OpAlloca:
		whyNot = words.Say("it is memory already")
	default:
		whyNot = words.Say("only its own block uses it")
	}
	if whyNot.IsZero() {
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s can go to memory: it is a phi, or another block uses it", in)}}
	}
	return []pass.Obstacle{stays(in, whyNot)}
}

func stays(in *ir.Instr, why words.Text) pass.Obstacle {
	return pass.Obstacle{Subject: in, Why: words.Say("%s gets no slot: %s", in, why)}
}

// isOutside reports whether a use is not in its value's block. An invoke's result does not exist until that block is left.
func isOutside(u ir.Use) bool {
	def := u.User.Operand(u.Index).(*ir.Instr)
	return u.Block() != def.Block() || def.IsTerminator()
}

func leavesBlock(in *ir.Instr) bool {
	isSlot := in.Op == ir.OpAlloca && in.Block() == in.Func().Entry()
	return !isSlot && slices.ContainsFunc(in.Uses(), isOutside)
}

func hasNoRoom(b *ir.Block) bool { return b.Terminator().Op == ir.OpCatchSwitch }

func whyNotValue(in *ir.Instr) words.Text {
	switch {
	case !in.Type().IsSized():
		return words.Say("a %s cannot be stored", in.Type())
	case in.Op == ir.OpCallBr || hasNoRoom(in.Block()):
		return words.Say("no one place follows it where it could be stored")
	}
	for _, u := range ir.SortedUses(in) {
		switch {
		case u.User.IsPad() || hasNoRoom(u.Block()):
			return words.Say("nothing can be loaded just before its use in %s", u.Block())
		case in.Op == ir.OpAlloca && (in.Flags != 0 || analysis.IsLifetimeMarker(u.User)):
			return words.Say("%s needs the alloca itself", u.User)
		}
	}
	return words.Text{}
}

func whyNotPhi(phi *ir.Instr) words.Text {
	if !phi.Type().IsSized() {
		return words.Say("a %s cannot be stored", phi.Type())
	}
	if hasNoRoom(phi.Block()) {
		return words.Say("its block has no room for a load")
	}
	for i := range phi.NumIncoming() {
		from := phi.IncomingBlock(i)
		if end := from.Terminator(); hasNoRoom(from) || end.Op == ir.OpCallBr && phi.IncomingValue(i) == ir.Value(end) {
			return words.Say("%s has no room for a store", from)
		}
	}
	return words.Text{}
}

type demoter struct {
	c *pass.Context
	*surgery.Editor
}

func (d demoter) allowed(in *ir.Instr, whyNot words.Text) bool {
	if !whyNot.IsZero() {
		d.c.Blocked(stays(in, whyNot))
	}
	return whyNot.IsZero()
}

func (d demoter) newSlot(v *ir.Instr, role string) *ir.Instr {
	slot := ir.NewInstr(ir.OpAlloca, ir.Ptr).WithName(surgery.Suffixed(v, role))
	slot.Elem = v.Type()
	slot.Origin = v.Origin
	d.InsertBefore(slot, d.Func.Entry().First())
	return slot
}

func (d demoter) store(v ir.Value, slot, before *ir.Instr) *ir.Instr {
	store := surgery.Like(ir.NewInstr(ir.OpStore, ir.Void, v, slot), before)
	d.InsertBefore(store, before)
	return store
}

func (d demoter) load(slot, before *ir.Instr, name string) *ir.Instr {
	load := surgery.Like(ir.NewInstr(ir.OpLoad, slot.Elem, slot), before).WithName(name)
	d.InsertBefore(load, before)
	return load
}

// placeAfter returns the instruction before which a value first exists.
func (d demoter) placeAfter(in *ir.Instr) *ir.Instr {
	switch in.Op {
	case ir.OpPhi:
		return surgery.FirstPlace(in.Block())
	case ir.OpInvoke: // on the edge that is taken when it returns
		normal := in.Operand(len(in.Operands()) - 2).(*ir.Block)
		return d.SplitEdges(normal, []*ir.Block{in.Block()}, surgery.Suffixed(in, "returned"), normal).Terminator()
	}
	return in.Next()
}

func (d demoter) demoteValue(in *ir.Instr) {
	d.c.Step(d.Func, words.Say("demote %s", in))
	place := d.placeAfter(in)
	uses := slices.DeleteFunc(ir.SortedUses(in), func(u ir.Use) bool { return !isOutside(u) })
	slot := d.newSlot(in, "slot")
	made := []*ir.Instr{in, slot, d.store(in, slot, place)}
	// One load serves all the uses of an instruction. A phi's entry is loaded at the end of the block that it comes from.
	loads := map[*ir.Instr]*ir.Instr{}
	for _, u := range uses {
		before := u.User
		if before.Op == ir.OpPhi {
			before = u.Block().Terminator()
		}
		if loads[before] == nil {
			loads[before] = d.load(slot, before, surgery.Suffixed(in, "reload"))
			made = append(made, loads[before])
		}
		d.SetOperand(u.User, u.Index, loads[before])
	}
	d.c.Count(countValues, 1)
	d.c.Moved(pass.Move{
		Kind: "demote", What: words.Whole(in), From: in.Block(), Instrs: made,
		Why: words.Say("other blocks use it, so it is stored to a slot as soon as it is made, and they have %s", words.Count(len(loads), "load")),
	})
}

func (d demoter) demotePhi(phi *ir.Instr) {
	d.c.Step(d.Func, words.Say("demote the phi %s", phi))
	b := phi.Block()
	slot := d.newSlot(phi, "incoming")
	made := []*ir.Instr{phi, slot}
	var preds []*ir.Block
	stored := map[*ir.Block]bool{}
	for i := range phi.NumIncoming() {
		if from := phi.IncomingBlock(i); !stored[from] {
			stored[from] = true
			preds = append(preds, from)
			made = append(made, d.store(phi.IncomingValue(i), slot, from.Terminator()))
		}
	}
	load := d.load(slot, surgery.FirstPlace(b), "")
	d.Replace(phi, load)
	d.Rename(load, phi.Name())
	d.c.Count(countPhis, 1)
	d.c.Moved(pass.Move{
		Kind: "demote", What: words.Whole(phi), From: b, Instrs: append(made, load),
		Why: words.Say("each of %s now stores its value to a slot before it branches, and %s begins by loading it", preds, b),
	})
}

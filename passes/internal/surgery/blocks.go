package surgery

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// SplitEdges sends the edges from preds to b through a new block, which it puts before another.
// The new block gets a phi where the edges bring different values.
func (e *Editor) SplitEdges(b *ir.Block, preds []*ir.Block, name string, before *ir.Block) *ir.Block {
	entries := map[*ir.Instr][]int{}
	for _, p := range preds {
		for _, u := range Entries(p, b) {
			entries[u.User] = append(entries[u.User], u.Index)
		}
	}
	between := e.NewBlock(name, before)
	between.Origin = b.Origin
	e.Insert(Like(ir.NewBr(b), preds[0].Terminator()), between, nil)
	e.Redirect(preds, b, between)
	for phi := range b.Phis() {
		at := entries[phi]
		slices.Sort(at)
		var moved []ir.Value
		for _, i := range at {
			moved = append(moved, phi.Operand(i), phi.Operand(i+1))
		}
		if slices.ContainsFunc(at, func(i int) bool { return !ir.SameValue(phi.Operand(i), moved[0]) }) {
			e.SetOperand(phi, at[0], e.NewPhi(between, Suffixed(phi, "in"), phi, moved...))
		}
		e.SetOperand(phi, at[0]+1, between)
		for _, i := range slices.Backward(at[1:]) {
			e.RemoveEntry(phi, i)
		}
	}
	return between
}

// SplitLandingPad is SplitEdges for a block that starts with a landingpad. The groups must hold
// all its predecessors. Each gets a block with a copy of the pad, and b becomes an ordinary block.
func (e *Editor) SplitLandingPad(b *ir.Block, groups [][]*ir.Block, name string) []*ir.Block {
	pad := b.FirstNonPhi()
	var made []*ir.Block
	var entries []ir.Value
	for _, preds := range groups {
		between := e.SplitEdges(b, preds, name, b)
		copied := pad.Clone()
		e.InsertBefore(copied, between.Terminator())
		made = append(made, between)
		entries = append(entries, copied, between)
	}
	e.Replace(pad, e.NewPhi(b, Suffixed(pad, "any"), pad, entries...))
	return made
}

// SplitBefore moves in, which is not a phi, and what follows it to a new block after theirs.
// The old block is left without a terminator.
func (e *Editor) SplitBefore(in *ir.Instr, name string) *ir.Block {
	b := in.Block()
	rest := e.NewBlock(name, b.Next())
	rest.Origin = in.Origin
	for in != nil {
		next := in.Next()
		e.Move(in, rest, nil)
		in = next
	}
	e.Inherit(b, rest)
	return rest
}

// Inherit makes the phi entries for the edges from old name another block.
func (e *Editor) Inherit(old, heir *ir.Block) {
	for _, u := range Entries(old, nil) {
		e.SetOperand(u.User, u.Index+1, heir)
	}
}

// Merge appends b to pred, whose unconditional branch is the only edge into b.
func (e *Editor) Merge(pred, b *ir.Block) {
	for phi := range b.Phis() {
		e.Replace(phi, phi.IncomingValue(0))
	}
	e.Erase(pred.Terminator())
	for in := range b.Instrs() {
		e.Move(in, pred, nil)
	}
	e.Inherit(b, pred)
	e.EraseBlock(b)
}

// Delete removes blocks that no other block branches to. Those in pinned stay, with nothing but
// an unreachable in them. It returns the blocks that were not like that already.
func (e *Editor) Delete(blocks []*ir.Block, pinned map[*ir.Block]bool) []*ir.Block {
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(b *ir.Block) bool {
		return pinned[b] && b.First().Op == ir.OpUnreachable
	})
	for _, b := range blocks {
		for in := range b.Instrs() {
			if len(in.Uses()) > 0 {
				e.ReplaceUses(in, standIn(in.Type()))
			}
		}
		e.SetTerminator(b, Like(ir.NewInstr(ir.OpUnreachable, ir.Void), b.Terminator()))
	}
	for _, b := range blocks {
		if !pinned[b] {
			e.EraseBlock(b)
			continue
		}
		for b.First() != b.Last() {
			e.Erase(b.First())
		}
	}
	return blocks
}

// standIn returns a value for code that never runs.
func standIn(t *ir.Type) ir.Value {
	if t == ir.Token {
		return ir.Zero(t)
	}
	return ir.Poison(t)
}

// Unreachable returns, in text order, the blocks of f that no path from the entry leads to.
func Unreachable(f *ir.Func) []*ir.Block {
	seen := make([]bool, len(f.Blocks()))
	seen[0] = true
	for work := []*ir.Block{f.Entry()}; len(work) > 0; work = work[1:] {
		for s := range work[0].Succs() {
			if !seen[s.Index()] {
				seen[s.Index()] = true
				work = append(work, s)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(f.Blocks()), func(b *ir.Block) bool { return seen[b.Index()] })
}

// Pinned returns the blocks whose address is taken. They cannot be removed or bypassed.
func Pinned(m *ir.Module) map[*ir.Block]bool {
	pinned := map[*ir.Block]bool{}
	Mentions(m, func(_ ir.GlobalValue, v ir.Value) {
		if b, ok := v.(*ir.Block); ok {
			pinned[b] = true
		}
	})
	return pinned
}

// Mentions calls visit for each global, function and block address that a symbol's definition names.
func Mentions(m *ir.Module, visit func(user ir.GlobalValue, v ir.Value)) {
	for user := range m.Symbols() {
		MentionsIn(user, func(v ir.Value) { visit(user, v) })
	}
}

// MentionsIn is [Mentions] for one symbol.
func MentionsIn(user ir.GlobalValue, visit func(v ir.Value)) {
	var walk func(v ir.Value)
	walk = func(v ir.Value) {
		switch v := v.(type) {
		case *ir.Const:
			for _, part := range v.Parts() {
				walk(part)
			}
		case ir.GlobalValue, *ir.Block:
			visit(v)
		}
	}
	switch user := user.(type) {
	case *ir.Global:
		walk(user.Init)
	case *ir.Func:
		walk(user.Personality)
		walk(user.Prefix)
		walk(user.Prologue)
		for in := range user.Instrs() {
			for _, v := range in.Operands() {
				switch v.(type) {
				case *ir.Instr, *ir.Param, *ir.Block: // a branch to a block does not take its address
				default:
					walk(v)
				}
			}
		}
	}
}

// CanCopy reports whether a second copy of an instruction may be put on another path.
func CanCopy(in *ir.Instr) bool {
	if !in.IsCall() {
		return !in.IsPad()
	}
	return !analysis.CallHas(in, "noduplicate") && !analysis.CallHas(in, "convergent") && !analysis.ReturnsTwice(in) &&
		in.Type() != ir.Token && !in.CallsIntrinsic("llvm.experimental.noalias.scope.decl")
}

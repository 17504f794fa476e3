// Package surgery changes blocks and edges and keeps the phis in step.
//
// Nothing here asks for a block's position in the text, which takes time in proportion to the
// function after each new block. So a pass can make many such changes in linear time.
package surgery

import (
	"cmp"
	"slices"

	"irlab/internal/ir"
)

// An Editor changes the graph of one function. New blocks must come from it.
type Editor struct {
	*ir.Journal
	Func *ir.Func

	rank map[*ir.Block]int // text order at the start, then order of making
}

// New returns an Editor for f.
func New(j *ir.Journal, f *ir.Func) *Editor {
	e := &Editor{j, f, make(map[*ir.Block]int, len(f.Blocks()))}
	for i, b := range f.Blocks() {
		e.rank[b] = i
	}
	return e
}

// Name makes a name for something that derives from v: "loop.exit", or "exit" if v has no name.
// A long name is cut, since LLVM refuses local names past 1024 bytes.
func Name(v ir.Named, role string) string {
	const longest = 64
	name := v.Name()
	if g, ok := v.(ir.GlobalValue); name == "" || ok && g.Sym().IsNumbered() {
		return role
	}
	return name[:min(len(name), longest)] + "." + role
}

// Suffixed is like Name, but what derives from an unnamed value has no name either.
func Suffixed(v ir.Local, role string) string {
	if v.Name() == "" {
		return ""
	}
	return Name(v, role)
}

// NewBlock inserts an empty block before another or, if before is nil, at the end.
func (e *Editor) NewBlock(name string, before *ir.Block) *ir.Block {
	b := ir.NewBlock(e.Func.FreshName(name)) // so that it keeps this name when the edit is undone
	e.InsertBlock(b, e.Func, before)
	e.rank[b] = len(e.rank)
	return b
}

// Preds returns b's predecessors, once each, in an order that does not depend on past undos.
func (e *Editor) Preds(b *ir.Block) []*ir.Block {
	var preds []*ir.Block
	for _, u := range b.Uses() {
		if u.User.IsTerminator() {
			preds = append(preds, u.User.Block())
		}
	}
	e.Sort(preds)
	return slices.Compact(preds)
}

// Sort puts blocks in the order of Preds.
func (e *Editor) Sort(blocks []*ir.Block) {
	slices.SortFunc(blocks, func(a, b *ir.Block) int { return e.rank[a] - e.rank[b] })
}

// SoleEdge counts the edges into b as 0, 1 or 2 for more, and returns the source if there is one.
func SoleEdge(b *ir.Block) (pred *ir.Block, edges int) {
	for _, u := range b.Uses() {
		if u.User.IsTerminator() {
			if pred != nil {
				return nil, 2
			}
			pred = u.User.Block()
			edges = 1
		}
	}
	return pred, edges
}

// Goto returns where b goes if it ends in an unconditional branch, and otherwise nil.
func Goto(b *ir.Block) *ir.Block {
	if end := b.Terminator(); end.Op == ir.OpBr && !end.IsCondBr() {
		return end.Operand(0).(*ir.Block)
	}
	return nil
}

// Like gives a new instruction the origin and source line of the one that it stands for.
func Like(in, model *ir.Instr) *ir.Instr {
	in.Origin = model.Origin
	in.Loc = model.Loc
	return in
}

// NewPhi inserts a phi after those that b has.
func (e *Editor) NewPhi(b *ir.Block, name string, model *ir.Instr, entries ...ir.Value) *ir.Instr {
	phi := ir.NewInstr(ir.OpPhi, model.Type(), entries...).WithName(name)
	phi.Origin = model.Origin
	e.Insert(phi, b, b.FirstNonPhi())
	return phi
}

// Replace points the uses of in at v, and erases it. If v is in itself, as it can be in
// unreachable code, they get poison.
func (e *Editor) Replace(in *ir.Instr, v ir.Value) {
	if v == ir.Value(in) {
		v = ir.Poison(in.Type())
	}
	e.ReplaceUses(in, v)
	e.Erase(in)
}

// CanRedirect reports whether the edges that leave b can be pointed at other blocks.
func CanRedirect(b *ir.Block) bool {
	op := b.Terminator().Op
	return op == ir.OpBr || op == ir.OpSwitch || op == ir.OpInvoke
}

// Redirect points every edge from one of preds to old at another block. It leaves the phis alone.
func (e *Editor) Redirect(preds []*ir.Block, old, to *ir.Block) {
	for _, p := range preds {
		end := p.Terminator()
		if len(old.Uses()) < len(end.Operands()) { // spare a long switch
			for _, u := range slices.Clone(old.Uses()) {
				if u.User == end {
					e.SetOperand(end, u.Index, to)
				}
			}
			continue
		}
		for i, v := range end.Operands() {
			if v == ir.Value(old) {
				e.SetOperand(end, i, to)
			}
		}
	}
}

// Entries returns the phi entries for the edges from b to succ or, if succ is nil, to anywhere.
// Index is that of the entry's value. Those of one phi come last first; the phis are in no order.
func Entries(b, succ *ir.Block) []ir.Use {
	var entries []ir.Use
	for _, u := range b.Uses() {
		if u.User.Op == ir.OpPhi && (succ == nil || u.User.Block() == succ) {
			entries = append(entries, ir.Use{User: u.User, Index: u.Index - 1})
		}
	}
	slices.SortFunc(entries, func(x, y ir.Use) int { return cmp.Compare(y.Index, x.Index) })
	return entries
}

// shortPhi is how many operands a phi may have and still keep its order when it loses an entry.
const shortPhi = 64

// RemoveEntry removes the entry whose value is operand i. A phi with none left is erased.
func (e *Editor) RemoveEntry(phi *ir.Instr, i int) {
	if last := len(phi.Operands()) - 2; last-i > shortPhi {
		e.SetOperand(phi, i, phi.Operand(last))
		e.SetOperand(phi, i+1, phi.Operand(last+1))
		i = last
	}
	e.RemoveOperands(phi, i, 2)
	if phi.NumIncoming() == 0 {
		e.Replace(phi, phi)
	}
}

// SetTerminator ends b with another terminator, whose edges are some of the old one's.
func (e *Editor) SetTerminator(b *ir.Block, end *ir.Instr) {
	old := b.Terminator()
	lost := map[*ir.Block]int{}
	for s := range old.Succs() {
		lost[s]++
	}
	for s := range end.Succs() {
		lost[s]--
	}
	removed := map[*ir.Instr]int{}
	for _, u := range Entries(b, nil) {
		if removed[u.User] < lost[u.User.Block()] {
			removed[u.User]++
			e.RemoveEntry(u.User, u.Index)
		}
	}
	e.Erase(old)
	e.Insert(end, b, nil)
}

// Jump ends b with a branch to one of its successors, and drops its other edges. A loop's description
// goes too, since the edge that is left may be another loop's back edge.
func (e *Editor) Jump(b, to *ir.Block) { e.SetTerminator(b, Like(ir.NewBr(to), b.Terminator())) }

// Taken returns the successor that a branch or switch goes to when its condition is the constant
// cond, or nil if that is not an integer.
func Taken(end *ir.Instr, cond ir.Value) *ir.Block {
	c, ok := cond.(*ir.Const)
	if !ok || c.Kind != ir.ConstInt {
		return nil
	}
	operands := end.Operands()
	switch {
	case end.IsCondBr() && c.IsZero():
		return operands[2].(*ir.Block)
	case end.IsCondBr():
		return operands[1].(*ir.Block)
	case end.Op != ir.OpSwitch:
		return nil
	}
	for i := 2; i < len(operands); i += 2 {
		if ir.SameValue(operands[i], c) {
			return operands[i+1].(*ir.Block)
		}
	}
	return operands[1].(*ir.Block)
}

// FirstPlace returns the first instruction of b that another may be put before: the one after its
// phis and its exception pad. It is nil for a catchswitch, which fills its block.
func FirstPlace(b *ir.Block) *ir.Instr {
	in := b.FirstNonPhi()
	if in.IsPad() {
		return in.Next()
	}
	return in
}

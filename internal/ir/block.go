package ir

import (
	"iter"
	"slices"

	"irlab/internal/base/diag"
)

// A Block is a basic block. Its uses are the branches and phis that name it.
type Block struct {
	local
	Origin diag.Pos

	fn          *Func
	prev, next  *Block
	first, last *Instr
	index       int // valid while the function's list of blocks is
}

// NewBlock returns an empty block that is in no function; name may be "".
func NewBlock(name string) *Block { return &Block{local: local{name: name}} }

// Type returns the label type.
func (b *Block) Type() *Type { return Label }

// Func returns the function that holds b, or nil.
func (b *Block) Func() *Func { return b.fn }

// Next returns the block that follows b in the text, or nil.
func (b *Block) Next() *Block { return b.next }

// Prev returns the block that precedes b in the text, or nil.
func (b *Block) Prev() *Block { return b.prev }

// Index returns b's position in Func.Blocks, for side tables. It changes when blocks are added,
// moved or removed, and the first call after that takes time in proportion to the function.
func (b *Block) Index() int {
	b.fn.Blocks()
	return b.index
}

// First returns the first instruction, or nil.
func (b *Block) First() *Instr { return b.first }

// Last returns the last instruction, or nil.
func (b *Block) Last() *Instr { return b.last }

// Terminator returns the last instruction if it is a terminator, or nil.
func (b *Block) Terminator() *Instr {
	if b.last != nil && b.last.IsTerminator() {
		return b.last
	}
	return nil
}

// Instrs yields the instructions, debug records included. The loop may move or remove the one
// that it was just given.
func (b *Block) Instrs() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) {
		for in := b.first; in != nil; {
			next := in.next
			if !yield(in) {
				return
			}
			in = next
		}
	}
}

// Phis yields the phis at the top of b, on the same terms as Instrs.
func (b *Block) Phis() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) {
		for in := range b.Instrs() {
			if in.Op != OpPhi || !yield(in) {
				return
			}
		}
	}
}

// FirstNonPhi returns the first instruction that is not a phi, or nil.
func (b *Block) FirstNonPhi() *Instr {
	in := b.first
	for in != nil && in.Op == OpPhi {
		in = in.next
	}
	return in
}

// Succs yields the successors, once for each edge. A block with no terminator has none.
func (b *Block) Succs() iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		if b.last != nil {
			b.last.Succs()(yield)
		}
	}
}

// Preds returns the predecessors in text order, once for each edge.
func (b *Block) Preds() []*Block {
	var preds []*Block
	for _, u := range b.uses {
		if from := u.User.block; from.Terminator() == u.User && from.fn == b.fn {
			preds = append(preds, from)
		}
	}
	slices.SortFunc(preds, func(x, y *Block) int { return x.Index() - y.Index() })
	return preds
}

// Append adds an instruction to a block that is still being made.
func (b *Block) Append(in *Instr) { b.insert(in, nil) }

// Instructions are ordered by numbers with wide gaps, so that an insertion seldom renumbers a block.
const (
	orderGap  = 1 << 32
	orderStep = 1 << 12
)

func (b *Block) insert(in, before *Instr) {
	in.block = b
	in.next = before
	in.prev = b.last
	if before != nil {
		in.prev, before.prev = before.prev, in
	} else {
		b.last = in
	}
	if in.prev != nil {
		in.prev.next = in
	} else {
		b.first = in
	}
	b.place(in)
	in.linkOperands()
	if b.fn != nil {
		b.fn.enter(in)
		b.fn.touch(in.next == nil)
	}
}

// place gives in a number between its neighbours'.
func (b *Block) place(in *Instr) {
	switch {
	case in.prev == nil && in.next == nil:
		in.order = 0
	case in.next == nil:
		in.order = in.prev.order + orderGap
	case in.prev == nil:
		in.order = in.next.order - orderGap
	case in.next.order-in.prev.order > 1:
		// Runs of insertions go before one fixed instruction, so most of the gap stays on that side.
		in.order = in.prev.order + min((in.next.order-in.prev.order)/2, orderStep)
	default:
		order := int64(0)
		for each := b.first; each != nil; each = each.next {
			each.order = order
			order += orderGap
		}
	}
}

func (b *Block) remove(in *Instr) {
	if b.fn != nil {
		b.fn.leave(in)
		b.fn.touch(in.next == nil)
	}
	in.unlinkOperands()
	if in.prev != nil {
		in.prev.next = in.next
	} else {
		b.first = in.next
	}
	if in.next != nil {
		in.next.prev = in.prev
	} else {
		b.last = in.prev
	}
	in.block = nil
	in.prev = nil
	in.next = nil
}

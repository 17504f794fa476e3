package ir

import (
	"cmp"
	"slices"

	"irlab/internal/base/diag"
)

// An Instr is an instruction, or the body of a constant expression.
type Instr struct {
	local
	Props
	Op Opcode
	// Origin is where the instruction was read or typed. One made by a pass has the origin of the
	// instruction that it stands for.
	Origin diag.Pos

	typ        *Type
	operands   []Value
	useIndex   []int32 // where each operand's Use is in its value's list; nil while in no block
	block      *Block
	prev, next *Instr
	order      int64 // increases along the block
}

// Props are the parts of an instruction that [Journal.SetProps] changes together.
type Props struct {
	Flags    Flags
	Pred     Predicate // icmp, fcmp
	Ordering Ordering  // load, store, fence, atomicrmw; cmpxchg on success
	Align    uint64    // 0 if not written
	Elem     *Type     // alloca, getelementptr and calls; see the opcodes
	Loc      *Node     // the !dbg attachment
	Meta     Attachments
	Extra    *Extra // nil if empty; shared between copies, so replaced and never changed
}

// Extra holds what few instructions have.
type Extra struct {
	Attrs           CallAttrs
	Bundles         []Bundle
	NumIndirect     int // callbr: how many indirect destinations
	Indices         []uint64
	RMW             string // atomicrmw: add, xchg, ...
	FailureOrdering Ordering
	SyncScope       string
	InRange         string // a constant getelementptr: what is in inrange(...)
	InRangeOperand  int    // the operand that the older form of inrange marks, or 0
	Debug           *DebugRecord
}

// A Bundle is an operand bundle of a call. Its Count operands follow those of the one before.
type Bundle struct {
	Tag   string
	Count int
}

// NewInstr returns an instruction that is in no block, with a result of type t, which may be Void.
// It keeps the slice of operands.
func NewInstr(op Opcode, t *Type, operands ...Value) *Instr {
	return &Instr{Op: op, typ: t, operands: operands}
}

// NewBr returns an unconditional branch.
func NewBr(dest *Block) *Instr { return NewInstr(OpBr, Void, dest) }

// WithName names an instruction that is in no block yet, and returns it.
func (in *Instr) WithName(name string) *Instr {
	in.name = name
	return in
}

// Clone returns a copy of in, name and origin included, that is in no block. With no operands
// given it has the same as in.
func (in *Instr) Clone(operands ...Value) *Instr {
	if operands == nil {
		operands = slices.Clone(in.operands)
	}
	return &Instr{local: local{name: in.name}, Props: in.Props, Op: in.Op, Origin: in.Origin, typ: in.typ, operands: operands}
}

// Type returns the type of the result.
func (in *Instr) Type() *Type { return in.typ }

// Block returns the block that holds in, or nil.
func (in *Instr) Block() *Block { return in.block }

// Func returns the function that holds in, or nil.
func (in *Instr) Func() *Func {
	if in.block == nil {
		return nil
	}
	return in.block.fn
}

// Next returns the following instruction of the block, or nil.
func (in *Instr) Next() *Instr { return in.next }

// Prev returns the preceding instruction of the block, or nil.
func (in *Instr) Prev() *Instr { return in.prev }

// Operands returns the operands, in the order given at the opcode. The slice must not be changed.
func (in *Instr) Operands() []Value { return in.operands }

// Operand returns operand i.
func (in *Instr) Operand(i int) Value { return in.operands[i] }

// More returns a copy of what Extra points to, or an empty Extra.
func (p *Props) More() Extra {
	if p.Extra == nil {
		return Extra{}
	}
	return *p.Extra
}

// Before reports whether in comes before other, which is in the same block.
func (in *Instr) Before(other *Instr) bool { return in.order < other.order }

// CompareInstrs orders two instructions of one function as the text does.
func CompareInstrs(a, b *Instr) int {
	if a.block != b.block {
		return a.block.Index() - b.block.Index()
	}
	return cmp.Compare(a.order, b.order)
}

// SameOperation reports whether in and other would be the same instruction given the same operands.
// Names, locations and metadata do not count; flags do.
func (in *Instr) SameOperation(other *Instr) bool {
	if in.Op != other.Op || in.typ != other.typ || in.Flags != other.Flags || in.Pred != other.Pred ||
		in.Ordering != other.Ordering || in.Align != other.Align || in.Elem != other.Elem {
		return false
	}
	if in.Extra == other.Extra {
		return true
	}
	a, b := in.More(), other.More()
	return a.Attrs.equal(&b.Attrs) && slices.Equal(a.Bundles, b.Bundles) && a.NumIndirect == b.NumIndirect &&
		slices.Equal(a.Indices, b.Indices) && a.RMW == b.RMW && a.FailureOrdering == b.FailureOrdering &&
		a.SyncScope == b.SyncScope && a.InRange == b.InRange && a.InRangeOperand == b.InRangeOperand && a.Debug == b.Debug
}

// linkOperands enters in's operands in their use lists.
func (in *Instr) linkOperands() {
	in.useIndex = make([]int32, len(in.operands))
	for i := range in.operands {
		in.link(i)
	}
}

func (in *Instr) unlinkOperands() {
	for i := range in.operands {
		in.unlink(i)
	}
	in.useIndex = nil
}

func (in *Instr) link(i int) {
	if v, ok := in.operands[i].(Local); ok {
		list := v.base().listFor(in)
		in.useIndex[i] = int32(len(*list))
		*list = append(*list, Use{in, i})
	}
}

// unlink fills the gap with the list's last use, so it takes constant time.
func (in *Instr) unlink(i int) {
	if v, ok := in.operands[i].(Local); ok {
		list := v.base().listFor(in)
		at, end := in.useIndex[i], len(*list)-1
		last := (*list)[end]
		(*list)[at], last.User.useIndex[last.Index] = last, at
		*list = (*list)[:end]
	}
}

func (in *Instr) setOperand(i int, v Value) {
	if in.block == nil {
		in.operands[i] = v
		return
	}
	in.unlink(i)
	in.operands[i] = v
	in.link(i)
}

// setTail replaces the operands from index from on, and returns those that were there.
func (in *Instr) setTail(from int, tail []Value) []Value {
	old := slices.Clone(in.operands[from:])
	if in.block == nil {
		in.operands = append(slices.Clip(in.operands[:from]), tail...)
		return old
	}
	for i := from; i < len(in.operands); i++ {
		in.unlink(i)
	}
	if cap(in.useIndex) != cap(in.operands) {
		in.operands = slices.Clip(in.operands) // the spare room may be someone else's
	}
	in.operands = append(in.operands[:from], tail...)
	if cap(in.useIndex) != cap(in.operands) {
		in.useIndex = append(make([]int32, 0, cap(in.operands)), in.useIndex[:from]...)
	}
	in.useIndex = in.useIndex[:len(in.operands)]
	for i := from; i < len(in.operands); i++ {
		in.link(i)
	}
	return old
}

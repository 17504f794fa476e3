package lower

import (
	"encoding/binary"

	"irlab/internal/ir"
)

// MaxObject is the size of the largest variable that can be lowered.
const MaxObject = 1 << 32

// Data is the first contents of a variable.
type Data struct {
	Size, Align uint64
	Bytes       []byte // the first bytes; the rest, up to Size, are zero
	Relocs      []Reloc
	Holes       []Hole
	// Fail is set if the initialiser could not be lowered, which is an error when the variable is used.
	Fail *Failure
}

// A Hole is a part of an initialiser that is undef or poison. Its bytes are zero.
type Hole struct {
	Offset, Size uint64
	Poison       bool
	// Padding says that the hole is undef bytes in a struct. That is how clang before version 20
	// writes padding and the rest of a union, both of which C promises to be zero.
	Padding bool
}

// A Reloc says that the pointer at Offset is the address of Symbol plus Addend.
type Reloc struct {
	Offset uint64
	Symbol *Symbol
	Addend uint64
}

// Size returns the size of a defined variable's type without lowering it, or 0 if that has none.
func (p *Program) Size(s *Symbol) (size uint64) {
	var err *Failure
	defer catch(&err)
	return p.size(s.IR.(*ir.Global).ValueType)
}

// Data lowers a defined variable, once.
func (p *Program) Data(s *Symbol) *Data {
	if s.data == nil {
		s.data = &Data{Align: 1}
		w := dataWriter{lowerer: lowerer{Program: p, fn: &Func{}, inData: true}, Data: s.data, self: s}
		s.data.Fail = attempt(w.variable)
	}
	return s.data
}

type dataWriter struct {
	lowerer
	*Data
	self *Symbol
}

func (w *dataWriter) variable() {
	g := w.self.IR.(*ir.Global)
	size := w.size(g.ValueType)
	if size > MaxObject {
		panic(unsupported("%s takes %d bytes, and the limit for one object is %d", ir.Ref(g), size, uint64(MaxObject)))
	}
	if g.Init.Type() != g.ValueType {
		panic(invalid("the initialiser of %s is not of type %s", ir.Ref(g), g.ValueType))
	}
	w.Size = size
	w.Align = max(g.Align, w.Layout.Align(g.ValueType))
	w.write(0, g.Init, false)
}

func (w *dataWriter) write(offset uint64, v ir.Value, inStruct bool) {
	c, _ := v.(*ir.Const)
	switch t := v.Type(); {
	case c == nil:
	case c.Kind == ir.ConstZero:
		return
	case c.Kind == ir.ConstUndef || c.Kind == ir.ConstPoison:
		isBytes := t == ir.I8 || t.Kind == ir.ArrayKind && t.Elem == ir.I8
		poison := c.Kind == ir.ConstPoison
		w.Holes = append(w.Holes, Hole{offset, w.Layout.StoreSize(t), poison, inStruct && isBytes && !poison})
		return
	case c.Kind == ir.ConstString:
		copy(w.span(offset, uint64(len(c.Text))), c.Text)
		return
	case c.Kind == ir.ConstAggregate && t.IsAggregate():
		for i, member := range c.Elems {
			expect(member.Type() == t.Member(uint64(i)))
			w.write(offset+w.memberOffset(t, uint64(i)), member, t.Kind == ir.StructKind)
		}
		return
	case c.Kind == ir.ConstInt && c.Big == nil && t.IsInt():
		w.scalar(offset, Value{Kind: Constant, Type: t, Bits: c.Lo})
		return
	case c.Kind == ir.ConstExpr && w.relative(offset, c.Expr):
		return
	}
	w.spent -= allowanceEach
	w.folding++
	parts, values := w.inMemory(v.Type(), w.values(v))
	w.folding--
	for i, part := range parts {
		w.scalar(offset+part.Offset, values[i])
	}
}

func (w *dataWriter) scalar(offset uint64, v Value) {
	switch v.Kind {
	case InReg:
		panic(unsupported("the initialiser of %s computes with an address in a way that is not supported", ir.Ref(w.self.IR)))
	case Undef, Poison:
		w.Holes = append(w.Holes, Hole{Offset: offset, Size: Bytes(v.Type), Poison: v.Kind == Poison})
	case Address:
		w.Relocs = append(w.Relocs, Reloc{offset, v.Symbol, v.Bits})
	case Constant:
		b := w.span(offset, Bytes(v.Type))
		var word [8]byte
		for i := range Words(v.Type) {
			binary.LittleEndian.PutUint64(word[:], v.Word(i))
			copy(b[8*i:], word[:])
		}
	}
}

func (w *dataWriter) span(offset, n uint64) []byte {
	if have := uint64(len(w.Bytes)); have < offset+n {
		w.Bytes = append(w.Bytes, make([]byte, offset+n-have)...)
	}
	return w.Bytes[offset : offset+n]
}

// relative handles an entry of a table for llvm.load.relative: the distance from the table to
// another symbol, in 32 bits. No engine promises that symbols lie so close together. So the entry
// gives the distance to a whole pointer added after the table, which the intrinsic then loads.
func (w *dataWriter) relative(offset uint64, e *ir.Instr) bool {
	if e.Op != ir.OpTrunc || e.Type() != ir.I32 || w.Module.Func("llvm.load.relative.i32") == nil && w.Module.Func("llvm.load.relative.i64") == nil {
		return false
	}
	sub := ir.AsOperation(e.Operand(0))
	if sub == nil || sub.Op != ir.OpSub {
		return false
	}
	to, from := w.value(sub.Operand(0)), w.value(sub.Operand(1))
	if to.Kind != Address || from.Kind != Address || from.Symbol != w.self {
		return false
	}
	at := ir.AlignUp(w.Size, 8)
	w.Size = at + 8
	w.scalar(at, to)
	w.scalar(offset, Const(ir.I32, at-from.Bits))
	return true
}

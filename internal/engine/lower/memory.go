package lower

import (
	"math/bits"

	"irlab/internal/ir"
	"irlab/internal/sem"
)

func (l *lowerer) alloca(in *ir.Instr) []Value {
	size, align := l.size(in.Elem), max(in.Align, l.Layout.Align(in.Elem))
	count := Const(ir.I64, 1)
	if len(in.Operands()) > 0 {
		count = l.resize(ZExt, ir.I64, l.value(in.Operand(0)))
	}
	if count.Kind != Constant {
		// A product that wraps must stay too large.
		each := Const(ir.I64, size)
		tooLarge := l.emit(Op{Code: UMulOverflows}, ir.I1, count, each)
		return l.list(l.emit(Op{Code: Alloca, N: align}, ir.Ptr, l.choose(tooLarge, Const(ir.I64, ir.TooLarge), l.op(Mul, count, each))))
	}
	high, total := bits.Mul64(size, count.Bits)
	if high != 0 || total > MaxObject {
		panic(unsupported("this alloca is larger than the limit for one object, %d bytes", uint64(MaxObject)))
	}
	switch {
	case in.Block() != l.fn.IR.Entry():
		return l.list(l.emit(Op{Code: Alloca, N: align}, ir.Ptr, Const(ir.I64, total)))
	case l.options.Promote && count.Bits == 1 && l.isPromotable(in):
		l.promote(in)
		return nil
	}
	return l.list(l.local(total, align))
}

// alignment returns what the instruction in hand promises of the address at which it accesses a t.
func (l *lowerer) alignment(t *ir.Type) uint64 {
	switch {
	case l.at.Align != 0:
		return l.at.Align
	case l.at.Op == ir.OpLoad || l.at.Op == ir.OpStore:
		return l.Layout.Align(t)
	case l.at.Op == ir.OpCmpXchg || l.at.Op == ir.OpAtomicRMW:
		size := l.Layout.StoreSize(t)
		return size & -size
	}
	return 1
}

func (l *lowerer) load(t *ir.Type, address ir.Value) []Value {
	if r, ok := l.variables[address]; ok {
		return l.list(l.op(Move, l.variable(r)))
	}
	l.split(t)
	return l.loadFrom(t, l.pointer(address), l.alignment(t))
}

// access returns a Load or a Store of one part of a value. The first part answers for the alignment of all.
func (l *lowerer) access(code Code, part Part, align uint64) Op {
	op := Op{Code: code, Flags: l.at.Flags & ir.FlagVolatile}
	if part.Offset == 0 && l.options.Checks {
		op.N = align
	}
	return op
}

func (l *lowerer) loadFrom(t *ir.Type, address Value, align uint64) []Value {
	parts := l.memoryParts(t)
	values := l.each(len(parts), func(i int) Value {
		return l.emit(l.access(Load, parts[i], align), parts[i].Type, l.offset(address, parts[i].Offset))
	})
	scalars := l.split(t)
	if len(scalars) != len(values) {
		return l.reinterpret(values, scalars)
	}
	for i, part := range scalars {
		if l.isNarrowed(part.Type) {
			values[i] = l.pointerTo(values[i])
		}
	}
	return values
}

func (l *lowerer) store(t *ir.Type, values []Value, address ir.Value) {
	if r, ok := l.variables[address]; ok {
		op := l.effect(Move, values[0])
		op.Dst = r
		op.Type = values[0].Type
		return
	}
	l.storeTo(t, values, l.pointer(address), l.alignment(t))
}

func (l *lowerer) storeTo(t *ir.Type, values []Value, address Value, align uint64) {
	parts, values := l.inMemory(t, values)
	for i, part := range parts {
		access := l.access(Store, part, align)
		op := l.effect(Store, l.offset(address, part.Offset), values[i])
		op.Flags = access.Flags
		op.N = access.N
	}
}

func (l *lowerer) cmpXchg(in *ir.Instr) []Value {
	t := in.Operand(1).Type()
	old := l.load(t, in.Operand(0))[0]
	same := l.compare(ir.IntEQ, old, l.value(in.Operand(1)))
	l.store(t, l.list(l.choose(same, l.typed(in.Operand(2), t)[0], old)), in.Operand(0))
	return l.list(old, same)
}

func (l *lowerer) atomicRMW(in *ir.Instr) []Value {
	old := l.load(in.Type(), in.Operand(0))
	update := sem.OfUpdate(in)
	if update == nil {
		panic(unsupported("atomicrmw %s is not supported", in.More().RMW))
	}
	l.store(in.Type(), l.apply(update, old, l.typed(in.Operand(1), in.Type())), in.Operand(0))
	return old
}

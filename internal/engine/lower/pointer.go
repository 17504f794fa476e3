package lower

import (
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// addressOf returns a pointer as an integer of the target's width.
func (l *lowerer) addressOf(pointer Value) Value {
	switch {
	case !l.Target.IsNarrow():
		return l.convert(Bitcast, ir.I64, pointer)
	case pointer.Kind == Constant:
		return Const(ir.I32, pointer.Bits)
	case pointer.Kind != InReg && l.inData:
		pointer.Type = ir.I32
		return pointer
	}
	return l.emitNow(Op{Code: Narrow}, ir.I32, pointer)
}

// pointerTo is inttoptr.
func (l *lowerer) pointerTo(address Value) Value {
	if !l.Target.IsNarrow() {
		return l.convert(Bitcast, ir.Ptr, l.resize(ZExt, ir.I64, address))
	}
	address = l.resize(ZExt, ir.I32, address)
	if address.Kind != InReg {
		address.Type = ir.Ptr
		return address
	}
	return l.emitNow(Op{Code: Widen}, ir.Ptr, address)
}

// isNarrowed reports whether a scalar of type t is kept in memory as an i32, though its register is wider.
func (l *lowerer) isNarrowed(t *ir.Type) bool { return t.IsPtr() && l.Target.IsNarrow() }

// offset returns an address plus a constant.
func (l *lowerer) offset(address Value, by uint64) Value {
	switch {
	case by == 0:
	case address.Kind == Address || address.Kind == Constant:
		address.Bits += by
	default:
		return l.emit(Op{Code: Index, N: 1}, ir.Ptr, address, Const(ir.I64, by))
	}
	return address
}

// A step is what one index of a getelementptr adds: scale bytes, times each lane of index.
type step struct {
	index []Value
	scale uint64
}

func (l *lowerer) gep(in *ir.Instr) []Value {
	if !in.Operand(0).Type().Scalar().IsPtr() || ir.IndexedType(in.Elem, in.Operands()[1:]) == nil {
		panic(invalid("the indices of this getelementptr lead nowhere"))
	}
	l.size(in.Elem)
	base := l.values(in.Operand(0))
	steps := l.steps(in)
	// An initialiser cannot run code, so there the flags go unchecked.
	checked := l.options.Checks && in.Flags != 0 && l.fn.IR != nil
	return l.each(len(l.split(in.Type())), func(i int) Value {
		switch {
		case l.Target.IsNarrow() && l.folding == 0 && !in.Flags.Has(ir.FlagInBounds):
			return l.narrowSteps(lane(base, i), steps, i)
		case checked:
			return l.checkedSteps(lane(base, i), steps, i, in.Flags)
		}
		return l.plainSteps(lane(base, i), steps, i)
	})
}

// narrowSteps adds the steps in 32 bits, where they may wrap around.
func (l *lowerer) narrowSteps(pointer Value, steps []step, i int) Value {
	address := l.addressOf(pointer)
	for _, s := range steps {
		index := lane(s.index, i)
		if index.Kind == Constant {
			address = l.op(Add, address, Const(ir.I32, signedWord(index)*s.scale))
		} else {
			address = l.op(Add, address, l.op(Mul, l.resize(SExt, ir.I32, index), Const(ir.I32, s.scale)))
		}
	}
	return l.pointerTo(address)
}

func (l *lowerer) steps(gep *ir.Instr) []step {
	steps := make([]step, 0, len(gep.Operands())-1)
	t := gep.Elem
	for i, index := range gep.Operands()[1:] {
		expect(index.Type().Scalar().IsInt())
		outer, field := t, 0
		if i > 0 {
			t, field = ir.StepInto(outer, index)
		}
		if i > 0 && outer.Kind == ir.StructKind {
			steps = append(steps, step{l.list(Const(ir.I64, l.Layout.Struct(outer).Offsets[field])), 1})
		} else {
			steps = append(steps, step{l.values(l.beforeWidening(index)), l.Layout.Stride(outer, t)})
		}
	}
	return steps
}

// beforeWidening returns what an index was sign-extended from, since an Index can do that itself.
// It saves an interpreter one operation in most of C's array accesses.
func (l *lowerer) beforeWidening(index ir.Value) ir.Value {
	sext, ok := index.(*ir.Instr)
	if ok && sext.Op == ir.OpSExt && l.isInterpreted() && l.locals[sext] != nil && sext.Block() == l.block.IR {
		return sext.Operand(0)
	}
	return index
}

// plainSteps adds the steps in any order, with all the constants as one.
func (l *lowerer) plainSteps(address Value, steps []step, i int) Value {
	var constant uint64
	for _, s := range steps {
		if index := lane(s.index, i); index.Kind == Constant {
			constant += signedWord(index) * s.scale
		}
	}
	address = l.offset(address, constant)
	for _, s := range steps {
		index := lane(s.index, i)
		if index.Kind == Constant {
			continue
		}
		if Bits(index.Type) > 64 {
			index = l.resize(Trunc, ir.I64, index)
		}
		address = l.emit(Op{Code: Index, N: s.scale}, ir.Ptr, address, index)
	}
	return address
}

// signedWord returns a constant, sign-extended or cut to 64 bits.
func signedWord(v Value) uint64 {
	return sem.Uint(min(Bits(v.Type), 64), v.Bits).SignExtend(64).Word(0)
}

// checkedSteps adds the steps in order, each with the flags, since the flags hold at every step.
// Small constants in a row go as one: if their sum stays in bounds, so does each part of it.
func (l *lowerer) checkedSteps(address Value, steps []step, i int, flags ir.Flags) Value {
	const small = 1 << 31
	var constant uint64
	for _, s := range steps {
		index := lane(s.index, i)
		if index.Kind == Constant && Words(index.Type) == 1 && signedWord(index) < small && s.scale < small && s.scale > 0 && constant < small {
			constant += index.Bits * s.scale
			continue
		}
		address = l.checkedOffset(address, constant, flags)
		constant = 0
		address = l.emitNow(Op{Code: Index, N: s.scale, Flags: flags}, ir.Ptr, address, index)
	}
	return l.checkedOffset(address, constant, flags)
}

// checkedOffset adds a constant. Within a global variable, no flag can be broken.
func (l *lowerer) checkedOffset(address Value, by uint64, flags ir.Flags) Value {
	if by == 0 || address.Kind == Address && l.staysInside(address, by) {
		return l.offset(address, by)
	}
	return l.emitNow(Op{Code: Index, N: 1, Flags: flags}, ir.Ptr, address, Const(ir.I64, by))
}

// staysInside is true too of a variable that is defined elsewhere, whose size is not known.
func (l *lowerer) staysInside(address Value, by uint64) bool {
	s := address.Symbol
	if s.IsFunc || !s.Defined {
		return !s.Weak
	}
	size := l.Size(s)
	return address.Bits <= size && by <= size-address.Bits
}

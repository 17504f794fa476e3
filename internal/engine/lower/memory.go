package lower

import (
	"math/bits"

	"irlab/internal/ir"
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
	case l.options.Promote && count.Bits == 1 && isPromotable(in):
		l.promote(in)
		return nil
	}
	return l.list(l.local(total, align))
}

func (l *lowerer) load(t *ir.Type, address ir.Value) []Value {
	if r, ok := l.variables[address]; ok {
		return l.list(l.op(Move, l.variable(r)))
	}
	return l.loadFrom(t, l.pointer(address))
}

func (l *lowerer) loadFrom(t *ir.Type, address Value) []Value {
	parts := l.memoryParts(t)
	values := l.each(len(parts), func(i int) Value {
		return l.emit(Op{Code: Load, Flags: l.at.Flags & ir.FlagVolatile}, parts[i].Type, l.offset(address, parts[i].Offset))
	})
	if lanes := l.split(t); len(lanes) != len(values) {
		return l.reinterpret(values, lanes)
	}
	return values
}

func (l *lowerer) store(t *ir.Type, values []Value, address ir.Value) {
	if r, ok := l.variables[address]; ok {
		op := l.effect(Move, values[0])
		op.Dst, op.Type = r, values[0].Type
		return
	}
	base := l.pointer(address)
	parts, values := l.inMemory(t, values)
	for i, part := range parts {
		l.effect(Store, l.offset(base, part.Offset), values[i]).Flags = l.at.Flags & ir.FlagVolatile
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
	old, operand := l.load(in.Type(), in.Operand(0)), l.typed(in.Operand(1), in.Type())
	l.store(in.Type(), l.each(len(old), func(i int) Value { return l.modify(in.More().RMW, old[i], operand[i]) }), in.Operand(0))
	return old
}

var rmwCodes = map[string]Code{
	"add": Add, "sub": Sub, "and": And, "or": Or, "xor": Xor, "max": SMax, "min": SMin, "umax": UMax, "umin": UMin,
	"fadd": FAdd, "fsub": FSub, "fmax": MaxNum, "fmin": MinNum,
}

// modify returns what an atomicrmw stores.
func (l *lowerer) modify(how string, old, v Value) Value {
	zero, one := Const(old.Type, 0), Const(old.Type, 1)
	switch how {
	case "xchg":
		return v
	case "nand":
		return l.op(Xor, l.op(And, old, v), allOnes(old.Type))
	case "uinc_wrap":
		return l.choose(l.compare(ir.IntUGE, old, v), zero, l.op(Add, old, one))
	case "udec_wrap":
		return l.choose(l.op(Or, l.compare(ir.IntEQ, old, zero), l.compare(ir.IntUGT, old, v)), v, l.op(Sub, old, one))
	case "usub_cond":
		return l.choose(l.compare(ir.IntUGE, old, v), l.op(Sub, old, v), old)
	case "usub_sat":
		return l.saturate(Sub, USubOverflows, old, v)
	case "fmaximum":
		return l.extremum(ir.FloatOGT, old, v)
	case "fminimum":
		return l.extremum(ir.FloatOLT, old, v)
	}
	code, ok := rmwCodes[how]
	if !ok {
		panic(unsupported("atomicrmw %s is not supported", how))
	}
	return l.op(code, old, v)
}

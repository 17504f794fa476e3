package lower

import (
	"slices"

	"irlab/internal/ir"
)

func (t expansions) addVectors() {
	for name, code := range map[string]Code{
		"add": Add, "mul": Mul, "and": And, "or": Or, "xor": Xor, "smax": SMax, "smin": SMin, "umax": UMax, "umin": UMin,
		"fadd": FAdd, "fmul": FMul, "fmax": MaxNum, "fmin": MinNum, "v2.fadd": FAdd, "v2.fmul": FMul,
	} {
		t.reduction(name, func(l *lowerer, a, b Value) Value { return l.op(code, a, b) })
	}
	t.reduction("fmaximum", func(l *lowerer, a, b Value) Value { return l.extremum(ir.FloatOGT, a, b) })
	t.reduction("fminimum", func(l *lowerer, a, b Value) Value { return l.extremum(ir.FloatOLT, a, b) })
	t.def("vector.reverse", func(l *lowerer, in *ir.Instr) []Value {
		lanes := slices.Clone(l.values(in.Args()[0]))
		slices.Reverse(lanes)
		return lanes
	})
	t.def("vector.extract", func(l *lowerer, in *ir.Instr) []Value {
		a := l.arguments(in)
		return a[0][a[1][0].Bits:][:in.Type().Len]
	})
	t.def("vector.insert", func(l *lowerer, in *ir.Instr) []Value {
		a := l.arguments(in)
		lanes := slices.Clone(a[0])
		copy(lanes[a[2][0].Bits:], a[1])
		return lanes
	})
	t.def("stepvector", func(l *lowerer, in *ir.Instr) []Value {
		return l.each(len(l.split(in.Type())), func(i int) Value { return Const(in.Type().Elem, uint64(i)) })
	})
	t.def("vector.splice", func(l *lowerer, in *ir.Instr) []Value {
		a := l.arguments(in)
		n := len(a[0])
		return slices.Concat(a[0], a[1])[(int(int32(a[2][0].Bits))+n)%n:][:n]
	})
	t.def("get.active.lane.mask", func(l *lowerer, in *ir.Instr) []Value {
		base, end := l.value(in.Args()[0]), l.value(in.Args()[1])
		left := l.saturate(Sub, USubOverflows, end, base)
		return l.each(len(l.split(in.Type())), func(i int) Value { return l.compare(ir.IntULT, Const(base.Type, uint64(i)), left) })
	})
	t.def("cttz.elts", func(l *lowerer, in *ir.Instr) []Value {
		lanes := l.values(in.Args()[0])
		first := Const(in.Type(), uint64(len(lanes)))
		for i, v := range slices.Backward(lanes) {
			first = l.choose(l.compare(ir.IntNE, v, Const(v.Type)), Const(in.Type(), uint64(i)), first)
		}
		return l.list(first)
	})
	t.def("vector.extract.last.active", func(l *lowerer, in *ir.Instr) []Value {
		a := l.arguments(in)
		last := a[2][0]
		for i, v := range a[0] {
			last = l.choose(a[1][i], v, last)
		}
		return l.list(last)
	})
	t.def("masked.load masked.gather", func(l *lowerer, in *ir.Instr) []Value {
		a := l.arguments(in)
		mask, otherwise := a[len(a)-2], a[len(a)-1]
		addresses := l.maskedAddresses(a[0], mask, in.Type().Elem)
		return l.each(len(mask), func(i int) Value {
			return l.choose(mask[i], l.loadFrom(in.Type().Elem, addresses[i])[0], otherwise[i])
		})
	})
	t.def("masked.store masked.scatter", func(l *lowerer, in *ir.Instr) []Value {
		a := l.arguments(in)
		for i, address := range l.maskedAddresses(a[1], a[len(a)-1], a[0][0].Type) {
			l.effect(Store, address, a[0][i])
		}
		return nil
	})
}

// reduction defines vector.reduce.name. A start value, if there is one, counts as the first lane.
func (t expansions) reduction(name string, combine func(l *lowerer, a, b Value) Value) {
	t.def("vector.reduce."+name, func(l *lowerer, in *ir.Instr) []Value {
		lanes := slices.Concat(l.arguments(in)...)
		result := lanes[0]
		for _, v := range lanes[1:] {
			result = combine(l, result, v)
		}
		return l.list(result)
	})
}

// maskedAddresses returns where each lane goes. Those that are switched off go to scratch space.
func (l *lowerer) maskedAddresses(base, mask []Value, elem *ir.Type) []Value {
	scratch := l.local(l.size(elem), l.Layout.Align(elem))
	return l.each(len(mask), func(i int) Value {
		if len(base) == 1 {
			return l.choose(mask[i], l.offset(base[0], uint64(i)*Bytes(elem)), scratch)
		}
		return l.choose(mask[i], base[i], scratch)
	})
}

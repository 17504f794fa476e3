package codegen

import (
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// eachWord is loop, unrolled when that is short.
func (f *function) eachWord(from, to int, body func(i value)) {
	if to-from > 4 {
		f.loop(from, to, body)
		return
	}
	for i := from; i < to; i++ {
		body(f.word(uint64(i)))
	}
}

func (f *function) wordPlace(v, i value) jit.Ref {
	return f.t.New("array_access", f.cast(f.t.Call("lvalue_get_address", v.x, jit.Ref(0)), f.pointerTo(f.ctype(ir.I64))), i.x)
}

// wordOf returns word i of an integer of any width, which must have so many.
func (f *function) wordOf(v, i value) value {
	switch {
	case isWide(v.t):
		return value{ir.I64, f.wordPlace(v, i)}
	case v.t.Bits > 64:
		v = f.op(jit.ShiftRight, v, f.resize(f.scaled(i, 64), v.t))
	}
	return f.resize(v, ir.I64)
}

// wordOrZero is like wordOf, but i may be past either end.
func (f *function) wordOrZero(v, i value) value {
	word := f.keep(f.word(0))
	f.when(f.compare(ir.IntULT, i, f.word(uint64(lower.Words(v.t)))), func() { f.set(word.x, f.wordOf(v, i).x) })
	return word
}

func (f *function) setWord(v, i, word value) { f.set(f.wordPlace(v, i), word.x) }

// mapWords makes an integer of any width from its words, which it asks for lowest first.
func (f *function) mapWords(t *ir.Type, word func(i value) value) value {
	switch {
	case t.Bits <= 64:
		return f.resize(word(f.word(0)), t)
	case t.Bits <= 128:
		low := f.keep(f.resize(word(f.word(0)), t))
		return f.masked(f.op(jit.Or, low, f.op(jit.ShiftLeft, f.resize(word(f.word(1)), t), f.int(t, 64))))
	}
	result := f.temp(t)
	f.eachWord(0, lower.Words(t), func(i value) { f.setWord(result, i, word(i)) })
	return f.masked(result)
}

func (f *function) resizeWide(v value, to *ir.Type) value {
	if lower.Words(to) <= lower.Words(v.t) {
		return f.mapWords(to, func(i value) value { return f.wordOf(v, i) })
	}
	result := f.temp(to)
	f.eachWord(0, lower.Words(v.t), func(i value) { f.setWord(result, i, f.wordOf(v, i)) })
	f.eachWord(lower.Words(v.t), lower.Words(to), func(i value) { f.setWord(result, i, f.word(0)) })
	return result
}

func (f *function) compareWide(pred ir.Predicate, a, b value) jit.Ref {
	// The highest words that differ decide.
	x, y := f.keep(f.word(0)), f.keep(f.word(0))
	f.eachWord(0, lower.Words(a.t), func(i value) {
		f.when(f.compare(ir.IntNE, f.wordOf(a, i), f.wordOf(b, i)), func() {
			f.set(x.x, f.wordOf(a, i).x)
			f.set(y.x, f.wordOf(b, i).x)
		})
	})
	result := f.flag(f.test(comparisons[pred], x.x, y.x))
	if pred.IsSigned() {
		result = f.op(jit.Xor, result, f.op(jit.Xor, f.flag(f.isNegative(a)), f.flag(f.isNegative(b))))
	}
	return f.isSet(f.keep(result))
}

func (f *function) binaryWide(code lower.Code, a, b value) value {
	switch code {
	case lower.Add:
		return f.addWide(a, b, 0)
	case lower.Sub:
		return f.addWide(a, f.complement(b), 1)
	case lower.Mul:
		return f.multiplyWide(a, b)
	case lower.UDiv, lower.URem:
		return f.divideWide(a, b, code == lower.URem)
	case lower.SDiv:
		quotient := f.divideWide(f.abs(a), f.abs(b), false)
		return f.unlessNegative(f.binary(lower.Xor, a, b), quotient, f.negate(quotient))
	case lower.SRem:
		remainder := f.divideWide(f.abs(a), f.abs(b), true)
		return f.unlessNegative(a, remainder, f.negate(remainder))
	case lower.Shl, lower.LShr:
		return f.shiftWide(code, a, f.wordOf(b, f.word(0)))
	case lower.AShr:
		shifted := f.binary(lower.LShr, f.unlessNegative(a, a, f.complement(a)), b)
		return f.unlessNegative(a, shifted, f.complement(shifted))
	}
	return f.mapWords(a.t, func(i value) value { return f.op(operators[code], f.wordOf(a, i), f.wordOf(b, i)) })
}

// carryOn adds to a running 128-bit total, and takes its low word off.
func (f *function) carryOn(total value, terms ...value) value {
	for _, term := range terms {
		f.set(total.x, f.op(jit.Plus, total, f.resize(term, total.t)).x)
	}
	word := f.keep(f.resize(total, ir.I64))
	f.set(total.x, f.op(jit.ShiftRight, total, f.int(total.t, 64)).x)
	return word
}

func (f *function) addWide(a, b value, carry uint64) value {
	total := f.keep(f.int(ir.Int(128), carry))
	return f.mapWords(a.t, func(i value) value { return f.carryOn(total, f.wordOf(a, i), f.wordOf(b, i)) })
}

func (f *function) multiplyWide(a, b value) value {
	words, double := lower.Words(a.t), ir.Int(128)
	product := f.small(a.t, 0)
	f.loop(0, words, func(i value) {
		total := f.keep(f.int(double, 0))
		f.loop(0, words, func(j value) {
			term := f.op(jit.Times, f.resize(f.wordOf(a, i), double), f.resize(f.wordOrZero(b, f.op(jit.Minus, j, i)), double))
			f.setWord(product, j, f.carryOn(total, term, f.wordOf(product, j)))
		})
	})
	return f.masked(product)
}

// divideWide is long division, a bit at a time. The dividend is shifted out of a variable as the quotient is shifted in.
func (f *function) divideWide(a, b value, wantRemainder bool) value {
	zero, one := f.word(0), f.word(1)
	quotient, remainder := f.keep(a), f.small(a.t, 0)
	orIn := func(v, bit value) { f.setWord(v, zero, f.op(jit.Or, f.wordOf(v, zero), f.resize(bit, ir.I64))) }
	f.loop(0, a.t.Bits, func(value) {
		f.set(remainder.x, f.shiftWide(lower.Shl, remainder, one).x)
		orIn(remainder, f.flag(f.isNegative(quotient)))
		f.set(quotient.x, f.shiftWide(lower.Shl, quotient, one).x)
		f.when(f.compare(ir.IntUGE, remainder, b), func() {
			f.set(remainder.x, f.binary(lower.Sub, remainder, b).x)
			orIn(quotient, one)
		})
	})
	if wantRemainder {
		return remainder
	}
	return quotient
}

func (f *function) shiftWide(code lower.Code, v, by value) value {
	words := f.keep(f.op(jit.ShiftRight, by, f.word(6)))
	bits := f.keep(f.op(jit.And, by, f.word(63)))
	towards := jit.Minus
	along := jit.ShiftLeft
	back := jit.ShiftRight
	if code == lower.LShr {
		towards = jit.Plus
		along, back = back, along
	}
	return f.mapWords(v.t, func(i value) value {
		from := f.op(towards, i, words)
		near := f.wordOrZero(v, from)
		far := f.wordOrZero(v, f.op(towards, from, f.word(1)))
		spill := f.op(back, f.op(back, far, f.word(1)), f.op(jit.Minus, f.word(63), bits))
		return f.op(jit.Or, f.op(along, near, bits), spill)
	})
}

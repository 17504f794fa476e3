package codegen

import (
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

var operators = map[lower.Code]jit.Int{
	lower.Add: jit.Plus, lower.Sub: jit.Minus, lower.Mul: jit.Times, lower.And: jit.And, lower.Or: jit.Or, lower.Xor: jit.Xor,
	lower.UDiv: jit.Divide, lower.SDiv: jit.Divide, lower.URem: jit.Modulo, lower.SRem: jit.Modulo,
	lower.Shl: jit.ShiftLeft, lower.LShr: jit.ShiftRight, lower.AShr: jit.ShiftRight,
}

// masked clears the bits of v's container that are not v's.
func (f *function) masked(v value) value {
	switch {
	case v.t.Bits == cabi.Container(v.t.Bits):
		return v
	case isWide(v.t):
		last := lower.Words(v.t) - 1
		i := f.word(uint64(last))
		f.setWord(v, i, f.op(jit.And, f.wordOf(v, i), f.word(lower.WordMask(v.t, last))))
		return v
	}
	return f.op(jit.And, v, f.constant(lower.Const(v.t, ^uint64(0), ^uint64(0))))
}

// signed returns a value that is not wide as an expression of the signed type of its container.
func (f *function) signed(v value) jit.Ref {
	t := f.signedType(v.t.Bits)
	spare := uint64(cabi.Container(v.t.Bits) - v.t.Bits)
	if spare == 0 {
		return f.cast(v.x, t)
	}
	by := f.int(v.t, spare)
	return f.t.New("binary_op", jit.ShiftRight, t, f.cast(f.op(jit.ShiftLeft, v, by).x, t), f.cast(by.x, t))
}

// converted turns an expression of any C integer or float type into an integer that is not wide.
func (f *function) converted(x jit.Ref, t *ir.Type) value {
	return f.masked(value{t, f.cast(x, f.ctype(t))})
}

func (f *function) signedOp(op jit.Int, a, b value) value {
	return f.converted(f.t.New("binary_op", op, f.signedType(a.t.Bits), f.signed(a), f.signed(b)), a.t)
}

// resize truncates an integer, or extends it with zeros.
func (f *function) resize(v value, to *ir.Type) value {
	switch {
	case v.t == to:
		return v
	case isWide(v.t) || isWide(to):
		return f.resizeWide(v, to)
	case to.Bits > v.t.Bits:
		return value{to, f.cast(v.x, f.ctype(to))}
	}
	return f.converted(v.x, to)
}

func (f *function) signExtend(v value, to *ir.Type) value {
	switch {
	case v.t == to:
		return v
	case isWide(to):
		return f.unlessNegative(v, f.resize(v, to), f.complement(f.resize(f.complement(v), to)))
	}
	return f.converted(f.signed(v), to)
}

func (f *function) isNegative(v value) jit.Ref {
	if isWide(v.t) {
		top := f.wordOf(v, f.word(uint64(lower.Words(v.t)-1)))
		return f.isSet(f.op(jit.ShiftRight, top, f.word(uint64(v.t.Bits-1)%64)))
	}
	return f.compare(ir.IntSLT, v, f.small(v.t, 0))
}

func (f *function) unlessNegative(v, a, b value) value { return f.choose(f.isNegative(v), b, a) }
func (f *function) negate(v value) value               { return f.binary(lower.Sub, f.small(v.t, 0), v) }
func (f *function) abs(v value) value                  { return f.unlessNegative(v, v, f.negate(v)) }

func (f *function) complement(v value) value {
	if isWide(v.t) {
		return f.mapWords(v.t, func(i value) value { return f.complement(f.wordOf(v, i)) })
	}
	return f.masked(value{v.t, f.t.New("unary_op", jit.Complement, f.ctype(v.t), v.x)})
}

var comparisons = map[ir.Predicate]jit.Int{
	ir.IntEQ: jit.EQ, ir.IntNE: jit.NE, ir.IntULT: jit.LT, ir.IntULE: jit.LE, ir.IntUGT: jit.GT, ir.IntUGE: jit.GE,
	ir.IntSLT: jit.LT, ir.IntSLE: jit.LE, ir.IntSGT: jit.GT, ir.IntSGE: jit.GE,
}

// compare returns a C condition on two integers or pointers.
func (f *function) compare(pred ir.Predicate, a, b value) jit.Ref {
	switch {
	case isWide(a.t):
		return f.compareWide(pred, a, b)
	case a.t == ir.Ptr && pred != ir.IntEQ && pred != ir.IntNE:
		return f.compare(pred, f.reinterpret(a, ir.I64), f.reinterpret(b, ir.I64))
	case pred.IsSigned():
		return f.test(comparisons[pred], f.signed(a), f.signed(b))
	}
	return f.test(comparisons[pred], a.x, b.x)
}

// binary does an operation from Add to Xor.
func (f *function) binary(code lower.Code, a, b value) value {
	if isWide(a.t) {
		return f.binaryWide(code, a, b)
	}
	switch code {
	case lower.SDiv, lower.SRem:
		return f.signedOp(operators[code], a, b)
	case lower.Shl, lower.LShr, lower.AShr:
		// Too long a shift is poison, which must not become undefined behaviour.
		b = f.op(jit.And, b, f.int(b.t, uint64(cabi.Container(b.t.Bits)-1)))
		if code == lower.AShr {
			t := f.signedType(a.t.Bits)
			return f.converted(f.t.New("binary_op", jit.ShiftRight, t, f.signed(a), f.cast(b.x, t)), a.t)
		}
	}
	result := f.op(operators[code], a, b)
	if code <= lower.Mul || code == lower.Shl {
		return f.masked(result)
	}
	return result
}

var extremes = map[lower.Code]ir.Predicate{lower.SMin: ir.IntSLT, lower.SMax: ir.IntSGT, lower.UMin: ir.IntULT, lower.UMax: ir.IntUGT}

// integer does an operation from Add to UMulOverflows.
func (f *function) integer(code lower.Code, a []value) value {
	switch {
	case code <= lower.Xor:
		return f.binary(code, a[0], a[1])
	case code <= lower.UMax:
		return f.choose(f.compare(extremes[code], a[0], a[1]), a[0], a[1])
	case code == lower.Abs:
		return f.abs(a[0])
	case code <= lower.Cttz:
		return f.resize(f.count(code, a[0]), a[0].t)
	case code <= lower.BitReverse:
		return f.reverse(code, a[0])
	case code <= lower.FShr:
		return f.funnel(code, a[0], a[1], a[2])
	}
	return f.flag(f.overflows(code, a[0], a[1]))
}

// count returns, as an i64, the bits of v that are set, or the zeros that lead or trail.
func (f *function) count(code lower.Code, v value) value {
	width, last := uint64(v.t.Bits), f.word(uint64(lower.Words(v.t)-1))
	if code == lower.CtPop {
		width = 0
	}
	n := f.keep(f.word(width))
	f.eachWord(0, lower.Words(v.t), func(i value) {
		if code == lower.Cttz {
			i = f.op(jit.Minus, last, i) // so that the lowest word has the last say
		}
		word, start := f.wordOf(v, i), f.scaled(i, 64)
		switch code {
		case lower.CtPop:
			f.set(n.x, f.op(jit.Plus, n, f.builtin("popcountl", ir.I64, word)).x)
		case lower.Cttz:
			f.when(f.isSet(word), func() { f.set(n.x, f.op(jit.Plus, start, f.builtin("ctzl", ir.I64, word)).x) })
		default:
			above := f.op(jit.Minus, f.word(width-64), start)
			f.when(f.isSet(word), func() { f.set(n.x, f.op(jit.Plus, above, f.builtin("clzl", ir.I64, word)).x) })
		}
	})
	return n
}

// reverse swaps the bytes of v, or its bits.
func (f *function) reverse(code lower.Code, v value) value {
	if code == lower.BSwap && v.t == ir.I32 {
		return f.builtin("bswap32", v.t, v)
	}
	words := lower.Words(v.t)
	whole := ir.Int(64 * words)
	reversed := f.mapWords(whole, func(i value) value {
		word := f.keep(f.builtin("bswap64", ir.I64, f.wordOf(v, f.op(jit.Minus, f.word(uint64(words-1)), i))))
		for step, mask := range []uint64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f} {
			if code == lower.BitReverse {
				by, mask := f.word(1<<step), f.word(mask)
				up := f.op(jit.ShiftLeft, f.op(jit.And, word, mask), by)
				down := f.op(jit.And, f.op(jit.ShiftRight, word, by), mask)
				f.set(word.x, f.op(jit.Or, up, down).x)
			}
		}
		return word
	})
	return f.resize(f.binary(lower.LShr, reversed, f.small(whole, uint64(whole.Bits-v.t.Bits))), v.t)
}

func (f *function) funnel(code lower.Code, high, low, by value) value {
	whole := high // the result of a shift by nothing
	if code == lower.FShr {
		whole = low
	}
	if by.t.Bits == 1 {
		return whole
	}
	zero, width := f.small(by.t, 0), f.small(by.t, uint64(by.t.Bits))
	up := f.keep(f.binary(lower.URem, by, width))
	down := f.binary(lower.Sub, width, up)
	isZero := f.compare(ir.IntEQ, up, zero)
	if code == lower.FShr {
		up, down = down, up
	}
	return f.choose(isZero, whole, f.binary(lower.Or, f.binary(lower.Shl, high, up), f.binary(lower.LShr, low, down)))
}

func (f *function) overflows(code lower.Code, a, b value) jit.Ref {
	differ := func(x, y value) value { return f.binary(lower.Xor, x, y) }
	switch code {
	case lower.UAddOverflows:
		return f.compare(ir.IntULT, f.binary(lower.Add, a, b), a)
	case lower.USubOverflows:
		return f.compare(ir.IntULT, a, b)
	case lower.SAddOverflows:
		sum := f.keep(f.binary(lower.Add, a, b))
		return f.isNegative(f.binary(lower.And, differ(a, sum), differ(b, sum)))
	case lower.SSubOverflows:
		return f.isNegative(f.binary(lower.And, differ(a, b), differ(a, f.binary(lower.Sub, a, b))))
	}
	extend, double := f.resize, ir.Int(2*a.t.Bits)
	if code == lower.SMulOverflows {
		extend = f.signExtend
	}
	product := f.keep(f.binary(lower.Mul, extend(a, double), extend(b, double)))
	return f.compare(ir.IntNE, product, extend(f.resize(product, a.t), double))
}

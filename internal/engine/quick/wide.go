package quick

import (
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// wide pushes the result of an operation that involves more than 64 bits, if it has code for it.
// It has for what optimisers and hash functions do with i128.
func (t *translator) wide(op *lower.Op) bool {
	a := op.Args[0]
	switch op.Code {
	case lower.Bitcast:
		t.push(a)
	case lower.Trunc, lower.ZExt:
		t.shifted(op.Type, a, 0)
	case lower.SExt:
		if isWide(a.Type) {
			return false
		}
		for i := range lower.Words(op.Type) {
			t.pushInt(a, true, i64)
			if i > 0 {
				t.apply(opShrS, i64, 63)
			}
			t.clean(op.Type, i)
		}
	case lower.Shl, lower.LShr:
		by := op.Args[1]
		if by.Kind != lower.Constant || by.Bits >= uint64(lower.Bits(a.Type)) {
			return false
		}
		t.shifted(op.Type, a, int(by.Bits)*(1-2*int(bit(op.Code == lower.Shl))))
	case lower.And, lower.Or, lower.Xor:
		for i := range lower.Words(op.Type) {
			t.wordOp(integerOps[op.Code].op, a, i, op.Args[1], i)
		}
	case lower.ICmp:
		if op.Pred != ir.IntEQ && op.Pred != ir.IntNE {
			return false
		}
		t.wideEqual(a, op.Args[1])
		t.apply(opXor, i32, uint64(bit(op.Pred == ir.IntNE)))
	case lower.Add, lower.Sub, lower.Mul:
		if lower.Words(op.Type) > 2 {
			return false
		}
		t.twoWords(integerOps[op.Code].op, a, op.Args[1])
		t.clean(op.Type, 1)
	default:
		return false
	}
	return true
}

func (t *translator) wordOp(op opcode, a lower.Value, i int, b lower.Value, j int) {
	t.pushWord(a, i)
	t.pushWord(b, j)
	t.code.op(sized(op, i64))
}

func (t *translator) wideEqual(a, b lower.Value) {
	for i := range lower.Words(a.Type) {
		t.wordOp(opEq, a, i, b, i)
		if i > 0 {
			t.code.op(opAnd)
		}
	}
}

// shifted pushes the integer of type typ that begins at the given bit of v, which has zeros on both sides.
func (t *translator) shifted(typ *ir.Type, v lower.Value, start int) {
	word := func(i int) {
		if i < 0 || i >= lower.Words(v.Type) {
			t.code.constant(i64, 0)
			return
		}
		t.pushWord(v, i)
		t.resize(wasmType(v.Type), i64)
	}
	for i := range lower.Words(typ) {
		word(start>>6 + i)
		if within := uint64(start & 63); within > 0 {
			t.apply(opShrU, i64, within)
			word(start>>6 + i + 1)
			t.apply(opShl, i64, 64-within)
			t.code.op(sized(opOr, i64))
		}
		t.resize(i64, wasmType(typ))
		t.clean(typ, i)
	}
}

// twoWords pushes a sum, a difference or a product of two words.
func (t *translator) twoWords(op opcode, a, b lower.Value) {
	t.wordOp(op, a, 0, b, 0)
	if op == opMul {
		t.wordOp(opMul, a, 0, b, 1)
		t.wordOp(opMul, a, 1, b, 0)
		t.highProduct(a, b)
		t.code.op(sized(opAdd, i64), sized(opAdd, i64))
		return
	}
	t.wordOp(op, a, 1, b, 1)
	t.wordOp(op, a, 0, b, 0)
	t.pushWord(a, 0)
	t.code.op(sized(opLtU+2*bit(op == opSub), i64), opExtendU, sized(op, i64)) // the carry or borrow
}

// highProduct pushes the upper word of the product of the lower words, from products of their halves.
func (t *translator) highProduct(a, b lower.Value) {
	half := func(upper bool) {
		if upper {
			t.apply(opShrU, i64, 32)
		} else {
			t.code.op(opWrap, opExtendU)
		}
	}
	product := func(upperA, upperB bool) {
		t.pushWord(a, 0)
		half(upperA)
		t.pushWord(b, 0)
		half(upperB)
		t.code.op(sized(opMul, i64))
	}
	add, middle := sized(opAdd, i64), t.newLocal(i64)
	product(false, false)
	half(true)
	product(true, false)
	t.code.op(add)
	t.code.with(opLocalTee, middle)
	half(false)
	product(false, true)
	t.code.op(add)
	half(true)
	t.code.with(opLocalGet, middle)
	half(true)
	product(true, true)
	t.code.op(add, add)
}

// eval pushes the result of any pure operation, which the host computes.
func (t *translator) eval(op *lower.Op) {
	m := t.m
	evaluator := lower.NewEvaluator(sem.Concrete{})
	args := make([]sem.Value[sem.BitVec], len(op.Args))
	var words []uint64
	t.mark(op)
	t.host(op.Args, []lower.Part{{Type: op.Type}}, func(scratch uint64) {
		b := m.Span(scratch)
		for i, v := range op.Args {
			words = words[:0]
			for range lower.Words(v.Type) {
				words = append(words, le.Uint64(b))
				b = b[8:]
			}
			args[i] = sem.Value[sem.BitVec]{Bits: sem.FromWords(lower.Bits(v.Type), words...), Poison: sem.Bool(false)}
		}
		result := evaluator.Apply(op, args)[0].Bits
		if len(evaluator.Undefined) > 0 {
			if evaluator.Undefined[0].Cause == sem.ZeroDivisor {
				panic(errZeroDivisor())
			}
			panic(errDivideOverflow())
		}
		words = words[:0]
		for i := range lower.Words(op.Type) {
			words = append(words, result.Word(i))
		}
		m.putWords(scratch, words...)
	})
}

package lower

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// valueFlags are the flags that bear on an operation's result.
const valueFlags = ir.PoisonFlags | ir.FlagNSZ

// operation lowers an instruction or a constant expression that only computes.
func (l *lowerer) operation(in *ir.Instr) []Value {
	info := in.Op.Info()
	if info.Form != ir.FormOwn && info.Form != ir.FormCall && !info.In.Has(in.Operand(0).Type()) {
		panic(invalid("%s cannot work on %s", in.Op, in.Operand(0).Type()))
	}
	switch info.Form {
	case ir.FormCast:
		return l.cast(in)
	case ir.FormUnary, ir.FormBinary, ir.FormCompare:
		return l.arithmetic(in)
	}
	switch in.Op {
	case ir.OpGEP:
		return l.gep(in)
	case ir.OpSelect:
		cond := l.values(in.Operand(0))
		a := l.typed(in.Operand(1), in.Type())
		b := l.typed(in.Operand(2), in.Type())
		picked := l.each(len(a), func(i int) Value { return l.choose(lane(cond, i), a[i], b[i]) })
		return l.promise(sem.Promise{Flags: in.Flags & valueFlags}, in.Type(), picked, nil)
	case ir.OpExtractValue:
		start, end := sem.MemberRange(in.Operand(0).Type(), in.More().Indices)
		return l.values(in.Operand(0))[start:end:end]
	case ir.OpInsertValue:
		values := l.list(l.values(in.Operand(0))...)
		start, end := sem.MemberRange(in.Type(), in.More().Indices)
		copy(values[start:end], l.typed(in.Operand(1), ir.MemberType(in.Type(), in.More().Indices)))
		return values
	case ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffleVector:
		l.split(in.Type())
		l.split(in.Operand(0).Type())
		return l.compute(sem.Of(in))
	case ir.OpCallBr:
		panic(unsupported("inline assembly cannot be run"))
	}
	panic(unsupported("%s is not supported: Windows's exceptions cannot be run", in.Op))
}

// each makes n scalars.
func (l *lowerer) each(n int, scalar func(i int) Value) []Value {
	values := l.slice(n)
	for i := range values {
		values[i] = scalar(i)
	}
	return values
}

// lane returns lane i of a vector, or the scalar that stands for every lane.
func lane(values []Value, i int) Value {
	if len(values) == 1 {
		return values[0]
	}
	return values[i]
}

func (l *lowerer) arithmetic(in *ir.Instr) []Value {
	op := Op{Code: codeOf()[in.Op.String()], Flags: in.Flags & valueFlags, Pred: in.Pred}
	if setsSignOfHalf(op.Code, in.Type()) {
		return l.compute(sem.Of(in))
	}
	parts := l.split(in.Type())
	a := l.values(in.Operand(0))
	if len(in.Operands()) == 1 {
		return l.each(len(a), func(i int) Value { return l.emit(op, a[i].Type, a[i]) })
	}
	b := l.typed(in.Operand(1), in.Operand(0).Type())
	return l.each(len(a), func(i int) Value {
		if l.isNarrowed(a[i].Type) && op.Pred > ir.IntNE {
			return l.emit(op, ir.I1, l.addressOf(a[i]), l.addressOf(b[i]))
		}
		return l.emit(op, parts[i].Type, a[i], b[i])
	})
}

func (l *lowerer) cast(in *ir.Instr) []Value {
	from := l.values(in.Operand(0))
	to := l.split(in.Type())
	if !in.Op.Info().Out.Has(in.Type()) {
		panic(invalid("%s cannot give %s", in.Op, in.Type()))
	}
	if in.Op == ir.OpBitCast {
		if l.Layout.Bits(in.Type()) != l.Layout.Bits(in.Operand(0).Type()) {
			panic(invalid("a bitcast cannot change the size"))
		}
		if len(from) != len(to) {
			return l.reinterpret(from, to)
		}
	}
	return l.each(len(to), func(i int) Value {
		switch in.Op {
		case ir.OpPtrToInt, ir.OpPtrToAddr:
			return l.resize(ZExt, to[i].Type, l.addressOf(from[i]))
		case ir.OpIntToPtr:
			return l.pointerTo(from[i])
		case ir.OpBitCast, ir.OpAddrSpaceCast:
			return l.convert(Bitcast, to[i].Type, from[i])
		case ir.OpTrunc:
			expect(to[i].Type.Bits <= from[i].Type.Bits)
		case ir.OpZExt, ir.OpSExt:
			expect(to[i].Type.Bits >= from[i].Type.Bits)
		}
		return l.emit(Op{Code: codeOf()[in.Op.String()], Flags: in.Flags & valueFlags}, to[i].Type, from[i])
	})
}

// compute lowers any operation that package sem knows.
func (l *lowerer) compute(operation *sem.Operation, operands []ir.Value) []Value {
	args := make([][]Value, len(operands))
	for i, v := range operands {
		args[i] = l.values(v)
	}
	return l.apply(operation, args...)
}

// apply emits the simplest code that does an operation. That is a pure code for each lane if there
// is one; else an Apply, if the engine checks; else what sem makes of the operation.
func (l *lowerer) apply(operation *sem.Operation, args ...[]Value) []Value {
	code, hasCode := codeOf()[operation.Name]
	rounds := operation.Rounding != softfloat.NearestEven || operation.DynamicRounding
	if hasCode && !operation.Constrained && !rounds && !setsSignOfHalf(code, operation.Result) {
		return l.applyCode(code, operation, args)
	}
	if operation.Name == "llvm.ptrmask" && l.Target.IsNarrow() {
		return l.each(len(args[0]), func(i int) Value {
			return l.pointerTo(l.op(And, l.addressOf(args[0][i]), l.resize(ZExt, ir.I32, args[1][i])))
		})
	}
	checks := l.options.Checks && l.folding == 0
	if checks && operation.CallsLibrary() {
		// The library is called like any other function, so the flags are kept apart.
		flags := sem.Promise{Flags: operation.Flags & valueFlags}
		for i, t := range operation.Operands {
			args[i] = l.promise(flags, t, args[i], nil)
		}
		operation.Flags = 0
		return l.promise(flags, operation.Result, l.emitExpanded(operation.Result, l.expand(operation, args)), nil)
	}
	if operation.Name == "llvm.fmuladd" && operation.Result.IsVector() && checks {
		// It is common enough for the engine to have a fast path, which works on scalars.
		t := operation.Result.Elem
		scalar := *operation
		scalar.Result = t
		scalar.Operands = []*ir.Type{t, t, t}
		return l.each(len(args[0]), func(i int) Value { return l.apply(&scalar, args[0][i:i+1], args[1][i:i+1], args[2][i:i+1])[0] })
	}
	results := l.expand(operation, args)
	if !checks || operation.MovesLanes() && operation.Flags&valueFlags == 0 && !slices.ContainsFunc(results, needsCode) {
		return l.emitExpanded(operation.Result, results)
	}
	return l.emitApply(&Meaning{Operation: operation}, slices.Concat(args...))
}

// setsSignOfHalf finds the operations that are best done on the bits. Back ends compute with a 16-bit
// float by widening it, and that would change a signaling NaN.
func setsSignOfHalf(code Code, t *ir.Type) bool {
	return (code == FNeg || code == FAbs || code == CopySign) && t.Scalar().IsFloat() && t.Scalar().Bits == 16
}

func needsCode(v sem.Value[*expr]) bool { return v.Bits.emit != nil || v.Poison.emit != nil }

func (l *lowerer) emitApply(meaning *Meaning, args []Value) []Value {
	results := l.regsFor(l.split(meaning.Result))
	for _, v := range results {
		meaning.Results = append(meaning.Results, v.Reg)
	}
	l.effect(Apply, args...).meaning = meaning
	return results
}

// applyCode lowers an intrinsic that is one pure code for each lane.
func (l *lowerer) applyCode(code Code, operation *sem.Operation, args [][]Value) []Value {
	op := Op{Code: code, Flags: operation.Flags & valueFlags}
	if flag := code.poisonFlag(); flag != 0 {
		if len(args) > 1 && args[1][0].Bits != 0 {
			op.Flags = flag
		}
		args = args[:1]
	}
	t := operation.Operands[0]
	expect(len(args) == code.arity() && t.Scalar().IsFloat() == (code >= FAdd) && !t.Scalar().IsPtr() && !t.IsAggregate())
	for _, other := range operation.Operands[:len(args)] {
		expect(other == t)
	}
	lanes := func(op Op, to *ir.Type) []Value {
		return l.each(len(args[0]), func(i int) Value {
			return l.emit(op, to, l.each(len(args), func(k int) Value { return args[k][i] })...)
		})
	}
	if code.testsOverflow() {
		wrapped := Op{Code: Add + (code-SAddOverflows)/2}
		return slices.Concat(lanes(wrapped, t.Scalar()), lanes(op, ir.I1))
	}
	return lanes(op, t.Scalar())
}

// arity returns how many arguments the code of an intrinsic takes.
func (c Code) arity() int {
	switch {
	case c == FShl, c == FShr, c == FMA:
		return 3
	case c >= Abs && c <= BitReverse, c >= FNeg && c <= RoundEven:
		return 1
	}
	return 2
}

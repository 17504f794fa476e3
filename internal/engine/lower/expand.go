package lower

import (
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// An expr is a scalar that has not been computed yet. Only those that a result needs are emitted,
// so the conditions for poison cost an engine that does not check them nothing.
type expr struct {
	width int
	value Value
	emit  func() Value // nil once value is set
}

func leaf(v Value) *expr { return &expr{width: Bits(v.Type), value: v} }

// An expander is the domain in which package sem writes an operation out as simpler ones.
type expander struct{ l *lowerer }

// expand evaluates an operation on the scalars of its operands, and emits nothing yet. It also finds
// out whether the operands have the types that the operation needs.
func (l *lowerer) expand(operation *sem.Operation, operands [][]Value) []sem.Value[*expr] {
	no := leaf(Const(ir.I1, 0))
	args := make([][]sem.Value[*expr], len(operands))
	for i, scalars := range operands {
		for _, v := range scalars {
			args[i] = append(args[i], sem.Value[*expr]{Bits: leaf(v), Poison: no})
		}
	}
	e := sem.NewEvaluator(expander{l}, registerLayout())
	e.Usual = true
	results := e.Eval(operation, args...)
	parts := l.split(operation.Result)
	expect(len(results) == len(parts))
	for i, part := range parts {
		expect(results[i].Bits.width == Bits(part.Type))
	}
	return results
}

// emitExpanded emits what expand has returned.
func (l *lowerer) emitExpanded(t *ir.Type, results []sem.Value[*expr]) []Value {
	x, parts := expander{l}, l.split(t)
	return l.each(len(parts), func(i int) Value {
		poison, known := x.Known(results[i].Poison)
		if known && !poison.IsZero() {
			return Value{Kind: Poison, Type: parts[i].Type}
		}
		return x.as(parts[i].Type, results[i].Bits)
	})
}

func expect(wellTyped bool) {
	if !wellTyped {
		panic(invalid("the operands or the result have the wrong types"))
	}
}

func (x expander) later(width int, emit func() Value) *expr {
	x.l.spend(1 + width/64)
	return &expr{width: width, emit: emit}
}

func (x expander) force(a *expr) Value {
	if a.emit != nil {
		a.value = a.emit()
		a.emit = nil
	}
	return a.value
}

// as emits a, and gives its bits the type t.
func (x expander) as(t *ir.Type, a *expr) Value {
	v := x.force(a)
	if v.Kind == Constant {
		v.Type = t
	}
	return x.l.convert(Bitcast, t, v)
}

func (x expander) integer(a *expr) Value { return x.as(ir.Int(a.width), a) }

func (x expander) Const(v sem.BitVec) *expr { return leaf(constOf(ir.Int(v.Width()), v)) }

func (x expander) Known(a *expr) (sem.BitVec, bool) {
	if a.emit != nil || a.value.Kind != Constant {
		return sem.BitVec{}, false
	}
	return a.value.BitVec(), true
}

func (x expander) bothKnown(a, b *expr) (first, second sem.BitVec, ok bool) {
	first, firstKnown := x.Known(a)
	second, secondKnown := x.Known(b)
	return first, second, firstKnown && secondKnown
}

func (x expander) Binary(op ir.Opcode, a, b *expr) *expr {
	expect(a.width == b.width)
	if first, second, ok := x.bothKnown(a, b); ok && !second.IsZero() {
		return x.Const(sem.Concrete{}.Binary(op, first, second))
	}
	return x.later(a.width, func() Value { return x.l.op(codeOf()[op.String()], x.integer(a), x.integer(b)) })
}

func (x expander) Compare(pred ir.Predicate, a, b *expr) *expr {
	expect(a.width == b.width)
	if first, second, ok := x.bothKnown(a, b); ok {
		return x.Const(sem.Concrete{}.Compare(pred, first, second))
	}
	return x.later(1, func() Value { return x.l.compare(pred, x.integer(a), x.integer(b)) })
}

func (x expander) If(cond, a, b *expr) *expr {
	expect(cond.width == 1 && a.width == b.width)
	return x.later(a.width, func() Value {
		first := x.force(a)
		return x.l.choose(x.integer(cond), first, x.as(first.Type, b))
	})
}

func (x expander) Extract(a *expr, low, width int) *expr {
	expect(low >= 0 && width > 0 && low+width <= a.width)
	if v, ok := x.Known(a); ok {
		return x.Const(sem.Concrete{}.Extract(v, low, width))
	}
	return x.later(width, func() Value {
		v := x.integer(a)
		if low > 0 {
			v = x.l.op(LShr, v, Const(v.Type, uint64(low)))
		}
		return x.l.convert(Trunc, ir.Int(width), v)
	})
}

func (x expander) Concat(high, low *expr) *expr {
	width := high.width + low.width
	raised := x.Binary(ir.OpShl, x.Extend(high, width, false), x.Const(sem.Uint(width, uint64(low.width))))
	return x.Binary(ir.OpOr, raised, x.Extend(low, width, false))
}

func (x expander) Extend(a *expr, width int, signed bool) *expr {
	if v, ok := x.Known(a); ok {
		return x.Const(sem.Concrete{}.Extend(v, width, signed))
	}
	code := ZExt
	if signed {
		code = SExt
	}
	return x.later(width, func() Value { return x.l.convert(code, ir.Int(width), x.integer(a)) })
}

func (x expander) Choose(sem.Choice, *expr, int) (*expr, bool) { return nil, false }

var floatCodes = map[sem.FloatKind]Code{
	sem.FloatAdd: FAdd, sem.FloatSub: FSub, sem.FloatMul: FMul, sem.FloatDiv: FDiv, sem.FloatRem: FRem, sem.FloatSqrt: Sqrt,
	sem.FloatFMA: FMA, sem.FloatConvert: FConvert, sem.FloatFromSigned: SIToFP, sem.FloatFromUnsigned: UIToFP,
	sem.FloatToSigned: FPToSI, sem.FloatToUnsigned: FPToUI,
}

var roundingCodes = [...]Code{
	softfloat.NearestEven: RoundEven, softfloat.NearestAway: Round, softfloat.TowardZero: FTrunc, softfloat.Down: Floor, softfloat.Up: Ceil,
}

func (x expander) Float(op sem.FloatOp, args []*expr) *expr {
	fromInt := op.Kind == sem.FloatFromSigned || op.Kind == sem.FloatFromUnsigned
	toInt := op.Kind == sem.FloatToSigned || op.Kind == sem.FloatToUnsigned || op.Kind == sem.FloatExponent
	expect(op.From.IsFloat() != fromInt && op.To.IsFloat() != toInt && op.From.Bits > 0 && op.To.Bits > 0)
	// Every operand has the type of the first, but for an exponent.
	operands := make([]func() Value, len(args))
	for i, a := range args {
		t := op.From
		if i == 1 && (op.Kind == sem.FloatScale || op.Name == "powi") {
			t = ir.Int(a.width)
		}
		expect(a.width == t.Bits)
		operands[i] = func() Value { return x.as(t, a) }
	}
	expect(len(args) == op.Arity())
	return x.later(op.To.Bits, func() Value {
		return x.l.floatOperation(op, x.l.each(len(operands), func(i int) Value { return operands[i]() }))
	})
}

func (l *lowerer) floatOperation(op sem.FloatOp, args []Value) Value {
	switch {
	case op.Kind == sem.FloatRound:
		return l.op(roundingCodes[op.Rounding], args[0])
	case op.Rounding != softfloat.NearestEven && op.To.IsFloat():
		panic(onlyChecked("arithmetic that rounds in another way than to nearest"))
	case op.Kind == sem.FloatScale:
		return l.callMath("ldexp", args...)
	case op.Kind == sem.FloatExponent:
		exponent := l.local(4, 4)
		l.callMath("frexp", args[0], exponent)
		return l.loadFrom(ir.I32, exponent, 1)[0]
	case op.Name == "powi":
		return l.callMath("pow", args[0], l.convert(SIToFP, op.To, args[1]))
	case op.Kind == sem.FloatLibrary:
		return l.callMath(op.Name, args...)
	}
	return l.emit(Op{Code: floatCodes[op.Kind]}, op.To, args...)
}

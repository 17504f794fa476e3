package sem

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// A Value is one scalar. When the boolean Poison is true, its bits mean nothing.
type Value[T any] struct{ Bits, Poison T }

// A Condition is a way for an operation to go wrong. It does so if the boolean When is true.
type Condition[T any] struct {
	When  T
	Cause Cause
	Lane  int // of the result
}

// An Object is the memory that a pointer is based on. Start and Size have the width of the pointer,
// and Live is a boolean. For a pointer that is based on nothing, such as null, all three are zero.
type Object[T any] struct{ Start, Size, Live T }

// An Evaluator applies operations to the values of one domain. Its slices hold the outcome of the
// last [Evaluator.Eval], and are used again by the next.
type Evaluator[T any] struct {
	// ObjectOf finds the object behind a lane of a pointer operand. Without it, inbounds means
	// only nusw, dereferenceable only noundef, and objectsize says that it does not know.
	ObjectOf func(operand, lane int) Object[T]
	// Rounding is the mode that "round.dynamic" stands for.
	Rounding softfloat.Mode
	// Usual says that the domain would decline every choice, which saves the work of asking it.
	Usual bool

	Poison    []Condition[T] // the poison that the operation makes, as against what it passes on
	Undefined []Condition[T] // if any of these holds, the operation is undefined behaviour
	Offsets   []T            // for each lane, the bytes that a getelementptr adds, at the index width

	domain    Domain[T]
	context   context
	terms     []T
	floatArgs []T
	results   []Value[T]
}

// NewEvaluator returns an evaluator for a domain. The layout gives the widths of pointers.
func NewEvaluator[T any](d Domain[T], layout *ir.Layout) *Evaluator[T] {
	e := &Evaluator[T]{domain: d, terms: []T{d.Const(Bool(false)), d.Const(Bool(true))}}
	e.context = context{domain: e, layout: layout}
	return e
}

// Eval applies an operation. Each operand, like the result, is the list of its [Scalars].
func (e *Evaluator[T]) Eval(op *Operation, operands ...[]Value[T]) []Value[T] {
	e.terms = e.terms[:trueID+1]
	e.Poison = e.Poison[:0]
	e.Undefined = e.Undefined[:0]
	e.Offsets = e.Offsets[:0]
	c := &e.context
	c.begin(op, e.Rounding)
	c.usual = e.Usual
	for i, scalars := range operands {
		first := len(c.scalars)
		for j, v := range scalars {
			width := c.width(scalarAt(op.Operands[i], j))
			c.scalars = append(c.scalars, value{term{c, e.add(v.Bits, width), width}, term{c, e.add(v.Poison, 1), 1}})
		}
		c.operands = append(c.operands, slices.Clip(c.scalars[first:]))
	}
	op.meaning(c)
	e.results = e.results[:0]
	for _, v := range c.results {
		e.results = append(e.results, Value[T]{e.terms[v.bits.id], e.terms[v.poison.id]})
	}
	return e.results
}

// A termDomain is a [Domain] that works on the IDs of terms, and takes note of conditions.
// Every Evaluator is one.
type termDomain interface {
	constant(v BitVec) termID
	known(a termID) (BitVec, bool)
	binary(op ir.Opcode, a, b termID, width int) termID
	compare(pred ir.Predicate, a, b termID) termID
	ite(cond, a, b termID, width int) termID
	extract(a termID, low, width int) termID
	concat(high, low termID) termID
	extend(a termID, width int, signed bool) termID
	float(op FloatOp, args [3]termID, n int) termID
	choose(kind Choice, when termID, width int) (termID, bool)
	object(operand, lane, width int) (o Object[termID], ok bool)
	notePoison(when termID, cause Cause, lane int)
	noteUndefined(when termID, cause Cause, lane int)
	noteOffset(offset termID)
}

func (e *Evaluator[T]) add(t T, width int) termID {
	if width == 1 {
		v, ok := e.domain.Known(t)
		if ok {
			return termID(v.lo)
		}
	}
	e.terms = append(e.terms, t)
	return termID(len(e.terms) - 1)
}

func (e *Evaluator[T]) constant(v BitVec) termID { return e.add(e.domain.Const(v), v.width) }

func (e *Evaluator[T]) known(a termID) (BitVec, bool) { return e.domain.Known(e.terms[a]) }

func (e *Evaluator[T]) binary(op ir.Opcode, a, b termID, width int) termID {
	return e.add(e.domain.Binary(op, e.terms[a], e.terms[b]), width)
}

func (e *Evaluator[T]) compare(pred ir.Predicate, a, b termID) termID {
	return e.add(e.domain.Compare(pred, e.terms[a], e.terms[b]), 1)
}

func (e *Evaluator[T]) ite(cond, a, b termID, width int) termID {
	return e.add(e.domain.If(e.terms[cond], e.terms[a], e.terms[b]), width)
}

func (e *Evaluator[T]) extract(a termID, low, width int) termID {
	return e.add(e.domain.Extract(e.terms[a], low, width), width)
}

func (e *Evaluator[T]) concat(high, low termID) termID {
	e.terms = append(e.terms, e.domain.Concat(e.terms[high], e.terms[low]))
	return termID(len(e.terms) - 1)
}

func (e *Evaluator[T]) extend(a termID, width int, signed bool) termID {
	return e.add(e.domain.Extend(e.terms[a], width, signed), width)
}

func (e *Evaluator[T]) float(op FloatOp, args [3]termID, n int) termID {
	e.floatArgs = e.floatArgs[:0]
	for _, a := range args[:n] {
		e.floatArgs = append(e.floatArgs, e.terms[a])
	}
	return e.add(e.domain.Float(op, e.floatArgs), op.To.Bits)
}

func (e *Evaluator[T]) choose(kind Choice, when termID, width int) (termID, bool) {
	pick, ok := e.domain.Choose(kind, e.terms[when], width)
	if !ok {
		return falseID, false
	}
	return e.add(pick, width), true
}

func (e *Evaluator[T]) object(operand, lane, width int) (Object[termID], bool) {
	if e.ObjectOf == nil {
		return Object[termID]{}, false
	}
	o := e.ObjectOf(operand, lane)
	return Object[termID]{e.add(o.Start, width), e.add(o.Size, width), e.add(o.Live, 1)}, true
}

func (e *Evaluator[T]) notePoison(when termID, cause Cause, lane int) {
	e.Poison = append(e.Poison, Condition[T]{e.terms[when], cause, lane})
}

func (e *Evaluator[T]) noteUndefined(when termID, cause Cause, lane int) {
	e.Undefined = append(e.Undefined, Condition[T]{e.terms[when], cause, lane})
}

func (e *Evaluator[T]) noteOffset(offset termID) { e.Offsets = append(e.Offsets, e.terms[offset]) }

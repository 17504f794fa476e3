package sem

import (
	"strings"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// A Cause is why an operation gives poison or is undefined behaviour.
type Cause struct {
	// Flag is the flag, attribute or metadata without which all would be well, such as "nsw". It may be "".
	Flag string
	text string
}

// The causes of undefined behaviour.
var (
	ZeroDivisor     = Cause{text: "the divisor of this {op} is zero"}
	PoisonDivisor   = Cause{text: "the divisor of this {op} is poison"}
	DivideOverflow  = Cause{text: "the least {type} is divided by -1"}
	PoisonDividend  = Cause{text: "poison, which may be the least {type}, is divided by -1"}
	FixedOverflow   = Cause{text: "the result of {op} does not fit in {type}"}
	FalseAssumption = Cause{text: "the condition of llvm.assume is false"}
	PoisonAssumed   = Cause{text: "the condition of llvm.assume is poison"}
)

// Explain words the cause for the operation that gave it, as in "the add overflowed, which nsw rules out".
func (c Cause) Explain(op *Operation) string {
	return strings.NewReplacer("{op}", op.Name, "{type}", op.Result.Scalar().String(), "{flag}", c.Flag).Replace(c.text)
}

// A value is a scalar and the condition under which it is poison.
type value struct{ bits, poison term }

// A meaning reads the operands in a context, and yields the scalars of the result.
type meaning func(c *context)

// A context is one application of an operation.
type context struct {
	*Operation
	domain   termDomain
	layout   *ir.Layout
	rounding softfloat.Mode
	usual    bool
	operands [][]value
	results  []value

	lane   int  // the lane in hand
	poison term // when that lane is poison, as far as is known yet

	scalars []value // the memory of operands
	args    []term  // the memory of laneArgs
}

func (c *context) begin(op *Operation, dynamic softfloat.Mode) {
	c.Operation = op
	c.rounding = op.Rounding
	if op.DynamicRounding {
		c.rounding = dynamic
	}
	c.scalars = c.scalars[:0]
	c.operands = c.operands[:0]
	c.results = c.results[:0]
	c.beginLane(0)
}

func (c *context) beginLane(i int) {
	c.lane = i
	c.poison = c.boolean(false)
}

// width returns the number of bits in a scalar, or in one lane of a vector.
func (c *context) width(t *ir.Type) int {
	t = t.Scalar()
	if t.IsPtr() {
		return int(c.layout.Bits(t))
	}
	return t.Bits
}

// operand returns the lane in hand of operand i. A scalar stands for every lane.
func (c *context) operand(i int) value {
	if len(c.operands[i]) == 1 {
		return c.operands[i][0]
	}
	return c.operands[i][c.lane]
}

// use returns the bits of v, and makes the lane in hand poison if v is.
func (c *context) use(v value) term {
	c.poison = c.poison.or(v.poison)
	return v.bits
}

// yield adds a scalar to the result.
func (c *context) yield(bits term) { c.results = append(c.results, value{bits, c.poison}) }

// poisonIf makes the lane in hand poison when a condition holds.
func (c *context) poisonIf(when term, cause Cause) {
	if when.id != falseID {
		c.domain.notePoison(when.id, cause, c.lane)
		c.poison = c.poison.or(when)
	}
}

// undefinedIf makes the operation undefined behaviour when a condition holds.
func (c *context) undefinedIf(when term, cause Cause) {
	if when.id != falseID {
		c.domain.noteUndefined(when.id, cause, c.lane)
	}
}

// laneArgs begins lane i, and returns that lane of each operand. The lane is poison if any of them is.
func (c *context) laneArgs(i int) []term {
	c.beginLane(i)
	c.args = c.args[:0]
	for k, t := range c.Operands {
		arg := c.use(c.operand(k))
		c.args = append(c.args, c.fastMath(t.Scalar(), arg))
	}
	return c.args
}

// lanewise makes a meaning from what an operation does to one lane of each operand.
func lanewise(f func(c *context, a []term) term) meaning {
	return func(c *context) {
		for i := range lanes(c.Result) {
			result := f(c, c.laneArgs(i))
			c.yield(c.fastMath(c.Result.Scalar(), result))
		}
	}
}

func unary(f func(c *context, a term) term) meaning {
	return lanewise(func(c *context, a []term) term { return f(c, a[0]) })
}

func binary(f func(c *context, a, b term) term) meaning {
	return lanewise(func(c *context, a []term) term { return f(c, a[0], a[1]) })
}

// paired is like lanewise, for an operation that gives a struct of two scalars or vectors.
func paired(f func(c *context, a []term) (first, second term)) meaning {
	return func(c *context) {
		n := lanes(c.Result.Fields[0])
		c.results = append(c.results, make([]value, 2*n)...)
		for i := range n {
			first, second := f(c, c.laneArgs(i))
			first = c.fastMath(c.Result.Fields[0].Scalar(), first)
			second = c.fastMath(c.Result.Fields[1].Scalar(), second)
			c.results[i] = value{first, c.poison}
			c.results[n+i] = value{second, c.poison}
		}
	}
}

// lanes returns the length of a vector type, and 1 for a scalar.
func lanes(t *ir.Type) int {
	if t.IsVector() {
		return int(t.Len)
	}
	return 1
}

// NumScalars returns the length of [Scalars], or some number above 2^30 if it is greater than that.
func NumScalars(t *ir.Type) int {
	const tooMany = 1<<30 + 1
	switch t.Kind {
	case ir.VoidKind:
		return 0
	case ir.VectorKind, ir.ArrayKind:
		return min(int(min(t.Len, tooMany))*NumScalars(t.Elem), tooMany)
	case ir.StructKind:
		n := 0
		for i := 0; i < len(t.Fields) && n < tooMany; i++ {
			n += NumScalars(t.Fields[i])
		}
		return min(n, tooMany)
	}
	return 1
}

// Scalars returns the types of the integers, floats and pointers in a value of type t, in order.
func Scalars(t *ir.Type) []*ir.Type {
	types := make([]*ir.Type, NumScalars(t))
	for i := range types {
		types[i] = scalarAt(t, i)
	}
	return types
}

// scalarAt returns the type of scalar number i of t.
func scalarAt(t *ir.Type, i int) *ir.Type {
	switch t.Kind {
	case ir.VectorKind:
		return t.Elem
	case ir.ArrayKind:
		return scalarAt(t.Elem, i%NumScalars(t.Elem))
	case ir.StructKind:
		for _, field := range t.Fields {
			n := NumScalars(field)
			if i < n {
				return scalarAt(field, i)
			}
			i -= n
		}
	}
	return t
}

// MemberRange returns which of the scalars of t belong to the member that the indices lead to.
func MemberRange(t *ir.Type, indices []uint64) (start, end int) {
	for _, i := range indices {
		if t.Kind == ir.StructKind {
			for _, field := range t.Fields[:i] {
				start += NumScalars(field)
			}
		} else {
			start += int(i) * NumScalars(t.Elem)
		}
		t = t.Member(i)
	}
	return start, start + NumScalars(t)
}

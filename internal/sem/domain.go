package sem

import (
	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// A Domain computes with bit vectors, which it represents by values of type T. A boolean is a
// vector of one bit. Nothing in a domain is poison or undefined.
type Domain[T any] interface {
	// Const returns a constant.
	Const(v BitVec) T
	// Known returns the value of a, if that is plainly a constant. It must know what Const returned.
	Known(a T) (BitVec, bool)
	// Binary does one of the integer opcodes from ir.OpAdd to ir.OpXor, wrapping, on vectors of one width.
	// Any result will do for a division by zero or one that overflows, and for a shift by the width or more.
	Binary(op ir.Opcode, a, b T) T
	// Compare returns a boolean. The predicate is ir.IntEQ, ir.IntULT or ir.IntSLT.
	Compare(pred ir.Predicate, a, b T) T
	// If returns a when the boolean cond is true, and otherwise b.
	If(cond, a, b T) T
	// Extract returns width bits of a, from bit number low upward.
	Extract(a T, low, width int) T
	// Concat joins two vectors.
	Concat(high, low T) T
	// Extend widens a to a greater width, with copies of its top bit or with zeros.
	Extend(a T, width int, signed bool) T
	// Float does IEEE 754 arithmetic on encoded floats. Where the result is a NaN, any quiet NaN
	// will do, unless the domain declines the choice [NaNBits]. It must not keep args.
	Float(op FloatOp, args []T) T
	// Choose picks any vector of the width, where LLVM allows several results. The pick matters only
	// if the boolean when is true. A domain may decline, and then gets the usual result.
	// An operation always asks for the same choices in the same order, whatever its operands are.
	Choose(kind Choice, when T, width int) (pick T, ok bool)
}

// A Choice is a kind of freedom that LLVM leaves to the compiler or the machine.
type Choice uint8

// The kinds of choice. Each comment says what the picked bits mean.
const (
	AnyValue     Choice = iota // the result of freezing poison, or one that is unspecified
	NaNBits                    // bit 0: the sign; bits 1 and 2: whose payload, counting operands from 1; bit 3: may signal
	ZeroSign                   // the sign of a zero, under nsz or from minnum and maxnum
	SignalingNaN               // 1 if minnum or maxnum heeds a signaling NaN
	Fusion                     // 1 if fmuladd rounds only once
	RoundUp                    // 1 if a fixed-point result is rounded up
	Hint                       // the answer of is.constant, allow.runtime.check and the like
	ObjectSize                 // the answer of objectsize, if it is a true bound
	Undef                      // the bits that one use of undef sees; for whoever runs the instructions
)

var choiceNames = [...]string{
	"an arbitrary value", "the bits of a NaN", "the sign of a zero", "whether a NaN signals", "whether fmuladd is fused",
	"the direction of rounding", "the answer of the compiler", "the size of the object", "the value of undef",
}

func (c Choice) String() string { return choiceNames[c] }

// A FloatOp is an operation that a domain does on floats. Signs, classes and comparisons are not
// among them, since they follow from the bits.
type FloatOp struct {
	Kind     FloatKind
	From, To *ir.Type // the scalar types of the first operand and of the result
	Rounding softfloat.Mode
	Name     string // of a FloatLibrary function, as in math.h for a double; or "powi"
}

// FloatKind tells the operations on floats apart.
type FloatKind uint8

// The operations on floats, whose operands are a, b and c.
const (
	FloatAdd FloatKind = iota
	FloatSub
	FloatMul
	FloatDiv
	FloatRem // C's fmod, and not IEEE's remainder
	FloatSqrt
	FloatFMA          // a*b+c, rounded once
	FloatRound        // to a whole number, in the direction of Rounding
	FloatConvert      // to another format
	FloatFromSigned   // from an integer
	FloatFromUnsigned //
	FloatToSigned     // to an integer, toward zero; any result will do if that does not fit
	FloatToUnsigned   //
	FloatScale        // a times 2 to the power of the signed i32 b
	FloatExponent     // an i32, as frexp gives it; any result will do for a NaN or an infinity
	FloatLibrary      // a function such as sin, whose last bit is up to the C library
)

// Arity returns the number of the operands.
func (op FloatOp) Arity() int {
	switch {
	case op.Kind == FloatFMA:
		return 3
	case op.Kind <= FloatRem, op.Kind == FloatScale, op.Name == "pow", op.Name == "powi", op.Name == "atan2":
		return 2
	}
	return 1
}

// Format returns the encoding of a scalar float type other than ppc_fp128.
func Format(t *ir.Type) softfloat.Format {
	switch t.Kind {
	case ir.HalfKind:
		return softfloat.Half
	case ir.BFloatKind:
		return softfloat.BFloat
	case ir.FloatKind:
		return softfloat.Single
	case ir.X86FP80Kind:
		return softfloat.X87
	case ir.FP128Kind:
		return softfloat.Quad
	}
	return softfloat.Double
}

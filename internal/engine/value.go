package engine

import (
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// A Value is an argument or a result of any type.
type Value struct {
	Type  *ir.Type
	Parts []Scalar // one for each of lower.Program.Parts(Type)
}

// A Scalar is an integer, a float or a pointer.
type Scalar struct {
	Bits      []uint64 // lower.Words of them, lowest first
	Undefined []uint64 // the bits that have no defined value; nil if all have
	Poison    bool     // then every bit is undefined too
	Place     string   // for a pointer, what it points to if the engine knows, as in "@table+8"
}

// ScalarValue returns the defined value of a scalar type with the given words, lowest first.
func ScalarValue(t *ir.Type, words ...uint64) Value {
	c := lower.Const(t, words...)
	bits := make([]uint64, lower.Words(t))
	for i := range bits {
		bits[i] = c.Word(i)
	}
	return Value{t, []Scalar{{Bits: bits}}}
}

// ScalarTypes yields the type of each of the Parts of a value of type t.
func ScalarTypes(t *ir.Type) iter.Seq[*ir.Type] {
	return func(yield func(*ir.Type) bool) { yieldScalars(t, yield) }
}

func yieldScalars(t *ir.Type, yield func(*ir.Type) bool) bool {
	if t.IsInt() || t.IsFloat() || t.IsPtr() {
		return yield(t)
	}
	for i := range min(t.Count(), lower.MaxParts) {
		if !yieldScalars(t.Member(i), yield) {
			return false
		}
	}
	return true
}

// String returns the type and the value, as in "i32 83" and "{ i8, double } { i8 1, double 2.5 }".
func (v Value) String() string {
	if len(v.Parts) == 0 && !v.Type.IsAggregate() {
		return v.Type.String()
	}
	return v.Type.String() + " " + v.Text()
}

// Text returns the value without its type.
func (v Value) Text() string {
	var b strings.Builder
	writeValue(&b, v.Type, v.Parts)
	return b.String()
}

// writeValue takes the scalars of one value from the front of parts, and returns the rest.
func writeValue(b *strings.Builder, t *ir.Type, parts []Scalar) []Scalar {
	brackets, ok := map[ir.TypeKind][2]string{ir.StructKind: {"{ ", " }"}, ir.ArrayKind: {"[", "]"}, ir.VectorKind: {"<", ">"}}[t.Kind]
	switch {
	case len(parts) == 0 || ok && t.Count() == 0:
		b.WriteString("zeroinitializer")
		return parts
	case !ok:
		b.WriteString(parts[0].Text(t))
		return parts[1:]
	}
	b.WriteString(brackets[0])
	for i := range min(t.Count(), lower.MaxParts) {
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(t.Member(i).String() + " ")
		parts = writeValue(b, t.Member(i), parts)
	}
	b.WriteString(brackets[1])
	return parts
}

func toBig(words []uint64) *big.Int {
	bytes := make([]byte, 0, 8*len(words))
	for _, w := range slices.Backward(words) {
		for shift := 56; shift >= 0; shift -= 8 {
			bytes = append(bytes, byte(w>>shift))
		}
	}
	return new(big.Int).SetBytes(bytes)
}

// Int returns the bits as an integer of the given width, with or without sign.
func (s Scalar) Int(width int, signed bool) *big.Int {
	n := toBig(s.Bits)
	if signed && n.Bit(width-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(width)))
	}
	return n
}

// Text shows a scalar of type t. Integers are signed, as in IR. Floats have the fewest digits that
// tell them from their neighbours. In a value that is partly undefined, those hex digits are "?".
func (s Scalar) Text(t *ir.Type) string {
	switch {
	case s.Poison:
		return "poison"
	case s.Undefined != nil:
		return s.partText(lower.Bits(t))
	case t == ir.I1:
		return strconv.FormatBool(s.Bits[0] != 0)
	case t.IsInt():
		return s.Int(t.Bits, true).String()
	case t.IsFloat():
		return floatText(sem.Format(t), softfloat.Bits{Lo: s.Bits[0], Hi: s.Bits[len(s.Bits)-1] * uint64(len(s.Bits)-1)})
	case s.Place != "":
		return s.Place
	case s.Bits[0] == 0:
		return "null"
	}
	return fmt.Sprintf("%#x", s.Bits[0])
}

func (s Scalar) partText(width int) string {
	digits := make([]byte, (width+3)/4)
	known := false
	for i := range digits {
		shift, used := i%16*4, uint64(15)>>max(4*i+4-width, 0)
		undefined := s.Undefined[i/16] >> shift & 15
		digit := "0123456789abcdef"[s.Bits[i/16]>>shift&15]
		known = known || undefined != used
		if undefined != 0 {
			digit = '?'
		}
		digits[len(digits)-1-i] = digit
	}
	if !known {
		return "undef"
	}
	return "0x" + string(digits)
}

func floatText(f softfloat.Format, bits softfloat.Bits) string {
	var text string
	switch class := f.Classify(bits); {
	case class == softfloat.NaN:
		return "nan"
	case class == softfloat.Infinite && f.Signbit(bits):
		return "-inf"
	case class == softfloat.Infinite:
		return "inf"
	case f == softfloat.Single || f == softfloat.Double:
		text = strconv.FormatFloat(f.Float64(bits), 'e', -1, f.Width())
	default:
		text = f.Big(bits).Text('e', -1)
	}
	mantissa, exponent, _ := strings.Cut(text, "e")
	if n, _ := strconv.Atoi(exponent); n >= -5 && n < 21 {
		exact, _ := new(big.Rat).SetString(text)
		_, fraction, _ := strings.Cut(mantissa, ".")
		text = exact.Abs(exact).FloatString(max(len(fraction)-n, 1))
		if f.Signbit(bits) {
			return "-" + text
		}
		return text
	}
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	return mantissa + "e" + exponent
}

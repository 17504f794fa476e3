package cpp

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// isOdd reports whether t is an integer that is held in an ir::Int.
func isOdd(t *ir.Type) bool { return t.IsInt() && t != ir.I1 && !cabi.IsMachineWidth(t.Bits) }

func typeName(t *ir.Type) string {
	switch {
	case t.IsPtr():
		return "Ptr"
	case t == ir.I1:
		return "bool"
	case isOdd(t):
		return fmt.Sprintf("ir::Int<%d>", t.Bits)
	case t.IsInt() || t == ir.BFloat:
		return fmt.Sprint("u", t.Bits)
	}
	return cabi.FloatName(t)
}

func signedName(t *ir.Type) string { return fmt.Sprint("i", cabi.Container(lower.Bits(t))) }

func cast(typ, x string) string {
	if strings.Contains(typ, " ") {
		return "(" + typ + ")(" + x + ")"
	}
	return typ + "(" + x + ")"
}

// plain returns a constant for a place where it will be converted to its type. Undef and poison are zero.
func (e *emitter) plain(v lower.Value) string {
	switch t := v.Type; {
	case v.Kind == lower.Address && t == ir.Ptr:
		return e.address(v.Symbol, v.Bits)
	case v.Kind == lower.Address:
		return cast("u64", e.address(v.Symbol, v.Bits))
	case t == ir.Ptr && v.Bits == 0:
		return "nullptr"
	case t == ir.Ptr:
		return fmt.Sprintf("Ptr(%#x)", v.Bits)
	case t == ir.I1:
		return strconv.FormatBool(v.Bits != 0)
	case t.IsFloat() && t != ir.BFloat:
		return floatLiteral(t, softfloat.Bits{Lo: v.Bits, Hi: v.Word(1)})
	}
	words := make([]uint64, lower.Words(v.Type))
	spelled := make([]string, len(words))
	for i := range words {
		words[i] = v.Word(i)
		spelled[i] = strconv.FormatUint(words[i], 10)
		if words[i] > 0xffff {
			spelled[i] = fmt.Sprintf("%#x", words[i])
		}
	}
	switch n := (engine.Scalar{Bits: words}).Int(v.Type.Bits, true); {
	case isOdd(v.Type):
		return typeName(v.Type) + "{{" + strings.Join(spelled, ", ") + "}}"
	case n.IsInt64() && n.Int64() != math.MinInt64:
		return n.String()
	case len(words) == 1:
		return cast("u64", spelled[0])
	}
	return fmt.Sprintf("(u128(%s) << 64 | %s)", spelled[1], spelled[0])
}

// exact is like plain, and also has the right value as a number.
func (e *emitter) exact(v lower.Value) string {
	if x := e.plain(v); x[0] != '-' || v.Type.IsFloat() && v.Type != ir.BFloat {
		return x
	}
	return e.typed(v)
}

// typed is like plain, and has the right type as well.
func (e *emitter) typed(v lower.Value) string {
	x := e.plain(v)
	if x == "nullptr" || (v.Type.IsInt() || v.Type == ir.BFloat) && (x[0] == '-' || x[0] >= '0' && x[0] <= '9') {
		return cast(typeName(v.Type), x)
	}
	return x
}

func (e *emitter) address(s *lower.Symbol, offset uint64) string {
	x := "Ptr(&" + e.symbols[s] + ")"
	if offset == 0 {
		return x
	}
	return "(" + x + plus(int64(offset)) + ")"
}

func plus(n int64) string {
	if n < 0 {
		return fmt.Sprintf(" - %s", new(big.Int).Neg(big.NewInt(n)))
	}
	return fmt.Sprint(" + ", n)
}

// floatLiteral is exact, for a NaN too, and is a constant expression.
func floatLiteral(t *ir.Type, bits softfloat.Bits) string {
	format := sem.Format(t)
	if t == ir.Half {
		return cast("_Float16", floatLiteral(ir.Float, format.Convert(bits, softfloat.Single)))
	}
	sign := ""
	suffix := map[*ir.Type]string{ir.Float: "f", ir.X86FP80: "l", ir.FP128: "q"}[t]
	if format.Signbit(bits) {
		sign = "-"
	}
	scalar := engine.Scalar{Bits: []uint64{bits.Lo, bits.Hi}[:lower.Words(t)]}
	switch format.Classify(bits) {
	case softfloat.Infinite:
		return sign + "__builtin_inf" + suffix + "()"
	case softfloat.NaN:
		quietBit, payload := format.Precision()-2, scalar.Int(t.Bits, false)
		name := [2]string{"nans", "nan"}[payload.Bit(quietBit)]
		payload.Mod(payload, new(big.Int).Lsh(big.NewInt(1), uint(quietBit)))
		return fmt.Sprintf(`%s__builtin_%s%s("%#x")`, sign, name, suffix, payload)
	}
	return scalar.Text(t) + strings.NewReplacer("l", "L", "q", "Q").Replace(suffix)
}

package asm

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

var formats = [...]softfloat.Format{
	ir.HalfKind: softfloat.Half, ir.BFloatKind: softfloat.BFloat, ir.FloatKind: softfloat.Single,
	ir.DoubleKind: softfloat.Double, ir.X86FP80Kind: softfloat.X87, ir.FP128Kind: softfloat.Quad,
}

// float converts the current token. As in LLVM, the type must be able to hold it exactly.
func (p *parser) float(t *ir.Type) *ir.Const {
	text := p.tok.text
	if !t.IsFloat() {
		e := p.errorAt(p.tok, "%s is a floating-point number, but %s is wanted here", p.spelling(p.tok), typeName(t))
		if n, err := strconv.ParseUint(text, 0, 64); err == nil && t.IsInt() {
			e.Hint = fmt.Sprintf("0x starts the bits of a float: write %d or u%s", n, text)
		}
		panic(e)
	}
	c, err := exactFloat(t, text)
	if err != nil {
		err.Pos, err.Length = p.pos(p.tok), len(text)
		panic(err)
	}
	return c
}

func exactFloat(t *ir.Type, text string) (*ir.Const, *diag.Error) {
	digits, hex := strings.CutPrefix(text, "0x")
	if hex && digits != "" && !isHex(digits[0]) {
		return rawFloat(t, digits[0], digits[1:])
	}
	var bits uint64
	var err error
	if hex {
		bits, err = strconv.ParseUint(digits, 16, 64)
	} else {
		x, _ := strconv.ParseFloat(text, 64) // too large a number is infinite, as in LLVM
		bits = math.Float64bits(x)
	}
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%s is not the bits of a double: those are up to 16 hexadecimal digits", shorten(text))
	}
	if t.Bits <= 64 {
		if narrow, exact := narrowed(t, bits); exact {
			return ir.NewFloatBits(t, narrow, 0), nil
		}
	}
	e := diag.Errorf(diag.Pos{}, "%s cannot hold %s exactly", t, shorten(text))
	if t.Bits > 64 {
		e = diag.Errorf(diag.Pos{}, "a constant of type %s is written as its bits", t)
	}
	nearest := fromDouble(t, bits)
	if !hex {
		if c, err := FloatConst(t, text); err == nil {
			nearest = c
		}
	}
	return nil, e.WithHint("the nearest %s is written %s", t, Operand(nearest))
}

// narrowed converts the bits of a double to a type that is no wider. A NaN keeps its payload.
func narrowed(t *ir.Type, bits uint64) (narrow uint64, exact bool) {
	if t == ir.Double {
		return bits, true
	}
	format := formats[t.Kind]
	if math.IsNaN(math.Float64frombits(bits)) {
		payload, lost := bits&(1<<52-1), 53-format.Precision()
		return format.Inf(bits>>63 != 0).Lo | payload>>lost, payload&(1<<lost-1) == 0
	}
	rounded := softfloat.Double.Convert(softfloat.Bits{Lo: bits}, format)
	return rounded.Lo, format.Convert(rounded, softfloat.Double).Lo == bits
}

func fromDouble(t *ir.Type, bits uint64) *ir.Const {
	if t == ir.PPCFP128 {
		return ir.NewFloatBits(t, bits, 0)
	}
	rounded := softfloat.Double.Convert(softfloat.Bits{Lo: bits}, formats[t.Kind])
	return ir.NewFloatBits(t, rounded.Lo, rounded.Hi)
}

// rawFloat converts the forms that give a type's own bits, such as 0xH3C00.
func rawFloat(t *ir.Type, letter byte, digits string) (*ir.Const, *diag.Error) {
	own := map[byte]*ir.Type{'H': ir.Half, 'R': ir.BFloat, 'K': ir.X86FP80, 'L': ir.FP128, 'M': ir.PPCFP128}[letter]
	if own == nil || digits == "" || len(digits) > own.Bits/4 || strings.Trim(digits, "0123456789abcdefABCDEF") != "" {
		return nil, diag.Errorf(diag.Pos{}, "0x%c%s is not a floating-point number", letter, shorten(digits))
	}
	// The first word is that of the sign and exponent for x86_fp80, and the low one for the others.
	cut := len(digits)
	if own.Bits > 64 {
		cut = min(own.Bits/4-16, cut)
	}
	first, _ := strconv.ParseUint(digits[:cut], 16, 64)
	second, _ := strconv.ParseUint(digits[cut:], 16, 64)
	switch {
	case own.Bits == 16 && t.Bits > 16 && t.Bits <= 64:
		return fromDouble(t, formats[own.Kind].Convert(softfloat.Bits{Lo: first}, softfloat.Double).Lo), nil
	case own != t:
		return nil, diag.Errorf(diag.Pos{}, "0x%c starts a constant of type %s, but %s is wanted here", letter, own, t)
	case own == ir.X86FP80 || own.Bits == 128 && cut < 16:
		first, second = second, first
	}
	return ir.NewFloatBits(t, first, second), nil
}

// FloatConst returns the constant of a floating-point type that is nearest to a decimal literal,
// or that is inf or nan. A literal that starts with 0x means what it does in IR. Errors have no place.
func FloatConst(t *ir.Type, literal string) (*ir.Const, error) {
	if !t.IsFloat() {
		return nil, diag.Errorf(diag.Pos{}, "%s is not a floating-point type", typeName(t))
	}
	if strings.HasPrefix(literal, "0x") {
		c, err := exactFloat(t, literal)
		if err != nil {
			return nil, err
		}
		return c, nil
	}
	x, err := strconv.ParseFloat(literal, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || len(literal) > MaxDigits {
		return nil, diag.Errorf(diag.Pos{}, "%s is not a number", shorten(literal))
	}
	if math.IsNaN(x) {
		return fromDouble(t, softfloat.Double.NaN(false).Lo), nil
	}
	exact := exactValue(literal)
	if exact == nil || exact.Sign() == 0 || t == ir.Double {
		return fromDouble(t, math.Float64bits(x)), nil
	}
	if t == ir.PPCFP128 {
		var rest float64
		if !math.IsInf(x, 0) {
			rest, _ = exact.Sub(exact, new(big.Rat).SetFloat64(x)).Float64()
		}
		return ir.NewFloatBits(t, math.Float64bits(x), math.Float64bits(rest)), nil
	}
	bits := formats[t.Kind].FromRatio(exact.Sign() < 0, new(big.Int).Abs(exact.Num()), exact.Denom(), 0)
	return ir.NewFloatBits(t, bits.Lo, bits.Hi), nil
}

// exactValue returns nil for an infinity, or for an exponent that is far beyond every type.
func exactValue(literal string) *big.Rat {
	if _, exponent, ok := strings.Cut(strings.ToLower(literal), "e"); ok && len(strings.TrimLeft(exponent, "+-0")) > 5 {
		return nil
	}
	exact, _ := new(big.Rat).SetString(literal)
	return exact
}

// appendFloat spells a float as LLVM does: in decimal if six places give it back, else as bits.
func appendFloat(b []byte, c *ir.Const) []byte {
	bits := c.Lo
	switch c.Typ.Kind {
	case ir.HalfKind:
		return fmt.Appendf(b, "0xH%04X", c.Lo)
	case ir.BFloatKind:
		return fmt.Appendf(b, "0xR%04X", c.Lo)
	case ir.X86FP80Kind:
		return fmt.Appendf(b, "0xK%04X%016X", c.Hi, c.Lo)
	case ir.FP128Kind:
		return fmt.Appendf(b, "0xL%016X%016X", c.Lo, c.Hi)
	case ir.PPCFP128Kind:
		return fmt.Appendf(b, "0xM%016X%016X", c.Lo, c.Hi)
	case ir.FloatKind:
		if x := float64(math.Float32frombits(uint32(bits))); math.IsNaN(x) {
			bits = bits>>31<<63 | 0x7ff<<52 | bits&(1<<23-1)<<29 // the processor would make it quiet
		} else {
			bits = math.Float64bits(x)
		}
	}
	if x := math.Float64frombits(bits); !math.IsInf(x, 0) && !math.IsNaN(x) {
		// LLVM keeps six significant digits, and pads them with a zero.
		short := strconv.FormatFloat(x, 'e', 5, 64)
		if back, _ := strconv.ParseFloat(short, 64); back == x {
			digits, exponent, _ := strings.Cut(short, "e")
			return append(append(append(b, digits...), "0e"...), exponent...)
		}
	}
	return fmt.Appendf(b, "0x%X", bits)
}

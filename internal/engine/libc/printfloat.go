package libc

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"irlab/internal/sem/softfloat"
)

// format returns the encoding of a floating-point kind.
func (k Kind) format() softfloat.Format {
	return softfloat.Single + softfloat.Format(k-F32) // both lists are in the same order
}

// float appends a conversion by %e, %f, %g or %a.
func (d *directive) float(out []byte, f softfloat.Format, v Value) []byte {
	prefix, verb := d.sign(f.Signbit(v)), toLower(d.verb)
	v = f.Abs(v)
	precision := d.precision
	if precision < 0 {
		precision = 6
	}
	var body []byte
	switch class := f.Classify(v); {
	case class == softfloat.NaN:
		body, d.zero = []byte("nan"), false
	case class == softfloat.Infinite:
		body, d.zero = []byte("inf"), false
	case verb == 'a':
		prefix += "0" + string(d.verb+'x'-'a')
		body = d.withPoint(hexadecimal(f, v, d.precision), 'p')
	case verb == 'g':
		body = d.withPoint(general(f, v, max(precision, 1), d.alt), 'e')
	default:
		body = d.withPoint(decimal(f, v, verb, precision), 'e')
	}
	if verb != d.verb {
		upper(body)
	}
	return d.pad(out, prefix, d.zeros(len(prefix)+len(body)), body)
}

// withPoint adds the decimal point that the # flag asks for.
func (d *directive) withPoint(body []byte, exponentMark byte) []byte {
	if !d.alt || bytes.IndexByte(body, '.') >= 0 {
		return body
	}
	return slices.Insert(body, mantissaEnd(body, exponentMark), '.')
}

func mantissaEnd(body []byte, exponentMark byte) int {
	if i := bytes.IndexByte(body, exponentMark); i >= 0 {
		return i
	}
	return len(body)
}

// decimal returns the exact, correctly rounded digits for %e or %f.
func decimal(f softfloat.Format, v Value, verb byte, precision int) []byte {
	if f == softfloat.Double {
		return strconv.AppendFloat(make([]byte, 0, 32), math.Float64frombits(v.Lo), verb, precision, 64)
	}
	return f.Big(v).Append(nil, verb, precision)
}

// general does %g.
func general(f softfloat.Format, v Value, precision int, keepZeros bool) []byte {
	body := decimal(f, v, 'e', precision-1)
	exp, _ := strconv.Atoi(string(body[mantissaEnd(body, 'e')+1:]))
	if -4 <= exp && exp < precision {
		body = decimal(f, v, 'f', precision-1-exp)
	}
	if keepZeros || bytes.IndexByte(body, '.') < 0 {
		return body
	}
	end := mantissaEnd(body, 'e')
	return append(bytes.TrimSuffix(bytes.TrimRight(body[:end], "0"), []byte(".")), body[end:]...)
}

// hexadecimal does %a. As in glibc, the digits are those of the stored significand, so that an
// x87 number leads with four bits where the others lead with one.
func hexadecimal(f softfloat.Format, v Value, precision int) []byte {
	places := (f.Precision() - 1) / 4
	mant, exp := new(big.Int), 0
	if x := f.Big(v); x.Sign() != 0 {
		lastPlace := max(x.MantExp(nil)-1, 1-f.MaxExp()) - (f.Precision() - 1)
		x.SetMantExp(x, -lastPlace).Int(mant)
		exp = lastPlace + 4*places
	}
	if 0 <= precision && precision < places {
		drop := uint(4 * (places - precision))
		up := mant.Bit(int(drop)-1) == 1 && (mant.TrailingZeroBits() < drop-1 || mant.Bit(int(drop)) == 1)
		mant.Rsh(mant, drop).Add(mant, big.NewInt(int64(truth(up).Lo)))
		places = precision
	}
	digits := fmt.Appendf(nil, "%0*x", places+1, mant)
	if len(digits) > places+1 { // rounding carried out of the leading digit
		digits, exp = digits[:places+1], exp+4
	}
	fraction := repeat(digits[1:], '0', precision-places)
	if precision < 0 {
		fraction = bytes.TrimRight(fraction, "0")
	}
	if len(fraction) == 0 {
		return fmt.Appendf(nil, "%cp%+d", digits[0], exp)
	}
	return fmt.Appendf(nil, "%c.%sp%+d", digits[0], fraction, exp)
}

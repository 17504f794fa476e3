// Package softfloat does IEEE 754 arithmetic on raw bits, for the formats that Go lacks.
//
// Results are correctly rounded, to nearest with ties to even unless [Format.In] says otherwise.
// NaNs behave as on x86: an invalid operation gives a negative quiet NaN, and of two NaN operands
// the larger payload survives.
package softfloat

import "math/bits"

// Bits is an encoded number, as it lies in little-endian memory. Narrow formats use the low end of
// Lo. For X87, Lo is the significand and Hi the sign and exponent. Unused bits are zero.
type Bits struct{ Lo, Hi uint64 }

// Format is a floating-point encoding.
type Format uint8

// The formats, with LLVM's names for them.
const (
	Half   Format = iota // half
	BFloat               // bfloat
	Single               // float
	Double               // double
	X87                  // x86_fp80
	Quad                 // fp128
)

type shape struct{ precision, exponent, width int }

var shapes = [...]shape{
	Half: {11, 5, 16}, BFloat: {8, 8, 16}, Single: {24, 8, 32},
	Double: {53, 11, 64}, X87: {64, 15, 80}, Quad: {113, 15, 128},
}

// A Format's low bits say which encoding it is, and the rest how its operations round.
const encodingBits = 4

// In returns the format whose operations round in the given mode.
func (f Format) In(mode Mode) Format { return f%(1<<encodingBits) | Format(mode)<<encodingBits }

func (f Format) mode() Mode { return Mode(f >> encodingBits) }

func (f Format) shape() shape { return shapes[f%(1<<encodingBits)] }

// Width returns the number of bits in the encoding.
func (f Format) Width() int { return f.shape().width }

// Precision returns the number of bits in the significand, the leading one included.
func (f Format) Precision() int { return f.shape().precision }

// MaxExp returns the exponent of the largest finite number. That of the smallest normal one is 1-MaxExp.
func (f Format) MaxExp() int { return 1<<(f.shape().exponent-1) - 1 }

// Class is the sort of number that some bits encode.
type Class uint8

// The classes, in the order of glibc's FP_ constants.
const (
	NaN Class = iota
	Infinite
	Zero
	Subnormal
	Normal
)

// number is a decoded value. When finite and not zero its class is Normal, the top bit of mant is
// set, and that bit is worth 2^exp. A NaN keeps its payload in mant, with the quiet bit second.
type number struct {
	mant  Bits
	exp   int
	class Class
	neg   bool
}

const (
	top   = 1 << 63
	quiet = 1 << 62
)

var invalid = number{class: NaN, neg: true, mant: Bits{Hi: top | quiet}}

func (f Format) unpack(b Bits) number {
	var n number
	var field int
	bias := f.MaxExp()
	if f.In(NearestEven) == X87 {
		n.neg = b.Hi&0x8000 != 0
		field = int(b.Hi & 0x7fff)
		n.mant.Hi = b.Lo
		if field != 0 && b.Lo&top == 0 {
			return invalid // an unnormal, which the processor refuses
		}
	} else {
		s := f.shape()
		b = b.shl(128 - s.width)
		n.neg = b.Hi&top != 0
		field = int(b.Hi << 1 >> (64 - s.exponent))
		n.mant = b.shl(s.exponent)
		n.mant.Hi &^= top
		if field != 0 {
			n.mant.Hi |= top
		}
	}
	switch {
	case field == 2*bias+1 && n.mant == Bits{Hi: top}:
		n.class = Infinite
	case field == 2*bias+1:
		n.class = NaN
	case field != 0:
		n.class, n.exp = Normal, field-bias
	case n.mant == Bits{}:
		n.class = Zero
	default:
		z := n.mant.leadingZeros()
		n.class = Normal
		n.exp = 1 - bias - z
		n.mant = n.mant.shl(z)
	}
	return n
}

// pack rounds and encodes. The lowest bit of mant may stand for any remainder below it.
func (f Format) pack(n number) Bits {
	p, bias := f.Precision(), f.MaxExp()
	switch n.class {
	case Zero:
		return f.join(n.neg, 0, Bits{})
	case Infinite:
		return f.Inf(n.neg)
	case NaN:
		n.mant.Hi |= top | quiet
		return f.join(n.neg, 2*bias+1, n.mant.shr(128-p))
	}
	field := n.exp + bias
	if field < 1 {
		n.mant, field = n.mant.shrSticky(1-field), 1
	}
	mant, rest := n.mant.shr(128-p), n.mant.shl(p)
	if f.mode().roundsAway(n.neg, mant, rest) {
		mant = mant.add(Bits{Lo: 1})
	}
	switch length := 128 - mant.leadingZeros(); {
	case length > p:
		mant, field = mant.shr(1), field+1
	case length < p:
		field = 0
	}
	if field > 2*bias {
		ones := Bits{^uint64(0), ^uint64(0)}
		if f.mode().roundsAway(n.neg, ones, ones) {
			return f.Inf(n.neg)
		}
		return f.join(n.neg, 2*bias, ones.shr(128-p))
	}
	return f.join(n.neg, field, mant)
}

// join assembles a sign, an exponent field and a significand that includes its leading bit.
func (f Format) join(neg bool, field int, mant Bits) Bits {
	s := f.shape()
	if neg {
		field |= 1 << s.exponent
	}
	if f.In(NearestEven) == X87 {
		return Bits{Lo: mant.Lo, Hi: uint64(field)}
	}
	fraction := mant.shl(129 - s.precision).shr(129 - s.precision)
	return fraction.add(Bits{Lo: uint64(field)}.shl(s.precision - 1))
}

// Inf returns an infinity.
func (f Format) Inf(neg bool) Bits {
	return f.join(neg, 2*f.MaxExp()+1, Bits{Lo: 1}.shl(f.Precision()-1))
}

// NaN returns a quiet NaN with no payload.
func (f Format) NaN(neg bool) Bits { return f.pack(number{class: NaN, neg: neg}) }

// Classify tells what sort of number a is.
func (f Format) Classify(a Bits) Class {
	n := f.unpack(a)
	if n.class == Normal && n.exp < 1-f.MaxExp() {
		return Subnormal
	}
	return n.class
}

// IsNaN reports whether a is not a number.
func (f Format) IsNaN(a Bits) bool { return f.unpack(a).class == NaN }

// Signbit reports whether the sign bit of a is set.
func (f Format) Signbit(a Bits) bool { return a.shr(f.Width()-1).Lo&1 != 0 }

// Neg flips the sign bit.
func (f Format) Neg(a Bits) Bits {
	sign := Bits{Lo: 1}.shl(f.Width() - 1)
	return Bits{a.Lo ^ sign.Lo, a.Hi ^ sign.Hi}
}

// Abs clears the sign bit.
func (f Format) Abs(a Bits) Bits { return f.CopySign(a, Bits{}) }

// CopySign returns a with the sign of b.
func (f Format) CopySign(a, b Bits) Bits {
	if f.Signbit(a) != f.Signbit(b) {
		return f.Neg(a)
	}
	return a
}

// The rest treats Bits as an unsigned integer.

func (a Bits) shl(n int) Bits {
	if n >= 64 {
		return Bits{Hi: a.Lo << uint(n-64)}
	}
	return Bits{a.Lo << uint(n), a.Hi<<uint(n) | a.Lo>>uint(64-n)}
}

func (a Bits) shr(n int) Bits {
	if n >= 64 {
		return Bits{Lo: a.Hi >> uint(n-64)}
	}
	return Bits{a.Lo>>uint(n) | a.Hi<<uint(64-n), a.Hi >> uint(n)}
}

// shrSticky shifts right, and sets the lowest bit if a one was lost.
func (a Bits) shrSticky(n int) Bits {
	r := a.shr(n)
	if r.shl(n) != a {
		r.Lo |= 1
	}
	return r
}

func (a Bits) add(b Bits) Bits {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return Bits{lo, a.Hi + b.Hi + carry}
}

func (a Bits) sub(b Bits) Bits {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return Bits{lo, a.Hi - b.Hi - borrow}
}

func (a Bits) less(b Bits) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

func (a Bits) leadingZeros() int {
	if a.Hi == 0 {
		return 64 + bits.LeadingZeros64(a.Lo)
	}
	return bits.LeadingZeros64(a.Hi)
}

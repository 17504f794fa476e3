package softfloat

import (
	"encoding/binary"
	"math"
	"math/big"
)

// Convert rounds a, which is in format f, to another format. A signalling NaN becomes quiet.
func (f Format) Convert(a Bits, to Format) Bits { return to.pack(f.unpack(a)) }

// FromFloat64 rounds x to the format.
func (f Format) FromFloat64(x float64) Bits { return Double.Convert(Bits{Lo: math.Float64bits(x)}, f) }

// Float64 rounds a to a double.
func (f Format) Float64(a Bits) float64 { return math.Float64frombits(f.Convert(a, Double).Lo) }

func integer(neg bool, magnitude Bits) number {
	z := magnitude.leadingZeros()
	if z == 128 {
		return number{class: Zero, neg: neg}
	}
	return number{class: Normal, neg: neg, exp: 127 - z, mant: magnitude.shl(z)}
}

// FromUint64 rounds x to the format.
func (f Format) FromUint64(x uint64) Bits { return f.pack(integer(false, Bits{Lo: x})) }

// FromInt64 rounds x to the format.
func (f Format) FromInt64(x int64) Bits {
	if x < 0 {
		return f.pack(integer(true, Bits{Lo: -uint64(x)}))
	}
	return f.FromUint64(uint64(x))
}

// FromInt rounds an integer of any width to the format.
func (f Format) FromInt(x *big.Int) Bits {
	return f.fromScaled(x.Sign() < 0, new(big.Int).Abs(x), 0, false)
}

// magnitude truncates a toward zero, if the result fits in 64 bits and a sign.
func (f Format) magnitude(a Bits) (m uint64, neg, ok bool) {
	x := f.unpack(a)
	if x.class != Normal || x.exp > 63 {
		return 0, false, x.class == Zero
	}
	return x.mant.Hi >> uint(63-x.exp), x.neg, true
}

// Uint64 truncates a toward zero, and reports whether the result fits.
func (f Format) Uint64(a Bits) (uint64, bool) {
	m, neg, ok := f.magnitude(a)
	if !ok || neg && m != 0 {
		return 0, false
	}
	return m, true
}

// Int64 truncates a toward zero, and reports whether the result fits. If not it gives the least int64, as x86 does.
func (f Format) Int64(a Bits) (int64, bool) {
	switch m, neg, ok := f.magnitude(a); {
	case ok && neg && m <= top:
		return int64(-m), true
	case ok && m < top:
		return int64(m), true
	}
	return math.MinInt64, false
}

// Int truncates a toward zero. It returns nil for an infinity or a NaN.
func (f Format) Int(a Bits) *big.Int {
	x := f.Big(a)
	if x == nil {
		return nil
	}
	n, _ := x.Int(nil)
	return n
}

// Big returns the exact value of a, at the format's precision, or nil for a NaN.
func (f Format) Big(a Bits) *big.Float {
	x, r := f.unpack(a), new(big.Float).SetPrec(uint(f.Precision()))
	switch x.class {
	case NaN:
		return nil
	case Infinite:
		return r.SetInf(x.neg)
	case Normal:
		r.SetMantExp(r.SetInt(x.mant.toBig()), x.exp-127)
	}
	if x.neg {
		r.Neg(r)
	}
	return r
}

// FromBig rounds x to the format.
func (f Format) FromBig(x *big.Float) Bits {
	if x.IsInf() {
		return f.Inf(x.Signbit())
	}
	exp := x.MantExp(nil) - int(x.MinPrec())
	mant, _ := new(big.Float).SetMantExp(x, -exp).Int(nil)
	return f.fromScaled(x.Signbit(), mant.Abs(mant), exp, false)
}

// FromRatio rounds num/den times two to the power exp. Neither num nor den is negative, and den is not zero.
func (f Format) FromRatio(neg bool, num, den *big.Int, exp int) Bits {
	shift := max(0, 130+den.BitLen()-num.BitLen())
	q := new(big.Int).Lsh(num, uint(shift))
	q, r := q.QuoRem(q, den, new(big.Int))
	return f.fromScaled(neg, q, exp-shift, r.Sign() != 0)
}

// fromScaled rounds mant times two to the power exp. If inexact, the true value is a little
// larger in magnitude, and mant has at least two bits more than the format.
func (f Format) fromScaled(neg bool, mant *big.Int, exp int, inexact bool) Bits {
	if extra := mant.BitLen() - 128; extra > 0 {
		inexact = inexact || int(mant.TrailingZeroBits()) < extra
		mant, exp = new(big.Int).Rsh(mant, uint(extra)), exp+extra
	}
	var buf [16]byte
	mant.FillBytes(buf[:])
	n := integer(neg, Bits{Hi: binary.BigEndian.Uint64(buf[:]), Lo: binary.BigEndian.Uint64(buf[8:])})
	n.exp += exp
	if inexact {
		n.mant.Lo |= 1
	}
	return f.pack(n)
}

func (a Bits) toBig() *big.Int {
	var buf [16]byte
	binary.BigEndian.PutUint64(buf[:], a.Hi)
	binary.BigEndian.PutUint64(buf[8:], a.Lo)
	return new(big.Int).SetBytes(buf[:])
}

func (n number) signedBig() *big.Int {
	r := n.mant.toBig()
	if n.neg {
		r.Neg(r)
	}
	return r
}

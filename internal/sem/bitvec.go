package sem

import (
	"math/big"
	"math/bits"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// A BitVec is a number of a fixed width. It never changes. Compare two with [BitVec.Equal].
//
// Its operations are total, as SMT-LIB's are: x/0 is all ones, x%0 is x, and a shift by the width
// or more shifts everything out.
type BitVec struct {
	width  int
	lo, hi uint64   // the bits, up to a width of 128; unused ones are zero
	wide   *big.Int // the bits, above that width
}

const inlineBits = 128

// Uint returns n, cut to a width.
func Uint(width int, n uint64) BitVec { return pair(width, n, 0) }

// Int returns n, sign-extended or cut to a width.
func Int(width int, n int64) BitVec {
	if width > inlineBits {
		return FromBig(width, big.NewInt(n))
	}
	return pair(width, uint64(n), uint64(n>>63))
}

// Bool returns a vector of one bit.
func Bool(b bool) BitVec {
	if b {
		return BitVec{width: 1, lo: 1}
	}
	return BitVec{width: 1}
}

func pair(width int, lo, hi uint64) BitVec {
	switch {
	case width <= 64:
		return BitVec{width: width, lo: lo & (1<<uint(width) - 1)}
	case width <= inlineBits:
		return BitVec{width: width, lo: lo, hi: hi & (1<<uint(width-64) - 1)}
	}
	return FromWords(width, lo, hi)
}

// FromWords returns the number with the given words, lowest first, cut to a width.
func FromWords(width int, words ...uint64) BitVec {
	if width <= inlineBits {
		var both [2]uint64
		copy(both[:], words)
		return pair(width, both[0], both[1])
	}
	return FromBig(width, bigOfWords(words))
}

// bigOfWords relies on a big.Word having 64 bits, as it has on every machine that irlab is built for.
func bigOfWords(words []uint64) *big.Int {
	abs := make([]big.Word, len(words))
	for i, w := range words {
		abs[i] = big.Word(w)
	}
	return new(big.Int).SetBits(abs)
}

// FromBig returns n, wrapped to a width. The result may share n, which must not change afterwards.
func FromBig(width int, n *big.Int) BitVec {
	if n.Sign() < 0 || n.BitLen() > width {
		mask := powerOfTwo(width)
		mask.Sub(mask, big.NewInt(1))
		n = mask.And(n, mask)
	}
	v := BitVec{width: width, wide: n}
	if width <= inlineBits {
		return BitVec{width: width, lo: v.Word(0), hi: v.Word(1)}
	}
	return v
}

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

// FromConst returns the bits of an integer or floating-point constant.
func FromConst(c *ir.Const) BitVec {
	if c.Big != nil {
		return FromBig(c.Typ.Bits, c.Big)
	}
	return pair(c.Typ.Bits, c.Lo, c.Hi)
}

// Const returns the constant of an integer or floating-point type that has these bits.
func (a BitVec) Const(t *ir.Type) *ir.Const {
	switch {
	case t.IsFloat():
		return ir.NewFloatBits(t, a.lo, a.hi)
	case a.width <= 64:
		return ir.NewInt(t, int64(a.lo))
	}
	return ir.NewBigInt(t, a.Big())
}

// Width returns the number of bits.
func (a BitVec) Width() int { return a.width }

// Word returns bits 64*i and up.
func (a BitVec) Word(i int) uint64 {
	switch {
	case a.wide != nil && i < len(a.wide.Bits()):
		return uint64(a.wide.Bits()[i])
	case i == 0:
		return a.lo
	case i == 1:
		return a.hi
	}
	return 0
}

// Big returns the value, read as unsigned. It must not be changed.
func (a BitVec) Big() *big.Int {
	if a.wide != nil {
		return a.wide
	}
	return bigOfWords([]uint64{a.lo, a.hi})
}

// SignedBig returns the value, read as signed. It must not be changed.
func (a BitVec) SignedBig() *big.Int {
	if a.IsNegative() {
		return new(big.Int).Sub(a.Big(), powerOfTwo(a.width))
	}
	return a.Big()
}

// String gives the value in decimal, read as unsigned.
func (a BitVec) String() string { return a.Big().String() }

// Float returns the bits as an encoded float.
func (a BitVec) Float() softfloat.Bits { return softfloat.Bits{Lo: a.lo, Hi: a.hi} }

// IsZero reports whether no bit is set.
func (a BitVec) IsZero() bool { return a.lo|a.hi == 0 && (a.wide == nil || a.wide.Sign() == 0) }

// IsNegative reports whether the top bit is set.
func (a BitVec) IsNegative() bool {
	top := uint(a.width - 1)
	return a.Word(int(top/64))>>(top%64) != 0
}

// BitLen returns the number of bits up to the highest that is set.
func (a BitVec) BitLen() int {
	switch {
	case a.wide != nil:
		return a.wide.BitLen()
	case a.hi != 0:
		return 64 + bits.Len64(a.hi)
	}
	return bits.Len64(a.lo)
}

// Equal reports whether a and b, which have one width, have the same bits.
func (a BitVec) Equal(b BitVec) bool {
	if a.wide != nil {
		return a.wide.Cmp(b.wide) == 0
	}
	return a.lo == b.lo && a.hi == b.hi
}

// Less compares a and b as unsigned numbers.
func (a BitVec) Less(b BitVec) bool {
	if a.wide != nil {
		return a.wide.Cmp(b.wide) < 0
	}
	return a.hi < b.hi || a.hi == b.hi && a.lo < b.lo
}

// SignedLess compares a and b as signed numbers.
func (a BitVec) SignedLess(b BitVec) bool {
	if a.IsNegative() != b.IsNegative() {
		return a.IsNegative()
	}
	return a.Less(b)
}

// Add returns a+b, wrapped.
func (a BitVec) Add(b BitVec) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).Add(a.wide, b.wide))
	}
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	return pair(a.width, lo, a.hi+b.hi+carry)
}

// Sub returns a-b, wrapped.
func (a BitVec) Sub(b BitVec) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).Sub(a.wide, b.wide))
	}
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return pair(a.width, lo, a.hi-b.hi-borrow)
}

// Neg returns -a, wrapped.
func (a BitVec) Neg() BitVec { return Uint(a.width, 0).Sub(a) }

// Mul returns a*b, wrapped.
func (a BitVec) Mul(b BitVec) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).Mul(a.wide, b.wide))
	}
	hi, lo := bits.Mul64(a.lo, b.lo)
	return pair(a.width, lo, hi+a.lo*b.hi+a.hi*b.lo)
}

// QuoRem divides unsigned numbers.
func (a BitVec) QuoRem(b BitVec) (quotient, remainder BitVec) {
	switch {
	case b.IsZero():
		return Int(a.width, -1), a
	case a.wide == nil && b.hi == 0:
		lo, rest := bits.Div64(a.hi%b.lo, a.lo, b.lo)
		return pair(a.width, lo, a.hi/b.lo), Uint(a.width, rest)
	}
	q, r := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
	return FromBig(a.width, q), FromBig(a.width, r)
}

// SignedQuoRem divides signed numbers, rounding toward zero.
func (a BitVec) SignedQuoRem(b BitVec) (quotient, remainder BitVec) {
	quotient, remainder = a.negIf(a.IsNegative()).QuoRem(b.negIf(b.IsNegative()))
	return quotient.negIf(a.IsNegative() != b.IsNegative()), remainder.negIf(a.IsNegative())
}

func (a BitVec) negIf(negate bool) BitVec {
	if negate {
		return a.Neg()
	}
	return a
}

// And returns the bits that are set in both.
func (a BitVec) And(b BitVec) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).And(a.wide, b.wide))
	}
	return BitVec{width: a.width, lo: a.lo & b.lo, hi: a.hi & b.hi}
}

// Or returns the bits that are set in either.
func (a BitVec) Or(b BitVec) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).Or(a.wide, b.wide))
	}
	return BitVec{width: a.width, lo: a.lo | b.lo, hi: a.hi | b.hi}
}

// Xor returns the bits that differ.
func (a BitVec) Xor(b BitVec) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).Xor(a.wide, b.wide))
	}
	return BitVec{width: a.width, lo: a.lo ^ b.lo, hi: a.hi ^ b.hi}
}

// Not returns a with every bit flipped.
func (a BitVec) Not() BitVec { return a.Xor(Int(a.width, -1)) }

// Shl shifts left by n bits.
func (a BitVec) Shl(n uint) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).Lsh(a.wide, min(n, uint(a.width))))
	}
	return pair(a.width, a.lo<<n, a.hi<<n|a.lo>>(64-n)|a.lo<<(n-64))
}

// LShr shifts right by n bits, and fills with zeros.
func (a BitVec) LShr(n uint) BitVec {
	if a.wide != nil {
		return FromBig(a.width, new(big.Int).Rsh(a.wide, n))
	}
	return BitVec{width: a.width, lo: a.lo>>n | a.hi<<(64-n) | a.hi>>(n-64), hi: a.hi >> n}
}

// AShr shifts right by n bits, and fills with the sign.
func (a BitVec) AShr(n uint) BitVec {
	if a.IsNegative() {
		return a.Not().LShr(n).Not()
	}
	return a.LShr(n)
}

// Resize cuts a to a width, or extends it with zeros.
func (a BitVec) Resize(width int) BitVec {
	if a.wide != nil {
		return FromBig(width, a.wide)
	}
	return pair(width, a.lo, a.hi)
}

// SignExtend widens a with copies of its top bit.
func (a BitVec) SignExtend(width int) BitVec {
	if a.IsNegative() {
		return a.Not().Resize(width).Not()
	}
	return a.Resize(width)
}

// shiftCount reads a as the amount of a shift. Every amount past the width has the same effect.
func (a BitVec) shiftCount() uint {
	if a.BitLen() > 32 {
		return uint(a.width)
	}
	return uint(a.Word(0))
}

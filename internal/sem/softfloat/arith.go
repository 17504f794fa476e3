package softfloat

import (
	"math/big"
	"math/bits"
)

// pickNaN chooses the result when x or y is a NaN.
func pickNaN(x, y number) number {
	if x.class != NaN || y.class == NaN && (x.mant.less(y.mant) || x.mant == y.mant && x.neg) {
		return y
	}
	return x
}

// smaller compares the magnitudes of two Normal numbers.
func smaller(x, y number) bool { return x.exp < y.exp || x.exp == y.exp && x.mant.less(y.mant) }

// Add returns a+b.
func (f Format) Add(a, b Bits) Bits { return f.sum(f.unpack(a), f.unpack(b)) }

// Sub returns a-b.
func (f Format) Sub(a, b Bits) Bits {
	y := f.unpack(b)
	y.neg = y.neg != (y.class != NaN)
	return f.sum(f.unpack(a), y)
}

func (f Format) sum(x, y number) Bits {
	r := add(x, y)
	if r.class == Zero && x.neg != y.neg {
		r.neg = f.mode() == Down
	}
	return f.pack(r)
}

func add(x, y number) number {
	switch {
	case x.class == Normal && y.class == Normal:
	case x.class == NaN || y.class == NaN:
		return pickNaN(x, y)
	case x.class == y.class && x.neg != y.neg:
		if x.class == Infinite {
			return invalid
		}
		return number{class: Zero}
	case x.class == Infinite || y.class == Zero:
		return x
	default:
		return y
	}
	if smaller(x, y) {
		x, y = y, x
	}
	// One spare bit at the top takes the carry.
	sum, other := x.mant.shr(1), y.mant.shrSticky(x.exp-y.exp+1)
	if x.neg == y.neg {
		sum = sum.add(other)
	} else {
		sum = sum.sub(other)
	}
	if sum == (Bits{}) {
		return number{class: Zero}
	}
	z := sum.leadingZeros()
	x.mant, x.exp = sum.shl(z), x.exp+1-z
	return x
}

// Mul returns a*b.
func (f Format) Mul(a, b Bits) Bits { return f.pack(mul(f.unpack(a), f.unpack(b))) }

func mul(x, y number) number {
	r := number{class: Normal, neg: x.neg != y.neg, exp: x.exp + y.exp + 1}
	switch {
	case x.class == Normal && y.class == Normal:
	case x.class == NaN || y.class == NaN:
		return pickNaN(x, y)
	case x.class != y.class && x.class != Normal && y.class != Normal:
		return invalid
	default:
		r.class = min(x.class, y.class)
		return r
	}
	r.mant.Hi, r.mant.Lo = bits.Mul64(x.mant.Hi, y.mant.Hi)
	var sticky uint64
	if x.mant.Lo|y.mant.Lo != 0 {
		h1, l1 := bits.Mul64(x.mant.Hi, y.mant.Lo)
		h2, l2 := bits.Mul64(x.mant.Lo, y.mant.Hi)
		h3, l3 := bits.Mul64(x.mant.Lo, y.mant.Lo)
		middle := Bits{Lo: l1}.add(Bits{Lo: l2}).add(Bits{Lo: h3})
		r.mant = r.mant.add(Bits{Lo: h1}).add(Bits{Lo: h2}).add(Bits{Lo: middle.Hi})
		sticky = min(middle.Lo|l3, 1)
	}
	if r.mant.Hi&top == 0 {
		r.mant, r.exp = r.mant.shl(1), r.exp-1
	}
	r.mant.Lo |= sticky
	return r
}

// Div returns a/b.
func (f Format) Div(a, b Bits) Bits {
	x, y := f.unpack(a), f.unpack(b)
	r := number{class: Normal, neg: x.neg != y.neg, exp: x.exp - y.exp - 1}
	switch {
	case x.class == NaN || y.class == NaN:
		r = pickNaN(x, y)
	case x.class == y.class && x.class != Normal:
		r = invalid
	case x.class == Infinite || y.class == Zero:
		r.class = Infinite
	case x.class == Zero || y.class == Infinite:
		r.class = Zero
	case y.mant.Lo != 0:
		return f.FromRatio(r.neg, x.mant.toBig(), y.mant.toBig(), x.exp-y.exp)
	default:
		if !x.mant.less(y.mant) {
			x.mant, r.exp = x.mant.shr(1), r.exp+1
		}
		var rest uint64
		r.mant.Hi, rest = bits.Div64(x.mant.Hi, x.mant.Lo, y.mant.Hi)
		r.mant.Lo, rest = bits.Div64(rest, 0, y.mant.Hi)
		r.mant.Lo |= min(rest, 1)
	}
	return f.pack(r)
}

// FMA returns a*b+c with a single rounding.
func (f Format) FMA(a, b, c Bits) Bits {
	x := f.unpack(a)
	y := f.unpack(b)
	z := f.unpack(c)
	if x.class != Normal || y.class != Normal || z.class != Normal {
		return f.sum(mul(x, y), z)
	}
	product := x.signedBig()
	product.Mul(product, y.signedBig())
	addend := z.signedBig()
	pe, ze := x.exp+y.exp-254, z.exp-127
	e := min(pe, ze)
	product.Lsh(product, uint(pe-e)).Add(product, addend.Lsh(addend, uint(ze-e)))
	neg := product.Sign() < 0 || product.Sign() == 0 && f.mode() == Down
	return f.fromScaled(neg, product.Abs(product), e, false)
}

// Rem returns the remainder of a/b with the sign of a, as LLVM's frem and C's fmod do.
func (f Format) Rem(a, b Bits) Bits {
	r, _ := f.remainder(a, b, false)
	return r
}

// RemQuo returns the remainder when a/b is rounded to nearest, and the quotient's sign and low three bits.
func (f Format) RemQuo(a, b Bits) (rem Bits, quo int) { return f.remainder(a, b, true) }

func (f Format) remainder(a, b Bits, nearest bool) (Bits, int) {
	x, y := f.unpack(a), f.unpack(b)
	switch {
	case x.class == NaN || y.class == NaN:
		return f.pack(pickNaN(x, y)), 0
	case x.class == Infinite || y.class == Zero:
		return f.pack(invalid), 0
	case x.class == Zero || y.class == Infinite:
		return a, 0
	}
	e := min(x.exp, y.exp)
	n, d := x.mant.toBig(), y.mant.toBig()
	q, r := n.QuoRem(n.Lsh(n, uint(x.exp-e)), d.Lsh(d, uint(y.exp-e)), new(big.Int))
	neg, quo := x.neg, int(q.Bit(2)<<2|q.Bit(1)<<1|q.Bit(0))
	if nearest {
		if c := r.Cmp(d.Sub(d, r)); c > 0 || c == 0 && quo&1 != 0 {
			r = d
			neg = !neg
			quo = quo + 1
		}
	}
	if x.neg != y.neg {
		quo = -quo
	}
	return f.fromScaled(neg, r, e-127, false), quo
}

// Sqrt returns the square root of a.
func (f Format) Sqrt(a Bits) Bits {
	x := f.unpack(a)
	switch {
	case x.neg && x.class != NaN && x.class != Zero:
		return f.pack(invalid)
	case x.class != Normal:
		return f.pack(x)
	}
	shift := 127 + x.exp&1
	square := x.mant.toBig()
	root := new(big.Int).Sqrt(square.Lsh(square, uint(shift)))
	inexact := new(big.Int).Mul(root, root).Cmp(square) != 0
	return f.fromScaled(false, root, (x.exp-127-shift)/2, inexact)
}

// Order is the outcome of a comparison. Its values are the bits of LLVM's fcmp predicates,
// so that predicate number p holds when p&order != 0.
type Order uint8

// The outcomes.
const (
	Equal Order = 1 << iota
	Greater
	Less
	Unordered
)

// Compare orders a and b. The two zeros are equal.
func (f Format) Compare(a, b Bits) Order {
	x, y := f.unpack(a), f.unpack(b)
	switch {
	case x.class == NaN || y.class == NaN:
		return Unordered
	case x == y || x.class == Zero && y.class == Zero:
		return Equal
	case x.neg != y.neg && x.neg:
		return Less
	case x.neg != y.neg:
		return Greater
	}
	below := x.class == Zero || y.class == Infinite || x.class == y.class && smaller(x, y)
	if below != x.neg {
		return Less
	}
	return Greater
}

// Mode is a way of rounding.
type Mode uint8

// The modes, with the C functions that use them.
const (
	NearestEven Mode = iota // rint, nearbyint, roundeven
	NearestAway             // round
	TowardZero              // trunc
	Down                    // floor
	Up                      // ceil
)

// roundsAway reports whether a magnitude goes up to whole+1. The top bit of rest is worth a half.
func (mode Mode) roundsAway(neg bool, whole, rest Bits) bool {
	switch mode {
	case NearestEven:
		return rest.Hi&top != 0 && (rest != Bits{Hi: top} || whole.Lo&1 != 0)
	case NearestAway:
		return rest.Hi&top != 0
	case Down, Up:
		return rest != Bits{} && neg == (mode == Down)
	}
	return false
}

// Round returns a rounded to an integer.
func (f Format) Round(a Bits, mode Mode) Bits {
	x := f.unpack(a)
	if x.class != Normal || x.exp >= f.Precision()-1 {
		return f.pack(x)
	}
	whole, rest := x.mant.shr(127-x.exp), x.mant.shl(max(x.exp+1, 0))
	if x.exp < -1 {
		rest = Bits{Lo: 1}
	}
	if mode.roundsAway(x.neg, whole, rest) {
		whole = whole.add(Bits{Lo: 1})
	}
	return f.pack(integer(x.neg, whole))
}

// Ldexp returns a times two to the power n.
func (f Format) Ldexp(a Bits, n int) Bits {
	x := f.unpack(a)
	x.exp += max(-1<<20, min(n, 1<<20))
	return f.pack(x)
}

// Frexp splits a into a fraction in [0.5, 1) and a power of two, which is 0 for zeros, infinities and NaNs.
func (f Format) Frexp(a Bits) (fraction Bits, exp int) {
	x := f.unpack(a)
	if x.class == Normal {
		exp, x.exp = x.exp+1, -1
	}
	return f.pack(x), exp
}

// NextAfter returns the neighbour of a in the direction of b.
func (f Format) NextAfter(a, b Bits) Bits {
	order, x := f.Compare(a, b), f.unpack(a)
	switch {
	case order == Unordered:
		return f.Add(a, b)
	case order == Equal:
		return b
	case x.class == Zero:
		return f.CopySign(Bits{Lo: 1}, b)
	case x.class == Infinite:
		x.class, x.exp = Normal, f.MaxExp()+1
	}
	exp, inward := x.exp, (order == Less) == x.neg
	if inward && x.mant == (Bits{Hi: top}) {
		exp-- // numbers lie twice as close below a power of two
	}
	step := number{class: Normal, neg: order == Greater, mant: Bits{Hi: top}}
	step.exp = max(exp, 1-f.MaxExp()) - f.Precision() + 1
	return f.CopySign(f.pack(add(x, step)), a)
}

package elementary

import (
	"math/big"
	"sync"
)

// The Big functions take arguments of up to 113 bits, and give results good to well over that.
// They return nil for an argument outside the domain, and wherever the double function's result
// is exact: a zero, an infinity or a NaN at a zero, an infinity or a pole.

const precision = 256

type float = big.Float

func fresh() *float          { return new(float).SetPrec(precision) }
func num(x float64) *float   { return fresh().SetFloat64(x) }
func add(a, b *float) *float { return fresh().Add(a, b) }
func sub(a, b *float) *float { return fresh().Sub(a, b) }
func mul(a, b *float) *float { return fresh().Mul(a, b) }
func quo(a, b *float) *float { return fresh().Quo(a, b) }
func neg(a *float) *float    { return fresh().Neg(a) }
func abs(a *float) *float    { return fresh().Abs(a) }
func sqrt(a *float) *float   { return fresh().Sqrt(a) }

func shift(a *float, n int) *float { return fresh().Set(new(float).SetMantExp(a, n)) }
func special(x *float) bool        { return x.Sign() == 0 || x.IsInf() }

func withSign(y, x *float) *float {
	if x.Signbit() {
		return neg(y)
	}
	return y
}

// negligible reports whether a term is too small to matter to a sum that began with first.
func negligible(term, first *float) bool {
	return term.Sign() == 0 || term.MantExp(nil) < first.MantExp(nil)-180
}

// bigTaylor is taylor at high precision.
func bigTaylor(first, x *float, d func(n int64) int64) *float {
	total := fresh().Set(first)
	term := fresh().Set(first)
	divisor := new(float)
	for n := int64(1); !negligible(term, first); n++ {
		term.Quo(term.Mul(term, x), divisor.SetInt64(d(n)))
		total.Add(total, term)
	}
	return total
}

// bigOddSeries is oddSeries at high precision.
func bigOddSeries(x, y *float) *float {
	total := fresh().Set(x)
	power := fresh().Set(x)
	term := fresh()
	divisor := new(float)
	for n := int64(3); !negligible(power, x); n += 2 {
		total.Add(total, term.Quo(power.Mul(power, y), divisor.SetInt64(n)))
	}
	return total
}

// log1pSmall returns log(1+x) for x between -1/2 and 1.
func log1pSmall(x *float) *float {
	t := quo(x, add(x, num(2)))
	return shift(bigOddSeries(t, mul(t, t)), 1)
}

var (
	bigLn2  = sync.OnceValue(func() *float { return log1pSmall(num(1)) })
	bigLn10 = sync.OnceValue(func() *float { return add(mul(num(3), bigLn2()), log1pSmall(num(0.25))) })
	// Reducing an angle takes as many bits of π as the angle has before its point.
	bigHalfPi  = sync.OnceValue(func() *float { return computeHalfPi(1024 + 2*precision) })
	hugeHalfPi = sync.OnceValue(func() *float { return computeHalfPi(16384 + 2*precision) })
)

// computeHalfPi uses Machin's formula in fixed point.
func computeHalfPi(bits uint) *float {
	arccot := func(k, weight int64) *big.Int {
		power := new(big.Int).Lsh(big.NewInt(weight), bits)
		total := new(big.Int).Set(power.Quo(power, big.NewInt(k)))
		for n := int64(3); power.Sign() != 0; n += 2 {
			total.Add(total, new(big.Int).Quo(power.Quo(power, big.NewInt(-k*k)), big.NewInt(n)))
		}
		return total
	}
	x := new(float).SetInt(new(big.Int).Sub(arccot(5, 8), arccot(239, 2)))
	return x.SetMantExp(x, -int(bits))
}

// BigExp returns e^x. Far beyond the range of any format, it saturates.
func BigExp(x *float) *float {
	if x.IsInf() {
		return nil
	}
	if x.MantExp(nil) > 15 {
		x = withSign(num(1<<15), x)
	}
	k, _ := quo(x, bigLn2()).Int64()
	r := sub(x, mul(num(float64(k)), bigLn2()))
	return shift(bigTaylor(num(1), r, func(n int64) int64 { return n }), int(k))
}

// BigExp2 returns 2^x.
func BigExp2(x *float) *float { return BigExp(mul(x, bigLn2())) }

// BigExp10 returns 10^x.
func BigExp10(x *float) *float { return BigExp(mul(x, bigLn10())) }

// BigExpm1 returns e^x - 1.
func BigExpm1(x *float) *float {
	switch {
	case special(x):
		return nil
	case x.MantExp(nil) < 0:
		return bigTaylor(x, x, func(n int64) int64 { return n + 1 })
	}
	return sub(BigExp(x), num(1))
}

// BigLog returns the natural logarithm.
func BigLog(x *float) *float {
	if special(x) || x.Signbit() {
		return nil
	}
	e := mul(x, num(0.7)).MantExp(nil)
	return add(mul(num(float64(e)), bigLn2()), log1pSmall(sub(shift(x, -e), num(1))))
}

func scaledLog(x, logBase *float) *float {
	if y := BigLog(x); y != nil {
		return quo(y, logBase)
	}
	return nil
}

// BigLog2 returns the binary logarithm.
func BigLog2(x *float) *float { return scaledLog(x, bigLn2()) }

// BigLog10 returns the decimal logarithm.
func BigLog10(x *float) *float { return scaledLog(x, bigLn10()) }

// BigLog1p returns log(1+x).
func BigLog1p(x *float) *float {
	if !special(x) && x.MantExp(nil) < 0 {
		return log1pSmall(x)
	}
	if x.Sign() == 0 {
		return nil
	}
	return BigLog(add(x, num(1)))
}

// BigPow returns x^y.
func BigPow(x, y *float) *float {
	if special(x) || special(y) || x.Signbit() && !y.IsInt() {
		return nil
	}
	z := BigExp(mul(y, BigLog(abs(x))))
	if shift(y, -1).IsInt() {
		return z
	}
	return withSign(z, x)
}

// BigCbrt returns the cube root.
func BigCbrt(x *float) *float {
	if special(x) {
		return nil
	}
	return withSign(BigExp(quo(BigLog(abs(x)), num(3))), x)
}

// BigHypot returns the square root of x²+y².
func BigHypot(x, y *float) *float { return sqrt(add(mul(x, x), mul(y, y))) }

// bigReduce is reduce at high precision.
func bigReduce(x *float) (r *float, quadrant int) {
	size, quarter := max(x.MantExp(nil), 0), bigHalfPi()
	if size > 1024 {
		quarter = hugeHalfPi()
	}
	t := new(float).SetPrec(uint(size) + precision + 128)
	k, _ := t.Add(t.Quo(x, quarter), withSign(num(0.5), x)).Int(nil)
	return sub(x, t.Mul(t.SetInt(k), quarter)), int(k.Bit(1)<<1 | k.Bit(0))
}

// bigSine returns the sine of x + turns*π/2.
func bigSine(x *float, turns int) *float {
	if special(x) {
		return nil
	}
	r, quadrant := bigReduce(x)
	quadrant += turns
	first, side := r, int64(1)
	if quadrant&1 != 0 {
		first, side = num(1), -1
	}
	y := bigTaylor(first, neg(mul(r, r)), func(n int64) int64 { return 2 * n * (2*n + side) })
	if quadrant&2 != 0 {
		return neg(y)
	}
	return y
}

// BigSin returns the sine.
func BigSin(x *float) *float { return bigSine(x, 0) }

// BigCos returns the cosine.
func BigCos(x *float) *float { return bigSine(x, 1) }

// BigTan returns the tangent.
func BigTan(x *float) *float {
	if special(x) {
		return nil
	}
	return quo(BigSin(x), BigCos(x))
}

// BigAtan returns the arctangent.
func BigAtan(x *float) *float {
	if x.IsInf() {
		return withSign(bigHalfPi(), x)
	}
	if x.Sign() == 0 {
		return nil
	}
	for range 3 { // each turn halves the angle
		x = quo(x, add(num(1), BigHypot(x, num(1))))
	}
	return shift(bigOddSeries(x, neg(mul(x, x))), 3)
}

// BigAtan2 returns the direction of (x, y).
func BigAtan2(y, x *float) *float {
	z := fresh()
	switch {
	case y.IsInf() && x.IsInf():
		z = BigAtan(num(1))
	case y.Sign() != 0 && !x.IsInf():
		z = BigAtan(abs(quo(y, x)))
	}
	if x.Signbit() {
		z = sub(shift(bigHalfPi(), 1), z)
	}
	return withSign(z, y)
}

// bigLeg returns the square root of 1-x², or nil.
func bigLeg(x *float) *float {
	if abs(x).Cmp(num(1)) > 0 {
		return nil
	}
	return sqrt(sub(num(1), mul(x, x)))
}

// BigAsin returns the arcsine.
func BigAsin(x *float) *float {
	if leg := bigLeg(x); leg != nil {
		return BigAtan2(x, leg)
	}
	return nil
}

// BigAcos returns the arccosine.
func BigAcos(x *float) *float {
	if leg := bigLeg(x); leg != nil {
		return BigAtan2(leg, x)
	}
	return nil
}

// BigSinh returns the hyperbolic sine.
func BigSinh(x *float) *float {
	if special(x) {
		return nil
	}
	t := BigExpm1(abs(x))
	return withSign(shift(add(t, quo(t, add(t, num(1)))), -1), x)
}

// BigCosh returns the hyperbolic cosine.
func BigCosh(x *float) *float {
	if special(x) {
		return nil
	}
	t := BigExp(x)
	return shift(add(t, quo(num(1), t)), -1)
}

// BigTanh returns the hyperbolic tangent.
func BigTanh(x *float) *float {
	if special(x) {
		return nil
	}
	t := BigExpm1(shift(x, 1))
	return quo(t, add(t, num(2)))
}

// BigAsinh returns the inverse hyperbolic sine.
func BigAsinh(x *float) *float {
	if special(x) {
		return nil
	}
	return withSign(BigLog1p(add(abs(x), quo(mul(x, x), add(num(1), BigHypot(x, num(1)))))), x)
}

// BigAcosh returns the inverse hyperbolic cosine.
func BigAcosh(x *float) *float {
	if x.IsInf() || x.Cmp(num(1)) < 0 {
		return nil
	}
	return BigLog(add(x, sqrt(sub(mul(x, x), num(1)))))
}

// BigAtanh returns the inverse hyperbolic tangent.
func BigAtanh(x *float) *float {
	a := abs(x)
	if x.Sign() == 0 || a.Cmp(num(1)) >= 0 {
		return nil
	}
	return withSign(shift(BigLog1p(quo(shift(a, 1), sub(num(1), a))), -1), x)
}

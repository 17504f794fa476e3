package elementary

import (
	"math"
	"sync"
)

// powersOfTwo holds 2^(j/128).
var powersOfTwo = sync.OnceValue(func() *[128]pair {
	var table [128]pair
	for j := range table {
		table[j] = taylor(one, ln2.mul(exactly(float64(j)/128)), func(n float64) float64 { return n })
	}
	return &table
})

// exp returns e^x, rounded.
func exp(x pair) float64 {
	if !(math.Abs(x.hi) < 750) {
		return math.Exp(x.hi)
	}
	k := math.RoundToEven(x.hi * (128 / math.Ln2))
	r := x.sub(ln2.mul(exactly(k / 128)))
	h := r.hi
	tail := r.lo + h*h*(1.0/2+h*(1.0/6+h*(1.0/24+h*(1.0/120+h*(1.0/720)))))
	t := powersOfTwo()[int(k)&127]
	return scale(t.add(t.mul(ordered(h, tail))), int(k)>>7)
}

// scale returns m times 2^e with one rounding, also when that is subnormal. m is near 1.
func scale(m pair, e int) float64 {
	if -1000 < e && e < 1000 {
		return m.hi * math.Float64frombits(uint64(e+1023)<<52)
	}
	if y := math.Ldexp(m.hi, e); y > 0x1p-1022 {
		return y
	}
	// Adding the least normal number puts the last place where a subnormal has it.
	least := math.Ldexp(1, -1022-e)
	return math.Ldexp(m.add(exactly(least)).hi-least, e)
}

// logarithms holds, for j from 96 to 192, the double nearest 128/j and minus its logarithm.
var logarithms = sync.OnceValue(func() *[193]logEntry {
	var table [193]logEntry
	for j := 96; j < len(table); j++ {
		inverse := 128 / float64(j)
		t := sum(1, -inverse).div(sum(1, inverse))
		table[j] = logEntry{inverse, oddSeries(t, t.mul(t)).mul(exactly(2))}
	}
	return &table
})

type logEntry struct {
	inverse float64
	log     pair
}

// log returns the logarithm of a finite, positive x.
func log(x float64) pair {
	m, e := math.Frexp(x)
	if m < 0.75 {
		m, e = 2*m, e-1
	}
	entry := logarithms()[int(m*128+0.5)]
	p := product(m, entry.inverse)
	r := sum(p.hi-1, p.lo)
	h := r.hi
	tail := h * h * h * (1.0/3 - h*(1.0/4-h*(1.0/5-h*(1.0/6-h*(1.0/7-h*(1.0/8-h*(1.0/9-h/10)))))))
	square := r.mul(r)
	small := r.add(pair{-square.hi / 2, tail - square.lo/2})
	return ln2.mul(exactly(float64(e))).add(entry.log).add(small)
}

// power returns e^(y*logBase).
func power(logBase pair, y float64) float64 {
	if estimate := y * logBase.hi; !(math.Abs(estimate) < 750) {
		return math.Exp(estimate)
	}
	return exp(logBase.mul(exactly(y)))
}

// Exp returns e^x.
func Exp(x float64) float64 { return exp(exactly(x)) }

// Exp2 returns 2^x.
func Exp2(x float64) float64 { return power(ln2, x) }

// Exp10 returns 10^x.
func Exp10(x float64) float64 { return Pow(10, x) }

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if x < 0 || !isRegular(x) {
		return math.Log(x)
	}
	return log(x).hi
}

// Log2 returns the binary logarithm.
func Log2(x float64) float64 {
	if x < 0 || !isRegular(x) {
		return math.Log(x)
	}
	return log(x).div(ln2).hi
}

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 {
	if x < 0 || !isRegular(x) {
		return math.Log(x)
	}
	return log(x).div(ln10).hi
}

// Pow returns x^y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case !isRegular(x) || !isRegular(y) || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	case x < 0 && math.Mod(y, 2) != 0:
		return -power(log(-x), y)
	}
	return power(log(math.Abs(x)), y)
}

// The hyperbolic functions use the identities that glibc does, and so mostly share its rounding errors.

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	a, half := math.Abs(x), math.Copysign(0.5, x)
	switch t := math.Expm1(a); {
	case a < 1:
		return half * (2*t - t*t/(t+1))
	case a < 22:
		return half * (t + t/(t+1))
	}
	return math.Copysign(Cosh(a), x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	a := math.Abs(x)
	switch {
	case a < math.Ln2/2:
		t := math.Expm1(a)
		return 1 + t*t/(2*(1+t))
	case a < 709:
		t := Exp(a)
		return t/2 + 0.5/t
	}
	t := Exp(a / 2)
	return t / 2 * t
}

// Tanh returns the hyperbolic tangent.
func Tanh(x float64) float64 {
	a := math.Abs(x)
	if a >= 1 {
		return math.Copysign(1-2/(math.Expm1(2*a)+2), x)
	}
	t := math.Expm1(-2 * a)
	return math.Copysign(-t/(t+2), x)
}

// Gamma returns the gamma function.
func Gamma(x float64) float64 {
	if !(0x1p-60 < x && x < 171.7) {
		return math.Gamma(x)
	}
	// Stirling's series, after raising the argument to where it is good to 70 bits.
	z, rising := exactly(x), one
	for ; z.hi < 40; z = z.add(one) {
		rising = rising.mul(z)
	}
	logOf := func(p pair) pair { return log(p.hi).add(exactly(p.lo / p.hi)) }
	w := 1 / (z.hi * z.hi)
	tail := w / z.hi * (-1.0/360 + w*(1.0/1260+w*(-1.0/1680+w*(1.0/1188-w*691/360360))))
	series := one.div(z.mul(exactly(12))).add(exactly(tail))
	logRoot2Pi := logOf(halfPi.mul(exactly(4))).mul(exactly(0.5))
	return exp(z.sub(exactly(0.5)).mul(logOf(z)).sub(z).add(logRoot2Pi).add(series).sub(logOf(rising)))
}

// Hypot returns the square root of x²+y².
func Hypot(x, y float64) float64 {
	if !isRegular(x) || !isRegular(y) {
		return math.Hypot(x, y)
	}
	_, e := math.Frexp(max(math.Abs(x), math.Abs(y)))
	x, y = math.Ldexp(x, -e), math.Ldexp(y, -e)
	return scale(product(x, x).add(product(y, y)).sqrt(), e)
}

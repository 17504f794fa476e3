// Package elementary computes exp, log, pow and the trigonometric functions to the last bit.
//
// Go's versions may be off by a few units in the last place, which shows when a program prints 17
// digits or iterates. glibc's are almost always correctly rounded, so these are too: they work with
// about 68 bits, in pairs of doubles, and round once. The Big functions serve long double.
package elementary

import "math"

// pair is the unevaluated sum hi+lo, where hi is that sum rounded to a double.
type pair struct{ hi, lo float64 }

var (
	one    = pair{1, 0}
	ln2    = pair{0.6931471805599453, 2.3190468138462996e-17}
	ln10   = pair{2.302585092994046, -2.1707562233822494e-16}
	halfPi = pair{1.5707963267948966, 6.123233995736766e-17}
)

func exactly(x float64) pair { return pair{x, 0} }

// sum returns a+b exactly.
func sum(a, b float64) pair {
	s := a + b
	t := s - a
	return pair{s, (a - (s - t)) + (b - t)}
}

// ordered returns a+b exactly, if a is the larger in magnitude.
func ordered(a, b float64) pair {
	s := a + b
	return pair{s, b - (s - a)}
}

// product returns a*b exactly.
func product(a, b float64) pair {
	p := float64(a * b) // the conversion forbids fusing
	return pair{p, math.FMA(a, b, -p)}
}

func (a pair) neg() pair { return pair{-a.hi, -a.lo} }

func (a pair) add(b pair) pair {
	s := sum(a.hi, b.hi)
	return ordered(s.hi, s.lo+(a.lo+b.lo))
}

func (a pair) sub(b pair) pair { return a.add(b.neg()) }

func (a pair) mul(b pair) pair {
	p := product(a.hi, b.hi)
	return ordered(p.hi, p.lo+(a.hi*b.lo+a.lo*b.hi))
}

func (a pair) div(b pair) pair {
	q := a.hi / b.hi
	return ordered(q, (math.FMA(-q, b.hi, a.hi)+a.lo-q*b.lo)/b.hi)
}

func (a pair) sqrt() pair {
	if a.hi == 0 {
		return a
	}
	r := math.Sqrt(a.hi)
	return ordered(r, (math.FMA(-r, r, a.hi)+a.lo)/(2*r))
}

// taylor sums first + first*x/d(1) + first*x²/(d(1)d(2)) + ... in full precision, to fill tables.
func taylor(first, x pair, d func(n float64) float64) pair {
	total := first
	for n, term := 1.0, first; math.Abs(term.hi) > 0x1p-110; n++ {
		term = term.mul(x).div(exactly(d(n)))
		total = total.add(term)
	}
	return total
}

// oddSeries sums x + x*y/3 + x*y²/5 + ...: atanh x when y is x², and atan x when it is -x².
func oddSeries(x, y pair) pair {
	total := x
	for n, power := 3.0, x; math.Abs(power.hi) > 0x1p-110; n += 2 {
		power = power.mul(y)
		total = total.add(power.div(exactly(n)))
	}
	return total
}

// isRegular reports whether x is finite and not zero.
func isRegular(x float64) bool { return x != 0 && x-x == 0 }

package libc

import (
	"math"
	"math/cmplx"

	"irlab/internal/engine/libc/elementary"
	"irlab/internal/sem/softfloat"
)

// A complexNumber is an operand of the functions that compilers call for * and /.
type complexNumber struct{ re, im Value }

// complexArithmetic works in one format. The rules for infinities are those of the C standard's Annex G.
type complexArithmetic struct{ softfloat.Format }

func (f complexArithmetic) isInfinite(z complexNumber) bool {
	return f.Classify(z.re) == softfloat.Infinite || f.Classify(z.im) == softfloat.Infinite
}

func (f complexArithmetic) isFinite(z complexNumber) bool {
	return f.Classify(z.re) > softfloat.Infinite && f.Classify(z.im) > softfloat.Infinite
}

func (f complexArithmetic) isLost(z complexNumber) bool { return f.IsNaN(z.re) && f.IsNaN(z.im) }

// direction returns an infinite number with 1 for each infinite part, and 0 for the other.
// Of any other number it replaces NaNs by 0. Signs are kept.
func (f complexArithmetic) direction(z complexNumber) complexNumber {
	part := func(v Value) Value {
		switch {
		case f.Classify(v) == softfloat.Infinite:
			return f.CopySign(f.FromInt64(1), v)
		case f.isInfinite(z) || f.IsNaN(v):
			return f.CopySign(Value{}, v)
		}
		return v
	}
	return complexNumber{part(z.re), part(z.im)}
}

func (f complexArithmetic) scale(z complexNumber, by Value) complexNumber {
	return complexNumber{f.Mul(z.re, by), f.Mul(z.im, by)}
}

func (f complexArithmetic) conjugate(z complexNumber) complexNumber {
	return complexNumber{z.re, f.Neg(z.im)}
}

func (f complexArithmetic) product(x, y complexNumber) complexNumber {
	return complexNumber{f.Sub(f.Mul(x.re, y.re), f.Mul(x.im, y.im)), f.Add(f.Mul(x.re, y.im), f.Mul(x.im, y.re))}
}

func (f complexArithmetic) multiply(x, y complexNumber) complexNumber {
	z := f.product(x, y)
	if !f.isLost(z) {
		return z
	}
	overflows := f.isInfinite(complexNumber{f.Mul(x.re, y.re), f.Mul(x.im, y.im)}) || f.isInfinite(complexNumber{f.Mul(x.re, y.im), f.Mul(x.im, y.re)})
	if f.isInfinite(x) || f.isInfinite(y) || overflows {
		return f.scale(f.product(f.direction(x), f.direction(y)), f.Inf(false))
	}
	return z
}

// quotient is Smith's method ("Algorithm 116: Complex division", 1962), which divides by the larger
// part first so that no square overflows.
func (f complexArithmetic) quotient(x, y complexNumber) complexNumber {
	if f.Compare(f.Abs(y.re), f.Abs(y.im)) == softfloat.Less {
		ratio := f.Div(y.re, y.im)
		divisor := f.Add(f.Mul(y.re, ratio), y.im)
		return complexNumber{f.Div(f.Add(f.Mul(x.re, ratio), x.im), divisor), f.Div(f.Sub(f.Mul(x.im, ratio), x.re), divisor)}
	}
	ratio := f.Div(y.im, y.re)
	divisor := f.Add(f.Mul(y.im, ratio), y.re)
	return complexNumber{f.Div(f.Add(f.Mul(x.im, ratio), x.re), divisor), f.Div(f.Sub(x.im, f.Mul(x.re, ratio)), divisor)}
}

func (f complexArithmetic) divide(x, y complexNumber) complexNumber {
	var z complexNumber
	if f.Format == softfloat.Single {
		// In double no square of a float overflows, so the plain formula serves, and is more exact.
		a := asSingle(x.re)
		b := asSingle(x.im)
		c := asSingle(y.re)
		d := asSingle(y.im)
		z = complexNumber{single((a*c + b*d) / (c*c + d*d)), single((b*c - a*d) / (c*c + d*d))}
	} else {
		z = f.quotient(x, y)
		if !f.isFinite(z) || f.Classify(z.re) == softfloat.Zero && f.Classify(z.im) == softfloat.Zero {
			// Near the largest number a sum may have overflowed.
			half := f.FromFloat64(0.5)
			if again := f.quotient(f.scale(x, half), f.scale(y, half)); f.isFinite(again) {
				z = again
			}
		}
	}
	switch {
	case !f.isLost(z):
	case f.Classify(y.re) == softfloat.Zero && f.Classify(y.im) == softfloat.Zero && !f.isLost(x):
		return f.scale(x, f.Inf(f.Signbit(y.re)))
	case f.isInfinite(x) && f.isFinite(y):
		return f.scale(f.product(f.direction(x), f.conjugate(y)), f.Inf(false))
	case f.isInfinite(y) && f.isFinite(x):
		return f.scale(f.product(x, f.conjugate(f.direction(y))), Value{})
	}
	return z
}

// pair returns a result of two scalars.
func (l *Lib) pair(first, second Value, wide bool) Value {
	if !wide {
		return Value{Lo: first.Lo, Hi: second.Lo}
	}
	l.Second = second
	return first
}

func complexExp(z complex128) complex128 {
	size := elementary.Exp(real(z))
	if imag(z) == 0 {
		return complex(size, imag(z))
	}
	if cmplx.IsInf(z) {
		return cmplx.Exp(z)
	}
	return complex(size*elementary.Cos(imag(z)), size*elementary.Sin(imag(z)))
}

func complexLog(z complex128) complex128 {
	return complex(elementary.Log(elementary.Hypot(real(z), imag(z))), elementary.Atan2(imag(z), real(z)))
}

func defComplex(t table) {
	for mode, letter := range map[string]string{"sc3": "f", "dc3": "d", "xc3": "e", "tc3": "e"} {
		for name, operation := range map[string]func(complexArithmetic, complexNumber, complexNumber) complexNumber{
			"__mul": complexArithmetic.multiply, "__div": complexArithmetic.divide,
		} {
			t.def(name+mode, "2:"+letter+letter+letter+letter, func(l *Lib, a []Value) Value {
				k := l.target.kind(letter[0])
				z := operation(complexArithmetic{k.format()}, complexNumber{a[0], a[1]}, complexNumber{a[2], a[3]})
				return l.pair(z.re, z.im, k.size() > 8)
			})
		}
	}
	// Except on Windows, a complex float or double is passed as its two parts.
	for suffix, letter := range map[string]string{"": "d", "f": "f"} {
		from, to := asDouble, double
		if suffix == "f" {
			from, to = asSingle, single
		}
		number := func(a []Value) complex128 { return complex(from(a[0]), from(a[1])) }
		result := func(z complex128) Value { return Value{Lo: to(real(z)).Lo, Hi: to(imag(z)).Lo} }
		parts := ":" + letter + letter
		t.def("cabs"+suffix, letter+parts, func(_ *Lib, a []Value) Value { return to(elementary.Hypot(from(a[0]), from(a[1]))) })
		t.def("carg"+suffix, letter+parts, func(_ *Lib, a []Value) Value { return to(elementary.Atan2(from(a[1]), from(a[0]))) })
		t.def("creal"+suffix, letter+parts, func(_ *Lib, a []Value) Value { return a[0] })
		t.def("cimag"+suffix, letter+parts, func(_ *Lib, a []Value) Value { return a[1] })
		t.def("cpow"+suffix, "2"+parts+letter+letter, func(_ *Lib, a []Value) Value {
			if number(a) == 0 {
				return result(cmplx.Pow(0, number(a[2:])))
			}
			return result(complexExp(number(a[2:]) * complexLog(number(a))))
		})
		for name, f := range map[string]func(complex128) complex128{
			"cexp": complexExp, "clog": complexLog, "csqrt": cmplx.Sqrt, "conj": cmplx.Conj,
			"csin": cmplx.Sin, "ccos": cmplx.Cos, "ctan": cmplx.Tan, "csinh": cmplx.Sinh, "ccosh": cmplx.Cosh, "ctanh": cmplx.Tanh,
			"cproj": func(z complex128) complex128 {
				if cmplx.IsInf(z) {
					return complex(math.Inf(1), math.Copysign(0, imag(z)))
				}
				return z
			},
		} {
			t.def(name+suffix, "2"+parts, func(_ *Lib, a []Value) Value { return result(f(number(a))) })
		}
	}
}

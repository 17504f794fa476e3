package libc

import (
	"math"
	"math/big"

	"irlab/internal/engine/libc/elementary"
	"irlab/internal/sem/softfloat"
)

func double(x float64) Value { return word(math.Float64bits(x)) }

func asDouble(v Value) float64 { return math.Float64frombits(v.Lo) }

func single(x float64) Value { return word(uint64(math.Float32bits(float32(x)))) }

func asSingle(v Value) float64 { return float64(math.Float32frombits(uint32(v.Lo))) }

// mathImpl is the body of a function of math.h, for any of its three types.
type mathImpl func(l *Lib, f softfloat.Format, a []Value) Value

// family defines name, namef and namel. In the signature, x stands for the floating-point type.
func (t table) family(name, signature string, run mathImpl) {
	for _, variant := range [...]struct {
		suffix string
		letter byte
	}{{"", 'd'}, {"f", 'f'}, {"l", 'e'}} {
		s := []byte(signature)
		for i := range s {
			if s[i] == 'x' {
				s[i] = variant.letter
			}
		}
		t.def(name+variant.suffix, string(s), func(l *Lib, a []Value) Value {
			return run(l, l.target.kind(variant.letter).format(), a)
		})
	}
}

// unary is a function of one real argument, in double and in extended precision.
type unary struct {
	name   string
	double func(float64) float64
	// wide gives nil where the result is not finite. Without it, long double gets double's precision.
	wide func(*big.Float) *big.Float
}

func unaries() []unary {
	return []unary{
		{"exp", elementary.Exp, elementary.BigExp}, {"exp2", elementary.Exp2, elementary.BigExp2},
		{"exp10", elementary.Exp10, elementary.BigExp10}, {"__exp10", elementary.Exp10, elementary.BigExp10},
		{"expm1", math.Expm1, elementary.BigExpm1}, {"log1p", math.Log1p, elementary.BigLog1p},
		{"log", elementary.Log, elementary.BigLog}, {"log2", elementary.Log2, elementary.BigLog2},
		{"log10", elementary.Log10, elementary.BigLog10}, {"cbrt", math.Cbrt, elementary.BigCbrt},
		{"sin", elementary.Sin, elementary.BigSin}, {"cos", elementary.Cos, elementary.BigCos},
		{"tan", elementary.Tan, elementary.BigTan}, {"asin", elementary.Asin, elementary.BigAsin},
		{"acos", elementary.Acos, elementary.BigAcos}, {"atan", elementary.Atan, elementary.BigAtan},
		{"sinh", elementary.Sinh, elementary.BigSinh}, {"cosh", elementary.Cosh, elementary.BigCosh},
		{"tanh", elementary.Tanh, elementary.BigTanh}, {"asinh", math.Asinh, elementary.BigAsinh},
		{"acosh", math.Acosh, elementary.BigAcosh}, {"atanh", math.Atanh, elementary.BigAtanh},
		{"erf", math.Erf, nil}, {"erfc", math.Erfc, nil}, {"tgamma", elementary.Gamma, nil},
		{"j0", math.J0, nil}, {"j1", math.J1, nil}, {"y0", math.Y0, nil}, {"y1", math.Y1, nil},
	}
}

func defMath(t table) {
	for _, u := range unaries() {
		t.family(u.name, "x:x", u.apply)
	}
	for _, b := range []binaryFunc{
		{"pow", elementary.Pow, elementary.BigPow},
		{"atan2", elementary.Atan2, elementary.BigAtan2},
		{"hypot", elementary.Hypot, elementary.BigHypot},
	} {
		t.family(b.name, "x:xx", b.apply)
	}
	t["_hypot"], t["_hypotf"] = t["hypot"], t["hypotf"]
	t.family("sincos", "v:xpp", func(l *Lib, f softfloat.Format, a []Value) Value {
		size := uint64(f.Width() / 8)
		l.storeValue(a[1].Lo, size, unary{"sin", elementary.Sin, elementary.BigSin}.apply(l, f, a))
		l.storeValue(a[2].Lo, size, unary{"cos", elementary.Cos, elementary.BigCos}.apply(l, f, a))
		return Value{}
	})
	t.family("lgamma", "x:x", func(l *Lib, f softfloat.Format, a []Value) Value {
		y, sign := math.Lgamma(saturate(f, a[0]))
		l.store(l.Global("signgam"), 4, uint64(sign))
		return l.checked(f, f.FromFloat64(y), a[0])
	})
	t.def("lgamma_r", "d:dp", func(l *Lib, a []Value) Value {
		y, sign := math.Lgamma(asDouble(a[0]))
		l.store(a[1].Lo, 4, uint64(sign))
		return l.checked(softfloat.Double, double(y), a[0])
	})
	for name, bessel := range map[string]func(int, float64) float64{"jn": math.Jn, "yn": math.Yn} {
		t.family(name, "x:ix", func(l *Lib, f softfloat.Format, a []Value) Value {
			const maxOrder = 1 << 20 // the time is in proportion
			order := asInt(a[0])
			if max(order, -order) > maxOrder {
				panic(fault(Unsupported, "%s is limited to orders of up to %d", name, maxOrder))
			}
			return l.checked(f, f.FromFloat64(bessel(order, saturate(f, a[1]))), a[1])
		})
	}
	defExact(t)
	defClassifying(t)
}

// saturate converts to double, keeping a finite number finite and a nonzero one nonzero.
func saturate(f softfloat.Format, v Value) float64 {
	x := f.Float64(v)
	if isRegular(f, v) {
		x = math.Copysign(max(math.SmallestNonzeroFloat64, min(math.Abs(x), math.MaxFloat64)), x)
	}
	return x
}

// isRegular reports whether v is finite and not zero.
func isRegular(f softfloat.Format, v Value) bool { return f.Classify(v) >= softfloat.Subnormal }

func (u unary) apply(l *Lib, f softfloat.Format, a []Value) Value {
	var r Value
	switch f {
	case softfloat.Double:
		y := u.double(asDouble(a[0]))
		r = double(y)
		if y != 0 && y-y == 0 {
			return r
		}
	case softfloat.Single:
		r = single(u.double(asSingle(a[0])))
	default:
		r = f.FromFloat64(u.double(saturate(f, a[0])))
		if x := f.Big(a[0]); u.wide != nil && x != nil {
			if y := u.wide(x); y != nil {
				r = f.FromBig(y)
			} else if isRegular(f, r) && isRegular(f, a[0]) {
				r = f.NaN(false) // just outside the domain, by less than a double can tell
			}
		}
	}
	switch class := f.Classify(r); {
	case class == softfloat.NaN && !f.IsNaN(a[0]):
		l.setErrno(edom)
		return f.NaN(!u.givesPositiveNaN(f))
	case class == softfloat.Zero && u.name[0] == 'e' && isRegular(f, a[0]):
		l.setErrno(erange)
	}
	return l.checked(f, r, a[0])
}

// givesPositiveNaN tells the sign of glibc's result outside the domain, which printf shows as "nan" or "-nan".
func (u unary) givesPositiveNaN(f softfloat.Format) bool {
	switch u.name {
	case "asin", "acos", "log10", "tgamma":
		return true
	case "log", "log2":
		return f == softfloat.X87
	}
	return false
}

// binaryFunc is like unary, with two arguments.
type binaryFunc struct {
	name   string
	double func(x, y float64) float64
	wide   func(x, y *big.Float) *big.Float
}

func (b binaryFunc) apply(l *Lib, f softfloat.Format, a []Value) Value {
	var r Value
	switch f {
	case softfloat.Double:
		z := b.double(asDouble(a[0]), asDouble(a[1]))
		r = double(z)
		if z != 0 && z-z == 0 {
			return r
		}
	case softfloat.Single:
		r = single(b.double(asSingle(a[0]), asSingle(a[1])))
	default:
		r = f.FromFloat64(b.double(saturate(f, a[0]), saturate(f, a[1])))
		if x, y := f.Big(a[0]), f.Big(a[1]); x != nil && y != nil {
			if z := b.wide(x, y); z != nil {
				r = f.FromBig(z)
			}
		}
	}
	if f.Classify(r) == softfloat.Zero && isRegular(f, a[0]) && isRegular(f, a[1]) {
		l.setErrno(erange)
	}
	return l.checked(f, r, a[:2]...)
}

// checked sets errno if a result is a NaN or an infinity that the arguments do not account for.
// It gives a NaN the sign that it has on x86.
func (l *Lib) checked(f softfloat.Format, r Value, args ...Value) Value {
	class := f.Classify(r)
	if class > softfloat.Infinite {
		return r
	}
	for _, v := range args {
		if f.Classify(v) == class {
			if class == softfloat.NaN {
				return f.Add(v, v)
			}
			return r
		}
	}
	if class == softfloat.NaN {
		l.setErrno(edom)
		return f.NaN(true)
	}
	l.setErrno(erange)
	return r
}

// defExact defines the functions whose results IEEE 754 fixes.
func defExact(t table) {
	type format = softfloat.Format
	t.family("sqrt", "x:x", func(l *Lib, f format, a []Value) Value {
		if f == softfloat.Double && asDouble(a[0]) >= 0 {
			return double(math.Sqrt(asDouble(a[0])))
		}
		if f == softfloat.Single && asSingle(a[0]) >= 0 {
			return single(math.Sqrt(asSingle(a[0])))
		}
		return l.checked(f, f.Sqrt(a[0]), a[0])
	})
	t.family("fmod", "x:xx", func(l *Lib, f format, a []Value) Value {
		if f == softfloat.Double {
			return l.checked(f, double(math.Mod(asDouble(a[0]), asDouble(a[1]))), a[:2]...)
		}
		return l.checked(f, f.Rem(a[0], a[1]), a[:2]...)
	})
	t.family("remainder", "x:xx", func(l *Lib, f format, a []Value) Value {
		r, _ := f.RemQuo(a[0], a[1])
		return l.checked(f, r, a[:2]...)
	})
	t.family("remquo", "x:xxp", func(l *Lib, f format, a []Value) Value {
		r, quo := f.RemQuo(a[0], a[1])
		l.store(a[2].Lo, 4, uint64(quo))
		return r
	})
	t.family("fma", "x:xxx", func(_ *Lib, f format, a []Value) Value {
		if f == softfloat.Double {
			return double(math.FMA(asDouble(a[0]), asDouble(a[1]), asDouble(a[2])))
		}
		return f.FMA(a[0], a[1], a[2])
	})
	t.family("fabs", "x:x", func(_ *Lib, f format, a []Value) Value { return f.Abs(a[0]) })
	t.family("copysign", "x:xx", func(_ *Lib, f format, a []Value) Value { return f.CopySign(a[0], a[1]) })
	t.family("nextafter", "x:xx", func(_ *Lib, f format, a []Value) Value { return f.NextAfter(a[0], a[1]) })
	t.family("nan", "x:p", func(l *Lib, f format, a []Value) Value { return taggedNaN(f, l.str(a[0].Lo)) })
	t.family("fdim", "x:xx", func(l *Lib, f format, a []Value) Value {
		if f.Compare(a[0], a[1])&(softfloat.Less|softfloat.Equal) != 0 {
			return Value{}
		}
		return f.Sub(a[0], a[1])
	})
	for name, keep := range map[string]softfloat.Order{"fmin": softfloat.Less, "fmax": softfloat.Greater} {
		t.family(name, "x:xx", func(_ *Lib, f format, a []Value) Value {
			if f.Compare(a[0], a[1]) == keep || f.IsNaN(a[1]) {
				return a[0]
			}
			return a[1]
		})
	}
	defRounding(t)
	defScaling(t)
}

func defRounding(t table) {
	type format = softfloat.Format
	for name, mode := range map[string]softfloat.Mode{
		"floor": softfloat.Down, "ceil": softfloat.Up, "trunc": softfloat.TowardZero, "round": softfloat.NearestAway,
		"rint": softfloat.NearestEven, "nearbyint": softfloat.NearestEven, "roundeven": softfloat.NearestEven,
	} {
		round := func(l *Lib, f format, a []Value) Value {
			if name == "rint" || name == "nearbyint" {
				return f.Round(a[0], l.Rounding)
			}
			return f.Round(a[0], mode)
		}
		t.family(name, "x:x", round)
		if name == "round" || name == "rint" {
			toInteger := func(l *Lib, f format, a []Value) Value {
				n, _ := f.Int64(round(l, f, a))
				return signed(n)
			}
			t.family("l"+name, "l:x", toInteger)
			t.family("ll"+name, "z:x", toInteger)
		}
	}
	t.family("modf", "x:xp", func(l *Lib, f format, a []Value) Value {
		whole := f.Round(a[0], softfloat.TowardZero)
		l.storeValue(a[1].Lo, uint64(f.Width()/8), whole)
		if f.Classify(whole) == softfloat.Infinite {
			return f.CopySign(Value{}, whole)
		}
		return f.CopySign(f.Sub(a[0], whole), whole)
	})
}

func defScaling(t table) {
	type format = softfloat.Format
	scale := func(l *Lib, f format, a []Value) Value {
		r := f.Ldexp(a[0], int(extend(a[1].Lo, l.calling.fn.Params[1].size())))
		if isRegular(f, a[0]) && !isRegular(f, r) {
			l.setErrno(erange)
		}
		return r
	}
	t.family("ldexp", "x:xi", scale)
	t.family("scalbn", "x:xi", scale)
	t.family("scalbln", "x:xl", scale)
	t.family("frexp", "x:xp", func(l *Lib, f format, a []Value) Value {
		fraction, exp := f.Frexp(a[0])
		l.store(a[1].Lo, 4, uint64(exp))
		return fraction
	})
	t.family("logb", "x:x", func(_ *Lib, f format, a []Value) Value {
		if _, exp := f.Frexp(a[0]); isRegular(f, a[0]) {
			return f.FromInt64(int64(exp - 1))
		}
		if f.Classify(a[0]) == softfloat.Zero {
			return f.Inf(true)
		}
		return f.Mul(a[0], a[0])
	})
	t.family("ilogb", "i:x", func(l *Lib, f format, a []Value) Value {
		if _, exp := f.Frexp(a[0]); isRegular(f, a[0]) {
			return signed(exp - 1)
		}
		l.setErrno(edom)
		if f.Classify(a[0]) == softfloat.Infinite {
			return signed(math.MaxInt32)
		}
		return signed(math.MinInt32)
	})
}

// defClassifying defines what the classifying macros of old or other systems' headers call.
func defClassifying(t table) {
	type format = softfloat.Format
	for _, prefix := range []string{"", "__"} {
		t.family(prefix+"isnan", "i:x", func(_ *Lib, f format, a []Value) Value { return truth(f.IsNaN(a[0])) })
		t.family(prefix+"finite", "i:x", func(_ *Lib, f format, a []Value) Value { return truth(f.Classify(a[0]) > softfloat.Infinite) })
		t.family(prefix+"isinf", "i:x", func(_ *Lib, f format, a []Value) Value {
			return word(truth(a[0] == f.Inf(false)).Lo - truth(a[0] == f.Inf(true)).Lo)
		})
	}
	t.family("__signbit", "i:x", func(_ *Lib, f format, a []Value) Value { return truth(f.Signbit(a[0])) })
	t.family("__fpclassify", "i:x", func(l *Lib, f format, a []Value) Value {
		numbers := [...][5]int{Linux: {0, 1, 2, 3, 4}, Darwin: {1, 2, 3, 5, 4}, Windows: {2, 1, 0, -2, -1}}
		return signed(numbers[l.target.OS][f.Classify(a[0])])
	})
	for alias, name := range map[string]string{
		"__fpclassifyd": "__fpclassify", "__isnand": "isnan", "__isinfd": "isinf", "__signbitd": "__signbit",
		"_dclass": "__fpclassify", "_fdclass": "__fpclassifyf", "_ldclass": "__fpclassifyl", "_isnan": "isnan", "_finite": "finite",
		"_dsign": "__signbit", "_fdsign": "__signbitf", "_ldsign": "__signbitl",
	} {
		t[alias] = t[name]
	}
}

package libc

import (
	"slices"

	"irlab/internal/engine/varargs"
	"irlab/internal/sem/softfloat"
)

// Of the floating-point environment there is the rounding mode. The flags of exceptions are not
// kept, so the functions that would read them are missing.

// A Rounder is a Machine whose constrained floating-point intrinsics follow Lib.Rounding.
type Rounder interface {
	// HasStrictFloat reports whether the program was compiled to allow for other rounding modes.
	HasStrictFloat() bool
}

// roundingModes is in the order of their numbers on x86.
var roundingModes = []softfloat.Mode{softfloat.NearestEven, softfloat.Down, softfloat.Up, softfloat.TowardZero}

// roundingNumbers returns the values of FE_TONEAREST, FE_DOWNWARD, FE_UPWARD and FE_TOWARDZERO.
func (t Target) roundingNumbers() []int {
	switch {
	case t.OS == Windows:
		return []int{0, 0x100, 0x200, 0x300}
	case t.ABI == varargs.AAPCS || t.OS == Darwin && t.LongDouble == F64:
		return []int{0, 0x800000, 0x400000, 0xc00000}
	case t.LongDouble == F80:
		return []int{0, 0x400, 0x800, 0xc00}
	}
	return []int{0}
}

func (l *Lib) setRounding(mode softfloat.Mode) Value {
	m, ok := l.m.(Rounder)
	switch {
	case mode == softfloat.NearestEven:
	case !ok:
		panic(fault(Unsupported, "only the checked and native engines can change the rounding mode"))
	case !m.HasStrictFloat():
		l.undefined("write `#pragma STDC FENV_ACCESS ON`, or compile with -frounding-math",
			"%s changes the rounding mode, but the program's floating-point instructions assume the default one", l.name())
	}
	l.Rounding = mode
	return Value{}
}

func defFenv(t table) {
	t.def("fegetround", "i:", func(l *Lib, _ []Value) Value {
		return signed(l.target.roundingNumbers()[slices.Index(roundingModes, l.Rounding)])
	})
	t.def("fesetround", "i:i", func(l *Lib, a []Value) Value {
		i := slices.Index(l.target.roundingNumbers(), asInt(a[0]))
		if i < 0 {
			return word(1)
		}
		return l.setRounding(roundingModes[i])
	})
	t.def("__flt_rounds", "i:", func(l *Lib, _ []Value) Value {
		return signed(slices.Index([]softfloat.Mode{softfloat.TowardZero, softfloat.NearestEven, softfloat.Up, softfloat.Down}, l.Rounding))
	})
	t.def("feclearexcept", "i:i", constant(0))
	t.def("fegetenv feholdexcept", "i:p", func(l *Lib, a []Value) Value {
		l.store(a[0].Lo, 4, uint64(slices.Index(roundingModes, l.Rounding)))
		return Value{}
	})
	t.def("fesetenv feupdateenv", "i:p", func(l *Lib, a []Value) Value {
		if int32(a[0].Lo) == -1 { // FE_DFL_ENV
			return l.setRounding(softfloat.NearestEven)
		}
		return l.setRounding(roundingModes[l.load(a[0].Lo, 4)%4])
	})
}

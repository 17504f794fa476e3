package libc

import (
	"slices"
	"strings"
)

// defFortified defines the _chk functions of _FORTIFY_SOURCE, which glibc and macOS share. Each is
// the plain function with extra integer arguments; the Machine's own bounds checks stand in for theirs.
func defFortified(t table) {
	fortify := func(names string, at int, extra string) {
		for name := range strings.FieldsSeq(names) {
			plain := t[name]
			signature := plain.signature[:2+at] + extra + plain.signature[2+at:]
			t.def("__"+name+"_chk", signature, func(l *Lib, a []Value) Value {
				return plain.run(l, slices.Concat(a[:at], a[at+len(extra):]))
			})
		}
	}
	fortify("printf vprintf", 0, "i")
	fortify("fprintf vfprintf dprintf vdprintf asprintf vasprintf", 1, "i")
	fortify("sprintf vsprintf", 1, "iz")
	fortify("snprintf vsnprintf", 2, "iz")
	fortify("fgets fread gets", 1, "z")
	fortify("strcpy stpcpy strcat explicit_bzero", 2, "z")
	fortify("memcpy mempcpy memmove memset strncpy stpncpy strncat strlcpy strlcat read", 3, "z")
	fortify("memccpy", 4, "z")
	t.def("__stack_chk_fail", "v:", func(*Lib, []Value) Value { panic(fault(Aborted, "stack smashing detected")) })
}

// defWindows defines what the inline functions in the headers of Microsoft's C library call.
func defWindows(t table) {
	t.def("__acrt_iob_func", "p:i", func(l *Lib, a []Value) Value {
		if a[0].Lo > 2 {
			return Value{}
		}
		return word(l.standard(asInt(a[0])).addr)
	})
	t.def("__stdio_common_vfprintf __stdio_common_vfprintf_s", "i:zpppp", func(l *Lib, a []Value) Value {
		return l.fprintf(l.stream(a[1]), a[2], l.list(a[4]))
	})
	t.def("__stdio_common_vsprintf __stdio_common_vsprintf_s", "i:zpzppp", func(l *Lib, a []Value) Value {
		const standardSnprintf = 2 // without this option, truncation is an error
		n := l.snprintf(a[1].Lo, a[2].Lo, a[3], l.list(a[5]))
		return orEOF(a[0].Lo&standardSnprintf != 0 || a[1].Lo == 0 || n.Lo < a[2].Lo, n)
	})
	t.def("__stdio_common_vfscanf", "i:zpppp", func(l *Lib, a []Value) Value {
		return l.scanf(&source{l: l, stream: l.stream(a[1]), sized: a[0].Lo&1 != 0}, a[2], l.list(a[4]))
	})
	t.def("__stdio_common_vsscanf", "i:zpzppp", func(l *Lib, a []Value) Value {
		return l.scanf(&source{l: l, at: a[1].Lo, limit: a[2].Lo, sized: a[0].Lo&1 != 0}, a[3], l.list(a[5]))
	})
	t.def("fopen_s", "i:ppp", func(l *Lib, a []Value) Value {
		file := l.fopen(nil, l.text(a[1].Lo), l.text(a[2].Lo))
		l.store(a[0].Lo, 8, file.Lo)
		if file.Lo == 0 {
			return signed(l.errno())
		}
		return Value{}
	})
	appendChecked := func(l *Lib, a []Value, at uint64) Value {
		if at+length(l.str(a[2].Lo)) >= a[1].Lo {
			panic(fault(Aborted, "%s: the buffer of %d bytes is too small", l.name(), a[1].Lo))
		}
		l.strcpy(a[0].Lo+at, a[2].Lo, unlimited)
		return Value{}
	}
	t.def("strcpy_s", "i:pzp", func(l *Lib, a []Value) Value { return appendChecked(l, a, 0) })
	t.def("strcat_s", "i:pzp", func(l *Lib, a []Value) Value { return appendChecked(l, a, length(l.str(a[0].Lo))) })
	t.def("_assert", "v:ppi", func(l *Lib, a []Value) Value { panic(assertionFailed(l.text(a[0].Lo), l.text(a[1].Lo), a[2], "")) })
	t.def("_wassert", "v:ppi", func(l *Lib, a []Value) Value {
		panic(assertionFailed(string(l.wide(a[0].Lo, unlimited)), string(l.wide(a[1].Lo, unlimited)), a[2], ""))
	})
}

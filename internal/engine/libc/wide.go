package libc

import "slices"

// wide returns the wide string at p without its terminator, or its first limit characters.
func (l *Lib) wide(p, limit uint64) []rune {
	var s []rune
	for size := l.target.wchar(); uint64(len(s)) < limit; p += size {
		c := l.load(p, size)
		if c == 0 {
			break
		}
		s = append(s, rune(c))
	}
	return s
}

// narrow converts wide characters as the C locale does, which knows only ASCII.
func narrow(s []rune) ([]byte, bool) {
	b := []byte(string(s))
	return b, len(b) == len(s)
}

// widen returns the bytes of the same characters as wchar_t.
func (l *Lib) widen(s []byte) []byte {
	size := l.target.wchar()
	b := make([]byte, length(s)*size)
	for i, c := range s {
		b[uint64(i)*size] = c
	}
	return b
}

// defWide defines the simplest of wchar.h.
func defWide(t table) {
	t.def("wcslen", "z:p", func(l *Lib, a []Value) Value { return signed(len(l.wide(a[0].Lo, unlimited))) })
	t.def("wcscmp", "i:pp", func(l *Lib, a []Value) Value {
		return signed(slices.Compare(l.wide(a[0].Lo, unlimited), l.wide(a[1].Lo, unlimited)))
	})
	t.def("wcscpy", "p:pp", func(l *Lib, a []Value) Value {
		l.memcpy(a[0].Lo, a[1].Lo, uint64(len(l.wide(a[1].Lo, unlimited))+1)*l.target.wchar())
		return a[0]
	})
	t.def("mbstowcs", "z:ppz", func(l *Lib, a []Value) Value {
		s := l.strn(a[1].Lo, conversionLimit(a))
		if slices.ContainsFunc(s, func(c byte) bool { return c > 127 }) {
			return l.fail(eilseq)
		}
		return l.converted(a, l.widen(s), l.target.wchar())
	})
	t.def("wcstombs", "z:ppz", func(l *Lib, a []Value) Value {
		s, ok := narrow(l.wide(a[1].Lo, conversionLimit(a)))
		if !ok {
			return l.fail(eilseq)
		}
		return l.converted(a, s, 1)
	})
}

// conversionLimit returns how many characters mbstowcs or wcstombs converts. With no destination they count all.
func conversionLimit(a []Value) uint64 {
	if a[0].Lo == 0 {
		return unlimited
	}
	return a[2].Lo
}

// converted stores characters of the given size, and a terminator if there is room.
func (l *Lib) converted(a []Value, s []byte, size uint64) Value {
	n := length(s) / size
	if a[0].Lo != 0 {
		b := l.write(a[0].Lo, min(n+1, a[2].Lo)*size)
		clear(b[copy(b, s):])
		sourceSize := l.target.wchar() / size
		l.separate(region{a[0].Lo, length(b)}, region{a[1].Lo, n * sourceSize})
	}
	return word(n)
}

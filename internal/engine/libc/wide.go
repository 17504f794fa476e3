package libc

import (
	"slices"
	"unicode"
)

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

// wideArray returns n wide characters, which may include zeros.
func (l *Lib) wideArray(p, n uint64) []rune {
	var s []rune
	for i := range n {
		s = append(s, rune(l.load(l.wideAt(p, i), l.target.wchar())))
	}
	return s
}

// wideAt returns the address of element i of an array of wchar_t.
func (l *Lib) wideAt(p, i uint64) uint64 { return p + l.wideBytes(i) }

// wideBytes returns the size of n wide characters, or one too large for any object.
func (l *Lib) wideBytes(n uint64) uint64 { return min(n, Hopeless) * l.target.wchar() }

// putWide writes wide characters, with no terminator.
func (l *Lib) putWide(p uint64, s ...rune) {
	for i, c := range s {
		l.store(l.wideAt(p, uint64(i)), l.target.wchar(), uint64(c))
	}
}

// atWideIndex returns the address of element i, or null if i is -1.
func (l *Lib) atWideIndex(p Value, i int) Value { return pointerIf(i >= 0, l.wideAt(p.Lo, uint64(i))) }

// defWide defines the strings and arrays of wchar.h, and its conversions.
func defWide(t table) {
	defWideStrings(t)
	defWideArrays(t)
	defWideConversions(t)
}

func defWideStrings(t table) {
	whole := func(l *Lib, p Value) []rune { return l.wide(p.Lo, unlimited) }
	t.def("wcslen", "z:p", func(l *Lib, a []Value) Value { return signed(len(whole(l, a[0]))) })
	t.def("wcsnlen", "z:pz", func(l *Lib, a []Value) Value { return signed(len(l.wide(a[0].Lo, a[1].Lo))) })
	t.def("wcscmp wcscoll", "i:pp", func(l *Lib, a []Value) Value { return signed(slices.Compare(whole(l, a[0]), whole(l, a[1]))) })
	t.def("wcsncmp", "i:ppz", func(l *Lib, a []Value) Value {
		return signed(slices.Compare(l.wide(a[0].Lo, a[2].Lo), l.wide(a[1].Lo, a[2].Lo)))
	})
	t.def("wcscpy", "p:pp", func(l *Lib, a []Value) Value {
		l.memcpy(a[0].Lo, a[1].Lo, l.wideBytes(uint64(len(whole(l, a[1]))+1)))
		return a[0]
	})
	t.def("wcsncpy", "p:ppz", func(l *Lib, a []Value) Value {
		s := l.wide(a[1].Lo, a[2].Lo)
		clear(l.write(a[0].Lo, l.wideBytes(a[2].Lo)))
		l.putWide(a[0].Lo, s...)
		return a[0]
	})
	concatenate := func(l *Lib, a []Value, limit uint64) Value {
		end := l.wideAt(a[0].Lo, uint64(len(whole(l, a[0]))))
		l.putWide(end, append(l.wide(a[1].Lo, limit), 0)...)
		return a[0]
	}
	t.def("wcscat", "p:pp", func(l *Lib, a []Value) Value { return concatenate(l, a, unlimited) })
	t.def("wcsncat", "p:ppz", func(l *Lib, a []Value) Value { return concatenate(l, a, a[2].Lo) })
	t.def("wcschr", "p:pi", func(l *Lib, a []Value) Value {
		return l.atWideIndex(a[0], slices.Index(append(whole(l, a[0]), 0), rune(a[1].Lo)))
	})
	t.def("wcsrchr", "p:pi", func(l *Lib, a []Value) Value {
		for i, c := range slices.Backward(append(whole(l, a[0]), 0)) {
			if c == rune(a[1].Lo) {
				return l.atWideIndex(a[0], i)
			}
		}
		return Value{}
	})
	t.def("wcsstr", "p:pp", func(l *Lib, a []Value) Value {
		text, part := whole(l, a[0]), whole(l, a[1])
		for i := range len(text) - len(part) + 1 {
			if slices.Equal(text[i:i+len(part)], part) {
				return l.atWideIndex(a[0], i)
			}
		}
		return Value{}
	})
}

func defWideArrays(t table) {
	t.def("wmemcpy", "p:ppz", func(l *Lib, a []Value) Value {
		l.memcpy(a[0].Lo, a[1].Lo, l.wideBytes(a[2].Lo))
		return a[0]
	})
	t.def("wmemmove", "p:ppz", func(l *Lib, a []Value) Value {
		l.move(a[0].Lo, a[1].Lo, l.wideBytes(a[2].Lo))
		return a[0]
	})
	t.def("wmemset", "p:piz", func(l *Lib, a []Value) Value {
		l.tile(a[0].Lo, l.wideBytes(a[2].Lo), le.AppendUint32(nil, uint32(a[1].Lo))[:l.target.wchar()]...)
		return a[0]
	})
	t.def("wmemcmp", "i:ppz", func(l *Lib, a []Value) Value {
		return signed(slices.Compare(l.wideArray(a[0].Lo, a[2].Lo), l.wideArray(a[1].Lo, a[2].Lo)))
	})
	t.def("wmemchr", "p:piz", func(l *Lib, a []Value) Value {
		for i := range a[2].Lo {
			p := l.wideAt(a[0].Lo, i)
			if rune(l.load(p, l.target.wchar())) == rune(a[1].Lo) {
				return word(p)
			}
		}
		return Value{}
	})
}

// toWide is mbtowc: it converts the byte at src, and stores it unless dst is null.
func (l *Lib) toWide(dst, src uint64) Value {
	c := l.load(src, 1)
	if c > unicode.MaxASCII {
		return l.fail(eilseq)
	}
	if dst != 0 {
		l.putWide(dst, rune(c))
	}
	return truth(c != 0)
}

// fromWide is wctomb.
func (l *Lib) fromWide(dst uint64, c Value) Value {
	if uint32(c.Lo) > unicode.MaxASCII {
		return l.fail(eilseq)
	}
	l.store(dst, 1, c.Lo)
	return word(1)
}

func defWideConversions(t table) {
	// A null string asks whether the encoding has states, which ASCII has not.
	convertOne := func(l *Lib, dst, src, n Value, incomplete int) Value {
		switch {
		case src.Lo == 0:
			return Value{}
		case n.Lo == 0:
			return signed(incomplete)
		}
		return l.toWide(dst.Lo, src.Lo)
	}
	t.def("mblen", "i:pz", func(l *Lib, a []Value) Value { return convertOne(l, Value{}, a[0], a[1], -1) })
	t.def("mbtowc", "i:ppz", func(l *Lib, a []Value) Value { return convertOne(l, a[0], a[1], a[2], -1) })
	t.def("mbrtowc", "z:ppzp", func(l *Lib, a []Value) Value { return convertOne(l, a[0], a[1], a[2], -2) })
	t.def("wctomb", "i:pi", func(l *Lib, a []Value) Value {
		if a[0].Lo == 0 {
			return Value{}
		}
		return l.fromWide(a[0].Lo, a[1])
	})
	t.def("wcrtomb", "z:pip", func(l *Lib, a []Value) Value {
		if a[0].Lo == 0 {
			return word(1)
		}
		return l.fromWide(a[0].Lo, a[1])
	})
	t.def("btowc wctob", "i:i", func(_ *Lib, a []Value) Value { return orEOF(uint32(a[0].Lo) <= unicode.MaxASCII, a[0]) })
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

package libc

import (
	"bytes"
	"math/bits"
	"slices"
)

func defString(t table) {
	defMemory(t)
	defCopying(t)
	defComparing(t)
	defSearching(t)
	t.def("strlen", "z:p", func(l *Lib, a []Value) Value { return word(length(l.str(a[0].Lo))) })
	t.def("strnlen", "z:pz", func(l *Lib, a []Value) Value { return word(length(l.strn(a[0].Lo, a[1].Lo))) })
	t.def("strerror", "p:i", func(l *Lib, a []Value) Value { return word(l.literal(errno(a[0].Lo).String())) })
	t.def("__xpg_strerror_r darwin:strerror_r", "i:ipz", func(l *Lib, a []Value) Value {
		text := errno(a[0].Lo).String()
		return signed(erange * errno(truth(l.strlcpy(a[1].Lo, l.literal(text), a[2].Lo) >= a[2].Lo).Lo))
	})
	t.def("strerror_r", "p:ipz", func(l *Lib, a []Value) Value { return word(l.literal(errno(a[0].Lo).String())) })
	ffs := func(_ *Lib, a []Value) Value { return signed((bits.TrailingZeros64(a[0].Lo) + 1) % 65) }
	t.def("ffs", "i:i", ffs)
	t.def("ffsl", "i:l", ffs)
	t.def("ffsll", "i:z", ffs)
}

func (l *Lib) memcpy(dst, src, n uint64) {
	l.move(dst, src, n)
	if dst != src { // compilers copy a struct onto itself
		l.disjoint(dst, n, src, n)
	}
}

// tile fills n bytes with a pattern.
func (l *Lib) tile(p, n uint64, pattern ...byte) {
	b := l.write(p, n)
	for done := copy(b, pattern); done < len(b); {
		done += copy(b[done:], b[:done])
	}
}

func defMemory(t table) {
	t.def("memcpy", "p:ppz", func(l *Lib, a []Value) Value {
		l.memcpy(a[0].Lo, a[1].Lo, a[2].Lo)
		return a[0]
	})
	t.def("mempcpy __mempcpy", "p:ppz", func(l *Lib, a []Value) Value {
		l.memcpy(a[0].Lo, a[1].Lo, a[2].Lo)
		return word(a[0].Lo + a[2].Lo)
	})
	t.def("memmove", "p:ppz", func(l *Lib, a []Value) Value {
		l.move(a[0].Lo, a[1].Lo, a[2].Lo)
		return a[0]
	})
	t.def("bcopy", "v:ppz", func(l *Lib, a []Value) Value {
		l.move(a[1].Lo, a[0].Lo, a[2].Lo)
		return Value{}
	})
	t.def("memccpy", "p:ppiz", func(l *Lib, a []Value) Value {
		before, found := l.scan(a[1].Lo, a[3].Lo, indexOf(a[2]))
		n := length(before) + truth(found).Lo
		l.memcpy(a[0].Lo, a[1].Lo, n)
		return pointerIf(found, a[0].Lo+n)
	})
	t.def("memset", "p:piz", func(l *Lib, a []Value) Value {
		l.tile(a[0].Lo, a[2].Lo, byte(a[1].Lo))
		return a[0]
	})
	t.def("bzero explicit_bzero __bzero", "v:pz", func(l *Lib, a []Value) Value {
		clear(l.write(a[0].Lo, a[1].Lo))
		return Value{}
	})
	for name, size := range map[string]uint64{"memset_pattern4": 4, "memset_pattern8": 8, "memset_pattern16": 16} {
		t.def(name, "v:ppz", func(l *Lib, a []Value) Value {
			l.tile(a[0].Lo, a[2].Lo, l.peek(a[1].Lo, size)...)
			return Value{}
		})
	}
}

// strcpy copies up to limit characters and a terminator, and returns where that went.
func (l *Lib) strcpy(dst, src, limit uint64) Value {
	s := l.strn(src, limit)
	l.putString(dst, s)
	l.disjoint(dst, length(s)+1, src, min(length(s)+1, limit))
	return word(dst + length(s))
}

// strncpy fills exactly n bytes, and returns the end of the characters.
func (l *Lib) strncpy(dst, src, n uint64) Value {
	s := l.strn(src, n)
	b := l.write(dst, n)
	l.disjoint(dst, n, src, min(length(s)+1, n))
	clear(b[copy(b, s):])
	return word(dst + length(s))
}

func (l *Lib) strlcpy(dst, src, size uint64) uint64 {
	n := length(l.str(src))
	if size > 0 {
		l.strcpy(dst, src, size-1)
	}
	return n
}

func (l *Lib) strdup(src, limit uint64) Value {
	p := l.malloc(length(l.strn(src, limit)) + 1)
	if p != 0 {
		l.strcpy(p, src, limit)
	}
	return word(p)
}

func defCopying(t table) {
	t.def("stpcpy", "p:pp", func(l *Lib, a []Value) Value { return l.strcpy(a[0].Lo, a[1].Lo, unlimited) })
	t.def("strcpy", "p:pp", func(l *Lib, a []Value) Value {
		l.strcpy(a[0].Lo, a[1].Lo, unlimited)
		return a[0]
	})
	t.def("stpncpy", "p:ppz", func(l *Lib, a []Value) Value { return l.strncpy(a[0].Lo, a[1].Lo, a[2].Lo) })
	t.def("strncpy", "p:ppz", func(l *Lib, a []Value) Value {
		l.strncpy(a[0].Lo, a[1].Lo, a[2].Lo)
		return a[0]
	})
	t.def("strcat", "p:pp", func(l *Lib, a []Value) Value {
		l.strcpy(a[0].Lo+length(l.str(a[0].Lo)), a[1].Lo, unlimited)
		return a[0]
	})
	t.def("strncat", "p:ppz", func(l *Lib, a []Value) Value {
		l.strcpy(a[0].Lo+length(l.str(a[0].Lo)), a[1].Lo, a[2].Lo)
		return a[0]
	})
	t.def("strlcpy strxfrm", "z:ppz", func(l *Lib, a []Value) Value { return word(l.strlcpy(a[0].Lo, a[1].Lo, a[2].Lo)) })
	t.def("strlcat", "z:ppz", func(l *Lib, a []Value) Value {
		n := length(l.strn(a[0].Lo, a[2].Lo))
		return word(n + l.strlcpy(a[0].Lo+n, a[1].Lo, a[2].Lo-n))
	})
	t.def("strdup __strdup _strdup", "p:p", func(l *Lib, a []Value) Value { return l.strdup(a[0].Lo, unlimited) })
	t.def("strndup __strndup", "p:pz", func(l *Lib, a []Value) Value { return l.strdup(a[0].Lo, a[1].Lo) })
}

// compare returns the difference of the first characters that differ. It reads no further.
func (l *Lib) compare(p, q, limit uint64, foldCase bool) Value {
	if limit == 0 {
		return Value{}
	}
	x, y := l.m.Span(p), l.m.Span(q)
	n, difference := uint64(0), 0
	for end := min(length(x), length(y), limit); n < end; n++ {
		c, d := x[n], y[n]
		if foldCase {
			c, d = toLower(c), toLower(d)
		}
		difference = int(c) - int(d)
		if difference != 0 || c == 0 {
			break
		}
	}
	l.m.Read(p, min(n+1, limit))
	l.m.Read(q, min(n+1, limit))
	return signed(difference)
}

func defComparing(t table) {
	t.def("strcmp strcoll", "i:pp", func(l *Lib, a []Value) Value { return l.compare(a[0].Lo, a[1].Lo, unlimited, false) })
	t.def("strncmp", "i:ppz", func(l *Lib, a []Value) Value { return l.compare(a[0].Lo, a[1].Lo, a[2].Lo, false) })
	t.def("strcasecmp _stricmp stricmp _strcmpi", "i:pp", func(l *Lib, a []Value) Value {
		return l.compare(a[0].Lo, a[1].Lo, unlimited, true)
	})
	t.def("strncasecmp _strnicmp strnicmp", "i:ppz", func(l *Lib, a []Value) Value {
		return l.compare(a[0].Lo, a[1].Lo, a[2].Lo, true)
	})
	t.def("memcmp bcmp __memcmpeq", "i:ppz", func(l *Lib, a []Value) Value { return l.memcmp(a[0].Lo, a[1].Lo, a[2].Lo) })
}

func pointerIf(found bool, p uint64) Value { return word(p * truth(found).Lo) }

// atIndex returns p+i, or null if i is -1.
func atIndex(p Value, i int) Value { return pointerIf(i >= 0, p.Lo+uint64(i)) }

func indexOf(c Value) func([]byte) int {
	return func(b []byte) int { return bytes.IndexByte(b, byte(c.Lo)) }
}

// span returns the end of the run at p of characters that are in the set, or that are not,
// and the character there.
func (l *Lib) span(p uint64, set []byte, inside bool) (end uint64, stop byte) {
	var member [256]bool
	for _, c := range set {
		member[c] = true
	}
	run, _ := l.scan(p, unlimited, func(b []byte) int {
		return slices.IndexFunc(b, func(c byte) bool { return c == 0 || member[c] != inside })
	})
	return p + length(run), run[:len(run)+1][len(run)]
}

// cut ends the field at p at its first delimiter, and returns what follows that, or 0.
func (l *Lib) cut(p, delimiters uint64) (end, next uint64) {
	end, stop := l.span(p, l.str(delimiters), false)
	if stop == 0 {
		return end, 0
	}
	l.store(end, 1, 0)
	return end, end + 1
}

func (l *Lib) strtok(p, delimiters uint64) (token Value, next uint64) {
	p, first := l.span(p, l.str(delimiters), true)
	end, next := l.cut(p, delimiters)
	return pointerIf(first != 0, p), max(end, next)
}

func lowered(s []byte) []byte {
	s = slices.Clone(s)
	for i, c := range s {
		s[i] = toLower(c)
	}
	return s
}

func defSearching(t table) {
	t.def("memchr", "p:piz", func(l *Lib, a []Value) Value {
		before, found := l.scan(a[0].Lo, a[2].Lo, indexOf(a[1]))
		return pointerIf(found, a[0].Lo+length(before))
	})
	t.def("memrchr", "p:piz", func(l *Lib, a []Value) Value {
		return atIndex(a[0], bytes.LastIndexByte(l.read(a[0].Lo, a[2].Lo), byte(a[1].Lo)))
	})
	t.def("memmem", "p:pzpz", func(l *Lib, a []Value) Value {
		return atIndex(a[0], bytes.Index(l.read(a[0].Lo, a[1].Lo), l.read(a[2].Lo, a[3].Lo)))
	})
	t.def("strchr index", "p:pi", func(l *Lib, a []Value) Value {
		end, stop := l.span(a[0].Lo, []byte{byte(a[1].Lo)}, false)
		return pointerIf(stop == byte(a[1].Lo), end)
	})
	t.def("strchrnul", "p:pi", func(l *Lib, a []Value) Value {
		end, _ := l.span(a[0].Lo, []byte{byte(a[1].Lo)}, false)
		return word(end)
	})
	t.def("strrchr rindex", "p:pi", func(l *Lib, a []Value) Value {
		return atIndex(a[0], bytes.LastIndexByte(l.m.Read(a[0].Lo, length(l.str(a[0].Lo))+1), byte(a[1].Lo)))
	})
	t.def("strstr", "p:pp", func(l *Lib, a []Value) Value { return l.strstr(a[0], l.str(a[1].Lo)) })
	t.def("strcasestr", "p:pp", func(l *Lib, a []Value) Value {
		return atIndex(a[0], bytes.Index(lowered(l.str(a[0].Lo)), lowered(l.str(a[1].Lo))))
	})
	for name, inside := range map[string]bool{"strspn": true, "strcspn": false} {
		t.def(name, "z:pp", func(l *Lib, a []Value) Value {
			end, _ := l.span(a[0].Lo, l.str(a[1].Lo), inside)
			return word(end - a[0].Lo)
		})
	}
	t.def("strpbrk", "p:pp", func(l *Lib, a []Value) Value {
		end, stop := l.span(a[0].Lo, l.str(a[1].Lo), false)
		return pointerIf(stop != 0, end)
	})
	t.def("strtok", "p:pp", func(l *Lib, a []Value) (token Value) {
		if a[0].Lo != 0 {
			l.token = a[0].Lo
		}
		token, l.token = l.strtok(l.token, a[1].Lo)
		return token
	})
	t.def("strtok_r __strtok_r strtok_s", "p:ppp", func(l *Lib, a []Value) Value {
		p := a[0].Lo
		if p == 0 {
			p = l.loadPointer(a[2].Lo)
		}
		token, next := l.strtok(p, a[1].Lo)
		l.storePointer(a[2].Lo, next)
		return token
	})
	t.def("strsep", "p:pp", func(l *Lib, a []Value) Value {
		p := l.loadPointer(a[0].Lo)
		if p != 0 {
			_, next := l.cut(p, a[1].Lo)
			l.storePointer(a[0].Lo, next)
		}
		return word(p)
	})
}

// strstr looks at ever longer beginnings of the string, so that its cost follows the distance to the match.
func (l *Lib) strstr(p Value, needle []byte) Value {
	for limit := 2*length(needle) + 64; ; limit *= 2 {
		s := l.strn(p.Lo, limit)
		if i := bytes.Index(s, needle); i >= 0 || length(s) < limit {
			return atIndex(p, i)
		}
	}
}

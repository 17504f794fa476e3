package libc

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isAlpha(c byte) bool { return isUpper(c) || isLower(c) }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isAlpha(c) || isDigit(c) }
func isHex(c byte) bool   { return digitValue(c) < 16 }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
func isGraph(c byte) bool { return ' ' < c && c <= '~' }

func toLower(c byte) byte {
	if isUpper(c) {
		return c + 'a' - 'A'
	}
	return c
}

func toUpper(c byte) byte {
	if isLower(c) {
		return c - 'a' + 'A'
	}
	return c
}

// classes lists the character classes of the C locale, with their bits in the tables that headers consult.
var classes = [...]struct {
	name          string
	has           func(byte) bool
	glibc, darwin uint64
}{
	{"upper", isUpper, 0x100, 0x8000},
	{"lower", isLower, 0x200, 0x1000},
	{"alpha", isAlpha, 0x400, 0x100},
	{"digit", isDigit, 0x800, 0x400},
	{"xdigit", isHex, 0x1000, 0x10000},
	{"space", isSpace, 0x2000, 0x4000},
	{"print", func(c byte) bool { return c == ' ' || isGraph(c) }, 0x4000, 0x40000},
	{"graph", isGraph, 0x8000, 0x800},
	{"blank", func(c byte) bool { return c == ' ' || c == '\t' }, 1, 0x20000},
	{"cntrl", func(c byte) bool { return c < ' ' || c == 127 }, 2, 0x200},
	{"punct", func(c byte) bool { return isGraph(c) && !isAlnum(c) }, 4, 0x2000},
	{"alnum", isAlnum, 8, 0},
}

func isASCII(c int) bool { return 0 <= c && c < 128 }

func classBits(c int) (glibc, darwin uint64) {
	for _, class := range classes {
		if isASCII(c) && class.has(byte(c)) {
			glibc, darwin = glibc|class.glibc, darwin|class.darwin
		}
	}
	return glibc, darwin
}

// mapCase changes a character's case. As in glibc, a negative char other than EOF becomes unsigned.
func mapCase(c int, change func(byte) byte) uint64 {
	if -128 <= c && c < 256 && c != eof {
		return uint64(change(byte(c)))
	}
	return uint64(c)
}

func defCtype(t table) {
	for _, class := range classes {
		t.def("is"+class.name+" isw"+class.name, "i:i", func(_ *Lib, a []Value) Value {
			return word(class.glibc * truth(isASCII(asInt(a[0])) && class.has(byte(a[0].Lo))).Lo)
		})
	}
	t.def("isascii __isascii", "i:i", func(_ *Lib, a []Value) Value { return truth(isASCII(asInt(a[0]))) })
	t.def("toascii __toascii", "i:i", func(_ *Lib, a []Value) Value { return word(a[0].Lo & 127) })
	t.def("__ctype_b_loc", "p:", func(l *Lib, _ []Value) Value {
		return l.ctypeTable("the table of character classes", 2, func(c int) uint64 {
			bits, _ := classBits(c)
			return bits
		})
	})
	for name, change := range map[string]func(byte) byte{"lower": toLower, "upper": toUpper} {
		t.def("to"+name+" tow"+name+" _to"+name+" __to"+name, "i:i", func(_ *Lib, a []Value) Value {
			return word(mapCase(asInt(a[0]), change))
		})
		tableName := "the table of to" + name
		t.def("__ctype_to"+name+"_loc", "p:", func(l *Lib, _ []Value) Value {
			return l.ctypeTable(tableName, 4, func(c int) uint64 { return mapCase(c, change) })
		})
	}
	t.def("__maskrune", "i:iz", func(_ *Lib, a []Value) Value {
		_, bits := classBits(asInt(a[0]))
		return word(bits & a[1].Lo)
	})
	t.def("__ctype_get_mb_cur_max", "z:", constant(1))
	t.def("linux:localeconv", "p:", func(l *Lib, _ []Value) Value {
		// A struct lconv has ten strings, and then chars for money, which the C locale leaves unknown.
		const texts, chars, unknown = 10, 14, 127
		size := l.target.PointerSize()
		return word(l.static("the result of localeconv", texts*size+chars+2, func(p uint64) {
			l.storePointer(p, l.literal("."))
			for i := uint64(1); i < texts; i++ {
				l.storePointer(p+i*size, l.literal(""))
			}
			l.tile(p+texts*size, chars, unknown)
		}))
	})
	t.def("setlocale", "p:ip", func(l *Lib, a []Value) Value {
		if a[1].Lo != 0 {
			if name := l.text(a[1].Lo); name != "" && name != "C" && name != "POSIX" {
				return Value{}
			}
		}
		return word(l.literal("C"))
	})
}

// ctypeTable returns the address of a pointer to entry 0 of one of glibc's tables, which run from -128 to 255.
func (l *Lib) ctypeTable(name string, size uint64, entry func(c int) uint64) Value {
	return word(l.static(name, 8, func(pointer uint64) {
		p := l.m.Static(384*size, name)
		for i := range 384 {
			l.store(p+uint64(i)*size, size, entry(i-128))
		}
		l.storePointer(pointer, p+128*size)
	}))
}

// runeLocale returns macOS's _DefaultRuneLocale, with its tables of classes, lower case and upper case.
func (l *Lib) runeLocale() uint64 {
	const size, classesAt, lowerAt, upperAt = 3208, 60, 1084, 2108
	return l.static("_DefaultRuneLocale", size, func(p uint64) {
		for c := range 256 {
			_, bits := classBits(c)
			entry := p + 4*uint64(c)
			l.store(entry+classesAt, 4, bits)
			l.store(entry+lowerAt, 4, mapCase(c, toLower))
			l.store(entry+upperAt, 4, mapCase(c, toUpper))
		}
	})
}

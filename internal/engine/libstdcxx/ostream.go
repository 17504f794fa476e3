package libstdcxx

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"irlab/internal/sem/softfloat"
)

// beginOutput is the constructor of ostream::sentry. It reports whether output may go ahead.
func (s ios) beginOutput() bool {
	if s.state() == good {
		s.flushTie()
	}
	s.raise(failBit.when(s.state()&badBit != 0))
	return s.state() == good
}

// endOutput is the sentry's destructor.
func (s ios) endOutput() {
	if s.flags()&flagUnitbuf != 0 && s.uncaught == 0 && s.buffer().address != 0 {
		s.raise(badBit.when(toInt(s.buffer().virtual(syncSlot)) == -1))
	}
}

// output runs an operation that reports whether it wrote all that it had to.
func (s ios) output(operation func(b streambuf) bool) {
	if s.beginOutput() {
		s.guarded(func(b streambuf) state { return badBit.when(!operation(b)) })
		s.endOutput()
	}
}

func (s ios) flush() {
	if s.buffer().address != 0 {
		s.output(func(b streambuf) bool { return toInt(b.virtual(syncSlot)) != -1 })
	}
}

func (s ios) putByte(c byte) { s.output(func(b streambuf) bool { return b.putByte(c) != eof }) }

// insert writes text, padded to the width. Internal padding goes after so many characters of prefix.
func (s ios) insert(text []byte, prefix int) {
	text = bytes.Clone(text) // a tied stream may run the program's code first
	s.output(func(b streambuf) bool {
		gap := s.takeWidth() - int64(len(text))
		if gap <= 0 {
			return b.putAll(text)
		}
		switch s.flags() & adjustField {
		case flagLeft:
			prefix = len(text)
		case flagInternal:
		default:
			prefix = 0
		}
		const piece = 4096
		padding := bytes.Repeat([]byte{byte(s.load(s.address+fillAt, 1))}, int(min(gap, piece)))
		ok := prefix == 0 || b.putAll(text[:prefix])
		for ; ok && gap > 0; gap -= piece {
			ok = b.putAll(padding[:min(gap, piece)])
		}
		return ok && (prefix == len(text) || b.putAll(text[prefix:]))
	})
}

// An integerType is one that streams read and write as a number.
type integerType struct {
	name   string
	size   uint64
	signed bool
}

var integerTypes = []integerType{
	{"short", 2, true}, {"unsigned short", 2, false}, {"int", 4, true}, {"unsigned int", 4, false},
	{"long", 8, true}, {"size_t", 8, false}, {"long long", 8, true}, {"unsigned long long", 8, false},
}

func (t integerType) mask() uint64 { return math.MaxUint64 >> (64 - 8*t.size) }

// formatInteger returns a number's text, and the length of its sign or its 0x.
func formatInteger(bits uint64, t integerType, flags uint64) (text []byte, prefix int) {
	bits &= t.mask()
	showsBase := flags&flagShowbase != 0 && bits != 0
	switch flags & baseField {
	case flagOct:
		if showsBase {
			text = []byte("0")
		}
		return strconv.AppendUint(text, bits, 8), 0
	case flagHex:
		if showsBase {
			text = []byte("0x")
		}
		prefix = len(text)
		text = strconv.AppendUint(text, bits, 16)
		if flags&flagUppercase != 0 {
			text = bytes.ToUpper(text)
		}
		return text, prefix
	}
	if t.signed && bits > t.mask()>>1 {
		text = []byte("-")
		bits = -bits & t.mask()
	} else if t.signed && flags&flagShowpos != 0 {
		text = []byte("+")
	}
	return strconv.AppendUint(text, bits, 10), len(text)
}

// formatFloat picks a conversion of printf, as the C++ standard's [facet.num.put.virtuals] says.
func (s ios) formatFloat(f softfloat.Format, v softfloat.Bits) (text []byte, prefix int) {
	flags := s.flags()
	conversion := "%"
	if flags&flagShowpos != 0 {
		conversion += "+"
	}
	if flags&flagShowpoint != 0 {
		conversion += "#"
	}
	if precision := int64(s.word(s.address + precisionAt)); flags&floatField != floatField && precision >= 0 {
		conversion += "." + strconv.FormatInt(precision, 10)
	}
	verbs := "gG"
	switch flags & floatField {
	case flagFixed:
		verbs = "ff"
	case flagScientific:
		verbs = "eE"
	case floatField:
		verbs = "aA"
	}
	text = s.system.FormatFloat(conversion+string(verbs[truth(flags&flagUppercase != 0)]), f, v)
	switch {
	case text[0] == '+' || text[0] == '-':
		prefix = 1
	case bytes.HasPrefix(bytes.ToLower(text), []byte("0x")):
		prefix = 2
	}
	return text, prefix
}

// floatFormat returns the format of float, double or long double.
func (r *Runtime) floatFormat(name string) softfloat.Format {
	switch name {
	case "float":
		return softfloat.Single
	case "double":
		return softfloat.Double
	}
	return r.system.LongDouble()
}

var floatTypes = []string{"float", "double", "long double"}

// onStream defines functions that take a stream and more, and return the stream.
func (t table) onStream(signatures string, run func(s ios, c *call)) {
	t.def(signatures, func(c *call) uint64 {
		run(c.iosOf(c.arg[0]), c)
		c.high = 0
		return c.arg[0]
	})
}

func defOutput(t table) {
	defNumberOutput(t)
	for _, char := range []string{"char", "signed char", "unsigned char"} {
		t.onStream("operator<<(ostream&, "+char+")", func(s ios, c *call) { s.insert([]byte{byte(c.arg[1])}, 0) })
		t.onStream("operator<<(ostream&, "+char+"*)", func(s ios, c *call) {
			if c.arg[1] == 0 {
				s.raise(badBit)
			} else {
				s.insert(s.system.CString(c.arg[1]), 0)
			}
		})
	}
	t.onStream("operator<<(ostream&, string&)", func(s ios, c *call) { s.insert(s.stringAt(c.arg[1]).bytes(), 0) })
	t.onStream("__ostream_insert(ostream&, char*, long)", func(s ios, c *call) { s.insert(s.read(c.arg[1], c.arg[2]), 0) })
	t.onStream("ostream::operator<<(decltype(nullptr))", func(s ios, _ *call) { s.insert([]byte("nullptr"), 0) })
	t.onStream("ostream::operator<<(streambuf*)", func(s ios, c *call) {
		if c.arg[1] == 0 {
			s.raise(badBit)
		} else if s.beginOutput() {
			s.guarded(func(b streambuf) state {
				n, _ := streambuf{s.Runtime, c.arg[1]}.copyTo(b, eof)
				return failBit.when(n == 0)
			})
			s.endOutput()
		}
	})
	t.onStream("ostream::put(char)", func(s ios, c *call) { s.putByte(byte(c.arg[1])) })
	t.onStream("ostream::write(char*, long)", func(s ios, c *call) {
		s.output(func(b streambuf) bool { return b.putAll(s.system.Peek(c.arg[1], c.arg[2])) })
	})
	t.onStream("ostream::flush(); flush(ostream&)", func(s ios, _ *call) { s.flush() })
	t.onStream("ends(ostream&)", func(s ios, _ *call) { s.putByte(0) })
	t.onStream("endl(ostream&)", func(s ios, _ *call) {
		s.putByte('\n')
		s.flush()
	})

	// A sentry is whether output may go ahead, and the stream.
	t.do("ostream::sentry::sentry(ostream&)", func(c *call) { c.setWords(c.arg[0], truth(c.iosOf(c.arg[1]).beginOutput()), c.arg[1]) })
	t.do("ostream::sentry::~sentry()", func(c *call) { c.iosOf(c.word(c.arg[0] + 8)).endOutput() })
	t.def("ostream::sentry::operator bool(); istream::sentry::operator bool()", func(c *call) uint64 { return c.load(c.arg[0], 1) })
	defSeeking(t, "ostream", "p", modeOut)
}

func defNumberOutput(t table) {
	inserters := func(name string) string {
		return fmt.Sprintf("ostream::operator<<(%s); ostream::_M_insert<%[1]s>(%[1]s)", name)
	}
	for _, integer := range integerTypes {
		t.onStream(inserters(integer.name), func(s ios, c *call) { s.insert(formatInteger(c.arg[1], integer, s.flags())) })
	}
	t.onStream(inserters("bool"), func(s ios, c *call) {
		if s.flags()&flagBoolalpha != 0 {
			s.insert(strconv.AppendBool(nil, c.arg[1]&1 != 0), 0)
		} else {
			s.insert(formatInteger(c.arg[1]&1, integerType{size: 8, signed: true}, s.flags()))
		}
	})
	t.onStream(inserters("void*"), func(s ios, c *call) { s.insert(formatInteger(c.arg[1], integerType{size: 8}, flagHex|flagShowbase)) })
	for _, name := range floatTypes {
		t.onStream(inserters(name), func(s ios, c *call) {
			s.insert(s.formatFloat(s.floatFormat(name), softfloat.Bits{Lo: c.arg[1], Hi: c.high}))
		})
		t.onStream(fmt.Sprintf("operator<< <%s, char, char_traits<char> >(ostream&, complex<%[1]s>&)", name), func(s ios, c *call) {
			f := s.floatFormat(name)
			size := uint64(f.Width() / 8)
			stride := uint64(1) << bits.Len64(size-1) // the 10 bytes of x86's long double take 16
			re, _ := s.formatFloat(f, s.loadFloat(c.arg[1], size))
			im, _ := s.formatFloat(f, s.loadFloat(c.arg[1]+stride, size))
			s.insert(slices.Concat([]byte("("), re, []byte(","), im, []byte(")")), 0)
		})
	}
}

func (r *Runtime) loadFloat(p, size uint64) softfloat.Bits {
	v := softfloat.Bits{Lo: r.load(p, min(size, 8))}
	if size > 8 {
		v.Hi = r.load(p+8, size-8)
	}
	return v
}

// defSeeking defines tellp and seekp, or tellg and seekg. A position is an offset and a state that is always zero.
func defSeeking(t table, class, letter string, which uint64) {
	const current = 1
	mayGoOn := func(s ios) bool {
		if which == modeIn {
			s.beginInput(false)
		}
		return s.state()&(badBit|failBit) == 0
	}
	t.def(class+"::tell"+letter+"()", func(c *call) uint64 {
		s := c.iosOf(c.arg[0])
		if !mayGoOn(s) {
			return fromInt(-1)
		}
		return s.buffer().virtual(seekoffSlot, 0, current, which)
	})
	for parameters, slot := range map[string]uint64{"(fpos)": seekposSlot, "(long, seekdir)": seekoffSlot} {
		t.onStream(class+"::seek"+letter+parameters, func(s ios, c *call) {
			if which == modeIn {
				s.clear(s.state() &^ eofBit)
			}
			if mayGoOn(s) {
				s.guarded(func(b streambuf) state { return failBit.when(b.virtual(slot, c.arg[1], c.arg[2], which) == npos) })
			}
		})
	}
}

// defManipulators defines what << and >> do with std::hex, std::setw and their like.
func defManipulators(t table) {
	for class, shift := range map[string]string{"ostream": "operator<<", "istream": "operator>>"} {
		t.def(fmt.Sprintf("%s::%s(%[1]s& (*)(%[1]s&))", class, shift), func(c *call) uint64 { return c.invoke(c.arg[1], c.arg[0]) })
		for _, base := range []string{"ios", "ios_base"} {
			t.onStream(fmt.Sprintf("%s::%s(%s& (*)(%[3]s&))", class, shift, base), func(s ios, c *call) { s.invoke(c.arg[1], s.address) })
		}
		for name, apply := range map[string]func(s ios, value uint64){
			"_Setw":          func(s ios, value uint64) { s.setWords(s.address+widthAt, fromInt(toInt(value))) },
			"_Setprecision":  func(s ios, value uint64) { s.setWords(s.address+precisionAt, fromInt(toInt(value))) },
			"_Setfill<char>": func(s ios, value uint64) { s.store(s.address+fillAt, 1, value) },
			"_Setiosflags":   func(s ios, value uint64) { s.setFlags(value, value) },
			"_Resetiosflags": func(s ios, value uint64) { s.setFlags(0, value) },
			"_Setbase": func(s ios, value uint64) {
				s.setFlags(map[int]uint64{8: flagOct, 10: flagDec, 16: flagHex}[toInt(value)], baseField)
			},
		} {
			t.onStream(fmt.Sprintf("%s(%s&, %s)", shift, class, name), func(s ios, c *call) { apply(s, c.arg[1]) })
		}
	}
}

package libc

import (
	"bytes"
	"fmt"
	"slices"
)

// std::cin, cout, cerr and clog, for numbers, characters and C strings. libstdc++'s headers reach
// into these objects, so they have its layout: a pointer to a table that gives the offset of a
// basic_ios, which has the following fields.
const (
	iosPrecision = 8
	iosWidth     = 16
	iosFlags     = 24
	iosState     = 32
	iosFill      = 224 // followed by whether it has been set
	iosCtype     = 240
	iosSize      = 264
)

// The format flags.
const (
	flagBoolalpha = 1 << iota
	flagDec
	flagFixed
	flagHex
	flagInternal
	flagLeft
	flagOct
	_
	flagScientific
	flagShowbase
	flagShowpoint
	flagShowpos
	flagSkipws
	_
	flagUppercase
)

// The bits of the state.
const (
	stateBad = 1 << iota
	stateEOF
	stateFail
)

// cxxStream is one of the four streams.
type cxxStream struct {
	*stream
	l   *Lib
	ios uint64
}

var cxxDescriptors = map[string]int{"_ZSt3cin": 0, "_ZSt4cout": 1, "_ZSt4cerr": 2, "_ZSt4clog": 2}

func (l *Lib) newCxxStream(name string, fd int) uint64 {
	offset := 8 + 8*truth(fd == 0).Lo // an istream also has a count
	return l.static(name, offset+iosSize, func(p uint64) {
		table, ios := l.m.Static(24, "the table of "+name), p+offset
		l.store(table, 8, offset)
		l.store(p, 8, table+24)
		l.store(ios+iosPrecision, 8, 6)
		l.store(ios+iosFlags, 4, flagDec|flagSkipws)
		l.store(ios+iosFill, 2, 1<<8|' ')
		l.store(ios+iosCtype, 8, l.static("std::ctype<char>", 576, func(ctype uint64) {
			const widenOK = 56 // followed by the table of widen
			l.store(ctype+widenOK, 1, 1)
			for c := range uint64(256) {
				l.store(ctype+widenOK+1+c, 1, c)
			}
		}))
		if l.cxxStreams == nil {
			l.cxxStreams = map[uint64]cxxStream{}
		}
		l.cxxStreams[p] = cxxStream{l.standard(fd), l, ios}
	})
}

// operator defines functions that take a stream and more, and return the stream.
func (t table) operator(names, more string, run func(s cxxStream, a []Value)) {
	t.def(names, "p:p"+more, func(l *Lib, a []Value) Value {
		s, ok := l.cxxStreams[a[0].Lo]
		if !ok {
			panic(fault(Unsupported, "the only C++ streams are std::cin, std::cout, std::cerr and std::clog"))
		}
		run(s, a[1:])
		return a[0]
	})
}

func (s cxxStream) flags() uint64 { return s.l.load(s.ios+iosFlags, 4) }

func (s cxxStream) state() uint64 { return s.l.load(s.ios+iosState, 4) }

func (s cxxStream) raise(bits uint64) { s.l.store(s.ios+iosState, 4, s.state()|bits) }

func (s cxxStream) write(b []byte) {
	if s.state() == 0 && !s.l.put(s.stream, b) {
		s.raise(stateBad)
	}
}

// insert writes text padded to the width, which it uses up. Internal padding follows the prefix.
func (s cxxStream) insert(text []byte, prefix int) {
	gap := min(int(s.l.load(s.ios+iosWidth, 8)), maxField) - len(text)
	s.l.store(s.ios+iosWidth, 8, 0)
	switch flags := s.flags(); {
	case flags&flagLeft != 0:
		prefix = len(text)
	case flags&flagInternal == 0:
		prefix = 0
	}
	s.write(slices.Concat(text[:prefix], repeat(nil, byte(s.l.load(s.ios+iosFill, 1)), gap), text[prefix:]))
}

// insertNumber prints through printf's code, as libstdc++ does.
func (s cxxStream) insertNumber(d directive, v Value) {
	if s.flags()&flagUppercase != 0 && d.verb != 'f' && d.verb != 'o' && d.verb != 'd' && d.verb != 'u' {
		d.verb = toUpper(d.verb)
	}
	d.plus = s.flags()&flagShowpos != 0
	text, _ := s.l.convert(nil, &d, v)
	prefix := len(text) - len(bytes.TrimLeft(text, "+-"))
	if bytes.HasPrefix(lowered(text), []byte("0x")) {
		prefix = 2
	}
	s.insert(text, prefix)
}

func (s cxxStream) integerVerb(signed bool) byte {
	switch flags := s.flags(); {
	case flags&flagHex != 0:
		return 'x'
	case flags&flagOct != 0:
		return 'o'
	case signed:
		return 'd'
	}
	return 'u'
}

func (s cxxStream) insertFloat(modifier string, v Value) {
	d := directive{modifier: modifier, alt: s.flags()&flagShowpoint != 0, precision: min(int(s.l.load(s.ios+iosPrecision, 8)), maxField)}
	d.verb = map[uint64]byte{0: 'g', flagFixed: 'f', flagScientific: 'e', flagFixed | flagScientific: 'a'}[s.flags()&(flagFixed|flagScientific)]
	if d.verb == 'a' {
		d.precision = -1
	}
	s.insertNumber(d, v)
}

// extract reads one field into p as scanf would. A number that cannot be read is zero.
func (s cxxStream) extract(d scanDirective, p, size uint64) {
	if s.state() != 0 {
		s.raise(stateFail)
		return
	}
	in := &source{l: s.l, stream: s.stream}
	if s.flags()&flagSkipws != 0 {
		in.skipSpace()
	}
	if in.peek() == eof {
		s.raise(stateFail)
	} else if !s.l.scanField(in, &d, p) {
		clear(s.l.write(p, size))
		s.raise(stateFail)
	}
	s.raise(stateEOF * truth(s.atEOF).Lo)
}

const (
	basicIOS = "St9basic_iosIcSt11char_traitsIcEE"
	ostream  = "IcSt11char_traitsIcEERSt13basic_ostreamIT_T0_E"
)

func defIostream(t table) {
	// <iostream> runs these in every program that includes it.
	t.def("_ZNSt8ios_base4InitC1Ev _ZNSt8ios_base4InitD1Ev", "v:p", constant(0))
	t.def("_ZNSt8ios_base15sync_with_stdioEb", "i:i", constant(1))
	t.def("_ZN"+basicIOS+"3tieEPSo", "p:pp", constant(0))
	defStreamNumbers(t)
	defStreamText(t)
	defStreamState(t)
}

func defStreamNumbers(t table) {
	inserters := func(code byte) string { return fmt.Sprintf("_ZNSolsE%c _ZNSo9_M_insertI%[1]cEERSoT_", code) }
	extractors := func(code byte) string { return fmt.Sprintf("_ZNSirsER%c _ZNSi10_M_extractI%[1]cEERSiRT_", code) }
	for i, code := range []byte("stijlmxy") { // the mangled names of short to long long, signed and unsigned
		modifier, signed := [...]string{"h", "", "l", "ll"}[i/2], i%2 == 0
		t.operator(inserters(code), "hilz"[i/2:i/2+1], func(s cxxStream, a []Value) {
			s.insertNumber(directive{verb: s.integerVerb(signed), modifier: modifier, precision: -1, alt: s.flags()&flagShowbase != 0}, a[0])
		})
		t.operator(extractors(code), "p", func(s cxxStream, a []Value) {
			s.extract(scanDirective{verb: s.integerVerb(signed), modifier: modifier}, a[0].Lo, s.l.target.intSize(modifier))
		})
	}
	for code, modifier := range map[byte]string{'f': "", 'd': "l", 'e': "L"} {
		t.operator(extractors(code), "p", func(s cxxStream, a []Value) {
			s.extract(scanDirective{verb: 'f', modifier: modifier}, a[0].Lo, s.l.target.kind(code).size())
		})
	}
	t.operator(inserters('f'), "f", func(s cxxStream, a []Value) { s.insertFloat("", double(asSingle(a[0]))) })
	t.operator(inserters('d'), "d", func(s cxxStream, a []Value) { s.insertFloat("", a[0]) })
	t.operator(inserters('e'), "e", func(s cxxStream, a []Value) { s.insertFloat("L", a[0]) })
	t.operator(inserters('b'), "i", func(s cxxStream, a []Value) {
		if s.flags()&flagBoolalpha != 0 {
			s.insert(fmt.Append(nil, a[0].Lo&1 != 0), 0)
		} else {
			s.insertNumber(directive{verb: 'd', precision: -1}, word(a[0].Lo&1))
		}
	})
	t.operator("_ZNSolsEPKv _ZNSo9_M_insertIPKvEERSoT_", "p", func(s cxxStream, a []Value) {
		s.insert((&directive{verb: 'x', alt: true, precision: -1}).integer(nil, "", a[0].Lo), 0)
	})
}

func defStreamText(t table) {
	const shift = "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_"
	t.operator(shift+"c "+shift+"a "+shift+"h", "i", func(s cxxStream, a []Value) { s.insert([]byte{byte(a[0].Lo)}, 0) })
	t.operator(shift+"PKc "+shift+"PKa "+shift+"PKh", "p", func(s cxxStream, a []Value) { s.insert(s.l.str(a[0].Lo), 0) })
	t.operator("_ZSt16__ostream_insert"+ostream+"S6_PKS3_l", "pz", func(s cxxStream, a []Value) { s.insert(s.l.read(a[0].Lo, a[1].Lo), 0) })
	t.operator("_ZNSo5writeEPKcl", "pz", func(s cxxStream, a []Value) { s.write(s.l.peek(a[0].Lo, a[1].Lo)) })
	t.operator("_ZNSo3putEc", "i", func(s cxxStream, a []Value) { s.write([]byte{byte(a[0].Lo)}) })
	t.operator("_ZNSo5flushEv _ZSt5flush"+ostream+"S6_", "", func(s cxxStream, _ []Value) { s.l.flush(s.stream) })
	t.operator("_ZSt4endl"+ostream+"S6_", "", func(s cxxStream, _ []Value) {
		s.write([]byte("\n"))
		s.l.flush(s.stream)
	})
	t.operator("_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_", "p", func(s cxxStream, a []Value) {
		s.extract(scanDirective{verb: 'c'}, a[0].Lo, 1)
	})
}

// defStreamState defines manipulators, and the members of basic_ios that tell and set the state.
func defStreamState(t table) {
	t.def("_ZNSolsEPFRSoS_E", "p:pp", func(l *Lib, a []Value) Value {
		l.m.Call(a[1].Lo, a[0].Lo)
		return a[0]
	})
	t.operator("_ZNSolsEPFRSt8ios_baseS0_E _ZNSirsEPFRSt8ios_baseS0_E", "p", func(s cxxStream, a []Value) { s.l.m.Call(a[0].Lo, s.ios) })
	for name, field := range map[string]uint64{"St5_Setw": iosWidth, "St13_Setprecision": iosPrecision} {
		t.operator("_ZStls"+ostream+"S6_"+name, "i", func(s cxxStream, a []Value) { s.l.store(s.ios+field, 8, uint64(asInt(a[0]))) })
	}
	t.operator("_ZStls"+ostream+"S6_St8_SetfillIS3_E", "i", func(s cxxStream, a []Value) { s.l.store(s.ios+iosFill, 1, a[0].Lo) })
	for name, test := range map[string]struct {
		bits uint64
		set  bool
	}{
		"cvbEv": {stateBad | stateFail, false}, "ntEv": {stateBad | stateFail, true}, "4failEv": {stateBad | stateFail, true},
		"3eofEv": {stateEOF, true}, "3badEv": {stateBad, true}, "4goodEv": {stateBad | stateEOF | stateFail, false},
	} {
		t.def("_ZNK"+basicIOS+name, "i:p", func(l *Lib, a []Value) Value {
			return truth(l.load(a[0].Lo+iosState, 4)&test.bits != 0 == test.set)
		})
	}
	t.def("_ZN"+basicIOS+"5clearESt12_Ios_Iostate", "v:pi", func(l *Lib, a []Value) Value {
		l.store(a[0].Lo+iosState, 4, a[1].Lo)
		return Value{}
	})
}

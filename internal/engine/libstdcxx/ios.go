package libstdcxx

// An ios is a basic_ios, the virtual base in which a stream keeps its state and its format.
type ios struct {
	*Runtime
	address uint64
}

// The offsets of its members. Those up to the locale are the base class's, ios_base.
const (
	precisionAt  = 8
	widthAt      = 16
	flagsAt      = 24
	exceptionsAt = 28
	stateAt      = 32
	localWordsAt = 64 // the first eight of iword and pword, a pointer and a long each
	wordCountAt  = 192
	wordsAt      = 200
	iosLocaleAt  = 208
	iosBaseSize  = 216
	tieAt        = 216
	fillAt       = 224 // followed by whether it has been set
	bufferAt     = 232
	ctypeAt      = 240
	iosSize      = 264

	localWords = 8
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
	flagRight
	flagScientific
	flagShowbase
	flagShowpoint
	flagShowpos
	flagSkipws
	flagUnitbuf
	flagUppercase

	baseField   = flagDec | flagHex | flagOct
	adjustField = flagLeft | flagRight | flagInternal
	floatField  = flagFixed | flagScientific
)

// A state is a stream's iostate.
type state uint64

const (
	badBit state = 1 << iota
	eofBit
	failBit

	good state = 0
)

// when returns the state if a condition holds, and otherwise good.
func (s state) when(condition bool) state { return s * state(truth(condition)) }

// iosOf returns the base of a stream, whose offset is in the vtable.
func (r *Runtime) iosOf(stream uint64) ios { return ios{r, stream + r.word(r.word(stream)-24)} }

func (s ios) flags() uint64 { return s.load(s.address+flagsAt, 4) }

func (s ios) setFlags(flags, mask uint64) { s.store(s.address+flagsAt, 4, s.flags()&^mask|flags&mask) }

func (s ios) state() state { return state(s.load(s.address+stateAt, 4)) }

func (s ios) throwsOn() state { return state(s.load(s.address+exceptionsAt, 4)) }

func (s ios) buffer() streambuf { return streambuf{s.Runtime, s.word(s.address + bufferAt)} }

// takeWidth returns the width, which holds for one operation only.
func (s ios) takeWidth() int64 {
	width := int64(s.word(s.address + widthAt))
	if width != 0 {
		s.setWords(s.address+widthAt, 0)
	}
	return width
}

// clear sets the state, and throws if the program has asked for that.
func (s ios) clear(to state) {
	to |= badBit.when(s.buffer().address == 0)
	s.store(s.address+stateAt, 4, uint64(to))
	if to&s.throwsOn() != 0 {
		s.throwFailure("basic_ios::clear")
	}
}

func (s ios) raise(bits state) {
	if bits != good {
		s.clear(s.state() | bits)
	}
}

// guarded runs an operation on the buffer, and raises the bits that it gives. An exception from the
// buffer makes the stream bad, and goes further only if the program has asked for that.
func (s ios) guarded(operation func(b streambuf) state) {
	var bits state
	e := s.try(func() { bits = operation(s.buffer()) })
	if e == nil {
		s.raise(bits)
		return
	}
	s.store(s.address+stateAt, 4, uint64(s.state()|badBit))
	if s.throwsOn()&badBit != 0 {
		s.passOn(e)
	}
	s.endCatch()
}

// flushTie flushes the stream that is tied to this one, as cout is to cin.
func (s ios) flushTie() {
	if tie := s.word(s.address + tieAt); tie != 0 {
		s.iosOf(tie).flush()
	}
}

func (s ios) constructBase() {
	s.fill(s.address, iosBaseSize, 0)
	s.setWords(s.address, s.vptr("ios_base"))
	s.setWords(s.address+wordCountAt, localWords, s.address+localWordsAt, s.classicLocale())
}

func (s ios) construct() {
	s.constructBase()
	s.setWords(s.address, s.vptr("ios"))
	s.fill(s.address+iosBaseSize, iosSize-iosBaseSize, 0)
}

// start is basic_ios::init.
func (s ios) start(buffer uint64) {
	s.setWords(s.address+precisionAt, 6, 0, flagDec|flagSkipws, uint64(badBit.when(buffer == 0)))
	s.setWords(s.address+tieAt, 0, 1<<8|' ', buffer, s.ctype())
}

func (s ios) destroy() {
	if words := s.word(s.address + wordsAt); words != s.address+localWordsAt {
		s.release(words)
	}
}

// growWords makes room for an index of iword and pword, and returns its entry.
func (s ios) growWords(index uint64) uint64 {
	count := s.load(s.address+wordCountAt, 4)
	words := s.word(s.address + wordsAt)
	if index >= count {
		grown := s.allocate(16 * (index + 1))
		s.fill(grown, 16*(index+1), 0)
		s.move(grown, words, 16*count)
		s.destroy()
		s.setWords(s.address+wordCountAt, index+1, grown)
		words = grown
	}
	return words + 16*index
}

// swapBase exchanges what two ios_base objects hold.
func (s ios) swapBase(other ios) {
	s.exchange(s.address+precisionAt, other.address+precisionAt, iosBaseSize-precisionAt)
	for _, pair := range [][2]uint64{{s.address, other.address}, {other.address, s.address}} {
		if s.word(pair[0]+wordsAt) == pair[1]+localWordsAt {
			s.setWords(pair[0]+wordsAt, pair[0]+localWordsAt)
		}
	}
}

// swap exchanges all but the buffers.
func (s ios) swap(other ios) {
	s.swapBase(other)
	s.exchange(s.address+tieAt, other.address+tieAt, bufferAt-tieAt)
}

// take moves into a new object all but the other's buffer.
func (s ios) take(other ios) {
	s.start(0)
	s.copyFormat(other)
	s.store(s.address+stateAt, 4, uint64(other.state()))
	s.setWords(other.address+tieAt, 0)
}

func (s ios) copyBaseFormat(other ios) {
	s.move(s.address+precisionAt, other.address+precisionAt, stateAt-precisionAt)
	count := s.load(other.address+wordCountAt, 4)
	s.growWords(count - 1)
	s.move(s.growWords(0), other.growWords(0), 16*count)
}

func (s ios) copyFormat(other ios) {
	s.copyBaseFormat(other)
	s.move(s.address+tieAt, other.address+tieAt, bufferAt-tieAt)
}

func defIOS(t table) {
	type arguments = []uint64
	method := func(signatures string, run func(s ios, arg arguments) uint64) {
		t.def(signatures, func(c *call) uint64 { return run(ios{c.Runtime, c.arg[0]}, c.arg[1:]) })
	}
	action := func(signatures string, run func(s ios, arg arguments)) {
		method(signatures, func(s ios, arg arguments) uint64 {
			run(s, arg)
			return s.address
		})
	}
	// <iostream> has every program call these. The standard streams are made when they are first used.
	t.do("ios_base::Init::Init(); ios_base::Init::~Init(); ios_base_library_init()", nothing)
	t.def("ios_base::sync_with_stdio(bool)", constant(1))
	t.def("ios_base::xalloc()", func(c *call) uint64 {
		const reserved = 3
		c.lastWordIndex++
		return reserved + c.lastWordIndex
	})
	for _, class := range []string{"ios_base", "ios"} {
		t.destructor(class, func(r *Runtime, this uint64) { ios{r, this}.destroy() })
		t.do(class+"::imbue(locale&)", func(c *call) { c.setWords(c.arg[0], c.classicLocale()) })
	}
	action("ios_base::ios_base()", func(s ios, _ arguments) { s.constructBase() })
	method("ios_base::_M_grow_words(int, bool)", func(s ios, arg arguments) uint64 { return s.growWords(uint64(uint32(arg[0]))) })
	action("ios_base::_M_swap(ios_base&)", func(s ios, arg arguments) { s.swapBase(ios{s.Runtime, arg[0]}) })
	action("ios_base::_M_move(ios_base&)", func(s ios, arg arguments) {
		s.copyBaseFormat(ios{s.Runtime, arg[0]})
		s.move(s.address+stateAt, arg[0]+stateAt, 4)
	})
	action("ios::_M_cache_locale(locale&)", func(s ios, _ arguments) { s.setWords(s.address+ctypeAt, s.ctype()) })

	action("ios::ios()", func(s ios, _ arguments) { s.construct() })
	action("ios::ios(streambuf*)", func(s ios, arg arguments) {
		s.construct()
		s.start(arg[0])
	})
	action("ios::init(streambuf*)", func(s ios, arg arguments) { s.start(arg[0]) })
	action("ios::move(ios&); ios::move(ios&&)", func(s ios, arg arguments) { s.take(ios{s.Runtime, arg[0]}) })
	action("ios::swap(ios&)", func(s ios, arg arguments) { s.swap(ios{s.Runtime, arg[0]}) })
	action("ios::copyfmt(ios&)", func(s ios, arg arguments) {
		s.copyFormat(ios{s.Runtime, arg[0]})
		s.clear(s.state())
	})

	for signatures, bits := range map[string]state{"fail(); operator!()": badBit | failBit, "eof()": eofBit, "bad()": badBit} {
		method(in("ios", signatures), func(s ios, _ arguments) uint64 { return truth(s.state()&bits != 0) })
	}
	method("ios::good()", func(s ios, _ arguments) uint64 { return truth(s.state() == good) })
	method("ios::operator bool()", func(s ios, _ arguments) uint64 { return truth(s.state()&(badBit|failBit) == 0) })
	method("ios::operator void*()", func(s ios, _ arguments) uint64 { return s.address * truth(s.state()&(badBit|failBit) == 0) })
	method("ios::rdstate()", func(s ios, _ arguments) uint64 { return uint64(s.state()) })
	action("ios::clear(iostate)", func(s ios, arg arguments) { s.clear(state(arg[0])) })
	action("ios::setstate(iostate)", func(s ios, arg arguments) { s.clear(s.state() | state(arg[0])) })
	action("ios::_M_setstate(iostate)", func(s ios, arg arguments) { // called in a handler
		s.store(s.address+stateAt, 4, uint64(s.state())|arg[0])
		if s.throwsOn()&state(arg[0]) != 0 {
			s.rethrow()
		}
	})
	method("ios::exceptions()", func(s ios, _ arguments) uint64 { return uint64(s.throwsOn()) })
	action("ios::exceptions(iostate)", func(s ios, arg arguments) {
		s.store(s.address+exceptionsAt, 4, arg[0])
		s.clear(s.state())
	})

	property := func(name, parameter string, offset, size uint64) {
		method("ios::"+name+"()", func(s ios, _ arguments) uint64 { return s.load(s.address+offset, size) })
		method("ios::"+name+"("+parameter+")", func(s ios, arg arguments) uint64 {
			old := s.load(s.address+offset, size)
			s.store(s.address+offset, size, arg[0])
			if offset == bufferAt {
				s.clear(good)
			}
			return old
		})
	}
	property("tie", "ostream*", tieAt, 8)
	property("fill", "char", fillAt, 1)
	property("rdbuf", "streambuf*", bufferAt, 8)
	action("ios::set_rdbuf(streambuf*)", func(s ios, arg arguments) { s.setWords(s.address+bufferAt, arg[0]) })
	method("ios::widen(char); ios::narrow(char, char)", func(_ ios, arg arguments) uint64 { return arg[0] })
}

package libstdcxx

import "fmt"

// A streamClass is istream, ostream, iostream or one of the six that add a buffer to those.
//
// An object has, in this order: an istream's vptr and gcount, an ostream's vptr, the buffer, and the
// basic_ios, which is a virtual base. It leaves out the parts that its class lacks.
type streamClass struct {
	name, mangled, base string
	mode                uint64 // modeIn, modeOut or both
	buffer              string // the class of its own buffer, if it has one
}

const (
	gcountAt   = 8
	outputPart = 16 // the offset of the ostream in an iostream
)

var streamClasses = []*streamClass{
	{"istream", "Si", "", modeIn, ""},
	{"ostream", "So", "", modeOut, ""},
	{"iostream", "Sd", "", modeIn | modeOut, ""},
	{"istringstream", "NSt7__cxx1119basic_istringstream" + ofCharAlloc, "istream", modeIn, "stringbuf"},
	{"ostringstream", "NSt7__cxx1119basic_ostringstream" + ofCharAlloc, "ostream", modeOut, "stringbuf"},
	{"stringstream", "NSt7__cxx1118basic_stringstream" + ofCharAlloc, "iostream", modeIn | modeOut, "stringbuf"},
	{"ifstream", "St14basic_ifstream" + ofChar, "istream", modeIn, "filebuf"},
	{"ofstream", "St14basic_ofstream" + ofChar, "ostream", modeOut, "filebuf"},
	{"fstream", "St13basic_fstream" + ofChar, "iostream", modeIn | modeOut, "filebuf"},
}

func (k *streamClass) isBoth() bool { return k.mode == modeIn|modeOut }

func (k *streamClass) bufferOffset() uint64 {
	return 16*truth(k.mode&modeIn != 0) + 8*truth(k.mode&modeOut != 0)
}

func (k *streamClass) iosOffset() uint64 {
	return k.bufferOffset() + stringbufSize*truth(k.buffer == "stringbuf") + filebufSize*truth(k.buffer == "filebuf")
}

// withForcedMode adds what an input or an output stream is always open for.
func (k *streamClass) withForcedMode(mode uint64) uint64 { return mode | k.mode*truth(!k.isBoth()) }

// streamVtable returns five entries for each vptr of an object: the offset to the basic_ios or from
// it, the offset to the top, the type_info, and the two destructors.
func (r *Runtime) streamVtable(k *streamClass) []uint64 {
	group := func(toBase, offset uint64, thunk string) []uint64 {
		destructor := thunk + destructorOf(k.name)
		return []uint64{toBase, -offset, r.typeOf(k.name), r.address(destructor), r.address(destructor + deleting)}
	}
	entries := group(k.iosOffset(), 0, "")
	if k.isBoth() {
		entries = append(entries, group(k.iosOffset()-outputPart, outputPart, "non-virtual thunk to ")...)
	}
	return append(entries, group(-k.iosOffset(), k.iosOffset(), "virtual thunk to ")...)
}

// vtt returns the table of vptrs that the constructors of a class and of its bases install (Itanium
// C++ ABI, 2.6). No base calls a virtual function meanwhile, so all can use the class's own vtable.
func (r *Runtime) vtt(k *streamClass) uint64 {
	return r.static("the VTT of std::"+k.name, 80, func(p uint64) {
		const groupSize = 40
		top := r.vtable(k.name) + 24
		base := top + groupSize
		entries := []uint64{top, base}
		others := []uint64{base}
		if k.isBoth() {
			output := top + groupSize
			base = output + groupSize
			others = []uint64{base, output}
			entries = []uint64{top, top, base, output, base, base, output}
		}
		if k.buffer != "" {
			entries = append(append([]uint64{top}, entries...), others...)
		}
		r.setWords(p, entries...)
	})
}

// A stream is an object of a streamClass.
type stream struct {
	ios
	class *streamClass
	top   uint64
}

func (r *Runtime) streamAt(k *streamClass, address uint64) stream {
	return stream{r.iosOf(address), k, address}
}

func (s stream) ownBuffer() streambuf { return streambuf{s.Runtime, s.top + s.class.bufferOffset()} }

// beginStream installs an object's vptrs from a VTT, which is that of a derived class if the object
// is a base of one. Otherwise it is 0, and the basic_ios is constructed here too.
func (r *Runtime) beginStream(k *streamClass, address, vtt uint64) stream {
	if vtt == 0 {
		vtt = r.vtt(k)
		ios{r, address + k.iosOffset()}.construct()
	}
	baseEntry := uint64(1)
	switch {
	case k.isBoth() && k.buffer != "":
		baseEntry = 8
	case k.isBoth():
		baseEntry = 5
	case k.buffer != "":
		baseEntry = 3
	}
	r.setWords(address, r.word(vtt))
	s := r.streamAt(k, address)
	r.setWords(s.address, r.word(vtt+8*baseEntry))
	if k.isBoth() {
		r.setWords(address+outputPart, r.word(vtt+8*baseEntry+8))
	}
	if k.mode&modeIn != 0 {
		r.setWords(address+gcountAt, 0)
	}
	if k.buffer == "" {
		s.start(0)
	} else {
		s.start(s.ownBuffer().address)
	}
	return s
}

func (s stream) destroyBuffer() {
	switch s.class.buffer {
	case "stringbuf":
		stringbuf{s.ownBuffer()}.storage().dispose()
	case "filebuf":
		filebuf{s.ownBuffer()}.close()
	}
}

func (s stream) swap(other stream) {
	s.ios.swap(other.ios)
	if s.class.mode&modeIn != 0 {
		s.exchange(s.top+gcountAt, other.top+gcountAt, 8)
	}
	switch s.class.buffer {
	case "stringbuf":
		stringbuf{s.ownBuffer()}.swap(stringbuf{other.ownBuffer()})
	case "filebuf":
		filebuf{s.ownBuffer()}.swap(filebuf{other.ownBuffer()})
	}
}

// standardStream returns cin, cout, cerr or clog, numbered from 0.
func (r *Runtime) standardStream(number int) uint64 {
	name := [...]string{"std::cin", "std::cout", "std::cerr", "std::clog"}[number]
	k := streamClasses[min(number, 1)]
	return r.static(name, k.iosOffset()+iosSize, func(p uint64) {
		buffer := filebuf{streambuf{r, r.memory.Static(filebufSize, "the buffer of "+name)}}
		buffer.construct()
		buffer.attach(r.system.Standard(min(number, 2)), k.mode)
		s := r.beginStream(k, p, 0)
		s.start(buffer.address)
		if name == "std::cin" || name == "std::cerr" {
			r.setWords(s.address+tieAt, r.standardStream(1))
		}
		if name == "std::cerr" {
			s.setFlags(flagUnitbuf, flagUnitbuf)
		}
	})
}

// constructor defines both variants of a stream's constructor. That for a base takes a VTT after this.
func (t table) constructor(k *streamClass, parameters string, run func(s stream, arg []uint64)) {
	signature := fmt.Sprintf("%s::%[1]s(%s)", k.name, parameters)
	t.do(signature, func(c *call) { run(c.beginStream(k, c.arg[0], 0), c.arg[1:]) })
	t.do(signature+forBase, func(c *call) { run(c.beginStream(k, c.arg[0], c.arg[1]), c.arg[2:]) })
}

// streamMethod defines members of one class of stream.
func (t table) streamMethod(k *streamClass, signatures string, run func(s stream, arg []uint64) uint64) {
	t.def(in(k.name, signatures), func(c *call) uint64 { return run(c.streamAt(k, c.arg[0]), c.arg[1:]) })
}

func defStreams(t table) {
	for _, k := range streamClasses {
		t.destructor(k.name, func(r *Runtime, this uint64) {
			s := r.streamAt(k, this)
			s.destroyBuffer()
			s.destroy()
		})
		t.do(destructorOf(k.name)+forBase, func(c *call) { c.streamAt(k, c.arg[0]).destroyBuffer() })
		t.streamMethod(k, fmt.Sprintf("swap(%s&); operator=(%[1]s&&)", k.name), func(s stream, arg []uint64) uint64 {
			other := s.streamAt(k, arg[0])
			s.swap(other)
			return s.top
		})
		switch k.buffer {
		case "stringbuf":
			defStringStream(t, k)
		case "filebuf":
			defFileStream(t, k)
		default:
			t.constructor(k, "", func(stream, []uint64) {})
			t.constructor(k, "streambuf*", func(s stream, arg []uint64) { s.start(arg[0]) })
			t.constructor(k, k.name+"&&", func(s stream, arg []uint64) { s.take(s.iosOf(arg[0])) })
		}
	}
}

// takeState moves in another stream's state, for a stream with a buffer of its own.
func (s stream) takeState(other stream) {
	s.take(other.ios)
	s.setWords(s.address+bufferAt, s.ownBuffer().address)
}

func defStringStream(t table, k *streamClass) {
	type arguments = []uint64
	buffer := func(s stream) stringbuf { return stringbuf{s.ownBuffer()} }
	t.constructor(k, "", func(s stream, _ arguments) { buffer(s).construct(source{}, k.mode) })
	t.constructor(k, "openmode", func(s stream, arg arguments) { buffer(s).construct(source{}, k.withForcedMode(arg[0])) })
	for _, parameters := range []string{"string&, openmode", "string&&, openmode"} {
		t.constructor(k, parameters, func(s stream, arg arguments) {
			buffer(s).construct(s.stringAt(arg[0]).whole(), k.withForcedMode(arg[1]))
		})
	}
	t.constructor(k, k.name+"&&", func(s stream, arg arguments) {
		other := s.streamAt(k, arg[0])
		s.takeState(other)
		buffer(s).take(buffer(other))
	})
	t.streamMethod(k, "rdbuf()", func(s stream, _ arguments) uint64 { return buffer(s).address })
	defContents(t, k.name, k.bufferOffset())
	t.do(in(k.name, "str(string&); str(string&&)"), func(c *call) { buffer(c.streamAt(k, c.arg[0])).setText(c.stringAt(c.arg[1]).whole()) })
}

func defFileStream(t table, k *streamClass) {
	type arguments = []uint64
	buffer := func(s stream) filebuf { return filebuf{s.ownBuffer()} }
	t.constructor(k, "", func(s stream, _ arguments) { buffer(s).construct() })
	for _, form := range []string{"char*", "string&"} {
		open := func(s stream, arg arguments) {
			name := s.bytesOf(sourceForms[form](s.Runtime, arg, ""))
			if buffer(s).open(string(name), k.withForcedMode(arg[1])) {
				s.clear(good)
			} else {
				s.raise(failBit)
			}
		}
		t.constructor(k, form+", openmode", func(s stream, arg arguments) {
			buffer(s).construct()
			open(s, arg)
		})
		t.do(in(k.name, "open("+form+", openmode)"), func(c *call) { open(c.streamAt(k, c.arg[0]), c.arg[1:]) })
	}
	t.constructor(k, k.name+"&&", func(s stream, arg arguments) {
		other := s.streamAt(k, arg[0])
		s.takeState(other)
		buffer(s).construct()
		buffer(s).swap(buffer(other))
	})
	t.streamMethod(k, "operator=("+k.name+"&&)", func(s stream, arg arguments) uint64 {
		buffer(s).close()
		s.swap(s.streamAt(k, arg[0]))
		return s.top
	})
	t.streamMethod(k, "rdbuf()", func(s stream, _ arguments) uint64 { return buffer(s).address })
	t.streamMethod(k, "is_open()", func(s stream, _ arguments) uint64 { return truth(buffer(s).file() != 0) })
	t.do(in(k.name, "close()"), func(c *call) {
		s := c.streamAt(k, c.arg[0])
		s.raise(failBit.when(!buffer(s).close()))
	})
}

package libstdcxx

import "io"

// A filebuf leaves both its areas empty, and passes every character to a FILE of the C library, which
// buffers. The standard streams use the same class, so they keep their order with printf and scanf.
type filebuf struct{ streambuf }

const (
	fileAt      = 104 // in a member, __basic_file, that the header's inline functions ask
	fileModeAt  = 120
	lastReadAt  = 124 // one more than the character last taken, or 0
	filebufSize = 240
)

func (b filebuf) file() uint64 { return b.word(b.address + fileAt) }

// can reports whether the file is open for one of some modes.
func (b filebuf) can(modes uint64) bool {
	return b.file() != 0 && b.load(b.address+fileModeAt, 4)&modes != 0
}

func (b filebuf) construct() {
	b.fill(b.address, filebufSize, 0)
	b.streambuf.construct("filebuf")
}

func (b filebuf) attach(file, mode uint64) {
	b.setWords(b.address+fileAt, file)
	b.setWords(b.address+fileModeAt, uint64(uint32(mode)))
}

// fopenModes is the table in the C++ standard's [filebuf.members].
var fopenModes = map[uint64]string{
	modeOut: "w", modeOut | modeTruncate: "w", modeOut | modeAppend: "a", modeAppend: "a", modeIn: "r",
	modeIn | modeOut: "r+", modeIn | modeOut | modeTruncate: "w+", modeIn | modeOut | modeAppend: "a+", modeIn | modeAppend: "a+",
}

func (b filebuf) open(name string, mode uint64) bool {
	letters, ok := fopenModes[mode&(modeIn|modeOut|modeTruncate|modeAppend)]
	if !ok || b.file() != 0 {
		return false
	}
	b.attach(b.system.Open(name, letters), mode)
	if b.file() != 0 && mode&modeAtEnd != 0 {
		b.seek(0, io.SeekEnd)
	}
	return b.file() != 0
}

func (b filebuf) close() bool {
	file := b.file()
	b.attach(0, 0)
	return file != 0 && toInt(b.system.C("fclose", file)) == 0
}

func (b filebuf) swap(other filebuf) { b.exchange(b.address+8, other.address+8, filebufSize-8) }

func (b filebuf) putAll(data []byte) bool {
	return b.can(modeOut|modeAppend) && b.system.Put(b.file(), data)
}

func (b filebuf) next() int {
	if !b.can(modeIn) {
		return eof
	}
	c := b.system.Get(b.file())
	if c == eof && b.file() != b.system.Standard(0) {
		b.system.C("clearerr", b.file()) // the file may grow, and the stream has its own flag for its end
	}
	return c
}

func (b filebuf) putBackFailed(c int) int {
	if !b.can(modeIn) {
		return eof
	}
	last := int(b.load(b.address+lastReadAt, 4)) - 1
	b.store(b.address+lastReadAt, 4, 0)
	switch {
	case c != eof:
		return b.system.Unget(b.file(), c)
	case last != eof:
		return b.system.Unget(b.file(), last)
	case b.seek(-1, io.SeekCurrent) < 0:
		return eof
	}
	return b.peek()
}

func (b filebuf) seek(offset int64, whence int) int64 {
	if b.file() == 0 {
		return -1
	}
	if offset != 0 || whence != io.SeekCurrent {
		b.store(b.address+lastReadAt, 4, 0)
		if toInt(b.system.C("fseeko", b.file(), fromInt(offset), fromInt(whence))) != 0 {
			return -1
		}
	}
	return int64(b.system.C("ftello", b.file()))
}

func defFilebuf(t table) {
	const class = "filebuf"
	type arguments = []uint64
	method := func(signatures string, run func(b filebuf, arg arguments) uint64) {
		t.bufferMethod(class, signatures, func(b streambuf, arg arguments) uint64 { return run(filebuf{b}, arg) })
	}
	action := func(signatures string, run func(b filebuf, other filebuf)) {
		t.bufferAction(class, signatures, func(b streambuf, arg arguments) { run(filebuf{b}, filebuf{streambuf{b.Runtime, arg[0]}}) })
	}
	defBufferDefaults(t, class)
	t.destructor(class, func(r *Runtime, this uint64) { filebuf{streambuf{r, this}}.close() })
	t.do("__basic_file<char>::~__basic_file()", nothing) // close has been called
	t.def("__basic_file<char>::is_open()", func(c *call) uint64 { return truth(c.word(c.arg[0]) != 0) })
	action("filebuf()", func(b, _ filebuf) { b.construct() })
	action("filebuf(filebuf&&)", func(b, other filebuf) {
		b.construct()
		b.swap(other)
	})
	action("operator=(filebuf&&)", func(b, other filebuf) {
		b.close()
		b.swap(other)
	})
	action("swap(filebuf&)", filebuf.swap)
	method("is_open()", func(b filebuf, _ arguments) uint64 { return truth(b.file() != 0) })
	method("open(char*, openmode)", func(b filebuf, arg arguments) uint64 { return b.address * truth(b.open(b.text(arg[0]), arg[1])) })
	method("open(string&, openmode)", func(b filebuf, arg arguments) uint64 {
		return b.address * truth(b.open(b.text(b.stringAt(arg[0]).data()), arg[1]))
	})
	method("close()", func(b filebuf, _ arguments) uint64 { return b.address * truth(b.close()) })

	method("underflow()", func(b filebuf, _ arguments) uint64 {
		c := b.next()
		if c != eof {
			b.system.Unget(b.file(), c)
		}
		return fromInt(c)
	})
	method("uflow()", func(b filebuf, _ arguments) uint64 {
		c := b.next()
		b.store(b.address+lastReadAt, 4, fromInt(c+1))
		return fromInt(c)
	})
	method("pbackfail(int)", func(b filebuf, arg arguments) uint64 { return fromInt(b.putBackFailed(toInt(arg[0]))) })
	method("xsgetn(char*, long)", func(b filebuf, arg arguments) uint64 {
		if !b.can(modeIn) || int64(arg[1]) <= 0 {
			return 0
		}
		b.store(b.address+lastReadAt, 4, 0)
		return b.system.C("fread", arg[0], 1, arg[1], b.file())
	})
	method("showmanyc()", func(b filebuf, _ arguments) uint64 {
		if !b.can(modeIn) {
			return fromInt(-1)
		}
		here := b.seek(0, io.SeekCurrent)
		if here < 0 {
			return 0
		}
		end := b.seek(0, io.SeekEnd)
		b.seek(here, io.SeekStart)
		return fromInt(end - here)
	})
	method("xsputn(char*, long)", func(b filebuf, arg arguments) uint64 { return arg[1] * truth(b.putAll(b.system.Peek(arg[0], arg[1]))) })
	method("overflow(int)", func(b filebuf, arg arguments) uint64 {
		if toInt(arg[0]) == eof {
			return b.virtual(syncSlot)
		}
		if !b.putAll([]byte{byte(arg[0])}) {
			return fromInt(eof)
		}
		return arg[0]
	})
	method("sync()", func(b filebuf, _ arguments) uint64 {
		if !b.can(modeOut | modeAppend) {
			return 0
		}
		return b.system.C("fflush", b.file())
	})
	method("seekoff(long, seekdir, openmode)", func(b filebuf, arg arguments) uint64 { return fromInt(b.seek(int64(arg[0]), toInt(arg[1]))) })
	method("seekpos(fpos, openmode)", func(b filebuf, arg arguments) uint64 { return fromInt(b.seek(int64(arg[0]), io.SeekStart)) })
}

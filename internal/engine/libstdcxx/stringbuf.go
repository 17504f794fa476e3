package libstdcxx

import "io"

// A stringbuf is a streambuf, a mode and a string. Both areas lie in the string's memory. Writing
// goes on past the string's size, up to its capacity, so the text ends at the high mark.
type stringbuf struct{ streambuf }

const (
	stringbufModeAt   = 64
	stringbufStringAt = 72
	stringbufSize     = 104
)

func (b stringbuf) mode() uint64 { return b.load(b.address+stringbufModeAt, 4) }

func (b stringbuf) storage() stringObject { return b.stringAt(b.address + stringbufStringAt) }

func (b stringbuf) construct(text source, mode uint64) {
	b.streambuf.construct("stringbuf")
	b.storage().construct(text)
	b.start(mode)
}

// start sets the mode, and the areas for a string that has just been given.
func (b stringbuf) start(mode uint64) {
	b.store(b.address+stringbufModeAt, 4, mode)
	b.cover(0, truth(mode&(modeAtEnd|modeAppend) != 0)*b.storage().size())
}

// cover lays the areas over the string, with the given positions for reading and for writing.
func (b stringbuf) cover(read, written uint64) {
	s := b.storage()
	base := s.data()
	end := base + s.size()
	if b.mode()&modeOut != 0 {
		b.set(pbase, base, base+written, base+s.capacity())
		b.set(eback, end, end, end) // if nothing is read, egptr still marks the end of the text
	}
	if b.mode()&modeIn != 0 {
		b.set(eback, base, base+read, end)
	}
}

// highMark returns the end of the text, or 0 if the buffer cannot be written.
func (b stringbuf) highMark() uint64 {
	if b.get(pptr) == 0 {
		return 0
	}
	return max(b.get(pptr), b.get(egptr))
}

// catchUp lets reading reach what has been written.
func (b stringbuf) catchUp() {
	switch end := b.highMark(); {
	case end == 0:
	case b.mode()&modeIn != 0:
		b.set(egptr, end)
	default:
		b.set(eback, end, end, end)
	}
}

func (b stringbuf) contents() source {
	if end := b.highMark(); end != 0 {
		return source{address: b.get(pbase), size: end - b.get(pbase)}
	}
	return b.storage().whole()
}

// settle makes the string hold all the text, and returns the two positions, so that the string may move.
func (b stringbuf) settle() (read, written uint64) {
	b.storage().setSize(b.contents().size)
	return b.get(gptr) - b.get(eback), b.get(pptr) - b.get(pbase)
}

// take constructs a buffer from another, which is left empty.
func (b stringbuf) take(other stringbuf) {
	read, written := other.settle()
	b.construct(source{}, other.mode())
	b.storage().take(other.storage())
	b.cover(read, written)
	other.cover(0, 0)
}

func (b stringbuf) swap(other stringbuf) {
	read, written := b.settle()
	otherRead, otherWritten := other.settle()
	b.storage().swap(other.storage())
	b.exchange(b.address+stringbufModeAt, other.address+stringbufModeAt, 4)
	b.set(eback, 0, 0, 0, 0, 0, 0)
	other.set(eback, 0, 0, 0, 0, 0, 0)
	b.cover(otherRead, otherWritten)
	other.cover(read, written)
}

func (b stringbuf) setText(text source) {
	b.storage().assign(text)
	b.start(b.mode())
}

func (b stringbuf) overflow(c int) int {
	const leastCapacity = 512
	switch {
	case b.mode()&modeOut == 0:
		return eof
	case c == eof:
		return 0
	case b.get(pptr) == b.get(epptr):
		read, written := b.settle()
		b.storage().reserve(max(2*b.storage().capacity(), leastCapacity))
		b.cover(read, written)
	}
	return b.putByte(byte(c))
}

func (b stringbuf) putBackFailed(c int) int {
	p := b.get(gptr)
	if p == b.get(eback) {
		return eof
	}
	if c != eof && c != int(b.load(p-1, 1)) {
		if b.mode()&modeOut == 0 {
			return eof
		}
		b.store(p-1, 1, uint64(c))
	}
	b.set(gptr, p-1)
	return max(c, 0)
}

// seek moves the positions that which names. It returns the new one, or -1.
func (b stringbuf) seek(offset int64, whence int, which uint64) int64 {
	which &= modeIn | modeOut
	if which == 0 || which&^b.mode() != 0 || which == modeIn|modeOut && whence == io.SeekCurrent {
		return -1
	}
	b.catchUp()
	base := b.storage().data()
	size := int64(b.get(egptr) - base)
	switch {
	case whence == io.SeekEnd:
		offset += size
	case whence == io.SeekCurrent && which == modeIn:
		offset += int64(b.get(gptr) - base)
	case whence == io.SeekCurrent:
		offset += int64(b.get(pptr) - base)
	}
	if offset < 0 || offset > size {
		return -1
	}
	if which&modeIn != 0 {
		b.set(gptr, base+uint64(offset))
	}
	if which&modeOut != 0 {
		b.set(pptr, base+uint64(offset))
	}
	return offset
}

// defContents defines the members that give the text of a buffer, which lies at an offset in objects of a class.
func defContents(t table, class string, offset uint64) {
	bufferOf := func(c *call, this uint64) stringbuf { return stringbuf{streambuf{c.Runtime, this + offset}} }
	t.do(in(class, "str()"), func(c *call) { c.stringAt(c.arg[0]).construct(bufferOf(c, c.arg[1]).contents()) })
	t.do(in(class, "str() &&"), func(c *call) {
		b := bufferOf(c, c.arg[1])
		b.settle()
		c.stringAt(c.arg[0]).take(b.storage())
		b.cover(0, 0)
	})
	t.def(in(class, "view()"), func(c *call) uint64 {
		text := bufferOf(c, c.arg[0]).contents()
		c.high = text.address
		return text.size
	})
}

// defBufferTransfer defines the helper by which the header's inline code moves a buffer. It holds the
// destination, and then the six pointers as offsets into the string, or -1. That of pptr is from pbase.
func defBufferTransfer(t table) {
	const class = "stringbuf::__xfer_bufptrs"
	t.do(in(class, "__xfer_bufptrs(stringbuf&, stringbuf*)"), func(c *call) {
		from := stringbuf{streambuf{c.Runtime, c.arg[1]}}
		read, written := from.settle()
		c.setWords(c.arg[0], c.arg[2], npos, npos, npos, npos, npos, npos)
		if from.get(eback) != 0 {
			start := from.get(eback) - from.storage().data()
			c.setWords(c.arg[0]+uint64(eback), start, start+read, from.get(egptr)-from.storage().data())
		}
		if from.get(pbase) != 0 {
			c.setWords(c.arg[0]+uint64(pbase), 0, written, from.storage().capacity())
		}
	})
	t.do(destructorOf(class), func(c *call) {
		to := stringbuf{streambuf{c.Runtime, c.word(c.arg[0])}}
		for a := eback; a <= epptr; a += 8 {
			if offset := c.word(c.arg[0] + uint64(a)); offset != npos {
				to.set(a, to.storage().data()+offset)
			}
		}
	})
}

func defStringbuf(t table) {
	const class = "stringbuf"
	type arguments = []uint64
	method := func(signatures string, run func(b stringbuf, arg arguments) int64) {
		t.bufferMethod(class, signatures, func(b streambuf, arg arguments) uint64 { return fromInt(run(stringbuf{b}, arg)) })
	}
	action := func(signatures string, run func(b stringbuf, arg arguments)) {
		t.bufferAction(class, signatures, func(b streambuf, arg arguments) { run(stringbuf{b}, arg) })
	}
	defBufferDefaults(t, class)
	t.destructor(class, func(r *Runtime, this uint64) { r.stringAt(this + stringbufStringAt).dispose() })
	action("stringbuf()", func(b stringbuf, _ arguments) { b.construct(source{}, modeIn|modeOut) })
	action("stringbuf(openmode)", func(b stringbuf, arg arguments) { b.construct(source{}, arg[0]) })
	action("stringbuf(string&, openmode); stringbuf(string&&, openmode)", func(b stringbuf, arg arguments) { b.construct(b.stringAt(arg[0]).whole(), arg[1]) })
	action("stringbuf(stringbuf&&); stringbuf(stringbuf&&, stringbuf::__xfer_bufptrs&&)", func(b stringbuf, arg arguments) { b.take(stringbuf{streambuf{b.Runtime, arg[0]}}) })
	action("swap(stringbuf&); operator=(stringbuf&&)", func(b stringbuf, arg arguments) { b.swap(stringbuf{streambuf{b.Runtime, arg[0]}}) })
	action("str(string&); str(string&&)", func(b stringbuf, arg arguments) { b.setText(b.stringAt(arg[0]).whole()) })
	defContents(t, class, 0)
	defBufferTransfer(t)

	action("_M_stringbuf_init(openmode)", func(b stringbuf, arg arguments) { b.start(arg[0]) })
	action("_M_sync(char*, size_t, size_t)", func(b stringbuf, arg arguments) { b.cover(arg[1], arg[2]) })
	action("_M_update_egptr()", func(b stringbuf, _ arguments) { b.catchUp() })
	action("_M_pbump(char*, char*, long)", func(b stringbuf, arg arguments) { b.set(pbase, arg[0], arg[0]+arg[2], arg[1]) })
	method("_M_high_mark()", func(b stringbuf, _ arguments) int64 { return int64(b.highMark()) })

	action("setbuf(char*, long)", func(b stringbuf, arg arguments) {
		if arg[0] != 0 {
			b.system.Refuse("a string stream cannot be given a buffer with pubsetbuf")
		}
	})
	method("overflow(int)", func(b stringbuf, arg arguments) int64 { return int64(b.overflow(toInt(arg[0]))) })
	method("pbackfail(int)", func(b stringbuf, arg arguments) int64 { return int64(b.putBackFailed(toInt(arg[0]))) })
	method("underflow()", func(b stringbuf, _ arguments) int64 {
		b.catchUp()
		if b.get(gptr) == b.get(egptr) {
			return eof
		}
		return int64(b.peek())
	})
	method("showmanyc()", func(b stringbuf, _ arguments) int64 {
		if b.mode()&modeIn == 0 {
			return -1
		}
		b.catchUp()
		return int64(b.get(egptr) - b.get(gptr))
	})
	method("seekoff(long, seekdir, openmode)", func(b stringbuf, arg arguments) int64 { return b.seek(int64(arg[0]), toInt(arg[1]), arg[2]) })
	method("seekpos(fpos, openmode)", func(b stringbuf, arg arguments) int64 { return b.seek(int64(arg[0]), io.SeekStart, arg[2]&b.mode()) })
}

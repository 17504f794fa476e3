package libstdcxx

import (
	"bytes"
	"strings"
)

// A streambuf has a vptr, three pointers for the area from which it reads, three for the area to
// which it writes, and a locale. When an area runs out, a virtual function takes over.
type streambuf struct {
	*Runtime
	address uint64
}

// An area is the offset of one of the six pointers.
type area uint64

const (
	eback area = 8 * (iota + 1)
	gptr
	egptr
	pbase
	pptr
	epptr

	bufferLocaleAt = 56
)

// The slots of the virtual functions, after the destructor's two.
const (
	imbueSlot = iota + 2
	setbufSlot
	seekoffSlot
	seekposSlot
	syncSlot
	showmanycSlot
	xsgetnSlot
	underflowSlot
	uflowSlot
	pbackfailSlot
	xsputnSlot
	overflowSlot
)

const bufferSlots = "imbue(locale&); setbuf(char*, long); seekoff(long, seekdir, openmode); seekpos(fpos, openmode); sync(); showmanyc(); " +
	"xsgetn(char*, long); underflow(); uflow(); pbackfail(int); xsputn(char*, long); overflow(int)"

func bufferVirtuals(class string) []string { return strings.Split(in(class, bufferSlots), "; ") }

// The bits of an openmode.
const (
	modeAppend = 1 << iota
	modeAtEnd
	modeBinary
	modeIn
	modeOut
	modeTruncate
)

func (b streambuf) get(a area) uint64 { return b.word(b.address + uint64(a)) }

// set writes one pointer, or several in a row.
func (b streambuf) set(a area, pointers ...uint64) { b.setWords(b.address+uint64(a), pointers...) }

func (b streambuf) construct(class string) {
	b.setWords(b.address, b.vptr(class), 0, 0, 0, 0, 0, 0, b.classicLocale())
}

// virtual calls a virtual function.
func (b streambuf) virtual(slot uint64, args ...uint64) uint64 {
	all := [4]uint64{b.address}
	n := copy(all[1:], args)
	return b.invoke(b.method(b.address, slot), all[:n+1]...)
}

// peek returns the next character, as sgetc does.
func (b streambuf) peek() int {
	if p := b.get(gptr); p < b.get(egptr) {
		return int(b.load(p, 1))
	}
	return toInt(b.virtual(underflowSlot))
}

// take returns the next character and passes it, as sbumpc does.
func (b streambuf) take() int {
	if p := b.get(gptr); p < b.get(egptr) {
		b.set(gptr, p+1)
		return int(b.load(p, 1))
	}
	return toInt(b.virtual(uflowSlot))
}

// advance passes a character and returns the next, as snextc does.
func (b streambuf) advance() int {
	if b.take() == eof {
		return eof
	}
	return b.peek()
}

// putBack steps back over c or, if that is eof, over whatever was read last.
func (b streambuf) putBack(c int) int {
	p := b.get(gptr)
	if b.get(eback) < p && (c == eof || c == int(b.load(p-1, 1))) {
		b.set(gptr, p-1)
		return int(b.load(p-1, 1))
	}
	return toInt(b.virtual(pbackfailSlot, fromInt(c)))
}

func (b streambuf) putByte(c byte) int {
	if p := b.get(pptr); p < b.get(epptr) {
		b.store(p, 1, uint64(c))
		b.set(pptr, p+1)
		return int(c)
	}
	return toInt(b.virtual(overflowSlot, uint64(c)))
}

func (b streambuf) available() int64 {
	if n := b.get(egptr) - b.get(gptr); n != 0 {
		return int64(n)
	}
	return int64(b.virtual(showmanycSlot))
}

// putEach writes through the area, and returns how many characters went.
func (b streambuf) putEach(data []byte) uint64 {
	data = bytes.Clone(data) // overflow may move or free them
	done := uint64(0)
	for done < length(data) {
		p := b.get(pptr)
		n := min(b.get(epptr)-p, length(data)-done)
		if n > 0 {
			b.write(p, data[done:done+n])
			b.set(pptr, p+n)
			done += n
		} else if b.putByte(data[done]) != eof {
			done++
		} else {
			break
		}
	}
	return done
}

// putAll writes as sputn does, and reports whether all went.
func (b streambuf) putAll(data []byte) bool {
	method := b.method(b.address, xsputnSlot)
	switch own := b.own(method); {
	case own == nil:
	case strings.HasPrefix(own.key, "filebuf"):
		return filebuf{b}.putAll(data)
	default:
		return b.putEach(data) == length(data)
	}
	// The program's own function needs the characters in its memory.
	data = bytes.Clone(data)
	p := b.memory.Alloc(length(data), 16, "a stream")
	defer b.memory.Free(p)
	b.write(p, data)
	return b.invoke(method, b.address, p, length(data)) == length(data)
}

// takeInto reads up to n characters into memory, and returns how many there were.
func (b streambuf) takeInto(dst, n uint64) uint64 {
	done := uint64(0)
	for int64(done) < int64(n) {
		p := b.get(gptr)
		if ready := min(b.get(egptr)-p, n-done); ready > 0 {
			b.move(dst+done, p, ready)
			b.set(gptr, p+ready)
			done += ready
			continue
		}
		c := b.take()
		if c == eof {
			break
		}
		b.store(dst+done, 1, uint64(c))
		done++
	}
	return done
}

// copyTo moves characters to another buffer until one of the two stops, or the delimiter comes.
// It returns their number, and the character that it stopped at.
func (b streambuf) copyTo(other streambuf, delimiter int) (n uint64, stop int) {
	c := b.peek()
	for c != eof && c != delimiter && other.putByte(byte(c)) != eof {
		n++
		c = b.advance()
	}
	return n, c
}

// bufferMethod defines members of a class of buffer. The body gets the arguments that follow this.
func (t table) bufferMethod(class, signatures string, run func(b streambuf, arg []uint64) uint64) {
	t.def(in(class, signatures), func(c *call) uint64 { return run(streambuf{c.Runtime, c.arg[0]}, c.arg[1:]) })
}

// bufferAction is bufferMethod for members that return nothing, or the buffer itself.
func (t table) bufferAction(class, signatures string, run func(b streambuf, arg []uint64)) {
	t.bufferMethod(class, signatures, func(b streambuf, arg []uint64) uint64 {
		run(b, arg)
		return b.address
	})
}

// defBufferDefaults gives a class the virtual functions of streambuf, some of which it then replaces.
func defBufferDefaults(t table, class string) {
	t.def(in(class, "imbue(locale&); setbuf(char*, long)"), this)
	t.def(in(class, "seekoff(long, seekdir, openmode); seekpos(fpos, openmode); underflow(); pbackfail(int); overflow(int)"), constant(eof))
	t.def(in(class, "sync(); showmanyc()"), constant(0))
	t.bufferMethod(class, "xsgetn(char*, long)", func(b streambuf, arg []uint64) uint64 { return b.takeInto(arg[0], arg[1]) })
	t.bufferMethod(class, "xsputn(char*, long)", func(b streambuf, arg []uint64) uint64 { return b.putEach(b.system.Peek(arg[0], arg[1])) })
	t.bufferMethod(class, "uflow()", func(b streambuf, _ []uint64) uint64 {
		if toInt(b.virtual(underflowSlot)) == eof {
			return fromInt(eof)
		}
		p := b.get(gptr)
		b.set(gptr, p+1)
		return b.load(p, 1)
	})
}

func defStreambuf(t table) {
	const class = "streambuf"
	type arguments = []uint64
	defBufferDefaults(t, class)
	t.destructor(class, trivial)
	t.bufferAction(class, "streambuf()", func(b streambuf, _ arguments) { b.construct(class) })
	t.bufferAction(class, "streambuf(streambuf&)", func(b streambuf, arg arguments) {
		b.construct(class)
		b.move(b.address+8, arg[0]+8, bufferLocaleAt)
	})
	t.bufferAction(class, "operator=(streambuf&)", func(b streambuf, arg arguments) { b.move(b.address+8, arg[0]+8, bufferLocaleAt) })
	t.bufferAction(class, "swap(streambuf&)", func(b streambuf, arg arguments) { b.exchange(b.address+8, arg[0]+8, bufferLocaleAt) })

	for name, a := range map[string]area{"eback": eback, "gptr": gptr, "egptr": egptr, "pbase": pbase, "pptr": pptr, "epptr": epptr} {
		t.bufferMethod(class, name+"()", func(b streambuf, _ arguments) uint64 { return b.get(a) })
	}
	t.bufferAction(class, "setg(char*, char*, char*)", func(b streambuf, arg arguments) { b.set(eback, arg[:3]...) })
	t.bufferAction(class, "setp(char*, char*)", func(b streambuf, arg arguments) { b.set(pbase, arg[0], arg[0], arg[1]) })
	for name, a := range map[string]area{"gbump": gptr, "pbump": pptr} {
		t.bufferAction(class, name+"(int)", func(b streambuf, arg arguments) { b.set(a, b.get(a)+fromInt(toInt(arg[0]))) })
		t.bufferAction(class, "__safe_"+name+"(long)", func(b streambuf, arg arguments) { b.set(a, b.get(a)+arg[0]) })
	}

	t.bufferMethod(class, "sgetc()", func(b streambuf, _ arguments) uint64 { return fromInt(b.peek()) })
	t.bufferMethod(class, "sbumpc(); stossc()", func(b streambuf, _ arguments) uint64 { return fromInt(b.take()) })
	t.bufferMethod(class, "snextc()", func(b streambuf, _ arguments) uint64 { return fromInt(b.advance()) })
	t.bufferMethod(class, "sungetc()", func(b streambuf, _ arguments) uint64 { return fromInt(b.putBack(eof)) })
	t.bufferMethod(class, "sputbackc(char)", func(b streambuf, arg arguments) uint64 { return fromInt(b.putBack(int(byte(arg[0])))) })
	t.bufferMethod(class, "sputc(char)", func(b streambuf, arg arguments) uint64 { return fromInt(b.putByte(byte(arg[0]))) })
	t.bufferMethod(class, "in_avail()", func(b streambuf, _ arguments) uint64 { return fromInt(b.available()) })
	for signature, slot := range map[string]uint64{
		"sgetn(char*, long)": xsgetnSlot, "sputn(char*, long)": xsputnSlot, "pubsync()": syncSlot, "pubsetbuf(char*, long)": setbufSlot,
		"pubseekoff(long, seekdir, openmode)": seekoffSlot, "pubseekpos(fpos, openmode)": seekposSlot,
	} {
		t.bufferMethod(class, signature, func(b streambuf, arg arguments) uint64 { return b.virtual(slot, arg[:3]...) })
	}
	t.do(in(class, "getloc(); pubimbue(locale&)"), func(c *call) { c.setWords(c.arg[0], c.classicLocale()) })
}

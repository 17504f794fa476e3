package libc

import (
	"bytes"
	"io"
	"io/fs"
	"math"
	"math/bits"

	"irlab/internal/host"
)

// orEOF returns v, or EOF after a failure.
func orEOF(ok bool, v Value) Value {
	if ok {
		return v
	}
	return signed(eof)
}

// product multiplies a size by a count, and saturates.
func product(size, count Value) uint64 {
	if hi, lo := bits.Mul64(size.Lo, count.Lo); hi == 0 {
		return lo
	}
	return unlimited
}

func defStdio(t table) {
	defOpening(t)
	defReading(t)
	defWriting(t)
	defPositioning(t)
}

func defOpening(t table) {
	t.def("fopen fopen64", "p:pp", func(l *Lib, a []Value) Value { return l.fopen(nil, l.text(a[0].Lo), l.text(a[1].Lo)) })
	t.def("freopen freopen64", "p:ppp", func(l *Lib, a []Value) Value {
		s := l.stream(a[2])
		if a[0].Lo == 0 {
			return a[2] // a change between text and binary, which are the same
		}
		l.detach(s)
		return l.fopen(s, l.text(a[0].Lo), l.text(a[1].Lo))
	})
	t.def("fdopen _fdopen", "p:ip", func(l *Lib, a []Value) Value {
		flags, ok := openFlags(l.text(a[1].Lo))
		opened := answer{n: int64(asInt(a[0]))}
		if !ok {
			opened.errno = einval
		} else if l.gate.seek(asInt(a[0]), 0, io.SeekCurrent).errno == ebadf {
			opened.errno = ebadf
		}
		return l.attach(nil, opened, flags)
	})
	t.def("tmpfile tmpfile64", "p:", func(l *Lib, _ []Value) Value { return l.attach(nil, l.gate.openTemp(), host.ReadWrite) })
	t.def("fclose", "i:p", func(l *Lib, a []Value) Value { return orEOF(l.fclose(l.stream(a[0])), Value{}) })
	t.def("fileno _fileno", "i:p", func(l *Lib, a []Value) Value { return signed(l.stream(a[0]).fd) })
	t.def("remove unlink _unlink", "i:p", func(l *Lib, a []Value) Value { return l.result(l.gate.remove(l.text(a[0].Lo))) })
	t.def("rename", "i:pp", func(l *Lib, a []Value) Value { return l.result(l.gate.rename(l.text(a[0].Lo), l.text(a[1].Lo))) })
	t.def("setvbuf", "i:ppiz", func(l *Lib, a []Value) Value {
		modes := []int{0, 1, 2}
		if l.target.OS == Windows {
			modes = []int{0, 0x40, 4}
		}
		for mode, number := range modes {
			if number == asInt(a[2]) {
				return l.setBuffering(a[0], buffering(mode), region{a[1].Lo, a[3].Lo})
			}
		}
		return signed(eof)
	})
	setBuffer := func(l *Lib, a []Value, size uint64) Value {
		if a[1].Lo == 0 {
			return l.setBuffering(a[0], unbuffered, region{})
		}
		return l.setBuffering(a[0], byBlock, region{a[1].Lo, size})
	}
	t.def("setbuf", "v:pp", func(l *Lib, a []Value) Value {
		bufsiz := [...]uint64{Linux: 8192, Darwin: 1024, Windows: 512}
		return setBuffer(l, a, bufsiz[l.target.OS])
	})
	t.def("setbuffer", "v:ppz", func(l *Lib, a []Value) Value { return setBuffer(l, a, a[2].Lo) })
	t.def("setlinebuf", "v:p", func(l *Lib, a []Value) Value { return l.setBuffering(a[0], byLine, region{}) })
	t.def("flockfile funlockfile", "v:p", constant(0))
}

func (l *Lib) setBuffering(file Value, mode buffering, buffer region) Value {
	s := l.stream(file)
	s.mode = mode
	s.buffer = region{}
	if m, ok := l.m.(Checker); ok && buffer.start != 0 && mode != unbuffered {
		if m.IsAlive(buffer.start, buffer.size) {
			s.buffer = buffer
		} else {
			l.undefined("", "%s needs a buffer of %d bytes, and is given a smaller one, or one that no longer exists", l.name(), buffer.size)
		}
	}
	return orEOF(l.flush(s), Value{})
}

func defReading(t table) {
	t.def("fgetc getc _IO_getc __uflow __srget", "i:p", func(l *Lib, a []Value) Value { return signed(l.getc(l.stream(a[0]))) })
	t.def("getchar", "i:", func(l *Lib, _ []Value) Value { return signed(l.getc(l.standard(0))) })
	t.def("ungetc", "i:ip", func(l *Lib, a []Value) Value { return signed(l.ungetc(l.stream(a[1]), asInt(a[0]))) })
	t.def("fgets", "p:pip", func(l *Lib, a []Value) Value {
		s, n := l.stream(a[2]), asInt(a[1])
		if n <= 0 {
			return Value{}
		}
		line := l.readUntil(s, '\n', uint64(n-1))
		if len(line) == 0 && n > 1 {
			return Value{}
		}
		l.putString(a[0].Lo, line)
		return a[0]
	})
	t.def("gets", "p:p", func(l *Lib, a []Value) Value {
		line := l.readUntil(l.standard(0), '\n', maxField)
		if len(line) == 0 {
			return Value{}
		}
		l.putString(a[0].Lo, bytes.TrimSuffix(line, []byte("\n")))
		return a[0]
	})
	t.def("getline", "z:ppp", func(l *Lib, a []Value) Value { return l.getdelim(a[0].Lo, a[1].Lo, '\n', l.stream(a[2])) })
	t.def("getdelim __getdelim", "z:ppip", func(l *Lib, a []Value) Value {
		return l.getdelim(a[0].Lo, a[1].Lo, byte(a[2].Lo), l.stream(a[3]))
	})
	t.def("fread", "z:pzzp", func(l *Lib, a []Value) Value {
		return word(l.readInto(l.stream(a[3]), a[0].Lo, product(a[1], a[2])) / max(a[1].Lo, 1))
	})
	t.def("feof", "i:p", func(l *Lib, a []Value) Value { return truth(l.stream(a[0]).atEOF) })
	t.def("ferror", "i:p", func(l *Lib, a []Value) Value { return truth(l.stream(a[0]).failed) })
	t.def("clearerr", "v:p", func(l *Lib, a []Value) Value {
		l.setFlags(l.stream(a[0]), false, false)
		return Value{}
	})
}

func (l *Lib) getdelim(bufferAt, sizeAt uint64, delimiter byte, s *stream) Value {
	line := l.readUntil(s, delimiter, maxField+1)
	if len(line) > maxField {
		return l.fail(enomem)
	}
	p, size := l.loadPointer(bufferAt), uint64(0)
	if p != 0 {
		size = l.load(sizeAt, l.target.PointerSize())
	}
	if size <= length(line) {
		size = max(120, 2*size, length(line)+1)
		p = l.realloc(p, size)
		if p == 0 {
			return signed(-1)
		}
		l.storePointer(bufferAt, p)
		l.store(sizeAt, l.target.PointerSize(), size)
	}
	if len(line) == 0 {
		return signed(-1)
	}
	l.putString(p, line)
	return signed(len(line))
}

func (l *Lib) putc(s *stream, c Value) Value {
	return orEOF(l.put(s, []byte{byte(c.Lo)}), word(c.Lo&0xff))
}

func defWriting(t table) {
	t.def("fputc putc _IO_putc __swbuf", "i:ip", func(l *Lib, a []Value) Value { return l.putc(l.stream(a[1]), a[0]) })
	t.def("__overflow", "i:pi", func(l *Lib, a []Value) Value { return l.putc(l.stream(a[0]), a[1]) })
	t.def("putchar", "i:i", func(l *Lib, a []Value) Value { return l.putc(l.standard(1), a[0]) })
	t.def("fputs", "i:pp", func(l *Lib, a []Value) Value { return orEOF(l.put(l.stream(a[1]), l.str(a[0].Lo)), word(1)) })
	t.def("puts", "i:p", func(l *Lib, a []Value) Value {
		out := l.standard(1)
		s := l.str(a[0].Lo)
		return orEOF(l.put(out, s) && l.put(out, []byte("\n")), word(min(length(s)+1, math.MaxInt32)))
	})
	t.def("fwrite", "z:pzzp", func(l *Lib, a []Value) Value {
		if s, n := l.stream(a[3]), product(a[1], a[2]); n == 0 || !l.put(s, l.peek(a[0].Lo, n)) {
			return Value{}
		}
		return a[2]
	})
	t.def("fflush", "i:p", func(l *Lib, a []Value) Value {
		if a[0].Lo == 0 {
			return orEOF(l.flushAll(), Value{})
		}
		s := l.stream(a[0])
		if len(s.out) > 0 {
			l.checkBuffer(s)
		}
		l.dropInput(s)
		return orEOF(l.flush(s), Value{})
	})
	t.def("perror", "v:p", func(l *Lib, a []Value) Value {
		message := l.errno().String() + "\n"
		if a[0].Lo != 0 && len(l.str(a[0].Lo)) > 0 {
			message = l.text(a[0].Lo) + ": " + message
		}
		l.put(l.standard(2), []byte(message))
		return Value{}
	})
}

func defPositioning(t table) {
	t.def("fseek", "i:pli", func(l *Lib, a []Value) Value { return l.seek(l.stream(a[0]), l.asLong(a[1]), asInt(a[2])) })
	t.def("fseeko fseeko64 _fseeki64", "i:pzi", func(l *Lib, a []Value) Value {
		return l.seek(l.stream(a[0]), int64(a[1].Lo), asInt(a[2]))
	})
	tell := func(l *Lib, a []Value) Value { return l.tell(l.stream(a[0])) }
	t.def("ftell", "l:p", tell)
	t.def("ftello ftello64 _ftelli64", "z:p", tell)
	t.def("rewind", "v:p", func(l *Lib, a []Value) Value {
		s := l.stream(a[0])
		l.seek(s, 0, io.SeekStart)
		l.setFlags(s, false, false)
		return Value{}
	})
	t.def("fgetpos fgetpos64", "i:pp", func(l *Lib, a []Value) Value {
		at := tell(l, a)
		l.store(a[1].Lo, 8, at.Lo)
		return orEOF(at != signed(-1), Value{})
	})
	t.def("fsetpos fsetpos64", "i:pp", func(l *Lib, a []Value) Value {
		return l.seek(l.stream(a[0]), int64(l.load(a[1].Lo, 8)), io.SeekStart)
	})
}

// defPosix defines the few system calls that everyday programs make.
func defPosix(t table) {
	t.def("open open64 _open", "i:pi.", func(l *Lib, a []Value) Value {
		flags, perm := l.hostFlags(asInt(a[1])), uint64(0)
		if flags&host.Create != 0 {
			perm = l.rest(a).next(I32).Lo
		}
		return l.result(l.gate.open(l.text(a[0].Lo), flags, fs.FileMode(perm&0o777)))
	})
	t.def("creat", "i:pi", func(l *Lib, a []Value) Value {
		return l.result(l.gate.open(l.text(a[0].Lo), host.WriteOnly|host.Create|host.Truncate, fs.FileMode(a[1].Lo&0o777)))
	})
	t.def("close _close", "i:i", func(l *Lib, a []Value) Value { return l.result(l.gate.close(asInt(a[0]))) })
	t.def("read _read", "l:ipl", func(l *Lib, a []Value) Value {
		l.prompt()
		got := l.gate.read(asInt(a[0]), int(min(a[2].Lo, maxField)))
		copy(l.write(a[1].Lo, length(got.data)), got.data)
		return l.result(got)
	})
	t.def("write _write", "l:ipl", func(l *Lib, a []Value) Value {
		l.prompt()
		b := l.peek(a[1].Lo, a[2].Lo)
		allowed := l.gate.charge(len(b))
		wrote := l.gate.write(asInt(a[0]), b[:allowed])
		if allowed < len(b) {
			panic(l.gate.overLimit())
		}
		return l.result(wrote)
	})
	t.def("lseek lseek64 _lseek", "l:ili", func(l *Lib, a []Value) Value {
		return l.result(l.gate.seek(asInt(a[0]), l.asLong(a[1]), asInt(a[2])))
	})
	t.def("isatty _isatty", "i:i", constant(0))
	t.def("getpid _getpid", "i:", func(l *Lib, _ []Value) Value { return signed(l.gate.pid()) })
	t.def("getpagesize", "i:", constant(4096))
	t.def("htonl ntohl", "i:i", func(_ *Lib, a []Value) Value { return word(uint64(bits.ReverseBytes32(uint32(a[0].Lo)))) })
	t.def("htons ntohs", "h:h", func(_ *Lib, a []Value) Value { return word(uint64(bits.ReverseBytes16(uint16(a[0].Lo)))) })
}

// hostFlags translates the target's flags for open.
func (l *Lib) hostFlags(flags int) int {
	numbers := [...][4]int{
		Linux: {0x40, 0x80, 0x200, 0x400}, Darwin: {0x200, 0x800, 0x400, 8}, Windows: {0x100, 0x400, 0x200, 8},
	}[l.target.OS]
	native := [...]int{host.ReadOnly, host.WriteOnly, host.ReadWrite, host.ReadWrite}[flags&3]
	for i, flag := range [...]int{host.Create, host.Exclusive, host.Truncate, host.Append} {
		if flags&numbers[i] != 0 {
			native |= flag
		}
	}
	return native
}

package libc

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"

	"irlab/internal/host"
)

const (
	eof       = -1
	blockSize = 4096 // glibc's buffer for a pipe or a file
	fileSize  = 216  // sizeof(FILE)
)

// buffering is a mode of setvbuf, by glibc's numbers.
type buffering uint8

const (
	byBlock buffering = iota
	byLine
	unbuffered
)

// stream is a FILE. The object at addr is zero apart from glibc's two flags, so that
// the inline forms of getc and putc always find it empty and call the library.
type stream struct {
	addr               uint64
	fd                 int
	readable, writable bool
	mode               buffering
	atEOF, failed      bool
	closed             bool
	in, out            []byte // read ahead, and not yet written
	pushed             []byte // by ungetc, latest last
	buffer             region // what setvbuf was given, which must last as long as the stream is used
}

// standard returns stdin, stdout or stderr.
func (l *Lib) standard(fd int) *stream {
	if l.std[fd] == nil {
		s := &stream{fd: fd, readable: fd == 0, writable: fd != 0}
		if fd == 2 {
			s.mode = unbuffered
		} else if l.gate.opts.Interactive {
			s.mode = byLine
		}
		s.addr = l.m.Static(fileSize, "the FILE of "+[]string{"stdin", "stdout", "stderr"}[fd])
		l.std[fd] = l.register(s)
	}
	return l.std[fd]
}

func (l *Lib) register(s *stream) *stream {
	if l.streams == nil {
		l.streams = map[uint64]*stream{}
	}
	l.streams[s.addr] = s
	return s
}

// stream returns the stream that a FILE pointer stands for.
func (l *Lib) stream(v Value) *stream {
	if s := l.recent; s != nil && s.addr == v.Lo {
		return s
	}
	s := l.streams[v.Lo]
	switch {
	case v.Lo == 0:
		panic(fault(BadCall, "%s was given a null FILE pointer; check the result of fopen", l.name()))
	case s == nil:
		panic(fault(BadCall, "%s was given a pointer that is not an open FILE; it may have been closed already", l.name()))
	}
	l.recent = s
	return s
}

// openFlags translates a mode of fopen.
func openFlags(mode string) (flags int, ok bool) {
	if mode == "" {
		return 0, false
	}
	flags, ok = map[byte]int{'r': 0, 'w': host.Create | host.Truncate, 'a': host.Create | host.Append}[mode[0]]
	if strings.Contains(mode, "+") {
		flags |= host.ReadWrite
	} else if mode[0] != 'r' {
		flags |= host.WriteOnly
	}
	if mode[0] != 'r' && strings.Contains(mode, "x") {
		flags |= host.Exclusive
	}
	return flags, ok
}

// attach makes s, or a new stream if s is nil, use the descriptor that opened gives.
func (l *Lib) attach(s *stream, opened answer, flags int) Value {
	if opened.errno != 0 {
		l.setErrno(opened.errno)
		return Value{}
	}
	if s == nil {
		p := l.calloc(fileSize)
		if p == 0 {
			l.gate.close(int(opened.n))
			return Value{}
		}
		s = l.register(&stream{addr: p})
	}
	*s = stream{addr: s.addr, fd: int(opened.n), readable: flags&host.WriteOnly == 0, writable: flags&(host.WriteOnly|host.ReadWrite) != 0}
	l.setFlags(s, false, false)
	if flags&host.Append != 0 && !s.readable {
		l.gate.seek(s.fd, 0, io.SeekEnd)
	}
	return word(s.addr)
}

func (l *Lib) fopen(s *stream, name, mode string) Value {
	flags, ok := openFlags(mode)
	if !ok {
		return l.attach(s, answer{errno: einval}, 0)
	}
	return l.attach(s, l.gate.open(name, flags, 0o666), flags)
}

// detach flushes a stream and closes its descriptor.
func (l *Lib) detach(s *stream) bool {
	if s.closed {
		return false
	}
	if len(s.out) > 0 {
		l.checkBuffer(s)
	}
	flushed := l.flush(s)
	closed := l.result(l.gate.close(s.fd)) == Value{}
	*s = stream{addr: s.addr, fd: -1, closed: true}
	return flushed && closed
}

func (l *Lib) fclose(s *stream) bool {
	ok := l.detach(s)
	if !slices.Contains(l.std[:], s) {
		delete(l.streams, s.addr)
		l.recent = nil
		l.m.Free(s.addr)
	}
	return ok
}

func (l *Lib) setFlags(s *stream, atEOF, failed bool) {
	s.atEOF, s.failed = atEOF, failed
	l.store(s.addr, 4, truth(atEOF).Lo<<4|truth(failed).Lo<<5)
}

func (l *Lib) streamError(s *stream, e errno) bool {
	l.setErrno(e)
	l.setFlags(s, s.atEOF, true)
	return false
}

// put writes to a stream, and reports success.
func (l *Lib) put(s *stream, b []byte) bool {
	if !s.writable {
		return l.streamError(s, ebadf)
	}
	l.checkBuffer(s)
	if len(s.in)+len(s.pushed) > 0 {
		l.dropInput(s)
	}
	allowed := l.gate.charge(len(b))
	s.out = append(s.out, b[:allowed]...)
	if allowed < len(b) {
		panic(l.gate.overLimit())
	}
	switch {
	case s.mode == unbuffered:
		if s != l.std[1] {
			l.prompt()
		}
		return l.flush(s)
	case s.mode == byLine && bytes.IndexByte(b, '\n') >= 0:
		return l.send(s, bytes.LastIndexByte(s.out, '\n')+1)
	case len(s.out) > blockSize:
		return l.send(s, len(s.out)/blockSize*blockSize)
	}
	return true
}

// send writes out the first n bytes of the buffer.
func (l *Lib) send(s *stream, n int) bool {
	if n == 0 {
		return true
	}
	pending := s.out
	s.out = nil // in case the write panics
	a := l.gate.write(s.fd, pending[:n])
	s.out = pending[:copy(pending, pending[n:])]
	return a.errno == 0 || l.streamError(s, a.errno)
}

func (l *Lib) flush(s *stream) bool { return l.send(s, len(s.out)) }

// prompt shows a person what has been printed so far, before input is read or an error is written.
func (l *Lib) prompt() {
	if s := l.std[1]; s != nil && s.fd == 1 && (l.gate.opts.Interactive || l.gate.opts.Record) {
		l.flush(s)
	}
}

func (l *Lib) flushAll() bool {
	ok := true
	// Standard output goes last, since a failure there panics.
	for _, s := range slices.SortedFunc(maps.Values(l.streams), func(a, b *stream) int { return b.fd - a.fd }) {
		ok = l.flush(s) && ok
	}
	return ok
}

// Flush writes out every stream's buffer. It does not panic.
func (l *Lib) Flush() error { return caught(func() { l.flushAll() }) }

// FlushStdout writes out standard output alone, for a debugger that pauses the run. It does not panic.
func (l *Lib) FlushStdout() error {
	return caught(func() {
		if s := l.std[1]; s != nil && s.fd == 1 {
			l.flush(s)
		}
	})
}

func caught(f func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			err, ok = r.(error)
			if !ok {
				panic(r)
			}
		}
	}()
	f()
	return nil
}

// dropInput gives back what was read ahead, if the stream can seek.
func (l *Lib) dropInput(s *stream) {
	if n := len(s.in) + len(s.pushed); n > 0 && l.gate.seek(s.fd, int64(-n), io.SeekCurrent).errno == 0 {
		s.in, s.pushed = nil, nil
	}
}

// fill reads ahead, and reports whether there was anything to read.
func (l *Lib) fill(s *stream) bool {
	if !s.readable {
		return l.streamError(s, ebadf)
	}
	if s.atEOF || !l.flush(s) {
		return false
	}
	if s.fd == 0 {
		l.prompt()
	}
	a := l.gate.read(s.fd, blockSize)
	if a.errno != 0 {
		return l.streamError(s, a.errno)
	}
	s.in = a.data
	if len(s.in) == 0 {
		l.setFlags(s, true, s.failed)
	}
	return len(s.in) > 0
}

func (l *Lib) getc(s *stream) int {
	l.checkBuffer(s)
	if n := len(s.pushed); n > 0 {
		c := s.pushed[n-1]
		s.pushed = s.pushed[:n-1]
		return int(c)
	}
	if len(s.in) == 0 && !l.fill(s) {
		return eof
	}
	c := s.in[0]
	s.in = s.in[1:]
	return int(c)
}

func (l *Lib) ungetc(s *stream, c int) int {
	if c == eof || len(s.pushed) == blockSize {
		return eof
	}
	s.pushed = append(s.pushed, byte(c))
	if s.atEOF {
		l.setFlags(s, false, s.failed)
	}
	return int(byte(c))
}

// readUntil returns up to limit bytes, ending with the delimiter if that comes first.
func (l *Lib) readUntil(s *stream, delimiter byte, limit uint64) []byte {
	line := l.scratch[:0]
	for length(line) < limit {
		c := l.getc(s)
		if c == eof {
			break
		}
		line = append(line, byte(c))
		if byte(c) == delimiter {
			break
		}
	}
	l.scratch = line
	return line
}

// readInto reads up to n bytes into memory, and returns how many.
func (l *Lib) readInto(s *stream, p, n uint64) (got uint64) {
	l.checkBuffer(s)
	for ; got < n && len(s.pushed) > 0; got++ {
		l.store(p+got, 1, uint64(l.getc(s)))
	}
	for got < n && (len(s.in) > 0 || l.fill(s)) {
		k := min(n-got, length(s.in))
		copy(l.m.Write(p+got, k), s.in)
		s.in, got = s.in[k:], got+k
	}
	return got
}

func (l *Lib) seek(s *stream, offset int64, whence int) Value {
	if whence < 0 || whence > io.SeekEnd {
		return l.fail(einval)
	}
	if !l.flush(s) {
		return signed(-1)
	}
	if whence == io.SeekCurrent {
		offset -= int64(len(s.in) + len(s.pushed))
	}
	if a := l.gate.seek(s.fd, offset, whence); a.errno != 0 {
		return l.fail(a.errno)
	}
	s.in, s.pushed = nil, nil
	l.setFlags(s, false, s.failed)
	return Value{}
}

func (l *Lib) tell(s *stream) Value {
	if s.fd > 2 {
		l.flush(s)
	}
	a := l.gate.seek(s.fd, 0, io.SeekCurrent)
	a.n -= int64(len(s.in) + len(s.pushed))
	return l.result(a)
}

package libc

import "bytes"

// This file finds calls that C leaves undefined although each of their accesses is in order.

// A Checker is a Machine that reports undefined behaviour.
type Checker interface {
	// Undefined reports undefined behaviour. It returns if the run is to go on with a warning.
	Undefined(f *Fault, cure string)
	// IsAlive reports whether n bytes at p lie in one object that still exists.
	IsAlive(p, n uint64) bool
	// Uninitialised returns, for each of n bytes that can be read, the bits that have no value.
	Uninitialised(p, n uint64) []byte
	// SpoilResult says that some bits of the result of the call in progress have no value, because the byte at p has none.
	SpoilResult(bits, p uint64)
}

// undefined reports a mistake that real machines usually let pass.
func (l *Lib) undefined(cure, format string, args ...any) {
	if m, ok := l.m.(Checker); ok {
		m.Undefined(fault(BadCall, format, args...), cure)
	} else if !l.Forgiving {
		panic(fault(BadCall, format, args...))
	}
}

// A region is some bytes of memory.
type region struct{ start, size uint64 }

func (r region) overlaps(other region) bool {
	return r.size > 0 && other.size > 0 && (other.start-r.start < r.size || r.start-other.start < other.size)
}

// disjoint reports a copy that C defines only for separate regions, if it is given ones that overlap.
func (l *Lib) disjoint(dst, dstSize, src, srcSize uint64) {
	if (region{dst, dstSize}).overlaps(region{src, srcSize}) {
		l.undefined("", "the source and destination of %s overlap; use memmove", l.name())
	}
}

// separate is disjoint for a function that converts as it copies.
func (l *Lib) separate(written region, read ...region) {
	for _, r := range read {
		if written.overlaps(r) {
			l.undefined("write to another buffer", "%s writes to memory that it also reads", l.name())
		}
	}
}

// stringRegion returns where the string at p lies, with its terminator.
func (l *Lib) stringRegion(p uint64) region { return region{p, length(l.str(p)) + 1} }

// memcmp compares bytes. Those that have no value, such as padding, spoil as much of the result as they decide.
func (l *Lib) memcmp(p, q, n uint64) Value {
	x, y := l.peek(p, n), l.peek(q, n)
	first := len(x) // that differs
	var result Value
	if !bytes.Equal(x, y) {
		first = 0
		for x[first] == y[first] {
			first++
		}
		result = signed(int(x[first]) - int(y[first]))
	}
	m, ok := l.m.(Checker)
	if !ok || n == 0 || p == q {
		return result
	}
	xUnset, yUnset := m.Uninitialised(p, n), m.Uninitialised(q, n)
	for i := range min(first+1, len(x)) {
		if xUnset[i]|yUnset[i] == 0 {
			continue
		}
		culprit := p + uint64(i)
		if xUnset[i] == 0 {
			culprit = q + uint64(i)
		}
		// If bits that have values differ further on, the result is surely not zero, and only its sign is open.
		for j := i; j < len(x); j++ {
			if (x[j]^y[j])&^(xUnset[j]|yUnset[j]) != 0 {
				m.SpoilResult(^uint64(1), culprit)
				return word(result.Lo | 1)
			}
		}
		m.SpoilResult(^uint64(0), culprit)
		break
	}
	return result
}

// checkBuffer reports the use of a stream whose buffer, from setvbuf, has been freed or has gone out of scope.
func (l *Lib) checkBuffer(s *stream) {
	m, ok := l.m.(Checker)
	if s.buffer.size == 0 || !ok || m.IsAlive(s.buffer.start, s.buffer.size) {
		return
	}
	s.buffer = region{}
	l.undefined("make the buffer static, or close the stream first", "a stream is used after the end of the buffer that setbuf or setvbuf gave it")
}

// checkBuffersAtExit reports output that waits in a buffer which has gone, as one that is local to main has.
func (l *Lib) checkBuffersAtExit() {
	for _, s := range l.streams {
		if len(s.out) > 0 {
			l.checkBuffer(s)
		}
	}
}

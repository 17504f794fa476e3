package libstdcxx

import "math"

func isSpace(c int) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// skipSpace passes white space, and returns the character after it.
func (b streambuf) skipSpace() int {
	c := b.peek()
	for isSpace(c) {
		c = b.advance()
	}
	return c
}

// beginInput is the constructor of istream::sentry. It reports whether input may go ahead.
func (s ios) beginInput(formatted bool) bool {
	if s.state() == good {
		s.flushTie()
		if formatted && s.flags()&flagSkipws != 0 {
			s.guarded(func(b streambuf) state { return (eofBit | failBit).when(b.skipSpace() == eof) })
		}
	}
	s.raise(failBit.when(s.state() != good))
	return s.state() == good
}

// extract runs a formatted operation, which gives the bits to raise.
func (s ios) extract(operation func(b streambuf) state) {
	if s.beginInput(true) {
		s.guarded(operation)
	}
}

// unformatted runs an operation that skips no space, and that gives the number of characters for gcount.
func (r *Runtime) unformatted(stream uint64, operation func(b streambuf) (uint64, state)) {
	r.setWords(stream+gcountAt, 0)
	s := r.iosOf(stream)
	if !s.beginInput(false) {
		return
	}
	s.guarded(func(b streambuf) state {
		n, bits := operation(b)
		r.setWords(stream+gcountAt, n)
		return bits
	})
}

// takeUntil passes up to limit characters, stopping before the end or one for which stops holds. It gives
// them to sink in pieces, and returns their number and the next character.
func (b streambuf) takeUntil(limit uint64, stops func(c int) bool, sink func(piece []byte)) (n uint64, next int) {
	var piece []byte
	c := b.peek()
	for ; n < limit && c != eof && !stops(c); c = b.advance() {
		piece = append(piece, byte(c))
		n++
		if len(piece) == 4096 {
			sink(piece)
			piece = piece[:0]
		}
	}
	sink(piece)
	return n, c
}

func is(delimiter int) func(int) bool { return func(c int) bool { return c == delimiter } }

// takeIntoArray is takeUntil for an array of a given size, in which it leaves a C string.
func (b streambuf) takeIntoArray(dst uint64, size int64, stops func(c int) bool) (n uint64, next int) {
	n, next = b.takeUntil(uint64(max(size-1, 0)), stops, func(piece []byte) {
		b.write(dst, piece)
		dst += length(piece)
	})
	if size > 0 {
		b.store(dst, 1, 0)
	}
	return n, next
}

// outcome gives the bits after an operation that must take at least one character.
func outcome(n uint64, next int) state { return failBit.when(n == 0) | eofBit.when(next == eof) }

// takeOne does istream::get.
func (r *Runtime) takeOne(stream uint64) int {
	c := eof
	r.unformatted(stream, func(b streambuf) (uint64, state) {
		c = b.take()
		return truth(c != eof), (eofBit | failBit).when(c == eof)
	})
	return c
}

// withDelimiter defines a function whose last parameter, number at, is a delimiter, and its form that takes a newline for that.
func (t table) withDelimiter(start string, at int, run func(s ios, c *call, delimiter int)) {
	t.onStream(start+", char)", func(s ios, c *call) { run(s, c, int(byte(c.arg[at]))) })
	t.onStream(start+")", func(s ios, c *call) { run(s, c, '\n') })
}

func defInput(t table) {
	defNumberInput(t)
	defTextInput(t)
	defLineInput(t)
	defUnformattedInput(t)
	defSeeking(t, "istream", "g", modeIn)
	t.do("istream::sentry::sentry(istream&, bool)", func(c *call) { c.store(c.arg[0], 1, truth(c.iosOf(c.arg[1]).beginInput(c.arg[2]&1 == 0))) })
}

func defTextInput(t table) {
	for _, char := range []string{"char", "signed char", "unsigned char"} {
		t.onStream("operator>>(istream&, "+char+"&)", func(s ios, c *call) {
			s.extract(func(b streambuf) state {
				taken := b.take()
				if taken == eof {
					return eofBit | failBit
				}
				s.store(c.arg[1], 1, uint64(taken))
				return good
			})
		})
		t.onStream("operator>>(istream&, "+char+"*)", func(s ios, c *call) { s.extractWord(c.arg[1], math.MaxInt64) })
	}
	t.onStream("__istream_extract(istream&, char*, long)", func(s ios, c *call) { s.extractWord(c.arg[1], int64(c.arg[2])) })
	t.onStream("operator>>(istream&, string&)", func(s ios, c *call) {
		s.extract(func(b streambuf) state {
			limit := uint64(maxStringSize)
			if width := s.takeWidth(); width > 0 {
				limit = uint64(width)
			}
			word := s.stringAt(c.arg[1])
			word.setSize(0)
			return outcome(b.takeUntil(limit, isSpace, word.appendBytes))
		})
	})
	t.onStream("ws(istream&)", func(s ios, _ *call) {
		if s.beginInput(false) {
			s.guarded(func(b streambuf) state { return eofBit.when(b.skipSpace() == eof) })
		}
	})
	t.onStream("istream::operator>>(streambuf*)", func(s ios, c *call) {
		s.raise(failBit.when(c.arg[1] == 0))
		s.extract(func(b streambuf) state { return outcome(b.copyTo(streambuf{s.Runtime, c.arg[1]}, eof)) })
	})
}

func (s ios) extractWord(dst uint64, size int64) {
	s.extract(func(b streambuf) state {
		if width := s.takeWidth(); width > 0 {
			size = min(size, width)
		}
		return outcome(b.takeIntoArray(dst, size, isSpace))
	})
}

func defLineInput(t table) {
	t.withDelimiter("getline(istream&, string&", 2, func(s ios, c *call, delimiter int) {
		if !s.beginInput(false) {
			return
		}
		s.guarded(func(b streambuf) state {
			line := s.stringAt(c.arg[1])
			line.setSize(0)
			n, next := b.takeUntil(maxStringSize, is(delimiter), line.appendBytes)
			if next == delimiter {
				b.take()
				return good
			}
			return outcome(n, next)
		})
	})
	// toArray runs an operation that leaves a string in an array, even if the stream has failed.
	toArray := func(c *call, operation func(b streambuf) (uint64, state)) {
		if int64(c.arg[2]) > 0 {
			c.store(c.arg[1], 1, 0)
		}
		c.unformatted(c.arg[0], operation)
	}
	t.withDelimiter("istream::getline(char*, long", 3, func(_ ios, c *call, delimiter int) {
		toArray(c, func(b streambuf) (uint64, state) {
			n, next := b.takeIntoArray(c.arg[1], int64(c.arg[2]), is(delimiter))
			if next == delimiter {
				b.take()
				return n + 1, good
			}
			return n, outcome(n, next) | failBit.when(next != eof)
		})
	})
	t.withDelimiter("istream::get(char*, long", 3, func(_ ios, c *call, delimiter int) {
		toArray(c, func(b streambuf) (uint64, state) {
			n, next := b.takeIntoArray(c.arg[1], int64(c.arg[2]), is(delimiter))
			return n, outcome(n, next)
		})
	})
	t.withDelimiter("istream::get(streambuf&", 2, func(_ ios, c *call, delimiter int) {
		c.unformatted(c.arg[0], func(b streambuf) (uint64, state) {
			n, next := b.copyTo(streambuf{c.Runtime, c.arg[1]}, delimiter)
			return n, outcome(n, next)
		})
	})
}

func defUnformattedInput(t table) {
	operation := func(signatures string, run func(b streambuf, arg []uint64) (uint64, state)) {
		t.def(in("istream", signatures), func(c *call) uint64 {
			c.unformatted(c.arg[0], func(b streambuf) (uint64, state) { return run(b, c.arg[1:]) })
			return c.arg[0]
		})
	}
	t.def("istream::gcount()", func(c *call) uint64 { return c.word(c.arg[0] + gcountAt) })
	t.def("istream::get()", func(c *call) uint64 { return fromInt(c.takeOne(c.arg[0])) })
	t.onStream("istream::get(char&)", func(_ ios, c *call) {
		if taken := c.takeOne(c.arg[0]); taken != eof {
			c.store(c.arg[1], 1, uint64(taken))
		}
	})
	t.def("istream::peek()", func(c *call) uint64 {
		next := eof
		c.unformatted(c.arg[0], func(b streambuf) (uint64, state) {
			next = b.peek()
			return 0, eofBit.when(next == eof)
		})
		return fromInt(next)
	})
	operation("read(char*, long)", func(b streambuf, arg []uint64) (uint64, state) {
		n := b.virtual(xsgetnSlot, arg[0], arg[1])
		return n, (eofBit | failBit).when(n != arg[1])
	})
	t.def("istream::readsome(char*, long)", func(c *call) uint64 {
		c.unformatted(c.arg[0], func(b streambuf) (uint64, state) {
			ready := b.available()
			if ready <= 0 {
				return 0, eofBit.when(ready < 0)
			}
			return b.virtual(xsgetnSlot, c.arg[1], fromInt(min(ready, int64(c.arg[2])))), good
		})
		return c.word(c.arg[0] + gcountAt)
	})
	operation("ignore()", func(b streambuf, _ []uint64) (uint64, state) { return b.ignore(1, eof) })
	operation("ignore(long)", func(b streambuf, arg []uint64) (uint64, state) { return b.ignore(int64(arg[0]), eof) })
	operation("ignore(long, int)", func(b streambuf, arg []uint64) (uint64, state) { return b.ignore(int64(arg[0]), toInt(arg[1])) })
	putBack := func(s ios, stream uint64, c int) {
		s.clear(s.state() &^ eofBit)
		s.unformatted(stream, func(b streambuf) (uint64, state) { return 0, badBit.when(b.putBack(c) == eof) })
	}
	t.onStream("istream::unget()", func(s ios, c *call) { putBack(s, c.arg[0], eof) })
	t.onStream("istream::putback(char)", func(s ios, c *call) { putBack(s, c.arg[0], int(byte(c.arg[1]))) })
	t.def("istream::sync()", func(c *call) uint64 {
		s := c.iosOf(c.arg[0])
		if !s.beginInput(false) {
			return fromInt(-1)
		}
		result := s.buffer().virtual(syncSlot)
		s.raise(badBit.when(toInt(result) == -1))
		return result
	})
}

// ignore passes up to limit characters, of which the delimiter is the last.
func (b streambuf) ignore(limit int64, delimiter int) (n uint64, bits state) {
	for int64(n) < limit {
		c := b.take()
		if c == eof {
			return n, eofBit
		}
		n++
		if c == delimiter {
			break
		}
	}
	return n, good
}

package libstdcxx

import (
	"fmt"
	"math/bits"
	"strings"

	"irlab/internal/sem/softfloat"
)

// This file reads numbers as the C++ standard's [facet.num.get.virtuals] says, in the C locale.

// A scanner looks one character ahead in a buffer, and keeps what it has accepted.
type scanner struct {
	buffer   streambuf
	next     int
	accepted []byte
}

func newScanner(b streambuf) *scanner { return &scanner{buffer: b, next: b.peek()} }

// accept passes the next character if it is one of a set.
func (s *scanner) accept(set string) bool {
	if s.next == eof || strings.IndexByte(set, byte(s.next)) < 0 {
		return false
	}
	s.accepted = append(s.accepted, byte(s.next))
	s.next = s.buffer.advance()
	return true
}

// acceptDigits passes a run of decimal digits, and reports whether there were any.
func (s *scanner) acceptDigits() bool {
	some := false
	for s.accept("0123456789") {
		some = true
	}
	return some
}

func (s *scanner) outcome(ok bool) state { return failBit.when(!ok) | eofBit.when(s.next == eof) }

// integer reads a number. One that is out of range gives the nearest that is not, and fails.
func (s *scanner) integer(t integerType, flags uint64) (uint64, state) {
	negative := s.next == '-'
	s.accept("+-")
	base := uint64(10)
	switch flags & baseField {
	case flagOct:
		base = 8
	case flagHex:
		base = 16
	}
	guessesBase := flags&baseField == 0
	some := s.accept("0")
	if some && (base == 16 || guessesBase) && s.accept("xX") {
		base = 16
		some = false
	} else if some && guessesBase {
		base = 8
	}

	var magnitude uint64
	overflows := false
	for ; s.next != eof; s.next = s.buffer.advance() {
		digit := uint64(strings.IndexByte("0123456789abcdef", toLower(byte(s.next))))
		if digit >= base {
			break
		}
		high, low := bits.Mul64(magnitude, base)
		magnitude = low + digit
		overflows = overflows || high != 0 || magnitude < low
		some = true
	}

	limit := t.mask()
	if t.signed {
		limit = limit>>1 + truth(negative)
	}
	switch {
	case overflows || magnitude > limit:
		return limit, s.outcome(false)
	case negative:
		return -magnitude, s.outcome(some)
	}
	return magnitude, s.outcome(some)
}

func (s *scanner) float(f softfloat.Format) (softfloat.Bits, state) {
	s.accept("+-")
	some := s.acceptDigits()
	if s.accept(".") {
		some = s.acceptDigits() || some
	}
	if some && s.accept("eE") {
		s.accept("+-")
		s.acceptDigits()
	}
	v, used := s.buffer.system.ParseFloat(s.accepted, f)
	switch {
	case !some || used < len(s.accepted):
		return softfloat.Bits{}, s.outcome(false)
	case f.Classify(v) == softfloat.Infinite:
		return f.NextAfter(v, softfloat.Bits{}), s.outcome(false)
	}
	return v, s.outcome(true)
}

func (s *scanner) boolean(flags uint64) (bool, state) {
	if flags&flagBoolalpha == 0 {
		n, bits := s.integer(integerType{size: 8, signed: true}, flags)
		return n != 0, bits | failBit.when(n > 1)
	}
	value := s.next == 't'
	word := fmt.Sprint(value)
	for i := range len(word) - 1 {
		if !s.accept(word[i : i+1]) {
			return false, s.outcome(false)
		}
	}
	if s.next != 'e' {
		return false, s.outcome(false)
	}
	s.buffer.take() // and no look ahead, since the word is whole
	return value, good
}

func defNumberInput(t table) {
	// extractor defines the functions that read a type. Its body stores the value at dst.
	extractor := func(name string, run func(s ios, in *scanner, dst uint64) state) {
		t.onStream(fmt.Sprintf("istream::operator>>(%s&); istream::_M_extract<%[1]s>(%[1]s&)", name), func(s ios, c *call) {
			s.extract(func(b streambuf) state { return run(s, newScanner(b), c.arg[1]) })
		})
	}
	for _, integer := range integerTypes {
		extractor(integer.name, func(s ios, in *scanner, dst uint64) state {
			n, bits := in.integer(integer, s.flags())
			s.store(dst, integer.size, n)
			return bits
		})
	}
	extractor("void*", func(s ios, in *scanner, dst uint64) state {
		n, bits := in.integer(integerType{size: 8}, flagHex)
		s.setWords(dst, n)
		return bits
	})
	extractor("bool", func(s ios, in *scanner, dst uint64) state {
		value, bits := in.boolean(s.flags())
		s.store(dst, 1, truth(value))
		return bits
	})
	for _, name := range floatTypes {
		extractor(name, func(s ios, in *scanner, dst uint64) state {
			f := s.floatFormat(name)
			size := uint64(f.Width() / 8)
			v, bits := in.float(f)
			s.store(dst, min(size, 8), v.Lo)
			if size > 8 {
				s.store(dst+8, size-8, v.Hi)
			}
			return bits
		})
	}
}

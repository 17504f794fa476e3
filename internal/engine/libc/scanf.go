package libc

import (
	"slices"
	"strings"
)

func defScanf(t table) {
	t.variadic("scanf __isoc23_scanf", "vscanf __isoc23_vscanf", "i:p", func(l *Lib, a []Value, args *arguments) Value {
		return l.scanf(&source{l: l, stream: l.standard(0)}, a[0], args)
	})
	t.variadic("fscanf __isoc23_fscanf", "vfscanf __isoc23_vfscanf", "i:pp", func(l *Lib, a []Value, args *arguments) Value {
		return l.scanf(&source{l: l, stream: l.stream(a[0])}, a[1], args)
	})
	t.variadic("sscanf __isoc23_sscanf", "vsscanf __isoc23_vsscanf", "i:pp", func(l *Lib, a []Value, args *arguments) Value {
		return l.scanf(&source{l: l, at: a[0].Lo, limit: unlimited}, a[1], args)
	})
}

// source is the input of scanf: a stream, or the string at an address.
type source struct {
	l         *Lib
	stream    *stream
	at, limit uint64
	consumed  uint64
	sized     bool // scanf_s: a size follows the pointer of each string

	field []byte // what the current conversion has taken
	width int    // how much more it may take
}

func (in *source) get() int {
	c := eof
	if in.stream != nil {
		c = in.l.getc(in.stream)
	} else if in.consumed < in.limit {
		if b := in.l.m.Read(in.at+in.consumed, 1)[0]; b != 0 {
			c = int(b)
		}
	}
	if c != eof {
		in.consumed++
	}
	return c
}

func (in *source) unget(c int) {
	if c == eof {
		return
	}
	in.consumed--
	if in.stream != nil {
		in.l.ungetc(in.stream, c)
	}
}

func (in *source) peek() int {
	c := in.get()
	in.unget(c)
	return c
}

func (in *source) skipSpace() {
	c := in.get()
	for c != eof && isSpace(byte(c)) {
		c = in.get()
	}
	in.unget(c)
}

// take adds the next character to the field, if it is wanted and there is room.
func (in *source) take(wanted func(byte) bool) bool {
	if in.width == 0 {
		return false
	}
	c := in.get()
	if c == eof || !wanted(byte(c)) {
		in.unget(c)
		return false
	}
	in.field, in.width = append(in.field, byte(c)), in.width-1
	return true
}

// takeOne takes one of the given characters, in either case.
func (in *source) takeOne(set string) bool {
	return in.take(func(c byte) bool { return strings.IndexByte(set, toLower(c)) >= 0 })
}

// takeAll takes a run of characters, and reports whether there were any.
func (in *source) takeAll(wanted func(byte) bool) (some bool) {
	for in.take(wanted) {
		some = true
	}
	return some
}

// takeWord takes the given letters. As in glibc, one that does not match is lost.
func (in *source) takeWord(letters string) bool {
	for _, letter := range []byte(letters) {
		if !in.take(func(byte) bool { return true }) || toLower(in.field[len(in.field)-1]) != letter {
			return false
		}
	}
	return true
}

// scanDirective is one conversion of scanf.
type scanDirective struct {
	position, width    int
	suppress, allocate bool
	modifier           string
	verb               byte
	set                *[256]bool // for %[
}

// scanDirective reads the conversion after a percent sign. A malformed one has no verb.
func (c *cursor) scanDirective(os OS) scanDirective {
	d := scanDirective{position: c.position()}
	d.suppress = c.accept('*')
	c.accept('\'')
	d.width = c.number()
	d.allocate = c.accept('m')
	d.modifier = c.modifier(os)
	d.verb = c.peek()
	c.i++
	if d.verb == '[' {
		d.set = c.scanSet()
		if d.set == nil {
			d.verb = 0
		}
	}
	return d
}

func (c *cursor) scanSet() *[256]bool {
	negate := c.accept('^')
	set := new([256]bool)
	for start := c.i; c.i == start || !c.accept(']'); c.i++ {
		b := c.peek()
		switch {
		case b == 0:
			return nil
		case b == '-' && c.i > start && c.i+1 < len(c.s) && c.s[c.i+1] != ']' && c.s[c.i-1] <= c.s[c.i+1]:
			for member := c.s[c.i-1]; member < c.s[c.i+1]; member++ {
				set[member] = true
			}
		default:
			set[b] = true
		}
	}
	for i := range set {
		set[i] = set[i] != negate
	}
	return set
}

func (l *Lib) scanf(in *source, format Value, args *arguments) Value {
	c := cursor{s: slices.Clone(l.str(format.Lo))}
	var pointers []uint64
	assigned := 0
	for c.i < len(c.s) {
		start, d := c.i, scanDirective{verb: '%'}
		literal := c.peek()
		c.i++
		if isSpace(literal) {
			in.skipSpace()
			continue
		}
		if literal == '%' {
			d = c.scanDirective(l.target.OS)
			if d.verb == 0 {
				break
			}
			if d.verb != 'c' && d.verb != '[' && d.verb != 'n' {
				in.skipSpace()
			}
		}
		if d.verb != 'n' && in.peek() == eof {
			return orEOF(assigned > 0, signed(assigned))
		}
		if d.verb == '%' {
			if in.peek() != int(literal) {
				break
			}
			in.get()
			continue
		}
		var p uint64
		if !d.suppress {
			args.reader = c.s[start:c.i]
			if d.position == 0 {
				d.position = len(pointers) + 1
			}
			for len(pointers) < d.position {
				pointers = append(pointers, args.next(Ptr).Lo)
			}
			p = pointers[d.position-1]
			if in.sized && strings.IndexByte("cs[", d.verb) >= 0 {
				args.next(I32)
			}
		}
		if !l.scanField(in, &d, p) {
			break
		}
		if !d.suppress && d.verb != 'n' {
			assigned++
		}
	}
	return signed(assigned)
}

// scanField reads one field and stores it at p. It reports whether the input matched.
func (l *Lib) scanField(in *source, d *scanDirective, p uint64) bool {
	in.field, in.width = in.field[:0], maxField
	if d.width > 0 || d.verb == 'c' {
		in.width = min(max(d.width, 1), maxField)
	}
	var v Value
	size, ok := l.target.intSize(d.modifier), true
	switch d.verb {
	case 'n':
		v = word(in.consumed)
	case 'c', 's', '[':
		wanted := func(c byte) bool { return d.verb == 'c' || d.verb == 's' && !isSpace(c) || d.set != nil && d.set[c] }
		if !in.takeAll(wanted) {
			return false
		}
		if !d.suppress && !d.allocate && in.stream == nil {
			l.separate(region{p, length(in.field)}, region{in.at, in.consumed})
		}
		return d.suppress || l.storeField(in.field, d, p)
	case 'd', 'u', 'i', 'o', 'x', 'X':
		v, ok = l.scanInteger(in, d.verb, size)
	case 'p':
		size = l.target.PointerSize()
		if in.takeOne("(") {
			ok = in.takeWord("nil)")
		} else {
			v, ok = l.scanInteger(in, 'x', size)
		}
	case 'a', 'A', 'e', 'E', 'f', 'F', 'g', 'G':
		k := F32
		if d.modifier == "l" {
			k = F64
		} else if size == 8 {
			k = l.target.LongDouble
		}
		v, ok = l.scanFloat(in, k)
		size = k.size()
	default:
		return false
	}
	if ok && !d.suppress {
		l.storeValue(p, size, v)
	}
	return ok
}

func (l *Lib) storeField(field []byte, d *scanDirective, p uint64) bool {
	if d.verb != 'c' {
		field = append(field, 0)
	}
	if d.modifier == "l" {
		field = l.widen(field)
	}
	if d.allocate {
		block := l.malloc(length(field))
		l.storePointer(p, block)
		if block == 0 {
			return false
		}
		p = block
	}
	copy(l.m.Write(p, length(field)), field)
	return true
}

func (l *Lib) scanInteger(in *source, verb byte, size uint64) (Value, bool) {
	base := 10
	switch verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	in.takeOne("+-")
	zero := in.takeOne("0")
	if zero && (verb == 'i' || base == 16) && in.takeOne("x") {
		base = 16
	} else if zero && verb == 'i' {
		base = 8
	}
	if !in.takeAll(func(c byte) bool { return digitValue(c) < base }) && !zero {
		return Value{}, false
	}
	n, _, outOfRange := parseInteger(in.field, integerSyntax{base: base, signed: verb == 'd' || verb == 'i', size: max(size, l.target.long().size())})
	if outOfRange {
		l.setErrno(erange)
	}
	return word(n), true
}

func (l *Lib) scanFloat(in *source, k Kind) (Value, bool) {
	in.takeOne("+-")
	var ok bool
	switch {
	case in.takeOne("n"):
		ok = in.takeWord("an")
	case in.takeOne("i"):
		ok = in.takeWord("nf") && (!in.takeOne("i") || in.takeWord("nity"))
	default:
		ok = in.takeNumber()
	}
	if !ok {
		return Value{}, false
	}
	v, used, outOfRange := parseFloat(in.field, k.format())
	if outOfRange {
		l.setErrno(erange)
	}
	return v, used > 0
}

// takeNumber takes what could begin a finite number. As in glibc, "1e+" is taken whole and counts as 1.
func (in *source) takeNumber() bool {
	digit, mark := isDigit, "e"
	digits := in.takeOne("0")
	if digits && in.width > 1 && in.takeOne("x") {
		digit = isHex
		mark = "p"
		digits = false
	}
	digits = in.takeAll(digit) || digits
	point := in.takeOne(".")
	if point {
		digits = in.takeAll(digit) || digits
	}
	if digits && in.takeOne(mark) {
		in.takeOne("+-")
		in.takeAll(isDigit)
	}
	return digits || point
}

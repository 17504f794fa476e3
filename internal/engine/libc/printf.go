package libc

import (
	"bytes"
	"math"
	"strconv"
)

// maxField bounds a width or precision, one call's text, and one line of input.
const maxField = 1 << 26

func defPrintf(t table) {
	t.variadic("printf", "vprintf", "i:p", func(l *Lib, a []Value, args *arguments) Value {
		return l.fprintf(l.standard(1), a[0], args)
	})
	t.variadic("fprintf", "vfprintf", "i:pp", func(l *Lib, a []Value, args *arguments) Value {
		return l.fprintf(l.stream(a[0]), a[1], args)
	})
	t.variadic("dprintf", "vdprintf", "i:ip", func(l *Lib, a []Value, args *arguments) Value {
		scratch := l.static("the FILE of dprintf", fileSize, nil)
		return l.fprintf(&stream{addr: scratch, fd: asInt(a[0]), writable: true, mode: unbuffered}, a[1], args)
	})
	t.variadic("sprintf", "vsprintf", "i:pp", func(l *Lib, a []Value, args *arguments) Value {
		return l.snprintf(a[0].Lo, unlimited, a[1], args)
	})
	t.variadic("snprintf", "vsnprintf", "i:pzp", func(l *Lib, a []Value, args *arguments) Value {
		return l.snprintf(a[0].Lo, a[1].Lo, a[2], args)
	})
	t.variadic("asprintf", "vasprintf", "i:pp", func(l *Lib, a []Value, args *arguments) Value {
		text, ok := l.format(a[1], args)
		if !ok {
			return signed(-1)
		}
		p := l.malloc(length(text) + 1)
		if p == 0 {
			return signed(-1)
		}
		l.putString(p, text)
		l.storePointer(a[0].Lo, p)
		return signed(len(text))
	})
}

func (l *Lib) fprintf(s *stream, format Value, args *arguments) Value {
	text, ok := l.format(format, args)
	return orEOF(l.put(s, text) && ok, signed(len(text)))
}

func (l *Lib) snprintf(p, size uint64, format Value, args *arguments) Value {
	text, ok := l.format(format, args)
	if size > 0 {
		l.putString(p, text[:min(length(text), size-1)])
		l.separate(region{p, min(length(text)+1, size)}, l.formatted...)
	}
	return orEOF(ok, signed(len(text)))
}

// directive is one conversion of printf, such as %-8.3ld.
type directive struct {
	text                         []byte
	left, plus, space, alt, zero bool
	width, precision             int // a precision of -1 is none
	modifier                     string
	verb                         byte
	// These number the arguments of the value, the width and the precision, from 1.
	// Zero means the next argument, and -1 that none is read.
	valueArg, widthArg, precisionArg int
}

// cursor walks a format.
type cursor struct {
	s []byte
	i int
}

func (c *cursor) peek() byte {
	if c.i < len(c.s) {
		return c.s[c.i]
	}
	return 0
}

func (c *cursor) accept(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.i++
	return true
}

func (c *cursor) number() int {
	n := 0
	for ; isDigit(c.peek()); c.i++ {
		n = min(n*10+int(c.peek()-'0'), math.MaxInt32)
	}
	return n
}

// position reads "N$", or returns 0.
func (c *cursor) position() int {
	start := c.i
	if n := c.number(); n > 0 && c.accept('$') {
		return n
	}
	c.i = start
	return 0
}

// modifier reads a length modifier. Only Windows has those that begin with I.
func (c *cursor) modifier(os OS) string {
	switch c.peek() {
	case 'h', 'l', 'L', 'q', 'j', 'z', 'Z', 't', 'I':
	default:
		return ""
	}
	for _, m := range [...]string{"hh", "ll", "h", "l", "L", "q", "j", "z", "Z", "t", "I64", "I32", "I"} {
		if bytes.HasPrefix(c.s[c.i:], []byte(m)) && (m[0] != 'I' || os == Windows) {
			c.i += len(m)
			return m
		}
	}
	return ""
}

// intSize returns the size of the integer that a length modifier names.
func (t Target) intSize(modifier string) uint64 {
	switch modifier {
	case "hh":
		return 1
	case "h":
		return 2
	case "", "I32":
		return 4
	case "l":
		return t.long().size()
	case "z", "Z", "t", "I":
		return t.PointerSize()
	}
	return 8
}

// directive reads the conversion that begins at the cursor's percent sign.
func (c *cursor) directive(os OS) directive {
	start := c.i
	c.i++
	d := directive{precision: -1, widthArg: -1, precisionArg: -1, valueArg: c.position()}
	for d.setFlag(c.peek()) {
		c.i++
	}
	if c.accept('*') {
		d.widthArg = c.position()
	} else {
		d.width = c.number()
	}
	if c.accept('.') {
		if c.accept('*') {
			d.precisionArg = c.position()
		} else {
			d.precision = c.number()
		}
	}
	d.modifier = c.modifier(os)
	d.verb = c.peek()
	if d.verb != 0 {
		c.i++
	}
	if d.verb == 'C' || d.verb == 'S' {
		d.verb, d.modifier = toLower(d.verb), "l"
	}
	d.text = c.s[start:c.i]
	return d
}

// setFlag reports whether a character is a flag.
func (d *directive) setFlag(flag byte) bool {
	switch flag {
	case '-':
		d.left = true
	case '+':
		d.plus = true
	case ' ':
		d.space = true
	case '#':
		d.alt = true
	case '0':
		d.zero = true
	case '\'': // the C locale does not group digits
	default:
		return false
	}
	return true
}

// kind returns the kind of the argument that the directive prints.
func (d *directive) kind(t Target) Kind {
	switch d.verb {
	case 'd', 'i', 'u', 'o', 'x', 'X', 'b', 'B':
		if t.intSize(d.modifier) == 8 {
			return I64
		}
		return I32
	case 'c':
		return I32
	case 's', 'p', 'n':
		return Ptr
	case 'e', 'E', 'f', 'F', 'g', 'G', 'a', 'A':
		if d.modifier == "L" || d.modifier == "ll" || d.modifier == "q" {
			return t.LongDouble
		}
		return F64
	}
	return Void
}

// numbered fetches every argument of a format that refers to them by number.
func (l *Lib) numbered(format []byte, args *arguments) []Value {
	type use struct {
		kind Kind
		text []byte
	}
	uses := map[int]use{}
	for c := (cursor{s: format}); c.i < len(format); {
		if c.peek() != '%' {
			c.i++
			continue
		}
		d := c.directive(l.target.OS)
		uses[d.widthArg] = use{I32, d.text}
		uses[d.precisionArg] = use{I32, d.text}
		if k := d.kind(l.target); k != Void {
			uses[d.valueArg] = use{k, d.text}
		}
	}
	var values []Value
	for u, ok := uses[1]; ok; u, ok = uses[len(values)+1] {
		args.reader = u.text
		values = append(values, args.next(u.kind))
	}
	return values
}

// format does the work of printf. The text is good until the next call. After an error, which
// sets errno, it is what came before.
func (l *Lib) format(format Value, args *arguments) (text []byte, ok bool) {
	l.pattern = append(l.pattern[:0], l.str(format.Lo)...)
	c := cursor{s: l.pattern}
	l.formatted = append(l.formatted[:0], region{format.Lo, length(c.s) + 1})
	out := l.scratch[:0]
	var byNumber []Value
	fetch := func(n int, k Kind) Value {
		if n == 0 && byNumber == nil {
			return args.next(k)
		}
		if byNumber == nil {
			byNumber = l.numbered(c.s, args)
		}
		if n == 0 || n > len(byNumber) {
			panic(fault(BadCall, "%s: a format that numbers its arguments must number them all, and skip none: %q", l.name(), c.s))
		}
		return byNumber[n-1]
	}
	for ok = true; ok; {
		plain := bytes.IndexByte(c.s[c.i:], '%')
		if plain < 0 {
			out = append(out, c.s[c.i:]...)
			break
		}
		out = append(out, c.s[c.i:c.i+plain]...)
		c.i += plain
		d := c.directive(l.target.OS)
		args.reader = d.text
		if d.widthArg >= 0 {
			w := asInt(fetch(d.widthArg, I32))
			d.width, d.left = max(w, -w), d.left || w < 0
		}
		if d.precisionArg >= 0 {
			d.precision = max(-1, asInt(fetch(d.precisionArg, I32)))
		}
		if d.width > maxField || d.precision > maxField && d.verb != 's' || len(out) > maxField {
			panic(fault(OutputLimit, "%s cannot format more than %d bytes in one call", l.name(), maxField))
		}
		var v Value
		if k := d.kind(l.target); k != Void {
			v = fetch(d.valueArg, k)
		}
		out, ok = l.convert(out, &d, v)
	}
	l.scratch = out
	return out, ok
}

// convert appends one conversion.
func (l *Lib) convert(out []byte, d *directive, v Value) ([]byte, bool) {
	switch d.verb {
	case 'd', 'i':
		n := extend(v.Lo, l.target.intSize(d.modifier))
		if n < 0 {
			return d.integer(out, "-", uint64(-n)), true
		}
		return d.integer(out, d.sign(false), uint64(n)), true
	case 'u', 'o', 'x', 'X', 'b', 'B':
		return d.integer(out, "", v.Lo&(1<<(8*l.target.intSize(d.modifier))-1)), true
	case 'p':
		if v.Lo == 0 {
			return d.pad(out, "", 0, []byte("(nil)")), true
		}
		d.verb, d.alt = 'x', true
		return d.integer(out, d.sign(false), v.Lo), true
	case 'c', 's', 'm':
		s, ok := l.characters(d, v)
		if !ok {
			l.setErrno(eilseq)
			return out, false
		}
		return d.pad(out, "", 0, s), true
	case 'n':
		l.store(v.Lo, l.target.intSize(d.modifier), length(out))
		return out, true
	case 'e', 'E', 'f', 'F', 'g', 'G', 'a', 'A':
		return d.float(out, d.kind(l.target).format(), v), true
	case '%':
		return append(out, '%'), true
	case 0:
		l.setErrno(einval)
		return out, false
	}
	return append(out, d.text...), true
}

// characters returns the text of %c, %s or %m. Wide characters outside ASCII are an error, as in the C locale.
func (l *Lib) characters(d *directive, v Value) ([]byte, bool) {
	limit := uint64(d.precision) // unlimited if there is none
	switch {
	case d.verb == 'c':
		return []byte{byte(v.Lo)}, d.modifier != "l" || v.Lo < 128
	case d.verb == 'm':
		s := []byte(l.errno().String())
		return s[:min(length(s), limit)], true
	case v.Lo == 0 && limit < 6:
		return nil, true
	case v.Lo == 0:
		return []byte("(null)"), true
	case d.modifier == "l":
		return narrow(l.wide(v.Lo, limit))
	}
	s := l.strn(v.Lo, limit)
	l.formatted = append(l.formatted, region{v.Lo, min(length(s)+1, limit)})
	return s, true
}

func (d *directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.plus:
		return "+"
	case d.space:
		return " "
	}
	return ""
}

func repeat(out []byte, b byte, n int) []byte {
	for range n {
		out = append(out, b)
	}
	return out
}

// pad appends a prefix, some zeros and a body, within the width.
func (d *directive) pad(out []byte, prefix string, zeros int, body []byte) []byte {
	gap := d.width - len(prefix) - zeros - len(body)
	if !d.left {
		out, gap = repeat(out, ' ', gap), 0
	}
	out = append(repeat(append(out, prefix...), '0', zeros), body...)
	return repeat(out, ' ', gap)
}

// zeros returns how many zeros the 0 flag puts before a number of n characters.
func (d *directive) zeros(n int) int {
	if !d.zero || d.left {
		return 0
	}
	return max(0, d.width-n)
}

func (d *directive) integer(out []byte, prefix string, n uint64) []byte {
	base := 10
	switch d.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	case 'b', 'B':
		base = 2
	}
	var buf [64]byte
	digits := buf[:0]
	if n != 0 || d.precision != 0 {
		digits = strconv.AppendUint(digits, n, base)
	}
	if d.verb == 'X' {
		upper(digits)
	}
	if d.alt && n != 0 && (base == 16 || base == 2) {
		prefix += "0" + string(d.verb)
	}
	zeros := max(0, d.precision-len(digits))
	if d.precision < 0 {
		zeros = d.zeros(len(prefix) + len(digits))
	}
	if d.alt && base == 8 && (n != 0 || len(digits) == 0) {
		zeros = max(zeros, 1)
	}
	return d.pad(out, prefix, zeros, digits)
}

func upper(b []byte) {
	for i, c := range b {
		b[i] = toUpper(c)
	}
}

package libc

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"irlab/internal/sem/softfloat"
)

func defNumbers(t table) {
	for _, f := range []struct {
		name, result string
		signed       bool
	}{
		{"strtol", "l", true}, {"strtoll", "z", true}, {"strtoimax", "z", true}, {"_strtoi64", "z", true},
		{"strtoul", "l", false}, {"strtoull", "z", false}, {"strtoumax", "z", false}, {"_strtoui64", "z", false},
	} {
		for prefix, binary := range map[string]bool{"": false, "__isoc23_": true} {
			t.def(prefix+f.name, f.result+":ppi", func(l *Lib, a []Value) Value {
				return l.strtol(a[0].Lo, a[1].Lo, integerSyntax{asInt(a[2]), f.signed, binary, l.calling.fn.Result.size()})
			})
		}
	}
	atoi := func(l *Lib, a []Value) Value {
		return l.strtol(a[0].Lo, 0, integerSyntax{base: 10, signed: true, size: 8})
	}
	t.def("atoi", "i:p", atoi)
	t.def("atol", "l:p", atoi)
	t.def("atoll _atoi64", "z:p", atoi)
	strtod := func(l *Lib, a []Value) Value { return l.strtod(a[0].Lo, a[1].Lo, l.calling.fn.Result) }
	t.def("strtof", "f:pp", strtod)
	t.def("strtod", "d:pp", strtod)
	t.def("strtold", "e:pp", strtod)
	t.def("atof", "d:p", func(l *Lib, a []Value) Value { return l.strtod(a[0].Lo, 0, F64) })
}

// parsed finishes a conversion that used some bytes of the string at p. They are read only now,
// with the one that ended the number, so that parsing many numbers from a long string stays linear.
func (l *Lib) parsed(p, endAt uint64, used int, outOfRange bool) {
	l.m.Read(p, uint64(used)+1)
	if endAt != 0 {
		l.storePointer(endAt, p+uint64(used))
	}
	if outOfRange {
		l.setErrno(erange)
	}
}

func (l *Lib) strtol(p, endAt uint64, syntax integerSyntax) Value {
	if syntax.base < 0 || syntax.base == 1 || syntax.base > 36 {
		l.setErrno(einval)
		return Value{}
	}
	n, used, outOfRange := parseInteger(l.m.Span(p), syntax)
	l.parsed(p, endAt, used, outOfRange)
	return word(n)
}

func (l *Lib) strtod(p, endAt uint64, k Kind) Value {
	v, used, outOfRange := parseFloat(l.m.Span(p), k.format())
	l.parsed(p, endAt, used, outOfRange)
	return v
}

// digitValue returns 36 for what is no digit in any base.
func digitValue(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case isAlpha(c):
		return int(toLower(c)-'a') + 10
	}
	return 36
}

// sign skips a sign, and reports whether it was a minus.
func (c *cursor) sign() bool { return !c.accept('+') && c.accept('-') }

func (c *cursor) run(wanted func(byte) bool) []byte {
	start := c.i
	for wanted(c.peek()) {
		c.i++
	}
	return c.s[start:c.i]
}

// word skips the given lower-case text, in either case.
func (c *cursor) word(w string) bool {
	if len(c.s)-c.i < len(w) || !bytes.EqualFold(c.s[c.i:c.i+len(w)], []byte(w)) {
		return false
	}
	c.i += len(w)
	return true
}

// prefix skips a prefix such as "0x", if a digit of the base follows.
func (c *cursor) prefix(w string, base int) bool {
	if after := *c; after.word(w) && digitValue(after.peek()) < base {
		*c = after
		return true
	}
	return false
}

type integerSyntax struct {
	base   int
	signed bool
	binary bool // C23's prefix 0b
	size   uint64
}

// parseInteger does strtol and strtoul.
func parseInteger(s []byte, syntax integerSyntax) (n uint64, used int, outOfRange bool) {
	c, base := cursor{s: s}, syntax.base
	c.run(isSpace)
	neg := c.sign()
	switch {
	case (base == 0 || base == 16) && c.prefix("0x", 16):
		base = 16
	case (base == 0 || base == 2) && syntax.binary && c.prefix("0b", 2):
		base = 2
	case base == 0 && c.peek() == '0':
		base = 8
	case base == 0:
		base = 10
	}
	first := c.i
	for digit := digitValue(c.peek()); digit < base; digit = digitValue(c.peek()) {
		hi, lo := bits.Mul64(n, uint64(base))
		n = lo + uint64(digit)
		outOfRange = outOfRange || hi != 0 || n < lo
		c.i++
	}
	if c.i == first {
		return 0, 0, false
	}
	limit := uint64(1)<<(8*syntax.size) - 1
	if syntax.signed {
		limit = limit>>1 + truth(neg).Lo
	}
	if outOfRange || n > limit {
		return limit, c.i, true
	}
	if neg {
		n = -n
	}
	return n, c.i, false
}

// parseFloat does strtod, correctly rounded.
func parseFloat(s []byte, f softfloat.Format) (v Value, used int, outOfRange bool) {
	c := cursor{s: s}
	c.run(isSpace)
	neg := c.sign()
	switch {
	case c.word("infinity") || c.word("inf"):
		v = f.Inf(false)
	case c.word("nan"):
		v = f.NaN(false)
		if after := c; after.accept('(') {
			tag := after.run(func(b byte) bool { return isAlnum(b) || b == '_' })
			if after.accept(')') {
				c, v = after, taggedNaN(f, tag)
			}
		}
	default:
		n, ok := c.numeral()
		if !ok {
			return Value{}, 0, false
		}
		v, outOfRange = n.round(f)
	}
	if neg {
		v = f.Neg(v)
	}
	return v, c.i, outOfRange
}

func taggedNaN(f softfloat.Format, tag []byte) Value {
	v := f.NaN(false)
	if payload, used, _ := parseInteger(tag, integerSyntax{size: 8}); used == len(tag) {
		v.Lo |= payload & (1<<(f.Precision()-2) - 1)
	}
	return v
}

// numeral is a number as written: digits times a power of ten or, if they are hexadecimal, of two.
type numeral struct {
	digits []byte // with no leading zero
	hex    bool
	exp    int
}

// maxDigits is more than the rounding of any format can depend on.
const maxDigits = 12000

func (c *cursor) numeral() (n numeral, ok bool) {
	digit := isDigit
	mark := "e"
	place := 1
	if probe := *c; probe.prefix("0x", 16) || probe.prefix("0x.", 16) {
		c.i += 2
		n.hex = true
		digit = isHex
		mark = "p"
		place = 4
	}
	n.digits = bytes.Clone(c.run(digit))
	if c.accept('.') {
		fraction := c.run(digit)
		n.digits, n.exp = append(n.digits, fraction...), -place*len(fraction)
	}
	if len(n.digits) == 0 {
		return n, false
	}
	if after := *c; after.word(mark) {
		if neg := after.sign(); isDigit(after.peek()) {
			n.exp += after.number() * (1 - 2*int(truth(neg).Lo))
			*c = after
		}
	}
	n.digits = bytes.TrimLeft(n.digits, "0")
	if surplus := len(n.digits) - maxDigits; surplus > 0 {
		if len(bytes.TrimRight(n.digits, "0")) > maxDigits {
			n.digits[maxDigits-1] = '1'
		}
		n.digits, n.exp = n.digits[:maxDigits], n.exp+place*surplus
	}
	return n, true
}

// round also reports an overflow, or an underflow that lost digits.
func (n numeral) round(f softfloat.Format) (v Value, outOfRange bool) {
	if len(n.digits) == 0 {
		return Value{}, false
	}
	if f == softfloat.Double && !n.hex && len(n.digits) < 100 {
		x, err := strconv.ParseFloat(string(n.digits)+"e"+strconv.Itoa(n.exp), 64)
		if err == nil && x > 0x1p-1022 {
			return word(math.Float64bits(x)), false
		}
	}
	base := 10
	radix := int64(10)
	exp := max(-maxDigits-6000, min(n.exp, 6000))
	if n.hex {
		base = 16
		radix = 2
		exp = max(-4*maxDigits-20000, min(n.exp, 20000))
	}
	num, _ := new(big.Int).SetString(string(n.digits), base)
	num.Mul(num, new(big.Int).Exp(big.NewInt(radix), big.NewInt(int64(max(exp, 0))), nil))
	den := new(big.Int).Exp(big.NewInt(radix), big.NewInt(int64(max(-exp, 0))), nil)
	v = f.FromRatio(false, num, den, 0)
	if f.Classify(v) == softfloat.Subnormal {
		got, _ := f.Big(v).Rat(nil)
		return v, got.Cmp(new(big.Rat).SetFrac(num, den)) != 0
	}
	return v, f.Classify(v) != softfloat.Normal
}

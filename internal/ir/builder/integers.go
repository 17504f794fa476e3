package builder

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"irlab/internal/ir"
)

// This file computes C++'s integer constant expressions, such as 1ULL << 40, as on x86-64 Linux.

// A cInt is an integer with its type in C++.
type cInt struct {
	n *big.Int
	cType
}

type cType struct {
	bits     int
	unsigned bool
}

var (
	cSigned32   = cType{32, false}
	cUnsigned32 = cType{32, true}
	cSigned64   = cType{64, false}
	cUnsigned64 = cType{64, true}
)

var integerTypes = map[string]cType{
	"char": {8, false}, "int8_t": {8, false}, "unsigned char": {8, true}, "uint8_t": {8, true},
	"short": {16, false}, "int16_t": {16, false}, "unsigned short": {16, true}, "uint16_t": {16, true},
	"int": cSigned32, "int32_t": cSigned32, "unsigned": cUnsigned32, "unsigned int": cUnsigned32, "uint32_t": cUnsigned32,
	"long": cSigned64, "long long": cSigned64, "int64_t": cSigned64, "intptr_t": cSigned64, "ptrdiff_t": cSigned64, "ssize_t": cSigned64,
	"unsigned long": cUnsigned64, "unsigned long long": cUnsigned64, "uint64_t": cUnsigned64, "uintptr_t": cUnsigned64, "size_t": cUnsigned64,
}

// integerType returns the type that words such as "const std::uint64_t" name.
func integerType(words string) (cType, bool) {
	var kept []string
	for word := range strings.FieldsSeq(words) {
		if word != "const" && word != "constexpr" && word != "static" {
			kept = append(kept, strings.TrimPrefix(word, "std::"))
		}
	}
	t, ok := integerTypes[strings.Join(kept, " ")]
	return t, ok
}

func (t cType) holds(n *big.Int) bool {
	if t.unsigned {
		return ir.FitsUnsigned(n, t.bits)
	}
	return ir.FitsSigned(n, t.bits)
}

// convert wraps n into the type, and promotes what is narrower than an int.
func (t cType) convert(n *big.Int) *cInt {
	bits := ir.NewBigInt(ir.Int(t.bits), n)
	value := bits.Signed()
	if t.unsigned {
		value = bits.Unsigned()
	}
	if t.bits < 32 {
		return &cInt{value, cSigned32}
	}
	return &cInt{value, t}
}

// String writes x so that it is read back with its type.
func (x *cInt) String() string {
	return x.n.String() + map[cType]string{cUnsigned32: "u", cSigned64: "l", cUnsigned64: "ul"}[x.cType]
}

// integerLiteral reads one number or character as C++ does, or returns nil. A decimal number may have
// a sign. One of more than 64 bits, which C++ has no type for, is left to be read as IR.
func integerLiteral(text string) *cInt {
	char, err := strconv.Unquote(strings.Replace(text, `'\0'`, `'\000'`, 1))
	if err == nil && text[0] == '\'' && len(char) == 1 {
		return &cInt{big.NewInt(int64(int8(char[0]))), cSigned32}
	}
	digits := strings.TrimRight(text, "uUlL")
	suffix := strings.ToLower(text[len(digits):])
	magnitude := strings.TrimPrefix(digits, "-")
	isDecimal := !strings.HasPrefix(magnitude, "0") || magnitude == "0"
	const longest = 80
	if magnitude == "" || magnitude[0] < '0' || magnitude[0] > '9' || len(digits) > longest ||
		magnitude != digits && (!isDecimal || strings.Contains(suffix, "u")) {
		return nil
	}
	n, ok := new(big.Int).SetString(strings.ReplaceAll(digits, "'", ""), 0)
	if !ok {
		return nil
	}
	for _, t := range []cType{cSigned32, cUnsigned32, cSigned64, cUnsigned64} {
		switch {
		case t.bits == 32 && strings.Contains(suffix, "l"):
		case !t.unsigned && strings.Contains(suffix, "u"):
		case t == cUnsigned32 && isDecimal && !strings.Contains(suffix, "u"):
		case t.holds(n):
			return &cInt{n, t}
		}
	}
	return nil
}

func integerTerm(x *cInt, at expr) term { return term{expr: at, kind: termLiteral, integer: x} }

// smallInteger is the term for a count or a set of flags.
func smallInteger(n uint64, at expr) term {
	return integerTerm(cUnsigned64.convert(new(big.Int).SetUint64(n)), at)
}

var limitName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(U?)(INT|LONG|LLONG|INT8|INT16|INT32|INT64)_(MIN|MAX)$`)
})

// limit returns the value of a macro such as INT32_MAX, or nil.
func limit(name string) *cInt {
	parts := limitName().FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	bits := map[string]int{"INT8": 8, "INT16": 16, "INT32": 32, "INT": 32, "INT64": 64, "LONG": 64, "LLONG": 64}[parts[2]]
	t := cType{bits, parts[1] == "U"}
	lowest := new(big.Int) // the highest is one less, wrapped around
	if !t.unsigned {
		lowest.SetBit(lowest, bits-1, 1)
	}
	if parts[3] == "MIN" {
		return t.convert(lowest)
	}
	return t.convert(lowest.Sub(lowest, big.NewInt(1)))
}

// integerExpression evaluates e if it has the form of one: a literal, a limit, a cast, or an operator.
func (b *Builder) integerExpression(e expr) (term, bool) {
	text := e.text()
	_, isPlain := parseInteger(text)
	if isPlain && b.inIR {
		return term{}, false
	}
	x := integerLiteral(text)
	if x == nil && strings.Contains(text, "_M") {
		x = limit(text)
	}
	if x != nil {
		return integerTerm(x, e), true
	}
	digits := strings.TrimLeft(text, "+-")
	if isPlain && len(digits) > 1 && digits[0] == '0' && strings.ContainsAny(digits, "89") && digits[1] <= '9' {
		refuse(e.errorf("in C++ a leading zero makes a number octal, and %s is not", text).WithHint("leave out the zero"))
	}
	_, _, isDecimal := parseDecimal(text)
	if isDecimal && !strings.HasPrefix(digits, "0") || isDecimal && strings.ContainsAny(text, ".eE") {
		return term{}, false
	}
	left, operator, right := b.splitAtOperator(e)
	if operator != "" {
		return integerTerm(applyOperator(operator, b.integerOperand(left, e), b.integerOperand(right, e), e), e), true
	}
	return b.unaryExpression(e)
}

func (b *Builder) integerOperand(e, whole expr) *cInt {
	if e.text() == "" || e.text()[0] == '%' || e.text()[0] == '@' {
		b.refuseExpression(whole)
	}
	defer func(was bool) { b.inIR = was }(b.inIR)
	b.inIR = false
	t := b.eval(e)
	if t.integer == nil {
		b.refuseExpression(whole)
	}
	return t.integer
}

var precedences = map[string]int{"|": 1, "^": 2, "&": 3, "<<": 4, ">>": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}

// splitAtOperator cuts e at the binary operator that is applied last. The operator is "" if there is none.
func (b *Builder) splitAtOperator(e expr) (left expr, operator string, right expr) {
	text := e.text()
	at := -1
	afterOperand := false
	for i, c := range e.outer() {
		candidate := string(rune(c))
		switch {
		case c <= ' ':
			continue
		case strings.HasPrefix(text[i:], "<<"), strings.HasPrefix(text[i:], ">>"):
			candidate = text[i : i+2]
		case strings.HasPrefix(text[i:], "->"), strings.HasPrefix(text[i:], "++"), c == '-' && i > 0 && b.isHyphen(e, i):
			candidate = ""
		}
		// A character in quotes is an operand too, though outer passes over it.
		follows := afterOperand || strings.HasSuffix(strings.TrimSpace(text[:i]), "'")
		if follows && precedences[candidate] > 0 && (operator == "" || precedences[candidate] <= precedences[operator]) {
			at, operator = i, candidate
		}
		afterOperand = ir.IsNameByte(c) && c != '-' || c == ')' && !endsCast(text[:i]) || c == ']'
	}
	if at < 0 {
		return e, "", e
	}
	return e.upTo(at), operator, e.from(at + len(operator))
}

// isHyphen reports whether the - at an offset of e is a part of a name, as in %loop-exit.
func (b *Builder) isHyphen(e expr, i int) bool {
	text := e.text()
	start := i
	for start > 0 && ir.IsNameByte(text[start-1]) && text[start-1] != '-' {
		start--
	}
	word := text[start:i]
	variable, _ := b.cursor.Handles.Get(word)
	hasSigil := start > 0 && (text[start-1] == '%' || text[start-1] == '@')
	return word != "" && (hasSigil || integerLiteral(word) == nil && variable.Literal == "" && limit(word) == nil)
}

// endsCast reports whether a ) after text would end a cast to an integer type.
func endsCast(text string) bool {
	open := strings.LastIndexByte(text, '(')
	_, isType := integerType(text[open+1:])
	return isType && !strings.HasSuffix(text[:max(open, 0)], "sizeof")
}

// unaryExpression evaluates a sign, a complement, a cast or a sizeof.
func (b *Builder) unaryExpression(e expr) (term, bool) {
	text := e.text()
	if text[0] == '~' || (text[0] == '-' || text[0] == '+') && !strings.HasPrefix(text, "++") {
		x := b.integerOperand(e.from(1), e)
		switch text[0] {
		case '~':
			x = x.convert(new(big.Int).Not(x.n))
		case '-':
			x = applyOperator("-", x.convert(new(big.Int)), x, e)
		}
		return integerTerm(x, e), true
	}
	inParens, rest, _ := strings.Cut(text[1:], ")")
	t, isCast := integerType(inParens)
	if text[0] == '(' && isCast && rest != "" {
		return integerTerm(t.convert(b.integerOperand(e.from(len(inParens)+2), e).n), e), true
	}
	head, inside, isCall := e.bracketed('(', ')')
	t, isCast = integerType(strings.TrimSuffix(strings.TrimPrefix(head.text(), "static_cast<"), ">"))
	switch {
	case isCall && isCast:
		return integerTerm(t.convert(b.integerOperand(inside, e).n), e), true
	case isCall && head.text() == "sizeof":
		return smallInteger(sizeOfCType(inside), e), true
	}
	return term{}, false
}

func sizeOfCType(e expr) uint64 {
	t, isInteger := integerType(e.text())
	switch {
	case isInteger:
		return uint64(t.bits / 8)
	case e.text() == "float":
		return 4
	case e.text() != "double" && !strings.HasSuffix(e.text(), "*"):
		refuse(e.errorf("irlab knows the sizes only of C's numbers and pointers").WithHint("for an IR type, use DL.getTypeAllocSize(TYPE)"))
	}
	return 8
}

// applyOperator computes x operator y, and refuses what is undefined behaviour in C++.
func applyOperator(operator string, x, y *cInt, at expr) *cInt {
	if operator == "<<" || operator == ">>" {
		return shift(operator, x, y, at)
	}
	// The usual arithmetic conversions: the wider type, or of two as wide the unsigned one.
	t := x.cType
	if y.bits > t.bits || y.bits == t.bits && y.unsigned {
		t = y.cType
	}
	left, right := t.convert(x.n).n, t.convert(y.n).n
	if right.Sign() == 0 && (operator == "/" || operator == "%") {
		refuse(at.errorf("this divides by zero"))
	}
	result := new(big.Int)
	map[string]func(x, y *big.Int) *big.Int{
		"+": result.Add, "-": result.Sub, "*": result.Mul, "/": result.Quo, "%": result.Rem, "&": result.And, "|": result.Or, "^": result.Xor,
	}[operator](left, right)
	if !t.unsigned && !t.holds(result) {
		refuse(at.errorf("this overflows a signed integer of %d bits, which is undefined in C++", t.bits).WithHint("put LL or ULL after a number"))
	}
	return t.convert(result)
}

func shift(operator string, x, count *cInt, at expr) *cInt {
	if count.n.Sign() < 0 || count.n.Cmp(big.NewInt(int64(x.bits))) >= 0 {
		refuse(at.errorf("shifting an integer of %d bits by %s is undefined in C++", x.bits, count.n).WithHint("for 64 bits, write as in 1ULL << 40"))
	}
	if operator == "<<" {
		return x.convert(new(big.Int).Lsh(x.n, uint(count.n.Uint64())))
	}
	return x.convert(new(big.Int).Rsh(x.n, uint(count.n.Uint64())))
}

// asWord passes an integer as LLVM's uint64_t argument, which shows in a type of more than 64 bits:
// it fills them with zeros unless it is said to be signed.
func asWord(t term, want *ir.Type, signed bool) term {
	if t.isBool() && want.Scalar() != ir.I1 {
		return smallInteger(map[bool]uint64{true: 1}[t.boolean()], t.expr)
	}
	if t.integer != nil && want.Scalar().Bits > 64 {
		t.integer = cType{64, !signed}.convert(t.integer.n)
	}
	return t
}

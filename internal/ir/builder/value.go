package builder

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// value turns a term into a value of type want or, if that is nil, of its own type. role says what
// the value is for, as in "the condition".
func (b *Builder) value(t term, want *ir.Type, role string) ir.Value {
	var v ir.Value
	switch {
	case want == ir.Label:
		return b.block(t)
	case t.kind == termValue:
		v = b.requireAtHand(t.expr, t.value)
	case t.kind == termName, t.kind == termType && t.isName() && b.lookup(t) != nil:
		v = b.resolve(t)
	case t.kind == termLiteral, t.kind == termList && want != nil && strings.HasSuffix(t.text(), "}"):
		return b.literal(t, want, role)
	case t.kind == termString:
		v = b.globalString(t.str, "")
	case t.kind == termAttribute:
		refuse(t.errorf("an attribute is not a value, and cannot be kept in a variable").WithHint("write it where it is added"))
	case t.kind == termNothing:
		refuse(t.errorf("this call gives no value"))
	case t.kind == termList:
		refuse(t.errorf("expected one value here, not a list"))
	default:
		refuse(t.errorf("expected a value here, but this is the type %s", t.typ))
	}
	if v.Type() == ir.Void {
		refuse(t.errorf("this instruction has no result to use or to name"))
	}
	if want != nil && v.Type() != want {
		err := t.errorf("%s must be %s, but %s is %s", role, want, asm.Operand(v), describe(v))
		err.Hint = conversion(v, want)
		refuse(err)
	}
	return v
}

func describe(v ir.Value) string {
	if v.Type() == ir.Label {
		return "a block"
	}
	return v.Type().String()
}

// pointer is value for an address, in any address space.
func (b *Builder) pointer(t term) ir.Value {
	if t.kind != termLiteral {
		v := b.value(t, nil, "")
		if v.Type().Scalar().IsPtr() {
			return v
		}
		t.kind, t.value = termValue, v
	}
	return b.value(t, ir.Ptr, "the address")
}

// typeOf returns the type that a term has of itself, which for a literal is nil.
func (b *Builder) typeOf(t term) *ir.Type {
	switch t.kind {
	case termLiteral, termList:
		return nil
	case termString:
		return ir.Ptr
	}
	return b.value(t, nil, "").Type()
}

// pair turns two terms into values of one type. If both are literals, that is fallback or, if that
// is nil, the type they have in C.
func (b *Builder) pair(left, right term, fallback *ir.Type) (x, y ir.Value) {
	want := b.typeOf(left)
	if want == nil {
		want = b.typeOf(right)
	}
	if want == nil {
		want = fallback
	}
	if want == nil {
		want = b.defaultType(left)
		if want == ir.I32 {
			want = b.defaultType(right)
		}
	}
	return b.value(left, want, "like the other operand, this"), b.value(right, want, "like the other operand, this")
}

// conversion returns the cure for a value that is not of the type wanted, or "".
func conversion(v ir.Value, want *ir.Type) string {
	have, ref := v.Type(), asm.Operand(v)
	cast := func(name string) string { return fmt.Sprintf("Create%s(%s, %s)", name, ref, want) }
	from, to := have.Scalar(), want.Scalar()
	switch {
	case have.IsPtr() && storedType(v) == want:
		return fmt.Sprintf("%s is the address; the value is CreateLoad(%s, %s)", ref, want, ref)
	case have.WithScalar(to) != want:
		return ""
	case to == ir.I1 && from.IsInt():
		return "compare it: CreateICmpNE(" + ref + ", 0)"
	case to == ir.I1 && from.IsFloat():
		return "compare it: CreateFCmpONE(" + ref + ", 0.0)"
	case to == ir.I1 && from.IsPtr():
		return "compare it: CreateIsNotNull(" + ref + ")"
	case from.IsInt() && to.IsPtr():
		return "an address comes from CreateAlloca, a global or CreateGEP; a number becomes one through " + cast("IntToPtr")
	}
	if op := castBetween(from, to); op == ir.OpSExt {
		return "convert it: " + cast("SExt") + " or " + cast("ZExt")
	} else if op != ir.OpInvalid {
		return "convert it: " + cast(op.Info().Builder)
	}
	return ""
}

// castBetween returns the cast that keeps a value, reading integers as signed, or OpInvalid.
func castBetween(from, to *ir.Type) ir.Opcode {
	pick := func(narrower, wider ir.Opcode) ir.Opcode {
		if to.Bits < from.Bits {
			return narrower
		}
		return wider
	}
	switch {
	case from.IsInt() && to.IsInt():
		return pick(ir.OpTrunc, ir.OpSExt)
	case from.IsFloat() && to.IsFloat():
		return pick(ir.OpFPTrunc, ir.OpFPExt)
	case from.IsInt() && to.IsFloat():
		return ir.OpSIToFP
	case from.IsFloat() && to.IsInt():
		return ir.OpFPToSI
	case from.IsPtr() && to.IsInt():
		return ir.OpPtrToInt
	case from.IsInt() && to.IsPtr():
		return ir.OpIntToPtr
	case from.IsPtr() && to.IsPtr():
		return ir.OpAddrSpaceCast
	}
	return ir.OpInvalid
}

// storedType returns the type that a pointer was made to hold, if its definition says, or nil.
func storedType(pointer ir.Value) *ir.Type {
	if g, ok := pointer.(*ir.Global); ok {
		return g.ValueType
	}
	switch in := ir.AsOperation(pointer); {
	case in == nil:
	case in.Op == ir.OpAlloca:
		return in.Elem
	case in.Op == ir.OpGEP && (in.Elem != ir.I8 || len(in.Operands()) != 2):
		return ir.IndexedType(in.Elem, in.Operands()[1:])
	}
	return nil
}

// parseInteger reads an integer or a character as C writes it.
func parseInteger(text string) (*big.Int, bool) {
	if char, err := strconv.Unquote(text); err == nil && text[0] == '\'' && len(char) == 1 {
		return big.NewInt(int64(char[0])), true
	}
	if digits := strings.TrimLeft(text, "+-"); len(digits) > 1 && digits[0] == '0' && digits[1] <= '9' {
		return new(big.Int).SetString(text, 10) // as in IR, a leading zero is no octal
	}
	return new(big.Int).SetString(strings.TrimRight(text, "uUlL"), 0)
}

// parseDecimal returns a decimal floating-point literal without C's suffix, and whether it had an f.
func parseDecimal(text string) (digits string, single, ok bool) {
	digits = text
	if !strings.HasSuffix(text, "inf") {
		digits = strings.TrimRight(text, "fFlL")
	}
	_, err := strconv.ParseFloat(digits, 64)
	ok = (err == nil || strings.Contains(err.Error(), "range")) && !strings.ContainsAny(digits, "xX")
	return digits, strings.ContainsAny(text[len(digits):], "fF"), ok
}

// defaultType returns the type of a literal that has no context: what it has in C.
func (b *Builder) defaultType(t term) *ir.Type {
	text := t.text()
	if t.integer != nil {
		return ir.Int(t.integer.bits)
	}
	if n, ok := parseInteger(text); ok {
		if n.IsInt64() && n.Int64() == int64(int32(n.Int64())) && !strings.ContainsAny(text[len(text)-1:], "lL") {
			return ir.I32
		}
		return ir.I64
	}
	switch _, single, ok := parseDecimal(text); {
	case ok && single:
		return ir.Float
	case ok:
		return ir.Double
	case t.isBool():
		return ir.I1
	case t.isNull(), strings.HasPrefix(text, "getelementptr"), strings.HasPrefix(text, "blockaddress"):
		return ir.Ptr
	}
	refuse(t.errorf("nothing here says what type this has").WithHint("put the type before it, as in `i32 %s`", text))
	return nil
}

// literal reads a constant of type want, which may be nil.
func (b *Builder) literal(t term, want *ir.Type, role string) ir.Value {
	if want == nil {
		want = b.defaultType(t)
	}
	text, scalar := t.text(), want.Scalar()
	n, isInteger := t.asInteger()
	digits, single, isDecimal := parseDecimal(text)
	if t.integer != nil && !isHexFloat(text) {
		digits, isDecimal = n.String(), true
	}
	if single && isDecimal {
		digits = rounded(digits, 32)
	}
	switch {
	case t.isNull() && scalar.IsPtr():
		return ir.Zero(want)
	case isInteger && scalar.IsInt():
		return splat(want, fitInteger(t, n, scalar))
	case isDecimal && scalar.IsFloat():
		c, err := asm.FloatConst(scalar, digits)
		if err != nil {
			refuse(t.errorf("%s is not a value of %s", text, scalar))
		}
		return splat(want, c)
	case isDecimal && !isInteger, isInteger && !scalar.IsFloat(), t.isBool() && scalar != ir.I1, t.isNull():
		refuse(t.errorf("%s must be %s, and %s cannot be", role, want, text))
	}
	v, end, err := asm.ParseValue(t.src, t.start, want, scope{b})
	check(err)
	if end < t.end {
		b.refuseExpression(t.expr)
	}
	return v
}

// isHexFloat reports whether text is how IR writes the bits of a double.
func isHexFloat(text string) bool {
	return strings.HasPrefix(text, "0x") && len(text) == len("0x3FF0000000000000")
}

// rounded returns every digit of the float or double that is nearest to a decimal number.
func rounded(digits string, bits int) string {
	const mostDigits = 770 // that a double can have
	x, _ := strconv.ParseFloat(digits, bits)
	return strconv.FormatFloat(x, 'e', mostDigits, 64)
}

// fitInteger accepts a number that t can hold, as signed or as unsigned.
func fitInteger(at term, n *big.Int, t *ir.Type) *ir.Const {
	c := ir.NewBigInt(t, n)
	if c.Signed().Cmp(n) != 0 && c.Unsigned().Cmp(n) != 0 {
		refuse(at.errorf("%s does not fit in %s", at.text(), t))
	}
	return c
}

// splat returns c or, if t is a vector type, c in every lane.
func splat(t *ir.Type, c *ir.Const) *ir.Const {
	if !t.IsVector() {
		return c
	}
	return &ir.Const{Kind: ir.ConstSplat, Typ: t, Elems: []ir.Value{c}}
}

// globalString adds a constant that holds text and a closing zero.
func (b *Builder) globalString(text, name string) *ir.Global {
	return b.globalBytes(text+"\x00", name, 0)
}

func (b *Builder) globalBytes(text, name string, addrSpace int) *ir.Global {
	if name == "" {
		name = ".str"
	}
	bytes := ir.NewString(text)
	g := ir.NewGlobal(b.module().FreshName(name), ir.GlobalProps{
		Linkage:  ir.Linkage{Keywords: ir.Attrs{{Name: "private"}, {Name: "unnamed_addr"}}, Align: 1, AddrSpace: addrSpace},
		Constant: true, ValueType: bytes.Typ, Init: bytes,
	})
	b.journal.AddSymbol(g)
	b.Defined = append(b.Defined, g)
	return g
}

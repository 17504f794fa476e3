package sil

import (
	"cmp"
	"math/big"
	"strings"

	"irlab/internal/ir"
)

// This file has the instructions that make and take apart values, and those that end a block.

func (b *builder) metatype(c *cursor, _ string) value {
	t := b.silType(c)
	if !strings.HasSuffix(t.name, ".Type") {
		c.last.failf("$%s is not a metatype", t)
	}
	return zero(t)
}

// integer reads a literal that must fit in an IR type, as a signed or an unsigned number.
func integer(c *cursor, t *ir.Type) *big.Int {
	negative := c.accept("-")
	word := c.expectKind(numberToken, "a number")
	digits, base := strings.ReplaceAll(word.text, "_", ""), 10
	if len(digits) > 1 && strings.ContainsRune("xob", rune(digits[1])) {
		base = 0
	}
	n, ok := new(big.Int).SetString(digits[:min(len(digits), 100)], base)
	if !ok {
		word.failf("%s is not an integer", word.text)
	}
	if negative {
		n.Neg(n)
	}
	if n.BitLen() > t.Bits || negative && new(big.Int).Not(n).BitLen() >= t.Bits {
		word.failf("%s does not fit in %d bits", word.text, t.Bits)
	}
	return n
}

func (b *builder) literalType(c *cursor, kind typeKind, what string) *typ {
	t := b.silType(c)
	if t.kind != kind {
		c.last.failf("$%s is not %s type", t, what)
	}
	c.expect(",")
	return t
}

func (b *builder) integerLiteral(c *cursor, _ string) value {
	t := b.literalType(c, intType, "an integer")
	return value{ir.NewBigInt(t.ir, integer(c, t.ir)), t}
}

// floatLiteral reads the number's bits, which is how SIL writes it.
func (b *builder) floatLiteral(c *cursor, _ string) value {
	t := b.literalType(c, floatType, "a floating-point")
	return value{ir.NewFloatBits(t.ir, ir.NewBigInt(ir.Int(t.ir.Bits), integer(c, t.ir)).Lo, 0), t}
}

func (b *builder) stringLiteral(c *cursor, _ string) value {
	if encoding := c.word(); encoding.text != "utf8" {
		encoding.outside("the encoding " + encoding.text)
	}
	return value{b.text(c.expectKind(stringToken, "a string").stringValue()), b.types["Builtin.RawPointer"]}
}

func (b *builder) requireMembers(members []value, want []*typ, of *typ) []ir.Value {
	if len(members) != len(want) {
		b.at.failf("$%s has %d members, not %d", of, len(want), len(members))
	}
	values := make([]ir.Value, len(members))
	for i, member := range members {
		requireType(b.at, member.typ, want[i])
		values[i] = member.ir
	}
	return values
}

func (b *builder) makeStruct(c *cursor, name string) value {
	at, t := c.peekAt(1), b.silType(c)
	members := b.operandList(c)
	if t.wraps != nil {
		b.requireMembers(members, []*typ{t.wraps}, t)
		return b.convert(name, members[0], t)
	}
	if t.kind != structType {
		at.outside("building a $" + t.name + " from its members")
	}
	var want []*typ
	for _, v := range t.decl.stored {
		want = append(want, v.typ)
	}
	return value{b.aggregate(name, t.ir, b.requireMembers(members, want, t)...), t}
}

func (b *builder) structExtract(c *cursor, name string) value {
	v := b.operand(c)
	member := b.memberName(c, v.typ)
	if v.typ.wraps != nil {
		return b.convert(name, v, v.typ.wraps)
	}
	if v.typ.kind != structType {
		member.outside("the inside of " + v.typ.name)
	}
	property := v.typ.decl.property(member)
	return value{b.extract(name, v.ir, property.field), property.typ}
}

func (b *builder) makeTuple(c *cursor, name string) value {
	var t *typ
	if c.at("$") {
		t = b.silType(c)
	}
	members := b.operandList(c)
	if t == nil {
		var parts []*typ
		for _, member := range members {
			parts = append(parts, member.typ)
		}
		t = tupleOf(parts...)
	}
	if t.kind != tupleType || len(t.name) > maxTypeName {
		b.at.failf("the type of this is not a tuple, or takes more than %d bytes to spell", maxTypeName)
	}
	return value{b.aggregate(name, t.ir, b.requireMembers(members, t.parts, t)...), t}
}

func (b *builder) tupleExtract(c *cursor, name string) value {
	v := b.operand(c)
	i := tupleIndex(c, v.typ)
	return value{b.extract(name, v.ir, i), v.typ.parts[i]}
}

// isSomeCase reads #Optional.some!enumelt.1 or #Optional.none!enumelt.
func isSomeCase(c *cursor) bool {
	c.expect("#")
	if enum := c.word(); !strings.HasSuffix(enum.text, "Optional") {
		enum.outside("an enum other than Optional")
	}
	c.expect(".")
	which := c.word()
	if which.text != "some" && which.text != "none" {
		which.failf("Optional has the cases some and none, not %s", which.text)
	}
	if c.accept("!") {
		c.expect("enumelt")
		if c.accept(".") {
			c.expectKind(numberToken, "a number")
		}
	}
	return which.text == "some"
}

func (b *builder) makeEnum(c *cursor, name string) value {
	t := b.literalType(c, optionalType, "an optional")
	if !isSomeCase(c) {
		return zero(t)
	}
	c.expect(",")
	at, payload := c.peek(), b.operand(c)
	requireType(at, payload.typ, t.elem)
	return value{b.some(name, payload).ir, t}
}

func (b *builder) enumData(c *cursor, name string) value {
	v := b.operandOfKind(c, optionalType, "an optional")
	c.expect(",")
	if !isSomeCase(c) {
		c.last.failf("the case none holds nothing")
	}
	return b.payload(name, v)
}

func (b *builder) br(c *cursor, _ string) value {
	b.op("", ir.OpBr, ir.Void, b.edge(c))
	return void()
}

func (b *builder) condition(c *cursor) ir.Value {
	at, v := c.peek(), b.operand(c)
	requireType(at, v.typ, b.types["Builtin.Int1"])
	return v.ir
}

func (b *builder) condBr(c *cursor, _ string) value {
	condition := b.condition(c)
	c.expect(",")
	yes := b.edge(c)
	c.expect(",")
	b.op("", ir.OpBr, ir.Void, condition, yes, b.edge(c))
	return void()
}

func (b *builder) switchEnum(c *cursor, _ string) value {
	v := b.operandOfKind(c, optionalType, "an optional")
	cases := map[bool]*silBlock{}
	var otherwise *silBlock
	for c.at(",") && (c.peekAt(1).text == "case" || c.peekAt(1).text == "default") {
		c.next()
		if c.next().text == "default" {
			otherwise = b.target(c)
			continue
		}
		isSome := isSomeCase(c)
		c.expect(":")
		cases[isSome] = b.target(c)
	}
	some := cmp.Or(cases[true], otherwise)
	none := cmp.Or(cases[false], otherwise)
	if some == nil || none == nil {
		b.at.failf("this switch needs the cases some and none, or a default")
	}
	var payload []value
	if len(some.params) > 0 {
		payload = []value{b.payload("payload", v)}
	}
	b.op("", ir.OpBr, ir.Void, b.isSome(v), b.pass(some, payload...), b.pass(none))
	return void()
}

func (b *builder) returnValue(c *cursor, _ string) value {
	at, v := c.peek(), b.operand(c)
	if b.isFragment && v.typ.isVoid() {
		v = zero(b.typ.elem)
	}
	requireType(at, v.typ, b.typ.elem)
	b.ret(v)
	return void()
}

func (b *builder) unreachable(*cursor, string) value {
	b.op("", ir.OpUnreachable, ir.Void)
	return void()
}

func (b *builder) condFail(c *cursor, _ string) value {
	b.trapIf(b.condition(c))
	return void()
}

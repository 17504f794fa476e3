package sil

import (
	"maps"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file lowers the little of Swift that bodies and initial values may have: straight-line code
// that assigns, calls, prints and returns.

// A place is what an expression stands for: a value, an address, or a property of an object that is
// reached through its accessors.
type place struct {
	value     // the value, or else the address or the object
	isAddress bool
	property  *variable
}

func (p place) valueType() *typ {
	switch {
	case p.property != nil:
		return p.property.typ
	case p.isAddress:
		return p.typ.elem
	}
	return p.typ
}

func (b *builder) read(p place) value {
	switch {
	case p.property != nil:
		return b.call(p.property.name.text, b.getter(p.property), p.value)
	case p.isAddress:
		return b.load("value", p.value)
	}
	return p.value
}

func (b *builder) write(p place, v value, at token) {
	switch {
	case p.property != nil:
		b.call("", b.setter(p.property, at), v, p.value)
	case p.isAddress:
		b.store(v, p.value)
	default:
		at.failf("this cannot be assigned to")
	}
}

func (b *builder) lowerSwiftBody(c cursor) {
	for !c.done() {
		if c.accept(";") {
			continue
		}
		b.at = c.peek()
		if b.block.Terminator() != nil {
			b.at.failf("this comes after the return")
		}
		line := c.line()
		b.statement(&line)
		if !line.done() {
			line.peek().outside("`" + line.peek().text + "` in a Swift body")
		}
	}
	if b.block.Terminator() == nil {
		if !b.typ.elem.isVoid() {
			b.at.failf("this function must return a value of type %s", b.typ.elem)
		}
		b.ret(void())
	}
}

func (b *builder) statement(c *cursor) {
	switch first := c.peek(); {
	case c.accept("return"):
		if c.done() && b.typ.elem.isVoid() {
			b.ret(void())
		} else {
			b.ret(b.expression(c, b.typ.elem))
		}
	case c.accept("let"):
		name := c.word()
		var t *typ
		if c.accept(":") {
			t = b.parseType(c)
		}
		c.expect("=")
		b.names[name.text] = b.expression(c, t)
		b.describe(name.text, b.names[name.text], 0)
	case c.accept("_"):
		c.expect("=")
		b.expression(c, nil)
	case slices.Contains([]string{"var", "if", "guard", "for", "while", "repeat", "switch", "do", "defer"}, first.text):
		first.outside("`" + first.text + "` in a Swift body")
	default:
		target := b.postfix(c, nil)
		switch sign := c.peek(); sign.text {
		case "=":
			c.next()
			b.write(target, b.expression(c, target.valueType()), first)
		case "+=", "-=", "*=":
			c.next()
			b.write(target, b.arithmetic(sign, b.read(target), b.expression(c, target.valueType())), first)
		}
	}
}

func (b *builder) wholeExpression(c cursor, want *typ) value {
	v := b.expression(&c, want)
	if !c.done() {
		c.peek().outside("`" + c.peek().text + "` in an expression")
	}
	return v
}

// expression reads a sum of products, or compares one. Unless want is nil, that is the type which it must have.
func (b *builder) expression(c *cursor, want *typ) value {
	defer c.nest()()
	at, hint := c.peek(), want
	if want != nil && want.kind == optionalType && !c.at("nil") {
		hint = want.elem
	}
	v := b.product(c, hint)
	for c.at("+") || c.at("-") {
		v = b.arithmetic(c.next(), v, b.product(c, v.typ))
	}
	if sign := c.peek(); c.accept("==") {
		v = b.equal(sign, v, b.product(c, v.typ))
	}
	if want == nil {
		return v
	}
	if v.typ.kind == pointerType && hint.name == "UnsafeRawPointer" { // any pointer converts to that
		v.typ = hint
	}
	if want.kind == optionalType && v.typ.name == want.elem.name {
		return b.some("some", v)
	}
	if v.typ.name != want.name {
		at.failf("expected a value of type %s, but this has type %s", want, v.typ)
	}
	return v
}

func (b *builder) product(c *cursor, hint *typ) value {
	v := b.read(b.postfix(c, hint))
	for c.at("*") {
		v = b.arithmetic(c.next(), v, b.read(b.postfix(c, v.typ)))
	}
	return v
}

// arithmetic traps on overflow, as Swift does.
func (b *builder) arithmetic(sign token, x, y value) value {
	which := strings.IndexByte("+-*", sign.text[0])
	switch {
	case x.typ.name != y.typ.name:
	case x.typ.kind == floatType:
		return value{b.op("result", []ir.Opcode{ir.OpFAdd, ir.OpFSub, ir.OpFMul}[which], x.typ.ir, x.ir, y.ir), x.typ}
	case x.typ.kind == intType && x.typ.ir != ir.I1:
		operation := "s" + []string{"add", "sub", "mul"}[which]
		if isUnsigned(x.typ) {
			operation = "u" + operation[1:]
		}
		pair := b.withOverflow("pair", operation, x.ir, y.ir)
		b.trapIf(b.extract("overflow", pair, 1))
		return value{b.extract("result", pair, 0), x.typ}
	case x.typ.kind == stringType && which == 0:
		return b.concatenate(x, y)
	}
	sign.failf("%s cannot be applied to %s and %s", sign.text, x.typ, y.typ)
	return value{}
}

// equal compares integers, or pointers of which either may be optional.
func (b *builder) equal(sign token, x, y value) value {
	isPointer := func(t *typ) bool { return t.kind == pointerType || t.isNullable() }
	if (x.typ.kind != intType || x.typ.name != y.typ.name) && (!isPointer(x.typ) || !isPointer(y.typ)) {
		sign.outside("comparing " + x.typ.name + " with " + y.typ.name)
	}
	return value{b.compare("equal", ir.IntEQ, x.ir, y.ir), b.types["Bool"]}
}

func isUnsigned(t *typ) bool { return strings.HasPrefix(t.name, "UInt") }

func (b *builder) concatenate(x, y value) value {
	first := b.extract("count", x.ir, 1)
	second := b.extract("count", y.ir, 1)
	count := b.op("count", ir.OpAdd, ir.I64, first, second)
	bytes := b.allocate("bytes", b.op("size", ir.OpAdd, ir.I64, count, ir.NewInt(ir.I64, 1)))
	memcpy := b.libc("llvm.memcpy.p0.p0.i64", ir.Void, ir.Ptr, ir.Ptr, ir.I64, ir.I1)
	b.callC("", memcpy, bytes, b.extract("bytes", x.ir, 0), first, ir.NewBool(false))
	rest := ir.NewInstr(ir.OpGEP, ir.Ptr, bytes, first)
	rest.Elem = ir.I8
	b.callC("", memcpy, b.emit("rest", rest), b.extract("bytes", y.ir, 0), second, ir.NewBool(false))
	return value{b.aggregate("joined", x.typ.ir, bytes, count), x.typ}
}

func (b *builder) postfix(c *cursor, hint *typ) place {
	p := b.primary(c, hint)
	for {
		switch {
		case c.at("!") && p.valueType().kind == optionalType:
			c.next()
			v := b.read(p)
			b.trapIf(b.compare("nil", ir.IntEQ, b.isSome(v), ir.NewBool(false)))
			p = place{value: b.payload("unwrapped", v)}
		case c.accept("."):
			p = b.selection(c, p, c.word())
		default:
			return p
		}
	}
}

// selection handles base.name.
func (b *builder) selection(c *cursor, base place, name token) place {
	switch t := base.valueType(); {
	case t.kind == pointerType && t.elem != nil && name.text == "pointee":
		return place{value: value{b.read(base).ir, addressOf(t.elem)}, isAddress: true}
	case t.kind == pointerType && name.text == "load":
		for _, text := range []string{"(", "as", ":"} {
			c.expect(text)
		}
		loaded := b.types[c.word().text]
		if loaded == nil {
			c.last.failf("there is no type %s", c.last.text)
		}
		for _, text := range []string{".", "self", ")"} {
			c.expect(text)
		}
		return place{value: b.load("loaded", value{b.read(base).ir, addressOf(loaded)})}
	case t.decl == nil:
		name.outside(t.name + "." + name.text)
	case t.decl.methods[name.text] != nil:
		return b.callSwift(c, b.defineSwift(t.name+"."+name.text, t.decl.methods[name.text]), b.read(base))
	}
	switch v := base.valueType().decl.property(name); {
	case len(v.accessors) > 0 && v != b.observed && (v.isComputed() || base.ir != b.unfinished):
		return place{value: b.read(base), property: v}
	case v.owner.typ.kind == classType:
		return place{value: b.field(name.text, b.read(base).ir, v), isAddress: true}
	case base.isAddress:
		return place{value: b.field(name.text, base.ir, v), isAddress: true}
	default:
		return place{value: value{b.extract(name.text, b.read(base).ir, v.field), v.typ}}
	}
}

func isFloatLiteral(t token) bool { return strings.Contains(t.text, ".") }

func (b *builder) primary(c *cursor, hint *typ) place {
	switch first := c.peek(); {
	case first.kind == stringToken:
		return place{value: b.stringConstant(c.next().stringValue())}
	case first.kind == numberToken || first.text == "-":
		return place{value: b.number(c, hint)}
	case first.text == "true" || first.text == "false":
		return place{value: value{ir.NewBool(c.next().text == "true"), b.types["Bool"]}}
	case first.text == "nil" && hint != nil && hint.kind == optionalType:
		c.next()
		return place{value: zero(hint)}
	case c.accept("("):
		v := b.expression(c, nil)
		c.expect(")")
		return place{value: v}
	case first.kind == endToken:
		c.expected("a value")
	case first.kind != wordToken || first.text == "nil":
		first.outside("`" + first.text + "` in this place")
	}
	return b.named(c, c.next())
}

func (b *builder) stringConstant(s string) value {
	t := b.types["String"]
	return value{&ir.Const{Kind: ir.ConstAggregate, Typ: t.ir, Elems: []ir.Value{b.text(s), ir.NewInt(ir.I64, int64(len(s)))}}, t}
}

func (b *builder) number(c *cursor, t *typ) value {
	sign, digits := "", c.peek()
	if digits.text == "-" {
		sign, digits = "-", c.peekAt(1)
	}
	if t == nil || t.kind != floatType && (t.kind != intType || t.ir == ir.I1 || isFloatLiteral(digits)) {
		t = b.types["Int"]
		if isFloatLiteral(digits) {
			t = b.types["Double"]
		}
	}
	if t.kind == intType {
		n := integer(c, t.ir)
		if isUnsigned(t) && n.Sign() < 0 || !isUnsigned(t) && n.Sign() > 0 && n.BitLen() == t.ir.Bits {
			digits.failf("%s%s does not fit in %s", sign, digits.text, t)
		}
		return value{ir.NewBigInt(t.ir, n), t}
	}
	c.accept("-")
	constant, err := asm.FloatConst(t.ir, sign+strings.ReplaceAll(c.expectKind(numberToken, "a number").text, "_", ""))
	if err != nil || strings.HasPrefix(digits.text, "0x") {
		digits.failf("%s is not a decimal number that fits in %s", digits.text, t)
	}
	return value{constant, t}
}

// named looks a name up as Swift does: among the parameters, the members of self, and the globals.
func (b *builder) named(c *cursor, name token) place {
	if v, ok := b.names[name.text]; ok {
		return place{value: v, isAddress: v.typ.kind == addressType}
	}
	if self, ok := b.names["self"]; ok && self.typ.kind == classType {
		if n := self.typ.decl; n.members[name.text] != nil || n.methods[name.text] != nil {
			return b.selection(c, place{value: self}, name)
		}
	}
	switch t := b.types[name.text]; {
	case b.globals[name.text] != nil:
		v := b.globals[name.text]
		return place{value: value{v.global, addressOf(v.typ)}, isAddress: true}
	case b.swiftFunctions[name.text] != nil:
		return b.callSwift(c, b.defineSwift(name.text, b.swiftFunctions[name.text]))
	case name.text == "print":
		return place{value: b.printArguments(c)}
	case t != nil && t.decl != nil:
		return b.callSwift(c, b.initializer(t.decl, c.peekAt(1).text != ")"), zero(metatypeOf(t)))
	case t != nil && (t.kind == intType || t.kind == floatType) && c.at("(") && c.peekAt(1).kind == numberToken:
		c.next()
		v := b.number(c, t)
		c.expect(")")
		return place{value: v}
	case t != nil:
		name.outside("converting to " + name.text)
	}
	fail(name.errorf("nothing is declared as %s", name.text).Suggest("", name.text, maps.Keys(b.globals)))
	return place{}
}

// callSwift reads the arguments of a call. Passing an address is left to the SIL, whose subject it is.
func (b *builder) callSwift(c *cursor, callee value, self ...value) place {
	var args []value
	c.expect("(")
	c.list(")", func() {
		if c.peekAt(1).text == ":" {
			c.word()
			c.next()
		}
		if len(args)+len(self) == len(callee.typ.parts) {
			c.peek().failf("this is one argument too many")
		}
		args = append(args, b.expression(c, callee.typ.parts[len(args)]))
	})
	return place{value: b.call("result", callee, append(args, self...)...)}
}

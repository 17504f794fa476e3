package sil

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// An instruction reads what follows its keyword, and lowers it. name is for its result in IR.
type instruction func(b *builder, c *cursor, name string) value

// instructions is the subset, by keyword.
func instructions() map[string]instruction {
	table := map[string]instruction{
		"alloc_stack": (*builder).allocStack, "dealloc_stack": (*builder).deallocStack, "alloc_ref": (*builder).allocRef,
		"global_addr": (*builder).globalAddr, "load": (*builder).loadValue, "store": (*builder).storeValue,
		"assign": (*builder).storeValue, "copy_addr": (*builder).copyAddr,
		"ref_element_addr": (*builder).propertyAddr, "struct_element_addr": (*builder).propertyAddr,
		"tuple_element_addr": (*builder).tupleElementAddr, "mark_dependence": (*builder).markDependence,
		"function_ref": (*builder).functionRef, "class_method": (*builder).classMethod, "apply": (*builder).apply,
		"builtin": (*builder).builtin, "metatype": (*builder).metatype,
		"integer_literal": (*builder).integerLiteral, "float_literal": (*builder).floatLiteral, "string_literal": (*builder).stringLiteral,
		"struct": (*builder).makeStruct, "struct_extract": (*builder).structExtract,
		"tuple": (*builder).makeTuple, "tuple_extract": (*builder).tupleExtract,
		"enum": (*builder).makeEnum, "unchecked_enum_data": (*builder).enumData,
		"br": (*builder).br, "cond_br": (*builder).condBr, "switch_enum": (*builder).switchEnum,
		"return": (*builder).returnValue, "unreachable": (*builder).unreachable, "cond_fail": (*builder).condFail,
		"debug_value": (*builder).debugValue, "debug_value_addr": (*builder).debugValue, "alloc_global": (*builder).allocGlobal,
	}
	for _, keyword := range []string{
		"address_to_pointer", "pointer_to_address", "pointer_to_thin_function", "thin_function_to_pointer",
		"ref_to_raw_pointer", "raw_pointer_to_ref", "unchecked_addr_cast",
	} {
		table[keyword] = (*builder).cast
	}
	// Nothing is ever released, so what is about ownership has no effect.
	for _, keyword := range []string{
		"strong_retain", "strong_release", "retain_value", "release_value", "copy_value", "destroy_value", "destroy_addr", "fix_lifetime",
	} {
		table[keyword] = func(b *builder, c *cursor, _ string) value { return b.operand(c) }
	}
	return table
}

func (b *builder) lowerInstruction(c *cursor) {
	b.at = c.peek()
	result, name := token{}, "unused"
	if b.at.kind == valueToken {
		result, name = c.next(), irName(b.at)
		c.expect("=")
	}
	keyword := c.expectKind(wordToken, "an instruction")
	lower := b.instructions[keyword.text]
	if lower == nil {
		fail(keyword.errorf("`%s` is outside the subset of SIL that irlab reads", keyword.text).
			WithHint("docs/sil.md lists the subset").Suggest("", keyword.text, maps.Keys(b.instructions)))
	}
	skipOptions(c)
	v := lower(b, c, name)
	if !c.done() && (!c.at(",") || c.peekAt(1).text != "loc" && c.peekAt(1).text != "scope") {
		c.expected("the end of the instruction")
	}
	b.names[result.text] = v
}

// skipOptions passes over the likes of [strict] and [initialization].
func skipOptions(c *cursor) {
	for c.at("[") {
		c.group()
	}
}

// operand reads "%1 : $T", or "%1" alone.
func (b *builder) operand(c *cursor) value {
	name := c.expectKind(valueToken, "a value such as %1")
	if !c.accept(":") {
		return b.lookup(name, nil)
	}
	return b.lookup(name, b.silType(c))
}

func (b *builder) operandOfKind(c *cursor, kind typeKind, what string) value {
	at, v := c.peek(), b.operand(c)
	if v.typ.kind != kind {
		at.failf("expected %s, but this has type $%s", what, v.typ)
	}
	return v
}

func (b *builder) address(c *cursor) value { return b.operandOfKind(c, addressType, "an address") }

func (b *builder) operandList(c *cursor) (values []value) {
	c.expect("(")
	c.list(")", func() { values = append(values, b.operand(c)) })
	return values
}

// variableName reads the likes of `, var, name "x", argno 1`, and returns "" if there is no name.
func variableName(c *cursor) (name string) {
	for c.at(",") && slices.Contains([]string{"var", "let", "name", "argno"}, c.peekAt(1).text) {
		c.next()
		switch c.next().text {
		case "name":
			name = c.expectKind(stringToken, "a name in quotes").stringValue()
		case "argno":
			c.expectKind(numberToken, "a number")
		}
	}
	return name
}

func (b *builder) allocStack(c *cursor, name string) value {
	slot := b.alloca(name, b.silType(c))
	b.slots[slot.ir] = true
	b.lifetime("start", slot)
	if variable := variableName(c); variable != "" {
		b.describe(variable, slot, 0)
	}
	return slot
}

func (b *builder) lifetime(marker string, slot value) {
	size := ir.NewInt(ir.I64, int64(b.module.Layout().Size(slot.typ.elem.ir)))
	b.callC("", b.libc("llvm.lifetime."+marker+".p0", ir.Void, ir.I64, ir.Ptr), size, slot.ir)
}

func (b *builder) deallocStack(c *cursor, _ string) value {
	at, slot := c.peek(), b.address(c)
	if !b.slots[slot.ir] {
		at.failf("%s does not come from alloc_stack", at.text)
	}
	b.lifetime("end", slot)
	return void()
}

func (b *builder) allocRef(c *cursor, name string) value {
	t := b.silType(c)
	if t.kind != classType {
		c.last.failf("%s is not a class", t)
	}
	return b.allocateObject(name, t.decl)
}

func (b *builder) allocGlobal(c *cursor, _ string) value {
	b.symbolName(c)
	c.tokens = nil
	return void()
}

func (b *builder) globalAddr(c *cursor, _ string) value {
	name := b.symbolName(c)
	t, v := b.trailingType(c, false), b.globals[name.text]
	if v == nil {
		fail(name.errorf("there is no global %s", name.text).Suggest("", name.text, maps.Keys(b.globals)))
	}
	requireType(name, addressOf(v.typ), t)
	return value{v.global, t}
}

func (b *builder) loadValue(c *cursor, name string) value { return b.load(name, b.address(c)) }

// transfer reads "%1 to %2 : $*T".
func (b *builder) transfer(c *cursor) (from token, to value) {
	from = c.expectKind(valueToken, "a value such as %1")
	c.expect("to")
	skipOptions(c)
	return from, b.address(c)
}

func (b *builder) storeValue(c *cursor, _ string) value {
	from, to := b.transfer(c)
	b.store(b.lookup(from, to.typ.elem), to)
	return void()
}

func (b *builder) copyAddr(c *cursor, _ string) value {
	from, to := b.transfer(c)
	b.store(b.load("copy", b.lookup(from, to.typ)), to)
	return void()
}

// memberName reads ", #A.key", and checks that A is the type t.
func (b *builder) memberName(c *cursor, t *typ) token {
	c.expect(",")
	c.expect("#")
	if owner := c.word(); owner.text != strings.SplitN(t.name, "<", 2)[0] {
		owner.failf("the value has type $%s, not $%s", t, owner.text)
	}
	c.expect(".")
	return c.word()
}

func (b *builder) propertyAddr(c *cursor, name string) value {
	at, base := c.peek(), b.operand(c)
	t := base.typ
	if t.kind == addressType && t.elem.kind != classType {
		t = t.elem
	} else if t.kind != classType {
		at.failf("expected an object or the address of a struct, but this has type $%s", t)
	}
	member := b.memberName(c, t)
	switch {
	case t.wraps != nil:
		return b.convert(name, base, addressOf(t.wraps))
	case t.decl == nil:
		member.outside("the inside of " + t.name)
	case t.decl.property(member).isComputed():
		member.failf("%s is a computed property, so it has no storage", member.text)
	}
	return b.field(name, base.ir, t.decl.property(member))
}

func tupleIndex(c *cursor, t *typ) int {
	c.expect(",")
	word := c.expectKind(numberToken, "a number")
	n, ok := new(big.Int).SetString(word.text, 10)
	if t.kind != tupleType || !ok || n.Cmp(big.NewInt(int64(len(t.parts)))) >= 0 {
		word.failf("$%s has no element %s", t, word.text)
	}
	return int(n.Int64())
}

func (b *builder) tupleElementAddr(c *cursor, name string) value {
	base := b.address(c)
	t := base.typ.elem
	i := tupleIndex(c, t)
	return b.element(name, t.ir, base.ir, i, t.parts[i])
}

func (b *builder) cast(c *cursor, name string) value {
	at, v := c.peek(), b.operand(c)
	if v.typ.ir != ir.Ptr {
		at.failf("expected a pointer, an address or a function, but this has type $%s", v.typ)
	}
	c.expect("to")
	skipOptions(c)
	return b.convert(name, v, b.silType(c))
}

func (b *builder) markDependence(c *cursor, name string) value {
	v := b.operand(c)
	c.expect("on")
	b.operand(c)
	return b.convert(name, v, v.typ)
}

func (b *builder) debugValue(c *cursor, _ string) value {
	v := b.operand(c)
	if name := variableName(c); name != "" {
		b.describe(name, v, 0)
	}
	return void()
}

func (b *builder) functionRef(c *cursor, _ string) value {
	name := b.symbolName(c)
	_, isDefined := b.functions[name.text]
	if name.text == "print" && !isDefined && b.swiftFunctions["print"] == nil {
		c.tokens = nil
		return value{ir.Poison(ir.Ptr), printType}
	}
	var t *typ
	if c.at("(") || slices.ContainsFunc(c.tokens, func(t token) bool { return t.text == "$" }) {
		t = b.trailingType(c, true)
	}
	c.tokens = nil
	return b.function(name, t)
}

// printType is the type of @print, which takes any arguments and can only be applied.
var printType = &typ{kind: opaqueType, name: "(Any...) -> ()", ir: ir.Ptr}

// classMethod needs no table of methods, since a class has no subclasses.
func (b *builder) classMethod(c *cursor, _ string) value {
	class := b.operandOfKind(c, classType, "an object").typ
	at := b.memberName(c, class)
	member := at.text
	if c.accept("!") && c.peek().kind == wordToken {
		member += "." + c.next().text
	}
	c.tokens = nil
	if f, ok := b.functions[class.name+"."+member]; ok {
		return f
	}
	f, ok := b.member(class.decl, member, at)
	if !ok {
		if member != at.text {
			class.decl.property(at)
		}
		at.failf("%s has no method or accessor %s", class, member)
	}
	return f
}

func (b *builder) apply(c *cursor, name string) value {
	at := c.expectKind(valueToken, "a value such as %1")
	callee := b.lookup(at, nil)
	if c.at("<") {
		c.peek().outside("applying a generic function")
	}
	var names []token
	c.expect("(")
	c.list(")", func() { names = append(names, c.expectKind(valueToken, "a value such as %1")) })
	t := callee.typ
	if c.accept(":") {
		c.accept("$") // listings are not always careful about it
		t = b.parseType(c)
		if callee.typ != printType {
			requireType(at, callee.typ, t)
		}
	}
	if t.kind != functionType {
		at.failf("%s has type $%s, which is not that of a function", at.text, t)
	}
	if len(names) != len(t.parts) {
		at.failf("%s takes %d arguments, not %d", at.text, len(t.parts), len(names))
	}
	args := make([]value, len(names))
	for i, name := range names {
		args[i] = b.lookup(name, t.parts[i])
	}
	if callee.typ == printType {
		return b.printLine(args)
	}
	return b.call(name, value{callee.ir, t}, args...)
}

var comparisons = map[string]ir.Predicate{
	"cmp_eq": ir.IntEQ, "cmp_ne": ir.IntNE, "cmp_slt": ir.IntSLT, "cmp_sle": ir.IntSLE, "cmp_sgt": ir.IntSGT, "cmp_sge": ir.IntSGE,
	"cmp_ult": ir.IntULT, "cmp_ule": ir.IntULE, "cmp_ugt": ir.IntUGT, "cmp_uge": ir.IntUGE,
}

func (b *builder) builtin(c *cursor, name string) value {
	at := c.expectKind(stringToken, "a name in quotes")
	operation := at.stringValue()
	operation = operation[:max(strings.LastIndexByte(operation, '_'), 0)]
	args := b.operandList(c)
	c.expect(":")
	t := b.silType(c)
	arithmetic, checked := strings.CutSuffix(operation, "_with_overflow")
	predicate, compares := comparisons[operation]
	if !compares && (!checked || !slices.Contains([]string{"sadd", "ssub", "smul", "uadd", "usub", "umul"}, arithmetic)) {
		at.outside("the builtin " + at.text)
	}
	if len(args) < 2 || args[0].typ.name != args[1].typ.name || args[0].typ.kind != intType && (checked || args[0].typ.ir != ir.Ptr) {
		at.failf("%s needs two operands of its own type", at.text)
	}
	flag := b.types["Builtin.Int1"]
	if compares {
		requireType(at, flag, t)
		return value{b.compare(name, predicate, args[0].ir, args[1].ir), t}
	}
	requireType(at, tupleOf(args[0].typ, flag), t)
	return value{b.withOverflow(name, arithmetic, args[0].ir, args[1].ir), t}
}

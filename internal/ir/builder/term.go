package builder

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A term is an argument that has been evaluated as far as it can be without knowing what it is for.
// Names and literals wait for that: `loop` may be a block, and `1` an i8 or a double.
type term struct {
	expr
	kind    termKind
	value   ir.Value
	typ     *ir.Type
	items   []term
	str     string
	integer *cInt // of a literal that C++ would take for an integer
	attr    ir.Attr
}

type termKind int

const (
	termNothing termKind = iota // the result of a call that has none
	termValue
	termType
	termList
	termString
	termName
	termLiteral
	termAttribute
)

func valueTerm(v ir.Value) term { return term{kind: termValue, value: v} }
func typeTerm(t *ir.Type) term  { return term{kind: termType, typ: t} }

var literalWords = []string{
	"true", "false", "null", "nullptr", "NULL", "undef", "poison", "zeroinitializer", "none", "inf", "nan",
	"splat", "blockaddress", "dso_local_equivalent", "no_cfi",
}

// descend goes one level deeper into a statement. The caller decrements depth afterwards.
func (b *Builder) descend(at expr) {
	b.depth++
	if b.depth > maxDepth {
		refuse(at.errorf("calls and lists may be nested %d deep at most", maxDepth))
	}
}

func (b *Builder) eval(e expr) term {
	b.descend(e)
	t := b.evalTrimmed(e.from(len(e.text()) - len(strings.TrimLeft(e.text(), "*&"))).withoutCast())
	b.depth--
	requireModest(t, e)
	if t.kind != termName && t.kind != termLiteral || t.src == nil {
		t.expr = e
	}
	return t
}

// evalEach evaluates what stands between the commas of e.
func (b *Builder) evalEach(e expr) (terms []term) {
	for _, part := range e.split() {
		terms = append(terms, b.eval(part))
	}
	return terms
}

func (b *Builder) evalTrimmed(e expr) term {
	text := e.text()
	if text == "" {
		refuse(e.errorf("an argument is missing here"))
	}
	if object, ok := b.cursor.Handles.Get(text); ok {
		return objectTerm(object, e)
	}
	if text[0] == '"' {
		return term{kind: termString, str: e.unquote(b.inIR)}
	}
	if t, ok := b.variableOperation(e); ok {
		return t
	}
	if t, ok := b.qualified(e); ok {
		return t
	}
	if t, ok := b.evalTyped(e); ok {
		return t
	}
	word, rest := script.FirstWord(text)
	isIRConstant := rest != "" && ir.OpcodeByName(word) != ir.OpInvalid && !strings.HasPrefix(rest, ">")
	if !isIRConstant && !slices.Contains(literalWords, strings.TrimLeft(word, "-")) {
		t, ok := b.integerExpression(e)
		if ok {
			return t
		}
	}
	head, inside, isCall := e.bracketed('(', ')')
	before, members, isList := e.bracketed('{', '}')
	switch {
	case strings.Contains("0123456789+-[<'", text[:1]), text[0] == '.' && len(text) > 1, strings.HasPrefix(text, `c"`),
		slices.Contains(literalWords, word), isIRConstant:
		return term{expr: e, kind: termLiteral}
	case isCall && head.text() == "":
		return b.eval(inside)
	case isCall:
		return b.call(e, head, inside)
	case isList && (before.text() == "" || strings.HasSuffix(before.text(), ">")):
		return term{kind: termList, items: b.evalEach(members)}
	case e.isName():
		return term{expr: e, kind: termName}
	}
	b.refuseExpression(e)
	return term{}
}

// qualified reads "@f:name", a value or block of another function.
func (b *Builder) qualified(e expr) (term, bool) {
	text := e.text()
	end := script.NameEnd(text, 1)
	if text[0] != '@' || !strings.HasPrefix(text[end:], ":") || !e.from(end+1).isName() {
		return term{}, false
	}
	f, ok := b.resolve(term{expr: e.upTo(end)}).(*ir.Func)
	name, number := e.from(end + 1).name()
	if !ok || Local(f, name, number) == nil {
		refuse(e.errorf("%s has no value or block named %s", text[:end], text[end+1:]))
	}
	return valueTerm(Local(f, name, number)), true
}

// evalTyped reads an IR type, or one followed by a value of that type.
func (b *Builder) evalTyped(e expr) (term, bool) {
	text := e.text()
	word, _ := script.FirstWord(text)
	certain := ir.TypeByKeyword(word) != nil
	if !certain && !strings.Contains("[<{", text[:1]) && (text[0] != '%' || e.isName() || e.isCall()) {
		return term{}, false
	}
	t, end, err := asm.ParseType(e.src, e.start, b.module())
	if err != nil && !certain && !strings.Contains(text, " x ") || end > e.end {
		return term{}, false
	}
	check(err)
	if rest := newExpr(e.src, end, e.end); rest.text() != "" {
		defer func(was bool) { b.inIR = was }(b.inIR)
		b.inIR = true
		return valueTerm(b.value(b.eval(rest), t, "the value")), true
	}
	return typeTerm(t), true
}

func objectTerm(o Object, at expr) term {
	t := term{expr: at, kind: termValue, value: o.Value, typ: o.Type}
	switch {
	case o.IsList:
		t.kind = termList
		for _, item := range o.Items {
			t.items = append(t.items, objectTerm(item, at))
		}
	case o.Type != nil:
		t.kind = termType
	case o.Literal != "":
		t.kind = termLiteral
		t.expr = expr{&diag.Source{Name: at.text(), Text: o.Literal}, 0, len(o.Literal)}
		if o.Literal[0] == '"' {
			return term{expr: at, kind: termString, str: t.unquote(false)}
		}
		t.integer = integerLiteral(o.Literal)
	case o.Value == nil:
		refuse(at.errorf("%s has no value: it was never set, or has been stepped past the last parameter", at.text()))
	}
	return t
}

// object settles a term for keeping in a handle.
func (b *Builder) object(t term) Object {
	switch {
	case t.kind == termList:
		object := Object{IsList: true}
		for _, item := range t.items {
			if item.kind == termList {
				refuse(item.errorf("a vector holds values or types, not other vectors"))
			}
			object.Items = append(object.Items, b.object(item))
		}
		return object
	case b.isType(t):
		return Object{Type: b.typ(t)}
	case t.kind == termValue:
		return Object{Value: t.value} // it may have no result, as a switch has not
	case t.kind == termString:
		return Object{Literal: strconv.Quote(t.str)}
	case t.integer != nil:
		return Object{Literal: t.integer.String()}
	case t.isNull() && t.text() != "null":
		return Object{Literal: "nullptr"}
	case t.kind == termLiteral && b.defaultType(t) != ir.Ptr:
		return Object{Literal: t.text()}
	}
	return Object{Value: b.value(t, nil, "")}
}

func (b *Builder) namedType(t term) *ir.Type {
	name, number := t.name()
	return b.module().LookupType(name, number >= 0)
}

// isType reports whether t is a type, where it could also be a value.
func (b *Builder) isType(t term) bool {
	return t.kind == termType || t.kind == termName && b.lookup(t) == nil && b.namedType(t) != nil
}

var cTypes = map[string]string{
	"int": "i32", "unsigned": "i32", "long": "i64", "short": "i16", "char": "i8", "bool": "i1", "size_t": "i64",
	"f32": "float", "f64": "double", "u8": "i8", "u32": "i32", "u64": "i64",
}

func (b *Builder) typ(t term) *ir.Type {
	if t.kind == termType {
		return t.typ
	}
	if t.kind != termName || b.namedType(t) == nil && b.lookup(t) != nil {
		refuse(t.errorf("expected a type here, such as i32 or ptr, and this is not one"))
	}
	if named := b.namedType(t); named != nil {
		return named
	}
	if !strings.HasPrefix(t.text(), "%") && len(t.text()) > 3 && strings.ContainsFunc(t.text(), unicode.IsUpper) {
		refuse(t.errorf("there is no type or variable %s", t.text()).WithHint("set it first, as in `auto %s = builder.getInt32Ty();`", t.text()).
			Suggest("", t.text(), b.cursor.Handles.Keys()))
	}
	if ours, ok := cTypes[t.text()]; ok {
		refuse(t.errorf("IR has no type %s", t.text()).WithHint("write %s", ours))
	}
	var known []string
	for _, each := range slices.Concat(b.module().Types(), ir.KeywordTypes, []*ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64}) {
		known = append(known, each.String())
	}
	refuse(t.errorf("there is no type %s", t.text()).WithHint("define it first: %%%s = type { ... }", strings.TrimPrefix(t.text(), "%")).
		Suggest("", t.text(), slices.Values(known)))
	return nil
}

// sizedType is typ for a type that is to be kept in memory.
func (b *Builder) sizedType(t term) *ir.Type {
	typ := b.typ(t)
	if !typ.IsSized() {
		refuse(t.errorf("%s has no size, so it cannot be in memory", typ))
	}
	return typ
}

// flatten returns the terms, with each list replaced by its members.
func flatten(terms []term) []term {
	var flat []term
	for _, t := range terms {
		switch {
		case t.kind == termList:
			flat = append(flat, t.items...)
		case t.kind == termType && t.typ.Kind == ir.StructKind && len(t.typ.Fields) == 0 && !t.typ.Named: // {}
		case t.text() != "std::nullopt" && t.text() != "None":
			flat = append(flat, t)
		}
	}
	return flat
}

// types reads a list of types. One in braces has been taken for a struct.
func (b *Builder) types(terms []term) []*ir.Type {
	if len(terms) == 1 && terms[0].kind == termType && strings.HasPrefix(terms[0].text(), "{") {
		return terms[0].typ.Fields
	}
	var types []*ir.Type
	for _, t := range flatten(terms) {
		types = append(types, b.typ(t))
	}
	return types
}

// number reads a count, an index or an alignment.
func (b *Builder) number(t term) uint64 {
	if n, ok := ir.IntValue(t.value); ok && n >= 0 {
		return uint64(n)
	}
	n, ok := t.asInteger()
	if !ok || !ir.FitsUnsigned(n, 63) {
		refuse(t.errorf("expected a constant number, 0 or more"))
	}
	return n.Uint64()
}

// asInteger returns the number that t is, whether C++ computed it or it is written as in IR.
func (t term) asInteger() (*big.Int, bool) {
	if t.integer != nil {
		return t.integer.n, true
	}
	return parseInteger(t.text())
}

func (t term) isBool() bool { return t.text() == "true" || t.text() == "false" }

func (t term) boolean() bool {
	if !t.isBool() && t.text() != "0" && t.text() != "1" {
		refuse(t.errorf("expected true or false"))
	}
	return t.text() == "true" || t.text() == "1"
}

// isNull reports whether t is C++'s null pointer, as passed for an argument that is left out.
func (t term) isNull() bool {
	return t.kind == termLiteral && slices.Contains([]string{"0", "nullptr", "NULL", "null"}, t.text())
}

func (t term) string() string {
	if t.kind != termString {
		refuse(t.errorf("expected a string in double quotes"))
	}
	return t.str
}

// cString is like string, but stops at a zero byte, as a StringRef that is made from a literal does.
func (t term) cString() string {
	text, _, _ := strings.Cut(t.string(), "\x00")
	return text
}

// enum returns an enumerator in lower case and without its scope: "icmp_slt" for ICmpInst::ICMP_SLT.
func (t term) enum() string {
	return strings.ToLower(t.text()[strings.LastIndexByte(t.text(), ':')+1:])
}

package sil

import (
	"maps"
	"slices"
	"strings"

	"irlab/internal/ir"
)

type typeKind uint8

const (
	intType      typeKind = iota // also Bool
	floatType                    //
	stringType                   // the address of its UTF-8 bytes, and their number
	pointerType                  // elem is what a typed pointer points to
	addressType                  // *elem
	classType                    // decl
	structType                   // decl
	tupleType                    // parts
	optionalType                 // elem
	functionType                 // parts are the parameters, and elem is the result
	opaqueType                   // a metatype, or Builtin.UnsafeValueBuffer
)

// A typ is a Swift type. Types with the same name are the same.
type typ struct {
	kind  typeKind
	name  string
	ir    *ir.Type
	elem  *typ
	parts []*typ
	decl  *nominal
	// wraps is the builtin type that a type of the standard library is a struct around.
	wraps *typ
}

func (t *typ) String() string { return t.name }

func (t *typ) isVoid() bool { return t.kind == tupleType && len(t.parts) == 0 }

// isNullable reports whether t is an optional that is represented by a pointer which may be null.
func (t *typ) isNullable() bool { return t.kind == optionalType && t.ir == ir.Ptr }

// result returns the IR type with which a function returns t.
func (t *typ) result() *ir.Type {
	if t.isVoid() {
		return ir.Void
	}
	return t.ir
}

// signature returns the IR type of a function of type t.
func (t *typ) signature() *ir.Type { return ir.FuncOf(t.elem.result(), irTypes(t.parts), false) }

func irTypes(types []*typ) []*ir.Type {
	list := make([]*ir.Type, len(types))
	for i, t := range types {
		list[i] = t.ir
	}
	return list
}

func addressOf(t *typ) *typ { return &typ{kind: addressType, name: "*" + t.name, ir: ir.Ptr, elem: t} }

func listName(parts []*typ) string {
	names := make([]string, len(parts))
	for i, t := range parts {
		names[i] = t.name
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func tupleOf(parts ...*typ) *typ {
	return &typ{kind: tupleType, name: listName(parts), ir: ir.StructOf(false, irTypes(parts)...), parts: parts}
}

func functionOf(result *typ, params ...*typ) *typ {
	return &typ{kind: functionType, name: listName(params) + " -> " + result.name, ir: ir.Ptr, elem: result, parts: params}
}

func optionalOf(t *typ) *typ {
	optional := &typ{kind: optionalType, name: "Optional<" + t.name + ">", ir: ir.Ptr, elem: t}
	if t.ir != ir.Ptr || t.kind == optionalType {
		optional.ir = ir.StructOf(false, t.ir, ir.I1)
	}
	return optional
}

func metatypeOf(t *typ) *typ { return &typ{kind: opaqueType, name: t.name + ".Type", ir: ir.Ptr} }

// standardTypes returns the types that need no declaration, by name.
func standardTypes(m *ir.Module) map[string]*typ {
	types := map[string]*typ{}
	add := func(kind typeKind, t *ir.Type, builtin string, wrappers ...string) {
		inner := &typ{kind: kind, name: "Builtin." + builtin, ir: t}
		types[inner.name] = inner
		for _, name := range wrappers {
			types[name] = &typ{kind: kind, name: name, ir: t, wraps: inner}
		}
	}
	add(intType, ir.I1, "Int1", "Bool")
	add(intType, ir.I8, "Int8", "Int8", "UInt8")
	add(intType, ir.I16, "Int16", "Int16", "UInt16")
	add(intType, ir.I32, "Int32", "Int32", "UInt32")
	add(intType, ir.I64, "Int64", "Int64", "UInt64", "Int", "UInt")
	add(intType, ir.I64, "Word")
	add(floatType, ir.Float, "FPIEEE32", "Float")
	add(floatType, ir.Double, "FPIEEE64", "Double")
	add(pointerType, ir.Ptr, "RawPointer", "UnsafeRawPointer", "UnsafeMutableRawPointer", "OpaquePointer")
	add(opaqueType, ir.ArrayOf(3, ir.Ptr), "UnsafeValueBuffer")
	str := ir.NewStruct("String")
	str.Fields, str.Opaque = []*ir.Type{ir.Ptr, ir.I64}, false
	m.AppendType(str)
	types["String"] = &typ{kind: stringType, name: "String", ir: str}
	types["Void"] = tupleOf()
	return types
}

// silType reads a type after its $.
func (l *lowering) silType(c *cursor) *typ {
	c.expect("$")
	return l.parseType(c)
}

// parseType reads a type as Swift or SIL writes it. What is passed by address, as inout is, becomes
// an address type. The other attributes are about ownership and calling conventions, and are dropped.
func (l *lowering) parseType(c *cursor) *typ {
	defer c.nest()()
	switch {
	case c.accept("*"), c.accept("inout"):
		return addressOf(l.parseType(c))
	case c.accept("@"):
		switch attribute := c.word(); attribute.text {
		case "inout", "inout_aliasable", "in", "in_guaranteed":
			return addressOf(l.parseType(c))
		case "out", "error", "box":
			attribute.outside("@" + attribute.text)
		case "convention":
			c.expect("(")
			c.word()
			c.expect(")")
		}
		return l.parseType(c)
	}
	t := l.primaryType(c)
	for i := 0; !c.atLineEnd() && (c.at("?") || c.at("!")); i++ {
		t = optionalOf(t)
		if i > maxNesting {
			c.peek().failf("this is nested more than %d deep", maxNesting)
		}
		c.next()
	}
	return t
}

func (l *lowering) primaryType(c *cursor) *typ {
	if c.at("[") || c.at("<") {
		c.peek().outside(map[string]string{"[": "an array or dictionary", "<": "a generic type"}[c.peek().text])
	}
	if !c.accept("(") {
		return l.namedType(c)
	}
	var parts []*typ
	c.list(")", func() {
		if c.peek().kind == wordToken && c.peekAt(1).text == ":" { // a label
			c.next()
			c.next()
		}
		parts = append(parts, l.parseType(c))
	})
	switch {
	case c.accept("->"):
		return functionOf(l.parseType(c), parts...)
	case len(parts) == 1:
		return parts[0]
	}
	return tupleOf(parts...)
}

func (l *lowering) namedType(c *cursor) *typ {
	at := c.expectKind(wordToken, "a type")
	name := at.text
	if c.at(".") && c.peekAt(1).text != "Type" { // a module's name comes first
		c.next()
		at = c.word()
		if name == "Builtin" {
			name += "." + at.text
		} else {
			name = at.text
		}
	}
	t := l.types[name]
	switch {
	case c.at("<") && !c.atLineEnd():
		t = l.genericType(c, at)
	case t == nil:
		fail(at.errorf("there is no type %s", name).WithHint("declare it in Swift above the SIL, as a class or struct").Suggest("", name, maps.Keys(l.types)))
	}
	if c.at(".") && c.peekAt(1).text == "Type" {
		c.next()
		c.next()
		return metatypeOf(t)
	}
	return t
}

func (l *lowering) genericType(c *cursor, name token) *typ {
	if !slices.Contains([]string{"Optional", "ImplicitlyUnwrappedOptional", "UnsafePointer", "UnsafeMutablePointer"}, name.text) {
		name.outside("the generic type " + name.text)
	}
	c.expect("<")
	elem := l.parseType(c)
	c.expect(">")
	if strings.HasSuffix(name.text, "Optional") {
		return optionalOf(elem)
	}
	return &typ{kind: pointerType, name: name.text + "<" + elem.name + ">", ir: ir.Ptr, elem: elem, wraps: l.types["Builtin.RawPointer"]}
}

package sil

import (
	"maps"
	"slices"

	"irlab/internal/ir"
)

// This file reads the Swift declarations. Initial values and bodies are kept as tokens, and are read
// only if the SIL does not supply the function in question; see body.go.

// A nominal is a class or a struct.
type nominal struct {
	name    token
	typ     *typ
	layout  *ir.Type // a class's starts with two words of header
	stored  []*variable
	members map[string]*variable
	methods map[string]*function
	init    *function // of a class, if it has one with parameters or statements
	body    cursor
	state   progress
}

type progress uint8

const (
	unread progress = iota
	reading
	read
)

// A variable is a global or a property.
type variable struct {
	name     token
	typ      *typ
	constant bool
	initial  *cursor
	global   *ir.Global
	owner    *nominal
	field    int // in owner.layout, if it is stored
	// accessors are get, set, willSet and didSet, as far as they are written.
	accessors map[string]*accessor
}

type accessor struct {
	name      token
	parameter string
	body      *cursor // nil in { get set }
}

func (v *variable) isComputed() bool { return v.accessors["get"] != nil }

func (v *variable) isSettable() bool {
	return !v.constant && (!v.isComputed() || v.accessors["set"] != nil)
}

// A function is one that Swift declares.
type function struct {
	name   token
	params []string // with self last, as in SIL
	typ    *typ
	body   *cursor
}

var modifiers = []string{
	"final", "private", "fileprivate", "internal", "public", "open", "dynamic", "nonmutating", "mutating",
}

func skipModifiers(c *cursor) {
	for c.at("@") || slices.Contains(modifiers, c.peek().text) {
		if c.accept("@") {
			c.word()
		} else {
			c.next()
		}
		if c.at("(") {
			c.group()
		}
	}
}

// declareNominal notes a class or struct, so that any declaration may name it.
func (l *lowering) declareNominal(c *cursor) {
	keyword, name := c.next(), c.word()
	if c.at(":") || c.at("<") {
		c.peek().outside(map[string]string{":": "inheritance", "<": "a generic type"}[c.peek().text])
	}
	if l.types[name.text] != nil {
		name.failf("there is already a type %s", name.text)
	}
	if !c.at("{") {
		c.expected("`{`")
	}
	n := &nominal{name: name, layout: ir.NewStruct(name.text), body: c.group(), members: map[string]*variable{}, methods: map[string]*function{}}
	n.typ = &typ{kind: structType, name: name.text, ir: n.layout, decl: n}
	n.layout.Opaque = false
	if keyword.text == "class" {
		n.typ.kind = classType
		n.typ.ir = ir.Ptr
		n.layout.Fields = []*ir.Type{ir.Ptr, ir.I64}
	}
	l.types[name.text], l.nominals = n.typ, append(l.nominals, n)
	l.module.AppendType(n.layout)
}

func (l *lowering) readMembers(n *nominal) {
	for c := &n.body; !c.done(); {
		skipModifiers(c)
		switch c.peek().text {
		case ";":
			c.next()
		case "var", "let":
			v := l.readVariable(c)
			if n.members[v.name.text] != nil {
				v.name.failf("%s already has a property %s", n.typ, v.name.text)
			}
			if n.typ.kind == structType && len(v.accessors) > 0 {
				v.name.outside("a struct's property with accessors")
			}
			v.owner, n.members[v.name.text] = n, v
			if !v.isComputed() {
				v.field = len(n.layout.Fields)
				n.stored = append(n.stored, v)
				n.layout.Fields = append(n.layout.Fields, v.typ.ir)
			}
		case "func":
			if n.typ.kind == structType {
				c.peek().outside("a struct's method")
			}
			f := l.readFunction(c, n.typ)
			n.methods[f.name.text] = f
		case "init":
			switch f := l.readFunction(c, n.typ); {
			case f.body == nil:
				f.name.failf("init needs a body")
			case len(f.params) == 1 && f.body.done() && n.init == nil:
			case n.typ.kind == structType:
				f.name.outside("a struct's own initialiser")
			case n.init != nil:
				f.name.outside("overloading")
			default:
				n.init = f
			}
		default:
			if c.peek().kind != wordToken {
				c.expected("a property or a method")
			}
			c.peek().outside("`" + c.peek().text + "` in a class or struct")
		}
	}
}

// checkSize fails if a value of type t would contain itself, or be too large or deep.
func (l *lowering) checkSize(t *typ, depth int) {
	switch t.kind {
	case optionalType:
		l.checkSize(t.elem, depth+1)
	case tupleType:
		for _, part := range t.parts {
			l.checkSize(part, depth+1)
		}
	case structType:
		n := t.decl
		if n.state == reading || depth > maxNesting {
			n.name.failf("%s contains itself, or is nested more than %d deep", t, maxNesting)
		}
		if n.state == unread {
			n.state = reading
			for _, v := range n.stored {
				l.checkSize(v.typ, depth+1)
			}
			n.state = read
			if l.module.Layout().Size(t.ir) > maxValueSize {
				n.name.failf("%s is larger than %d bytes", t, maxValueSize)
			}
		}
	}
}

func (l *lowering) readVariable(c *cursor) *variable {
	v := &variable{constant: c.next().text == "let"}
	v.name = c.word()
	if c.accept(":") {
		v.typ = l.parseType(c)
	}
	if c.accept("=") {
		initial := cursor{tokens: c.tokens, last: c.last}
		for first := true; first || !c.atLineEnd() && !c.at("{") && !c.at(";") && !c.at(","); first = false {
			if nesting(c.peek()) > 0 {
				c.group()
			} else {
				c.next()
			}
		}
		initial.tokens = initial.tokens[:len(initial.tokens)-len(c.tokens)]
		v.initial = &initial
		if v.typ == nil {
			v.typ = l.inferType(initial)
		}
	}
	if v.typ == nil {
		v.name.failf("%s needs a type or an initial value", v.name.text)
	}
	if c.at(",") {
		c.peek().outside("declaring several variables at once")
	}
	if c.at("{") {
		v.accessors = readAccessors(c.peek(), c.group())
	}
	return v
}

// inferType returns the type of an initial value that is a literal, a new instance or a global.
func (l *lowering) inferType(c cursor) *typ {
	c.accept("-")
	switch first := c.peek(); {
	case first.kind == stringToken:
		return l.types["String"]
	case first.kind == numberToken && isFloatLiteral(first):
		return l.types["Double"]
	case first.kind == numberToken:
		return l.types["Int"]
	case first.text == "true" || first.text == "false":
		return l.types["Bool"]
	case first.kind == wordToken && c.peekAt(1).text == "(" && l.swiftFunctions[first.text] == nil:
		return l.namedType(&c)
	case len(c.tokens) == 1 && l.globals[first.text] != nil:
		return l.globals[first.text].typ
	case first.text == "[":
		first.outside("an array or dictionary")
	}
	fail(c.peek().errorf("the type of this value cannot be inferred").WithHint("write it after the name, as in `var n: Int = ...`"))
	return nil
}

var accessorParameters = map[string]string{"get": "", "set": "newValue", "willSet": "newValue", "didSet": "oldValue"}

func readAccessors(brace token, c cursor) map[string]*accessor {
	skipModifiers(&c)
	if _, ok := accessorParameters[c.peek().text]; !ok {
		return map[string]*accessor{"get": {name: brace, body: &c}}
	}
	accessors := map[string]*accessor{}
	for ; !c.done(); skipModifiers(&c) {
		name := c.word()
		parameter, ok := accessorParameters[name.text]
		if !ok {
			fail(name.errorf("expected get, set, willSet or didSet, found %s", name.text).Suggest("", name.text, maps.Keys(accessorParameters)))
		}
		a := &accessor{name: name, parameter: parameter}
		if c.accept("(") {
			a.parameter = c.word().text
			c.expect(")")
		}
		if c.at("{") {
			body := c.group()
			a.body = &body
		}
		c.accept(";")
		accessors[name.text] = a
	}
	if set := accessors["set"]; set != nil && accessors["get"] == nil {
		set.name.failf("a property with a setter must also have a getter")
	}
	return accessors
}

// readFunction reads a func or an init; self is nil unless it is a member.
func (l *lowering) readFunction(c *cursor, self *typ) *function {
	c.accept("func")
	f := &function{name: c.word()}
	if c.at("<") {
		c.peek().outside("a generic function")
	}
	var params []*typ
	c.expect("(")
	c.list(")", func() {
		name := c.word()
		if !c.at(":") { // that was the label
			name = c.word()
		}
		c.expect(":")
		f.params = append(f.params, name.text)
		params = append(params, l.parseType(c))
	})
	result := tupleOf()
	if c.at("throws") {
		c.peek().outside("throwing")
	} else if c.accept("->") {
		result = l.parseType(c)
	}
	if self != nil {
		f.params, params = append(f.params, "self"), append(params, self)
	}
	f.typ = functionOf(result, params...)
	if c.at("{") {
		body := c.group()
		f.body = &body
	}
	return f
}

func (n *nominal) property(name token) *variable {
	v := n.members[name.text]
	if v == nil {
		fail(name.errorf("%s has no property %s", n.typ, name.text).Suggest("", name.text, maps.Keys(n.members)))
	}
	return v
}

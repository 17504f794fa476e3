// Package sil reads a subset of the SIL of Swift 3.1, and lowers it to IR.
//
// A file has Swift declarations, SIL functions, and SIL instructions outside any function, which
// become @main. It may be a fragment: what the SIL refers to and does not define is built from the
// declarations. Every IR instruction has the position of the line that it comes from, both as its
// origin and as debug information. docs/sil.md lists the subset.
package sil

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/verify"
)

// The limits on what is read.
const (
	maxText      = 8 << 20
	maxNesting   = 64      // of types and expressions
	maxValueSize = 1 << 20 // of a struct, in bytes
	maxTypeName  = 4096    // of a tuple that is made of others, which could double at each step
)

// A lowering is the state of one call of Lower.
type lowering struct {
	source *diag.Source
	module *ir.Module
	debug  *debugInfo

	types          map[string]*typ
	nominals       []*nominal
	globals        map[string]*variable
	globalOrder    []*variable
	swiftFunctions map[string]*function
	mentioned      []token                // the names in top-level Swift statements
	globalsByType  map[string][]*variable // see standIn

	functions    map[string]value // by their names without the module's
	pending      []func()         // each builds the body of a function that has been referred to
	strings      map[string]*ir.Global
	instructions map[string]instruction
}

// A definition is a SIL function, or the instructions outside any.
type definition struct {
	header cursor
	lines  []cursor
}

// Lower turns SIL into a module that verifies. Errors are of type *diag.Error.
func Lower(src *diag.Source) (m *ir.Module, err error) {
	if len(src.Text) > maxText {
		return nil, diag.Errorf(diag.Pos{}, "%s is larger than %d MiB, the limit for SIL", src.Name, maxText>>20)
	}
	defer func() {
		if r := recover(); r != nil {
			f, ok := r.(failure)
			if !ok {
				panic(r)
			}
			m, err = nil, f.err
		}
	}()
	m = ir.NewModule()
	m.SourceFile = src.Name
	l := &lowering{
		source: src, module: m, debug: newDebugInfo(m, src), types: standardTypes(m), globals: map[string]*variable{},
		swiftFunctions: map[string]*function{}, functions: map[string]value{}, strings: map[string]*ir.Global{},
		instructions: instructions(),
	}
	l.lowerFile()
	for _, finding := range verify.Module(m) {
		if finding.Severity == verify.Error {
			return nil, finding.Err
		}
	}
	return m, nil
}

func (l *lowering) lowerFile() {
	declarations, definitions, fragment := l.split(&cursor{tokens: lex(l.source, 0, len(l.source.Text))})
	if len(definitions) == 0 && len(fragment) == 0 {
		fail(diag.Errorf(l.source.At(0), "there is no SIL in this file").WithHint("irlab does not compile Swift: put the SIL below the declarations"))
	}
	for _, n := range l.nominals {
		l.readMembers(n)
	}
	for _, n := range l.nominals {
		l.checkSize(n.typ, 0)
	}
	for _, c := range declarations {
		l.readDeclaration(&c)
	}

	var bodies []func()
	for _, d := range definitions {
		bodies = append(bodies, l.declareDefinition(d))
	}
	if _, defined := l.functions["main"]; defined && len(fragment) > 0 {
		fragment[0].peek().failf("instructions outside a function make up @main, but the file also defines that")
	} else if len(fragment) > 0 {
		b := l.newBuilder(l.declare("main", functionOf(l.types["Int32"]), fragment[0].peek()), fragment[0].peek())
		b.isFragment = true
		b.lowerBody(fragment)
	}
	for _, lower := range bodies {
		lower()
	}
	for i := 0; i < len(l.pending); i++ {
		l.pending[i]()
	}
}

// split sorts the top level of the file, and declares the classes and structs.
func (l *lowering) split(c *cursor) (declarations []cursor, definitions []definition, fragment []cursor) {
	for !c.done() {
		skipModifiers(c)
		switch first := c.peek(); {
		case c.accept(";"):
		case first.text == "class" || first.text == "struct":
			l.declareNominal(c)
		case first.text == "func" || first.text == "var" || first.text == "let" || first.text == "sil_global":
			declarations = append(declarations, declarationAt(c))
		case first.text == "sil":
			definitions = append(definitions, definitionAt(c))
		case slices.Contains([]string{"import", "sil_stage", "sil_scope", "sil_vtable", "sil_witness_table"}, first.text):
			c.line()
		case isSwiftStatement(c):
			l.mentioned = append(l.mentioned, c.line().tokens...)
		case slices.Contains([]string{"enum", "protocol", "extension", "typealias", "if", "for", "while", "switch", "do"}, first.text):
			first.outside("Swift's `" + first.text + "`")
		case first.kind == valueToken || first.kind == wordToken:
			fragment = append(fragment, silLine(c))
		default:
			c.expected("a Swift declaration or SIL")
		}
	}
	return declarations, definitions, fragment
}

// isSwiftStatement recognises a call or an assignment, which is what the SIL was compiled from.
func isSwiftStatement(c *cursor) bool {
	first, second := c.peek(), c.peekAt(1)
	if first.kind != wordToken || second.startsLine {
		return false
	}
	return second.text == "(" && c.peekAt(2).kind != valueToken || slices.Contains([]string{".", "=", "+=", "-=", "*="}, second.text)
}

// declarationAt takes a declaration, whose brace may be on the next line.
func declarationAt(c *cursor) cursor {
	whole := *c
	c.line()
	if c.at("{") {
		c.group()
	}
	whole.tokens = whole.tokens[:len(whole.tokens)-len(c.tokens)]
	return whole
}

func definitionAt(c *cursor) definition {
	d := definition{header: *c}
	for c.next(); !c.at("{") && !c.atLineEnd(); {
		c.next()
	}
	d.header.tokens = d.header.tokens[:len(d.header.tokens)-len(c.tokens)]
	if c.at("{") {
		brace, body := c.peek(), c.group()
		for !body.done() {
			d.lines = append(d.lines, silLine(&body))
		}
		if d.lines == nil {
			brace.failf("this function has no blocks")
		}
	}
	return d
}

// silLine takes an instruction or a block's label.
func silLine(c *cursor) cursor {
	line := c.line()
	if len(line.tokens) == 0 {
		c.expected("an instruction")
	}
	return line
}

func (l *lowering) readDeclaration(c *cursor) {
	switch c.peek().text {
	case "func":
		f := l.readFunction(c, nil)
		if l.swiftFunctions[f.name.text] != nil {
			f.name.outside("overloading")
		}
		l.swiftFunctions[f.name.text] = f
	case "sil_global":
		name := l.symbolName(c)
		if t := l.trailingType(c, false); l.globals[name.text] == nil {
			l.addGlobal(&variable{name: name, typ: t})
		}
	default:
		v := l.readVariable(c)
		if len(v.accessors) > 0 {
			v.name.outside("a global with accessors")
		}
		if old := l.globals[v.name.text]; old != nil {
			v.name.failf("%s is already declared, on line %d", v.name.text, old.name.pos.Line())
		}
		l.addGlobal(v)
	}
	if !c.done() {
		c.expected("the end of the declaration")
	}
}

func (l *lowering) addGlobal(v *variable) {
	v.global = ir.NewGlobal(l.freshSymbol(v.name.text), ir.GlobalProps{ValueType: v.typ.ir, Init: ir.Zero(v.typ.ir)})
	v.global.Origin = v.name.pos
	l.module.Append(v.global)
	l.debug.describeGlobal(v)
	l.globals[v.name.text], l.globalOrder = v, append(l.globalOrder, v)
}

// freshSymbol returns a name for the module that clashes with nothing there, nor with what lowered
// code calls by itself.
func (l *lowering) freshSymbol(name string) string {
	if slices.Contains([]string{"main", "calloc", "printf", "memcpy"}, name) || strings.HasPrefix(name, "llvm.") {
		name = "swift." + name
	}
	return l.module.FreshName(name)
}

// symbolName skips to an @, and reads the name after it as SIL prints one when demangled, such as
// main.A.(key.materializeForSet : Swift.String).(closure #1). It leaves out the module's name.
func (l *lowering) symbolName(c *cursor) token {
	for !c.done() && !c.at("@") {
		c.next()
	}
	at := c.expect("@")
	for first := true; !c.done() && c.peek().pos.Offset == c.last.end() && (first || !c.at(":") && !c.at(",")); first = false {
		if !c.at("(") {
			c.next()
		} else if c.last.text == "." {
			c.group()
		} else {
			break
		}
	}
	if c.last == at {
		c.expected("a name after the @")
	}
	name := token{kind: wordToken, text: l.source.Text[at.end():c.last.end()], pos: l.source.At(at.end())}
	if module, rest, ok := strings.Cut(name.text, "."); ok && rest != "" && l.types[module] == nil {
		name.text, name.pos = rest, l.source.At(at.end()+len(module)+1)
	}
	return name
}

// trailingType reads the type after a symbol's name: the one after ": $", or if there is none and
// the symbol is a function, the signature that is part of its demangled name.
func (l *lowering) trailingType(c *cursor, isFunction bool) *typ {
	if i := slices.IndexFunc(c.tokens, func(t token) bool { return t.text == "$" }); i >= 0 {
		c.tokens = c.tokens[i:]
	} else if isFunction && c.at("(") {
		return l.parseType(c)
	}
	return l.silType(c)
}

// declare adds a function to the module, with no body yet.
func (l *lowering) declare(name string, t *typ, at token) value {
	if t.kind != functionType {
		at.failf("@%s has the type $%s, which is not that of a function", name, t)
	}
	symbol := name
	if name != "main" {
		symbol = l.freshSymbol(name)
	}
	f := ir.NewFunc(symbol, t.signature())
	f.Origin = at.pos
	l.module.Append(f)
	l.functions[name] = value{f, t}
	return l.functions[name]
}

// declareDefinition declares a SIL function, and returns what lowers its body.
func (l *lowering) declareDefinition(d definition) func() {
	name := l.symbolName(&d.header)
	t := l.trailingType(&d.header, true)
	if !d.header.done() {
		d.header.expected("`{`")
	}
	if d.lines == nil {
		return func() { l.function(name, t) }
	}
	if old, ok := l.functions[name.text]; ok {
		name.failf("@%s is already defined, on line %d", name.text, old.ir.(*ir.Func).Origin.Line())
	}
	f := l.declare(name.text, t, name)
	return func() { l.newBuilder(f, name).lowerBody(d.lines) }
}

// function returns the function with a name: the SIL's, or one built from the Swift declarations,
// or else a declaration of type t. It fails if t is nil and would be needed.
func (l *lowering) function(name token, t *typ) value {
	if f, ok := l.functions[name.text]; ok {
		return f
	}
	if f := l.swiftFunctions[name.text]; f != nil {
		return l.defineSwift(name.text, f)
	}
	owner, member, _ := strings.Cut(name.text, ".")
	if class := l.types[owner]; class != nil && class.decl != nil {
		if f, ok := l.member(class.decl, member, name); ok {
			return f
		}
	}
	if t == nil {
		name.failf("nothing defines @%s, and its type is not given", name.text)
	}
	return l.declare(name.text, t, name)
}

// libc declares a function of the C library, or an intrinsic.
func (l *lowering) libc(name string, result *ir.Type, params ...*ir.Type) *ir.Func {
	f := l.module.Func(name)
	if f == nil {
		f = ir.NewFunc(name, ir.FuncOf(result, params, name == "printf"))
		l.module.Append(f)
	}
	return f
}

// text returns a constant that holds a string and a zero byte.
func (l *lowering) text(s string) *ir.Global {
	if l.strings[s] == nil {
		bytes := ir.NewString(s + "\x00")
		props := ir.GlobalProps{Constant: true, ValueType: bytes.Typ, Init: bytes}
		props.Keywords = ir.Attrs{{Name: "private"}}
		l.strings[s] = ir.NewGlobal(l.module.FreshName(".text"+strconv.Itoa(len(l.strings))), props)
		l.module.Append(l.strings[s])
	}
	return l.strings[s]
}

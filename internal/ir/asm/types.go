package asm

import (
	"irlab/internal/ir"
)

// typ reads a type. T* becomes ptr, and leaves T in p.pointee.
func (p *parser) typ() *ir.Type {
	start := p.tok.start
	t := p.baseType()
	var pointee *ir.Type
	for {
		switch {
		case p.tok.kind == '*':
			p.next()
			if t == ir.Void || t == ir.Label || t == ir.MetadataType || t == ir.Token || pointee == nil && t.IsPtr() && p.text[start] == 'p' {
				panic(p.errorFrom(start, "IR has no type %s*", t).WithHint("write ptr, which may point to anything"))
			}
			pointee = t
			t = ir.Ptr
			p.typedPtr = true
		case p.tok.kind == '(' && !p.tok.newline:
			t, pointee = p.funcType(t, start), nil
		case p.isWord("addrspace"):
			space := p.addrSpace()
			p.expect('*')
			pointee = t
			t = ir.PtrIn(space)
			p.typedPtr = true
		default:
			p.pointee = pointee
			return t
		}
	}
}

func (p *parser) baseType() *ir.Type {
	var t *ir.Type
	switch p.tok.kind {
	case tWord:
		switch p.tok.text {
		case "ptr":
			p.next()
			return ir.PtrIn(p.addrSpace())
		case "i32":
			t = ir.I32
		case "i64":
			t = ir.I64
		case "i8":
			t = ir.I8
		case "label":
			t = ir.Label
		case "target":
			return p.targetType()
		default:
			t = ir.TypeByKeyword(p.tok.text)
		}
	case tLocal:
		t = p.namedType(p.tok)
	case '[', '<', '{':
		p.nest("types")
		t = p.bracketedType()
		p.depth--
		return t
	}
	if t == nil {
		panic(p.notAType())
	}
	p.next()
	return t
}

func (p *parser) namedType(name token) *ir.Type {
	k := name.key()
	t := p.types[k]
	if t == nil && p.base != nil {
		t = p.base.LookupType(k.name, k.numbered)
		if t == nil && p.peek().kind == '*' {
			return ir.I8 // typed input may point to a type that a later line defines
		}
	}
	if t == nil {
		panic(p.undefinedType(name))
	}
	if !t.Named {
		p.expanded += p.abbreviated[t]
	}
	return t
}

func (p *parser) bracketedType() *ir.Type {
	if p.tok.kind == '{' || p.tok.kind == '<' && p.peek().kind == '{' {
		mark := p.typeList.mark()
		packed := p.structFields()
		return ir.StructOf(packed, p.typeList.drop(mark)...)
	}
	start := p.tok.start
	if p.accept('[') {
		if p.tok.kind == tLocal || p.tok.kind == tWord && ir.TypeByKeyword(p.tok.text) == nil {
			panic(p.expected("the length of an array").WithHint("it is a number; for a count that is computed, write alloca TYPE, i32 %%count"))
		}
		n := p.uint("the length of an array", 64)
		p.expectWord("x")
		elem := p.memberType("an array")
		if elem == ir.X86AMX {
			panic(p.errorFrom(start, "an array cannot hold x86_amx"))
		}
		p.expect(']')
		return ir.ArrayOf(n, elem)
	}
	p.next()
	scalable := p.acceptWord("vscale")
	if scalable {
		p.expectWord("x")
	}
	n := p.uint("the length of a vector", 32)
	p.expectWord("x")
	elem := p.typ()
	p.expect('>')
	if n == 0 || !elem.IsInt() && !elem.IsFloat() && !elem.IsPtr() && !isTargetLane(elem) {
		panic(p.errorFrom(start, "a vector holds one or more integers, floats or pointers"))
	}
	return ir.VectorOf(n, elem, scalable)
}

// isTargetLane reports whether t is a target's own type that a vector can hold.
func isTargetLane(t *ir.Type) bool {
	return t.Kind == ir.TargetKind && t.Name == "llvm.test.vectorelement"
}

// structFields reads {...} or <{...}>, and pushes the fields on typeList.
func (p *parser) structFields() (packed bool) {
	packed = p.accept('<')
	p.expect('{')
	for i := 0; p.more(i, '}'); i++ {
		p.typeList.push(p.memberType("a struct"))
	}
	if packed {
		p.expect('>')
	}
	return packed
}

func (p *parser) memberType(container string) *ir.Type {
	start := p.tok.start
	t := p.typ()
	switch t.Kind {
	case ir.VoidKind, ir.LabelKind, ir.MetadataKind, ir.FuncKind, ir.TokenKind:
		panic(p.errorFrom(start, "%s cannot hold %s", container, typeName(t)))
	}
	return t
}

func (p *parser) funcType(result *ir.Type, start int) *ir.Type {
	p.checkResult(result, start)
	p.nest("types")
	p.next()
	mark, variadic := p.typeList.mark(), false
	for i := 0; p.more(i, ')'); i++ {
		variadic = p.accept(tDots)
		if variadic {
			p.expect(')')
			break
		}
		p.typeList.push(p.paramType())
	}
	p.depth--
	return ir.FuncOf(result, p.typeList.drop(mark), variadic)
}

func (p *parser) resultType() *ir.Type {
	start := p.tok.start
	t := p.typ()
	p.checkResult(t, start)
	return t
}

func (p *parser) checkResult(t *ir.Type, start int) {
	if t.Kind == ir.FuncKind || t == ir.Label || t == ir.MetadataType {
		panic(p.errorFrom(start, "a function cannot return %s", typeName(t)))
	}
}

func (p *parser) paramType() *ir.Type {
	start := p.tok.start
	t := p.typ()
	switch t.Kind {
	case ir.VoidKind:
		panic(p.errorFrom(start, "a parameter cannot be void").WithHint("a function with no parameters is written ()"))
	case ir.FuncKind:
		panic(p.errorFrom(start, "a parameter cannot be a function").WithHint("pass its address, which is a ptr"))
	}
	return t
}

// valueType reads the type of an operand or a result.
func (p *parser) valueType() *ir.Type {
	start := p.tok.start
	t := p.typ()
	if t.Kind == ir.VoidKind || t.Kind == ir.FuncKind {
		panic(p.errorFrom(start, "no value has type %s", typeName(t)))
	}
	return t
}

func (p *parser) targetType() *ir.Type {
	p.nest("types")
	p.next()
	p.expect('(')
	name := p.string()
	var types []*ir.Type
	var ints []uint64
	for p.more(1, ')') {
		if p.tok.kind == tInt || ints != nil {
			ints = append(ints, p.uint("a number", 32))
		} else {
			types = append(types, p.typ())
		}
	}
	p.depth--
	return ir.TargetOf(name, types, ints)
}

// A structDef is a named struct that the text defines.
type structDef struct {
	name token
	typ  *ir.Type
}

// declareType makes the struct that an entity defines. A name for any other type is only an
// abbreviation, and is known from its definition on.
func (r *reader) declareType(e entity) {
	k := e.name.key()
	if _, ok := r.types[k]; ok {
		panic(r.errorAt(e.name, "the type %s is defined twice", r.spelling(e.name)))
	}
	r.checkName(e.name)
	r.types[k] = nil
	r.seek(e.name.end)
	r.next()
	if !r.acceptWord("type") || !r.atStructBody() {
		return
	}
	var t *ir.Type
	if r.base != nil {
		t = r.base.LookupType(k.name, k.numbered)
	}
	if t == nil {
		t = ir.NewStruct(k.name)
		t.Numbered = k.numbered
		if r.base != nil {
			r.scope.Journal().Apply(ir.PlaceType{Type: t, Present: true})
		}
	}
	r.types[k] = t
	r.structs = append(r.structs, structDef{e.name, t})
}

func (p *parser) atStructBody() bool {
	return p.tok.kind == '{' || p.isWord("opaque") || p.tok.kind == '<' && p.peek().kind == '{'
}

func (r *reader) typeDefinition(e entity) {
	r.next()
	r.next()
	if r.tok.kind == tWord && ir.OpcodeByName(r.tok.text) != ir.OpInvalid {
		panic(r.errorAt(e.name, "this instruction is outside any function").
			WithHint("instructions go inside one: define i32 @main() { ... }"))
	}
	r.expectWord("type")
	t := r.types[e.name.key()]
	switch {
	case t == nil && r.base != nil && len(r.definitions) == 0:
		r.typ()
		panic(r.errorFrom(e.start, "only a struct type can have a name").WithHint("put the fields in braces: type { ... }"))
	case t == nil:
		r.abbreviation(e)
	case r.acceptWord("opaque"): // says nothing new of a struct that has a body
	default:
		mark := r.typeList.mark()
		packed := r.structFields()
		if fields := r.typeList.pop(mark); r.base != nil {
			r.scope.Journal().Apply(ir.SetStruct{Type: t, Fields: fields, Packed: packed})
		} else {
			t.Fields = fields
			t.Packed = packed
			t.Opaque = false
		}
	}
}

// longestAbbreviation bounds the text that a name for a type other than a struct stands for. The
// writer spells such types out, and names that use names could double that with every line.
const longestAbbreviation = 4096

func (r *reader) abbreviation(e entity) {
	start := r.tok.start
	r.expanded = 0
	t := r.typ()
	length := r.prevEnd - start + r.expanded
	if length > longestAbbreviation {
		panic(r.errorAt(e.name, "%s stands for a type of more than %d characters, which is irlab's limit", r.spelling(e.name), longestAbbreviation).
			WithHint("make it a struct: type { ... }"))
	}
	r.types[e.name.key()], r.abbreviated[t] = t, length
}

// checkStructs refuses a struct that contains itself, or that nests too deeply by way of others.
func (r *reader) checkStructs() {
	const open = -1
	heights := map[*ir.Type]int{}
	var name token
	var height func(t *ir.Type, depth int) int
	height = func(t *ir.Type, depth int) int {
		if !t.IsAggregate() {
			return 0
		}
		h, known := heights[t]
		if h == open {
			panic(r.errorAt(name, "%s contains itself, so it would have no end", typeName(t)).
				WithHint("a struct can hold a ptr to another of its kind"))
		}
		if depth+h > MaxNesting {
			panic(r.errorAt(name, "types are nested more than %d deep, which is irlab's limit", MaxNesting))
		}
		if !known {
			heights[t] = open
			if t.Elem != nil {
				h = height(t.Elem, depth+1)
			}
			for _, field := range t.Fields {
				h = max(h, height(field, depth+1))
			}
			h++
			heights[t] = h
		}
		return h
	}
	for _, s := range r.structs {
		name = s.name
		height(s.typ, 0)
	}
}

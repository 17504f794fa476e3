package asm

import (
	"fmt"
	"maps"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// A body holds the names of the function that is being read.
type body struct {
	fn       *ir.Func
	named    map[string]ir.Local
	numbered []ir.Local       // while the numbers run in sequence
	written  map[int]ir.Local // all of them, once they do not
	shadowed map[int]ir.Local // blocks whose number a later value was given by mistake
	next     int              // the lowest number that the next unnamed value may have
	forward  map[localKey]forwardRef
}

// A localKey has a name, or else a number.
type localKey struct {
	name   string
	number int
}

// A forwardRef is a *ir.Placeholder, or a *ir.Block that is yet to be placed.
type forwardRef struct {
	value ir.Local
	first token
}

func (t token) localKey() localKey {
	if t.number >= 0 {
		return localKey{number: t.number}
	}
	return localKey{t.text, -1}
}

// reset prepares the tables for f. Large ones are dropped, since clearing them is not free.
func (b *body) reset(f *ir.Func) {
	if b.named == nil || len(b.named) > 512 || len(b.numbered) > 4096 {
		b.named, b.forward = map[string]ir.Local{}, map[localKey]forwardRef{}
	}
	clear(b.named)
	*b = body{fn: f, named: b.named, numbered: b.numbered[:0], forward: b.forward}
}

func (b *body) find(t token) ir.Local {
	switch {
	case t.number < 0:
		return b.named[t.text]
	case b.written != nil:
		return b.written[t.number]
	case t.number < len(b.numbered):
		return b.numbered[t.number]
	}
	return nil
}

// knownLocal returns the value that a token names if it is defined by now, or nil.
func (p *parser) knownLocal(t token) ir.Local {
	if p.body == nil {
		return nil
	}
	return p.body.find(t)
}

// local returns the value or block that a token names.
func (p *parser) local(t token, want *ir.Type) ir.Value {
	if p.body == nil {
		return p.scopeLocal(t, want)
	}
	v := p.body.find(t)
	if v == nil {
		v = p.forwardLocal(t, want)
	}
	if v.Type() != want {
		if block := p.body.shadowed[t.number]; block != nil && want == ir.Label {
			return block
		}
		e := p.wrongType(t, v.Type(), want)
		if v == ir.Local(p.body.fn.Entry()) && t.number >= 0 {
			e.Hint = "an entry block with no label takes the first free number"
		}
		panic(e)
	}
	return v
}

func (p *parser) forwardLocal(t token, want *ir.Type) ir.Local {
	k := t.localKey()
	ref, ok := p.body.forward[k]
	if !ok {
		ref.first = t
		if want == ir.Label {
			ref.value = ir.NewBlock(k.name)
		} else {
			ref.value = ir.NewPlaceholder(p.body.fn, want, k.name, k.number, p.pos(t))
		}
		p.body.forward[k] = ref
	}
	return ref.value
}

// keyFor returns the key of a value that is defined with the token t, if named, or with none.
func (b *body) keyFor(t token, named bool) localKey {
	if named && (t.number >= 0 || t.text != "") {
		return t.localKey()
	}
	return localKey{number: b.next}
}

// define enters a value, and points its earlier uses at it. t is where it is defined.
func (p *parser) define(v ir.Local, k localKey, t token) {
	b := p.body
	if k.number >= 0 {
		b.enterNumber(v, k.number, p.pos(t))
	} else {
		p.checkName(t)
		if b.named[k.name] != nil {
			panic(p.redefined(t, b.named[k.name]))
		}
		b.named[k.name] = v
	}
	if len(b.forward) == 0 {
		return
	}
	if ref, ok := b.forward[k]; ok {
		delete(b.forward, k)
		if ref.value.Type() != v.Type() {
			e := p.wrongType(ref.first, v.Type(), ref.value.Type())
			e.Notes = append(e.Notes, "it is defined at "+p.pos(t).String())
			panic(e)
		}
		if ref.value != v {
			ir.ReplaceUses(ref.value, v)
		}
	}
}

func (p *parser) redefined(t token, first ir.Local) *diag.Error {
	e := p.errorAt(t, "%s is defined twice", shorten(ir.Ref(first)))
	switch first := first.(type) {
	case *ir.Instr:
		e.Notes = []string{"the first definition is at " + first.Origin.String()}
	case *ir.Block:
		e.Notes = []string{"it is the label at " + first.Origin.String()}
		return e.WithHint("blocks and values share one set of names, and each needs its own")
	default:
		e.Notes = []string{"it is a parameter"}
	}
	return e.WithHint("in SSA form a name is given a value once: choose a new name, or keep the variable in an alloca")
}

// enterNumber lets numbers be skipped, as LLVM does from version 18. One that is too low is noted
// for the verifier, and from there on means the value that it was written for.
func (b *body) enterNumber(v ir.Local, number int, pos diag.Pos) {
	if number != b.next && b.written == nil {
		b.written = maps.Collect(slices.All(b.numbered))
		b.shadowed = map[int]ir.Local{}
	}
	if number < b.next {
		b.fn.Misnumbered = append(b.fn.Misnumbered, ir.Misnumber{Value: v, Written: number, Expected: b.next, Pos: pos})
		if block, ok := b.written[number].(*ir.Block); ok {
			b.shadowed[number] = block
		}
	}
	b.next = number + 1
	if b.written != nil {
		b.written[number] = v
	} else {
		b.numbered = append(b.numbered, v)
	}
}

func (p *parser) beginBody(f *ir.Func, params []token) {
	p.spare.reset(f)
	p.body, p.obsolete = &p.spare, false
	for i, param := range f.Params() {
		p.define(param, p.body.keyFor(params[i], params[i].kind == tLocal), params[i])
	}
}

// functionBody reads from the opening brace to the closing one.
func (p *parser) functionBody(f *ir.Func, params []token) {
	p.beginBody(f, params)
	p.expect('{')
	if p.tok.kind == '}' {
		panic(p.errorAt(p.tok, "the body of a function needs at least one instruction").WithHint("end it with ret"))
	}
	var block *ir.Block
	for p.tok.kind != '}' {
		switch {
		case p.tok.kind == tLabel:
			block = p.beginBlock(true)
			p.next()
			continue
		case p.acceptWord("uselistorder"):
			p.useListOrder()
			continue
		case block == nil || block.Terminator() != nil:
			block = p.beginBlock(false)
		}
		first := p.tok
		in := p.instruction()
		block.Append(in)
		if in.Type() != ir.Void {
			p.define(in, p.body.keyFor(first, first.kind == tLocal), first)
		}
	}
	p.endBody()
	p.next()
}

func (p *parser) beginBlock(labelled bool) *ir.Block {
	k := p.body.keyFor(p.tok, labelled)
	block, ok := p.body.forward[k].value.(*ir.Block)
	if !ok {
		block = ir.NewBlock(k.name)
	}
	block.Origin = p.pos(p.tok)
	p.body.fn.Append(block)
	p.define(block, k, p.tok)
	return block
}

func (p *parser) endBody() {
	b := p.body
	if len(b.forward) > 0 {
		panic(p.undefinedLocal(slices.MinFunc(slices.Collect(maps.Values(b.forward)), func(x, y forwardRef) int {
			return x.first.start - y.first.start
		})))
	}
	if b.written != nil {
		p.mu.Lock()
		if p.irregular == nil {
			p.irregular = map[*ir.Func]map[int]ir.Local{}
		}
		p.irregular[b.fn] = b.written
		p.mu.Unlock()
	}
	if p.obsolete {
		p.expandObsolete(b.fn)
	}
	p.body = nil
}

func (p *parser) undefinedLocal(ref forwardRef) *diag.Error {
	t, isBlock := ref.first, ref.value.Type() == ir.Label
	e := p.errorAt(t, "%s%s is used but never defined in %s", pick(isBlock, "the block ", ""), p.spelling(t), shorten(ir.Ref(p.body.fn)))
	if t.number >= 0 {
		return e
	}
	if isBlock {
		e.Hint = fmt.Sprintf("start it with the label %s:", p.spelling(t)[1:])
	} else if p.findSymbol(t) != nil {
		return e.WithHint("did you mean the global @%s?", p.spelling(t)[1:])
	}
	return e.Suggest("%", t.text, func(yield func(string) bool) {
		for name, v := range p.body.named {
			if (v.Type() == ir.Label) == isBlock && !yield(name) {
				return
			}
		}
	})
}

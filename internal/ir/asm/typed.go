package asm

import (
	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// This file reads the pieces of IR that people type. Each function starts at a byte offset, and
// returns the offset just after what it read; what follows is the caller's to judge. A failed read
// may have left edits in the scope's journal, which the caller rolls back.

// A Scope gives typed input its module and its local names.
type Scope interface {
	Journal() *ir.Journal
	// Local returns the local value with a name or, if name is "", a number. want is the type that
	// the text gives it, which is ir.Label for a block; the reader checks that it has that type.
	Local(name string, number int, want *ir.Type, pos diag.Pos) (ir.Value, error)
	// Undeclared declares a global that the module lacks, or refuses. sig is the type of the call
	// if the global is a callee, and otherwise nil.
	Undeclared(name string, sig *ir.Type, pos diag.Pos) (ir.GlobalValue, error)
}

func (p *parser) scopeLocal(t token, want *ir.Type) ir.Value {
	if p.locals == nil {
		panic(p.notAValue(want))
	}
	k := t.localKey()
	v, err := p.locals.Local(k.name, k.number, want, p.pos(t))
	if err != nil {
		panic(refusal{diag.Locate(err, p.pos(t), t.end-t.start)})
	}
	if v.Type() != want {
		panic(p.wrongType(t, v.Type(), want))
	}
	return v
}

// readTyped calls read with a parser at an offset.
func readTyped(src *diag.Source, offset int, scope Scope, read func(*parser)) (end int, err error) {
	m := scope.Journal().Module()
	p := (&unit{src: src, base: m, scope: scope, layout: m.Layout()}).newParser()
	p.locals = scope
	p.seek(offset)
	err = p.try(func() {
		read(p)
		p.resolve(func(f *ir.Func) *ir.Func { return f })
		addGroups(scope.Journal(), p.undefinedGroups())
	})
	return p.prevEnd, err
}

// ParseInstr reads one instruction, which is in no block but has its name and origin.
// writtenNumber is the N of "%N =", or -1.
func ParseInstr(src *diag.Source, offset int, scope Scope) (in *ir.Instr, writtenNumber, end int, err error) {
	writtenNumber = -1
	end, err = readTyped(src, offset, scope, func(p *parser) {
		if p.tok.kind == tLocal {
			writtenNumber = p.tok.number
		}
		in = p.instruction()
	})
	if err != nil {
		return nil, -1, end, err
	}
	return in, writtenNumber, end, nil
}

// ParseValue reads an operand of type want or, if want is nil, a type and then an operand.
func ParseValue(src *diag.Source, offset int, want *ir.Type, scope Scope) (v ir.Value, end int, err error) {
	end, err = readTyped(src, offset, scope, func(p *parser) {
		if want == nil {
			want = p.valueType()
		}
		v = p.value(want)
	})
	if err != nil {
		return nil, end, err
	}
	return v, end, nil
}

// ParseType reads a type, which may name the structs of m.
func ParseType(src *diag.Source, offset int, m *ir.Module) (t *ir.Type, end int, err error) {
	p := (&unit{src: src, base: m}).newParser()
	p.seek(offset)
	err = p.try(func() { t = p.typ() })
	return t, p.prevEnd, err
}

// ParseHeader reads "define T @f(...)" up to where its brace would be, or a declaration. The
// function has no blocks and is in no module.
func ParseHeader(src *diag.Source, offset int, scope Scope) (f *ir.Func, end int, err error) {
	end, err = readTyped(src, offset, scope, func(p *parser) {
		if !p.isWord("define") && !p.isWord("declare") {
			panic(p.expected("'define'"))
		}
		name := p.lexer
		for name.tok.kind != tGlobal && name.tok.kind != tEOF {
			name.next()
		}
		k := name.tok.key()
		f = ir.NewFunc(k.name, nil)
		if k.numbered {
			f.MarkNumbered()
		}
		f.Origin = p.pos(p.tok)
		p.locals = nil
		params := p.header(f)
		if k.name == "" {
			panic(p.errorAt(name.tok, "a name cannot be empty"))
		}
		p.beginBody(f, params)
	})
	if err != nil {
		return nil, end, err
	}
	return f, end, nil
}

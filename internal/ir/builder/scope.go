package builder

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/list"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

// This file finds what names stand for.

// Local returns the value of f with a name or, if number is not negative, that number; or nil.
func Local(f *ir.Func, name string, number int) ir.Local {
	if number < 0 {
		return f.Lookup(name)
	}
	if numbered := f.Numbered(); number < len(numbered) {
		return numbered[number]
	}
	return nil
}

// Global returns the global of m with a name or, if number is not negative, that number; or nil.
func Global(m *ir.Module, name string, number int) ir.GlobalValue {
	if number < 0 {
		return m.Lookup(name)
	}
	return m.LookupNumber(number)
}

// lookup returns what a name stands for, or nil. With no sigil it is a local value or else a global.
func (b *Builder) lookup(t term) ir.Value {
	name, number := t.name()
	if sigil := t.text()[0]; sigil != '@' {
		if v := b.local(name, number); v != nil || sigil == '%' {
			return v
		}
	}
	if g := Global(b.module(), name, number); g != nil {
		return g
	}
	return nil
}

// local returns a value of the current function, or else the value in a handle, or nil.
func (b *Builder) local(name string, number int) ir.Value {
	if f := b.cursor.Func(b.module()); f != nil {
		if v := Local(f, name, number); v != nil {
			return v
		}
	}
	object, _ := b.cursor.Handles.Get(name)
	return object.Value
}

// resolve is lookup for a name that must stand for something.
func (b *Builder) resolve(t term) ir.Value {
	if v := b.lookup(t); v != nil {
		return b.requireAtHand(t.expr, v)
	}
	name, _ := t.name()
	if t.text()[0] != '%' {
		if g := b.declare(name, nil); g != nil {
			return g
		}
	}
	refuse(b.undefined(t.text(), t.pos()))
	return nil
}

// undefined makes the error for a name, as it was spelled, that stands for nothing.
func (b *Builder) undefined(spelling string, pos diag.Pos) *diag.Error {
	err := &diag.Error{Pos: pos, Length: len(spelling), Message: spelling + " is not defined"}
	f := b.cursor.Func(b.module())
	var known []string
	if spelling[0] != '@' && f != nil {
		err.Message += " in " + ir.Ref(f)
		for v := range f.Locals() {
			known = append(known, ir.Ref(v))
		}
	}
	if spelling[0] != '%' {
		for g := range b.module().Symbols() {
			known = append(known, ir.Ref(g))
		}
		for _, name := range SelfDeclaring() {
			known = append(known, "@"+name)
		}
	}
	if spelling[0] == '@' {
		err.Hint = "define it first, or declare it: declare TYPE " + spelling + "(TYPES)"
	} else if spelling[0] != '%' {
		known = slices.AppendSeq(known, b.cursor.Handles.Keys())
	}
	if b.module().LookupType(strings.TrimPrefix(spelling, "%"), false) != nil {
		return err.WithHint("%s is a type, and a value is needed here", spelling)
	}
	return err.Suggest("", spelling, slices.Values(known))
}

// requireAtHand refuses a value, from a handle, that has since been erased or is another function's.
func (b *Builder) requireAtHand(at expr, v ir.Value) ir.Value {
	switch v := v.(type) {
	case ir.GlobalValue:
		if v.Sym().Module() != b.module() {
			refuse(at.errorf("%s is no longer in the module", at.text()))
		}
	case ir.Local:
		if f := v.Func(); f == nil || f.Module() != b.module() {
			refuse(at.errorf("%s has been erased, or its function replaced", at.text()))
		}
	}
	return v
}

// block returns the block that a term names. One that does not exist yet is made.
func (b *Builder) block(t term) *ir.Block {
	v := t.value
	switch {
	case t.kind == termString:
		v = b.blockNamed(t.str, -1, t.expr)
	case t.kind != termValue && t.isName() && t.text()[0] != '@':
		name, number := t.name()
		v = b.blockNamed(name, number, t.expr)
	}
	block, ok := v.(*ir.Block)
	if !ok {
		refuse(t.errorf("expected a block here, and %s is not one", t.text()))
	}
	b.requireAtHand(t.expr, block)
	return block
}

// awaitedBlockName is what a numbered block is called until its label is typed, so that it takes no number early.
func awaitedBlockName(number int) string { return "awaited." + strconv.Itoa(number) }

func (b *Builder) blockNamed(name string, number int, at expr) ir.Value {
	if v := b.local(name, number); v != nil {
		return v
	}
	f := b.function(at)
	if number >= 0 {
		name = awaitedBlockName(number)
		if f.Lookup(name) != nil {
			return f.Lookup(name)
		}
	}
	return b.newBlock(f, name, nil, at)
}

func (b *Builder) newBlock(f *ir.Func, name string, before *ir.Block, at expr) *ir.Block {
	block := ir.NewBlock(name)
	block.Origin = at.pos()
	b.journal.InsertBlock(block, f, before)
	b.Blocks = append(b.Blocks, block)
	return block
}

// await returns a placeholder for a value that a phi names before it is defined.
func (b *Builder) await(f *ir.Func, name string, number int, t *ir.Type, pos diag.Pos) ir.Value {
	if number >= 0 {
		name = ""
	}
	p := ir.NewPlaceholder(f, t, name, number, pos)
	b.cursor.Awaited = b.cursor.Awaited.Push(p)
	return p
}

// settleAwaited puts a new instruction in the place of the placeholders for its name.
func (b *Builder) settleAwaited(in *ir.Instr) {
	var still *list.List[*ir.Placeholder]
	for p := range b.cursor.Awaited.All() {
		switch {
		case len(p.Uses()) == 0:
		case p.Func() != in.Func() || p.Name() != in.Name() || p.Name() == "" && ir.Number(p) != ir.Number(in):
			still = still.Push(p)
		case p.Type() != in.Type():
			refuse(diag.Errorf(in.Origin, "%s is %s, but the phi at %s has already used it as %s", ir.Ref(in), in.Type(), p.Pos, p.Type()))
		default:
			b.journal.ReplaceUses(p, in)
		}
	}
	b.cursor.Awaited = still
}

// SelfDeclaring returns the names of the functions that need no declaration: intrinsics and libc's.
func SelfDeclaring() []string { return slices.AppendSeq(libc.Names(), intrinsic.Names()) }

var libcTypes = map[libc.Kind]*ir.Type{
	libc.Void: ir.Void, libc.I8: ir.I8, libc.I16: ir.I16, libc.I32: ir.I32, libc.I64: ir.I64, libc.Ptr: ir.Ptr,
	libc.F32: ir.Float, libc.F64: ir.Double, libc.F80: ir.X86FP80, libc.F128: ir.FP128, libc.Pair: ir.StructOf(false, ir.I64, ir.I64),
}

// declare adds a declaration of an intrinsic or of something in libc, or returns nil. An overloaded
// intrinsic takes its types from its name or else from args, in which a literal's is nil.
func (b *Builder) declare(name string, args []*ir.Type) ir.GlobalValue {
	if info := intrinsic.Lookup(name); info != nil {
		sig, full := info.Infer(name, args)
		if sig == nil {
			return nil
		}
		if name == info.Name && strings.ReplaceAll(full, ".p0", "") == name {
			full = name // only ptr is left out, which every LLVM accepts
		}
		if f := b.module().Func(full); f != nil {
			return f
		}
		return b.addFunction(ir.NewFunc(full, sig))
	}
	if name == "stdin" || name == "stdout" || name == "stderr" {
		g := ir.NewGlobal(name, ir.GlobalProps{Linkage: ir.Linkage{Keywords: ir.Attrs{{Name: "external"}}}, ValueType: ir.Ptr})
		b.journal.AddSymbol(g)
		b.Defined = append(b.Defined, g)
		return g
	}
	target, err := libc.TargetOf(b.module().Triple)
	if err != nil || target.Lookup(name) == nil {
		return nil
	}
	c := target.Lookup(name)
	params := make([]*ir.Type, len(c.Params))
	for i, kind := range c.Params {
		params[i] = libcTypes[kind]
	}
	return b.addFunction(ir.NewFunc(name, ir.FuncOf(libcTypes[c.Result], params, c.Variadic)))
}

// scope lends the builder's names to the IR reader.
type scope struct{ *Builder }

func (s scope) Journal() *ir.Journal { return s.journal }

func (s scope) Local(name string, number int, want *ir.Type, pos diag.Pos) (v ir.Value, err error) {
	defer catch(&err)
	spelling := "%" + string(ir.AppendName(nil, name))
	if name == "" {
		spelling = "%" + strconv.Itoa(number)
	} else {
		number = -1
	}
	at := expr{pos.Source, pos.Offset, min(pos.Offset+len(spelling), len(pos.Source.Text))}
	if want == ir.Label {
		return s.requireAtHand(at, s.blockNamed(name, number, at)), nil
	}
	if v := s.local(name, number); v != nil {
		return s.requireAtHand(at, v), nil
	}
	if _, value, _ := newExpr(pos.Source, 0, pos.Offset).assignment(); strings.HasPrefix(value.text(), "phi") {
		return s.await(s.function(at), name, number, want, pos), nil
	}
	return nil, s.undefined(spelling, pos)
}

func (s scope) Undeclared(name string, sig *ir.Type, pos diag.Pos) (g ir.GlobalValue, err error) {
	defer catch(&err)
	spelling := "@" + string(ir.AppendName(nil, name))
	if info := intrinsic.Lookup(name); info != nil && sig != nil {
		if _, ok := info.Accepts(sig); !ok {
			return nil, diag.Errorf(pos, "%s cannot be called as %s", spelling, sig).WithHint("its type is %s", info.Usage())
		}
		return s.addFunction(ir.NewFunc(name, sig)), nil
	}
	if g := s.declare(name, nil); g != nil {
		return g, nil
	}
	return nil, s.undefined(spelling, pos)
}

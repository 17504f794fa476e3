package dialect

import (
	"slices"
	"strconv"

	"irlab/internal/ir"
)

// TypePointers rewrites the copy in the dialect of LLVM 14 and llir/llvm. It can then be written,
// but no longer verified or run.
//
// keepsFloat says whether the reader takes a float constant as it is. One that it would alter is
// written as a bitcast from an integer.
func (c *Copy) TypePointers(keepsFloat func(*ir.Const) bool) error {
	return c.typePointers("the dialect of LLVM 14 and llir/llvm", keepsFloat)
}

func (c *Copy) typePointers(reader string, keepsFloat func(*ir.Const) bool) (err error) {
	t := &typer{
		ager: &ager{Copy: c, version: Oldest}, keepsFloat: keepsFloat, types: map[*ir.Type]*ir.Type{},
		globals: map[ir.GlobalValue]*ir.Type{}, wishes: map[ir.Value]*ir.Type{},
	}
	defer Catch(reader, &t.at, &err)
	t.RestoreArguments()
	t.replaceNewIntrinsics()
	t.passLabels()
	t.prefixDigits()
	t.ageMetadata()
	t.rewrite()
	return nil
}

// A typer gives every pointer a type. Any choice would do, since a bitcast is put wherever a use
// needs another; it tries to choose as a front end would, so that there are few.
type typer struct {
	*ager
	keepsFloat func(*ir.Const) bool
	types      map[*ir.Type]*ir.Type
	globals    map[ir.GlobalValue]*ir.Type // the type that each points to
	wishes     map[ir.Value]*ir.Type       // see wish
}

// typ returns a type with i8* for every ptr in it. A named struct keeps its identity.
func (t *typer) typ(old *ir.Type) *ir.Type {
	if known := t.types[old]; known != nil {
		return known
	}
	typed := old
	switch old.Kind {
	case ir.PtrKind:
		if old.Elem == nil {
			typed = ir.TypedPtr(ir.I8, old.AddrSpace)
		}
	case ir.ArrayKind:
		typed = ir.ArrayOf(old.Len, t.typ(old.Elem))
	case ir.VectorKind:
		typed = old.WithScalar(t.typ(old.Elem))
	case ir.FuncKind:
		typed = ir.FuncOf(t.typ(old.Elem), t.typeList(old.Fields), old.Variadic)
	case ir.StructKind:
		if !old.Named {
			typed = ir.StructOf(old.Packed, t.typeList(old.Fields)...)
		}
	case ir.TargetKind, ir.BFloatKind, ir.X86AMXKind:
		Refuse("the type %s", old)
	}
	t.types[old] = typed
	return typed
}

func (t *typer) typeList(old []*ir.Type) []*ir.Type {
	typed := make([]*ir.Type, len(old))
	for i := range old {
		typed[i] = t.typ(old[i])
	}
	return typed
}

// pointerTo returns a pointer, or vector of pointers, of the given shape and address space.
func pointerTo(elem, shape *ir.Type) *ir.Type {
	return shape.WithScalar(ir.TypedPtr(elem, shape.Scalar().AddrSpace))
}

func (t *typer) rewrite() {
	m := t.Module
	symbols := slices.Collect(m.Symbols())
	for _, g := range symbols {
		t.at = g
		t.globals[g] = t.valueType(g)
	}
	var bodies []*bodyTyper
	for _, g := range symbols {
		t.at = g
		if f, ok := g.(*ir.Func); ok {
			bodies = append(bodies, t.function(f))
		} else {
			t.global(g.(*ir.Global))
		}
	}
	t.at = nil
	for _, n := range UsedNodes(m) {
		for i, f := range n.Fields {
			if v, ok := f.Value.(ir.MDValue); ok {
				n.Fields[i].Value = ir.MDValue{Value: t.constant(v.Value)}
			}
		}
	}
	// Up to here the module has been read as it was; now it is changed.
	for _, b := range bodies {
		b.install()
	}
	for _, s := range m.Types() {
		s.Fields = t.typeList(s.Fields)
	}
	for _, g := range m.Groups {
		g.Attrs = t.attrs(g.Attrs)
	}
	t.renumber(symbols)
}

// prefixDigits renames the values and types whose names start with a digit, which llir/llvm takes
// for numbers.
func (t *typer) prefixDigits() {
	startsWithDigit := func(name string) bool { return name != "" && name[0] >= '0' && name[0] <= '9' }
	const kind = "names that start with a digit, which now start with _"
	for f := range t.Module.Funcs() {
		for _, v := range slices.Collect(f.Locals()) {
			if startsWithDigit(v.Name()) {
				t.journal.Rename(v, "_"+v.Name())
				t.Omit(kind, "")
			}
		}
	}
	for _, s := range t.Module.Types() {
		for !s.Numbered && (startsWithDigit(s.Name) || t.Module.LookupType(s.Name, false) != s && t.Module.LookupType(s.Name, false) != nil) {
			s.Name = "_" + s.Name
			t.Omit(kind, "")
		}
	}
}

// renumber closes the gaps between the numbers of unnamed globals.
func (t *typer) renumber(symbols []ir.GlobalValue) {
	order := func(g ir.GlobalValue) int {
		if v, ok := g.(*ir.Global); ok {
			return int(v.Kind)
		}
		return int(ir.IFunc) + 1
	}
	slices.SortStableFunc(symbols, func(a, b ir.GlobalValue) int { return order(a) - order(b) })
	next := 0
	for _, g := range symbols {
		if g.Sym().IsNumbered() {
			t.journal.Apply(ir.SetSymbolName{Symbol: g, Name: strconv.Itoa(next), Numbered: true})
			next++
		}
	}
}

// valueType returns the type that a global's address points to.
func (t *typer) valueType(g ir.GlobalValue) *ir.Type {
	f, ok := g.(*ir.Func)
	if !ok {
		v := g.(*ir.Global)
		if v.Name() == "llvm.global_ctors" || v.Name() == "llvm.global_dtors" {
			function := ir.TypedPtr(ir.FuncOf(ir.Void, nil, false), 0)
			return ir.ArrayOf(v.ValueType.Len, ir.StructOf(false, ir.I32, function, t.typ(ir.Ptr)))
		}
		return t.typ(v.ValueType)
	}
	params := t.typeList(f.Sig.Fields)
	for i, p := range f.Params() {
		if pointee := maskedPointee(f, i); pointee != nil {
			params[i] = pointerTo(t.typ(pointee), p.Type())
		} else if p.Type() == ir.Ptr && f.Name() == "main" { // LLVM 14 checks argv and envp before it runs a program
			params[i] = pointerTo(params[i], ir.Ptr)
		} else if p.Type().IsPtr() {
			params[i] = t.wished(p, 0)
		}
	}
	result := t.typ(f.Result())
	switch marker := ir.TypedPtr(ir.StructOf(false), 0); baseName(f) {
	case "invariant.start":
		result = marker
	case "invariant.end":
		params[0] = marker
	}
	return ir.FuncOf(result, params, f.Sig.Variadic)
}

func (t *typer) linkage(l *ir.Linkage) {
	l.Placement = slices.DeleteFunc(l.Placement, func(a ir.Attr) bool {
		newer := a.Name != "section" && a.Name != "partition"
		if newer {
			t.Omit("attributes", a.Name)
		}
		return newer
	})
}

func (t *typer) global(g *ir.Global) {
	t.linkage(&g.Linkage)
	g.ValueType, g.Attrs = t.globals[g], t.attrs(g.Attrs)
	switch {
	case g.Init == nil:
	case g.Kind == ir.Alias:
		g.Init = t.constantAs(g.Init, pointerTo(g.ValueType, g.Type()))
	case g.Kind == ir.IFunc:
		Refuse("an ifunc") // the two disagree on the type of its resolver
	default:
		g.Init = t.constantAs(g.Init, g.ValueType)
	}
}

// constant rewrites a constant, with the type that suits it best.
func (t *typer) constant(v ir.Value) ir.Value {
	if g, ok := v.(ir.GlobalValue); ok {
		return ir.WithType(g, pointerTo(t.globals[g], g.Type()))
	}
	c, ok := v.(*ir.Const)
	switch {
	case !ok:
		Refuse("a local value passed as metadata")
	case c.Kind == ir.ConstExpr:
		return t.expression(c.Expr)
	case c.Kind == ir.ConstWrapped && c.Text == "dso_local_equivalent":
		t.Omit("flags", c.Text) // LLVM 14 crashes on one that comes before its function
		return t.constant(c.Elems[0])
	case c.Kind == ir.ConstWrapped && c.Text != "ptrauth":
		return &ir.Const{Kind: c.Kind, Text: c.Text, Typ: t.constant(c.Elems[0]).Type(), Elems: c.Elems}
	}
	return t.constantAs(c, t.typ(c.Typ))
}

// longestSplat bounds the vectors that are written out lane by lane.
const longestSplat = 1 << 16

// constantAs rewrites a constant to have a type.
func (t *typer) constantAs(v ir.Value, want *ir.Type) ir.Value {
	c, ok := v.(*ir.Const)
	if !ok || c.Kind == ir.ConstExpr || c.Kind == ir.ConstWrapped && c.Text != "ptrauth" {
		return castConstant(t.constant(v), want)
	}
	typed := *c
	typed.Typ = want
	switch c.Kind {
	case ir.ConstWrapped:
		Refuse("a ptrauth constant")
	case ir.ConstAsm:
		if slices.Contains(c.Asm.Keywords, "unwind") {
			Refuse("inline assembly that unwinds")
		}
	case ir.ConstBlockAddress:
		typed.Typ = t.typ(c.Typ)
		return castConstant(&typed, want)
	case ir.ConstFloat:
		if !t.keepsFloat(c) {
			return castConstant(bitsOf(c), want)
		}
	case ir.ConstSplat, ir.ConstAggregate:
		if want.Scalable || c.Kind == ir.ConstSplat && want.Len > longestSplat {
			Refuse("a splat of type %s", c.Typ)
		}
		typed.Kind = ir.ConstAggregate
		typed.Elems = make([]ir.Value, want.Count())
		for i := range want.Count() {
			typed.Elems[i] = t.constantAs(c.Member(i), t.typ(want.Member(i)))
		}
	}
	return &typed
}

func bitsOf(float *ir.Const) *ir.Const {
	bits := ir.NewInt(ir.I64, int64(float.Hi)).Unsigned()
	bits.Lsh(bits, 64).Or(bits, ir.NewInt(ir.I64, int64(float.Lo)).Unsigned())
	return ir.NewBigInt(ir.Int(float.Typ.Bits), bits)
}

func castConstant(v ir.Value, want *ir.Type) ir.Value {
	if v.Type() == want {
		return v
	}
	return &ir.Const{Kind: ir.ConstExpr, Typ: want, Expr: ir.NewInstr(ir.OpBitCast, want, v)}
}

func (t *typer) expression(old *ir.Instr) ir.Value {
	operands := make([]ir.Value, len(old.Operands()))
	for i, v := range old.Operands() {
		switch {
		case old.Op == ir.OpGEP && i == 0:
			operands[i] = t.constantAs(v, pointerTo(t.typ(old.Elem), v.Type()))
		case old.Op.Info().Form == ir.FormCast:
			operands[i] = t.constant(v)
		default:
			operands[i] = t.constantAs(v, t.typ(v.Type()))
		}
	}
	result := t.typ(old.Type())
	if old.Op == ir.OpGEP {
		result = t.gepType(old)
	}
	in := t.like(old, result, operands)
	if extra := in.More(); extra.InRange != "" {
		t.Omit("flags", "inrange")
		in.Extra = nil
	}
	return &ir.Const{Kind: ir.ConstExpr, Typ: result, Expr: in}
}

func (t *typer) gepType(gep *ir.Instr) *ir.Type {
	return pointerTo(t.typ(ir.IndexedType(gep.Elem, gep.Operands()[1:])), gep.Type())
}

// like returns an instruction that does what old does, without the flags that LLVM 14 lacks.
func (t *typer) like(old *ir.Instr, result *ir.Type, operands []ir.Value) *ir.Instr {
	op := old.Op
	if op == ir.OpPtrToAddr {
		op = ir.OpPtrToInt
	}
	in := ir.NewInstr(op, result, operands...).WithName(old.Name())
	in.Props = old.Props
	if old.Elem != nil {
		in.Elem = t.typ(old.Elem)
	}
	t.dropFlags(in, t.newerFlags(in))
	return in
}

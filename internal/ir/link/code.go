package link

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// This file copies functions, constants and attributes.

// emptyFunction makes a function with the parameters and blocks of f, which a blockaddress may need before it is filled.
func (l *linker) emptyFunction(f *ir.Func, name string, linkage ir.Linkage) *ir.Func {
	var names []string
	for _, param := range f.Params() {
		names = append(names, param.Name())
	}
	made := ir.NewFunc(name, l.typ(f.Sig), names...)
	made.Linkage = linkage
	for i, param := range f.Params() {
		l.locals[param] = made.Params()[i]
	}
	for _, b := range f.Blocks() {
		block := ir.NewBlock(b.Name())
		block.Origin = b.Origin
		made.Append(block)
		l.locals[b] = block
	}
	return made
}

func (l *linker) fillFunction(f, made *ir.Func) {
	made.Attrs = l.callAttrs(f.Attrs)
	made.GC = f.GC
	made.Prefix = l.value(f.Prefix)
	made.Prologue = l.value(f.Prologue)
	made.Personality = l.value(f.Personality)
	// An instruction may use a later one, so all are made before any is given its operands.
	for in := range f.Instrs() {
		size := len(in.Operands())
		if l.lacksSize(in) {
			size++
		}
		l.locals[in] = ir.NewInstr(in.Op, l.typ(in.Type()), make([]ir.Value, size)...).WithName(in.Name())
	}
	for in := range f.Instrs() {
		instr := l.locals[in].(*ir.Instr)
		l.fillInstr(in, instr)
		if l.lacksSize(in) {
			giveSize(instr)
		}
		l.locals[in.Block()].(*ir.Block).Append(instr)
	}
	for _, m := range f.Misnumbered {
		m.Value = l.locals[m.Value]
		made.Misnumbered = append(made.Misnumbered, m)
	}
}

func isLifetimeMarker(f *ir.Func) bool {
	return f != nil && strings.HasPrefix(f.Name(), "llvm.lifetime.")
}

// lacksSize reports whether in is a lifetime marker of LLVM 22, and another module has the older kind, which takes a size.
func (l *linker) lacksSize(in *ir.Instr) bool {
	f := in.Callee()
	return isLifetimeMarker(f) && len(in.Operands()) == 2 && len(contentsOf(l.chosen[f.Name()]).Fields) == 2
}

// giveSize puts the -1 that means "all of it" before the pointer of a lifetime marker.
func giveSize(marker *ir.Instr) {
	operands := marker.Operands()
	operands[1], operands[2] = ir.NewInt(ir.I64, -1), operands[1]
	marker.Elem = marker.Callee().Sig
	extra := marker.More()
	extra.Attrs.Params = slices.Insert(extra.Attrs.Params, 0, nil)
	marker.Extra = &extra
}

// fillInstr gives made, which is in no block yet, all else that in has.
func (l *linker) fillInstr(in, made *ir.Instr) {
	for i, v := range in.Operands() {
		made.Operands()[i] = l.value(v)
	}
	made.Origin = in.Origin
	made.Props = in.Props
	made.Elem = l.typ(in.Elem)
	made.Loc = l.node(in.Loc)
	made.Meta = l.attachments(in.Meta)
	if in.Extra == nil {
		return
	}
	extra := *in.Extra
	extra.Attrs = l.callAttrs(extra.Attrs)
	if extra.Debug != nil {
		extra.Debug = l.debugRecord(extra.Debug)
	}
	made.Extra = &extra
}

func (l *linker) debugRecord(r *ir.DebugRecord) *ir.DebugRecord {
	made := &ir.DebugRecord{Kind: r.Kind}
	for _, arg := range r.Args {
		made.Args = append(made.Args, l.metadata(arg))
	}
	if r.Intrinsic != nil && !l.hasRecords {
		made.Intrinsic, _ = l.symbol(r.Intrinsic).(*ir.Func)
	}
	return made
}

// value maps an operand, which may be nil.
func (l *linker) value(v ir.Value) ir.Value {
	switch v := v.(type) {
	case ir.Local:
		return l.locals[v]
	case ir.GlobalValue:
		return l.symbol(v)
	case *ir.MetaValue:
		return &ir.MetaValue{Metadata: l.metadata(v.Metadata)}
	case *ir.Const:
		return l.constant(v)
	}
	return nil
}

func (l *linker) constant(k *ir.Const) ir.Value {
	t := l.typ(k.Typ)
	if t == k.Typ && len(k.Parts()) == 0 {
		return k
	}
	made := *k
	made.Typ = t
	switch k.Kind {
	case ir.ConstBlockAddress: // the block belongs to this very definition
		f := l.ownCopy(k.Elems[0].(*ir.Func))
		made.Elems = []ir.Value{f, l.value(k.Elems[1])}
	case ir.ConstExpr:
		made.Expr = ir.NewInstr(k.Expr.Op, t, make([]ir.Value, len(k.Parts()))...)
		l.fillInstr(k.Expr, made.Expr)
	default:
		made.Elems = slices.Clone(k.Elems)
		for i, member := range k.Elems {
			made.Elems[i] = l.value(member)
		}
	}
	return &made
}

func (l *linker) callAttrs(attrs ir.CallAttrs) ir.CallAttrs {
	attrs.Fn = l.attrs(attrs.Fn)
	attrs.Result = l.attrs(attrs.Result)
	attrs.Params = slices.Clone(attrs.Params)
	for i, list := range attrs.Params {
		attrs.Params[i] = l.attrs(list)
	}
	return attrs
}

func (l *linker) attrs(list ir.Attrs) ir.Attrs {
	if !slices.ContainsFunc(list, func(a ir.Attr) bool { return a.Type != nil || a.Group != nil }) {
		return list
	}
	list = slices.Clone(list)
	for i, a := range list {
		list[i].Type = l.typ(a.Type)
		if a.Group != nil {
			list[i].Group = l.group(a.Group)
		}
	}
	return list
}

// group returns the linked module's attribute group that has the same attributes as g.
func (l *linker) group(g *ir.AttrGroup) *ir.AttrGroup {
	made := l.groups[g]
	if made != nil {
		return made
	}
	attrs := l.attrs(g.Attrs)
	key := attrsKey(attrs)
	made = l.groupsByKey[key]
	if made == nil {
		made = &ir.AttrGroup{ID: len(l.out.Groups), Attrs: attrs}
		l.groupsByKey[key] = made
		l.out.Groups = append(l.out.Groups, made)
	}
	l.groups[g] = made
	return made
}

func attrsKey(list ir.Attrs) string {
	var key strings.Builder
	for _, a := range list {
		fmt.Fprintf(&key, "%q %d %q %p ", a.Name, a.Form, a.Arg, a.Type)
	}
	return key.String()
}

package ditype

import (
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// This file finds what the source calls a value, and its type, from where the value comes from.

// stored returns what the source calls the scalar that a load or copy reads at an offset from an
// address. Where that has no useful type, it looks at what was put there.
func (w *walk) stored(address ir.Value, at int64, reader *ir.Instr) []typedValue {
	var found []typedValue
	for _, v := range w.scalarsAt(address, at, reader) {
		if t := reader.Type(); t.IsInt() && !isPointer(v) && v.typ.Size != w.layout.Size(t) {
			continue // the address has been cast
		}
		v.why = v.why.then(reader, "reads `%s`, which is `%s`", v.expr, v.typ)
		found = append(found, v)
	}
	if slices.ContainsFunc(found, func(v typedValue) bool { return isTypedPointer(v) || !isPointer(v) }) || !w.enter() {
		return found
	}
	defer w.leave()
	memory := w.memory(reader.Func())
	cell := memory.CellOf(address).Plus(at)
	writers, _ := memory.Writers(cell, reader)
	for _, writer := range writers {
		if _, from := analysis.CopyOf(writer.Instr); from != nil {
			found = append(found, w.stored(from, cell.Offset-writer.Offset, writer.Instr)...)
		} else if writer.Instr.Op == ir.OpStore {
			found = append(found, w.heldOrAddress(writer.Instr.Operand(0), cell.Offset-writer.Offset, reader.Func())...)
		}
	}
	return found
}

func (w *walk) heldOrAddress(v ir.Value, at int64, f *ir.Func) []typedValue {
	found := w.held(v, at, f)
	if len(found) == 0 && v.Type().IsPtr() {
		return w.addresses(v, f)
	}
	return found
}

// held returns what the source calls the scalar at an offset in v, which is 0 unless v is an aggregate.
func (w *walk) held(v ir.Value, at int64, f *ir.Func) []typedValue {
	key := heldKey{v, at}
	found, seen := w.holds[key]
	if seen || !w.enter() {
		return found
	}
	defer w.leave()
	w.holds[key] = nil
	for _, b := range bindingsOf(v) {
		found = append(found, w.named(b, v, at)...)
	}
	switch v := v.(type) {
	case *ir.Param:
		if t := w.parameterType(w.signatureOf(v.Func()), v.Func().Sig, v.Func().Attrs.Param(0), v.Index()); t != nil && len(found) == 0 {
			found = append(found, typedValue{typ: t, expr: ir.Ref(v), why: because(v, "the signature makes this parameter `%s`", t)})
		}
	case *ir.Instr:
		found = append(found, w.computed(v, at, f)...)
	}
	found = found[:min(len(found), mostKept)]
	w.holds[key] = found
	return found
}

// named returns the scalars of b's variable that are at an offset in v, if v is its value.
func (w *walk) named(b binding, v ir.Value, at int64) []typedValue {
	if b.home || b.offset != 0 {
		return nil
	}
	t, name := w.Table.Of(b.variable), b.variable.Text("name")
	why := because(v, "a debug record ties this to the variable `%s`", declaration{t, name})
	return w.scalarsOf(referent{typ: t, offset: int64(b.fragment) + at, expr: name, why: why})
}

func (w *walk) scalarsOf(r referent) []typedValue {
	var found []typedValue
	for _, p := range w.partsAt(r) {
		if t := w.Complete(p.Type.Underlying()); !hasParts(t) && !t.IsRecord() && !p.beyond {
			found = append(found, typedValue{p.Type, p.expr, p.InUnion, r.why})
		}
	}
	return found
}

func (w *walk) computed(in *ir.Instr, at int64, f *ir.Func) []typedValue {
	var found []typedValue
	switch {
	case in.Op == ir.OpLoad:
		return w.stored(in.Address(), at, in)
	case in.Op == ir.OpExtractValue:
		offset, _ := analysis.MemberOffset(w.layout, in)
		return w.held(in.Operand(0), offset+at, f)
	case in.Op == ir.OpIntToPtr, in.Op == ir.OpFreeze:
		return w.held(in.Operand(0), at, f)
	case in.Op == ir.OpPtrToInt:
		return nil
	case in.IsCall():
		return w.resultOf(in, at)
	case in.Op == ir.OpPhi && !in.Type().IsPtr():
		allNamed := true
		for i := range in.NumIncoming() {
			incoming := w.held(in.IncomingValue(i), at, f)
			found = append(found, incoming...)
			allNamed = allNamed && len(incoming) > 0
		}
		if !allNamed || soleName(found) == "" { // it has their types, but is no one of them
			for i := range found {
				found[i].expr = ir.Ref(in)
			}
		}
	}
	return found
}

// resultOf returns the type of what a call returns.
func (w *walk) resultOf(call *ir.Instr, at int64) []typedValue {
	if allocator := w.allocatorOf(call); allocator != nil && allocator.Out == Returned {
		var found []typedValue
		for _, e := range w.follow(call, allocator).best() {
			if e.inside == 0 {
				found = append(found, e.typedValue)
			}
		}
		return found
	}
	signature, name := w.calleeType(call)
	if signature == nil {
		return nil
	}
	why := because(call, "%s returns `%s`", name, signature.Elem)
	return w.scalarsOf(referent{typ: signature.Elem, offset: at, expr: name + "(…)", why: why})
}

// calleeType returns the type and name of the function that is called, or nil if it is not known.
func (w *walk) calleeType(call *ir.Instr) (*Type, string) {
	if f := calleeOf(call); f != nil {
		return w.signatureOf(f), sourceName(f)
	}
	for _, p := range w.held(call.Operand(0), 0, call.Func()) {
		if t := p.typ.Pointee(); t != nil && t.Underlying().Kind == Function && !strings.Contains(p.expr, "_vptr$") {
			return t.Underlying(), p.expr
		}
	}
	return nil, ""
}

func sourceName(f *ir.Func) string {
	if name := f.Meta.Get("dbg").Text("name"); name != "" {
		return name
	}
	return f.Name()
}

// signatureOf returns the source type of a function, or nil if there is none to trust. That of
// Fortran says nothing of results and of what is passed by reference.
func (a *Analysis) signatureOf(f *ir.Func) *Type {
	if n := f.Meta.Get("dbg"); n != nil && a.language != Fortran {
		if t := a.Table.Of(n); t.Kind == Function {
			return t
		}
	}
	return nil
}

// parameterType returns the source type of IR parameter i, or nil. The two lists differ once a
// record is passed in registers, and optimisation may drop parameters, so it gives up on both.
func (w *walk) parameterType(signature *Type, irType *ir.Type, first ir.Attrs, i int) *Type {
	if signature == nil || signature.Node.Text("cc") == "DW_CC_nocall" {
		return nil
	}
	count := len(irType.Fields)
	if first.Has("sret") {
		i, count = i-1, count-1
	}
	if i < 0 || i >= len(signature.Params) || count < len(signature.Params) {
		return nil
	}
	isScalar := func(t *Type) bool { return !t.Underlying().IsRecord() && t.Size <= w.pointerSize }
	if slices.ContainsFunc(signature.Params[:i+1], func(t *Type) bool { return !isScalar(t) }) {
		return nil
	}
	return signature.Params[i]
}

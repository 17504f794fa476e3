package ditype

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A hint is an instruction's own word on which record it works on: the struct in a getelementptr,
// or the base type in a TBAA tag. Casts leave no trace in IR, so this is what reveals them, and what
// tells the alternatives of a union apart.
type hint struct {
	source  string
	records []*Type            // what the name stands for
	fits    func(t *Type) bool // whether another record could be meant after all
}

func (w *walk) structHint(s *ir.Type) hint {
	name, _ := irName(s)
	// Linking merges the structs that look alike under one of their names.
	linked := len(w.module.NamedNodes("llvm.dbg.cu")) > 1
	records := w.ForStruct(s)
	return hint{"the struct " + s.String(), records, func(t *Type) bool {
		return (linked || len(records) == 0 || name == "anon" || bareName(t.Name) == name) && w.matches(s, t)
	}}
}

// tbaaHint returns the record that an access is tagged with, and the offset in it.
func (w *walk) tbaaHint(access *ir.Instr) (h hint, offset int64, ok bool) {
	tag := access.Meta.Get("tbaa")
	if tag == nil || len(tag.Fields) < 3 || tag.Fields[0].Value == tag.Fields[1].Value || access.AccessType() == nil || !access.AccessType().IsPtr() {
		return h, 0, false
	}
	base, _ := tag.Fields[0].Value.(*ir.Node)
	at, _ := tag.Fields[2].Value.(ir.MDValue)
	offset, ok = ir.IntValue(at.Value)
	if !ok || base == nil || len(base.Fields) == 0 {
		return h, 0, false
	}
	name, _ := base.Fields[0].Value.(ir.MDString)
	h = hint{source: "the TBAA tag", records: w.recordsTagged(string(name)), fits: func(*Type) bool { return false }}
	return h, offset, len(h.records) > 0
}

// taggedPointers returns the type of the pointer that an access moves, if its TBAA tag names one, as
// in "p1 double" from clang 20 on. Tags do not tell signed from unsigned, so integers are left out.
func (w *walk) taggedPointers(access *ir.Instr) []typedValue {
	tag := access.Meta.Get("tbaa").Children()
	if len(tag) < 2 || len(tag[1].Fields) == 0 {
		return nil
	}
	name, _ := tag[1].Fields[0].Value.(ir.MDString)
	prefix, pointee, _ := strings.Cut(string(name), " ")
	levels, err := strconv.ParseUint(strings.TrimPrefix(prefix, "p"), 10, 6)
	if err != nil || levels == 0 {
		return nil
	}
	types := w.recordsTagged(pointee)
	if size := map[string]uint64{"float": 4, "double": 8}[pointee]; size != 0 {
		types = []*Type{{Kind: Basic, Language: w.language, Name: pointee, Size: size, Encoding: Float}}
	}
	var found []typedValue
	for _, t := range types {
		for range levels {
			t = w.PointerTo(t)
		}
		expr := words.Say("*%s", access.Address()).String()
		if g, ok := access.Address().(*ir.Global); ok {
			expr = g.Name()
		}
		found = append(found, typedValue{typ: t, expr: expr, why: because(access, "the TBAA tag says that the pointer is `%s`", t)})
	}
	return found
}

// recordsTagged returns the records that TBAA calls by a name, which in C++ is mangled.
func (tb *Table) recordsTagged(name string) []*Type {
	if n := tb.index().byIdentifier[name]; n != nil {
		return []*Type{tb.Complete(tb.Of(n))}
	}
	if rest, mangled := strings.CutPrefix(name, "_ZTS"); mangled {
		name = strings.TrimLeft(rest, "0123456789")
	}
	return tb.distinct(slices.DeleteFunc(tb.named(name), func(t *Type) bool { return !t.IsRecord() }))
}

// narrow keeps the referents that are an offset into the hint's record, and makes them relative to
// it. If there are none, the pointer has been cast, and the hint replaces them.
func (w *walk) narrow(refs []referent, offset int64, h hint, at ir.Value) []referent {
	var kept []referent
	for _, r := range refs {
		start := r
		start.offset -= offset
		for _, p := range w.partsAt(start) {
			t := w.Complete(p.Type.Underlying())
			if !t.IsRecord() || !slices.ContainsFunc(h.records, func(u *Type) bool { return Same(t, u) }) && !h.fits(t) {
				continue
			}
			if p.InUnion && !r.inUnion {
				r = referent{typ: p.Type, offset: offset, expr: p.expr, why: r.why.then(at, "%s picks `%s` out of the union", h.source, p.expr)}
			}
			kept = append(kept, r)
			break
		}
	}
	if len(kept) > 0 {
		return kept
	}
	if len(h.records) == 0 {
		return refs
	}
	var why *chain
	pointer := "…"
	if len(refs) > 0 && (refs[0].offset == offset && len(refs[0].strides) == 0 || w.language == Fortran) {
		why, pointer = refs[0].why, refs[0].expr
		if !refs[0].viaPointer && w.language != Fortran {
			pointer = "&" + pointer
		}
	}
	for _, t := range h.records[:min(len(h.records), mostKept)] {
		r := referent{typ: t, offset: offset, expr: "((" + w.PointerTo(t).String() + ")" + pointer + ")", viaPointer: true}
		if w.language == Fortran {
			r.expr, r.viaPointer = pointer, false
		}
		r.why = why.then(at, "%s shows that this is inside `%s`", h.source, t)
		kept = append(kept, r)
	}
	return kept
}

package link

import (
	"slices"
	"strconv"

	"irlab/internal/ir"
)

// A typeMap gives the linked module's type for each type of an input. Named structs become one if
// they have one name and the same fields, or if they stand for each other in a shared global's type.
type typeMap struct {
	mapped   map[*ir.Type]*ir.Type
	variants map[string][]*ir.Type // the linked module's structs that an input knows by a name; "" for the numbered
	compared map[[2]*ir.Type]bool
}

func newTypeMap() typeMap {
	return typeMap{map[*ir.Type]*ir.Type{}, map[string][]*ir.Type{}, map[[2]*ir.Type]bool{}}
}

// alike reports whether two types differ at most in the names of their structs.
func (m *typeMap) alike(a, b *ir.Type) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	pair := [2]*ir.Type{a, b}
	answer, known := m.compared[pair]
	if known {
		return answer
	}
	answer = a.Kind == b.Kind && (a.Elem != nil || a.Kind == ir.StructKind) && a.Named == b.Named && !a.Opaque && !b.Opaque &&
		a.Packed == b.Packed && a.Variadic == b.Variadic && a.Scalable == b.Scalable && a.Len == b.Len &&
		m.alike(a.Elem, b.Elem) && slices.EqualFunc(a.Fields, b.Fields, m.alike)
	m.compared[pair] = answer
	return answer
}

// equate maps the structs in a type of an input to those in the linked module's type that is like it.
func (m *typeMap) equate(t, linked *ir.Type) {
	if t == linked || m.mapped[t] != nil {
		return
	}
	if t.Elem != nil {
		m.equate(t.Elem, linked.Elem)
	}
	for i, field := range t.Fields {
		m.equate(field, linked.Fields[i])
	}
	// A field may have been mapped elsewhere before, and then the whole cannot be the same.
	agrees := func(part, linkedPart *ir.Type) bool { return part == linkedPart || m.mapped[part] == linkedPart }
	if agrees(t.Elem, linked.Elem) && slices.EqualFunc(t.Fields, linked.Fields, agrees) {
		m.mapped[t] = linked
	}
}

// mapTypes maps the structs of each input in turn.
func (l *linker) mapTypes() {
	for _, in := range l.inputs {
		for g := range in.Module.Symbols() {
			if !isShared(g) || l.namesakes[g.Name()][0] == g {
				continue
			}
			own := contentsOf(g)
			first := l.typ(contentsOf(l.namesakes[g.Name()][0]))
			if isAppending(g) && own.Kind == ir.ArrayKind && first.Kind == ir.ArrayKind {
				own, first = own.Elem, first.Elem
			}
			if l.types.alike(own, first) {
				l.types.equate(own, first)
			}
		}
		for _, t := range in.Module.Types() {
			l.typ(t)
		}
	}
}

// contentsOf returns the type of what is at a global's address.
func contentsOf(g ir.GlobalValue) *ir.Type {
	f, ok := g.(*ir.Func)
	if ok {
		return f.Sig
	}
	return g.(*ir.Global).ValueType
}

// typ maps a type, which may be nil.
func (l *linker) typ(t *ir.Type) *ir.Type {
	if t == nil || t.Elem == nil && len(t.Fields) == 0 && !t.Named {
		return t
	}
	mapped := l.types.mapped[t]
	if mapped != nil {
		return mapped
	}
	var fields []*ir.Type
	for _, field := range t.Fields {
		fields = append(fields, l.typ(field))
	}
	switch {
	case t.Named:
		mapped = l.namedStruct(t, fields)
	case t.Kind == ir.StructKind:
		mapped = ir.StructOf(t.Packed, fields...)
	case t.Kind == ir.ArrayKind:
		mapped = ir.ArrayOf(t.Len, l.typ(t.Elem))
	case t.Kind == ir.VectorKind:
		mapped = ir.VectorOf(t.Len, l.typ(t.Elem), t.Scalable)
	case t.Kind == ir.FuncKind:
		mapped = ir.FuncOf(l.typ(t.Elem), fields, t.Variadic)
	default:
		mapped = ir.TargetOf(t.Name, fields, t.Ints)
	}
	l.types.mapped[t] = mapped
	return mapped
}

// namedStruct finds or makes the struct for t, whose fields have been mapped.
func (l *linker) namedStruct(t *ir.Type, fields []*ir.Type) *ir.Type {
	stem := t.Name
	if t.Numbered {
		stem = ""
	}
	variants := l.types.variants[stem]
	if !t.Numbered {
		for _, known := range variants {
			// A struct whose fields all have a size cannot hold the opaque one that it completes.
			if known.Opaque && !t.Opaque && ir.StructOf(false, fields...).IsSized() {
				known.Fields = fields
				known.Packed = t.Packed
				known.Opaque = false
			}
			if t.Opaque || !known.Opaque && known.Packed == t.Packed && slices.Equal(known.Fields, fields) {
				return known
			}
		}
	}
	made := ir.NewStruct(stem)
	made.Fields = fields
	made.Packed = t.Packed
	made.Opaque = t.Opaque
	made.Numbered = t.Numbered
	if t.Numbered {
		made.Name = strconv.Itoa(len(variants))
	}
	for n := 0; !t.Numbered && l.out.LookupType(made.Name, false) != nil; n++ {
		made.Name = stem + "." + strconv.Itoa(n)
	}
	l.types.variants[stem] = append(variants, made)
	l.out.AppendType(made)
	return made
}

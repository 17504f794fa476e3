package ditype

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// A Unit is a compile unit, with the types that it keeps although no variable may have them.
type Unit struct {
	Name     string
	Retained []*Type
}

// Units returns the module's compile units. There are none without debug information.
func (tb *Table) Units() []Unit {
	var units []Unit
	for _, n := range tb.module.NamedNodes("llvm.dbg.cu") {
		unit := Unit{Name: n.Child("file").Text("filename")}
		for _, retained := range n.Child("retainedTypes").Children() {
			if IsTypeNode(retained) {
				unit.Retained = append(unit.Retained, tb.Of(retained))
			}
		}
		units = append(units, unit)
	}
	return units
}

// IsTypeNode reports whether n describes a type.
func IsTypeNode(n *ir.Node) bool {
	return n != nil && strings.HasPrefix(n.Kind, "DI") && strings.HasSuffix(n.Kind, "Type")
}

// nameIndex finds the nodes of named types without making the types.
type nameIndex struct {
	byName       map[string][]*ir.Node // without scope or template arguments
	byIdentifier map[string]*ir.Node
	bySize       map[uint64][]*ir.Node   // the structs and classes
	tables       map[string][]*ir.Global // of Fortran's derived types
}

func (tb *Table) index() *nameIndex {
	if tb.names != nil {
		return tb.names
	}
	tb.names = &nameIndex{map[string][]*ir.Node{}, map[string]*ir.Node{}, map[uint64][]*ir.Node{}, map[string][]*ir.Global{}}
	for g := range tb.module.Globals() {
		if name := tableName(g); name != "" {
			tb.names.tables[name] = append(tb.names.tables[name], g)
		}
	}
	for _, n := range tb.module.NodesWhere(func(n *ir.Node) bool {
		return n.Is("DICompositeType") || n.Is("DIBasicType") || n.Is("DIDerivedType") && n.Text("tag") == "DW_TAG_typedef"
	}) {
		if name := bareName(n.Text("name")); name != "" {
			tb.names.byName[name] = append(tb.names.byName[name], n)
		}
		if tag := n.Text("tag"); tag == "DW_TAG_structure_type" || tag == "DW_TAG_class_type" {
			size := number(n, "size") / 8
			tb.names.bySize[size] = append(tb.names.bySize[size], n)
		}
		if id := n.Text("identifier"); id != "" {
			tb.names.byIdentifier[id] = n
		}
	}
	return tb.names
}

// bareName drops the scope and the template arguments of a name.
func bareName(name string) string {
	name = withoutArguments(name)
	return strings.TrimSpace(name[strings.LastIndexByte(name, ':')+1:])
}

func withoutArguments(name string) string {
	if !strings.Contains(name, "<") {
		return name
	}
	depth := 0
	return strings.Map(func(r rune) rune {
		switch {
		case r == '<':
			depth++
		case r == '>':
			depth--
		case depth == 0:
			return r
		}
		return -1
	}, name)
}

// Names yields the names of the module's types, without scope or template arguments.
func (tb *Table) Names() iter.Seq[string] { return maps.Keys(tb.index().byName) }

// Lookup returns the types that a name as written in the source may mean: "packet", "struct packet",
// "std::vector<int>", "vector". Those that it names in full exclude those that it abbreviates, a
// typedef excludes the record that it stands for, and a definition excludes mere declarations.
func (tb *Table) Lookup(name string) []*Type {
	keyword, rest, _ := strings.Cut(name, " ")
	tagged := slices.Contains([]string{"struct", "class", "union", "enum"}, keyword)
	if tagged {
		name = rest
	} else if inner, ok := strings.CutPrefix(name, "type("); ok {
		name = strings.TrimSuffix(inner, ")")
	}
	if tb.language == Fortran {
		name = strings.ToLower(name)
	}
	want := squeeze(strings.TrimPrefix(name, "::"))
	var exact, loose []*Type
	for _, t := range tb.named(bareName(name)) {
		full := squeeze(t.Scope + t.Name)
		switch {
		case tagged && (t.Kind == Typedef || (keyword == "union") != (t.Kind == Union) || (keyword == "enum") != (t.Kind == Enum)):
		case full == want:
			exact = append(exact, t)
		case strings.HasSuffix("::"+full, "::"+want), strings.HasSuffix("::"+withoutArguments(full), "::"+want),
			strings.HasPrefix(squeeze(t.Name), squeeze(lastComponent(strings.TrimSuffix(want, ">")))+","):
			loose = append(loose, t)
		}
	}
	if len(exact) == 0 {
		exact = loose
	}
	return tb.distinct(exact)
}

// lastComponent drops the scope before a name, and keeps the scopes inside its template arguments.
func lastComponent(name string) string {
	head, _, _ := strings.Cut(name, "<")
	return name[strings.LastIndexByte(head, ':')+1:]
}

func (tb *Table) named(bare string) []*Type {
	var types []*Type
	for _, n := range tb.index().byName[bare] {
		types = append(types, tb.Complete(tb.Of(n)))
	}
	return append(types, tb.derivedTypesNamed(bare)...)
}

// distinct keeps one of each group of types that have the same definition.
func (tb *Table) distinct(types []*Type) []*Type {
	type key struct {
		spelling string
		size     uint64
		place    ir.SourceLine
	}
	seen := map[key]bool{}
	defined := slices.ContainsFunc(types, func(t *Type) bool { return !tb.Complete(t.Underlying()).Incomplete })
	return slices.DeleteFunc(types, func(t *Type) bool {
		u := tb.Complete(t.Underlying())
		k := key{u.String(), u.Size, u.Node.SourceLine()}
		again := seen[k]
		seen[k] = true
		return again || defined && u.Incomplete
	})
}

// irName returns the source name in the name of an IR struct, and whether the struct is a base class
// without its tail padding: "vector" for %"class.std::vector.3", "grid" for flang's %_QMmeshTgrid.
func irName(s *ir.Type) (name string, isBase bool) {
	if strings.HasPrefix(s.Name, "_Q") {
		return s.Name[strings.LastIndexByte(s.Name, 'T')+1:], false
	}
	name = s.Name
	if keyword, rest, _ := strings.Cut(name, "."); keyword == "struct" || keyword == "class" || keyword == "union" {
		name = rest
	}
	name, suffix, _ := strings.Cut(bareName(name), ".")
	return name, strings.Contains(suffix, "base")
}

// matches reports whether an IR struct has the size of a record, and a field wherever the record has.
func (tb *Table) matches(s *ir.Type, t *Type) bool {
	if !t.IsRecord() || s.Opaque || !s.IsSized() {
		return false
	}
	layout := tb.module.Layout().Struct(s)
	if _, isBase := irName(s); layout.Size != t.Size && (!isBase || layout.Size > t.Size) {
		return false
	}
	return t.Kind == Union || !slices.ContainsFunc(t.Fields, func(m Member) bool {
		i, found := slices.BinarySearch(layout.Offsets, m.Offset)
		if m.Bits != 0 || m.Size <= 1 {
			return false
		}
		return !found || m.Type.Pointee() != nil && t.Language != Fortran && !slices.ContainsFunc(s.Fields[i:min(i+3, len(s.Fields))], (*ir.Type).IsPtr)
	})
}

// ForStruct returns the records that an IR struct may stand for. Clang leaves template arguments out
// of a struct's name, so there can be several.
func (tb *Table) ForStruct(s *ir.Type) []*Type {
	types, ok := tb.structs[s]
	if !ok {
		name, _ := irName(s)
		types = slices.DeleteFunc(tb.named(name), func(t *Type) bool { return !tb.matches(s, tb.Complete(t.Underlying())) })
		types = tb.distinct(types)
		tb.structs[s] = types
	}
	return types
}

// StructFor returns the IR struct that a record, or a typedef of one, is compiled to, or nil if the
// module has none. With opaque pointers it has one only if some instruction or global names it.
func (tb *Table) StructFor(t *Type) *ir.Type {
	record := tb.Complete(t.Underlying())
	var found *ir.Type
	for _, s := range tb.module.Types() {
		name, isBase := irName(s)
		if isBase && found != nil || !tb.matches(s, record) {
			continue
		}
		named := name == bareName(record.Name)
		if record.Name == "" {
			named = name == "anon" || slices.ContainsFunc(tb.ForStruct(s), func(u *Type) bool { return u.Underlying() == record })
		}
		if scope := withoutArguments(record.Scope); !named || scope != "" && !strings.Contains(s.Name, scope[:strings.IndexByte(scope, ':')]+"::") {
			continue
		}
		found = s
		if !isBase && tb.sameScalars(s, record) {
			break
		}
	}
	return found
}

// sameScalars tells the instances of a template apart, as far as their own fields do.
func (tb *Table) sameScalars(s *ir.Type, t *Type) bool {
	offsets := tb.module.Layout().Struct(s).Offsets
	return t.Kind == Union || !slices.ContainsFunc(t.Fields, func(m Member) bool {
		i, found := slices.BinarySearch(offsets, m.Offset)
		u := m.Type.Underlying()
		return found && m.Bits == 0 && u.Kind == Basic && (u.Encoding == Float) != s.Fields[i].IsFloat()
	})
}

// Enumerator returns the value of an enumerator, named with as much of its scope as makes it clear.
func (tb *Table) Enumerator(name string) (value int64, of *Type, ok bool) {
	for _, unit := range tb.module.NamedNodes("llvm.dbg.cu") {
		for _, n := range unit.Child("enums").Children() {
			t := tb.Of(n)
			for _, e := range t.Enumerators {
				if !strings.HasSuffix("::"+t.Scope+t.Name+"::"+e.Name, "::"+name) && t.Scope+e.Name != name {
					continue
				} else if of != nil && e.Value != value {
					return 0, nil, false
				}
				value, of = e.Value, t
			}
		}
	}
	return value, of, of != nil
}

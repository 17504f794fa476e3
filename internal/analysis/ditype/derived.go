package ditype

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// Before version 20, flang has no debug information for derived types and calls them integer. It
// does describe them to its runtime, in constant tables whose form is given by the module
// __fortran_type_info, and this file reads those. The table of type(grid) in module m is
// @_QMmE.dt.grid, and its components are @_QMmE.c.grid.

// The fields of the runtime's tables, as of flang 19.
const (
	typeSizeField = 2

	componentNameField     = 0
	componentGenreField    = 1
	componentCategoryField = 2
	componentKindField     = 3
	componentRankField     = 4
	componentOffsetField   = 6
	componentLengthField   = 7
	componentTypeField     = 8
	componentBoundsField   = 10
)

// The genres of a component, and the names of its categories. The one after these is a derived type.
const dataGenre, pointerGenre = 1, 2

var categories = []string{"integer", "real", "complex", "character", "logical"}

// mayStandIn reports whether t may be what the debug information has in place of a derived type.
func (tb *Table) mayStandIn(t *Type) bool {
	if t.Kind != Basic || t.Name != "integer" || t.Size != 4 {
		return false
	}
	return slices.ContainsFunc(tb.module.NamedNodes("llvm.dbg.cu"), func(unit *ir.Node) bool {
		_, version, _ := strings.Cut(unit.Text("producer"), "version ")
		major, _, _ := strings.Cut(version, ".")
		n, err := strconv.Atoi(major)
		return err == nil && n < 20
	})
}

// withDerivedType puts the derived type that a variable's storage shows in the place of integer.
func (a *Analysis) withDerivedType(t *Type, b binding, storage ir.Value) *Type {
	leaf := t
	if t.Kind == Array || t.Kind == Pointer {
		leaf = t.Elem
	}
	if !a.mayStandIn(leaf) {
		return t
	}
	var irType *ir.Type
	switch v := storage.(type) {
	case *ir.Global:
		irType = v.ValueType
	case *ir.Instr:
		irType = v.Elem
	}
	if irType == nil {
		return t
	}
	derived := a.recordFor(irType)
	if rank, ok := rankWithAddendum(irType); ok {
		d := descriptor{a.newWalk(), analysis.Cell{Base: storage}, b.record}
		derived = cmp.Or(a.derivedType(d.fixedField(dimensionsAt+dimensionSize*rank, 8)), a.unknown)
		if leaf == t && rank == 0 { // a polymorphic variable, all of which is called integer
			return a.PointerTo(derived)
		} else if leaf == t {
			return deferredArray(derived, rank, "allocatable")
		}
	}
	if derived == nil || leaf == t {
		return cmp.Or(derived, t)
	}
	outer := *t
	outer.Elem = derived
	if t.Kind == Array {
		count, _ := t.Count()
		outer.Size = count * derived.Size
	}
	return &outer
}

// rankWithAddendum returns the rank of a descriptor, if t is the type of one that names a derived type.
func rankWithAddendum(t *ir.Type) (rank int64, ok bool) {
	const header = 7
	if t.Kind != ir.StructKind || t.Named || len(t.Fields) < header+2 || t.Fields[2] != ir.I32 {
		return 0, false
	}
	return int64(min(t.Fields[header].Count(), highestRank)), true
}

func deferredArray(element *Type, rank int64, descriptor string) *Type {
	dims := slices.Repeat([]Dim{{Count: AtRunTime, Variable: true}}, int(rank))
	return &Type{Kind: Array, Language: Fortran, Elem: element, Dims: dims, Descriptor: descriptor}
}

// recordFor returns the derived type that an IR struct, or an array of them, stands for; or nil.
func (tb *Table) recordFor(t *ir.Type) *Type {
	s := innermostElement(t)
	if !s.Named || !strings.HasPrefix(s.Name, "_Q") {
		return nil
	}
	if types := tb.ForStruct(s); len(types) > 0 {
		return types[0]
	}
	name, _ := irName(s)
	return &Type{Kind: Struct, Language: Fortran, Name: name, Size: tb.module.Layout().Size(s), Incomplete: true}
}

// derivedTypesNamed returns the types with a name that only the runtime's tables describe.
func (tb *Table) derivedTypesNamed(name string) []*Type {
	if tb.language != Fortran || len(tb.index().byName[name]) > 0 {
		return nil
	}
	var types []*Type
	for _, table := range tb.index().tables[name] {
		types = append(types, tb.derivedType(table))
	}
	return types
}

// tableName returns the name of the type whose table a global is, or "". Later versions of flang
// write X for the dots.
func tableName(g *ir.Global) string {
	_, name, found := strings.Cut(g.Name(), "E.dt.")
	if !found {
		_, name, _ = strings.Cut(g.Name(), "EXdtX")
	}
	return name
}

// derivedType returns the type whose table v is, or nil if it is none.
func (tb *Table) derivedType(v ir.Value) *Type { return tb.readDerivedType(v, 0) }

func (tb *Table) readDerivedType(v ir.Value, depth int) *Type {
	table, _ := v.(*ir.Global)
	if table == nil || tableName(table) == "" || depth > maxDepth {
		return nil
	}
	if t := tb.derived[table]; t != nil {
		return t
	}
	name := tableName(table)
	if nodes := tb.index().byName[name]; len(nodes) == 1 && nodes[0].Is("DICompositeType") {
		return tb.Of(nodes[0])
	}
	t := &Type{Kind: Struct, Language: Fortran, Name: name, Size: uint64(constantNumber(table.Init, typeSizeField)), Incomplete: true}
	tb.derived[table] = t
	list, _ := tb.module.Lookup(strings.Replace(table.Name(), "E.dt.", "E.c.", 1)).(*ir.Global)
	if list == nil || list == table {
		return t
	}
	if components, ok := list.Init.(*ir.Const); ok {
		for _, c := range components.Elems {
			t.Fields = append(t.Fields, tb.readComponent(c, depth))
		}
		t.Incomplete = false
	}
	return t
}

// constantAt returns the member of a constant that some indices lead to, or nil.
func constantAt(v ir.Value, indices ...uint64) ir.Value {
	for _, i := range indices {
		c, ok := v.(*ir.Const)
		if !ok {
			return nil
		}
		v = c.Member(i)
	}
	return v
}

func constantNumber(v ir.Value, indices ...uint64) int64 {
	n, _ := ir.IntValue(constantAt(v, indices...))
	return n
}

// pointedTo returns the initialiser of the global that a descriptor in a field of c points to, or nil.
func pointedTo(c ir.Value, field uint64) ir.Value {
	if g, ok := constantAt(c, field, 0).(*ir.Global); ok {
		return g.Init
	}
	return nil
}

func (tb *Table) readComponent(c ir.Value, depth int) Member {
	m := Member{Offset: uint64(constantNumber(c, componentOffsetField))}
	if name, ok := pointedTo(c, componentNameField).(*ir.Const); ok {
		m.Name = name.Text
	}
	size := uint64(constantNumber(c, componentKindField))
	rank := min(max(constantNumber(c, componentRankField), 0), highestRank)
	descriptorSize := uint64(dimensionsAt + rank*dimensionSize)
	if category := constantNumber(c, componentCategoryField); category >= 0 && category < int64(len(categories)) {
		switch categories[category] {
		case "complex":
			size *= 2
		case "character":
			size *= uint64(max(constantNumber(c, componentLengthField, 2), 0))
		}
		m.Type = intrinsicType(categories[category], size)
	} else {
		descriptorSize += 16 // the table's address, and one length parameter
		m.Type = tb.readDerivedType(constantAt(c, componentTypeField, 0), depth+1)
		if m.Type == nil {
			m.Type = tb.unknown
		}
	}

	switch genre := constantNumber(c, componentGenreField); {
	case genre != dataGenre && rank == 0:
		m.Type, m.Size = tb.PointerTo(m.Type), descriptorSize
	case genre == pointerGenre:
		m.Type, m.Size = deferredArray(m.Type, rank, "pointer"), descriptorSize
	case genre != dataGenre:
		m.Type = deferredArray(m.Type, rank, "allocatable")
		m.Size = descriptorSize
	case rank > 0:
		array := &Type{Kind: Array, Language: Fortran, Elem: m.Type}
		limits := pointedTo(c, componentBoundsField)
		for i := range uint64(rank) {
			lower := constantNumber(limits, i, 0, 2)
			array.Dims = append(array.Dims, Dim{Count: max(constantNumber(limits, i, 1, 2)-lower+1, 0), Lower: lower})
		}
		count, _ := array.Count()
		array.Size = count * m.Type.Size
		m.Type, m.Size = array, array.Size
	default:
		m.Size = m.Type.Size
	}
	return m
}

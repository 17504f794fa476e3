package ditype

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// maxDepth limits how deeply types nest, and with that every recursion over them.
const maxDepth = 256

// A Table makes the types of one module from its debug nodes, each once and when first asked for.
// It is not safe for concurrent use.
type Table struct {
	module      *ir.Module
	language    Language
	pointerSize uint64
	void        *Type
	unknown     *Type
	types       map[*ir.Node]*Type
	pointers    map[*Type]*Type
	unfilled    []*Type // records whose members are yet to be read
	definitions map[*Type]*Type
	names       *nameIndex
	structs     map[*ir.Type][]*Type
	derived     map[*ir.Global]*Type
	virtual     map[*Type]virtualBases
	dataSizes   map[*Type]uint64
	dynamic     map[*Type]bool
	aligns      map[alignKey]uint64
}

// NewTable returns the table for a module, which may have no debug information.
func NewTable(m *ir.Module) *Table {
	tb := &Table{
		module: m, pointerSize: max(m.Layout().Size(ir.Ptr), 1),
		types: map[*ir.Node]*Type{}, pointers: map[*Type]*Type{}, virtual: map[*Type]virtualBases{},
		dataSizes: map[*Type]uint64{}, dynamic: map[*Type]bool{}, aligns: map[alignKey]uint64{},
		definitions: map[*Type]*Type{}, structs: map[*ir.Type][]*Type{}, derived: map[*ir.Global]*Type{},
	}
	for _, unit := range m.NamedNodes("llvm.dbg.cu") {
		tb.language = max(tb.language, languageOf(unit))
	}
	tb.void = &Type{Kind: Void, Name: "void", Language: tb.language}
	tb.unknown = &Type{Language: tb.language}
	return tb
}

func languageOf(unit *ir.Node) Language {
	name := cmp.Or(unit.Text("language"), unit.Text("sourceLanguageName"))
	name = strings.TrimPrefix(strings.TrimPrefix(name, "DW_LANG_"), "DW_LNAME_")
	switch {
	case strings.HasPrefix(name, "Fortran"):
		return Fortran
	case name == "Swift":
		return Swift
	case strings.TrimRight(name, "0123456789") == "C", name == "ObjC", name == "OpenCL":
		return C
	}
	return CPlusPlus
}

// Of returns the type that a debug node describes. For a variable, a member or a function it is the
// type that they are declared with. A nil node is void, as in the debug information itself.
func (tb *Table) Of(n *ir.Node) *Type {
	if n.Is("DIGlobalVariableExpression") {
		n = n.Child("var")
	}
	if n.Is("DILocalVariable") || n.Is("DIGlobalVariable") || n.Is("DISubprogram") {
		n = n.Child("type")
		if n == nil {
			return tb.unknown
		}
	}
	t := tb.read(n, 0)
	for len(tb.unfilled) > 0 {
		record := tb.unfilled[len(tb.unfilled)-1]
		tb.unfilled = tb.unfilled[:len(tb.unfilled)-1]
		tb.fill(record)
	}
	return t
}

// PointerTo returns the type of a pointer to t.
func (tb *Table) PointerTo(t *Type) *Type {
	p := tb.pointers[t]
	if p == nil {
		p = &Type{Kind: Pointer, Language: tb.language, Size: tb.pointerSize, Elem: t, depth: t.depth + 1}
		tb.pointers[t] = p
	}
	return p
}

// Complete returns the definition of a record that t only declares, if another compile unit of the
// module has it, and otherwise t.
func (tb *Table) Complete(t *Type) *Type {
	if !t.Incomplete {
		return t
	}
	complete, known := tb.definitions[t]
	if !known {
		complete = t
		found := slices.DeleteFunc(slices.Clone(tb.index().byName[bareName(t.Name)]), func(n *ir.Node) bool {
			return hasFlag(n, "DIFlagFwdDecl") || definitionKey(n) != definitionKey(t.Node)
		})
		// C lets two files give one tag different meanings.
		if len(found) > 0 && !slices.ContainsFunc(found, func(n *ir.Node) bool { return n.SourceLine() != found[0].SourceLine() }) {
			complete = tb.Of(found[0])
		}
		tb.definitions[t] = complete
	}
	return complete
}

func definitionKey(n *ir.Node) string {
	return cmp.Or(n.Text("identifier"), n.Text("tag")+" "+n.Text("name"))
}

func hasFlag(n *ir.Node, flag string) bool { return strings.Contains(n.Text("flags"), flag) }

func number(n *ir.Node, field string) uint64 {
	v, _ := n.Int(field)
	return uint64(v)
}

// read makes the type for n, except that a record's members are left for fill. Only records may
// refer to themselves, so a node met again on the way is malformed.
func (tb *Table) read(n *ir.Node, depth int) *Type {
	if n == nil {
		return tb.void
	}
	if t := tb.types[n]; t != nil {
		return t
	}
	if depth > maxDepth {
		return tb.unknown
	}
	tb.types[n] = tb.unknown
	t := &Type{Node: n, Language: tb.language, Name: n.Text("name"), Size: number(n, "size") / 8}
	switch n.Kind {
	case "DIBasicType", "DIFixedPointType":
		tb.readBasic(t)
	case "DIStringType":
		t.Kind = String
	case "DIDerivedType", "DISubrangeType":
		t = tb.readDerived(t, depth)
	case "DICompositeType":
		tb.readComposite(t, depth)
	case "DISubroutineType":
		tb.readFunction(t, depth)
	}
	if t.depth > maxDepth {
		t = tb.unknown
	}
	tb.types[n] = t
	return t
}

// part reads a type that t is made of.
func (tb *Table) part(t *Type, n *ir.Node, depth int) *Type {
	part := tb.read(n, depth+1)
	t.depth = max(t.depth, part.depth+1)
	return part
}

var encodings = map[string]Encoding{
	"DW_ATE_boolean": Bool, "DW_ATE_float": Float, "DW_ATE_complex_float": Complex,
	"DW_ATE_signed": Signed, "DW_ATE_unsigned": Unsigned, "DW_ATE_UTF": UTF,
	"DW_ATE_signed_char": SignedChar, "DW_ATE_unsigned_char": UnsignedChar,
}

func (tb *Table) readBasic(t *Type) {
	t.Kind = Basic
	t.Encoding = cmp.Or(encodings[t.Node.Text("encoding")], NoEncoding)
	if strings.Contains(t.Name, "nullptr") {
		t.Encoding, t.Size = NullPointer, tb.pointerSize
	}
}

var qualifierWords = map[string]string{
	"DW_TAG_const_type": "const", "DW_TAG_volatile_type": "volatile",
	"DW_TAG_restrict_type": "restrict", "DW_TAG_atomic_type": "_Atomic",
}

func (tb *Table) readDerived(t *Type, depth int) *Type {
	t.Elem = tb.part(t, t.Node.Child("baseType"), depth)
	switch tag := t.Node.Text("tag"); tag {
	case "DW_TAG_pointer_type":
		t.Kind, t.Size = Pointer, cmp.Or(t.Size, tb.pointerSize)
		if tb.language == Fortran { // flang 19 gives this size in bytes, not bits
			t.Size = tb.pointerSize
		}
	case "DW_TAG_reference_type":
		t.Kind = Reference
		t.Name = "&"
		t.Size = cmp.Or(t.Size, tb.pointerSize)
	case "DW_TAG_rvalue_reference_type":
		t.Kind = Reference
		t.Name = "&&"
		t.Size = cmp.Or(t.Size, tb.pointerSize)
	case "DW_TAG_ptr_to_member_type":
		t.Owner = tb.part(t, t.Node.Child("extraData"), depth)
		t.Kind = MemberPointer
	case "DW_TAG_typedef", "DW_TAG_template_alias":
		t.Kind = Typedef
		t.Size = t.Elem.Size
		t.Scope = tb.scopeOf(t.Node)
	default:
		if qualifierWords[tag] == "" {
			return t.Elem
		}
		t.Kind = Qualified
		t.Name = qualifierWords[tag]
		t.Size = t.Elem.Size
	}
	return t
}

var recordKinds = map[string]Kind{"DW_TAG_structure_type": Struct, "DW_TAG_class_type": Class, "DW_TAG_union_type": Union}

func (tb *Table) readComposite(t *Type, depth int) {
	n := t.Node
	tag := n.Text("tag")
	if tag == "DW_TAG_array_type" {
		tb.readArray(t, depth)
		return
	}
	t.Identifier = n.Text("identifier")
	t.Scope = tb.scopeOf(n)
	t.Incomplete = hasFlag(n, "DIFlagFwdDecl")
	t.Kind = recordKinds[tag]
	if t.Kind != Unknown {
		tb.unfilled = append(tb.unfilled, t)
	} else if tag == "DW_TAG_enumeration_type" {
		t.Kind, t.Elem = Enum, tb.part(t, n.Child("baseType"), depth)
		if t.Elem.Kind == Void {
			t.Elem = &Type{Kind: Basic, Name: "int", Encoding: Signed, Size: t.Size, Language: tb.language}
		}
		for _, e := range n.Child("elements").Children() {
			t.Enumerators = append(t.Enumerators, Enumerator{e.Text("name"), int64(number(e, "value"))})
		}
	}
}

func (tb *Table) readArray(t *Type, depth int) {
	n := t.Node
	t.Kind, t.Elem = Array, tb.part(t, n.Child("baseType"), depth)
	switch {
	case hasFlag(n, "DIFlagVector"):
		t.Kind = Vector
	case n.Get("allocated") != nil:
		t.Descriptor = "allocatable"
	case n.Get("associated") != nil:
		t.Descriptor = "pointer"
	case n.Get("dataLocation") != nil:
		t.Descriptor = "assumed"
	}
	for _, r := range n.Child("elements").Children() {
		t.Dims = append(t.Dims, tb.readDim(r))
	}
	if count, ok := t.Count(); ok && t.Size == 0 {
		if over, size := bits.Mul64(count, t.Elem.Size); over == 0 {
			t.Size = size
		}
	}
}

func (tb *Table) readDim(r *ir.Node) Dim {
	d := Dim{Count: Flexible}
	if lower, ok := r.Int("lowerBound"); ok {
		d.Lower = lower
	} else if r.Get("lowerBound") != nil {
		d.Variable = true
	} else if tb.language == Fortran {
		d.Lower = 1
	}
	if count, ok := r.Int("count"); ok {
		d.Count = max(count, Flexible)
	} else if upper, ok := r.Int("upperBound"); ok && !d.Variable {
		d.Count = max(upper-d.Lower+1, 0)
	} else if r.Get("count") != nil || r.Get("upperBound") != nil {
		d.Count = AtRunTime
	}
	return d
}

func (tb *Table) readFunction(t *Type, depth int) {
	t.Kind, t.Elem = Function, tb.void
	list := t.Node.Child("types")
	if list == nil {
		return
	}
	for i, f := range list.Fields {
		switch n, _ := f.Value.(*ir.Node); {
		case i == 0:
			t.Elem = tb.part(t, n, depth)
		case n == nil:
			t.Variadic = true
		default:
			t.Params = append(t.Params, tb.part(t, n, depth))
		}
	}
}

// fill reads the members of a record.
func (tb *Table) fill(t *Type) {
	for _, n := range t.Node.Child("elements").Children() {
		tag := n.Text("tag")
		if !n.Is("DIDerivedType") || tag != "DW_TAG_member" && tag != "DW_TAG_inheritance" && tag != "DW_TAG_variable" {
			continue
		}
		offset, size := number(n, "offset"), number(n, "size")
		m := Member{Name: n.Text("name"), Type: tb.read(n.Child("baseType"), 0), Offset: offset / 8, Size: size / 8, Node: n}
		switch {
		case tag == "DW_TAG_inheritance":
			m.Size = m.Type.Size
			m.Virtual = hasFlag(n, "DIFlagVirtual")
			if m.Virtual {
				m.Offset = 0
			}
			t.Bases = append(t.Bases, m)
		case tag == "DW_TAG_variable" || hasFlag(n, "DIFlagStaticMember"):
			t.Statics = append(t.Statics, m)
		default:
			if hasFlag(n, "DIFlagBitField") {
				m.Bits, m.Bit = size, offset%8
				m.Size = (m.Bit + m.Bits + 7) / 8
			} else if m.Size == 0 && tb.language == Fortran {
				m.Size = m.Type.Size
			}
			t.Fields = append(t.Fields, m)
		}
	}
}

// scopeOf returns the qualifiers that C++ writes before the name of n. Inline namespaces are left
// out, as programmers do.
func (tb *Table) scopeOf(n *ir.Node) string {
	if tb.language != CPlusPlus {
		return ""
	}
	scope := ""
	for range maxDepth {
		n = n.Child("scope")
		if !n.Is("DINamespace") && !n.Is("DICompositeType") {
			break
		}
		if name := n.Text("name"); name != "" && n.Text("exportSymbols") != "true" {
			scope = name + "::" + scope
		}
	}
	return scope
}

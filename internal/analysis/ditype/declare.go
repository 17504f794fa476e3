package ditype

import (
	"fmt"
	"strconv"
	"strings"
)

// String returns t as a cast would spell it, such as "int (*)[4]".
func (t *Type) String() string { return t.Declare("") }

// Declare returns the declaration of a variable of type t in its source language, without the
// semicolon: "int (*rows)[4]", or "real(8), allocatable :: rows(:,:)".
func (t *Type) Declare(name string) string {
	if t.Language == Fortran {
		return declareFortran(t, name)
	}
	if t.Language == Swift {
		return declareSwift(t, name)
	}
	// Parameters can share types, so a signature's text may be exponential in its nodes.
	budget := 4 * maxDepth
	return declareC(t, name, &budget)
}

// declareC works from the name outward, as C is read: inner is the declarator so far.
func declareC(t *Type, inner string, budget *int) string {
	qualifiers := ""
	for ; ; t = t.Elem {
		*budget--
		switch t.Kind {
		case Qualified:
			if !strings.Contains(qualifiers, t.Name) {
				qualifiers = join(qualifiers, t.Name)
			}
		case Pointer, Reference, MemberPointer:
			inner, qualifiers = pointerSign(t)+join(qualifiers, inner), ""
			if to := t.Elem.Unqualified().Kind; to == Array || to == Function {
				inner = "(" + inner + ")"
			}
		case Array:
			for _, d := range t.Dims {
				inner += "[" + d.inC() + "]"
			}
		case Function:
			inner += declareParams(t, budget)
		case Vector:
			inner = join(fmt.Sprintf("__attribute__((vector_size(%d)))", t.Size), inner)
		default:
			if strings.HasPrefix(inner, "[") {
				return join(qualifiers, t.title()) + inner
			}
			return join(join(qualifiers, t.title()), inner)
		}
	}
}

func join(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + " " + b
}

func pointerSign(t *Type) string {
	switch t.Kind {
	case Reference:
		return t.Name
	case MemberPointer:
		return t.Owner.title() + "::*"
	}
	return "*"
}

func (d Dim) inC() string {
	switch d.Count {
	case Flexible:
		return ""
	case AtRunTime:
		return "*"
	}
	return strconv.FormatInt(d.Count, 10)
}

func declareParams(t *Type, budget *int) string {
	var params []string
	suffix := ""
	for i, p := range t.Params {
		if i == 0 && p.Kind == Pointer && hasFlag(p.Node, "DIFlagObjectPointer") {
			if p.Elem.Kind == Qualified {
				suffix = " " + p.Elem.Name
			}
			continue
		}
		if *budget < 0 {
			params = append(params, "…")
			break
		}
		params = append(params, declareC(p, "", budget))
	}
	switch {
	case t.Variadic && (len(params) > 0 || t.Language != C): // in C, a lone ... stands for no prototype
		params = append(params, "...")
	case len(params) == 0 && !t.Variadic && t.Language == C:
		params = append(params, "void")
	}
	return "(" + strings.Join(params, ", ") + ")" + suffix
}

// title returns the words that name a type which is not built from another by a declarator.
func (t *Type) title() string {
	tagged := t.IsRecord() || t.Kind == Enum
	switch {
	case tagged && t.Name == "":
		return t.Kind.String() + " {...}"
	case tagged && t.Language == C:
		return t.Kind.String() + " " + t.Name
	case t.Encoding == Complex && t.Name == "complex": // clang gives all three one name
		return join("_Complex", map[uint64]string{8: "float", 16: "double", 24: "long double", 32: "long double"}[t.Size])
	case t.Name == "":
		return "?"
	}
	return t.Scope + t.Name
}

// declareSwift relies on the debug information having each type's whole spelling as its name.
func declareSwift(t *Type, name string) string {
	spelling := t.Name
	if spelling == "" && t.Kind == Pointer {
		spelling = "*" + t.Elem.String()
	} else if spelling == "" {
		spelling = t.Kind.String()
	}
	if name == "" {
		return spelling
	}
	return name + ": " + spelling
}

func declareFortran(t *Type, name string) string {
	attributes, shape := "", ""
	for ; t.Kind == Array || t.Kind == Pointer || t.Kind == Qualified || t.Kind == Reference; t = t.Elem {
		switch t.Kind {
		case Pointer: // the debug information does not tell a scalar ALLOCATABLE from a POINTER
			attributes = ", pointer"
		case Array:
			dims := make([]string, len(t.Dims))
			for i, d := range t.Dims {
				dims[i] = d.inFortran()
			}
			shape = "(" + strings.Join(dims, ",") + ")"
			if t.Descriptor != "" && t.Descriptor != "assumed" {
				attributes = ", " + t.Descriptor
			}
		}
	}
	switch {
	case name != "":
		return fortranTitle(t) + attributes + " :: " + name + shape
	case shape != "":
		return fortranTitle(t) + attributes + ", dimension" + shape
	}
	return fortranTitle(t) + attributes
}

func (d Dim) inFortran() string {
	switch {
	case d.Count == Flexible:
		return "*"
	case d.Count == AtRunTime && !d.Variable && d.Lower != 1:
		return fmt.Sprintf("%d:", d.Lower)
	case d.Count == AtRunTime || d.Variable:
		return ":"
	case d.Lower == 1:
		return strconv.FormatInt(d.Count, 10)
	}
	return fmt.Sprintf("%d:%d", d.Lower, d.Lower+d.Count-1)
}

func fortranTitle(t *Type) string {
	kind := t.Size
	switch {
	case t.IsRecord():
		return "type(" + t.Name + ")"
	case t.Kind == Function:
		return "procedure()"
	case t.Kind == String && t.Size == 0:
		return "character(len=:)"
	case t.Kind == String:
		return fmt.Sprintf("character(len=%d)", t.Size)
	case t.Kind != Basic || strings.ContainsAny(t.Name, "(*"):
		return t.title()
	case t.Encoding == Complex:
		kind /= 2
	}
	if kind == 4 {
		return t.Name
	}
	return fmt.Sprintf("%s(%d)", t.Name, kind)
}

// Definition returns the lines that define a record, an enum or a typedef in its source language,
// leaving out methods and access. For any other type it is nil.
func (t *Type) Definition() []string {
	switch {
	case t.Kind == Typedef:
		return []string{"typedef " + t.Elem.Declare(t.Scope+t.Name) + ";"}
	case t.Kind != Enum && !t.IsRecord():
		return nil
	case t.Language == Fortran:
		lines := []string{"type :: " + t.Name}
		for _, m := range t.Fields {
			lines = append(lines, "  "+m.Type.Declare(m.Name))
		}
		return append(lines, "end type")
	}
	head := join(t.Kind.String(), t.Scope+t.Name)
	if hasFlag(t.Node, "DIFlagEnumClass") {
		head = "enum class " + t.Scope + t.Name + " : " + t.Elem.String()
	}
	if t.Incomplete {
		return []string{head + ";"}
	}
	separator := " : "
	for _, base := range t.Bases {
		head, separator = head+separator, ", "
		if base.Virtual {
			head += "virtual "
		}
		head += base.Type.String()
	}
	lines := []string{head + " {"}
	for _, m := range t.Fields {
		if !m.IsVtablePointer() {
			lines = append(lines, "  "+m.Declare()+";")
		}
	}
	for _, m := range t.Statics {
		lines = append(lines, "  static "+m.Declare()+";")
	}
	for _, e := range t.Enumerators {
		lines = append(lines, "  "+e.Name+" = "+t.EnumeratorValue(e)+",")
	}
	return append(lines, "};")
}

// Declare returns the declaration of a field, with its width if it is a bit-field.
func (m Member) Declare() string {
	if m.Bits != 0 {
		return fmt.Sprintf("%s : %d", m.Type.Declare(m.Name), m.Bits)
	}
	return m.Type.Declare(m.Name)
}

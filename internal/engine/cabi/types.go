package cabi

import (
	"fmt"
	"strings"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// Types declares IR types in a way that C and C++ both accept, laid out as the module's data layout says.
type Types struct {
	Layout *ir.Layout
	Names  *Names
	// Scalar names a type for which [IsPlain] holds.
	Scalar func(*ir.Type) string
	// Definitions has the structs that were needed so far, each after those that it contains.
	Definitions strings.Builder

	structs map[*ir.Type]*cStruct
}

// A Member is a field of a struct as C has it. Padding is an array of i8.
type Member struct {
	Type   *ir.Type
	Offset uint64
	name   string
}

type cStruct struct {
	name    string
	members []Member
	align   uint64
}

// IsPlain reports whether t is a scalar that C has, and that takes as much room there.
func (ts *Types) IsPlain(t *ir.Type) bool {
	if t.IsPtr() || t.IsFloat() && t != ir.BFloat && t != ir.PPCFP128 || t.IsInt() && IsMachineWidth(t.Bits) {
		return ts.Layout.Size(t) == uint64(Container(lower.Bits(t))/8)
	}
	return false
}

// Spelled returns t, or the array that stands for it if C has no such type.
func (ts *Types) Spelled(t *ir.Type) *ir.Type {
	switch size := ts.Layout.Size(t); {
	case size == 0:
		return ir.ArrayOf(1, ir.I8)
	case t.IsAggregate() || ts.IsPlain(t):
		return t
	case t.IsVector() && ts.IsPlain(t.Elem) && t.Elem != ir.X86FP80:
		return ir.ArrayOf(size/ts.Layout.Size(t.Elem), t.Elem)
	default:
		return ir.ArrayOf(size, ir.I8)
	}
}

// Declare returns the declaration of a name as a t, with no semicolon.
func (ts *Types) Declare(t *ir.Type, name string) string {
	for t = ts.Spelled(t); t.Kind == ir.ArrayKind; t = ts.Spelled(t.Elem) {
		name += fmt.Sprintf("[%d]", t.Len)
	}
	if t.Kind == ir.StructKind {
		return Join("struct "+ts.define(t).name, name)
	}
	return Join(ts.Scalar(t), name)
}

// Join puts a type before a name.
func Join(typ, name string) string {
	if name == "" || strings.HasSuffix(typ, "*") {
		return typ + name
	}
	return typ + " " + name
}

// Members returns the members of a struct that has some size.
func (ts *Types) Members(t *ir.Type) []Member { return ts.define(t).members }

// Align returns the alignment that C gives to t.
func (ts *Types) Align(t *ir.Type) uint64 {
	t = ts.Spelled(t)
	switch t.Kind {
	case ir.ArrayKind:
		return ts.Align(t.Elem)
	case ir.StructKind:
		return ts.define(t).align
	}
	return ts.Layout.Size(t)
}

func (ts *Types) define(t *ir.Type) *cStruct {
	if s := ts.structs[t]; s != nil {
		return s
	}
	s, natural := ts.arrange(t, false)
	attribute := ""
	if !natural {
		s, _ = ts.arrange(t, true)
		attribute = "__attribute__((packed)) "
	}
	name := "record"
	if t.Named {
		name = strings.TrimPrefix(strings.TrimPrefix(t.Name, "struct."), "class.")
	}
	s.name = ts.Names.New(name)
	text := "struct " + attribute + s.name + " {\n"
	for _, m := range s.members {
		text += "  " + ts.Declare(m.Type, m.name) + ";\n"
	}
	ts.Definitions.WriteString(text + "};\n")
	if ts.structs == nil {
		ts.structs = map[*ir.Type]*cStruct{}
	}
	ts.structs[t] = s
	return s
}

// arrange lists the members, with padding if packed is set, and reports whether C would put them where they are.
func (ts *Types) arrange(t *ir.Type, packed bool) (s *cStruct, natural bool) {
	s, natural = &cStruct{align: 1}, true
	end := uint64(0)
	reach := func(offset, align uint64) {
		natural = natural && ir.AlignUp(end, align) == offset
		if packed && offset > end {
			s.members = append(s.members, Member{ir.ArrayOf(offset-end, ir.I8), end, fmt.Sprint("padding", end)})
		}
	}
	for i, field := range t.Fields {
		if offset, size := ts.Layout.Struct(t).Offsets[i], ts.Layout.Size(field); size > 0 {
			reach(offset, ts.Align(field))
			s.members = append(s.members, Member{field, offset, fmt.Sprint("f", i)})
			end = offset + size
			if !packed {
				s.align = max(s.align, ts.Align(field))
			}
		}
	}
	reach(ts.Layout.Size(t), s.align)
	return s, natural
}

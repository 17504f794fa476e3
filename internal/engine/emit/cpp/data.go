package cpp

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// variables returns the declarations and definitions of the variables among some symbols.
func (e *emitter) variables(needed []*lower.Symbol) string {
	var declarations, definitions strings.Builder
	early := map[*lower.Symbol]bool{} // named in an initialiser before its own definition
	for _, s := range needed {
		if s.IsFunc {
			continue
		}
		if cabi.IsImported(s) {
			declaration := "char " + e.symbols[s] + "[]"
			if t := e.scalarVariable(s); t != nil {
				declaration = e.types.Declare(t, e.symbols[s])
			}
			declarations.WriteString("extern " + storage(s) + declaration + e.attributes(s) + ";\n")
			continue
		}
		declaration, value, align := e.variable(s)
		head := storage(s) + declaration
		switch attributes := e.attributes(s); {
		case cabi.IsExported(s.IR) && (early[s] || s.ReadOnly || attributes != ""):
			declarations.WriteString("extern " + head + attributes + ";\n")
			fallthrough
		case cabi.IsExported(s.IR):
			definitions.WriteString(align + head + value + ";\n")
		case early[s]:
			declarations.WriteString("namespace { extern " + head + attributes + "; }\n")
			definitions.WriteString("namespace { " + align + head + value + "; }\n")
		default:
			definitions.WriteString(align + "static " + head + attributes + value + ";\n")
		}
		for _, r := range e.Data(s).Relocs {
			early[r.Symbol] = true
		}
	}
	return declarations.String() + definitions.String()
}

func storage(s *lower.Symbol) (words string) {
	if cabi.Has(s, "thread_local") {
		words = "__thread "
	}
	if s.ReadOnly {
		words += "const "
	}
	return words
}

// scalarVariable returns the type of a variable that is one C++ scalar, and so can be used by its name; or nil.
func (e *emitter) scalarVariable(s *lower.Symbol) *ir.Type {
	if g, ok := s.IR.(*ir.Global); ok && e.types.IsPlain(g.ValueType) {
		return g.ValueType
	}
	return nil
}

// variable returns the parts of a definition: "u32 total", " = 3" and "alignas(16) ". The last two may be empty.
func (e *emitter) variable(s *lower.Symbol) (declaration, value, align string) {
	data, t := e.Data(s), s.IR.(*ir.Global).ValueType
	w := &initialiser{emitter: e, bytes: data.Bytes}
	w.relocs = slices.SortedFunc(slices.Values(data.Relocs), func(a, b lower.Reloc) int { return cmp.Compare(a.Offset, b.Offset) })
	value = w.value(t, 0)
	if w.placed != len(w.relocs) {
		t = flatType(w.relocs, data.Size)
		value = w.value(t, 0)
	}
	if data.Align > e.types.Align(t) {
		align = fmt.Sprintf("alignas(%d) ", data.Align)
	}
	if value == "{}" && !s.ReadOnly {
		return e.types.Declare(t, e.symbols[s]), "", align
	}
	return e.types.Declare(t, e.symbols[s]), " = " + value, align
}

// flatType returns a type of bytes and pointers, for a variable with addresses where its own type has no room for one.
func flatType(relocs []lower.Reloc, size uint64) *ir.Type {
	var fields []*ir.Type
	end := uint64(0)
	for _, r := range relocs {
		fields = append(fields, ir.ArrayOf(r.Offset-end, ir.I8), ir.Ptr)
		end = r.Offset + 8
	}
	return ir.StructOf(true, append(fields, ir.ArrayOf(size-end, ir.I8))...)
}

// An initialiser reads a variable's first contents back as values of its type.
type initialiser struct {
	*emitter
	bytes  []byte
	relocs []lower.Reloc // in order
	placed int           // how many of them have been written
}

func (w *initialiser) span(offset, size uint64) []byte {
	n := uint64(len(w.bytes))
	return w.bytes[min(offset, n):min(offset+size, n)]
}

// used returns how many bytes of a range there are before it is all zeros, and the addresses in it.
func (w *initialiser) used(offset, size uint64) (uint64, []lower.Reloc) {
	find := func(offset uint64) int {
		i, _ := slices.BinarySearchFunc(w.relocs, offset, func(r lower.Reloc, offset uint64) int { return cmp.Compare(r.Offset, offset) })
		return i
	}
	n := uint64(len(bytes.TrimRight(w.span(offset, size), "\x00")))
	relocs := w.relocs[find(offset):find(offset+size)]
	if len(relocs) > 0 {
		n = max(n, relocs[len(relocs)-1].Offset+1-offset)
	}
	return n, relocs
}

func (w *initialiser) value(t *ir.Type, offset uint64) string {
	size := w.Layout.Size(t)
	used, relocs := w.used(offset, size)
	var members []string
	t = w.types.Spelled(t)
	switch {
	case !t.IsAggregate():
		return w.scalar(t, offset, relocs)
	case used == 0:
	case t.Kind == ir.StructKind:
		for _, m := range w.types.Members(t) {
			if m.Offset < used {
				members = append(members, w.value(m.Type, offset+m.Offset))
			}
		}
	case t.Elem == ir.I8 && used < size && len(relocs) == 0 && isText(w.span(offset, used)):
		return cabi.Quote(string(w.span(offset, used)))
	default:
		for at := uint64(0); at < used; at += w.Layout.Size(t.Elem) {
			members = append(members, w.value(t.Elem, offset+at))
		}
	}
	return braces(members)
}

func isText(data []byte) bool {
	return !slices.ContainsFunc(data, func(c byte) bool { return c < ' ' && (c < '\a' || c > '\r') && c != 0x1b })
}

func (w *initialiser) scalar(t *ir.Type, offset uint64, relocs []lower.Reloc) string {
	if t.IsPtr() {
		t = ir.Ptr
	}
	if len(relocs) == 1 && relocs[0].Offset == offset && (t == ir.Ptr || t == ir.I64) {
		w.placed++
		return w.plain(lower.Value{Kind: lower.Address, Type: t, Symbol: relocs[0].Symbol, Bits: relocs[0].Addend})
	}
	var raw [16]byte
	copy(raw[:], w.span(offset, lower.Bytes(t)))
	return w.exact(lower.Const(t, binary.LittleEndian.Uint64(raw[:]), binary.LittleEndian.Uint64(raw[8:])))
}

const lineWidth = 100

// braces joins the members of an initialiser, on several lines if there are many.
func braces(members []string) string {
	var b strings.Builder
	b.WriteByte('{')
	column := 0
	for i, m := range members {
		if i > 0 && column+len(m) > lineWidth {
			b.WriteString(",\n    ")
			column = 0
		} else if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(m)
		column += len(m) + 2
	}
	return b.String() + "}"
}

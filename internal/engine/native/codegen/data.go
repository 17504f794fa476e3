package codegen

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// A segment is one field of a variable: an address, or an array of integers of one width.
type segment struct {
	offset, size uint64
	unit         uint64 // bytes in an element
	reloc        *lower.Reloc
	typ          jit.Ref
}

// plainScalar returns the type of a variable that is one C scalar, or nil. A debugger can print those.
func plainScalar(s *lower.Symbol) *ir.Type {
	t := s.IR.(*ir.Global).ValueType
	if t == ir.Ptr || t == ir.Float || t == ir.Double || t.IsInt() && t.Bits <= 64 && cabi.IsMachineWidth(t.Bits) {
		return t
	}
	return nil
}

func (g *generator) declareVariable(s *lower.Symbol) *symbol {
	data := g.Data(s)
	if text, ok := g.literal(s); ok {
		return &symbol{ref: g.cast(g.t.Context("new_string_literal", jit.String(text)), g.ctype(ir.Ptr)), isLiteral: true}
	}
	name, kind := g.linkage(s)
	v := &symbol{name: name}
	if t := plainScalar(s); t != nil && (t == ir.Ptr || len(data.Relocs) == 0) {
		v.typ = g.variableType(t)
	} else { // a struct even around one array, since the library cannot initialise a const array
		v.layout = g.segments(data)
		members := make([]jit.Ref, len(v.layout))
		for i, seg := range v.layout {
			members[i] = seg.typ
		}
		v.typ = g.structOf(members...)
	}
	t := v.typ
	if s.ReadOnly {
		t = g.t.Call("type_get_const", t)
	}
	v.ref = g.t.New("global", kind, t, jit.String(name))
	g.t.Call("lvalue_set_alignment", v.ref, jit.Int(max(data.Align, min(8, data.Size&-data.Size))))
	g.markThreadLocal(s, v)
	return v
}

// literal returns the text of a variable that is only a C string, so that assembly can show it as
// one. In a run it stays a variable, by whose name a pointer to it is shown.
func (g *generator) literal(s *lower.Symbol) (text string, ok bool) {
	data := g.Data(s)
	text, ok = strings.CutSuffix(string(data.Bytes), "\x00")
	return text, ok && g.run == nil && s.ReadOnly && s.IR.Link().IsLocal() && cabi.Has(s, "unnamed_addr") && !g.aliased[s] &&
		data.Align == 1 && uint64(len(data.Bytes)) == data.Size && len(data.Relocs) == 0 && !strings.Contains(text, "\x00")
}

func (g *generator) markThreadLocal(s *lower.Symbol, v *symbol) {
	if cabi.Has(s, "thread_local") {
		g.t.Call("lvalue_set_tls_model", v.ref, jit.GlobalDynamicTLS)
	}
}

// segments cuts a variable at its addresses.
func (g *generator) segments(data *lower.Data) (list []segment) {
	end := uint64(0)
	upTo := func(offset uint64) {
		if offset > end {
			size, unit := offset-end, uint64(8)
			for (end|size|data.Size)%unit != 0 {
				unit /= 2
			}
			if size >= 1<<31 && end == 0 {
				size, unit = ir.AlignUp(size, 8), 8
			}
			list = append(list, segment{offset: end, size: size, unit: unit, typ: g.arrayOf(g.unsigned(8*int(unit)), size/unit)})
		}
	}
	relocs := slices.SortedFunc(slices.Values(data.Relocs), func(a, b lower.Reloc) int { return cmp.Compare(a.Offset, b.Offset) })
	for i, r := range relocs {
		upTo(r.Offset)
		t := g.ctype(ir.Ptr)
		if r.Offset%8 != 0 {
			t = g.aligned(t, 1)
		}
		list = append(list, segment{offset: r.Offset, size: 8, reloc: &relocs[i], typ: t})
		end = r.Offset + 8
	}
	upTo(max(data.Size, 1))
	return list
}

// initialise gives a variable its contents, even if they are all zero: the library would make it a common symbol.
func (g *generator) initialise(s *lower.Symbol) {
	data, v := g.Data(s), g.symbols[s]
	var init jit.Ref
	switch t := plainScalar(s); {
	case v.layout == nil && len(data.Relocs) > 0:
		init = g.relocation(&data.Relocs[0])
	case v.layout == nil:
		init = g.number(g.variableType(t), t, wordAt(data.Bytes, 0, lower.Bytes(t)))
	default:
		values := make(jit.List, len(v.layout))
		for i, seg := range v.layout {
			values[i] = g.segmentValue(seg, data)
		}
		init = g.t.New("struct_constructor", v.typ, jit.Int(len(values)), jit.Ref(0), values)
	}
	g.t.Call("global_set_initializer_rvalue", v.ref, init)
}

func wordAt(data []byte, offset, size uint64) uint64 {
	var word [8]byte
	copy(word[:size], data[min(offset, uint64(len(data))):])
	return binary.LittleEndian.Uint64(word[:])
}

func (g *generator) segmentValue(seg segment, data *lower.Data) jit.Ref {
	if seg.reloc != nil {
		return g.relocation(seg.reloc)
	}
	var values jit.List
	t := ir.Int(8 * int(seg.unit))
	for at := seg.offset; at < min(seg.offset+seg.size, uint64(len(data.Bytes))); at += seg.unit {
		values = append(values, g.int(t, wordAt(data.Bytes, at, seg.unit)).x)
	}
	return g.t.New("array_constructor", seg.typ, jit.Int(len(values)), values)
}

func (g *generator) relocation(r *lower.Reloc) jit.Ref {
	return g.offset(g.address(r.Symbol), r.Addend).x
}

// address returns a symbol's address, as a constant.
func (g *generator) address(s *lower.Symbol) value {
	v := g.symbols[s]
	if v == nil {
		v = g.importSymbol(s)
	}
	return g.addressOfSymbol(v)
}

func (g *generator) addressOfSymbol(v *symbol) value {
	if v.isLiteral {
		return value{ir.Ptr, v.ref}
	}
	if v.isFunc {
		return value{ir.Ptr, g.cast(g.t.Call("function_get_address", v.ref, jit.Ref(0)), g.ctype(ir.Ptr))}
	}
	return g.addressOf(v.ref)
}

func (g *generator) importSymbol(s *lower.Symbol) (v *symbol) {
	if s.IsFunc {
		sig := &lower.Signature{Result: ir.Void}
		if f, ok := s.IR.(*ir.Func); ok {
			if declared, failure := g.Signature(f); failure == nil {
				sig = declared
			}
		}
		v = g.importFunc(cabi.LinkName(s), g.prototypeOf(sig), s.Weak)
	} else {
		// The declared size may be a lie, as that of `extern int a[]` is.
		v = &symbol{name: g.importName(cabi.LinkName(s), s.Weak)}
		v.ref = g.t.New("global", jit.Imported, g.bytes(1<<30), jit.String(v.name))
		g.markThreadLocal(s, v)
	}
	g.symbols[s], g.Linked[v.name] = v, s
	return v
}

// importFunc declares a function of another object, with the type that is first asked for.
func (g *generator) importFunc(name string, p prototype, weak bool) *symbol {
	if g.imports[name] == nil {
		g.imports[name] = g.externalFunc(g.importName(name, weak), p)
	}
	return g.imports[name]
}

func (g *generator) externalFunc(name string, p prototype) *symbol {
	params := make(jit.List, len(p.params))
	for i, t := range p.params {
		params[i] = g.t.New("param", t, jit.String(fmt.Sprint("p", i)))
	}
	ref := g.t.New("function", jit.Imported, p.result, jit.String(name), jit.Int(len(params)), params, p.variadic)
	return &symbol{name: name, ref: ref, isFunc: true, prototype: p}
}

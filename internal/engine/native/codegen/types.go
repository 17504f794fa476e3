package codegen

import (
	"fmt"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// A typeKey identifies a C type. Each is made once, so that equal types have equal Refs.
type typeKey struct {
	kind string
	of   jit.Ref
	m, n uint64
}

func (g *generator) memo(key typeKey, create func() jit.Ref) jit.Ref {
	ref, ok := g.types[key]
	if !ok {
		ref = create()
		g.types[key] = ref
	}
	return ref
}

func (g *generator) basic(kind jit.Int) jit.Ref {
	return g.memo(typeKey{kind: "basic", n: uint64(kind)}, func() jit.Ref { return g.t.Context("get_type", kind) })
}

// The values of enum gcc_jit_types for the unsigned and the signed integer of each width.
var (
	unsignedTypes = map[int]jit.Int{8: 5, 16: 7, 32: 9, 64: 11, 128: 27}
	signedTypes   = map[int]jit.Int{8: 4, 16: 6, 32: 8, 64: 10, 128: 32}
)

func (g *generator) unsigned(bits int) jit.Ref   { return g.basic(unsignedTypes[cabi.Container(bits)]) }
func (g *generator) signedType(bits int) jit.Ref { return g.basic(signedTypes[cabi.Container(bits)]) }

func (g *generator) pointerTo(t jit.Ref) jit.Ref {
	return g.memo(typeKey{kind: "pointer", of: t}, func() jit.Ref { return g.t.Call("type_get_pointer", t) })
}

func (g *generator) aligned(t jit.Ref, align uint64) jit.Ref {
	return g.memo(typeKey{kind: "aligned", of: t, n: align}, func() jit.Ref { return g.t.Call("type_get_aligned", t, jit.Int(align)) })
}

// arrayOf returns an array type. The library counts elements in an int, so callers use wide ones for a large array.
func (g *generator) arrayOf(t jit.Ref, n uint64) jit.Ref {
	return g.memo(typeKey{kind: "array", of: t, n: n}, func() jit.Ref { return g.t.New("array_type", t, jit.Int(n)) })
}

// bytes returns a type of at least the given size.
func (g *generator) bytes(size uint64) jit.Ref {
	if size >= 1<<31 {
		return g.arrayOf(g.unsigned(64), (size+7)/8)
	}
	return g.arrayOf(g.unsigned(8), max(size, 1))
}

func (g *generator) structOf(members ...jit.Ref) jit.Ref {
	fields := make(jit.List, len(members))
	for i, t := range members {
		fields[i] = g.t.New("field", t, jit.String(fmt.Sprint("f", i)))
	}
	return g.t.New("struct_type", jit.String(g.names.New("irlab_struct")), jit.Int(len(fields)), fields)
}

// sse returns the type that fills an SSE register.
func (g *generator) sse() jit.Ref {
	return g.memo(typeKey{kind: "sse"}, func() jit.Ref { return g.t.Call("type_get_vector", g.unsigned(64), jit.Int(2)) })
}

// onStack returns a struct that is passed in memory however small it is, because a member is misaligned.
func (g *generator) onStack(size, align uint64) jit.Ref {
	return g.memo(typeKey{kind: "stack", m: size, n: align}, func() jit.Ref {
		return g.structOf(g.aligned(g.unsigned(8), align), g.aligned(g.unsigned(16), 1), g.bytes(ir.AlignUp(max(size, 8), 8)-3))
	})
}

func isWide(t *ir.Type) bool { return t.IsInt() && t.Bits > 128 }

// isSoft reports whether t is a float that libgccjit has no type for, and that is kept as its bits.
func isSoft(t *ir.Type) bool { return t == ir.Half || t == ir.BFloat || t == ir.FP128 }

// ctype returns the type in which a scalar is held.
func (g *generator) ctype(t *ir.Type) jit.Ref {
	switch {
	case t == ir.Ptr:
		return g.pointerTo(g.basic(jit.Char))
	case t == ir.Float:
		return g.basic(jit.Float)
	case t == ir.Double:
		return g.basic(jit.Double)
	case t == ir.X86FP80:
		return g.basic(jit.LongDouble)
	case isWide(t):
		words := uint64(lower.Words(t))
		return g.memo(typeKey{kind: "wide", n: words}, func() jit.Ref { return g.structOf(g.arrayOf(g.unsigned(64), words)) })
	}
	return g.unsigned(t.Bits)
}

// carrier returns the type in which a piece is passed.
func (g *generator) carrier(p cabi.Piece) jit.Ref {
	switch {
	case p.Kind == cabi.Copy:
		return g.onStack(p.Size, p.Align)
	case p.Kind == cabi.Lanes && p.Size == 8:
		return g.basic(jit.Double)
	case p.Kind == cabi.Lanes || p.Type == ir.FP128:
		return g.sse()
	case isSoft(p.Type):
		return g.basic(jit.Float)
	case p.Type.IsInt() && !isWide(p.Type):
		return g.signedType(max(p.Type.Bits, 32)) // libgccjit widens no argument itself
	}
	return g.ctype(p.Type)
}

// carrierSize returns the room that a piece takes in a result.
func carrierSize(p cabi.Piece) uint64 {
	if p.Kind == cabi.Lanes {
		return p.Size
	}
	return 8 * uint64(lower.Words(p.Type))
}

// resultType returns the C type of a result, and where in that its pieces are.
func (g *generator) resultType(sig *lower.Signature) (t jit.Ref, offsets []uint64) {
	pieces := cabi.Results(sig)
	switch {
	case cabi.ReturnsAddress(sig):
		return g.ctype(ir.Ptr), nil
	case len(pieces) == 0:
		return g.basic(jit.Void), nil
	case len(pieces) == 1:
		return g.carrier(pieces[0]), nil
	case cabi.IsComplex(pieces):
		return g.basic(jit.ComplexLongDouble), []uint64{0, 16}
	}
	var members []jit.Ref
	end := uint64(0)
	for _, p := range pieces {
		align := uint64(8)
		if carrierSize(p) == 16 {
			align = 16
		}
		members = append(members, g.aligned(g.carrier(p), align))
		offsets = append(offsets, ir.AlignUp(end, align))
		end = ir.AlignUp(end, align) + carrierSize(p)
	}
	return g.memo(typeKey{kind: fmt.Sprint("result", members)}, func() jit.Ref { return g.structOf(members...) }), offsets
}

// A prototype is the C type of a function.
type prototype struct {
	result   jit.Ref
	params   jit.List
	variadic jit.Int
}

func (p prototype) key() string { return fmt.Sprint(p.result, p.params, p.variadic) }

func (g *generator) prototypeOf(sig *lower.Signature) (p prototype) {
	pieces, fixed := cabi.Params(sig)
	for _, piece := range pieces[:fixed] {
		p.params = append(p.params, g.carrier(piece))
	}
	p.result, _ = g.resultType(sig)
	if sig.Variadic {
		p.variadic = 1
	}
	return p
}

func (g *generator) functionPointer(p prototype) jit.Ref {
	return g.memo(typeKey{kind: "function " + p.key()}, func() jit.Ref {
		return g.t.New("function_ptr_type", p.result, jit.Int(len(p.params)), p.params, p.variadic)
	})
}

package lower

import (
	"slices"

	"irlab/internal/engine/libc"
	"irlab/internal/engine/varargs"
	"irlab/internal/ir"
)

// MaxParts is the most scalars that one value may be split into.
const MaxParts = 1 << 16

// A Part is one scalar of a value.
type Part struct {
	Type *ir.Type
	// Offset is the scalar's place when the value is in memory. It means nothing for the lanes of a
	// vector such as <8 x i1>, which are not whole bytes.
	Offset uint64
}

// A Signature is the type of a function, or of one call.
type Signature struct {
	Params   []Param
	Fixed    int // how many Params come before the "..."; all of them if there is none
	Variadic bool
	Result   *ir.Type // as in the IR
	Results  []Part
	// ResultSignExt says that the C ABI widens a narrow result by its sign, and not by zeros.
	ResultSignExt bool
	ResultNoUndef bool // it is undefined behaviour for a bit of the result to be undefined
}

// A Param is one parameter or argument as the IR has it.
type Param struct {
	Type  *ir.Type // as in the IR
	Parts []Part
	// ByVal, if not nil, is the type that the pointer points to. The back end must give the callee
	// a copy of its own, of Size bytes aligned to Align.
	ByVal       *ir.Type
	Size, Align uint64
	SRet        *ir.Type // if not nil, the pointer is to where a result of this type goes
	SignExt     bool
	NoUndef     bool // it is undefined behaviour for a bit of the argument to be undefined
}

// Parts returns the scalars of a type in memory order. Void and empty structs have none.
// The slice must not be changed.
func (p *Program) Parts(t *ir.Type) (parts []Part, err *Failure) {
	defer catch(&err)
	return p.split(t), nil
}

func (p *Program) split(t *ir.Type) []Part {
	parts, ok := p.parts[t]
	if ok {
		return parts
	}
	switch {
	case t == ir.Void || t == ir.Token || t == ir.MetadataType:
	case t.IsPtr() && p.Layout.Bits(t) == p.Layout.Bits(ir.Ptr):
		parts = []Part{{Type: ir.Ptr}}
	case t.IsInt() || t.IsFloat() && t != ir.PPCFP128:
		parts = []Part{{Type: t}}
	case t.IsAggregate() || t.IsVector() && !t.Scalable:
		parts = p.splitMembers(t)
	default:
		panic(unsupported("values of type %s are not supported", t))
	}
	p.parts[t] = parts
	return parts
}

func (p *Program) splitMembers(t *ir.Type) (parts []Part) {
	if p.size(t) == 0 {
		return nil
	}
	for i := range t.Count() {
		offset := p.memberOffset(t, i)
		for _, part := range p.split(t.Member(i)) {
			parts = append(parts, Part{part.Type, offset + part.Offset})
		}
		if len(parts) > MaxParts {
			panic(unsupported("a value of type %s has more than %d scalars; keep it in memory", t, MaxParts))
		}
	}
	return parts
}

// size returns the size of a type, which must have one.
func (p *Program) size(t *ir.Type) uint64 {
	size, ok := p.sizes[t]
	if !ok {
		if !t.IsSized() {
			panic(invalid("the type %s has no size", t))
		}
		if t.Scalable {
			panic(unsupported("scalable vectors are not supported"))
		}
		size = p.Layout.Size(t)
		p.sizes[t] = size
	}
	return size
}

func (p *Program) memberOffset(t *ir.Type, i uint64) uint64 {
	switch t.Kind {
	case ir.StructKind:
		return p.Layout.Struct(t).Offsets[i]
	case ir.VectorKind:
		return i * p.Layout.Bits(t.Elem) / 8
	}
	return i * p.size(t.Elem)
}

// Signature returns the type of a function, defined or not.
func (p *Program) Signature(f *ir.Func) (sig *Signature, err *Failure) {
	defer catch(&err)
	return p.signature(f.Sig, f.Sig.Fields, &f.Attrs, &f.Attrs), nil
}

// CallSignature returns the type of a call to a function of type fn with arguments of the given types.
func (p *Program) CallSignature(fn *ir.Type, args []*ir.Type) (sig *Signature, err *Failure) {
	defer catch(&err)
	return p.signature(fn, args, &ir.CallAttrs{}, &ir.CallAttrs{}), nil
}

// signature takes each attribute from the call or else from the callee.
func (p *Program) signature(fn *ir.Type, args []*ir.Type, call, callee *ir.CallAttrs) *Signature {
	sig := &Signature{
		Params: make([]Param, len(args)), Fixed: min(len(fn.Fields), len(args)), Variadic: fn.Variadic,
		Result: fn.Elem, Results: p.split(fn.Elem),
		ResultSignExt: call.Result.Has("signext") || callee.Result.Has("signext"),
		ResultNoUndef: call.Result.Has("noundef") || callee.Result.Has("noundef"),
	}
	for i, t := range args {
		param := &sig.Params[i]
		param.Type, param.Parts = t, p.split(t)
		for _, attrs := range []ir.Attrs{callee.Param(i), call.Param(i)} {
			for a := range attrs.All() {
				switch {
				case a.Name == "signext":
					param.SignExt = true
				case a.Name == "noundef":
					param.NoUndef = true
				case a.Name == "sret":
					param.SRet = a.Type
				case a.Name == "byval" && a.Type != nil && t.IsPtr():
					param.ByVal, param.Size = a.Type, p.size(a.Type)
					param.Align = max(attrs.Uint("align"), p.Layout.Align(a.Type))
				}
			}
		}
	}
	return sig
}

// SameParts reports whether a call of type s passes and expects exactly the scalars of a callee of type t.
func (s *Signature) SameParts(t *Signature) bool {
	sameType := func(a, b Part) bool { return a.Type == b.Type }
	return slices.EqualFunc(s.Results, t.Results, sameType) &&
		slices.EqualFunc(s.Params, t.Params, func(a, b Param) bool { return slices.EqualFunc(a.Parts, b.Parts, sameType) })
}

// An Area is the memory in which a call passes its extra arguments; see package varargs.
type Area struct {
	*varargs.Layout
	Places []Place
}

// A Place says where in an [Area] one of a call's Args goes.
type Place struct {
	Arg    int // index in Op.Args
	Offset uint64
	Copy   uint64 // if not zero, the argument points to this many bytes, which go there instead of it
	// Reference, if not zero, is where the list has a pointer to Offset, for an argument that is passed so.
	Reference uint64
}

// Area lays out the arguments of a call after the first fixed ones. That is normally sig.Fixed,
// but old C can call a variadic function through another type.
func (p *Program) Area(sig *Signature, fixed int) *Area {
	var types [2][]varargs.Type
	var places []Place
	var slots, elements []int // for each place, its slot and its element in that
	arg := 0
	for i, param := range sig.Params {
		if i < fixed {
			if param.SRet == nil || p.Target.ABI != varargs.AAPCS {
				types[0] = append(types[0], p.vaTypes(param)...)
			}
			arg += len(param.Parts)
			continue
		}
		whole := p.vaTypes(param)
		for j := range param.Parts {
			places = append(places, Place{Arg: arg, Copy: param.Size})
			if len(whole) == len(param.Parts) {
				slots, elements = append(slots, len(types[1])+j), append(elements, 0)
			} else {
				slots, elements = append(slots, len(types[1])), append(elements, j)
			}
			arg++
		}
		types[1] = append(types[1], whole...)
	}
	area := &Area{p.Target.ABI.Lay(types[0], types[1]), places}
	for i := range places {
		slot := area.Slots[slots[i]]
		if slot.Type.Kind == varargs.Vector {
			slot.Stride = p.Layout.StoreSize(partAt(sig, places[i].Arg).Type)
		}
		places[i].Offset = slot.Offset + uint64(elements[i])*slot.Stride
		if elements[i] == 0 {
			places[i].Reference = slot.Reference
		}
	}
	return area
}

func partAt(sig *Signature, arg int) Part {
	for _, param := range sig.Params {
		if arg < len(param.Parts) {
			return param.Parts[arg]
		}
		arg -= len(param.Parts)
	}
	return Part{}
}

// vaTypes describes an argument either as one whole or part by part.
func (p *Program) vaTypes(param Param) []varargs.Type {
	t := param.Type
	switch {
	case param.ByVal != nil:
		return []varargs.Type{{Kind: varargs.ByVal, Size: param.Size, Align: param.Align}}
	case t.IsVector() && Bits(t.Elem)%8 == 0:
		return []varargs.Type{p.VAType(t)}
	case t.Kind == ir.ArrayKind && t.Len > 0 && t.Elem.Count() == 0 && len(param.Parts) > 0:
		whole := p.VAType(t.Elem)
		whole.Count = t.Len
		return []varargs.Type{whole}
	}
	types := make([]varargs.Type, len(param.Parts))
	for i, part := range param.Parts {
		types[i] = p.VAType(part.Type)
	}
	return types
}

// VAType describes a scalar or a vector as a variadic argument.
func (p *Program) VAType(t *ir.Type) varargs.Type {
	kind := varargs.Int
	switch {
	case t.IsPtr():
		kind = varargs.Pointer
	case t == ir.X86FP80:
		kind = varargs.X87
	case t.IsFloat():
		kind = varargs.Float
	case t.IsVector():
		kind = varargs.Vector
	}
	return varargs.Type{Kind: kind, Size: p.Layout.StoreSize(t)}
}

// ArgumentTypes returns the type of each scalar that a call passes.
func (s *Signature) ArgumentTypes() (types []*ir.Type) {
	for _, param := range s.Params {
		for _, part := range param.Parts {
			types = append(types, part.Type)
		}
	}
	return types
}

// Interchangeable reports whether old C gets away with passing one scalar type for the other, as it
// does for everything that travels in an integer register.
func Interchangeable(a, b *ir.Type) bool {
	return a == b || !a.IsFloat() && !b.IsFloat() && Words(a) == 1 && Words(b) == 1
}

// Bind prepares a call of type s to a function of the C library. Each of the call's Args is then
// one libc.Value, and a result of two parts comes back in Lo and Hi.
func (s *Signature) Bind(f *libc.Function) (*libc.Binding, error) {
	var args []libc.Kind
	for _, param := range s.Params {
		for _, part := range param.Parts {
			if len(param.Parts) > 2 || param.ByVal != nil {
				args = append(args, libc.Other)
			} else {
				args = append(args, libcKind(part.Type))
			}
		}
	}
	result := libc.Other
	switch r := s.Results; {
	case len(r) == 0:
		result = libc.Void
	case len(r) == 1:
		result = libcKind(r[0].Type)
	case len(r) == 2 && Words(r[0].Type) == Words(r[1].Type) && Words(r[0].Type) <= 2:
		result = libc.Pair
	}
	return f.Bind(result, args)
}

func libcKind(t *ir.Type) libc.Kind {
	switch t {
	case ir.I1, ir.I8:
		return libc.I8
	case ir.I16:
		return libc.I16
	case ir.I32:
		return libc.I32
	case ir.I64:
		return libc.I64
	case ir.Ptr:
		return libc.Ptr
	case ir.Float:
		return libc.F32
	case ir.Double:
		return libc.F64
	case ir.X86FP80:
		return libc.F80
	case ir.FP128:
		return libc.F128
	}
	return libc.Other
}

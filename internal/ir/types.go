package ir

import (
	"encoding/binary"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// TypeKind tells the kinds of [Type] apart.
type TypeKind uint8

// The kinds of type.
const (
	VoidKind TypeKind = iota
	IntKind
	HalfKind
	BFloatKind
	FloatKind
	DoubleKind
	X86FP80Kind
	FP128Kind
	PPCFP128Kind
	PtrKind
	ArrayKind
	VectorKind
	StructKind
	FuncKind
	LabelKind
	MetadataKind
	TokenKind
	X86MMXKind
	X86AMXKind
	TargetKind
)

// MaxIntBits is the width of the widest integer type, as in LLVM.
const MaxIntBits = 1 << 23

// A Type is an LLVM type. Types come from the variables and constructors of this package, and two
// types are the same exactly when their pointers are equal.
type Type struct {
	Kind      TypeKind
	Packed    bool    // struct
	Opaque    bool    // named struct with no body
	Named     bool    // struct that is identified by Name, not by its fields
	Numbered  bool    // named struct whose Name is a number, as in %0
	Variadic  bool    // function
	Scalable  bool    // vector
	Bits      int     // width of an integer or float
	AddrSpace int     // pointer
	Len       uint64  // array, vector
	Elem      *Type   // array or vector element; function result
	Fields    []*Type // struct fields; function parameters; type parameters of a target type
	Ints      []uint64
	Name      string // named struct, target type

	id uint64
}

var lastTypeID atomic.Uint64

func newType(t Type) *Type {
	t.id = lastTypeID.Add(1)
	return &t
}

// The types that take no parameters, and the common integers.
var (
	Void         = newType(Type{Kind: VoidKind})
	I1           = newType(Type{Kind: IntKind, Bits: 1})
	I8           = newType(Type{Kind: IntKind, Bits: 8})
	I16          = newType(Type{Kind: IntKind, Bits: 16})
	I32          = newType(Type{Kind: IntKind, Bits: 32})
	I64          = newType(Type{Kind: IntKind, Bits: 64})
	Half         = newType(Type{Kind: HalfKind, Bits: 16})
	BFloat       = newType(Type{Kind: BFloatKind, Bits: 16})
	Float        = newType(Type{Kind: FloatKind, Bits: 32})
	Double       = newType(Type{Kind: DoubleKind, Bits: 64})
	X86FP80      = newType(Type{Kind: X86FP80Kind, Bits: 80})
	FP128        = newType(Type{Kind: FP128Kind, Bits: 128})
	PPCFP128     = newType(Type{Kind: PPCFP128Kind, Bits: 128})
	Ptr          = newType(Type{Kind: PtrKind})
	Label        = newType(Type{Kind: LabelKind})
	MetadataType = newType(Type{Kind: MetadataKind})
	Token        = newType(Type{Kind: TokenKind})
	X86MMX       = newType(Type{Kind: X86MMXKind, Bits: 64})
	X86AMX       = newType(Type{Kind: X86AMXKind, Bits: 8192})
)

var typeKeywords = [...]string{
	VoidKind: "void", HalfKind: "half", BFloatKind: "bfloat", FloatKind: "float", DoubleKind: "double",
	X86FP80Kind: "x86_fp80", FP128Kind: "fp128", PPCFP128Kind: "ppc_fp128", PtrKind: "ptr", LabelKind: "label",
	MetadataKind: "metadata", TokenKind: "token", X86MMXKind: "x86_mmx", X86AMXKind: "x86_amx", TargetKind: "target",
}

// KeywordTypes lists the types that are written as one word, other than the integers.
var KeywordTypes = []*Type{Ptr, Void, Double, Float, Label, MetadataType, Half, BFloat, X86FP80, FP128, PPCFP128, Token, X86MMX, X86AMX}

// TypeByKeyword returns the type written as the one word, such as "double" or "i17", or nil.
func TypeByKeyword(word string) *Type {
	if len(word) > 1 && word[0] == 'i' && word[1] >= '1' && word[1] <= '9' {
		if bits, err := strconv.Atoi(word[1:]); err == nil && bits <= MaxIntBits {
			return Int(bits)
		}
		return nil
	}
	for _, t := range KeywordTypes {
		if typeKeywords[t.Kind] == word {
			return t
		}
	}
	return nil
}

var interned struct {
	sync.RWMutex
	types map[string]*Type
}

func intern(t Type) *Type {
	key := make([]byte, 0, 64)
	key = append(key, byte(t.Kind), boolByte(t.Packed || t.Variadic || t.Scalable))
	key = binary.AppendUvarint(key, uint64(t.Bits+t.AddrSpace)+t.Len)
	if t.Elem != nil {
		key = binary.AppendUvarint(key, t.Elem.id)
	}
	for _, f := range t.Fields {
		key = binary.AppendUvarint(key, f.id)
	}
	key = binary.AppendUvarint(append(key, 0), uint64(len(t.Ints)))
	for _, n := range t.Ints {
		key = binary.AppendUvarint(key, n)
	}
	key = append(key, t.Name...)

	interned.RLock()
	known := interned.types[string(key)]
	interned.RUnlock()
	if known != nil {
		return known
	}
	interned.Lock()
	defer interned.Unlock()
	known = interned.types[string(key)]
	if known == nil {
		if interned.types == nil {
			interned.types = map[string]*Type{}
		}
		t.Fields = append([]*Type(nil), t.Fields...)
		t.Name = strings.Clone(t.Name)
		known = newType(t)
		interned.types[string(key)] = known
	}
	return known
}

func boolByte(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// Int returns the integer type of a width.
func Int(bits int) *Type {
	switch bits {
	case 1:
		return I1
	case 8:
		return I8
	case 16:
		return I16
	case 32:
		return I32
	case 64:
		return I64
	}
	return intern(Type{Kind: IntKind, Bits: bits})
}

// PtrIn returns the pointer type of an address space.
func PtrIn(addrSpace int) *Type {
	if addrSpace == 0 {
		return Ptr
	}
	return intern(Type{Kind: PtrKind, AddrSpace: addrSpace})
}

// ArrayOf returns [n x elem].
func ArrayOf(n uint64, elem *Type) *Type { return intern(Type{Kind: ArrayKind, Len: n, Elem: elem}) }

// VectorOf returns <n x elem>, or <vscale x n x elem>.
func VectorOf(n uint64, elem *Type, scalable bool) *Type {
	return intern(Type{Kind: VectorKind, Len: n, Elem: elem, Scalable: scalable})
}

// StructOf returns a literal struct type.
func StructOf(packed bool, fields ...*Type) *Type {
	return intern(Type{Kind: StructKind, Packed: packed, Fields: fields})
}

// FuncOf returns a function type.
func FuncOf(result *Type, params []*Type, variadic bool) *Type {
	return intern(Type{Kind: FuncKind, Elem: result, Fields: params, Variadic: variadic})
}

// TargetOf returns target("name", types..., ints...).
func TargetOf(name string, types []*Type, ints []uint64) *Type {
	return intern(Type{Kind: TargetKind, Name: name, Fields: types, Ints: ints})
}

// NewStruct returns a new named struct, which is opaque until it is given a body.
func NewStruct(name string) *Type {
	return newType(Type{Kind: StructKind, Named: true, Opaque: true, Name: name})
}

// IsInt reports whether t is an integer type.
func (t *Type) IsInt() bool { return t.Kind == IntKind }

// IsFloat reports whether t is any of the floating-point types.
func (t *Type) IsFloat() bool { return t.Kind >= HalfKind && t.Kind <= PPCFP128Kind }

// IsPtr reports whether t is a pointer type.
func (t *Type) IsPtr() bool { return t.Kind == PtrKind }

// IsVector reports whether t is a vector type.
func (t *Type) IsVector() bool { return t.Kind == VectorKind }

// IsAggregate reports whether t is a struct or an array.
func (t *Type) IsAggregate() bool { return t.Kind == StructKind || t.Kind == ArrayKind }

// Scalar returns a vector's element type, and any other type itself.
func (t *Type) Scalar() *Type {
	if t.Kind == VectorKind {
		return t.Elem
	}
	return t
}

// WithScalar returns scalar, or a vector of it as long as t if t is a vector.
func (t *Type) WithScalar(scalar *Type) *Type {
	if t.Kind == VectorKind {
		return VectorOf(t.Len, scalar, t.Scalable)
	}
	return scalar
}

// Count returns the number of members of a struct, array or vector, and 0 for other types.
func (t *Type) Count() uint64 {
	if t.Kind == StructKind {
		return uint64(len(t.Fields))
	}
	return t.Len
}

// Member returns the type of member i of a struct, array or vector, or nil if there is none.
func (t *Type) Member(i uint64) *Type {
	switch {
	case i >= t.Count():
		return nil
	case t.Kind == StructKind:
		return t.Fields[i]
	}
	return t.Elem
}

// IsSized reports whether values of t take a known amount of memory. An opaque struct does not,
// nor does one that contains itself.
func (t *Type) IsSized() bool { return t.sized(nil) }

// sized keeps the answer for each struct it has met, which is false while the struct is open.
func (t *Type) sized(known map[*Type]bool) bool {
	for t.Kind == ArrayKind || t.Kind == VectorKind {
		t = t.Elem
	}
	switch t.Kind {
	case VoidKind, FuncKind, LabelKind, MetadataKind, TokenKind:
		return false
	case StructKind:
		if answer, ok := known[t]; ok || t.Opaque {
			return answer
		}
		for _, f := range t.Fields {
			if f.IsAggregate() {
				if known == nil {
					known = map[*Type]bool{}
				}
				known[t] = false
			}
			if !f.sized(known) {
				return false
			}
		}
		if known != nil {
			known[t] = true
		}
	}
	return true
}

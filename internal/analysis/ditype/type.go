// Package ditype recovers source-level types from a module's debug information.
//
// A [Table] turns debug nodes into a graph of [Type] values, which can be spelled as declarations
// and searched by byte offset. An [Analysis] gives every stack, global and heap allocation its type.
// Neither changes the module, and both are valid only until it is next edited.
//
// Debug information is not verified, so nothing here trusts it: a type that is cyclic or nested too
// deeply comes out as Unknown.
package ditype

import (
	"math/bits"
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// Kind tells the kinds of Type apart.
type Kind uint8

// The kinds of type, with the fields that each uses besides Size.
const (
	Unknown       Kind = iota
	Void               //
	Basic              // Name, Encoding
	String             // a Fortran CHARACTER; Size is 0 if its length is deferred
	Pointer            // Elem
	Reference          // Elem; Name is "&" or "&&"
	MemberPointer      // Elem, Owner
	Array              // Elem, Dims, Descriptor
	Vector             // Elem, Dims
	Function           // Elem is the result; Params, Variadic
	Typedef            // Name, Elem
	Qualified          // Elem; Name is const, volatile, restrict or _Atomic
	Struct             // Name, Fields, Bases, Statics
	Class              // as Struct
	Union              // as Struct
	Enum               // Name, Enumerators; Elem is the underlying integer type
)

var kindNames = [...]string{
	"unknown", "void", "basic", "string", "pointer", "reference", "member_pointer", "array", "vector",
	"function", "typedef", "qualified", "struct", "class", "union", "enum",
}

func (k Kind) String() string { return kindNames[k] }

// Encoding says how the bytes of a Basic type are read. The words are llvm-dimeta's.
type Encoding string

// The encodings.
const (
	Bool         Encoding = "bool"
	Float        Encoding = "float"
	Complex      Encoding = "complex"
	Signed       Encoding = "signed_int"
	Unsigned     Encoding = "unsigned_int"
	SignedChar   Encoding = "signed_char"
	UnsignedChar Encoding = "unsigned_char"
	UTF          Encoding = "utf_char"
	NullPointer  Encoding = "nullptr"
	NoEncoding   Encoding = "unknown"
)

// Language selects how types are spelled. Languages not listed are spelled as C++.
type Language uint8

// The languages.
const (
	C Language = iota
	CPlusPlus
	Fortran
	Swift
)

// A Type is a type of the source language. Types never change once a Table has handed them out.
type Type struct {
	Kind     Kind
	Language Language
	Encoding Encoding
	Name     string // without its scope; "" if anonymous
	Scope    string // the namespaces and classes around it, as in "std::chrono::"
	// Identifier is the name that is the same in every compile unit, such as _ZTS5Codec.
	Identifier string
	Size       uint64 // sizeof; 0 if it is not known
	Elem       *Type  // never nil for a kind that uses it
	Owner      *Type
	Dims       []Dim // as written: the first varies slowest in C, and fastest in Fortran
	// Descriptor is set for a Fortran array whose storage is a descriptor, not the elements:
	// "allocatable", "pointer", or "assumed" for a dummy argument.
	Descriptor  string
	Params      []*Type
	Variadic    bool
	Incomplete  bool // a record or enum that is only declared
	Fields      []Member
	Bases       []Member
	Statics     []Member
	Enumerators []Enumerator
	Node        *ir.Node // nil for a type that the debug information does not spell out

	ir    *ir.Type // for a type made by Table.FromIR
	depth int      // how many types lie between this one and the records and basic types it is made of
}

// A Dim is one dimension of an array.
type Dim struct {
	Count    int64 // or Flexible or AtRunTime
	Lower    int64 // the first index
	Variable bool  // Lower is known only at run time
}

// The counts that are not numbers.
const (
	Flexible  = -1 // int a[]
	AtRunTime = -2 // int a[n], and the deferred shapes of Fortran
)

// A Member is a field, base class or static member of a record.
type Member struct {
	Name   string // "" for a base, or an anonymous struct or union
	Type   *Type
	Offset uint64 // of its first byte
	Size   uint64 // how many bytes it touches
	// Bits is the width of a bit-field, and 0 for anything else. The field starts at bit Bit of the
	// byte at Offset, counting from the least significant on a little-endian target.
	Bits, Bit uint64
	// Virtual marks a virtual base. Its place depends on the complete object, so Offset is 0; see
	// Table.VirtualBases.
	Virtual bool
	Node    *ir.Node
}

// An Enumerator is a named value of an enum. An unsigned value above the range of int64 wraps around.
type Enumerator struct {
	Name  string
	Value int64
}

// Underlying returns t without the typedefs and qualifiers around it.
func (t *Type) Underlying() *Type {
	for t.Kind == Typedef || t.Kind == Qualified {
		t = t.Elem
	}
	return t
}

// Unqualified returns t without the qualifiers around it. Those inside a typedef stay.
func (t *Type) Unqualified() *Type {
	for t.Kind == Qualified {
		t = t.Elem
	}
	return t
}

// Telling returns t, or what it stands for if t is a class's or the standard library's own typedef:
// a name such as std::vector<int>::pointer says less than int *.
func (t *Type) Telling() *Type {
	for t.Kind == Typedef && (t.Node.Child("scope").Is("DICompositeType") || strings.HasPrefix(t.Scope+t.Name, "std::__")) {
		t = t.Elem
	}
	return t
}

// IsRecord reports whether t itself is a struct, class or union.
func (t *Type) IsRecord() bool { return t.Kind == Struct || t.Kind == Class || t.Kind == Union }

// IsSigned reports whether t stands for a signed integer, character or enum.
func (t *Type) IsSigned() bool {
	t = t.Underlying()
	if t.Kind == Enum {
		t = t.Elem.Underlying()
	}
	return t.Encoding == Signed || t.Encoding == SignedChar
}

// Pointee returns what t points or refers to, looking through typedefs, or nil if t is no pointer.
func (t *Type) Pointee() *Type {
	t = t.Underlying()
	if t.Kind == Pointer || t.Kind == Reference {
		return t.Elem
	}
	return nil
}

// Count returns the number of elements of an array or vector, over all its dimensions, and whether
// that is a constant.
func (t *Type) Count() (uint64, bool) {
	total := uint64(1)
	for _, d := range t.Dims {
		over, product := bits.Mul64(total, uint64(d.Count))
		if d.Count < 0 || over != 0 {
			return 0, false
		}
		total = product
	}
	return total, true
}

// IsVtablePointer reports whether m is the hidden pointer to a class's virtual table.
func (m Member) IsVtablePointer() bool {
	inner := m.Type.Pointee()
	return inner != nil && inner.Name == vtableEntryName
}

const vtableEntryName = "__vtbl_ptr_type"

// EnumeratorValue spells the value of one of t's enumerators, in decimal.
func (t *Type) EnumeratorValue(e Enumerator) string {
	if t.IsSigned() {
		return strconv.FormatInt(e.Value, 10)
	}
	return decimal(uint64(e.Value))
}

package ir

import "strconv"

// TypedPtr returns the type that LLVM 14 writes as elem*. It is only for a copy of a module that is
// about to be written in that dialect: in every other module a pointer is ptr.
func TypedPtr(elem *Type, addrSpace int) *Type {
	return intern(Type{Kind: PtrKind, Elem: elem, AddrSpace: addrSpace})
}

func (t *Type) appendTypedPtr(b []byte) []byte {
	b = t.Elem.Append(b)
	if t.AddrSpace != 0 {
		b = append(strconv.AppendInt(append(b, " addrspace("...), int64(t.AddrSpace), 10), ')')
	}
	return append(b, '*')
}

// WithType returns a reference to a global that has a typed pointer for its type.
func WithType(g GlobalValue, t *Type) *Const {
	return &Const{Kind: ConstWrapped, Typ: t, Elems: []Value{g}}
}

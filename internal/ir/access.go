package ir

import (
	"iter"
	"strings"
)

// This file reads the operands of particular kinds of instruction.

// IsTerminator reports whether in ends a block.
func (in *Instr) IsTerminator() bool { return opTable[in.Op].Terminator }

// IsCall reports whether in is a call, invoke or callbr. Debug records are not calls.
func (in *Instr) IsCall() bool { return opTable[in.Op].Form == FormCall }

// IsPad reports whether in is a landing pad, or one of the Windows exception pads.
func (in *Instr) IsPad() bool {
	return in.Op == OpLandingPad || in.Op == OpCatchPad || in.Op == OpCleanupPad || in.Op == OpCatchSwitch
}

// IsSimpleAccess reports whether in is a load or store that is neither volatile nor atomic.
func (in *Instr) IsSimpleAccess() bool {
	return (in.Op == OpLoad || in.Op == OpStore) && in.Flags&FlagVolatile == 0 && in.Ordering == NotAtomic
}

// Address returns the pointer that a load, store, cmpxchg, atomicrmw or va_arg goes through, or nil.
func (in *Instr) Address() Value {
	switch in.Op {
	case OpLoad, OpCmpXchg, OpAtomicRMW, OpVAArg:
		return in.operands[0]
	case OpStore:
		return in.operands[1]
	}
	return nil
}

// AccessType returns the type that a load, store, cmpxchg or atomicrmw moves.
func (in *Instr) AccessType() *Type {
	switch in.Op {
	case OpStore:
		return in.operands[0].Type()
	case OpCmpXchg:
		return in.operands[1].Type()
	}
	return in.typ
}

// Debug returns the record of an OpDebug instruction, and nil for any other.
func (in *Instr) Debug() *DebugRecord {
	if in.Extra == nil {
		return nil
	}
	return in.Extra.Debug
}

// Callee returns the function that in calls directly, or nil. Its type may differ from the call's.
func (in *Instr) Callee() *Func {
	if !in.IsCall() {
		return nil
	}
	f, _ := in.operands[0].(*Func)
	return f
}

// Args returns the arguments of a call; argument i is operand i+1.
func (in *Instr) Args() []Value {
	end := len(in.operands)
	switch in.Op {
	case OpInvoke:
		end -= 2
	case OpCallBr:
		end -= 1 + in.More().NumIndirect
	}
	if in.Extra != nil {
		for _, b := range in.Extra.Bundles {
			end -= b.Count
		}
	}
	return in.operands[1:end:end]
}

var noAttrs CallAttrs

// CallAttrs returns the attributes written on a call, which must not be changed.
func (in *Instr) CallAttrs() *CallAttrs {
	if in.Extra == nil {
		return &noAttrs
	}
	return &in.Extra.Attrs
}

// FnAttr finds a function attribute on a call, or else on its callee.
func (in *Instr) FnAttr(name string) (Attr, bool) {
	a, ok := in.CallAttrs().Fn.Find(name)
	if f := in.Callee(); !ok && f != nil {
		return f.Attrs.Fn.Find(name)
	}
	return a, ok
}

// ArgAttr finds an attribute of argument i on a call, or else on its callee.
func (in *Instr) ArgAttr(i int, name string) (Attr, bool) {
	a, ok := in.CallAttrs().Param(i).Find(name)
	if f := in.Callee(); !ok && f != nil {
		return f.Attrs.Param(i).Find(name)
	}
	return a, ok
}

// CallsIntrinsic reports whether in calls the intrinsic with a name such as "llvm.memcpy",
// under any suffix.
func (in *Instr) CallsIntrinsic(name string) bool {
	f := in.Callee()
	if f == nil {
		return false
	}
	suffix, ok := strings.CutPrefix(f.name, name)
	return ok && (suffix == "" || suffix[0] == '.')
}

// Succs yields the blocks that a terminator can go to, once for each edge.
func (in *Instr) Succs() iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		if !in.IsTerminator() {
			return
		}
		for _, v := range in.operands {
			if b, ok := v.(*Block); ok && !yield(b) {
				return
			}
		}
	}
}

// IsCondBr reports whether in is a branch with a condition.
func (in *Instr) IsCondBr() bool { return in.Op == OpBr && len(in.operands) == 3 }

// NumIncoming returns the number of a phi's entries.
func (in *Instr) NumIncoming() int { return len(in.operands) / 2 }

// IncomingValue returns the value of a phi's entry i, which is operand 2*i.
func (in *Instr) IncomingValue(i int) Value { return in.operands[2*i] }

// IncomingBlock returns the block of a phi's entry i.
func (in *Instr) IncomingBlock(i int) *Block { return in.operands[2*i+1].(*Block) }

// IncomingFrom returns the value that a phi takes on the edge from pred, or nil.
func (in *Instr) IncomingFrom(pred *Block) Value {
	for i := range in.NumIncoming() {
		if in.IncomingBlock(i) == pred {
			return in.IncomingValue(i)
		}
	}
	return nil
}

// AsOperation returns v if it is an instruction, the body of v if it is a constant expression, or nil.
func AsOperation(v Value) *Instr {
	switch v := v.(type) {
	case *Instr:
		return v
	case *Const:
		return v.Expr
	}
	return nil
}

// IndexedType returns the type that a getelementptr's indices lead to from elem, or nil if they
// lead nowhere. The first index steps over whole elements.
func IndexedType(elem *Type, indices []Value) *Type {
	for _, index := range indices[min(1, len(indices)):] {
		elem, _ = StepInto(elem, index)
		if elem == nil {
			return nil
		}
	}
	return elem
}

// StepInto returns the type that one getelementptr index selects in t, or nil, and for a struct
// the number of the field.
func StepInto(t *Type, index Value) (member *Type, field int) {
	switch t.Kind {
	case ArrayKind, VectorKind:
		return t.Elem, 0
	case StructKind:
		if c, ok := index.(*Const); ok && c.Typ.IsVector() {
			index = c.Member(0)
		}
		if n, ok := IntValue(index); ok {
			return t.Member(uint64(n)), int(n)
		}
	}
	return nil, 0
}

// GEPType returns the type of a getelementptr's result: a vector of pointers if any operand is a vector.
func GEPType(operands []Value) *Type {
	ptr := operands[0].Type().Scalar()
	for _, v := range operands {
		if v.Type().IsVector() {
			return v.Type().WithScalar(ptr)
		}
	}
	return ptr
}

// MemberType returns the type that the indices of an extractvalue lead to, or nil.
func MemberType(t *Type, indices []uint64) *Type {
	for _, i := range indices {
		if !t.IsAggregate() {
			return nil
		}
		t = t.Member(i)
		if t == nil {
			return nil
		}
	}
	return t
}

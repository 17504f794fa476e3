package ir

import (
	"math"
	"math/big"
	"slices"
)

// ConstKind tells the kinds of [Const] apart.
type ConstKind uint8

// The kinds of constant, with the fields that each uses.
const (
	ConstInt          ConstKind = iota // Lo, or Big if the type is wider than 64 bits
	ConstFloat                         // Lo, Hi
	ConstNull                          // the null pointer
	ConstNone                          // the empty token
	ConstUndef                         //
	ConstPoison                        //
	ConstZero                          // zeroinitializer of an aggregate, vector or target type
	ConstAggregate                     // Elems, of a struct, array or vector
	ConstString                        // Text, the bytes of an array of i8
	ConstSplat                         // Elems[0], in every lane
	ConstExpr                          // Expr
	ConstBlockAddress                  // Elems: the function and the block
	ConstWrapped                       // Text is dso_local_equivalent, no_cfi or ptrauth; Elems
	ConstAsm                           // Asm
)

// A Const is a constant. Constants never change, and are compared with [SameValue].
type Const struct {
	Kind ConstKind
	Typ  *Type
	// Lo is an integer's bits, zero-extended, or a float's bits in its own format. The wide floats
	// go on in Hi, in little-endian memory order: x86_fp80 has its significand in Lo and its sign
	// and exponent in Hi, and ppc_fp128 has its first double in Lo.
	Lo, Hi uint64
	Big    *big.Int // never negative
	Text   string
	Elems  []Value
	Expr   *Instr // in no block; its operands are constants
	Asm    *InlineAsm
}

// InlineAsm is the callee of a call to inline assembly.
type InlineAsm struct {
	Keywords    []string // sideeffect, alignstack, inteldialect, unwind
	Code        string
	Constraints string
}

// Type returns the constant's type.
func (c *Const) Type() *Type { return c.Typ }

// NewInt returns the constant n of an integer type, wrapped to its width.
func NewInt(t *Type, n int64) *Const {
	if t.Bits > 64 {
		return NewBigInt(t, big.NewInt(n))
	}
	return &Const{Kind: ConstInt, Typ: t, Lo: uint64(n) & (math.MaxUint64 >> (64 - t.Bits))}
}

// NewBigInt returns the constant n of an integer type, wrapped to its width.
func NewBigInt(t *Type, n *big.Int) *Const {
	mask := new(big.Int).Lsh(big.NewInt(1), uint(t.Bits))
	wrapped := mask.And(n, mask.Sub(mask, big.NewInt(1)))
	if t.Bits > 64 {
		return &Const{Kind: ConstInt, Typ: t, Big: wrapped}
	}
	return &Const{Kind: ConstInt, Typ: t, Lo: wrapped.Uint64()}
}

// NewBool returns true or false.
func NewBool(b bool) *Const { return NewInt(I1, int64(boolByte(b))) }

// NewFloatBits returns the floating-point constant with the given bits.
func NewFloatBits(t *Type, lo, hi uint64) *Const {
	return &Const{Kind: ConstFloat, Typ: t, Lo: lo, Hi: hi}
}

// Undef returns undef of a type.
func Undef(t *Type) *Const { return &Const{Kind: ConstUndef, Typ: t} }

// Poison returns poison of a type.
func Poison(t *Type) *Const { return &Const{Kind: ConstPoison, Typ: t} }

// Zero returns 0, 0.0, null, none or zeroinitializer, as suits the type.
func Zero(t *Type) *Const {
	switch {
	case t.IsInt():
		return NewInt(t, 0)
	case t.IsFloat():
		return NewFloatBits(t, 0, 0)
	case t.IsPtr():
		return &Const{Kind: ConstNull, Typ: t}
	case t == Token:
		return &Const{Kind: ConstNone, Typ: t}
	}
	return &Const{Kind: ConstZero, Typ: t}
}

// NewString returns an array of i8 with exactly the given bytes.
func NewString(bytes string) *Const {
	return &Const{Kind: ConstString, Typ: ArrayOf(uint64(len(bytes)), I8), Text: bytes}
}

// FitsUnsigned reports whether n is an unsigned number of a width.
func FitsUnsigned(n *big.Int, width int) bool { return n.Sign() >= 0 && n.BitLen() <= width }

// FitsSigned reports whether n is a signed number of a width.
func FitsSigned(n *big.Int, width int) bool {
	if n.Sign() < 0 {
		n = new(big.Int).Not(n)
	}
	return n.BitLen() < width
}

// Unsigned returns an integer constant's value, read as unsigned.
func (c *Const) Unsigned() *big.Int {
	if c.Big != nil {
		return new(big.Int).Set(c.Big)
	}
	return new(big.Int).SetUint64(c.Lo)
}

// Signed returns an integer constant's value, read as signed; true is -1.
func (c *Const) Signed() *big.Int {
	n := c.Unsigned()
	if n.Bit(c.Typ.Bits-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(c.Typ.Bits)))
	}
	return n
}

// IntValue returns the signed value of v, if v is an integer constant that fits in 64 bits.
func IntValue(v Value) (n int64, ok bool) {
	c, ok := v.(*Const)
	if !ok || c.Kind != ConstInt {
		return 0, false
	}
	if c.Big != nil {
		signed := c.Signed()
		return signed.Int64(), signed.IsInt64()
	}
	shift := 64 - c.Typ.Bits
	return int64(c.Lo<<shift) >> shift, true
}

// IsZero reports whether every bit of c is known to be zero.
func (c *Const) IsZero() bool {
	switch c.Kind {
	case ConstInt, ConstFloat:
		return c.Lo == 0 && c.Hi == 0 && (c.Big == nil || c.Big.Sign() == 0)
	case ConstNull, ConstZero:
		return true
	case ConstAggregate, ConstSplat:
		return !slices.ContainsFunc(c.Elems, func(v Value) bool {
			e, ok := v.(*Const)
			return !ok || !e.IsZero()
		})
	}
	return false
}

// Member returns member i of a struct, array or vector constant however it is spelled,
// or nil if there is none or c is an expression.
func (c *Const) Member(i uint64) Value {
	t := c.Typ.Member(i)
	if t == nil {
		return nil
	}
	switch c.Kind {
	case ConstUndef, ConstPoison:
		return &Const{Kind: c.Kind, Typ: t}
	case ConstZero:
		return Zero(t)
	case ConstAggregate:
		return c.Elems[i]
	case ConstString:
		return NewInt(I8, int64(c.Text[i]))
	case ConstSplat:
		return c.Elems[0]
	}
	return nil
}

// Parts returns the values that c is made of: its members, or an expression's operands.
func (c *Const) Parts() []Value {
	if c.Expr != nil {
		return c.Expr.Operands()
	}
	return c.Elems
}

func (c *Const) equal(d *Const) bool {
	if c.Kind != d.Kind || c.Typ != d.Typ || c.Lo != d.Lo || c.Hi != d.Hi || c.Text != d.Text || c.Asm != d.Asm {
		return false
	}
	if c.Big != nil && c.Big.Cmp(d.Big) != 0 || c.Expr != nil && !c.Expr.SameOperation(d.Expr) {
		return false
	}
	return slices.EqualFunc(c.Parts(), d.Parts(), SameValue)
}

// Mentions reports whether v is target, or a constant that has target inside it.
func Mentions(v, target Value) bool {
	if c, ok := v.(*Const); ok {
		return slices.ContainsFunc(c.Parts(), func(part Value) bool { return Mentions(part, target) })
	}
	return v == target
}

// Substitute returns v with old replaced by repl, also inside constants. It returns v itself if
// old is not in it.
func Substitute(v, old, repl Value) Value {
	if v == old {
		return repl
	}
	c, ok := v.(*Const)
	if !ok || !Mentions(c, old) {
		return v
	}
	parts := slices.Clone(c.Parts())
	for i, part := range parts {
		parts[i] = Substitute(part, old, repl)
	}
	changed := *c
	if c.Expr != nil {
		changed.Expr = c.Expr.Clone(parts...)
	} else {
		changed.Elems = parts
	}
	return &changed
}

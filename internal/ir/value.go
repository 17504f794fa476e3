package ir

import (
	"cmp"
	"slices"

	"irlab/internal/base/diag"
)

// A Value is anything that can be an operand: an *Instr, *Param, *Block, *Placeholder, *Global,
// *Func, *Const or *MetaValue.
type Value interface {
	Type() *Type
}

// A Named is a value that is referred to by name or number: a [Local] or a [GlobalValue].
type Named interface {
	Value
	Name() string
}

// A Local is a value that belongs to one function, and that knows its uses.
type Local interface {
	Named
	// Func returns the function that holds the value, or nil.
	Func() *Func
	// Uses returns the operands that refer to the value, in no particular order. Debug records are
	// not among them. The slice is valid until the next edit, and must not be changed.
	Uses() []Use
	// DebugUses is like Uses, for debug records.
	DebugUses() []Use
	base() *local
}

// A Use is one operand of an instruction that is in a block.
type Use struct {
	User  *Instr
	Index int
}

// Block returns the block where the value is needed: the user's or, for a phi, the incoming block.
func (u Use) Block() *Block {
	if u.User.Op == OpPhi {
		return u.User.IncomingBlock(u.Index / 2)
	}
	return u.User.block
}

type local struct {
	name      string
	uses      []Use
	debugUses *[]Use
	number    int32 // valid while the function's numbering is
}

// Name returns the value's name, or "" for a numbered value.
func (l *local) Name() string { return l.name }

// Uses implements [Local].
func (l *local) Uses() []Use { return l.uses }

// DebugUses implements [Local].
func (l *local) DebugUses() []Use {
	if l.debugUses == nil {
		return nil
	}
	return *l.debugUses
}

func (l *local) base() *local { return l }

// listFor returns the use list that holds user's operands.
func (l *local) listFor(user *Instr) *[]Use {
	if user.Op != OpDebug {
		return &l.uses
	}
	if l.debugUses == nil {
		l.debugUses = new([]Use)
	}
	return l.debugUses
}

// SortedUses returns a copy of v's uses in text order. The order of Uses depends on the edits and
// undos so far, so whatever can affect output should go through this.
func SortedUses(v Local) []Use {
	uses := slices.Clone(v.Uses())
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(CompareInstrs(a.User, b.User), a.Index-b.Index)
	})
	return uses
}

// A Param is a function's parameter. Its attributes are in the function's header.
type Param struct {
	local
	typ   *Type
	index int
	fn    *Func
}

// NewParam returns a parameter; name may be "".
func NewParam(t *Type, name string) *Param { return &Param{local: local{name: name}, typ: t} }

// Type returns the parameter's type.
func (p *Param) Type() *Type { return p.typ }

// Func returns the parameter's function.
func (p *Param) Func() *Func { return p.fn }

// Index returns the parameter's position, from 0.
func (p *Param) Index() int { return p.index }

// Attrs returns the parameter's attributes.
func (p *Param) Attrs() Attrs { return p.fn.Attrs.Param(p.index) }

// A Placeholder stands for a local value that has been used but not yet defined.
// It is not in the function's table of names.
type Placeholder struct {
	local
	typ *Type
	fn  *Func
	Pos diag.Pos // the first use
}

// NewPlaceholder returns a placeholder in f for the given name or, if name is "", the given number.
func NewPlaceholder(f *Func, t *Type, name string, number int, pos diag.Pos) *Placeholder {
	return &Placeholder{local: local{name: name, number: int32(number)}, typ: t, fn: f, Pos: pos}
}

// Type returns the type that the first use expects.
func (p *Placeholder) Type() *Type { return p.typ }

// Func returns the function that uses the placeholder.
func (p *Placeholder) Func() *Func { return p.fn }

// ReplaceUses points every use of old at v, debug records included, with no journal.
// It is for functions that are still being made.
func ReplaceUses(old Local, v Value) {
	for _, u := range slices.Concat(old.Uses(), old.DebugUses()) {
		u.User.setOperand(u.Index, v)
	}
}

// SameValue reports whether a and b are one value, or equal constants.
func SameValue(a, b Value) bool {
	if a == b {
		return true
	}
	x, xok := a.(*Const)
	y, yok := b.(*Const)
	return xok && yok && x.equal(y)
}

// IsConstant reports whether v is a constant or the address of a global.
func IsConstant(v Value) bool {
	switch v.(type) {
	case *Const, *Global, *Func:
		return true
	}
	return false
}

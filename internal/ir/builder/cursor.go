// Package builder carries out what people type to build code: plain IR, and IRBuilder's calls in
// either our spelling or C++'s.
package builder

import (
	"irlab/internal/base/list"
	"irlab/internal/ir"
)

// A Cursor is what the builder remembers from one line to the next. It may outlive what it points
// to, since passes erase blocks, so it is read through its methods.
type Cursor struct {
	Block  *ir.Block // the insert point, or nil
	Before *ir.Instr // nil for the end of Block
	// Focus is the function that was last defined or worked on.
	Focus *ir.Func
	// Handles are the C++ variables.
	Handles *list.Map[Object]
	// Builders has where each declared IRBuilder stood when another was last used. All that were never
	// declared count as one, named "". The insert point is that of the one named Builder.
	Builders *list.Map[Place]
	Builder  string
	// Awaited are the values that phis have named before their definition.
	Awaited *list.List[*ir.Placeholder]
}

// A Place is an insert point that has been set aside.
type Place struct {
	Block  *ir.Block
	Before *ir.Instr
}

// An Object is a value, a type, a std::vector of objects, or a number or string of C++'s own.
// An empty one is a variable that has not been set.
type Object struct {
	Value   ir.Value
	Type    *ir.Type
	IsList  bool
	Items   []Object
	Literal string // as it was written
}

// InsertPoint returns where the next instruction goes in m: in a block, before an instruction or,
// if that is nil, at the end. The block is nil if there is no insert point.
func (c *Cursor) InsertPoint(m *ir.Module) (b *ir.Block, before *ir.Instr) {
	b, before = c.Block, c.Before
	if before != nil {
		b = before.Block()
	}
	if b == nil || b.Func() == nil || b.Func().Module() != m {
		return nil, nil
	}
	return b, before
}

// Func returns the function of m that is being worked on, or nil.
func (c *Cursor) Func(m *ir.Module) *ir.Func {
	if c.Focus != nil && c.Focus.Module() == m {
		return c.Focus
	}
	if b, _ := c.InsertPoint(m); b != nil {
		return b.Func()
	}
	return nil
}

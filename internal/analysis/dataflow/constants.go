package dataflow

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem/fold"
)

// Constants finds the values and variables that are the same number whenever a point is reached.
func Constants(g *analysis.CFG) Analysis[Known[*ir.Const]] {
	return newValueAnalysis(g, constants{g.Func.Module().Layout()}).analysis()
}

// constants is the flat lattice: a value is one number, or else nil for any.
type constants struct{ layout *ir.Layout }

func (constants) Follows(t *ir.Type) bool     { return t.IsInt() || t.IsFloat() }
func (constants) Anything(*ir.Type) *ir.Const { return nil }
func (constants) IsAnything(c *ir.Const) bool { return c == nil }
func (constants) Format(c *ir.Const) string   { return asm.Operand(c) }

// Of gives nil for undef, which may be another number at each use.
func (constants) Of(c *ir.Const) *ir.Const {
	if c.Kind != ir.ConstInt && c.Kind != ir.ConstFloat {
		return nil
	}
	return c
}

func (constants) Equal(a, b *ir.Const) bool {
	return a == b || a != nil && b != nil && ir.SameValue(a, b)
}

func (d constants) Join(a, b *ir.Const) *ir.Const {
	if !d.Equal(a, b) {
		return nil
	}
	return a
}

func (d constants) Evaluate(in *ir.Instr, operand func(ir.Value) *ir.Const) *ir.Const {
	if in.Flags&ir.FlagFast != 0 {
		return nil // such flags allow more than one result
	}
	operands := slices.Clone(in.Operands())
	for i, v := range operands {
		if d.Follows(v.Type()) && operand(v) != nil {
			operands[i] = operand(v)
		}
	}
	result, ok := fold.Instr(d.layout, in, operands).(*ir.Const)
	if !ok {
		return nil
	}
	return d.Of(result)
}

func (d constants) Assume(pred ir.Predicate, x, y *ir.Const) (*ir.Const, bool) {
	switch {
	case y == nil:
	case pred == ir.IntEQ:
		return y, x == nil || d.Equal(x, y)
	case pred == ir.IntNE:
		return x, !d.Equal(x, y)
	}
	return x, true
}

package scev

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// An Exit is an edge out of the loop whose test compares an affine recurrence with an invariant, on
// every trip. From those follows its count: how many trips pass the test before one takes the edge.
// Another exit may be taken sooner.
type Exit struct {
	analysis.Edge
	Test *ir.Instr
	// The loop goes on while "Variable Pred Bound", and each trip adds Stride to the variable.
	Variable, Bound *Recurrence
	Pred            ir.Predicate
	Stride          int64
}

// Exits returns the exits whose counts can be computed before the loop.
func (e *Evolution) Exits() []*Exit {
	var exits []*Exit
	for _, edge := range e.Loop.ExitEdges() {
		if exit := e.exit(edge); exit != nil {
			exits = append(exits, exit)
		}
	}
	return exits
}

func (e *Evolution) exit(edge analysis.Edge) *Exit {
	l := e.Loop
	branch := edge.From.Terminator()
	canBeSkipped := slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return !l.CFG().Dominates(edge.From, latch) })
	if !branch.IsCondBr() || canBeSkipped || l.CFG().Loops().Of(edge.From) != l {
		return nil
	}
	test, ok := branch.Operand(0).(*ir.Instr)
	if !ok || test.Op != ir.OpICmp {
		return nil
	}
	x := &Exit{Edge: edge, Test: test, Pred: test.Pred, Variable: e.Of(test.Operand(0)), Bound: e.Of(test.Operand(1))}
	if x.Variable == nil || x.Bound == nil || x.Variable.Base != nil {
		return nil
	}
	if branch.Operand(1) == ir.Value(edge.To) {
		x.Pred = x.Pred.Inverse()
	}
	if x.Variable.IsInvariant() {
		x.Variable, x.Bound = x.Bound, x.Variable
		x.Pred = x.Pred.Swapped()
	}
	x.Stride, ok = x.Variable.Step.Constant(x.Variable.Type)
	if !ok || !x.Variable.IsAffine() || !x.Bound.IsInvariant() || !x.reachesBound() {
		return nil
	}
	return x
}

// IsStrict reports whether the loop stops at the bound itself.
func (x *Exit) IsStrict() bool {
	return !slices.Contains([]ir.Predicate{ir.IntSLE, ir.IntSGE, ir.IntULE, ir.IntUGE}, x.Pred)
}

// reachesBound reports whether the variable moves towards the bound, and cannot wrap round past it.
func (x *Exit) reachesBound() bool {
	byOne := x.Stride == 1 || x.Stride == -1
	var towards bool
	switch x.Pred {
	case ir.IntNE:
		return byOne // it takes every value in turn
	case ir.IntSLT, ir.IntSLE, ir.IntULT, ir.IntULE:
		towards = x.Stride > 0
	case ir.IntSGT, ir.IntSGE, ir.IntUGT, ir.IntUGE:
		towards = x.Stride < 0
	}
	// A longer stride could jump the bound and overflow, but an exact variable would then be poison.
	strideFits := x.Variable.Step[0].Coefficient == x.Stride
	return towards && (byOne && x.IsStrict() || x.Variable.Exact && x.Pred.IsSigned() && strideFits)
}

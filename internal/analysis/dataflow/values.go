package dataflow

import (
	"maps"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A domain is the lattice of what can be known of one value. What it says holds unless the value is poison.
type domain[V any] interface {
	Follows(t *ir.Type) bool
	Anything(t *ir.Type) V
	IsAnything(v V) bool
	Of(c *ir.Const) V
	Equal(a, b V) bool
	// Join returns what is true of a value that may be either.
	Join(a, b V) V
	// Evaluate gives an instruction's result, which has a type that the domain follows.
	Evaluate(in *ir.Instr, operand func(ir.Value) V) V
	// Assume narrows the integer x, given that "x pred y" is true. It reports false if that cannot be.
	Assume(pred ir.Predicate, x, y V) (narrowed V, possible bool)
	Format(v V) string
}

// Known has what is known of each SSA value and, under its alloca, of each variable's contents.
// Of one that is absent nothing is known. The nil map is the top of the lattice: no path has come here.
type Known[V any] map[ir.Value]V

// unreached is how the top of the lattice is shown.
const unreached = "unreached"

// A valueAnalysis runs a domain forward. It follows only the edges that can be taken, as in Wegman and
// Zadeck, "Constant propagation with conditional branches" (1991), and learns from their conditions.
type valueAnalysis[V any] struct {
	domain[V]
	memory memory
	values *numbering
	live   *Solver[Set]
}

func newValueAnalysis[V any](g *analysis.CFG, d domain[V]) *valueAnalysis[V] {
	values := ssaValues(g.Func)
	return &valueAnalysis[V]{d, newMemory(g.Func), values, solve(liveness(values), g)}
}

func (a *valueAnalysis[V]) analysis() Analysis[Known[V]] {
	return Analysis[Known[V]]{
		Direction: Forward,
		Boundary:  Known[V]{},
		Meet:      a.meet,
		Equal:     func(x, y Known[V]) bool { return (x == nil) == (y == nil) && maps.EqualFunc(x, y, a.Equal) },
		Transfer:  a.transfer,
		Words:     a.words,
		Edge:      a.edge,
		// Never forgetting an earlier visit makes sure of an end, in a lattice of small height.
		Widen:   func(_ *ir.Block, old, next Known[V]) Known[V] { return a.meet(old, next) },
		Explain: a.explain,
	}
}

func (a *valueAnalysis[V]) meet(x, y Known[V]) Known[V] {
	if x == nil {
		return y
	}
	if y == nil {
		return x
	}
	both := Known[V]{}
	for v, first := range x {
		if second, ok := y[v]; ok {
			a.set(both, v, a.Join(first, second))
		}
	}
	return both
}

func (a *valueAnalysis[V]) isVariable(v ir.Value) bool {
	in, _ := v.(*ir.Instr)
	return a.memory.variables[in]
}

// typeOf returns the type of a value, or of a variable's contents.
func (a *valueAnalysis[V]) typeOf(v ir.Value) *ir.Type {
	if a.isVariable(v) {
		return v.(*ir.Instr).Elem
	}
	return v.Type()
}

func (a *valueAnalysis[V]) get(known Known[V], v ir.Value) V {
	if c, ok := v.(*ir.Const); ok {
		return a.Of(c)
	}
	if fact, ok := known[v]; ok {
		return fact
	}
	return a.Anything(a.typeOf(v))
}

func (a *valueAnalysis[V]) set(known Known[V], v ir.Value, fact V) {
	if a.IsAnything(fact) {
		delete(known, v)
	} else {
		known[v] = fact
	}
}

func (a *valueAnalysis[V]) transfer(b *ir.Block, before Known[V]) Known[V] {
	if before == nil {
		return nil
	}
	known := maps.Clone(before)
	for in := range b.Instrs() {
		a.execute(known, in)
	}
	return known
}

func (a *valueAnalysis[V]) execute(known Known[V], in *ir.Instr) {
	variable := a.memory.variableOf(in)
	switch {
	case variable != nil && !a.Follows(variable.Elem):
	case variable != nil && in.Op == ir.OpStore:
		a.set(known, variable, a.get(known, in.Operand(0)))
	case variable != nil && in.Op == ir.OpLoad:
		a.set(known, in, a.get(known, variable))
	case variable != nil: // its lifetime starts or ends
		delete(known, variable)
	case in.Op == ir.OpPhi, !a.Follows(in.Type()): // a phi got its value on the edge
	case in.Op == ir.OpSelect && in.Flags == 0:
		a.set(known, in, a.selected(known, in))
	case in.Op == ir.OpFreeze, in.CallsIntrinsic("llvm.is.constant"):
		// Frozen poison has any bits, and is.constant asks what the compiler knows.
		delete(known, in)
	default:
		a.set(known, in, a.Evaluate(in, func(v ir.Value) V { return a.get(known, v) }))
	}
}

func (a *valueAnalysis[V]) selected(known Known[V], in *ir.Instr) V {
	condition := a.get(known, in.Operand(0))
	switch {
	case a.Equal(condition, a.Of(ir.NewBool(true))):
		return a.get(known, in.Operand(1))
	case a.Equal(condition, a.Of(ir.NewBool(false))):
		return a.get(known, in.Operand(2))
	}
	return a.Join(a.get(known, in.Operand(1)), a.get(known, in.Operand(2)))
}

// edge learns from the branch, gives the phis their values, and drops the SSA values that are dead.
func (a *valueAnalysis[V]) edge(from, to *ir.Block, out Known[V]) Known[V] {
	taken := a.taking(from, to, out)
	if taken == nil {
		return nil
	}
	in := Known[V]{}
	for v, fact := range taken {
		if a.isKept(v, to) {
			in[v] = fact
		}
	}
	for phi := range to.Phis() {
		if a.Follows(phi.Type()) {
			a.set(in, phi, a.get(taken, phi.IncomingFrom(from)))
		}
	}
	return in
}

// isKept reports whether what is known of a value is carried into a block.
func (a *valueAnalysis[V]) isKept(v ir.Value, b *ir.Block) bool {
	return a.isVariable(v) || a.live.In(b).Has(a.values.index[v])
}

// taking returns what is known once a block has branched to a successor, or nil if it cannot.
func (a *valueAnalysis[V]) taking(from, to *ir.Block, out Known[V]) Known[V] {
	end := from.Terminator()
	switch {
	case out == nil:
		return nil
	case end.IsCondBr() && end.Operand(1) != end.Operand(2):
		known := maps.Clone(out)
		if !a.suppose(known, end.Operand(0), end.Operand(1) == ir.Value(to), from, conditionDepth) {
			return nil
		}
		return known
	case end.Op == ir.OpSwitch && a.Follows(end.Operand(0).Type()):
		return a.takingCase(end, to, out)
	}
	return out
}

func (a *valueAnalysis[V]) takingCase(end *ir.Instr, to *ir.Block, out Known[V]) (taken Known[V]) {
	tested := end.Operand(0)
	var otherwise Known[V]
	if end.Operand(1) == ir.Value(to) {
		otherwise = maps.Clone(out)
	}
	for i := 2; i < len(end.Operands()); i += 2 {
		label := end.Operand(i)
		if end.Operand(i+1) == ir.Value(to) {
			known := maps.Clone(out)
			if a.narrow(known, tested, ir.IntEQ, label, end.Block()) {
				taken = a.meet(taken, known)
			}
		}
		if otherwise != nil && !a.narrow(otherwise, tested, ir.IntNE, label, end.Block()) {
			otherwise = nil
		}
	}
	return a.meet(taken, otherwise)
}

// conditionDepth is how far a condition is taken apart at its ands and ors.
const conditionDepth = 4

// suppose records that a condition is true, or false, at the end of a block. It reports whether it can be.
func (a *valueAnalysis[V]) suppose(known Known[V], condition ir.Value, truth bool, at *ir.Block, depth int) bool {
	if !a.narrow(known, condition, ir.IntEQ, ir.NewBool(truth), at) {
		return false
	}
	in, ok := condition.(*ir.Instr)
	switch {
	case !ok || depth == 0:
	case in.Op == ir.OpAnd && truth, in.Op == ir.OpOr && !truth:
		return a.suppose(known, in.Operand(0), truth, at, depth-1) && a.suppose(known, in.Operand(1), truth, at, depth-1)
	case in.Op == ir.OpICmp && in.Operand(0).Type().IsInt() && a.Follows(in.Operand(0).Type()):
		pred := in.Pred
		if !truth {
			pred = pred.Inverse()
		}
		return a.narrow(known, in.Operand(0), pred, in.Operand(1), at) && a.narrow(known, in.Operand(1), pred.Swapped(), in.Operand(0), at)
	}
	return true
}

// narrow records that "x pred y" is true at the end of a block. It reports whether it can be.
func (a *valueAnalysis[V]) narrow(known Known[V], x ir.Value, pred ir.Predicate, y ir.Value, at *ir.Block) bool {
	fact, possible := a.Assume(pred, a.get(known, x), a.get(known, y))
	if !possible || ir.IsConstant(x) {
		return possible
	}
	a.set(known, x, fact)
	if variable := a.holder(x, at); variable != nil {
		a.set(known, variable, fact)
	}
	return true
}

// holder returns the variable that v was loaded from, if that still holds it at the end of a block.
func (a *valueAnalysis[V]) holder(v ir.Value, at *ir.Block) *ir.Instr {
	load, ok := v.(*ir.Instr)
	if !ok || load.Op != ir.OpLoad || load.Block() != at {
		return nil
	}
	variable := a.memory.variableOf(load)
	for later := load.Next(); later != nil && variable != nil; later = later.Next() {
		if a.memory.overwritten(later) == variable {
			return nil
		}
	}
	return variable
}

func (a *valueAnalysis[V]) words(known Known[V]) (words []string) {
	if known == nil {
		return []string{unreached}
	}
	inTextOrder := func(v, w ir.Value) int { return a.values.index[v] - a.values.index[w] }
	for _, v := range slices.SortedFunc(maps.Keys(known), inTextOrder) {
		words = append(words, a.describe(known, v))
	}
	return words
}

// describe says what is known of a value, as in "%x = 7". A variable's contents are written as in C: "*%i = 7".
func (a *valueAnalysis[V]) describe(known Known[V], v ir.Value) string {
	name := Name(v)
	if a.isVariable(v) {
		name = "*" + name
	}
	if fact, ok := known[v]; ok {
		return name + " = " + a.Format(fact)
	}
	return name + " is unknown"
}

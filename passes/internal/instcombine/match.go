package instcombine

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
	"irlab/internal/sem/fold"
)

// A match is a rule laid over instructions.
type match struct {
	*rule
	layout *ir.Layout
	widths widths
	values map[string]ir.Value // of the variables and constants
	// instrs are those under the pattern's operations, the root first.
	instrs []*ir.Instr
	// deferred are the numbers and constant expressions of the pattern, which can be compared only
	// once every width and every constant is known.
	deferred []pair
	// symbolic is set for a proof, which folds nothing.
	symbolic bool
}

type pair struct {
	e *expr
	v ir.Value
}

// matches calls accept with each way that a rule's pattern fits an instruction, until it is accepted.
// The match is only valid during that call.
func (r *rule) matches(layout *ir.Layout, in *ir.Instr, accept func(*match) bool) bool {
	if !mayFit(r.pattern, in) {
		return false
	}
	m := &match{rule: r, layout: layout, widths: r.fixedWidths(), values: map[string]ir.Value{}}
	return m.search([]pair{{r.pattern, in}}, accept)
}

// mayFit is a quick first look, which turns most rules away. It heeds neither names nor numbers, nor
// the order of operands.
func mayFit(e *expr, v ir.Value) bool {
	in, isInstr := v.(*ir.Instr)
	switch {
	case e.kind == variable:
		return true
	case !isInstr:
		return ir.IsConstant(v) && e.isConstant()
	case e.kind != operation || !fitsOperation(e, in):
		return false
	}
	for _, arg := range e.args {
		if !slices.ContainsFunc(in.Operands(), func(operand ir.Value) bool { return mayFit(arg, operand) }) {
			return false
		}
	}
	return true
}

// search fits each pair in turn. It backtracks, since a commutative operation fits in two ways.
func (m *match) search(todo []pair, accept func(*match) bool) bool {
	if len(todo) == 0 {
		return m.existsAt(m.widths) && m.numbersAgree() && accept(m)
	}
	e, v := todo[0].e, todo[0].v
	width := m.widths[e.typ.index]
	if !v.Type().IsInt() || width != 0 && width != v.Type().Bits {
		return false
	}
	m.widths[e.typ.index] = v.Type().Bits
	if m.fit(e, v, todo[1:], accept) {
		return true
	}
	m.widths[e.typ.index] = width
	return false
}

func (m *match) fit(e *expr, v ir.Value, rest []pair, accept func(*match) bool) bool {
	c, _ := v.(*ir.Const)
	isNumber := c != nil && c.Kind == ir.ConstInt
	switch {
	case e.kind == constant && !isNumber:
		return false
	case e.kind == variable || e.kind == constant:
		if bound := m.values[e.name]; bound != nil {
			return ir.SameValue(bound, v) && m.search(rest, accept)
		}
		m.values[e.name] = v
		defer delete(m.values, e.name)
		return m.search(rest, accept)
	case isNumber && e.isConstant():
		m.deferred = append(m.deferred, pair{e, v})
		defer func() { m.deferred = m.deferred[:len(m.deferred)-1] }()
		return m.search(rest, accept)
	}
	in, ok := v.(*ir.Instr)
	if !ok || e.kind != operation || !fitsOperation(e, in) {
		return false
	}
	m.instrs = append(m.instrs, in)
	defer func() { m.instrs = m.instrs[:len(m.instrs)-1] }()
	for _, operands := range operandOrders(e, in) {
		var todo []pair
		for i, arg := range e.args {
			todo = append(todo, pair{arg, operands[i]})
		}
		if m.search(append(todo, rest...), accept) {
			return true
		}
	}
	return false
}

// fitsOperation compares all but the operands. An instruction may promise more than the pattern asks.
func fitsOperation(e *expr, in *ir.Instr) bool {
	switch {
	case in.Op != e.op || !in.Flags.Has(e.flags):
		return false
	case in.Op == ir.OpCall:
		return in.CallsIntrinsic("llvm."+e.name) && analysis.IsPureIntrinsic(in) && len(in.Args()) >= len(e.args)
	case in.Op == ir.OpICmp:
		return in.Pred == e.pred || in.Pred == e.pred.Swapped()
	}
	return true
}

// operandOrders returns the orders in which an instruction's operands can stand for a pattern's.
func operandOrders(e *expr, in *ir.Instr) [][]ir.Value {
	operands := in.Operands()
	if in.Op == ir.OpCall {
		operands = in.Args()
	}
	var orders [][]ir.Value
	if in.Op != ir.OpICmp || in.Pred == e.pred {
		orders = append(orders, operands)
	}
	isMinOrMax := in.Op == ir.OpCall && len(e.args) == 2
	if in.Op.Info().Commutative || isMinOrMax || in.Op == ir.OpICmp && in.Pred.Swapped() == e.pred {
		orders = append(orders, []ir.Value{operands[1], operands[0]})
	}
	return orders
}

func (m *match) numbersAgree() bool {
	if len(m.values) < len(m.leaves) { // a constant stands only inside constant expressions
		return false
	}
	return !slices.ContainsFunc(m.deferred, func(p pair) bool {
		want, _ := m.build(p.e)
		return want == nil || !ir.SameValue(want, p.v)
	})
}

// holds reports whether the rule's condition is known to be true.
func (m *match) holds() bool {
	if m.condition == nil {
		return true
	}
	v, _ := m.build(m.condition)
	if v == nil {
		return false
	}
	bits := analysis.BitsOf(m.layout, v)
	return bits.IsKnown() && !bits.Bits.IsZero()
}

// build returns the value of an expression, and the new instructions that compute it, which are in no
// block yet. Constants are folded. The value is nil if one of them is poison or divides by zero.
func (m *match) build(e *expr) (v ir.Value, made []*ir.Instr) {
	switch e.kind {
	case variable, constant:
		return m.values[e.name], nil
	case literal, least, greatest, widthOf:
		return m.widths.valueOf(e), nil
	}
	var operands []ir.Value
	for _, arg := range e.args {
		operand, more := m.build(arg)
		if operand == nil {
			return nil, nil
		}
		operands = append(operands, operand)
		made = append(made, more...)
	}
	t := m.widths.typeOf(e)
	if e.op.Info().Form == ir.FormCast && operands[0].Type() == t {
		return operands[0], made
	}
	in := newInstr(e, t, operands)
	if m.symbolic || !e.isConstant() {
		return in, append(made, in)
	}
	if folded := fold.Instr(m.layout, in, in.Operands()); folded != nil && !fold.IsPoison(folded) {
		return folded, nil
	}
	return nil, nil
}

// newInstr makes the instruction for an operation. The callee of an intrinsic is in no module; see declare.
func newInstr(e *expr, t *ir.Type, operands []ir.Value) *ir.Instr {
	if e.op != ir.OpCall {
		in := ir.NewInstr(e.op, t, operands...)
		in.Flags = e.flags
		in.Pred = e.pred
		return in
	}
	if e.name == "abs" || e.name == "cttz" || e.name == "ctlz" {
		operands = append(operands, ir.NewBool(false)) // no input makes the result poison
	}
	var types []*ir.Type
	for _, v := range operands {
		types = append(types, v.Type())
	}
	sig, name := intrinsic.Lookup("llvm."+e.name).Infer("llvm."+e.name, types)
	in := ir.NewInstr(ir.OpCall, t, append([]ir.Value{ir.NewFunc(name, sig)}, operands...)...)
	in.Elem = sig
	return in
}

// declare points a new call at the module's declaration of its intrinsic, which it adds if need be.
func declare(j *ir.Journal, in *ir.Instr) {
	callee := in.Callee()
	if callee == nil {
		return
	}
	if declared := j.Module().Func(callee.Name()); declared != nil {
		j.SetOperand(in, 0, declared)
	} else {
		j.AddSymbol(callee)
	}
}

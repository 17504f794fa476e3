// Package expander turns the formulas of package scev back into instructions.
package expander

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/scev"
	"irlab/internal/ir"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/surgery"
)

// An Expander makes instructions that use only values from before a loop, and that cannot trap.
// It puts them in no block, so a pass can see what a formula costs before it changes anything.
type Expander struct {
	Made []*ir.Instr // each after its operands

	layout *ir.Layout
	frozen map[ir.Value]ir.Value
}

// New returns an Expander that has made nothing yet.
func New(layout *ir.Layout) *Expander {
	return &Expander{layout: layout, frozen: map[ir.Value]ir.Value{}}
}

// Insert puts what has been made at the end of a block, with the source line of a model.
func (x *Expander) Insert(j *ir.Journal, b *ir.Block, model *ir.Instr) {
	for _, in := range x.Made {
		j.InsertBefore(surgery.Like(in, model), b.Terminator())
	}
}

// InsertBefore puts each instruction in the preheader of l or, if its operands allow, of a loop further out.
// There the outer loop's own recurrences can take it for an invariant.
func (x *Expander) InsertBefore(j *ir.Journal, l *analysis.Loop, model *ir.Instr) {
	for _, in := range x.Made {
		outermost := l
		for outer := l.Parent; outer != nil && outer.Preheader() != nil && !slices.ContainsFunc(in.Operands(), outer.Defines); outer = outer.Parent {
			outermost = outer
		}
		j.InsertBefore(surgery.Like(in, model), outermost.Preheader().Terminator())
	}
}

// Name gives v a name, if it is one of the new instructions and has none. It returns v.
func (x *Expander) Name(v ir.Value, name string) ir.Value {
	if in, ok := v.(*ir.Instr); ok && in.Name() == "" && slices.Contains(x.Made, in) {
		in.WithName(name)
	}
	return v
}

// emit returns an instruction, or a simpler value that is equal to it.
func (x *Expander) emit(in *ir.Instr) ir.Value {
	if v, _ := fold.Simplify(x.layout, in); v != nil {
		return v
	}
	x.Made = append(x.Made, in)
	return in
}

// Binary returns "a op b", with no flags.
func (x *Expander) Binary(op ir.Opcode, a, b ir.Value) ir.Value {
	return x.emit(ir.NewInstr(op, a.Type(), a, b))
}

// Compare returns "icmp pred a, b".
func (x *Expander) Compare(pred ir.Predicate, a, b ir.Value) ir.Value {
	test := ir.NewInstr(ir.OpICmp, ir.I1, a, b)
	test.Pred = pred
	return x.emit(test)
}

// Freeze returns v, frozen if it may be undef or poison.
func (x *Expander) Freeze(v ir.Value) ir.Value {
	if surgery.IsWellDefined(v) {
		return v
	}
	if x.frozen[v] == nil {
		frozen := ir.NewInstr(ir.OpFreeze, v.Type(), v)
		if local, ok := v.(ir.Local); ok {
			frozen.WithName(surgery.Suffixed(local, "frozen"))
		}
		x.Made = append(x.Made, frozen)
		x.frozen[v] = frozen
	}
	return x.frozen[v]
}

func (x *Expander) resize(v ir.Value, t *ir.Type, extension ir.Opcode) ir.Value {
	switch {
	case v.Type().Bits < t.Bits:
		return x.emit(ir.NewInstr(extension, t, v))
	case v.Type().Bits > t.Bits:
		return x.emit(ir.NewInstr(ir.OpTrunc, t, v))
	}
	return v
}

// Widen returns an unsigned number as a t.
func (x *Expander) Widen(v ir.Value, t *ir.Type) ir.Value { return x.resize(v, t, ir.OpZExt) }

// polynomial computes p as a t. Each use of undef may see other bits, so a factor that multiplying
// out has repeated is frozen.
func (x *Expander) polynomial(p scev.Polynomial, t *ir.Type) ir.Value {
	seen := map[ir.Value]bool{}
	for _, term := range p {
		for _, v := range term.Factors {
			if seen[v] {
				x.Freeze(v)
			}
			seen[v] = true
		}
	}
	var sum ir.Value = ir.Zero(t)
	for _, term := range p {
		var product ir.Value = ir.NewInt(t, 1)
		for _, v := range term.Factors {
			if x.frozen[v] != nil {
				v = x.frozen[v]
			}
			product = x.Binary(ir.OpMul, product, x.resize(v, t, ir.OpSExt))
		}
		sum = x.Binary(ir.OpAdd, sum, x.Binary(ir.OpMul, product, ir.NewInt(t, term.Coefficient)))
	}
	return sum
}

// freezeSteps is for code that uses a step more or less often than the loop did. Added up over the
// trips, an undef could differ on each; and 0 times poison is poison, where the loop added nothing.
func (x *Expander) freezeSteps(r *scev.Recurrence) {
	for _, term := range slices.Concat(r.Step, r.Growth) {
		for _, v := range term.Factors {
			x.Freeze(v)
		}
	}
}

// Advance returns v + by. For a pointer that is so many bytes on, without inbounds.
func Advance(v, by ir.Value) *ir.Instr {
	if !v.Type().IsPtr() {
		return ir.NewInstr(ir.OpAdd, v.Type(), v, by)
	}
	gep := ir.NewInstr(ir.OpGEP, v.Type(), v, by)
	gep.Elem = ir.I8
	return gep
}

func (x *Expander) onBase(r *scev.Recurrence, offset ir.Value) ir.Value {
	if r.Base == nil {
		return offset
	}
	return x.emit(Advance(r.Base, offset))
}

// StartAndStep returns what an affine recurrence is on the first trip, and what each trip adds.
func (x *Expander) StartAndStep(r *scev.Recurrence) (start, step ir.Value) {
	x.freezeSteps(r)
	return x.onBase(r, x.polynomial(r.Start, r.Type)), x.polynomial(r.Step, r.Type)
}

// OnTrip returns the value of a recurrence on trip k, which is unsigned and of any width.
func (x *Expander) OnTrip(r *scev.Recurrence, k ir.Value) ir.Value {
	x.freezeSteps(r)
	t := r.Type
	if r.IsInvariant() {
		return x.onBase(r, x.polynomial(r.Start, t))
	}
	if n, ok := k.(*ir.Const); ok && n.Kind == ir.ConstInt && r.IsAffine() {
		steps := r.Step.Times(scev.Polynomial{{Coefficient: int64(n.Lo)}})
		return x.onBase(r, x.polynomial(r.Start.Plus(steps), t))
	}
	sum := x.polynomial(r.Start, t)
	trips := x.resize(k, t, ir.OpZExt)
	if len(r.Step) > 0 {
		sum = x.Binary(ir.OpAdd, x.Binary(ir.OpMul, trips, x.polynomial(r.Step, t)), sum)
	}
	if len(r.Growth) > 0 {
		// k(k-1) could overflow before it is halved, so halve the even one of the two first.
		// That half is k>>1 either way, and the odd one is (k-1)|1.
		half := x.resize(x.Binary(ir.OpLShr, k, ir.NewInt(k.Type(), 1)), t, ir.OpZExt)
		odd := x.Binary(ir.OpOr, x.Binary(ir.OpAdd, trips, ir.NewInt(t, -1)), ir.NewInt(t, 1))
		pairs := x.Binary(ir.OpMul, half, odd)
		sum = x.Binary(ir.OpAdd, sum, x.Binary(ir.OpMul, pairs, x.polynomial(r.Growth, t)))
	}
	return x.onBase(r, sum)
}

// Count returns how many trips pass an exit's test before one fails it, as an unsigned number.
// It may be poison if the test itself would be.
func (x *Expander) Count(exit *scev.Exit) ir.Value {
	t := exit.Variable.Type
	first := x.polynomial(exit.Variable.Start, t)
	bound := x.polynomial(exit.Bound.Start, t)
	one := ir.NewInt(t, 1)

	low, high := first, bound
	stride := exit.Stride
	if stride < 0 {
		low, high = bound, first
		stride = -stride
	}
	count := x.Binary(ir.OpSub, high, low)
	if exit.Pred == ir.IntNE {
		return count
	}
	// The first value passes, and then one more for each whole stride up to the last that may.
	if stride != 1 || !exit.IsStrict() {
		if exit.IsStrict() {
			count = x.Binary(ir.OpSub, count, one)
		}
		count = x.Binary(ir.OpAdd, x.Binary(ir.OpUDiv, count, ir.NewInt(t, stride)), one)
	}
	// Unless the first value fails already.
	return x.emit(ir.NewInstr(ir.OpSelect, t, x.Compare(exit.Pred, first, bound), count, ir.Zero(t)))
}

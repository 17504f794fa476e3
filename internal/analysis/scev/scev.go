// Package scev is scalar evolution: it says what a value of a loop is on trip k, for any k.
//
// A basic induction variable is a phi that each trip changes by the same amount. A derived one is
// computed from those by adding, and by multiplying with invariants (Aho, Lam, Sethi and Ullman,
// "Compilers", section 9.8). Both are written as chains of recurrences (Bachmann, Wang and Zima, "Chains
// of recurrences", 1994): {0, +, 4} starts at 0 and grows by 4, and {0, +, 1, +, 2} grows by 1, 3, 5 and so on.
package scev

import (
	"cmp"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/pointer"
)

// A Recurrence is {Start, +, Step, +, Growth}. On trip k, counted from 0, it is
// Start + k*Step + k(k-1)/2*Growth, unless it is poison.
type Recurrence struct {
	// Base is nil for an integer. A pointer is that many bytes past Base.
	Base                ir.Value
	Start, Step, Growth Polynomial
	// Type is that of the arithmetic, which for a pointer is an integer as wide as an index.
	Type *ir.Type
	// Exact says that nothing has wrapped round: read as signed, the value is that very number.
	Exact bool
	// Basis is a phi of the header that the value is computed from, or nil for an invariant.
	Basis *ir.Instr
}

// IsInvariant reports whether r is the same on every trip.
func (r *Recurrence) IsInvariant() bool { return len(r.Step) == 0 && len(r.Growth) == 0 }

// IsAffine reports whether every trip changes r by the same amount.
func (r *Recurrence) IsAffine() bool { return len(r.Step) > 0 && len(r.Growth) == 0 }

// FormatStart writes the value of the first trip.
func (r *Recurrence) FormatStart() string {
	switch {
	case r.Base == nil:
		return r.Start.Format(r.Type)
	case len(r.Start) == 0:
		return asm.Operand(r.Base)
	}
	return Polynomial{{1, []ir.Value{r.Base}}}.Plus(r.Start).Format(r.Type)
}

// String writes r as LLVM does.
func (r *Recurrence) String() string {
	text := "{" + r.FormatStart() + ", +, " + r.Step.Format(r.Type)
	if len(r.Growth) > 0 {
		text += ", +, " + r.Growth.Format(r.Type)
	}
	return text + "}"
}

// plus returns r + s, with the type of r. It is nil if either is.
func (r *Recurrence) plus(s *Recurrence) *Recurrence {
	if r == nil || s == nil {
		return nil
	}
	return &Recurrence{
		Base: r.Base, Type: r.Type, Exact: r.Exact && s.Exact, Basis: cmp.Or(r.Basis, s.Basis),
		Start: r.Start.Plus(s.Start), Step: r.Step.Plus(s.Step), Growth: r.Growth.Plus(s.Growth),
	}
}

// times returns r * s, or nil unless one of them is invariant.
func (r *Recurrence) times(s *Recurrence) *Recurrence {
	switch {
	case r == nil || s == nil:
		return nil
	case r.IsInvariant():
		r, s = s, r
	case !s.IsInvariant():
		return nil
	}
	product := r.scaled(s.Start)
	product.Exact = r.Exact && s.Exact
	return product
}

func (r *Recurrence) scaled(by Polynomial) *Recurrence {
	if r == nil {
		return nil
	}
	return &Recurrence{
		Type: r.Type, Exact: r.Exact, Basis: r.Basis,
		Start: r.Start.Times(by), Step: r.Step.Times(by), Growth: r.Growth.Times(by),
	}
}

// resized returns r sign-extended or truncated to t. One that may have wrapped cannot be extended.
func (r *Recurrence) resized(t *ir.Type) *Recurrence {
	if r == nil || t.Bits > r.Type.Bits && !r.Exact {
		return nil
	}
	resized := *r
	resized.Type = t
	resized.Exact = r.Exact && t.Bits >= r.Type.Bits
	return &resized
}

// An Evolution has the recurrences of one loop. It remembers them, so an edit of the loop outdates it.
type Evolution struct {
	Loop *analysis.Loop

	layout *ir.Layout
	known  map[*ir.Instr]*Recurrence
	depth  int
}

// New returns the evolution of a loop in a function that verifies.
func New(l *analysis.Loop) *Evolution {
	return &Evolution{Loop: l, layout: l.Header.Func().Module().Layout(), known: map[*ir.Instr]*Recurrence{}}
}

// deepest is how long a chain of instructions one question follows.
const deepest = 100

// Of returns the recurrence of a value that the loop uses or makes, or nil if it has none.
func (e *Evolution) Of(v ir.Value) *Recurrence {
	t := e.arithmeticType(v)
	switch {
	case t == nil:
		return nil
	case !e.Loop.Defines(v) && v.Type().IsPtr():
		return &Recurrence{Base: v, Type: t}
	case !e.Loop.Defines(v):
		return &Recurrence{Start: polynomialOf(v), Type: t, Exact: true}
	}
	in := v.(*ir.Instr)
	if r, seen := e.known[in]; seen || e.depth == deepest {
		return r
	}
	e.known[in] = nil // what needs its own recurrence in order to find it has none
	e.depth++
	r := e.find(in)
	e.depth--
	if r != nil && r.Start.isSmall() && r.Step.isSmall() && r.Growth.isSmall() {
		e.known[in] = r
	}
	return e.known[in]
}

func (e *Evolution) arithmeticType(v ir.Value) *ir.Type {
	t := v.Type()
	if t.IsPtr() {
		t = ir.Int(e.layout.IndexBits(t))
	}
	if !t.IsInt() || t.Bits < 2 || t.Bits > 64 {
		return nil
	}
	return t
}

func (e *Evolution) find(in *ir.Instr) *Recurrence {
	switch in.Op {
	case ir.OpPhi:
		return e.ofPhi(in)
	case ir.OpGEP:
		return e.Of(in.Operand(0)).plus(e.offset(in))
	case ir.OpTrunc, ir.OpSExt:
		return e.Of(in.Operand(0)).resized(in.Type())
	case ir.OpZExt:
		r := e.Of(in.Operand(0)).resized(in.Type())
		if r != nil && (in.Flags.Has(ir.FlagNNeg) || !analysis.BitsOf(e.layout, in.Operand(0)).MayBeSet().IsNegative()) {
			return r
		}
		return nil
	}
	r := e.ofArithmetic(in)
	if r != nil && !cannotWrap(in) {
		r.Exact = false
	}
	return r
}

func cannotWrap(in *ir.Instr) bool { return in.Flags&(ir.FlagNSW|ir.FlagDisjoint) != 0 }

func (e *Evolution) ofArithmetic(in *ir.Instr) *Recurrence {
	switch {
	case in.Op == ir.OpAdd, in.Op == ir.OpOr && in.Flags.Has(ir.FlagDisjoint):
		return e.Of(in.Operand(0)).plus(e.Of(in.Operand(1)))
	case in.Op == ir.OpSub:
		return e.Of(in.Operand(0)).plus(e.Of(in.Operand(1)).scaled(constant(-1)))
	case in.Op == ir.OpMul:
		return e.Of(in.Operand(0)).times(e.Of(in.Operand(1)))
	case in.Op == ir.OpShl:
		if n, ok := ir.IntValue(in.Operand(1)); ok && n >= 0 && n < int64(in.Type().Bits) {
			return e.Of(in.Operand(0)).scaled(constant(1 << n))
		}
	}
	return nil
}

// offset returns the bytes that a getelementptr adds.
func (e *Evolution) offset(gep *ir.Instr) *Recurrence {
	if pointer.IsScalable(gep.Elem) {
		return nil
	}
	t := e.arithmeticType(gep)
	bytes, indices := e.layout.GEPOffset(gep)
	sum := &Recurrence{Start: constant(bytes), Type: t}
	for _, each := range indices {
		sum = sum.plus(e.Of(each.Index).resized(t).scaled(constant(each.Scale)))
	}
	return sum
}

// ofPhi recognises "phi = start, then phi + step". If the step is {a, +, b}, the phi is {start, +, a, +, b}.
func (e *Evolution) ofPhi(phi *ir.Instr) *Recurrence {
	if phi.Block() != e.Loop.Header {
		return nil
	}
	first, next := e.Loop.StartAndNext(phi)
	if first == nil || next == nil || e.Loop.Defines(first) {
		return nil
	}
	const longestStep = 6
	start := e.Of(first)
	step := e.increase(next, phi, longestStep)
	if step == nil || len(step.Growth) > 0 {
		return nil
	}
	return &Recurrence{
		Base: start.Base, Type: start.Type, Exact: start.Exact && step.Exact, Basis: cmp.Or(step.Basis, phi),
		Start: start.Start, Step: step.Start, Growth: step.Step,
	}
}

// increase returns v - phi, if v is made by adding recurrences to the phi; and otherwise nil.
func (e *Evolution) increase(v ir.Value, phi *ir.Instr, depth int) *Recurrence {
	if v == ir.Value(phi) {
		return &Recurrence{Type: e.arithmeticType(phi), Exact: true}
	}
	if !e.Loop.Defines(v) || depth == 0 {
		return nil
	}
	in := v.(*ir.Instr)
	if in.Op != ir.OpAdd && in.Op != ir.OpSub && in.Op != ir.OpGEP {
		return nil
	}
	// Find the operand that leads back to the phi. The other is what this instruction adds.
	var sum *Recurrence
	sofar := e.increase(in.Operand(0), phi, depth-1)
	switch {
	case sofar != nil && in.Op == ir.OpGEP:
		sum = sofar.plus(e.offset(in))
	case sofar != nil && in.Op == ir.OpSub:
		sum = sofar.plus(e.Of(in.Operand(1)).scaled(constant(-1)))
	case sofar != nil:
		sum = sofar.plus(e.Of(in.Operand(1)))
	case in.Op == ir.OpAdd:
		sofar = e.increase(in.Operand(1), phi, depth-1)
		if sofar != nil {
			sum = sofar.plus(e.Of(in.Operand(0)))
		}
	}
	if sum != nil && !cannotWrap(in) {
		sum.Exact = false
	}
	return sum
}

// Variables returns the instructions of the loop's own blocks that have a recurrence and are not
// invariant, in the order of a trip.
func (e *Evolution) Variables() []*ir.Instr {
	var found []*ir.Instr
	for _, b := range e.Loop.OwnBlocks() {
		for in := range b.Instrs() {
			if r := e.Of(in); r != nil && !r.IsInvariant() {
				found = append(found, in)
			}
		}
	}
	return found
}

package analysis

import (
	"math/big"

	"irlab/internal/ir"
)

// A Fact is what taking one edge says about a value: that it equals a constant.
type Fact struct {
	Value ir.Value
	Is    *ir.Const
}

// EdgeFacts returns what is known once a block has branched to one of its successors.
func EdgeFacts(from, to *ir.Block) []Fact {
	end := from.Terminator()
	operands := end.Operands()
	var facts []Fact
	switch {
	case end.IsCondBr() && operands[1] != operands[2]:
		facts = append(facts, Fact{operands[0], ir.NewBool(operands[1] == ir.Value(to))})
	case end.Op == ir.OpSwitch && operands[1] != ir.Value(to):
		for i := 2; i < len(operands); i += 2 {
			if c := intConst(operands[i]); c != nil && operands[i+1] == ir.Value(to) {
				facts = append(facts, Fact{operands[0], c})
			}
		}
		if len(facts) > 1 { // several cases lead there
			return nil
		}
	}
	const mostFacts = 16
	for i := 0; i < len(facts) && len(facts) < mostFacts; i++ {
		facts = append(facts, facts[i].consequences()...)
	}
	return facts
}

// consequences returns what a fact about a condition says of that condition's operands.
func (f Fact) consequences() []Fact {
	in, ok := f.Value.(*ir.Instr)
	if !ok || in.Type() != ir.I1 {
		return nil
	}
	holds := !f.Is.IsZero()
	switch {
	case in.Op == ir.OpAnd && holds, in.Op == ir.OpOr && !holds:
		return []Fact{{in.Operand(0), f.Is}, {in.Operand(1), f.Is}}
	case in.Op == ir.OpSelect && holds && ir.SameValue(in.Operand(2), ir.NewBool(false)): // a && b
		return []Fact{{in.Operand(0), f.Is}, {in.Operand(1), f.Is}}
	case in.Op == ir.OpSelect && !holds && ir.SameValue(in.Operand(1), ir.NewBool(true)): // a || b
		return []Fact{{in.Operand(0), f.Is}, {in.Operand(2), f.Is}}
	case in.Op == ir.OpICmp && (in.Pred == ir.IntEQ && holds || in.Pred == ir.IntNE && !holds):
		// Not for pointers: two that compare equal may still belong to different objects.
		if c := intConst(in.Operand(1)); c != nil {
			return []Fact{{in.Operand(0), c}}
		}
	}
	return nil
}

// Decides returns the result of "icmp pred x, y" if the fact settles it, and otherwise nil.
func (f Fact) Decides(pred ir.Predicate, x, y ir.Value) *ir.Const {
	known := asOp(f.Value, ir.OpICmp)
	if known == nil || known.Type() != ir.I1 {
		return nil
	}
	given := known.Pred
	if f.Is.IsZero() {
		given = given.Inverse()
	}
	a, b := known.Operand(0), known.Operand(1)
	if !ir.SameValue(a, x) {
		a, b = b, a
		given = given.Swapped()
	}
	switch {
	case !ir.SameValue(a, x):
		return nil
	case implies(given, b, pred, y):
		return ir.NewBool(true)
	case implies(given, b, pred.Inverse(), y):
		return ir.NewBool(false)
	}
	return nil
}

// implies reports whether, for every x, "x p a" means that "x q b".
func implies(p ir.Predicate, a ir.Value, q ir.Predicate, b ir.Value) bool {
	isEquality := func(p ir.Predicate) bool { return p == ir.IntEQ || p == ir.IntNE }
	if !isEquality(p) && !isEquality(q) && p.IsSigned() != q.IsSigned() {
		return false
	}
	if ir.SameValue(a, b) {
		return orderings(p)&^orderings(q) == 0
	}
	c, d := intConst(a), intConst(b)
	if c == nil || d == nil {
		return false
	}
	// Both tests change their answers only at their constants, so it is enough to try the numbers around those.
	signed := p.IsSigned() || q.IsSigned()
	m, n := read(c, signed), read(d, signed)
	for _, near := range []*big.Int{m, n} {
		for step := int64(-1); step <= 1; step++ {
			x := new(big.Int).Add(near, big.NewInt(step))
			if orderings(p)&ordering(x, m) != 0 && orderings(q)&ordering(x, n) == 0 {
				return false
			}
		}
	}
	return true
}

// The three ways in which two numbers can be ordered, as bits of a set.
const (
	less = 1 << iota
	equal
	greater
)

func ordering(x, y *big.Int) int { return less << (x.Cmp(y) + 1) }

// orderings returns those in which a predicate holds.
func orderings(p ir.Predicate) int {
	switch p {
	case ir.IntEQ:
		return equal
	case ir.IntSLT, ir.IntULT:
		return less
	case ir.IntSGT, ir.IntUGT:
		return greater
	}
	return (less | equal | greater) &^ orderings(p.Inverse())
}

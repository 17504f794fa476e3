package smt

import "math/big"

// This file has the bitwise operations, which on one bit are those of logic, and the comparisons.

// Not flips every bit.
func (b *Builder) Not(x *Term) *Term {
	switch x.op {
	case opNot:
		return x.args[0]
	case opSum:
		return b.Sub(b.Int(x.width, -1), x)
	}
	return b.node(opNot, x.width, x)
}

func opposite(x, y *Term) bool {
	return x.op == opNot && x.args[0] == y || y.op == opNot && y.args[0] == x
}

// ordered puts the operands of a commutative operation in their one order, with a constant last.
func ordered(x, y *Term) (first, second *Term) {
	if x.width != y.width {
		panic("smt: the operands differ in width")
	}
	if x.op == opConst || y.op != opConst && y.id < x.id {
		return y, x
	}
	return x, y
}

// impliedDepth is how far into a conjunction And looks for its other operand.
const impliedDepth = 3

// implies reports whether every bit that is set in x is plainly set in y.
func implies(x, y *Term, depth int) bool {
	return x == y || depth > 0 && x.op == opAnd && (implies(x.args[0], y, depth-1) || implies(x.args[1], y, depth-1))
}

// excludes reports whether x and y plainly have no set bit in common.
func excludes(x, y *Term, depth int) bool {
	return opposite(x, y) || depth > 0 && x.op == opAnd && (excludes(x.args[0], y, depth-1) || excludes(x.args[1], y, depth-1))
}

// And returns the bits that are set in both.
func (b *Builder) And(x, y *Term) *Term {
	x, y = ordered(x, y)
	switch {
	case y.IsOnes(), implies(x, y, impliedDepth):
		return x
	case y.IsZero(), implies(y, x, impliedDepth):
		return y
	case excludes(x, y, impliedDepth), excludes(y, x, impliedDepth):
		return b.Uint(x.width, 0)
	case y.op == opConst && x.width <= 64 && y.zeros&^x.zeros == 0:
		return x // the mask clears only bits that are clear
	case y.op == opConst && x.op == opAnd && x.args[1].op == opConst:
		return b.And(x.args[0], b.And(x.args[1], y))
	}
	if joined := b.rejoined(x, y); joined != nil {
		return joined
	}
	return b.node(opAnd, x.width, x, y)
}

// rejoined simplifies ¬(p ∧ c) ∧ ¬(p ∧ ¬c) to ¬p, which is how the two arms of a branch meet again.
func (b *Builder) rejoined(x, y *Term) *Term {
	if x.op != opNot || y.op != opNot || x.args[0].op != opAnd || y.args[0].op != opAnd {
		return nil
	}
	left, right := x.args[0].args, y.args[0].args
	for i := range 2 {
		for j := range 2 {
			if left[i] == right[j] && opposite(left[1-i], right[1-j]) {
				return b.Not(left[i])
			}
		}
	}
	return nil
}

// Or returns the bits that are set in either.
func (b *Builder) Or(x, y *Term) *Term {
	x, y = ordered(x, y)
	switch {
	case x == y, y.IsZero():
		return x
	case y.IsOnes():
		return y
	case x.width == 1:
		return b.Not(b.And(b.Not(x), b.Not(y)))
	case opposite(x, y):
		return b.Int(x.width, -1)
	case y.op == opConst && x.op == opOr && x.args[1].op == opConst:
		return b.Or(x.args[0], b.Or(x.args[1], y))
	}
	return b.node(opOr, x.width, x, y)
}

// Xor returns the bits in which x and y differ.
func (b *Builder) Xor(x, y *Term) *Term {
	x, y = ordered(x, y)
	switch {
	case x == y:
		return b.Uint(x.width, 0)
	case y.IsZero():
		return x
	case y.IsOnes():
		return b.Not(x)
	case x.op == opNot:
		return b.Not(b.Xor(x.args[0], y))
	case y.op == opNot:
		return b.Not(b.Xor(x, y.args[0]))
	}
	for i := range 2 {
		if x.op == opXor && x.args[i] == y {
			return x.args[1-i]
		}
		if y.op == opXor && y.args[i] == x {
			return y.args[1-i]
		}
	}
	return b.node(opXor, x.width, x, y)
}

// All returns the condition that each of some conditions holds.
func (b *Builder) All(conditions ...*Term) *Term {
	all := b.True
	for _, c := range conditions {
		all = b.And(all, c)
	}
	return all
}

// Any returns the condition that at least one of some conditions holds.
func (b *Builder) Any(conditions ...*Term) *Term {
	some := b.False
	for _, c := range conditions {
		some = b.Or(some, c)
	}
	return some
}

// Given returns the condition that a goal and a premise both hold. A solver starts from the goal.
func (b *Builder) Given(premise, goal *Term) *Term {
	both := b.And(premise, goal)
	if both.op != opAnd || goal.op == opConst || premise.op == opConst {
		return both
	}
	return b.intern(Term{op: opAnd, width: 1, low: 1, args: []*Term{premise, goal}})
}

// Implies returns the condition that y holds if x does.
func (b *Builder) Implies(x, y *Term) *Term { return b.Or(b.Not(x), y) }

// Ite returns x if a condition holds, and otherwise y.
func (b *Builder) Ite(c, x, y *Term) *Term {
	if c.width != 1 || x.width != y.width {
		panic("smt: the operands of an if-then-else have the wrong widths")
	}
	switch {
	case x == y, c == b.True:
		return x
	case c == b.False:
		return y
	case c.op == opNot:
		return b.Ite(c.args[0], y, x)
	case x.op == opIte && x.args[0] == c:
		return b.Ite(c, x.args[1], y)
	case y.op == opIte && y.args[0] == c:
		return b.Ite(c, x, y.args[2])
	case x == b.True, x == c:
		return b.Or(c, y)
	case x == b.False:
		return b.And(b.Not(c), y)
	case y == b.True:
		return b.Or(b.Not(c), x)
	case y == b.False, y == c:
		return b.And(c, x)
	case c.op == opEq && (c.args[0] == x && c.args[1] == y || c.args[0] == y && c.args[1] == x):
		return y
	}
	return b.node(opIte, x.width, c, x, y)
}

// hasConstantArm reports whether t is an if-then-else into which an operation with a constant is worth moving.
func hasConstantArm(t *Term) bool {
	return t.op == opIte && (t.args[1].op == opConst || t.args[2].op == opConst)
}

// Eq returns the condition that x and y are equal.
func (b *Builder) Eq(x, y *Term) *Term {
	x, y = ordered(x, y)
	switch {
	case x == y:
		return b.True
	case x.op == opConst, x.zeros&y.ones != 0, x.ones&y.zeros != 0:
		return b.False
	case x.width == 1:
		return b.Not(b.Xor(x, y))
	}
	return b.remember(request{op: opEq, x: x, y: y}, func() *Term { return b.equality(x, y) })
}

func (b *Builder) equality(x, y *Term) *Term {
	isConst := y.op == opConst
	switch {
	case x.op == opSum, y.op == opSum, x.op == opNot, y.op == opNot:
		left, right := b.balanced(x, y)
		if left.op != opSum && right.op != opSum {
			return b.Eq(left, right)
		}
		left, right = ordered(left, right)
		return b.node(opEq, 1, left, right)
	case isConst && x.op == opIte:
		return b.Ite(x.args[0], b.Eq(x.args[1], y), b.Eq(x.args[2], y))
	case x.op == opIte && y.op == opIte && x.args[0] == y.args[0]:
		return b.Ite(x.args[0], b.Eq(x.args[1], y.args[1]), b.Eq(x.args[2], y.args[2]))
	case x.op == opConcat && (isConst || y.op == opConcat && y.args[1].width == x.args[1].width):
		high, low := x.args[0], x.args[1]
		return b.And(b.Eq(high, b.Extract(y, low.width, high.width)), b.Eq(low, b.Extract(y, 0, low.width)))
	case x.op == opSExt && y.op == opSExt && x.args[0].width == y.args[0].width:
		return b.Eq(x.args[0], y.args[0])
	case x.op == opSExt && isConst:
		narrow := b.Extract(y, 0, x.args[0].width)
		return b.And(b.Bool(b.SExt(narrow, y.width) == y), b.Eq(x.args[0], narrow))
	case x.op == opXor && (y.IsZero() || isConst && x.args[1].op == opConst):
		return b.Eq(x.args[0], b.Xor(x.args[1], y))
	}
	return b.node(opEq, 1, x, y)
}

// Ne returns the condition that x and y differ.
func (b *Builder) Ne(x, y *Term) *Term { return b.Not(b.Eq(x, y)) }

// IsNonZero returns the condition that some bit of x is set.
func (b *Builder) IsNonZero(x *Term) *Term { return b.Ne(x, b.Uint(x.width, 0)) }

// Ult returns the condition that x is less than y, without sign.
func (b *Builder) Ult(x, y *Term) *Term {
	switch {
	case x.width != y.width:
		panic("smt: the operands differ in width")
	case x == y, y.IsZero(), x.IsOnes():
		return b.False
	case x.width == 1:
		return b.And(b.Not(x), y)
	case x.width <= 64 && ^x.zeros&mask(x.width) < y.ones:
		return b.True
	case x.width <= 64 && x.ones >= ^y.zeros&mask(x.width):
		return b.False
	case x.IsZero(), y.IsOnes():
		return b.Ne(x, y)
	case y.op == opConst && y.value.Cmp(one) == 0:
		return b.Not(b.IsNonZero(x))
	case x.op == opConst && y.op != opConst:
		// c < y is written as ¬(y < c+1), so that the two spellings are one term.
		return b.Not(b.Ult(y, b.Const(x.width, new(big.Int).Add(x.value, one))))
	case y.op == opConst && hasConstantArm(x):
		return b.remember(request{op: opUlt, x: x, y: y}, func() *Term {
			return b.Ite(x.args[0], b.Ult(x.args[1], y), b.Ult(x.args[2], y))
		})
	case x.op == opConcat && y.op == opConcat && x.args[0] == y.args[0]:
		return b.Ult(x.args[1], y.args[1])
	}
	return b.node(opUlt, 1, x, y)
}

// Ule returns the condition that x is at most y, without sign.
func (b *Builder) Ule(x, y *Term) *Term { return b.Not(b.Ult(y, x)) }

// Slt returns the condition that x is less than y, with sign.
func (b *Builder) Slt(x, y *Term) *Term {
	sign := x.width - 1
	switch {
	case x.width != y.width:
		panic("smt: the operands differ in width")
	case x == y:
		return b.False
	case y.IsZero():
		return b.Extract(x, sign, 1)
	case x.width == 1:
		return b.And(x, b.Not(y))
	case x.op == opConst && y.op != opConst:
		if x.value.Cmp(allOnes(sign)) == 0 {
			return b.False
		}
		return b.Not(b.Slt(y, b.Const(x.width, new(big.Int).Add(x.value, one))))
	case (x.zeros&y.zeros)>>sign != 0:
		return b.Ult(x, y)
	case x.op == opSExt && y.op == opSExt && x.args[0].width == y.args[0].width:
		return b.Slt(x.args[0], y.args[0])
	}
	return b.node(opSlt, 1, x, y)
}

// Telling returns a simple condition that holds if x does, and does not if y does. The two must
// exclude each other. For the two arms of a branch it is the condition of that branch.
func Telling(x, y *Term) *Term {
	var find func(part *Term, depth int) *Term
	find = func(part *Term, depth int) *Term {
		if excludes(y, part, 2*impliedDepth) {
			return part
		}
		if depth == 0 || part.op != opAnd {
			return nil
		}
		if found := find(part.args[1], depth-1); found != nil {
			return found
		}
		return find(part.args[0], depth-1)
	}
	if found := find(x, impliedDepth); found != nil {
		return found
	}
	return x
}

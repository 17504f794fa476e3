package smt

import (
	"cmp"
	"math/big"
	"slices"
)

// Sums and products are kept as polynomials, with their parts in a fixed order. So x+y-x is y, and
// (a+b)*c is the same term as c*b+a*c, which a SAT solver could not show at 32 bits.

// Past these sizes a sum or a product is left as a part of the next, so that terms stay small.
const (
	mostAddends     = 16
	mostFactors     = 8
	mostDistributed = 9
)

// A linear is constant + Σ coefficient·term.
type linear struct {
	constant *big.Int
	addends  []addend
}

type addend struct {
	coefficient *big.Int
	term        *Term
}

// plus returns l + scale·t.
func (l linear) plus(scale *big.Int, t *Term) linear {
	times := func(n *big.Int) *big.Int { return new(big.Int).Mul(scale, n) }
	switch {
	case t.op == opConst:
		l.constant = new(big.Int).Add(l.constant, times(t.value))
	case t.op == opNot: // ¬x is -x-1
		l.constant = new(big.Int).Sub(l.constant, scale)
		return l.plus(new(big.Int).Neg(scale), t.args[0])
	case t.op == opSum && len(t.args) <= mostAddends:
		l.constant = new(big.Int).Add(l.constant, times(t.value))
		for i, arg := range t.args {
			l.addends = append(l.addends, addend{times(t.coefficients[i]), arg})
		}
	default:
		l.addends = append(l.addends, addend{scale, t})
	}
	return l
}

func linearOf(t *Term) linear { return linear{constant: zero}.plus(one, t) }

// collected returns l with each term once, in order, and none with a coefficient of zero.
func (l linear) collected(width int) linear {
	slices.SortStableFunc(l.addends, func(x, y addend) int { return cmp.Compare(x.term.id, y.term.id) })
	result := linear{constant: wrap(l.constant, width)}
	for i := 0; i < len(l.addends); {
		term := l.addends[i].term
		total := new(big.Int)
		for ; i < len(l.addends) && l.addends[i].term == term; i++ {
			total.Add(total, l.addends[i].coefficient)
		}
		total = wrap(total, width)
		if total.Sign() != 0 {
			result.addends = append(result.addends, addend{total, term})
		}
	}
	return result
}

func (b *Builder) sum(width int, l linear) *Term {
	l = l.collected(width)
	if width == 1 {
		parity := b.Const(1, l.constant)
		for _, a := range l.addends {
			parity = b.Xor(parity, a.term)
		}
		return parity
	}
	if len(l.addends) == 0 {
		return b.Const(width, l.constant)
	}
	if only := l.addends[0]; len(l.addends) == 1 {
		switch {
		case l.constant.Sign() == 0 && only.coefficient.Cmp(one) == 0:
			return only.term
		case l.constant.Cmp(allOnes(width)) == 0 && only.coefficient.Cmp(l.constant) == 0:
			return b.node(opNot, width, only.term)
		}
	}
	t := Term{op: opSum, width: width, value: l.constant}
	for _, a := range l.addends {
		t.args = append(t.args, a.term)
		t.coefficients = append(t.coefficients, a.coefficient)
	}
	return b.intern(t)
}

var minusOne = big.NewInt(-1)

// Add returns x + y.
func (b *Builder) Add(x, y *Term) *Term {
	x, y = ordered(x, y)
	return b.sum(x.width, linearOf(x).plus(one, y))
}

// Sub returns x - y.
func (b *Builder) Sub(x, y *Term) *Term {
	if x.width != y.width {
		panic("smt: the operands differ in width")
	}
	return b.sum(x.width, linearOf(x).plus(minusOne, y))
}

// Distance returns to - from. Where both depend on one condition it subtracts in each branch, so that their common parts cancel.
func (b *Builder) Distance(from, to *Term) *Term {
	choosesAlike := func(a addend) bool { return a.term.op == opIte && a.term.args[0] == from.args[0] }
	if from.op != opIte || !slices.ContainsFunc(linearOf(to).addends, choosesAlike) {
		return b.Sub(to, from)
	}
	return b.remember(request{op: opIte, x: from, y: to}, func() *Term {
		inBranch := func(branch int) *Term {
			whole := linearOf(to)
			narrowed := linear{constant: whole.constant}
			for _, a := range whole.addends {
				if choosesAlike(a) {
					a.term = a.term.args[branch]
				}
				narrowed = narrowed.plus(a.coefficient, a.term)
			}
			return b.Distance(from.args[branch], b.sum(to.width, narrowed))
		}
		return b.Ite(from.args[0], inBranch(1), inBranch(2))
	})
}

// Plus returns x + n.
func (b *Builder) Plus(x *Term, n int64) *Term {
	if n == 0 {
		return x
	}
	return b.Add(x, b.Int(x.width, n))
}

// balanced rewrites the equation x = y so that nothing is on both sides and nothing is subtracted.
func (b *Builder) balanced(x, y *Term) (left, right *Term) {
	width := x.width
	difference := linearOf(x).plus(minusOne, y).collected(width)
	isNegative := func(a addend) bool { return a.coefficient.Bit(width-1) == 1 }
	sign := one
	if len(difference.addends) > 0 && isNegative(difference.addends[0]) {
		sign = minusOne
	}
	added := linear{constant: zero}
	subtracted := linear{constant: new(big.Int).Mul(difference.constant, new(big.Int).Neg(sign))}
	for _, a := range difference.addends {
		a.coefficient = wrap(new(big.Int).Mul(a.coefficient, sign), width)
		if isNegative(a) {
			subtracted.addends = append(subtracted.addends, addend{new(big.Int).Neg(a.coefficient), a.term})
		} else {
			added.addends = append(added.addends, a)
		}
	}
	left, right = b.sum(width, added), b.sum(width, subtracted)
	if right.op == opNot { // x = ¬y would come back here
		right = b.intern(Term{op: opSum, width: width, value: allOnes(width), args: right.args, coefficients: []*big.Int{allOnes(width)}})
	}
	return left, right
}

// Mul returns x · y.
func (b *Builder) Mul(x, y *Term) *Term {
	x, y = ordered(x, y)
	switch {
	case x.width == 1:
		return b.And(x, y)
	case y.op == opConst:
		return b.sum(x.width, linear{constant: zero}.plus(y.value, x))
	}
	left, right := linearOf(x), linearOf(y)
	if len(left.addends)*len(right.addends) > mostDistributed {
		return b.product(x, y)
	}
	result := linear{constant: zero}.plus(left.constant, y)
	for _, l := range left.addends {
		result = result.plus(new(big.Int).Mul(l.coefficient, right.constant), l.term)
		for _, r := range right.addends {
			result = result.plus(new(big.Int).Mul(l.coefficient, r.coefficient), b.product(l.term, r.term))
		}
	}
	return b.sum(x.width, result)
}

func (b *Builder) product(x, y *Term) *Term {
	var factors []*Term
	for _, t := range []*Term{x, y} {
		if t.op == opProduct && len(t.args) < mostFactors {
			factors = append(factors, t.args...)
		} else {
			factors = append(factors, t)
		}
	}
	slices.SortFunc(factors, func(x, y *Term) int { return cmp.Compare(x.id, y.id) })
	return b.node(opProduct, x.width, factors...)
}

// log2 returns n if t is the constant 2^n, and otherwise -1.
func log2(t *Term) int {
	if t.op != opConst || t.IsZero() || int(t.value.TrailingZeroBits()) != t.value.BitLen()-1 {
		return -1
	}
	return t.value.BitLen() - 1
}

// UDiv returns x / y without sign, which has every bit set if y is zero.
func (b *Builder) UDiv(x, y *Term) *Term {
	if n := log2(y); n >= 0 {
		return b.LShr(x, b.Int(x.width, int64(n)))
	}
	return b.node(opUDiv, x.width, x, y)
}

// URem returns the remainder of UDiv, which is x if y is zero.
func (b *Builder) URem(x, y *Term) *Term {
	if log2(y) >= 0 {
		return b.And(x, b.Plus(y, -1))
	}
	return b.node(opURem, x.width, x, y)
}

// SDiv returns x / y with sign, rounded toward zero.
func (b *Builder) SDiv(x, y *Term) *Term {
	switch {
	case y.IsOnes():
		return b.Mul(x, y)
	case log2(y) == 0:
		return x
	}
	return b.node(opSDiv, x.width, x, y)
}

// SRem returns the remainder of SDiv.
func (b *Builder) SRem(x, y *Term) *Term {
	if y.IsOnes() || log2(y) == 0 {
		return b.Uint(x.width, 0)
	}
	return b.node(opSRem, x.width, x, y)
}

// Trunc returns the low bits of x. Unlike Extract, it narrows the arithmetic that made them.
func (b *Builder) Trunc(x *Term, width int) *Term {
	if width == x.width || x.op != opSum && x.op != opProduct {
		return b.Extract(x, 0, width)
	}
	return b.remember(request{op: opSum, x: x, width: width}, func() *Term {
		if x.op == opProduct {
			result := b.Uint(width, 1)
			for _, factor := range x.args {
				result = b.Mul(result, b.Trunc(factor, width))
			}
			return result
		}
		result := linear{constant: x.value}
		for i, arg := range x.args {
			result = result.plus(x.coefficients[i], b.Trunc(arg, width))
		}
		return b.sum(width, result)
	})
}

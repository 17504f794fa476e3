package dataflow

import (
	"math/big"

	"irlab/internal/sem"
)

// An Interval is the integers of one width from Low to High, read as signed. It never changes.
type Interval struct {
	Low, High *big.Int
	Width     int
}

var zero, one = big.NewInt(0), big.NewInt(1)

func plus(a, b *big.Int) *big.Int  { return new(big.Int).Add(a, b) }
func minus(a, b *big.Int) *big.Int { return new(big.Int).Sub(a, b) }
func powerOfTwo(n int) *big.Int    { return new(big.Int).Lsh(one, uint(n)) }

func lesser(a, b *big.Int) *big.Int {
	if a.Cmp(b) < 0 {
		return a
	}
	return b
}

func greater(a, b *big.Int) *big.Int {
	if a.Cmp(b) > 0 {
		return a
	}
	return b
}

func fullInterval(width int) Interval {
	half := powerOfTwo(width - 1)
	return Interval{minus(zero, half), minus(half, one), width}
}

func (r Interval) isEmpty() bool  { return r.Low.Cmp(r.High) > 0 }
func (r Interval) isSingle() bool { return r.Low.Cmp(r.High) == 0 }

func (r Interval) intersect(s Interval) Interval {
	return Interval{greater(r.Low, s.Low), lesser(r.High, s.High), r.Width}
}

// wrapped takes bounds of any size to the interval that their low bits lie in.
func (r Interval) wrapped() Interval {
	full := fullInterval(r.Width)
	low := sem.FromBig(r.Width, r.Low).SignedBig()
	high := plus(low, minus(r.High, r.Low))
	if high.Cmp(full.High) > 0 {
		return full
	}
	return Interval{low, high, r.Width}
}

// unsigned returns the bounds of the same bits, read as unsigned.
func (r Interval) unsigned() Interval {
	modulus := powerOfTwo(r.Width)
	switch {
	case r.Low.Sign() >= 0:
		return r
	case r.High.Sign() < 0:
		return Interval{plus(r.Low, modulus), plus(r.High, modulus), r.Width}
	}
	return Interval{zero, minus(modulus, one), r.Width}
}

// corners bounds an operation that rises or falls steadily with each operand, so that its extremes are at theirs.
func corners(a, b Interval, op func(result, x, y *big.Int) *big.Int) Interval {
	first := op(new(big.Int), a.Low, b.Low)
	r := Interval{first, first, a.Width}
	for _, x := range []*big.Int{a.Low, a.High} {
		for _, y := range []*big.Int{b.Low, b.High} {
			corner := op(new(big.Int), x, y)
			r.Low = lesser(r.Low, corner)
			r.High = greater(r.High, corner)
		}
	}
	return r
}

// bits returns the high bits that both ends have in common, and so all between them.
func (r Interval) bits() sem.Partial {
	low := sem.FromBig(r.Width, r.Low)
	differing := low.Xor(sem.FromBig(r.Width, r.High)).BitLen()
	return sem.Partial{Bits: low, Unknown: sem.FromBig(r.Width, minus(powerOfTwo(differing), one))}
}

// intervalOfBits returns the least and greatest numbers that have some known bits.
func intervalOfBits(a sem.Partial) Interval {
	width := a.Bits.Width()
	// An unknown sign bit is set in the least number, and clear in the greatest.
	sign := sem.FromBig(width, powerOfTwo(width-1)).And(a.Unknown)
	return Interval{a.MustBeSet().Or(sign).SignedBig(), a.MayBeSet().Xor(sign).SignedBig(), width}
}

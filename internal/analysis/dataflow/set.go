package dataflow

import (
	"cmp"
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// A Set holds small numbers, each of which stands for a value, a definition or an expression. It is
// the textbook's bit vector, with the words that are zero left out. It never changes.
type Set struct{ words []word }

// A word has the members from 64*index on. Those of a Set are in order.
type word struct {
	index int
	bits  uint64
}

// SetOf returns the set of some numbers.
func SetOf(members ...int) Set {
	if len(members) == 1 {
		return Set{[]word{{members[0] / 64, 1 << (members[0] % 64)}}}
	}
	all := setBuilder{}
	for _, i := range members {
		all[i/64] |= 1 << (i % 64)
	}
	return all.set()
}

// Universe returns the set of the numbers below n.
func Universe(n int) Set {
	var s Set
	for index := 0; 64*index < n; index++ {
		s.words = append(s.words, word{index, 1<<min(n-64*index, 64) - 1})
	}
	return s
}

// Has reports whether i is a member.
func (s Set) Has(i int) bool {
	at, found := slices.BinarySearchFunc(s.words, i/64, func(w word, index int) int { return cmp.Compare(w.index, index) })
	return found && s.words[at].bits>>(i%64)&1 != 0
}

// Members yields the members in order.
func (s Set) Members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, w := range s.words {
			for rest := w.bits; rest != 0; rest &= rest - 1 {
				if !yield(64*w.index + bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}

// Equal reports whether two sets have the same members.
func (s Set) Equal(t Set) bool { return slices.Equal(s.words, t.words) }

// Union returns what is in either set.
func (s Set) Union(t Set) Set { return combine(s, t, func(x, y uint64) uint64 { return x | y }) }

// Intersect returns what is in both sets.
func (s Set) Intersect(t Set) Set { return combine(s, t, func(x, y uint64) uint64 { return x & y }) }

// Minus returns what is in s and not in t.
func (s Set) Minus(t Set) Set { return combine(s, t, func(x, y uint64) uint64 { return x &^ y }) }

// combine merges two lists of words.
func combine(s, t Set, op func(x, y uint64) uint64) Set {
	var result Set
	for left, right := s.words, t.words; len(left)+len(right) > 0; {
		var w word
		switch {
		case len(right) == 0 || len(left) > 0 && left[0].index < right[0].index:
			w = word{left[0].index, op(left[0].bits, 0)}
			left = left[1:]
		case len(left) == 0 || right[0].index < left[0].index:
			w = word{right[0].index, op(0, right[0].bits)}
			right = right[1:]
		default:
			w = word{left[0].index, op(left[0].bits, right[0].bits)}
			left = left[1:]
			right = right[1:]
		}
		if w.bits != 0 {
			result.words = append(result.words, w)
		}
	}
	return result
}

// A setBuilder is a set that is changed in place. It has the bits of each word under its index.
type setBuilder map[int]uint64

func (b setBuilder) add(s Set) {
	for _, w := range s.words {
		b[w.index] |= w.bits
	}
}

func (b setBuilder) remove(s Set) {
	for _, w := range s.words {
		b[w.index] &^= w.bits
	}
}

func (b setBuilder) set() Set {
	var s Set
	for _, index := range slices.Sorted(maps.Keys(b)) {
		if b[index] != 0 {
			s.words = append(s.words, word{index, b[index]})
		}
	}
	return s
}

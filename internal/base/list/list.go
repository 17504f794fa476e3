// Package list has a list and a map that never change, so that every history entry can keep its own
// version of one for the price of a pointer.
package list

import (
	"iter"
	"slices"
)

// A List is its newest item and the list before that. The nil *List is empty.
type List[T any] struct {
	Item T
	Rest *List[T]
}

// Push returns the list with one more item.
func (l *List[T]) Push(item T) *List[T] { return &List[T]{item, l} }

// All yields the items, newest first.
func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for at := l; at != nil && yield(at.Item); {
			at = at.Rest
		}
	}
}

// Then returns a list of l's items followed by those of rest.
func (l *List[T]) Then(rest *List[T]) *List[T] {
	for _, item := range slices.Backward(slices.Collect(l.All())) {
		rest = rest.Push(item)
	}
	return rest
}

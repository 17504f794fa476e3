package asm

import "irlab/internal/ir"

// An arena saves a parser from allocating for each small list and common constant.
type arena struct {
	values   stack[ir.Value]
	fields   stack[ir.Field]
	typeList stack[*ir.Type]
	params   stack[ir.Attrs]
	args     stack[ir.Metadata]
	attached stack[ir.Attachment]
	attrList stack[ir.Attr]

	ints      *[512]*ir.Const        // recent integers, by a hash of type and value
	words     map[string]ir.Metadata // MDWords, each boxed once
	attrLists map[string]ir.Attrs    // by their text
}

// A stack collects the members of lists, which may nest, and cuts finished lists from shared slabs.
type stack[T any] struct {
	items []T
	slab  []T
	grown int
}

func (s *stack[T]) mark() int { return len(s.items) }

func (s *stack[T]) push(item T) { s.items = append(s.items, item) }

// drop removes the items pushed since a mark. The result is valid until the next push.
func (s *stack[T]) drop(mark int) []T {
	items := s.items[mark:]
	s.items = s.items[:mark]
	return items
}

// pop removes the items pushed since a mark, and returns them as a list with no spare capacity.
func (s *stack[T]) pop(mark int) []T { return s.keep(s.drop(mark)) }

func (s *stack[T]) keep(items []T) []T {
	n := len(items)
	if n == 0 {
		return nil
	}
	if n > len(s.slab) {
		// Slabs start small, since a typed line needs few items and keeps its slab alive.
		s.grown = min(2*s.grown+2, 1024)
		s.slab = make([]T, max(n, s.grown))
	}
	list := s.slab[:n:n]
	s.slab = s.slab[n:]
	copy(list, items)
	return list
}

func (a *arena) intConst(t *ir.Type, n int64) *ir.Const {
	if t.Bits > 64 {
		return ir.NewInt(t, n)
	}
	if a.ints == nil {
		a.ints = new([512]*ir.Const)
	}
	bits := uint64(n) & (^uint64(0) >> (64 - t.Bits))
	slot := &a.ints[(bits+uint64(t.Bits)<<32)*0x9E3779B97F4A7C15>>55]
	if c := *slot; c == nil || c.Typ != t || c.Lo != bits {
		*slot = ir.NewInt(t, n)
	}
	return *slot
}

func (a *arena) word(text string) ir.Metadata {
	w, ok := a.words[text]
	if !ok {
		if a.words == nil {
			a.words = map[string]ir.Metadata{}
		}
		w = ir.MDWord(text)
		a.words[text] = w
	}
	return w
}

package ditype

import (
	"cmp"
	"slices"

	"irlab/internal/ir"
)

// elementRecord returns the record of which t is an array, in any number of dimensions, or nil.
func (tb *Table) elementRecord(t *Type) *Type {
	if t.ir != nil {
		element := t.ir
		for element.Kind == ir.ArrayKind {
			element = element.Elem
		}
		if element == t.ir || element.Kind != ir.StructKind {
			return nil
		}
		return tb.FromIR(element)
	}
	element := t.Underlying()
	for depth := 0; element.Kind == Array && depth < maxDepth; depth++ {
		element = element.Elem.Underlying()
	}
	element = tb.Complete(element)
	if t.Underlying().Kind != Array || !element.IsRecord() || element.Incomplete || element.Size == 0 {
		return nil
	}
	return element
}

// addArrayPadding gives each array of records the layout of its elements, and counts their padding.
func (b *layoutBuilder) addArrayPadding(made map[*Type]*Layout) {
	for i, row := range b.Rows {
		if row.Kind != FieldRow || row.Opened || row.Bits == 0 {
			continue
		}
		record := b.tb.elementRecord(row.Type)
		if record == nil || record.Size == 0 || row.Bits%(record.Size*8) != 0 {
			continue
		}
		if _, begun := made[record]; !begun {
			made[record] = nil // debug information can claim that a record holds itself
			made[record] = b.tb.layOut(record, made)
		}
		b.Rows[i].Element = made[record]
	}
	for i, row := range b.Rows {
		if row.Element != nil && row.Element.Padding > 0 && !b.unknown {
			b.Rows[i].Padding = b.unusedIn(i)
			b.Padding += b.Rows[i].Padding
		}
	}
}

// unusedIn counts the padding in the elements of an array. In a union, what another member covers is not padding.
func (b *layoutBuilder) unusedIn(index int) uint64 {
	array := b.Rows[index]
	end := array.Start + array.Bits
	var others []Row
	for i, row := range b.Rows {
		if i != index && row.Kind != PaddingRow && !row.Opened && row.Start < end && row.Start+row.Bits > array.Start {
			others = append(others, row)
		}
	}
	slices.SortFunc(others, func(x, y Row) int { return cmp.Compare(x.Start, y.Start) })
	var unused uint64
	free := array.Start
	for _, other := range append(others, Row{Start: end}) {
		if other.Start > free {
			unused += array.paddingBefore(other.Start) - array.paddingBefore(free)
		}
		free = max(free, other.Start+other.Bits)
	}
	return unused
}

// paddingBefore counts the bits of padding in an array's elements, up to a position in the whole.
func (array Row) paddingBefore(position uint64) uint64 {
	offset := min(position-array.Start, array.Bits)
	stride := array.Element.Size * 8
	padding := offset / stride * array.Element.Padding
	offset %= stride
	for _, row := range array.Element.Rows {
		switch {
		case row.Start >= offset:
		case row.Kind == PaddingRow:
			padding += min(row.Bits, offset-row.Start)
		case row.Padding > 0:
			padding += min(row.paddingBefore(offset), row.Padding)
		}
	}
	return padding
}

package refine

import (
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// A store of a struct, or of an integer such as i28, leaves anything in the bits that the value does
// not fill. The engine keeps or clears them. This file marks them undefined in a run of the original,
// so that the new version may leave what it likes there.

// mostPadded is the size of the largest store whose padding is marked.
const mostPadded = 4096

// paddingOf returns, for each byte that an instruction stores, the bits that are padding. It returns nil if there are none.
func (v *version) paddingOf(in *ir.Instr) []byte {
	if in.Op != ir.OpStore || in.AccessType().IsVector() {
		return nil
	}
	layout, t := v.module.Layout(), in.AccessType()
	size := layout.StoreSize(t)
	if size > mostPadded || !t.IsAggregate() && (size == 1 || layout.Bits(t) == 8*size) {
		return nil
	}
	padding := make([]byte, size)
	for i := range padding {
		padding[i] = 0xff
	}
	filled := uint64(0)
	var fill func(t *ir.Type, offset uint64)
	fill = func(t *ir.Type, offset uint64) {
		if !t.IsAggregate() {
			for bit := range layout.Bits(t) {
				padding[offset+bit/8] &^= 1 << (bit % 8)
			}
			filled += layout.Bits(t)
			return
		}
		for i := range t.Count() {
			if t.Kind == ir.StructKind {
				fill(t.Member(i), offset+layout.Struct(t).Offsets[i])
			} else {
				fill(t.Elem, offset+i*layout.Size(t.Elem))
			}
		}
	}
	fill(t, 0)
	if filled == 8*size {
		return nil
	}
	return padding
}

// A paddedStore is one that is about to be made.
type paddedStore struct {
	address uint64
	padding []byte
}

// markPadding is called before each instruction, and finishes the store that came just before.
func (o *outcome) markPadding(next *ir.Instr, paddings map[*ir.Instr][]byte) {
	if last := o.storing; last.padding != nil {
		object := o.at(last.address)
		for i, bits := range last.padding {
			object.Undefined[last.address-object.Address+uint64(i)] |= bits
		}
	}
	o.storing = paddedStore{padding: paddings[next]}
	if o.storing.padding != nil {
		address, _ := o.innermost().Value(next.Address())
		o.storing.address = address.Parts[0].Bits[0]
	}
}

// innermost returns the frame of the call that is running.
func (o *outcome) innermost() (innermost checked.Frame) {
	for innermost = range o.machine.Frames() {
		break
	}
	return innermost
}

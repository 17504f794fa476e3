package refine

import (
	"encoding/binary"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// This file reads and writes numbers and pointers in a run's memory. The engine's own pointers always
// have 64 bits. On a target whose pointers have 32, memory holds a shorter name for each.

func (v *version) pointerSize() uint64 { return v.module.Layout().Size(ir.Ptr) }

func (v *version) isNarrow() bool { return v.pointerSize() < 8 }

// nameAddresses gives the buffers and globals their 32-bit addresses, in one order in both versions.
// The engine would give them out as they are needed, and a change may alter that order.
func (t *tester) nameAddresses(o *outcome) {
	for _, each := range t.objects {
		if !each.isGlobal {
			o.machine.Stored(o.addresses[each])
		}
	}
	for _, ref := range t.inFocus {
		if t.before.symbols[ref] == nil || t.after.symbols[ref] == nil {
			continue
		}
		// One that has no address fails again, and is reported, if the run needs it.
		if address, err := o.machine.AddressOf(o.symbols[ref]); err == nil {
			o.machine.Stored(address)
		}
	}
}

// scalarAt reads a pointer or a plain number.
func (o *outcome) scalarAt(from checked.Object, offset uint64, t *ir.Type) engine.Scalar {
	word := func(data []byte) uint64 {
		var padded [8]byte
		copy(padded[:o.module.Layout().Size(t)], data[offset:])
		return binary.LittleEndian.Uint64(padded[:])
	}
	s := engine.Scalar{Bits: []uint64{word(from.Bytes)}}
	if t.IsPtr() {
		s.Bits[0] = o.machine.Loaded(s.Bits[0])
	}
	if undefined := word(from.Undefined); undefined != 0 {
		s.Undefined = []uint64{undefined}
	}
	return s
}

// read is scalarAt for a value that is to be compared and shown.
func (o *outcome) read(from checked.Object, offset uint64, t *ir.Type) engine.Scalar {
	s := o.scalarAt(from, offset, t)
	for i := range o.module.Layout().Size(t) {
		s.Poison = s.Poison || s.Undefined != nil && o.memory.IsPoison(from.Address+offset+i)
	}
	if target, ok := o.memory.Object(s.Bits[0]); ok && t.IsPtr() {
		s.Place = target.Place(s.Bits[0])
	}
	return s
}

// pointerAt returns the address in an aligned word of an object, if the word is defined and large enough to be one.
func (o *outcome) pointerAt(from checked.Object, offset uint64) (address uint64, ok bool) {
	size := o.pointerSize()
	if offset%size != 0 || offset+size > uint64(len(from.Bytes)) {
		return 0, false
	}
	address = o.machine.PointerIn(from.Bytes[offset:])
	return address, address>>32 != 0 && o.scalarAt(from, offset, ir.Ptr).Undefined == nil
}

// put writes a pointer, or a number of at most eight bytes, as far as it lies within its object.
func (o *outcome) put(address uint64, t *ir.Type, v value) {
	memory := o.at(address)
	offset := address - memory.Address
	if offset >= uint64(len(memory.Bytes)) {
		return
	}
	if t.IsPtr() {
		v.lo = o.machine.Stored(v.lo)
	}
	end := min(offset+o.module.Layout().Size(t), uint64(len(memory.Bytes)))
	putBits(memory.Bytes[offset:end], v.lo)
	clear(memory.Undefined[offset:end])
	if v.poison {
		o.machine.Poison(address, end-offset)
	}
}

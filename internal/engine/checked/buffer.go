package checked

// This file lets a caller set up the memory that a function is to find.

// NewHeapBuffer is like [Machine.NewBuffer], but the program may free the object.
func (m *Machine) NewHeapBuffer(contents []byte) uint64 {
	size := uint64(len(contents))
	o := m.occupy(m.newSlot(), &site{kind: Heap, name: "the caller"}, size, 64)
	m.used += size + objectOverhead
	data, _ := o.bytes()
	copy(data, contents)
	return o.base
}

// Protect makes it a fault for the program to write the buffer at an address.
func (m *Machine) Protect(address uint64) { m.find(address).storeEnd = 0 }

// Poison makes some bytes of a live object poison.
func (m *Machine) Poison(address, size uint64) {
	o := m.find(address)
	_, shadow := o.bytes()
	fillBytes(shadow[address-o.base:][:size], 0xff)
	o.setCauses(address-o.base, size, unknownPoison)
}

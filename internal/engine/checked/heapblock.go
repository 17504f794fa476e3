package checked

// HeapBlock returns the address of the heap block with an [Object.Number]. A freed one is found
// until its slot is used again.
func (m *Machine) HeapBlock(number int) (address uint64, ok bool) {
	for slot := range m.objects {
		if o := &m.objects[slot]; o.site != nil && o.site.kind == Heap && int(o.number) == number {
			return o.base, true
		}
	}
	return 0, false
}

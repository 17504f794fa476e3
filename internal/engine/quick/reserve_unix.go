//go:build unix

package quick

import "syscall"

// reserve maps all the addresses that the memory may come to need, so that it never moves and its
// pages are zeroed only when used. Where the system refuses, the memory is an ordinary slice.
func (m *memory) reserve() {
	m.release = func() {}
	for size := m.capacity; size >= 2*m.stack; size = size / 2 &^ (pageSize - 1) {
		b, err := syscall.Mmap(-1, 0, int(size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		if err == nil {
			m.bytes, m.capacity = b[:0], size
			m.release = func() { _ = syscall.Munmap(b) } // fails only for what is not a mapping
			return
		}
	}
}

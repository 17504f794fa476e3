//go:build !unix

package quick

// reserve leaves the memory an ordinary slice, which moves as it grows.
func (m *memory) reserve() { m.release = func() {} }

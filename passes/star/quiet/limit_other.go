//go:build !linux

package quiet

// Only Linux enforces a limit on address space.
func lowerLimit() (restore func()) { return func() {} }

//go:build !linux

package host

// AddressSpace reports that there is no limit on address space, which only Linux enforces.
func AddressSpace() (left uint64, limited bool) { return 0, false }

// FitAddressSpace has nothing to do here.
func FitAddressSpace() {}

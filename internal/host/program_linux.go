package host

import (
	"os"
	"syscall"
)

// SocketPair returns the two ends of a connection to a child.
func SocketPair() (ours, theirs *Descriptor, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "child"), os.NewFile(uintptr(ends[1]), "parent"), nil
}

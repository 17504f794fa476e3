//go:build unix

package host

import (
	"errors"
	"os"
	"syscall"
)

func hold(f *os.File) {
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_EX) // where the file system has no locks, the holder looks dead
}

func isHeld(f *os.File) bool {
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

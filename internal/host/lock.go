package host

import (
	"io"
	"os"
)

// Lock creates a file, and holds a lock on it until that is closed or the process ends, however it ends.
func (h Host) Lock(path string) (io.Closer, error) {
	file, err := h.Files().OpenFile(path, ReadWrite|Create, 0o600)
	if err != nil {
		return nil, err
	}
	if real, ok := file.(*os.File); ok {
		hold(real)
	}
	return file, nil
}

// IsLocked reports whether a live process holds the lock on a file.
func (h Host) IsLocked(path string) bool {
	file, err := h.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	real, ok := file.(*os.File)
	return ok && isHeld(real)
}

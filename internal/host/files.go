package host

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"irlab/internal/base/diag"
)

// Files is a file system: this machine's, a confined view of another, or a browser page's.
// Paths are the system's own, and errors are *fs.PathError, as in package os.
type Files interface {
	OpenFile(path string, flags int, perm fs.FileMode) (File, error)
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	// Replace gives a file the contents that write makes, whole or not at all.
	Replace(path string, write func(io.Writer) error) error
	Rename(from, to string) error
	Remove(path string) error
	MkdirAll(path string, perm fs.FileMode) error
}

// A File is an open file.
type File interface {
	io.ReadWriteSeeker
	io.Closer
	Stat() (fs.FileInfo, error)
}

// The flags of OpenFile.
const (
	ReadOnly  = os.O_RDONLY
	WriteOnly = os.O_WRONLY
	ReadWrite = os.O_RDWR
	Append    = os.O_APPEND
	Create    = os.O_CREATE
	Exclusive = os.O_EXCL
	Truncate  = os.O_TRUNC
)

// Files returns the host's file system. What a user asks to have written goes through [Host.Save] instead.
func (h Host) Files() Files {
	if h.files == nil {
		return machineFiles{}
	}
	return h.files
}

// Stat describes the file that a path leads to.
func (h Host) Stat(path string) (fs.FileInfo, error) { return h.Files().Stat(path) }

// IsFile reports whether a path leads to an ordinary file that the host can see.
func (h Host) IsFile(path string) bool {
	info, err := h.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Open opens a file for reading.
func (h Host) Open(path string) (File, error) { return h.Files().OpenFile(path, ReadOnly, 0) }

// ReadFile returns the bytes of a file.
func (h Host) ReadFile(path string) ([]byte, error) {
	f, err := h.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		if bound := h.Memory(); bound != 0 && uint64(info.Size()) > bound/2 {
			return nil, &fs.PathError{Op: "read", Path: path, Err: OutOfMemory{bound}}
		}
		data.Grow(int(min(info.Size(), diag.MaxText)) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(f, diag.MaxText+1)); err != nil {
		return nil, err
	}
	if data.Len() > diag.MaxText {
		return nil, &fs.PathError{Op: "read", Path: path, Err: diag.ErrTooLarge}
	}
	return data.Bytes(), nil
}

// ReadText returns the text of a file, decoded as by [diag.NewSource].
func (h Host) ReadText(path string) (*diag.Source, error) {
	f, err := h.Open(path)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "cannot read %s: %v", path, Cause(err))
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode()&fs.ModeDevice != 0 && path != os.DevNull {
		return nil, diag.Errorf(diag.Pos{}, "%s is a device, not a file", path)
	}
	if err := h.afford(path, costOfByte*uint64(info.Size())); err != nil {
		return nil, err
	}
	return diag.Read(path, f)
}

// WriteFile replaces one of irlab's own files, whole or not at all.
func (h Host) WriteFile(path string, data []byte) error {
	return h.Files().Replace(path, Bytes(data))
}

// Bytes returns a function that writes data, for Replace and Save.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Cause returns the bare cause of a file error, for a message that names the file itself.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// SameFile reports whether two paths lead to one file.
func (h Host) SameFile(a, b string) bool {
	first, err := h.Stat(a)
	if err != nil {
		return false
	}
	second, err := h.Stat(b)
	return err == nil && os.SameFile(first, second)
}

//go:build js

package main

import (
	"io"
	"io/fs"
	"path"
	"syscall"

	"irlab/internal/host"
)

// maxFileSize keeps a program that writes without end from taking the tab's memory.
const maxFileSize = 64 << 20

// A file is an open file. The page stores files only whole, so it is kept in memory until it is closed.
type file struct {
	page    *page
	name    string
	flags   int
	data    []byte
	offset  int64
	changed bool
}

func (f *file) refuse(op string, why syscall.Errno) error {
	return &fs.PathError{Op: op, Path: f.name, Err: why}
}

func (f *file) Read(p []byte) (int, error) {
	if f.flags&host.WriteOnly != 0 {
		return 0, f.refuse("read", syscall.EBADF)
	}
	if f.offset >= int64(len(f.data)) {
		return 0, io.EOF
	}
	n := copy(p, f.data[f.offset:])
	f.offset += int64(n)
	return n, nil
}

func (f *file) Write(p []byte) (int, error) {
	if f.flags&(host.WriteOnly|host.ReadWrite) == 0 {
		return 0, f.refuse("write", syscall.EBADF)
	}
	if f.flags&host.Append != 0 {
		f.offset = int64(len(f.data))
	}
	if f.offset > maxFileSize-int64(len(p)) {
		return 0, f.refuse("write", syscall.EFBIG)
	}
	if growth := int(f.offset) + len(p) - len(f.data); growth > 0 {
		f.data = append(f.data, make([]byte, growth)...)
	}
	f.offset += int64(copy(f.data[f.offset:], p))
	f.changed = true
	return len(p), nil
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += int64(len(f.data))
	}
	if offset < 0 {
		return 0, f.refuse("seek", syscall.EINVAL)
	}
	f.offset = offset
	return offset, nil
}

func (f *file) Stat() (fs.FileInfo, error) {
	return entry{BaseName: path.Base(f.name), Bytes: int64(len(f.data))}, nil
}

func (f *file) Close() error {
	if !f.changed {
		return nil
	}
	f.changed = false
	return f.page.write(f.name, f.data)
}

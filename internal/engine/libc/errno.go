package libc

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// errno is an error number. Up to 34 they are the same on every target.
type errno int32

const (
	enoent  errno = 2
	eio     errno = 5
	ebadf   errno = 9
	enomem  errno = 12
	eacces  errno = 13
	eexist  errno = 17
	einval  errno = 22
	espipe  errno = 29
	edom    errno = 33
	erange  errno = 34
	eilseq  errno = 84
	eoverfl errno = 75
)

var errorText = [...]string{
	"Success", "Operation not permitted", "No such file or directory", "No such process",
	"Interrupted system call", "Input/output error", "No such device or address", "Argument list too long",
	"Exec format error", "Bad file descriptor", "No child processes", "Resource temporarily unavailable",
	"Cannot allocate memory", "Permission denied", "Bad address", "Block device required",
	"Device or resource busy", "File exists", "Invalid cross-device link", "No such device",
	"Not a directory", "Is a directory", "Invalid argument", "Too many open files in system",
	"Too many open files", "Inappropriate ioctl for device", "Text file busy", "File too large",
	"No space left on device", "Illegal seek", "Read-only file system", "Too many links", "Broken pipe",
	"Numerical argument out of domain", "Numerical result out of range", "Resource deadlock avoided",
	"File name too long", "No locks available", "Function not implemented", "Directory not empty",
	"Too many levels of symbolic links",
	eoverfl: "Value too large for defined data type",
	eilseq:  "Invalid or incomplete multibyte or wide character",
	95:      "Operation not supported",
	110:     "Connection timed out",
}

func (e errno) String() string {
	if e >= 0 && int(e) < len(errorText) && errorText[e] != "" {
		return errorText[e]
	}
	return fmt.Sprint("Unknown error ", int32(e))
}

// errnoOf translates an error of the host, whose own numbers may differ.
func errnoOf(err error) errno {
	for _, known := range []struct {
		host error
		code errno
	}{
		{syscall.ENOTEMPTY, 39}, {fs.ErrNotExist, enoent}, {fs.ErrExist, eexist}, {fs.ErrPermission, eacces},
		{syscall.EBADF, ebadf}, {syscall.ENOTDIR, 20}, {syscall.EISDIR, 21}, {syscall.EINVAL, einval},
		{syscall.EMFILE, 24}, {syscall.ENOSPC, 28}, {syscall.ESPIPE, espipe}, {syscall.EROFS, 30},
		{syscall.ENAMETOOLONG, 36}, {syscall.ELOOP, 40},
	} {
		if errors.Is(err, known.host) {
			return known.code
		}
	}
	return eio
}

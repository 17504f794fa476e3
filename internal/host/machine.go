package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"
)

// machineFiles is the file system of this machine.
type machineFiles struct{}

func (machineFiles) OpenFile(path string, flags int, perm fs.FileMode) (File, error) {
	f, err := os.OpenFile(path, flags, perm)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (machineFiles) Stat(path string) (fs.FileInfo, error)        { return os.Stat(path) }
func (machineFiles) ReadDir(path string) ([]fs.DirEntry, error)   { return os.ReadDir(path) }
func (machineFiles) Rename(from, to string) error                 { return os.Rename(from, to) }
func (machineFiles) Remove(path string) error                     { return os.Remove(path) }
func (machineFiles) MkdirAll(path string, perm fs.FileMode) error { return os.MkdirAll(path, perm) }

// Replace writes a new file and renames it, so a full disk or a crash leaves the old contents. The
// file keeps its permissions, a link keeps pointing to it, and a device or pipe is simply written to.
func (machineFiles) Replace(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
	temp := filepath.Join(filepath.Dir(path), ".irlab-"+uuid.NewString())
	err = create(temp, write, old)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // it may never have been made
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			e.Path = path
		}
	}
	return err
}

// create makes a new file with the permissions of like, which may be nil.
func create(path string, write func(io.Writer) error, like fs.FileInfo) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if like != nil {
		err = f.Chmod(like.Mode().Perm())
	}
	if err == nil {
		err = write(f)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// What follows serves child programs and their products, so only a host that can run them has it.

const useScratch = "use temporary files"

// Chmod sets the permissions of a file.
func (h Host) Chmod(path string, perm fs.FileMode) error {
	if err := h.MayRun("change permissions"); err != nil {
		return err
	}
	return os.Chmod(path, perm)
}

// Touch records that a file has just been used.
func (h Host) Touch(path string) error {
	if err := h.MayRun(useScratch); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, h.Now())
}

// RemoveAll removes a file, or a folder and all that is in it.
func (h Host) RemoveAll(path string) error {
	if err := h.MayRun(useScratch); err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// TempDir makes a private folder, and returns its absolute path and the function that removes it.
func (h Host) TempDir(prefix string) (dir string, remove func(), err error) {
	if err := h.MayRun(useScratch); err != nil {
		return "", nil, err
	}
	base, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	dir, err = os.MkdirTemp(base, prefix)
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// TempFile makes a private file in dir, or for "" in the system's folder. Its name is pattern, with digits for the *.
func (h Host) TempFile(dir, pattern string) (f File, path string, err error) {
	if err := h.MayRun(useScratch); err != nil {
		return nil, "", err
	}
	made, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return nil, "", err
	}
	return made, made.Name(), nil
}

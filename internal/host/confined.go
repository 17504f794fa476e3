package host

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Confined returns the host of a restricted session. It reads the ordinary files in the folder
// root and below it, except the hidden ones, writes nothing, starts no program, and has no environment.
func (h Host) Confined(root string, hidden ...string) Host {
	files := confinedFiles{outer: h.Files(), root: root, hasLinks: !h.browser}
	for _, path := range hidden {
		if info, err := os.Stat(path); err == nil {
			files.hidden = append(files.hidden, info)
		}
	}
	h.files = files
	h.confined = true
	h.root = root
	return h
}

// Restricted reports whether the host is a confined one.
func (h Host) Restricted() bool { return h.confined }

// Root returns the folder that a confined host reads, and "" for any other host.
func (h Host) Root() string { return h.root }

// ErrOutside is why a confined host does not read a file.
var ErrOutside = errors.New("a restricted session reads only the ordinary files of its own folder")

var errReadOnly = Refusal{Action: "write files"}

type confinedFiles struct {
	outer    Files
	root     string
	hidden   []fs.FileInfo
	hasLinks bool // a browser's files have none, so there a path's spelling tells where it leads
}

// local returns a path as seen from the root, if its spelling keeps it inside.
func (c confinedFiles) local(path string) (string, error) {
	if path == "" {
		return "", fs.ErrNotExist
	}
	root, err := filepath.Abs(c.root)
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	local, err := filepath.Rel(root, path)
	if err != nil || local == ".." || strings.HasPrefix(local, ".."+string(filepath.Separator)) {
		return "", ErrOutside
	}
	return local, nil
}

// inside calls use with the root and a path from it, if the path leads to something that may be
// read. os.Root follows each link, and refuses one that leads out.
func (c confinedFiles) inside(path string, use func(root *os.Root, local string) error) error {
	local, err := c.local(path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(cmp.Or(c.root, "."))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	info, err := root.Stat(local)
	if _, isSystems := errors.AsType[syscall.Errno](err); isSystems {
		return err
	}
	// Root's error for a path that escapes is the only one that is not the system's.
	// A named pipe is refused too, since it could block for ever.
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() || c.hides(info) {
		return ErrOutside
	}
	return use(root, local)
}

func (c confinedFiles) hides(info fs.FileInfo) bool {
	return slices.ContainsFunc(c.hidden, func(hidden fs.FileInfo) bool { return os.SameFile(hidden, info) })
}

func (c confinedFiles) Stat(path string) (fs.FileInfo, error) {
	var err error
	if c.hasLinks {
		err = c.inside(path, func(*os.Root, string) error { return nil })
	} else {
		_, err = c.local(path)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: Cause(err)}
	}
	return c.outer.Stat(filepath.Clean(path)) // which may be confined too
}

func (c confinedFiles) OpenFile(path string, flags int, _ fs.FileMode) (File, error) {
	if flags != ReadOnly {
		return nil, errReadOnly
	}
	if _, err := c.Stat(path); err != nil {
		return nil, err
	}
	if !c.hasLinks {
		return c.outer.OpenFile(path, ReadOnly, 0)
	}
	// Opening through the root leaves no gap in which a link could be put in the file's place.
	var f *os.File
	err := c.inside(path, func(root *os.Root, local string) (err error) {
		f, err = root.Open(local)
		return err
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: Cause(err)}
	}
	return f, nil
}

func (c confinedFiles) ReadDir(path string) ([]fs.DirEntry, error) {
	if _, err := c.Stat(path); err != nil {
		return nil, err
	}
	return c.outer.ReadDir(filepath.Clean(path))
}

func (confinedFiles) Replace(string, func(io.Writer) error) error { return errReadOnly }
func (confinedFiles) Rename(string, string) error                 { return errReadOnly }
func (confinedFiles) Remove(string) error                         { return errReadOnly }
func (confinedFiles) MkdirAll(string, fs.FileMode) error          { return errReadOnly }

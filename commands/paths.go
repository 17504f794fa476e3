package commands

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"irlab/internal/host/atomicfile"
)

// resolve makes a path relative to the replay file, if there is one, and ~ the home folder.
func (l *Lab) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.Dir, path)
}

// path returns the file that a word names, and notes it for the transcript.
func (c *call) path(a arg) string {
	path := c.resolve(a.value())
	if abs, err := filepath.Abs(path); err == nil && a.pos.Source == c.entry.Source {
		c.typed.Path, c.typed.PathStart, c.typed.PathEnd = abs, a.pos.Offset-c.entry.Start(), a.end()-c.entry.Start()
	}
	return path
}

// allow refuses an action, such as "run opt", in a restricted session.
func (c *call) allow(at arg, action string) error {
	c.outside++
	if c.Restricted {
		return at.errorf("a restricted session may not %s", action)
	}
	return nil
}

// readable returns the path of a file that a word names, if it exists and the session may read it.
func (c *call) readable(a arg) (string, error) {
	c.outside++
	path := c.path(a)
	if err := c.mayRead(path); err != nil {
		return "", a.errorf("cannot read %s: %v", a.value(), withoutPath(err))
	}
	return path, nil
}

var errOutsideRoot = errors.New("a restricted session reads only the ordinary files of its own folder")

// mayRead checks that a file exists and, in a restricted session, that it is under Root, links included.
func (l *Lab) mayRead(path string) error {
	if !l.Restricted {
		_, err := os.Stat(path)
		return err
	}
	rootPath, err := filepath.Abs(l.Root)
	if err != nil {
		return err
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	root, err := os.OpenRoot(rootPath)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	relative, err := filepath.Rel(rootPath, path)
	if err != nil {
		return errOutsideRoot
	}
	info, err := root.Stat(relative)
	if err == nil && info.IsDir() {
		return errors.New("it is a folder")
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() {
		return err
	}
	return errOutsideRoot
}

// writeFile replaces the file that a word names. If that fails, the file is as it was.
func (c *call) writeFile(a arg, data []byte) error {
	if err := c.allow(a, "write files"); err != nil {
		return err
	}
	if err := atomicfile.Write(c.path(a), data); err != nil {
		return a.errorf("cannot write %s: %v", a.value(), withoutPath(err))
	}
	return nil
}

// withoutPath returns the bare cause of a file error, for a message that names the file itself.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

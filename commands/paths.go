package commands

import (
	"cmp"
	"path/filepath"
	"strings"

	"irlab/internal/host"
	"irlab/session"
)

// resolve makes a path relative to the replay file, if there is one, and ~ the home folder.
func (l *Lab) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := l.Host.HomeDir(); err == nil {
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
		c.notePath(session.TypedPath{Path: abs, Start: a.pos.Offset - c.entry.Start(), End: a.end() - c.entry.Start()})
	}
	return path
}

// allow refuses an action that needs another program, such as "run opt", where the host can start none.
func (c *call) allow(at arg, action string) error {
	c.outside++
	if err := c.Host.MayRun(action); err != nil {
		return at.errorf("%v", err)
	}
	return nil
}

// programDir returns the folder in which a program's relative paths start.
func (l *Lab) programDir() string { return cmp.Or(l.Host.Root(), l.Dir) }

// find returns the file that a command names for reading, and the host that may read it.
func (l *Lab) find(name string) (host.Host, string) {
	if teacher := l.Marking.Teacher; teacher != nil {
		if path := filepath.Join(teacher.Root(), name); teacher.IsFile(path) {
			return *teacher, path
		}
	}
	return l.Host, l.resolve(name)
}

// readable is find for a word, whose file must exist.
func (c *call) readable(a arg) (host.Host, string, error) {
	c.outside++
	c.path(a)
	h, path := c.find(a.value())
	if _, err := h.Stat(path); err != nil {
		return h, "", a.errorf("cannot read %s: %v", a.value(), host.Cause(err))
	}
	return h, path, nil
}

// readFile returns the bytes of the file that a word names.
func (c *call) readFile(a arg) ([]byte, error) {
	h, path, err := c.readable(a)
	if err != nil {
		return nil, err
	}
	data, err := h.ReadFile(path)
	if err != nil {
		return nil, a.errorf("cannot read %s: %v", a.value(), host.Cause(err))
	}
	return data, nil
}

// mayWrite refuses to write the file that a word names, where the host writes none.
func (c *call) mayWrite(a arg) error {
	c.outside++
	if err := c.Host.MayWrite(); err != nil {
		return a.errorf("%v", err)
	}
	return nil
}

// writeFile replaces the file that a word names, and keeps a backup of a person's text. If it fails, the file is as it was.
func (c *call) writeFile(a arg, data []byte) error {
	if err := c.mayWrite(a); err != nil {
		return err
	}
	return c.saveAs(a, a.value(), c.path(a), data)
}

// saveAs is writeFile for a file whose name is not the word at which an error points.
func (c *call) saveAs(at arg, name, path string, data []byte) error {
	backup, err := c.Host.Save(path, host.Bytes(data))
	if err != nil {
		return at.errorf("cannot write %s: %v", name, host.Cause(err))
	}
	if backup != "" {
		c.note("%s", host.BackupNote(name, backup))
	}
	return nil
}

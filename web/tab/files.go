//go:build js

package main

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"irlab/internal/host"
)

// A fileRequest is carried out by extension/files.js.
type fileRequest struct {
	ID   int    `json:"id"`
	Op   string `json:"op"`
	Path string `json:"path"`
	To   string `json:"to,omitempty"`
	Data []byte `json:"data,omitempty"`
}

type fileAnswer struct {
	ID      int     `json:"id"`
	Missing bool    `json:"missing"`
	Error   string  `json:"error"`
	Entries []entry `json:"entries"`
	Data    []byte  `json:"data"`
}

// A page is the files that JupyterLite's file browser shows, as a [host.Files]. The top folder is "/".
type page struct {
	post    func(fileRequest)
	waiting map[int]chan fileAnswer // WebAssembly's Go has one thread, so this needs no lock
	lastID  int
}

func newPage(post func(fileRequest)) *page {
	return &page{post: post, waiting: map[int]chan fileAnswer{}}
}

func (p *page) deliver(a fileAnswer) {
	if answered := p.waiting[a.ID]; answered != nil {
		delete(p.waiting, a.ID)
		answered <- a
	}
}

// onPage returns a path as the page spells it: from the top, with no slash in front.
func onPage(name string) string {
	absolute, _ := filepath.Abs(name) // worker.js always has a working folder
	return strings.TrimPrefix(absolute, "/")
}

// ask sends a request about the file that r.Path names, and waits for the answer.
func (p *page) ask(r fileRequest) (fileAnswer, error) {
	name := r.Path
	if name == "" {
		return fileAnswer{}, &fs.PathError{Op: r.Op, Err: syscall.ENOENT}
	}
	p.lastID++
	r.ID = p.lastID
	r.Path = onPage(name)
	answered := make(chan fileAnswer, 1)
	p.waiting[r.ID] = answered
	p.post(r)
	a := <-answered
	switch {
	case a.Missing:
		return a, &fs.PathError{Op: r.Op, Path: name, Err: syscall.ENOENT}
	case a.Error != "":
		return a, &fs.PathError{Op: r.Op, Path: name, Err: errors.New(a.Error)}
	}
	return a, nil
}

func (p *page) Stat(name string) (fs.FileInfo, error) {
	a, err := p.ask(fileRequest{Op: "stat", Path: name})
	if err != nil {
		return nil, err
	}
	return a.Entries[0], nil
}

func (p *page) ReadDir(name string) ([]fs.DirEntry, error) {
	if err := p.needFolder(name); err != nil {
		return nil, err
	}
	a, err := p.ask(fileRequest{Op: "list", Path: name})
	var entries []fs.DirEntry
	for _, e := range a.Entries {
		entries = append(entries, fs.FileInfoToDirEntry(e))
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (p *page) needFolder(name string) error {
	info, err := p.Stat(name)
	if err == nil && !info.IsDir() {
		return &fs.PathError{Op: "open", Path: name, Err: syscall.ENOTDIR}
	}
	return err
}

// write checks what JupyterLite does not: it would keep a file in no folder, or in a folder's place.
func (p *page) write(name string, data []byte) error {
	if err := p.needFolder(path.Dir(name)); err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: host.Cause(err)}
	}
	if p.needFolder(name) == nil {
		return &fs.PathError{Op: "write", Path: name, Err: syscall.EISDIR}
	}
	_, err := p.ask(fileRequest{Op: "write", Path: name, Data: data})
	return err
}

func (p *page) Replace(name string, write func(io.Writer) error) error {
	var contents bytes.Buffer
	if err := write(&contents); err != nil {
		return err
	}
	return p.write(name, contents.Bytes())
}

func (p *page) Rename(from, to string) error {
	if onPage(from) == onPage(to) {
		return nil // JupyterLite would delete the file
	}
	if err := p.needFolder(path.Dir(to)); err != nil {
		return err
	}
	_, err := p.ask(fileRequest{Op: "rename", Path: from, To: onPage(to)})
	return err
}

func (p *page) Remove(name string) error {
	if inside, _ := p.ReadDir(name); len(inside) > 0 {
		return &fs.PathError{Op: "remove", Path: name, Err: syscall.ENOTEMPTY}
	}
	_, err := p.ask(fileRequest{Op: "remove", Path: name})
	return err
}

func (p *page) MkdirAll(name string, perm fs.FileMode) error {
	if err := p.needFolder(name); !errors.Is(err, fs.ErrNotExist) || name == "" {
		return err
	}
	if err := p.MkdirAll(path.Dir("/"+onPage(name)), perm); err != nil {
		return err
	}
	_, err := p.ask(fileRequest{Op: "mkdir", Path: name})
	return err
}

func (p *page) OpenFile(name string, flags int, _ fs.FileMode) (host.File, error) {
	f := &file{page: p, name: name, flags: flags}
	a, err := p.ask(fileRequest{Op: "read", Path: name})
	switch {
	case errors.Is(err, fs.ErrNotExist) && flags&host.Create != 0:
		return f, p.write(name, nil)
	case err != nil:
		return nil, err
	case flags&host.Exclusive != 0:
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.EEXIST}
	case a.Entries[0].Folder:
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.EISDIR}
	case flags&host.Truncate != 0:
		return f, p.write(name, nil)
	}
	f.data = a.Data
	return f, nil
}

// An entry is an [fs.FileInfo].
type entry struct {
	BaseName string `json:"name"`
	Bytes    int64  `json:"size"`
	Folder   bool   `json:"folder"`
	Modified string `json:"modified"`
}

func (e entry) Name() string { return e.BaseName }
func (e entry) Size() int64  { return e.Bytes }
func (e entry) IsDir() bool  { return e.Folder }
func (e entry) Sys() any     { return nil }

func (e entry) Mode() fs.FileMode {
	if e.Folder {
		return fs.ModeDir | 0o755
	}
	return 0o644
}

func (e entry) ModTime() time.Time {
	modified, _ := time.Parse(time.RFC3339, e.Modified) // the zero time, where the page has none
	return modified
}

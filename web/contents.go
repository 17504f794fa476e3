package web

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host/llvm"
	"irlab/internal/view/ipynb"
	"irlab/notebooks"
)

// contents are the files that a site's visitors see.
type contents struct {
	files folder
	start string // the one that is open on a first visit
}

func (s Site) contents() (contents, error) {
	if len(s.Paths) == 0 {
		return course()
	}
	c := contents{files: folder{}}
	for _, given := range s.Paths {
		files, err := s.filesOf(given)
		if err != nil {
			return c, err
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if other, taken := c.files[name]; taken && !bytes.Equal(other, files[name]) {
				return c, fmt.Errorf("%s brings a second file named %s", given, name)
			}
			c.files[name] = files[name]
			if c.start == "" && isNotebook(name) {
				c.start = name
			}
		}
	}
	return c, nil
}

// course returns the lessons as notebooks that have not been run, and a page that lists them in order.
func course() (contents, error) {
	c := contents{files: notebooks.Materials(), start: "README.md"}
	index := "# irlab: a course in LLVM IR\n\n" +
		"Open a lesson, and press Shift-Enter to run each cell. Everything runs in this tab.\n" +
		"Your work is saved in this browser as you go; File > Download gives you a copy.\n\n"
	for i, lesson := range notebooks.Lessons() {
		name := lesson.Name + ".ipynb"
		data, err := ipynb.FromScript(lesson.Text).Encode()
		if err != nil {
			return c, err
		}
		c.files[name] = data
		index += fmt.Sprintf("%d. [%s](%s)\n", i+1, lesson.Title, name)
	}
	c.files[c.start] = []byte(index)
	return c, nil
}

func isNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// filesOf returns what an argument brings: all of a folder, or a file with those that it opens.
// A replay file becomes a notebook.
func (s Site) filesOf(given string) (folder, error) {
	info, err := machine.Stat(given)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		if machine.IsFile(filepath.Join(given, fileList)) || isInside(s.Out, given) {
			return nil, fmt.Errorf("the site cannot be inside %s, which it is to hold", given)
		}
		return readFolder(given)
	}

	dir := filepath.Dir(given)
	files := folder{}
	for _, file := range withOpened(given) {
		name, _ := filepath.Rel(dir, file)
		if !isInside(file, dir) {
			s.Tell(fmt.Sprintf("%s needs %s, which is outside its folder, and is left out", given, file))
			continue
		}
		files[filepath.ToSlash(name)], err = machine.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if name != filepath.Base(given) {
			s.Tell(fmt.Sprintf("added %s, which %s opens", name, given))
		}
	}
	if !commands.IsReplayFile(given) {
		return files, nil
	}
	src, err := machine.ReadText(given)
	if err != nil {
		return nil, err
	}
	if isNotebook(given) {
		_, err := ipynb.Decode(src)
		return files, err
	}
	name := filepath.Base(given)
	delete(files, name)
	files[strings.TrimSuffix(name, path.Ext(name))+".ipynb"], err = ipynb.FromScript(src.Text).Encode()
	return files, err
}

func isInside(file, dir string) bool {
	file, _ = filepath.Abs(file)
	dir, _ = filepath.Abs(dir)
	relative, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(relative)
}

// withOpened returns a file, and those that it names in `open` and `source` commands or includes.
// What other commands name is left out: a file that a notebook saves may be an exercise's answer.
func withOpened(first string) []string {
	files := []string{filepath.Clean(first)}
	for i := 0; i < len(files); i++ {
		dir := filepath.Dir(files[i])
		for _, e := range entriesOf(files[i], "open", "source") {
			_, rest := script.FirstWord(e.Text()[:script.CodeEnd(e.Text())])
			words, _ := shellquote.Split(rest)
			unquoted, _, _ := strings.Cut(rest, " -") // one name may have blanks in it, and no quotes
			for _, word := range append(words, strings.TrimSpace(unquoted)) {
				file := filepath.Join(dir, word)
				if machine.IsFile(file) && !slices.Contains(files, file) {
					files = append(files, llvm.WithHeaders(machine, file, dir, words)...)
				}
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// entriesOf returns the uses of some commands in a notebook or replay file, and nothing for any other file.
func entriesOf(file string, names ...string) []*script.Entry {
	if !commands.IsReplayFile(file) {
		return nil
	}
	src, err := machine.ReadText(file)
	if err != nil {
		return nil
	}
	sources := []*diag.Source{src}
	if isNotebook(file) {
		nb, err := ipynb.Decode(src)
		if err != nil {
			return nil
		}
		sources = nb.Sources(filepath.Base(file))
	}
	var entries []*script.Entry
	for _, src := range sources {
		for _, e := range commands.Split(src).Entries {
			if word, _ := script.FirstWord(e.Text()); slices.Contains(names, word) {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// precompile returns the IR of the C, C++ and bitcode files below root: each as `open` makes it
// with no flags, and with the flags that the notebooks give.
func (s Site) precompile(ctx context.Context, root string, c contents) folder {
	compiled := folder{}
	keep := func(name, text string) {
		compiled[strings.TrimPrefix(llvm.PrecompiledDir, "/.")+"/"+name] = []byte(text)
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		file := filepath.Join(root, filepath.FromSlash(name))
		dir := filepath.Dir(file)
		ctx := llvm.Precompiler{Root: root, Dir: dir, Keep: keep}.Attach(ctx)
		if llvm.NeedsTool(name) {
			if _, err := llvm.Load(ctx, machine, file, nil); err != nil {
				reason, _, _ := strings.Cut(err.Error(), "\n")
				s.Tell(fmt.Sprintf("the site will not open %s without flags: %s", name, strings.TrimSuffix(reason, ":")))
			}
		}
		for _, e := range entriesOf(file, "open") {
			lab := commands.New(commands.Options{})
			lab.Dir = dir
			if err := lab.Play(ctx, e, commands.Console{}); err != nil {
				s.Tell("this will fail on the site, unless an earlier cell writes the file:\n" + strings.ReplaceAll(err.Error(), root+string(filepath.Separator), ""))
			}
		}
	}
	return compiled
}

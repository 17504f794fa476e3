package commands

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/host"
	"irlab/internal/host/llvm"
	"irlab/internal/host/load"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

func openCommand() *command {
	return &command{
		name: "open", group: groupFiles, usage: "FILE... [CLANG FLAG...]", minArgs: 1, maxArgs: many, passFlags: true,
		complete: completeFiles(".ll", ".bc", ".c", ".cpp", ".cc", ".cxx", ".rs", ".sil", ".session"),
		summary:  "replace the module with that of a file",
		help: "The file is IR (.ll), bitcode (.bc), C or C++ (.c, .cpp), a Rust program (.rs), Swift SIL (.sil) or a saved session (.session). " +
			"Several files are linked into one module, as llvm-link does. " +
			"Bitcode needs llvm-dis, and C needs clang, which is given any further flags, as in `open f.c -O2`. " +
			"C is compiled with value names and debug info, and without `optnone` or `noinline`. `undo` brings the old module back.",
		example: "open example.ll",
		run:     open,
	}
}

func sourceCommand() *command {
	return &command{
		name: "source", group: groupFiles, usage: "FILE", minArgs: 1, maxArgs: many, unrecorded: true,
		complete: completeFiles(".irl", ".ipynb"),
		summary:  "run the commands of a replay file or notebook",
		help:     "Its expectations are checked, and its paths are relative to the file. If anything goes wrong, the session is as it was before. Otherwise each of its commands is a step of history.",
		example:  "source twice.irl",
		run:      source,
	}
}

// quote spells a path as a word of a command.
func quote(path string) string {
	if strings.ContainsAny(path, " \t\"';=()[]{}") || strings.HasPrefix(path, "-") || strings.HasPrefix(path, "//") {
		return `"` + strings.ReplaceAll(path, `"`, `\"`) + `"`
	}
	return path
}

// fileArg returns the file name that the command begins with, which may have blanks in it and no
// quotes, and the words from the first flag on.
func (c *call) fileArg() (file arg, rest []arg) {
	n := 1
	for n < len(c.args) && !looksLikeFlag(c.args[n].text) {
		n++
	}
	return joinArgs(c.args[:n]), c.args[n:]
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// OpeningCommand returns the command that brings a file of any kind into a session, or links several.
func OpeningCommand(path string, more ...string) string {
	if IsReplayFile(path) && len(more) == 0 {
		return "source " + quote(path)
	}
	command := "open " + quote(path)
	for _, other := range more {
		command += " " + quote(other)
	}
	return command
}

// IsReplayFile reports whether a file holds commands, and not a module.
func IsReplayFile(path string) bool { return extension(path) == ".irl" || extension(path) == ".ipynb" }

func open(c *call) error {
	file, rest := c.fileArg()
	if looksLikeFlag(file.text) {
		return c.usageError(file, "the file comes first, and then any flags")
	}
	names := c.args[:len(c.args)-len(rest)]
	if c.namesSeveralFiles(names) {
		return c.openLinked(names, rest)
	}
	h, path, err := c.readable(file)
	if err != nil {
		return err
	}
	if IsReplayFile(path) {
		return file.errorf("%s holds commands, not a module", file.value()).WithHint("`source %s` runs them", file.text)
	}
	var flags []string
	for _, a := range rest {
		flags = append(flags, a.value())
	}
	if llvm.NeedsTool(path) {
		// A site has IR that was made when it was built.
		if err := c.allow(file, "run clang or llvm-dis"); err != nil && !c.Host.InBrowser() {
			return err
		}
	} else if len(flags) > 0 {
		return rest[0].errorf("flags are for clang, which is not run on %s", file.value())
	}
	if extension(path) == ".session" {
		return c.openSession(file)
	}
	m, err := load.File(c.ctx, h, path, flags)
	if err != nil {
		return err
	}
	c.session.Replace(m)
	c.confirm("opened %s: %s", file.value(), definitionsOf(m))
	return nil
}

// definitionsOf lists the functions that a module defines or, if they are many, counts them.
func definitionsOf(m *ir.Module) string {
	var names []string
	for f := range m.Definitions() {
		names = append(names, "@"+f.Name())
	}
	if len(names) > 0 && len(names) <= maxListed {
		return strings.Join(names, ", ")
	}
	return words.Count(len(names), "function")
}

func (c *call) openSession(file arg) error {
	data, err := c.readFile(file)
	if err != nil {
		return err
	}
	c.unrecorded = c.session.IsNew() // it then brings its own transcript
	if err := c.session.Decode(c.entry.Text(), data); err != nil {
		return file.errorf("cannot open %s: %v", file.value(), err)
	}
	if err := c.requireAllowedPasses(); err != nil {
		return err
	}
	c.confirm("opened %s: %s", file.value(), c.sessionSummary())
	return nil
}

func (l *Lab) sessionSummary() string {
	done, _ := l.session.History()
	functions := len(slices.Collect(l.session.Module().Definitions()))
	return words.Count(functions, "function") + ", with " + words.Count(len(done), "command") + " of history"
}

// maxSourceDepth is how deeply replay files may source each other.
const maxSourceDepth = 32

func source(c *call) error {
	file := joinArgs(c.args)
	h, path, err := c.readable(file)
	if err != nil {
		return err
	}
	if slices.Contains(c.sources, path) || len(c.sources) == maxSourceDepth {
		return file.errorf("%s sources itself", file.value())
	}
	texts, err := ReadReplay(h, path)
	if err != nil {
		return err
	}
	defer func(dir string, sources []string) { c.Dir, c.sources = dir, sources }(c.Dir, c.sources)
	c.Dir, c.sources = filepath.Dir(path), append(c.sources, path)
	// Only a file of the teacher's may name others of the teacher's, and those lie beside it.
	defer func(teacher *host.Host) { c.Marking.Teacher = teacher }(c.Marking.Teacher)
	c.Marking.Teacher = nil
	if h.Root() != c.Host.Root() || !c.Host.IsFile(path) {
		c.Marking.Teacher = new(h.Confined(c.Dir))
	}
	console := c.console
	console.Confirm = nil
	for _, passage := range texts {
		err := c.Attempt(c.ctx, passage, console, func() error { return c.PlayAll(c.ctx, passage.Source, console) })
		if errors.Is(err, ErrQuit) {
			break
		} else if err != nil {
			return err
		}
	}
	c.confirm("ran %s", file.value())
	return nil
}

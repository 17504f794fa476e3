package commands

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/ir/asm"
	"irlab/internal/view/ipynb"
	"irlab/session"
)

// A saved .irl or .ipynb must build the module that was saved. The commands that were typed need
// not: a file that one of them read may have changed, say. So they are rehearsed (rehearsal.go), and
// if they lead elsewhere, the file has the module itself.

// notePath records, for the transcript, that a stretch of the command names a file.
func (c *call) notePath(path session.TypedPath) {
	overlaps := func(p session.TypedPath) bool { return p.Start < path.End && path.Start < p.End }
	c.typed.Paths = append(slices.DeleteFunc(c.typed.Paths, overlaps), path)
	slices.SortFunc(c.typed.Paths, func(a, b session.TypedPath) int { return a.Start - b.Start })
}

// failedCommand returns a command as the transcript has it when it has failed.
func failedCommand(typed session.Typed, err error) session.Typed {
	typed.Failed = true
	fault, ok := errors.AsType[*engine.Fault](err)
	if ok && strings.Contains(err.Error(), string(fault.Kind)) {
		typed.Fault = string(fault.Kind)
	}
	return typed
}

// replayFile returns the contents of a .irl or .ipynb file that builds the module.
func (c *call) replayFile(file arg) ([]byte, error) {
	texts, err := c.replayTexts(file)
	if err != nil {
		return nil, err
	}
	if extension(file.value()) == ".irl" {
		return []byte(strings.Join(append(texts, ""), "\n")), nil
	}
	nb := ipynb.New()
	for _, text := range texts {
		nb.Add(ipynb.Code, text)
	}
	return nb.Encode()
}

// replayTexts returns the best of three ways to build the module: the commands that were typed, its IR, or a session file.
func (c *call) replayTexts(file arg) ([]string, error) {
	dir := filepath.Dir(c.path(file))
	typed := relativeTo(dir, c.session.Transcript())
	var mismatch error
	for _, spelling := range spellings(dir) {
		var texts []string
		texts, mismatch = c.rehearse(spelling, typed)
		if mismatch == nil || c.ctx.Err() != nil {
			return texts, c.ctx.Err()
		}
	}

	record := []string{"; These commands made the module, but would not make it again:"}
	for _, t := range typed {
		if !t.Failed {
			record = append(record, commentedOut(t.Text))
		}
	}
	preamble := strings.Join(record, "\n")
	texts, unreadable := c.rehearse(dir, []session.Typed{{Text: strings.TrimSpace(asm.Module(c.module()))}})
	if unreadable == nil {
		c.note("%v, so %s has the module as IR, and the commands as comments", mismatch, file.value())
		return append([]string{preamble}, texts...), nil
	}

	// Unfinished code can have parts that IR has no way to write.
	data, err := c.session.Encode()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(c.ctx.Err(), c.mayWrite(file)); err != nil {
		return nil, err
	}
	name := file.value() + ".session"
	if err := c.saveAs(file, name, c.resolve(name), data); err != nil {
		return nil, err
	}
	c.note("%v, so %s opens %s, and has the commands as comments; keep the two together", mismatch, file.value(), name)
	return []string{preamble, "open " + quote(filepath.Base(name))}, nil
}

// spellings returns a folder's path as given and then, if that differs, as absolute or relative.
// clang's debug information depends on how a file was reached, and that is no difference that matters.
func spellings(dir string) []string {
	other, err := filepath.Abs(dir)
	if err == nil && filepath.IsAbs(dir) {
		here, _ := filepath.Abs(".") // without it, Rel fails
		other, err = filepath.Rel(here, dir)
	}
	if err != nil {
		return []string{dir}
	}
	return []string{dir, other}
}

func commentedOut(text string) string { return "; " + strings.ReplaceAll(text, "\n", "\n; ") }

// relativeTo returns commands with their paths made relative to a folder.
func relativeTo(dir string, commands []session.Typed) []session.Typed {
	dir, _ = filepath.Abs(dir) // without it, paths stay absolute
	for i := range commands {
		typed := &commands[i]
		for _, p := range slices.Backward(typed.Paths) {
			path, err := filepath.Rel(dir, p.Path)
			if err != nil {
				path = p.Path
			}
			if p.Start < 0 || p.Start > p.End || p.End > len(typed.Text) {
				continue // only a damaged session file has this
			}
			typed.Text = typed.Text[:p.Start] + quote(filepath.ToSlash(path)) + typed.Text[p.End:]
		}
		typed.Paths = nil
	}
	return commands
}

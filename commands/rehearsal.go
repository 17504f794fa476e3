package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/engine/engines"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/session"
)

// A rehearsal plays a transcript in a new session, as `irlab replay` will, and mends it on the way.
// It shows nothing, and the programs that it runs can write no file and get no input.
type rehearsal struct {
	lab      *Lab
	patience time.Duration // what is left of the time for commands that only look or run
	texts    []string
}

// rehearsalPatience keeps saving quick. Runs for which it leaves no time are taken on trust.
const rehearsalPatience = time.Second

// rehearse returns the texts of a replay file in dir, or why they would not build the module.
func (c *call) rehearse(dir string, transcript []session.Typed) ([]string, error) {
	r := &rehearsal{lab: New(Options{Host: c.Host, MaxMemory: c.MaxMemory}), patience: rehearsalPatience}
	r.lab.Dir = dir
	defer r.lab.session.Close()
	for i, typed := range transcript {
		if typed.Failed && !isLookedAt(transcript[i+1:]) {
			continue
		}
		if err := r.play(c.ctx, typed); err != nil {
			return nil, fmt.Errorf("`%s` would now fail", firstLine(typed.Text))
		}
	}
	if !sameModule(r.lab.session.Module(), c.module()) {
		return nil, errors.New("the commands would now build another module, as happens when a file that they read has changed")
	}
	// A file is cut into entries as a whole, and neighbours can be read as one.
	if len(transcript) > 1 && !cutsAlike(r.texts) {
		return nil, errors.New("the commands would be read differently from a file")
	}
	return r.texts, nil
}

func entriesOf(text string) *script.Script { return Split(&diag.Source{Name: "command", Text: text}) }

// cutsAlike reports whether texts have the same commands together as apart. IR may be grouped in another way.
func cutsAlike(texts []string) bool {
	commandsOf := func(text string) (commands []string) {
		for _, e := range entriesOf(text).Entries {
			if commandOf(e) != nil {
				commands = append(commands, e.Text())
			}
		}
		return commands
	}
	var apart []string
	for _, text := range texts {
		apart = append(apart, commandsOf(text)...)
	}
	return slices.Equal(apart, commandsOf(strings.Join(texts, "\n")))
}

// isLookedAt reports whether one of the commands after a failed run uses what that left.
func isLookedAt(later []session.Typed) bool {
	for _, typed := range later {
		switch script.Command(typed.Text, isCommand) {
		case "next", "into", "finish", "continue", "back", "print", "where", "memory", "trace", "break", "cfg":
			return true
		case "debug":
			return strings.Contains(typed.Text, "--end")
		case "run", "":
			return false
		}
	}
	return false
}

// play adds a command to the file. It fails only if the module cannot be built without it.
func (r *rehearsal) play(ctx context.Context, typed session.Typed) error {
	text := typed.Text
	if typed.Failed {
		text += "\n" + script.Expectation{Fails: true, Text: typed.Fault}.String()
	}
	parsed := entriesOf(text)
	if err := parsed.Err(); err != nil {
		return err
	}
	s := r.lab.session
	if len(parsed.Entries) == 1 && (typed.OfRun || !shapesSession(parsed.Entries[0])) {
		r.tryLooking(ctx, typed, parsed.Entries[0], text)
		return nil
	}
	for _, e := range parsed.Entries {
		if commandName(e) == "back" && s.IsDebugging() {
			s.CloseRun() // what closed it the first time is not in the file
			r.texts = append(r.texts, "debug --end")
		}
		if err := r.lab.Play(ctx, e, Console{}); err != nil {
			return err
		}
	}
	r.texts = append(r.texts, text)
	return nil
}

// tryLooking adds a command that only looks or runs. If it would not work again, it becomes a comment.
func (r *rehearsal) tryLooking(ctx context.Context, typed session.Typed, e *script.Entry, text string) {
	s := r.lab.session
	before := s.Mark()
	why := r.whyNotRepeatable(ctx, typed, e)
	if why == "" {
		r.texts = append(r.texts, text)
		return
	}
	s.Rewind(before)
	r.texts = append(r.texts, "; left out, since "+why+":\n"+commentedOut(typed.Text))
}

// whyNotRepeatable plays a command that only looks or runs, and returns "" if it can stay.
func (r *rehearsal) whyNotRepeatable(ctx context.Context, typed session.Typed, e *script.Entry) string {
	lab := r.lab
	name := commandName(e)
	if typed.OfRun && !lab.session.IsDebugging() {
		return "its debug run is not in this file"
	}
	// These write files or start programs, so they are not tried. They worked on this very module before.
	if slices.Contains([]string{"check", "emit", "bench", "cache", "goal"}, name) {
		return ""
	}
	onOtherEngine := strings.Contains(e.Text(), "--engine") || lab.session.Engine != "" && lab.session.Engine != engines.All[0].Name
	if name == "run" && onOtherEngine && !typed.Failed {
		lab.session.CloseRun()
		return ""
	}

	world := lab.Host
	defer func() { lab.Host = world }()
	lab.Host = world.Confined(string(filepath.Separator))
	dir := lab.Dir
	defer func() { lab.Dir = dir }()
	lab.Dir, _ = filepath.Abs(dir)

	isRun := commandOf(e).group == groupRun && name != "engine" && name != "break" || typed.OfRun
	if isRun {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.patience)
		defer cancel()
		start := world.Now()
		defer func() { r.patience -= world.Now().Sub(start) }()
	}
	input := &noInput{}
	err := lab.Play(ctx, e, Console{Stdin: input})
	switch {
	case input.wasRead && (err != nil || typed.Failed):
		return "it needs the input that was typed"
	case ctx.Err() != nil && !typed.Failed && !input.wasRead && (name == "run" || name == "profile" || name == "trace"):
		if name == "run" {
			lab.session.CloseRun()
		}
		return ""
	case ctx.Err() != nil:
		return "it takes too long to be tried again"
	case err != nil:
		return "it would not go as it did"
	}
	return ""
}

// noInput is an empty standard input that knows whether it was asked.
type noInput struct{ wasRead bool }

func (n *noInput) Read([]byte) (int, error) {
	n.wasRead = true
	return 0, io.EOF
}

// sameModule reports whether two modules have the same text, but for the paths by which their files were reached.
func sameModule(a, b *ir.Module) bool {
	hasPath := func(line string) bool {
		return strings.HasPrefix(line, "; ModuleID") || strings.HasPrefix(line, "source_filename") || strings.Contains(line, "= !DIFile(")
	}
	lines := func(m *ir.Module) []string {
		return slices.DeleteFunc(strings.Split(asm.Module(m), "\n"), func(line string) bool { return line == "" || hasPath(line) })
	}
	return slices.Equal(lines(a), lines(b))
}

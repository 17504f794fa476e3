package repl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/internal/view/ipynb"
)

// A Mode is a way to replay.
type Mode int

// The modes.
const (
	Show   Mode = iota // each command and its output
	Check              // only what goes wrong
	Update             // rewrite the expectations
	Pause              // as Show, with a key press before each command
)

// A Player replays files, each in a new session.
type Player struct {
	Streams
	Mode    Mode
	Options commands.Options
	// Restricted confines each session to the folder of its file.
	Restricted bool
}

// File replays a replay file or a notebook.
func (p *Player) File(ctx context.Context, path string) error {
	lab := p.newLab(filepath.Dir(path))
	texts, err := commands.ReadReplay(lab.Host, path)
	if err != nil {
		return err
	}
	if p.Mode == Update {
		return p.update(ctx, lab, path, texts)
	}
	return p.play(ctx, lab, texts)
}

// Text replays a text that is in no file.
func (p *Player) Text(ctx context.Context, name, text string) error {
	return p.play(ctx, p.newLab("."), []commands.Passage{{Source: &diag.Source{Name: name, Text: text}}})
}

func (p *Player) newLab(dir string) *commands.Lab {
	options := p.Options
	if p.Restricted {
		options.Host = options.Host.Confined(dir)
	}
	lab := commands.New(options)
	lab.Dir = dir
	return lab
}

func (p *Player) play(ctx context.Context, lab *commands.Lab, texts []commands.Passage) error {
	console, out := p.console()
	console.Note = out.print // a note belongs to the transcript, as an expected failure does
	switch {
	case p.Mode == Check:
		console, out = commands.Console{Stdin: p.In}, &printer{w: io.Discard}
	case p.Mode == Pause && p.Interactive():
		console.Confirm = out.print
		out.print(view.Textf(view.Note, "Any key runs the next command; q stops."))
	}
	for _, passage := range texts {
		err := lab.Attempt(ctx, passage, console, func() error { return p.playPassage(ctx, lab, passage.Source, console, out) })
		if errors.Is(err, commands.ErrQuit) {
			break
		}
		if err != nil {
			return err
		}
	}
	return out.failure()
}

func (p *Player) playPassage(ctx context.Context, lab *commands.Lab, src *diag.Source, console commands.Console, out *printer) error {
	s := commands.Split(src)
	if err := s.Err(); err != nil {
		return err
	}
	for _, e := range s.Entries {
		out.print(echo(e.Comments, lab.Prompt(), e.Text()))
		err := p.wait()
		if err == nil {
			err = lab.Play(ctx, e, console)
		}
		if err != nil {
			return locateIn(e, err)
		}
	}
	out.print(echo(s.Comments, "", ""))
	return nil
}

// locateIn adds the entry's file and line to an error that points somewhere else, such as into an opened file.
func locateIn(e *script.Entry, err error) error {
	if strings.HasPrefix(err.Error(), e.Source.Name+":") {
		return err
	}
	return fmt.Errorf("%s:%d: %w", e.Source.Name, e.Pos().Line(), err)
}

// continuation is the prompt of an entry's later lines.
const continuation = "...> "

// echo shows an entry as it would look in the terminal, under its comments.
func echo(comments []string, prompt, text string) view.View {
	var listing view.Listing
	for _, comment := range comments {
		listing.Lines = append(listing.Lines, view.Line{Text: comment})
	}
	for line := range strings.Lines(text) {
		listing.Lines = append(listing.Lines, view.Line{Text: prompt + strings.TrimSuffix(line, "\n")})
		prompt = continuation
	}
	return listing
}

// wait holds a paused replay until a key is pressed. With input that is not a terminal, each byte
// is a key, and after the last there is no more waiting.
func (p *Player) wait() error {
	if p.Mode != Pause {
		return nil
	}
	keys := make([]byte, 1)
	if keyboard, ok := host.Terminal(p.In); ok {
		if state, err := term.MakeRaw(keyboard); err == nil {
			defer func() { _ = term.Restore(keyboard, state) }()
		}
		keys = make([]byte, 16) // an arrow key, which is what a clicker sends, is several bytes
	}
	_, _ = p.In.Read(keys)
	if keys[0] == 'q' || keys[0] == ctrlC || keys[0] == ctrlD {
		return commands.ErrQuit
	}
	return nil
}

const (
	ctrlC  = 3
	ctrlD  = 4
	escape = 27
)

// update runs the file and rewrites the expectations that are not met. A command that fails and
// is not expected to is still an error, and then nothing is written.
func (p *Player) update(ctx context.Context, lab *commands.Lab, path string, texts []commands.Passage) error {
	rewritten := make([]string, len(texts))
	count := 0
	for i, passage := range texts {
		s := commands.Split(passage.Source)
		updated := map[*script.Entry][]script.Expectation{}
		err := lab.Attempt(ctx, passage, commands.Console{}, func() error { return p.findUpdates(ctx, lab, s, updated) })
		if err != nil {
			return err
		}
		rewritten[i] = script.Rewrite(passage.Source, s.Entries, updated)
		count += len(updated)
	}
	if count == 0 {
		return nil
	}
	data, err := updatedFile(p.Options.Host, path, rewritten)
	if err == nil {
		err = p.Options.Host.WriteFile(path, data) // rewriting the file is what was asked for, so it needs no backup
	}
	if err == nil {
		fmt.Fprintf(p.Err, "%s: updated the expectations of %s\n", path, words.Count(count, "command"))
	}
	return err
}

// findUpdates runs a text, and adds to updated the new expectations of each entry that needs them.
func (p *Player) findUpdates(ctx context.Context, lab *commands.Lab, s *script.Script, updated map[*script.Entry][]script.Expectation) error {
	if err := s.Err(); err != nil {
		return err
	}
	for _, e := range s.Entries {
		output, failure := lab.Capture(ctx, e, commands.Console{Stdin: p.In})
		if errors.Is(failure, commands.ErrQuit) {
			break
		}
		if failure != nil && (!e.ExpectsFailure() || ctx.Err() != nil) {
			return locateIn(e, failure)
		}
		if e.Check(output, failure) != nil || e.AsksForOutput() {
			located, _ := errors.AsType[*diag.Error](failure)
			updated[e] = e.Updated(output, located)
		}
	}
	return nil
}

// updatedFile returns the file with new texts in place of its old ones, and with the line ends that it had.
func updatedFile(h host.Host, path string, texts []string) ([]byte, error) {
	old, err := h.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(filepath.Ext(path), ".ipynb") {
		if bytes.IndexByte(old, '\r') >= 0 {
			return []byte(strings.ReplaceAll(texts[0], "\n", "\r\n")), nil
		}
		return []byte(texts[0]), nil
	}
	src, err := diag.NewSource(path, old)
	if err != nil {
		return nil, err
	}
	nb, err := ipynb.Decode(src)
	if err != nil {
		return nil, err
	}
	for i := range nb.Cells {
		if nb.Cells[i].Kind == ipynb.Code && len(texts) > 0 {
			nb.Cells[i].Source, texts = ipynb.Text(texts[0]), texts[1:]
		}
	}
	return nb.Encode()
}

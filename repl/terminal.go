package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/chzyer/readline"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

type terminal struct {
	Streams
	lab        *commands.Lab
	editor     *readline.Instance
	keyboard   *keyboard
	console    commands.Console
	out        *printer
	interrupts <-chan host.Signal
	autosave   *commands.Autosave // nil if there is nowhere to save
	lines      int                // typed so far
}

// Terminal runs the interactive lab until the user leaves. If first is not "", it is run as if it had been typed.
func Terminal(ctx context.Context, lab *commands.Lab, greeting, first string, streams Streams) (err error) {
	t := &terminal{Streams: streams, lab: lab, keyboard: &keyboard{chunks: readChunks(readline.Stdin)}}
	t.console, t.out = streams.console()
	t.console.Confirm = t.out.print
	config := &readline.Config{
		Stdin: t.keyboard, AutoComplete: completer{lab}, EOFPrompt: "\n",
		HistoryLimit: 2000, DisableAutoSaveHistory: true, HistorySearchFold: true,
		FuncGetWidth: screenWidth,
	}
	t.out.print(view.Textf(view.Note, "%s", greeting))
	if !lab.Host.Restricted() {
		if dir, err := lab.Host.StateDir(); err == nil {
			config.HistoryFile = filepath.Join(dir, "history")
			t.autosave = lab.NewAutosave(dir)
			defer func() { t.saved(t.autosave.Close) }()
		} else {
			t.warn("history and the session will not be saved: %v", err)
		}
	}
	t.editor, err = readline.NewEx(config)
	if err != nil {
		return err
	}
	defer func() { _ = t.editor.Close() }()
	interrupts, stop := host.Signals(host.Interrupt)
	defer stop()
	t.interrupts = interrupts

	for input := (input{text: first, pasted: true}); ; {
		if t.run(ctx, input) {
			return nil
		}
		input, err = t.read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// screenWidth stands in for a terminal that does not know its size, where the editor would not complete.
func screenWidth() int {
	if width := readline.GetScreenWidth(); width > 0 {
		return width
	}
	return 80
}

func (t *terminal) warn(format string, args ...any) {
	t.console.Note(view.Textf(view.Warning, "warning: "+format, args...))
}

// saved runs a step of the autosave, and says so if that begins to fail.
func (t *terminal) saved(step func() error) {
	if t.autosave != nil {
		if err := step(); err != nil {
			t.warn("the session could not be saved for --resume: %v", err)
		}
	}
}

// An input is what was entered at one go: whole entries, unless the user gave up on the last.
type input struct {
	text string
	// pasted stops the rest at the first error, since later lines of a paste build on earlier ones.
	pasted bool
}

// read takes lines until they make whole entries. Ctrl-C drops what has been entered so far.
func (t *terminal) read() (in input, err error) {
	fmt.Fprint(t.Out, markPastes)
	defer fmt.Fprint(t.Out, unmarkPastes)
	tail := "" // the last line of a paste, which waits for Enter
	for {
		prompt := continuation
		if in.text == "" {
			prompt = t.lab.Prompt()
		}
		t.editor.SetPrompt(prompt)
		line, err := t.editor.ReadlineWithDefault(tail)
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			return input{}, nil
		case errors.Is(err, io.EOF) && in.text != "":
			return in, nil
		case err != nil:
			return in, err
		}
		tail = ""
		if !t.takePaste(&in, prompt, &line, &tail) && strings.TrimSpace(line) != "" {
			_ = t.editor.SaveHistory(line) // a history that cannot be written is still kept in memory
		}
		// An empty line ends a call whose bracket was left open, but a function's body may have them.
		givesUp := line == "" && !strings.Contains(in.text, "define")
		in.text += line + "\n"
		if tail == "" && (givesUp || !commands.Split(&diag.Source{Text: in.text}).Unfinished()) {
			return in, nil
		}
	}
}

// takePaste adds any paste to the line that it interrupted, and shows it. What follows its last line end is the tail.
func (t *terminal) takePaste(in *input, prompt string, line, tail *string) bool {
	p := t.keyboard.takePaste()
	if p == nil {
		return false
	}
	end := strings.LastIndexByte(p.text, '\n')
	*line = *line + p.text[:end]
	*tail = editable(p.text[end+1:])
	in.pasted = in.pasted || p.marked
	fmt.Fprint(t.Out, "\x1b[A\r\x1b[K") // over the line that the editor has just ended
	t.out.print(echo(nil, prompt, *line+"\n"))
	if !p.marked || !strings.Contains(*line, "\n") {
		for _, e := range commands.Split(&diag.Source{Text: *line}).Entries {
			if !e.Unfinished && !strings.Contains(e.Text(), "\n") {
				_ = t.editor.SaveHistory(editable(e.Text()))
			}
		}
	}
	return true
}

// run plays the entries of an input, and reports whether the user has asked to leave.
func (t *terminal) run(ctx context.Context, in input) (quit bool) {
	s := commands.Split(&diag.Source{Name: typedName, Text: in.text, LinesBefore: t.lines})
	if len(s.Entries) > 0 {
		t.lines += strings.Count(strings.TrimSuffix(in.text, "\n"), "\n") + 1
	}
	for i, e := range s.Entries {
		err := t.play(ctx, e)
		if errors.Is(err, commands.ErrQuit) {
			return true
		} else if err == nil {
			continue
		}
		t.Report(err)
		if left := len(s.Entries) - i - 1; left > 0 && (in.pasted || errors.Is(err, context.Canceled)) {
			t.out.print(view.Textf(view.Note, "The rest of the paste, %s, was not run.", words.Count(left, "command")))
			break
		}
	}
	return false
}

// play runs one entry, which Ctrl-C interrupts.
func (t *terminal) play(ctx context.Context, e *script.Entry) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	select {
	case <-t.interrupts: // left over from the entry before
	default:
	}
	go func() {
		select {
		case <-t.interrupts:
			fmt.Fprintln(t.Out) // after the ^C that the terminal has echoed
			cancel()
		case <-ctx.Done():
		}
	}()
	console := t.console
	console.Stdin = programInput{t.keyboard, ctx}
	defer t.saved(func() error { return t.autosave.Record(e) })
	return t.lab.Play(ctx, e, console)
}

type completer struct{ lab *commands.Lab }

// maxCompletions is how many choices are listed; with more, only what they share is completed.
const maxCompletions = 200

// Do returns what each choice would add at the cursor, and the length of the word so far.
func (c completer) Do(line []rune, cursor int) (additions [][]rune, length int) {
	text := string(line[:cursor])
	start, choices := c.lab.Complete(text)
	if n := len(choices); n > maxCompletions {
		choices = append(choices[:maxCompletions-1], choices[n-1]) // sorted, so the last bounds what they share
	}
	for _, choice := range choices {
		additions = append(additions, []rune(choice[len(text)-start:]))
	}
	return additions, utf8.RuneCountInString(text[start:])
}

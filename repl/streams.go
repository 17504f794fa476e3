// Package repl has the front ends that work on text: the terminal, piped input and replay files.
// They move text and results, and know no command.
//
// The exported names serve irlab's own subcommands, and are not part of the Go API.
package repl

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"

	"irlab/commands"
	"irlab/internal/host"
	"irlab/internal/view"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

func isTerminal(w io.Writer) bool {
	_, ok := host.Terminal(w)
	return ok
}

// OnScreen reports whether Out is a terminal.
func (s Streams) OnScreen() bool { return isTerminal(s.Out) }

// Interactive reports whether a person is at both ends.
func (s Streams) Interactive() bool {
	_, isKeyboard := host.Terminal(s.In)
	return isKeyboard && s.OnScreen()
}

// A printer writes views to one stream, in colour if that is a terminal, and remembers the first failure.
type printer struct {
	w   io.Writer
	err error
}

func (p *printer) print(v view.View) {
	if err := view.WriteText(p.w, v, !color.NoColor && isTerminal(p.w)); p.err == nil {
		p.err = err
	}
}

// console sends results to Out and notes to Err. The printer is that of Out.
func (s Streams) console() (commands.Console, *printer) {
	out, notes := &printer{w: s.Out}, &printer{w: s.Err}
	return commands.Console{Stdin: s.In, Stdout: s.Out, Stderr: s.Err, Show: out.print, Note: notes.print}, out
}

// Report writes an error to Err, with its first line in colour if that is a terminal.
func (s Streams) Report(err error) {
	first, rest, _ := strings.Cut(strings.TrimRight(fmt.Sprint("error: ", err), "\n"), "\n")
	message := view.Group{view.Text{Tone: view.Error, Text: first}}
	if rest != "" {
		message = append(message, view.Text{Text: rest})
	}
	(&printer{w: s.Err}).print(message)
}

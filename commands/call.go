package commands

import (
	"context"
	"errors"
	"io"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/view"
	"irlab/session"
)

// A call is one command being carried out.
type call struct {
	*Lab
	ctx     context.Context
	entry   *script.Entry
	command *command // nil for IR and builder calls
	args    []arg    // the words after the name, without the flags
	flags   map[string][]arg

	// The streams for a program that is run; none is nil.
	stdin  io.Reader
	stdout *lineWriter
	stderr io.Writer

	console    Console
	inProgress *session.Progress // when the command began
	typed      session.Typed
	unrecorded bool // the command stays out of the transcript
}

func newCall(ctx context.Context, l *Lab, e *script.Entry, console Console) *call {
	c := &call{
		Lab: l, ctx: ctx, entry: e, console: console,
		stdin: console.Stdin, stdout: &lineWriter{w: orDiscard(console.Stdout)}, stderr: orDiscard(console.Stderr),
		inProgress: l.session.InProgress(), typed: session.Typed{Text: e.Text()},
	}
	if c.stdin == nil {
		c.stdin = strings.NewReader("")
	}
	return c
}

// carryOut is the whole of a command, inside Session.Do.
func (c *call) carryOut() error {
	if err := c.dispatch(); err != nil {
		return err
	}
	c.noteWhatEnds()
	if !c.unrecorded {
		c.session.Record(c.typed)
	}
	if c.entry.Skipped > 0 {
		c.note("lines without a prompt after `%s` were taken for its output, and not run", c.entry.Text())
	}
	return nil
}

// noteWhatEnds tells of a pass or a debug run that the command has cut short.
func (c *call) noteWhatEnds() {
	wasReplaced := c.session.State.Progress == nil && c.journal().Mark() > 0
	if c.inProgress != nil && !c.inProgress.Done && (wasReplaced || c.session.EndsProgress()) {
		c.note("this change ends %s that was in progress; `undo` brings it back", progressName(c.inProgress))
	}
	if c.session.EndsDebugRun() {
		c.note("this change ends the debug run")
	}
}

func (c *call) dispatch() error {
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	name := script.Command(c.entry.Text(), isCommand)
	if name == "" {
		return c.build()
	}
	c.command = byName()[name]
	c.unrecorded = c.command.unrecorded
	if err := c.parseArgs(c.entry.Start() + len(name)); err != nil {
		return err
	}
	return c.command.run(c)
}

func (c *call) module() *ir.Module   { return c.session.Module() }
func (c *call) journal() *ir.Journal { return c.session.Journal() }

// show gives a result.
func (c *call) show(v view.View) {
	if view.HasFigure(v) {
		c.session.KeepPicture(v)
	}
	c.send(c.console.Show, v)
	c.explainSymbolsIn(v)
}

// confirm tells someone who is watching that a change worked.
func (c *call) confirm(format string, args ...any) {
	c.send(c.console.Confirm, view.Textf(view.Note, format, args...))
}

// note gives an aside, which in a script goes to standard error.
func (c *call) note(format string, args ...any) {
	c.send(c.console.Note, view.Textf(view.Note, "note: "+format, args...))
}

func (c *call) send(to func(view.View), v view.View) {
	c.stdout.endLine()
	if to != nil && v != nil {
		to(v)
	}
}

// report shows v or, if --json was given, data.
func report[T any](c *call, data T, v view.View) (err error) {
	if c.has("json") {
		v, err = view.JSON(data)
		if err != nil {
			return err
		}
	}
	c.show(v)
	return nil
}

// A lineWriter remembers whether a program's output stopped in the middle of a line.
type lineWriter struct {
	w       io.Writer
	midLine bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		w.midLine = p[len(p)-1] != '\n'
	}
	return w.w.Write(p)
}

// endLine lets what irlab prints next begin on a line of its own.
func (w *lineWriter) endLine() {
	if w.midLine {
		_, _ = w.Write([]byte{'\n'}) // a broken stream has been reported by the write before
	}
}

// explain gives a failure the entry's place if it has none, and names a lookalike character in its line.
func (c *call) explain(err error) error {
	e, ok := errors.AsType[*diag.Error](err)
	switch {
	case errors.Is(err, context.Canceled) && !ok:
		return &failure{diag.Errorf(c.entry.Pos(), "interrupted"), err}
	case !ok:
		e = diag.Errorf(c.entry.Pos(), "%v", err)
		err = &failure{e, err}
	case !e.Pos.IsValid():
		e.Pos = c.entry.Pos()
	}
	if e.Pos.Source == c.entry.Source {
		line := e.Pos.LineText()
		script.NameLookalikes(e, line[:script.CodeEnd(line)])
	}
	return err
}

// A failure is an error that had no place, with the place of its command.
type failure struct {
	located *diag.Error
	cause   error
}

// Error leaves out the command's text, which says nothing when there is nothing in it to point at.
func (f *failure) Error() string {
	unlocated := *f.located
	unlocated.Pos = diag.Pos{}
	return f.located.Pos.String() + ": " + unlocated.Error()
}

func (f *failure) Unwrap() []error { return []error{f.located, f.cause} }

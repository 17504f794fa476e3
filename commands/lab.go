package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/session"
)

// Options bound what a Lab may do.
type Options struct {
	// Host is the world outside. A confined one makes the session restricted.
	Host      host.Host
	Lenient   bool   // poison and uninitialised values give warnings, not faults
	MaxSteps  uint64 // of one run; 0 is no limit
	MaxMemory uint64 // in bytes; 0 is the engine's default
	Marking   Marking
}

// A Lab is a session that takes commands. It is not safe for concurrent use.
type Lab struct {
	Options
	// Dir is the folder that relative paths start from; "" is the working directory.
	Dir string

	session *session.Session
	// doubt, if it is not "", is why no goal can be said to be met.
	doubt string
	// outside counts the times that a command has depended on a file or another program.
	outside int
	resumed string   // the file of the session that was cut short and that this one goes on from, or ""
	sources []string // the replay files being read, outermost first
}

// New returns a Lab with an empty module.
func New(opts Options) *Lab { return &Lab{Options: opts, session: session.New()} }

// Session returns the Lab's session.
func (l *Lab) Session() *session.Session { return l.session }

// A Console is where a command reads and writes. Whatever is nil is left out.
type Console struct {
	// The streams of a program that is run.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Show    func(view.View) // results
	Confirm func(view.View) // word of a change that worked; only a terminal or notebook has it
	Note    func(view.View) // warnings and asides
}

// ErrQuit is the result of the command that ends the session.
var ErrQuit = errors.New("quit")

// Split cuts text into entries.
func Split(src *diag.Source) *script.Script { return script.Split(src, isCommand) }

// Execute carries out one entry, all or nothing, and pays no heed to its expectations.
// Cancelling ctx interrupts it.
func (l *Lab) Execute(ctx context.Context, e *script.Entry, console Console) (err error) {
	c := newCall(l.Host.Polling(ctx), l, e, console)
	c.ctx = passes.WithOutput(c.ctx, c.stdout)
	defer func() {
		if cause := recover(); cause != nil {
			err = InternalError(fmt.Sprint(cause))
		}
		c.stdout.endLine()
		if err != nil && !errors.Is(err, ErrQuit) {
			err = c.explain(err)
		}
	}()
	before := l.session.Mark()
	err = l.session.Do(e.Text(), c.carryOut)
	if err == nil {
		return nil
	}
	if !l.session.IsDebugging() {
		replaceDebugHint(err, "")
	}
	// The commands that follow may look at the run that this one has left.
	if !c.unrecorded && ctx.Err() == nil && !l.session.Mark().SameRuns(before) {
		l.session.Record(failedCommand(c.typed, err))
	}
	return err
}

// Play carries out one entry and checks its expectations. A failure that was expected is shown as
// a note, and is no error.
func (l *Lab) Play(ctx context.Context, e *script.Entry, console Console) error {
	if len(e.Expectations) == 0 {
		err := l.Execute(ctx, e, console)
		if console.Confirm == nil {
			replaceDebugHint(err, "") // nobody is there to type
		}
		return err
	}
	output, failure := l.Capture(ctx, e, console)
	if failure != nil && ctx.Err() != nil {
		return failure
	}
	if err := e.Check(output, failure); err != nil {
		return err
	}
	if failure != nil && console.Note != nil {
		console.Note(view.Textf(view.Error, "error, as expected: %v", failure))
	}
	return nil
}

// PlayAll plays the entries of a text, up to the first that goes wrong.
func (l *Lab) PlayAll(ctx context.Context, src *diag.Source, console Console) error {
	s := Split(src)
	if err := s.Err(); err != nil {
		return err
	}
	for _, e := range s.Entries {
		if err := l.Play(ctx, e, console); err != nil {
			return err
		}
	}
	return nil
}

// Capture is Execute, and also returns as plain text what expectations are compared with:
// the results, the notes and the output of the program.
func (l *Lab) Capture(ctx context.Context, e *script.Entry, console Console) (output string, err error) {
	var text captured
	tee := func(next func(view.View)) func(view.View) {
		return func(v view.View) {
			text.kept.WriteString(view.String(v))
			if next != nil {
				next(v)
			}
		}
	}
	console.Show = tee(console.Show)
	console.Note = tee(console.Note)
	console.Stdout = io.MultiWriter(&text, orDiscard(console.Stdout))
	console.Stderr = io.MultiWriter(&text, orDiscard(console.Stderr))
	err = l.Execute(ctx, e, console)
	return text.kept.String(), err
}

// maxCaptured is how much of a program's output is kept for expectations to look at.
const maxCaptured = 16 << 20

type captured struct{ kept strings.Builder }

func (c *captured) Write(p []byte) (int, error) {
	if c.kept.Len() < maxCaptured {
		c.kept.Write(p)
		if c.kept.Len() >= maxCaptured {
			c.kept.WriteString("\n")
		}
	}
	return len(p), nil
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

// InternalError words a panic for the user. It must be called while the panic is being recovered,
// so that it can name the function at fault.
func InternalError(cause string) error {
	where := ""
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for panicking, more := false, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		// A panic may have been caught and raised again. The deepest is the first.
		if name, ours := strings.CutPrefix(frame.Function, "irlab/"); ours && panicking {
			where = fmt.Sprintf(" (in %s, line %d)", name, frame.Line)
			panicking = false
		}
		panicking = panicking || frame.Function == "runtime.gopanic"
	}
	return &diag.Error{
		Message: "internal error: " + cause + where,
		Notes:   []string{"This is a fault in irlab, not in your input. Nothing was changed."},
		Hint:    "please report it in irlab's issue tracker, with this message, `irlab --version` and the file from `save bug.irl`",
	}
}

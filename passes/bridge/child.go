package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"irlab/internal/host"
)

// This file starts the child program, and bounds what it can print.

// resolve makes a path absolute, so that nothing searches for it.
func (o Options) resolve(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(o.Dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// program reads what follows "exec:": the path of a program or, in quotes, one with its arguments.
// No shell is involved.
func (o Options) program(text string) ([]string, error) {
	argv, err := shellquote.Split(text)
	if len(argv) == 1 {
		text = argv[0]
		argv, err = shellquote.Split(text)
	}
	if _, missing := o.Host.Stat(o.resolve(text)); missing == nil && text != "" {
		argv, err = []string{text}, nil
	}
	if err != nil || len(argv) == 0 {
		return nil, errorf("exec: needs a program, as in exec:./my-pass or exec:\"python3 pass.py\"")
	}
	if filepath.Base(argv[0]) != argv[0] {
		argv[0] = o.resolve(argv[0])
	}
	return argv, nil
}

// A child that prints without end is stopped once it is past these.
const (
	mostGrowth = 256 << 20
	mostStderr = 1 << 20
)

var (
	errTooLong = errors.New("too much output")
	errEnough  = errors.New("the rest of the output is not needed")
)

// A cappedBuffer keeps the start of what is written, and calls full if there is more.
type cappedBuffer struct {
	data []byte
	most int
	full func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	kept := min(len(p), b.most-len(b.data))
	b.data = append(b.data, p[:kept]...)
	if kept < len(p) {
		b.full()
	}
	return len(p), nil
}

// A lineWriter hands over whole lines, without their ends, until line returns false. It then calls stop.
type lineWriter struct {
	line    func([]byte) bool
	stop    func()
	partial []byte
	stopped bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for rest := p; !w.stopped && len(rest) > 0; {
		line, after, whole := bytes.Cut(rest, []byte{'\n'})
		if len(w.partial) < mostGrowth {
			w.partial = append(w.partial, line...)
		}
		if !whole {
			break
		}
		w.stopped = !w.line(bytes.TrimSuffix(w.partial, []byte{'\r'}))
		w.partial = w.partial[:0]
		rest = after
	}
	if w.stopped {
		w.stop()
	}
	return len(p), nil
}

// run gives the program its input, with some more arguments, and returns its output.
// What it writes to its standard error goes to messages, which may be nil, once it has succeeded.
func (p *Program) run(ctx context.Context, messages io.Writer, args ...string) ([]byte, error) {
	stderr := &cappedBuffer{most: mostStderr, full: func() {}}
	output, err := p.start(ctx, args, func(func()) io.Writer { return stderr })
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.said = string(stderr.data)
	}
	if err == nil && messages != nil && len(stderr.data) > 0 {
		_, err = messages.Write(stderr.data)
	}
	return output, err
}

// watch runs the program, and shows line each line of its standard error. The program is stopped
// as soon as line returns false.
func (p *Program) watch(ctx context.Context, line func([]byte) bool, args ...string) ([]byte, error) {
	return p.start(ctx, args, func(stop func()) io.Writer { return &lineWriter{line: line, stop: stop} })
}

func (p *Program) start(parent context.Context, args []string, stderr func(stop func()) io.Writer) ([]byte, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	stdout := &cappedBuffer{most: len(p.input) + mostGrowth, full: func() { stop(errTooLong) }}
	cmd := p.options.Host.Command(ctx, p.path, args...)
	cmd.Dir = p.options.Dir
	cmd.Stdin = strings.NewReader(p.input)
	cmd.Stdout = stdout
	cmd.Stderr = stderr(func() { stop(errEnough) })
	if p.isOpt() {
		// Nobody reads the stack of a crash here, and putting names to it takes most of a second.
		cmd.Env = append(cmd.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
	}
	err := cmd.Run()
	name := filepath.Base(p.path)
	status, ran := host.ExitStatus(err)
	switch {
	case parent.Err() != nil:
		return nil, parent.Err()
	case errors.Is(context.Cause(ctx), errTooLong):
		return nil, errorf("%s was stopped: it printed over %d MB more than it was given", name, mostGrowth>>20)
	case err == nil, errors.Is(context.Cause(ctx), errEnough):
		return stdout.data, nil
	case errors.Is(err, host.ErrNotOnPath):
		return nil, errorf("there is no program %s on PATH", name).WithHint("for one in this folder, write exec:./%s", name)
	case errors.Is(err, fs.ErrNotExist):
		return nil, errorf("cannot run %s: it does not exist, or its #! line names a program that does not", p.path)
	case errors.Is(err, fs.ErrPermission):
		return nil, errorf("cannot run %s: permission denied", p.path).WithHint("make it executable with chmod +x")
	case !ran:
		return nil, errorf("%s failed: %v", name, err)
	}
	return nil, &Failure{Kind: Crash, Pass: p.name, Status: status, report: errorf("%s failed: %v", name, err)}
}

// excerpt returns the first lines of a child's complaint, without LLVM's stack dump.
func excerpt(text string) []string {
	const most, longest = 20, 300
	text, _, _ = strings.Cut(text, "PLEASE submit a bug report")
	var lines []string
	for line := range strings.Lines(text) {
		if len(lines) == most {
			return append(lines, "...")
		}
		lines = append(lines, strings.ToValidUTF8(strings.TrimRight(line[:min(len(line), longest)], "\r\n"), ""))
	}
	return lines
}

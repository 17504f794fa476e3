// Package bridge runs passes that are not irlab's: those of an installed opt, with any plugins, and
// programs that read IR on standard input and write it on standard output.
//
// It serves irlab's own commands, and is not part of the Go API.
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

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// The prefixes of a bridge's name.
const (
	llvmPrefix = "llvm:"
	execPrefix = "exec:"
)

// Is reports whether a pass's name is that of a bridge. Running one starts a child process.
func Is(name string) bool {
	return strings.HasPrefix(name, llvmPrefix) || strings.HasPrefix(name, execPrefix)
}

// Options say how to run a bridge.
type Options struct {
	Host    host.Host
	Plugins []string  // shared objects for opt to load
	Dir     string    // the child's working directory, where relative paths start; "" is ours
	Stderr  io.Writer // gets what a child that succeeds wrote to its standard error; may be nil
}

// Run gives the module to "llvm:PIPELINE" or "exec:PROGRAM" and, if that changes it, puts the result
// in its place with one edit. A result that does not verify is an error.
func Run(ctx context.Context, j *ir.Journal, name string, o Options) (changed bool, err error) {
	argv, err := commandLine(name, o)
	if err != nil {
		return false, err
	}
	old := j.Module()
	input := asm.Module(old)
	output, err := o.filter(ctx, argv, input)
	if err != nil {
		return false, advise(err, name, argv[0], o)
	}
	m, err := read(name, output)
	if err != nil {
		return false, err
	}
	if m.ID = old.ID; m.SourceFile == "<stdin>" {
		m.SourceFile = old.SourceFile
	}
	if asm.Module(m) == input {
		return false, nil
	}
	if strings.HasPrefix(name, llvmPrefix) { // opt respells what it reads, which is no change
		if respelled, err := (Options{Host: o.Host}).filter(ctx, []string{argv[0], "-S"}, input); err == nil && bytes.Equal(respelled, output) {
			return false, nil
		}
	}
	j.Apply(ir.ReplaceModule{Module: m})
	return true, ctx.Err()
}

func errorf(format string, args ...any) *diag.Error { return diag.Errorf(diag.Pos{}, format, args...) }

func commandLine(name string, o Options) ([]string, error) {
	pipeline, isLLVM := strings.CutPrefix(name, llvmPrefix)
	if !isLLVM {
		return o.program(strings.TrimPrefix(name, execPrefix))
	}
	if pipeline == "" {
		return nil, errorf("llvm: needs the name of one of opt's passes, as in llvm:licm")
	}
	opt, err := llvm.Find(o.Host, llvm.Opt)
	if err != nil {
		return nil, err
	}
	if opt, err = filepath.Abs(opt); err != nil {
		return nil, err
	}
	argv := []string{opt, "-S"}
	for _, plugin := range o.Plugins {
		path := o.resolve(plugin)
		if _, err := o.Host.Stat(path); err != nil {
			return nil, errorf("there is no plugin %s", plugin)
		}
		argv = append(argv, "-load-pass-plugin="+path)
	}
	return append(argv, "-passes="+pipeline), nil
}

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

var errTooLong = errors.New("too much output")

// A cappedBuffer keeps the start of what is written, and calls full if there is more.
type cappedBuffer struct {
	data []byte
	most int
	full func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	kept := min(len(p), b.most-len(b.data))
	if b.data = append(b.data, p[:kept]...); kept < len(p) {
		b.full()
	}
	return len(p), nil
}

func (o Options) filter(parent context.Context, argv []string, input string) ([]byte, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	stdout := &cappedBuffer{most: len(input) + mostGrowth, full: func() { stop(errTooLong) }}
	stderr := &cappedBuffer{most: mostStderr, full: func() {}}
	cmd := o.Host.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = o.Dir, strings.NewReader(input), stdout, stderr
	err, name := cmd.Run(), filepath.Base(argv[0])
	switch {
	case parent.Err() != nil:
		return nil, parent.Err()
	case errors.Is(context.Cause(ctx), errTooLong):
		return nil, errorf("%s was stopped: it printed over %d MB more than it was given", name, mostGrowth>>20)
	case errors.Is(err, host.ErrNotOnPath):
		return nil, errorf("there is no program %s on PATH", name).WithHint("for one in this folder, write exec:./%s", name)
	case errors.Is(err, fs.ErrNotExist):
		return nil, errorf("cannot run %s: it does not exist, or its #! line names a program that does not", argv[0])
	case errors.Is(err, fs.ErrPermission):
		return nil, errorf("cannot run %s: permission denied", argv[0]).WithHint("make it executable with chmod +x")
	case err != nil:
		e := errorf("%s failed: %v", name, err)
		e.Notes = excerpt(string(stderr.data))
		return nil, e
	}
	if o.Stderr != nil && len(stderr.data) > 0 {
		if _, err := o.Stderr.Write(stderr.data); err != nil {
			return nil, err
		}
	}
	return stdout.data, nil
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

// advise adds the likely cure to a failure of opt.
func advise(err error, name, opt string, o Options) error {
	e, ok := errors.AsType[*diag.Error](err)
	if !ok || !strings.HasPrefix(name, llvmPrefix) {
		return err
	}
	switch said := strings.Join(e.Notes, "\n"); {
	case strings.Contains(said, "Broken module") || strings.Contains(said, "Broken function"):
		return e.WithHint("the pass left IR that does not verify")
	case len(o.Plugins) > 0:
		return e.WithHint("a plugin must register that name, and be built for the LLVM that loads it, here version %d; set %s to use another opt",
			llvm.Version(o.Host, opt), llvm.Opt.Setting)
	case strings.Contains(said, "unknown"):
		return e.WithHint("`%s --print-passes` lists LLVM's passes; for your own, add --plugin FILE.so", filepath.Base(opt))
	}
	return e
}

func read(name string, output []byte) (*ir.Module, error) {
	switch {
	case len(bytes.TrimSpace(output)) == 0:
		return nil, errorf("%s printed nothing", name).WithHint("it must write the whole module to standard output")
	case bytes.HasPrefix(output, []byte("BC\xC0\xDE")):
		return nil, errorf("%s printed bitcode, not IR text", name).WithHint("if it runs opt, give opt -S")
	}
	src, err := diag.NewSource("output of "+name, output)
	if err != nil {
		return nil, err
	}
	m, err := asm.Parse(src)
	if err == nil {
		err = verify.Check(m)
	}
	if e, ok := errors.AsType[*diag.Error](err); ok {
		e.Notes = append(e.Notes, "the output of "+name+" is not valid IR, so the module stays as it was")
	}
	return m, err
}

//go:build linux && amd64 && !nonative

package gccjit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"irlab/internal/base/diag"
	"irlab/internal/host"
)

const unavailable = ""

// errCrashed is a fault of the library's own.
var errCrashed = errors.New("libgccjit crashed while it compiled the module; the checked and quick engines do not use it")

var errTooCostly = fmt.Errorf("libgccjit needs more than %d seconds or %d GiB to compile the module; the checked engine can run it",
	maxCompileSeconds, maxCompileBytes>>30)

// Compile plays a tape in a child process, which is this program started again. Some of GCC's
// passes expect what only its C front end sets up, and some are costly on large functions.
// So after a crash, or at a limit, it tries without them.
func (lib *Library) Compile(ctx context.Context, tape *Tape, kind Output) (*Product, error) {
	product, err := lib.compile(ctx, tape, kind)
	if !errors.Is(err, errCrashed) && !errors.Is(err, errTooCostly) {
		return product, err
	}
	plain := &Tape{slices.Clone(tape.data), maps.Clone(tape.functions), tape.calls}
	plain.Context("set_int_option", OptimizationLevel, Int(0))
	product, err = lib.compile(ctx, plain, kind)
	if err == nil {
		product.Version += " -O0"
	}
	return product, err
}

func (lib *Library) compile(ctx context.Context, tape *Tape, kind Output) (*Product, error) {
	dir, remove, err := lib.host.TempDir("irlab-gccjit-")
	if err != nil {
		return nil, err
	}
	defer remove()
	output := filepath.Join(dir, "output")

	cmd := lib.host.Command(ctx, "/proc/self/exe")
	cmd.Args = []string{childName, lib.Path, strconv.Itoa(int(kind)), output}
	cmd.Env = append(lib.host.Environ(), "TMPDIR="+dir, "LC_ALL=C")
	cmd.Dir = "/"
	var stdout, stderr bytes.Buffer
	cmd.Stdin = bytes.NewReader(tape.Bytes())
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	// The assembler and the linker are in the child's group, and must stop with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	runtime.LockOSThread() // Pdeathsig is sent when the thread that started the child ends
	defer runtime.UnlockOSThread()
	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && hitLimit(cmd, stderr.String()):
		return nil, errTooCostly
	case err != nil:
		return nil, explain(err, stderr.String())
	}
	data, err := lib.host.ReadFile(output)
	return &Product{data, stdout.String()}, err
}

// hitLimit reports whether a child that failed had run out of time or memory.
func hitLimit(cmd *host.Cmd, output string) bool {
	state := cmd.ProcessState
	outOfTime := state != nil && (state.UserTime()+state.SystemTime()).Seconds() > maxCompileSeconds-1
	return outOfTime || strings.Contains(output, "out of memory") || strings.Contains(output, "memory exhausted")
}

// explain words the failure of a child from what it printed.
func explain(err error, output string) error {
	if status, _ := host.ExitStatus(err); status == statusCannotLoad {
		return &diag.Error{Message: "cannot use libgccjit: " + strings.TrimSpace(output), Hint: installHint}
	}
	if _, rest, ok := strings.Cut(output, "undefined reference to `"); ok {
		name, _, _ := strings.Cut(rest, "'\n")
		return &diag.Error{
			Message: "cannot link: @" + name + " is defined neither in the module nor in the C library",
			Hint:    "define it, or use `emit obj` and link that with what does",
		}
	}
	if strings.Contains(output, "signal arrived during cgo execution") || strings.Contains(output, "during GIMPLE pass") || strings.Contains(output, "during RTL pass") {
		return errCrashed
	}
	failure := &diag.Error{Message: fmt.Sprintf("libgccjit could not compile the module (%v)", err)}
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "0x") || strings.HasPrefix(line, "SIG") || strings.HasPrefix(line, "goroutine ") || len(failure.Notes) == 6 {
			break // the rest is a stack trace
		}
		failure.Notes = append(failure.Notes, fmt.Sprintf("%.300s", strings.TrimSpace(line)))
	}
	if strings.Contains(output, "cannot execute") || strings.Contains(output, "cannot find") {
		failure.Hint = "it needs the assembler and linker of binutils on the PATH, and the C library's development files"
	}
	return failure
}

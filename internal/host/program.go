package host

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A Cmd is a child program. Only [Host.Command] makes one.
type Cmd = exec.Cmd

// ErrNotOnPath is the failure to start a program that is in no folder of PATH.
var ErrNotOnPath = exec.ErrNotFound

// Command prepares a child program, which is killed when ctx ends. No shell is involved.
// Where the host starts no programs, starting it fails with a [Refusal].
func (h Host) Command(ctx context.Context, program string, args ...string) *Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second // its own children may outlive it, and hold the pipes
	if err := h.MayRun("run " + filepath.Base(program)); err != nil {
		cmd.Err = err
	}
	return cmd
}

// LookPath finds a program as a shell would.
func (h Host) LookPath(program string) (string, error) {
	if err := h.MayRun("run " + program); err != nil {
		return "", err
	}
	return exec.LookPath(program)
}

// Executable returns the path of the running program.
func (h Host) Executable() (string, error) { return os.Executable() }

// ExitStatus returns the status with which a child failed, -1 if a signal ended it, and whether err is such a failure.
func ExitStatus(err error) (int, bool) {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), true
	}
	return 0, false
}

// A Descriptor is a stream of the operating system, which a child can be given as it is.
type Descriptor = os.File

// Pipe returns the two ends of a new pipe.
func Pipe() (reader, writer *Descriptor, err error) { return os.Pipe() }

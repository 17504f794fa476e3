package session

import (
	"context"
	"errors"
	"io"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/engines"
	"irlab/internal/engine/libc"
	"irlab/internal/host"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/verify"
	"irlab/passes"
	"irlab/passes/bridge"
)

// This file is the Go API: a front end hands over a module of github.com/llir/llvm, has it verified,
// transformed and run, and gets one back.

// String returns the module as IR, with the untyped pointers of today's LLVM.
func (s *Session) String() string { return asm.Module(s.Module()) }

// Verify returns an error that explains what LLVM would refuse in the module, or nil.
// The warnings are about code that is legal but suspect.
func (s *Session) Verify() (warnings []string, err error) {
	var errs []error
	for _, f := range verify.Module(s.Module()) {
		if f.Severity == verify.Warning {
			warnings = append(warnings, f.Err.Error())
		} else {
			errs = append(errs, f.Err)
		}
	}
	return warnings, errors.Join(errs...)
}

// Transform runs a pipeline such as "mem2reg,licm", and returns the passes' counters by name, such
// as "LICM_NumLoops". It takes what `irlab opt -p` does, so "llvm:NAME" and "exec:PROGRAM" start
// other programs. After an error the module is as it was.
func (s *Session) Transform(ctx context.Context, pipeline string) (counters map[string]int, err error) {
	specs, err := passes.Parse(pipeline)
	if err != nil {
		return nil, err
	}
	if err := verify.Check(s.Module()); err != nil {
		return nil, err
	}
	err = passes.ReadFiles(specs, func(path string) (*diag.Source, error) {
		if src := s.PassText(path); src != nil {
			return src, nil
		}
		return host.Host{}.ReadText(path)
	})
	if err != nil {
		return nil, err
	}
	var runs []*passes.Run
	err = s.Do("pass "+pipeline, func() (err error) {
		s.State.BeforePass = s.Head()
		runs, err = passes.ApplyAll(ctx, s.journal, specs, bridge.Options{})
		return err
	})
	if err != nil {
		return nil, err
	}
	counters = map[string]int{}
	for _, run := range runs {
		if run != nil {
			for _, c := range run.Counters() {
				counters[c.Name] += c.Value
			}
		}
	}
	return counters, nil
}

// RunOptions say how to run code. The zero value gives it no input, and discards its output.
type RunOptions struct {
	Args           []string // the arguments of a whole program, without its name
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// MaxSteps bounds the instructions executed, if it is not zero.
	MaxSteps uint64
	// Restricted keeps the code from changing any file, and from reading one outside the current folder.
	Restricted bool
}

// A Result is how a run ended.
type Result struct {
	// Value is the type and value that were returned, as in "i32 83", or "" if the code called exit.
	Value string
	// Status is the argument of exit, or what a whole program returned.
	Status int
}

// A Fault is the error of a run that met undefined behaviour or a limit.
type Fault struct {
	// Kind is a short name, such as "out of bounds".
	Kind string

	cause error
}

// Error says what happened, at which instruction, and with what call stack.
func (f *Fault) Error() string { return f.cause.Error() }

// Run makes a call such as "@sum(3, 1.5)", written as for the run command, or with "" runs the whole
// program. It starts from fresh globals, on the engine that [Session.Engine] names. Cancelling ctx
// stops it, with ctx's error.
func (s *Session) Run(ctx context.Context, call string, options RunOptions) (Result, error) {
	var world host.Host
	if options.Restricted {
		world = world.Confined(".")
	}
	chosen, err := engines.Find(s.Engine, world)
	if err != nil {
		return Result{}, err
	}
	if err := verify.Check(s.Module()); err != nil {
		return Result{}, err
	}
	var what engine.Call
	if call != "" {
		what.Func, what.Args, err = builder.ParseCall(s.journal, &diag.Source{Name: "call", Text: call}, 0, len(call))
		if err != nil {
			return Result{}, err
		}
	}
	ended, err := chosen.Run(ctx, s.Module(), what, engine.Options{
		Options: libc.Options{Stdin: options.Stdin, Stdout: options.Stdout, Stderr: options.Stderr, Host: world},
		Args:    append([]string{"main"}, options.Args...), MaxSteps: options.MaxSteps,
	})
	switch fault, isFault := errors.AsType[*engine.Fault](err); {
	case err != nil && ctx.Err() != nil:
		return Result{}, ctx.Err()
	case isFault:
		return Result{}, &Fault{string(fault.Kind), err}
	case err != nil:
		return Result{}, err
	case ended.Exited:
		return Result{Status: ended.Status}, nil
	}
	return Result{ended.Value.String(), ended.Status}, nil
}

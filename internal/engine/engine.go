// Package engine has what all engines share: what to run and how, the values that come back, and
// the faults that stop a run. The engines are in the folders below it, beside the lowering that
// feeds them and the C library that two of them use.
package engine

import (
	"context"
	"fmt"
	"math/big"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// Limits of a run.
const (
	DefaultMaxMemory = 512 << 20 // bytes of globals, heap and stack together
	MaxStack         = 256 << 20 // bytes of stack
	MaxDepth         = 500_000   // calls in progress
)

// FaultStatus is the exit status of a process whose run ended in a [Fault].
const FaultStatus = 70

// An Engine runs code of a module, starting from fresh globals. It runs the module's constructors
// first, and its exit handlers and destructors last. Output has been flushed when it returns.
//
// A run that goes wrong gives a *Fault, as does one whose context is cancelled. Other errors mean
// that it could not begin. The Result is never nil; after an error it has only the costs and warnings.
type Engine func(ctx context.Context, m *ir.Module, call Call, options Options) (*Result, error)

// A Call is what to run. The zero Call is the whole program: @main, given Options.Args.
type Call struct {
	Func *ir.Func
	Args []ir.Value // constants; see lower.Program.Caller
}

// Options say how to run.
type Options struct {
	libc.Options          // the host, streams, folder and MaxOutput
	Args         []string // the program's argv, beginning with its name

	// Lenient makes a warning of the undefined behaviour that a run can go on from, such as a use
	// of poison or of an uninitialised value.
	Lenient bool
	// Choose, if not nil, is asked by the checked engine wherever LLVM allows several results, in the
	// order of execution. It returns a number of the given width, or false for the usual result.
	// For sem.Undef it is asked once for each scalar with undefined bits that an operation computes
	// with. Those bits take the answer, and still count as undefined.
	Choose func(at *ir.Instr, kind sem.Choice, width int) (sem.BitVec, bool)
	// Choices, if there are any, are the answers to give in place of Choose, in order. Nil is the usual
	// result, and so is every answer after the last. Each machine starts from the first.
	Choices []*big.Int
	// Warn, if not nil, is told of each warning as it arises.
	Warn func(*Fault)
	// MaxSteps bounds the number of instructions executed, if it is not zero.
	MaxSteps uint64
	// MaxMemory bounds the program's memory in bytes. Zero means DefaultMaxMemory.
	MaxMemory uint64
}

// MemoryLimit returns MaxMemory or its default.
func (o *Options) MemoryLimit() uint64 {
	if o.MaxMemory == 0 {
		return DefaultMaxMemory
	}
	return o.MaxMemory
}

// A Result is how a run ended.
type Result struct {
	Value  Value // what the function or main returned; its Type is nil if Exited
	Exited bool  // the program called exit
	Status int   // the argument of exit, or what main returned when the whole program was run

	Steps            uint64 // instructions executed, or 0 if the engine does not count them
	Compile, Elapsed time.Duration
	Warnings         []*Fault
}

// String returns the value, as in "i32 83", or says that the program called exit.
func (r *Result) String() string {
	if r.Value.Type == nil {
		return fmt.Sprint("exited with status ", r.Status)
	}
	return r.Value.String()
}

// Main returns the function at which the whole program starts.
func Main(m *ir.Module) (*ir.Func, error) {
	// clang gives main other names on WebAssembly.
	for _, name := range []string{"main", "__main_argc_argv", "__original_main", "__main_void"} {
		if f := m.Func(name); f != nil && !f.IsDeclaration() {
			return f, nil
		}
	}
	err := diag.Errorf(diag.Pos{}, "the module has no @main to run")
	for f := range m.Definitions() {
		return nil, err.WithHint("name a function, as in `run %s(...)`", ir.Ref(f))
	}
	return nil, err
}

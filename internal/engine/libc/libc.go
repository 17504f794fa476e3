// Package libc is the C library of the checked and quick engines. It follows glibc, and also
// answers to the names that the headers of macOS and Windows produce.
//
// An engine resolves each declared function with Target.Lookup, prepares each call site with
// Function.Bind, makes one Lib per run with New, and calls Binding.Call. When main returns it calls
// Lib.RunExitHandlers, and however the run ends, Lib.Flush.
//
// A call that does not return panics: with *Exit, with *Fault, or with whatever the Machine itself
// panics with on a bad access. A C++ exception is a panic too, for Lib.Catch. setjmp and longjmp are
// the engine's business.
package libc

import (
	"fmt"

	"irlab/internal/engine/varargs"
	"irlab/internal/sem/softfloat"
)

// Value is an argument or a result, as raw bits. Integers are zero-extended, a float lies in the
// low half of Lo, and Hi is used only by long double and by pairs.
type Value = softfloat.Bits

// Machine is what the library needs of an engine. Pointers are 64 bits wide and opaque, except
// that 0 is null and adding n moves n bytes. Accesses of no bytes never reach the Machine.
type Machine interface {
	varargs.Memory // Read, Write and Area

	// Span returns the bytes from p to the end of its object, initialised or not. The library looks
	// there for the end of a string, and then calls Read on the part that it used.
	Span(p uint64) []byte
	// Copy moves n bytes, which may overlap, along with whether each bit is initialised.
	Copy(dst, src, n uint64)

	// Alloc returns an uninitialised heap block, or 0 to make the allocation fail. The size may be
	// zero. by names the C function, for messages.
	Alloc(size, align uint64, by string) uint64
	// Free releases a heap block. p is not null.
	Free(p uint64)
	// BlockSize returns the size of a heap block, and faults wherever Free would.
	BlockSize(p uint64) uint64
	// Static returns a zeroed object, aligned to 16 bytes, that lasts for the run and cannot be freed.
	Static(size uint64, name string) uint64

	// Call calls a function pointer of the program, for qsort, bsearch and exit handlers. Arguments
	// are integers or pointers, and the function may take fewer. The result is an integer, a pointer or nothing.
	Call(fn uint64, args ...uint64) uint64
	// Function returns a pointer to the function of that name: the program's if it defines one, and else the library's.
	Function(name string) uint64
	// LibraryName returns the name of the function that a pointer leads to, or "" if the program defines it.
	LibraryName(fn uint64) string
}

// Resizer is a Machine that can do realloc faster than by copying, which matters to a program that
// grows an array by one element at a time.
type Resizer interface {
	// Resize returns a heap block of the given size, which is not zero, with the contents of the one
	// at p, which it releases. It may return 0 instead, and do nothing.
	Resize(p, size uint64) uint64
}

// Exit is the panic value of exit and its relatives. Exit handlers have already run.
type Exit struct {
	Status    int
	Immediate bool // _exit: the module's destructors do not run either
}

func (e *Exit) Error() string { return fmt.Sprint("exit status ", e.Status) }

// FaultKind names what went wrong, in words fit for a message's heading.
type FaultKind string

// The faults that the library finds itself.
const (
	MissingArgument  FaultKind = "missing variadic argument"
	MistypedArgument FaultKind = "mistyped variadic argument"
	BadCall          FaultKind = "invalid library call" // overlapping strcpy, a closed FILE
	Aborted          FaultKind = "abort"                // abort or a failed assert; a native process ends with status 134
	OutputLimit      FaultKind = "output limit"
	OutputFailed     FaultKind = "output failed" // the reader of standard output has gone
	Refused          FaultKind = "refused"       // by the host
	Interrupted      FaultKind = "interrupted"
	Unsupported      FaultKind = "unsupported"
)

// Fault is the panic value that stops a run. The engine adds the place and the call stack.
type Fault struct {
	Kind    FaultKind
	Message string
}

func (f *Fault) Error() string { return string(f.Kind) + ": " + f.Message }

func fault(kind FaultKind, format string, args ...any) *Fault {
	return &Fault{kind, fmt.Sprintf(format, args...)}
}

// Lib is the library's state for one run of a program.
type Lib struct {
	// Forgiving lets pass two mistakes that hardware usually does: a variadic integer of the wrong
	// width, and a copy between regions that overlap.
	Forgiving bool
	// KeepErrno is set during a call that stands for an intrinsic such as llvm.log, which leaves errno alone.
	KeepErrno bool
	// Rounding is the mode that fesetround has chosen.
	Rounding softfloat.Mode
	// Second is the second part of the latest result that was a Pair of long doubles.
	Second Value

	m       Machine
	gate    *Gateway
	target  Target
	calling *Binding // the innermost call in progress
	state
}

// New returns a library in its initial state. It allocates in the Machine only on demand.
func New(target Target, m Machine, gate *Gateway) *Lib {
	return &Lib{m: m, gate: gate, target: target, Rounding: softfloat.NearestEven}
}

// Hopeless is a size of block that no real system would grant either, so that asking for it just fails.
const Hopeless = 1 << 40

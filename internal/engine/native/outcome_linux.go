package native

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/engine/native/codegen"
	"irlab/internal/ir"
)

// An outcome is all that is known of how the loader ended.
type outcome struct {
	loadError string
	entry     uint64 // the address of the entry function, once the object is loaded
	block     []byte // once that has returned
	exited    bool   // exit was called, by the program or after the return
	status    int
	signal    signalRecord
	frames    []uint64
	killedBy  syscall.Signal
	stopped   error // why irlab ended it, if it did
}

// A signalRecord is the start of a siginfo_t, some registers, and errno. Its Number is 0 if no signal was caught.
type signalRecord struct {
	Number, _, Code, _ int32
	Address            uint64
	RAX, _, RSP, RIP   uint64
	Errno              uint64
}

const (
	maxFrames  = 512  // as in loader.ll
	fromKernel = 0x80 // SI_KERNEL, with which no address comes
	readOnly   = 2    // SEGV_ACCERR
	nullPage   = 4096
)

const checkedHint = "`run --engine checked` says what went wrong first, and why"

// conclude fills in the result, or returns the fault.
func (j *job) conclude(o *outcome, im *image) error {
	if o.loadError != "" {
		if strings.Contains(o.loadError, "zero-fill") || strings.Contains(o.loadError, "failed to map segment") {
			return j.outOfMemory("the program's variables need")
		}
		return fmt.Errorf("%w: %s", errNotLoaded, o.loadError)
	}
	if o.signal.Number != 0 || o.killedBy != 0 || o.stopped != nil && !o.exited {
		return j.fault(o, im)
	}
	if fault, ok := errors.AsType[*engine.Fault](o.stopped); ok {
		return fault
	}
	j.result.Status = o.status
	j.result.Exited = o.block == nil
	if !j.result.Exited {
		j.result.Value = j.value(o.block, im)
	}
	return nil
}

func (j *job) outOfMemory(what string) *engine.Fault {
	f := engine.Faultf(engine.MemoryLimit, "%s more than %s", what, humanize.IBytes(j.options.MemoryLimit()))
	f.Hint = "--max-memory sets the limit"
	return f
}

func (j *job) fault(o *outcome, im *image) *engine.Fault {
	stack, inLibrary := im.stack(o)
	s := o.signal
	var f *engine.Fault
	switch stop := s.RAX - codegen.StopTag; {
	case syscall.Signal(s.Number) == syscall.SIGILL && stop < uint64(len(j.unit.Stops)):
		f = j.unit.Stops[stop]
		if len(f.Stack) > 0 && len(stack) > 0 && stack[0].Func == f.Stack[0].Func {
			stack = stack[1:]
		}
		stack = slices.Concat(f.Stack, stack)
	case s.Number != 0 && syscall.Signal(s.Number) != syscall.SIGINT:
		f = j.crash(s, stack, inLibrary)
	case o.stopped != nil || s.Number != 0:
		f, _ = errors.AsType[*engine.Fault](o.stopped)
		if f == nil {
			f = engine.Faultf(engine.Interrupted, "the run was stopped")
		}
	case o.killedBy == syscall.SIGPIPE:
		f = engine.Faultf(engine.OutputFailed, "%v", o.killedBy)
	default:
		f = engine.Faultf(engine.Crashed, "the program was ended by signal %d (%v)", int(o.killedBy), o.killedBy)
	}
	f.Stack = stack
	if len(o.frames) == maxFrames {
		f = f.Note(nil, "only the innermost calls are listed")
	}
	return f
}

// crash explains a signal that the program brought on itself. It may correct the innermost frame.
func (j *job) crash(s signalRecord, stack []engine.Frame, inLibrary bool) (f *engine.Fault) {
	var in *ir.Instr
	var others []*ir.Instr
	if len(stack) > 0 {
		in = stack[0].Instr
	}
	if in != nil && syscall.Signal(s.Number) == syscall.SIGSEGV && !s.overflowsStack() {
		others = suspects(in)
		if len(others) == 1 {
			in = others[0]
			stack[0].Instr = others[0]
			others = nil
		}
	}
	switch signal := syscall.Signal(s.Number); {
	case signal == syscall.SIGABRT:
		return engine.Faultf(engine.Aborted, "the program called abort, or the C library did")
	case signal == syscall.SIGFPE && s.Code > 0 && in != nil && (in.Op == ir.OpSDiv || in.Op == ir.OpSRem):
		return engine.Faultf(engine.DivideOverflow, "the least %s is divided by -1", in.Type().Scalar())
	case signal != syscall.SIGSEGV || s.Code <= 0:
		f = engine.Faultf(engine.Crashed, "signal %d (%v)", int(signal), signal)
	case s.Code == fromKernel:
		f = engine.Faultf(engine.Crashed, "segmentation fault: the address is not a valid one")
	case s.Address < nullPage:
		f = j.nearNull(s, in)
	case s.Address == s.RIP:
		f = engine.Faultf(engine.Crashed, "segmentation fault: control went to %#x, where there is no code", s.Address)
	case s.overflowsStack():
		return engine.Faultf(engine.StackOverflow, "segmentation fault: the stack is used up")
	case s.Code == readOnly:
		f = engine.Faultf(engine.Crashed, "segmentation fault: the memory at %#x may not be changed", s.Address)
	default:
		f = engine.Faultf(engine.Crashed, "segmentation fault: there is no memory at %#x", s.Address)
	}
	if inLibrary && s.Address != s.RIP && in != nil && in.IsCall() {
		f = f.Note(nil, "it happened in the C library, during this call")
	}
	for _, load := range others[:min(len(others), 3)] {
		f = f.Note(load, "the fault may be that of this load, which the optimiser can merge into its use:")
	}
	if f.Kind == engine.Crashed {
		f.Hint = checkedHint
	}
	return f
}

// stackSlack is how far above the stack pointer a fault is still taken for the end of the stack.
// It is small, because running off the top of a shallow stack faults a few pages up.
const stackSlack = 2048

func (s signalRecord) overflowsStack() bool {
	return s.Address+nullPage >= s.RSP && s.Address < s.RSP+stackSlack
}

// nearNull explains a fault at or just past address zero, which is also where a missing symbol is.
func (j *job) nearNull(s signalRecord, in *ir.Instr) *engine.Fault {
	if in != nil && in.IsCall() && s.RIP == 0 && in.Callee() != nil && in.Callee().IsDeclaration() {
		return engine.Missing(in.Callee())
	}
	if in != nil && (in.Op == ir.OpLoad || in.Op == ir.OpStore) {
		if g, ok := in.Address().(*ir.Global); ok && g.IsDeclaration() {
			return engine.Missing(g)
		}
	}
	if s.Errno == uint64(syscall.ENOMEM) {
		return j.outOfMemory("a null pointer was used, after an allocation had failed because the program needed")
	}
	if s.Address == 0 {
		return engine.Faultf(engine.Crashed, "segmentation fault: a null pointer was used")
	}
	return engine.Faultf(engine.Crashed, "segmentation fault: address %d was used, which is just past a null pointer", s.Address)
}

// value decodes what the function returned.
func (j *job) value(block []byte, im *image) engine.Value {
	sig := j.program.Func(j.root).Sig
	v := engine.Value{Type: sig.Result}
	for _, part := range sig.Results {
		scalar := engine.Scalar{Bits: make([]uint64, lower.Words(part.Type))}
		for i := range scalar.Bits {
			scalar.Bits[i] = binary.LittleEndian.Uint64(block) & lower.WordMask(part.Type, i)
			block = block[8:]
		}
		if part.Type == ir.Ptr {
			scalar.Place = im.describe(scalar.Bits[0])
		}
		v.Parts = append(v.Parts, scalar)
	}
	return v
}

// Package debug steps a run of the checked engine forwards and backwards, and shows its values and memory.
//
// A run is a coroutine that pauses before an instruction. Its position is the number of
// instructions begun. Going back starts it afresh and runs to an earlier position, with the
// outside world's answers replayed from a recording, so input is not read twice nor output repeated.
package debug

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"math/big"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/ditype"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
)

// A Run is a run that can be stepped. It is good until its module is edited, and must be closed.
type Run struct {
	Call engine.Call
	// Allocators are the custom ones, by which heap blocks get their types.
	Allocators []ditype.Allocator

	module  *ir.Module
	options engine.Options
	console *console
	gate    *libc.Gateway
	program *checked.Program
	// recorded is how the run ended when it was made at full speed, if it was.
	recorded *recording

	machine  *checked.Machine
	resume   func() (struct{}, bool)
	abandon  func()
	until    func() bool // whether to pause before the instruction in hand
	now      uint64
	furthest uint64
	calls    []activation       // by the machine's depth
	callers  map[uint64]callers // by a live block's address
	ending   *Ending
	dangling uint64    // an address in the freed block that the run's fault is about, or 0
	freedAt  uint64    // the position at which this machine has freed that block, or 0
	cause    *ir.Instr // or else the instruction that the fault points back to
	trail    []uint64  // the positions that single steps started from

	types   *ditype.Analysis
	graphs  map[*ir.Func]*analysis.CFG
	lines   map[*ir.Node]ir.SourceLine
	records map[*ir.Func]map[variableKey][]*ir.Instr
}

// An Ending is how a run ended: with a result or else a fault.
type Ending struct {
	Result *engine.Result
	Fault  *engine.Fault
}

type recording struct {
	fault *engine.Fault
	steps uint64
}

// An activation is what the debugger keeps of one call.
type activation struct {
	current, previous *ir.Instr
	located           *ir.Instr                      // the latest before current that has a source location
	from              *ir.Block                      // the block before this one
	completed         big.Int                        // a bit for each block that the call has left, by index
	records           map[variableKey][]passedRecord // the latest for each piece
	entered           []uint64                       // by block index, the position at which the call last came to it
}

// A console lets each command that moves a run give it streams of its own.
type console struct{ engine.Options }

type stream struct{ w *io.Writer }

func (s stream) Write(p []byte) (int, error) { return cmp.Or(*s.w, io.Discard).Write(p) }

func (c *console) Read(p []byte) (int, error) {
	if c.Stdin == nil {
		return 0, io.EOF
	}
	return c.Stdin.Read(p)
}

func newRun(m *ir.Module, call engine.Call, options engine.Options) *Run {
	r := &Run{
		Call: call, module: m, console: &console{options},
		graphs: map[*ir.Func]*analysis.CFG{}, lines: map[*ir.Node]ir.SourceLine{}, records: map[*ir.Func]map[variableKey][]*ir.Instr{},
	}
	options.Stdin = r.console
	options.Stdout = stream{&r.console.Stdout}
	options.Stderr = stream{&r.console.Stderr}
	options.Record = true
	r.gate = libc.NewGateway(options.Options)
	options.Warn = func(f *engine.Fault) {
		if r.console.Warn != nil && r.now >= r.furthest && (r.recorded == nil || r.machine == nil) {
			r.console.Warn(f)
		}
	}
	r.options = options
	return r
}

// Start begins a run, and pauses it before the first instruction of the function or of @main.
func Start(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options) (r *Run, err error) {
	first := call.Func
	if first == nil {
		first, err = engine.Main(m)
		if err != nil {
			return nil, err
		}
	}
	r = newRun(m, call, options)
	if err := r.restart(); err != nil {
		return nil, err
	}
	r.advance(ctx, func() bool { return r.current().Func() == first })
	return r, nil
}

// Record runs at full speed, as [checked.Run] does. The Run can then be used to look at how that
// ended, and to go back from there. It is nil if the run did not begin, or has read too much to be replayed.
func Record(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options) (*Run, *engine.Result, error) {
	program, err := checked.New(m, checked.Options{})
	if err != nil {
		return nil, &engine.Result{}, err
	}
	options.Interrupt = ctx.Done()
	r := newRun(m, call, options)
	machine := program.NewMachineOn(r.gate, r.options)
	result, err := machine.Run(ctx, call)
	err = cmp.Or(err, machine.Close())
	fault, _ := errors.AsType[*engine.Fault](err)
	if err != nil && (fault == nil || len(fault.Stack) == 0) || !r.gate.CanRewind() {
		return nil, result, err
	}
	r.recorded = &recording{fault, result.Steps}
	return r, result, err
}

// Faulted reports whether Record saw a fault.
func (r *Run) Faulted() bool { return r.recorded != nil && r.recorded.fault != nil }

// Attach gives the run the streams and Warn of the command that is about to use it, and brings one
// from Record to its end. A nil Stdin leaves the run with the one that it has.
func (r *Run) Attach(ctx context.Context, streams engine.Options) error {
	if streams.Stdin != nil {
		r.console.Stdin = streams.Stdin
	}
	r.console.Stdout = streams.Stdout
	r.console.Stderr = streams.Stderr
	r.console.Warn = streams.Warn
	if r.machine != nil {
		return nil
	}
	if err := r.restart(); err != nil {
		return err
	}
	r.advance(ctx, func() bool { return false })
	if r.ending == nil {
		r.abandon()
		r.machine = nil
		return ctx.Err()
	}
	if want, got := r.recorded.fault, r.ending.Fault; (want == nil) != (got == nil) || want != nil && want.Kind != got.Kind {
		r.machine = nil
		return errors.New("the run did not end in the same way when it was repeated, as can happen to one that depends on addresses; start it with `debug`")
	}
	return nil
}

// Close ends the run, with no further output.
func (r *Run) Close() error {
	if r.abandon != nil {
		r.abandon()
	}
	return r.gate.Close()
}

// abandoned unwinds the coroutine of a run that will not go on.
type abandoned struct{}

// restart makes a fresh machine, which has not begun.
func (r *Run) restart() (err error) {
	if r.program == nil {
		r.program, err = checked.New(r.module, checked.Options{Debug: true})
		if err != nil {
			return err
		}
	}
	if !r.gate.CanRewind() {
		return errors.New("the run has read too much to be taken back")
	}
	if r.abandon != nil {
		r.abandon()
	}
	r.gate.Rewind()
	m := r.program.NewMachineOn(r.gate, r.options)
	r.machine = m
	r.now = 0
	r.calls = nil
	r.ending = nil
	r.freedAt = 0
	m.OnAlloc = r.noteAlloc
	m.OnFree = r.noteFree
	r.callers = map[uint64]callers{}
	r.resume, r.abandon = iter.Pull(func(pause func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (abandoned{}) {
				panic(cause)
			}
		}()
		m.OnStep = func(in *ir.Instr) {
			if r.step(in) && r.until() && !pause(struct{}{}) {
				panic(abandoned{})
			}
		}
		result, err := m.Run(context.Background(), r.Call)
		fault, ok := errors.AsType[*engine.Fault](err)
		if err != nil && !ok {
			fault = engine.Faultf(engine.Unsupported, "%v", err)
		}
		r.ending = (&Ending{result, fault})
		switch {
		case fault == nil:
		case fault.Object != 0:
			r.dangling = fault.Object
		case fault.Kind == engine.UseAfterFree || fault.Kind == engine.DoubleFree:
			r.dangling = r.danglingOperand()
		case len(fault.Notes) > 0:
			r.cause = fault.Notes[0].Instr
		}
	})
	return nil
}

// danglingOperand returns the present instruction's pointer into a freed block, or 0. The machine
// itself forgets a block that was freed long ago.
func (r *Run) danglingOperand() uint64 {
	f, _ := r.Frame(0)
	for _, operand := range r.current().Operands() {
		if v, ok := f.Value(operand); ok && v.Type.IsPtr() {
			if o, ok := r.machine.Object(v.Parts[0].Bits[0]); ok && o.Dead && o.Kind == checked.Heap {
				return v.Parts[0].Bits[0]
			}
		}
	}
	return 0
}

// callers are the innermost calls in progress when a block was allocated. One that calls a
// wrapper such as xmalloc knows the block's type.
type callers [4]*ir.Instr

func (r *Run) noteAlloc(address uint64) {
	var calls callers
	for i := range min(len(calls), len(r.calls)) {
		calls[i] = r.calls[len(r.calls)-1-i].current
	}
	r.callers[address] = calls
}

func (r *Run) noteFree(address uint64) {
	delete(r.callers, address)
	if r.dangling != 0 && address <= r.dangling {
		if o, _ := r.machine.Object(address); r.dangling-address <= o.Size {
			r.freedAt = r.now
		}
	}
}

// step notes that the machine has reached in, and reports whether that is a place to pause.
func (r *Run) step(in *ir.Instr) bool {
	depth := r.machine.Depth()
	r.calls = slices.Grow(r.calls, max(depth+1-len(r.calls), 0))[:depth+1]
	a := &r.calls[depth]
	if b := in.Block(); in.Prev() == nil && b.Prev() == nil {
		*a = activation{completed: *a.completed.SetUint64(0)}
	} else if in.Prev() == nil && a.current != nil {
		a.from = a.current.Block()
		a.completed.SetBit(&a.completed, a.from.Index(), 1)
		a.enter(b, r.now)
	}
	if in.Op == ir.OpDebug {
		a.record(in, r.now)
		return false
	}
	a.previous, a.current = a.current, in
	if a.previous != nil && a.previous.Loc != nil {
		a.located = a.previous
	}
	r.now++
	r.furthest = max(r.furthest, r.now)
	if r.Faulted() && r.recorded.fault.Kind == engine.Interrupted && r.machine.Steps() >= r.recorded.steps &&
		(in == r.recorded.fault.Instr() || r.machine.Steps() > r.recorded.steps) {
		panic(engine.Faultf(engine.Interrupted, "%s", r.recorded.fault.Message))
	}
	return true
}

func (r *Run) top() *activation { return &r.calls[len(r.calls)-1] }

func (r *Run) current() *ir.Instr { return r.top().current }

// advance runs until a test passes, the run ends, or ctx is cancelled.
func (r *Run) advance(ctx context.Context, until func() bool) {
	if r.ending != nil {
		return
	}
	r.until = func() bool { return until() || r.now%1024 == 0 && ctx.Err() != nil }
	if _, paused := r.resume(); paused {
		r.machine.Flush()
	}
}

// seek goes to an earlier position.
func (r *Run) seek(ctx context.Context, position uint64) error {
	if err := r.restart(); err != nil {
		return err
	}
	r.advance(ctx, func() bool { return r.now == position })
	return nil
}

// Position returns the number of the instruction at which the run stands, from 1.
func (r *Run) Position() uint64 { return r.now }

// Ending returns how the run ended, or nil if it is paused.
func (r *Run) Ending() *Ending { return r.ending }

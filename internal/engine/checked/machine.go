package checked

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/libstdcxx"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// Options say what a Program's machines can do besides running.
type Options struct {
	Profile bool // count how often each block is entered; see Machine.Profile
	Debug   bool // call Machine.OnStep before each instruction, and keep every value for inspection
	// StandIns has Machine.OnStandIn answer for each function that neither the module nor the C library has.
	StandIns bool

	generalOnly bool // use none of the loop's easy cases
}

// A Program is a module made ready to run any number of times. It compiles each function when that
// is first called, so it is good only until the module is edited. It and its machines belong to one goroutine.
type Program struct {
	Lowered *lower.Program

	options     Options
	compiling   time.Duration // in all
	symbols     int           // how many the module itself has
	functions   map[*lower.Symbol]*function
	links       map[linkKey]*link
	callbacks   map[callbackKey]*lower.Signature
	callTypes   map[*ir.Func]*lower.Signature
	sites       map[*lower.Op]*site
	symbolSites map[*lower.Symbol]*site
	frees       []*ir.Instr // the calls that have freed a block, after a nil
	causes      []cause
	causeIDs    map[cause]causeID
}

// New prepares a module. It fails only for a target that cannot be run.
func New(m *ir.Module, options Options) (*Program, error) {
	lowered, err := lower.New(m, lower.Options{Promote: !options.Debug && !options.generalOnly, Marks: options.Debug, Checks: true})
	if err != nil {
		return nil, err
	}
	return &Program{
		Lowered: lowered, options: options, symbols: len(lowered.Symbols),
		functions: map[*lower.Symbol]*function{}, links: map[linkKey]*link{},
		callbacks: map[callbackKey]*lower.Signature{}, callTypes: map[*ir.Func]*lower.Signature{},
		sites: map[*lower.Op]*site{}, symbolSites: map[*lower.Symbol]*site{},
		frees:  []*ir.Instr{nil},
		causes: []cause{unknownUndef: {kind: fromUnknown}, unknownPoison: {kind: fromUnknownPoison}}, causeIDs: map[cause]causeID{},
	}, nil
}

// Run is the checked [exec.Engine].
func Run(ctx context.Context, module *ir.Module, call engine.Call, options engine.Options) (*engine.Result, error) {
	p, err := New(module, Options{})
	if err != nil {
		return &engine.Result{}, err
	}
	m := p.NewMachine(options)
	result, err := m.Run(ctx, call)
	return result, cmp.Or(err, m.Close())
}

// A Machine is one run of a program: its memory, its call stack and its C library. After a fault
// all three stay as they were, and can be inspected; then it cannot run again.
type Machine struct {
	objects []object // by slot
	fuel    int64    // the steps left before the next look at the limits
	frame   *frame

	choosing   bool      // Options.Choose is set, so no fast path may take the usual result of a choice
	plainBelow [2]uint64 // see plainLimits
	computer   *computer
	spoiled    reg // the bits of a library call's result that have no value, and why

	hasUnknownCaller bool           // see asCallee
	thrownFrom       []engine.Frame // where the exception that is leaving for that caller was thrown

	// OnStep is called before each instruction if the program has Options.Debug. It may inspect the
	// machine, and end the run by panicking with an *exec.Fault.
	OnStep func(next *ir.Instr)
	// OnStandIn gives the result of a call; see Options.StandIns. It may panic with a *libc.Exit, or call Throw.
	OnStandIn func(callee *ir.Func, args []engine.Value, result *ir.Type) engine.Value
	// OnAlloc and OnFree, if not nil, are called when a heap block has been made or freed.
	OnAlloc, OnFree func(address uint64)

	program     *Program
	options     engine.Options
	gate        *libc.Gateway
	lib         *libc.Lib
	interrupted func() error // the context's Err, which in a browser also lets events in
	wake        func()       // ends a sleep of the program
	granted     uint64       // all the fuel so far
	started     bool

	limit, used, stackUsed, idleBytes uint64
	garbage                           uint64 // bytes of large blocks freed since the collector was last asked to run

	narrow *addressSpace // nil unless the target's pointers have 32 bits

	addresses           []uint64 // by symbol
	unrelocated         []*lower.Symbol
	deadHeap, deadStack graveyard
	dynamic             []uint32 // the slots of the stack objects that are not locals, oldest first
	states              []*funcState
	depth, nesting      int
	lastJumpID          uint64
	allocations         uint32

	lastCallback *link  // of the library to the program
	calling      *link  // the innermost library call in progress
	doing        string // its name, or that of an intrinsic, for messages

	args, results, scratchRegs []reg
	libraryArgs                []libc.Value
	scratchWords               []uint64

	warned   map[*ir.Instr]bool
	warnings []*engine.Fault
}

// NewMachine returns a machine with fresh globals, which must be closed.
func (p *Program) NewMachine(options engine.Options) *Machine {
	stop := make(chan struct{})
	options.Interrupt = stop
	m := p.NewMachineOn(libc.NewGateway(options.Options), options)
	m.wake = sync.OnceFunc(func() { close(stop) })
	return m
}

// NewMachineOn is like NewMachine, with a given way to the outside, such as one that replays a
// recording. With the same answers from there, a run is the same down to every address.
func (p *Program) NewMachineOn(gate *libc.Gateway, options engine.Options) *Machine {
	if len(options.Choices) > 0 {
		options.Choose = inTurn(options.Choices)
	}
	m := &Machine{
		program: p, options: options, gate: gate, limit: min(options.MemoryLimit(), engine.Headroom()),
		objects: make([]object, p.symbols+1, p.symbols+16), OnStep: func(*ir.Instr) {}, wake: func() {},
		choosing: options.Choose != nil, plainBelow: plainLimits(options.Choose != nil),
	}
	if p.Lowered.Target.IsNarrow() {
		m.narrow = &addressSpace{next: firstNarrow, dangling: map[uint64]uint64{}}
	}
	m.lib = libc.New(p.Lowered.Target, m.libraryHost(), gate)
	return m
}

// Close closes the files that the program left open.
func (m *Machine) Close() error { return m.gate.Close() }

// Steps returns how many instructions the blocks that have been completed hold.
func (m *Machine) Steps() uint64 { return m.granted - uint64(m.fuel) }

// fuelPerPoll is under a millisecond's worth of steps.
const fuelPerPoll = 1 << 16

// refuel makes sure of fuel for a number of steps, unless the run must stop.
func (m *Machine) refuel(needed int64) {
	m.poll()
	more := uint64(max(needed, fuelPerPoll))
	if limit := m.options.MaxSteps; limit != 0 {
		more = min(more, limit-m.granted)
		if m.fuel+int64(more) < needed {
			panic(engine.OutOfSteps(limit))
		}
	}
	m.fuel += int64(more)
	m.granted += more
}

func (m *Machine) poll() {
	if m.interrupted != nil && m.interrupted() != nil {
		panic(engine.Faultf(engine.Interrupted, "the run was stopped"))
	}
}

// maxWarnings bounds the warnings of one run. Each instruction gives at most one.
const maxWarnings = 100

func (m *Machine) warn(f *engine.Fault) {
	if m.warned == nil {
		m.warned = map[*ir.Instr]bool{}
	}
	m.warned[m.frame.instr()] = true
	if len(m.warnings) == maxWarnings {
		return
	}
	f.Stack = m.Stack()
	m.warnings = append(m.warnings, f)
	if m.options.Warn != nil {
		m.Flush()
		m.options.Warn(f)
	}
}

// Flush passes on what the program has written to standard output. A failure shows at the run's end.
func (m *Machine) Flush() { _ = m.lib.FlushStdout() }

// guard runs some of the program, and turns whatever stops it into a result.
func (m *Machine) guard(body func()) (exit *libc.Exit, fault *engine.Fault) {
	defer func() {
		switch r := recover().(type) {
		case nil:
			return
		case *libc.Exit:
			exit = r
			return
		case *libc.Fault:
			fault = &engine.Fault{Kind: engine.FaultKind(r.Kind), Message: r.Message}
		case *engine.Fault:
			fault = r
		case *libstdcxx.Exception: // a landing pad has said that it catches this, and then resumed
			fault = engine.Faultf(engine.Aborted, "std::terminate was called after a throw of %s", r)
		default:
			panic(r)
		}
		if fault.Stack == nil {
			fault.Stack = m.Stack()
		}
	}()
	if !m.started {
		m.started = true
		m.reserveGlobals()
	}
	body()
	return nil, nil
}

// execute runs each stage in turn, until one faults or calls _exit.
func (m *Machine) execute(ctx context.Context, result *engine.Result, stages ...func()) (*engine.Result, error) {
	m.interrupted = ctx.Err
	defer context.AfterFunc(ctx, m.wake)()
	start, compiling := time.Now(), m.program.compiling
	var err error
	for _, stage := range stages {
		exit, fault := m.guard(stage)
		if fault != nil {
			err = fault
		} else if exit != nil {
			*result = engine.Result{Exited: true, Status: exit.Status}
		}
		if fault != nil || exit != nil && exit.Immediate {
			break
		}
	}
	if failed := m.lib.Flush(); failed != nil && err == nil {
		err = engine.Faultf(engine.OutputFailed, "%v", failed)
	}
	result.Compile = m.program.compiling - compiling
	result.Elapsed = time.Since(start) - result.Compile
	result.Steps = m.Steps()
	result.Warnings = m.warnings
	return result, err
}

// Run does what an [exec.Engine] does.
func (m *Machine) Run(ctx context.Context, call engine.Call) (*engine.Result, error) {
	result, lowered := &engine.Result{}, m.program.Lowered
	var body func()
	if call.Func == nil {
		main, err := engine.Main(lowered.Module)
		if err != nil {
			return result, err
		}
		body = func() { m.runMain(main, result) }
	} else {
		caller, err := lowered.Caller(call.Func, call.Args)
		if err != nil {
			return result, &diag.Error{Message: err.Message}
		}
		sig := lowered.Func(caller).Sig
		body = func() {
			m.asCallee(func() { result.Value = m.value(sig.Result, m.invoke(caller, sig, nil)) })
		}
	}
	_, err := m.execute(ctx, result,
		func() {
			m.runEach(lowered.Constructors())
			body()
			m.lib.RunExitHandlers()
		},
		func() { m.runEach(lowered.Destructors()) })
	if fault, ok := errors.AsType[*engine.Fault](err); ok && !m.program.options.StandIns {
		engine.NoteLacks(ctx, fault, lowered, m.libraryHas)
	}
	return result, err
}

func (m *Machine) libraryHas(s *lower.Symbol) (has bool) {
	if s.IsFunc {
		return builtin(s.Name) != nil || m.program.Lowered.Target.Lookup(s.Name) != nil
	}
	// Asking makes the variable, for which there may be no room.
	_, _ = m.guard(func() { has = m.lib.Global(s.Name) != 0 })
	return has
}

func (m *Machine) runEach(functions []*lower.Symbol) {
	for _, s := range functions {
		m.invoke(s, m.program.callbackType(0, s), nil)
	}
}

func (m *Machine) runMain(main *ir.Func, result *engine.Result) {
	var args []engine.Value
	if len(main.Params()) > 0 {
		names := m.options.Args
		if len(names) == 0 {
			names = []string{"main"}
		}
		argv, envp := m.lib.Start(names)
		args = []engine.Value{engine.ScalarValue(ir.I32, uint64(len(names))), engine.ScalarValue(ir.Ptr, m.Loaded(argv)), engine.ScalarValue(ir.Ptr, m.Loaded(envp))}
	}
	result.Value = m.callWith(main, args)
	if !main.Result().IsInt() {
		return
	}
	status := m.results[0]
	result.Status = int(int32(status.v))
	if status.u != 0 && m.program.causes[status.cause].kind != fromPadding {
		f := engine.Faultf(engine.Uninitialised, "@main returns an uninitialised value")
		if m.program.isPoison(m.results) {
			f = engine.Faultf(engine.PoisonUsed, "@main returns poison")
		}
		m.warn(m.program.causes[status.cause].explain(f))
	}
}

// Call calls one function, with extra arguments if it is variadic, and flushes the output. It runs
// no constructors, exit handlers or destructors, and memory stays as the call leaves it.
func (m *Machine) Call(ctx context.Context, f *ir.Func, args ...engine.Value) (*engine.Result, error) {
	result := &engine.Result{}
	return m.execute(ctx, result, func() {
		m.asCallee(func() { result.Value = m.callWith(f, args) })
	})
}

// Construct runs the module's constructors, for use before Call.
func (m *Machine) Construct(ctx context.Context) error {
	_, err := m.execute(ctx, &engine.Result{}, func() { m.runEach(m.program.Lowered.Constructors()) })
	return err
}

func (m *Machine) callWith(f *ir.Func, args []engine.Value) engine.Value {
	var words []reg
	types := make([]*ir.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type
		words = m.appendWords(words, arg)
	}
	return m.value(f.Result(), m.invoke(m.program.Lowered.Symbol(f), m.program.callType(f, types), words))
}

// callType returns the type of a call from Go. The latest for each function is kept.
func (p *Program) callType(f *ir.Func, args []*ir.Type) *lower.Signature {
	sig := p.callTypes[f]
	same := sig != nil && len(sig.Params) == len(args)
	for i := 0; same && i < len(args); i++ {
		same = sig.Params[i].Type == args[i]
	}
	if !same {
		var err *lower.Failure
		sig, err = p.Lowered.CallSignature(f.Sig, args)
		if err != nil {
			panic(engine.FaultOf(err))
		}
		p.callTypes[f] = sig
	}
	return sig
}

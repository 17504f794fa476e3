// Package quick runs a module as machine code, by way of WebAssembly and wazero's compiler.
//
// It compiles all that the run can reach, without optimising, and checks only what comes nearly
// free: accesses outside the program's memory, division, the stack, free, and the limits. The C
// library, and arithmetic that WebAssembly lacks, run in Go; see hostOp.
//
// memory.go explains pointers, func.go values, access.go bounds checks, structure.go control flow,
// and trap.go how faults are located.
package quick

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

var le = binary.LittleEndian

// A machine is one run of a program, from translation on.
type machine struct {
	prog    *lower.Program
	library *lower.Program // of library.ll, once needed
	math    *lower.Program // likewise, of math.ll
	memory  *memory
	lib     *libc.Lib

	module       module
	functions    map[*lower.Symbol]*function
	addresses    map[*lower.Symbol]uint64
	pointees     map[uint64]*lower.Symbol // of the addresses outside memory
	shapes       map[string]uint64
	thunks       map[funcType]*thunkPool
	untranslated []*function
	unrelocated  []*lower.Symbol
	hostOps      []boundOp
	sites        []site

	scratch, scratchWords uint64

	ctx, hostCtx      context.Context // for calls into the module, and of the latest call out
	instance          api.Module
	fuel              api.Global
	maxSteps, granted uint64
	interrupted       atomic.Bool

	sp             uint32 // of the innermost call to the host
	nesting        int    // calls from the host in progress
	entry, entries int    // the number of the innermost of them, and of the latest
	values         []libc.Value
	words          []uint64
	jumpValue      uint64 // what setjmp is to return next
	jumps          map[uint64]jump
	linked         map[*lower.Symbol]bool // the functions of the library that are called
	callbacks      map[callback]hostOp
	recent         callback
	recentLink     hostOp
}

// Run is the quick [exec.Engine]. It counts steps only if they are limited.
func Run(ctx context.Context, module *ir.Module, call engine.Call, options engine.Options) (*engine.Result, error) {
	result, start := &engine.Result{}, time.Now()
	prog, err := lower.New(module, lower.Options{Promote: true})
	if err != nil {
		return result, err
	}
	entry, err := entryOf(prog, call)
	if err != nil {
		return result, err
	}
	m := newMachine(prog, options)
	defer m.memory.release()
	options.Interrupt = ctx.Done()
	gate := libc.NewGateway(options.Options)
	m.lib = libc.New(prog.Target, m, gate)
	m.lib.Forgiving = true
	m.interrupted.Store(ctx.Err() != nil)
	defer context.AfterFunc(ctx, func() { m.interrupted.Store(true) })()

	rt := wazero.NewRuntimeWithConfig(m.ctx, wazero.NewRuntimeConfig())
	var stages []func()
	_, err = m.guard(func() {
		stages = m.plan(entry, call.Func == nil, options.Args, result)
		m.gather()
		m.refuse()
		m.compile(ctx, rt)
	})
	result.Compile = time.Since(start)
	if err == nil {
		err = m.execute(stages, result)
		result.Elapsed = time.Since(start) - result.Compile
	}
	if fault, ok := errors.AsType[*engine.Fault](err); ok {
		engine.NoteLacks(ctx, fault, prog, m.libraryHas)
	}
	return result, cmp.Or(err, gate.Close(), rt.Close(m.ctx))
}

// refuse faults if the run can reach something that another engine is needed for.
func (m *machine) refuse() {
	reached := m.reached()
	fault := engine.Refuse("quick", m.prog, reached)
	if fault != nil {
		panic(fault)
	}
	if slices.ContainsFunc(reached, func(s *lower.Symbol) bool { return !s.Defined && s.Name == "fesetround" }) {
		panic(engine.Faultf(engine.Unsupported, "the program calls fesetround, and only the checked and native engines can change the rounding mode"))
	}
}

func (m *machine) libraryHas(s *lower.Symbol) (has bool) {
	if s.IsFunc {
		return isSetjmp(s) || isLongjmp(s) || m.prog.Target.Lookup(s.Name) != nil
	}
	// Asking makes the variable, for which there may be no room.
	_, _ = m.guard(func() { has = m.lib.Global(s.Name) != 0 })
	return has
}

func entryOf(prog *lower.Program, call engine.Call) (*lower.Symbol, error) {
	if call.Func == nil {
		main, err := engine.Main(prog.Module)
		if err != nil {
			return nil, err
		}
		return prog.Symbol(main), nil
	}
	caller, failure := prog.Caller(call.Func, call.Args)
	if failure != nil {
		return nil, &diag.Error{Message: failure.Message}
	}
	return caller, nil
}

func newMachine(prog *lower.Program, options engine.Options) *machine {
	m := &machine{
		prog: prog, memory: newMemory(min(options.MemoryLimit(), maxMemory)), maxSteps: options.MaxSteps, ctx: context.Background(),
		module:    module{typeIndex: map[funcType]int{}},
		functions: map[*lower.Symbol]*function{}, addresses: map[*lower.Symbol]uint64{}, pointees: map[uint64]*lower.Symbol{},
		shapes: map[string]uint64{}, thunks: map[funcType]*thunkPool{}, jumps: map[uint64]jump{}, callbacks: map[callback]hostOp{},
		linked: map[*lower.Symbol]bool{},
	}
	if slices.ContainsFunc(prog.Symbols, isSetjmp) {
		m.ctx = experimental.WithSnapshotter(m.ctx) // slows every call to the host
	}
	return m
}

// plan returns the two stages of a run: up to the exit handlers, and the destructors.
func (m *machine) plan(entry *lower.Symbol, isMain bool, argv []string, result *engine.Result) []func() {
	each := func(symbols []*lower.Symbol) func() {
		var pointers []uint64
		for _, s := range symbols {
			pointers = append(pointers, m.address(s))
		}
		return func() {
			for _, p := range pointers {
				m.Call(p)
			}
		}
	}
	f := m.callable(entry)
	for _, name := range libc.Replaceable {
		own := m.prog.Module.Func(name)
		if own != nil && !own.IsDeclaration() {
			m.Function(name) // the library may call it, so it must be compiled
		}
	}
	var args []uint64
	if isMain && len(f.Params) > 0 {
		if len(argv) == 0 {
			argv = []string{"main"}
		}
		vector, environment := m.lib.Start(argv)
		args = []uint64{uint64(len(argv)), vector, environment}
	}
	sig := m.integerSignature(len(args))
	sig.Results = f.Sig.Results
	call := m.linkProgram(sig, f)
	scratch := m.scratchFor(uint64(len(masks(sig.Results))))
	construct := each(m.prog.Constructors())
	return []func(){func() {
		construct()
		m.putWords(scratch, args...)
		call(scratch)
		result.Value = m.value(f.Sig, scratch)
		if isMain && f.Sig.Result.IsInt() {
			result.Status = int(int32(result.Value.Parts[0].Bits[0]))
		}
		m.lib.RunExitHandlers()
	}, each(m.prog.Destructors())}
}

// value reads a function's result from scratch memory.
func (m *machine) value(sig *lower.Signature, scratch uint64) engine.Value {
	v := engine.Value{Type: sig.Result}
	for _, part := range sig.Results {
		var s engine.Scalar
		for range lower.Words(part.Type) {
			s.Bits = append(s.Bits, le.Uint64(m.Read(scratch, 8)))
			scratch = scratch + 8
		}
		if part.Type == ir.Ptr {
			s.Place = m.placeOf(s.Bits[0])
		}
		v.Parts = append(v.Parts, s)
	}
	return v
}

// placeOf names the function or variable that p points into, or returns "".
func (m *machine) placeOf(p uint64) string {
	for s, start := range m.addresses {
		switch {
		case p == 0 || s.IR == nil:
		case p == start:
			return ir.Ref(s.IR)
		case s.Defined && !s.IsFunc && p-start < m.prog.Size(s):
			return fmt.Sprintf("%s+%d", ir.Ref(s.IR), p-start)
		}
	}
	return ""
}

// parallelFrom is the size of module from which compiling on several threads pays.
const parallelFrom = 16 << 10

// compile makes the module into machine code, on the machine's own memory.
func (m *machine) compile(ctx context.Context, rt wazero.Runtime) {
	must := func(err error) {
		m.poll()
		if err != nil {
			panic(err)
		}
	}
	_, err := rt.NewHostModuleBuilder(hostModule).
		NewFunctionBuilder().WithGoFunction(api.GoFunc(m.host), []api.ValueType{i32, i32}, nil).Export(importNames[hostFunc]).
		NewFunctionBuilder().WithGoFunction(api.GoFunc(m.tick), []api.ValueType{i32}, []api.ValueType{i64}).Export(importNames[tickFunc]).
		Instantiate(m.ctx)
	must(err)
	var code []byte
	code, m.sites = m.module.encode(len(m.memory.pages), int(m.memory.capacity/pageSize))
	if len(code) > parallelFrom {
		ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	}
	compiled, err := rt.CompileModule(ctx, code)
	must(err)
	ours := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return m.memory })
	m.instance, err = rt.InstantiateModule(experimental.WithMemoryAllocator(m.ctx, ours), compiled, wazero.NewModuleConfig())
	must(err)
	m.fuel = m.instance.ExportedGlobal(fuelName)
	m.memory.grown = func(pages uint32) { m.instance.Memory().Grow(pages) } // within the maximum, which is the capacity
}

// guard runs some of the work, and turns whatever stops it into a result.
func (m *machine) guard(work func()) (exit *libc.Exit, err error) {
	defer func() {
		r := recover()
		stop, isError := r.(error)
		if !isError && r != nil {
			panic(r)
		}
		exit, _ = errors.AsType[*libc.Exit](stop)
		if exit == nil && stop != nil {
			err = m.explain(stop)
		}
	}()
	m.sp, m.nesting = uint32(m.memory.stack), 0
	work()
	return nil, nil
}

// execute runs each stage in turn, until one faults or calls _exit.
func (m *machine) execute(stages []func(), result *engine.Result) (err error) {
	for _, stage := range stages {
		var exit *libc.Exit
		exit, err = m.guard(stage)
		if exit != nil {
			result.Value = engine.Value{}
			result.Exited = true
			result.Status = exit.Status
		}
		if err != nil || exit != nil && exit.Immediate {
			break
		}
	}
	if failed := m.lib.Flush(); failed != nil && err == nil {
		err = engine.Faultf(engine.OutputFailed, "%v", failed)
	}
	if m.maxSteps > 0 {
		result.Steps = min(m.granted-m.fuel.Get(), m.maxSteps)
	}
	return err
}

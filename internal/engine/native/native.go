// Package native runs code as optimised machine code, against the real C library.
//
// What a run needs of the module is compiled by libgccjit into a shared object with DWARF (packages
// codegen and gccjit), which is kept in a [Cache]. A small program, loader.ll, loads it in a process
// of its own and reports how it ended, so that nothing the code does can harm the session.
package native

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/engine/native/codegen"
	"irlab/internal/engine/native/gccjit"
	"irlab/internal/engine/varargs"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// Available returns why there can be no native code here, with what to install, or nil.
func Available() error {
	_, err := gccjit.Find(host.Host{})
	return err
}

func lowered(m *ir.Module) (*lower.Program, error) {
	p, err := lower.New(m, lower.Options{Promote: true})
	if err == nil && (p.Target.OS != libc.Linux || p.Target.ABI != varargs.SysV) {
		err = diag.Errorf(diag.Pos{}, "native code is for x86-64 Linux, and the module's target is %s", m.Triple).
			WithHint("the checked and quick engines run code for that target")
	}
	return p, err
}

// errNotLoaded means that none of the program has run, so it is safe to try again.
var errNotLoaded = errors.New("cannot load the compiled code")

// A job is one run.
type job struct {
	library *gccjit.Library
	program *lower.Program
	root    *lower.Symbol
	label   string
	unit    *codegen.Unit
	options engine.Options
	result  *engine.Result
}

// Run is the engine; see [engine.Engine].
func Run(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options) (*engine.Result, error) {
	start := time.Now()
	j := &job{options: options, result: &engine.Result{}}
	err := j.prepare(m, call)
	if err == nil {
		cache, discard := writableCache(options.Host)
		defer discard()
		// Another process may clear the cache between the look-up and the load.
		for range 3 {
			err = j.attempt(ctx, cache, start)
			if !errors.Is(err, errNotLoaded) {
				break
			}
		}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		err = engine.Faultf(engine.Interrupted, "the run was stopped before it began")
	}
	return j.result, err
}

func (j *job) prepare(m *ir.Module, call engine.Call) (err error) {
	j.library, err = gccjit.Find(j.options.Host)
	if err != nil {
		return err
	}
	j.program, err = lowered(m)
	if err != nil {
		return err
	}
	f := call.Func
	if f == nil {
		f, err = engine.Main(m)
		if err != nil {
			return err
		}
		j.root = j.program.Symbol(f)
	} else {
		var failure *lower.Failure
		j.root, failure = j.program.Caller(f, call.Args)
		if failure != nil {
			return &diag.Error{Message: failure.Message}
		}
	}
	j.label = ir.Ref(f)
	if f.Origin.IsValid() {
		j.label += " of " + filepath.Base(f.Origin.Source.Name)
	}
	fault := engine.Refuse("native", j.program, cabi.Reach(j.program, []*lower.Symbol{j.root}))
	if fault != nil {
		return fault
	}
	j.unit, err = codegen.Runnable(j.program, codegen.Run{Root: j.root, MaxSteps: j.options.MaxSteps, Wrap: j.options.Lenient})
	return err
}

func (j *job) attempt(ctx context.Context, cache *Cache, start time.Time) error {
	loader, err := cache.getFor(ctx, j.library, []byte(loaderSource), loaderTape, gccjit.Executable, "")
	if err != nil {
		return err
	}
	object, err := cache.get(ctx, j.library, j.unit.Tape, gccjit.SharedObject, j.label)
	if err != nil {
		return err
	}
	j.result.Compile = time.Since(start)
	return j.launch(ctx, loader, object)
}

//go:embed loader.ll
var loaderSource string

var loaderTape = sync.OnceValues(func() (*gccjit.Tape, error) {
	m, err := asm.ParseString("<loader>", loaderSource)
	if err != nil {
		return nil, err
	}
	p, err := lowered(m)
	if err != nil {
		return nil, err
	}
	unit, err := codegen.Library(p, false)
	if err != nil {
		return nil, err
	}
	return unit.Tape, nil
})

// An Output is a kind of file that [Build] makes.
type Output = gccjit.Output

// The kinds of file.
const (
	Assembly     = gccjit.Assembly
	Object       = gccjit.Object
	SharedObject = gccjit.SharedObject
	Executable   = gccjit.Executable
)

// Build compiles all that a module exports, for other programs. Machine code has DWARF; assembly,
// which is for reading, has none.
func Build(ctx context.Context, h host.Host, m *ir.Module, kind Output) ([]byte, error) {
	library, err := gccjit.Find(h)
	if err != nil {
		return nil, err
	}
	if f := m.Func("main"); kind == Executable && (f == nil || f.IsDeclaration() || f.IsLocal()) {
		return nil, diag.Errorf(diag.Pos{}, "a program needs a @main that is not internal").WithHint("`emit so` and `emit obj` need none")
	}
	p, err := lowered(m)
	if err != nil {
		return nil, err
	}
	unit, err := codegen.Library(p, kind != Assembly)
	if err != nil {
		return nil, err
	}
	product, err := library.Compile(ctx, unit.Tape, kind)
	if err != nil {
		return nil, err
	}
	return product.Data, nil
}

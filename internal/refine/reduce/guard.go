package reduce

import (
	"context"
	"errors"
	"io"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/libc"
	"irlab/internal/host"
	"irlab/internal/ir"
)

// A Guard keeps a program from drifting into undefined behaviour. A test that compares two runs, or
// waits for a crash, would be only too glad of that, and the result would show no fault of the compiler's.
type Guard struct {
	host  host.Host
	steps uint64 // that a candidate may take; 0 if there is nothing to guard
}

// mostSteps bounds the run of the original.
const mostSteps = 200_000_000

// NewGuard runs a module's @main in the checked engine. If there is none, or it does not come to a
// defined end, the guard allows everything.
func NewGuard(ctx context.Context, h host.Host, original *ir.Module) *Guard {
	g := &Guard{host: h}
	if steps, fault := g.run(ctx, original, mostSteps); fault == nil && isProgram(original) {
		g.steps = 10*steps + 100_000
	}
	return g
}

func isProgram(m *ir.Module) bool {
	main := m.Func("main")
	return main != nil && !main.IsDeclaration()
}

// Allows reports whether a candidate that is still a program comes to a defined end.
func (g *Guard) Allows(ctx context.Context, m *ir.Module) bool {
	if g.steps == 0 {
		return true
	}
	_, fault := g.run(ctx, m, g.steps)
	return fault == nil
}

// run returns the fault that keeps a program from a defined end, or nil, also if the module is no program.
func (g *Guard) run(ctx context.Context, m *ir.Module, limit uint64) (steps uint64, fault error) {
	if !isProgram(m) {
		return 0, nil
	}
	program, err := checked.New(m, checked.Options{})
	if err != nil {
		return 0, err
	}
	world := libc.Options{Stdout: io.Discard, Stderr: io.Discard, Host: g.host.Confined(".")}
	machine := program.NewMachine(engine.Options{Options: world, MaxSteps: limit})
	defer func() { _ = machine.Close() }() // nothing can have been written
	_, err = machine.Run(ctx, engine.Call{})
	if stopped, ok := errors.AsType[*engine.Fault](err); ok && (stopped.Kind == engine.Aborted || stopped.Kind == engine.Trapped) {
		err = nil
	}
	return machine.Steps(), err
}

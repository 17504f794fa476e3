package session

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/match"
	"irlab/passes"
	"irlab/passes/bridge"
)

// This file steps through passes that another program runs. For an LLVM pipeline a step is one of
// its passes that changes something; any other program is a single step.
//
// A stop is only a number. The module that the program is given is found by going back to the first
// stop, so a saved session has all that is needed to go on.

const outsideKind = "outside"

// An outsidePass is a point in a pass that another program runs.
type outsidePass struct {
	Reached int `json:"reached,omitempty"` // the number of the last of LLVM's passes to have run
	Steps   int `json:"steps,omitempty"`
	Version int `json:"llvm,omitempty"` // of the opt that has run them
}

func readOutsidePass(data string) (Stepper, error) {
	var p outsidePass
	err := json.Unmarshal([]byte(data), &p)
	return p, err
}

// Record implements [Stepper].
func (p outsidePass) Record() Record {
	data, _ := json.Marshal(p) // numbers cannot fail
	return Record{outsideKind, string(data)}
}

// An outsideEnv is what an outsidePass needs beyond an [Env].
type outsideEnv struct {
	program  *bridge.Program
	function string                   // the name of the one that the steps are confined to, or ""
	wanted   func(bridge.Change) bool // which change to stop after
}

// Next implements [Stepper].
func (p outsidePass) Next(ctx context.Context, env Env, stride passes.Stride) (Stop, error) {
	program := env.outside.program
	p.Version = program.Version()
	if stride == passes.ToEnd || !bridge.IsLLVM(program.Name()) {
		return p.finish(ctx, env, true)
	}
	change, err := program.Trace(env.outside.function).Next(ctx, p.Reached, env.outside.wanted)
	if err != nil {
		return Stop{}, err
	}
	if change.Number == 0 {
		return p.finish(ctx, env, false)
	}
	m, err := program.State(ctx, change)
	if err != nil {
		return Stop{}, err
	}
	bridge.Graft(env.Journal, m, "output of "+change.Pass)
	p.Reached = change.Number
	p.Steps = change.Step
	words := &passes.Step{Number: p.Steps, Title: change.String(), Moves: []passes.Move{}}
	step := &Step{Number: p.Steps, Words: words}
	if len(change.Funcs) == 1 {
		step.Func = bridge.FuncNamed(env.Journal.Module(), change.Funcs[0])
	}
	if step.Func != nil {
		words.Func = ir.Ref(step.Func)
	}
	return Stop{Stepper: p, Step: step}, nil
}

// finish makes the module exactly what the program gives in one run. That is a step unless it is
// known that no change is left to show.
func (p outsidePass) finish(ctx context.Context, env Env, isStep bool) (Stop, error) {
	program := env.outside.program
	m, err := program.Result(ctx)
	unchanged := m == nil
	if err == nil && unchanged && p.Steps > 0 { // its passes undo each other
		m, err = program.Input()
	}
	if err != nil {
		return Stop{}, err
	}
	if m != nil {
		env.Journal.Apply(ir.ReplaceModule{Module: m})
	}
	p.Reached = math.MaxInt32
	stop := Stop{Stepper: p, Done: true}
	switch {
	case m == nil:
		stop.Idle = []passes.Reason{{Why: "it gave the module back as it was"}}
	case isStep || p.Steps == 0:
		title := "the whole module"
		if p.Steps > 0 {
			title = "the rest of the pipeline"
		}
		stop.Step = &Step{Number: p.Steps + 1, Words: &passes.Step{Number: p.Steps + 1, Title: title, Moves: []passes.Move{}}}
	}
	return stop, nil
}

// Reached returns the number of the last of LLVM's passes to have run at a stop of an outside
// pass. At the end it is beyond them all.
func (p *Progress) Reached() int {
	at, _ := p.Stepper.(outsidePass)
	if p.Done {
		return math.MaxInt32
	}
	return at.Reached
}

// Confinement returns the name of the function that the steps are confined to, or "".
func (p *Progress) Confinement() string {
	name, _ := builder.DecodeName(p.Spec().Func)
	return name
}

// Stops returns all the stops that lead to p from the start of its pass, both included.
func (p *Progress) Stops() []*Progress {
	stops := p.since(nil)
	if len(stops) == 0 {
		return []*Progress{p}
	}
	return slices.Insert(stops, 0, stops[0].previous)
}

// Jobs returns the last stop of each pass that has run since the module was last edited, oldest first.
func (s *Session) Jobs() []*Progress {
	var lasts []*Progress
	for p := s.InProgress(); p != nil; p = p.job.earlier {
		lasts = append(lasts, p)
		if p.job.beforeEdit != nil {
			break
		}
	}
	slices.Reverse(lasts)
	return lasts
}

// Title says what the step that led to a stop was about. Unless that is known, the module must be as it was before it.
func (p *Progress) Title() string { return p.Step.words().Title }

// Progress returns the stop that had been reached after an entry, or nil.
func (e *Entry) Progress() *Progress { return e.state.Progress }

// PeekAt calls look with the module as it was at a stop of one of the [Session.Jobs], and with the
// parts that differ from the present. Look must not keep the module.
func (s *Session) PeekAt(at *Progress, look func(m *ir.Module, changed *ir.Footprint)) {
	var changes []ir.Change
	for stop := range s.InProgress().past() {
		if stop == at {
			break
		}
		changes = append(changes, stop.undo)
	}
	s.journal.Peek(look, changes...)
}

// Program returns the outside pass of one of the [Session.Jobs], with the module that it was given.
func (s *Session) Program(p *Progress, outside bridge.Options) (program *bridge.Program, err error) {
	if p.job.program == nil {
		outside.Flags = p.Spec().Options
		s.PeekAt(p.Stops()[0], func(m *ir.Module, _ *ir.Footprint) {
			program, err = bridge.Prepare(m, p.Name(), outside)
		})
		if err != nil {
			return nil, err
		}
		at, _ := p.Stepper.(outsidePass)
		if at.Version != 0 && at.Version != program.Version() {
			return nil, diag.Errorf(diag.Pos{}, "%s was run by the opt of LLVM %d, and the one here is of LLVM %d", p.Name(), at.Version, program.Version()).
				WithHint("set %s to choose another", llvm.Opt.Setting)
		}
		p.job.program = program
	}
	p.job.program.ReportTo(outside.Stderr)
	return p.job.program, nil
}

// advanceOutside makes one step of the outside pass in progress, or all that are left as one.
func (s *Session) advanceOutside(ctx context.Context, stride passes.Stride, outside bridge.Options, wanted func(bridge.Change) bool) (*Progress, error) {
	from := s.State.Progress
	program, err := s.Program(from, outside)
	if err != nil {
		return nil, err
	}
	env := Env{Journal: s.journal, Outside: outside, outside: outsideEnv{program, from.Confinement(), wanted}}
	mark := s.journal.Mark()
	stop, err := from.Stepper.Next(ctx, env, stride)
	if errors.Is(err, bridge.ErrRetrace) {
		stop, err = from.Stepper.Next(ctx, env, stride)
	}
	if err != nil {
		return nil, err
	}
	s.State.Progress = from.then(stop, s.journal.Since(mark))
	return s.State.Progress, nil
}

func anyChange(bridge.Change) bool { return true }

// SkipTo takes the LLVM pipeline in progress as far as one of the changes of its trace, inside Do.
// All that comes before that is one step, so that [Session.Back] leads to just before it.
func (s *Session) SkipTo(ctx context.Context, target bridge.Change, outside bridge.Options) error {
	from := s.State.Progress
	if target.Step-1 > from.Steps {
		skipped, err := s.advanceOutside(ctx, passes.OneStep, outside, func(c bridge.Change) bool { return c.Step == target.Step-1 })
		if err != nil {
			return err
		}
		if skipped.Step != nil && skipped.Steps > from.Steps+1 {
			skipped.Step.Words.Title = "all as far as " + skipped.Step.Words.Title
		}
	}
	_, err := s.advanceOutside(ctx, passes.OneStep, outside, anyChange)
	return err
}

// LastChanges compares the module before and after the latest step of the outside pass in progress,
// and has the step remember what became of each instruction.
func (s *Session) LastChanges() ([]match.Change, error) {
	p := s.State.Progress
	if p.Step == nil {
		return nil, nil
	}
	var before []match.Part
	var concerns func(ir.GlobalValue) bool
	parts := func(m *ir.Module) []match.Part {
		return match.NewCamera(m).Parts(slices.DeleteFunc(slices.Collect(m.Symbols()), func(g ir.GlobalValue) bool { return !concerns(g) }))
	}
	// opt respells what it reads, and that is not the work of its first pass.
	isFirst := p.previous.Steps == 0 && !p.Done
	s.PeekAt(p.previous, func(m *ir.Module, changed *ir.Footprint) {
		touched := map[string]bool{}
		for _, g := range changed.Symbols {
			touched[g.Name()] = true
		}
		concerns = func(g ir.GlobalValue) bool {
			return (changed.All || touched[g.Name()]) && (p.Confinement() == "" || g.Name() == p.Confinement())
		}
		if !isFirst {
			before = parts(m)
		}
	})
	if isFirst {
		start, err := p.job.program.Start()
		if err != nil {
			return nil, err
		}
		before = parts(start)
	}
	changes := match.Compare(before, parts(s.Module()))
	changes = slices.DeleteFunc(changes, func(c match.Change) bool { return len(c.Diff) == 0 })
	for _, change := range changes {
		for _, fate := range change.Pairs.Fates() {
			p.Step.Words.Moves = append(p.Step.Words.Moves, MoveOf(fate))
		}
	}
	return changes, nil
}

// MoveOf words what became of an instruction.
func MoveOf(fate match.Fate) passes.Move {
	return passes.Move{Kind: fate.Kind, What: fate.What, From: fate.From, To: fate.To, Why: fate.Outcome}
}

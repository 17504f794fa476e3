package passes

import (
	"context"
	"slices"

	"irlab/internal/ir"
	"irlab/passes/bridge"
	"irlab/passes/internal/pass"
)

// A Run is a point in one application of a pass to a module. It never changes: going on edits the
// module and returns another Run. A Run may be used whenever the module is in the state that it left
// it in, so whoever undoes the edits can simply go back to the Run they had before.
type Run struct {
	*shared
	at int // how many events of the tape have happened
}

// shared is what all the points of a run have in common.
type shared struct {
	spec    Spec
	pass    *pass.Pass
	scope   pass.Scope
	journal *ir.Journal
	player  *pass.Player
}

// A Stride is how far [Run.Advance] goes.
type Stride uint8

// The strides.
const (
	OneMove Stride = iota
	OneStep        // or what is left of it
	ToEnd
)

// Start begins a run, and makes no move yet. The run fails when it comes to a function that does not verify.
func Start(j *ir.Journal, spec Spec) (*Run, error) {
	p, err := spec.pass()
	if err != nil {
		return nil, err
	}
	scope, err := spec.scope(j.Module(), p)
	if err != nil {
		return nil, err
	}
	return &Run{shared: &shared{spec, p, scope, j, pass.Start(j, p, scope, spec.Options)}}, nil
}

// Apply runs a pass to its end on a module that is known to verify. It is quicker than Advance, but
// the run keeps only its totals and its obstacles, and cannot be gone through again.
func Apply(ctx context.Context, j *ir.Journal, spec Spec) (*Run, error) {
	r, err := Start(j, spec)
	if err != nil {
		return nil, err
	}
	r.player.Batch = true
	if err := r.forward(ctx); err != nil {
		return nil, err
	}
	r.at = len(r.player.Events)
	return r, nil
}

// ApplyAll is Apply for each pass of a pipeline in turn, bridges included. The run of a bridge is nil.
func ApplyAll(ctx context.Context, j *ir.Journal, specs []Spec, outside bridge.Options) (runs []*Run, err error) {
	runs = make([]*Run, len(specs))
	for i, spec := range specs {
		if bridge.Is(spec.Pass) {
			outside.Flags = spec.Options
			_, err = bridge.Run(ctx, j, spec.Pass, outside)
		} else {
			runs[i], err = Apply(ctx, j, spec)
		}
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// Spec returns what the run was started with.
func (r *Run) Spec() Spec { return r.spec }

func (r *Run) events() []pass.Event { return r.player.Events[:r.at] }

func (r *Run) latest() pass.Event { return r.player.Events[r.at-1] }

// Done reports whether the pass has found that nothing is left to do.
func (r *Run) Done() bool { return r.at > 0 && r.latest().Step == nil }

// forward is for a Run that nobody else has seen yet.
func (r *Run) forward(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.player.Forward(ctx, r.at); err != nil {
		return err
	}
	r.at++
	return nil
}

// Advance goes on by a stride, and always as far as a move if there is one left.
// After an error the edits made so far are the caller's to roll back.
func (r *Run) Advance(ctx context.Context, stride Stride) (*Run, error) {
	moved := false
	return r.until(ctx, func(next *Run) bool {
		if next.latest().Move != nil {
			moved = true
			return stride == OneMove
		}
		return moved && stride == OneStep
	})
}

// Position returns how far the run has gone, as a number that means nothing except to [Run.Seek].
func (r *Run) Position() int { return r.at }

// Seek goes on to a later position, or to the end if that comes first.
func (r *Run) Seek(ctx context.Context, position int) (*Run, error) {
	return r.until(ctx, func(next *Run) bool { return next.at >= position })
}

// until makes events happen until one of them ends the run or passes a test.
func (r *Run) until(ctx context.Context, arrived func(next *Run) bool) (*Run, error) {
	next := &Run{r.shared, r.at}
	defer func() {
		if r.player.Reached(next.at) {
			r.player.Seal()
		}
	}()
	for !next.Done() {
		if err := next.forward(ctx); err != nil {
			return nil, err
		}
		if arrived(next) {
			break
		}
	}
	return next, nil
}

// A Counter is one of a pass's statistics.
type Counter struct {
	Name  string `json:"name"`
	Value int    `json:"value"`
}

// CounterNames returns the names of the pass's counters.
func (r *Run) CounterNames() []string { return r.pass.Counters }

// Counts returns the value of each counter, or nil at the start. The slice must not be changed.
func (r *Run) Counts() []int {
	if r.at == 0 {
		return nil
	}
	return r.latest().Counters
}

// Counters returns all of the pass's counters, those at zero too.
func (r *Run) Counters() []Counter { return NewCounters(r.CounterNames(), r.Counts()) }

// NewCounters pairs names with values. Those that have none are at zero.
func NewCounters(names []string, counts []int) []Counter {
	counters := make([]Counter, len(names))
	for i, name := range names {
		counters[i].Name = name
		if i < len(counts) {
			counters[i].Value = counts[i]
		}
	}
	return counters
}

// Steps returns how many steps have been begun.
func (r *Run) Steps() int {
	for _, e := range slices.Backward(r.events()) {
		if e.Step != nil {
			return e.Step.Number
		}
	}
	return 0
}

// Func returns the function of the latest step, or nil at the start and the end.
func (r *Run) Func() *ir.Func {
	if r.at == 0 || r.Done() {
		return nil
	}
	return r.latest().Step.Func
}

// Moves returns how many moves have been made.
func (r *Run) Moves() int {
	if r.at == 0 {
		return 0
	}
	return r.latest().Moves
}

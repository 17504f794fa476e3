package passes

import (
	"context"
	"fmt"
	"slices"

	"irlab/internal/ir"
	"irlab/passes/bridge"
	"irlab/passes/internal/pass"
)

// A Run is a point in one application of a pass to a module. It never changes: going on or back
// edits the module and returns another Run. A Run may be used whenever the module is in the state
// that it left it in, so whoever undoes the edits can simply go back to the Run they had before.
type Run struct {
	*shared
	at       int  // how many events of the tape have happened
	last     *Run // where Back goes; nil at the start
	position *Position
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
// the run cannot be gone through again.
func Apply(ctx context.Context, j *ir.Journal, spec Spec) (*Run, error) {
	r, err := Start(j, spec)
	if err != nil {
		return nil, err
	}
	for r.player.Trusting = true; !r.Done(); {
		if err := r.forward(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// ApplyAll is Apply for each pass of a pipeline in turn, bridges included. The run of a bridge is nil.
func ApplyAll(ctx context.Context, j *ir.Journal, specs []Spec, outside bridge.Options) (runs []*Run, err error) {
	runs = make([]*Run, len(specs))
	for i, spec := range specs {
		if bridge.Is(spec.Pass) {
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

// Done reports whether the pass has found that nothing is left to do.
func (r *Run) Done() bool { return r.at > 0 && r.events()[r.at-1].Step == nil }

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
	if r.Done() {
		return r, nil
	}
	next, err := r.advance(ctx, stride)
	if r.player.Reached(next.at) {
		r.player.Seal()
	}
	if err != nil {
		return nil, err
	}
	return next.last.stop(next.at), nil
}

func (r *Run) advance(ctx context.Context, stride Stride) (*Run, error) {
	next := r.stop(r.at)
	var stepEnd *Run // ToEnd leaves a stop for Back after every step but the last
	for moved := false; !next.Done(); {
		if err := next.forward(ctx); err != nil {
			return next, err
		}
		switch e := next.events()[next.at-1]; {
		case e.Move != nil && stride == OneMove, e.Move == nil && moved && stride == OneStep:
			return next, nil
		case e.Move == nil && moved:
			stepEnd = next.last.stop(next.at)
		case e.Move != nil:
			if moved = true; stepEnd != nil {
				next.last, stepEnd = stepEnd, nil
			}
		}
	}
	return next, nil
}

// Back takes back the last Advance or, if that went to the end, the last step. At the start it returns nil.
func (r *Run) Back() *Run {
	if r.last != nil {
		r.player.Rewind(r.at, r.last.at)
	}
	return r.last
}

// A Position is how far a run has gone, and where it stopped on the way. It never changes, and means
// nothing except to [Resume]. The start is nil.
type Position struct {
	At      int
	Earlier *Position
}

// Position returns the run's position.
func (r *Run) Position() *Position { return r.position }

// stop returns the run at a point of its tape, from which Back goes to r.
func (r *Run) stop(at int) *Run { return &Run{r.shared, at, r, &Position{at, r.position}} }

// Resume rebuilds a run by making its moves again, on a module that is as it was at the run's start.
func Resume(ctx context.Context, j *ir.Journal, spec Spec, p *Position) (*Run, error) {
	r, err := Start(j, spec)
	if err != nil {
		return nil, err
	}
	var stops []int
	for ; p != nil; p = p.Earlier {
		stops = append(stops, p.At)
	}
	for _, stop := range slices.Backward(stops) {
		for r = r.stop(r.at); r.at < stop && !r.Done(); {
			if err := r.forward(ctx); err != nil {
				return nil, err
			}
		}
		if r.at != stop {
			return nil, fmt.Errorf("%s does not get to the position that was saved", spec.Pass)
		}
		r.position.At = stop
	}
	r.player.Seal()
	return r, nil
}

// A Counter is one of a pass's statistics.
type Counter struct {
	Name  string `json:"name"`
	Value int    `json:"value"`
}

// Counters returns all of the pass's counters, those at zero too.
func (r *Run) Counters() []Counter {
	counters := countersOf(r.pass)
	for i := 0; r.at > 0 && i < len(counters); i++ {
		counters[i].Value = r.events()[r.at-1].Counters[i]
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
	return r.events()[r.at-1].Step.Func
}

// Moves returns how many moves have been made.
func (r *Run) Moves() int {
	n := 0
	for _, e := range r.events() {
		if e.Move != nil {
			n++
		}
	}
	return n
}

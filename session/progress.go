package session

import (
	"context"
	"errors"
	"slices"

	"irlab/internal/ir"
	"irlab/passes"
	"irlab/passes/bridge"
)

// A Progress is one stop of something that is being stepped, with all the stops before it. It never
// changes, except that what it has to say is put into words when that is first needed.
type Progress struct {
	Stop
	Steps int // how many have been begun
	Moves int

	job      *job
	previous *Progress // where Back goes; nil at the start
	undo     ir.Change // leads to previous

	obstacles []passes.Obstacle // what Stop.Obstacles gave
	worded    bool              // this stop and all before it are ready to be saved
}

// A job is what the stops of one pass, pipeline or analysis have in common.
type job struct {
	spec     passes.Spec
	counters []string
	// stats has the counters of the latest run of each earlier pass.
	stats []PassStats
	// earlier is the last stop of the job before, or nil. If an edit came between the two, beforeEdit
	// is the last entry at which the module was as that job left it.
	earlier    *Progress
	beforeEdit *Entry
	// program is what has been learned of an outside pass, or nil. It is not saved.
	program *bridge.Program
}

// PassStats is the counters of one run of a pass.
type PassStats struct {
	Pass     string           `json:"pass"`
	Counters []passes.Counter `json:"counters"`
}

// Spec returns what is being stepped.
func (p *Progress) Spec() passes.Spec { return p.job.spec }

// Name returns the name of what is being stepped.
func (p *Progress) Name() string { return p.job.spec.Pass }

// Counters returns the counters so far, those at zero too.
func (p *Progress) Counters() []passes.Counter { return passes.NewCounters(p.job.counters, p.Counts) }

// Stats returns the counters of the latest run of each pass, this one last. p may be nil.
func (p *Progress) Stats() []PassStats {
	if p == nil {
		return nil
	}
	stats := slices.Clone(p.job.stats)
	if len(p.job.counters) == 0 {
		return stats
	}
	stats = slices.DeleteFunc(stats, func(s PassStats) bool { return s.Pass == p.Name() })
	return append(stats, PassStats{p.Name(), p.Counters()})
}

// then returns the stop that follows p.
func (p *Progress) then(stop Stop, undo ir.Change) *Progress {
	next := &Progress{Stop: stop, Steps: p.Steps, Moves: p.Moves, job: p.job, previous: p, undo: undo}
	if stop.Step != nil {
		next.Steps = stop.Step.Number
		next.Moves += len(stop.Step.Instrs)
	}
	return next
}

// since returns the stops of p's job that come after an earlier one, in order, as far as p.
func (p *Progress) since(earlier *Progress) []*Progress {
	var stops []*Progress
	for ; p != earlier && p.previous != nil; p = p.previous {
		stops = append(stops, p)
	}
	slices.Reverse(stops)
	return stops
}

// InProgress returns what can be stepped or taken back, or nil if there is none or an edit has ended it.
func (s *Session) InProgress() *Progress {
	if s.State.beforeEdit != nil {
		return nil
	}
	return s.State.Progress
}

// EndsProgress reports, inside Do, whether the command has edited the module behind the back of what is in progress.
func (s *Session) EndsProgress() bool {
	p := s.InProgress()
	return p != nil && p == s.mark.head.state.Progress && s.journal.Mark() > 0
}

// Begin puts something in progress, inside Do, and makes no step yet. The spec names it to the user.
func (s *Session) Begin(spec passes.Spec, counters []string, start Stepper) {
	earlier := s.State.Progress
	j := &job{spec: spec, counters: counters, stats: earlier.Stats(), earlier: earlier, beforeEdit: s.State.beforeEdit}
	s.State.Progress = &Progress{Stop: Stop{Stepper: start}, job: j}
	s.State.beforeEdit = nil
}

// Advance takes what is in progress, which is not Done, on by a stride, inside Do. It returns the
// stops before and after. On the way to the end it leaves a stop for Back after every step.
func (s *Session) Advance(ctx context.Context, stride passes.Stride, outside bridge.Options) (from, to *Progress, err error) {
	if err := s.restartSavedPass(ctx); err != nil {
		return nil, nil, err
	}
	from = s.State.Progress
	if bridge.Is(from.Name()) {
		to, err = s.advanceOutside(ctx, stride, outside, anyChange)
		return from, to, err
	}
	env := Env{Journal: s.journal, Outside: outside, spec: from.Spec()}
	for to = from; !to.Done; {
		mark := s.journal.Mark()
		stop, err := to.Stepper.Next(ctx, env, min(stride, passes.OneStep))
		if err != nil {
			return nil, nil, err
		}
		undo := s.journal.Since(mark)
		if stop.Step == nil && to != from {
			// Finding the end joins the last step, so that going back from here takes something back.
			stop.Step = to.Step
			undo = slices.Concat(to.undo, undo)
			to = to.previous
		}
		to = to.then(stop, undo)
		if stride != passes.ToEnd {
			break
		}
	}
	s.State.Progress = to
	return from, to, nil
}

// Back returns to the stop before, inside Do. It returns the step that was taken back, or nil if
// nothing was done between the two.
func (s *Session) Back(ctx context.Context) (*passes.Step, error) {
	s.recoverLostStops(ctx)
	p := s.State.Progress
	if p.previous == nil {
		return nil, errors.New(p.Name() + " is at its start, so there is no step to take back")
	}
	s.journal.Revert(p.undo)
	s.State.Progress = p.previous
	return p.Step.words(), nil
}

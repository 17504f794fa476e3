package session

import (
	"context"
	"fmt"
	"slices"

	"irlab/passes"
	"irlab/passes/bridge"
)

// StartPass puts a pass in progress, inside Do. It may be one of irlab's, or another program's.
func (s *Session) StartPass(spec passes.Spec) error {
	if bridge.Is(spec.Pass) {
		s.Begin(spec, nil, outsidePass{})
	} else {
		run, err := passes.Start(s.journal, spec)
		if err != nil {
			return err
		}
		s.Begin(spec, run.CounterNames(), livePass{run: run})
	}
	s.State.BeforePass = s.Head()
	return nil
}

// A livePass is one of irlab's own passes, suspended between two moves.
type livePass struct {
	run *passes.Run
	// after is nil, unless the run takes over from a saved one. Its steps and counts then follow on from that stop.
	after *Progress
}

// Next implements [Stepper].
func (p livePass) Next(ctx context.Context, _ Env, stride passes.Stride) (Stop, error) {
	next, err := p.run.Advance(ctx, stride)
	if err != nil {
		return Stop{}, err
	}
	return p.stopAt(next), nil
}

// stopAt describes a later point of the run, which is at most one step on.
func (p livePass) stopAt(next *passes.Run) Stop {
	stop := Stop{Stepper: livePass{next, p.after}, Done: next.Done(), Counts: next.Counts(), Obstacles: next.Obstacles}
	number := next.Steps()
	if p.after != nil {
		number += p.after.Steps
		stop.Counts = p.totals(next)
	}
	deeds := next.Deeds(p.run)
	if len(deeds) > 0 {
		deed := deeds[0]
		stop.Step = &Step{Number: number, Func: deed.Func(), Instrs: deed.Instrs(), Describe: func() *passes.Step {
			words := deed.Describe()
			words.Number = number
			return words
		}}
	}
	if stop.Done && number == 0 {
		stop.Idle = idleReasons(next)
	}
	return stop
}

// totals adds the counters of a run to those of the saved one that it took over from.
func (p livePass) totals(run *passes.Run) []int {
	names := p.after.job.counters
	totals := make([]int, len(names))
	copy(totals, p.after.Counts)
	for _, counter := range run.Counters() {
		i := slices.Index(names, counter.Name)
		if i >= 0 {
			totals[i] += counter.Value
		}
	}
	return totals
}

// mostReasons is how many obstacles a pass that changed nothing names.
const mostReasons = 5

func idleReasons(run *passes.Run) []passes.Reason {
	reasons, more := run.Idle(mostReasons)
	if more > 0 {
		reasons = append(reasons, passes.Reason{Why: fmt.Sprintf("and %d more", more)})
	}
	return reasons
}

// Record implements [Stepper].
func (p livePass) Record() Record {
	if p.after != nil {
		return savedPass{TakenOver: true}.Record()
	}
	if p.run.Position() == 0 {
		return savedPass{}.Record()
	}
	return savedPass{Positions: []int{p.run.Position()}}.Record()
}

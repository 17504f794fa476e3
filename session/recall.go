package session

import (
	"context"
	"iter"
	"slices"

	"irlab/internal/ir"
	"irlab/passes"
)

// This file tells of steps that have been made. A step is worded with the numbers that unnamed
// values had before it, so telling of it for the first time means a visit to the past.

// wordObstacles finds out what stood in the pass's way. The module must be as it is at p.
func (p *Progress) wordObstacles() {
	if p.Obstacles != nil {
		p.obstacles = p.Obstacles()
		p.Obstacles = nil
	}
}

// A Watcher is shown a step twice: with the module as it was just before it, and just after.
// It must leave the module as it finds it.
type Watcher func(s *Step, after bool)

// Retell returns the first limit steps that lead from one stop to another, at which the module
// stands. watch may be nil.
func (s *Session) Retell(from, to *Progress, limit int, watch Watcher) []*passes.Step {
	j := s.journal
	defer j.Rollback(j.Mark())
	stops := to.since(from)
	redo := make([]ir.Change, min(len(stops), limit))
	for i, stop := range slices.Backward(stops) {
		mark := j.Mark()
		j.Revert(stop.undo)
		if i < len(redo) {
			redo[i] = j.Since(mark)
		}
	}
	steps := []*passes.Step{}
	for i, stop := range stops[:len(redo)] {
		if stop.Step == nil {
			break
		}
		steps = append(steps, stop.Step.words())
		if watch != nil {
			watch(stop.Step, false)
		}
		j.Revert(redo[i])
		if watch != nil {
			watch(stop.Step, true)
		}
	}
	return steps
}

// before returns the stop before p, which may be the last of an earlier job, or nil.
func (p *Progress) before() *Progress {
	if p.previous != nil {
		return p.previous
	}
	return p.job.earlier
}

// past yields p, which may be nil, and every stop before it, newest first.
func (p *Progress) past() iter.Seq[*Progress] {
	return func(yield func(*Progress) bool) {
		for stop := p; stop != nil; stop = stop.before() {
			if !yield(stop) {
				return
			}
		}
	}
}

// followsEdit reports whether the module was edited between the stop before p and p.
func (p *Progress) followsEdit() bool { return p.previous == nil && p.job.beforeEdit != nil }

// visit calls put for those of some stops that are wanted, with the module as it was before each. The
// stops follow one another, newest first. The module was as the first left it after the entry at or, if that is nil, is so now.
func (s *Session) visit(stops []*Progress, at *Entry, wanted func(*Progress) bool, put func(*Step)) {
	var stretch []*Progress // stops with no edit between them, newest first
	needed := 0             // how many of them must be taken back
	for _, stop := range stops {
		stretch = append(stretch, stop)
		if wanted(stop) {
			needed = len(stretch)
		}
		if stop.followsEdit() {
			s.visitStretch(stretch[:needed], at, wanted, put)
			stretch = nil
			needed = 0
			at = stop.job.beforeEdit
		}
	}
	s.visitStretch(stretch[:needed], at, wanted, put)
}

func (s *Session) visitStretch(stops []*Progress, at *Entry, wanted func(*Progress) bool, put func(*Step)) {
	if len(stops) == 0 {
		return
	}
	walk := func(*ir.Module, *ir.Footprint) {
		for _, stop := range stops {
			s.journal.Revert(stop.undo)
			if wanted(stop) {
				put(stop.Step)
			}
		}
	}
	if at == nil {
		s.journal.Peek(walk)
	} else {
		s.Peek(at, walk)
	}
}

// wordAll puts into words all that an entry's State has to tell, so that it can be saved.
func (s *Session) wordAll(e *Entry) {
	p := e.state.Progress
	if p == nil {
		return
	}
	at := e.state.beforeEdit
	if at == nil {
		at = e
	}
	if p.Obstacles != nil {
		s.Peek(at, func(*ir.Module, *ir.Footprint) { p.wordObstacles() })
	}
	var stops []*Progress
	for stop := range p.past() {
		if stop.worded {
			break
		}
		stop.worded = true
		stops = append(stops, stop)
	}
	isUnsaid := func(stop *Progress) bool { return stop.Step != nil && stop.Step.Words == nil && stop.Step.draft == nil }
	s.visit(stops, at, isUnsaid, func(step *Step) { step.makeDraft(s.Module()) })
}

// A PassStep is a step with the name of the pass that made it.
type PassStep struct {
	Pass string `json:"pass"`
	*passes.Step
}

// A Biography is what the passes have had to do with an instruction.
type Biography struct {
	// Steps are those that concerned it, oldest first, each with only those moves.
	Steps []PassStep
	// Obstacle is what the pass in progress has recorded against changing it, or nil.
	Obstacle *passes.Reason
}

// Biography tells what the passes have done with an instruction since the module was opened.
func (s *Session) Biography(ctx context.Context, in *ir.Instr) Biography {
	defer s.borrow()()
	if s.hasLostStops() {
		// Passes that are run again make their own instructions, so this one is found by its place.
		f := in.Func()
		place := slices.Index(slices.Collect(f.Instrs()), in)
		s.recoverLostStops(ctx)
		in = slices.Collect(f.Instrs())[place]
	}
	b := Biography{Steps: s.stepsOf(in)}
	p := s.InProgress()
	if p == nil {
		return b
	}
	p.wordObstacles()
	for _, o := range p.obstacles {
		if o.Instr == in {
			b.Obstacle = &o.Reason
		}
	}
	return b
}

// Obituary is Biography for the last instruction with a name that has left the module after a pass
// had to do with it. f may be nil for any function. It returns nil if there is none.
func (s *Session) Obituary(ctx context.Context, f *ir.Func, name string) []PassStep {
	defer s.borrow()()
	s.recoverLostStops(ctx)
	for stop := range s.State.Progress.past() {
		if stop.Step == nil || f != nil && stop.Step.Func != f {
			continue
		}
		for _, in := range slices.Backward(slices.Concat(stop.Step.Instrs...)) {
			if in.Name() == name && in.Block() == nil {
				return s.stepsOf(in)
			}
		}
	}
	return nil
}

// borrow returns a function that takes back what is done to the module and the State in the meantime.
func (s *Session) borrow() (giveBack func()) {
	state := s.State
	mark := s.journal.Mark()
	return func() {
		s.journal.Rollback(mark)
		s.State = state
	}
}

func (s *Session) stepsOf(in *ir.Instr) []PassStep {
	concerns := func(instrs []*ir.Instr) bool { return slices.Contains(instrs, in) }
	wanted := func(stop *Progress) bool { return stop.Step != nil && slices.ContainsFunc(stop.Step.Instrs, concerns) }
	stops := slices.Collect(s.State.Progress.past())
	isUnsaid := func(stop *Progress) bool { return wanted(stop) && stop.Step.Words == nil }
	s.visit(stops, s.State.beforeEdit, isUnsaid, func(step *Step) { step.words() })

	var steps []PassStep
	var last *Progress
	for _, stop := range slices.Backward(stops) {
		if !wanted(stop) {
			continue
		}
		words := stop.Step.Words
		// A step that was made move by move has several stops.
		if last == nil || last.job != stop.job || last.Steps != stop.Steps {
			steps = append(steps, PassStep{stop.Name(), &passes.Step{Number: words.Number, Func: words.Func, Title: words.Title}})
		}
		last = stop
		step := steps[len(steps)-1]
		for i, move := range words.Moves {
			if i < len(stop.Step.Instrs) && concerns(stop.Step.Instrs[i]) {
				step.Moves = append(step.Moves, move)
			}
		}
	}
	return steps
}

// PassesSinceEdit returns what has been stepped or run since the module was last edited, newest first.
func (s *Session) PassesSinceEdit() []passes.Spec {
	var specs []passes.Spec
	for _, p := range slices.Backward(s.Jobs()) {
		specs = append(specs, p.Spec())
	}
	return specs
}

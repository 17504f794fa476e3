package session

import (
	"context"
	"errors"
	"slices"

	"irlab/internal/base/list"
	"irlab/internal/ir"
	"irlab/passes"
)

// A PassState is a pass in progress, or the latest one. It never changes; a step makes a new one.
type PassState struct {
	Spec     passes.Spec
	Position *passes.Position
	Steps    int
	Done     bool // the pass has found that nothing is left to do
	// Ended says that the module has since been changed in another way, so only Stats is of use.
	Ended bool
	// Stats has the counters of the latest run of each pass, this one last.
	Stats []PassStats
	// Edits has all that the run has done, going back included. Reverting them leads to its start.
	Edits *list.List[ir.Change]
	// Earlier is the run that left the module as this one found it, or nil.
	Earlier *PassState

	// run is not saved. It is rebuilt, when it is needed, by making the same moves again.
	run *passes.Run
}

// PassStats is the counters of one run of a pass.
type PassStats struct {
	Pass     string           `json:"pass"`
	Counters []passes.Counter `json:"counters"`
}

// IsOpen reports whether p, which may be nil, can be stepped or taken back.
func (p *PassState) IsOpen() bool { return p != nil && !p.Ended }

// at returns the state of the same run at another point, which some edits have led to.
func (p *PassState) at(run *passes.Run, edits ir.Change) *PassState {
	next := *p
	next.run, next.Position, next.Steps, next.Done = run, run.Position(), run.Steps(), run.Done()
	next.Stats = slices.DeleteFunc(slices.Clone(p.Stats), func(s PassStats) bool { return s.Pass == p.Spec.Pass })
	next.Stats = append(next.Stats, PassStats{p.Spec.Pass, run.Counters()})
	if len(edits) > 0 {
		next.Edits = p.Edits.Push(edits)
	}
	return &next
}

// StartPass makes a new run the pass in progress, inside Do.
func (s *Session) StartPass(spec passes.Spec) error {
	run, err := passes.Start(s.journal, spec)
	if err != nil {
		return err
	}
	p := &PassState{Spec: spec}
	if last := s.State.Pass; last != nil {
		if p.Stats = last.Stats; !last.Ended {
			p.Earlier = last
		}
	}
	s.State.Pass, s.State.BeforePass = p.at(run, nil), s.Head()
	return nil
}

// EndPass records, inside Do, that the module has been changed by something other than the pass in progress.
func (s *Session) EndPass() {
	if p := s.State.Pass; p.IsOpen() {
		s.State.Pass = &PassState{Spec: p.Spec, Steps: p.Steps, Done: p.Done, Ended: true, Stats: p.Stats}
	}
}

// NoteOutsidePass records, inside Do, that a pass that is not irlab's has been run.
func (s *Session) NoteOutsidePass(spec passes.Spec) {
	p := &PassState{Spec: spec, Done: true, Ended: true}
	if last := s.State.Pass; last != nil {
		p.Stats = last.Stats
	}
	s.State.Pass, s.State.BeforePass = p, s.Head()
}

// AdvancePass takes the pass in progress, which is not Done, on by a stride, inside Do. It returns the run before and after.
func (s *Session) AdvancePass(ctx context.Context, stride passes.Stride) (from, to *passes.Run, err error) {
	p, err := s.live(ctx, s.State.Pass)
	if err != nil {
		return nil, nil, err
	}
	mark := s.journal.Mark()
	if to, err = p.run.Advance(ctx, stride); err != nil {
		return nil, nil, err
	}
	s.State.Pass = p.at(to, s.journal.Since(mark))
	return p.run, to, nil
}

// BackPass takes back the last stride of the pass in progress, inside Do. It returns the first
// limit steps that were in it.
func (s *Session) BackPass(ctx context.Context, limit int) ([]*passes.Step, error) {
	p, err := s.live(ctx, s.State.Pass)
	if err != nil {
		return nil, err
	}
	if p.run.Previous() == nil {
		return nil, errors.New(p.Spec.Pass + " is at its start, so there is no step to take back")
	}
	steps, mark := p.run.Since(p.run.Previous(), limit, nil), s.journal.Mark()
	earlier := p.run.Back()
	s.State.Pass = p.at(earlier, s.journal.Since(mark))
	return steps, nil
}

// live returns p with its run, and those of the passes before it.
func (s *Session) live(ctx context.Context, p *PassState) (*PassState, error) {
	var chain []*PassState
	saved := false
	for each := p; each != nil; each = each.Earlier {
		chain, saved = append(chain, each), saved || each.run == nil
	}
	if !saved {
		return p, nil
	}
	for _, each := range chain {
		s.revert(each)
	}
	p = nil
	for _, each := range slices.Backward(chain) {
		mark := s.journal.Mark()
		run, err := passes.Resume(ctx, s.journal, each.Spec, each.Position)
		if err != nil {
			return nil, err
		}
		p = (&PassState{Spec: each.Spec, Stats: each.Stats, Earlier: p}).at(run, s.journal.Since(mark))
	}
	return p, nil
}

func (s *Session) revert(p *PassState) {
	for change := range p.Edits.All() {
		s.journal.Revert(change)
	}
}

// VisitPasses calls visit with each run since the last edit, newest first, and with the module as
// that run left it. in, which may be nil, is passed on as the instruction that the runs know it by.
// The module is as it was afterwards.
func (s *Session) VisitPasses(ctx context.Context, in *ir.Instr, visit func(r *passes.Run, in *ir.Instr)) error {
	if !s.State.Pass.IsOpen() {
		return nil
	}
	defer s.journal.Rollback(s.journal.Mark())
	var f *ir.Func
	var place int
	if in != nil {
		f, place = in.Func(), slices.Index(slices.Collect(in.Func().Instrs()), in)
	}
	p, err := s.live(ctx, s.State.Pass)
	if err != nil {
		return err
	}
	if in != nil {
		in = slices.Collect(f.Instrs())[place] // a rebuilt run has made its own instructions
	}
	for ; p != nil; p = p.Earlier {
		if visit(p.run, in); p.Earlier != nil {
			s.revert(p)
		}
	}
	return nil
}

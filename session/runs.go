package session

import (
	"context"
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
)

// A runState is the debug run, or else the latest run on the checked engine, at one of its places.
type runState struct {
	run       *debug.Run
	place     debug.Bookmark
	revision  *Entry // of the module that it runs
	isOpen    bool   // it is a debug run, or a run that faulted
	ownInput  bool   // it reads a file, and not the console
	stoppedIn *ir.Func
}

type profileState struct {
	counts   *checked.Profile
	revision *Entry
}

// A runPool has the runs that have not been closed. An earlier mark may bring one of them back, as
// when a cell is run again, so a few are kept. Only one has a machine.
type runPool struct {
	kept     []*debug.Run // the latest to be used comes last
	attached *debug.Run   // the one that the command in hand may be moving
}

const keptRuns = 8

// use makes run the one that has a machine.
func (p *runPool) use(run *debug.Run) {
	p.kept = slices.DeleteFunc(p.kept, func(r *debug.Run) bool { return r == run })
	p.suspend()
	if len(p.kept) == keptRuns {
		_ = p.kept[0].Close() // what an abandoned program had open is of no more use
		p.kept = slices.Delete(p.kept, 0, 1)
	}
	p.kept = append(p.kept, run)
}

func (p *runPool) suspend() {
	p.attached = nil
	for _, run := range p.kept {
		run.Suspend()
	}
}

// latestRun returns the state of the run, or the zero state if it is not of the present module.
func (s *Session) latestRun() runState {
	r := s.mark.run
	if r.run == nil || r.revision != s.mark.head.revision() || !slices.Contains(s.runs.kept, r.run) {
		return runState{}
	}
	return r
}

// KeepRun makes run the one that the debugger's commands use. It is open if it is to be stepped, and
// ownInput says that it reads a file, and not the console.
func (s *Session) KeepRun(run *debug.Run, isOpen, ownInput bool) {
	s.runs.use(run)
	if s.State.Allocators != nil {
		run.Allocators = *s.State.Allocators
	}
	s.mark.run = runState{run: run, place: run.Bookmark(), revision: s.mark.head.revision(), isOpen: isOpen, ownInput: ownInput}
}

// CloseRun leaves the session with no run.
func (s *Session) CloseRun() {
	s.runs.suspend()
	s.mark.run = runState{}
}

// Close frees the runs that the session keeps, and closes the files that their programs left open.
func (s *Session) Close() {
	s.CloseRun()
	for _, run := range s.runs.kept {
		_ = run.Close() // nobody is left to hear of a failure
	}
	s.runs.kept = nil
}

// IsDebugging reports whether a debug run is open.
func (s *Session) IsDebugging() bool { return s.latestRun().isOpen }

// LatestCall returns what the latest run on the checked engine called, if the module is unchanged since.
func (s *Session) LatestCall() (engine.Call, bool) {
	run := s.latestRun().run
	if run == nil {
		return engine.Call{}, false
	}
	return run.Call, true
}

// AttachRun returns the run, open or not, at its place and with the streams of the command that is
// about to use it, inside Do. It returns nil if there is none.
func (s *Session) AttachRun(ctx context.Context, streams engine.Options) (*debug.Run, error) {
	r := s.latestRun()
	if r.run == nil {
		return nil, nil
	}
	s.runs.use(r.run)
	if err := r.run.ReturnTo(ctx, r.place); err != nil {
		return nil, err
	}
	if r.ownInput {
		streams.Stdin = nil
	}
	if err := r.run.Attach(ctx, streams); err != nil {
		return nil, err
	}
	s.runs.attached = r.run
	return r.run, nil
}

// noteRunPosition records where a command has left the run.
func (s *Session) noteRunPosition() {
	run := s.runs.attached
	s.runs.attached = nil
	if run != nil && run == s.mark.run.run {
		s.mark.run.place = run.Bookmark()
	}
}

// StoppedIn returns the function in which the debug run was last shown, or nil if it has not been.
func (s *Session) StoppedIn() *ir.Func { return s.latestRun().stoppedIn }

// NoteStop records the function in which the debug run is being shown.
func (s *Session) NoteStop(f *ir.Func) { s.mark.run.stoppedIn = f }

// KeepProfile makes counts the profile of the present module.
func (s *Session) KeepProfile(counts *checked.Profile) {
	s.mark.profile = profileState{counts, s.mark.head.revision()}
}

// Profile returns the latest profile, or nil if there is none of the present module.
func (s *Session) Profile() *checked.Profile {
	p := s.mark.profile
	if p.counts == nil || p.revision != s.mark.head.revision() {
		return nil
	}
	return p.counts
}

// EndsDebugRun reports, inside Do, whether the command has changed the module under a run that was being stepped.
func (s *Session) EndsDebugRun() bool {
	return s.mark.run.stoppedIn != nil && (s.journal.Mark() > 0 || s.latestRun().run == nil)
}

// dropStaleRuns forgets the run and the profile once the module has changed.
func (s *Session) dropStaleRuns() {
	if s.mark.run.run != nil && s.latestRun().run == nil {
		s.CloseRun()
	}
	if s.Profile() == nil {
		s.mark.profile = profileState{}
	}
}

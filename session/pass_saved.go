package session

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"irlab/internal/ir/asm"
	"irlab/passes"
)

// A saved session has what a pass did: its edits, moves and counters. That is all that back, undo
// and why need. What it cannot have is the pass's own variables, and going on needs those.
//
// So to go on, the pass is run from its start. If it comes to the very same module at the same stop,
// it carries on as though it had never been saved. If it does not, as when a later release has
// improved it, that attempt is dropped, and a new run takes over from the module as it stands.

const passKind = "pass"

// A savedPass is a stop of one of irlab's own passes that was read from a file.
type savedPass struct {
	// Positions are those of the stops from the one before, exclusive, to this one.
	Positions []int `json:"positions,omitempty"`
	// TakenOver says that the stop is not of the run that made the first one.
	TakenOver bool `json:"taken_over,omitempty"`
	// Lost says that the file had the edits, but no words for them, and perhaps not each stop.
	Lost bool `json:"lost,omitempty"`
}

func readSavedPass(data string) (Stepper, error) {
	var p savedPass
	err := json.Unmarshal([]byte(data), &p)
	return p, err
}

// Next implements [Stepper]. The session restarts a saved pass before it asks for a step.
func (savedPass) Next(context.Context, Env, passes.Stride) (Stop, error) {
	return Stop{}, errors.New("the saved pass has not been restarted")
}

// Record implements [Stepper].
func (p savedPass) Record() Record {
	data, _ := json.Marshal(p) // numbers and flags cannot fail
	return Record{passKind, string(data)}
}

// restartSavedPass makes the pass in progress able to go on, if it was read from a file.
func (s *Session) restartSavedPass(ctx context.Context) error {
	s.recoverLostStops(ctx)
	p := s.State.Progress
	if _, isSaved := p.Stepper.(savedPass); !isSaved {
		return nil
	}
	if s.repeat(ctx, []*Progress{p}) {
		return nil
	}
	run, err := passes.Start(s.journal, p.Spec())
	if err != nil {
		return err
	}
	takenOver := *p
	takenOver.Stepper = livePass{run, p}
	s.State.Progress = &takenOver
	return ctx.Err()
}

// isLost reports whether p, which may be nil, is a stop of which format 1 kept only the edits.
func isLost(p *Progress) bool {
	if p == nil {
		return false
	}
	saved, ok := p.Stepper.(savedPass)
	return ok && saved.Lost
}

func (s *Session) hasLostStops() bool { return isLost(s.InProgress()) }

// recoverLostStops finds the words and the stops that format 1 left out, if the passes still do what they did.
func (s *Session) recoverLostStops(ctx context.Context) {
	var lasts []*Progress
	for p := s.InProgress(); isLost(p); p = p.job.earlier {
		lasts = append(lasts, p)
		if p.job.beforeEdit != nil {
			break
		}
	}
	if len(lasts) == 0 || s.repeat(ctx, lasts) {
		return
	}
	if len(lasts) > 1 {
		s.repeat(ctx, lasts[:1])
	}
}

// repeat runs passes again, each as far as its last stop, and reports whether they came to the same
// module. If so the new stops replace the old; otherwise nothing is changed. The newest pass is given first.
func (s *Session) repeat(ctx context.Context, lasts []*Progress) bool {
	giveBack := s.borrow()
	want := asm.Module(s.Module())
	for _, last := range lasts {
		for _, stop := range slices.Backward(last.since(nil)) {
			s.journal.Revert(stop.undo)
		}
	}
	p := lasts[len(lasts)-1].job.earlier
	for _, last := range slices.Backward(lasts) {
		p = s.repeatPass(ctx, last, p)
		if p == nil {
			break
		}
	}
	if p == nil || asm.Module(s.Module()) != want {
		giveBack()
		return false
	}
	s.State.Progress = p
	return true
}

// repeatPass runs a pass, after the stop earlier, through the stops that lead to last. It returns
// the new last stop, or nil if the pass goes another way.
func (s *Session) repeatPass(ctx context.Context, last, earlier *Progress) *Progress {
	var positions []int
	for _, stop := range last.since(nil) {
		saved, ok := stop.Stepper.(savedPass)
		if !ok || saved.TakenOver {
			return nil
		}
		positions = append(positions, saved.Positions...)
	}
	run, err := passes.Start(s.journal, last.Spec())
	if err != nil {
		return nil
	}
	again := *last.job
	again.earlier = earlier
	again.counters = run.CounterNames()
	p := &Progress{Stop: Stop{Stepper: livePass{run: run}}, job: &again}
	for _, position := range positions {
		mark := s.journal.Mark()
		next, err := run.Seek(ctx, position)
		if err != nil || next.Position() != position || len(next.Deeds(run)) > 1 {
			return nil
		}
		p = p.then(livePass{run: run}.stopAt(next), s.journal.Since(mark))
		run = next
	}
	if p.Steps != last.Steps || p.Done != last.Done {
		return nil
	}
	return p
}

package pass

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A Tape is the record of one run so far. The pass runs as a coroutine at its far end, and never
// goes backwards: going back undoes recorded edits, and going forward again redoes them.
type Tape struct {
	Events []Event
	// Batch is for a run that nobody will watch, on a module that is known to verify. The pass goes to its end
	// at once, and the tape keeps only the latest step and the end, with no way to show or redo a move.
	Batch bool

	ctx       context.Context // of the command that is moving the run on
	journal   *ir.Journal
	counters  []int
	obstacles []Obstacle
	steps     int
	moves     int
	sealed    int // the events before this one know how to be redone
	mark      ir.Mark
	failure   error // why the pass cannot go on
}

// An Event is a move, the end of a step, or the end of the run.
type Event struct {
	Step      *StepInfo // nil at the end of the run
	Move      *Move     // nil at the end of a step or of the run
	Counters  []int     // the totals after the event
	Moves     int       // how many have been made, this one included
	Obstacles []Obstacle

	undo, redo ir.Change
}

// StepInfo is what the moves of a step share.
type StepInfo struct {
	Number int // from 1
	Func   *ir.Func
	Title  words.Text
}

// A Player moves a module along a Tape. The coroutine ends when the Player is garbage.
type Player struct {
	*Tape
	resume func() (struct{}, bool)
}

// abandoned unwinds a pass that has failed, or that nobody will resume.
type abandoned struct{}

// Start prepares a run. The pass does not begin until the first call of Forward.
func Start(j *ir.Journal, p *Pass, scope Scope, options []string) *Player {
	t := &Tape{journal: j, counters: make([]int, len(p.Counters))}
	c := NewContext(j, p, scope, options)
	c.tape = t
	resume, stop := iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if r := recover(); r != nil && r != (abandoned{}) {
				panic(fmt.Sprintf("%s: %v", p.Name, r))
			}
		}()
		c.yield = yield
		if p.CrossesFunctions {
			for f := range c.Module.Definitions() {
				c.require(f)
			}
		}
		p.Run(c)
		c.EndStep()
		t.record(Event{})
	})
	player := &Player{t, resume}
	runtime.AddCleanup(player, func(stop func()) { stop() }, stop)
	return player
}

// require ends the run if f does not verify.
func (c *Context) require(f *ir.Func) {
	if c.tape.Batch {
		return
	}
	if err := Check(f); err != nil {
		c.tape.failure = err
		panic(abandoned{})
	}
}

// hurry takes the place of pause in a batch.
func (c *Context) hurry() {
	c.tape.mark = c.Journal.Mark()
	if err := c.Err(); err != nil {
		c.Fail(err)
	}
}

func (c *Context) pause(e Event) {
	if c.tape.Batch {
		c.tape.Events = c.tape.Events[:0]
		c.tape.record(e)
		return
	}
	c.tape.record(e)
	if !c.yield(struct{}{}) {
		panic(abandoned{})
	}
}

func (t *Tape) record(e Event) {
	e.undo = t.journal.Since(t.mark)
	e.Obstacles = t.obstacles
	e.Moves = t.moves
	if e.Move == nil && len(e.undo) > 0 {
		panic("a pass made an edit that belongs to no move")
	}
	if n := len(t.Events); n > 0 && slices.Equal(t.Events[n-1].Counters, t.counters) {
		e.Counters = t.Events[n-1].Counters
	} else {
		e.Counters = slices.Clone(t.counters)
	}
	t.Events = append(t.Events, e)
}

// Forward makes event number at happen, the module being as the events before it left it.
func (p *Player) Forward(ctx context.Context, at int) error {
	if at < p.sealed {
		p.Events[at].Redo(p.journal)
		return nil
	}
	if p.failure != nil {
		return p.failure
	}
	p.ctx = ctx
	p.mark = p.journal.Mark()
	p.failure = errPanicked // until the pass has come back
	p.resume()
	if len(p.Events) > at && errors.Is(p.failure, errPanicked) {
		p.failure = nil
	}
	return p.failure
}

var errPanicked = errors.New("this run has failed before, and cannot go on")

// Redo makes a sealed event happen again.
func (e Event) Redo(j *ir.Journal) { j.Revert(e.redo) }

// Seal learns how to redo the newest events, by undoing them once. It must follow a series of
// calls of Forward if the module can be taken back afterwards.
func (t *Tape) Seal() {
	j := t.journal
	defer j.Rollback(j.Mark())
	for i := len(t.Events) - 1; i >= t.sealed; i-- {
		mark := j.Mark()
		j.Revert(t.Events[i].undo)
		t.Events[i].redo = j.Since(mark)
	}
	t.sealed = len(t.Events)
}

// Rewind takes back the events from number to until before number at.
func (t *Tape) Rewind(at, to int) {
	for _, e := range slices.Backward(t.Events[to:at]) {
		t.journal.Revert(e.undo)
	}
}

// Reached reports whether at is the far end of the tape.
func (t *Tape) Reached(at int) bool { return at == len(t.Events) }

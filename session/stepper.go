package session

import (
	"context"
	"fmt"

	"irlab/internal/ir"
	"irlab/passes"
	"irlab/passes/bridge"
)

// A Stepper is a point in something that is done a step at a time: a pass, a pipeline, an analysis.
//
// It only goes forwards. The session keeps each stop with the edits that led to it, and from those
// come back, undo, why, the pictures and the saved file. So a Stepper never changes, and Next may
// be called on it again whenever the module is once more as it was.
type Stepper interface {
	// Next makes one step or, if the stride is OneMove and steps have parts, one move. It edits
	// through the journal. After an error those edits are rolled back.
	Next(ctx context.Context, env Env, stride passes.Stride) (Stop, error)
	// Record returns what a saved session needs in order to go on from here.
	Record() Record
}

// An Env is what a Stepper works with.
type Env struct {
	Journal *ir.Journal
	Outside bridge.Options // for starting other programs

	spec    passes.Spec // what is being stepped
	outside outsideEnv
}

// A Stop is where a call of Next has led.
type Stop struct {
	Stepper Stepper // goes on from here; it may be nil when Done
	Done    bool    // nothing is left to do
	Step    *Step   // nil if nothing was done, which only the last stop may say
	Counts  []int   // the totals so far, in the order of the names that Begin was given
	// Idle says, at the last stop, why there was no step at all.
	Idle []passes.Reason
	// Obstacles, which may be nil, is called with the module as it is at this stop, if at all.
	Obstacles func() []passes.Obstacle
}

// A Step is what was done between two stops.
type Step struct {
	Number int      // from 1; the moves of one step share it
	Func   *ir.Func // whose code is shown before and after; may be nil
	// Instrs has, for each move, the instructions that it moved, changed, made or deleted.
	Instrs [][]*ir.Instr
	// Words says what was done. Where that is dear, it is left nil, and Describe is called for it
	// later, if at all, with the module as it was before the step.
	Words    *passes.Step
	Describe func() *passes.Step

	// draft is the words with a stand-in for the number of each unnamed value; see words.go.
	draft   *passes.Step
	unnamed []ir.Local
}

// A Record is a Stepper in a saved session. One is kept for every stop, so it should be short.
type Record struct {
	Kind string // a case of readStepper
	Data string // JSON with explicit keys, which every later release must read
}

// readStepper is the inverse of [Stepper.Record], for each kind of Stepper.
func readStepper(r Record) (Stepper, error) {
	switch r.Kind {
	case "":
		return nil, nil
	case passKind:
		return readSavedPass(r.Data)
	case analysisKind:
		return readAnalysisStop(r.Data)
	case outsideKind:
		return readOutsidePass(r.Data)
	}
	return nil, fmt.Errorf("it was saved in the middle of something that this irlab does not know, %q", r.Kind)
}

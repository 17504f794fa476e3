package session

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"irlab/internal/analysis/dataflow"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes"
)

// A dataflow analysis is stepped one block at a time. It edits nothing, and always takes the same
// course, so a stop is only a count of visits. To go on from a stop that the worklist has already
// left behind, after back or in a saved session, the analysis is run again as far as that.

const analysisKind = "dataflow"

// An analysisStop is a point in the analysis of a module's functions, or of one.
type analysisStop struct {
	Function int `json:"function"` // how many functions are finished with
	Visits   int `json:"visits"`   // in the present one
	Steps    int `json:"steps"`    // visits in all
	Changes  int `json:"changes"`

	latest *latestRun
}

// latestRun is shared by the stops of one job, so that a step usually costs one visit.
type latestRun struct {
	funcs []*ir.Func
	run   dataflow.Run
}

func readAnalysisStop(data string) (Stepper, error) {
	stop := analysisStop{latest: &latestRun{}}
	err := json.Unmarshal([]byte(data), &stop)
	return stop, err
}

// Record implements [Stepper].
func (a analysisStop) Record() Record {
	data, _ := json.Marshal(a) // numbers cannot fail
	return Record{analysisKind, string(data)}
}

// StartAnalysis puts an analysis in progress, inside Do. The spec is one of [passes.AnalysisSpec].
func (s *Session) StartAnalysis(spec passes.Spec) {
	s.Begin(spec, []string{"Dataflow_Visits", "Dataflow_Changes"}, analysisStop{latest: &latestRun{}})
}

// IsAnalysis reports whether p, which may be nil, is a stop of a dataflow analysis.
func (p *Progress) IsAnalysis() bool {
	if p == nil {
		return false
	}
	_, ok := p.Stepper.(analysisStop)
	return ok
}

// Facts returns the analysis in progress as it stands, in the function that it has come to. The
// result is good until the next command.
func (s *Session) Facts(ctx context.Context) (dataflow.Run, error) {
	p := s.InProgress()
	return p.Stepper.(analysisStop).arrive(ctx, s.Module(), p.Spec())
}

// arrive returns the run that has made exactly this stop's visits.
func (a analysisStop) arrive(ctx context.Context, m *ir.Module, spec passes.Spec) (run dataflow.Run, err error) {
	if a.latest.funcs == nil {
		a.latest.funcs = spec.Funcs(m)
	}
	if a.Function < 0 || a.Function >= len(a.latest.funcs) {
		return nil, fmt.Errorf("%s cannot find the function that it was working on", spec.Pass)
	}
	f := a.latest.funcs[a.Function]
	run = a.latest.run
	a.latest.run = nil // a run that fails is of no further use
	if a.Visits > 0 {
		ctx = passes.WithOutput(ctx, io.Discard) // a script has printed all this before
	}
	if run == nil || run.CFG().Func != f || visitsOf(run) > a.Visits {
		run, err = spec.StartAnalysis(ctx, f)
	}
	for err == nil && visitsOf(run) < a.Visits && !run.Done() {
		_, err = run.Visit(ctx)
	}
	if err != nil {
		return nil, err
	}
	a.latest.run = run
	return run, nil
}

func visitsOf(run dataflow.Run) int {
	visits, _ := run.Counts()
	return visits
}

// Next implements [Stepper].
func (a analysisStop) Next(ctx context.Context, env Env, _ passes.Stride) (Stop, error) {
	run, err := a.arrive(ctx, env.Journal.Module(), env.spec)
	if err == nil && run.Done() {
		a.Function++
		a.Visits = 0
		run, err = a.arrive(ctx, env.Journal.Module(), env.spec)
	}
	if err != nil {
		return Stop{}, err
	}
	visit, err := run.Visit(ctx)
	if err != nil {
		a.latest.run = nil
		return Stop{}, err
	}
	a.Visits++
	a.Steps++
	if visit.Changed {
		a.Changes++
	}
	told := describeVisit(run, visit)
	told.Number = a.Steps
	return Stop{
		Stepper: a,
		Done:    run.Done() && a.Function == len(a.latest.funcs)-1,
		Step:    &Step{Number: a.Steps, Func: run.CFG().Func, Words: told},
		Counts:  []int{a.Steps, a.Changes},
	}, nil
}

// mostListed is how many members of a set the words of a step have. Those words are kept for every step.
const mostListed = 40

// describeVisit tells of a visit in the order of the textbook's equations.
func describeVisit(run dataflow.Run, visit dataflow.Visit) *passes.Step {
	b := visit.Block
	step := &passes.Step{Func: ir.Ref(b.Func()), Title: "visit " + ir.Ref(b)}
	if visit.Times > 1 {
		step.Title += " again"
	}
	say := func(kind string, members []string, total int, why string) {
		what := dataflow.List(members[:min(len(members), mostListed)])
		if total > mostListed {
			what += fmt.Sprintf(" and %d more", total-mostListed)
		}
		step.Moves = append(step.Moves, passes.Move{Kind: kind, What: what, Why: why})
	}
	isForward := run.Direction() == dataflow.Forward
	sides := []string{"in:", "out:"}
	if !isForward {
		slices.Reverse(sides)
	}

	met := run.Facts(dataflow.Point{Block: b, AtEnd: !isForward})
	say(sides[0], met, len(met), describeMeet(run, visit))
	if gen, kill, ok := run.GenKill(b); ok {
		say("gen:", gen, len(gen), "")
		say("kill:", kill, len(kill), "")
	}
	given := run.Facts(dataflow.Point{Block: b, AtEnd: isForward})
	say(sides[1], given, len(given), describeChange(visit))
	waiting, length := run.Worklist(mostListed)
	say("worklist:", refs(waiting), length, "")
	return step
}

func describeMeet(run dataflow.Run, visit dataflow.Visit) string {
	upstream := run.Upstream(visit.Block)
	text := words.Say("the meet of what %s bring", upstream).String()
	switch len(upstream) {
	case 0:
		text = "the boundary"
	case 1:
		text = "what " + ir.Ref(upstream[0]) + " brings"
	}
	if visit.Widened {
		text += ", widened"
	}
	return text
}

func describeChange(visit dataflow.Visit) string {
	switch {
	case !visit.Changed && len(visit.Queued) == 0:
		return "no change"
	case len(visit.Queued) == 0:
		return "it has changed"
	case !visit.Changed:
		return "no change, but after widening the block is visited again"
	}
	return words.Say("it has changed, so %s must be visited again", visit.Queued).String()
}

func refs(blocks []*ir.Block) (names []string) {
	for _, b := range blocks {
		names = append(names, ir.Ref(b))
	}
	return names
}

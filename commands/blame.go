package commands

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/match"
	"irlab/internal/refine"
	"irlab/internal/view"
	"irlab/passes/blame"
	"irlab/passes/bridge"
	"irlab/session"
)

// A blameReport names the first pass after which check finds a difference.
type blameReport struct {
	Pass     string     `json:"pass"`                // as it was typed
	LLVMPass string     `json:"llvm_pass,omitempty"` // the one inside it, for a pipeline of LLVM's
	Step     int        `json:"step,omitempty"`
	Title    string     `json:"title,omitempty"`
	Diff     []diffPart `json:"diff"`

	changes []match.Change
	advice  string
}

// blame finds which pass is the first to make some function differ. It returns nil if none is.
func (c *call) blame(k *comparison, reports []refine.Report) (*blameReport, error) {
	differing := slices.DeleteFunc(slices.Clone(reports), func(r refine.Report) bool { return r.Verdict != refine.Differs })
	if k.base == nil || len(differing) == 0 {
		return nil, nil
	}
	stretches := c.stopsSince(k.base)
	if len(stretches) == 0 {
		return nil, nil
	}
	test := c.testFor(k, differing)
	isWrongAt := func(stop *session.Progress) (bool, error) {
		var text string
		c.session.PeekAt(stop, func(m *ir.Module, _ *ir.Footprint) { text = asm.Module(m) })
		if text == k.before {
			return false, nil
		}
		return test(text)
	}
	if edited, err := isWrongAt(stretches[0][0]); edited || err != nil {
		return nil, err
	}
	i, err := blame.First(len(stretches), func(i int) (bool, error) { return isWrongAt(stretches[i][len(stretches[i])-1]) })
	if err != nil {
		return nil, err
	}
	stops := stretches[i]
	i, err = blame.First(len(stops)-1, func(i int) (bool, error) { return isWrongAt(stops[i+1]) })
	if err != nil {
		return nil, err
	}
	return c.blameStep(stops[i], stops[i+1], test)
}

// testFor returns the test of whether one of some functions already differs in a version of the module.
// How best to test each is found when it is first needed.
func (c *call) testFor(k *comparison, differing []refine.Report) blame.Test {
	var tests []blame.Test
	return func(text string) (bool, error) {
		for i, r := range differing[:min(len(differing), maxListed)] {
			if i == len(tests) {
				options := k.Options
				options.Func = r.Func
				options, err := blame.Cheapest(c.ctx, k.before, k.after, options)
				if err != nil {
					return false, err
				}
				tests = append(tests, blame.Against(c.ctx, k.before, options))
			}
			if wrong, err := tests[i](text); wrong || err != nil {
				return wrong, err
			}
		}
		return false, nil
	}
}

// stopsSince returns, for each pass that has made a step since an entry and the last edit, its stops from the one before that step.
func (c *call) stopsSince(base *session.Entry) (stretches [][]*session.Progress) {
	for _, job := range c.session.Jobs() {
		stops := job.Stops()
		if i := slices.Index(stops, base.Progress()); i >= 0 {
			stretches = nil
			stops = stops[i:]
		}
		if job.Steps > 0 && len(stops) > 1 {
			stretches = append(stretches, stops)
		}
	}
	return stretches
}

// blameStep reports on the step between two stops, which for LLVM may be many passes.
func (c *call) blameStep(from, to *session.Progress, test blame.Test) (*blameReport, error) {
	r := &blameReport{Pass: to.Name(), Diff: []diffPart{}}
	var before, after []match.Part
	if guilty := c.guiltyInside(from, to, test); guilty != nil {
		r.LLVMPass = guilty.Pass
		r.Step = guilty.Step
		r.Title = guilty.String()
		if guilty.Step > 1 {
			pipeline := strings.Join(append([]string{r.Pass}, to.Spec().Options...), " --")
			r.advice = fmt.Sprintf("from just before the pipeline, `step %s --to %d` goes there; `irlab reduce` shrinks the case", pipeline, r.Step)
		}
		before = guilty.Parts(guilty.Before)
		after = guilty.Parts(guilty.After)
	} else {
		if !bridge.Is(r.Pass) && to.Step != nil {
			r.Step = to.Step.Number
		}
		c.session.PeekAt(from, func(m *ir.Module, _ *ir.Footprint) {
			before = match.AllParts(m)
			if r.Step > 0 {
				r.Title = to.Title()
			}
		})
		c.session.PeekAt(to, func(m *ir.Module, _ *ir.Footprint) { after = match.AllParts(m) })
	}
	r.changes = slices.DeleteFunc(match.Compare(before, after), func(change match.Change) bool { return len(change.Diff) == 0 })
	for _, change := range r.changes {
		r.Diff = append(r.Diff, diffPart{change.Name, change.Before, change.After})
	}
	return r, c.ctx.Err()
}

// guiltyInside returns the guilty one of LLVM's passes between two stops, or nil.
func (c *call) guiltyInside(from, to *session.Progress, test blame.Test) *blame.Guilty {
	if !bridge.IsLLVM(to.Name()) {
		return nil
	}
	program, err := c.program(to)
	var guilty *blame.Guilty
	if err == nil {
		guilty, err = blame.Inside(c.ctx, program, from.Reached(), to.Reached(), test)
	}
	if err != nil {
		c.note("cannot tell which of the passes of %s it is: %v", to.Name(), err)
		return nil
	}
	return guilty
}

// blameView shows the guilty change. If that takes in the function that differs, the others are only counted.
func (c *call) blameView(r *blameReport, differing []refine.Report) view.View {
	if r == nil {
		return nil
	}
	title := "the first guilty pass is " + r.Pass
	if r.Step > 0 {
		title += fmt.Sprintf(", at step %d: %s", r.Step, r.Title)
	}
	shown := slices.DeleteFunc(slices.Clone(r.changes), func(change match.Change) bool {
		return !slices.ContainsFunc(differing, func(f refine.Report) bool { return f.Func == change.Name && f.Verdict == refine.Differs })
	})
	if len(shown) == 0 {
		shown = r.changes
	}
	views := view.Group{view.Textf(view.Warning, "%s", title), c.cutListings(c.changeListings(shown), "--json has them")}
	if others := len(r.changes) - len(shown); others > 0 {
		views = append(views, view.Textf(view.Note, "it also changes %d more; --json has them", others))
	}
	if r.advice != "" {
		views = append(views, view.Textf(view.Note, "%s", r.advice))
	}
	return views
}

package commands

import (
	"reflect"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
)

// This file is what step, pass and back do when it is an analysis that is stepped.

// stepsAnalysis reports whether the words of step or pass mean an analysis.
func (c *call) stepsAnalysis() bool {
	if len(c.args) > 0 {
		return c.args[0].text == "dataflow"
	}
	open := c.session.InProgress()
	return open.IsAnalysis() && !c.has("list") && (c.command.name == "step" || !open.Done)
}

// A visitReport is a passReport with the facts of the function that the analysis has come to.
type visitReport struct {
	passReport
	factsReport
	Worklist []string `json:"worklist"`
}

func (c *call) advanceAnalysis(stride passes.Stride) error {
	if err := c.beginAnalysis(); err != nil {
		return err
	}
	var steps []*passes.Step
	if !c.session.InProgress().Done {
		from, to, err := c.advance(stride)
		if err != nil {
			return err
		}
		if stride != passes.ToEnd || c.has("steps") || c.has("json") {
			steps = c.session.Retell(from, to, to.Steps, nil)
		}
	}
	p := c.session.InProgress()
	var views view.Group
	for _, step := range steps {
		views = append(views, stepView(p.Name(), step))
	}
	if p.Done {
		views = append(views, view.Textf(view.Good, "%s is finished: the worklist is empty after %s", p.Name(), words.Count(p.Steps, "visit")))
	}
	return c.reportAnalysis(steps, views)
}

// beginAnalysis puts in progress the analysis that is named after "dataflow", unless it is already.
func (c *call) beginAnalysis() error {
	open := c.session.InProgress()
	if len(c.args) < 2 {
		switch {
		case !open.IsAnalysis():
			return c.args[0].errorf("no analysis is in progress").WithHint("begin one, as in `step dataflow live`; `dataflow` lists them")
		case c.has("order"):
			return c.flags["order"][0].errorf("the order is chosen when an analysis is begun").WithHint("name it again, as in `step %s --order %s`", open.Name(), c.flags["order"][0].text)
		}
		return nil
	}
	if i := slices.IndexFunc(c.args, func(a arg) bool { return looksLikeFlag(a.text) }); i >= 0 {
		return c.args[i].errorf("an analysis has no option %s", c.args[i].text).WithHint("it takes --order and --json")
	}
	if len(c.args) > 3 {
		return c.args[3].errorf("an analysis can be confined to one function")
	}
	spec, err := c.analysisSpec(c.args[1])
	if err != nil {
		return err
	}
	funcs, err := c.functions(c.args[2:])
	if err != nil {
		return err
	}
	if len(funcs) == 1 {
		spec.Func = ir.Ref(funcs[0])
	}
	if open.IsAnalysis() && !open.Done {
		isJustTheName := len(c.args) == 2 && !c.has("order") && spec.Pass == open.Name() && spec.Source == open.Spec().Source
		if isJustTheName || reflect.DeepEqual(spec, open.Spec()) {
			return nil
		}
	}
	c.noteWhatStops()
	c.session.StartAnalysis(spec)
	return nil
}

// reportAnalysis tells of some steps, and draws the analysis as it now stands.
func (c *call) reportAnalysis(steps []*passes.Step, told view.View) error {
	p := c.session.InProgress()
	run, err := c.session.Facts(c.ctx)
	if err != nil {
		return err
	}
	r := visitReport{passReport: newPassReport(p), factsReport: newFactsReport(run, true)}
	r.Changed = false
	r.Steps = append(r.Steps, steps...)
	waiting, _ := run.Worklist(len(r.Blocks))
	r.Worklist = blockNames(waiting)
	title := p.Spec().AnalysisName() + " in " + titleOf(run.CFG().Func) + ", after " + words.Count(p.Steps, "visit")
	return report(c, r, view.Group{told, view.Picture{Figure: factsGraph(title, run, r.factsReport, run.Latest())}})
}

package commands

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

// This file has the handlers of step, back and stats, whose rows are in pass.go.

func stepPass(c *call) error {
	if c.stepsAnalysis() {
		return c.advanceAnalysis(passes.OneStep)
	}
	specs, err := c.passSpecs()
	if err != nil {
		return err
	}
	open := c.session.InProgress()
	switch {
	case specs == nil && open == nil && c.session.IsDebugging():
		return c.name().errorf("`step` is for passes, and none is in progress").WithHint("`next` and `into` move the debug run")
	case specs == nil && open == nil:
		return c.noPass()
	case len(specs) > 1:
		return joinArgs(c.args).errorf("only one pass can be stepped at a time").WithHint("run the earlier ones with `pass`")
	case specs != nil && (!continues(open, specs[0]) || open.Done && open.Steps == 0):
		if err := c.startPass(specs[0]); err != nil {
			return err
		}
	}
	if p := c.session.InProgress(); p.Done {
		r := newPassReport(p)
		r.Reasons = nil
		return report(c, r, finished(p.Name(), p.Steps))
	}
	name := c.session.InProgress().Name()
	if (c.has("to") || c.has("until")) && !bridge.IsLLVM(name) {
		return c.name().errorf("--to and --until are for a pipeline of LLVM's, and %s is none", name)
	}
	if bridge.Is(name) {
		return c.stepOutside()
	}
	stride := passes.OneStep
	if c.has("move") {
		stride = passes.OneMove
	}
	from, to, err := c.advance(stride)
	if err != nil {
		return err
	}
	r := newPassReport(to)
	steps, views := c.describeSteps(from, to, 1)
	r.Steps = steps
	switch {
	case len(views) > 0:
		c.session.State.Focus = to.Step.Func
		return report(c, r, view.Group{views[0], pictureOf(steps[0]), numberingNote(steps)})
	case r.Changed:
		return report(c, r, finished(r.Pass, to.Steps))
	}
	return report(c, r, idleView(r))
}

func finished(pass string, steps int) view.View {
	return view.Textf(view.Good, "%s is finished: nothing more can be done after %s", pass, words.Count(steps, "step"))
}

func back(c *call) error {
	times, err := c.times()
	switch {
	case err != nil:
		return err
	case c.session.IsDebugging():
		return debugBack(c, times)
	case c.session.InProgress() == nil:
		return c.noPass()
	}
	undone := []*passes.Step{}
	var views view.Group
	for i := range times {
		step, err := c.session.Back(c.ctx)
		if err != nil && i > 0 {
			return c.args[0].errorf("after %d, %v", i, err)
		}
		if err != nil {
			return err
		}
		if step != nil {
			undone = append(undone, step)
		}
		views = append(views, backView(c.session.InProgress(), step, i == times-1))
	}
	if c.session.InProgress().IsAnalysis() {
		return c.reportAnalysis(undone, views)
	}
	r := newPassReport(c.session.InProgress())
	r.Steps = undone
	return report(c, r, views)
}

// backView tells of one stride that was taken back, which left the pass at p. step is nil if it moved nothing.
func backView(p *session.Progress, step *passes.Step, last bool) view.View {
	switch {
	case step != nil && p.IsAnalysis():
		return view.Text{Text: "took back " + stepView(p.Name(), step).Title}
	case step != nil:
		return undoneView(p.Name(), step)
	case p.Steps == 0:
		return view.Textf(view.Plain, "took back %s, which changed nothing; `undo` goes further back", p.Name())
	case !last:
		return view.Textf(view.Plain, "took back the end of %s, which moved nothing", p.Name())
	}
	return view.Textf(view.Plain, "took back the end of %s, which moved nothing; `back` again takes back its last step", p.Name())
}

func stats(c *call) error {
	all := c.session.State.Progress.Stats()
	if !slices.ContainsFunc(all, func(s session.PassStats) bool { return s.Pass == "licm" }) {
		all = append(slices.Clip(all), session.PassStats{Pass: "licm", Counters: passes.Counters("licm")})
	}
	var text strings.Builder
	values := map[string]int{}
	table := view.Table{Header: []string{"counter", "value"}}
	for _, s := range all {
		for _, counter := range s.Counters {
			values[counter.Name] = counter.Value
			fmt.Fprintf(&text, "%s = %d\n", counter.Name, counter.Value)
			table.Rows = append(table.Rows, []string{counter.Name, strconv.Itoa(counter.Value)})
		}
	}
	var aside view.View
	if p := c.session.InProgress(); p != nil && !p.Done {
		aside = view.Textf(view.Note, "%s is in progress, after %s", p.Name(), words.Count(p.Steps, "step"))
	}
	return report(c, values, view.Group{
		view.Rich{View: view.Group{table, counterChart(all)}, Twin: view.Text{Text: text.String()}}, aside,
	})
}

// counterChart draws the counters of the latest pass that has one above zero, or nothing.
func counterChart(all []session.PassStats) view.View {
	for _, s := range slices.Backward(all) {
		chart := view.Chart{Title: s.Pass, Series: make([]view.Series, 1)}
		for _, counter := range s.Counters {
			chart.Categories = append(chart.Categories, counter.Name)
			chart.Series[0].Values = append(chart.Series[0].Values, float64(counter.Value))
		}
		if slices.ContainsFunc(s.Counters, func(c passes.Counter) bool { return c.Value > 0 }) {
			return view.Picture{Figure: chart}
		}
	}
	return nil
}

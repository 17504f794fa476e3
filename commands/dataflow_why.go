package commands

import (
	"slices"
	"strings"

	"irlab/internal/analysis/dataflow"
	"irlab/internal/ir"
	"irlab/internal/view"
	"irlab/passes"
)

// whyFact answers `why ANALYSIS VALUE [at BLOCK]`, and `why VALUE [at BLOCK]` while an analysis is
// being stepped. It reports whether the words were such a question.
func (c *call) whyFact() (answered bool, err error) {
	args := c.args
	var spec passes.Spec
	switch open := c.session.InProgress(); {
	case len(args) > 1 && namesAnalysis(args[0].value()) && args[1].text != "in" && args[1].text != "at":
		spec, err = c.analysisSpec(args[0])
		args = args[1:]
	case open.IsAnalysis() && !c.has("pass"):
		spec = open.Spec()
	default:
		return false, nil
	}
	if err != nil {
		return true, err
	}
	subject, points, err := c.factAskedAbout(args, spec)
	if err != nil {
		// A lone word may be a loop, a line or a deleted value, which the passes can tell of.
		return len(c.args) > 1, err
	}
	run, err := solve(c.ctx, spec, subject.Func())
	if err != nil {
		return true, err
	}
	explanations, err := c.explainFact(run, subject, points)
	if err != nil {
		return true, err
	}
	return true, c.showExplanations(run, spec, explanations)
}

// factAskedAbout reads "VALUE [at BLOCK] [in @f]". There are no points if no block is named.
func (c *call) factAskedAbout(args []arg, spec passes.Spec) (subject ir.Local, points []dataflow.Point, err error) {
	args, f, err := c.takeFunction(args)
	if err != nil {
		return nil, nil, err
	}
	var place *arg
	if n := len(args); n > 2 && args[n-2].text == "at" {
		place = &args[n-1]
		args = args[:n-2]
	}
	if funcs := spec.Funcs(c.module()); f == nil && len(funcs) == 1 {
		f = funcs[0]
	}
	if len(args) == 1 && len(args[0].text) > 1 && args[0].text[0] == '*' { // as a variable's contents are shown
		args = []arg{args[0].slice(1, len(args[0].text))}
	}
	v, err := c.thing(args, f)
	if err != nil {
		return nil, nil, err
	}
	subject, isLocal := v.(ir.Local)
	if _, isBlock := v.(*ir.Block); !isLocal || isBlock {
		return nil, nil, joinArgs(args).errorf("%s is %s, and facts are about values and instructions", ir.Ref(v), kindOf(v)).
			WithHint("write `why %s %%x at BLOCK`", spec.AnalysisName())
	}
	if place == nil {
		return subject, nil, nil
	}
	b, err := c.block(*place, subject.Func())
	if err == nil && b.Func() != subject.Func() {
		err = place.errorf("%s is not a block of %s", place.text, ir.Ref(subject.Func()))
	}
	return subject, []dataflow.Point{{Block: b}, {Block: b, AtEnd: true}}, err
}

// mostPoints is at how many points a fact is explained when no block is named.
const mostPoints = 8

// explainFact explains a fact at some points. Given none, it takes the starts of the blocks where
// the fact holds or, if there are no such, the end of the block that defines the subject.
func (c *call) explainFact(run dataflow.Run, subject ir.Local, points []dataflow.Point) (all []dataflow.Explanation, err error) {
	for _, at := range points {
		e, err := run.Why(c.ctx, subject, at)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	if points != nil {
		return slices.CompactFunc(all, func(a, b dataflow.Explanation) bool { return a.Fact == b.Fact }), nil
	}
	for _, b := range run.CFG().ReversePostOrder() {
		e, err := run.Why(c.ctx, subject, dataflow.Point{Block: b})
		if err != nil {
			return nil, err
		}
		if e.Holds && len(all) == mostPoints {
			c.note("it holds at more blocks; add `at BLOCK` to ask about one")
			break
		}
		if e.Holds {
			all = append(all, e)
		}
	}
	if all != nil {
		return all, nil
	}
	home := subject.Func().Entry()
	if in, ok := subject.(*ir.Instr); ok {
		home = in.Block()
	}
	return c.explainFact(run, subject, []dataflow.Point{{Block: home, AtEnd: true}})
}

type whyFactReport struct {
	Analysis string       `json:"analysis"`
	Function string       `json:"function"`
	Facts    []factReport `json:"facts"`
}

type factReport struct {
	Fact    string   `json:"fact"`
	Holds   bool     `json:"holds"`
	Path    []string `json:"path"`
	Reasons []string `json:"reasons"`
}

func (c *call) showExplanations(run dataflow.Run, spec passes.Spec, all []dataflow.Explanation) error {
	r := whyFactReport{Analysis: spec.AnalysisName(), Function: run.CFG().Func.Name()}
	var lines []string
	for i, e := range all {
		r.Facts = append(r.Facts, factReport{e.Fact, e.Holds, blockNames(e.Path), append([]string{}, e.Reasons...)})
		if i > 0 && e.Reasons != nil && slices.Equal(e.Reasons, all[i-1].Reasons) {
			lines = append(lines, e.Fact+", for the same reason")
			continue
		}
		lines = append(lines, e.Fact)
		for _, reason := range e.Reasons {
			lines = append(lines, "  "+reason)
		}
	}
	if p := c.session.InProgress(); p.IsAnalysis() && !p.Done {
		c.note("this is what the analysis finds in the end, which may not be what the picture has yet")
	}
	return report(c, r, view.Text{Text: strings.Join(lines, "\n")})
}

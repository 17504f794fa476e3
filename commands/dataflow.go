package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis/dataflow"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/star"
	"irlab/session"
)

var orderFlag = flag{name: "order", value: "ORDER", help: "for an analysis, visit blocks in rpo, postorder, text or reverse-text order"}

func dataflowCommand() *command {
	return &command{
		name: "dataflow", group: groupLook, usage: "[ANALYSIS] [@f...]", maxArgs: many,
		flags: []flag{
			orderFlag, {name: "gen-kill", help: "show each block's gen and kill too"},
			{name: "against", value: "ANALYSIS", help: "fail unless that analysis finds the same facts"}, dotFlag, jsonFlag,
		},
		complete: completeAnalyses,
		summary:  "show what an analysis finds at the start and end of each block",
		help: "The analyses are `live`, `reaching`, `available`, `busy`, `constants`, `bits` and `ranges`, and a few more that `dataflow` alone lists. " +
			"`star:NAME` is one of your own, in Starlark. With no function named, it is the current one, or else all.\n\n" +
			"`step dataflow live` visits one block at a time, and `why live %x at BLOCK` explains a fact by a path.",
		example: "dataflow live @work\nwhy live %n at loop in @work\nstep dataflow ranges @work",
		run:     showDataflow,
	}
}

func completeAnalyses(l *Lab, word string, earlier []string) (words []string) {
	if slices.ContainsFunc(earlier, func(w string) bool { return !looksLikeFlag(w) }) {
		return completeFunctions(l, word, earlier)
	}
	for _, d := range dataflow.Builtin() {
		words = append(words, d.Name)
	}
	for _, d := range l.session.Definitions(session.PassKind) {
		words = append(words, star.Prefix+d.Name)
	}
	return words
}

// namesAnalysis reports whether a word can only be meant as an analysis.
func namesAnalysis(word string) bool {
	return strings.HasPrefix(word, star.Prefix) || word == submissionName ||
		slices.ContainsFunc(dataflow.Builtin(), func(d dataflow.Definition) bool { return d.Name == word })
}

// analysisSpec reads the name of an analysis, and the flag for its order.
func (c *call) analysisSpec(a arg) (passes.Spec, error) {
	order := dataflow.Natural
	if given, ok := c.flag("order"); ok {
		order = dataflow.Order(given.text)
		if !slices.Contains(dataflow.Orders, order) {
			return passes.Spec{}, given.errorf("there is no order named %q", given.text).WithHint("the orders are rpo, postorder, text and reverse-text")
		}
	}
	name := a.value()
	source := ""
	script, isScript := strings.CutPrefix(name, star.Prefix)
	switch handedIn := c.Marking.Submission; {
	case isGlobalName(a.text):
		return passes.Spec{}, a.errorf("the name of an analysis must come before %s", a.text).WithHint("write `dataflow live %s`; `dataflow` alone lists them", a.text)
	case name == submissionName && handedIn != nil:
		name = handedIn.spec.Pass
		source = handedIn.spec.Source
		if !strings.HasPrefix(name, star.Prefix) {
			return passes.Spec{}, a.errorf("the submission is not an analysis in Starlark")
		}
	case isScript:
		src, err := c.passText(a, script)
		if err != nil {
			return passes.Spec{}, err
		}
		source = src.Text
	}
	spec := passes.AnalysisSpec(name, source, order)
	if err := spec.CheckAnalysis(); err != nil {
		return passes.Spec{}, a.locate(err)
	}
	return spec, nil
}

// scriptContext lets a user's script print.
func (c *call) scriptContext() context.Context { return passes.WithOutput(c.ctx, c.stdout) }

// solve runs an analysis of one function to its end.
func solve(ctx context.Context, spec passes.Spec, f *ir.Func) (dataflow.Run, error) {
	run, err := spec.StartAnalysis(ctx, f)
	if err != nil {
		return nil, err
	}
	return run, dataflow.Finish(ctx, run)
}

func showDataflow(c *call) error {
	if len(c.args) == 0 {
		return listAnalyses(c)
	}
	spec, err := c.analysisSpec(c.args[0])
	if err != nil {
		return err
	}
	funcs, err := c.functions(c.args[1:])
	if err != nil {
		return err
	}
	if against, ok := c.flag("against"); ok {
		return c.compareAnalyses(spec, against, funcs)
	}
	var reports []factsReport
	var views view.Group
	for _, f := range funcs {
		run, err := solve(c.scriptContext(), spec, f)
		if err != nil {
			return err
		}
		r := newFactsReport(run, c.has("gen-kill"))
		reports = append(reports, r)
		if c.has("json") {
			continue
		}
		visits, _ := run.Counts()
		title := fmt.Sprintf("%s in %s: %s", spec.AnalysisName(), titleOf(f), words.Count(visits, "visit"))
		graph := factsGraph(title, run, r, nil)
		if c.has("dot") {
			views = append(views, graph.DOT())
		} else {
			views = append(views, view.Picture{Figure: graph, Twin: factsListing(title, run, r)})
		}
	}
	if err := report(c, reports, views); err != nil {
		return err
	}
	if spec.AnalysisName() == "live" && !c.has("json") && slices.ContainsFunc(funcs, hasAlloca) {
		c.note("an alloca stands here for its address; `dataflow live-variables` follows what it holds")
	}
	return nil
}

func hasAlloca(f *ir.Func) bool {
	return slices.ContainsFunc(realInstrs(f.Entry()), func(in *ir.Instr) bool { return in.Op == ir.OpAlloca })
}

func listAnalyses(c *call) error {
	var table view.Table
	var infos []passes.Info
	for _, d := range dataflow.Builtin() {
		table.Rows = append(table.Rows, []string{d.Name, d.Summary})
		infos = append(infos, passes.Info{Name: d.Name, Summary: d.Summary})
	}
	table.Rows = append(table.Rows, []string{"star:NAME", "an analysis of your own, from `star NAME` or a .star file"})
	return report(c, infos, table)
}

// mostDifferences is how many points a failed comparison lists.
const mostDifferences = 6

type agreementReport struct {
	Analysis string `json:"analysis"`
	Against  string `json:"against"`
	Blocks   int    `json:"blocks"`
}

// compareAnalyses fails unless two analyses have the same facts, in any order, at both ends of every block.
func (c *call) compareAnalyses(spec passes.Spec, against arg, funcs []*ir.Func) error {
	reference, err := c.analysisSpec(against)
	if err != nil {
		return err
	}
	r := agreementReport{Analysis: spec.AnalysisName(), Against: reference.AnalysisName()}
	var differences []string
	for _, f := range funcs {
		got, err := solve(c.scriptContext(), spec, f)
		if err != nil {
			return err
		}
		want, err := solve(c.ctx, reference, f)
		if err != nil {
			return err
		}
		for _, b := range got.CFG().ReversePostOrder() {
			r.Blocks++
			for _, at := range []dataflow.Point{{Block: b}, {Block: b, AtEnd: true}} {
				if difference := compareFacts(got.Facts(at), want.Facts(at)); difference != "" {
					differences = append(differences, fmt.Sprintf("at %s in %s, %s", at, ir.Ref(f), difference))
				}
			}
		}
	}
	if differences == nil {
		return report(c, r, view.Textf(view.Good, "%s agrees with %s at both ends of %s", r.Analysis, r.Against, words.Count(r.Blocks, "block")))
	}
	failure := c.args[0].errorf("%s differs from %s at %s", r.Analysis, r.Against, words.Count(len(differences), "point"))
	failure.Notes = differences[:min(len(differences), mostDifferences)]
	return failure
}

func compareFacts(got, want []string) string {
	var clauses []string
	if missing := without(want, got); missing != nil {
		clauses = append(clauses, "it lacks "+view.Shorten(dataflow.List(missing), 200))
	}
	if extra := without(got, want); extra != nil {
		clauses = append(clauses, "it should not have "+view.Shorten(dataflow.List(extra), 200))
	}
	return strings.Join(clauses, ", and ")
}

func without(all, some []string) (rest []string) {
	sorted := slices.Sorted(slices.Values(some))
	for _, member := range all {
		if _, found := slices.BinarySearch(sorted, member); !found {
			rest = append(rest, member)
		}
	}
	return rest
}

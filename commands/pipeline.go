package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"irlab/internal/ir/builder"
	"irlab/internal/ir/srcname"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

// usualPipeline is the one that a question is put to when none has been named or run.
const usualPipeline = "llvm:default<O2>"

func pipelineCommand() *command {
	return &command{
		name: "pipeline", group: groupTransform, usage: "[llvm:PIPELINE] [@f] [-OPTION...]", maxArgs: many, passFlags: true,
		flags: []flag{
			{name: "by-pass", help: "add up the steps of each pass"},
			pluginFlag, allFlag, jsonFlag,
		},
		complete: completeFunctions,
		summary:  "list the passes of an LLVM pipeline that change something, with their effect on size",
		help: "It is the pipeline that is being stepped or has just run, or else the one that is named, or else " + usualPipeline + ". " +
			"The module stays as it is. `step --to N` goes to a step of the list. A size is in instructions.",
		example: "pipeline llvm:default<O1> @work\npipeline --by-pass",
		run:     listPipeline,
	}
}

type pipelineReport struct {
	Pipeline string         `json:"pipeline"`
	LLVM     int            `json:"llvm"`
	Passes   int            `json:"passes"` // how many run, whether or not they change anything
	Size     int            `json:"size"`   // at the start
	Steps    []pipelineStep `json:"steps"`
}

type pipelineStep struct {
	Step        int      `json:"step"`
	Pass        string   `json:"pass"`
	Functions   []string `json:"functions"`
	Loop        string   `json:"loop,omitempty"`
	Growth      int      `json:"growth"`
	Size        int      `json:"size"`
	BisectLimit int      `json:"bisect_limit"`

	place string
}

// latestPipeline returns the last stop of the latest LLVM pipeline to have run since the last edit, or nil.
func (c *call) latestPipeline() *session.Progress {
	for _, p := range slices.Backward(c.session.Jobs()) {
		if bridge.IsLLVM(p.Name()) {
			return p
		}
	}
	return nil
}

// pipelineArgs returns the pipeline that the command is about, with the function that it is confined to.
// at is nil unless it is one that has been begun.
func (c *call) pipelineArgs() (spec passes.Spec, at *session.Progress, err error) {
	at = c.latestPipeline()
	spec = passes.Spec{Pass: usualPipeline}
	if at != nil {
		spec = at.Spec()
	}
	if len(c.args) == 1 && c.args[0].text[0] == '@' {
		spec.Func, _, err = c.passScope(c.args)
		return spec, at, err
	}
	specs, err := c.passSpecs()
	switch {
	case err != nil || specs == nil:
		return spec, at, err
	case len(specs) > 1 || !bridge.IsLLVM(specs[0].Pass):
		return spec, nil, c.args[0].errorf("expected one pipeline of LLVM's, such as %s or llvm:function(sroa,gvn)", usualPipeline)
	case at == nil || specs[0].Pass != spec.Pass || specs[0].Options != nil && !slices.Equal(specs[0].Options, spec.Options):
		at = nil
	}
	return specs[0], at, nil
}

// prepare returns a pipeline with the module that it has been given or, if at is nil, with the present one.
func (c *call) prepare(spec passes.Spec, at *session.Progress) (*bridge.Program, error) {
	if at != nil {
		return c.program(at)
	}
	if err := c.checkOutside(spec); err != nil {
		return nil, err
	}
	options := c.outsideOptions()
	options.Flags = spec.Options
	return bridge.Prepare(c.module(), spec.Pass, options)
}

func listPipeline(c *call) error {
	spec, at, err := c.pipelineArgs()
	if err != nil {
		return err
	}
	program, err := c.prepare(spec, at)
	if err != nil {
		return err
	}
	function, _ := builder.DecodeName(spec.Func)
	trace := program.Trace(function)
	changes, failure := trace.All(c.ctx)
	if failure != nil && changes == nil {
		return failure
	}
	start, err := program.Start()
	if err != nil {
		return err
	}
	r := pipelineReport{Pipeline: spec.Pass, LLVM: program.Version(), Passes: trace.Passes(), Size: bridge.Size(start), Steps: []pipelineStep{}}
	if function != "" {
		r.Size = bridge.Snapshot(start, function).Size()
	}
	labels := srcname.LabelsOf(start)
	size, made := r.Size, 0
	for _, change := range changes {
		size += change.Growth
		step := pipelineStep{change.Step, change.Pass, []string{}, change.Loop, change.Growth, size, change.Limit(), changePlace(change, labels)}
		for _, name := range change.Funcs {
			step.Functions = append(step.Functions, srcname.Labels{}.For(name))
		}
		r.Steps = append(r.Steps, step)
		if at != nil && !at.Done && change.Number <= at.Reached() {
			made++
		}
	}
	table := r.stepTable(made)
	if c.has("by-pass") {
		table = r.passTable()
	}
	summary := view.Textf(view.Note, "%s of LLVM %d runs %d passes, of which %d change %s: %d -> %s",
		r.Pipeline, r.LLVM, r.Passes, len(r.Steps), cmp.Or(spec.Func, "the module"), r.Size, words.Count(size, "instruction"))
	return cmp.Or(report(c, r, view.Group{c.cutTable(table), summary}), failure)
}

func signed(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%+d", n)
}

// stepTable marks the last of the steps that have been made.
func (r pipelineReport) stepTable(made int) view.Table {
	table := view.Table{Header: []string{"step", "pass", "change", "size", "on"}}
	for _, s := range r.Steps {
		if s.Step == made {
			s.place += "  <- you are here"
		}
		table.Rows = append(table.Rows, []string{strconv.Itoa(s.Step), s.Pass, signed(s.Growth), strconv.Itoa(s.Size), s.place})
	}
	return table
}

// passTable has the passes that shrink the code the most first.
func (r pipelineReport) passTable() view.Table {
	var names []string
	steps, growth := map[string]int{}, map[string]int{}
	for _, s := range r.Steps {
		if steps[s.Pass] == 0 {
			names = append(names, s.Pass)
		}
		steps[s.Pass]++
		growth[s.Pass] += s.Growth
	}
	slices.SortStableFunc(names, func(a, b string) int { return growth[a] - growth[b] })
	table := view.Table{Header: []string{"pass", "steps", "change"}}
	for _, name := range names {
		table.Rows = append(table.Rows, []string{name, strconv.Itoa(steps[name]), signed(growth[name])})
	}
	return table
}

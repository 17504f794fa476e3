package commands

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/passes/star"
	"irlab/session"
)

func passCommand() *command {
	return &command{
		name: "pass", group: groupTransform, usage: "[PASS,PASS...] [@f] [LOOP] [--OPTION...]", maxArgs: many, passFlags: true,
		flags: []flag{
			{name: "steps", help: "show every step"}, {name: "list", help: "list the passes and their options"},
			orderFlag, pluginFlag, jsonFlag,
		},
		complete: completePasses,
		summary:  "run passes to the end",
		help: "A pass works on the whole module, unless a function or the header of a loop is named. " +
			"With no name, or that of the pass in progress, it finishes that pass. A pass that changes nothing says why.\n\n" +
			"`pass --list` has the passes and their options, such as `--no-load-sink`. " +
			"`llvm:NAME` runs an installed opt, and `exec:PROGRAM` any program that reads IR and writes it.",
		example: "pass mem2reg,licm",
		run:     runPasses,
	}
}

func stepCommand() *command {
	return &command{
		name: "step", group: groupTransform, usage: "[PASS] [@f] [LOOP] [--OPTION...]", maxArgs: many, passFlags: true,
		flags:    []flag{{name: "move", help: "make one edit, not a whole iteration"}, toFlag, untilFlag, orderFlag, pluginFlag, allFlag, jsonFlag},
		complete: completePasses,
		summary:  "make one iteration of a pass, and say what moved and why",
		help: "Name the pass to begin it; after that `step` alone goes on. The module verifies and runs after every step and every move. " +
			"Unnamed values are shown with the numbers that they had before the step. An edit ends the pass.\n\n" +
			"A step of `llvm:PIPELINE` is the next of LLVM's passes that changes something, or that changes @f. " +
			"Any other option, such as `-unroll-threshold=50`, goes to opt.\n\n" +
			"`step dataflow live` steps an analysis, one block at a time, and `pass` finishes it.",
		example: "step licm\nstep --move",
		run:     stepPass,
	}
}

func backCommand() *command {
	return &command{
		name: "back", group: groupTransform, usage: "[N]", maxArgs: 1, flags: []flag{jsonFlag},
		summary: "take back a step, or N, of the debug run if one is open, or else of the pass",
		help:    "The counters go back too. After `step --move` it takes back one move, and after `pass` the last iteration.",
		example: "step licm\nback",
		run:     back,
	}
}

func statsCommand() *command {
	return &command{
		name: "stats", group: groupTransform, flags: []flag{jsonFlag},
		summary: "show the counters of the passes that have run",
		help:    "Each pass has the counters of its latest run, so far. LICM's seven are always shown.",
		example: "pass licm\nstats",
		run:     stats,
	}
}

func completePasses(l *Lab, word string, earlier []string) (words []string) {
	if len(earlier) > 0 && earlier[0] == "dataflow" {
		return completeAnalyses(l, word, earlier[1:])
	}
	if slices.ContainsFunc(earlier, func(w string) bool { return !looksLikeFlag(w) }) && !strings.HasSuffix(earlier[len(earlier)-1], ",") {
		return completeAny(completeFunctions, completeBlocks)(l, word, earlier)
	}
	for _, p := range passes.List() {
		words = append(words, p.Name)
	}
	for _, d := range l.session.Definitions(session.PassKind) {
		words = append(words, star.Prefix+d.Name)
	}
	return words
}

// passSpecs reads the passes that a command names, with their options and what they are confined to.
func (c *call) passSpecs() ([]passes.Spec, error) {
	if order, ok := c.flag("order"); ok {
		return nil, order.errorf("--order is for an analysis, as in `step dataflow live --order rpo`")
	}
	var options []string
	var rest []arg
	for _, a := range c.args {
		if looksLikeFlag(a.text) {
			options = append(options, strings.TrimLeft(a.text, "-"))
		} else {
			rest = append(rest, a)
		}
	}
	if len(rest) == 0 || rest[0].text[0] == '@' || rest[0].text[0] == '%' {
		if len(c.args) > 0 {
			return nil, c.usageError(c.args[0], "%s needs the name of a pass before %s", c.command.name, c.args[0].text)
		}
		return nil, nil
	}
	n := 1 // a pipeline may have blanks around its commas
	for n < len(rest) && (strings.HasSuffix(rest[n-1].text, ",") || rest[n].text[0] == ',') {
		n++
	}
	pipeline := joinArgs(rest[:n])
	text, err := pipelineText(pipeline)
	if err != nil {
		return nil, err
	}
	specs, err := c.parsePipeline(text, options...)
	if err != nil {
		if _, plain := c.parsePipeline(text); plain == nil {
			pipeline = joinArgs(c.args)
		}
		return nil, pipeline.locate(err)
	}
	f, header, err := c.passScope(rest[n:])
	if err != nil {
		return nil, err
	}
	for i := range specs {
		specs[i].Func = f
		specs[i].Loop = header
	}
	if err := c.addPlugins(specs); err != nil {
		return nil, err
	}
	return specs, passes.ReadFiles(specs, func(path string) (*diag.Source, error) { return c.passText(pipeline, path) })
}

// passText returns the user's text for a pass: a definition of the session or, failing that, a file.
func (c *call) passText(pipeline arg, name string) (*diag.Source, error) {
	if src := c.session.PassText(name); src != nil {
		return src, nil
	}
	file := arg{text: quote(name), pos: diag.Pos{}}
	at := strings.Index(pipeline.text, name)
	if at >= 0 && pipeline.text[0] != '"' && quote(name) == name {
		file = pipeline.slice(at, at+len(name)) // so that a saved transcript gets the path right
	}
	c.outside++
	c.path(file)
	h, path := c.find(name)
	if _, err := h.Stat(path); err != nil {
		return nil, file.errorf("cannot read %s: %v", name, host.Cause(err))
	}
	src, err := h.ReadText(path)
	if err != nil {
		return nil, pipeline.locate(err)
	}
	return src, nil
}

// pipelineText takes the quotes off a pipeline. It needs them if a pass has several options, since
// the semicolon between those would start a comment.
func pipelineText(a arg) (string, error) {
	if strings.HasPrefix(a.pos.Source.Text[a.end():], ";") && strings.Count(a.text, "<") > strings.Count(a.text, ">") {
		return "", a.errorf("a semicolon starts a comment, so these options are cut short").
			WithHint(`put the pipeline in double quotes, as in "licm<no-basic;no-load-sink>"`)
	}
	if a.text[0] == '"' || a.text[0] == '\'' {
		return a.value(), nil
	}
	return a.text, nil
}

// passScope reads "@f", "LOOP", "@f LOOP" or "LOOP in @f".
func (c *call) passScope(args []arg) (function, header string, err error) {
	if len(args) > 1 && args[0].text == "in" {
		args = args[1:]
	}
	args, f, err := c.takeFunction(args)
	switch {
	case err != nil || len(args) == 0:
		return "", "", err
	case passes.Exists(args[0].text):
		return "", "", args[0].errorf("%s is a pass, where a function or loop was expected", args[0].text).WithHint("join passes with commas, as in `pass mem2reg,licm`")
	case len(args) > 1:
		return "", "", c.usageError(args[1], "a pass can be confined to one function or one loop")
	case f == nil && (isGlobalName(args[0].text) || c.module().Func(args[0].text) != nil):
		f, err = c.function(args[0])
		if err != nil {
			return "", "", err
		}
		return ir.Ref(f), "", nil
	}
	loop, err := c.loop(args[0], f)
	if err != nil {
		return "", "", err
	}
	return ir.Ref(loop.Header.Func()), ir.Ref(loop.Header), nil
}

// continues reports whether naming a pass in this way means the one in progress, which may be nil.
func continues(p *session.Progress, spec passes.Spec) bool {
	if p == nil {
		return false
	}
	isJustTheName := reflect.DeepEqual(spec, passes.Spec{Pass: p.Name()})
	return reflect.DeepEqual(spec, p.Spec()) || isJustTheName && !p.Done
}

func (c *call) startPass(spec passes.Spec) error {
	if bridge.Is(spec.Pass) {
		if err := c.checkOutside(spec); err != nil {
			return err
		}
	}
	c.noteWhatStops()
	return c.session.StartPass(spec)
}

// noteWhatStops is for a command that is about to put something else in progress.
func (c *call) noteWhatStops() {
	if p := c.session.InProgress(); p != nil && !p.Done {
		c.note("%s that was in progress stops where it is", progressName(p))
	}
}

// progressName is "the licm pass", or "the live analysis".
func progressName(p *session.Progress) string {
	if p.IsAnalysis() {
		return "the " + p.Spec().AnalysisName() + " analysis"
	}
	return "the " + p.Name() + " pass"
}

// advance takes what is in progress on by a stride.
func (c *call) advance(stride passes.Stride) (from, to *session.Progress, err error) {
	return c.session.Advance(passes.WithOutput(c.ctx, c.stdout), stride, c.outsideOptions())
}

func (c *call) noPass() error {
	p := c.session.State.Progress
	if p == nil {
		return c.name().errorf("no pass is in progress").WithHint("begin one, as in `step licm`; `pass --list` has them all")
	}
	return c.name().errorf("no pass is in progress: an edit ended %s", p.Name()).WithHint("`undo` takes the edit back, and `step %s` begins afresh", p.Name())
}

// A passReport is what one command did with one pass.
type passReport struct {
	Pass     string           `json:"pass"`
	Changed  bool             `json:"changed"`
	Done     bool             `json:"done"`
	Steps    []*passes.Step   `json:"steps"`
	Counters []passes.Counter `json:"counters"`
	Reasons  []passes.Reason  `json:"reasons,omitempty"` // why nothing changed
}

// newPassReport says how a pass stands, and tells of no step.
func newPassReport(p *session.Progress) passReport {
	return passReport{Pass: p.Name(), Changed: p.Steps > 0, Done: p.Done, Steps: []*passes.Step{}, Counters: p.Counters(), Reasons: p.Idle}
}

func runPasses(c *call) error {
	if c.stepsAnalysis() {
		return c.advanceAnalysis(passes.ToEnd)
	}
	specs, err := c.passSpecs()
	if err != nil {
		return err
	}
	open := c.session.InProgress()
	isUnfinished := open != nil && !open.Done
	if c.has("list") || specs == nil && !isUnfinished {
		return listPasses(c)
	}
	if specs == nil {
		specs = []passes.Spec{open.Spec()}
	}
	var reports []passReport
	var idle view.Group
	before := c.session.Head()
	for i, spec := range specs {
		if i == 0 && isUnfinished && continues(open, spec) {
			before = c.session.State.BeforePass
		} else if err := c.startPass(spec); err != nil {
			return err
		}
		r, err := c.finishPass()
		if err != nil {
			return err
		}
		reports = append(reports, r)
		if r.Reasons != nil {
			idle = append(idle, idleView(r))
		}
	}
	c.session.State.BeforePass = before
	switch {
	case c.has("json") || len(idle) == len(specs):
		return report(c, reports, idle)
	case len(idle) > 0:
		c.send(c.console.Confirm, idle)
	}
	return nil
}

// mostPages is how many steps of a whole pass a notebook is given to page through.
const mostPages = 50

func (c *call) finishPass() (passReport, error) {
	from, to, err := c.advance(passes.ToEnd)
	if err != nil {
		return passReport{}, err
	}
	r := newPassReport(to)
	title := fmt.Sprintf("%s: %s in %s", r.Pass, words.Count(to.Moves, "move"), words.Count(to.Steps, "step"))
	switch {
	case !r.Changed:
	case bridge.Is(r.Pass) && c.has("steps"):
		c.noteOmissions(from)
		r.Steps, err = c.showOutsideSteps(from)
	case bridge.Is(r.Pass):
		c.noteOmissions(from)
		c.confirm("%s changed the module; `diff` shows how, and `check` tests it", r.Pass)
	case c.has("json"):
		r.Steps = c.session.Retell(from, to, to.Steps, nil)
	case c.has("steps"):
		c.show(c.stepPages(title, from, to, to.Steps))
	case c.console.Confirm != nil:
		if to.Steps-from.Steps > mostPages {
			title += fmt.Sprintf(" (--steps shows all, not just the first %d)", mostPages)
		}
		pages := c.stepPages(title, from, to, mostPages)
		pages.Folded = true
		c.send(c.console.Confirm, pages)
	}
	return r, err
}

func listPasses(c *call) error {
	var table view.Table
	for _, p := range passes.List() {
		table.Rows = append(table.Rows, []string{p.Name, p.Summary})
		for _, o := range p.Options {
			table.Rows = append(table.Rows, []string{"  --" + o.Name, o.Summary})
		}
	}
	table.Rows = append(table.Rows,
		[]string{"llvm:NAME", "a pass or pipeline of an installed opt"},
		[]string{"exec:PROGRAM", "any program that reads IR and writes it"},
		[]string{"star:NAME", "a pass of your own, from `star NAME` or a .star file"})
	return report(c, passes.List(), table)
}

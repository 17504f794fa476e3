package commands

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

func passCommand() *command {
	return &command{
		name: "pass", group: groupTransform, usage: "[PASS,PASS...] [@f] [LOOP] [--OPTION...]", maxArgs: many, passFlags: true,
		flags: []flag{
			{name: "steps", help: "show every step"}, {name: "list", help: "list the passes and their options"},
			{name: "plugin", value: "FILE.so", help: "load a plugin into opt, for an llvm: pass"}, jsonFlag,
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
		flags:    []flag{{name: "move", help: "make one edit, not a whole iteration"}, jsonFlag},
		complete: completePasses,
		summary:  "make one iteration of a pass, and say what moved and why",
		help: "Name the pass to begin it; after that `step` alone goes on. The module verifies and runs after every step and every move. " +
			"Unnamed values are shown with the numbers that they had before the step. An edit ends the pass.",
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

func endPassOnEdit(c *call) {
	p := c.session.State.Pass
	if !c.edited() || !c.stateBefore.Pass.IsOpen() || p != nil && p != c.stateBefore.Pass {
		return
	}
	if c.session.EndPass(); !c.stateBefore.Pass.Done {
		c.note("this change ends the %s pass that was in progress; `undo` brings it back", c.stateBefore.Pass.Spec.Pass)
	}
}

func completePasses(l *Lab, word string, earlier []string) (words []string) {
	if slices.ContainsFunc(earlier, func(w string) bool { return !looksLikeFlag(w) }) && !strings.HasSuffix(earlier[len(earlier)-1], ",") {
		return completeAny(completeFunctions, completeBlocks)(l, word, earlier)
	}
	for _, p := range passes.List() {
		words = append(words, p.Name)
	}
	return words
}

// passSpecs reads the passes that a command names, with their options and what they are confined to.
func (c *call) passSpecs() ([]passes.Spec, error) {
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
	specs, err := passes.Parse(text, options...)
	if err != nil {
		if _, plain := passes.Parse(text); plain == nil {
			pipeline = joinArgs(c.args)
		}
		return nil, pipeline.locate(err)
	}
	f, header, err := c.passScope(rest[n:])
	for i := range specs {
		specs[i].Func, specs[i].Loop = f, header
	}
	return specs, err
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
		if f, err = c.function(args[0]); err != nil {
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

// continues reports whether naming a pass in this way means the run that is open.
func continues(p *session.PassState, spec passes.Spec) bool {
	return p.IsOpen() && (reflect.DeepEqual(spec, p.Spec) || !p.Done && reflect.DeepEqual(spec, passes.Spec{Pass: p.Spec.Pass}))
}

func (c *call) startPass(spec passes.Spec) error {
	if p := c.session.State.Pass; p.IsOpen() && !p.Done {
		c.note("the %s pass that was in progress stops where it is", p.Spec.Pass)
	}
	return c.session.StartPass(spec)
}

func (c *call) noPass() error {
	if p := c.session.State.Pass; p != nil && bridge.Is(p.Spec.Pass) {
		return c.name().errorf("%s ran outside irlab, all in one go", p.Spec.Pass).WithHint("`undo` takes it back, and `step PASS` begins another")
	} else if p != nil {
		return c.name().errorf("no pass is in progress: an edit ended %s", p.Spec.Pass).WithHint("`undo` takes the edit back, and `step %s` begins afresh", p.Spec.Pass)
	}
	return c.name().errorf("no pass is in progress").WithHint("begin one, as in `step licm`; `pass --list` has them all")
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

func runPasses(c *call) error {
	specs, err := c.passSpecs()
	open := c.session.State.Pass
	switch {
	case err != nil:
		return err
	case c.has("list") || specs == nil && (!open.IsOpen() || open.Done):
		return listPasses(c)
	case specs == nil:
		specs = []passes.Spec{open.Spec}
	}
	if plugin, ok := c.flag("plugin"); ok && !slices.ContainsFunc(specs, func(s passes.Spec) bool { return strings.HasPrefix(s.Pass, "llvm:") }) {
		return plugin.errorf("a plugin is loaded into opt, so its pass is named as llvm:NAME")
	}
	var reports []passReport
	var idle view.Group
	before := c.before
	for i, spec := range specs {
		if i == 0 && continues(open, spec) && !open.Done {
			before = c.session.State.BeforePass
		} else if err := c.beginPass(spec); err != nil {
			return err
		}
		r, err := c.finishPass(spec)
		if err != nil {
			return err
		}
		if reports = append(reports, r); r.Reasons != nil {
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

func (c *call) beginPass(spec passes.Spec) error {
	if !bridge.Is(spec.Pass) {
		return c.startPass(spec)
	}
	if spec.Func != "" {
		return c.name().errorf("%s is given the whole module, and cannot be confined to a part", spec.Pass)
	}
	return c.allow(c.args[0], "run other programs")
}

// mostPages is how many steps of a whole pass a notebook is given to page through.
const mostPages = 50

func (c *call) finishPass(spec passes.Spec) (passReport, error) {
	if bridge.Is(spec.Pass) {
		return c.runBridge(spec)
	}
	from, to, err := c.session.AdvancePass(c.ctx, passes.ToEnd)
	if err != nil {
		return passReport{}, err
	}
	r := newPassReport(to)
	title := fmt.Sprintf("%s: %s in %s", spec.Pass, words.Count(to.Moves(), "move"), words.Count(to.Steps(), "step"))
	switch {
	case c.has("json"):
		r.Steps = append(r.Steps, to.Since(from, to.Steps(), nil)...)
	case !r.Changed:
	case c.has("steps"):
		c.show(stepPages(title, from, to, to.Steps()))
	case c.console.Confirm != nil:
		if to.Steps()-from.Steps() > mostPages {
			title += fmt.Sprintf(" (--steps shows all, not just the first %d)", mostPages)
		}
		pages := stepPages(title, from, to, mostPages)
		pages.Folded = true
		c.send(c.console.Confirm, pages)
	}
	return r, nil
}

// mostReasons is how many obstacles a pass that changed nothing names.
const mostReasons = 5

func newPassReport(run *passes.Run) passReport {
	r := passReport{Pass: run.Spec().Pass, Changed: run.Steps() > 0, Done: run.Done(), Steps: []*passes.Step{}, Counters: run.Counters()}
	if r.Done && !r.Changed {
		var more int
		if r.Reasons, more = run.Idle(mostReasons); more > 0 {
			r.Reasons = append(r.Reasons, passes.Reason{Why: fmt.Sprintf("and %d more", more)})
		}
	}
	return r
}

func (c *call) runBridge(spec passes.Spec) (r passReport, err error) {
	options := bridge.Options{Host: c.Host, Dir: c.Dir, Stderr: c.stderr}
	for _, plugin := range c.flags["plugin"] {
		options.Plugins = append(options.Plugins, plugin.value())
	}
	r = passReport{Pass: spec.Pass, Done: true, Steps: []*passes.Step{}, Counters: []passes.Counter{}}
	if r.Changed, err = bridge.Run(c.ctx, c.journal(), spec.Pass, options); err != nil {
		return r, err
	}
	if c.session.NoteOutsidePass(spec); r.Changed {
		c.confirm("%s changed the module; `diff` shows how, and `check` tests it", spec.Pass)
	} else {
		r.Reasons = []passes.Reason{{Why: "it gave the module back as it was"}}
	}
	return r, nil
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
		[]string{"exec:PROGRAM", "any program that reads IR and writes it"})
	return report(c, passes.List(), table)
}

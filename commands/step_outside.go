package commands

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/match"
	"irlab/internal/ir/srcname"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

// This file steps through the passes of an LLVM pipeline, or through another program in one step.

var (
	pluginFlag = flag{name: "plugin", value: "FILE.so", help: "load a plugin into opt, for an llvm: pass"}
	toFlag     = flag{name: "to", value: "PASS|N", help: "in an llvm: pipeline, go on to the next change by a pass, or to step N"}
	untilFlag  = flag{name: "until", value: "THING", help: "in an llvm: pipeline, go on to the next change of a value, loop or FILE:LINE"}
)

func (c *call) outsideOptions() bridge.Options {
	return bridge.Options{Host: c.Host, Dir: c.Dir, Stderr: c.stderr}
}

// addPlugins gives those of --plugin to the llvm: passes, as options, so that they are saved with them.
func (c *call) addPlugins(specs []passes.Spec) error {
	for _, plugin := range c.flags["plugin"] {
		used := false
		for i := range specs {
			if bridge.IsLLVM(specs[i].Pass) {
				specs[i].Options = append(specs[i].Options, "plugin="+plugin.value())
				used = true
			}
		}
		if !used {
			return plugin.errorf("a plugin is loaded into opt, so its pass is named as llvm:NAME")
		}
	}
	return nil
}

// checkOutside refuses to confine an outside pass in a way that cannot be done.
func (c *call) checkOutside(spec passes.Spec) error {
	canConfine := bridge.IsLLVM(spec.Pass) && (c.command.name != "pass" || c.has("steps"))
	switch {
	case spec.Func != "" && !canConfine:
		return c.name().errorf("%s is given the whole module, and cannot be confined to a part", spec.Pass)
	case spec.Loop != "":
		return c.name().errorf("%s cannot be confined to a loop", spec.Pass).WithHint("`step --until %s` goes to its next change", spec.Loop)
	}
	return c.allow(c.name(), "run other programs")
}

// program returns the outside pass that has led to a stop.
func (c *call) program(p *session.Progress) (*bridge.Program, error) {
	if err := c.allow(c.name(), "run other programs"); err != nil {
		return nil, err
	}
	return c.session.Program(p, c.outsideOptions())
}

// noteOmissions tells what the module has lost on its first step through an older opt.
func (c *call) noteOmissions(from *session.Progress) {
	program, err := c.program(from)
	if err == nil && from.Steps == 0 && len(program.Omitted()) > 0 {
		c.note("left out for LLVM %d: %s", program.Version(), strings.Join(program.Omitted(), "; "))
	}
}

// An outsideReport is a step of an outside pass.
type outsideReport struct {
	passReport
	LLVMPass string     `json:"llvm_pass,omitempty"`
	Diff     []diffPart `json:"diff"`
}

func (c *call) stepOutside() error {
	from := c.session.InProgress()
	program, err := c.program(from)
	if err != nil {
		return err
	}
	target, err := c.stepTarget(from, program)
	switch {
	case err != nil:
		return err
	case target.Number > 0:
		err = c.session.SkipTo(c.ctx, target, c.outsideOptions())
	default:
		_, _, err = c.advance(passes.OneStep)
	}
	if err != nil {
		return err
	}
	changes, err := c.session.LastChanges()
	if err != nil {
		return err
	}
	to := c.session.InProgress()
	r := outsideReport{passReport: newPassReport(to), Diff: []diffPart{}}
	if !r.Changed {
		return report(c, r, idleView(r.passReport))
	}
	c.noteOmissions(from)
	if to.Step == nil || to.Done && bridge.IsLLVM(r.Pass) {
		return report(c, r, finished(r.Pass, from.Steps))
	}
	r.Steps = append(r.Steps, to.Step.Words)
	for _, change := range changes {
		r.Diff = append(r.Diff, diffPart{change.Name, change.Before, change.After})
	}
	title := fmt.Sprintf("%s step %d: %s", r.Pass, to.Steps, to.Step.Words.Title)
	if bridge.IsLLVM(r.Pass) {
		change, err := program.Trace(to.Confinement()).Next(c.ctx, to.Reached()-1, func(bridge.Change) bool { return true })
		if err != nil {
			return err
		}
		r.LLVMPass = change.Pass
		title = fmt.Sprintf("%s step %d: %s", r.Pass, to.Steps, c.describeChange(change, changes))
	}
	if to.Step.Func != nil {
		c.session.State.Focus = to.Step.Func
	}
	var skipped view.View
	if to.Steps > from.Steps+1 {
		skipped = view.Textf(view.Note, "went past %s", words.Count(to.Steps-from.Steps-1, "step"))
	}
	return report(c, r, view.Group{skipped, c.changeView(title, changes)})
}

// changePlace is Change.Place, with a function's name as it is in the source.
func changePlace(change bridge.Change, labels srcname.Labels) string {
	if len(change.Funcs) != 1 {
		return change.Place()
	}
	return strings.Replace(change.Place(), srcname.Labels{}.For(change.Funcs[0]), labels.For(change.Funcs[0]), 1)
}

// describeChange says which pass it was, where, and what that did to the size of the code.
func (c *call) describeChange(change bridge.Change, changes []match.Change) string {
	text := change.String()
	if obscureRef.MatchString(text) {
		text = change.Pass + " on " + changePlace(change, srcname.LabelsOf(c.module()))
	}
	before, after := 0, 0
	for _, each := range changes {
		before += each.Pairs.Before.Size()
		after += each.Pairs.After.Size()
	}
	if before == after {
		return text
	}
	return fmt.Sprintf("%s (%d -> %s)", text, before, words.Count(after, "instruction"))
}

func (c *call) changeView(title string, changes []match.Change) view.View {
	listings := c.changeListings(changes)
	if len(listings) == 0 {
		return view.Group{view.Step{Title: title}, view.Textf(view.Note, "only names, metadata or the order of things changed")}
	}
	if len(listings) == 1 && strings.Contains(title, listings[0].Title) {
		listings[0].Title = ""
	}
	return view.Group{view.Step{Title: title}, c.cutListings(listings, "`diff --all` shows them")}
}

// stepTarget returns the change that --to or --until asks for. With neither it has no Number.
func (c *call) stepTarget(from *session.Progress, program *bridge.Program) (bridge.Change, error) {
	to, hasTo := c.flag("to")
	until, hasUntil := c.flag("until")
	var wanted func(bridge.Change) bool
	var missing *diag.Error
	switch step, notNumber := strconv.Atoi(to.text); {
	case !hasTo && !hasUntil:
		return bridge.Change{}, nil
	case hasTo && hasUntil:
		return bridge.Change{}, until.errorf("--to and --until cannot be used together")
	case hasUntil:
		number, err := c.nextChangeOf(until, from, program)
		if err != nil {
			return bridge.Change{}, err
		}
		wanted = func(change bridge.Change) bool { return change.Number == number }
		missing = until.errorf("no later pass changes %s", until.text)
	case notNumber != nil:
		name := strings.TrimPrefix(to.value(), "llvm:")
		wanted = func(change bridge.Change) bool { return change.Pass == name }
		missing = to.errorf("no later change is made by %s", name)
	case step <= from.Steps:
		return bridge.Change{}, to.errorf("step %d is behind, since this is step %d", step, from.Steps).WithHint("`back` goes that way")
	default:
		wanted = func(change bridge.Change) bool { return change.Step == step }
		missing = to.errorf("the pipeline has no step %d", step)
	}
	target, err := program.Trace(from.Confinement()).Next(c.ctx, from.Reached(), wanted)
	if err == nil && target.Number == 0 {
		err = missing.WithHint("`pipeline` lists the steps, and `pass` finishes them")
	}
	return target, err
}

// nextChangeOf returns the number of the next pass that changes a value, loop or source line, or 0.
func (c *call) nextChangeOf(word arg, from *session.Progress, program *bridge.Program) (int, error) {
	subjects, err := c.valuesNamed(word)
	if err != nil {
		return 0, err
	}
	line, isLine := parseSourceLine(c.module(), word.text)
	first := 0
	for f, values := range subjects {
		if from.Confinement() != "" && f.Name() != from.Confinement() {
			continue
		}
		story, err := c.story(program, f.Name(), isLine)
		if err != nil {
			return 0, err
		}
		story = story.From(bridge.Snapshot(c.module(), f.Name()), from.Reached())
		events := story.Future(0, values)
		if isLine {
			events = story.AtLine(line.is)
		}
		for event := range events {
			if first == 0 || event.Number < first {
				first = event.Number
			}
			break
		}
	}
	return first, nil
}

func (c *call) story(program *bridge.Program, function string, withLines bool) (*bridge.Story, error) {
	story, err := program.Story(c.ctx, function, withLines)
	if errors.Is(err, bridge.ErrRetrace) {
		return program.Story(c.ctx, function, withLines)
	}
	return story, err
}

// valuesNamed returns what a value, a block, a loop's header or a source line stands for, as indices in each function's snapshot.
func (c *call) valuesNamed(word arg) (map[*ir.Func][]int, error) {
	if line, ok := parseSourceLine(c.module(), word.text); ok {
		found := line.values(c.module())
		if len(found) == 0 {
			return nil, word.errorf("no instruction is at %s now", word.text)
		}
		return found, nil
	}
	words := []arg{word}
	if word.value() != word.text { // several words in quotes
		words = splitWords(&diag.Source{Name: word.pos.Source.Name, Text: word.pos.Source.Text[:word.end()-1]}, word.pos.Offset+1)
	}
	if len(words) == 0 {
		return nil, word.errorf("expected a value, a loop or FILE:LINE")
	}
	thing, err := c.thing(words, nil)
	if err != nil {
		return nil, err
	}
	switch v := thing.(type) {
	case *ir.Instr:
		return map[*ir.Func][]int{v.Func(): {slices.Index(match.Locals(v.Func()), ir.Local(v))}}, nil
	case *ir.Block:
		blocks := []*ir.Block{v}
		if loop := loopHeadedBy(v); loop != nil {
			blocks = loop.Blocks()
		}
		return map[*ir.Func][]int{v.Func(): valuesIn(blocks)}, nil
	case *ir.Func:
		return map[*ir.Func][]int{v: valuesIn(v.Blocks())}, nil
	}
	return nil, word.errorf("%s is %s, and no pass changes that in place", ir.Ref(thing), kindOf(thing))
}

// valuesIn returns the indices of some blocks of one function, and of their instructions.
func valuesIn(blocks []*ir.Block) (values []int) {
	if len(blocks) == 0 {
		return nil
	}
	inside := false
	for i, local := range match.Locals(blocks[0].Func()) {
		if b, ok := local.(*ir.Block); ok {
			inside = slices.Contains(blocks, b)
		}
		if inside {
			values = append(values, i)
		}
	}
	return values
}

// showOutsideSteps shows each change that an outside pass has made since a stop.
func (c *call) showOutsideSteps(from *session.Progress) ([]*passes.Step, error) {
	program, err := c.program(from)
	if err != nil {
		return nil, err
	}
	if !bridge.IsLLVM(from.Name()) {
		changes, err := c.session.LastChanges()
		if err == nil && !c.has("json") {
			c.show(c.changeView(from.Name(), changes))
		}
		return []*passes.Step{c.session.InProgress().Step.Words}, err
	}
	all, err := program.Trace(from.Confinement()).All(c.ctx)
	if err != nil {
		return nil, err
	}
	last, err := program.Start()
	if err != nil {
		return nil, err
	}
	steps := []*passes.Step{}
	pages := view.Pages{Title: fmt.Sprintf("%s: %s", from.Name(), words.Count(len(all)-from.Steps, "step"))}
	err = program.States(c.ctx, all[max(from.Steps-1, 0):], false, func(change bridge.Change, m *ir.Module) error {
		before := last
		last = m
		if change.Step <= from.Steps {
			return nil
		}
		changes := match.Compare(change.Parts(before), change.Parts(m))
		step := &passes.Step{Number: change.Step, Title: change.String(), Moves: []passes.Move{}}
		for _, each := range changes {
			step.Func = each.Name
			for _, fate := range each.Pairs.Fates() {
				step.Moves = append(step.Moves, session.MoveOf(fate))
			}
		}
		steps = append(steps, step)
		title := fmt.Sprintf("%s step %d: %s", from.Name(), change.Step, c.describeChange(change, changes))
		pages.Pages = append(pages.Pages, view.Page{Title: title, View: c.cutListings(c.changeListings(changes), "`step` goes through them")})
		return c.ctx.Err()
	})
	if err == nil && !c.has("json") {
		c.show(pages)
	}
	return steps, err
}

package commands

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/verify"
	"irlab/internal/ir/words"
	"irlab/internal/refine"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

func checkCommand() *command {
	return &command{
		name: "check", group: groupTransform, usage: "[@f[(ARGS)]] [CHECKPOINT]", maxArgs: 2, complete: completeAny(completeCheckpoints, completeFunctions),
		flags: []flag{
			{name: "against", value: "PASS", help: "also list the moves that irlab's own PASS can still make"},
			{name: "trials", value: "N", help: "make up at most N inputs for each function (500)"},
			jsonFlag,
		},
		summary: "test that the last pass, or all since a checkpoint, kept the code's behaviour",
		help: "Each function that changed is run in both versions on made-up inputs, after any that you give: zero trips, " +
			"edge values, null, and pointers that alias each other or a global. Results, output and memory are compared, " +
			"and `check` fails with the smallest input that it finds to differ. Undefined behaviour in the original " +
			"excuses a difference; new undefined behaviour is one.\n\n" +
			"This is testing, not proof: a difference that it finds is real, but it can miss one.",
		example: "pass licm\ncheck\ncheck @work(2, 5, 4) --against licm",
		run:     runCheck,
	}
}

// A checkReport is the whole answer of check.
type checkReport struct {
	Differs   bool            `json:"differs"`
	Functions []refine.Report `json:"functions"`
	Against   *missedMoves    `json:"against,omitempty"`
}

// missedMoves compares someone's pass with ours, by what ours finds to do before and after it.
type missedMoves struct {
	Pass     string         `json:"pass"`
	Possible int            `json:"possible"` // moves, on the original
	Missed   int            `json:"missed"`
	Steps    []*passes.Step `json:"steps"`
}

func runCheck(c *call) error {
	o := refine.Options{MaxSteps: c.MaxSteps, MaxMemory: c.MaxMemory, Host: c.Host, Dir: c.programDir(), Promote: c.promote}
	base, err := c.checkArgs(&o)
	if err != nil {
		return err
	}
	o.WholeProgram = c.ranWholeProgramPass(base)
	var before string
	c.session.Peek(base, func(m *ir.Module, _ *ir.Footprint) {
		if before = asm.Module(m); verify.Check(m) != nil {
			err = c.name().errorf("the earlier version does not verify, so it has no behaviour to compare with")
		}
	})
	if err != nil {
		return err
	}
	if err := verify.Check(c.module()); err != nil {
		return err
	}
	after := asm.Module(c.module())
	var r checkReport
	if pass, ok := c.flag("against"); ok {
		name, err := pipelineText(pass)
		if err != nil {
			return err
		}
		if r.Against, err = c.findMissed(name, o.Func, before, after); err != nil {
			return pass.locate(err)
		}
	}
	if r.Functions, err = refine.Modules(c.ctx, before, after, o); err != nil {
		return c.name().locate(err)
	}
	r.Functions = append([]refine.Report{}, r.Functions...)
	r.Differs = slices.ContainsFunc(r.Functions, func(f refine.Report) bool { return f.Difference != nil })
	if err := report(c, r, r.view()); err != nil {
		return err
	}
	return c.checkVerdict(r)
}

// checkArgs reads the function, its arguments and the flags, and returns the entry to compare with.
func (c *call) checkArgs(o *refine.Options) (base *session.Entry, err error) {
	base = c.session.State.BeforePass
	for _, a := range c.args {
		switch found, missing := c.session.Find(a.value()); {
		case missing == nil:
			base = found
		case strings.Contains(a.text, "("):
			var f *ir.Func
			if f, o.Args, err = builder.ParseCall(c.journal(), a.pos.Source, a.pos.Offset, a.end()); err != nil {
				return nil, err
			}
			o.Func = ir.Ref(f)
		case a.text[0] == '@' || c.module().Func(a.text) != nil:
			f, err := c.function(a)
			if err != nil {
				return nil, err
			}
			o.Func = ir.Ref(f)
		default:
			return nil, a.locate(missing)
		}
	}
	if trials, ok := c.flag("trials"); ok {
		if o.Trials, err = trials.count(); err != nil {
			return nil, err
		}
	}
	if base == nil {
		return nil, c.name().errorf("no pass has run on this module, so there is nothing to compare it with").
			WithHint("to check edits of your own, say `checkpoint NAME` before them and `check NAME` after")
	}
	return base, nil
}

// ranWholeProgramPass reports whether, since an entry, one of LLVM's passes has run that specialises
// internal functions and variables to the way that the module uses them.
func (c *call) ranWholeProgramPass(since *session.Entry) bool {
	pattern := regexp.MustCompile(`llvm:.*(default<|lto|ipsccp|globalopt|deadargelim|argpromotion|attributor|called-value)`)
	done, _ := c.session.History()
	return slices.ContainsFunc(done[slices.Index(done, since)+1:], func(e *session.Entry) bool { return pattern.MatchString(e.Text()) })
}

func (c *call) promote(j *ir.Journal) error {
	specs, err := passes.Parse("mem2reg,inline<ignore-noinline;keep-functions>,mem2reg", "ignore-optnone")
	for _, spec := range specs {
		if _, err := passes.Apply(c.ctx, j, spec); err != nil {
			return err
		}
	}
	return err
}

// findMissed runs our pass on a copy of each version. What it can still do in the second was missed.
func (c *call) findMissed(pass, function, before, after string) (*missedMoves, error) {
	if bridge.Is(pass) {
		return nil, diag.Errorf(diag.Pos{}, "--against takes one of irlab's own passes, which can give reasons")
	}
	specs, err := passes.Parse(pass)
	if err != nil {
		return nil, err
	}
	if len(specs) != 1 {
		return nil, diag.Errorf(diag.Pos{}, "--against takes one pass, not a pipeline")
	}
	specs[0].Func = function
	missed := &missedMoves{Pass: specs[0].Pass}
	for i, text := range []string{before, after} {
		m, err := asm.ParseString("module", text)
		if err != nil {
			return nil, err
		}
		start, err := passes.Start(ir.NewJournal(m), specs[0])
		if err != nil {
			return nil, err
		}
		end, err := start.Advance(c.ctx, passes.ToEnd)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			missed.Possible = end.Moves()
		} else {
			missed.Missed, missed.Steps = end.Moves(), append([]*passes.Step{}, end.Since(start, mostMissedSteps)...)
		}
	}
	return missed, nil
}

const mostMissedSteps = 100

func (m *missedMoves) view() view.View {
	if m.Missed == 0 {
		return view.Textf(view.Good, "no move was missed: %s makes %s on the original, and finds none left", m.Pass, words.Count(m.Possible, "move"))
	}
	views := view.Group{view.Textf(view.Warning, "missed %s: %s makes %d on the original, and can still make these", words.Count(m.Missed, "move"), m.Pass, m.Possible)}
	left := m.Missed
	for _, s := range m.Steps {
		views, left = append(views, stepView(m.Pass, s)), left-len(s.Moves)
	}
	if left > 0 {
		views = append(views, view.Textf(view.Note, "and %d more", left))
	}
	return views
}

// mostListed is the most functions that each get a line of their own.
const mostListed = 20

func (r checkReport) view() view.View {
	var views view.Group
	compared, untested, same, inputs := false, 0, 0, 0
	for _, f := range r.Functions {
		if compared = compared || f.Agreed > 0; f.Agreed == 0 {
			untested++
		}
		switch {
		case f.Difference != nil:
		case len(r.Functions) <= mostListed || f.Doubt != nil || f.Func == "@main":
			views = append(views, functionSummary(f)...)
		case f.Agreed > 0:
			same, inputs = same+1, inputs+f.Agreed
		}
	}
	if same > 0 {
		views = append(views, view.Textf(view.Plain, "%s: the same on %s in all; --json has each", words.Count(same, "function"), words.Count(inputs, "input")))
	}
	switch {
	case len(r.Functions) == 0:
		views = append(views, view.Textf(view.Good, "no difference: no function's code has changed"))
	case compared && !r.Differs:
		views = append(views, view.Textf(view.Good, "no difference found. This is testing, not proof: other inputs may still differ."))
		if untested > 0 {
			views = append(views, view.Textf(view.Warning, "%d of the %d functions could not be compared on any input of their own", untested, len(r.Functions)))
		}
	}
	if r.Against != nil {
		views = append(views, r.Against.view())
	}
	return views
}

func functionSummary(f refine.Report) []view.View {
	if f.Skipped != "" {
		return []view.View{view.Textf(view.Note, "%s: not run, because %s", f.Func, f.Skipped)}
	}
	tone, line := view.Plain, fmt.Sprintf("%s: the same on %s", f.Func, words.Count(f.Agreed, "input"))
	if f.Agreed == 0 {
		tone, line = view.Warning, f.Func+": nothing could be compared"
	}
	if f.Excused > 0 {
		line += fmt.Sprintf("; %d excused by undefined behaviour in the original", f.Excused)
	}
	if f.Undecided > 0 {
		line += fmt.Sprintf("; %d undecided", f.Undecided)
	}
	if f.Obstacle != "" {
		line += " (" + f.Obstacle + ")"
	}
	views := []view.View{view.Textf(tone, "%s", line)}
	if len(f.StandIns) > 0 {
		views = append(views, view.Textf(view.Note, "  with stand-ins for what is only declared: %s", strings.Join(f.StandIns, ", ")))
	}
	if d := f.Doubt; d != nil {
		views = append(views, view.Textf(view.Warning, "  suspicious: the original of %s is still running when the new version has stopped\n  %s\n"+
			"  That is a miscompile, unless the original comes to undefined behaviour later.", d.Call, strings.Join(differenceLines(d), "\n  ")))
	}
	return views
}

func differenceLines(d *refine.Difference) []string {
	var lines []string
	for i, part := range d.Where {
		lines = append(lines, []string{"where:  ", "        "}[min(i, 1)]+part)
	}
	lines = append(lines, "before: "+d.Before, "after:  "+d.After)
	for _, note := range d.Notes {
		lines = append(lines, "        "+note)
	}
	return lines
}

// checkVerdict fails if the versions differ, or if they could not be compared at all.
func (c *call) checkVerdict(r checkReport) error {
	if r.Differs {
		f := r.Functions[len(r.Functions)-1]
		err := diag.Errorf(diag.Pos{}, "%s differs: %s", f.Difference.Call, f.Difference.What)
		err.Notes = differenceLines(f.Difference)
		if g := c.module().Func(f.Func[1:]); g != nil {
			err.Notes = append(err.Notes, licences(g)...)
		}
		return errors.New(err.Error())
	}
	if len(r.Functions) > 0 && !slices.ContainsFunc(r.Functions, func(f refine.Report) bool { return f.Agreed > 0 }) {
		return c.name().errorf("cannot tell: on no input could the two versions be compared").WithHint("give arguments that work, as in `check @f(1, 2)`")
	}
	return nil
}

// licences words what in f may allow a difference, though check cannot tell.
func licences(f *ir.Func) (notes []string) {
	fast, typed := false, false
	for in := range f.Instrs() {
		fast, typed = fast || in.Flags&ir.FlagFast != 0, typed || in.Meta.Get("tbaa") != nil
	}
	if fast {
		notes = append(notes, ir.Ref(f)+" has fast-math flags, which allow floating-point results to change")
	}
	if typed {
		notes = append(notes, ir.Ref(f)+" has !tbaa, which allows any result if one place is accessed as two types")
	}
	return notes
}

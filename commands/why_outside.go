package commands

import (
	"cmp"
	"fmt"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/match"
	"irlab/internal/ir/srcname"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

// This file answers why for the passes of other programs. They leave no record of their moves, so
// what they did to an instruction is worked out by comparing its function before and after each.
// Only their remarks are their own words.

// storyOf returns what an outside pass has done to a function, pass by pass where that can be had.
func (c *call) storyOf(job *session.Progress, function string) *bridge.Story {
	var before, after *match.Snapshot
	c.session.PeekAt(job.Stops()[0], func(m *ir.Module, _ *ir.Footprint) { before = bridge.Snapshot(m, function) })
	c.session.PeekAt(job, func(m *ir.Module, _ *ir.Footprint) { after = bridge.Snapshot(m, function) })
	if !bridge.IsLLVM(job.Name()) || job.Steps == 0 {
		return bridge.InOneChapter(before, after)
	}
	program, err := c.program(job)
	var story *bridge.Story
	if err == nil {
		story, err = c.story(program, function, false)
	}
	if err != nil {
		c.note("cannot tell which of the passes of %s did what: %v", job.Name(), err)
		return bridge.InOneChapter(before, after)
	}
	return story.Between(before, after, job.Reached())
}

func passSteps(job *session.Progress, function string, events []bridge.Event) (steps []session.PassStep) {
	for _, event := range events {
		step := &passes.Step{Number: event.Step, Func: function, Title: function}
		if event.Pass != "" {
			step.Title = event.String()
		}
		for _, fate := range event.Fates {
			step.Moves = append(step.Moves, session.MoveOf(fate))
		}
		steps = append(steps, session.PassStep{Pass: job.Name(), Step: step})
	}
	return steps
}

// asksAbout reports whether --pass, if it was given, names a pass or one that is inside it.
func (c *call) asksAbout(pass, inner string) bool {
	only, confined := c.flag("pass")
	return !confined || only.value() == pass || only.value() == "llvm:"+inner
}

// formerFunction returns a stand-in for the function that a word named before some outside pass, or nil.
func (c *call) formerFunction(word arg) (former *ir.Func) {
	name, _ := builder.DecodeName(word.text)
	for _, job := range c.session.Jobs() {
		c.session.PeekAt(job.Stops()[0], func(m *ir.Module, _ *ir.Footprint) {
			found := srcname.Find(m, name)
			if f := m.Func(name); f != nil {
				found = []ir.GlobalValue{f}
			}
			if len(found) == 1 && bridge.Is(job.Name()) {
				former = ir.NewFunc(found[0].Name(), nil)
			}
		})
	}
	return former
}

// recallOutside puts before a report's moves those of the outside passes among some jobs, and of
// irlab's own before them. The instruction is as the last of the jobs left it.
func (c *call) recallOutside(r *whyReport, in *ir.Instr, jobs []*session.Progress) {
	for _, job := range slices.Backward(jobs) {
		if !bridge.Is(job.Name()) {
			continue
		}
		function, value := "", match.None
		c.session.PeekAt(job, func(m *ir.Module, _ *ir.Footprint) {
			if f := in.Func(); f != nil && f.Module() == m {
				function = f.Name()
				value = slices.Index(match.Locals(f), ir.Local(in))
			}
		})
		if value == match.None { // a later pass made it
			return
		}
		story := c.storyOf(job, function)
		in = c.tellPast(r, job, function, story, len(story.Chapters), value, in)
		if in == nil {
			return
		}
	}
}

// tellPast adds what one outside pass did to a value of its story, and said about it. It returns the
// instruction that the value was before the pass, or nil. now may be nil.
func (c *call) tellPast(r *whyReport, job *session.Progress, function string, story *bridge.Story, chapters, value int, now *ir.Instr) (old *ir.Instr) {
	events, origin := story.Past(chapters, value)
	events = slices.DeleteFunc(events, func(e bridge.Event) bool { return !c.asksAbout(job.Name(), e.Pass) })
	r.Moves = slices.Insert(r.Moves, 0, passSteps(job, story.Version(chapters).Ref, events)...)
	at := remarkPlace{}
	at.add(function, match.None, story.Version(chapters).Values[value].Line)
	if origin != match.None {
		at.add(function, origin, story.Start.Values[origin].Line)
		c.session.PeekAt(job.Stops()[0], func(m *ir.Module, _ *ir.Footprint) {
			old, _ = match.Locals(bridge.FuncNamed(m, function))[origin].(*ir.Instr)
		})
	}
	if bridge.IsLLVM(job.Name()) {
		if program, err := c.program(job); err == nil {
			about := func(r bridge.Remark) bool { return r.Func == function && at[r.Place] }
			r.Remarks = slices.Insert(r.Remarks, 0, c.remarks(program, about)...)
		}
	}
	if old != nil && old != now && !c.has("pass") {
		r.Moves = slices.Insert(r.Moves, 0, c.session.Biography(c.ctx, old).Steps...)
	}
	return old
}

// recallDeleted fills in a report for a name that an outside pass took away, and reports whether one did. f may be nil.
func (c *call) recallDeleted(r *whyReport, f *ir.Func, name string) bool {
	jobs := c.session.Jobs()
	for i, job := range slices.Backward(jobs) {
		if !bridge.Is(job.Name()) {
			continue
		}
		function := c.ownerOf(job, f, name)
		if function == "" {
			continue
		}
		story := c.storyOf(job, function)
		for chapters := len(story.Chapters) - 1; chapters >= 0; chapters-- {
			value := slices.IndexFunc(story.Version(chapters).Values, func(v match.Value) bool { return v.Name == name && v.Kind == match.Instr })
			if value == match.None {
				continue
			}
			future := slices.Collect(story.Future(chapters, []int{value}))
			r.Moves = passSteps(job, story.Version(chapters).Ref, future)
			if now := story.Chapters[chapters].Forward[value]; now != match.None {
				r.Subject = fmt.Sprintf("; %s was renamed to %s", story.Version(chapters).Values[value].Ref, story.Version(chapters + 1).Values[now].Ref)
			}
			if old := c.tellPast(r, job, function, story, chapters, value, nil); old != nil {
				c.recallOutside(r, old, jobs[:i])
			}
			return true
		}
	}
	return false
}

// ownerOf returns the name of the function to look in for a local name that a pass may have taken
// away: f if that is not nil, or else one that had it before the pass, the current one first.
func (c *call) ownerOf(job *session.Progress, f *ir.Func, name string) (owner string) {
	if f != nil {
		return f.Name()
	}
	current := ""
	if f := c.current(); f != nil {
		current = f.Name()
	}
	c.session.PeekAt(job.Stops()[0], func(m *ir.Module, _ *ir.Footprint) {
		for each := range m.Definitions() {
			if each.Lookup(name) != nil && (owner == "" || each.Name() == current) {
				owner = each.Name()
			}
		}
	})
	return cmp.Or(owner, current)
}

// A remarkPlace is some code of one function, as LLVM's remarks refer to it.
type remarkPlace map[bridge.Place]bool

// add adds a value of the pipeline's input, whose index may be None, at a place in the source.
func (p remarkPlace) add(function string, value int, at ir.SourceLine) {
	if at.Line != 0 {
		p[bridge.Place{File: at.File, Line: at.Line, Column: at.Column}] = true
	}
	if value != match.None {
		p[bridge.Place{HomeFunc: function, Value: value}] = true
	}
}

// remarks returns those of a pipeline that are wanted.
func (c *call) remarks(program *bridge.Program, wanted func(bridge.Remark) bool) []bridge.Remark {
	all, err := program.Remarks(c.ctx)
	if err != nil {
		c.note("cannot get the remarks of %s: %v", program.Name(), err)
	}
	return slices.DeleteFunc(slices.Clone(all), func(r bridge.Remark) bool { return !wanted(r) || !c.asksAbout(program.Name(), r.Pass) })
}

// mostRemarks is how many are shown to someone who is watching.
const mostRemarks = 12

func (c *call) remarksView(remarks []bridge.Remark) view.View {
	if len(remarks) == 0 {
		return nil
	}
	views := view.Group{view.Textf(view.Plain, "LLVM says:")}
	var shown []string
	readable := c.symbolRenamer()
	for _, r := range remarks {
		line := fmt.Sprintf("  %s (%s): %s", r.Pass, r.Kind, readable(r.Text))
		if !slices.Contains(shown, line) {
			shown = append(shown, line)
		}
	}
	for i, line := range shown {
		if c.cuts() && i == mostRemarks {
			return append(views, view.Textf(view.Note, "  and %d more; --all shows them, and --pass llvm:NAME those of one pass", len(shown)-i))
		}
		views = append(views, view.Text{Text: line})
	}
	return views
}

// movesView shows the steps that concerned something. Those of outside passes are inferred, and it says so.
func (c *call) movesView(moves []session.PassStep) view.View {
	readable := c.symbolRenamer()
	var views view.Group
	var own []*passes.Step
	inferred := false
	for _, m := range moves {
		v := stepView(m.Pass, m.Step)
		if bridge.Is(m.Pass) {
			v.Title = m.Pass + ": " + readable(m.Title)
			inferred = true
		} else {
			own = append(own, m.Step)
		}
		views = append(views, v)
	}
	if inferred {
		views = append(views, view.Textf(view.Note, "(inferred from the code before and after each pass, with the names of that time)"))
	}
	return append(views, numberingNote(own))
}

package commands

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/match"
	"irlab/internal/ir/srcname"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

// This file answers why for a loop, or for a line of the source: what an LLVM pipeline makes of it.

// A sourceLine is a FILE:LINE that the user has typed.
type sourceLine struct {
	file string
	line int
}

// parseSourceLine reports whether a word is a line of a file that the module's debug info has.
func parseSourceLine(m *ir.Module, word string) (sourceLine, bool) {
	colon := strings.LastIndexByte(word, ':')
	number, err := strconv.Atoi(word[colon+1:])
	if colon <= 0 || err != nil {
		return sourceLine{}, false
	}
	line := sourceLine{strings.Trim(word[:colon], `"`), number}
	return line, slices.ContainsFunc(m.Nodes(), func(n *ir.Node) bool { return n.Is("DIFile") && line.isIn(n.Text("filename")) })
}

func (l sourceLine) isIn(path string) bool {
	typed := "/" + filepath.ToSlash(filepath.Clean(l.file))
	path = "/" + filepath.ToSlash(filepath.Clean(path))
	return strings.HasSuffix(path, typed) || strings.HasSuffix(typed, path)
}

func (l sourceLine) is(at ir.SourceLine) bool { return at.Line == l.line && l.isIn(at.File) }

// values returns the instructions that are at the line, as indices in each function's snapshot.
func (l sourceLine) values(m *ir.Module) map[*ir.Func][]int {
	found := map[*ir.Func][]int{}
	for f := range m.Definitions() {
		for i, local := range match.Locals(f) {
			if in, ok := local.(*ir.Instr); ok && l.is(in.Loc.SourceLine()) {
				found[f] = append(found[f], i)
			}
		}
	}
	return found
}

// loopHeadedBy returns the loop whose header a block is, or nil.
func loopHeadedBy(b *ir.Block) *analysis.Loop {
	if loop := analysis.NewCFG(b.Func()).Loops().Of(b); loop != nil && loop.Header == b {
		return loop
	}
	return nil
}

// loopHints returns the members of a loop's !llvm.loop.
func loopHints(loop *analysis.Loop) []*ir.Node {
	return loop.Latches[0].Last().Meta.Get("llvm.loop").Children()
}

// loopStart returns where LLVM says that a loop is, as Loop::getStartLoc does.
func loopStart(loop *analysis.Loop) ir.SourceLine {
	for _, hint := range loopHints(loop) {
		if hint.Is("DILocation") {
			return hint.SourceLine()
		}
	}
	if preheader := loop.Preheader(); preheader != nil && preheader.Last().Loc != nil {
		return preheader.Last().Loc.SourceLine()
	}
	return loop.Header.Last().Loc.SourceLine()
}

// A question is one about a place, put to a pipeline.
type question struct {
	*call
	job     *session.Progress // nil if the pipeline has not been applied
	program *bridge.Program
	input   *ir.Module // a copy of what the pipeline is given
	report  whyReport
}

// ask returns the pipeline that --pass names, or else the latest, or else the usual one.
func (c *call) ask() (*question, error) {
	q := &question{call: c, job: c.latestPipeline()}
	spec := passes.Spec{Pass: usualPipeline}
	only, confined := c.flag("pass")
	switch {
	case confined && !bridge.IsLLVM(only.value()):
		return nil, only.errorf("a loop or a line is asked of one of LLVM's passes, as in --pass llvm:loop-vectorize")
	case confined && q.job == nil && strings.ContainsAny(only.value(), "<("):
		spec.Pass = only.value()
	case confined && q.job != nil && q.job.Name() != only.value() && strings.ContainsAny(only.value(), "<("):
		spec.Pass = only.value()
		q.job = nil
	}
	var err error
	q.program, err = c.prepare(spec, q.job)
	if err != nil {
		return nil, err
	}
	q.input, err = q.program.Input()
	q.report = whyReport{Pipeline: q.program.Name(), Moves: []session.PassStep{}, Reasons: []passes.Reason{}}
	return q, err
}

// whyPlace answers if the words name a source line or a loop, even one that LLVM has since removed.
func (c *call) whyPlace() (answered bool, err error) {
	if line, ok := parseSourceLine(c.module(), c.args[0].text); ok && len(c.args) == 1 {
		q, err := c.ask()
		if err != nil {
			return true, err
		}
		return true, q.aboutLine(line)
	}
	thing, missing := c.thing(c.args, nil)
	header, _ := thing.(*ir.Block)
	if header != nil && loopHeadedBy(header) == nil || header == nil && missing == nil {
		return false, nil
	}
	function, name := c.formerLoop()
	if header == nil && function == "" {
		return false, nil
	}
	q, err := c.ask()
	if err != nil {
		return true, err
	}
	if header != nil {
		return true, q.aboutLoop(header.Func().Name(), q.originOf(header), loopHeadedBy(header))
	}
	former := loopHeadedBy(bridge.FuncNamed(q.input, function).Lookup(name).(*ir.Block))
	return true, q.aboutLoop(function, former, nil)
}

// formerLoop returns the function and header of the loop that the words named before the latest pipeline, if any.
func (c *call) formerLoop() (function, header string) {
	job := c.latestPipeline()
	args, f, err := c.takeFunction(c.args)
	if job == nil || err != nil || len(args) != 1 || c.has("pass") {
		return "", ""
	}
	word, f, err := c.qualified(args[0], f)
	if err != nil {
		return "", ""
	}
	header, _ = builder.DecodeName(word.text)
	owner := c.ownerOf(job, f, header)
	c.session.PeekAt(job.Stops()[0], func(m *ir.Module, _ *ir.Footprint) {
		if f := bridge.FuncNamed(m, owner); f != nil {
			if b, ok := f.Lookup(header).(*ir.Block); ok && loopHeadedBy(b) != nil {
				function = owner
			}
		}
	})
	return function, header
}

// originOf returns the loop of the pipeline's input that a present one was, or nil.
func (q *question) originOf(header *ir.Block) *analysis.Loop {
	f := bridge.FuncNamed(q.input, header.Func().Name())
	if f == nil || f.IsDeclaration() {
		return nil
	}
	now := loopHeadedBy(header)
	loops := analysis.NewCFG(f).Loops()
	if start := loopStart(now); start.Line != 0 {
		i := slices.IndexFunc(loops.All, func(l *analysis.Loop) bool { return loopStart(l) == start })
		if i < 0 {
			return nil
		}
		return loops.All[i]
	}
	// With no debug info, it is the loop from which one of its blocks comes.
	pairs := match.Pair(bridge.Snapshot(q.input, f.Name()), bridge.Snapshot(q.module(), f.Name()))
	locals := match.Locals(f)
	for _, value := range valuesIn(now.OwnBlocks()) {
		if old := pairs.Backward[value]; old != match.None {
			if b, ok := locals[old].(*ir.Block); ok && loops.Of(b) != nil {
				return loops.Of(b)
			}
		}
	}
	return nil
}

func (q *question) aboutLine(line sourceLine) error {
	q.report.Subject = fmt.Sprintf("; %s:%d", line.file, line.line)
	subjects := line.values(q.input)
	if len(subjects) == 0 {
		return q.args[0].errorf("no instruction comes from that line")
	}
	q.report.Remarks = q.remarks(q.program, func(r bridge.Remark) bool { return line.is(ir.SourceLine{File: r.File, Line: r.Line}) })
	told := 0
	for f := range q.input.Definitions() {
		if subjects[f] == nil || told == mostFunctionsTold {
			continue
		}
		told++
		loops := analysis.NewCFG(f).Loops().All
		// Inner loops come first, so of several on one line it is the innermost.
		if i := slices.IndexFunc(loops, func(l *analysis.Loop) bool { return line.is(loopStart(l)) }); i >= 0 {
			return q.aboutLoop(f.Name(), loops[i], q.successorOf(loops[i]))
		}
		values := bridge.Snapshot(q.input, f.Name()).Values
		for _, value := range subjects[f] {
			q.report.Subject += "\n" + values[value].Brief
		}
		story, err := q.story(q.program, f.Name(), true)
		if err != nil {
			return err
		}
		q.tell(ir.Ref(f), story.AtLine(line.is), mostFatesTold)
	}
	return q.answer()
}

// mostFunctionsTold bounds the answer for a line that has been inlined, or instantiated, many times.
const mostFunctionsTold = 3

// successorOf returns the present loop that starts where one of the input does, or nil.
func (q *question) successorOf(old *analysis.Loop) *analysis.Loop {
	f := bridge.FuncNamed(q.module(), old.Header.Func().Name())
	if f == nil || f.IsDeclaration() {
		return nil
	}
	for _, loop := range analysis.NewCFG(f).Loops().All {
		if loopStart(loop) == loopStart(old) {
			return loop
		}
	}
	return nil
}

// mostFatesTold is how many instructions of one line a step may have changed for each to be shown.
const mostFatesTold = 4

// tell adds some events to the report. The fates of one that has more than so many are only counted.
func (q *question) tell(function string, events iter.Seq[bridge.Event], most int) {
	for event := range events {
		if !q.asksAbout(q.program.Name(), event.Pass) {
			continue
		}
		step := &passes.Step{Number: event.Step, Func: function, Title: event.String(), Moves: []passes.Move{}}
		if len(event.Fates) > most && !q.has("all") {
			step.Title += ": " + countFates(event.Fates)
			event.Fates = nil
		}
		for _, fate := range event.Fates {
			step.Moves = append(step.Moves, session.MoveOf(fate))
		}
		q.report.Moves = append(q.report.Moves, session.PassStep{Pass: q.program.Name(), Step: step})
	}
}

func countFates(fates []match.Fate) string {
	var parts []string
	for _, kind := range [][2]string{{"move", "moved"}, {"change", "changed"}, {"replace", "replaced"}, {"delete", "deleted"}, {"add", "added"}} {
		others := slices.DeleteFunc(slices.Clone(fates), func(f match.Fate) bool { return f.Kind == kind[0] })
		if n := len(fates) - len(others); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", kind[1]))
		}
	}
	return strings.Join(parts, ", ")
}

// aboutLoop answers for a loop as the pipeline is given it, and as it is now. Either may be nil.
func (q *question) aboutLoop(function string, old, now *analysis.Loop) error {
	known := cmp.Or(now, old)
	q.report.Subject = fmt.Sprintf("; loop %s in %s", ir.Ref(known.Header), srcname.LabelsOf(q.input).For(function))
	if place := linePlace(loopStart(known)); place != "" {
		q.report.Subject += ", at " + place
	}
	at := newRemarkPlace()
	if old != nil {
		at.addLoop(old, true)
		story, err := q.story(q.program, function, false)
		if err != nil {
			return err
		}
		start := bridge.Snapshot(q.input, function)
		events := slices.Collect(story.From(start, 0).Future(0, valuesIn(old.Blocks())))
		events = slices.DeleteFunc(events, func(e bridge.Event) bool { return !q.shows(e.Pass) })
		q.tell(start.Ref, slices.Values(events), 0)
	} else {
		at.addLoop(now, false)
	}
	all := q.remarks(q.program, func(r bridge.Remark) bool {
		// If the function is inlined first, it is in its callers that the loop is worked on.
		inCaller := r
		inCaller.Func = function
		return (at.has(r) || old != nil && at.has(inCaller)) && q.shows(r.Pass)
	})
	own := slices.DeleteFunc(slices.Clone(all), func(r bridge.Remark) bool { return r.Func != function })
	if slices.ContainsFunc(own, func(r bridge.Remark) bool { return isLoopPass(r.Pass) }) {
		all = own
	}
	slices.SortStableFunc(all, func(a, b bridge.Remark) int { return cmp.Compare(remarkRank(a), remarkRank(b)) })
	q.report.Remarks = all
	trace := q.program.Trace(function)
	if _, err := trace.All(q.ctx); err != nil {
		return err
	}
	if q.asksAbout(q.program.Name(), "") {
		q.report.Reasons = loopVerdicts(old, now, all, trace)
	}
	return q.answer()
}

// shows reports whether what a pass does belongs in the answer about a loop. Nearly every pass tidies something in it.
func (q *question) shows(pass string) bool { return isLoopPass(pass) || q.has("all") || q.has("pass") }

func isLoopPass(name string) bool {
	return strings.Contains(name, "loop-") && name != "loop-simplify" || slices.Contains([]string{"licm", "indvars", "transform-warning"}, name)
}

// remarkRank puts first what the question is usually about.
func remarkRank(r bridge.Remark) int {
	if i := slices.Index([]string{"loop-vectorize", "loop-unroll"}, r.Pass); i >= 0 {
		return i
	}
	return 2
}

// addLoop adds a loop, without those inside it.
func (p remarkPlace) addLoop(loop *analysis.Loop, isInput bool) {
	f := loop.Header.Func()
	locals := match.Locals(f)
	for _, value := range valuesIn(loop.OwnBlocks()) {
		var at ir.SourceLine
		if in, ok := locals[value].(*ir.Instr); ok {
			at = in.Loc.SourceLine()
		}
		if !isInput {
			value = match.None
		}
		if !slices.ContainsFunc(loop.Children, func(inner *analysis.Loop) bool { return at.Line != 0 && loopStart(inner) == at }) {
			p.add(f.Name(), value, at)
		}
	}
	p.add(f.Name(), match.None, loopStart(loop))
}

func (q *question) answer() error {
	r := q.report
	var scope view.View
	switch {
	case q.job == nil:
		scope = view.Textf(view.Note, "this is what %s of LLVM %d would do; the module stays as it is", r.Pipeline, q.program.Version())
	case !q.job.Done:
		scope = view.Textf(view.Note, "this is about the whole of %s, also the steps that are yet to come", r.Pipeline)
	}
	remarks := q.remarksView(r.Remarks)
	if remarks == nil {
		remarks = view.Textf(view.Plain, "LLVM makes no remark about it")
	}
	var inferred view.View
	if len(r.Reasons) > 0 {
		inferred = view.Group{view.Textf(view.Plain, "irlab's own reading:"), reasonsView(r.Reasons, "  ")}
	}
	return report(q.call, r, view.Group{view.Code(r.Subject), scope, movesView(r.Moves), remarks, inferred})
}

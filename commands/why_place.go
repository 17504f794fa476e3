package commands

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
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

var looksLikeLine = regexp.MustCompile(`^[^@%].*\.(c|cc|cpp|cxx|h|hpp|rs|f|f90)"?:\d+$`)

// unknownFile is the error for a FILE:LINE that the module's debug info does not have.
func (c *call) unknownFile(word arg) error {
	var files []string
	for f := range c.module().Definitions() {
		if file := f.Meta.Get("dbg").SourceLine().File; file != "" {
			files = append(files, filepath.Base(file))
		}
	}
	if files == nil {
		return word.errorf("the module has no source lines").WithHint("compile with -g, or name a value or a loop's header")
	}
	slices.Sort(files)
	files = slices.Compact(files)
	return word.errorf("no code of the module comes from that file").WithHint("it has code from %s", strings.Join(files[:min(len(files), maxListed)], ", "))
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

// loopStart returns where LLVM says that a loop is.
func loopStart(loop *analysis.Loop) ir.SourceLine { return bridge.LoopStart(loop).SourceLine() }

// A question is one about a place, put to a pipeline.
type question struct {
	*call
	job     *session.Progress // nil if the pipeline has not been applied
	program *bridge.Program
	input   *ir.Module // a copy of what the pipeline is given
	report  whyReport
}

// ask returns the pipeline that --pass names, or else the latest, or else the usual one. With other
// options for opt, or another pipeline, the question is what that would do with the module as it is.
func (c *call) ask(options []arg) (*question, error) {
	q := &question{call: c, job: c.latestPipeline()}
	specs := []passes.Spec{{Pass: usualPipeline}}
	spec := &specs[0]
	if q.job != nil {
		spec.Pass = q.job.Name()
	}
	only, confined := c.flag("pass")
	switch {
	case confined && !bridge.IsLLVM(only.value()):
		return nil, only.errorf("a loop or a line is asked of one of LLVM's passes, as in --pass llvm:loop-vectorize")
	case confined && only.value() != spec.Pass && strings.ContainsAny(only.value(), "<("):
		spec.Pass = only.value()
		q.job = nil
	}
	for _, option := range options {
		spec.Options = append(spec.Options, strings.TrimLeft(option.text, "-"))
	}
	if err := c.addPlugins(specs); err != nil {
		return nil, err
	}
	if spec.Options != nil {
		q.job = nil
	}
	var err error
	q.program, err = c.prepare(*spec, q.job)
	if err != nil {
		return nil, err
	}
	q.input, err = q.program.Input()
	q.report = whyReport{Pipeline: q.program.Name(), Moves: []session.PassStep{}, Reasons: []passes.Reason{}}
	return q, err
}

// whyPlace answers if the words name a source line or a loop, even one that LLVM has since removed.
func (c *call) whyPlace(options []arg) (answered bool, err error) {
	if line, ok := parseSourceLine(c.module(), c.args[0].text); ok && len(c.args) == 1 {
		q, err := c.ask(options)
		if err != nil {
			return true, err
		}
		return true, q.aboutLine(line)
	}
	thing, missing := c.thing(c.args, nil)
	if missing != nil && looksLikeLine.MatchString(c.args[0].text) {
		return true, c.unknownFile(c.args[0])
	}
	header, _ := thing.(*ir.Block)
	if header != nil && loopHeadedBy(header) == nil || header == nil && missing == nil {
		return false, nil
	}
	function, name := c.formerLoop()
	if header == nil && function == "" {
		return false, nil
	}
	q, err := c.ask(options)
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
			return q.aboutLoop(f.Name(), loops[i], successorOf(q.module(), loops[i]))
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

// successorOf returns the loop of a later module that starts where one of the input does, or nil.
func successorOf(m *ir.Module, old *analysis.Loop) *analysis.Loop {
	f := bridge.FuncNamed(m, old.Header.Func().Name())
	if f == nil || f.IsDeclaration() || loopStart(old).Line == 0 {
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
		if !q.has("all") {
			event.Fates = slices.DeleteFunc(slices.Clone(event.Fates), isScaffolding)
		}
		if len(event.Fates) == 0 || !q.asksAbout(q.program.Name(), event.Pass) {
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

// scaffolding matches the jumps and phis that LLVM adds before each group of loop passes, and takes away after it.
var scaffolding = regexp.MustCompile(`^(br label |%\S*\.lcssa\d* = phi )`)

func isScaffolding(fate match.Fate) bool { return scaffolding.MatchString(fate.What) }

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
	at := remarkPlace{}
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
		return at[r.Loop] && (r.Func == function || old != nil) && q.shows(r.Pass)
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
		last, err := q.lastForm(old, now)
		if err != nil {
			return err
		}
		q.report.Reasons = loopVerdicts(old, last, all, trace)
	}
	return q.answer()
}

// lastForm returns a loop as the pipeline leaves it or, if it cannot be found there, as it is now.
// What is in the vectoriser's way shows only once calls are inlined and variables are out of memory.
func (q *question) lastForm(old, now *analysis.Loop) (*analysis.Loop, error) {
	if old == nil || q.job != nil && q.job.Done {
		return now, nil
	}
	q.program.ReportTo(nil)
	output, err := q.program.Output(q.ctx)
	if err != nil {
		return nil, err
	}
	return cmp.Or(successorOf(output, old), now), nil
}

// shows reports whether what a pass does belongs in the answer about a loop. Nearly every pass tidies something in it.
func (q *question) shows(pass string) bool {
	only, _ := q.flag("pass")
	return isLoopPass(pass) || q.has("all") || only.value() == "llvm:"+pass
}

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
	return report(q.call, r, view.Group{view.Code(r.Subject), scope, q.movesView(r.Moves), remarks, inferred})
}

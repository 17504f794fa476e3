package bridge

import (
	"bytes"
	"context"
	"errors"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/match"
	"irlab/internal/ir/words"
)

// A Change is one run of one of LLVM's passes that changed something.
type Change struct {
	Step   int      // its place among the changes of its trace, from 1
	Number int      // its place among all the passes that run, from 1
	Pass   string   // "instcombine"
	Funcs  []string // the names of the functions that it changed
	Loop   string   // for a loop pass, the header as it was then
	Growth int      // in instructions

	class      string // "InstCombinePass"
	limit      int    // the -opt-bisect-limit that lets it run, and no optional pass after it
	bisectLine string
	required   bool
	shadowed   bool // a required pass changes something too before the limit bites
	deletes    bool // it deleted the loop or function that it ran on, and so opt prints nothing after it
}

// Place words where the change is, as in "loop %for.cond in @sum".
func (c Change) Place() string {
	switch {
	case len(c.Funcs) == 0:
		return "the module"
	case len(c.Funcs) > 1:
		return words.Count(len(c.Funcs), "function")
	}
	function := "@" + string(ir.AppendName(nil, c.Funcs[0]))
	if c.Loop != "" {
		return "loop " + c.Loop + " in " + function
	}
	return function
}

func (c Change) String() string { return c.Pass + " on " + c.Place() }

// Parts returns those of a module that the change is about.
func (c Change) Parts(m *ir.Module) []match.Part {
	symbols := slices.DeleteFunc(slices.Collect(m.Symbols()), func(g ir.GlobalValue) bool {
		return len(c.Funcs) > 0 && !slices.Contains(c.Funcs, g.Name())
	})
	return match.NewCamera(m).Parts(symbols)
}

// Limit returns the value of opt's -opt-bisect-limit at which the pass is the last optional one to run.
func (c Change) Limit() int { return c.limit }

// A Trace lists the passes of a pipeline that change the module, or one function. Asking opt for
// it takes several times as long as the pipeline itself, so only as much is read as is needed.
type Trace struct {
	program  *Program
	function string // "" for all
	changes  []Change
	ran      map[string]int // how often each class of pass has run
	passes   int            // how many have been read
	complete bool
	failure  error // how the pipeline ends, if not well
}

// Trace returns the trace of the function with a name or, for "", of the module.
func (p *Program) Trace(function string) *Trace {
	if p.traces == nil {
		p.traces = map[string]*Trace{}
	}
	if p.traces[function] == nil {
		p.traces[function] = &Trace{program: p, function: function}
	}
	return p.traces[function]
}

// Next returns the first change after the pass with a number that is wanted. If there is none, its
// Number is 0, and the error is the pipeline's own failure, if any.
func (t *Trace) Next(ctx context.Context, after int, wanted func(Change) bool) (Change, error) {
	found := func(c Change) bool { return c.Number > after && wanted(c) }
	if !t.complete && !slices.ContainsFunc(t.changes, found) {
		if err := t.read(ctx, found); err != nil {
			return Change{}, err
		}
	}
	if i := slices.IndexFunc(t.changes, found); i >= 0 {
		return t.changes[i], nil
	}
	return Change{}, t.failure
}

// All returns every change. If the pipeline fails, they are those before that, with the failure.
func (t *Trace) All(ctx context.Context) ([]Change, error) {
	_, err := t.Next(ctx, 0, func(Change) bool { return false })
	return t.changes, err
}

// Passes returns how many passes are known to run, whether or not they change anything.
func (t *Trace) Passes() int { return t.passes }

// Ran reports whether a pass of one of some classes is known to run.
func (t *Trace) Ran(classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return t.ran[class] > 0 })
}

// traceArgs are those of a run that watches for changes.
//
// Debug info is left out, since with it opt takes four times as long to print each function. It is
// not meant to affect what passes do. Where it proves to, keepsDebug is set and all is read again.
func (p *Program) traceArgs(function string, withDebug bool, more ...string) []string {
	args := append(progressFlags(-1), "-disable-output", "-print-changed")
	if !withDebug && !p.keepsDebug {
		args = append(args, "-strip-debug")
	}
	if isSelectable(function) {
		args = append(args, "-filter-print-funcs="+function)
	}
	return p.with(append(args, more...)...)
}

// isSelectable reports whether opt can be told a function's name: a numbered one has none, and a comma parts two.
func isSelectable(function string) bool {
	return strings.Trim(function, "0123456789") != "" && !strings.Contains(function, ",")
}

// read runs opt from the start until a change has been found. It goes at least twice as far as the
// run before, so that all the runs together take no more than twice as long as the last.
func (t *Trace) read(ctx context.Context, found func(Change) bool) error {
	p := t.program
	r := &traceReader{log: newLog(p), function: t.function, ran: map[string]int{}, sizes: map[string]int{}, blamed: map[string]int{}}
	more := []string{"-print-before-changed"}
	if p.version >= 21 {
		more = append(more, "-print-loop-func-scope")
	}
	named := 0
	enough := false
	stopped := false
	_, err := p.watch(ctx, func(line []byte) bool {
		kind := r.line(line)
		for ; named < len(r.changes); named++ {
			r.changes[named].Pass = p.passName(ctx, r.changes[named])
			enough = enough || found(r.changes[named])
		}
		// Whether a change is shadowed is known only once another optional pass begins.
		stopped = enough && kind == passBegins && !r.current.required && r.current.Number > 2*t.passes
		return !stopped
	}, p.traceArgs(t.function, false, more...)...)
	if _, failed := errors.AsType[*Failure](err); failed {
		_, t.failure = p.Result(ctx)
		err = ctx.Err()
	}
	if err != nil {
		return err
	}
	r.endDump()
	for ; named < len(r.changes); named++ {
		r.changes[named].Pass = p.passName(ctx, r.changes[named])
	}
	t.changes = r.changes
	t.ran = r.ran
	t.passes = r.current.Number
	t.complete = !stopped
	p.startText = r.start.String()
	return nil
}

// A traceReader turns the log into changes. It keeps no IR but the first, only a summary of each function.
type traceReader struct {
	*log
	function string
	changes  []Change
	ran      map[string]int
	start    strings.Builder

	dump          lineKind // the kind that is being read, or otherLine
	before, after summary
	sizes         map[string]int // of each function when it was last seen
	blamed        map[string]int // for a function, the index of a change whose growth could not be seen
	lastInlining  int            // the step of the latest change by the inliner
}

func (r *traceReader) line(line []byte) lineKind {
	kind := r.header(line)
	switch {
	case kind != otherLine:
		r.endDump()
	case r.dump == dumpAtStart:
		r.start.Write(line)
		r.start.WriteByte('\n')
		r.after.add(line)
	case r.dump == dumpBefore:
		r.before.add(line)
	case r.dump == dumpAfter:
		r.after.add(line)
	}
	switch kind {
	case passBegins:
		r.ran[r.current.class]++
		r.before = summary{}
	case dumpAtStart, dumpBefore, dumpAfter:
		r.dump = kind
		r.after = summary{}
	case unitIsNoMore:
		change := r.subject
		change.deletes = true
		r.record(change, false)
	}
	return kind
}

func (r *traceReader) endDump() {
	switch r.dump {
	case dumpAtStart:
		r.see(r.after)
	case dumpAfter:
		r.compare()
	}
	r.dump = otherLine
}

func (r *traceReader) see(s summary) {
	for name, f := range s.funcs {
		r.sizes[name] = f.size
	}
}

// compare makes a change of the two dumps around a pass.
func (r *traceReader) compare() {
	change := r.subject
	wholeModule := len(change.Funcs) == 0
	if change.Loop != "" && len(r.after.funcs) == 0 { // only the loop was printed
		r.record(change, false)
		return
	}
	r.settle(wholeModule)
	change.Funcs = nil
	names := slices.Concat(slices.Collect(maps.Keys(r.before.funcs)), slices.Collect(maps.Keys(r.after.funcs)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, is := r.before.funcs[name], r.after.funcs[name]
		if was != is {
			change.Funcs = append(change.Funcs, name)
			change.Growth += is.size - was.size
			r.sizes[name] = is.size
		}
	}
	if change.Funcs == nil {
		change.Funcs = r.subject.Funcs
	}
	r.record(change, true)
}

// settle accounts for what has happened to functions since they were last seen. It is the work of
// the latest pass that could not be measured or, for a function that is gone, of the inliner.
func (r *traceReader) settle(wholeModule bool) {
	for name, f := range r.before.funcs {
		if i, ok := r.blamed[name]; ok {
			r.changes[i].Growth += f.size - r.sizes[name]
			delete(r.blamed, name)
		}
	}
	for name, size := range r.sizes {
		if _, present := r.before.funcs[name]; wholeModule && !present && r.lastInlining > 0 && r.function == "" {
			r.changes[r.lastInlining-1].Growth -= size
			delete(r.sizes, name)
		}
	}
	r.see(r.before)
}

func (r *traceReader) record(change Change, measured bool) {
	if r.function != "" && !slices.Contains(change.Funcs, r.function) && (isSelectable(r.function) || !slices.Contains(change.Funcs, "")) {
		return
	}
	change.Step = len(r.changes) + 1
	for i := len(r.changes) - 1; i >= 0 && r.changes[i].limit == change.limit; i-- {
		r.changes[i].shadowed = true
	}
	if change.class == "InlinerPass" {
		r.lastInlining = change.Step
	}
	if !measured && len(change.Funcs) == 1 {
		r.blamed[change.Funcs[0]] = len(r.changes)
	}
	r.changes = append(r.changes, change)
}

// A summary has the size and a hash of each function that a dump defines.
type summary struct {
	funcs   map[string]funcSummary
	inside  string // the function whose lines are being read
	current funcSummary
}

type funcSummary struct {
	size int
	hash uint64
}

func (s *summary) add(line []byte) {
	switch {
	case bytes.HasPrefix(line, []byte("; Function Attrs:")):
		s.current = funcSummary{}
	case bytes.HasPrefix(line, []byte("define ")):
		s.inside = definedName(string(line))
	case s.inside == "":
		s.current = funcSummary{}
		return
	case bytes.Equal(line, []byte("}")):
		if s.funcs == nil {
			s.funcs = map[string]funcSummary{}
		}
		s.funcs[s.inside] = s.current
		s.inside = ""
		s.current = funcSummary{}
		return
	case len(line) > 2 && line[1] == ' ' && line[2] != ' ' && line[2] != ']':
		s.current.size++
	}
	// The numbers of attribute groups and metadata come last, and shift with changes elsewhere.
	if end := bytes.IndexAny(line, "#!"); end >= 0 {
		line = line[:end]
	}
	h := fnv.New64a()
	_, _ = h.Write(line) // a hash does not fail
	s.current.hash = s.current.hash*31 + h.Sum64()
}

// definedName returns the name of the function that a line defines.
func definedName(line string) string {
	ref := line[max(strings.Index(line, " @"), 0)+1:]
	end := strings.IndexByte(ref, '(')
	if strings.HasPrefix(ref, `@"`) {
		end = strings.IndexByte(ref[2:], '"') + 3
	}
	ref = ref[:max(end, 1)]
	if name, number := builder.DecodeName(ref); number < 0 {
		return name
	}
	return ref[1:]
}

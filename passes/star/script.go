package star

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/passes/star/quiet"
)

func init() { quiet.Restore() }

// The budget of a script. Steps are the interpreter's, so it ends at the same place on every machine.
const (
	maxSteps   = 50_000_000 // for each function
	maxDepth   = 10_000     // calls in progress
	maxMemory  = 256 << 20  // bytes more than were in use when it began
	maxPrinted = 1 << 20    // bytes
	pollSteps  = 100
)

// dialect has what Starlark leaves out by default, and a worklist algorithm needs.
var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// A Script is a student's text, compiled.
type Script struct {
	src     *diag.Source
	margin  int // how many blanks every line begins with
	program *starlark.Program
	file    *syntax.File
}

// Compile reads a script, and runs none of it.
func Compile(src *diag.Source) (*Script, error) {
	s := &Script{src: src}
	var err error
	var text string
	text, s.margin = unpaste(src.Text)
	s.file, err = dialect.Parse(src.Name, text, 0)
	if err == nil {
		err = s.requireOneKindOfIndent()
	}
	if err == nil {
		addGuards(s.file)
		s.program, err = starlark.FileProgram(s.file, (&interpreter{}).predeclared().Has)
	}
	if err != nil {
		return nil, s.compileError(err)
	}
	return s, nil
}

// defines reports whether the script has a def of that name at its top level.
func (s *Script) defines(name string) bool {
	return slices.ContainsFunc(s.file.Stmts, func(stmt syntax.Stmt) bool {
		def, ok := stmt.(*syntax.DefStmt)
		return ok && def.Name.Name == name
	})
}

// IsAnalysis reports whether the script is a dataflow analysis, and not a pass.
func (s *Script) IsAnalysis() bool { return s.defines("transfer") && !s.defines("run") }

// pythonisms are the parts of Python that people try first, and that Starlark lacks.
var pythonisms = []struct{ text, cure string }{
	{" is ", "Starlark has no `is`; write == or !=, as in `x == None`"},
	{`f"`, `Starlark has no f-strings; write "%s is dead" % x`},
	{"import ", "Starlark has no imports; all of irlab's names are there already"},
	{"class ", "Starlark has no classes; use functions, tuples and dicts"},
	{"try:", "Starlark has no exceptions"},
	{"global ", "Starlark has no `global`; keep what changes in a list or a dict"},
	{"assert ", `Starlark has no assert; write if not OK: fail("why")`},
	{" for ", "Starlark has no generators or set comprehensions; put [ ] around it, as in any([... for x in xs])"},
}

var usesLoad = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\w"'])load *[=,.)]|for load in`) })

func (s *Script) compileError(err error) error {
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		return diag.Errorf(s.place(list[0].Pos), "%s", list[0].Msg)
	}
	wrong, ok := errors.AsType[syntax.Error](err)
	if !ok {
		return err
	}
	located := diag.Errorf(s.place(wrong.Pos), "%s", wrong.Msg)
	script.NameLookalikes(located, located.Pos.LineText())
	if strings.Contains(wrong.Msg, "indent") && strings.Contains(s.src.Text, "\n\t") && strings.Contains(s.src.Text, "\n ") {
		return located.WithHint(oneKindOfIndent)
	}
	if usesLoad().MatchString(located.Pos.LineText()) {
		return located.WithHint("load is a keyword of Starlark, so a variable needs another name")
	}
	for _, p := range pythonisms {
		if strings.Contains(located.Pos.LineText(), p.text) {
			return located.WithHint("%s", p.cure)
		}
	}
	return located
}

// place turns Starlark's line and column, which counts characters, into a place in the text.
func (s *Script) place(pos syntax.Position) diag.Pos {
	offset := 0
	line := int32(1)
	for text := range strings.Lines(s.src.Text) {
		if line == pos.Line {
			characters := []rune(text)
			column := min(max(int(pos.Col)-1+s.margin, 0), len(characters)-1)
			return s.src.At(offset + len(string(characters[:column])))
		}
		offset += len(text)
		line++
	}
	return s.src.At(len(strings.TrimRight(s.src.Text, "\n")))
}

// An interpreter is one run of a script.
type interpreter struct {
	script  *Script
	thread  *starlark.Thread
	globals starlark.StringDict
	facts   // about the function in hand

	// editor is nil in an analysis, which may only look.
	editor *editor
	// poll says why the run must stop, and output is where it prints. Both change from command to command.
	poll   func() error
	output func() io.Writer

	memory   context.Context // ends when the script has been too greedy
	lastStep uint64
	printed  int
	stopped  error
}

// start runs the script's top level, which defines its functions.
func (it *interpreter) start() error {
	it.memory = host.Host{}.WithMemory(host.HeapInUse() + maxMemory).Polling(context.Background())
	it.thread = &starlark.Thread{Print: it.print, OnMaxSteps: it.watch, Load: refuseLoad}
	it.renewBudget()
	var err error
	it.globals, err = it.script.program.Init(it.thread, it.predeclared())
	return it.explain(err)
}

func refuseLoad(*starlark.Thread, string) (starlark.StringDict, error) {
	return nil, errors.New("a script is one file, and cannot load another")
}

// renewBudget gives the script the steps for one more function.
func (it *interpreter) renewBudget() {
	it.lastStep = it.thread.Steps + maxSteps
	it.thread.SetMaxExecutionSteps(it.thread.Steps + pollSteps)
}

// charge counts work that is done in Go on the script's behalf.
func (it *interpreter) charge(steps int) { it.thread.Steps += uint64(steps) }

// watch is called every few steps, and stops a script that is endless, greedy or no longer wanted.
func (it *interpreter) watch(thread *starlark.Thread) {
	switch {
	case thread.Steps > it.lastStep:
		it.stopped = diag.Errorf(diag.Pos{}, "the script was stopped here after %d million steps", maxSteps/1_000_000).
			WithHint("look for a loop whose condition never changes, such as a worklist that always grows")
	case thread.CallStackDepth() > maxDepth:
		it.stopped = diag.Errorf(diag.Pos{}, "the script was stopped here, %d calls deep", maxDepth).
			WithHint("a recursion over blocks or phis must remember what it has visited, since they form cycles")
	case it.memory.Err() != nil:
		it.stopped = diag.Errorf(diag.Pos{}, "the script was stopped here, with more than %d MiB in use", maxMemory>>20)
	default:
		it.stopped = it.poll()
	}
	if it.stopped != nil {
		thread.Cancel("stopped")
	}
	thread.SetMaxExecutionSteps(thread.Steps + pollSteps)
}

func (it *interpreter) print(_ *starlark.Thread, text string) {
	if it.printed > maxPrinted {
		return
	}
	it.printed += len(text) + 1
	if it.printed > maxPrinted {
		text = fmt.Sprintf("(the script has printed %d MiB, and the rest is left out)", maxPrinted>>20)
	}
	fmt.Fprintln(it.output(), text)
}

// call calls one of the script's own functions.
func (it *interpreter) call(name string, args ...starlark.Value) (starlark.Value, error) {
	result, err := starlark.Call(it.thread, it.globals[name], args, nil)
	return result, it.explain(err)
}

// here returns the place in the script that is being carried out, or no place.
func (it *interpreter) here() diag.Pos {
	for depth := range it.thread.CallStackDepth() {
		if pos := it.thread.CallFrame(depth).Pos; pos.Line > 0 {
			return it.script.place(pos)
		}
	}
	return diag.Pos{}
}

// mostCallers is how many of the calls in progress an error lists.
const mostCallers = 5

// explain makes a failure point at the student's line, and list the calls that led there.
func (it *interpreter) explain(err error) error {
	failure, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err
	}
	located, ok := errors.AsType[*diag.Error](cmp.Or(it.stopped, err))
	switch {
	case !ok && it.stopped != nil:
		return it.stopped // an interrupt is not the script's fault
	case !ok:
		located = &diag.Error{Message: failure.Msg}
	}
	if strings.HasPrefix(failure.Msg, "invalid call of non-function") {
		located.Hint = "what takes no arguments and changes nothing is a property, so leave out the ()"
	}

	frames := slices.DeleteFunc(slices.Clone(failure.CallStack), func(f starlark.CallFrame) bool { return f.Pos.Line == 0 })
	slices.Reverse(frames)
	for i, frame := range frames[:min(len(frames), mostCallers+1)] {
		if i == 0 {
			located.Pos = it.script.place(frame.Pos)
			located.Length = 0
		} else {
			located.Notes = append(located.Notes, fmt.Sprintf("called from %s, line %d", frame.Name, it.script.place(frame.Pos).Line()))
		}
	}
	if it.function != nil {
		located.Notes = append(located.Notes, "while it was working on @"+it.function.Name())
	}
	return located
}

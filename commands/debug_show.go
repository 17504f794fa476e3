package commands

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/engine"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

var frameFlag = flag{name: "frame", value: "N", help: "look at call number N, as `where` numbers them"}

func whereCommand() *command {
	return &command{
		name: "where", group: groupRun, flags: []flag{jsonFlag},
		summary: "show the calls in progress in the debug run, innermost first",
		help:    "A variadic call also shows its extra arguments, and how many of them each va_list has read.",
		example: "debug\ninto 2\nwhere",
		run:     where,
	}
}

func printCommand() *command {
	return &command{
		name: "print", group: groupRun, usage: "[EXPRESSION]", maxArgs: many, passFlags: true, complete: completeDebugNames, flags: []flag{frameFlag, jsonFlag},
		summary: "show a value in the debug run, or all that are in scope",
		help: "An expression is written as in C, from SSA values (`%i`), globals (`@total`, meaning the contents) and, with debug information, " +
			"variables of the source: `p->next->value`, `a[i]`, `*%p`, `&x`. An SSA value is what its instruction last gave in this call.",
		example: "debug @work(2, 5, 4)\nnext 3\nprint %ab\n;= %ab = i32 10\nprint @scale * 2\n;= @scale * 2 = 6",
		run:     printValue,
	}
}

// completeDebugNames offers what can be printed where the debug run stands.
func completeDebugNames(l *Lab, word string, _ []string) []string {
	names := symbolsLike(l, word, func(ir.GlobalValue) bool { return true })
	if f := l.session.StoppedIn(); f != nil {
		for v := range f.Locals() {
			names = append(names, ir.Ref(v))
		}
		for in := range f.Instrs() {
			if in.Op == ir.OpDebug && in.Debug().Variable().Text("name") != "" {
				names = append(names, in.Debug().Variable().Text("name"))
			}
		}
		return names
	}
	return completeValues(l, word, nil)
}

type namedValue struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value string `json:"value"`
}

// maxOperandText is how much of one value a line about several shows.
const maxOperandText = 60

func joinValues(values []namedValue) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.Name + " = " + view.Shorten(v.Value, maxOperandText)
	}
	return strings.Join(parts, ", ")
}

// ssaValues returns those of some values that are local and known, once each. For an alloca it gives the contents.
func ssaValues[T interface {
	comparable
	ir.Value
}](f debug.Frame, values []T) []namedValue {
	named := []namedValue{}
	for i, each := range values {
		local, isLocal := ir.Value(each).(ir.Local)
		if !isLocal || local.Type() == ir.Label || slices.Index(values, each) < i {
			continue
		}
		if in, ok := local.(*ir.Instr); ok && in.Op == ir.OpAlloca {
			if d, ok := f.Contents(in); ok {
				named = append(named, namedValue{"*" + ir.Ref(in), d.TypeName(), d.Text()})
				continue
			}
		}
		if v, ok := f.Value(local); ok {
			named = append(named, namedValue{ir.Ref(local), v.Type.String(), v.Text()})
		}
	}
	return named
}

type listReport struct {
	Place string `json:"place"`
	Read  int    `json:"read"`
}

// A frameReport is a call, and the instruction at which it stands.
type frameReport struct {
	Function    string       `json:"function"`
	Block       string       `json:"block"`
	Instruction string       `json:"instruction"`
	Place       string       `json:"place"`
	Arguments   []namedValue `json:"arguments"`
	Extra       []string     `json:"extra_arguments,omitempty"`
	Lists       []listReport `json:"va_lists,omitempty"`

	// Inlined lists the functions whose inlined code the instruction is part of, innermost first.
	Inlined []inlinedReport `json:"inlined,omitempty"`

	variadic bool
}

type inlinedReport struct {
	Function string `json:"function"`
	CalledAt string `json:"called_at"`
}

// mostInlined is how many inlined functions are listed for one call.
const mostInlined = 16

// lineToShow returns an instruction's line of the source. For an alloca, that is its variable's.
func lineToShow(in *ir.Instr) ir.SourceLine {
	if in.Op == ir.OpAlloca && in.Loc == nil && len(in.DebugUses()) > 0 {
		return in.DebugUses()[0].User.Debug().Variable().SourceLine()
	}
	return in.Loc.SourceLine()
}

func newFrameReport(f debug.Frame) frameReport {
	r := frameReport{Function: f.Func.Name(), Place: engine.Place(f.Instr), Arguments: ssaValues(f, f.Func.Params()), variadic: f.Func.Sig.Variadic}
	if f.Instr != nil {
		r.Block, r.Instruction = blockName(f.Instr.Block()), asm.Brief(f.Instr)
		for loc := f.Instr.Loc; loc.Child("inlinedAt") != nil && len(r.Inlined) < mostInlined; loc = loc.Child("inlinedAt") {
			r.Inlined = append(r.Inlined, inlinedReport{ditype.PlaceOf(loc).Function, sourcePlace(ditype.PlaceOf(loc.Child("inlinedAt")))})
		}
	}
	args, lists := f.Variadic()
	for _, v := range args {
		r.Extra = append(r.Extra, v.String())
	}
	for _, l := range lists {
		r.Lists = append(r.Lists, listReport{l.Place, l.Read})
	}
	return r
}

// remarks tells of inlined code and of a call's extra arguments, each line indented.
func (r frameReport) remarks() (views view.Group) {
	for _, in := range r.Inlined {
		views = append(views, view.Textf(view.Note, "    in %s, inlined at %s", in.Function, in.CalledAt))
	}
	if len(r.Extra) == 0 && r.variadic {
		return append(views, view.Textf(view.Note, "    no extra arguments"))
	} else if r.variadic {
		views = append(views, view.Textf(view.Note, "    extra arguments: %s", strings.Join(r.Extra, ", ")))
	}
	for _, l := range r.Lists {
		views = append(views, view.Textf(view.Note, "    va_list %s has read %d of %d", l.Place, l.Read, len(r.Extra)))
	}
	return views
}

type stopReport struct {
	Step   uint64 `json:"step"`
	Reason string `json:"reason,omitempty"`
	Result string `json:"result,omitempty"` // once the run has ended
	*frameReport
	Operands []namedValue `json:"operands,omitempty"`
	From     string       `json:"from,omitempty"` // the edge that a phi took
}

// showStop tells where a move has left the run. A fault is the command's error, and the run stays open at it.
func (c *call) showStop(run *debug.Run, stop debug.Stop) error {
	data := stopReport{Step: run.Position(), Reason: stop.Why}
	f, _ := run.Frame(0)
	c.session.NoteStop(f.Func)
	if end := run.Ending(); end != nil && end.Fault != nil {
		return c.runFailure(withDebugHint(end.Fault))
	} else if end != nil {
		data.Result = end.Result.String()
		return report(c, data, view.Textf(view.Good, "the run has ended: %s", data.Result))
	}
	data.frameReport = new(newFrameReport(f))
	title := fmt.Sprintf("step %d in %s, block %s", data.Step, debug.FuncName(f.Func), data.Block)
	if data.Place != "" {
		title += ", at " + data.Place
	}
	listing := view.Listing{Title: title}
	if line := lineToShow(f.Instr); line.Line > 0 {
		if text := strings.TrimSpace(c.sourceLines()(line)); text != "" {
			listing.Lines = append(listing.Lines, view.Line{Text: fmt.Sprintf("%d | %s", line.Line, text), Source: true})
		}
	}
	if before := f.Previous(); before != nil && before.Type() != ir.Void {
		listing.Lines = append(listing.Lines, view.Line{Text: asm.Brief(before), Note: joinValues(ssaValues(f, []*ir.Instr{before}))})
	}
	next := view.Line{Text: data.Instruction, Mark: view.Current}
	if f.Instr.Op == ir.OpPhi && f.From() != nil {
		data.From = blockName(f.From())
		data.Operands = ssaValues(f, []*ir.Instr{f.Instr})
		next.Note = fmt.Sprintf("from %s it takes %s: %s", data.From, asm.Operand(f.Instr.IncomingFrom(f.From())), joinValues(data.Operands))
	} else {
		data.Operands = ssaValues(f, f.Instr.Operands())
		next.Note = joinValues(data.Operands)
	}
	listing.Lines = append(listing.Lines, next)
	var why view.View
	if stop.Why != "" {
		why = view.Textf(view.Warning, "stopped: %s", stop.Why)
	}
	return report(c, data, view.Group{why, listing, data.remarks()})
}

// maxFrames is how many calls `where` lists.
const maxFrames = 30

func where(c *call) error {
	run, err := c.debugRun(false)
	if err != nil {
		return err
	}
	data, more := []frameReport{}, 0
	var views view.Group
	if end := run.Ending(); end != nil && end.Fault != nil {
		views = append(views, view.Textf(view.Error, "%s", end.Fault.Heading()))
	} else if end != nil {
		return report(c, data, view.Textf(view.Plain, "the run has ended: %s", end.Result))
	}
	for f := range run.Frames() {
		if len(data) == maxFrames {
			more++
			continue
		}
		r := newFrameReport(f)
		line := view.Line{Text: "  " + r.Instruction}
		if len(data) == 0 && f.Instr != nil && f.Instr.Op != ir.OpPhi {
			line.Note = joinValues(ssaValues(f, f.Instr.Operands()))
		}
		title := strings.TrimSuffix(fmt.Sprintf("#%d %s(%s) at %s", len(data), debug.FuncName(f.Func), joinValues(r.Arguments), r.Place), " at ")
		views = append(views, view.Listing{Title: title, Lines: []view.Line{line}}, r.remarks())
		data = append(data, r)
	}
	if more > 0 {
		views = append(views, view.Textf(view.Note, "and %s further out", words.Count(more, "call")))
	}
	return report(c, data, views)
}

// chosenFrame returns the frame that --frame names, or else the innermost.
func (c *call) chosenFrame(run *debug.Run) (debug.Frame, error) {
	a, given := c.flag("frame")
	n, err := strconv.Atoi(a.text)
	f, ok := run.Frame(n)
	if given && (err != nil || n < 0 || !ok) {
		return f, a.errorf("there is no call number %s", a.text).WithHint("`where` lists them")
	}
	return f, nil
}

// evaluate works out the expression that some words make.
func evaluate(f debug.Frame, args []arg) (debug.Datum, error) {
	whole := joinArgs(args)
	e, err := debug.Parse(whole.text, whole.pos)
	if err != nil {
		return debug.Datum{}, err
	}
	d, err := e.Evaluate(f)
	if err != nil {
		return d, whole.errorf("%v", err)
	}
	return d, nil
}

func printValue(c *call) error {
	run, err := c.debugRun(true)
	if err != nil {
		return err
	}
	f, err := c.chosenFrame(run)
	if err != nil {
		return err
	}
	if len(c.args) == 0 {
		return c.printAll(f)
	}
	d, err := evaluate(f, c.args)
	if err != nil {
		return err
	}
	v := namedValue{joinArgs(c.args).text, d.TypeName(), d.Text()}
	line := view.Line{Text: v.Name + " = " + d.String(), Source: d.Source != nil}
	if held, ok := d.Held(); ok {
		line.Note = "holds " + held.String()
	}
	return report(c, []namedValue{v}, view.Listing{Lines: []view.Line{line}})
}

// printAll lists the variables in scope or, without debug information, the SSA values that are known.
func (c *call) printAll(f debug.Frame) error {
	if f.Func == nil {
		return c.name().errorf("the run has ended, so only globals are left").WithHint("`memory` shows them")
	}
	data := []namedValue{}
	for _, v := range f.Variables() {
		if errors.Is(v.Err, debug.ErrOptimisedOut) {
			data = append(data, namedValue{v.Name, "", debug.OptimisedOut})
		} else if v.Err != nil {
			data = append(data, namedValue{v.Name, "", "<not available>"})
		} else {
			data = append(data, namedValue{v.Name, v.TypeName(), v.Text()})
		}
	}
	if len(data) == 0 {
		for local := range f.Func.Locals() {
			data = append(data, ssaValues(f, []ir.Local{local})...)
		}
	}
	if len(data) == 0 {
		return report(c, data, view.Textf(view.Note, "%s has no values yet", ir.Ref(f.Func)))
	}
	table := view.Table{Header: []string{"name", "type", "value"}}
	for _, v := range data {
		table.Rows = append(table.Rows, []string{v.Name, v.Type, v.Value})
	}
	return report(c, data, table)
}

package commands

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
)

func breakCommand() *command {
	return &command{
		name: "break", group: groupRun, usage: "[PLACE [if CONDITION]]", maxArgs: many, passFlags: true,
		complete: completeAny(completeDebugNames, completeBlocks),
		flags:    []flag{{name: "delete", value: "N", help: "remove breakpoint N, or `all`"}, jsonFlag},
		summary:  "make debug runs stop at a function, block, instruction or line; alone, list the breakpoints",
		help: "A line is `12` or `list.c:12`: of the source if there is debug information, else of the IR file. For a function that is only " +
			"declared, such as `@free`, the run stops at each call to it. A condition is an expression, as for `print`. " +
			"Breakpoints last from run to run, for as long as their instructions do.\n\n" + selectorHelp,
		example: "break %sum if %i > 1\nbreak\ndebug @work(2, 5, 4)\ncontinue\nbreak --delete 1",
		run:     setBreakpoint,
	}
}

type breakpointReport struct {
	Number    int    `json:"number"`
	Where     string `json:"where"`
	Condition string `json:"condition,omitempty"`
}

func newBreakpointReport(b *debug.Breakpoint) breakpointReport {
	r := breakpointReport{Number: b.Number, Where: b.Where}
	if b.Condition != nil {
		r.Condition = b.Condition.Text
	}
	return r
}

func (r breakpointReport) String() string {
	return strings.TrimSuffix(fmt.Sprintf("breakpoint %d at %s if %s", r.Number, r.Where, r.Condition), " if ")
}

func setBreakpoint(c *call) error {
	if a, ok := c.flag("delete"); ok {
		return c.deleteBreakpoint(a)
	}
	if len(c.args) == 0 {
		return c.listBreakpoints()
	}
	place := c.args
	var condition []arg
	keyword := slices.IndexFunc(c.args, func(a arg) bool { return a.text == "if" })
	if keyword == 0 || keyword == len(c.args)-1 {
		return c.usageError(c.args[keyword], "`if` goes between a place and a condition")
	}
	if keyword > 0 {
		place = c.args[:keyword]
		condition = c.args[keyword+1:]
	}
	b, err := c.breakpointAt(place)
	if err != nil {
		return err
	}
	if condition != nil {
		b.Condition, err = c.condition(joinArgs(condition), b.Instrs[0].Func())
		if err != nil {
			return err
		}
	}
	c.session.AddBreakpoint(b)
	c.confirm("%s", newBreakpointReport(b))
	return nil
}

// condition reads a condition, and refuses at once an SSA value or a global that does not exist.
func (c *call) condition(text arg, f *ir.Func) (*debug.Expression, error) {
	e, err := debug.Parse(text.text, text.pos)
	if err != nil {
		return nil, err
	}
	for _, name := range e.Names() {
		at := strings.Index(text.text, name)
		switch word := text.slice(at, at+len(name)); name[0] {
		case '%':
			_, err = c.local(word, f)
		case '@':
			_, err = c.global(word)
		}
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (c *call) deleteBreakpoint(which arg) error {
	isMeant := func(number int) bool { return which.text == "all" || which.text == strconv.Itoa(number) }
	deleted := c.session.DeleteBreakpoints(isMeant)
	if !deleted && which.text != "all" {
		return which.errorf("there is no breakpoint %s", which.text).WithHint("`break` lists them")
	}
	c.confirm("removed")
	return nil
}

func (c *call) listBreakpoints() error {
	data := []breakpointReport{}
	var views view.Group
	for _, b := range c.session.Breakpoints() {
		r := newBreakpointReport(b)
		data = append(data, r)
		views = append(views, view.Textf(view.Plain, "%s", r))
	}
	if len(data) == 0 {
		views = append(views, view.Textf(view.Note, "there are no breakpoints"))
	}
	return report(c, data, views)
}

func (c *call) breakpointAt(place []arg) (*debug.Breakpoint, error) {
	if b, isLine, err := c.lineBreakpoint(joinArgs(place)); isLine {
		return b, err
	}
	if b := c.functionBreakpoint(joinArgs(place).text); b != nil {
		return b, nil
	}
	// Any other name is looked for first where the debug run stands.
	f := c.session.StoppedIn()
	name, number := builder.DecodeName(place[0].text)
	if f != nil && builder.Local(f, name, number) == nil {
		f = nil
	}
	v, err := c.thing(place, f)
	if err != nil {
		return nil, err
	}
	b := &debug.Breakpoint{Where: ir.Ref(v)}
	switch v := v.(type) {
	case *ir.Func:
		b.Instrs = c.entryPoints(v)
	case *ir.Block:
		instrs := realInstrs(v)
		b.Where = ir.Ref(v.Func()) + ":" + blockName(v)
		b.Instrs = instrs[:min(len(instrs), 1)]
	case *ir.Instr:
		b.Where = fmt.Sprintf("`%s` in %s", asm.Brief(v), ir.Ref(v.Func()))
		b.Instrs = []*ir.Instr{v}
	default:
		return nil, joinArgs(place).errorf("%s is %s, where a run cannot stop", ir.Ref(v), kindOf(v))
	}
	if len(b.Instrs) == 0 {
		return nil, joinArgs(place).errorf("%s has no instructions, and no call to stop at", b.Where)
	}
	return b, nil
}

// functionBreakpoint stops at every function that the source calls by a name: overloads, instances
// of a template, and inlined copies. It returns nil if there is none.
func (c *call) functionBreakpoint(text string) *debug.Breakpoint {
	name, isSymbol := strings.CutPrefix(text, "@")
	isMeant := func(symbol string) bool {
		return symbol == name || !isSymbol && strings.HasSuffix("::"+ditype.SourceName(symbol), "::"+name)
	}
	b := &debug.Breakpoint{Where: text}
	for f := range c.module().Funcs() {
		if f.Name() == name {
			b.Where = ir.Ref(f)
		}
		if isMeant(f.Name()) {
			b.Instrs = append(b.Instrs, c.entryPoints(f)...)
		}
		b.Instrs = append(b.Instrs, inlinedEntries(f, isMeant)...)
	}
	if len(b.Instrs) == 0 || name == "" {
		return nil
	}
	return b
}

// inlinedEntries returns the first instruction of each copy in f of some inlined functions. An
// unrolled loop repeats that instruction for one call in the source.
func inlinedEntries(f *ir.Func, isMeant func(symbol string) bool) (entries []*ir.Instr) {
	firsts := map[*ir.Node]*ir.Instr{} // by call; nil if it is of another function
	var previous *ir.Node
	for in := range f.Instrs() {
		if in.Op == ir.OpDebug {
			continue
		}
		loc := in.Loc
		for i := 0; i < mostInlined && loc.Child("inlinedAt") != nil; i, loc = i+1, loc.Child("inlinedAt") {
			site := loc.Child("inlinedAt")
			inlined := ditype.SubprogramOf(loc)
			first, seen := firsts[site]
			if !seen && isMeant(cmp.Or(inlined.Text("linkageName"), inlined.Text("name"))) {
				first = in
			}
			firsts[site] = first
			isRepeat := first != nil && in.Loc == first.Loc && in.Op == first.Op && in.Loc != previous
			if first == in || isRepeat {
				entries = append(entries, in)
			}
		}
		previous = in.Loc
	}
	return entries
}

// entryPoints returns the calls to a declaration. For a definition it is the first instruction that
// has a source line, by which the arguments are in their variables, or else the very first.
func (c *call) entryPoints(f *ir.Func) []*ir.Instr {
	if f.IsDeclaration() {
		users, _ := c.module().UsersOf(f)
		return slices.DeleteFunc(users, func(in *ir.Instr) bool { return in.Callee() != f })
	}
	instrs := realInstrs(f.Entry())
	instrs = instrs[max(slices.IndexFunc(instrs, func(in *ir.Instr) bool { return in.Loc.SourceLine().Line > 0 }), 0):]
	return instrs[:min(len(instrs), 1)]
}

// lineBreakpoint reads LINE or FILE:LINE. It reports false if the word is neither, as `loop:3` is
// not, since no file has that name. A line with no code stands for the next that has some.
func (c *call) lineBreakpoint(a arg) (b *debug.Breakpoint, isLine bool, err error) {
	colon := strings.LastIndexByte(a.text, ':')
	file := strings.Trim(a.text[:max(colon, 0)], `"`)
	wanted, err := strconv.Atoi(a.text[colon+1:])
	if err != nil || wanted < 1 {
		return nil, false, nil
	}
	byLine := map[ir.SourceLine][]*ir.Instr{}
	var best ir.SourceLine
	for f := range c.module().Definitions() {
		for in := range f.Instrs() {
			at := debug.LineOf(in)
			if in.Op == ir.OpDebug || at.Line == 0 || file != "" && at.File != file && filepath.Base(at.File) != filepath.Base(file) {
				continue
			}
			isLine = true
			byLine[at] = append(byLine[at], in)
			// With no file named, the module's own comes before the headers that it includes.
			inMain := func(l ir.SourceLine) bool { return filepath.Base(l.File) == filepath.Base(c.module().SourceFile) }
			if at.Line >= wanted && (best.Line == 0 || inMain(at) && !inMain(best) || inMain(at) == inMain(best) && at.Line < best.Line) {
				best = at
			}
		}
	}
	if best.Line == 0 {
		return nil, isLine || file == "" || slices.Contains([]string{".c", ".cpp", ".cc", ".sil", ".ll"}, filepath.Ext(file)), a.errorf("there is no code at or after line %s", a.text)
	}
	return &debug.Breakpoint{Where: fmt.Sprintf("%s:%d", filepath.Base(best.File), best.Line), Instrs: byLine[best], WholeLine: true}, true, nil
}

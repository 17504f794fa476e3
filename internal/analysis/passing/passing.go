// Package passing tells, for a pointer that is passed to a call, whether the callee gets the real
// storage or a temporary copy of it.
//
// It takes single steps from package analysis, and adds what an explanation needs and a
// transformation may not rely on: it follows pointers through variables and into the functions that
// return them, and it judges from names, debug information and use what a stack slot is for.
package passing

import (
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A Verdict says what a pointer points to.
type Verdict string

// The verdicts.
const (
	Direct    Verdict = "direct"    // the storage itself
	Temporary Verdict = "temporary" // a slot that was made for the call
	Either    Verdict = "either"    // it depends on the path, or on a function that cannot be seen
)

// WriteBack says whether a temporary is copied back after the call.
type WriteBack string

// The answers. There is none for a pointer that cannot be to a temporary.
const (
	Never     WriteBack = "never"
	Sometimes WriteBack = "on some paths"
	Always    WriteBack = "always"
	Unknown   WriteBack = "unknown" // it is lent to an accessor that cannot be seen
)

// A Row is the answer for one pointer.
type Row struct {
	Call      *ir.Instr // nil if the pointer was asked about by itself
	Argument  int       // counted from 0
	Pointer   ir.Value
	Verdict   Verdict
	Storage   []string // what it may point to, in words
	WriteBack WriteBack
	Chain     []Step // from the pointer back to the storage, then what fills and empties a temporary
	Warnings  []string
}

// A Step is an instruction, parameter or global behind a verdict, with what it does.
type Step struct {
	At   ir.Value
	Says words.Text
}

// An Analysis answers for one module, until that is edited. It is not safe for concurrent use.
type Analysis struct {
	module    *ir.Module
	layout    *ir.Layout
	types     *ditype.Analysis
	fromClang bool
	memories  map[*ir.Func]*analysis.Memory
	frames    map[frame]*frame
	returns   map[*ir.Func][]*ir.Instr
	slots     map[*ir.Instr]*slot
}

// New returns an analysis of m, which takes the source's names from types. It does no work yet.
func New(m *ir.Module, types *ditype.Analysis) *Analysis {
	return &Analysis{
		module: m, layout: m.Layout(), types: types,
		memories: map[*ir.Func]*analysis.Memory{}, frames: map[frame]*frame{}, returns: map[*ir.Func][]*ir.Instr{}, slots: map[*ir.Instr]*slot{},
		fromClang: slices.ContainsFunc(m.NamedNodes("llvm.ident"), func(n *ir.Node) bool { return strings.Contains(n.Text(""), "clang") }),
	}
}

// Call returns a row for each pointer that an instruction passes. It has none unless it is a call,
// and neither intrinsics nor the constant null count.
func (a *Analysis) Call(call *ir.Instr) []Row {
	if !call.IsCall() || call.Callee().IsIntrinsic() {
		return nil
	}
	var rows []Row
	for i, arg := range call.Args() {
		if arg.Type().IsPtr() && !ir.SameValue(arg, ir.Zero(arg.Type())) {
			rows = append(rows, a.judge(Row{Call: call, Argument: i, Pointer: arg}, call.Func()))
		}
	}
	return rows
}

// Pointer returns a row for each call that gets v itself, or if there is none, one row for v.
func (a *Analysis) Pointer(v ir.Local) []Row {
	var rows []Row
	for _, u := range ir.SortedUses(v) {
		if u.User.IsCall() && !u.User.Callee().IsIntrinsic() && u.Index > 0 && u.Index <= len(u.User.Args()) {
			rows = append(rows, a.judge(Row{Call: u.User, Argument: u.Index - 1, Pointer: v}, v.Func()))
		}
	}
	if rows == nil {
		rows = append(rows, a.judge(Row{Pointer: v}, v.Func()))
	}
	return rows
}

func (a *Analysis) memory(f *ir.Func) *analysis.Memory {
	if a.memories[f] == nil {
		a.memories[f] = analysis.NewMemory(f)
	}
	return a.memories[f]
}

func (a *Analysis) judge(row Row, f *ir.Func) Row {
	t := a.trace(row.Pointer, a.top(f))
	row.Chain = t.chain
	if row.Call != nil && analysis.ArgHas(row.Call, row.Argument, "byval") {
		row.Verdict = Temporary
		row.WriteBack = Never
		row.Storage = []string{"a copy that the call itself makes, since the argument is byval"}
		return row
	}
	var verdicts []Verdict
	for _, r := range t.roots {
		if r.kind != nowhere || len(t.roots) == 1 {
			verdicts = append(verdicts, a.judgeRoot(&row, r))
		}
	}
	slices.Sort(verdicts)
	verdicts = slices.Compact(verdicts)
	switch len(verdicts) {
	case 0:
		row.Verdict = Direct
		row.Storage = []string{"nothing: it is null or undefined"}
	case 1:
		row.Verdict = verdicts[0]
	default:
		row.Verdict = Either
	}
	return row
}

func addText(list *[]string, format string, args ...any) {
	if text := words.Say(format, args...).String(); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// judgeRoot adds to a row what there is to say of one place that its pointer may come from.
func (a *Analysis) judgeRoot(row *Row, r root) Verdict {
	var what words.Text
	switch r.kind {
	case nowhere:
		what = words.Say("nothing: it is null or undefined")
	case unseen:
		addText(&row.Storage, "%s", r.why)
		return Either
	case deadSlot:
		addText(&row.Storage, "the slot %s of %s", r.value, r.frame.fn)
		addText(&row.Warnings, "%s returns the address of its own slot %s, which is gone once it has returned", r.frame.fn, r.value)
		return Temporary
	case stackSlot:
		s := a.slotOf(r.value.(*ir.Instr))
		if s.isTemporary {
			a.judgeTemporary(row, s)
			return Temporary
		}
		what = words.Say("the variable %s%s", s.name(), s.doubt())
	default:
		what = r.why
	}
	if r.inside != nil {
		what = words.Say("a part of %s", what)
		name, isAddress := strings.CutPrefix(a.expression(r.inside), "&")
		if strings.HasPrefix(name, "%") { // the object has no name, but the field has
			name = name[strings.LastIndexAny(name, ".>")+1:]
		}
		if isAddress && !strings.Contains(name, "%") {
			what = words.Say("`%s`, %s", name, what)
		}
	}
	addText(&row.Storage, "%s", what)
	return Direct
}

// sourceName returns a value's expression if that is all in the source's terms, and otherwise "".
func (a *Analysis) sourceName(v ir.Value) string {
	if name := a.expression(v); !strings.Contains(name, "%") {
		return name
	}
	return ""
}

// expression returns what the debug information makes of a value, or "".
func (a *Analysis) expression(v ir.Value) string {
	if local, ok := v.(ir.Local); ok && local.Func().Meta.Get("dbg") != nil {
		if candidates := a.types.TypesOf(local); len(candidates) == 1 {
			return candidates[0].Name
		}
	}
	return ""
}

// describe names a value as the source does, if that is known, and otherwise as IR does.
func (a *Analysis) describe(v ir.Value) words.Text {
	if name := a.sourceName(v); name != "" {
		return words.Say("`%s`", name)
	}
	return words.Say("%s", v)
}

package commands

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/analysis/passing"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
)

func originCommand() *command {
	return &command{
		name: "origin", group: groupLook, usage: "[@f | %p | CALL]", maxArgs: many,
		flags: []flag{
			{name: "callee", value: "@f", help: "only the calls of this function"},
			{name: "brief", help: "one line for each pointer, without the instructions behind it"},
			jsonFlag,
		},
		complete: completeValues,
		summary:  "tell for each pointer passed to a call whether it is to the storage itself or to a temporary copy",
		help: "The verdict is `direct`, `temporary` or `either`. For a temporary it says whether that is written back, " +
			"and warns if the pointer can outlive it. `origin @f` takes the calls in a function or, if that passes no pointers, " +
			"the calls of it. `origin %p` takes one pointer, and `origin call @g` one call.",
		example: "origin %slot",
		run:     showOrigin,
	}
}

func showOrigin(c *call) error {
	rows, err := c.originRows(passing.New(c.module(), c.sourceTypes()))
	if err != nil {
		return err
	}
	data := make([]originRow, len(rows))
	for i, row := range rows {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		data[i] = newOriginRow(row)
	}
	switch {
	case c.has("json"):
		return report(c, data, nil)
	case len(rows) == 0:
		c.show(view.Textf(view.Note, "no call is given a pointer"))
	case c.has("brief"):
		c.show(originTable(data))
	default:
		var all view.Group
		for _, row := range data {
			all = append(all, row.view())
		}
		c.show(all)
	}
	return nil
}

func (c *call) originRows(a *passing.Analysis) ([]passing.Row, error) {
	var rows []passing.Row
	var callee ir.Value
	if word, ok := c.flag("callee"); ok {
		var err error
		callee, err = c.global(word)
		if err != nil {
			return nil, err
		}
	}
	// add takes the calls in some functions that pass a test.
	add := func(funcs []*ir.Func, test func(*ir.Instr) bool) {
		for _, f := range funcs {
			for in := range f.Instrs() {
				if in.IsCall() && test(in) && (callee == nil || in.Operand(0) == callee) && c.ctx.Err() == nil {
					rows = append(rows, a.Call(in)...)
				}
			}
		}
	}
	all := slices.Collect(c.module().Definitions())
	always := func(*ir.Instr) bool { return true }
	if len(c.args) == 0 {
		add(all, always)
		return rows, c.ctx.Err()
	}
	thing, err := c.thing(c.args, nil)
	if err != nil {
		return nil, err
	}
	switch v := thing.(type) {
	case *ir.Func:
		add([]*ir.Func{v}, always)
		if rows == nil {
			add(all, func(in *ir.Instr) bool { return in.Callee() == v })
		}
	case *ir.Global:
		add(all, always)
		rows = slices.DeleteFunc(rows, func(r passing.Row) bool {
			return !slices.ContainsFunc(r.Chain, func(s passing.Step) bool { return s.At == v })
		})
	case ir.Local:
		in, _ := v.(*ir.Instr)
		if isCall := in != nil && in.IsCall(); isCall && (!v.Type().IsPtr() || c.args[0].text == in.Op.String()) {
			return a.Call(in), nil
		} else if !v.Type().IsPtr() {
			return nil, joinArgs(c.args).errorf("%s is neither a pointer nor a call", joinArgs(c.args).text)
		}
		return a.Pointer(v), nil
	}
	return rows, c.ctx.Err()
}

type originRow struct {
	Function     string            `json:"function"`
	Callee       string            `json:"callee"`
	SourceCallee string            `json:"source_callee,omitempty"`
	Argument     *int              `json:"argument,omitempty"`
	Pointer      string            `json:"pointer"`
	File         string            `json:"file,omitempty"`
	Line         int               `json:"line,omitempty"`
	Verdict      passing.Verdict   `json:"verdict"`
	Storage      []string          `json:"storage"`
	WrittenBack  *bool             `json:"written_back,omitempty"`
	WriteBack    passing.WriteBack `json:"write_back,omitempty"`
	Chain        []originStep      `json:"chain"`
	Warnings     []string          `json:"warnings,omitempty"`

	caller, subject string
}

type originStep struct {
	stepRow
	Function string `json:"function,omitempty"`
	Line     int    `json:"line,omitempty"`
}

func newOriginRow(r passing.Row) originRow {
	row := originRow{
		Pointer: asm.Operand(r.Pointer), Verdict: r.Verdict, Storage: r.Storage, WriteBack: r.WriteBack,
		Warnings: r.Warnings, Chain: []originStep{},
	}
	at := ir.Local(r.Call)
	row.subject = row.Pointer
	if r.Call == nil {
		at = r.Pointer.(ir.Local)
	} else {
		row.Argument, row.Callee = &r.Argument, asm.Operand(r.Call.Operand(0))
		called := row.Callee
		if f := r.Call.Callee(); f != nil {
			row.Callee = f.Name()
			if strings.HasPrefix(f.Name(), "_Z") {
				row.SourceCallee = ditype.SourceName(f.Name())
				called = row.SourceCallee
			}
		}
		row.subject = fmt.Sprintf("%s, argument %d of %s,", row.Pointer, r.Argument, called)
	}
	row.Function, row.caller = at.Func().Name(), ir.Ref(at.Func())
	if in, ok := at.(*ir.Instr); ok {
		line := in.Loc.SourceLine()
		row.File, row.Line = line.File, line.Line
	}
	if isWritten := r.WriteBack != passing.Never; r.WriteBack != "" && r.WriteBack != passing.Unknown {
		row.WrittenBack = &isWritten
	}
	for _, s := range r.Chain {
		step := originStep{stepRow: stepRow{codeOf(s.At), s.Says.String()}}
		if local, ok := s.At.(ir.Local); ok {
			step.Function = local.Func().Name()
		}
		if in, ok := s.At.(*ir.Instr); ok {
			step.Line = in.Loc.SourceLine().Line
		}
		row.Chain = append(row.Chain, step)
	}
	return row
}

func (r originRow) place() string {
	if r.Line == 0 {
		return r.caller
	}
	return sourcePlace(ditype.Place{File: r.File, Line: r.Line})
}

// verdict spells the verdict with what becomes of a temporary.
func (r originRow) verdict() string {
	fate := map[passing.WriteBack]string{passing.Never: "not written back", passing.Always: "written back", passing.Sometimes: "written back on some paths"}[r.WriteBack]
	switch {
	case fate == "":
		return string(r.Verdict)
	case r.Verdict == passing.Either:
		return "either; the copy is " + fate
	}
	return string(r.Verdict) + ", " + fate
}

func (r originRow) view() view.View {
	listing := view.Listing{Title: fmt.Sprintf("%s: %s is %s", r.place(), r.subject, r.verdict())}
	for i, storage := range r.Storage {
		lead := "it points to "
		if i > 0 {
			lead = "or to "
		}
		listing.Lines = append(listing.Lines, view.Line{Text: "  " + lead + storage, Source: true})
	}
	for _, step := range r.Chain {
		if step.Function != "" && step.Function != r.Function {
			step.Says = "in " + ditype.SourceName(step.Function) + ": " + step.Says
		}
		listing.Lines = append(listing.Lines, view.Line{Text: "    " + step.Code, Note: step.Says})
	}
	group := view.Group{listing}
	for _, warning := range r.Warnings {
		group = append(group, view.Textf(view.Warning, "  warning: %s", warning))
	}
	return group
}

func originTable(rows []originRow) view.View {
	table := view.Table{Header: []string{"place", "callee", "argument", "pointer", "verdict"}}
	var warnings view.Group
	for _, r := range rows {
		argument := ""
		if r.Argument != nil {
			argument = fmt.Sprint(*r.Argument)
		}
		table.Rows = append(table.Rows, []string{r.place(), ditype.SourceName(r.Callee), argument, view.Shorten(r.Pointer, 40), r.verdict()})
		for _, warning := range r.Warnings {
			warnings = append(warnings, view.Textf(view.Warning, "%s: warning: %s", r.place(), warning))
		}
	}
	return view.Group{table, warnings}
}

package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/engine"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

func traceCommand() *command {
	return &command{
		name: "trace", group: groupRun, usage: "[@f(ARGUMENTS)] [LOOP] [VALUE...]", maxArgs: many, complete: completeAny(completeValues, completeBlocks),
		flags:   runFlags(flag{name: "limit", value: "N", help: "stop after N rows, not 50"}, jsonFlag),
		summary: "run, and tabulate values for each trip round a loop",
		help: "It makes a run of its own, whose output is not shown: of the call given, or else of the latest. The loop is the one named, or that of the " +
			"first SSA value named, or the first that the run enters. A value is an expression without blanks, as for `print`. " +
			"One that the loop defines is shown as the trip computes it, and any other as the trip begins. " +
			"With none named, they are the loop's phis, the variables that it changes, and its other values.",
		example: "trace @work(2, 5, 4) %i %sum @total\n;= 4 3 78 39",
		run:     traceLoop,
	}
}

type tripReport struct {
	Visit  int      `json:"visit"`
	Trip   int      `json:"trip"`
	Values []string `json:"values"`
}

type traceReport struct {
	Function string       `json:"function"`
	Loop     string       `json:"loop"`
	Columns  []string     `json:"columns"`
	Rows     []tripReport `json:"rows"`
	Cut      bool         `json:"cut"`
}

// defaultTrips is how many rows `trace` has without --limit.
const defaultTrips = 50

// maxTrips is how many rows it can have, whatever --limit says.
const maxTrips = 100_000

func traceLoop(c *call) error {
	what, rest, err := c.tracedCall()
	if err != nil {
		return err
	}
	loop, columns, err := c.tracedValues(what.Func, rest)
	if err != nil {
		return err
	}
	options, err := c.runOptions()
	if err != nil {
		return err
	}
	options.Stdout, options.Stderr = nil, nil
	limit := defaultTrips
	if a, ok := c.flag("limit"); ok {
		limit, err = a.count()
		if err != nil {
			return err
		}
	}
	t, err := debug.TraceLoop(c.ctx, c.module(), what, options, loop, columns, min(limit, maxTrips))
	if err != nil {
		return err
	}
	var failure error
	if t.Ending != nil && t.Ending.Fault != nil {
		failure = c.runFailure(t.Ending.Fault)
	}
	switch {
	case len(t.Rows) > 0:
		return cmp.Or(c.showTrace(t), failure)
	case failure == nil && loop != nil:
		return c.name().errorf("the run never enters loop %s", blockName(loop.Header))
	}
	return cmp.Or(failure, error(c.name().errorf("the run enters no loop")))
}

// tracedCall takes the call from the front of the words. With none there it is that of the latest run.
func (c *call) tracedCall() (what engine.Call, rest []arg, err error) {
	if len(c.args) > 0 && c.args[0].text[0] == '@' {
		if _, isVariable := c.module().Lookup(c.args[0].text[1:]).(*ir.Global); strings.HasSuffix(c.args[0].text, ")") || isGlobalName(c.args[0].text) && !isVariable {
			what, err = c.callOf(c.args[:1])
			return what, c.args[1:], err
		}
	}
	if latest, ok := c.session.LatestCall(); ok {
		return latest, c.args, nil
	}
	what, err = c.callOf(nil)
	return what, c.args, err
}

// tracedValues sorts the words into a loop, which may stay nil, and expressions. Names are looked for first in f.
func (c *call) tracedValues(f *ir.Func, args []arg) (loop *analysis.Loop, columns []*debug.Expression, err error) {
	find := func(a arg) ir.Local {
		if loop != nil {
			f = loop.Header.Func()
		}
		v, err := c.local(a, f)
		if err != nil && loop == nil {
			v, _ = c.local(a, nil) // then it is not a local's name
		}
		return v
	}
	for _, a := range args {
		a = a.slice(0, len(strings.TrimSuffix(a.text, ",")))
		if a.text == "" {
			continue
		}
		switch v := find(a).(type) {
		case *ir.Block:
			loop, err = c.loop(a, v.Func())
			if err != nil {
				return nil, nil, err
			}
			continue
		case *ir.Instr:
			if loop == nil {
				loop = analysis.NewCFG(v.Func()).Loops().Of(v.Block())
			}
		}
		e, err := debug.Parse(a.text, a.pos)
		if err != nil {
			return nil, nil, err
		}
		columns = append(columns, e)
	}
	return loop, columns, nil
}

func (c *call) showTrace(t *debug.Trace) error {
	header := t.Loop.Header
	data := traceReport{Function: header.Func().Name(), Loop: blockName(header), Columns: []string{}, Cut: t.Cut}
	for _, e := range t.Columns {
		data.Columns = append(data.Columns, e.Text)
	}
	first := 1 // the column of visits is left out if there was only one
	if slices.ContainsFunc(t.Rows, func(r debug.Trip) bool { return r.Visit > 1 }) {
		first = 0
	}
	table := view.Table{Title: fmt.Sprintf("loop %s in %s", data.Loop, ir.Ref(header.Func())), Header: append([]string{"visit", "trip"}, data.Columns...)[first:]}
	for _, r := range t.Rows {
		row := []string{fmt.Sprint(r.Visit), fmt.Sprint(r.Number)}
		for _, v := range r.Values {
			row = append(row, cmp.Or(view.Shorten(v, maxOperandText), "-"))
		}
		data.Rows = append(data.Rows, tripReport{r.Visit, r.Number, r.Values})
		table.Rows = append(table.Rows, row[first:])
	}
	views := view.Group{table}
	if t.Cut && len(t.Rows) == maxTrips {
		views = append(views, view.Textf(view.Note, "stopped after %s, the most that a trace has", words.Count(len(t.Rows), "row")))
	} else if t.Cut {
		views = append(views, view.Textf(view.Note, "stopped after %s; --limit allows more", words.Count(len(t.Rows), "row")))
	}
	return report(c, data, views)
}

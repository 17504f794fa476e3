package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
)

// A Trace is a table of values, with a row for each time that a loop's header runs.
type Trace struct {
	Loop    *analysis.Loop // nil if the run met no loop
	Columns []*Expression
	Rows    []Trip
	Cut     bool // the run was stopped at the limit on rows
	Ending  *Ending
}

// A Trip is a row of a Trace. An SSA value of the loop is the last that the trip computed, and
// anything else is as it was when the trip began. What has no value is "".
type Trip struct {
	Visit, Number int // both from 1
	Values        []string
}

// maxDefaultColumns bounds the columns of a trace for which none are named.
const maxDefaultColumns = 10

type tracer struct {
	*Run
	*Trace
	limit   int
	visits  int
	rows    map[int]int       // by depth, the row of the trip in progress
	columns map[*ir.Instr]int // of the loop's own values
	isOwn   []bool            // by column: it has no value until the trip computes it
	unknown []error           // of the columns whose names mean nothing at the header
}

// TraceLoop runs from the start, and follows one loop for at most limit trips. If loop is nil it is
// the first that the run enters, and if there are no columns they are its values or variables.
func TraceLoop(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options, loop *analysis.Loop, columns []*Expression, limit int) (*Trace, error) {
	r := newRun(m, call, options)
	if err := r.restart(); err != nil {
		return nil, err
	}
	t := &tracer{Run: r, Trace: &Trace{Loop: loop, Columns: columns}, limit: limit, rows: map[int]int{}}
	r.advance(ctx, t.step)
	t.Trace.Ending = r.ending
	return t.Trace, cmp.Or(r.Close(), ctx.Err(), cmp.Or(t.unknown...))
}

// step is called before each instruction, and reports whether the table is full.
func (t *tracer) step() bool {
	a, depth := t.top(), t.machine.Depth()
	if column, ok := t.columns[a.previous]; ok {
		if row, open := t.rows[depth]; open {
			frame, _ := t.Frame(0)
			// Just after a definition has run, its registers are right even in a block that it does not dominate.
			if v, ok := frame.Frame.Value(a.previous); ok {
				t.Rows[row].Values[column] = v.Text()
			}
		}
	}
	b := a.current.Block()
	if a.from == nil || !a.previous.IsTerminator() {
		return false
	}
	if t.Loop == nil {
		if l := t.graph(b.Func()).Loops().Of(b); l != nil && l.Header == b {
			t.Loop = l
		}
	}
	if t.Loop == nil || t.Loop.Header != b {
		return false
	}
	t.Cut = len(t.Rows) == t.limit
	if !t.Cut {
		t.beginTrip(depth, t.Loop.Contains(a.from))
	}
	return t.Cut
}

func (t *tracer) beginTrip(depth int, again bool) {
	frame, _ := t.Frame(0)
	if t.columns == nil {
		t.chooseColumns(frame)
	}
	trip := Trip{Number: 1, Values: make([]string, len(t.Columns))}
	if row, ok := t.rows[depth]; ok && again {
		trip.Visit, trip.Number = t.Rows[row].Visit, t.Rows[row].Number+1
	} else {
		t.visits++
		trip.Visit = t.visits
	}
	for i, e := range t.Columns {
		d, err := e.Evaluate(frame)
		if _, isUnknown := errors.AsType[*UnknownName](err); isUnknown && len(t.Rows) == 0 {
			t.unknown = append(t.unknown, fmt.Errorf("cannot trace %s: %w", e.Text, err))
		}
		if err == nil && !t.isOwn[i] {
			trip.Values[i] = d.Text()
		}
	}
	t.rows[depth] = len(t.Rows)
	t.Rows = append(t.Rows, trip)
}

func (t *tracer) chooseColumns(frame Frame) {
	if len(t.Columns) == 0 {
		for _, name := range t.defaultColumns(frame) {
			if e, err := Parse(name, diag.Pos{}); err == nil && len(t.Columns) < maxDefaultColumns {
				t.Columns = append(t.Columns, e)
			}
		}
	}
	t.columns, t.isOwn = map[*ir.Instr]int{}, make([]bool, len(t.Columns))
	for i, e := range t.Columns {
		name, number := builder.DecodeName(e.Text)
		isSSA := e.root.left == nil && (e.Text[0] == '%' || e.Text[0] != '@' && frame.Func.Meta.Get("dbg") == nil)
		if in, ok := builder.Local(frame.Func, name, number).(*ir.Instr); ok && isSSA && t.Loop.Defines(in) {
			t.columns[in] = i
			t.isOwn[i] = in.Op != ir.OpPhi || in.Block() != t.Loop.Header
		}
	}
}

// defaultColumns names the header's phis, and the variables that the loop stores to. If there are
// phis, the loop's other values follow.
func (t *tracer) defaultColumns(frame Frame) (names []string) {
	add := func(name string) {
		if !slices.Contains(names, name) && len(names) < maxDefaultColumns {
			names = append(names, name)
		}
	}
	for phi := range t.Loop.Header.Phis() {
		add(ir.Ref(phi))
	}
	inSSAForm, variables := len(names) > 0, frame.Variables()
	for _, b := range t.Loop.Blocks() {
		for in := range b.Instrs() {
			if in.Op == ir.OpStore {
				if name := variableName(frame, variables, in.Address()); name != "" {
					add(name)
				}
			}
		}
	}
	for _, b := range t.Loop.OwnBlocks() {
		for in := range b.Instrs() {
			if in.Type() != ir.Void && (inSSAForm || len(names) == 0) {
				inSSAForm = true
				add(ir.Ref(in))
			}
		}
	}
	return names
}

// variableName returns an expression for what a global or an alloca holds, or "".
func variableName(frame Frame, variables []Variable, address ir.Value) string {
	if g, ok := address.(*ir.Global); ok {
		return ir.Ref(g)
	}
	alloca, ok := address.(*ir.Instr)
	at, exists := frame.Value(address)
	if !ok || !exists || alloca.Op != ir.OpAlloca {
		return ""
	}
	if i := slices.IndexFunc(variables, func(v Variable) bool { return v.address == at.Parts[0].Bits[0] }); i >= 0 {
		return variables[i].Name
	} else if len(alloca.DebugUses()) > 0 {
		return "" // it belongs to the loop's body, and does not last from trip to trip
	}
	return "*" + ir.Ref(alloca)
}

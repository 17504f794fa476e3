package commands

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/analysis/scev"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
)

func loopsCommand() *command {
	return &command{
		name: "loops", group: groupLook, usage: "[@f...]", maxArgs: many, flags: []flag{jsonFlag}, complete: completeFunctions,
		summary: "show the loops as a tree, with their counters and what is invariant",
		help: "With no argument it shows all functions or, in a large module, the one last worked on. Each loop is named by its header. " +
			"The trip count is how many times its body runs each time it is entered. " +
			"A derived induction variable is computed from others by adding, and by multiplying with invariants; a pointer's step is in bytes. " +
			"An invariant instruction is listed under the innermost loop that it is in; one that LICM must leave there is marked held, and `why` says what holds it.",
		example: "loops",
		run:     loops,
	}
}

// A loopRow is one loop. Rows come parents first, and are not nested, since nests can be very deep.
type loopRow struct {
	Function    string             `json:"function"`
	Header      string             `json:"header"`
	Parent      *string            `json:"parent"`
	Depth       int                `json:"depth"`
	Line        int                `json:"line,omitempty"`
	Preheader   *string            `json:"preheader"`
	Latches     []string           `json:"latches"`
	Exits       []string           `json:"exits"`
	SharedExits []string           `json:"shared_exits"`
	Blocks      []string           `json:"blocks"` // those that are in no child
	Size        int                `json:"size"`   // how many blocks it has, its children's included
	Inductions  []inductionRow     `json:"inductions"`
	Derived     []derivedRow       `json:"derived"`
	TripCount   *big.Int           `json:"trip_count"`
	MaxTrips    *big.Int           `json:"max_trip_count"`
	PartialTrip bool               `json:"partial_trip"` // what comes before the test runs once more
	Invariant   []passes.Invariant `json:"invariant"`
}

type inductionRow struct {
	Variable string `json:"variable"`
	InMemory bool   `json:"in_memory"`
	Start    string `json:"start,omitempty"`
	Step     string `json:"step"`
	While    string `json:"while,omitempty"`
}

// A derivedRow is a value that is computed from an induction variable, and changes as regularly.
type derivedRow struct {
	Variable string `json:"variable"`
	Basis    string `json:"basis"`
	Start    string `json:"start"`
	Step     string `json:"step"`             // for a pointer, in bytes
	Growth   string `json:"growth,omitempty"` // what each trip adds to the step
}

// mostForAllLoops is the most functions that a module may have for `loops` to show more than the current one.
const mostForAllLoops = 20

func loops(c *call) error {
	funcs, err := c.functions(c.args)
	if err != nil {
		return err
	}
	if all := slices.Collect(c.module().Definitions()); len(c.args) == 0 && len(all) <= mostForAllLoops {
		funcs = all
	}
	rows := []loopRow{}
	var trees view.Group
	for _, f := range funcs {
		forest := analysis.NewCFG(f).Loops()
		if len(forest.All)+len(forest.Irreducible) == 0 {
			continue
		}
		some, tree := c.describeLoops(f, forest)
		rows, trees = append(rows, some...), append(trees, tree)
		for _, e := range forest.Irreducible {
			trees = append(trees, view.Textf(view.Warning, "the cycle through %s -> %s can be entered at more than one block, so it is irreducible and not a loop",
				blockName(e.From), blockName(e.To)))
		}
	}
	switch {
	case trees == nil && len(funcs) == 1:
		trees = view.Group{view.Textf(view.Note, "%s has no loops", ir.Ref(funcs[0]))}
	case trees == nil:
		trees = view.Group{view.Textf(view.Note, "there are no loops")}
	}
	if len(rows) == 0 {
		return report(c, rows, trees)
	}
	return report(c, rows, view.Rich{View: view.Group{trees, loopTable(rows)}, Twin: trees})
}

func loopTable(rows []loopRow) view.Table {
	table := view.Table{Header: []string{"function", "loop", "depth", "preheader", "latches", "exits", "induction", "trips", "invariant"}}
	for _, row := range rows {
		preheader, variables := "-", []string{}
		if row.Preheader != nil {
			preheader = *row.Preheader
		}
		for _, iv := range row.Inductions {
			variables = append(variables, iv.Variable)
		}
		table.Rows = append(table.Rows, []string{
			row.Function, row.Header, strconv.Itoa(row.Depth), preheader, strings.Join(row.Latches, ", "), strings.Join(row.Exits, ", "),
			strings.Join(variables, ", "), cmp.Or(row.trips(), "-"), strconv.Itoa(len(row.Invariant)),
		})
	}
	return table
}

// trips words the trip count, or returns "" if nothing is known of it.
func (row *loopRow) trips() string {
	if row.MaxTrips == nil {
		return ""
	}
	text := row.MaxTrips.String()
	if row.TripCount == nil {
		text = "at most " + text
	}
	if row.PartialTrip {
		text += ", and part of another"
	}
	return text
}

func (c *call) describeLoops(f *ir.Func, forest *analysis.Forest) ([]loopRow, view.Tree) {
	// Counters and invariants are looked for only in finished code.
	invariants, unfinished := passes.Invariants(c.journal(), f, forest.All)
	nodes := map[*analysis.Loop]view.TreeNode{}
	rows := map[*analysis.Loop]loopRow{}
	for i, l := range forest.All {
		row := newLoopRow(l)
		if unfinished == nil {
			row.count(l)
			row.derive(l)
			row.Invariant = append(row.Invariant, invariants[i]...)
		}
		row.Size = len(row.Blocks)
		var children []view.TreeNode
		for _, child := range l.Children {
			row.Size = row.Size + rows[child].Size
			children = append(children, nodes[child])
		}
		node := row.node()
		node.Children = children
		nodes[l], rows[l] = node, row
	}
	tree := view.Tree{Title: "loops of " + ir.Ref(f)}
	if unfinished != nil {
		tree.Title += " (it does not verify yet, so counters and invariants are left out)"
	}
	for _, l := range forest.Roots {
		tree.Roots = append(tree.Roots, nodes[l])
	}
	var ordered []loopRow
	todo := slices.Clone(forest.Roots)
	for slices.Reverse(todo); len(todo) > 0; {
		l := todo[len(todo)-1]
		ordered, todo = append(ordered, rows[l]), todo[:len(todo)-1]
		for _, child := range slices.Backward(l.Children) {
			todo = append(todo, child)
		}
	}
	return ordered, tree
}

func newLoopRow(l *analysis.Loop) loopRow {
	exits := l.Exits()
	row := loopRow{
		Function: ir.Ref(l.Header.Func()), Header: blockName(l.Header), Depth: l.Depth, Line: loopLine(l),
		Latches: blockNames(l.Latches), Exits: blockNames(exits), Blocks: blockNames(l.OwnBlocks()),
		SharedExits: blockNames(slices.DeleteFunc(exits, func(b *ir.Block) bool { return l.SharedWith(b) == nil })),
		Inductions:  []inductionRow{}, Derived: []derivedRow{}, Invariant: []passes.Invariant{},
	}
	if l.Parent != nil {
		row.Parent = new(blockName(l.Parent.Header))
	}
	if b := l.Preheader(); b != nil {
		row.Preheader = new(blockName(b))
	}
	return row
}

// loopLine returns the line of the source where a loop starts, or 0.
func loopLine(l *analysis.Loop) int {
	for _, n := range l.Latches[0].Terminator().Meta.Get("llvm.loop").Children() {
		if n.Is("DILocation") {
			return n.SourceLine().Line
		}
	}
	return 0
}

func (row *loopRow) count(l *analysis.Loop) {
	tests := map[*ir.Instr]string{}
	for _, e := range slices.Backward(l.CountedExits()) {
		bound := e.Bound
		if load, ok := bound.(*ir.Instr); ok && l.Defines(load) && load.Op == ir.OpLoad { // of a variable that the loop leaves alone
			bound = load.Address()
		}
		tests[e.Var] = fmt.Sprint(ir.Ref(e.Tested()), " ", e.Pred, " ", asm.Operand(bound))
	}
	for _, iv := range l.Inductions() {
		each := inductionRow{Variable: ir.Ref(iv.Var), InMemory: iv.Var.Op == ir.OpAlloca, Step: asm.Operand(iv.Step), While: tests[iv.Var]}
		if iv.Start != nil {
			each.Start = asm.Operand(iv.Start)
		}
		if iv.Down {
			each.Step = strings.TrimPrefix("-"+each.Step, "--")
		}
		row.Inductions = append(row.Inductions, each)
	}
	trips := l.TripCount()
	row.MaxTrips, row.PartialTrip = trips.Count, trips.Partial
	if trips.Exact {
		row.TripCount = trips.Count
	}
}

// derive lists the recurrences that are neither basic induction variables nor their next values.
func (row *loopRow) derive(l *analysis.Loop) {
	isBasic := map[ir.Value]bool{}
	for _, iv := range l.Inductions() {
		isBasic[iv.Var] = true
		if iv.Var.Op == ir.OpPhi {
			isBasic[iv.Var.IncomingFrom(l.Latches[0])] = true
		}
	}
	evolution := scev.New(l)
	for _, in := range evolution.Variables() {
		if isBasic[in] {
			continue
		}
		r := evolution.Of(in)
		each := derivedRow{Variable: ir.Ref(in), Basis: ir.Ref(r.Basis), Start: r.FormatStart(), Step: r.Step.Format(r.Type)}
		if !r.IsAffine() {
			each.Growth = r.Growth.Format(r.Type)
		}
		row.Derived = append(row.Derived, each)
	}
}

func (d derivedRow) String() string {
	text := fmt.Sprintf("%s from %s by %s", d.Variable, d.Start, d.Step)
	if d.Growth != "" {
		text += ", a step that grows by " + d.Growth
	}
	return text
}

func (row *loopRow) node() view.TreeNode {
	node := view.TreeNode{Label: "loop " + row.Header, Note: fmt.Sprintf("depth %d, %s", row.Depth, words.Count(row.Size, "block"))}
	if row.Line > 0 {
		node.Note += fmt.Sprint(", line ", row.Line)
	}
	detail := func(label string, items ...string) {
		if len(items) > 0 {
			node.Details = append(node.Details, label+": "+strings.Join(items, ", "))
		}
	}
	detail("header", row.Header)
	if row.Preheader != nil {
		detail("preheader", *row.Preheader)
	} else {
		detail("preheader", "none (loop-simplify makes one)")
	}
	detail("latches", row.Latches...)
	detail("exits", row.Exits...)
	if len(row.Exits) == 0 {
		detail("exits", "none")
	}
	detail("shared exits", row.SharedExits...)
	for _, iv := range row.Inductions {
		detail("induction variable", iv.String())
	}
	for _, d := range row.Derived {
		detail("derived from "+d.Basis, d.String())
	}
	if trips := row.trips(); trips != "" {
		detail("trip count", trips)
	}
	var invariant []string
	for _, each := range row.Invariant {
		if !each.Movable {
			each.Value += " (held)"
		}
		invariant = append(invariant, each.Value)
	}
	detail("invariant", invariant...)
	return node
}

func (iv inductionRow) String() string {
	text := iv.Variable
	if iv.InMemory {
		text += " (in memory)"
	}
	if iv.Start != "" {
		text += " from " + iv.Start
	}
	text += " by " + iv.Step
	if iv.While != "" {
		text += " while " + iv.While
	}
	return text
}

package commands

import (
	"cmp"
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
	"irlab/internal/view"
)

func profileCommand() *command {
	return &command{
		name: "profile", group: groupRun, usage: "[@f(ARGUMENTS)]", maxArgs: many, complete: completeFunctions,
		flags:   runFlags(flag{name: "all", help: "list every row, not only the busiest"}, jsonFlag),
		summary: "run, and count the instructions, loads and stores that were executed",
		help: "The counts are exact, and are given by function, loop and block. A loop's include those of the loops inside it, " +
			"but not those of the functions that it calls. Phis count as instructions, and debug records do not. " +
			"A run that is stopped still shows its counts so far. Afterwards `cfg --heat` draws them.",
		example: "profile @work(2, 5, 4)\n;= executed 51 instructions, 12 loads, 4 stores",
		run:     profile,
	}
}

type profileCounts struct {
	Instructions uint64 `json:"instructions"`
	Loads        uint64 `json:"loads"`
	Stores       uint64 `json:"stores"`
}

func (n *profileCounts) add(more profileCounts) {
	n.Instructions = n.Instructions + more.Instructions
	n.Loads = n.Loads + more.Loads
	n.Stores = n.Stores + more.Stores
}

// A profileRow is about a function, or a loop or block of it. Entries counts calls of a function,
// and arrivals at a block or at a loop's header.
type profileRow struct {
	Function string `json:"function"`
	Block    string `json:"block,omitempty"`
	Entries  uint64 `json:"entries"`
	profileCounts

	label string
}

type profileReport struct {
	Result    string        `json:"result"`
	Output    string        `json:"output"`
	Total     profileCounts `json:"total"`
	Functions []profileRow  `json:"functions"`
	Loops     []profileRow  `json:"loops"`
	Blocks    []profileRow  `json:"blocks"`
}

func profile(c *call) error {
	what, err := c.callOf(c.args)
	if err != nil {
		return err
	}
	options, err := c.runOptions()
	if err != nil {
		return err
	}
	program, err := checked.New(c.module(), checked.Options{Profile: true})
	if err != nil {
		return err
	}
	output := c.keepOutput(&options)
	machine := program.NewMachine(options)
	result, failure := machine.Run(c.ctx, what)
	failure = cmp.Or(c.runFailure(failure), machine.Close())
	counts := machine.Profile()
	data := summarise(c.module(), counts)
	if len(data.Blocks) == 0 && failure != nil {
		return failure
	}
	c.session.KeepProfile(counts)
	data.Output = output.String()
	return cmp.Or(report(c, data.ended(result, failure), data.view(c.has("all"))), failure)
}

func (r *profileReport) ended(result *engine.Result, failure error) *profileReport {
	if failure == nil {
		r.Result = result.String()
	}
	return r
}

func summarise(m *ir.Module, p *checked.Profile) *profileReport {
	r := &profileReport{Functions: []profileRow{}, Loops: []profileRow{}, Blocks: []profileRow{}}
	for f := range m.Definitions() {
		if p.Entries(f.Entry()) > 0 {
			r.addFunction(f, p)
		}
	}
	for _, rows := range [][]profileRow{r.Functions, r.Loops, r.Blocks} {
		slices.SortStableFunc(rows, func(a, b profileRow) int { return cmp.Compare(b.Instructions, a.Instructions) })
	}
	return r
}

func (r *profileReport) addFunction(f *ir.Func, p *checked.Profile) {
	rowOf := func(b *ir.Block, n profileCounts) profileRow {
		return profileRow{f.Name(), blockName(b), p.Entries(b), n, ir.Ref(f) + ":" + blockName(b)}
	}
	forest := analysis.NewCFG(f).Loops()
	inLoop := map[*analysis.Loop]profileCounts{} // the nil loop is the whole function
	credit := func(l *analysis.Loop, n profileCounts) {
		n.add(inLoop[l])
		inLoop[l] = n
	}
	for _, b := range f.Blocks() {
		if p.Entries(b) == 0 {
			continue
		}
		var n profileCounts
		for in, times := range p.Counts(b) {
			n.Instructions += times
			switch in.Op {
			case ir.OpLoad:
				n.Loads += times
			case ir.OpStore:
				n.Stores += times
			}
		}
		r.Blocks = append(r.Blocks, rowOf(b, n))
		credit(forest.Of(b), n)
	}
	for _, l := range forest.All {
		credit(l.Parent, inLoop[l])
		if p.Entries(l.Header) > 0 {
			r.Loops = append(r.Loops, rowOf(l.Header, inLoop[l]))
		}
	}
	r.Functions = append(r.Functions, profileRow{f.Name(), "", p.Entries(f.Entry()), inLoop[nil], ir.Ref(f)})
	r.Total.add(inLoop[nil])
}

// busiest is how many rows of each table are shown without --all.
const busiest = 10

func (r *profileReport) view(all bool) view.View {
	var views view.Group
	if r.Result != "" {
		views = append(views, view.Code(r.Result))
	}
	views = append(views, view.Textf(view.Plain, "executed %d instructions, %d loads, %d stores", r.Total.Instructions, r.Total.Loads, r.Total.Stores))
	for _, part := range []struct {
		kind, entries string
		rows          []profileRow
	}{{"function", "calls", r.Functions}, {"loop", "header runs", r.Loops}, {"block", "runs", r.Blocks}} {
		table := view.Table{Header: []string{part.kind, part.entries, "instructions", "loads", "stores", "share"}}
		for i, row := range part.rows {
			if i == busiest && !all {
				table.Rows = append(table.Rows, []string{fmt.Sprintf("and %d more", len(part.rows)-i)})
				break
			}
			table.Rows = append(table.Rows, []string{
				row.label, fmt.Sprint(row.Entries), fmt.Sprint(row.Instructions), fmt.Sprint(row.Loads), fmt.Sprint(row.Stores),
				fmt.Sprintf("%.1f%%", 100*float64(row.Instructions)/float64(max(r.Total.Instructions, 1))),
			})
		}
		if len(table.Rows) > 0 {
			views = append(views, view.Raw{Text: "\n"}, table)
		}
	}
	chart := view.Chart{Title: "executed, by block", Series: []view.Series{{Name: "instructions"}, {Name: "loads"}, {Name: "stores"}}}
	for _, row := range r.Blocks[:min(len(r.Blocks), busiest)] {
		chart.Categories = append(chart.Categories, row.label)
		for i, n := range []uint64{row.Instructions, row.Loads, row.Stores} {
			chart.Series[i].Values = append(chart.Series[i].Values, float64(n))
		}
	}
	return append(views, view.Picture{Figure: chart})
}

// blockCounts returns how often each block of f ran in the latest profile, by the block's index.
// It reports false if the module has changed since, or there has been none.
func (l *Lab) blockCounts(f *ir.Func) ([]uint64, bool) {
	p := l.session.Profile()
	if p == nil {
		return nil, false
	}
	counts := make([]uint64, len(f.Blocks()))
	for i, b := range f.Blocks() {
		counts[i] = p.Entries(b)
	}
	return counts, true
}

package commands

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/srcname"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

func functionsCommand() *command {
	return &command{
		name: "functions", group: groupLook, usage: "[TEXT]", maxArgs: many,
		flags: []flag{
			{name: "sort", value: "KEY", help: "order by size, blocks, loops or name, and not as in the module"},
			allFlag, jsonFlag,
		},
		summary: "list the functions with their sizes",
		help: "TEXT keeps those whose symbol, source name or file has it, in any letter case; a * in it stands for anything. " +
			"A size is in instructions, without debug records.",
		example: "functions\nfunctions work --sort size",
		run:     listFunctions,
	}
}

type functionRow struct {
	Function     string `json:"function"`
	SourceName   string `json:"source_name,omitempty"`
	Instructions int    `json:"instructions"`
	Blocks       int    `json:"blocks"`
	Loops        int    `json:"loops"`
	Place        string `json:"place,omitempty"`

	label string
}

// functionOrders put the largest first.
var functionOrders = map[string]func(a, b functionRow) int{
	"size":   func(a, b functionRow) int { return b.Instructions - a.Instructions },
	"blocks": func(a, b functionRow) int { return b.Blocks - a.Blocks },
	"loops":  func(a, b functionRow) int { return b.Loops - a.Loops },
	"name": func(a, b functionRow) int {
		return cmp.Compare(strings.Trim(a.label, `@"`), strings.Trim(b.label, `@"`))
	},
}

func listFunctions(c *call) error {
	wanted := ""
	if len(c.args) > 0 {
		wanted = strings.TrimPrefix(joinArgs(c.args).value(), "@")
	}
	pattern, err := regexp.Compile("(?i)" + strings.ReplaceAll(regexp.QuoteMeta(wanted), `\*`, ".*"))
	if err != nil {
		return joinArgs(c.args).locate(err)
	}
	labels := srcname.LabelsOf(c.module())
	rows := []functionRow{}
	total := 0
	for f := range c.module().Definitions() {
		row := functionRow{Function: ir.Ref(f), SourceName: srcname.Of(f), label: labels.For(f.Name())}
		row.Place = linePlace(f.Meta.Get("dbg").SourceLine())
		if !slices.ContainsFunc([]string{f.Name(), row.SourceName, row.Place}, pattern.MatchString) {
			continue
		}
		for _, b := range f.Blocks() {
			row.Instructions += len(realInstrs(b))
		}
		row.Blocks = len(f.Blocks())
		row.Loops = len(analysis.NewCFG(f).Loops().All)
		rows = append(rows, row)
		total += row.Instructions
	}
	if key, ok := c.flag("sort"); ok {
		order := functionOrders[key.text]
		if order == nil {
			return key.errorf("functions cannot be sorted by %s", key.text).
				WithHint("the keys are %s", strings.Join(slices.Sorted(maps.Keys(functionOrders)), ", "))
		}
		slices.SortStableFunc(rows, order)
	}
	summary := view.Textf(view.Note, "%s, %s", words.Count(len(rows), "function"), words.Count(total, "instruction"))
	return report(c, rows, view.Group{c.cutTable(functionTable(rows)), summary})
}

func functionTable(rows []functionRow) view.Table {
	if len(rows) == 0 {
		return view.Table{}
	}
	// The name comes last, since it may be very long.
	table := view.Table{Header: []string{"size", "blocks", "loops", "place", "function"}}
	for _, row := range rows {
		table.Rows = append(table.Rows, []string{strconv.Itoa(row.Instructions), strconv.Itoa(row.Blocks), strconv.Itoa(row.Loops), row.Place, row.label})
	}
	if !slices.ContainsFunc(rows, func(row functionRow) bool { return row.Place != "" }) {
		const place = 3
		table.Header = slices.Delete(table.Header, place, place+1)
		for i, cells := range table.Rows {
			table.Rows[i] = slices.Delete(cells, place, place+1)
		}
	}
	return table
}

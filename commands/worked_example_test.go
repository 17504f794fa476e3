package commands

import (
	"strconv"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/view"
)

// This is the worked example of docs/extending.md.

func countCommand() *command {
	return &command{
		name: "count", group: groupLook, usage: "[@f...]", maxArgs: many,
		flags: []flag{jsonFlag}, complete: completeFunctions,
		summary: "count the blocks of each function",
		help:    "With no function named, it is the current one, or else all.",
		example: "count @work",
		run:     countBlocks,
	}
}

type blockCount struct {
	Function string `json:"function"`
	Blocks   int    `json:"blocks"`
}

func countBlocks(c *call) error {
	funcs, err := c.functions(c.args)
	if err != nil {
		return err
	}
	var rows []blockCount
	table := view.Table{Header: []string{"function", "blocks"}}
	for _, f := range funcs {
		rows = append(rows, blockCount{f.Name(), len(f.Blocks())})
		table.Rows = append(table.Rows, []string{ir.Ref(f), strconv.Itoa(len(f.Blocks()))})
	}
	return report(c, rows, table)
}

func TestWorkedExample(t *testing.T) {
	byName()["count"] = countCommand()
	defer delete(byName(), "count")
	play(t, newTestLab(t, "testdata"), "count", "open example.ll\ncount\n;= @work 3\n;= @main 1\ncount --json @main\n;= \"blocks\": 1")
}

package commands

import (
	"fmt"
	"math"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/debug"
	"irlab/internal/view"
)

func memoryCommand() *command {
	return &command{
		name: "memory", group: groupRun, usage: "[EXPRESSION]", maxArgs: many, complete: completeDebugNames,
		flags: []flag{
			{name: "leaks", help: "list the heap blocks that have not been freed, by where they were allocated"},
			{name: "all", help: "list every object, however many there are"}, frameFlag, jsonFlag,
		},
		summary: "show the globals, stack and heap of the debug run, or as the latest run left them",
		help: "Objects are decoded by their source types if there is debug information, and otherwise by their IR types. Uninitialised parts " +
			"and dangling pointers are marked. With a pointer, it shows only what that leads to; a heap block's name, such as `heap#3`, is one. A notebook draws boxes and arrows, as `save x.svg` does.",
		example: "debug\nnext 3\nmemory\nmemory %slot",
		run:     showMemory,
	}
}

type cellReport struct {
	Path     string `json:"path"`
	Value    string `json:"value"`
	Dangling bool   `json:"dangling,omitempty"`
}

type objectReport struct {
	Region   string       `json:"region"`
	Name     string       `json:"name"`
	Variable string       `json:"variable,omitempty"`
	Type     string       `json:"type"`
	Size     uint64       `json:"size"`
	Value    string       `json:"value"`
	Cells    []cellReport `json:"cells"`
}

// maxObjects is how many globals, stack objects and heap blocks `memory` shows, of each, without --all.
const maxObjects = 30

func showMemory(c *call) error {
	run, err := c.debugRun(true)
	if err != nil {
		return err
	}
	if c.has("leaks") {
		return c.showLeaks(run)
	}
	blocks, omitted, err := c.chosenBlocks(run)
	if err != nil {
		return err
	}
	data := []objectReport{}
	table := view.Table{Header: []string{"where", "object", "type", "value"}}
	for _, b := range blocks {
		r := objectReport{b.Region, b.Name, b.Label, b.Type, b.Size, b.Value, []cellReport{}}
		for _, cell := range b.Cells {
			r.Cells = append(r.Cells, cellReport{cell.Path, cell.Value, cell.Dangling})
		}
		data = append(data, r)
		table.Rows = append(table.Rows, []string{b.Region, strings.TrimSuffix(b.Name+" ("+b.Label+")", " ()"), b.Type, b.Value})
	}
	views := view.Group{view.Picture{Figure: debug.Picture(blocks), Twin: table}}
	if len(blocks) == 0 {
		views = view.Group{view.Textf(view.Note, "the run has no globals, and nothing on its stack or heap")}
	} else if omitted > 0 {
		views = append(views, view.Textf(view.Note, "and %d more; --all shows them", omitted))
	}
	return report(c, data, views)
}

func (c *call) chosenBlocks(run *debug.Run) (blocks []debug.Block, omitted int, err error) {
	limit := maxObjects
	if c.has("all") {
		limit = math.MaxInt
	}
	if len(c.args) == 0 {
		blocks, omitted = run.Memory(limit)
		return blocks, omitted, nil
	}
	f, err := c.chosenFrame(run)
	if err != nil {
		return nil, 0, err
	}
	d, err := evaluate(f, c.args)
	if err != nil {
		return nil, 0, err
	}
	blocks, omitted, err = run.Reachable(d, limit)
	if err != nil {
		return nil, 0, joinArgs(c.args).errorf("%v", err)
	}
	return blocks, omitted, nil
}

type leakReport struct {
	Type      string `json:"type"`
	Blocks    uint64 `json:"blocks"`
	Bytes     uint64 `json:"bytes"`
	Reachable bool   `json:"reachable"`
	Allocated string `json:"allocated"`
}

func (c *call) showLeaks(run *debug.Run) error {
	data := []leakReport{}
	table := view.Table{Header: []string{"state", "blocks", "bytes", "type", "allocated in"}}
	for _, l := range run.Leaks() {
		r := leakReport{l.Type, l.Blocks, l.Bytes, l.Reachable, "the call that was run"}
		state := "lost"
		if l.Site != nil && l.Site.Func() != nil {
			r.Allocated = engine.Frame{Func: l.Site.Func(), Instr: l.Site}.String()
		}
		if l.Reachable {
			state = "reachable"
		}
		data = append(data, r)
		table.Rows = append(table.Rows, []string{state, fmt.Sprint(r.Blocks), fmt.Sprint(r.Bytes), r.Type, r.Allocated})
	}
	if len(data) == 0 {
		return report(c, data, view.Textf(view.Good, "no heap block is left"))
	}
	return report(c, data, table)
}

package commands

import (
	"slices"
	"strings"
	"sync"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/srcname"
	"irlab/internal/view"
)

func cfgCommand() *command {
	return &command{
		name: "cfg", group: groupLook, usage: "[@f...]", maxArgs: many, complete: completeFunctions,
		flags:   []flag{{name: "heat", help: "show how often each block ran in the latest `profile`"}, dotFlag, jsonFlag},
		summary: "show a function's blocks and the edges between them",
		help:    "Loop headers, preheaders and back edges are marked. A notebook draws the graph, as `save x.svg` does. With no function named, it is the current one, or else all.",
		example: "cfg @work",
		run:     cfg,
	}
}

// titleOf heads a picture of a function: its symbol, and its name in the source if that differs.
func titleOf(f *ir.Func) string {
	if name := srcname.Of(f); name != "" {
		return ir.Ref(f) + "  ; " + name
	}
	return ir.Ref(f)
}

func blockNames(blocks []*ir.Block) []string {
	names := make([]string, len(blocks))
	for i, b := range blocks {
		names[i] = blockName(b)
	}
	return names
}

type cfgReport struct {
	Function string     `json:"function"`
	Blocks   []cfgBlock `json:"blocks"`
}

type cfgBlock struct {
	Name         string   `json:"name"`
	Predecessors []string `json:"predecessors"`
	Successors   []string `json:"successors"`
	Roles        []string `json:"roles"`
}

func cfg(c *call) error {
	funcs, err := c.functions(c.args)
	if err != nil {
		return err
	}
	hottest := sync.OnceValue(c.hottestBlock)
	var reports []cfgReport
	var views view.Group
	for _, f := range funcs {
		graph, data := flowGraph(f)
		if c.has("heat") {
			counts, ok := c.blockCounts(f)
			if !ok {
				return c.flags["heat"][0].errorf("there is no profile of the module as it is now").WithHint("`profile @f(ARGUMENTS)` makes one")
			}
			for i := range graph.Nodes {
				graph.Nodes[i].Heat = counts[i]
			}
			graph.Hottest = hottest()
			if counts[0] == 0 {
				graph.Title += ", which never ran"
			}
		}
		reports = append(reports, data)
		if c.has("dot") {
			views = append(views, graph.DOT())
		} else {
			views = append(views, graph)
		}
	}
	return report(c, reports, views)
}

// hottestBlock returns the greatest count of the latest profile, so that a colour means the same in every function.
func (c *call) hottestBlock() uint64 {
	most := uint64(1)
	for f := range c.module().Definitions() {
		counts, _ := c.blockCounts(f)
		most = slices.Max(append(counts, most))
	}
	return most
}

// flowGraph has a node for each block, at the block's index.
func flowGraph(f *ir.Func) (view.Graph, cfgReport) {
	flow := analysis.NewCFG(f)
	forest := flow.Loops()
	roles := blockRoles(flow)
	graph := view.Graph{Title: titleOf(f), Regions: loopRegions(forest.Roots)}
	data := cfgReport{Function: f.Name()}
	for i, b := range f.Blocks() {
		node := view.Node{Title: blockName(b), Role: strings.Join(roles[i], ", ")}
		for _, in := range realInstrs(b) {
			node.Lines = append(node.Lines, view.Line{Text: asm.Brief(in)})
		}
		succs := slices.Collect(b.Succs())
		for k, to := range succs {
			loop := forest.Of(to)
			back := loop != nil && loop.Header == to && loop.Contains(b)
			graph.Edges = append(graph.Edges, view.Edge{From: i, To: to.Index(), Label: edgeLabel(b.Last(), k), Back: back})
		}
		graph.Nodes = append(graph.Nodes, node)
		data.Blocks = append(data.Blocks, cfgBlock{blockName(b), blockNames(b.Preds()), blockNames(succs), append([]string{}, roles[i]...)})
	}
	return graph, data
}

func blockRoles(flow *analysis.CFG) [][]string {
	roles := make([][]string, len(flow.Func.Blocks()))
	add := func(b *ir.Block, role string) {
		if b != nil && !slices.Contains(roles[b.Index()], role) {
			roles[b.Index()] = append(roles[b.Index()], role)
		}
	}
	for _, loop := range flow.Loops().All {
		add(loop.Header, "header")
		add(loop.Preheader(), "preheader")
		for _, latch := range loop.Latches {
			add(latch, "latch")
		}
	}
	for _, b := range flow.Func.Blocks() {
		if !flow.Reachable(b) {
			add(b, "unreachable")
		}
		if b.Terminator() == nil {
			add(b, "no terminator")
		}
	}
	return roles
}

func loopRegions(loops []*analysis.Loop) []view.Region {
	var regions []view.Region
	for _, loop := range loops {
		region := view.Region{Label: "loop " + ir.Ref(loop.Header), Regions: loopRegions(loop.Children)}
		for _, b := range loop.OwnBlocks() {
			region.Nodes = append(region.Nodes, b.Index())
		}
		regions = append(regions, region)
	}
	return regions
}

// edgeLabel says when a terminator takes its edge number k.
func edgeLabel(in *ir.Instr, k int) string {
	switch {
	case in.IsCondBr():
		return []string{"true", "false"}[k]
	case in.Op == ir.OpInvoke:
		return []string{"", "unwind"}[k]
	case in.Op == ir.OpSwitch && k == 0:
		return "default"
	case in.Op == ir.OpSwitch:
		return asm.Operand(in.Operand(2 * k))
	}
	return ""
}

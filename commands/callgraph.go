package commands

import (
	"slices"
	"strings"

	"irlab/internal/analysis/callgraph"
	"irlab/internal/ir"
	"irlab/internal/ir/srcname"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

func callgraphCommand() *command {
	return &command{
		name: "callgraph", group: groupLook, usage: "[@f...]", maxArgs: many, complete: completeFunctions, flags: []flag{dotFlag, jsonFlag},
		summary: "show which functions call which",
		help: "It marks recursion, calls through pointers, and the functions whose address is taken, which such a call may reach. " +
			"Intrinsics are left out. With functions named, it has only those and what they may call.",
		example: "callgraph",
		run:     showCallGraph,
	}
}

type callerReport struct {
	Function     string       `json:"function"`
	Defined      bool         `json:"defined"`
	Calls        []callReport `json:"calls"`
	Indirect     int          `json:"indirect"`
	AddressTaken bool         `json:"address_taken"`
	Recursive    bool         `json:"recursive"`
}

type callReport struct {
	Function string `json:"function"`
	Sites    int    `json:"sites"`
}

func showCallGraph(c *call) error {
	nodes := callgraph.New(c.module())
	if len(c.args) > 0 || nodes == nil {
		roots, err := c.functions(c.args)
		if err != nil {
			return err
		}
		nodes = reachedFrom(roots, nodes)
	}
	var reports []callerReport
	for _, n := range nodes {
		r := callerReport{ir.Ref(n.Func)[1:], !n.Func.IsDeclaration(), []callReport{}, n.Indirect, n.AddressTaken, n.Recursive}
		for _, each := range n.Calls {
			r.Calls = append(r.Calls, callReport{ir.Ref(each.Callee)[1:], each.Sites})
		}
		reports = append(reports, r)
	}
	if c.has("dot") {
		return report(c, reports, callPicture(nodes).DOT())
	}
	return report(c, reports, callPicture(nodes))
}

// reachedFrom keeps the functions that the roots may lead to.
func reachedFrom(roots []*ir.Func, nodes []*callgraph.Node) []*callgraph.Node {
	byFunc := map[*ir.Func]*callgraph.Node{}
	var addressTaken []*ir.Func
	for _, n := range nodes {
		byFunc[n.Func] = n
		if n.AddressTaken {
			addressTaken = append(addressTaken, n.Func)
		}
	}
	reached := map[*callgraph.Node]bool{}
	for work := roots; len(work) > 0; work = work[1:] {
		n := byFunc[work[0]]
		if n == nil || reached[n] {
			continue
		}
		reached[n] = true
		for _, each := range n.Calls {
			work = append(work, each.Callee)
		}
		if n.Indirect > 0 {
			work = append(work, addressTaken...)
			addressTaken = nil
		}
	}
	return slices.DeleteFunc(nodes, func(n *callgraph.Node) bool { return !reached[n] })
}

// callPicture puts first the functions that nothing calls, since a graph is drawn down from its first node.
func callPicture(nodes []*callgraph.Node) view.Graph {
	called := map[*ir.Func]bool{}
	for _, n := range nodes {
		for _, each := range n.Calls {
			called[each.Callee] = called[each.Callee] || each.Callee != n.Func
		}
	}
	isRoot := func(n *callgraph.Node) bool { return !called[n.Func] && !n.AddressTaken && !n.Func.IsDeclaration() }
	others := slices.DeleteFunc(slices.Clone(nodes), isRoot)
	nodes = append(slices.DeleteFunc(slices.Clone(nodes), func(n *callgraph.Node) bool { return !isRoot(n) }), others...)

	graph := view.Graph{Title: "call graph"}
	place := map[*ir.Func]int{}
	for i, n := range nodes {
		place[n.Func] = i
		graph.Nodes = append(graph.Nodes, view.Node{Title: ir.Ref(n.Func), Role: callerRole(n)})
	}
	// One node stands for every call through a pointer.
	pointer := len(nodes)
	hasIndirect := slices.ContainsFunc(nodes, func(n *callgraph.Node) bool { return n.Indirect > 0 })
	if hasIndirect {
		graph.Nodes = append(graph.Nodes, view.Node{Title: "(a pointer)"})
	}
	connect := func(from, to, sites int) {
		edge := view.Edge{From: from, To: to}
		if sites > 1 {
			edge.Label = words.Count(sites, "call")
		}
		graph.Edges = append(graph.Edges, edge)
	}
	for i, n := range nodes {
		for _, each := range n.Calls {
			connect(i, place[each.Callee], each.Sites)
		}
		if n.Indirect > 0 {
			connect(i, pointer, n.Indirect)
		}
		if n.AddressTaken && hasIndirect {
			connect(pointer, i, 1)
		}
	}
	return graph
}

func callerRole(n *callgraph.Node) string {
	var roles []string
	if name := srcname.Of(n.Func); name != "" {
		roles = append(roles, name)
	}
	if n.Func.IsDeclaration() {
		roles = append(roles, "declared")
	}
	if n.Recursive {
		roles = append(roles, "recursive")
	}
	if n.AddressTaken {
		roles = append(roles, "address taken")
	}
	return strings.Join(roles, ", ")
}

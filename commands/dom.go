package commands

import (
	"cmp"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/view"
)

func domCommand() *command {
	return &command{
		name: "dom", group: groupLook, usage: "[@f...]", maxArgs: many, complete: completeFunctions,
		flags: []flag{
			{name: "post", help: "use post-dominance"}, {name: "frontier", help: "show each block's frontier, on the CFG"},
			{name: "control", help: "show which branches decide whether each block runs"}, dotFlag, jsonFlag,
		},
		summary: "show a function's dominator tree, frontiers or control dependence",
		help: "A block dominates those below it: every path from the entry to one of them goes through it. Its frontier is where its dominance ends, which is where phis are needed.\n\n" +
			"A block post-dominates another if every path from that one to the function's end goes through it. " +
			"It is control dependent on a branch that has one edge which is sure to lead to it, and another which may not.",
		example: "dom @work\ndom --post @work\ndom --control @work",
		run:     dom,
	}
}

// A dominance is a dominator tree or a post-dominator tree.
type dominance struct {
	flow     *analysis.CFG
	title    string
	roots    []*ir.Block
	idom     func(*ir.Block) *ir.Block
	children func(*ir.Block) []*ir.Block
	frontier func(*ir.Block) []*ir.Block
}

func dominators(flow *analysis.CFG) dominance {
	return dominance{flow, titleOf(flow.Func), []*ir.Block{flow.Func.Entry()}, flow.Idom, flow.Children, flow.Frontier}
}

func postDominators(flow *analysis.CFG) dominance {
	post := flow.PostDominators()
	return dominance{flow, "post-dominators of " + titleOf(flow.Func), post.Children(nil), post.Ipdom, post.Children, post.Controllers}
}

type domReport struct {
	Function    string     `json:"function"`
	Blocks      []domBlock `json:"blocks"`
	Unreachable []string   `json:"unreachable"`
}

type domBlock struct {
	Name     string   `json:"name"`
	Idom     string   `json:"idom"` // "" for a root
	Frontier []string `json:"frontier"`
}

func dom(c *call) error {
	funcs, err := c.functions(c.args)
	if err != nil {
		return err
	}
	if c.has("control") {
		return controlDependence(c, funcs)
	}
	var reports []domReport
	var views view.Group
	for _, f := range funcs {
		d := dominators(analysis.NewCFG(f))
		if c.has("post") {
			d = postDominators(d.flow)
		}
		data := d.report()
		reports = append(reports, data)
		switch {
		case c.has("frontier") && c.has("dot"):
			views = append(views, d.frontierGraph().DOT())
		case c.has("frontier"):
			views = append(views, view.Picture{Figure: d.frontierGraph(), Twin: d.frontierTable(data)})
		case c.has("dot"):
			views = append(views, d.tree().DOT())
		default:
			tree := d.tree()
			views = append(views, view.Picture{Figure: tree, Twin: tree})
		}
		if len(data.Unreachable) > 0 && !c.has("dot") {
			views = append(views, view.Textf(view.Note, "unreachable, and so not in the tree: %s", strings.Join(data.Unreachable, ", ")))
		}
	}
	return report(c, reports, views)
}

func (d dominance) report() domReport {
	data := domReport{Function: d.flow.Func.Name(), Unreachable: []string{}}
	for _, b := range d.flow.Func.Blocks() {
		if !d.flow.Reachable(b) {
			data.Unreachable = append(data.Unreachable, blockName(b))
			continue
		}
		row := domBlock{Name: blockName(b), Frontier: blockNames(d.frontier(b))}
		if idom := d.idom(b); idom != nil {
			row.Idom = blockName(idom)
		}
		data.Blocks = append(data.Blocks, row)
	}
	return data
}

func (d dominance) tree() view.Tree {
	var roots []view.TreeNode
	for _, b := range d.roots {
		roots = append(roots, d.node(b))
	}
	if len(roots) > 1 { // a function with several ends is given one, which post-dominates them all
		roots = []view.TreeNode{{Label: "(exit)", Children: roots}}
	}
	return view.Tree{Title: d.title, Roots: roots}
}

func (d dominance) node(b *ir.Block) view.TreeNode {
	node := view.TreeNode{Label: blockName(b), Note: d.frontierNote(b)}
	for _, child := range d.children(b) {
		node.Children = append(node.Children, d.node(child))
	}
	return node
}

func (d dominance) frontierNote(b *ir.Block) string {
	if len(d.frontier(b)) == 0 {
		return ""
	}
	return "frontier: " + strings.Join(blockNames(d.frontier(b)), ", ")
}

func (d dominance) frontierTable(data domReport) view.Table {
	table := view.Table{Title: d.title, Header: []string{"block", "frontier"}}
	for _, row := range data.Blocks {
		table.Rows = append(table.Rows, []string{row.Name, cmp.Or(strings.Join(row.Frontier, ", "), "-")})
	}
	return table
}

// frontierGraph is the CFG, with each block's frontier in place of its code.
func (d dominance) frontierGraph() view.Graph {
	graph, _ := flowGraph(d.flow.Func)
	graph.Title = d.title
	for i, b := range d.flow.Func.Blocks() {
		graph.Nodes[i].Lines = nil
		if note := d.frontierNote(b); note != "" {
			graph.Nodes[i].Lines = []view.Line{{Text: note, Mark: view.Added}}
		}
	}
	return graph
}

type controlReport struct {
	Function string         `json:"function"`
	Blocks   []controlBlock `json:"blocks"`
}

type controlBlock struct {
	Name      string        `json:"name"`
	DependsOn []controlEdge `json:"depends_on"`
}

type controlEdge struct {
	Block string `json:"block"`
	When  string `json:"when"` // "true", "default", a case's value, or else the block that the edge leads to
}

func controlDependence(c *call, funcs []*ir.Func) error {
	var reports []controlReport
	var views view.Group
	for _, f := range funcs {
		data, graph := controlGraph(f)
		reports = append(reports, data)
		table := view.Table{Title: graph.Title, Header: []string{"block", "depends on"}}
		for _, row := range data.Blocks {
			var edges []string
			for _, edge := range row.DependsOn {
				edges = append(edges, edge.Block+" ("+edge.When+")")
			}
			table.Rows = append(table.Rows, []string{row.Name, cmp.Or(strings.Join(edges, ", "), "-")})
		}
		if c.has("dot") {
			views = append(views, graph.DOT())
		} else {
			views = append(views, view.Picture{Figure: graph, Twin: table})
		}
	}
	return report(c, reports, views)
}

// controlGraph has an edge from each branch to each block that it decides. As in Ferrante, Ottenstein
// and Warren, a block that runs whenever the function does hangs from a node of its own.
func controlGraph(f *ir.Func) (controlReport, view.Graph) {
	flow := analysis.NewCFG(f)
	post := flow.PostDominators()
	data := controlReport{Function: f.Name()}
	graph := view.Graph{Title: "control dependence in " + titleOf(f), Nodes: []view.Node{{Title: "(start)"}}}
	blocks := slices.DeleteFunc(slices.Clone(f.Blocks()), func(b *ir.Block) bool { return !flow.Reachable(b) })
	place := map[*ir.Block]int{}
	for _, b := range blocks {
		place[b] = len(graph.Nodes)
		graph.Nodes = append(graph.Nodes, view.Node{Title: blockName(b)})
	}
	for _, b := range blocks {
		row := controlBlock{Name: blockName(b), DependsOn: []controlEdge{}}
		if post.PostDominates(b, f.Entry()) {
			graph.Edges = append(graph.Edges, view.Edge{From: 0, To: place[b]})
		}
		for _, branch := range post.Controllers(b) {
			for k, to := range slices.Collect(branch.Succs()) {
				// The only edge of a block decides nothing. It seems to in an endless loop, which is given an imaginary exit.
				if !post.PostDominates(b, to) || branch.Last().Op == ir.OpBr && !branch.Last().IsCondBr() {
					continue
				}
				when := cmp.Or(edgeLabel(branch.Last(), k), "to "+blockName(to))
				row.DependsOn = append(row.DependsOn, controlEdge{blockName(branch), when})
				graph.Edges = append(graph.Edges, view.Edge{From: place[branch], To: place[b], Label: when})
			}
		}
		data.Blocks = append(data.Blocks, row)
	}
	return data, graph
}

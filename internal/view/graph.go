package view

import (
	"fmt"
	"strings"
)

// A Graph is a control-flow graph, or any other directed graph. It is drawn from the top down,
// starting at its first node. Its text form is a line for each node, without the node's code.
type Graph struct {
	Title   string
	Nodes   []Node
	Edges   []Edge   // those of one node are drawn left to right where that causes no crossing
	Regions []Region // the outermost ones
	// Hottest is the top of the scale of heat, which all the graphs of one run share. If it is 0, no heat is shown.
	Hottest uint64
}

// A Node is a box with a title.
type Node struct {
	Title string
	Role  string // such as "header" or "preheader, exit"
	Lines []Line
	Heat  uint64 // how often it ran
}

// An Edge joins two nodes, given by their index in Graph.Nodes.
type Edge struct {
	From, To int
	Label    string
	Back     bool // it goes back to the header of a loop
}

// A Region is a shaded group of nodes: a loop.
type Region struct {
	Label   string
	Nodes   []int    // its nodes; those of inner regions may be listed too
	Regions []Region // the regions directly inside it
}

// caption returns what is said of a node beside its title.
func (n Node) caption(heated bool) string {
	switch {
	case !heated:
		return n.Role
	case n.Role == "":
		return fmt.Sprintf("%d×", n.Heat)
	}
	return fmt.Sprintf("%s, %d×", n.Role, n.Heat)
}

func (g Graph) print(p *printer) {
	p.title(g.Title)
	targets := make([][]string, len(g.Nodes))
	for _, e := range g.Edges {
		target := g.Nodes[e.To].Title
		switch {
		case e.Back && e.Label != "":
			target += " (" + e.Label + ", back edge)"
		case e.Back:
			target += " (back edge)"
		case e.Label != "":
			target += " (" + e.Label + ")"
		}
		targets[e.From] = append(targets[e.From], target)
	}
	width := 0
	for _, n := range g.Nodes {
		width = max(width, min(columns(n.Title), widestColumn))
	}
	for i, n := range g.Nodes {
		p.spaces(2)
		p.put(StyleLabel, n.Title)
		if len(targets[i]) > 0 {
			p.spaces(width - columns(n.Title))
			p.put(StylePlain, " -> "+strings.Join(targets[i], ", "))
		}
		if caption := n.caption(g.Hottest > 0); caption != "" {
			p.put(StyleFaint, "  ; "+caption)
		}
		p.endLine()
	}
}

package view

import (
	"fmt"
	"strings"
)

// DOT returns the graph in Graphviz's language.
func (g Graph) DOT() Raw {
	var b strings.Builder
	fmt.Fprintf(&b, "digraph {\n  label=\"%s\";\n  labelloc=t;\n", dotText(g.Title))
	fmt.Fprintf(&b, "  node [shape=box, fontname=monospace, style=filled, fillcolor=\"%s\"];\n", Paper)
	for i, n := range g.Nodes {
		title := n.Title
		if caption := n.caption(g.Hottest > 0); caption != "" {
			title += "  (" + caption + ")"
		}
		fmt.Fprintf(&b, `  n%d [label="%s\l`, i, dotText(title))
		for _, line := range n.Lines {
			b.WriteString(dotText(line.Text))
			if line.Note != "" {
				b.WriteString("  ; " + dotText(line.Note))
			}
			b.WriteString(`\l`)
		}
		b.WriteByte('"')
		if g.Hottest > 0 {
			fmt.Fprintf(&b, `, fillcolor="%s"`, heatColor(n.Heat, g.Hottest))
		}
		b.WriteString("];\n")
	}
	writeClusters(&b, g.Regions, make([]bool, len(g.Nodes)), new(int))
	for _, e := range g.Edges {
		var attributes []string
		if e.Label != "" {
			attributes = append(attributes, `label="`+dotText(e.Label)+`"`)
		}
		if e.Back {
			attributes = append(attributes, "style=dashed", "constraint=false")
		}
		fmt.Fprintf(&b, "  n%d -> n%d", e.From, e.To)
		if attributes != nil {
			b.WriteString(" [" + strings.Join(attributes, ", ") + "]")
		}
		b.WriteString(";\n")
	}
	b.WriteString("}\n")
	return Raw{b.String()}
}

// writeClusters names each node in the innermost region that has it.
func writeClusters(b *strings.Builder, regions []Region, placed []bool, count *int) {
	for _, r := range regions {
		*count++
		fmt.Fprintf(b, "  subgraph cluster%d {\n  label=\"%s\";\n  bgcolor=\"%s\";\n", *count, dotText(r.Label), PaleBlue)
		writeClusters(b, r.Regions, placed, count)
		for _, n := range r.Nodes {
			if !placed[n] {
				placed[n] = true
				fmt.Fprintf(b, "  n%d;\n", n)
			}
		}
		b.WriteString("  }\n")
	}
}

// dotText escapes text for a quoted label, in which Graphviz also reads HTML entities.
func dotText(text string) string {
	text = strings.ReplaceAll(Printable(text), `\`, `\\`)
	return strings.ReplaceAll(strings.ReplaceAll(text, `"`, `\"`), "&", "&amp;")
}

// DOT returns the tree in Graphviz's language.
func (t Tree) DOT() Raw { return t.graph().DOT() }

// graph returns the tree as a graph, with its nodes in preorder.
func (t Tree) graph() Graph {
	g := Graph{Title: t.Title}
	type item struct {
		node   *TreeNode
		parent int
	}
	var stack []item
	push := func(nodes []TreeNode, parent int) {
		for i := len(nodes) - 1; i >= 0; i-- {
			stack = append(stack, item{&nodes[i], parent})
		}
	}
	for push(t.Roots, -1); len(stack) > 0; {
		it := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		node := Node{Title: it.node.Label}
		if it.node.Code {
			node = Node{Lines: []Line{{Text: it.node.Label}}}
		}
		if it.node.Note != "" {
			node.Lines = append(node.Lines, Line{Text: it.node.Note, Source: true})
		}
		for _, detail := range it.node.Details {
			node.Lines = append(node.Lines, Line{Text: detail, Source: true})
		}
		if it.parent >= 0 {
			g.Edges = append(g.Edges, Edge{From: it.parent, To: len(g.Nodes)})
		}
		push(it.node.Children, len(g.Nodes))
		g.Nodes = append(g.Nodes, node)
	}
	return g
}

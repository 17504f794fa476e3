package view

import "fmt"

// A Tree is a forest under a title.
type Tree struct {
	Title string
	Roots []TreeNode
}

// A TreeNode is a label with what hangs from it.
type TreeNode struct {
	Label    string
	Code     bool // Label is IR, and is coloured as such
	Tone     Tone
	Note     string   // shown after the label
	Details  []string // lines shown under the label
	Children []TreeNode
}

// deepestIndent is the depth from which a tree's text is indented no further and gives each depth
// as a number instead, so that a long chain takes room in proportion to its length.
const deepestIndent = 32

func (t Tree) print(p *printer) {
	p.title(t.Title)
	type item struct {
		node        *TreeNode
		depth       int
		first, rest string // what goes before the label, and before the lines below it
	}
	var stack []item
	for i := len(t.Roots) - 1; i >= 0; i-- {
		stack = append(stack, item{node: &t.Roots[i]})
	}
	for len(stack) > 0 {
		it := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		it.node.print(p, it.first, it.rest)
		for i := len(it.node.Children) - 1; i >= 0; i-- {
			child := item{&it.node.Children[i], it.depth + 1, it.rest + "├─ ", it.rest + "│  "}
			switch {
			case child.depth > deepestIndent:
				child.first = fmt.Sprintf("%s[depth %d] ", it.rest, child.depth)
				child.rest = it.rest
			case i == len(it.node.Children)-1:
				child.first, child.rest = it.rest+"└─ ", it.rest+"   "
			}
			stack = append(stack, child)
		}
	}
}

func (n *TreeNode) print(p *printer, first, rest string) {
	p.put(StyleFaint, first)
	if n.Code {
		p.code(n.Label)
	} else {
		p.put(n.Tone.Style(), n.Label)
	}
	if n.Note != "" {
		p.put(StyleFaint, "  "+n.Note)
	}
	p.endLine()
	if len(n.Children) > 0 {
		rest += "│ "
	} else {
		rest += "  "
	}
	for _, detail := range n.Details {
		p.put(StyleFaint, rest)
		p.line(StylePlain, detail)
	}
}

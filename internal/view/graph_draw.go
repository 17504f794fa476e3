package view

import (
	"fmt"
	"slices"
	"strings"
)

// What a box shows of its node.
const (
	nodePadding = 7.0
	titleHeight = LineHeight + 4
	nodeColumns = 68 // of a row
	lineRows    = 4
	nodeLines   = 40
)

// Draw draws the graph. A graph past the limits gives a canvas that says so, and that [SVG] refuses.
func (g Graph) Draw() *Canvas {
	c := NewCanvas(g.Title)
	if len(g.Nodes) > MaxDrawnNodes {
		return c.refuse(fmt.Errorf("the graph has %d nodes, and at most %d are drawn", len(g.Nodes), MaxDrawnNodes))
	}
	boxes := make([]nodeBox, len(g.Nodes))
	sizes := make([]Rect, len(g.Nodes))
	for i, n := range g.Nodes {
		boxes[i] = newNodeBox(n, g.Hottest)
		sizes[i] = boxes[i].size()
	}
	l, err := newLayout(g, sizes)
	if err != nil {
		return c.refuse(err)
	}
	for _, lv := range l.levels[1:] {
		if len(lv.items) > 0 {
			r := lv.box.onCanvas()
			c.RoundBox(r, 10, regionFills[(lv.depth-1)%len(regionFills)], "#8fb0d8")
			c.Text(r.X+regionPadding, r.Y+4, StyleLocal, lv.label)
		}
	}
	for i, box := range boxes {
		box.draw(c, l.nodes[i])
	}
	drawn := map[[2]int]bool{}
	for _, e := range g.Edges {
		pen := Pen{Color: Grey, Arrow: true}
		if e.Back {
			pen = Pen{Color: Red, Dashed: true, Arrow: true}
		}
		if ends := [2]int{e.From, e.To}; !drawn[ends] {
			drawn[ends] = true
			c.curves(pen, l.route(e))
		}
	}
	if slices.ContainsFunc(g.Edges, func(e Edge) bool { return e.Back }) {
		y := c.max.Y + 8
		c.Line(Pen{Color: Red, Dashed: true, Arrow: true}, Point{0, y + LineHeight/2}, Point{32, y + LineHeight/2})
		c.Text(40, y, StyleFaint, "back edge")
	}
	if g.Hottest > 0 {
		c.Legend(heatKeys(g.Hottest)...)
	}
	return c
}

// Draw draws the tree from the top down.
func (t Tree) Draw() *Canvas { return t.graph().Draw() }

var regionFills = [...]Color{"#eef5fe", "#dcebfd", "#c9dffa", "#e3dcfb"}

// outline returns the graph without its code, and counts the lines that are left out. Marked lines
// stay, since they are what the picture is about, and so do those of a node that has no title.
func (g Graph) outline() (outline Graph, leftOut int) {
	g.Nodes = slices.Clone(g.Nodes)
	for i, n := range g.Nodes {
		if n.Title != "" {
			g.Nodes[i].Lines = slices.DeleteFunc(slices.Clone(n.Lines), func(l Line) bool { return !l.marked() })
			leftOut += len(n.Lines) - len(g.Nodes[i].Lines)
		}
	}
	return g, leftOut
}

// A nodeBox is a node cut down to what is drawn.
type nodeBox struct {
	title, caption string
	fill           Color
	lines          []Line
}

func newNodeBox(n Node, hottest uint64) nodeBox {
	box := nodeBox{title: Shorten(n.Title, nodeColumns), caption: Shorten(n.caption(hottest > 0), nodeColumns), fill: PaleGrey}
	switch roles := strings.Split(n.Role, ", "); {
	case hottest > 0:
		box.fill = heatColor(n.Heat, hottest)
	case slices.Contains(roles, "preheader"):
		box.fill = PaleGreen
	case slices.Contains(roles, "header"):
		box.fill = PaleAmber
	}
	lines := n.Lines
	if len(lines) > nodeLines {
		lines = fold(lines, func(i int) bool { return i < nodeLines-6 || i >= len(n.Lines)-4 || n.Lines[i].marked() })
	}
	for _, line := range lines {
		for _, row := range wrap(strings.TrimSpace(strings.ReplaceAll(line.Text, "\t", " "))) {
			box.lines = append(box.lines, Line{Text: row, Mark: line.Mark, Source: line.Source})
		}
		if line.Note != "" {
			box.lines[len(box.lines)-1].Note = "  ; " + Shorten(line.Note, nodeColumns)
		}
	}
	return box
}

// wrap breaks a long line into at most lineRows rows, by preference between a phi's pairs or
// after a comma. What is left over is cut off.
func wrap(text string) []string {
	var rows []string
	for len(text) > nodeColumns && len(rows) < lineRows-1 {
		at := -1
		for _, place := range []string{"], ", ", ", " "} {
			if i := strings.LastIndex(text[:nodeColumns], place); at < 0 && i > nodeColumns/3 {
				at = i + len(place)
			}
		}
		if at < 0 {
			break
		}
		rows, text = append(rows, text[:at-1]), "    "+text[at:]
	}
	return append(rows, Shorten(text, nodeColumns))
}

// fold replaces each run of three or more lines that need not be kept by a line that counts them.
func fold(lines []Line, keep func(i int) bool) []Line {
	var out []Line
	for i := 0; i < len(lines); {
		end := i
		for end < len(lines) && !keep(end) {
			end++
		}
		if end-i < 3 {
			out, i = append(out, lines[i]), i+1
		} else {
			out = append(out, Line{Text: fmt.Sprintf("  … %d lines …", end-i), Source: true})
			i = end
		}
	}
	return out
}

func (b nodeBox) headHeight() float64 {
	if b.title == "" && b.caption == "" {
		return 0
	}
	return titleHeight
}

func (b nodeBox) size() Rect {
	size := Rect{W: TextWidth(b.title), H: b.headHeight()}
	if b.caption != "" {
		size.W += TextWidth("  " + b.caption)
	}
	for _, line := range b.lines {
		size.W = max(size.W, TextWidth(line.Text+line.Note))
	}
	if len(b.lines) > 0 {
		size.H += float64(len(b.lines))*LineHeight + 6
	}
	return Rect{W: max(size.W+2*nodePadding, 48), H: max(size.H, titleHeight)}
}

func (b nodeBox) draw(c *Canvas, v *vertex) {
	r := v.onCanvas()
	c.Box(r, Paper, "")
	if b.headHeight() > 0 {
		c.Box(Rect{r.X, r.Y, r.W, titleHeight}, b.fill, "")
		c.Text(r.X+nodePadding, r.Y+2, StyleTitle, b.title)
		c.Text(r.X+r.W-nodePadding-TextWidth(b.caption), r.Y+2, StylePlain, b.caption)
	}
	y := r.Y + b.headHeight() + 3
	for _, line := range b.lines {
		if line.marked() {
			c.Box(Rect{r.X, y, r.W, LineHeight}, marks[line.Mark].fill, "")
		}
		c.Spans(r.X+nodePadding, y, append(line.spans(), Span{StyleFaint, line.Note})...)
		y += LineHeight
	}
	for _, k := range v.out {
		c.Text(r.X+k.fromX-TextWidth(k.label)/2, r.Y+r.H-LineHeight-1, StyleFaint, k.label)
	}
	c.Box(r, "", Grey)
}

// spans returns the line's text in colour.
func (l Line) spans() []Span {
	if l.Source {
		return []Span{{StyleFaint, l.Text}}
	}
	return Highlight(l.Text)
}

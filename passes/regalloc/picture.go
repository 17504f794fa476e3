package regalloc

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/view"
)

// fills has a colour for each of the first registers. Later ones use them again, and the labels tell them apart.
var fills = []view.Color{view.PaleBlue, view.PaleGreen, view.PaleAmber, view.PalePurple, "#d2f4f4", "#fde0c5", "#fbd9f0", "#e4ecc2"}

func fillOf(register int) view.Color { return fills[register%len(fills)] }

// mostDrawn is how many values a picture can have and still be read.
const mostDrawn = 48

// picture draws the graph as it is after some of the decisions. A terminal shows the twin, which may be nil.
func (k *colouring) picture(decided int, twin view.View) view.View {
	if len(k.nodes) > mostDrawn {
		return twin
	}
	return view.Picture{Figure: graphFigure{k, decided}, Twin: twin}
}

type graphFigure struct {
	*colouring
	decided int
}

// A look is how a node is drawn.
type look struct {
	note    string
	fill    view.Color
	isAside bool // it is on the stack, or is a part of another node
}

// looks replays the decisions. It also returns the names on the stack, bottom first.
func (fig graphFigure) looks() (looks []look, standsFor []*node, stack []string) {
	looks = slices.Repeat([]look{{fill: view.Paper}}, len(fig.nodes))
	standsFor = slices.Clone(fig.nodes)
	for _, d := range fig.decisions[:fig.decided] {
		l := &looks[d.node.index]
		switch d.kind {
		case simplify, potentialSpill:
			*l = look{fill: view.PaleGrey, isAside: true}
			stack = append(stack, d.node.name)
		case coalesce:
			for i, n := range standsFor {
				if n == d.merged {
					standsFor[i] = d.node
				}
			}
		case selectColour:
			register := fig.register[d.node.index]
			*l = look{note: registerName(register), fill: fillOf(register)}
			stack = stack[:len(stack)-1]
		case actualSpill:
			*l = look{note: "spill", fill: view.PaleRed}
			stack = stack[:len(stack)-1]
		case freeze:
		}
	}
	for i, n := range standsFor {
		looks[i] = looks[n.index]
	}
	return looks, standsFor, stack
}

// Draw puts the nodes on an ellipse in the order of the text, so that none moves from step to step.
func (fig graphFigure) Draw() *view.Canvas {
	canvas := view.NewCanvas(fmt.Sprintf("interference graph of %s, K = %d", ir.Ref(fig.f), fig.registers))
	looks, standsFor, stack := fig.looks()
	widest := 0.0
	for _, n := range fig.nodes {
		widest = max(widest, view.TextWidth(n.name))
	}
	box := view.Rect{W: max(widest, view.TextWidth("spill")) + 12, H: 2*view.LineHeight + 4}
	// On the ellipse, neighbours are at least a box apart in one direction or the other.
	spread := max(float64(len(fig.nodes))/4, 1.4)
	centre := func(n *node) view.Point {
		angle := 2 * math.Pi * float64(n.index) / float64(len(fig.nodes))
		return view.Point{X: spread * (box.W + 12) * (1 + math.Sin(angle)), Y: spread * (box.H + 16) * (1 - math.Cos(angle))}
	}

	for _, n := range fig.nodes {
		for _, other := range n.neighbours {
			pen := view.Pen{Color: view.Grey}
			if looks[n.index].isAside || looks[other.index].isAside {
				pen.Color = view.PaleGrey
			}
			if other.index > n.index {
				canvas.Line(pen, centre(n), centre(other))
			}
		}
	}
	for _, m := range fig.moves {
		isMerged := standsFor[m.to.index] == standsFor[m.from.index]
		canvas.Line(view.Pen{Color: view.Blue, Dashed: !isMerged}, centre(m.to), centre(m.from))
	}
	for _, n := range fig.nodes {
		l := looks[n.index]
		box.X = centre(n).X - box.W/2
		box.Y = centre(n).Y - box.H/2
		stroke := view.Rule
		if fig.decided > 0 && standsFor[n.index] == fig.decisions[fig.decided-1].node {
			stroke = view.Red
		}
		style := view.StylePlain
		if l.isAside {
			style = view.StyleFaint
		}
		canvas.RoundBox(box, 8, l.fill, stroke)
		canvas.Text(centre(n).X-view.TextWidth(n.name)/2, box.Y+2, style, n.name)
		canvas.Text(centre(n).X-view.TextWidth(l.note)/2, box.Y+2+view.LineHeight, view.StyleTitle, l.note)
	}

	canvas.Text(0, canvas.Bottom()+8, view.StyleFaint, "grey lines: interference; blue: a phi's copy, dashed until it is coalesced")
	const namesInLine = 8
	label := "stack: "
	for names := range slices.Chunk(stack, namesInLine) {
		canvas.Text(0, canvas.Bottom(), view.StylePlain, label+strings.Join(names, " "))
		label = "       "
	}
	return canvas
}

func namesOf(nodes []*node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	return names
}

// adjacency is the graph in text.
func (k *colouring) adjacency() view.View {
	table := view.Table{Header: []string{"value", "degree", "interferes with"}}
	for _, n := range k.nodes[:min(len(k.nodes), mostDrawn)] {
		names := namesOf(n.neighbours[:min(len(n.neighbours), mostDrawn)])
		if len(names) < len(n.neighbours) {
			names = append(names, "...")
		}
		table.Rows = append(table.Rows, []string{n.name, fmt.Sprint(len(n.neighbours)), strings.Join(names, " ")})
	}
	if rest := len(k.nodes) - mostDrawn; rest > 0 {
		return view.Group{table, view.Textf(view.Note, "and %d more, which `regalloc --json` has", rest)}
	}
	return table
}

// assignment lists the values of each register.
func (k *colouring) assignment() view.View {
	holders := make([][]string, k.registersUsed())
	for _, n := range k.nodes {
		if register := k.registerOf(n); register != noRegister {
			holders[register] = append(holders[register], n.name)
		}
	}
	var table view.Table
	for register, names := range holders {
		table.Rows = append(table.Rows, []string{registerName(register), strings.Join(names, " ")})
	}
	return table
}

// A rangeFigure has a bar for each value beside the code, along the lines after which it is live.
type rangeFigure struct {
	*colouring
	lines []rangeLine
}

// A rangeLine is a line of code, and what is live after it.
type rangeLine struct {
	text    string
	isLabel bool
	live    []*node
}

func (fig rangeFigure) Draw() *view.Canvas {
	canvas := view.NewCanvas("live ranges of " + ir.Ref(fig.f))
	x := 0.0
	for i, line := range fig.lines {
		canvas.Code(0, float64(i+1)*view.LineHeight, line.text)
		x = max(x, view.TextWidth(line.text)+16)
	}
	middles := make([]float64, len(fig.nodes))
	for i, n := range fig.nodes {
		width := max(view.TextWidth(n.name), 24)
		middles[i] = x + width/2
		canvas.Text(middles[i]-view.TextWidth(n.name)/2, 0, view.StylePlain, n.name)
		x += width + 8
	}
	// A bar begins in the middle of the line that defines its value, and ends in the middle of its last use.
	for _, n := range fig.nodes {
		isLive := func(i int) bool { return i < len(fig.lines) && slices.Contains(fig.lines[i].live, n) }
		for first := 0; first < len(fig.lines); first++ {
			if !isLive(first) {
				continue
			}
			end := first + 1
			for isLive(end) && !fig.lines[end].isLabel {
				end++
			}
			bar := view.Rect{X: middles[n.index] - 12, Y: (float64(first) + 1.5) * view.LineHeight, W: 24, H: float64(end-first) * view.LineHeight}
			if register := fig.registerOf(n); register == noRegister {
				canvas.Box(bar, view.PaleRed, view.Red)
			} else {
				canvas.Box(bar, fillOf(register), view.Rule)
				canvas.Text(middles[n.index]-view.TextWidth(registerName(register))/2, bar.Y, view.StyleFaint, registerName(register))
			}
			first = end - 1
		}
	}
	return canvas
}

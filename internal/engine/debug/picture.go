package debug

import (
	"slices"
	"strings"

	"irlab/internal/engine/checked"
	"irlab/internal/view"
)

// A Picture draws blocks as boxes, and pointers as arrows. Globals and the stack are on the left,
// and each heap block is one column to the right of what first leads to it.
type Picture []Block

const (
	padding   = 6.0
	rowHeight = view.LineHeight + 2
	columnGap = 56.0
	boxGap    = 14.0
	// maxColumns is where a long chain stops moving right, and goes on downwards, if the page is not full before.
	maxColumns = 6
	// longestName is generous, since a name that has been cut cannot be typed back.
	longestName = 60
)

// A box is a block, or a dead object that a pointer dangles to, with its place.
type box struct {
	Block
	view.Rect
	column    int
	from      *box // what first leads to it from an earlier column
	pathWidth float64
	heading   string // above it, when it begins a region
}

func (b *box) title() []view.Span {
	name := b.Name
	if b.Label != "" {
		name = b.Label
	}
	return []view.Span{{Style: view.StyleTitle, Text: view.Shorten(name, longestName)}, {Style: view.StyleFaint, Text: "  " + view.Shorten(b.Type, 28)}}
}

func (b *box) rowY(i int) float64 { return b.Y + float64(i+1)*rowHeight + 2 }

func cellText(c Cell) string { return view.Shorten(c.Value, 36) }

// arrange gives each box a column, going breadth first from those that are not on the heap.
func (p Picture) arrange(lastColumn int) (boxes []*box, at map[uint64]*box) {
	at = map[uint64]*box{}
	for _, b := range p {
		at[b.Address] = &box{Block: b, column: -1}
	}
	place := func(b *box, column int) {
		if b != nil && b.column < 0 {
			b.column = min(column, lastColumn)
			boxes = append(boxes, b)
		}
	}
	for _, b := range p {
		if b.Kind != checked.Heap {
			place(at[b.Address], 0)
		}
	}
	for next, lost := 0, p; next < len(boxes) || len(lost) > 0; next++ {
		for ; next == len(boxes) && len(lost) > 0; lost = lost[1:] {
			place(at[lost[0].Address], 1)
		}
		if next == len(boxes) {
			break
		}
		for _, c := range boxes[next].Cells {
			if c.Dangling && at[c.Target] == nil {
				name, _, _ := strings.Cut(c.Value, " (")
				at[c.Target] = &box{Block: Block{Object: checked.Object{Name: name, Dead: true}, Type: "gone"}, column: -1}
			}
			place(at[c.Target], boxes[next].column+1)
			if to := at[c.Target]; to != nil && to.from == nil && to.column > boxes[next].column {
				to.from = boxes[next]
			}
		}
	}
	return boxes, at
}

// layOut sizes the boxes and stacks each column, keeping a box level with what leads to it where there is room.
func layOut(boxes []*box) {
	slices.SortStableFunc(boxes, func(a, b *box) int { return a.column - b.column })
	var widths [maxColumns + 1]float64
	for _, b := range boxes {
		for _, c := range b.Cells {
			if c.Path != "" {
				b.pathWidth = max(b.pathWidth, view.TextWidth(view.Shorten(c.Path, longestName))+2*padding)
			}
		}
		title := b.title()
		width := view.TextWidth(title[0].Text + title[1].Text)
		for _, c := range b.Cells {
			width = max(width, b.pathWidth+view.TextWidth(cellText(c)))
		}
		widths[b.column] = max(widths[b.column], width+2*padding)
	}
	x := 0.0
	y := 0.0
	region := ""
	for i, b := range boxes {
		if i > 0 && b.column != boxes[i-1].column {
			x += widths[boxes[i-1].column] + columnGap
			y = rowHeight
		}
		if b.column == 0 && b.Region != region {
			b.heading = b.Region
			region = b.Region
			y += rowHeight
		}
		if b.from != nil {
			y = max(y, b.from.Y)
		}
		b.Rect = view.Rect{X: x, Y: y, W: widths[b.column], H: float64(len(b.Cells)+1)*rowHeight + 4}
		y += b.H + boxGap
	}
}

// Draw implements view.Figure.
func (p Picture) Draw() *view.Canvas {
	for lastColumn := maxColumns; ; lastColumn-- {
		canvas := p.draw(lastColumn)
		if width, _ := canvas.Size(); width <= view.PageWidth || lastColumn == 1 {
			return canvas
		}
	}
}

func (p Picture) draw(lastColumn int) *view.Canvas {
	canvas := view.NewCanvas("memory")
	boxes, at := p.arrange(lastColumn)
	layOut(boxes)
	for _, b := range boxes {
		b.draw(canvas)
	}
	for _, b := range boxes {
		for i, c := range b.Cells {
			if to := at[c.Target]; to != nil {
				drawArrow(canvas, view.Point{X: b.X + b.W, Y: b.rowY(i) + rowHeight/2}, b, to)
			}
		}
	}
	var keys []view.Key
	for _, b := range boxes {
		if !slices.Contains(keys, b.key()) {
			keys = append(keys, b.key())
		}
	}
	canvas.Legend(keys...)
	return canvas
}

func (b *box) key() view.Key {
	switch {
	case b.Dead:
		return view.Key{Fill: view.PaleRed, Meaning: "freed, or out of scope"}
	case b.Kind == checked.Heap:
		return view.Key{Fill: view.PaleGreen, Meaning: "heap"}
	case b.Kind == checked.Stack || b.Kind == checked.Arguments:
		return view.Key{Fill: view.PaleBlue, Meaning: "stack"}
	}
	return view.Key{Fill: view.PalePurple, Meaning: "global"}
}

func (b *box) draw(canvas *view.Canvas) {
	stroke := view.Rule
	if b.Dead {
		stroke = view.Red
	}
	if b.heading != "" {
		canvas.Text(b.X, b.Y-rowHeight, view.StyleFaint, view.Shorten(b.heading, longestName))
	}
	canvas.Box(b.Rect, view.Paper, "")
	canvas.Box(view.Rect{X: b.X, Y: b.Y, W: b.W, H: rowHeight + 2}, b.key().Fill, "")
	canvas.Box(b.Rect, "", stroke)
	canvas.Spans(b.X+padding, b.Y+2, b.title()...)
	for i, c := range b.Cells {
		style := view.StylePlain
		if c.Dangling || c.Value == "poison" {
			style = view.StyleError
		} else if c.Value == Uninitialised {
			style = view.StyleWarning
		} else if c.LeftOut > 0 {
			style = view.StyleFaint
		}
		canvas.Text(b.X+padding, b.rowY(i)+1, view.StyleFaint, view.Shorten(c.Path, longestName))
		canvas.Text(b.X+padding+b.pathWidth, b.rowY(i)+1, style, cellText(c))
	}
}

// drawArrow leads to the left of a box in a later column, and round to the right of any other.
func drawArrow(canvas *view.Canvas, start view.Point, from, to *box) {
	pen := view.Pen{Color: view.Grey, Arrow: true}
	if to.Dead {
		pen = view.Pen{Color: view.Red, Dashed: true, Arrow: true}
	}
	const reach = columnGap * 0.6
	end := view.Point{X: to.X, Y: to.Y + rowHeight/2}
	switch {
	case to.column > from.column:
		canvas.Curve(pen, start, view.Point{X: start.X + reach, Y: start.Y}, view.Point{X: end.X - reach, Y: end.Y}, end)
	case to.column == from.column:
		end.X += to.W
		canvas.Curve(pen, start, view.Point{X: start.X + reach, Y: start.Y}, view.Point{X: end.X + reach, Y: end.Y}, end)
	default:
		start.X = from.X
		end = view.Point{X: to.X + to.W, Y: end.Y + 4}
		canvas.Curve(pen, start, view.Point{X: start.X - reach, Y: start.Y}, view.Point{X: end.X + reach, Y: end.Y}, end)
	}
}

package commands

import (
	"fmt"
	"slices"
	"strconv"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
	"irlab/internal/view"
)

// A layoutFigure draws a record as rows of eight bytes, with its IR struct beside it on the same rows.
type layoutFigure struct {
	title  string
	bits   uint64
	panels []layoutPanel
}

type layoutPanel struct {
	title string
	cells []layoutCell
}

// A layoutCell is a stretch of bits. Those of a panel do not overlap.
type layoutCell struct {
	start, end    uint64
	label, detail string // detail stands in for label where there is room for it
	fill          view.Color
}

// The measures of the figure: in bits, then in pixels.
const (
	wordBits       = 64
	mostWordsDrawn = 160

	bitWidth   = 6.0
	wordHeight = 30.0
	panelGap   = 32.0
)

func newLayoutFigure(l *ditype.Layout, target *ir.Layout, title string) layoutFigure {
	f := layoutFigure{title: title, bits: l.Size * 8, panels: []layoutPanel{{view.Shorten(l.Type.String(), 50), sourceCells(l.Rows)}}}
	if l.Struct == nil {
		return f
	}
	panel := layoutPanel{title: view.Shorten(l.Struct.String(), 50)}
	for i, offset := range target.Struct(l.Struct).Offsets {
		t := l.Struct.Fields[i]
		cell := layoutCell{offset * 8, (offset + target.Size(t)) * 8, strconv.Itoa(i), fmt.Sprintf("%d: %s", i, t), view.PaleGrey}
		panel.cells = append(panel.cells, cell)
	}
	f.panels = append(f.panels, panel)
	return f
}

// sourceCells picks the innermost rows. What starts under a cell, as in a union, joins that cell.
func sourceCells(rows []ditype.Row) []layoutCell {
	var cells []layoutCell
	var around []ditype.Row
	for _, r := range rows {
		around = append(around[:min(r.Depth, len(around))], r)
		if r.Opened || r.Bits == 0 {
			continue
		}
		cell := layoutCell{r.Start, r.Start + r.Bits, r.Name, rowLabel(r), view.PaleBlue}
		for _, outer := range slices.Backward(around[:len(around)-1]) {
			if outer.Kind == ditype.FieldRow && outer.Name != "" {
				cell.label = outer.Name + "." + cell.label
				cell.detail = cell.label
			}
		}
		if outer := around[0]; outer.Kind == ditype.BaseRow || outer.Kind == ditype.VirtualBaseRow {
			cell.fill, cell.detail = view.PaleGreen, cell.detail+" (in "+outer.Type.Underlying().Name+")"
		}
		switch r.Kind {
		case ditype.PaddingRow:
			cell.label, cell.detail, cell.fill = "pad", "padding", view.PaleRed
		case ditype.VtableRow:
			cell.label, cell.detail, cell.fill = "vptr", "vtable pointer", view.PalePurple
		case ditype.BitFieldRow:
			cell.fill = view.PaleAmber
		}
		for len(cells) > 0 && cells[len(cells)-1].end > cell.start {
			under := cells[len(cells)-1]
			label := view.Shorten(under.label+" | "+cell.label, 60)
			cell = layoutCell{min(under.start, cell.start), max(under.end, cell.end), label, label, under.fill}
			cells = cells[:len(cells)-1]
		}
		cells = append(cells, cell)
	}
	return cells
}

// words returns the words to draw: those in which a cell starts or ends. A run of words that are all
// inside one cell is drawn as its first.
func (f layoutFigure) words() []uint64 {
	words := []uint64{0}
	for _, panel := range f.panels {
		for _, cell := range panel.cells {
			if last := (cell.end - 1) / wordBits; cell.end > cell.start {
				words = append(words, cell.start/wordBits, min(cell.start/wordBits+1, last), last)
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// Draw implements view.Figure.
func (f layoutFigure) Draw() *view.Canvas {
	c := view.NewCanvas(view.Shorten(f.title, 110))
	words := f.words()
	if len(words) > mostWordsDrawn {
		c.Text(0, mostWordsDrawn*wordHeight+4, view.StyleFaint, fmt.Sprintf("and so on, from offset %d", words[mostWordsDrawn]*8))
		words = words[:mostWordsDrawn]
	}
	for row, word := range words {
		label := strconv.FormatUint(word*8, 10)
		if row+1 < len(words) && words[row+1] > word+1 {
			label += "…" + strconv.FormatUint(words[row+1]*8-1, 10)
		}
		c.Text(-view.TextWidth(label)-8, float64(row)*wordHeight+(wordHeight-view.LineHeight)/2, view.StyleFaint, label)
	}
	for i, panel := range f.panels {
		left := float64(i) * (wordBits*bitWidth + panelGap)
		c.Text(left, -2*view.LineHeight-6, view.StyleTitle, panel.title)
		for b := range min(8, f.bits/8) {
			c.Text(left+float64(b*8)*bitWidth+2, -view.LineHeight-2, view.StyleFaint, fmt.Sprint("+", b))
		}
		for _, cell := range panel.cells {
			cell.draw(c, left, words)
		}
	}
	return c
}

func (cell layoutCell) draw(c *view.Canvas, left float64, words []uint64) {
	var widest view.Rect
	row, _ := slices.BinarySearch(words, cell.start/wordBits)
	var boxes []view.Rect
	for ; row < len(words) && words[row]*wordBits < cell.end && cell.end > cell.start; row++ {
		from, to := max(cell.start, words[row]*wordBits), min(cell.end, (words[row]+1)*wordBits)
		box := view.Rect{X: left + float64(from%wordBits)*bitWidth, Y: float64(row) * wordHeight, W: float64(to-from) * bitWidth, H: wordHeight}
		if last := len(boxes) - 1; last >= 0 && boxes[last].X == box.X && boxes[last].W == box.W {
			boxes[last].H += wordHeight
		} else {
			boxes = append(boxes, box)
		}
	}
	for _, box := range boxes {
		if c.Box(box, cell.fill, view.Grey); box.W > widest.W {
			widest = box
		}
	}
	room, text := int((widest.W-4)/view.CharWidth), cell.detail
	if view.TextWidth(text) > widest.W-4 {
		text = cell.label
	}
	if room > 1 || room == 1 && len(text) == 1 {
		text = view.Shorten(text, room)
		c.Text(widest.X+(widest.W-view.TextWidth(text))/2, widest.Y+(widest.H-view.LineHeight)/2, view.StylePlain, text)
	}
}

package commands

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	mostWordsDrawn = 140
	panelColumns   = 66

	bitWidth   = 7.5 // enough for one letter
	wordHeight = 30.0
	panelGap   = 32.0
)

func newLayoutFigure(l *ditype.Layout, target *ir.Layout, title string) layoutFigure {
	title = strings.Replace(title, l.Type.String(), view.Shorten(l.Type.String(), panelColumns), 1) // the numbers are never cut
	f := layoutFigure{title: title, bits: l.Size * 8, panels: []layoutPanel{{view.Shorten(l.Type.String(), panelColumns), sourceCells(l.Rows)}}}
	if l.Struct == nil {
		return f
	}
	panel := layoutPanel{title: view.Shorten(l.Struct.String(), panelColumns)}
	for i, offset := range target.Struct(l.Struct).Offsets {
		t := l.Struct.Fields[i]
		cell := layoutCell{offset * 8, (offset + target.Size(t)) * 8, strconv.Itoa(i), fmt.Sprintf("%d: %s", i, t), view.PaleGrey}
		panel.cells = append(panel.cells, cell)
	}
	f.panels = append(f.panels, panel)
	return f
}

// layoutKeys says what the figure's colours mean.
var layoutKeys = []view.Key{
	{Fill: view.PaleBlue, Meaning: "member"},
	{Fill: view.PaleAmber, Meaning: "bit-field"},
	{Fill: view.PaleGreen, Meaning: "member of a base"},
	{Fill: view.PalePurple, Meaning: "vtable pointer"},
	{Fill: view.PaleRed, Meaning: "padding"},
	{Fill: view.PaleGrey, Meaning: "field of the IR struct"},
}

// openedElements is how many elements of an array are drawn member by member, to show their padding.
const openedElements = 3

// openArrays puts rows for the first elements of each array that has padding, and one for the rest, in its place.
func openArrays(rows []ditype.Row) []ditype.Row {
	var opened []ditype.Row
	for _, r := range rows {
		if r.Padding == 0 || len(opened) > 8*mostWordsDrawn {
			opened = append(opened, r)
			continue
		}
		stride := r.Element.Size * 8
		count := r.Bits / stride
		inner := openArrays(r.Element.Rows)
		for i := range min(count, openedElements) {
			start := r.Start + i*stride
			opened = append(opened, ditype.Row{Kind: r.Kind, Depth: r.Depth, Start: start, Bits: stride, Name: r.Name + subscripts(r.Type, i), Opened: true})
			for _, member := range inner {
				member.Start += start
				member.Depth += r.Depth + 1
				opened = append(opened, member)
			}
		}
		if count > openedElements {
			r.Name = fmt.Sprintf("%s: %d more like these", r.Name, count-openedElements)
			r.Type = nil
			r.Start += openedElements * stride
			r.Bits -= openedElements * stride
			opened = append(opened, r)
		}
	}
	return opened
}

// subscripts spells the place of an array's element number n, as [0][2].
func subscripts(array *ditype.Type, n uint64) string {
	text := ""
	dims := array.Underlying().Dims
	for i := len(dims) - 1; i > 0 && dims[i].Count > 0; i-- {
		text = fmt.Sprintf("[%d]%s", n%uint64(dims[i].Count), text)
		n /= uint64(dims[i].Count)
	}
	return fmt.Sprintf("[%d]%s", n, text)
}

// sourceCells picks the innermost rows. What starts under a cell, as in a union, joins that cell.
func sourceCells(rows []ditype.Row) []layoutCell {
	var cells []layoutCell
	var around []ditype.Row
	for _, r := range openArrays(rows) {
		around = append(around[:min(r.Depth, len(around))], r)
		if r.Opened || r.Bits == 0 {
			continue
		}
		cell := layoutCell{r.Start, r.Start + r.Bits, r.Name, r.Name, view.PaleBlue}
		if r.Type != nil {
			cell.detail = rowLabel(r)
		}
		for _, outer := range slices.Backward(around[:len(around)-1]) {
			if outer.Kind == ditype.FieldRow && outer.Name != "" {
				cell.label = outer.Name + "." + cell.label
				cell.detail = cell.label
			}
		}
		if outer := around[0]; outer.Kind == ditype.BaseRow || outer.Kind == ditype.VirtualBaseRow {
			cell.fill = view.PaleGreen
			cell.detail += " (in " + outer.Type.Underlying().Name + ")"
		}
		switch r.Kind {
		case ditype.PaddingRow:
			cell = layoutCell{cell.start, cell.end, "pad", "padding", view.PaleRed}
		case ditype.VtableRow:
			cell = layoutCell{cell.start, cell.end, "vptr", "vtable pointer", view.PalePurple}
		case ditype.BitFieldRow:
			cell.fill = view.PaleAmber
		}
		for len(cells) > 0 && cells[len(cells)-1].end > cell.start {
			under := cells[len(cells)-1]
			label := view.Shorten(under.label+" | "+cell.label, 120)
			fill := under.fill
			if under.fill == view.PaleRed {
				label, fill = cell.label, cell.fill // it is no padding, if another member is there
			}
			cell = layoutCell{min(under.start, cell.start), max(under.end, cell.end), label, label, fill}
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
	c := view.NewCanvas(f.title)
	words := f.words()
	if len(words) > mostWordsDrawn {
		c.Text(0, mostWordsDrawn*wordHeight+4, view.StyleFaint, fmt.Sprintf("and %d more bytes, from offset %d", f.bits/8-words[mostWordsDrawn]*8, words[mostWordsDrawn]*8))
		words = words[:mostWordsDrawn]
	}
	for row, word := range words {
		label := strconv.FormatUint(word*8, 10)
		if row+1 < len(words) && words[row+1] > word+1 {
			label += "…" + strconv.FormatUint(words[row+1]*8-1, 10)
		}
		c.Text(-view.TextWidth(label)-8, float64(row)*wordHeight+(wordHeight-view.LineHeight)/2, view.StyleFaint, label)
	}
	var footnotes []string
	used := map[view.Color]bool{}
	for i, panel := range f.panels {
		left := float64(i) * (wordBits*bitWidth + panelGap)
		c.Text(left, -2*view.LineHeight-6, view.StyleTitle, panel.title)
		for b := range min(8, f.bits/8) {
			c.Text(left+float64(b*8)*bitWidth+2, -view.LineHeight-2, view.StyleFaint, fmt.Sprint("+", b))
		}
		for _, cell := range panel.cells {
			box := cell.drawBoxes(c, left, words)
			text, fits := cell.textFor(box.W)
			if !fits {
				text = footnoteMark(len(footnotes))
				footnotes = append(footnotes, fmt.Sprintf("%s, at %d:%d", cell.detail, cell.start/8, cell.start%8))
			}
			style := map[bool]view.Style{true: view.StylePlain, false: view.StyleTitle}[fits]
			c.Text(box.X+(box.W-view.TextWidth(text))/2, box.Y+(box.H-view.LineHeight)/2, style, text)
			used[cell.fill] = true
		}
	}
	top := c.Bottom() + 8
	for i, note := range footnotes {
		c.Spans(0, top+float64(i)*view.LineHeight, view.Span{Style: view.StyleTitle, Text: footnoteMark(i)}, view.Span{Text: "  " + note})
	}
	c.Legend(slices.DeleteFunc(slices.Clone(layoutKeys), func(key view.Key) bool { return !used[key.Fill] })...)
	return c
}

// footnoteMark stands in a box that is too small for its label. The footnote has the offset, so marks can be used again.
func footnoteMark(n int) string { return string(rune('A' + n%26)) }

// textFor returns the longest of a cell's labels that fits a width, or false if it needs a footnote.
func (cell layoutCell) textFor(width float64) (text string, fits bool) {
	for _, text := range []string{cell.detail, cell.label} {
		if view.TextWidth(text)+2 <= width {
			return text, true
		}
	}
	return "", width == 0 || cell.fill == view.PaleRed // the legend explains padding
}

// drawBoxes returns the widest box, which has no width if the cell is past the words that are drawn.
func (cell layoutCell) drawBoxes(c *view.Canvas, left float64, words []uint64) view.Rect {
	var widest view.Rect
	row, _ := slices.BinarySearch(words, cell.start/wordBits)
	var boxes []view.Rect
	for ; row < len(words) && words[row]*wordBits < cell.end && cell.end > cell.start; row++ {
		from := max(cell.start, words[row]*wordBits)
		to := min(cell.end, (words[row]+1)*wordBits)
		box := view.Rect{X: left + float64(from%wordBits)*bitWidth, Y: float64(row) * wordHeight, W: float64(to-from) * bitWidth, H: wordHeight}
		if last := len(boxes) - 1; last >= 0 && boxes[last].X == box.X && boxes[last].W == box.W {
			boxes[last].H += wordHeight
		} else {
			boxes = append(boxes, box)
		}
	}
	for _, box := range boxes {
		c.Box(box, cell.fill, view.Grey)
		if box.W > widest.W {
			widest = box
		}
	}
	return widest
}

package view

import (
	"math"
	"strconv"
	"strings"
)

// A Chart has horizontal bars: a group for each category, with a bar for each series.
type Chart struct {
	Title      string
	Unit       string // shown after each value
	Categories []string
	Series     []Series
}

// A Series has a value for each category. NaN, or a list that ends early, means no value.
type Series struct {
	Name   string
	Values []float64
}

// value returns the series' value for a category, if it has one.
func (s Series) value(category int) (float64, bool) {
	if category >= len(s.Values) || math.IsNaN(s.Values[category]) || math.IsInf(s.Values[category], 0) {
		return 0, false
	}
	return s.Values[category], true
}

// longest returns the value that fills the width. It is positive.
func (c Chart) longest() float64 {
	most := math.SmallestNonzeroFloat64
	for _, s := range c.Series {
		for i := range c.Categories {
			v, _ := s.value(i)
			most = max(most, v)
		}
	}
	return most
}

func (c Chart) format(v float64) string {
	text := strconv.FormatFloat(v, 'g', 3, 64)
	if v == math.Trunc(v) || math.Abs(v) >= 100 {
		text = strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strings.TrimSpace(text + " " + c.Unit)
}

func (c Chart) print(p *printer) {
	const barColumns = 30
	table, longest := Table{Title: c.Title}, c.longest()
	for i, category := range c.Categories {
		for _, s := range c.Series {
			row := []string{category}
			if len(c.Series) > 1 {
				row, category = append(row, s.Name), ""
			}
			if v, ok := s.value(i); ok {
				row = append(row, c.format(v), strings.Repeat("█", int(math.Ceil(max(v, 0)/longest*barColumns))))
			} else {
				row = append(row, "-")
			}
			table.Rows = append(table.Rows, row)
		}
	}
	table.print(p)
}

// Draw draws the bars under a legend.
func (c Chart) Draw() *Canvas {
	const barWidth, barHeight, groupGap = 420, 16, 8
	canvas, y := NewCanvas(c.Title), 0.0
	left := 0.0
	for _, category := range c.Categories {
		left = max(left, TextWidth(Shorten(category, 40))+8)
	}
	if len(c.Series) > 1 {
		x := left
		for i, s := range c.Series {
			if x > left && x+TextWidth(s.Name) > left+barWidth {
				x, y = left, y+LineHeight
			}
			canvas.Box(Rect{x, y + 3, 11, 11}, seriesColor(i), "")
			canvas.Text(x+16, y, StylePlain, s.Name)
			x += TextWidth(s.Name) + 32
		}
		y += LineHeight + groupGap
	}
	top, longest := y, c.longest()
	for i, category := range c.Categories {
		category = Shorten(category, 40)
		canvas.Text(left-8-TextWidth(category), y+float64(len(c.Series)-1)*barHeight/2, StylePlain, category)
		for j, s := range c.Series {
			if v, ok := s.value(i); ok {
				w := max(v, 0) / longest * barWidth
				canvas.Box(Rect{left, y + 1, w, barHeight - 2}, seriesColor(j), "")
				canvas.Text(left+w+5, y, StyleFaint, c.format(v))
			} else {
				canvas.Text(left+5, y, StyleFaint, "no value")
			}
			y += barHeight
		}
		y += groupGap
	}
	canvas.Line(Pen{Color: Grey}, Point{left, top - 2}, Point{left, max(y-groupGap, top) + 2})
	return canvas
}

// seriesColor goes through Okabe and Ito's colours, which colour-blind readers can tell apart.
func seriesColor(i int) Color {
	colors := [...]Color{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555"}
	return colors[i%len(colors)]
}

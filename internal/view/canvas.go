package view

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The measures of text on a canvas, in pixels. All text is monospaced.
const (
	CharWidth  = 7.2
	LineHeight = 16.0
	margin     = 12.0
)

// TextWidth returns the width of one line of text on a canvas.
func TextWidth(text string) float64 { return float64(columns(text)) * CharWidth }

// A Point is a place on a canvas. Y grows downward.
type Point struct{ X, Y float64 }

// A Rect is given by its top left corner and its size.
type Rect struct{ X, Y, W, H float64 }

// A Pen draws lines.
type Pen struct {
	Color  Color
	Dashed bool
	Arrow  bool // an arrowhead at the last point
}

// A Canvas collects shapes, later ones on top, and writes them as a self-contained SVG image.
// It grows to hold whatever is drawn, at negative coordinates too, and adds the title, a margin
// and a background. Text is escaped.
type Canvas struct {
	title    string
	body     strings.Builder
	min, max Point
	refusal  error // why nothing was drawn
}

// NewCanvas returns an empty canvas. The title may be empty.
func NewCanvas(title string) *Canvas { return &Canvas{title: title} }

// refuse writes why the figure is not drawn, and returns c.
func (c *Canvas) refuse(why error) *Canvas {
	c.refusal = why
	c.Text(0, 0, StyleWarning, why.Error())
	return c
}

func (c *Canvas) cover(x, y float64) {
	c.min = Point{min(c.min.X, x), min(c.min.Y, y)}
	c.max = Point{max(c.max.X, x), max(c.max.Y, y)}
}

// Box draws a rectangle. An empty fill or stroke is left out.
func (c *Canvas) Box(r Rect, fill, stroke Color) { c.RoundBox(r, 0, fill, stroke) }

// RoundBox draws a rectangle with rounded corners.
func (c *Canvas) RoundBox(r Rect, radius float64, fill, stroke Color) {
	c.cover(r.X, r.Y)
	c.cover(r.X+r.W, r.Y+r.H)
	fmt.Fprintf(&c.body, `<rect x="%s" y="%s" width="%s" height="%s" rx="%s" fill="%s" stroke="%s"/>`+"\n",
		px(r.X), px(r.Y), px(r.W), px(r.H), px(radius), paint(fill), paint(stroke))
}

// Text draws one line of text, LineHeight high, with its top left corner at x, y.
func (c *Canvas) Text(x, y float64, style Style, text string) { c.Spans(x, y, Span{style, text}) }

// Code draws one line of IR in colour.
func (c *Canvas) Code(x, y float64, text string) { c.Spans(x, y, Highlight(text)...) }

// Spans draws one line of text in several styles. It is fitted to its TextWidth, whatever
// monospaced font the reader has.
func (c *Canvas) Spans(x, y float64, spans ...Span) {
	var content strings.Builder
	width := 0.0
	for _, span := range spans {
		width += TextWidth(span.Text)
		switch style := styles[span.Style]; {
		case style.bold:
			fmt.Fprintf(&content, `<tspan fill="%s" font-weight="bold">%s</tspan>`, style.ink, escape(span.Text))
		case span.Style != StylePlain:
			fmt.Fprintf(&content, `<tspan fill="%s">%s</tspan>`, style.ink, escape(span.Text))
		default:
			content.WriteString(escape(span.Text))
		}
	}
	if width == 0 {
		return
	}
	c.cover(x, y)
	c.cover(x+width, y+LineHeight)
	fmt.Fprintf(&c.body, `<text x="%s" y="%s" textLength="%s" xml:space="preserve">%s</text>`+"\n",
		px(x), px(y+12), px(width), content.String())
}

// Line draws a line through two or more points, with its corners rounded.
func (c *Canvas) Line(pen Pen, points ...Point) {
	if len(points) < 2 {
		return
	}
	const radius = 7
	path := []string{"M" + points[0].svg()}
	for i := 1; i < len(points)-1; i++ {
		p := points[i]
		path = append(path, "L"+p.toward(points[i-1], radius).svg(), "Q"+p.svg(), " "+p.toward(points[i+1], radius).svg())
	}
	c.stroke(pen, strings.Join(path, "")+"L"+points[len(points)-1].svg(), points)
}

// Curve draws a cubic Bézier curve.
func (c *Canvas) Curve(pen Pen, from, control1, control2, to Point) {
	c.curves(pen, route{from, control1, control2, to})
}

func (c *Canvas) curves(pen Pen, r route) {
	path := []string{"M" + r[0].svg()}
	for i := 1; i < len(r); i += 3 {
		if r[i] == r[i-1] && r[i+1] == r[i+2] {
			path = append(path, "L"+r[i+2].svg())
		} else {
			path = append(path, "C"+r[i].svg(), " "+r[i+1].svg(), " "+r[i+2].svg())
		}
	}
	c.stroke(pen, strings.Join(path, ""), slices.Compact(slices.Clone(r)))
}

func (c *Canvas) stroke(pen Pen, path string, points []Point) {
	for _, p := range points {
		c.cover(p.X, p.Y)
	}
	dashes := ""
	if pen.Dashed {
		dashes = ` stroke-dasharray="5 3"`
	}
	fmt.Fprintf(&c.body, `<path d="%s" fill="none" stroke="%s" stroke-width="1.4"%s/>`+"\n", path, paint(pen.Color), dashes)
	if !pen.Arrow || len(points) < 2 {
		return
	}
	tip, from := points[len(points)-1], points[len(points)-2]
	angle := math.Atan2(from.Y-tip.Y, from.X-tip.X)
	barb := func(turn float64) string {
		return Point{tip.X + 9*math.Cos(angle+turn), tip.Y + 9*math.Sin(angle+turn)}.svg()
	}
	fmt.Fprintf(&c.body, `<path d="M%sL%sL%sZ" fill="%s"/>`+"\n", tip.svg(), barb(0.42), barb(-0.42), paint(pen.Color))
}

// toward returns the point at a distance from p in the direction of q, but at most halfway there.
func (p Point) toward(q Point, distance float64) Point {
	length := math.Hypot(q.X-p.X, q.Y-p.Y)
	if length == 0 {
		return p
	}
	t := min(distance/length, 0.5)
	return Point{p.X + (q.X-p.X)*t, p.Y + (q.Y-p.Y)*t}
}

func (p Point) svg() string { return px(p.X) + " " + px(p.Y) }

// frame returns the area of the image: the drawing, the title above it and the margin.
func (c *Canvas) frame() Rect {
	r := Rect{c.min.X, c.min.Y, max(c.max.X-c.min.X, TextWidth(c.title)), c.max.Y - c.min.Y}
	if c.title != "" {
		r.Y, r.H = r.Y-LineHeight-8, r.H+LineHeight+8
	}
	return Rect{r.X - margin, r.Y - margin, math.Ceil(r.W + 2*margin), math.Ceil(r.H + 2*margin)}
}

// SVG returns the image as a document.
func (c *Canvas) SVG() string {
	r := c.frame()
	var under Canvas
	under.RoundBox(r, 4, Paper, "")
	under.Text(r.X+margin, r.Y+margin, StyleTitle, c.title)
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[3]s" height="%[4]s" viewBox="%[1]s %[2]s %[3]s %[4]s" `+
		`font-family="%[5]s" font-size="12" fill="%[6]s">`+"\n%[7]s%[8]s</svg>\n",
		px(r.X), px(r.Y), px(r.W), px(r.H), monospace, Ink, under.body.String(), c.body.String())
}

const monospace = "Menlo,Consolas,'DejaVu Sans Mono',monospace"

// px writes a length to a tenth of a pixel. The bias decides halves the same way on every
// processor, whether or not it fused the arithmetic that led here.
func px(v float64) string { return strconv.FormatFloat(math.Floor(v*10+0.501)/10, 'f', -1, 64) }

func paint(c Color) string {
	if c == "" {
		return "none"
	}
	return escape(string(c))
}

// escape makes one line of text safe in HTML and SVG, as content or as a quoted attribute.
func escape(text string) string { return html.EscapeString(Printable(text)) }

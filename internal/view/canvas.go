package view

import (
	"math"
	"slices"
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

// A Canvas collects shapes, later ones on top, and writes them as a self-contained SVG or PNG image.
// It grows to hold whatever is drawn, at negative coordinates too, and adds the title, a margin
// and a background. Text is escaped.
type Canvas struct {
	title    string
	shapes   []shape
	min, max Point
	refusal  error // why nothing was drawn
}

// A shape can be written in both formats.
type shape interface {
	writeSVG(w *svgWriter)
	paint(r *raster)
}

type boxShape struct {
	Rect
	radius       float64
	fill, stroke Color
}

type textShape struct {
	at    Point
	width float64
	spans []Span
}

type pathShape struct {
	pen   Pen
	route route
}

type triangleShape struct {
	corners [3]Point
	fill    Color
}

// An insetShape is another canvas, with its title and margin.
type insetShape struct {
	at     Point
	canvas *Canvas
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

// Bottom returns the Y below all that has been drawn.
func (c *Canvas) Bottom() float64 { return c.max.Y }

// Box draws a rectangle. An empty fill or stroke is left out.
func (c *Canvas) Box(r Rect, fill, stroke Color) { c.RoundBox(r, 0, fill, stroke) }

// RoundBox draws a rectangle with rounded corners.
func (c *Canvas) RoundBox(r Rect, radius float64, fill, stroke Color) {
	c.cover(r.X, r.Y)
	c.cover(r.X+r.W, r.Y+r.H)
	c.shapes = append(c.shapes, boxShape{r, radius, fill, stroke})
}

// Text draws one line of text, LineHeight high, with its top left corner at x, y.
func (c *Canvas) Text(x, y float64, style Style, text string) { c.Spans(x, y, Span{style, text}) }

// Code draws one line of IR in colour.
func (c *Canvas) Code(x, y float64, text string) { c.Spans(x, y, Highlight(text)...) }

// Spans draws one line of text in several styles. It is fitted to its TextWidth, whatever
// monospaced font the reader has.
func (c *Canvas) Spans(x, y float64, spans ...Span) {
	width := 0.0
	for _, span := range spans {
		width += TextWidth(span.Text)
	}
	if width == 0 {
		return
	}
	c.cover(x, y)
	c.cover(x+width, y+LineHeight)
	c.shapes = append(c.shapes, textShape{Point{x, y}, width, slices.Clone(spans)})
}

// A Key says what a colour means.
type Key struct {
	Fill    Color
	Meaning string
}

// Legend draws a row of keys below all that has been drawn.
func (c *Canvas) Legend(keys ...Key) {
	x := 0.0
	y := c.max.Y + 8
	for _, key := range keys {
		c.Box(Rect{x, y + 2, 12, 12}, key.Fill, Rule)
		c.Text(x+17, y, StyleFaint, key.Meaning)
		x += TextWidth(key.Meaning) + 30
	}
}

// Line draws a line through two or more points, with its corners rounded.
func (c *Canvas) Line(pen Pen, points ...Point) {
	if len(points) < 2 {
		return
	}
	const radius = 7
	r := route{points[0]}
	straightTo := func(p Point) { r = append(r, r[len(r)-1], p, p) }
	for i := 1; i < len(points)-1; i++ {
		corner := points[i]
		straightTo(corner.toward(points[i-1], radius))
		r = append(r, corner, corner, corner.toward(points[i+1], radius))
	}
	straightTo(points[len(points)-1])
	c.curves(pen, r)
}

// Curve draws a cubic Bézier curve.
func (c *Canvas) Curve(pen Pen, from, control1, control2, to Point) {
	c.curves(pen, route{from, control1, control2, to})
}

func (c *Canvas) curves(pen Pen, r route) {
	for _, p := range r {
		c.cover(p.X, p.Y)
	}
	c.shapes = append(c.shapes, pathShape{pen, r})
	points := slices.Compact(slices.Clone(r))
	if !pen.Arrow || len(points) < 2 {
		return
	}
	tip := points[len(points)-1]
	from := points[len(points)-2]
	angle := math.Atan2(from.Y-tip.Y, from.X-tip.X)
	barb := func(turn float64) Point { return Point{tip.X + 9*math.Cos(angle+turn), tip.Y + 9*math.Sin(angle+turn)} }
	c.shapes = append(c.shapes, triangleShape{[3]Point{tip, barb(0.42), barb(-0.42)}, pen.Color})
}

// place draws another canvas, with its title and margin, with its top left corner at x, y.
func (c *Canvas) place(other *Canvas, x, y float64) {
	r := other.frame()
	c.shapes = append(c.shapes, insetShape{Point{x, y}, other})
	c.cover(x+r.W, y+r.H)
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

// frame returns the area of the image: the drawing, the title above it and the margin.
func (c *Canvas) frame() Rect {
	r := Rect{c.min.X, c.min.Y, max(c.max.X-c.min.X, TextWidth(c.title)), c.max.Y - c.min.Y}
	if c.title != "" {
		r.Y -= LineHeight + 8
		r.H += LineHeight + 8
	}
	whole := func(length float64) float64 { return math.Ceil(float64(tenths(length+2*margin)) / 10) }
	return Rect{r.X - margin, r.Y - margin, whole(r.W), whole(r.H)}
}

// Size returns the width and height of the image.
func (c *Canvas) Size() (width, height float64) {
	r := c.frame()
	return r.W, r.H
}

// framed returns the shapes, after the background and the title.
func (c *Canvas) framed() []shape {
	r := c.frame()
	var under Canvas
	under.RoundBox(r, 4, Paper, "")
	under.Text(r.X+margin, r.Y+margin, StyleTitle, c.title)
	return slices.Concat(under.shapes, c.shapes)
}

// tenths rounds a length to a tenth of a pixel. The bias decides halves the same way on every
// processor, whether or not it fused the arithmetic that led here.
func tenths(length float64) int { return int(math.Floor(length*10 + 0.501)) }

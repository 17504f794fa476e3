package view

import (
	"errors"
	"fmt"
	"strings"
)

// maxDrawnLines is the most text that is drawn as an image.
const maxDrawnLines = 5000

// SVG returns v as a self-contained image: the figures in it, one below the other, or else its text.
func SVG(v View) (string, error) {
	var canvases []*Canvas
	for _, figure := range figures(v) {
		canvases = append(canvases, figure.Draw())
	}
	if len(canvases) == 0 {
		canvases = append(canvases, drawText(v))
	}
	for _, c := range canvases {
		if c.refusal != nil {
			return "", c.refusal
		}
	}
	return stack(canvases).SVG(), nil
}

// HasFigure reports whether there is anything in v to draw other than text.
func HasFigure(v View) bool { return len(figures(v)) > 0 }

func figures(v View) []Figure {
	var found []Figure
	switch v := v.(type) {
	case Figure:
		found = append(found, v)
	case Picture:
		found = append(found, v.Figure)
	case Rich:
		found = figures(v.View)
	case Group:
		for _, member := range v {
			found = append(found, figures(member)...)
		}
	case Pages:
		for _, page := range v.Pages {
			found = append(found, figures(page.View)...)
		}
	}
	return found
}

// stack puts canvases one below the other.
func stack(canvases []*Canvas) *Canvas {
	if len(canvases) == 1 {
		return canvases[0]
	}
	all := NewCanvas("")
	for _, c := range canvases {
		all.place(c, 0, all.max.Y)
	}
	return all
}

// Draw draws the moves above the code before and after.
func (s Step) Draw() *Canvas {
	c := drawText(Step{Moves: s.Moves})
	c.title = s.Title
	x, y := 0.0, c.max.Y+8
	for _, side := range s.sides() {
		listing := side.draw()
		if listing.refusal != nil {
			return listing
		}
		c.place(listing, x, y)
		x += listing.frame().W
	}
	return c
}

// draw draws the listing with its marked lines shaded.
func (l Listing) draw() *Canvas {
	text := drawText(Listing{Lines: l.Lines})
	c := NewCanvas(l.Title)
	for i, line := range l.Lines {
		if line.marked() {
			c.Box(Rect{0, float64(i) * LineHeight, text.max.X, LineHeight}, marks[line.Mark].fill, "")
		}
	}
	c.shapes = append(c.shapes, text.shapes...)
	c.max = text.max
	c.refusal = text.refusal
	return c
}

// drawText draws v as a terminal shows it.
func drawText(v View) *Canvas {
	out := &canvasSink{canvas: NewCanvas("")}
	p := printer{out: out, styled: true}
	p.view(v)
	if len(out.spans) > 0 {
		out.endLine()
	}
	switch {
	case out.lines > maxDrawnLines:
		return NewCanvas("").refuse(fmt.Errorf("the text has %d lines, and at most %d are drawn", out.lines, maxDrawnLines))
	case v == nil:
		return out.canvas.refuse(errors.New("there is nothing to draw"))
	}
	return out.canvas
}

type canvasSink struct {
	canvas *Canvas
	spans  []Span
	lines  int
}

func (s *canvasSink) put(style Style, text string) {
	s.spans = append(s.spans, Span{style, strings.ReplaceAll(text, "\t", "    ")})
}

func (s *canvasSink) endLine() {
	if s.lines < maxDrawnLines {
		s.canvas.Spans(0, float64(s.lines)*LineHeight, s.spans...)
	}
	s.spans = s.spans[:0]
	s.lines++
}

package view

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strconv"
	"strings"

	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

// PNG returns the image as pixels, for a page that will not show SVG. It is plain, so that it is
// small: a few kilobytes, with a palette. Only whole numbers go into it, so it is the same on every
// processor, which a general rasteriser's floats and smoothing would not give.
func (c *Canvas) PNG() []byte {
	frame := c.frame()
	r := &raster{origin: image.Pt(-tenths(frame.X), -tenths(frame.Y)), indices: map[color.RGBA]uint8{}}
	size := r.pixel(Point{frame.X + frame.W, frame.Y + frame.H})
	r.image = image.NewPaletted(image.Rectangle{Max: size}, nil)
	r.index(rgb(Paper))
	for _, s := range c.framed() {
		s.paint(r)
	}
	var file bytes.Buffer
	_ = png.Encode(&file, r.image) // the frame is never empty, and a Buffer cannot fail
	return file.Bytes()
}

// A pixel is nine tenths of a canvas's, which makes a character as wide as the font's eight.
const (
	tenthsPerPixel = 9
	glyphWidth     = 8
)

type raster struct {
	image   *image.Paletted
	origin  image.Point // where the canvas's 0, 0 is, in tenths
	indices map[color.RGBA]uint8
}

func (r *raster) inTenths(p Point) image.Point {
	return image.Pt(tenths(p.X), tenths(p.Y)).Add(r.origin)
}

func (r *raster) pixel(p Point) image.Point { return r.inTenths(p).Div(tenthsPerPixel) }

// index returns a colour's place in the palette. Once that is full, the nearest colour stands in.
func (r *raster) index(c color.RGBA) uint8 {
	if _, known := r.indices[c]; !known {
		if len(r.image.Palette) < 256 {
			r.image.Palette = append(r.image.Palette, c)
		}
		r.indices[c] = uint8(r.image.Palette.Index(c))
	}
	return r.indices[c]
}

func rgb(c Color) color.RGBA {
	n, _ := strconv.ParseUint(strings.TrimPrefix(string(c), "#"), 16, 24) // what is not #rrggbb is black
	return color.RGBA{uint8(n >> 16), uint8(n >> 8), uint8(n), 255}
}

func (r *raster) fill(area image.Rectangle, c Color) {
	if c == "" {
		return
	}
	index := r.index(rgb(c))
	area = area.Intersect(r.image.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := r.image.Pix[r.image.PixOffset(area.Min.X, y):][:area.Dx()]
		for x := range row {
			row[x] = index
		}
	}
}

func (b boxShape) paint(r *raster) {
	from := r.pixel(Point{b.X, b.Y})
	to := r.pixel(Point{b.X + b.W, b.Y + b.H})
	r.fill(image.Rectangle{from, to}, b.fill)
	r.fill(image.Rect(from.X, from.Y, to.X+1, from.Y+1), b.stroke)
	r.fill(image.Rect(from.X, to.Y, to.X+1, to.Y+1), b.stroke)
	r.fill(image.Rect(from.X, from.Y, from.X+1, to.Y), b.stroke)
	r.fill(image.Rect(to.X, from.Y, to.X+1, to.Y), b.stroke)
}

func (t textShape) paint(r *raster) {
	dot := r.pixel(Point{t.at.X, t.at.Y + baseline})
	for _, span := range t.spans {
		style := styles[span.Style]
		face := inconsolata.Regular8x16
		if style.bold {
			face = inconsolata.Bold8x16
		}
		for _, character := range Printable(span.Text) {
			area, mask, inMask, _, _ := face.Glyph(fixed.P(dot.X, dot.Y), character)
			if mask != nil {
				r.blend(area, mask.(*image.Alpha), inMask, rgb(style.ink))
			}
			dot.X += glyphWidth * columns(string(character))
		}
	}
}

// blend paints through a mask. Two shades of ink are enough to read, and keep the file small.
func (r *raster) blend(area image.Rectangle, mask *image.Alpha, inMask image.Point, ink color.RGBA) {
	for y := range area.Dy() {
		for x := range area.Dx() {
			at := area.Min.Add(image.Pt(x, y))
			opacity := mask.AlphaAt(inMask.X+x, inMask.Y+y).A
			if opacity < 56 || !at.In(r.image.Rect) {
				continue
			}
			shade := ink
			if opacity < 140 {
				under := r.image.At(at.X, at.Y).(color.RGBA)
				shade = color.RGBA{ink.R/2 + under.R/2, ink.G/2 + under.G/2, ink.B/2 + under.B/2, 255}
			}
			r.image.SetColorIndex(at.X, at.Y, r.index(shade))
		}
	}
}

func (p pathShape) paint(r *raster) {
	index := r.index(rgb(p.pen.Color))
	last := r.pixel(p.route[0])
	drawn := 0
	lineTo := func(to image.Point) {
		along := to.Sub(last)
		length := max(along.X, -along.X, along.Y, -along.Y)
		for i := range length {
			at := last.Add(along.Mul(i).Div(length))
			if !p.pen.Dashed || drawn%9 < 6 {
				r.image.SetColorIndex(at.X, at.Y, index)
			}
			drawn++
		}
		last = to
	}
	// Each Bézier curve becomes n straight pieces, by Bernstein's polynomials with t = i/n.
	const n = 16
	for k := 1; k < len(p.route); k += 3 {
		for i := 1; i <= n; i++ {
			j := n - i
			var sum image.Point
			for m, weight := range [4]int{j * j * j, 3 * j * j * i, 3 * j * i * i, i * i * i} {
				sum = sum.Add(r.inTenths(p.route[k-1+m]).Mul(weight))
			}
			lineTo(sum.Div(n * n * n * tenthsPerPixel))
		}
	}
}

func (t triangleShape) paint(r *raster) {
	var corners [3]image.Point
	var bounds image.Rectangle
	for i, corner := range t.corners {
		corners[i] = r.pixel(corner)
		bounds = bounds.Union(image.Rectangle{corners[i], corners[i].Add(image.Pt(1, 1))})
	}
	// A pixel is inside unless it is to the left of one edge and to the right of another.
	inside := func(p image.Point) bool {
		var left, right bool
		for i, from := range corners {
			edge := corners[(i+1)%3].Sub(from)
			cross := edge.X*(p.Y-from.Y) - edge.Y*(p.X-from.X)
			left = left || cross < 0
			right = right || cross > 0
		}
		return !left || !right
	}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if inside(image.Pt(x, y)) {
				r.image.SetColorIndex(x, y, r.index(rgb(t.fill)))
			}
		}
	}
}

func (i insetShape) paint(r *raster) {
	frame := i.canvas.frame()
	inner := *r
	inner.origin = r.inTenths(Point{i.at.X - frame.X, i.at.Y - frame.Y})
	for _, s := range i.canvas.framed() {
		s.paint(&inner)
	}
}

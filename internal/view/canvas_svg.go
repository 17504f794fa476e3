package view

import (
	"fmt"
	"html"
	"strconv"
	"strings"
)

type svgWriter struct{ strings.Builder }

const monospace = "Menlo,Consolas,'DejaVu Sans Mono',monospace"

// SVG returns the image as a document.
func (c *Canvas) SVG() string {
	var w svgWriter
	r := c.frame()
	fmt.Fprintf(&w, `<svg xmlns="http://www.w3.org/2000/svg" width="%[3]s" height="%[4]s" viewBox="%[1]s %[2]s %[3]s %[4]s" `+
		`font-family="%[5]s" font-size="12" fill="%[6]s">`+"\n", px(r.X), px(r.Y), px(r.W), px(r.H), monospace, Ink)
	for _, s := range c.framed() {
		s.writeSVG(&w)
	}
	w.WriteString("</svg>\n")
	return w.String()
}

func (b boxShape) writeSVG(w *svgWriter) {
	fmt.Fprintf(w, `<rect x="%s" y="%s" width="%s" height="%s" rx="%s" fill="%s" stroke="%s"/>`+"\n",
		px(b.X), px(b.Y), px(b.W), px(b.H), px(b.radius), paint(b.fill), paint(b.stroke))
}

func (t textShape) writeSVG(w *svgWriter) {
	fmt.Fprintf(w, `<text x="%s" y="%s" textLength="%s" xml:space="preserve">`, px(t.at.X), px(t.at.Y+baseline), px(t.width))
	for _, span := range t.spans {
		switch style := styles[span.Style]; {
		case span.Text == "":
		case style.bold:
			fmt.Fprintf(w, `<tspan fill="%s" font-weight="bold">%s</tspan>`, style.ink, escape(span.Text))
		case span.Style != StylePlain:
			fmt.Fprintf(w, `<tspan fill="%s">%s</tspan>`, style.ink, escape(span.Text))
		default:
			w.WriteString(escape(span.Text))
		}
	}
	w.WriteString("</text>\n")
}

// baseline is how far below the top of a line its letters stand.
const baseline = 12

func (p pathShape) writeSVG(w *svgWriter) {
	r := p.route
	w.WriteString(`<path d="M` + r[0].svg())
	for i := 1; i < len(r); i += 3 {
		if r[i] == r[i-1] && r[i+1] == r[i+2] {
			w.WriteString("L" + r[i+2].svg())
		} else {
			w.WriteString("C" + r[i].svg() + " " + r[i+1].svg() + " " + r[i+2].svg())
		}
	}
	fmt.Fprintf(w, `" fill="none" stroke="%s" stroke-width="1.4"`, paint(p.pen.Color))
	if p.pen.Dashed {
		w.WriteString(` stroke-dasharray="5 3"`)
	}
	w.WriteString("/>\n")
}

func (t triangleShape) writeSVG(w *svgWriter) {
	fmt.Fprintf(w, `<path d="M%sL%sL%sZ" fill="%s"/>`+"\n", t.corners[0].svg(), t.corners[1].svg(), t.corners[2].svg(), paint(t.fill))
}

func (i insetShape) writeSVG(w *svgWriter) {
	fmt.Fprintf(w, "<g transform=\"translate(%s)\">\n%s</g>\n", i.at.svg(), i.canvas.SVG())
}

func (p Point) svg() string { return px(p.X) + " " + px(p.Y) }

func px(length float64) string { return strconv.FormatFloat(float64(tenths(length))/10, 'f', -1, 64) }

func paint(c Color) string {
	if c == "" {
		return "none"
	}
	return escape(string(c))
}

// escape makes one line of text safe in HTML and SVG, as content or as a quoted attribute.
func escape(text string) string { return html.EscapeString(Printable(text)) }

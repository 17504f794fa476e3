package view

import (
	"fmt"
	"slices"
	"strings"
)

// HTML returns v as a fragment for a notebook, with text in place of its pictures; see [Parts].
//
// It has only the tags that every one of Jupyter's sanitisers keeps: div, span, pre, code, b and i.
// That of exports prints any other as text, and also drops styles, so it must read without them.
// Backgrounds are translucent and inks are of middle brightness, to suit a light page and a dark one.
func HTML(v View) string {
	var h htmlWriter
	h.view(v)
	if h.Len() == 0 {
		return ""
	}
	// The classes keep MathJax from reading what stands between two dollar signs as a formula.
	return `<div class="tex2jax_ignore mathjax_ignore">` + "\n" + h.String() + "</div>"
}

// What a page shows at once.
const (
	maxHTMLLines = 5000 // of one listing or table
	maxHTMLPages = 200
)

// pageInks are the colours of text on a page, for those of pictures.
var pageInks = map[Color]Color{
	Grey: "#737b85", Blue: "#2b7bd6", Green: "#2a8a45", Amber: "#a5700a", Red: "#d6454f", Purple: "#955ddb", Teal: "#16858f",
}

// pageFills are the backgrounds on a page, for those of pictures.
var pageFills = map[Color]Color{
	PaleGrey:  "rgba(127,127,127,0.07)",
	PaleGreen: "rgba(46,160,67,0.16)",
	PaleAmber: "rgba(230,180,0,0.18)",
	PaleRed:   "rgba(248,81,73,0.16)",
}

type htmlWriter struct{ strings.Builder }

func (h *htmlWriter) view(v View) {
	switch v := v.(type) {
	case nil:
	case Group:
		for _, member := range joinChanges(flatten(v)) {
			h.view(member)
		}
	case Text:
		h.text(v)
	case Listing:
		h.listing(v)
	case Diff:
		h.listing(v.listing())
	case Step:
		h.step(v)
	case Pages:
		h.pages(v)
	case Picture:
		h.view(v.Twin)
	case Rich:
		h.view(v.View)
	default:
		h.preformatted(v)
	}
}

func flatten(g Group) Group {
	var flat Group
	for _, v := range g {
		if inner, ok := v.(Group); ok {
			flat = append(flat, flatten(inner)...)
		} else if v != nil {
			flat = append(flat, v)
		}
	}
	return flat
}

// joinChanges makes one listing of neighbouring untitled ones that start with a change, such as
// those with which the lines of a cell are confirmed one by one.
func joinChanges(g Group) Group {
	var joined Group
	var run []Line
	for _, v := range append(slices.Clip(g), nil) {
		if l, ok := v.(Listing); ok && l.Title == "" && len(l.Lines) > 0 && (l.Lines[0].Mark == Added || l.Lines[0].Mark == Removed) {
			run = append(run, l.Lines...)
			continue
		}
		if run != nil {
			joined = append(joined, Listing{Lines: run})
			run = nil
		}
		joined = append(joined, v)
	}
	return joined
}

func (h *htmlWriter) title(text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintf(h, `<div style="margin:4px 0"><b>%s</b></div>`+"\n", escape(strings.TrimSuffix(line, "\n")))
	}
}

// card shows code, whose lines are never wrapped. In an export a <pre> has the font of prose, and only <code> keeps columns in line.
func (h *htmlWriter) card(content func()) {
	fmt.Fprintf(h, `<pre style="background-color:%s;margin:4px 0;padding:6px 8px;border-radius:4px;`+
		`font-size:12px;line-height:1.35;white-space:pre;overflow-x:auto">`, pageFills[PaleGrey])
	h.WriteString(`<code style="display:block;background-color:transparent;line-height:1.35;white-space:pre">`)
	content()
	h.WriteString("</code></pre>\n")
}

// prose shows text that is wrapped between words. It is no <pre>, which Jupyter's style sheets
// break anywhere.
func (h *htmlWriter) prose(fill Color, v View, colored bool) {
	box := "background-color:transparent;padding:0"
	if fill != "" {
		box = fmt.Sprintf("background-color:%s;padding:6px 8px;border-radius:4px", pageFills[fill])
	}
	fmt.Fprintf(h, `<div><code style="display:block;white-space:pre-wrap;font-size:13px;margin:4px 0;%s">`, box)
	h.lines(v, colored)
	h.WriteString("</code></div>\n")
}

func (h *htmlWriter) text(t Text) {
	if strings.TrimSpace(t.Text) != "" {
		h.prose(map[Tone]Color{Good: PaleGreen, Warning: PaleAmber, Error: PaleRed}[t.Tone], t, false)
	}
}

// preformatted shows v as a terminal does. A blank line that parts two results there is not needed here.
func (h *htmlWriter) preformatted(v View) {
	if strings.TrimSpace(String(v)) != "" {
		h.card(func() { h.lines(v, true) })
	}
}

func (h *htmlWriter) lines(v View, colored bool) {
	out := &htmlSink{h: h, colored: colored}
	p := printer{out: out, styled: true}
	p.view(v)
	h.leftOut(out.lines-maxHTMLLines, "lines")
}

func (h *htmlWriter) leftOut(n int, what string) {
	if n > 0 {
		fmt.Fprintf(h, "<i>… and %d more %s</i>\n", n, what)
	}
}

type htmlSink struct {
	h       *htmlWriter
	colored bool
	lines   int
}

func (s *htmlSink) put(style Style, text string) {
	if !s.colored {
		style = StylePlain
	}
	if s.lines < maxHTMLLines {
		s.h.spans(Span{style, text})
	}
}

func (s *htmlSink) endLine() {
	s.lines++
	if s.lines <= maxHTMLLines {
		s.h.WriteByte('\n')
	}
}

func (h *htmlWriter) spans(spans ...Span) {
	for _, span := range spans {
		style := styles[span.Style]
		tag := "span"
		if style.bold {
			tag = "b"
		}
		switch ink := pageInks[style.ink]; {
		case ink != "":
			fmt.Fprintf(h, `<%s style="color:%s">%s</%[1]s>`, tag, ink, escape(span.Text))
		case style.bold:
			fmt.Fprintf(h, "<b>%s</b>", escape(span.Text))
		default:
			h.WriteString(escape(span.Text))
		}
	}
}

func (h *htmlWriter) listing(l Listing) {
	h.title(l.Title)
	if !slices.ContainsFunc(l.Lines, func(line Line) bool { return strings.TrimSpace(line.Text+line.Note) != "" }) {
		return
	}
	lines := l.Lines[:min(len(l.Lines), maxHTMLLines)]
	gutter := slices.ContainsFunc(lines, Line.marked)
	indent := noteIndent(lines)
	h.card(func() {
		for _, line := range lines {
			h.line(line, gutter, indent)
		}
		h.leftOut(len(l.Lines)-len(lines), "lines")
	})
}

func (h *htmlWriter) line(line Line, gutter bool, noteIndent int) {
	mark := marks[line.Mark]
	if line.marked() {
		fmt.Fprintf(h, `<span style="background-color:%s;display:inline-block;min-width:100%%">`, pageFills[mark.fill])
	}
	if gutter {
		h.spans(Span{mark.style, mark.sign + " "})
	}
	h.spans(line.spans()...)
	if line.Note != "" {
		h.spans(Span{StyleFaint, strings.Repeat(" ", max(noteIndent-columns(line.Text), 0)) + "  ; " + line.Note})
	}
	if line.marked() {
		h.WriteString("</span>")
	}
	h.WriteByte('\n')
}

func (h *htmlWriter) step(s Step) {
	h.title(s.Title)
	if len(s.Moves) > 0 {
		h.prose(PaleGrey, Step{Moves: s.Moves}, true)
	}
	sides := s.sides()
	for _, side := range sides {
		fmt.Fprintf(h, `<div style="display:inline-block;vertical-align:top;width:%d%%;margin-right:1%%">`, 100/len(sides)-1)
		h.listing(side)
		h.WriteString("</div>")
	}
}

// pages is a list that scrolls. Our JupyterLab extension goes by the classes, and folds each page.
func (h *htmlWriter) pages(ps Pages) {
	h.title(ps.Title)
	if len(ps.Pages) == 0 {
		return
	}
	h.WriteString(`<div class="irlab-pages" style="max-height:700px;overflow-y:auto">` + "\n")
	for i, page := range ps.Pages[:min(len(ps.Pages), maxHTMLPages)] {
		class := "irlab-page"
		if i == 0 {
			class += " irlab-open"
		}
		title, content := page.split()
		fmt.Fprintf(h, `<div class="%s"><div class="irlab-page-title"><b>%s</b></div><div class="irlab-page-body">`+"\n", class, escape(title))
		h.view(content)
		h.WriteString("</div></div>\n")
	}
	h.leftOut(len(ps.Pages)-maxHTMLPages, "pages")
	h.WriteString("</div>\n")
}

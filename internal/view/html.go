package view

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// HTML returns v as a fragment for a notebook. It uses only what JupyterLab leaves of a notebook
// that it does not trust: no script, style sheet or inline SVG. Pictures are images with data
// addresses, and whatever has colours also has its own background.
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
	outlineFrom  = 40   // nodes, from which a graph is first shown without code
	widestFitted = 1200 // pixels; a wider picture scrolls and does not shrink
	tallestShown = 2400 // pixels; a taller one scrolls
)

type htmlWriter struct{ strings.Builder }

func (h *htmlWriter) view(v View) {
	switch v := v.(type) {
	case nil:
	case Group:
		for _, member := range joinChanges(v) {
			h.view(member)
		}
	case Text:
		h.text(v)
	case Listing:
		h.listing(v)
	case Diff:
		h.listing(v.listing())
	case Table:
		h.table(v)
	case Step:
		h.step(v)
	case Pages:
		h.pages(v)
	case Graph:
		h.graph(v)
	case Tree:
		h.tree(v)
	case Picture:
		h.picture(v.Figure.Draw(), v.Twin)
	case Rich:
		h.view(v.View)
	case Chart:
		h.picture(v.Draw(), v)
	default:
		h.preformatted(v)
	}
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
			joined, run = append(joined, Listing{Lines: run}), nil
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

func (h *htmlWriter) openCard(fill Color, wrap string) {
	fmt.Fprintf(h, `<pre style="background-color:%s;color:%s;margin:4px 0;padding:6px 8px;border-radius:4px;`+
		`font-size:12px;line-height:1.35;white-space:%s;overflow-x:auto">`, fill, Ink, wrap)
}

const cardFill Color = "#f8f9fb"

func (h *htmlWriter) text(t Text) {
	if t.Text == "" {
		return
	}
	if t.Tone == Plain || t.Tone == Note {
		h.WriteString(`<pre style="margin:4px 0;white-space:pre-wrap">`) // in the page's own colours
	} else {
		h.openCard(map[Tone]Color{Good: PaleGreen, Warning: PaleAmber, Error: PaleRed}[t.Tone], "pre-wrap")
	}
	h.lines(t, false)
	h.WriteString("</pre>\n")
}

// preformatted shows v as a terminal does.
func (h *htmlWriter) preformatted(v View) {
	h.openCard(cardFill, "pre")
	h.lines(v, true)
	h.WriteString("</pre>\n")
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
	if s.lines++; s.lines <= maxHTMLLines {
		s.h.WriteByte('\n')
	}
}

func (h *htmlWriter) spans(spans ...Span) {
	for _, span := range spans {
		switch style := styles[span.Style]; {
		case style.bold:
			fmt.Fprintf(h, `<b style="color:%s">%s</b>`, style.ink, escape(span.Text))
		case span.Style != StylePlain:
			fmt.Fprintf(h, `<span style="color:%s">%s</span>`, style.ink, escape(span.Text))
		default:
			h.WriteString(escape(span.Text))
		}
	}
}

func (h *htmlWriter) listing(l Listing) {
	h.title(l.Title)
	if len(l.Lines) == 0 {
		return
	}
	h.openCard(cardFill, "pre")
	lines := l.Lines[:min(len(l.Lines), maxHTMLLines)]
	gutter, indent := slices.ContainsFunc(lines, Line.marked), noteIndent(lines)
	for _, line := range lines {
		mark := marks[line.Mark]
		if line.marked() {
			fmt.Fprintf(h, `<span style="background-color:%s;display:inline-block;min-width:100%%">`, mark.fill)
		}
		if gutter {
			h.spans(Span{mark.style, mark.sign + " "})
		}
		h.spans(line.spans()...)
		if line.Note != "" {
			h.spans(Span{StyleFaint, strings.Repeat(" ", max(indent-columns(line.Text), 0)) + "  ; " + line.Note})
		}
		if line.marked() {
			h.WriteString("</span>")
		}
		h.WriteByte('\n')
	}
	h.leftOut(len(l.Lines)-len(lines), "lines")
	h.WriteString("</pre>\n")
}

func (h *htmlWriter) table(t Table) {
	h.title(t.Title)
	right := t.numeric()
	row := func(tag string, cells []string) {
		h.WriteString("<tr>")
		for i := range right {
			align, cell := "left", ""
			if right[i] {
				align = "right"
			}
			if i < len(cells) {
				cell = cells[i]
			}
			fmt.Fprintf(h, `<%s style="text-align:%s;white-space:pre-wrap">%s</%[1]s>`, tag, align, escape(cell))
		}
		h.WriteString("</tr>\n")
	}
	h.WriteString(`<table style="margin-left:0;font-family:monospace">`)
	if len(t.Header) > 0 {
		h.WriteString("<thead>")
		row("th", t.Header)
		h.WriteString("</thead>")
	}
	h.WriteString("<tbody>\n")
	for _, cells := range t.Rows[:min(len(t.Rows), maxHTMLLines)] {
		row("td", cells)
	}
	h.WriteString("</tbody></table>\n")
	h.leftOut(len(t.Rows)-maxHTMLLines, "rows")
}

func (h *htmlWriter) step(s Step) {
	h.title(s.Title)
	if len(s.Moves) > 0 {
		h.openCard(cardFill, "pre-wrap")
		h.lines(Step{Moves: s.Moves}, true)
		h.WriteString("</pre>\n")
	}
	for _, side := range s.sides() {
		h.WriteString(`<div style="display:inline-block;vertical-align:top;width:49%;margin-right:1%">`)
		h.listing(side)
		h.WriteString("</div>")
	}
}

// folded shows content under a title that opens it.
func (h *htmlWriter) folded(title string, open bool, content func()) {
	h.WriteString("<details")
	if open {
		h.WriteString(" open")
	}
	fmt.Fprintf(h, `><summary style="cursor:pointer">%s</summary>`+"\n", escape(title))
	content()
	h.WriteString("</details>\n")
}

func (h *htmlWriter) pages(ps Pages) {
	h.title(ps.Title)
	for i, page := range ps.Pages[:min(len(ps.Pages), maxHTMLPages)] {
		title, content := page.split()
		h.folded(title, i == 0, func() { h.view(content) })
	}
	h.leftOut(len(ps.Pages)-maxHTMLPages, "pages")
}

func (h *htmlWriter) graph(g Graph) {
	if len(g.Nodes) < outlineFrom || !slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.Title != "" && len(n.Lines) > 0 }) {
		h.picture(g.Draw(), g)
		return
	}
	outline := g.outline().Draw()
	h.picture(outline, g)
	if outline.refusal == nil {
		h.folded("with instructions", false, func() { h.image(g.Draw()) })
	}
}

// tree draws a tree that fits the page. A larger one is easier to read as indented text.
func (h *htmlWriter) tree(t Tree) {
	if c := t.Draw(); c.refusal == nil && c.frame().W <= widestFitted && c.frame().H <= tallestShown {
		h.picture(c, t)
	} else {
		h.preformatted(t)
	}
}

func (h *htmlWriter) picture(c *Canvas, twin View) {
	if c.refusal != nil {
		h.text(Text{Note, "Shown as text: " + c.refusal.Error() + "."})
		h.preformatted(twin)
		return
	}
	h.image(c)
	if String(twin) != "" {
		h.folded("as text", false, func() {
			if _, drawn := twin.(Figure); drawn {
				h.preformatted(twin)
			} else {
				h.view(twin)
			}
		})
	}
}

func (h *htmlWriter) image(c *Canvas) {
	r, box, fit := c.frame(), "overflow:auto", "max-width:100%"
	if r.W > widestFitted {
		fit = "max-width:none"
	}
	if r.H > tallestShown {
		box += ";max-height:800px"
	}
	fmt.Fprintf(h, `<div style="%s"><img style="%s" alt="%s" src="data:image/svg+xml;base64,%s"></div>`+"\n",
		box, fit, escape(c.title), base64.StdEncoding.EncodeToString([]byte(c.SVG())))
}

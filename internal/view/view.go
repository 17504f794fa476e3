// Package view has the values that commands return, and shows them as terminal text, HTML and SVG.
//
// A view is plain data made of strings: it knows nothing of modules, and stays valid after the
// module has changed. Every string in it is treated as text, whatever it holds, so callers never
// escape anything.
//
// To add a kind of picture, give a type the method Draw, which paints a [Canvas], and return it in
// a [Picture] together with the view that stands for it in a terminal.
package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// A View is the result of a command. A nil View shows nothing.
type View interface {
	print(p *printer)
}

// A Tone says how a piece of text is meant. It selects a colour and adds no words.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Note       // an aside
	Good
	Warning
	Error
)

// Text is a paragraph. Its own line breaks are kept.
type Text struct {
	Tone Tone
	Text string
}

// Textf formats a paragraph.
func Textf(tone Tone, format string, args ...any) Text {
	return Text{tone, fmt.Sprintf(format, args...)}
}

func (t Text) print(p *printer) {
	for line := range strings.Lines(t.Text) {
		p.line(t.Tone.Style(), strings.TrimSuffix(line, "\n"))
	}
}

// Raw is text for another program to read, such as JSON or generated code. It is printed exactly,
// with no line end added. Only where colour is on, which means that a person is looking, are its
// control characters made visible.
type Raw struct {
	Text string
}

func (r Raw) print(p *printer) { p.exact(r.Text) }

// A Group is several views in order. Nil members are skipped.
type Group []View

func (g Group) print(p *printer) {
	for _, v := range g {
		p.view(v)
	}
}

// Pages are views to page through: a notebook folds each under its title, and a terminal prints them all.
type Pages struct {
	Title  string
	Pages  []Page
	Folded bool // a terminal prints only the title
}

// A Page is one of [Pages]. If its Title is empty and its View is a [Step], it takes the step's title.
type Page struct {
	Title string
	View  View
}

// split returns the page's title, and its content without a repeat of that title.
func (page Page) split() (string, View) {
	if step, ok := page.View.(Step); ok && (page.Title == "" || page.Title == step.Title) {
		title := step.Title
		step.Title = ""
		return title, step
	}
	return page.Title, page.View
}

func (ps Pages) print(p *printer) {
	if ps.Folded {
		Text{Text: ps.Title}.print(p)
		return
	}
	p.title(ps.Title)
	for _, page := range ps.Pages {
		title, content := page.split()
		p.title(title)
		p.view(content)
	}
}

// A Figure can be drawn. [Graph], [Tree] and [Chart] are figures.
type Figure interface {
	Draw() *Canvas
}

// A Picture is a figure with the view that stands for it where only text can be shown.
type Picture struct {
	Figure Figure
	Twin   View
}

func (pic Picture) print(p *printer) { p.view(pic.Twin) }

// Rich is a view for a notebook, with the shorter one that stands for it in a terminal.
type Rich struct {
	View, Twin View
}

func (r Rich) print(p *printer) { p.view(r.Twin) }

// JSON returns a report as indented JSON. A nil slice in it comes out as null, not as [].
func JSON[T any](report T) (View, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(report); err != nil {
		return nil, fmt.Errorf("writing JSON: %w", err)
	}
	return Raw{b.String()}, nil
}

package view

import (
	"fmt"
	"slices"
)

// A Part is one output of a notebook: a picture, or what stands between two pictures. A picture
// cannot be inside HTML, since the sanitiser of Jupyter's exports lets no image through.
type Part struct {
	Text    string // the parts' texts, in order, are what a terminal shows
	HTML    string // "" for a picture, and where it would add nothing to the text
	Picture *Canvas
}

// What a notebook shows as a picture, in pixels. It shrinks one that is wider than the page, so
// that all of it is in sight, and past these sizes that could not be read.
const (
	PageWidth   = 1200
	pageHeight  = 2000 // while there is a smaller form to fall back on
	widestShown = 1600
	tallest     = 5000
	maxPictures = 50 // of one result
)

// Parts returns v as a notebook shows it.
func Parts(v View) []Part {
	var s splitter
	s.add(v)
	s.endStretch()
	return s.parts
}

type splitter struct {
	parts        []Part
	shown, twins Group // since the last picture: what a notebook shows, and what a terminal does
	pictures     int
	muted        bool // the text of what is being added has been given already
}

func (s *splitter) add(v View) {
	if !slices.ContainsFunc(figures(v), isPicture) {
		s.addStretch(v, v)
		return
	}
	switch v := v.(type) {
	case Group:
		for _, member := range v {
			s.add(member)
		}
	case Rich:
		s.addWithText(v.Twin, v.View)
	case Pages:
		unfolded := Group{Listing{Title: v.Title}}
		for _, page := range v.Pages {
			title, content := page.split()
			unfolded = append(unfolded, Listing{Title: title}, content)
		}
		s.addWithText(v, unfolded)
	case Picture:
		s.addFigure(v.Figure, v.Twin)
	case Figure:
		s.addFigure(v, v.(View))
	}
}

// isPicture reports whether a notebook shows a figure as an image. HTML sets a step better, and its text can be copied.
func isPicture(f Figure) bool {
	_, isStep := f.(Step)
	return !isStep
}

// addWithText adds a view, for all of which another stands in a terminal.
func (s *splitter) addWithText(twin, v View) {
	s.addStretch(nil, twin)
	wasMuted := s.muted
	s.muted = true
	s.add(v)
	s.muted = wasMuted
}

func (s *splitter) addStretch(shown, twin View) {
	if shown != nil {
		s.shown = append(s.shown, shown)
	}
	if !s.muted {
		s.twins = append(s.twins, twin)
	}
}

func (s *splitter) endStretch() {
	part := Part{Text: String(s.twins)}
	if !isPlain(s.shown) || part.Text != String(s.shown) {
		part.HTML = HTML(s.shown)
	}
	if part != (Part{}) {
		s.parts = append(s.parts, part)
	}
	s.shown = nil
	s.twins = nil
}

func (s *splitter) addFigure(f Figure, twin View) {
	s.pictures++
	if s.pictures == maxPictures+1 {
		s.addStretch(Textf(Note, "The rest is shown as text: one result has at most %d pictures.", maxPictures), nil)
	}
	if s.pictures > maxPictures {
		s.addStretch(twin, twin)
		return
	}
	canvas, note := fit(f)
	if canvas == nil {
		s.addStretch(Group{note, twin}, twin)
		return
	}
	if HTML(s.shown) != "" {
		s.endStretch()
	}
	s.addStretch(nil, twin)
	s.parts = append(s.parts, Part{Text: String(s.twins), Picture: canvas})
	s.shown = nil
	s.twins = nil
	s.addStretch(note, nil)
}

// fit draws a figure as fully as a page can show it, or returns nil. The note says what was left out.
func fit(f Figure) (c *Canvas, note View) {
	c = f.Draw()
	if c.refusal != nil {
		return nil, Text{Note, "Shown as text: " + c.refusal.Error() + "."}
	}
	width, height := c.Size()
	if width <= PageWidth && height <= pageHeight {
		return c, nil
	}
	whole := fmt.Sprintf("the whole picture is %.0f by %.0f pixels, and `save x.svg` writes it.", width, height)
	if graph, ok := f.(Graph); ok {
		if outline, leftOut := graph.outline(); leftOut > 0 {
			c = outline.Draw()
			note = Textf(Note, "%d lines in the boxes are left out: %s", leftOut, whole)
		}
	}
	width, height = c.Size()
	if width > widestShown || height > tallest {
		return nil, Text{Note, "Shown as text: " + whole}
	}
	return c, note
}

// longestPlain is the longest line of prose that is sure not to be wrapped. Jupyter wraps plain
// text in the middle of words.
const longestPlain = 60

// isPlain reports whether HTML would add nothing to v.
func isPlain(v View) bool {
	switch v := v.(type) {
	case nil, Raw:
		return true
	case Text:
		long := slices.ContainsFunc(Lines(v.Text), func(l Line) bool { return len(l.Text) > longestPlain })
		return !long && (v.Tone == Plain || v.Tone == Note)
	case Group:
		return !slices.ContainsFunc(v, func(member View) bool { return !isPlain(member) })
	}
	return false
}

package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A Listing is lines of IR. With no title, marks or notes its plain text is exactly those lines.
type Listing struct {
	Title string
	Lines []Line
}

// A Line is one line of a [Listing] or of a graph's [Node].
type Line struct {
	Text string // with its indentation, without a line end
	// ID stands for the instruction or block, or is 0. It is the same in all the listings of a view, wherever the line has moved.
	ID     int
	Mark   Mark
	Note   string // shown after the line, as a comment
	Source bool   // Text is C, Swift or the like, and is shown as given, not coloured as IR
}

// A Mark singles out a line.
type Mark int

// The marks.
const (
	Unmarked Mark = iota
	Added
	Removed
	Current // where execution or the insert point is, or the line under discussion
)

var marks = [...]struct {
	sign  string
	style Style
	fill  Color
}{
	Unmarked: {" ", StylePlain, ""},
	Added:    {"+", StyleGood, PaleGreen},
	Removed:  {"-", StyleError, PaleRed},
	Current:  {">", StyleCurrent, PaleAmber},
}

// Code makes a listing of IR text.
func Code(text string) Listing { return Listing{Lines: Lines(text)} }

// Lines cuts IR text into unmarked lines.
func Lines(text string) []Line {
	lines := make([]Line, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		lines = append(lines, Line{Text: strings.TrimSuffix(line, "\n")})
	}
	return lines
}

func (l Line) marked() bool { return l.Mark != Unmarked }

// noteColumn is as far right as notes are moved to line them up.
const noteColumn = 56

// noteIndent returns the column after which the notes of lines start.
func noteIndent(lines []Line) int {
	indent := 0
	for _, line := range lines {
		if line.Note != "" {
			indent = max(indent, min(columns(line.Text), noteColumn))
		}
	}
	return indent
}

func (l Listing) print(p *printer) {
	p.title(l.Title)
	gutter := slices.ContainsFunc(l.Lines, Line.marked)
	indent := noteIndent(l.Lines)
	for _, line := range l.Lines {
		mark := marks[line.Mark]
		if gutter {
			p.put(mark.style, mark.sign+" ")
		}
		switch {
		case line.Source:
			p.put(StyleFaint, line.Text)
		case line.Mark == Added || line.Mark == Removed:
			p.put(mark.style, line.Text)
		default:
			p.code(line.Text)
		}
		if line.Note != "" {
			p.spaces(indent - columns(line.Text))
			p.put(StyleFaint, "  ; "+line.Note)
		}
		p.endLine()
	}
}

// A Diff shows how IR text changed, with three lines of context. Equal texts show nothing.
type Diff struct {
	Title         string
	Before, After string
}

// listing returns the changed lines and their context. Each stretch is headed by its line
// number in the new text and the function that it starts in.
func (d Diff) listing() Listing {
	before, after := withLineEnd(d.Before), withLineEnd(d.After)
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), 3)
	if err != nil {
		panic(err) // the edits were made from this very text
	}
	if len(unified.Hunks) == 0 {
		return Listing{}
	}
	out := Listing{Title: d.Title}
	old := strings.Split(before, "\n")
	scanned := 0
	function := ""
	shift := 0
	for _, hunk := range unified.Hunks {
		for ; scanned < hunk.FromLine-1; scanned++ {
			function = enclosing(function, old[scanned])
		}
		out.Lines = append(out.Lines, Line{Text: fmt.Sprintf("; line %d%s", hunk.FromLine+shift, function), Source: true})
		for _, l := range hunk.Lines {
			line := Line{Text: strings.TrimSuffix(l.Content, "\n")}
			switch l.Kind {
			case udiff.Insert:
				line.Mark = Added
				shift++
			case udiff.Delete:
				line.Mark = Removed
				shift--
			}
			out.Lines = append(out.Lines, line)
		}
	}
	return out
}

// enclosing returns ", in @f" if the line after this one is inside @f, given the same for this line.
func enclosing(function, line string) string {
	if line == "}" {
		return ""
	}
	if at := strings.IndexByte(line, '@'); at >= 0 && strings.HasPrefix(line, "define ") {
		return ", in " + line[at:nameEnd(line, at+1)]
	}
	return function
}

func withLineEnd(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func (d Diff) print(p *printer) { d.listing().print(p) }

// A Step is one step of a pass. A terminal shows the title and the moves; a notebook also shows
// the code before and after, side by side, with long unmarked stretches left out.
type Step struct {
	Title  string
	Moves  []Move
	Before Listing // mark what leaves as Removed
	After  Listing // mark what arrives as Added
}

// A Move is one edit of a step. It reads "Action Code (From -> To)", with the reason below.
type Move struct {
	Action   string // a verb, such as "hoist"
	Code     string // the instruction or block
	From, To string // blocks; either may be empty
	Reason   string // may have several lines
}

// route says where the move went.
func (m Move) route(arrow string) string {
	switch {
	case m.From != "" && m.To != "" && m.From != m.To:
		return m.From + arrow + m.To
	case m.From != "":
		return "in " + m.From
	case m.To != "":
		return "in " + m.To
	}
	return ""
}

func (s Step) print(p *printer) {
	p.title(s.Title)
	for _, m := range s.Moves {
		p.spaces(2)
		if m.Action != "" {
			p.put(StyleCurrent, m.Action)
			p.spaces(1)
		}
		p.code(strings.TrimSpace(m.Code))
		if route := m.route(" -> "); route != "" {
			p.put(StylePlain, "  ("+route+")")
		}
		p.endLine()
		for line := range strings.Lines(m.Reason) {
			p.line(StyleFaint, "    "+strings.TrimSuffix(line, "\n"))
		}
	}
}

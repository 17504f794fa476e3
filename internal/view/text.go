package view

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"
)

// WriteText writes v for a terminal or a pipe. The caller decides on colour.
func WriteText(w io.Writer, v View, colored bool) error {
	out := &terminal{w: bufio.NewWriter(w)}
	p := printer{out: out, styled: colored}
	p.view(v)
	return out.w.Flush()
}

// String returns v as text without colour.
func String(v View) string {
	var b strings.Builder
	_ = WriteText(&b, v, false) // a Builder cannot fail
	return b.String()
}

// A sink takes the text form of a view, as runs of one style.
type sink interface {
	put(s Style, text string)
	endLine()
}

// terminal is the sink that writes escape codes.
type terminal struct {
	w      *bufio.Writer // remembers its first error
	colors [styleCount]*color.Color
}

func (t *terminal) put(s Style, text string) {
	if s != StylePlain {
		if t.colors[s] == nil {
			t.colors[s] = color.New(styles[s].terminal...)
			t.colors[s].EnableColor()
		}
		text = t.colors[s].Sprint(text)
	}
	_, _ = t.w.WriteString(text)
}

func (t *terminal) endLine() { _ = t.w.WriteByte('\n') }

// A printer is what views print to. It keeps control characters from its sink.
type printer struct {
	out    sink
	styled bool
}

func (p *printer) view(v View) {
	if v != nil {
		v.print(p)
	}
}

func (p *printer) put(s Style, text string) {
	if text == "" {
		return
	}
	if !p.styled {
		s = StylePlain
	}
	p.out.put(s, Printable(text))
}

func (p *printer) endLine() { p.out.endLine() }

func (p *printer) line(s Style, text string) {
	p.put(s, text)
	p.endLine()
}

// title prints a heading, unless it is empty.
func (p *printer) title(text string) {
	if text != "" {
		p.line(StyleTitle, text)
	}
}

func (p *printer) spaces(n int) { p.put(StylePlain, strings.Repeat(" ", max(n, 0))) }

// code prints part of a line of IR.
func (p *printer) code(text string) {
	if !p.styled {
		p.put(StylePlain, text)
		return
	}
	for _, span := range Highlight(text) {
		p.put(span.Style, span.Text)
	}
}

func (p *printer) exact(text string) {
	if !p.styled {
		p.out.put(StylePlain, text)
		return
	}
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		p.put(StylePlain, strings.TrimSuffix(line, "\r"))
		if ended {
			p.endLine()
		}
	}
}

// Printable makes one line of text safe to show. Control characters other than tab, marks that
// reverse the direction of text, and bytes that are not UTF-8 become \XX, as in IR strings.
func Printable(text string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		notXML := r == 0xfffe || r == 0xffff
		if size == 1 || notXML || unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			b.WriteString(text[done:i])
			for _, c := range []byte(text[i : i+size]) {
				fmt.Fprintf(&b, `\%02X`, c)
			}
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

// widths does not depend on the locale, so that output is the same everywhere.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

// columns returns how many character cells text takes once it is printable.
func columns(text string) int {
	text = Printable(text)
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return widths.StringWidth(text)
		}
	}
	return len(text)
}

// Shorten cuts text to at most n columns, ending it with an ellipsis if it was longer.
func Shorten(text string, n int) string {
	if len(text) > 8*n {
		text = text[:8*n] // a huge constant need not be measured
	}
	if columns(text) <= n {
		return text
	}
	return widths.Truncate(Printable(text), n, "…")
}

// Package diag has places in text, and errors that point at them.
package diag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Source is a text that code came from: a file, a typed command or a notebook cell.
type Source struct {
	Name string // a path, "command 7" or "cell 3"
	Text string // UTF-8, with lines ending in \n
	// LinesBefore counts the lines of the file or cell that precede Text, when Text is an excerpt.
	LinesBefore int

	once     sync.Once
	newlines []int // offsets of the line ends in Text
}

// lineIndex returns how many lines of Text end before offset.
func (s *Source) lineIndex(offset int) int {
	s.once.Do(func() {
		for i := range len(s.Text) {
			if s.Text[i] == '\n' {
				s.newlines = append(s.newlines, i)
			}
		}
	})
	n, _ := slices.BinarySearch(s.newlines, offset)
	return n
}

// At returns the position of a byte offset.
func (s *Source) At(offset int) Pos { return Pos{s, offset} }

// A Pos is a place in a Source. The zero Pos is no place.
type Pos struct {
	Source *Source
	Offset int // bytes from the start of Source.Text
}

// IsValid reports whether p is a place.
func (p Pos) IsValid() bool { return p.Source != nil }

// Line counts from 1; no place is line 0.
func (p Pos) Line() int {
	if p.Source == nil {
		return 0
	}
	return p.Source.LinesBefore + p.Source.lineIndex(p.Offset) + 1
}

// Column counts characters from 1.
func (p Pos) Column() int {
	before, _ := p.split()
	return utf8.RuneCountInString(before) + 1
}

// LineText returns the whole line that p is in.
func (p Pos) LineText() string {
	before, after := p.split()
	return before + after
}

// split returns p's line, cut at p.
func (p Pos) split() (before, after string) {
	if p.Source == nil {
		return "", ""
	}
	text := p.Source.Text
	offset := min(p.Offset, len(text))
	after, _, _ = strings.Cut(text[offset:], "\n")
	return text[strings.LastIndexByte(text[:offset], '\n')+1 : offset], after
}

// String returns "name:line:column", or "" for no place.
func (p Pos) String() string {
	if p.Source == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", p.Source.Name, p.Line(), p.Column())
}

// excerptWidth is how many bytes of a long line an excerpt shows on each side of the caret.
const excerptWidth = 100

// Excerpt returns p's line and, for the line below it, a caret that underlines length bytes.
func (p Pos) Excerpt(length int) (line, caret string) {
	before, after := p.split()
	if len(before) > excerptWidth {
		before = "..." + before[len(before)-excerptWidth:]
	}
	if len(after) > excerptWidth {
		after = after[:excerptWidth] + "..."
	}
	marked := utf8.RuneCountInString(after[:min(max(length, 0), len(after))])
	caret = strings.Repeat(" ", utf8.RuneCountInString(before)) + "^" + strings.Repeat("~", max(marked-1, 0))
	return strings.Map(printable, before+after), caret
}

// printable keeps one column per character, and control codes away from the terminal.
func printable(r rune) rune {
	switch {
	case r == '\t':
		return ' '
	case r < ' ' || r >= 0x7f && r < 0xa0:
		return utf8.RuneError
	}
	return r
}

// An Error is a mistake in the user's input: what is wrong, where, and the cure.
type Error struct {
	Pos     Pos
	Length  int // bytes to underline from Pos
	Message string
	Notes   []string // further explanation, a line each
	Hint    string   // the cure, if one is known
}

// Errorf makes an Error at pos, which may be the zero Pos.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the cure and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Error returns the whole message: the place, what is wrong, the line with a caret, notes and cure.
func (e *Error) Error() string {
	var b strings.Builder
	if e.Pos.IsValid() {
		b.WriteString(e.Pos.String() + ": ")
	}
	b.WriteString(e.Message)
	if line, caret := e.Pos.Excerpt(e.Length); strings.TrimSpace(line) != "" {
		b.WriteString("\n  " + line + "\n  " + caret)
	}
	for _, note := range e.Notes {
		b.WriteString("\n  " + note)
	}
	if e.Hint != "" {
		b.WriteString("\n  hint: " + e.Hint)
	}
	return b.String()
}

// Locate gives err the place pos if it is an *Error that has none.
func Locate(err error, pos Pos, length int) error {
	if e, ok := errors.AsType[*Error](err); ok && !e.Pos.IsValid() {
		e.Pos, e.Length = pos, length
	}
	return err
}

package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"irlab/internal/base/diag"
)

// An Expectation is ";= TEXT", a line that a command must print, or ";! TEXT", a part of the
// message that it must fail with. A command's ";| TEXT" lines are, together, all that it may print.
type Expectation struct {
	Fails bool
	Exact bool
	Text  string   // with its spaces folded, unless it is Exact
	Pos   diag.Pos // of the semicolon, in the whole text
}

func fold(text string) string { return strings.Join(strings.Fields(text), " ") }

// String returns the expectation as it is written.
func (x Expectation) String() string {
	if x.Fails {
		return strings.TrimSpace(";! " + x.Text)
	}
	if x.Exact {
		return strings.TrimSpace(";| " + x.Text)
	}
	return strings.TrimSpace(";= " + x.Text)
}

// expectation gives the expectation in l's comment, if there is one, to the latest entry.
// It reports whether there was.
func (s *splitter) expectation(l line) bool {
	at := CodeEnd(l.text)
	if rest := strings.TrimLeft(l.text[min(at+1, len(l.text)):], " \t"); at > 0 && l.text[at-1] == ')' && strings.HasPrefix(rest, ";") {
		at = len(l.text) - len(rest) // after a C++ statement's own semicolon
	}
	comment := l.text[at:]
	x := Expectation{Pos: s.src.At(l.offset + at)}
	switch {
	case strings.HasPrefix(comment, ";=="):
		return false // a ruler
	case strings.HasPrefix(comment, ";="), strings.HasPrefix(comment, ";!"):
		x.Fails = comment[1] == '!'
		x.Text = fold(comment[2:])
	case strings.HasPrefix(comment, ";|"):
		x.Exact = true
		x.Text = trimEnd(strings.TrimPrefix(comment[2:], " "))
	default:
		return false
	}
	if n := len(s.Entries); n > 0 {
		s.Entries[n-1].Expectations = append(s.Entries[n-1].Expectations, x)
	} else if s.Stray == nil {
		s.Stray = &x
	}
	return true
}

// ExpectsFailure reports whether the entry has a ";!" expectation.
func (e *Entry) ExpectsFailure() bool {
	return slices.ContainsFunc(e.Expectations, func(x Expectation) bool { return x.Fails })
}

// AsksForOutput reports whether the entry has a bare ";=", which an update fills in.
func (e *Entry) AsksForOutput() bool {
	return slices.ContainsFunc(e.Expectations, func(x Expectation) bool { return !x.Fails && !x.Exact && x.Text == "" })
}

func foldLines(output string) []string {
	var lines []string
	for l := range strings.Lines(output) {
		lines = append(lines, fold(l))
	}
	return lines
}

// Check compares what the entry printed, and how it failed, with its expectations. It returns nil
// if all is as expected, and failure itself if none was expected.
func (e *Entry) Check(output string, failure error) error {
	if failure != nil && !e.ExpectsFailure() {
		return failure
	}
	if err := e.checkExact(output); err != nil {
		return err
	}
	lines := foldLines(output)
	for _, x := range e.Expectations {
		at := slices.Index(lines, x.Text)
		switch {
		case x.Exact:
		case x.Fails && failure == nil:
			return e.unmet(x, "expected the command to fail, but it worked", output)
		case x.Fails && !strings.Contains(fold(output+failure.Error()), x.Text):
			return e.unmet(x, fmt.Sprintf("expected a failure that mentions `%s`", x.Text), failure.Error())
		case x.Fails:
		case at >= 0:
			lines = lines[at+1:]
		case slices.Contains(foldLines(output), x.Text):
			return e.unmet(x, fmt.Sprintf("expected the line `%s` after the one expected before it", x.Text), output)
		default:
			return e.unmet(x, fmt.Sprintf("expected the line `%s`", x.Text), output)
		}
	}
	return nil
}

// shownLines is how much of a command's output is quoted under an unmet expectation.
const shownLines = 20

func (e *Entry) unmet(x Expectation, message, got string) error {
	command, _, _ := strings.Cut(e.Text(), "\n")
	err := &diag.Error{Pos: x.Pos, Length: len(x.String()), Message: message}
	if got == "" {
		err.Notes = []string{"`" + command + "` printed nothing"}
		return err
	}
	err.Notes = []string{"`" + command + "` gave:"}
	lines := strings.Split(strings.TrimRight(got, "\n"), "\n")
	for _, l := range lines[:min(len(lines), shownLines)] {
		err.Notes = append(err.Notes, "  "+l)
	}
	if len(lines) > shownLines {
		err.Notes = append(err.Notes, fmt.Sprintf("  and %d more lines", len(lines)-shownLines))
	}
	return err
}

// Updated returns expectations that the given outcome meets. Where the entry picked a few lines
// out of a longer output, each is replaced by the line most like it; a bare ";=" asks for all.
func (e *Entry) Updated(output string, failure *diag.Error) []Expectation {
	if failure != nil {
		message, _, _ := strings.Cut(failure.Message, "\n")
		return []Expectation{{Fails: true, Text: fold(message)}}
	}
	if e.exact() != nil {
		return exactly(output)
	}
	lines := slices.DeleteFunc(foldLines(output), func(l string) bool { return l == "" })
	old := e.Expectations
	if len(old) < len(lines) && !e.ExpectsFailure() && !e.AsksForOutput() {
		var picked []string
		for i, x := range old {
			candidates := lines[:len(lines)-(len(old)-1-i)] // leave a line for each one to come
			best := slices.MinFunc(candidates, func(a, b string) int {
				return levenshtein.ComputeDistance(a, x.Text) - levenshtein.ComputeDistance(b, x.Text)
			})
			picked = append(picked, best)
			lines = lines[slices.Index(lines, best)+1:]
		}
		lines = picked
	}
	updated := make([]Expectation, len(lines))
	for i, l := range lines {
		updated[i].Text = l
	}
	return updated
}

// Rewrite returns the text that the entries were split from, with the expectations of some replaced.
func Rewrite(src *diag.Source, entries []*Entry, updated map[*Entry][]Expectation) string {
	var b strings.Builder
	text, copied := src.Text, 0
	for _, e := range entries {
		replacements, ok := updated[e]
		if !ok {
			continue
		}
		for i, old := range e.Expectations {
			start := len(strings.TrimRight(text[:old.Pos.Offset], " \t"))
			indent := text[start:old.Pos.Offset]
			if text[start-1] == '\n' {
				start-- // the whole line goes
			} else {
				indent = ""
			}
			b.WriteString(text[copied:start])
			copied = lineEnd(text, old.Pos.Offset)
			if i == 0 {
				for _, x := range replacements {
					b.WriteString("\n" + indent + x.String())
				}
			}
		}
	}
	return b.String() + text[copied:]
}

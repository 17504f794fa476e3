// Package script cuts text into entries: the commands of a replay file, a paste or a notebook cell,
// each with the expectations written under it.
package script

import (
	"regexp"
	"strings"
	"sync"

	"irlab/internal/base/diag"
)

// An Entry is one command. It may span lines, as a pasted definition does.
type Entry struct {
	// Source holds the entry's lines. Prompts and whatever precedes the entry on its first line are
	// blanked, so that columns are those of the original.
	Source *diag.Source
	// Comments are the comment and blank lines between this entry and the one before.
	Comments     []string
	Expectations []Expectation
	// Unfinished says that the text ended inside the entry.
	Unfinished bool
	// Skipped counts the lines after the entry that look like commands, but were taken for its
	// output because the text is a transcript with prompts.
	Skipped int
}

// Text returns the entry as it was typed, without indentation before it.
func (e *Entry) Text() string { return strings.TrimSpace(e.Source.Text) }

// Start returns the offset in Source of the entry's first character.
func (e *Entry) Start() int { return len(e.Source.Text) - len(strings.TrimLeft(e.Source.Text, " \t")) }

// Pos returns the place of the entry's first character.
func (e *Entry) Pos() diag.Pos { return e.Source.At(e.Start()) }

// A Script is a text as entries.
type Script struct {
	Entries []*Entry
	// Comments are the comment and blank lines after the last entry.
	Comments []string
	// Stray is an expectation with no command above it, or nil.
	Stray *Expectation
}

// Unfinished reports whether the text ends in the middle of an entry.
func (s *Script) Unfinished() bool {
	return len(s.Entries) > 0 && s.Entries[len(s.Entries)-1].Unfinished
}

// A line is a line of the text, with any prompt blanked.
type line struct {
	text     string
	offset   int // in the whole text
	prompted bool
}

func (l line) code() string { return strings.TrimSpace(l.text[:CodeEnd(l.text)]) }

var prompt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(irlab( [^>]*)?|\.\.\.)>( |$)`)
})

func splitLines(text string) []line {
	var lines []line
	offset := 0
	for raw := range strings.Lines(text) {
		l := line{text: strings.TrimRight(raw, "\r\n"), offset: offset}
		offset += len(raw)
		switch trimmed := strings.TrimSpace(l.text); {
		case strings.HasPrefix(trimmed, "```"), strings.HasPrefix(trimmed, "~~~"), trimmed == "":
			l.text = ""
		case strings.HasPrefix(trimmed, "irlab"), strings.HasPrefix(trimmed, "..."):
			n := len(prompt().FindString(l.text))
			l.text, l.prompted = strings.Repeat(" ", n)+l.text[n:], n > 0
		}
		lines = append(lines, l)
	}
	return lines
}

// Unwrap returns src with its prompts and Markdown fences blanked, for a paste that was saved as a file of IR.
// Only a text that begins with one has any.
func Unwrap(src *diag.Source) *diag.Source {
	first, _, _ := strings.Cut(strings.TrimSpace(src.Text), "\n")
	if lines := splitLines(first); len(lines) == 0 || lines[0].text != "" && !lines[0].prompted {
		return src
	}
	var b strings.Builder
	for _, l := range splitLines(src.Text) {
		b.WriteString(l.text + "\n")
	}
	return &diag.Source{Name: src.Name, Text: b.String(), LinesBefore: src.LinesBefore}
}

type splitter struct {
	Script
	src       *diag.Source
	lines     []line
	isCommand func(word string) bool
	spans     []span // of each entry
}

// A span is the lines of an entry, and the columns where it starts on the first and ends on the last.
type span struct{ first, last, start, end int }

// Split cuts src into entries. isCommand tells the words that begin a command, which is always one
// line, from IR and builder calls, which go on while a bracket is open.
func Split(src *diag.Source, isCommand func(word string) bool) *Script {
	s := &splitter{src: src, lines: splitLines(blankBlockComments(src.Text)), isCommand: isCommand}
	for i := 0; i < len(s.lines); i++ {
		if l := s.lines[i]; l.code() != "" {
			i = s.entry(i)
		} else if !s.expectation(l) {
			s.Comments = append(s.Comments, strings.TrimSpace(l.text))
		}
	}
	s.joinDefinitions()
	for i, e := range s.Entries {
		e.Source = s.excerpt(s.spans[i])
	}
	return &s.Script
}

// Command returns the name of the command that code begins with, or "". A word before a colon is
// a label, and one before = is a C++ variable.
func Command(code string, isCommand func(word string) bool) string {
	word, rest := FirstWord(code)
	if !isCommand(word) || strings.HasPrefix(rest, ":") || strings.HasPrefix(strings.TrimSpace(rest), "=") {
		return ""
	}
	return word
}

func (s *splitter) startsCommand(code string) bool { return Command(code, s.isCommand) != "" }

// entry adds the entries that begin on line first, and returns the last line that it used.
func (s *splitter) entry(first int) int {
	if code := s.lines[first].code(); s.startsCommand(code) && opensBlock(code) {
		return s.block(first)
	}
	if s.startsCommand(s.lines[first].code()) {
		s.add(span{first, first, 0, len(s.lines[first].text)}, false)
		s.expectation(s.lines[first])
		return s.skipOutput(first)
	}
	last, unfinished := s.extent(first)
	at := span{first, last, 0, 0}
	text := s.lines[last].text
	for at.end = nextStatement(text, 0); at.end < len(text); at.end = nextStatement(text, at.end) {
		s.add(at, false)
		at.first, at.start = last, at.end
	}
	s.add(at, unfinished)
	s.expectation(line{text: text[at.start:], offset: s.lines[last].offset + at.start})
	for s.lines[first].prompted && last+1 < len(s.lines) && confirms(s.lines[last+1].text) {
		last++
	}
	return last
}

// confirms reports whether a line of a transcript is the terminal's answer to IR or a builder call.
func confirms(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "+ ") || strings.HasPrefix(text, "new block ")
}

func (s *splitter) add(at span, unfinished bool) {
	s.Entries = append(s.Entries, &Entry{Comments: s.Comments, Unfinished: unfinished})
	s.spans = append(s.spans, at)
	s.Comments = nil
}

// nextStatement returns where a second C++ statement begins in the line, as in "f(); g();", or the
// line's length. Any other semicolon starts a comment.
func nextStatement(text string, from int) int {
	if end, ok := statementEnd(text[from:]); ok {
		if _, another := statementEnd(text[from+end:]); another {
			return from + end
		}
	}
	return len(text)
}

// statementEnd returns the offset just past the semicolon of the C++ call, assignment or step that text begins with.
func statementEnd(text string) (end int, ok bool) {
	end = CodeEnd(text)
	code := strings.TrimLeft(text[:end], " \t")
	if code == "" || !strings.HasPrefix(text[end:], ";") || text[end-1] <= ' ' {
		return 0, false
	}
	assigns := strings.Contains(code, "=") && !strings.ContainsAny(code, "%@!")
	return end + 1, assigns || strings.HasSuffix(code, ")") || strings.Contains(code, "++")
}

// skipOutput passes over what a transcript shows between a command and the next prompt.
func (s *splitter) skipOutput(i int) int {
	if !s.lines[i].prompted {
		return i
	}
	for ; i+1 < len(s.lines) && !s.lines[i+1].prompted; i++ {
		l := s.lines[i+1]
		if code := l.code(); code == "" {
			s.expectation(l)
		} else if strings.HasPrefix(l.text, code) && s.startsCommand(code) {
			s.Entries[len(s.Entries)-1].Skipped++
		}
	}
	return i
}

// extent finds the last line of the IR or builder call that begins on line first.
func (s *splitter) extent(first int) (last int, unfinished bool) {
	opening := s.lines[first].code()
	defines := strings.HasPrefix(opening, "define")
	needsDests := hasOpcode(opening, "invoke") || hasOpcode(opening, "callbr")
	depth := 0
	for last = first; last < len(s.lines); last++ {
		code := s.lines[last].code()
		if code == "" {
			continue
		}
		depth += bracketDepth(code)
		needsDests = needsDests && !strings.Contains(code, "to label")
		open := depth > 0 || needsDests || strings.HasSuffix(code, ",") || strings.HasSuffix(code, "=") || strings.HasSuffix(code, "->")
		next := s.nextCode(last)
		if open && !defines && (hasOpcode(opening, "for") || s.endsOpenEntry(last, next)) {
			return last, false
		}
		if !open && !continues(opening, next) && !continuesIf(opening, code, next) {
			return last, false
		}
	}
	return len(s.lines) - 1, true
}

// endsOpenEntry reports whether what follows line i shows that a bracket was left open by mistake.
func (s *splitter) endsOpenEntry(i int, next string) bool {
	expects := i+1 < len(s.lines) && strings.HasPrefix(strings.TrimSpace(s.lines[i+1].text), ";!")
	return expects || s.startsCommand(next) && !strings.ContainsAny(next, ",)")
}

func (s *splitter) nextCode(i int) string {
	for _, l := range s.lines[i+1:] {
		if code := l.code(); code != "" {
			return code
		}
	}
	return ""
}

// continues reports whether the line next belongs to an entry that would be whole without it.
func continues(opening, next string) bool {
	switch word, rest := FirstWord(next); {
	case next == "":
	case opening[0] == '@' && (strings.Contains("[{<", next[:1]) || strings.HasPrefix(next, `c"`) || next == "zeroinitializer"):
		return true // a global's type or initial value
	case next[0] == '{', (word == "personality" || word == "gc" || word == "section") && strings.HasPrefix(rest, " "):
		return strings.HasPrefix(opening, "define")
	case strings.HasPrefix(next, "="), strings.HasPrefix(next, "->"), strings.HasPrefix(word, ".") && strings.HasPrefix(rest, "("):
		return true
	case word == "cleanup", word == "catch", word == "filter":
		return hasOpcode(opening, "landingpad") && !strings.HasPrefix(rest, ":")
	case word == "unwind":
		return hasOpcode(opening, "invoke") && !strings.HasPrefix(rest, ":")
	}
	return false
}

// continuesIf reports whether a C++ `if` goes on after the line last: with the statement that it guards, or with an else.
func continuesIf(opening, last, next string) bool {
	if !hasOpcode(opening, "if") || next == "" {
		return false
	}
	return hasOpcode(next, "else") || bareCondition().MatchString(withoutBrackets(last))
}

var bareCondition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^}?(else|(else)?if)$`) })

// withoutBrackets returns code less its blanks and all that is in parentheses.
func withoutBrackets(code string) string {
	var kept []byte
	depth := 0
	for _, c := range Unquoted(code) {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && c > ' ':
			kept = append(kept, c)
		}
	}
	return string(kept)
}

func hasOpcode(code, opcode string) bool {
	if strings.HasPrefix(code, "%") {
		_, code, _ = strings.Cut(code, "=")
	}
	word, rest := FirstWord(strings.TrimSpace(code))
	return word == opcode && !strings.HasPrefix(rest, ":")
}

// maxIndent bounds the blanks before a statement, of which one line may have thousands.
const maxIndent = 400

func (s *splitter) excerpt(at span) *diag.Source {
	var b strings.Builder
	for i := at.first; i <= at.last; i++ {
		text := s.lines[i].text
		if i == at.last {
			text = text[:at.end]
		}
		if i == at.first {
			text = strings.Repeat(" ", min(at.start, maxIndent)) + text[at.start:]
		} else {
			b.WriteByte('\n')
		}
		b.WriteString(text)
	}
	return &diag.Source{Name: s.src.Name, Text: b.String(), LinesBefore: s.src.LinesBefore + at.first}
}

// Err returns the error for a stray expectation, which nothing could ever meet, or nil.
func (s *Script) Err() error {
	if s.Stray == nil {
		return nil
	}
	return diag.Errorf(s.Stray.Pos, "this expectation has no command above it")
}

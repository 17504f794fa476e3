package sil

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"irlab/internal/base/diag"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a name or keyword
	numberToken           //
	stringToken           // with its quotes
	valueToken            // %13
	signToken             // punctuation
)

type token struct {
	kind       tokenKind
	text       string
	pos        diag.Pos
	startsLine bool
}

func (t token) end() int { return t.pos.Offset + len(t.text) }

// failure carries an error from where it is found up to Lower.
type failure struct{ err *diag.Error }

func (t token) errorf(format string, args ...any) *diag.Error {
	err := diag.Errorf(t.pos, format, args...)
	err.Length = len(t.text)
	return err
}

func fail(err *diag.Error) { panic(failure{err}) }

func (t token) failf(format string, args ...any) { fail(t.errorf(format, args...)) }

// outside fails for something that may be good Swift or SIL, but that is not read.
func (t token) outside(what string) {
	fail(t.errorf("%s is outside the subset that irlab reads", what).WithHint("docs/sil.md lists the subset"))
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// lex cuts src.Text[from:to] into tokens, and adds an endToken.
func lex(src *diag.Source, from, to int) []token {
	var tokens []token
	text, startsLine := src.Text[:to], true
	for i := from; i < len(text); {
		t := token{pos: src.At(i), startsLine: startsLine}
		rest := text[i:]
		r, length := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r):
			i, startsLine = i+length, startsLine || r == '\n'
			continue
		case strings.HasPrefix(rest, "//"):
			i += span(rest, 0, func(r rune) bool { return r != '\n' })
			continue
		case strings.HasPrefix(rest, "/*"):
			length = commentLength(rest, t)
			i = i + length
			startsLine = startsLine || strings.Contains(rest[:length], "\n")
			continue
		case r == '"':
			t.kind, length = stringToken, stringLength(rest, t)
		case r >= '0' && r <= '9':
			t.kind, length = numberToken, span(rest, 0, isWordRune)
			if after := rest[length:]; len(after) > 1 && after[0] == '.' && after[1] >= '0' && after[1] <= '9' {
				length = span(rest, length+1, isWordRune)
			}
		case isWordRune(r):
			t.kind, length = wordToken, span(rest, 0, isWordRune)
		case r == '%' && span(rest, 1, isWordRune) > 1:
			t.kind, length = valueToken, span(rest, 1, isWordRune)
		case strings.HasPrefix(rest, "->"), len(rest) > 1 && rest[1] == '=' && strings.ContainsRune("+-*=", r):
			t.kind, length = signToken, 2
		default:
			t.kind = signToken
		}
		t.text = rest[:length]
		tokens = append(tokens, t)
		i = i + length
		startsLine = false
	}
	return append(tokens, token{pos: src.At(len(strings.TrimRight(text, " \t\n"))), startsLine: true})
}

// span returns where the runes that pass a test end, starting at from.
func span(text string, from int, test func(rune) bool) int {
	if n := strings.IndexFunc(text[from:], func(r rune) bool { return !test(r) }); n >= 0 {
		return from + n
	}
	return len(text)
}

func commentLength(text string, at token) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1
			}
		}
	}
	at.failf("this comment is never closed")
	return 0
}

func stringLength(text string, at token) int {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	at.failf("this string is never closed")
	return 0
}

// unescape decodes a part of the string literal t.
func (t token) unescape(part string) string {
	var b strings.Builder
	for {
		plain, rest, found := strings.Cut(part, `\`)
		b.WriteString(plain)
		if !found || rest == "" {
			return b.String()
		}
		if i := strings.IndexByte(`0\tnr"'`, rest[0]); i >= 0 {
			b.WriteByte("\x00\\\t\n\r\"'"[i])
			part = rest[1:]
			continue
		}
		if rest[0] == '(' {
			t.outside("interpolation anywhere but in print")
		}
		digits, after, closed := strings.Cut(strings.TrimPrefix(rest, "u{"), "}")
		r, err := strconv.ParseUint(digits, 16, 21)
		if rest[0] != 'u' || !closed || err != nil {
			t.failf("this string has an escape that Swift does not know")
		}
		b.WriteRune(rune(r))
		part = after
	}
}

func (t token) stringValue() string { return t.unescape(t.text[1 : len(t.text)-1]) }

// A cursor reads tokens. Past the last one it gives an endToken.
type cursor struct {
	tokens []token
	last   token // the latest one taken
	depth  int
}

func (c *cursor) peekAt(i int) token {
	if i < len(c.tokens) {
		return c.tokens[i]
	}
	if c.last.pos.Source == nil {
		return token{startsLine: true}
	}
	return token{pos: c.last.pos.Source.At(c.last.end()), startsLine: true}
}

func (c *cursor) peek() token { return c.peekAt(0) }

func (c *cursor) done() bool { return c.peek().kind == endToken }

func (c *cursor) atLineEnd() bool { return c.peek().startsLine }

func (c *cursor) next() token {
	t := c.peek()
	if t.kind != endToken {
		c.tokens, c.last = c.tokens[1:], t
	}
	return t
}

func (c *cursor) at(text string) bool { return c.peek().text == text }

func (c *cursor) accept(text string) bool {
	found := c.at(text)
	if found {
		c.next()
	}
	return found
}

func (c *cursor) expected(what string) {
	if t := c.peek(); t.kind != endToken {
		t.failf("expected %s, found %s", what, t.text)
	}
	c.peek().failf("expected %s, but there is nothing more", what)
}

func (c *cursor) expect(text string) token {
	if !c.at(text) {
		c.expected("`" + text + "`")
	}
	return c.next()
}

func (c *cursor) expectKind(kind tokenKind, what string) token {
	if c.peek().kind != kind {
		c.expected(what)
	}
	return c.next()
}

func (c *cursor) word() token { return c.expectKind(wordToken, "a name") }

// list reads items that are parted by commas, and then the closing sign.
func (c *cursor) list(closer string, item func()) {
	for first := true; !c.accept(closer); first = false {
		if !first && !c.accept(",") {
			c.expected("`,` or `" + closer + "`")
		}
		item()
	}
}

// nest guards a recursion. The function that it returns must be deferred.
func (c *cursor) nest() func() {
	c.depth++
	if c.depth > maxNesting {
		c.peek().failf("this is nested more than %d deep", maxNesting)
	}
	return func() { c.depth-- }
}

func nesting(t token) int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// group takes a bracket with all up to its partner, and returns a cursor over what is between them.
func (c *cursor) group() cursor {
	open, inside := c.next(), c.tokens
	for n, depth := 0, 1; ; n++ {
		if c.done() {
			open.failf("this %s is never closed", open.text)
		}
		depth += nesting(c.next())
		if depth == 0 {
			return cursor{tokens: inside[:n], last: open}
		}
	}
}

// line takes the rest of a line, and the following lines while a bracket is open or a comma ends one.
// It stops before a semicolon, and before a bracket that it did not open.
func (c *cursor) line() cursor {
	line := cursor{tokens: c.tokens, last: c.last}
	for first := true; !c.done() && nesting(c.peek()) >= 0 && !c.at(";") && (first || !c.atLineEnd() || c.last.text == ","); first = false {
		if nesting(c.peek()) > 0 {
			c.group()
		} else {
			c.next()
		}
	}
	line.tokens = line.tokens[:len(line.tokens)-len(c.tokens)]
	return line
}

package builder

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
)

// An expr is a stretch of a statement, with no blanks or comments at its ends. Arguments mix IR and
// C++, so they are first told apart by their brackets and commas, and only then read as one or the other.
type expr struct {
	src        *diag.Source
	start, end int
}

func newExpr(src *diag.Source, start, end int) expr {
	first, last := -1, start
	for at := start; at < end; {
		line, _, _ := strings.Cut(src.Text[at:end], "\n")
		code := strings.TrimRight(line[:script.CodeEnd(line)], " \t")
		if code != "" {
			if first < 0 {
				first = at + len(code) - len(strings.TrimLeft(code, " \t"))
			}
			last = at + len(code)
		}
		at += len(line) + 1
	}
	if first < 0 {
		first = start
	}
	return expr{src, first, last}
}

// text is "" for a term that the builder made up.
func (e expr) text() string {
	if e.src == nil {
		return ""
	}
	return e.src.Text[e.start:e.end]
}

func (e expr) pos() diag.Pos   { return e.src.At(e.start) }
func (e expr) from(i int) expr { return newExpr(e.src, e.start+i, e.end) }
func (e expr) upTo(i int) expr { return newExpr(e.src, e.start, e.start+i) }

func (e expr) errorf(format string, args ...any) *diag.Error {
	err := diag.Errorf(e.pos(), format, args...)
	err.Length = e.end - e.start
	return err
}

// outer yields the bytes that are outside all brackets, strings and comments, and the outermost brackets themselves.
// Angle brackets count, but not the shifts << and >>, nor the arrow.
func (e expr) outer() iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		text := e.text()
		var open []byte
		for i, c := range script.Unquoted(text) {
			before := len(open)
			afterSame := i > 0 && text[i-1] == c
			switch {
			case script.Nesting(c) > 0, c == '<' && !afterSame && !strings.HasPrefix(text[i:], "<<"):
				open = append(open, c)
			case script.Nesting(c) < 0:
				open = bytes.TrimRight(open, "<") // these were comparisons
				open = open[:max(len(open)-1, 0)]
			case c == '>' && before > 0 && open[before-1] == '<' && text[i-1] != '-':
				open = open[:before-1]
			}
			if min(before, len(open)) == 0 && !yield(i, c) {
				return
			}
		}
	}
}

// split cuts e at its outer commas.
func (e expr) split() []expr {
	if e.text() == "" {
		return nil
	}
	var parts []expr
	start := e.start
	for i, c := range e.outer() {
		if c == ',' {
			parts = append(parts, newExpr(e.src, start, e.start+i))
			start = e.start + i + 1
		}
	}
	return append(parts, newExpr(e.src, start, e.end))
}

// assignment cuts e at its outer =. With none, all of e is the value.
func (e expr) assignment() (target, value expr, ok bool) {
	for i, c := range e.outer() {
		if c == '(' {
			break
		}
		if c == '=' {
			return e.upTo(i), e.from(i + 1), true
		}
	}
	return e.upTo(0), e, false
}

// label cuts "name:" off the front of e.
func (e expr) label() (name, rest expr, ok bool) {
	text := e.text()
	n := script.NameEnd(text, len(text)-len(strings.TrimPrefix(text, "%")))
	if n == 0 || !strings.HasPrefix(text[n:], ":") || strings.HasPrefix(text[n:], "::") {
		return e, e, false
	}
	return e.upTo(n), e.from(n + 1), true
}

// bracketed cuts e into what precedes its last pair of brackets and what is in them, if e ends with closer.
func (e expr) bracketed(opener, closer byte) (head, inside expr, ok bool) {
	open, end := -1, -1
	for i, c := range e.outer() {
		switch c {
		case opener:
			open = i
		case closer:
			end = i
		}
	}
	if open < 0 || end != len(e.text())-1 {
		return e, e, false
	}
	return e.upTo(open), newExpr(e.src, e.start+open+1, e.end-1), true
}

func (e expr) isCall() bool {
	_, _, ok := e.bracketed('(', ')')
	return ok
}

// member cuts "receiver->name" or "receiver.name" in two. With neither, the receiver is empty.
func (e expr) member() (receiver, name expr) {
	receiver, name = e.upTo(0), e
	for i, c := range e.outer() {
		if c == '.' {
			receiver, name = e.upTo(i), e.from(i+1)
		} else if strings.HasPrefix(e.text()[i:], "->") {
			receiver, name = e.upTo(i), e.from(i+2)
		}
	}
	return receiver, name
}

// lastWord returns the variable of a C++ declaration such as "llvm::Value *const x".
func (e expr) lastWord() expr { return e.from(strings.LastIndexAny(e.text(), " \t\n*&>") + 1) }

// withoutCast returns e without a cast in C's style that changes no value, as in "(Value *)x" or "(double)1".
func (e expr) withoutCast() expr {
	cast, rest, _ := strings.Cut(e.text(), ")")
	harmless := strings.HasSuffix(cast, "*") || cast == "(double"
	if !harmless || rest == "" || cast[0] != '(' || strings.Contains(cast[1:], "(") {
		return e
	}
	return e.from(len(cast) + 1)
}

// isName reports whether e is one name, with or without a sigil or a C++ scope.
func (e expr) isName() bool {
	text := strings.TrimLeft(strings.ReplaceAll(e.text(), "::", "."), "%@")
	return text != "" && script.NameEnd(text, 0) == len(text)
}

// name decodes a name, with or without its sigil. For a number it gives the digits, and otherwise -1.
func (e expr) name() (name string, number int) {
	if !e.isName() {
		refuse(e.errorf("expected a name"))
	}
	return DecodeName(e.text())
}

// DecodeName reads x, %x, @x, %"x y" or %3. For a number it gives the digits, and otherwise -1.
func DecodeName(text string) (name string, number int) {
	text = strings.TrimLeft(text, "%@")
	if strings.HasPrefix(text, `"`) {
		return unescapeIR(strings.TrimSuffix(text[1:], `"`)), -1
	}
	if n, err := strconv.ParseUint(text, 10, 31); err == nil {
		return text, int(n)
	}
	return text, -1
}

func unescapeIR(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if strings.HasPrefix(text[i:], `\\`) {
			i++
		} else if c == '\\' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// unquote reads a string literal, or several that C would join. An escape such as \22 is octal in C, and hexadecimal in IR.
func (e expr) unquote(inIR bool) string {
	var out []byte
	for text := e.text(); text != ""; {
		end := script.StringEnd(text, 0)
		if text[0] != '"' || end < 2 || text[end-1] != '"' {
			refuse(e.errorf("expected one string, with its closing quote"))
		}
		out = e.appendUnescaped(out, text[1:end-1], inIR)
		text = strings.TrimSpace(text[end:])
	}
	return string(out)
}

// appendUnescaped decodes C's escapes and IR's.
func (e expr) appendUnescaped(out []byte, rest string, inIR bool) []byte {
	for rest != "" {
		r, wide, tail, err := strconv.UnquoteChar(rest, '"')
		_, notHex := strconv.ParseUint(rest[1:min(3, len(rest))], 16, 8)
		digits := rest[1:min(3, len(rest))]
		octal := len(digits) - len(strings.TrimLeft(digits, "01234567"))
		switch {
		case rest[0] != '\\':
			out, rest = append(out, rest[0]), rest[1:]
		case err == nil && wide:
			out, rest = append(out, string(r)...), tail
		case err == nil:
			out, rest = append(out, byte(r)), tail
		case notHex == nil && len(rest) >= 3 && (inIR || octal < 2):
			out, rest = append(out, unescapeIR(rest[:3])...), rest[3:]
		case octal > 0:
			code, _ := strconv.ParseUint(digits[:octal], 8, 8)
			out, rest = append(out, byte(code)), rest[1+octal:]
		case strings.HasPrefix(rest, `\'`):
			out, rest = append(out, '\''), rest[2:]
		default:
			refuse(e.errorf("the string has an escape that is neither C's nor IR's: %s", rest[:min(2, len(rest))]))
		}
	}
	return out
}

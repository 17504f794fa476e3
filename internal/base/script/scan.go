package script

import (
	"iter"
	"strings"

	"irlab/internal/ir"
)

// Unquoted yields the offset and value of each byte of text that is not in a string, a character or a comment.
// A string ends with its line at the latest; a comment begins with ; or, after a blank, with //.
func Unquoted(text string) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case quotedEnd(text, i) > i:
				i = quotedEnd(text, i) - 1
			case startsComment(text, i):
				i = lineEnd(text, i) - 1
			case !yield(i, c):
				return
			}
		}
	}
}

// quotedEnd returns the offset just past the string, or C's character, that opens at offset i, or else i.
func quotedEnd(text string, i int) int {
	switch rest := text[i:]; {
	case rest[0] == '"':
		return StringEnd(text, i)
	case rest[0] != '\'':
	case len(rest) > 3 && rest[1] == '\\' && rest[3] == '\'':
		return i + 4
	case len(rest) > 2 && rest[2] == '\'':
		return i + 3
	}
	return i
}

// blankBlockComments puts spaces in the place of each /* comment */, so that all else keeps its place.
func blankBlockComments(text string) string {
	if !strings.Contains(text, "*/") {
		return text
	}
	out := []byte(text)
	for i := 0; i < len(text); i++ {
		switch end := quotedEnd(text, i); {
		case end > i:
			i = end - 1
		case strings.HasPrefix(text[i:], "/*") && (i == 0 || strings.IndexByte(" \t\n({,;/", text[i-1]) >= 0):
			length := strings.Index(text[i+2:], "*/")
			if length < 0 {
				return string(out)
			}
			for end = i + length + 4; i < end; i++ {
				if out[i] != '\n' {
					out[i] = ' '
				}
			}
			i--
		case strings.HasPrefix(text[i:], "; /*") && i > 0 && text[i-1] > ' ': // the end of a C++ statement
		case startsComment(text, i):
			i = lineEnd(text, i)
		}
	}
	return string(out)
}

func startsComment(text string, i int) bool {
	return text[i] == ';' && !endsInnerStatement(text, i) || strings.HasPrefix(text[i:], "//") && (i == 0 || strings.IndexByte(" \t\n,)", text[i-1]) >= 0)
}

// endsInnerStatement reports whether the semicolon at offset i ends a C++ call inside a line that
// goes on, as in "if (c) { f(); }" and "if (c) f(); else g();".
func endsInnerStatement(text string, i int) bool {
	if i == 0 || text[i-1] != ')' || strings.HasPrefix(text[i:], ";=") || strings.HasPrefix(text[i:], ";!") {
		return false
	}
	const reach = 500
	rest, _, _ := strings.Cut(text[i+1:min(i+reach, len(text))], "\n")
	rest, _, _ = strings.Cut(rest, " //")
	rest = strings.TrimSpace(rest)
	closes := strings.HasPrefix(rest, "}") || strings.Contains(rest, "); }") || strings.Contains(rest, ");}")
	return closes || strings.HasPrefix(rest, "else ") && strings.Contains(rest, "(")
}

func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

// StringEnd returns the offset just past the string that opens at offset i. A backslash protects
// the next character, which suits C++'s \" and does no harm to IR's \XX.
func StringEnd(text string, i int) int {
	for i++; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			if i+1 < len(text) && text[i+1] != '\n' {
				i++
			}
		}
	}
	return i
}

// CodeEnd returns where the comment on a line begins, or the line's length.
func CodeEnd(line string) int {
	for i := 0; i < len(line); i++ {
		if end := quotedEnd(line, i); end > i {
			i = end - 1
		} else if startsComment(line, i) {
			return i
		}
	}
	return len(line)
}

// FirstWord cuts text after the characters that may stand in a name.
func FirstWord(text string) (word, rest string) {
	n := 0
	for n < len(text) && ir.IsNameByte(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// Nesting returns 1 for an opening bracket, -1 for a closing one and 0 for anything else.
// Angle brackets are not counted, since they also stand alone.
func Nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

func bracketDepth(code string) int {
	depth := 0
	for _, c := range Unquoted(code) {
		depth += Nesting(c)
	}
	return depth
}

// NameEnd returns the offset just past the name, plain or quoted, that begins at offset i.
func NameEnd(text string, i int) int {
	if i < len(text) && text[i] == '"' {
		return StringEnd(text, i)
	}
	word, _ := FirstWord(text[i:])
	return i + len(word)
}

package view

import "strings"

// A Span is a run of text in one style.
type Span struct {
	Style Style
	Text  string
}

// Highlight cuts a line of IR into spans that, joined, are the line again. It goes by the shape
// of words, so it takes any text, whole or not.
func Highlight(line string) []Span {
	var spans []Span
	start := 0 // of the last span
	for i := 0; i < len(line); {
		style, end := token(line, i)
		if last := len(spans) - 1; last >= 0 && spans[last].Style == style {
			spans[last].Text = line[start:end]
		} else {
			spans, start = append(spans, Span{style, line[i:end]}), i
		}
		i = end
	}
	return spans
}

// token returns the style and the end of the token that starts at line[i].
func token(line string, i int) (Style, int) {
	switch c := line[i]; {
	case c == ';':
		return StyleFaint, len(line)
	case c == '%':
		return StyleLocal, nameEnd(line, i+1)
	case c == '@' || c == '$':
		return StyleGlobal, nameEnd(line, i+1)
	case c == '!' || c == '#':
		return StyleFaint, nameEnd(line, i+1)
	case c == 'c' && strings.HasPrefix(line[i+1:], `"`):
		return StyleString, nameEnd(line, i+1)
	case c == '"' || isNameByte(c):
		end := nameEnd(line, i)
		if strings.HasPrefix(line[end:], ":") {
			if i == 0 {
				return StyleLabel, end + 1
			}
			return StylePlain, end + 1 // a field of a debug node
		}
		return wordStyle(line[i:end]), end
	}
	return StylePlain, i + 1
}

// nameEnd returns the end of the bare or quoted name at line[i].
func nameEnd(line string, i int) int {
	if i < len(line) && line[i] == '"' {
		if n := strings.IndexByte(line[i+1:], '"'); n >= 0 {
			return i + n + 2
		}
		return len(line)
	}
	for i < len(line) && isNameByte(line[i]) {
		i++
	}
	return i
}

func isNameByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || isDigit(c) || strings.IndexByte("._-+$", c) >= 0
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func wordStyle(word string) Style {
	switch word {
	case "void", "ptr", "half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128",
		"label", "token", "metadata", "x86_mmx", "x86_amx":
		return StyleType
	case "true", "false", "null", "undef", "poison", "zeroinitializer", "none":
		return StyleNumber
	case "x", "...", "-", "+":
		return StylePlain
	}
	switch {
	case word[0] == '"':
		return StyleString
	case isDigit(word[0]) || word[0] == '-' && isDigit(word[1]):
		return StyleNumber
	case word[0] == 'i' && len(word) > 1 && strings.Trim(word[1:], "0123456789") == "":
		return StyleType
	}
	return StyleKeyword
}

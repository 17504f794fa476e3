package ipynb

import "strings"

// FromScript turns the text of a replay file into a notebook.
//
// Blank lines part the cells, except inside a function's braces. The comment lines that open a
// paragraph are Markdown, and those of neighbouring paragraphs make one cell. Other comments, and
// expectations, stay with their code.
func FromScript(text string) *Notebook {
	nb := New()
	var kind string
	var lines []string
	flush := func() {
		if source := strings.Trim(strings.Join(lines, "\n"), "\n"); source != "" {
			nb.Add(kind, source)
		}
		kind, lines = "", nil
	}
	inBody := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		prose, isProse := cutProse(line)
		switch {
		case line == "" && kind == Code && !inBody:
			flush()
		case line == "":
			lines = append(lines, "")
		case isProse && kind != Code:
			kind, lines = Markdown, append(lines, prose)
		default:
			if kind != Code {
				flush()
			}
			kind, lines = Code, append(lines, line)
			if code := withoutComment(line); strings.HasSuffix(code, "{") {
				inBody = true
			} else if strings.HasSuffix(code, "}") && !strings.Contains(code, "{") {
				inBody = false
			}
		}
	}
	flush()
	return nb
}

// cutProse returns the text of a comment line that is not an expectation.
func cutProse(line string) (string, bool) {
	rest, ok := strings.CutPrefix(line, ";")
	if !ok || strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "!") {
		return "", false
	}
	return strings.TrimPrefix(rest, " "), true
}

func withoutComment(line string) string {
	quoted := false
	for i, c := range line {
		if c == '"' {
			quoted = !quoted
		} else if c == ';' && !quoted {
			return strings.TrimSpace(line[:i])
		}
	}
	return line
}

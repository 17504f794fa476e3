package star

import (
	"strings"

	"go.starlark.net/syntax"

	"irlab/internal/base/diag"
)

// indentOf returns the blanks that a line begins with.
func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// unpaste takes off what a paste from a page brings: Markdown's fences, and a margin before every line.
// The lines keep their numbers.
func unpaste(text string) (plain string, margin int) {
	var out strings.Builder
	var first *string // the indent of the first line of code
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if code == "" || strings.HasPrefix(code, "```") {
			out.WriteString("\n")
			continue
		}
		if first == nil && !strings.HasPrefix(code, "#") {
			first = new(indentOf(line))
			margin = len(*first)
		}
		if first != nil {
			line = strings.TrimPrefix(line, *first)
		}
		out.WriteString(line)
	}
	return out.String(), margin
}

const oneKindOfIndent = "indent with spaces only, or with tabs only"

// requireOneKindOfIndent refuses a script that indents with both tabs and spaces. Starlark takes a tab for
// eight columns and most editors show four, so a statement could be in another block than it seems to be.
func (s *Script) requireOneKindOfIndent() (err error) {
	text, _ := unpaste(s.src.Text)
	lines := strings.Split(text, "\n")
	seen := ""
	syntax.Walk(s.file, func(n syntax.Node) bool {
		if _, isStatement := n.(syntax.Stmt); !isStatement || err != nil {
			return err == nil
		}
		start := syntax.Start(n)
		indent := indentOf(lines[min(int(start.Line), len(lines))-1])
		if seen == "" && indent != "" {
			seen = indent[:1]
		}
		if strings.Trim(indent, seen) != "" {
			err = diag.Errorf(s.place(start), "the script is indented with both tabs and spaces").WithHint(oneKindOfIndent)
		}
		return true
	})
	return err
}

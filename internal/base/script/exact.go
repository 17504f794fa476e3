package script

import (
	"fmt"
	"strings"
)

// trimEnd drops the blanks at the end of a line, which nobody can see and many editors remove.
func trimEnd(line string) string { return strings.TrimRight(line, " \t\r\n") }

// exact returns the entry's ";|" expectations.
func (e *Entry) exact() []Expectation {
	var exact []Expectation
	for _, x := range e.Expectations {
		if x.Exact {
			exact = append(exact, x)
		}
	}
	return exact
}

// exactly returns the ";|" expectations that an output meets.
func exactly(output string) []Expectation {
	var lines []Expectation
	for line := range strings.Lines(output) {
		lines = append(lines, Expectation{Exact: true, Text: trimEnd(line)})
	}
	return lines
}

// checkExact names the first line at which the output parts from the entry's ";|" lines, if it has any.
func (e *Entry) checkExact(output string) error {
	want := e.exact()
	if want == nil {
		return nil
	}
	got := exactly(output)
	for i, x := range want {
		if i == len(got) {
			return e.unmet(x, fmt.Sprintf("expected `%s` as line %d of the output, which ends before it", x.Text, i+1), output)
		}
		if got[i].Text != x.Text {
			return e.unmet(x, fmt.Sprintf("expected `%s` as line %d of the output, not `%.200s`", x.Text, i+1, got[i].Text), output)
		}
	}
	if len(got) > len(want) {
		return e.unmet(want[len(want)-1], fmt.Sprintf("expected the output to end here, but `%.200s` follows", got[len(want)].Text), output)
	}
	return nil
}

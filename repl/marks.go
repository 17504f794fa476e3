package repl

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"irlab/internal/view"
)

// Marks are what one submission earned.
type Marks struct {
	File   string  `json:"file"`
	Points float64 `json:"points"`
	Max    float64 `json:"max"`
	// Error is the first thing that went wrong in loading the submission, which costs no points of itself.
	Error string      `json:"error,omitempty"`
	Tests []TestMarks `json:"tests"`
	// Version is that of the irlab that gave the marks.
	Version string `json:"version"`
}

// TestMarks are what one test gave.
type TestMarks struct {
	Name   string  `json:"name"`
	Passed bool    `json:"passed"`
	Points float64 `json:"points"`
	Max    float64 `json:"max"`
	Error  string  `json:"error,omitempty"`
	// TimedOut says that the clock ended the test, so another machine might mark it otherwise.
	TimedOut bool `json:"timed_out,omitempty"`

	output string
}

// Score adds up the outcomes that Mark reported. Tests that have none failed for the reason given.
func (x *Exam) Score(file string, outcomes []Outcome, cutShort Outcome) Marks {
	for len(outcomes) <= len(x.Tests) {
		outcomes = append(outcomes, cutShort)
	}
	marks := Marks{File: file, Error: outcomes[0].Error}
	for i, test := range x.Tests {
		outcome := outcomes[i+1]
		row := TestMarks{Name: test.Name, Passed: outcome.Error == "", Max: test.Points, Error: outcome.Error, TimedOut: outcome.TimedOut, output: outcome.Output}
		if row.Passed {
			row.Points = test.Points
		}
		marks.Points += row.Points
		marks.Max += row.Max
		marks.Tests = append(marks.Tests, row)
	}
	return marks
}

func points(n float64) string { return strconv.FormatFloat(n, 'g', 10, 64) }

// brief puts an error on one line, without the excerpt and its caret.
func brief(message string) string {
	lines := strings.Split(message, "\n")
	var kept []string
	for i, line := range lines {
		isCaret := func(i int) bool { return i < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[i]), "^") }
		if !isCaret(i) && (i == 0 || !isCaret(i+1)) && len(kept) < 3 {
			kept = append(kept, strings.TrimSpace(line))
		}
	}
	return view.Shorten(strings.ReplaceAll(strings.Join(kept, "; "), ":; ", ": "), 300)
}

// Sheet returns a row for each submission, with a column for each test and the first error.
func (x *Exam) Sheet(all []Marks) view.Table {
	table := view.Table{Header: []string{"file", "points", "max"}}
	for _, test := range x.Tests {
		table.Header = append(table.Header, test.Name)
	}
	table.Header = append(table.Header, "first error")
	for _, marks := range all {
		row := []string{marks.File, points(marks.Points), points(marks.Max)}
		first := marks.Error
		for _, test := range marks.Tests {
			row = append(row, points(test.Points))
			first = cmp.Or(first, test.Error)
		}
		table.Rows = append(table.Rows, append(row, brief(first)))
	}
	return table
}

// Summary returns the sheet for a screen, where the errors come below it.
func (x *Exam) Summary(all []Marks) view.View {
	table := x.Sheet(all)
	last := len(table.Header) - 1
	table.Header = table.Header[:last]
	var errors []string
	for i, marks := range all {
		table.Rows[i] = table.Rows[i][:last]
		if marks.Error != "" {
			errors = append(errors, fmt.Sprintf("%s: loading: %s", marks.File, brief(marks.Error)))
		}
		for _, test := range marks.Tests {
			if test.Error != "" && test.Error != marks.Error {
				errors = append(errors, fmt.Sprintf("%s: %s: %s", marks.File, test.Name, brief(test.Error)))
			}
		}
	}
	if errors == nil {
		return table
	}
	return view.Group{table, view.Text{Text: "\n" + strings.Join(errors, "\n")}}
}

// Feedback returns the text to hand back to the student.
func (m Marks) Feedback() string {
	var b strings.Builder
	quote := func(text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(&b, "       ", view.Printable(strings.TrimRight(line, "\n")))
		}
	}
	fmt.Fprintf(&b, "%s: %s of %s points\nMarked by irlab %s\n\n", view.Printable(m.File), points(m.Points), points(m.Max), m.Version)
	if m.Error != "" {
		fmt.Fprintln(&b, "While the file was loaded:")
		quote(m.Error)
		fmt.Fprintln(&b)
	}
	for _, test := range m.Tests {
		verdict := "failed"
		if test.Passed {
			verdict = "passed"
		}
		fmt.Fprintf(&b, "%s  %s: %s of %s\n", verdict, view.Printable(test.Name), points(test.Points), points(test.Max))
		if test.Error != m.Error {
			quote(test.output)
			quote(test.Error)
		}
	}
	return b.String()
}

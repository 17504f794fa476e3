package repl

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/passes"
)

// An Exam is a teacher's replay file, cut into tests.
type Exam struct {
	Tests []Test

	path  string
	setup []*script.Entry
	// named says that comments name the tests, each of which then starts from the same state.
	named bool
	// forbidden are the built-in passes that a submission may not run.
	forbidden []string
	// ofPasses says that the tests run the submission, as a pass or an analysis, on modules of their own.
	ofPasses bool
	// private are the tests, and the files beside them that they name.
	private []string
}

// A Test is some entries that must all go as they expect.
type Test struct {
	Name    string
	Points  float64
	entries []*script.Entry
}

// ReadExam reads a teacher's file. The comment "; test: NAME, 2 points" begins a test. In a file
// with none, every command that has expectations, or is an assertion, ends a test of one point.
func ReadExam(h host.Host, path string) (*Exam, error) {
	texts, err := commands.ReadReplay(h, path)
	if err != nil {
		return nil, err
	}
	x := &Exam{path: path, private: []string{path}}
	for _, src := range texts {
		if err := x.read(h, src.Source); err != nil {
			return nil, err
		}
	}
	return x, x.finish()
}

// read goes through a text line by line, since a heading must be found wherever it stands.
func (x *Exam) read(h host.Host, src *diag.Source) error {
	s := commands.Split(src)
	if err := s.Err(); err != nil {
		return err
	}
	entries := s.Entries
	offset := 0
	entryEnd := 0 // the last line of the latest entry
	for line := range strings.Lines(src.Text) {
		at := src.At(offset + script.CodeEnd(line))
		comment := strings.TrimSpace(line[script.CodeEnd(line):])
		offset += len(line)
		for len(entries) > 0 && entries[0].Pos().Line() <= at.Line() {
			x.add(h, entries[0])
			entryEnd = entries[0].Pos().Line() + strings.Count(entries[0].Text(), "\n")
			entries = entries[1:]
		}
		if err := x.readComment(comment, at, at.Line() <= entryEnd); err != nil {
			return err
		}
	}
	return nil
}

var forbidLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^[;/\s]+forbid(?:den|s)?\s*:(.*)`) })

func (x *Exam) readComment(comment string, at diag.Pos, inCommand bool) error {
	if len(comment) > 1 && strings.Contains("=!|", comment[1:2]) && !strings.HasPrefix(comment, ";==") {
		return nil // an expectation
	}
	if found := forbidLine().FindStringSubmatch(comment); found != nil {
		return x.forbid(found[1], at)
	}
	h, err := readHeading(comment, at)
	switch {
	case h == nil:
		return err
	case inCommand:
		return diag.Errorf(at, "this heading of a test is inside a command").WithHint("put it on a line of its own, above the test's first command")
	case h.name == "":
		h.name = "test " + strconv.Itoa(len(x.Tests)+1)
	}
	x.Tests = append(x.Tests, Test{Name: h.name, Points: h.points})
	x.named = true
	return nil
}

// forbid reads "passes", "passes except dce, cse" or "mem2reg, sroa".
func (x *Exam) forbid(list string, at diag.Pos) error {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
	all := len(names) > 0 && strings.EqualFold(names[0], "passes")
	if all {
		names = slices.DeleteFunc(names[1:], func(word string) bool { return strings.EqualFold(word, "except") })
	}
	var known []string
	for _, p := range passes.List() {
		known = append(known, p.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return diag.Errorf(at, "there is no pass named %s", name).
				WithHint("write `; forbid: passes`, or `; forbid: passes except dce`, or name some").Suggest("", name, slices.Values(known))
		}
	}
	switch {
	case all:
		x.forbidden = append(x.forbidden, slices.DeleteFunc(known, func(name string) bool { return slices.Contains(names, name) })...)
	case len(names) == 0:
		return diag.Errorf(at, "this forbids nothing").WithHint("write `; forbid: passes`")
	default:
		x.forbidden = slices.Concat(x.forbidden, names, []string{"O2"}) // which would run them
	}
	return nil
}

func (x *Exam) add(h host.Host, e *script.Entry) {
	if n := len(x.Tests); n > 0 {
		x.Tests[n-1].entries = append(x.Tests[n-1].entries, e)
	} else {
		x.setup = append(x.setup, e)
	}
	x.ofPasses = x.ofPasses || commands.RunsSubmission(e)
	for _, name := range commands.FileNames(e) {
		if path := filepath.Join(filepath.Dir(x.path), name); h.IsFile(path) {
			x.private = append(x.private, path)
		}
	}
}

func (x *Exam) finish() error {
	for _, test := range x.Tests {
		if len(test.entries) == 0 {
			return fmt.Errorf("%s: the test %q has no commands, so it could never fail", x.path, test.Name)
		}
	}
	if x.named {
		return nil
	}
	start := 0
	for i, e := range x.setup {
		if commands.Judges(e) {
			name, _, _ := strings.Cut(e.Text(), "\n")
			x.Tests = append(x.Tests, Test{name, 1, x.setup[start : i+1]})
			start = i + 1
		}
	}
	x.setup = nil
	if len(x.Tests) == 0 {
		return diag.Errorf(diag.Pos{}, "%s has no tests", x.path).
			WithHint("begin each with a comment such as `; test: sums to n, 2 points`, and put `;= RESULT` under a `run`")
	}
	return nil
}

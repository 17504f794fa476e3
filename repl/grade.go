package repl

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/view"
)

// An Exam is a teacher's replay file, cut into tests.
type Exam struct {
	setup []*script.Entry
	Tests []Test
	// named says that comments name the tests, each of which then starts from the same state.
	named bool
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
	heading := regexp.MustCompile(`(?i)^;+\s*test\s*\d*\s*:\s*(.*?)[\s,]*(?:[(\[]?(\d*[.,]?\d+)\s*(?:points?|pts?|marks?)[)\]]?)?\.?$`)
	exam := &Exam{}
	for _, src := range texts {
		s := commands.Split(src)
		if err := s.Err(); err != nil {
			return nil, err
		}
		for _, e := range append(s.Entries, &script.Entry{Comments: s.Comments}) {
			for _, comment := range e.Comments {
				if m := heading.FindStringSubmatch(comment); m != nil && strings.Contains(m[2], ",") {
					return nil, diag.Errorf(diag.Pos{}, "%s: the points in `%s` can be read in two ways", path, comment).
						WithHint("write a fraction with a full stop, and put a space after the comma that ends the name")
				} else if m != nil {
					exam.begin(m[1], m[2])
				}
			}
			if n := len(exam.Tests); e.Source != nil && n > 0 {
				exam.Tests[n-1].entries = append(exam.Tests[n-1].entries, e)
			} else if e.Source != nil {
				exam.setup = append(exam.setup, e)
			}
		}
	}
	return exam, exam.finish(path)
}

func (x *Exam) begin(name, points string) {
	test := Test{Name: name, Points: 1}
	if n, err := strconv.ParseFloat(points, 64); err == nil {
		test.Points = n
	}
	if name == "" {
		test.Name = "test " + strconv.Itoa(len(x.Tests)+1)
	}
	x.Tests, x.named = append(x.Tests, test), true
}

func (x *Exam) finish(path string) error {
	for _, test := range x.Tests {
		if len(test.entries) == 0 {
			return fmt.Errorf("%s: the test %q has no commands, so it could never fail", path, test.Name)
		}
	}
	if x.named {
		return nil
	}
	start := 0
	for i, e := range x.setup {
		if commands.Judges(e) {
			name, _, _ := strings.Cut(e.Text(), "\n")
			x.Tests, start = append(x.Tests, Test{name, 1, x.setup[start : i+1]}), i+1
		}
	}
	if x.setup = nil; len(x.Tests) == 0 {
		return diag.Errorf(diag.Pos{}, "%s has no tests", path).
			WithHint("begin each with a comment such as `; test: sums to n, 2 points`, and put `;= RESULT` under a `run`")
	}
	return nil
}

// An Outcome is how loading a submission went, or one of its tests: well if Error is "".
type Outcome struct{ Error string }

func outcome(err error) Outcome {
	if err == nil {
		return Outcome{}
	}
	return Outcome{err.Error()}
}

// Mark loads a submission into a new restricted session, and runs the tests. It reports the outcome
// of loading and then that of each test, each of which may take up to limit.
func (x *Exam) Mark(ctx context.Context, path string, options commands.Options, limit time.Duration, report func(Outcome)) {
	options.Host = options.Host.Confined(filepath.Dir(path))
	lab := commands.New(options)
	timed := func(step func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		err := step(ctx)
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("it took longer than %v", limit)
		}
		return err
	}
	play := func(entries []*script.Entry) error {
		return timed(func(ctx context.Context) error {
			for _, e := range entries {
				if err := judge(ctx, lab, e); err != nil {
					return err
				}
			}
			return nil
		})
	}
	loading := timed(func(ctx context.Context) error { return loadSubmission(ctx, lab, path) })
	empty := isEmpty(lab.Session().Module())
	if empty && loading == nil {
		loading = fmt.Errorf("%s builds nothing", path)
	}
	report(outcome(loading))
	unusable := play(x.setup)
	if empty {
		unusable = loading // or a test such as "verify" would pass on nothing
	}
	start := lab.Session().Mark()
	for _, test := range x.Tests {
		err := unusable
		if err == nil {
			err = play(test.entries)
		}
		if report(outcome(err)); x.named {
			lab.Session().Rewind(start)
		}
	}
}

func isEmpty(m *ir.Module) bool {
	for range m.Symbols() {
		return false
	}
	return len(m.Types()) == 0
}

// judge plays one of the teacher's commands. A program cannot meet the expectation of a result by printing it.
func judge(ctx context.Context, lab *commands.Lab, e *script.Entry) error {
	var shown strings.Builder
	err := lab.Play(ctx, e, commands.Console{Show: func(v view.View) { shown.WriteString(view.String(v)) }})
	if n := len(e.Expectations); err == nil && n > 0 && !e.ExpectsFailure() {
		if word, _, _ := strings.Cut(e.Expectations[n-1].Text, " "); ir.TypeByKeyword(word) != nil {
			result := *e
			result.Expectations = e.Expectations[n-1:]
			return result.Check(shown.String(), nil)
		}
	}
	return err
}

// loadSubmission opens a module, or runs the commands that build one. It goes on after one that fails, as the
// student's own session did, and returns the first failure that the student did not expect.
func loadSubmission(ctx context.Context, lab *commands.Lab, path string) (first error) {
	texts := []*diag.Source{{Name: path, Text: commands.OpeningCommand(filepath.Base(path))}}
	if commands.IsReplayFile(path) {
		var err error
		if texts, err = commands.ReadReplay(lab.Host, path); err != nil {
			return err
		}
	}
	lab.Dir = filepath.Dir(path)
	for _, src := range texts {
		for _, e := range commands.Split(src).Entries {
			if !commands.Builds(e) {
				continue
			}
			err := lab.Execute(ctx, e, commands.Console{})
			if errors.Is(err, commands.ErrQuit) {
				return first
			}
			if located, ok := errors.AsType[*diag.Error](err); ok && !commands.IsReplayFile(path) && located.Pos.Source == e.Source {
				err = errors.New(located.Message) // the student did not write this command
			}
			if first == nil && !e.ExpectsFailure() {
				first = err
			}
		}
	}
	return first
}

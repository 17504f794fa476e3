package repl

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"irlab/commands"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/view"
)

// A Job is one submission to mark, and how.
type Job struct {
	File string
	// Others are the submissions of other students, which this one may not read.
	Others []string

	Lenient             bool
	MaxSteps, MaxMemory uint64
	// The budgets of steps decide a mark. The clock is only a last resort.
	LoadTime, TestTime time.Duration
	// Native lets a submission be a plugin or a program, which nothing confines.
	Native bool
	// PluginPass is the name that a plugin gives its pass.
	PluginPass string
}

// An Outcome is how loading a submission went, or one of its tests: well if Error is "".
type Outcome struct {
	Error    string
	Output   string // what the command that failed had shown
	TimedOut bool
}

// Mark loads a submission, and runs the tests on it in a new restricted session. It reports the
// outcome of loading, and then that of each test.
func (x *Exam) Mark(ctx context.Context, h host.Host, job Job, report func(Outcome)) {
	options := commands.Options{Host: x.confine(h, job), Lenient: job.Lenient, MaxSteps: job.MaxSteps, MaxMemory: job.MaxMemory}
	var handedIn submission
	loading := timed(ctx, job.LoadTime, func(ctx context.Context) Outcome {
		var err error
		handedIn, err = x.load(ctx, options, job)
		return failure(err)
	})
	report(loading)

	// The tests get a session of their own, so a submission brings no engine, limit, checkpoint or history.
	options.Marking = commands.Marking{Teacher: new(h.Confined(filepath.Dir(x.path))), Submission: handedIn.pass}
	if handedIn.pass.IsNative() {
		options.Host = h
	}
	lab := commands.New(options)
	lab.Dir = filepath.Dir(job.File)
	play := func(entries []*script.Entry) Outcome {
		return timed(ctx, job.TestTime, func(ctx context.Context) Outcome { return x.judgeAll(ctx, lab, entries) })
	}
	unusable := loading // unless something was loaded; or a test such as "verify" would pass on nothing
	if handedIn.module != nil {
		lab.Adopt(handedIn.module, job.File)
	}
	if handedIn.module != nil || handedIn.pass != nil {
		unusable = play(x.setup)
	}
	start := lab.Session().Mark()
	for _, test := range x.Tests {
		if unusable.Error != "" {
			report(unusable)
			continue
		}
		report(play(test.entries))
		if x.named {
			lab.Session().Rewind(start)
		}
	}
}

// confine returns the world of a submission and of its programs: its own folder, less what is the teacher's or another student's.
func (x *Exam) confine(h host.Host, job Job) host.Host {
	hidden := slices.Concat(x.private, job.Others)
	hidden = slices.DeleteFunc(hidden, func(path string) bool {
		// A link hides nothing that is not hidden by its own name, and a file may always read itself.
		return slices.Contains(job.Others, path) && isLink(path) || h.SameFile(path, job.File) && !isLink(job.File)
	})
	return h.Confined(filepath.Dir(job.File), hidden...)
}

func isLink(path string) bool {
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
	target, err := filepath.EvalSymlinks(path)
	return err == nil && target != filepath.Join(dir, filepath.Base(path))
}

func failure(err error) Outcome {
	if err == nil {
		return Outcome{}
	}
	return Outcome{Error: err.Error()}
}

func timed(ctx context.Context, limit time.Duration, step func(context.Context) Outcome) Outcome {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	outcome := step(ctx)
	if outcome.Error != "" && ctx.Err() != nil {
		return Outcome{Error: fmt.Sprintf("it took longer than %v", limit), TimedOut: true}
	}
	return outcome
}

// mostShown bounds the bytes of a failed command's results that feedback quotes.
const mostShown = 4000

func (x *Exam) judgeAll(ctx context.Context, lab *commands.Lab, entries []*script.Entry) Outcome {
	for _, e := range entries {
		shown, err := judge(ctx, lab, e)
		if err == nil {
			continue
		}
		outcome := failure(err)
		// An unmet expectation quotes the output itself, and a comparison with a file would give its code away.
		namesPrivate := slices.ContainsFunc(commands.FileNames(e), func(name string) bool {
			return slices.Contains(x.private, filepath.Join(filepath.Dir(x.path), name))
		})
		if len(e.Expectations) == 0 && !namesPrivate {
			outcome.Output = strings.ToValidUTF8(shown[:min(len(shown), mostShown)], "")
		}
		return outcome
	}
	return Outcome{}
}

// judge plays one of the teacher's commands, and returns its results as text. A program cannot
// meet the expectation of a result, or of a failure's message, by printing it.
func judge(ctx context.Context, lab *commands.Lab, e *script.Entry) (string, error) {
	var shown strings.Builder
	output, failure := lab.Capture(ctx, e, commands.Console{Show: func(v view.View) { shown.WriteString(view.String(v)) }})
	if err := e.Check(output, failure); err != nil {
		return shown.String(), err
	}
	irlabs := *e // what irlab itself must have said
	irlabs.Expectations = nil
	for i, x := range e.Expectations {
		word, _, _ := strings.Cut(x.Text, " ")
		isResult := i == len(e.Expectations)-1 && !x.Exact && ir.TypeByKeyword(word) != nil
		if x.Fails || isResult {
			irlabs.Expectations = append(irlabs.Expectations, x)
		}
	}
	return shown.String(), irlabs.Check(shown.String(), failure)
}

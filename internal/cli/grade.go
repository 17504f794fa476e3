package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"irlab/internal/host"
	"irlab/internal/view"
	"irlab/repl"
)

// defaultGradeSteps bounds each run, so that an endless loop fails alike on every machine.
const defaultGradeSteps = 200_000_000

// The time that loading and a test may take, unless --timeout is given. A test has room for its whole budget of steps on a slow machine.
const (
	defaultLoadTime = 10 * time.Second
	defaultTestTime = 60 * time.Second
)

func (sh *shell) gradeCommand() *cobra.Command {
	var asCSV, asJSON, worker bool
	var limit time.Duration
	var feedback string
	var job repl.Job
	cmd := &cobra.Command{
		Use:   "grade TESTS.irl FILE...",
		Short: "Mark students' modules or passes against a teacher's tests",
		Long: "Each .ll, .irl or .ipynb file gives a module, on which the commands of TESTS.irl are run in a restricted session.\n" +
			"If the tests say `pass submission`, each file gives a pass instead: a .star or .rules file, or a notebook that defines one.\n" +
			"A comment such as `; test: sums to n, 2 points` begins a test. The status is 0 whatever the marks are.",
		Args: cobra.MinimumNArgs(2),
	}
	flags := cmd.Flags()
	flags.BoolVar(&asCSV, "csv", false, "print the marks as CSV")
	flags.BoolVar(&asJSON, "json", false, "print the marks as JSON")
	flags.StringVar(&feedback, "feedback", "", "also write a text for each student into the folder `DIR`")
	flags.DurationVar(&limit, "timeout", 0, "how long loading a file (10s), or one test (1m), may take")
	flags.BoolVar(&job.Native, "native", false, "run submissions that are plugins or programs, with no confinement")
	flags.StringVar(&job.PluginPass, "plugin-pass", "", "the `NAME` that a submitted plugin gives its pass, if not that of its file")
	flags.BoolVar(&worker, "worker", false, "mark the job on standard input, in this process")
	flags.Lookup("worker").Hidden = true
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		exam, err := repl.ReadExam(sh.options.Host, args[0])
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		if worker {
			return sh.markOne(ctx, exam)
		}
		if sh.restricted && job.Native {
			return usageError("--native runs code that nothing can restrict")
		}
		job.Lenient = sh.options.Lenient
		job.MaxSteps = cmp.Or(sh.options.MaxSteps, defaultGradeSteps)
		job.MaxMemory = sh.options.MaxMemory
		job.LoadTime = cmp.Or(limit, defaultLoadTime)
		job.TestTime = cmp.Or(limit, defaultTestTime)
		marks, err := sh.markAll(ctx, exam, args[0], args[1:], job)
		if err != nil {
			return err
		}
		result := exam.Summary(marks)
		if asCSV {
			result = exam.Sheet(marks).CSV()
		} else if asJSON {
			result, err = view.JSON(marks)
		}
		if err == nil {
			err = view.WriteText(sh.Out, result, false)
		}
		sh.warnOfTimeouts(marks)
		if err == nil && feedback != "" {
			err = sh.writeFeedback(feedback, marks)
		}
		return err
	}
	return cmd
}

// markOne is a worker's part: it reads a job, and writes each outcome as soon as it is known.
func (sh *shell) markOne(ctx context.Context, exam *repl.Exam) error {
	var job repl.Job
	err := json.NewDecoder(sh.In).Decode(&job)
	if err == nil {
		out := json.NewEncoder(sh.Out)
		exam.Mark(ctx, sh.options.Host, job, func(o repl.Outcome) { err = out.Encode(o) })
	}
	return err
}

// markAll gives each file a process of its own, so that nothing in one can stop the marking of the others.
func (sh *shell) markAll(ctx context.Context, exam *repl.Exam, tests string, files []string, how repl.Job) ([]repl.Marks, error) {
	self, err := sh.options.Host.Executable()
	if err != nil {
		return nil, err
	}
	marks := make([]repl.Marks, len(files))
	var workers errgroup.Group
	workers.SetLimit(runtime.NumCPU())
	for i, file := range files {
		workers.Go(func() error {
			job := how
			job.File = file
			job.Others = slices.Delete(slices.Clone(files), i, i+1)
			input, err := json.Marshal(job)
			if err != nil {
				return err
			}
			deadline, cancel := context.WithTimeout(ctx, 2*job.LoadTime+job.TestTime*time.Duration(len(exam.Tests)+1))
			defer cancel()
			worker := sh.options.Host.Command(deadline, self, "grade", "--worker", "--", tests, file)
			worker.Stdin = bytes.NewReader(input)
			output, err := worker.Output()

			var outcomes []repl.Outcome
			for line := range bytes.Lines(output) {
				var o repl.Outcome
				if json.Unmarshal(line, &o) == nil {
					outcomes = append(outcomes, o)
				}
			}
			cutShort := repl.Outcome{Error: fmt.Sprintf("marking stopped before this test (%v)", err), TimedOut: deadline.Err() != nil}
			marks[i] = exam.Score(file, outcomes, cutShort)
			marks[i].Version = currentVersion()
			return ctx.Err()
		})
	}
	if workers.Wait() != nil {
		return nil, errors.New("interrupted")
	}
	return marks, nil
}

func (sh *shell) warnOfTimeouts(all []repl.Marks) {
	for _, marks := range all {
		if slices.ContainsFunc(marks.Tests, func(t repl.TestMarks) bool { return t.TimedOut }) {
			fmt.Fprintf(sh.Err, "warning: the clock cut %s short, so its mark may depend on this machine; try a longer --timeout\n", view.Printable(marks.File))
		}
	}
}

// writeFeedback names each text after its submission's path, less the folders that all share.
func (sh *shell) writeFeedback(dir string, all []repl.Marks) error {
	paths := make([]string, len(all))
	for i, marks := range all {
		var err error
		paths[i], err = filepath.Abs(marks.File)
		if err != nil {
			return err
		}
	}
	shared := filepath.Dir(paths[0])
	for _, path := range paths {
		for !strings.HasPrefix(path, shared+string(filepath.Separator)) && shared != filepath.Dir(shared) {
			shared = filepath.Dir(shared)
		}
	}
	for i, marks := range all {
		path := filepath.Join(dir, strings.TrimPrefix(paths[i], shared)+".txt")
		if err := sh.options.Host.Files().MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := sh.save(path, host.Bytes([]byte(marks.Feedback()))); err != nil {
			return err
		}
	}
	return nil
}

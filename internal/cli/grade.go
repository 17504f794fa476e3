package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"irlab/internal/view"
	"irlab/repl"
)

func init() { subcommands = append(subcommands, (*shell).gradeCommand) }

// defaultGradeSteps bounds each run, so that an endless loop fails alike on every machine.
const defaultGradeSteps = 200_000_000

func (sh *shell) gradeCommand() *cobra.Command {
	var asCSV, asJSON, worker bool
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "grade TESTS.irl FILE...",
		Short: "Mark students' files against a teacher's tests",
		Long: "Each .ll, .irl or .ipynb file is loaded into a new restricted session, with its own expectations ignored,\n" +
			"and the commands of TESTS.irl are run on it. A comment such as `; test: sums to n, 2 points` begins a test.\n" +
			"The status is 0 whatever the marks are.",
		Args: cobra.MinimumNArgs(2),
	}
	flags := cmd.Flags()
	flags.BoolVar(&asCSV, "csv", false, "print the marks as CSV")
	flags.BoolVar(&asJSON, "json", false, "print the marks as JSON")
	flags.DurationVar(&limit, "timeout", 10*time.Second, "how long loading a file, or one test, may take")
	flags.BoolVar(&worker, "worker", false, "mark one file in this process")
	flags.Lookup("worker").Hidden = true
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		exam, err := repl.ReadExam(sh.options.Host, args[0])
		if err != nil {
			return err
		}
		if sh.options.MaxSteps == 0 {
			sh.options.MaxSteps = defaultGradeSteps
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		if worker {
			out := json.NewEncoder(sh.Out)
			exam.Mark(ctx, args[1], sh.options, limit, func(o repl.Outcome) { err = out.Encode(o) })
			return err
		}
		marks, err := sh.markAll(ctx, exam, args[0], args[1:], limit)
		if err != nil {
			return err
		}
		result := exam.Summary(marks)
		if asCSV {
			result = exam.Sheet(marks).CSV()
		} else if asJSON {
			if result, err = view.JSON(marks); err != nil {
				return err
			}
		}
		return view.WriteText(sh.Out, result, false)
	}
	return cmd
}

// markAll gives each file a process of its own, so that nothing in one can stop the marking of the others.
func (sh *shell) markAll(ctx context.Context, exam *repl.Exam, tests string, files []string, limit time.Duration) ([]repl.Marks, error) {
	self, err := sh.options.Host.Executable()
	if err != nil {
		return nil, err
	}
	marks := make([]repl.Marks, len(files))
	var workers errgroup.Group
	workers.SetLimit(runtime.NumCPU())
	for i, file := range files {
		workers.Go(func() error {
			deadline, cancel := context.WithTimeout(ctx, limit*time.Duration(len(exam.Tests)+3))
			defer cancel()
			output, err := sh.options.Host.Command(deadline, self, "grade", "--worker", "--timeout="+limit.String(),
				fmt.Sprint("--lenient=", sh.options.Lenient), fmt.Sprint("--max-steps=", sh.options.MaxSteps),
				fmt.Sprint("--max-memory=", sh.options.MaxMemory), "--", tests, file).Output()
			var outcomes []repl.Outcome
			for line := range bytes.Lines(output) {
				var o repl.Outcome
				if json.Unmarshal(line, &o) == nil {
					outcomes = append(outcomes, o)
				}
			}
			marks[i] = exam.Score(file, outcomes, fmt.Sprintf("marking stopped before this test (%v)", err))
			return ctx.Err()
		})
	}
	if workers.Wait() != nil {
		return nil, errors.New("interrupted")
	}
	return marks, nil
}

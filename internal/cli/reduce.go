package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/host/load"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/verify"
	"irlab/internal/ir/words"
	"irlab/internal/refine/reduce"
	"irlab/passes"
	"irlab/passes/bridge"
)

type reduceFlags struct {
	optFlags
	test     string
	testArgs []string
}

func (sh *shell) reduceCommand() *cobra.Command {
	var o reduceFlags
	cmd := &cobra.Command{
		Use:   "reduce FILE (-p PASS,PASS | --test PROGRAM) [-o OUT] [-- CLANG FLAG...]",
		Short: "Shrink a module while the same failure remains",
		Long: "With -p, the failure is that the passes miscompile the module, crash on it, or leave invalid IR, and the same pass must stay guilty.\n" +
			"With --test it is that PROGRAM, given the path of a .ll file, ends with status 0, as for llvm-reduce.\n" +
			"OUT always holds the smallest module so far, so Ctrl-C loses nothing.",
		Example: "  irlab reduce big.c -p 'llvm:default<O2>' -o small.ll\n  irlab reduce big.ll --test ./crashes.sh",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.pipelines, "passes", "p", nil, "the `PASSES` that go wrong, joined by commas")
	flags.StringVarP(&o.output, "output", "o", "reduced.ll", "write to `FILE`")
	flags.StringVar(&o.test, "test", "", "keep whatever `PROGRAM` accepts")
	flags.StringArrayVar(&o.testArgs, "test-arg", nil, "give PROGRAM a `WORD` before the path")
	o.addOutsideFlags(cmd)
	cmd.MarkFlagsOneRequired("passes", "test")
	cmd.MarkFlagsMutuallyExclusive("passes", "test")
	options := addPassOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		specs, err := o.specs(options())
		if err != nil {
			return exit{statusUsage, err}
		}
		if specs == nil && o.test == "" {
			return usageError("name the passes with -p, or a program with --test")
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		r := &reduction{shell: sh, flags: &o, host: sh.options.Host}
		return r.run(ctx, args[0], args[1:], specs)
	}
	return cmd
}

// A failure is what a reduction keeps.
type failure interface {
	// begin finds it in the original, and returns the module to start from and the name of the function that shows it.
	begin(ctx context.Context, text string) (start, function string, err error)
	test(ctx context.Context, text string) (reduce.Verdict, error)
	// conclude describes it in the result, and says how to see it again.
	conclude(ctx context.Context, text string) error
}

type reduction struct {
	*shell
	flags *reduceFlags
	host  host.Host

	began    time.Time
	patience time.Duration // for one test
	lastTold time.Time
}

func (r *reduction) run(ctx context.Context, file string, clangFlags []string, specs []passes.Spec) error {
	if r.host.SameFile(file, r.flags.output) {
		return diag.Errorf(diag.Pos{}, "the output would replace its own source, %s", file).WithHint("name another file with -o")
	}
	m, err := load.FileOrStdin(ctx, r.host, file, clangFlags, r.In)
	if err == nil {
		err = verify.Check(m)
	}
	if err == nil {
		err = passes.ReadFiles(specs, r.host.ReadText)
	}
	if err != nil {
		return err
	}
	var kept failure = r.newPipelineFailure(ctx, specs)
	if r.flags.test != "" {
		dir, remove, err := r.host.TempDir("irlab-reduce")
		if err != nil {
			return err
		}
		defer remove()
		kept = &testFailure{reduction: r, path: filepath.Join(dir, "candidate.ll")}
	}
	original := dialect.Exported(m)
	r.began = r.host.Now()
	start, function, err := kept.begin(ctx, original)
	if ctx.Err() != nil {
		return exit{statusInterrupted, errors.New("interrupted while the failure was still being looked for, so nothing is written")}
	}
	if err != nil {
		return err
	}
	// A candidate may well send a pass or a test into an endless loop.
	r.patience = 10*r.host.Now().Sub(r.began) + 10*time.Second
	if err := r.keep(start); err != nil {
		return err
	}
	result, err := reduce.Run(ctx, start, function, reduce.Options{
		Test:        r.guarded(ctx, kept, m),
		Simplifiers: simplifiers(ctx),
		Improved:    r.improved,
	})
	if err != nil && ctx.Err() == nil {
		return err
	}
	if r.flags.output == "-" {
		fmt.Fprint(r.Out, result.Text)
	}
	fmt.Fprintf(r.Err, "%d -> %s in %s, after %s\n", reduce.SizeOf(m, original).Instructions,
		words.Count(result.Size.Instructions, "instruction"), r.flags.output, words.Count(result.Tests, "test"))
	if ctx.Err() != nil {
		return exit{statusInterrupted, fmt.Errorf("interrupted; %s has the smallest module so far, and can be reduced further", r.flags.output)}
	}
	return kept.conclude(ctx, result.Text)
}

// guarded returns the test of a failure, with a limit on its time. If the original is a program that
// runs with no undefined behaviour, so must every candidate be that still is a program.
func (r *reduction) guarded(ctx context.Context, kept failure, original *ir.Module) func(context.Context, string) (reduce.Verdict, error) {
	guard := reduce.NewGuard(ctx, r.host, original)
	return func(ctx context.Context, text string) (reduce.Verdict, error) {
		patient, stop := context.WithTimeout(ctx, r.patience)
		defer stop()
		verdict, err := kept.test(patient, text)
		if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			return reduce.Verdict{}, nil
		}
		if err != nil || !verdict.Fails || verdict.Func != "" { // a difference is only ever found on a defined run
			return verdict, err
		}
		m, err := asm.ParseString("candidate", text)
		return reduce.Verdict{Fails: err == nil && guard.Allows(ctx, m)}, err
	}
}

// simplifiers are those of our passes that take away much of what clang writes at -O0.
func simplifiers(ctx context.Context) (all []func(*ir.Journal) error) {
	for _, pipeline := range []string{"mem2reg", "inline,mem2reg", "sccp,simplifycfg,dce"} {
		all = append(all, func(j *ir.Journal) error {
			specs, err := passes.Parse(pipeline, "ignore-optnone")
			if err == nil {
				_, err = passes.ApplyAll(ctx, j, specs, bridge.Options{})
			}
			return err
		})
	}
	return all
}

func (r *reduction) keep(text string) error {
	if r.flags.output == "-" {
		return nil
	}
	return r.save(r.flags.output, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// improved saves a result, and tells of it unless it has only just told of another.
func (r *reduction) improved(result reduce.Result) error {
	now := r.host.Now()
	if now.Sub(r.lastTold) > time.Second/2 {
		r.lastTold = now
		fmt.Fprintf(r.Err, "%6.1fs  %s (%s)\n", now.Sub(r.began).Seconds(), words.Count(result.Size.Instructions, "instruction"), result.Edit)
	}
	return r.keep(result.Text)
}

// tell writes the conclusion, where it is not mixed with the module.
func (r *reduction) tell(lines ...string) {
	w := r.Out
	if r.flags.output == "-" {
		w = r.Err
	}
	fmt.Fprintln(w, strings.Join(lines, "\n"))
}

// A testFailure is that a program of the user's accepts the module.
type testFailure struct {
	*reduction
	path string
}

func (f *testFailure) argv(path string) []string {
	program := f.flags.test
	if filepath.Base(program) == program && f.host.IsFile(program) {
		program = "./" + program
	}
	return append(append([]string{program}, f.flags.testArgs...), path)
}

func (f *testFailure) begin(ctx context.Context, text string) (start, function string, err error) {
	verdict, err := f.test(ctx, text)
	if err == nil && !verdict.Fails {
		err = diag.Errorf(diag.Pos{}, "%s does not accept the module as it is, so there is nothing to keep", f.flags.test).
			WithHint("it must end with status 0 when the failure is there")
	}
	return text, "", err
}

func (f *testFailure) test(ctx context.Context, text string) (reduce.Verdict, error) {
	if err := f.host.WriteFile(f.path, []byte(text)); err != nil {
		return reduce.Verdict{}, err
	}
	argv := f.argv(f.path)
	err := f.host.Command(ctx, argv[0], argv[1:]...).Run()
	if _, ran := host.ExitStatus(err); ran || err == nil || ctx.Err() != nil {
		return reduce.Verdict{Fails: err == nil}, ctx.Err()
	}
	return reduce.Verdict{}, fmt.Errorf("cannot run %s: %w", f.flags.test, host.Cause(err))
}

func (f *testFailure) conclude(context.Context, string) error {
	var line []string
	for _, word := range f.argv(f.flags.output) {
		line = append(line, shellWord(word))
	}
	f.tell("to reproduce:", "  "+strings.Join(line, " "))
	return nil
}

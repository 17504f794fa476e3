package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/host/load"
	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/verify"
	"irlab/passes"
	"irlab/passes/bridge"
)

type optFlags struct {
	pipelines, plugins []string
	llvmOptions        []string
	output             string
	function, loop     string
	stats              bool
}

func (sh *shell) optCommand() *cobra.Command {
	var o optFlags
	cmd := &cobra.Command{
		Use:   "opt [-p PASS,PASS] FILE",
		Short: "Apply passes to a file and write the result, as opt -S does",
		Long: "FILE is anything that `open` takes, or - for standard input. With no passes it is verified and written back.\n" +
			"An option goes to every pass that has it; licm<no-basic;no-load-sink> gives options to one.\n\nPasses:\n" + passList(),
		Example: "  irlab opt -p mem2reg,licm --stats loops.c -o loops.ll",
		Args:    cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.pipelines, "passes", "p", nil, "the `PASSES` to run, joined by commas")
	flags.StringVarP(&o.output, "output", "o", "-", "write to `FILE`")
	flags.BoolVar(&o.stats, "stats", false, "print the counters on standard error")
	flags.StringVar(&o.function, "function", "", "work only on the function `NAME`")
	flags.StringVar(&o.loop, "loop", "", "work only on the loop whose header is `BLOCK`, in that function")
	o.addOutsideFlags(cmd)
	flags.BoolP("text", "S", true, "write text, which is all that is ever written")
	options := addPassOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		specs, err := o.specs(options())
		if err != nil {
			return exit{statusUsage, err}
		}
		return sh.opt(cmd, args[0], specs, &o)
	}
	return cmd
}

func (o *optFlags) addOutsideFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.plugins, "plugin", nil, "load `FILE.so` into opt, for an llvm: pass")
	cmd.Flags().StringArrayVar(&o.llvmOptions, "mllvm", nil, "give opt an `OPTION` of its own, such as -unroll-threshold=50")
}

func passList() string {
	var b strings.Builder
	for _, p := range passes.List() {
		fmt.Fprintf(&b, "  %-16s%s\n", p.Name, p.Summary)
	}
	return b.String() + "  llvm:NAME       a pass or pipeline of an installed opt\n  exec:PROGRAM    any program that reads IR and writes it\n  star:FILE.star  a pass of your own, in Starlark"
}

// addPassOptions makes a flag of every pass's options, and returns the function that tells which were given.
func addPassOptions(cmd *cobra.Command) func() []string {
	var given []string
	add := func(usage, help string) {
		name, _, takesNumber := strings.Cut(usage, "=")
		switch {
		case cmd.Flags().Lookup(name) != nil: // another pass has this option too
		case takesNumber:
			cmd.Flags().Func(name, help, func(n string) error {
				given = append(given, name+"="+n)
				return nil
			})
		default:
			cmd.Flags().BoolFunc(name, help, func(on string) error {
				given = append(given, strings.TrimSuffix(name+"="+on, "=true"))
				return nil
			})
		}
	}
	for _, p := range passes.List() {
		for _, o := range p.Options {
			add(o.Name, p.Name+": "+o.Summary)
		}
	}
	add("ignore-optnone", "work on functions marked optnone too")
	return func() []string { return given }
}

func (o *optFlags) specs(options []string) ([]passes.Spec, error) {
	for i, pipeline := range o.pipelines {
		o.pipelines[i] = strings.TrimPrefix(pipeline, "asses=") // opt's own spelling, -passes=, is read as -p
	}
	pipeline := strings.Join(o.pipelines, ",")
	if pipeline == "" {
		if len(options) > 0 || o.function != "" || o.loop != "" {
			return nil, fmt.Errorf("no pass is named for these options; add -p PASS")
		}
		return nil, nil
	}
	specs, err := passes.Parse(pipeline, options...)
	switch {
	case err != nil:
		return nil, err
	case o.loop != "" && o.function == "":
		return nil, fmt.Errorf("--loop needs --function, to say where the loop is")
	case o.function != "" && slices.ContainsFunc(specs, func(s passes.Spec) bool { return bridge.Is(s.Pass) }):
		return nil, fmt.Errorf("an llvm: or exec: pass is given the whole module, so --function cannot be used")
	}
	for i := range specs {
		for _, option := range o.llvmOptions {
			if bridge.IsLLVM(specs[i].Pass) {
				specs[i].Options = append(specs[i].Options, strings.TrimLeft(option, "-"))
			}
		}
		if o.function != "" {
			specs[i].Func = "@" + strings.TrimPrefix(o.function, "@")
		}
		if o.loop != "" {
			specs[i].Loop = "%" + strings.TrimPrefix(o.loop, "%")
		}
	}
	return specs, nil
}

func (sh *shell) opt(cmd *cobra.Command, file string, specs []passes.Spec, o *optFlags) error {
	h := sh.options.Host
	if load.Translates(file) && h.SameFile(file, o.output) {
		return diag.Errorf(diag.Pos{}, "the output is IR text, and would replace its own source, %s", file).
			WithHint("name another file, as in -o %s.ll", strings.TrimSuffix(file, filepath.Ext(file)))
	}
	// Most of what is allocated stays in use, so collecting often gains little.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	m, err := load.FileOrStdin(cmd.Context(), h, file, nil, sh.In)
	if err != nil {
		return err
	}
	if err := verify.Check(m); err != nil {
		return err
	}
	if err := passes.ReadFiles(specs, h.ReadText); err != nil {
		return err
	}
	j := ir.NewJournal(m)
	runs, err := passes.ApplyAll(passes.WithOutput(h.Polling(cmd.Context()), sh.Err), j, specs, bridge.Options{Host: h, Plugins: o.plugins, Stderr: sh.Err})
	if err != nil {
		return err
	}
	sh.reportRuns(slices.DeleteFunc(runs, func(r *passes.Run) bool { return r == nil }), o.stats)
	if o.output == "-" {
		return dialect.Export(sh.Out, j.Module())
	}
	return sh.save(o.output, func(w io.Writer) error { return dialect.Export(w, j.Module()) })
}

// save writes the file that -o names, and tells of any backup.
func (sh *shell) save(path string, write func(io.Writer) error) error {
	backup, err := sh.options.Host.Save(path, write)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, host.Cause(err))
	}
	if backup != "" {
		fmt.Fprintln(sh.Err, "note:", host.BackupNote(path, backup))
	}
	return nil
}

// reportRuns says why, if no pass changed anything, and prints the counters if they were asked for.
func (sh *shell) reportRuns(runs []*passes.Run, stats bool) {
	idle := !slices.ContainsFunc(runs, func(r *passes.Run) bool { return r.Steps() > 0 })
	var counters []passes.Counter
	for _, r := range runs {
		counters = append(counters, r.Counters()...)
		if idle {
			reasons, _ := r.Idle(1)
			fmt.Fprintf(sh.Err, "note: %s changed nothing: %s\n", r.Spec().Pass, reasons[0].Why)
			if reasons[0].Cure != "" {
				fmt.Fprintf(sh.Err, "  cure: %s\n", reasons[0].Cure)
			}
		}
	}
	if !stats {
		return
	}
	if !slices.ContainsFunc(runs, func(r *passes.Run) bool { return r.Spec().Pass == "licm" }) {
		counters = append(counters, passes.Counters("licm")...)
	}
	for _, c := range counters {
		fmt.Fprintf(sh.Err, "%s = %d\n", c.Name, c.Value)
	}
}

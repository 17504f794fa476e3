package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"irlab/commands"
	"irlab/repl"
)

func (sh *shell) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench SUITE",
		Short: "Measure what pipelines of passes do to a suite of programs",
		Long: "SUITE is a folder of programs, a manifest, or one program. For each program and pipeline the report has\n" +
			"the counters, static and executed counts, times, and whether the output still matches.",
		Example: "  irlab bench bench\n  irlab bench suite.yaml -p mem2reg -p mem2reg,licm -p mem2reg,llvm:licm -o results.csv -o chart.svg",
		Args:    cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	lists := []struct {
		spelling string
		values   *[]string
	}{
		{"-p", flags.StringArrayP("passes", "p", nil, "measure `PIPELINE`, or none; may be repeated, and the first is the baseline")},
		{"--only", flags.StringArray("only", nil, "measure the program `NAME` alone; may be repeated")},
		{"--plugin", flags.StringArray("plugin", nil, "have opt load the pass plugin `FILE`, for llvm: passes")},
		{"-o", flags.StringArrayP("output", "o", nil, "also write `FILE`: .csv, .json, .svg or .txt; may be repeated")},
	}
	flags.Bool("no-time", false, "leave out the times, so that the report is the same on every run")
	flags.Bool("csv", false, "print the report as CSV")
	flags.Bool("json", false, "print the report as JSON")
	flags.Bool("svg", false, "print the chart as SVG")
	cmd.MarkFlagsMutuallyExclusive("csv", "json", "svg")
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var given [][]string
		for _, list := range lists {
			for _, value := range *list.values {
				if value == "" {
					return usageError("%s needs a value", list.spelling)
				}
				given = append(given, []string{list.spelling, value})
			}
		}
		for _, name := range []string{"no-time", "csv", "json", "svg"} {
			if on, _ := flags.GetBool(name); on {
				given = append(given, []string{"--" + name})
			}
		}
		dir := args[0]
		if info, err := sh.options.Host.Stat(args[0]); err != nil || !info.IsDir() {
			dir = filepath.Dir(args[0])
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		return repl.Batch(ctx, commands.New(sh.optionsIn(dir)), []string{commands.BenchCommand(args[0], given)}, sh.Streams)
	}
	return cmd
}

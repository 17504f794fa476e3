package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"irlab/commands"
	"irlab/repl"
)

func (sh *shell) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE | OLD NEW",
		Short: "Prove that one version of some code refines another, or show an input on which it does not",
		Long: "With one file, its @src is compared with its @tgt. With two, each function of OLD is compared with NEW's of the same name.\n" +
			"Each gets a verdict: proved, bounded, tested, differs or unknown. The status is 1 for the last two.",
		Example: "  irlab check fold.ll\n  irlab check before.ll after.ll --require proved --json",
		Args:    cobra.RangeArgs(1, 2),
	}
	var given [][]string
	flags := cmd.Flags()
	for _, f := range commands.CheckFlags() {
		spelling := "--" + f.Name
		if f.Value != "" {
			flags.Func(f.Name, "`"+f.Value+"`: "+f.Help, func(value string) error {
				given = append(given, []string{spelling, value})
				return nil
			})
			continue
		}
		flags.BoolFunc(f.Name, f.Help, func(on string) error {
			if on == "true" {
				given = append(given, []string{spelling})
			}
			return nil
		})
	}
	cmd.MarkFlagsMutuallyExclusive("defined-inputs", "undef-inputs")
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		return repl.Batch(ctx, commands.New(sh.optionsIn(filepath.Dir(args[0]))), []string{commands.CheckCommand(args, given)}, sh.Streams)
	}
	return cmd
}

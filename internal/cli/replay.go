package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"irlab/internal/base/diag"
	"irlab/internal/view"
	"irlab/notebooks"
	"irlab/repl"
)

var replayModes = []struct {
	flag string
	mode repl.Mode
	help string
}{
	{"check", repl.Check, "show only what goes wrong"},
	{"update", repl.Update, "rewrite the expectations that are not met"},
	{"pause", repl.Pause, "wait for a key before each command"},
}

// addModeFlags gives a subcommand the flags of some modes, and returns the function that tells which was chosen.
func addModeFlags(cmd *cobra.Command, modes ...repl.Mode) func() repl.Mode {
	var names []string
	for _, m := range replayModes {
		if slices.Contains(modes, m.mode) {
			cmd.Flags().Bool(m.flag, false, m.help)
			names = append(names, m.flag)
		}
	}
	cmd.MarkFlagsMutuallyExclusive(names...)
	return func() repl.Mode {
		for _, m := range replayModes {
			if on, _ := cmd.Flags().GetBool(m.flag); on {
				return m.mode
			}
		}
		return repl.Show
	}
}

func (sh *shell) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run replay files or notebooks, and check their expectations",
		Long:  "Each file runs in a new session, and stops at the first command that fails or does not meet its ;= or ;! lines.",
		Args:  cobra.MinimumNArgs(1),
	}
	mode := addModeFlags(cmd, repl.Check, repl.Update, repl.Pause)
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) (outcome error) {
		ctx, stop := interruptible(cmd)
		defer stop()
		player := repl.Player{Streams: sh.Streams, Mode: mode(), Options: sh.options, Restricted: sh.restricted}
		for _, file := range files {
			if err := player.File(ctx, file); err != nil {
				sh.Report(err)
				outcome = (exit{status: statusFailed})
				if ctx.Err() != nil {
					break
				}
			}
		}
		return outcome
	}
	return cmd
}

func (sh *shell) lessonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lesson [NAME]",
		Short: "List the built-in lessons, or play one",
		Long:  "In a terminal a lesson waits for a key before each command, unless --pause=false is given.",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			for _, lesson := range notebooks.Lessons() {
				names = append(names, cobra.CompletionWithDesc(lesson.Name, lesson.Title))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	mode := addModeFlags(cmd, repl.Check, repl.Pause)
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var names []string
		var table view.Table
		for _, lesson := range notebooks.Lessons() {
			if len(args) == 1 && args[0] == lesson.Name {
				player := repl.Player{Streams: sh.Streams, Mode: mode(), Options: sh.options, Restricted: sh.restricted}
				if player.Mode == repl.Show && sh.Interactive() && !cmd.Flags().Changed("pause") {
					player.Mode = repl.Pause
				}
				ctx, stop := interruptible(cmd)
				defer stop()
				return player.Text(ctx, lesson.Name, lesson.Text)
			}
			names = append(names, lesson.Name)
			table.Rows = append(table.Rows, []string{lesson.Name, lesson.Title})
		}
		if len(args) == 1 {
			return diag.Errorf(diag.Pos{}, "there is no lesson named %s", args[0]).
				WithHint("`irlab lesson` lists them").Suggest("", args[0], slices.Values(names))
		}
		return view.WriteText(sh.Out, table, false)
	}
	return cmd
}

package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"irlab/commands"
	"irlab/internal/view"
	"irlab/repl"
)

func (sh *shell) rootCommand() *cobra.Command {
	var lines []string
	var resume string
	cmd := &cobra.Command{
		Use:   "irlab [FILE...]",
		Short: "A laboratory for LLVM IR",
		Long: "irlab is a laboratory for LLVM IR: build a function, inspect it, step a pass, ask why, and run it.\n\n" +
			"With no subcommand it starts the lab, with FILE opened, or several linked. Type `help` there, or try `irlab lesson`.\n" +
			"Commands can also be given with -e, or piped in.",
		Example:       "  irlab loops.c\n  irlab f.ll -e 'pass mem2reg' -e 'step licm' -e 'run @f(3)'",
		Version:       currentVersion(),
		Args:          sh.fileOrSubcommand,
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
	}
	cmd.SetVersionTemplate("irlab {{.Version}}\n")
	cmd.Flags().StringArrayVarP(&lines, "eval", "e", nil, "run `COMMAND` and exit; may be repeated")
	sh.addRunFlags(cmd)
	cmd.Flags().StringVar(&resume, "resume", "", "go on with a terminal's session: one that was cut short, or else the latest; =list lists them, and =N takes one")
	cmd.Flags().Lookup("resume").NoOptDefVal = resumeDefault
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		first := ""
		dir := "."
		if len(args) > 0 {
			if resume != "" {
				return usageError("--resume brings its own module, so it takes no file")
			}
			first = commands.OpeningCommand(args[0], args[1:]...)
			dir = filepath.Dir(args[0])
		}
		lab := commands.New(sh.optionsIn(dir))
		greeting := "irlab " + currentVersion() + ". `help` lists the commands, Tab completes, and Ctrl-D leaves."
		if resume == "list" {
			return sh.listSessions()
		}
		if resume != "" {
			summary, err := sh.resume(cmd, lab, resume)
			if err != nil {
				return err
			}
			greeting += "\n" + summary
		}
		if lines == nil && sh.Interactive() {
			return repl.Terminal(cmd.Context(), lab, greeting, first, sh.Streams)
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		if err := repl.Batch(ctx, lab, []string{first}, sh.Streams); err != nil {
			return err
		}
		if lines != nil {
			return repl.Batch(ctx, lab, lines, sh.Streams)
		}
		return repl.Pipe(ctx, lab, sh.Streams)
	}
	return cmd
}

// resumeDefault is the value of a bare --resume.
const resumeDefault = "true"

func (sh *shell) resume(cmd *cobra.Command, lab *commands.Lab, which string) (summary string, err error) {
	number, err := strconv.Atoi(which)
	if which != resumeDefault && (err != nil || number < 1) {
		return "", usageError("--resume takes `list` or the number of a session, as in --resume=2")
	}
	dir, err := sh.options.Host.StateDir()
	if err != nil {
		return "", err
	}
	return lab.Resume(cmd.Context(), dir, number)
}

func (sh *shell) listSessions() error {
	dir, err := sh.options.Host.StateDir()
	if err != nil {
		return err
	}
	list, err := commands.ListSessions(sh.options.Host, dir)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(sh.Out, view.String(list))
	return err
}

// fileOrSubcommand accepts files, and catches a misspelled subcommand.
func (sh *shell) fileOrSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && filepath.Ext(args[0]) == "" {
		if _, err := sh.options.Host.Stat(args[0]); err != nil {
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return usageError("there is no subcommand or file named %s; did you mean `irlab %s`?", args[0], near[0])
			}
			return usageError("there is no subcommand or file named %s", args[0])
		}
	}
	if len(args) > 1 && slices.ContainsFunc(args, commands.IsReplayFile) {
		return usageError("only modules can be linked; `irlab replay` plays several replay files")
	}
	return nil
}

// Package cli has irlab's subcommands and their flags.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"irlab/commands"
	"irlab/internal/host"
	"irlab/repl"
)

// The exit statuses. `irlab run` also passes on the program's own.
const (
	statusFailed = 1
	statusUsage  = 2
	statusFault  = 70
)

// An exit ends irlab with a status, after reporting err if that is not nil.
// Any other error from a subcommand is reported, and gives statusFailed.
type exit struct {
	status int
	err    error
}

func (e exit) Error() string { return fmt.Sprint("exit status ", e.status) }

func usageError(format string, args ...any) error {
	return exit{statusUsage, fmt.Errorf(format, args...)}
}

// A shell is what every subcommand is given.
type shell struct {
	repl.Streams
	// The flags of addRunFlags set these.
	options    commands.Options
	restricted bool
}

// optionsIn returns the options of a session that --restricted confines to dir.
func (sh *shell) optionsIn(dir string) commands.Options {
	options := sh.options
	if sh.restricted {
		options.Host = options.Host.Confined(dir)
	}
	return options
}

// version is set by the release build.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(version, "0.1.0-dev")
}

// Main runs irlab with the arguments and streams of the process, and ends the process.
func Main() {
	host.FitAddressSpace()
	in, out, err := host.Streams()
	host.Exit(execute(host.Args()[1:], repl.Streams{In: in, Out: out, Err: err}))
}

// execute runs irlab, and returns its exit status.
func execute(args []string, streams repl.Streams) (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			streams.Report(commands.InternalError(fmt.Sprint(cause)))
			status = statusFailed
		}
	}()
	sh := &shell{Streams: streams}
	root := sh.rootCommand()
	root.AddCommand(
		sh.benchCommand(), sh.checkCommand(), sh.gradeCommand(), sh.kernelCommand(), sh.lessonCommand(),
		sh.optCommand(), sh.reduceCommand(), sh.replayCommand(), sh.runCommand(), sh.siteCommand(),
	)
	root.SetArgs(append([]string{}, args...))
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	started := false // whatever goes wrong before that is a mistake in the arguments
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	outcome, ok := errors.AsType[exit](err)
	if !ok && started {
		outcome = exit{statusFailed, err}
	} else if !ok {
		outcome = exit{statusUsage, err}
	}
	if outcome.err != nil {
		streams.Report(outcome.err)
		if outcome.status == statusUsage {
			fmt.Fprintf(streams.Err, "usage: %s\n`%s --help` says more.\n", cmd.UseLine(), cmd.CommandPath())
		}
	}
	return outcome.status
}

// interruptible returns a context that Ctrl-C cancels. A second Ctrl-C ends the process.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), host.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// addRunFlags gives a subcommand the flags that apply wherever code runs.
func (sh *shell) addRunFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&sh.options.Lenient, "lenient", false, "warn of poison and uninitialised values, and go on")
	flags.BoolVar(&sh.restricted, "restricted", false, "allow no child process, native engine or write, and no read outside the file's folder")
	flags.Uint64Var(&sh.options.MaxSteps, "max-steps", 0, "stop a run after `N` instructions")
	flags.Func("max-memory", "stop a run that needs more memory than `SIZE`, such as 64MB", func(text string) (err error) {
		sh.options.MaxMemory, err = humanize.ParseBytes(text)
		return err
	})
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"irlab/commands"
	"irlab/kernel"
	"irlab/kernel/zmq"
	"irlab/web"
)

func (sh *shell) kernelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kernel install",
		Short: "Register irlab with Jupyter",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usageError("kernel needs a subcommand") },
	}
	cmd.AddCommand(sh.kernelInstallCommand(), sh.kernelRunCommand())
	return cmd
}

func (sh *shell) kernelInstallCommand() *cobra.Command {
	var where kernel.Location
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Register this program as the Jupyter kernel \"irlab\"",
		Long: "The kernel and its JupyterLab extension go into your own Jupyter folder, or JUPYTER_DATA_DIR, unless a flag names another place.\n" +
			"The flags that bound a run apply to every notebook that uses the kernel.",
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&where.Prefix, "prefix", "", "install into `DIR`/share/jupyter; /usr/local serves all users")
	cmd.Flags().BoolVar(&where.SysPrefix, "sys-prefix", false, "install into the active virtual or conda environment")
	cmd.Flags().Bool("user", false, "install for yourself, which is the default")
	cmd.MarkFlagsMutuallyExclusive("prefix", "sys-prefix", "user")
	sh.addRunFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		dir, err := kernel.Install(where, sh.runFlags()...)
		if err != nil {
			return err
		}
		dataDir, err := where.DataDir()
		if err != nil {
			return err
		}
		extension, err := web.InstallExtension(dataDir)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(sh.Out, "installed the kernel irlab in %s\nand its JupyterLab extension in %s; reload any page that is open\n", dir, extension)
		return err
	}
	return cmd
}

// runFlags returns the flags of addRunFlags, as they were given.
func (sh *shell) runFlags() (flags []string) {
	o := sh.options
	if o.Lenient {
		flags = append(flags, "--lenient")
	}
	if sh.restricted {
		flags = append(flags, "--restricted")
	}
	if o.MaxSteps > 0 {
		flags = append(flags, fmt.Sprint("--max-steps=", o.MaxSteps))
	}
	if o.MaxMemory > 0 {
		flags = append(flags, fmt.Sprint("--max-memory=", o.MaxMemory))
	}
	return flags
}

func (sh *shell) kernelRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run CONNECTION_FILE",
		Short: "Serve as a kernel; Jupyter does this",
		// Some clients, such as `jupyter run`, add their own arguments to a kernel's.
		Args:               cobra.MinimumNArgs(1),
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		lab := commands.New(sh.optionsIn(".")) // Jupyter starts a kernel in its notebook's folder
		return zmq.Serve(cmd.Context(), args[0], lab, currentVersion())
	}
	return cmd
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"irlab/web"
)

func (sh *shell) siteCommand() *cobra.Command {
	var site web.Site
	cmd := &cobra.Command{
		Use:   "site OUT [NOTEBOOK...]",
		Short: "Build a static site that runs notebooks in a browser tab",
		Long: "The site is JupyterLite with irlab as its kernel, and any file server can serve it. It holds the course, or else\n" +
			"the notebooks, replay files and folders that are named, with the files that they open. C is compiled now, by clang.\n" +
			"Building needs jupyter-lite, and either Go and a clone of irlab's repository, or a release's site archive.",
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&site.From, "from", "", "take the kernel from `DIR`: a clone of the repository, or a site of this version")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		site.Out = args[0]
		site.Paths = args[1:]
		site.Version = currentVersion()
		site.Tell = func(note string) { fmt.Fprintln(sh.Err, note) }
		if err := site.Build(ctx); err != nil {
			return err
		}
		_, err := fmt.Fprintf(sh.Out, "wrote the site to %s; to try it, run `python3 -m http.server` there\n", site.Out)
		return err
	}
	return cmd
}

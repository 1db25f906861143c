package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newRenderCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [DIR]",
		Short: "Print the Applications, or write them as plain files",
		Long: `Print the objects that Argo CD gets for the app files under DIR. JSON is one object a line.
If any file has an error, nothing is printed or written.

--out writes a file for each object of every zone and listed repo, for an Argo CD that has no plugin. It removes
the files that nothing gives any more, but none of an app that a filter leaves out. A listed repo with a fault
keeps its files, and the status is 1. The folder remembers the repo's URL, DIR and the root's flags.`,
		Example: `  argocd-fanout render apps
  argocd-fanout render --app events --cluster 'prod-*' -o json
  argocd-fanout render --root root.yaml
  argocd-fanout render --out rendered --check`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "output", "o", "Output format.", "yaml", "json")
	var files plainFlags
	files.add(cmd)
	flags := addRepoFlags(cmd).unlockable(cmd)
	cmd.MarkFlagsMutuallyExclusive("out", "unlocked") // those files are deployed
	cmd.RunE = flags.run(0, func(ctx context.Context, repo *checkout.Checkout, args []string) error {
		if cmd.Flags().Changed("out") {
			return c.renderFiles(ctx, repo, flags.request(optionalArg(args, 0)), files)
		} else if files.check || files.local {
			return diag.Usagef("--check and --local need --out")
		}
		result, err := c.expand(ctx, repo, expand.Scope{OnlyEnabled: true})
		if err != nil {
			return err
		}
		if format.value == "json" {
			return expand.WriteJSON(c.stdout, result.Objects)
		}
		objects := result.Objects
		for i := range objects { // the encoder's garbage grows with all that stays alive
			objects[i].Placement, objects[i].At = nil, diag.Pos{}
		}
		return expand.WriteYAML(c.stdout, objects)
	})
	return cmd
}

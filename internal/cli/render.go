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
		Short: "Print the Applications",
		Long: `Print the objects that Argo CD gets for the app files under DIR. JSON is one object a line.
If any file has an error, nothing is printed.`,
		Example: `  argocd-fanout render apps
  argocd-fanout render --app events --cluster 'prod-*' -o json
  argocd-fanout render --root root.yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "output", "o", "Output format.", "yaml", "json")
	flags := addRepoFlags(cmd)
	cmd.RunE = flags.run(0, func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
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

package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/report"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// widthWithoutTerminal suits a CI log.
const widthWithoutTerminal = 140

func newListCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [DIR]",
		Short: "Show which revision of each app runs on each cluster",
		Long: `Show apps as rows and clusters as columns, in the order of the fleet's stages and for every zone.
When the table is too wide, clusters that are alike share a column, and the rest wrap.`,
		Example: `  argocd-fanout list
  argocd-fanout list --selector env=prod -o markdown`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json", "markdown")
	flags := addRepoFlags(cmd).searching()
	cmd.RunE = flags.run(0, func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		result, err := c.expand(ctx, repo, expand.Scope{AllZones: true})
		if err != nil {
			return err
		}
		switch grid := report.NewGrid(result); format.value {
		case "json":
			return diag.WriteIndented(c.stdout, grid)
		case "markdown":
			fmt.Fprint(c.stdout, grid.Markdown())
		default:
			fmt.Fprint(c.stdout, grid.Text(cmp.Or(c.stdout.width(), widthWithoutTerminal)))
		}
		return nil
	})
	return cmd
}

package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/report"
)

func newListCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [APP|DIR] [WHERE...]",
		Short: "Show which release of each app runs on each cluster",
		Long: `Show apps as rows and clusters as columns, in the order of the fleet's stages and for every zone.
When the table is too wide, clusters that are alike share a column, and the rest wrap.

A version is behind a higher one on another cluster. An image tag that is no version is behind the first stage's.`,
		Example: `  argocd-fanout list
  argocd-fanout list api production
  argocd-fanout list --behind
  argocd-fanout list --selector env=prod -o markdown`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json", "markdown")
	var request report.ListRequest
	cmd.Flags().BoolVar(&request.Behind, "behind", false, "Show only what lags behind another cluster.")
	cmd.Flags().BoolVar(&request.Outdated, "outdated", false,
		"Show only the charts of which their repository or registry has a newer version.")
	cmd.MarkFlagsMutuallyExclusive("behind", "outdated")
	flags := addRepoFlags(cmd).searching().overAllRepos(cmd, c).unlockable(cmd)
	request.Fetching = addCacheFlags(cmd)
	cmd.RunE = flags.runOnSelection(func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		grid, findings, err := report.List(ctx, repo, request)
		if err != nil {
			return err
		}
		switch {
		case grid == nil:
		case format.value == "json":
			err = diag.WriteIndented(c.stdout, grid)
		case format.value == "markdown":
			fmt.Fprint(c.stdout, grid.Markdown())
		default:
			fmt.Fprint(c.stdout, grid.Text(c.stdout.tableWidth()))
		}
		return cmp.Or(err, c.report(findings, repo.Options.Strict))
	})
	return cmd
}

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

func newExplainCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain APP CLUSTER [DIR]",
		Short: "Show which file and line gave each field",
		Long: `Show each field of an app's Application on a cluster, with the file and line that set it and what that overrode.
For a cluster that gets nothing, say why.`,
		Example: `  argocd-fanout explain events staging
  argocd-fanout explain events prod-eu apps -o json`,
		Args: cobra.RangeArgs(2, 3),
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json")
	flags := addRepoFlags(cmd).searching().overAllRepos(cmd, c)
	cmd.ValidArgsFunction = flags.completeAppClusterFolder
	cmd.RunE = flags.run(2, func(ctx context.Context, repo *checkout.Checkout, args []string) error {
		explanation, findings, err := report.ExplainIn(ctx, repo, args[0], args[1])
		if err := cmp.Or(c.report(findings, repo.Options.Strict), err); err != nil {
			return err
		}
		if format.value == "json" {
			return diag.WriteIndented(c.stdout, explanation)
		}
		fmt.Fprint(c.stdout, explanation.Text())
		return nil
	})
	return cmd
}

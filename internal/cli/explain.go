package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/report"
)

func newExplainCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain APP WHERE [DIR]",
		Short: "Show which file and line gave each field",
		Long: `Show each field of an app's Application on a cluster, with the file and line that set it and what that overrode.
For a cluster that gets nothing, say why. A stage or a glob gives one explanation after another.

--values shows each Helm value instead: from the defaults of the chart and its subcharts, through the values files
and valuesObject, to the parameters. A file of another repo or revision reads NAME@REVISION:PATH.`,
		Example: `  argocd-fanout explain events staging
  argocd-fanout explain events staging --values | grep -A3 ^image.tag
  argocd-fanout explain events prod-eu apps -o json`,
		Args: cobra.RangeArgs(2, 3),
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json")
	var request report.ExplainRequest
	cmd.Flags().BoolVar(&request.Values, "values", false, "Fetch the chart, and show where each Helm value came from.")
	flags := addRepoFlags(cmd).searching().overAllRepos(cmd, c).unlockable(cmd)
	request.Fetching = addCacheFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppClusterFolder
	cmd.RunE = flags.run(2, func(ctx context.Context, repo *checkout.Checkout, args []string) error {
		request.App, request.Where = args[0], args[1]
		explanations, findings, err := report.Explain(ctx, repo, request)
		if err := cmp.Or(c.report(findings, repo.Options.Strict), err); err != nil {
			return err
		}
		for i, explanation := range explanations {
			if format.value == "json" {
				_ = diag.WriteIndented(c.stdout, explanation) // Main reports a failed write
			} else {
				fmt.Fprint(c.stdout, strings.Repeat("\n", min(i, 1)), explanation.Text())
			}
		}
		return nil
	})
	return cmd
}

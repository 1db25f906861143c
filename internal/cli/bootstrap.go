package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/plain"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/bootstrap"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newBootstrapCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bootstrap [DIR]",
		Short: "Print the root Application that starts everything",
		Long: `Check the files under DIR and print the root Application for them. Parameter flags become the root's parameters.

--per gives separate roots, so that a broken file stops one team and no root grows too large.
To change how running roots are split, follow docs/install.md.`,
		Example: `  argocd-fanout bootstrap | kubectl apply -f -
  argocd-fanout bootstrap --plain rendered | kubectl apply -f -
  argocd-fanout bootstrap --per team > roots.yaml
  argocd-fanout bootstrap --zone restricted`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	var request bootstrap.Request
	per := addChoice(cmd, "per", "", "Print a root for each.", "", "team", "cluster")
	cmd.Flags().StringVar(&request.Plain, "plain", "",
		"Read the files that \"render --out\" wrote into `FOLDER`, and need no plugin.")
	cmd.Flags().StringVar(&request.Name, "name", "",
		"The root's `NAME`; with --per, the start of each name. Default: fanout-REPO-DIR, and what narrows it.")
	cmd.Flags().StringVar(&request.Project, "project", names.DefaultProject,
		"The root's `PROJECT`, which must exist already.")
	flags := addRepoFlags(cmd)
	cmd.RunE = flags.run(0, func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		request.Per, request.Given = per.value, plain.Given(repo, flags.request(""))
		roots, findings, err := bootstrap.Run(ctx, repo, request)
		if err := cmp.Or(c.report(findings, repo.Options.Strict), err); err != nil {
			return err
		}
		return expand.WriteYAML(c.stdout, roots)
	})
	return cmd
}

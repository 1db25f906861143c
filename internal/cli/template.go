package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/template"
)

func newTemplateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "template [DIR]",
		Short: "Print the workloads that the Applications deploy",
		Long: `Render each Application's charts, kustomizations and manifests as Argo CD would, with no cluster.
An Application that fails is reported after the others are printed, and the exit status is 1.`,
		Example: `  argocd-fanout template --app events --cluster staging
  argocd-fanout template apps --out rendered
  argocd-fanout template --offline --repo-map https://charts.example.com=../charts`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	request := template.Request{Out: c.stdout, Progress: c.progress("Rendering")}
	cmd.Flags().StringVar(&request.OutDir, "out", "", "Write NAME.yaml for each Application into `DIR`, not to stdout.")
	flags := addRepoFlags(cmd).overAllRepos(cmd, c).unlockable(cmd)
	request.Fetching = addFetchFlags(cmd)
	cmd.RunE = flags.run(0, func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		findings, err := template.Run(ctx, repo, request)
		return cmp.Or(err, c.report(findings, repo.Options.Strict))
	})
	return cmd
}

package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
)

func newClusterSyncCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Bring the inventory in line with Argo CD's clusters",
		Long: `Add the clusters that Argo CD has, and update addresses and labels. Labels that only the fleet file has stay.
A cluster with "credentials" is left as it is, and Argo CD's own is added only if it has labels.

Argo CD's API lists clusters without their credentials. The kubeconfig needs the right to list Secrets,
and --live takes "kubectl get secrets -l argocd.argoproj.io/secret-type=cluster -o json".`,
		Example: `  argocd-fanout cluster sync --argocd argocd.example.com
  argocd-fanout cluster sync --context edge=edge-hub --prune --check`,
		Args: cobra.NoArgs,
	}
	own := cmd.Flags()
	check := own.Bool("check", false, "Write nothing, and exit with status 3 if there is something to change.")
	prune := own.Bool("prune", false, "Also remove the clusters that Argo CD lacks, as \"cluster remove\" does.")
	zone := own.String("zone", "", "The `NAME` of the zone that a source without ZONE= stands for.")
	sources := addLiveFlags(cmd, true)
	flags := addEditFlags(cmd)
	flags.repo.overAllRepos(cmd, c)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		flags.dryRun = flags.dryRun || *check
		flags.repo.local = flags.repo.local || !*prune // only a removal needs the listed repos
		differs := false
		err := c.editCheckout(cmd, flags, func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
			known, err := fleetedit.KnownClusters(ctx, *sources, *zone, repo.Options.Namespace)
			if err != nil {
				return nil, err
			}
			outcome, err := edit.Run(ctx, repo, fleetedit.SyncClusters{Known: known, Prune: *prune}, flags.dryRun)
			differs = err == nil && len(outcome.Files) > 0
			return outcome, err
		})
		if err == nil && *check && differs {
			fmt.Fprintln(c.stderr, "the inventory is not in line with Argo CD")
			return statusFailOn
		}
		return err
	}
	return cmd
}

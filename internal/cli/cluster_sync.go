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
		Long: `Add the clusters that Argo CD has, and update addresses, labels, Kubernetes versions and the vars of --var.
A label or var goes when Argo CD loses it; those that only the fleet file ever had stay.
A cluster with "credentials" keeps its labels, and Argo CD's own is added only if it has labels.

Argo CD's API lists clusters without their credentials. The kubeconfig needs the right to list Secrets,
and --live takes "kubectl get secrets -l argocd.argoproj.io/secret-type=cluster -o json".`,
		Example: `  argocd-fanout cluster sync --argocd argocd.example.com
  argocd-fanout cluster sync --context edge=edge-hub --prune --check`,
		Args: cobra.NoArgs,
	}
	own := cmd.Flags()
	check := own.Bool("check", false, "Write nothing, and exit with status 3 if there is something to change.")
	prune := own.Bool("prune", false, "Also remove the clusters that Argo CD has lost, with their Applications.")
	var vars map[string]string
	own.Var(pairsFlag{&vars}, "var",
		"Copy an annotation into a var, as in account=aws/account-id. The fleet remembers it.")
	zone := own.String("zone", "", "The `NAME` of the zone that a source without ZONE= stands for.")
	sources := addLiveFlags(cmd, true)
	flags := addEditFlags(cmd)
	flags.repo.overAllRepos(cmd, c)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		flags.dryRun = flags.dryRun || *check
		differs := false
		err := c.editCheckout(cmd, flags, func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
			known, err := fleetedit.KnownClusters(ctx, *sources, *zone, repo.Options.Namespace)
			if err != nil {
				return nil, err
			}
			outcome, err := edit.Run(ctx, repo, fleetedit.SyncClusters{Known: known, Vars: vars, Prune: *prune},
				flags.dryRun)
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

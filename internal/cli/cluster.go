package cli

import (
	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newClusterCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Add a cluster to the fleet's inventory, remove one, or sync with Argo CD",
		Example: `  argocd-fanout cluster add prod-eu --label env=prod
  argocd-fanout cluster remove prod-eu`,
	}
	cmd.AddCommand(newClusterAddCommand(c), newClusterRemoveCommand(c), newClusterSyncCommand(c))
	return cmd
}

func newClusterAddCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a cluster, or update it",
		Long: `Put a cluster in the fleet's inventory, and show which apps its labels bring to it.
For a cluster that is there already, settings that no flag gives stay as they are.
A glob for NAME, or --selector, updates all the clusters that it matches.`,
		Example: `  argocd-fanout cluster add prod-eu --label env=prod --var region=eu-west-1
  argocd-fanout cluster add edge-1 --zone edge --vault-mount kv --vault-path clusters/edge-1 -o json
  argocd-fanout cluster add green --like blue`,
	}
	var add fleetedit.AddCluster
	addSelectorFlag(cmd, &add.Selector, 0)
	cmd.Args = cobra.MatchAll(cmd.Args, cobra.MaximumNArgs(1))
	own := cmd.Flags()
	own.StringVar(&add.Like, "like", "",
		"Copy the labels, vars, entries, values files and releases of this `CLUSTER`.")
	own.Var(pairsFlag{&add.Labels}, "label", "A label for selectors. May be repeated.")
	own.Var(pairsFlag{&add.Vars}, "var", "A string for {{vars.KEY}}. May be repeated.")
	own.StringVar(&add.DestinationName, "destination-name", "",
		"Argo CD's `NAME` for the cluster, such as in-cluster. Default: its name here.")
	own.StringVar(&add.Server, "server", "", "In place of --destination-name: the cluster's API `URL`.")
	own.StringVar(&add.Zone, "zone", "", "The `NAME` of the zone whose Argo CD manages the cluster.")
	own.StringVar(&add.KubeVersion, "kube-version", "", "The Kubernetes `VERSION` that template and diff render for.")
	own.StringSliceVar(&add.APIVersions, "api-versions", nil, "The API `VERSIONS` that template and diff render for.")
	own.StringVar(&add.Vault.Mount, "vault-mount", "", "Credentials from Vault: the KV engine's `MOUNT`.")
	own.StringVar(&add.Vault.Path, "vault-path", "", "Credentials from Vault: the secret's `PATH`.")
	own.StringVar(&add.Vault.AuthRef, "vault-auth-ref", "", "Credentials from Vault: a VaultAuth's `NAME`.")
	own.StringVar(&add.ExternalSecret.Store, "secret-store", "",
		"Credentials from External Secrets: the store's `NAME`.")
	kind := addChoice(cmd, "secret-store-kind", "", "Credentials from External Secrets: the store's kind.", "",
		"SecretStore", "ClusterSecretStore")
	own.StringVar(&add.ExternalSecret.Key, "secret-key", "", "Credentials from External Secrets: the secret's `KEY`.")
	own.StringSliceVar(&add.Unset, "unset", nil,
		"Remove `KEYS` such as zone, credentials or labels.env, except what other flags set there.")
	cmd.MarkFlagsMutuallyExclusive("destination-name", "server")
	for _, vault := range []string{"vault-mount", "vault-path", "vault-auth-ref"} {
		for _, external := range []string{"secret-store", "secret-store-kind", "secret-key"} {
			cmd.MarkFlagsMutuallyExclusive(vault, external)
		}
	}
	flags := addEditFlags(cmd)
	flags.repo.overAllRepos(cmd, c)
	cmd.ValidArgsFunction = onlyFirst(flags.complete(selection.ClusterNames))
	_ = cmd.RegisterFlagCompletionFunc("zone", flags.complete(zoneNames)) // the flag exists
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		add.Name, add.ExternalSecret.StoreKind = optionalArg(args, 0), kind.value
		return c.runEdit(cmd, flags, func(string) edit.Edit { return add })
	}
	return cmd
}

func newClusterRemoveCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME...",
		Short: "Forget clusters",
		Long: `Take clusters out of the inventory, with the entries, selectors and freezes that name only them. NAME may be a glob.
This is refused while an app is enabled there, unless --disable-apps removes its Application in the same edit.
Each app's onRemove then says what becomes of its workloads. A listed repo needs no commit: what it has left
about the cluster is a warning.`,
		Example: `  argocd-fanout cluster remove prod-eu -o json
  argocd-fanout cluster remove 'edge-*' --disable-apps --dry-run`,
	}
	var remove fleetedit.RemoveCluster
	addSelectorFlag(cmd, &remove.Selector, 0)
	cmd.Flags().BoolVar(&remove.DisableApps, "disable-apps", false,
		"Also take every app off the clusters, in the listed repos too.")
	flags := addEditFlags(cmd)
	flags.repo.overAllRepos(cmd, c)
	cmd.ValidArgsFunction = onlyFirst(flags.complete(selection.ClusterNames))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		remove.Names = args
		return c.runEdit(cmd, flags, func(string) edit.Edit { return remove })
	}
	return cmd
}

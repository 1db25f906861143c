package cli

import (
	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newLockCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock [APP] [WHERE...]",
		Short: "Lock the later stages at what they run now",
		Long: `Write each app's .argocd.lock for clusters that already run what the files give them, as after an upgrade
or after adding stages. No workload changes. Their pins and the app file's "rejected" move into the lock, a cluster
on another branch gets "follow", and dependencies count as met. The default is every app, on every cluster.` + whereHelp,
		Example: `  argocd-fanout lock
  argocd-fanout lock checkout production`,
	}
	var lock promotion.Lock
	cmd.Flags().StringVarP(&lock.Selector, "selector", "l", "", "Only the clusters that match these `LABELS`.")
	cmd.Flags().BoolVar(&lock.Force, "force", false, "Also change other apps that share the file through a symlink.")
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppThen(selection.WhereNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if lock.App = "*"; len(args) > 0 {
			lock.App, lock.Clusters = args[0], args[1:]
		}
		return c.runEdit(cmd, flags, func(string) edit.Edit { return lock })
	}
	return cmd
}

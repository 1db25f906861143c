package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

type freezeRun func(ctx context.Context, repo *checkout.Checkout, dryRun bool) (*edit.Outcome, error)

// addFreezeRun finishes a command that takes WHERE….
func (c *console) addFreezeRun(cmd *cobra.Command, scope *fleetedit.FreezeScope, build func() freezeRun) *cobra.Command {
	addSelectorFlag(cmd, &scope.Selector, 0)
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = flags.complete(selection.WhereNames)
	_ = cmd.RegisterFlagCompletionFunc("app", flags.complete(selection.AppNames)) // the flag exists
	_ = cmd.RegisterFlagCompletionFunc("team", flags.complete(teamNames))         // and so does this one
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scope.Clusters = args
		return c.editCheckout(cmd, flags, func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
			return build()(ctx, repo, flags.dryRun)
		})
	}
	return cmd
}

func newFreezeCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze WHERE... --reason TEXT",
		Short: "Pause every app on clusters, and stop promotions to them",
		Long: `Record a freeze in the fleet file. Each frozen Application is paused and shows the reason,
and promote refuses it. WHERE is a cluster, a stage or a glob of clusters.
A listed repo that the freeze cannot reach is named, and the status is 0 all the same.`,
		Example: `  argocd-fanout freeze production --reason 'Winter sale, until Monday'
  argocd-fanout freeze '*' --team payments --reason 'Incident 4711'`,
	}
	var freeze fleetedit.Freeze
	cmd.Flags().StringVar(&freeze.Reason, "reason", "", "`TEXT` that says why.")
	cmd.Flags().StringSliceVar(&freeze.Teams, "team", nil, "Only the apps of these `TEAMS`.")
	cmd.Flags().StringSliceVar(&freeze.Apps, "app", nil, "Only these `APPS`, by name or glob.")
	_ = cmd.MarkFlagRequired("reason") // the flag exists
	return c.addFreezeRun(cmd, &freeze.FreezeScope, func() freezeRun { return freeze.Run })
}

func newUnfreezeCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unfreeze WHERE...",
		Short: "Lift freezes, or let one app through",
		Long: `Lift the freezes on clusters. One that reaches further than WHERE and --app stays, with an exception.
An app that was paused by itself stays paused.`,
		Example: `  argocd-fanout unfreeze production
  argocd-fanout unfreeze prod-eu --app checkout`,
	}
	var scope fleetedit.FreezeScope
	cmd.Flags().StringSliceVar(&scope.Teams, "team", nil,
		"Lift only the freezes made for these `TEAMS`; with --app, let their app through any.")
	cmd.Flags().StringSliceVar(&scope.Apps, "app", nil, "Let only these `APPS` through, by name or glob.")
	return c.addFreezeRun(cmd, &scope, func() freezeRun { return fleetedit.Unfreeze(scope).Run })
}

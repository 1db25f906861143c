package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/history"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
)

func newHistoryCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history APP [WHERE...]",
		Short: "List the releases that an app has had",
		Long: `List each release that a cluster has had, newest first, from the commits up to HEAD.
A change to the app's files on a branch that it follows is a release too, unless that branch is in another repo.
It follows a moved app file, and passes over commits at which the app's files had errors.`,
		Example: `  argocd-fanout history checkout
  argocd-fanout history checkout prod-eu --limit 5 -o json`,
		Args: cobra.MinimumNArgs(1),
	}
	var request history.Request
	cmd.Flags().StringVarP(&request.Selector, "selector", "l", "", "Only the clusters that match these `LABELS`.")
	cmd.Flags().UintVarP(&request.Limit, "limit", "n", 0, "At most `N` releases for each cluster. Default: all.")
	flags := addStartFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppThen(pick.WhereNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		repo, err := checkout.Open(cmd.Context(), flags.request())
		if err != nil {
			return err
		}
		defer repo.Close()
		request.App, request.Clusters = args[0], args[1:]
		log, err := history.Run(cmd.Context(), repo, request)
		if err != nil {
			return err
		}
		for _, note := range log.Notes() {
			fmt.Fprintln(c.stderr, "note:", note)
		}
		if flags.format.value == "json" {
			return diag.WriteIndented(c.stdout, log)
		}
		fmt.Fprint(c.stdout, log.Text(repo.Options.Revision))
		return nil
	}
	return cmd
}

func newRollbackCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback APP WHERE...",
		Short: "Go back to the release before",
		Long: `Pin the release that each cluster had before, and record the one that it leaves as rejected.
If the change was to files on a followed branch, the commit before it is pinned.
Of a stage, a glob or a selector, only the clusters with its newest release go back.
Once this is committed, a repeat goes one release further back; with --to it changes nothing.`,
		Example: `  argocd-fanout rollback checkout canary --reason 'errors on payment'
  argocd-fanout rollback checkout prod-eu --to 3f2a9c1`,
	}
	var rollback edit.Rollback
	cmd.Flags().StringVar(&rollback.To, "to", "", "Go back to the releases at this `COMMIT`, as history lists it.")
	cmd.Flags().StringVar(&rollback.Reason, "reason", "", "`TEXT` to keep with the rejected release.")
	return c.addTargetRun(cmd, func(t edit.Target) edit.Edit {
		rollback.Target = t
		return rollback
	})
}

// addFreezeRun finishes a command that takes WHERE….
func (c *console) addFreezeRun(cmd *cobra.Command, scope *edit.FreezeScope, build func() edit.Edit) *cobra.Command {
	addSelectorFlag(cmd, &scope.Selector, 0)
	flags := addEditFlags(cmd)
	cmd.ValidArgsFunction = flags.complete(pick.WhereNames)
	_ = cmd.RegisterFlagCompletionFunc("app", flags.complete(pick.AppNames)) // the flag exists
	_ = cmd.RegisterFlagCompletionFunc("team", flags.complete(teamNames))    // and so does this one
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scope.Clusters = args
		return c.runEdit(cmd, flags, func(string) edit.Edit { return build() })
	}
	return cmd
}

func newFreezeCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze WHERE... --reason TEXT",
		Short: "Pause every app on clusters, and stop promotions to them",
		Long: `Record a freeze in the fleet file. Each frozen Application is paused and shows the reason,
and promote refuses it. WHERE is a cluster, a stage or a glob of clusters.`,
		Example: `  argocd-fanout freeze production --reason 'Winter sale, until Monday'
  argocd-fanout freeze '*' --team payments --reason 'Incident 4711'`,
	}
	var freeze edit.Freeze
	cmd.Flags().StringVar(&freeze.Reason, "reason", "", "`TEXT` that says why.")
	cmd.Flags().StringSliceVar(&freeze.Teams, "team", nil, "Only the apps of these `TEAMS`.")
	cmd.Flags().StringSliceVar(&freeze.Apps, "app", nil, "Only these `APPS`, by name or glob.")
	_ = cmd.MarkFlagRequired("reason") // the flag exists
	return c.addFreezeRun(cmd, &freeze.FreezeScope, func() edit.Edit { return freeze })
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
	var scope edit.FreezeScope
	cmd.Flags().StringSliceVar(&scope.Teams, "team", nil, "Lift only the freezes that were made for these `TEAMS`.")
	cmd.Flags().StringSliceVar(&scope.Apps, "app", nil, "Let only these `APPS` through, by name or glob.")
	return c.addFreezeRun(cmd, &scope, func() edit.Edit { return edit.Unfreeze(scope) })
}

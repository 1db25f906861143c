package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newHistoryCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history APP [WHERE...]",
		Short: "List the releases that apps have had, and who changed and approved each",
		Long: `List each release that changed what a cluster runs, newest first, from the commits up to HEAD. APP may be a glob.
Branches of other repos are not seen, and other branches of this one are ordered by their commits' dates.
It follows a moved app file, and passes over commits at which the app's files had errors.`,
		Example: `  argocd-fanout history checkout
  argocd-fanout history '*' production --since 7d --repos -o json`,
		Args: cobra.MinimumNArgs(1),
	}
	var request history.Request
	cmd.Flags().StringVarP(&request.Selector, "selector", "l", "", "Only the clusters that match these `LABELS`.")
	cmd.Flags().UintVarP(&request.Limit, "limit", "n", 0, "At most `N` releases for each cluster. Default: all.")
	since := cmd.Flags().String("since", "", "Only the releases since a `TIME`, such as 7d, 12h or 2026-03-01.")
	cmd.Flags().BoolVar(&request.Repos, "repos", false, "Also clone the repos that the fleet lists, and read their apps.")
	flags := addStartFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppThen(selection.WhereNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if request.Since, err = history.ParseSince(*since, time.Now()); err != nil {
			return err
		}
		repo, err := checkout.Open(cmd.Context(), flags.request())
		if err != nil {
			return err
		}
		defer repo.Close()
		request.App, request.Clusters = args[0], args[1:]
		log, err := history.Run(cmd.Context(), repo, request)
		if log == nil {
			return err
		}
		for _, note := range log.Notes() {
			fmt.Fprintln(c.stderr, "note:", note)
		}
		if flags.format.value == "json" {
			return cmp.Or(diag.WriteIndented(c.stdout, log), err)
		}
		fmt.Fprint(c.stdout, log.Text())
		return err
	}
	return cmd
}

func newRollbackCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback APP WHERE...",
		Short: "Go back to the release before",
		Long: `Lock each cluster at the whole release that it ran before, and reject the one that it leaves. Of a hotfix,
remove the pin. Of a stage, a glob or a selector, only the clusters that its newest release changed go back.
Once this is committed, a repeat goes one release further back; with --to it changes nothing.`,
		Example: `  argocd-fanout rollback checkout canary --reason 'errors on payment'
  argocd-fanout rollback checkout prod-eu --to 3f2a9c1`,
	}
	var rollback promotion.Rollback
	cmd.Flags().StringVar(&rollback.To, "to", "", "Go back to the releases at this `COMMIT`, as history lists it.")
	cmd.Flags().StringVar(&rollback.Reason, "reason", "", "`TEXT` to keep with the rejected release.")
	return c.addTargetRun(cmd, func(t edit.Target) edit.Edit {
		rollback.Target = t
		return rollback
	})
}

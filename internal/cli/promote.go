package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/rollout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newPromoteCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote APP [--from WHERE] [--to WHERE...]",
		Short: "Copy an app's release to the next stage",
		Long: `Copy the chart revision, values revision and image tags one step along the fleet's stages: into the first stage
that differs from the one before it. In git, the next step waits until this one is committed.
Without stages, give both --from and --to.

No cluster comes to follow a branch that it did not follow before. Where the source follows one, a pinned target
gets its commit, and a target on another branch stays there if the app's files are the same on both.` + whereHelp,
		Example: `  argocd-fanout promote checkout --one
  argocd-fanout promote checkout --from staging --to prod-eu prod-us
  argocd-fanout promote '*' --to canary --only images
  argocd-fanout promote checkout --if-healthy --argocd argocd.example.com
  argocd-fanout promote checkout --tidy`,
		Args: cobra.MinimumNArgs(1),
	}
	var promote promotion.Promote
	own, parts := cmd.Flags(), []string{promotion.OnlyChart, promotion.OnlyValues, promotion.OnlyImages}
	own.StringVar(&promote.From, "from", "", "`WHERE` to copy from. Default: the stage before.")
	own.StringSliceVar(&promote.To, "to", nil, "`WHERE` to copy to. Default: the next stage.")
	own.StringVarP(&promote.Selector, "selector", "l", "", "Copy only to the clusters that match these `LABELS`.")
	own.BoolVar(&promote.One, "one", false, "Move only the first cluster that differs, as a canary.")
	own.StringSliceVar(&promote.Only, "only", nil, "Move only these `PARTS`: chart, values, images.")
	own.BoolVar(&promote.Pin, "pin", false, "Give a target that follows another branch the commit of the source's.")
	own.BoolVar(&promote.Follow, "follow", false, "Copy the name of a branch, so that the target follows it too.")
	own.BoolVar(&promote.Tidy, "tidy", false,
		"Fold the pins on which every cluster agrees into the base layer. Alone, it moves no cluster.")
	own.BoolVar(&promote.Force, "force", false,
		"Allow a skipped stage, a lower version, a paused source, a rejected release, "+
			"a second step before a commit, and a shared file.")
	cmd.MarkFlagsMutuallyExclusive("pin", "follow")
	ifHealthy := own.Bool("if-healthy", false,
		"Only if the stages before are healthy and have soaked, and only one batch; else exit with status 4.")
	var waivers rollout.Waivers
	addWaiverFlags(cmd, &waivers)
	offerWords(cmd, "only", parts...)
	flags, monitor := addEditFlags(cmd), addMonitorFlags(cmd)
	cmd.ValidArgsFunction = flags.completeAppThen(selection.WhereNames)
	for _, name := range []string{"from", "to"} {
		_ = cmd.RegisterFlagCompletionFunc(name, flags.complete(selection.WhereNames)) // the flags exist
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 && len(promote.To) == 0 {
			return diag.Usagef("promote takes one app, or a quoted glob; name clusters with --from and --to")
		}
		for _, part := range promote.Only {
			if !slices.Contains(parts, part) {
				return diag.Usagef("--only cannot be %q; %s", part, diag.Suggest(part, parts))
			}
		}
		promote.App, promote.To = args[0], append(promote.To, args[1:]...)
		if *ifHealthy {
			return c.promoteIfHealthy(cmd, flags,
				func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
					return rollout.PromoteIfHealthy(ctx, monitor(repo), promote, waivers, flags.dryRun)
				})
		}
		// Whoever passes one of these believes that health is checked.
		for _, name := range []string{"no-soak", "skip", "live", "argocd", "argocd-ca", "kubeconfig", "context"} {
			if own.Changed(name) {
				return diag.Usagef("--%s needs --if-healthy", name)
			}
		}
		return c.runEdit(cmd, flags, func(string) edit.Edit { return promote })
	}
	return cmd
}

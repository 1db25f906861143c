package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/rollout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newPromoteCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote APP [--from WHERE] [--to WHERE...]",
		Short: "Give the next stage the release that the one before it runs",
		Long: `Move an app's whole release one step along the fleet's stages: into the first stage that lacks the release of the
one before it. This writes the app's .argocd.lock, from files that are pushed. The next step waits until this one is
committed. A release moves only forward, and passes over a cluster whose hotfix it lacks.

A cluster that follows today's files, as all do without stages, gets only the chart revision, values revision and
image tags, as pins. Without stages, give both --from and --to.` + whereHelp,
		Example: `  argocd-fanout promote checkout --dry-run --workloads
  argocd-fanout promote checkout --one
  argocd-fanout promote checkout --release 3f2a9c1d --to production
  argocd-fanout promote checkout --if-healthy --argocd argocd.example.com`,
		Args: cobra.MinimumNArgs(1),
	}
	var promote promotion.Promote
	own, parts := cmd.Flags(), []string{promotion.OnlyChart, promotion.OnlyValues, promotion.OnlyImages}
	own.StringVar(&promote.From, "from", "", "`WHERE` to copy from. Default: the stage before.")
	own.StringSliceVar(&promote.To, "to", nil, "`WHERE` to copy to. Default: the next stage.")
	own.StringVar(&promote.Release, "release", "", "Give the release with this `ID`, also past a hotfix or a rejection.")
	workloads := own.Bool("workloads", false, "Also render, and show the objects that change.")
	own.StringVarP(&promote.Selector, "selector", "l", "", "Copy only to the clusters that match these `LABELS`.")
	own.BoolVar(&promote.One, "one", false, "Move only the first cluster that differs, as a canary.")
	own.StringSliceVar(&promote.Only, "only", nil, "Move only these `PARTS`, as pins: chart, values, images.")
	own.BoolVar(&promote.Pin, "pin", false, "Give a target that follows another branch the commit of the source's.")
	own.BoolVar(&promote.Follow, "follow", false, "Copy the name of a branch, so that the target follows it too.")
	own.BoolVar(&promote.Tidy, "tidy", false,
		"Fold the pins on which every cluster agrees into the base layer. Alone, it moves no cluster.")
	own.BoolVar(&promote.Force, "force", false,
		"Allow a skipped stage, an older or rejected release, a paused source, an uncommitted step, and a shared file.")
	for _, name := range []string{"from", "only", "follow"} {
		cmd.MarkFlagsMutuallyExclusive("release", name)
	}
	cmd.MarkFlagsMutuallyExclusive("pin", "follow")
	ifHealthy := own.Bool("if-healthy", false,
		"Only if the stages before are healthy and have soaked, and only one batch; else exit with status 4.")
	options := addGateFlags(cmd, c)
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
		if promote.Release != "" && !release.IsID(promote.Release) {
			return diag.Usagef("--release takes the eight digits of a release's id, which `history` and `status` show")
		}
		promote.App, promote.To = args[0], append(promote.To, args[1:]...)
		if *ifHealthy {
			return c.promoteIfHealthy(cmd, flags,
				func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
					return rollout.PromoteIfHealthy(ctx, &gate.Gate{Options: *options, Monitor: monitor(repo)}, promote, flags.dryRun)
				})
		}
		// Whoever passes one of these believes that health is checked.
		for _, name := range []string{"no-soak", "skip", "prometheus", "verify",
			"live", "argocd", "argocd-ca", "kubeconfig", "context"} {
			if own.Changed(name) {
				return diag.Usagef("--%s needs --if-healthy", name)
			}
		}
		return c.editCheckout(cmd, flags, func(ctx context.Context, repo *checkout.Checkout) (*edit.Outcome, error) {
			return edit.RunIf(ctx, repo, promote, flags.dryRun, func(outcome *edit.Outcome) error {
				if !*workloads {
					return nil
				}
				return promotion.AddWorkloads(ctx, repo, *addCacheFlags(cmd), outcome)
			})
		})
	}
	return cmd
}

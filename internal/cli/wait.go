package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func newWaitCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait APP [WHERE...]",
		Short: "Wait until an app runs what the files ask for, healthy",
		Long: `Wait until the app is healthy on the clusters, or until it is degraded or failed on one.
APP and WHERE take names and globs, and WHERE also stages. Without WHERE, it is every cluster that runs the app.
Where it may, this asks Argo CD to look at git at once. The exit status is 4 unless all end up healthy.`,
		Example: `  argocd-fanout wait api staging --timeout 5m
  argocd-fanout wait '*' --selector env=prod`,
		Args: cobra.MinimumNArgs(1),
	}
	own := cmd.Flags()
	dir := own.StringP("directory", "C", "", "Run as if started in `DIR`.")
	timeout := own.Duration("timeout", 10*time.Minute, "Give up after this `TIME`. With 0, look once.")
	format := addChoice(cmd, "output", "o", "Output format. With json, progress goes to stderr.", "text", "json")
	monitor := addMonitorFlags(cmd)
	flags := addRepoFlags(cmd, "app", "cluster", "kinds", "allow-empty").searching().overAllRepos(cmd, c)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *timeout < 0 {
			return diag.Usagef("--timeout cannot be negative")
		}
		progress := map[string]*stream{"text": c.stdout, "json": c.stderr}[format.value]
		return flags.run(0, func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
			named := selection.MayName(repo.Options.Dir, args[0])
			result, err := repo.ExpandFor(ctx, named, repo.Options, expand.Scope{AllZones: true, Details: true})
			if err != nil {
				return err
			}
			if err := c.report(result.Findings, repo.Options.Strict); err != nil {
				return err
			}
			picked, err := observe.PickOf(result, repo.Options.Dir, args[0], args[1:])
			if err != nil {
				return err
			}
			if !selection.IsGlob(args[0]) {
				repo.TakeRepoFaults() // they are of other apps
			}
			report, err := monitor(repo).Wait(ctx, result, picked, *timeout, func(now, before *observe.Report) {
				fmt.Fprint(progress, now.Changes(before))
			})
			if report != nil && format.value == "json" {
				_ = diag.WriteIndented(c.stdout, report) // Main reports a failed write
			}
			return c.endUnhealthy(err)
		})(cmd, []string{*dir})
	}
	return cmd
}

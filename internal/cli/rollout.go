package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/rollout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

func addWaiverFlags(cmd *cobra.Command, w *rollout.Waivers) {
	cmd.Flags().BoolVar(&w.NoSoak, "no-soak", false, "Ask only for health, and not for a stage's soak. For a hotfix.")
	cmd.Flags().StringSliceVar(&w.Skip, "skip", nil,
		"Leave out these `CLUSTERS`: they hold nothing back, and get nothing.")
}

// promoteIfHealthy reports a gate that is shut as a refused edit, with an exit status of its own.
func (c *console) promoteIfHealthy(cmd *cobra.Command, f *editFlags,
	run func(context.Context, *checkout.Checkout) (*edit.Outcome, error)) error {
	err := c.editCheckout(cmd, f, run)
	if shut, is := errors.AsType[*observe.NotHealthy](err); is && f.format.value == "json" {
		_ = diag.WriteIndented(c.stdout, (&edit.Refusal{Message: shut.Reason}).Report(f.dryRun)) // Main reports a failed write
	}
	return c.endUnhealthy(err)
}

func newRolloutCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout APP",
		Short: "Take a release through the stages as each proves healthy",
		Long: `Wait until the first stage's release is healthy, promote it, commit, push, and so on to the last stage.
It honours each stage's soak, batch and manual, and freezes and rejected releases. APP may be a glob.

It needs a clean checkout and the right to push, and keeps no state: after a kill, the same command carries on.
It stops if the first stage gets another release meanwhile.

Exit status: 0 complete, a step taken with --once, or waiting for --approve; 4 degraded, failed, rolled back,
replaced, out of time, or not yet with --once; 1 refused, as by a freeze.`,
		Example: `  argocd-fanout rollout api --on-failure rollback
  argocd-fanout rollout api --approve prod
  argocd-fanout rollout '*' --once`,
		Args: cobra.ExactArgs(1),
	}
	var request rollout.Request
	own := cmd.Flags()
	own.BoolVar(&request.Once, "once", false, "Take at most one step for each app, and never wait. For a schedule.")
	own.DurationVar(&request.Timeout, "timeout", 0,
		"Stop after this `TIME`, and roll nothing back. Default: an hour more than all soaks.")
	onFailure := addChoice(cmd, "on-failure", "",
		"With rollback, a degraded or failed stage goes back, and the release is rejected.", "stop", "rollback")
	own.StringSliceVar(&request.Approve, "approve", nil, "Let the release enter these manual `STAGES`.")
	addWaiverFlags(cmd, &request.Waivers)
	flags := addStartFlags(cmd)
	monitor := addMonitorFlags(cmd)
	cmd.ValidArgsFunction = onlyFirst(flags.complete(selection.AppNames))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if request.Timeout < 0 {
			return diag.Usagef("--timeout cannot be negative")
		}
		request.App, request.Checkout, request.RollsBack = args[0], flags.request(), onFailure.value == "rollback"
		if request.Log = c.stdout; flags.format.value == "json" {
			request.Log = c.stderr
		}
		results, err := rollout.Run(cmd.Context(), monitor(nil), request)
		if results != nil && flags.format.value == "json" {
			_ = diag.WriteIndented(c.stdout, map[string][]*rollout.Result{"apps": results}) // Main reports a failed write
		}
		if refusal, is := errors.AsType[*edit.Refusal](err); is {
			fmt.Fprint(c.stderr, refusal.Findings.Text(c.stderr.wantsColour()))
		}
		return c.endUnhealthy(err)
	}
	return stopsItself(cmd)
}

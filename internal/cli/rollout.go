package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/rollout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// addGateFlags adds those that say what a release must pass.
func addGateFlags(cmd *cobra.Command, c *console) *gate.Options {
	o, flags := &gate.Options{Log: c.stderr}, cmd.Flags()
	defer groupFlags(cmd, "What a release must pass")()
	flags.BoolVar(&o.NoSoak, "no-soak", false, "Ask only for health and checks, and not for a stage's soak. For a hotfix.")
	flags.StringSliceVar(&o.Skip, "skip", nil, "Leave out these `CLUSTERS`: they hold nothing back, and get nothing.")
	addPrometheusFlag(cmd, o)
	flags.StringVar(&o.Verify, "verify", "", "A shell `COMMAND` to run before a release leaves a stage, with $ROLLOUT_APP, "+
		"$ROLLOUT_STAGE, $ROLLOUT_CLUSTERS and $ROLLOUT_RELEASE. Status 0 passes, 1 fails, and any other holds.")
	return o
}

func addPrometheusFlag(cmd *cobra.Command, o *gate.Options) {
	cmd.Flags().Var(zonedFlag{&o.Prometheus}, "prometheus", "The `URL` that answers checks, or ZONE=URL. "+
		"Default: $PROMETHEUS_URL_ZONE or $PROMETHEUS_URL. The token is $PROMETHEUS_TOKEN_ZONE or $PROMETHEUS_TOKEN.")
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
		Use:   "rollout APP...",
		Short: "Take releases through the stages as each proves healthy",
		Long: `Judge each stage, promote what has passed, commit, push, and so on to the last stage. APP may be a glob.
It honours each stage's soak, batch and manual, and checks, dependencies, freezes, hotfixes and rejections.
Only evidence against a release rolls it back: in an outage it holds, and says why.

It needs a clean checkout and the right to push, and keeps no state: after a kill, the same command carries on.
With a webhook's URL in $ARGOCD_FANOUT_NOTIFY, it posts its news there.

Exit status: 0 complete, a step taken with --once, or waiting for --approve; 4 unhealthy, rolled back, stuck,
replaced, out of time, or not yet with --once; 1 refused, as by a freeze or for a token that Argo CD refuses.`,
		Example: `  argocd-fanout rollout api worker --on-failure rollback
  argocd-fanout rollout api --approve prod=1f0c9a2e
  argocd-fanout rollout '*' --once --repos`,
		Args: cobra.MinimumNArgs(1),
	}
	var request rollout.Request
	own := cmd.Flags()
	own.BoolVar(&request.Once, "once", false, "Take at most one step for each app, and never wait. For a schedule.")
	own.DurationVar(&request.Timeout, "timeout", 0,
		"Stop after this `TIME`, and roll nothing back. Default: an hour more than all soaks and deadlines.")
	onFailure := addChoice(cmd, "on-failure", "",
		"With rollback, a stage goes back from a release that has failed, which is rejected.", "stop", "rollback")
	own.StringSliceVar(&request.Approve, "approve", nil,
		"Let one release into a stage, as `STAGE=RELEASE`. STAGE alone means the one that waits there now.")
	own.StringVar(&request.Approver, "approver", "", "The `NAME` to record for it. Default: who started the job, else git's user.")
	own.BoolVar(&request.Repos, "repos", false, "Also clone the repos that the fleet lists, and roll out their apps.")
	options := addGateFlags(cmd, c)
	flags := addStartFlags(cmd)
	request.Monitor = addMonitorFlags(cmd)
	cmd.ValidArgsFunction = flags.complete(selection.AppNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if request.Timeout < 0 {
			return diag.Usagef("--timeout cannot be negative")
		}
		request.Apps, request.Checkout, request.Options = args, flags.request(), *options
		request.RollsBack, request.Webhook = onFailure.value == "rollback", os.Getenv(rollout.NotifyVariable)
		if request.Log = c.stdout; flags.format.value == "json" {
			request.Log = c.stderr
		}
		results, err := rollout.Run(cmd.Context(), request)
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

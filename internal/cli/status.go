package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/status"
)

const statusNotHealthy exitStatus = 4

// addMonitorFlags adds the flags for live state and the repos that it names, and gives what makes a Monitor of them.
func addMonitorFlags(cmd *cobra.Command) func(*checkout.Checkout) *observe.Monitor {
	sources, fetching := addLiveFlags(cmd, true), addCacheFlags(cmd)
	return func(repo *checkout.Checkout) *observe.Monitor {
		return &observe.Monitor{Repo: repo, Live: *sources, Fetching: *fetching}
	}
}

// endUnhealthy turns the error of a wait or a gate into its exit status.
func (c *console) endUnhealthy(err error) error {
	if unhealthy, is := errors.AsType[*observe.NotHealthy](err); is {
		fmt.Fprintln(c.stderr, "not healthy:", printableLines(unhealthy.Reason))
		return statusNotHealthy
	}
	return err
}

func newStatusCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [APP|DIR] [WHERE...]",
		Short: "Show what runs where, and what each release waits for",
		Long: `Show the table of list with each Application's live state, and a reason for each that is not healthy.
For each app in a stage, show its releases, what rollout would do next, and what that waits for.

  healthy      runs what this checkout asks for, Synced and Healthy
  pending      Argo CD has not yet seen that spec or those files
  out-of-sync  it has, and waits for a sync: manual, paused or in a sync window
  progressing  a sync or a workload's rollout is under way
  degraded     it runs the release, and is unhealthy
  failed       a sync or a comparison failed
  missing      only in the files
  orphan       only in Argo CD, with our labels
  unknown      it cannot be told, as for a zone out of reach

It changes nothing in Argo CD. Without --check, the exit status is 1 only if no Argo CD could be read,
or if a file has errors. The apps whose files have none are shown all the same.`,
		Example: `  argocd-fanout status api production --argocd argocd.example.com
  argocd-fanout status --context hub --context restricted=restricted-hub --watch
  argocd-fanout status --serve :8080 --argocd argocd.example.com`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json", "markdown", "html", "prometheus")
	own := cmd.Flags()
	watch := own.Bool("watch", false, "Keep looking. A terminal is redrawn; elsewhere each change is a line.")
	check := own.Bool("check", false, "Exit with status 4 unless everything is healthy.")
	reader, serving := &status.Reader{Gate: &gate.Gate{}}, status.Serving{Log: c.stderr}
	own.BoolVar(&reader.Repos, "repos", false, "Also clone the repos that the fleet lists, to show their apps' stages.")
	own.StringVar(&serving.Address, "serve", "", "Follow the root's branch, and serve a page, /status.json and /metrics on `HOST:PORT`. "+
		"Only on loopback, unless $"+status.PasswordVariable+" is set.")
	own.BoolVar(&serving.BehindProxy, "behind-proxy", false, "Let --serve listen anywhere without a password.")
	own.DurationVar(&serving.Every, "every", 15*time.Second, "The `TIME` between two readings of --serve.")
	cmd.MarkFlagsMutuallyExclusive("watch", "check", "serve")
	cmd.MarkFlagsMutuallyExclusive("output", "serve")
	endGroup := groupFlags(cmd, "What a release must pass")
	addPrometheusFlag(cmd, &reader.Gate.Options)
	endGroup()
	monitor := addMonitorFlags(cmd)
	flags := addRepoFlags(cmd).searching().overAllRepos(cmd, c)
	cmd.RunE = flags.runOnSelection(func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		defer reader.Close()
		switch reader.Gate.Monitor = monitor(repo); {
		case own.Changed("serve"):
			serving.Password = strings.TrimSpace(os.Getenv(status.PasswordVariable))
			return reader.Serve(ctx, serving)
		case own.Changed("every") || serving.BehindProxy:
			return diag.Usagef("--every and --behind-proxy are for --serve")
		case *watch && format.value != "text":
			return diag.Usagef("--watch prints only text")
		}
		result, err := reader.Expand(ctx)
		if err != nil {
			return err
		}
		broken := c.report(slices.Concat(result.Findings, result.SetAside).Sorted(), repo.Options.Strict)
		if broken != nil && (len(result.Placements) == 0 || *watch) {
			return broken
		} else if *watch {
			return reader.Watch(ctx, result, c.showWatched)
		}
		now, err := reader.Read(ctx, result)
		if err != nil {
			return err
		}
		if err := cmp.Or(c.printStatus(now, format.value), broken); err != nil {
			return err
		}
		if *check && !now.Report.AllHealthy() {
			return c.endUnhealthy(observe.NotHealthyf("%s", now.Report.Summary()))
		}
		return now.Report.Blind()
	})
	return stopsItselfWith("serve", cmd)
}

func (c *console) printStatus(now *status.Status, format string) error {
	if format == "prometheus" {
		return now.WriteMetrics(c.stdout)
	}
	return c.print(now, format, func() string { return now.Text(c.stdout.tableWidth()) })
}

func (c *console) showWatched(now, before *status.Status) {
	const clearScreen = "\x1b[H\x1b[2J"
	switch {
	case c.stdout.takesEscapes():
		if shown := now.Text(c.stdout.width()); before == nil || shown != before.Text(c.stdout.width()) {
			fmt.Fprint(c.stdout, clearScreen+shown)
		}
	case before == nil:
		fmt.Fprint(c.stdout, now.Text(widthWithoutTerminal))
	default:
		for line := range strings.Lines(now.Changes(before)) {
			fmt.Fprint(c.stdout, time.Now().Format(time.TimeOnly), " ", line)
		}
	}
}

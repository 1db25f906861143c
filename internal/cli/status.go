package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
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
		Short: "Show whether each cluster runs what the files ask for",
		Long: `Show the table of list with each Application's live state, and a reason for each that is not healthy.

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
  argocd-fanout status --live applications.json -o html > status.html`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: completeFolders,
	}
	format := addChoice(cmd, "output", "o", "Output format.", "text", "json", "markdown", "html")
	watch := cmd.Flags().Bool("watch", false, "Keep looking. A terminal is redrawn; elsewhere each change is a line.")
	check := cmd.Flags().Bool("check", false, "Exit with status 4 unless everything is healthy.")
	cmd.MarkFlagsMutuallyExclusive("watch", "check")
	monitor := addMonitorFlags(cmd)
	flags := addRepoFlags(cmd).searching().overAllRepos(cmd, c)
	cmd.RunE = flags.runOnSelection(func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		if *watch && format.value != "text" {
			return diag.Usagef("--watch prints only text")
		}
		result, err := repo.ExpandSound(ctx, observe.Scope)
		if err != nil {
			return err
		}
		if err := c.report(slices.Concat(result.Findings, result.SetAside).Sorted(), repo.Options.Strict); err != nil {
			if len(result.Placements) == 0 || *watch {
				return err
			}
			report, lookErr := monitor(repo).LookPastErrors(ctx, result)
			if lookErr != nil {
				return lookErr
			}
			return cmp.Or(c.printStatus(report, format.value), err)
		}
		if *watch {
			return monitor(repo).Watch(ctx, result, c.showWatched)
		}
		looking := monitor(repo)
		report, err := looking.Look(ctx, result, nil)
		if err != nil {
			return err
		}
		looking.NoteUnlisted(ctx, report)
		if err := c.printStatus(report, format.value); err != nil {
			return err
		}
		if *check && !report.AllHealthy() {
			return c.endUnhealthy(observe.NotHealthyf("%s", report.Summary()))
		}
		return report.Blind()
	})
	return cmd
}

func (c *console) printStatus(report *observe.Report, format string) error {
	return c.print(report, format, func() string { return report.Text(c.stdout.tableWidth()) })
}

func (c *console) showWatched(now, before *observe.Report) {
	const clearScreen = "\x1b[H\x1b[2J"
	changes := now.Changes(before)
	switch {
	case c.stdout.takesEscapes() && (before == nil || changes != ""):
		fmt.Fprint(c.stdout, clearScreen+now.Text(c.stdout.width()))
	case before == nil:
		fmt.Fprint(c.stdout, now.Text(widthWithoutTerminal))
	default:
		for line := range strings.Lines(changes) {
			fmt.Fprint(c.stdout, time.Now().Format(time.TimeOnly), " ", line)
		}
	}
}

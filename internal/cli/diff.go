package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
)

const statusFailOn exitStatus = 3

func newDiffCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [DIR] --base REV [--head REV]",
		Short: "Show what a change does, on which cluster",
		Long: `Compare the working tree with the commit where it left REV, in every zone: which Applications are added,
changed, renamed or removed, and what becomes of their workloads. It needs no cluster and changes no file.
With --head it compares two commits, each as it is. What locked or held clusters get later is under "When promoted".

--fail-on gives status 3: "change" for any difference, "remove" for a removal, a rename or a deletion,
and "delete" only where Argo CD will delete workloads, a project or a cluster's credentials; each now or when
promoted. "ungated" is for a later stage whose workloads change other than by the lock.`,
		Example: `  argocd-fanout diff --base HEAD
  argocd-fanout diff --base origin/main --workloads --fail-on delete
  argocd-fanout diff --base v1.4.0 --head origin/main
  argocd-fanout diff apps --base origin/main --workloads -o html > diff.html`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	request := diff.Request{Progress: c.progress("Rendering")}
	cmd.Flags().StringVar(&request.Base, "base", "", "Compare with the merge base of HEAD and `REV`. Required.")
	cmd.Flags().StringVar(&request.Head, "head", "", "Compare --base itself with `REV`, and not with the working tree.")
	cmd.Flags().BoolVar(&request.Workloads, "workloads", false,
		"Render the Applications whose inputs changed, and compare their objects.")
	format := addChoice(cmd, "output", "o", "Output format.", "text", "markdown", "json", "html")
	failOn := addChoice(cmd, "fail-on", "", "Exit with status 3 on this.", "", "change", "remove", "delete", "ungated")
	flags := addRepoFlags(cmd).overAllRepos(cmd, c)
	request.Fetching = addFetchFlags(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error { return request.Check() }
	cmd.RunE = flags.run(0, func(ctx context.Context, repo *checkout.Checkout, _ []string) error {
		request.Ungated = failOn.value == "ungated"
		report, findings, err := diff.Run(ctx, repo, request)
		if err == nil && report != nil {
			err = c.print(report, format.value, func() string { return report.Text(c.stdout.wantsColour()) })
		}
		if err != nil {
			return err
		}
		if err := c.report(findings, repo.Options.Strict); err != nil {
			return err
		}
		if reason := report.Meets(failOn.value); reason != "" {
			fmt.Fprintf(c.stderr, "--fail-on %s: %s\n", failOn.value, text.Printable(reason))
			return statusFailOn
		}
		return nil
	})
	return cmd
}

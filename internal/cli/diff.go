package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/baseline"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff/rendered"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

const statusFailOn exitStatus = 3

type diffCommand struct {
	*console
	base           string
	workloads      bool
	format, failOn *choice
	repoFlags      *repoFlags
	fetching       *workloadFlags
}

func newDiffCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [DIR] --base REV",
		Short: "Show what a change does, on which cluster",
		Long: `Compare the working tree with the commit where it left REV, in every zone: which Applications are added,
changed, renamed or removed, and what becomes of their workloads. It needs no cluster and changes no file.

--fail-on gives status 3: "change" for any difference, "remove" for a removal, a rename or a deletion,
and "delete" only where Argo CD will delete workloads, a project or a cluster's credentials.`,
		Example: `  argocd-fanout diff --base HEAD
  argocd-fanout diff --base origin/main --workloads --fail-on delete
  argocd-fanout diff apps --base origin/main --workloads -o html > diff.html`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	d := &diffCommand{console: c}
	cmd.Flags().StringVar(&d.base, "base", "", "Compare with the merge base of HEAD and `REV`. Required.")
	cmd.Flags().BoolVar(&d.workloads, "workloads", false, "Render the Applications whose inputs changed, and compare their objects.")
	d.format = addChoice(cmd, "output", "o", "Output format.", "text", "markdown", "json", "html")
	d.failOn = addChoice(cmd, "fail-on", "", "Exit with status 3 on this.", "", "change", "remove", "delete")
	d.repoFlags, d.fetching = addRepoFlags(cmd), addWorkloadFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return d.run(cmd.Context(), optionalArg(args, 0)) }
	return cmd
}

func (d *diffCommand) run(ctx context.Context, dir string) error {
	if d.base == "" {
		return usagef("--base is required: origin/main for a branch, or HEAD for what is not committed")
	} else if err := gitrepo.CheckRevision(d.base); err != nil {
		return usagef("--base: %v", err)
	}
	repo, err := d.repoFlags.open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.close()
	base, err := d.openBase(ctx, repo)
	if err != nil {
		return err
	}
	defer base.Close()
	head := d.expandHead(repo, base)
	if head.Failed() {
		return d.report(head.Findings, repo.opts.Strict)
	}
	report, err := d.compare(ctx, repo, base, head)
	if err == nil {
		err = d.write(report)
	}
	if err == nil {
		err = d.report(slices.Concat(head.Findings, renderFindings(report)).Sorted(), repo.opts.Strict)
	}
	if err != nil {
		return err
	}
	return d.checkFailOn(report)
}

func (d *diffCommand) openBase(ctx context.Context, repo *checkout) (*baseline.Base, error) {
	if !repo.inGit {
		return nil, fmt.Errorf("%s is %w, so there is no base to compare with", repo.dir, gitrepo.ErrNotCheckout)
	}
	git := &gitrepo.Repo{Dir: repo.dir}
	commit, err := baseline.MergeBase(ctx, git, d.base)
	if err != nil {
		return nil, err
	}
	tree, err := baseline.Scan(ctx, git, repo.fsys)
	if err != nil {
		return nil, err
	}
	return tree.Expand(ctx, commit, repo.opts)
}

// expandHead lets a flag name an app or a cluster that the change removes. A root's filter must match, or Argo CD would fail.
func (d *diffCommand) expandHead(repo *checkout, base *baseline.Base) *expand.Result {
	head := repo.runOn(base.Head, repo.opts, expand.Scope{AllZones: true})
	if !head.Findings.HasErrors() || d.repoFlags.rootFile != "" || slices.ContainsFunc(head.Findings, baseline.IsFault) {
		return head
	}
	unmatchedBefore := expand.Run(base.Files, repo.opts, expand.Scope{AllZones: true}).Findings
	for _, f := range head.Findings {
		if f.Code == diag.NoMatch && slices.ContainsFunc(unmatchedBefore, func(other *diag.Finding) bool { return other.Message == f.Message }) {
			return head
		}
	}
	if len(base.Result.Objects) == 0 {
		return head
	}
	return repo.runOn(base.Head, repo.opts, expand.Scope{AllZones: true, AllowUnmatched: true})
}

func (d *diffCommand) compare(ctx context.Context, repo *checkout, base *baseline.Base, head *expand.Result) (*diff.Report, error) {
	report := diff.Compare(base.Result, head, repo.opts.Revision)
	report.Base = &diff.Base{Revision: d.base, Commit: base.Commit, Unknown: base.Unknown}
	report.Notices = base.Notices
	session, err := d.session(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	config := repo.configRepo(ctx)
	config.Files = base.Head
	comparison := rendered.New(report, session, base.Files, config)
	report.Base.Partial = base.Unseen > 0 || slices.ContainsFunc(base.UnseenSubmodules, func(dir string) bool {
		return repotree.Overlap(dir, path.Clean(repo.opts.Dir)) || comparison.Reads(dir)
	})
	if comparison.AddFiles(base.Touched); !d.workloads {
		return report, ctx.Err()
	}
	progress := d.startProgress(0)
	defer progress.clear()
	return report, comparison.AddWorkloads(ctx, cmp.Or(int(min(d.fetching.jobs, 1024)), 2*runtime.GOMAXPROCS(0)), func(done, total int) {
		progress.total = total
		progress.show(done)
	})
}

// session needs no cache folder unless something is rendered.
func (d *diffCommand) session(ctx context.Context, repo *checkout) (*workload.Session, error) {
	if d.workloads {
		return d.fetching.session(ctx, repo)
	}
	return newWorkloadSession(ctx, workload.Options{}), nil
}

func (d *diffCommand) write(report *diff.Report) (err error) {
	switch d.format.value {
	case "json":
		return diag.WriteIndented(d.stdout, report)
	case "html":
		buffered := bufio.NewWriter(d.stdout)
		return errors.Join(report.WriteHTML(buffered), buffered.Flush())
	case "markdown":
		_, err = fmt.Fprint(d.stdout, report.Markdown())
	default:
		_, err = fmt.Fprint(d.stdout, report.Text(wantsColour(d.stdout)))
	}
	return err
}

// renderFindings repeats on stderr what a report in a file would hide from the log.
func renderFindings(report *diff.Report) diag.List {
	var findings diag.List
	for _, change := range report.Changes() {
		if change.Workloads == nil || change.After == nil {
			continue
		}
		result := workload.Result{NotRendered: change.Workloads.NotRendered}
		if change.Failed() {
			result.Err = errors.New(change.Workloads.Error)
		}
		addWorkloadFindings(&findings, *change.After, result)
	}
	return findings
}

func (d *diffCommand) checkFailOn(report *diff.Report) error {
	if reason := report.Meets(d.failOn.value); reason != "" {
		fmt.Fprintf(d.stderr, "--fail-on %s: %s\n", d.failOn.value, diag.Printable(reason))
		return statusFailOn
	}
	return nil
}

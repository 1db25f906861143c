// Package compare runs diff on a checkout: it finds the base, expands both sides and compares them.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/baseline"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff/rendered"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Request says what to compare.
type Request struct {
	Base string
	// Workloads renders the Applications whose inputs changed.
	Workloads bool
	Fetching  *checkout.Fetching
	Progress  checkout.Progress
}

// Check refuses a request that cannot be right.
func (r Request) Check() error {
	if r.Base == "" {
		return diag.Usagef("--base is required: origin/main for a branch, or HEAD for what is not committed")
	} else if err := gitrepo.CheckRevision(r.Base); err != nil {
		return diag.Usagef("--base: %v", err)
	}
	return nil
}

// Run compares the working tree with the base. There is no report if the working tree's findings fail it.
func Run(ctx context.Context, repo *checkout.Checkout, r Request) (*diff.Report, diag.List, error) {
	base, err := openBase(ctx, repo, r.Base)
	if err != nil {
		return nil, nil, err
	}
	defer base.Close()
	head, err := expandHead(ctx, repo, base)
	if err != nil {
		return nil, nil, err
	}
	if head.Failed() {
		return nil, head.Findings, nil
	}
	report := diff.Compare(base.Result, head, repo.Options.Revision)
	report.Base = &diff.Base{Revision: r.Base, Commit: base.Commit, Unknown: base.Unknown}
	report.Notices = base.Notices
	if err := r.addContents(ctx, repo, base, report); err != nil {
		return nil, nil, err
	}
	return report, slices.Concat(head.Findings, renderFindings(report)).Sorted(), nil
}

func openBase(ctx context.Context, repo *checkout.Checkout, revision string) (*baseline.Base, error) {
	if repo.Git == nil {
		return nil, fmt.Errorf("%s is %w, so there is no base to compare with", repo.Dir, gitrepo.ErrNotCheckout)
	}
	commit, err := baseline.MergeBase(ctx, repo.Git, revision)
	if err != nil {
		return nil, err
	}
	tree, err := baseline.Scan(ctx, repo.Git, repo.Files)
	if err != nil {
		return nil, err
	}
	return tree.Expand(ctx, commit, repo.Options)
}

// expandHead lets a flag name an app or a cluster that the change removes.
// A root's filter must match, or Argo CD would fail.
func expandHead(ctx context.Context, repo *checkout.Checkout, base *baseline.Base) (*expand.Result, error) {
	head, err := repo.ExpandFiles(ctx, base.Head, repo.Options, expand.Scope{AllZones: true})
	if err != nil || !head.Findings.HasErrors() || repo.FromRoot || slices.ContainsFunc(head.Findings, baseline.IsFault) {
		return head, err
	}
	before, err := repo.ExpandFiles(ctx, base.Files, repo.Options, expand.Scope{AllZones: true})
	if err != nil {
		return nil, err
	}
	neverMatched := func(f *diag.Finding) bool {
		return f.Code == diag.NoMatch && slices.ContainsFunc(before.Findings, func(b *diag.Finding) bool { return b.Message == f.Message })
	}
	if len(base.Result.Objects) == 0 || slices.ContainsFunc(head.Findings, neverMatched) {
		return head, nil
	}
	return repo.ExpandFiles(ctx, base.Head, repo.Options, expand.Scope{AllZones: true, AllowUnmatched: true})
}

// addContents adds the changed files that each Application reads and, if asked, its rendered objects.
func (r Request) addContents(ctx context.Context, repo *checkout.Checkout, base *baseline.Base, report *diff.Report) error {
	session, err := r.session(ctx, repo)
	if err != nil {
		return err
	}
	defer session.Close()
	config := repo.ConfigRepo(ctx)
	config.Files = base.Head
	comparison := rendered.New(report, session, base.Files, config)
	report.Base.Partial = base.Unseen > 0 || slices.ContainsFunc(base.UnseenSubmodules, func(dir string) bool {
		return repotree.Overlap(dir, path.Clean(repo.Options.Dir)) || comparison.Reads(dir)
	})
	if comparison.AddFiles(base.Touched); !r.Workloads {
		return ctx.Err()
	}
	jobs := cmp.Or(int(min(r.Fetching.Jobs, 1024)), 2*runtime.GOMAXPROCS(0))
	return comparison.AddWorkloads(ctx, jobs, r.Progress)
}

// session needs no cache folder unless something is rendered.
func (r Request) session(ctx context.Context, repo *checkout.Checkout) (*workload.Session, error) {
	if r.Workloads {
		return repo.Session(ctx, *r.Fetching)
	}
	return checkout.NewSession(ctx, workload.Options{}), nil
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
		checkout.AddRenderFindings(&findings, *change.After, result)
	}
	return findings
}

// Package diff runs diff on a checkout: it finds the base, expands both sides and compares them.
package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/baseline"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare/rendered"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Request says what to compare.
type Request struct {
	Base string
	// Head is a revision to take for the working tree. Base is then taken as it is, and not by its merge base.
	Head string
	// Workloads renders the Applications whose inputs changed.
	Workloads bool
	// Ungated finds the later stages whose workloads change other than by the lock.
	Ungated  bool
	Fetching *checkout.Fetching
	Progress checkout.Progress
}

// Check refuses a request that cannot be right.
func (r Request) Check() error {
	if r.Base == "" {
		return diag.Usagef("--base is required: origin/main for a branch, or HEAD for what is not committed")
	} else if err := gitrepo.CheckRevision(r.Base); err != nil {
		return diag.Usagef("--base: %v", err)
	} else if err := gitrepo.CheckRevision(r.Head); err != nil && r.Head != "" {
		return diag.Usagef("--head: %v", err)
	}
	return nil
}

// Run compares the head with the base. There is no report if the head's findings fail it.
func Run(ctx context.Context, repo *checkout.Checkout, r Request) (*compare.Report, diag.List, error) {
	later, commit, err := r.findSides(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	defer later.Close()
	later.ReadRepos = repo.RepoReader(ctx)
	base, head, err := expandSides(ctx, repo, later, commit)
	if err != nil {
		return nil, nil, err
	}
	defer base.Close()
	repo.TakeRepoFaults() // which may be the base's
	faults := slices.Concat(head.Findings, head.RepoFaults)
	if head.Failed() {
		return nil, faults, nil
	}
	report := compare.Compare(base.Result, head, repo.Options.Revision)
	report.Base = &compare.Base{Revision: r.Base, Commit: base.Commit, Unknown: base.Unknown}
	report.Notices = append(base.Notices, report.Notices...)
	if r.Head != "" {
		report.Head = &compare.Base{Revision: r.Head, Commit: later.Commit}
		if fork := later.ForkFrom(ctx, commit); fork != "" {
			report.Notices = append(report.Notices, fmt.Sprintf(
				"%s and %s parted at %.7s, so what only %[1]s has shows as undone; --base %.7[3]s leaves that out",
				r.Base, r.Head, fork))
		}
	}
	laterFaults, err := forecast(ctx, repo, base, head, report)
	if err != nil {
		return nil, nil, err
	}
	findings, err := r.addContents(ctx, repo, base, head, report)
	if err != nil {
		return nil, nil, err
	}
	return report, slices.Concat(faults, laterFaults, findings).Sorted(), nil
}

func (r Request) findSides(ctx context.Context, repo *checkout.Checkout) (head *baseline.Head, base string, err error) {
	switch {
	case repo.Git == nil:
		err = fmt.Errorf("%s is %w, so there is no base to compare with", repo.Dir, gitrepo.ErrNotCheckout)
	case r.Head != "":
		if base, err = baseline.Resolve(ctx, repo.Git, r.Base); err == nil {
			head, err = baseline.Committed(ctx, repo.Git, r.Head)
		}
	default:
		if base, err = baseline.MergeBase(ctx, repo.Git, r.Base); err == nil {
			head, err = baseline.WorkingTree(ctx, repo.Git, repo.Files)
		}
	}
	return head, base, err
}

// expandSides expands the whole head and, of the base, only what may differ. The caller closes the base.
func expandSides(
	ctx context.Context, repo *checkout.Checkout, later *baseline.Head, commit string,
) (*baseline.Base, *expand.Result, error) {
	state, err := later.At(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	head, err := repo.ExpandFiles(ctx, state.Head, repo.Options, expand.Scope{AllZones: true, Reusable: true})
	if err != nil {
		state.Close()
		return nil, nil, err
	}
	base, err := later.Expand(ctx, state, repo.Options, head)
	if err == nil && (head.Failed() || base.State != state) {
		if head, err = expandHead(ctx, repo, base); err != nil {
			base.Close()
		}
	}
	return base, head, err
}

// expandHead lets a flag name an app or a cluster that the change removes.
// A root's filter must match, or Argo CD would fail.
func expandHead(ctx context.Context, repo *checkout.Checkout, base *baseline.Base) (*expand.Result, error) {
	head, err := repo.ExpandFiles(ctx, base.Head, repo.Options, expand.Scope{AllZones: true})
	if err != nil || !head.Findings.HasErrors() || repo.FromRoot ||
		slices.ContainsFunc(head.Findings, baseline.IsFault) {
		return head, err
	}
	before, err := repo.ExpandFiles(ctx, base.Files, repo.Options, expand.Scope{AllZones: true})
	if err != nil {
		return nil, err
	}
	neverMatched := func(f *diag.Finding) bool {
		return f.Code == diag.NoMatch && slices.ContainsFunc(before.Findings, func(b *diag.Finding) bool {
			return b.Message == f.Message
		})
	}
	if len(base.Result.Objects) == 0 || slices.ContainsFunc(head.Findings, neverMatched) {
		return head, nil
	}
	return repo.ExpandFiles(ctx, base.Head, repo.Options, expand.Scope{AllZones: true, AllowUnmatched: true})
}

// addContents adds the changed files that each Application reads and, if asked, its rendered objects.
func (r Request) addContents(
	ctx context.Context, repo *checkout.Checkout, base *baseline.Base, head *expand.Result, report *compare.Report,
) (diag.List, error) {
	session, err := r.session(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	config := repo.ConfigRepo(ctx)
	if config.Files = base.Head; report.Head != nil {
		config.Commit, config.Local = report.Head.Commit, repofs.Local{}
	}
	fill := func(report *compare.Report, base *baseline.Base) (*rendered.Comparison, error) {
		comparison := rendered.New(report, session, base.Files, config, r.mayDiffer(base.Touched))
		comparison.Revisions, comparison.Reader.Output = repo.Revisions(), head.Fleet.Rendered
		if comparison.AddFiles(base.Touched); !r.Workloads {
			return comparison, ctx.Err()
		}
		jobs := cmp.Or(int(min(r.Fetching.Jobs, 1024)), 2*runtime.GOMAXPROCS(0))
		return comparison, comparison.AddWorkloads(ctx, jobs, r.Progress)
	}
	now, err := fill(report, base)
	if !r.Workloads {
		now.NoteClusters()
	}
	findings, reads := now.Findings(), now.Reads
	if err == nil && report.WhenPromoted != nil {
		var later *rendered.Comparison
		later, err = fill(report.WhenPromoted, base)
		findings = append(findings, checkout.WhenPromoted(later.Findings(), findings)...)
		reads = func(dir string) bool { return now.Reads(dir) || later.Reads(dir) }
	}
	report.Base.Partial = base.Unseen > 0 || slices.ContainsFunc(base.UnseenSubmodules, func(dir string) bool {
		return repotree.Overlap(dir, path.Clean(repo.Options.Dir)) || reads(dir)
	})
	if err != nil || !r.Ungated {
		return findings, err
	}
	sameLocks := report
	relocked, err := withHeadsLocks(ctx, repo, base, head)
	if relocked != nil {
		sameLocks = compare.Compare(relocked.Result, head, repo.Options.Revision)
		_, err = fill(sameLocks, relocked)
	}
	report.UngatedNames = sameLocks.Ungated()
	return findings, err
}

// mayDiffer picks the unchanged objects whose inputs must be looked at. An app file is an input only where an
// Application names it, besides in its annotation, or where rendering shows that a chart reads it.
func (r Request) mayDiffer(touched []string) func(*expand.Object) bool {
	isOther := func(name string) bool { return path.Base(name) != names.AppFile && !isLock(name) }
	all := r.Workloads && len(touched) > 0 || slices.ContainsFunc(touched, isOther)
	named := []byte("/" + names.AppFile + `"`)
	return func(o *expand.Object) bool { return all || bytes.Count(o.JSON, named) > 1 }
}

// session needs no cache folder unless something is rendered.
func (r Request) session(ctx context.Context, repo *checkout.Checkout) (*workload.Session, error) {
	if r.Workloads {
		return repo.Session(ctx, *r.Fetching)
	}
	return checkout.NewSession(ctx, workload.Options{}), nil
}

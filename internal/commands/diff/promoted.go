package diff

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/baseline"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

func isLock(name string) bool { return path.Base(name) == names.LockFile }

// forecast adds what the change does to locked and held clusters once it is promoted. It returns the faults that
// today's files have there, and that the head does not show.
func forecast(
	ctx context.Context, repo *checkout.Checkout, base *baseline.Base, head *expand.Result, report *compare.Report,
) (diag.List, error) {
	touched := slices.DeleteFunc(slices.Clone(base.Touched), isLock)
	onlyAppFiles := !slices.ContainsFunc(touched, func(name string) bool { return path.Base(name) != names.AppFile })
	mayDiffer := func(file string) bool { return !onlyAppFiles || slices.Contains(touched, file) }
	var appFiles, earlierFiles []string
	for _, o := range head.Objects {
		if o.AwaitsPromotion() && o.Placement.Repo == nil && mayDiffer(o.Placement.File) {
			appFiles = append(appFiles, o.Placement.File)
		}
	}
	if len(appFiles) == 0 {
		return nil, nil
	}
	for _, o := range base.Result.Objects {
		if p := o.Placement; p != nil && p.Repo == nil && !p.IsEnvironment && mayDiffer(p.File) {
			earlierFiles = append(earlierFiles, p.File)
		}
	}
	scope := expand.Scope{AllZones: true, Reusable: true}
	after, err := repo.AsIfPromoted(ctx, base.Head, appFiles, scope)
	if err != nil {
		return nil, err
	}
	scope.Reusable, scope.Earlier = false, after
	before, err := repo.AsIfPromoted(ctx, base.Files, earlierFiles, scope)
	if err != nil {
		return nil, err
	}
	report.Forecast(before, after, repo.Options.Revision)
	return checkout.WhenPromoted(slices.Concat(after.Findings, after.SetAside), head.Findings), nil
}

// withHeadsLocks is the base as it would be with the head's locks, so that what still differs from the head is not
// their doing. It is nil if the locks are the same, or if the two do not go together.
func withHeadsLocks(
	ctx context.Context, repo *checkout.Checkout, base *baseline.Base, head *expand.Result,
) (*baseline.Base, error) {
	locks := map[string][]byte{}
	for _, name := range base.Touched {
		if isLock(name) {
			if content, err := fs.ReadFile(base.Head, name); err == nil { // one that is gone holds its clusters
				locks[name] = content
			}
		}
	}
	if len(locks) == 0 {
		return nil, nil
	}
	return base.With(ctx, treefs.Overlay(base.Files, locks), repo.Options, head)
}

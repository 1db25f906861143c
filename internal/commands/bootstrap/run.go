package bootstrap

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Run checks a checkout's files, and makes the roots for them unless that fails. It fills in r.Options and r.Result.
func Run(ctx context.Context, repo *checkout.Checkout, r Request) ([]expand.Object, diag.List, error) {
	if repo.Options.Platform != nil {
		return nil, nil, fmt.Errorf("a listed repo needs no root: that of %s makes its ApplicationSet",
			repo.Options.FleetRepo)
	}
	if r.Options = repo.Options; r.Plain != "" {
		if err := r.usePlain(repo); err != nil {
			return nil, nil, err
		}
	}
	result, err := repo.ExpandFiles(ctx, repo.Files, r.Options, expand.Scope{})
	if err != nil {
		return nil, nil, err
	}
	r.Result, r.UsualRevision = result, repo.UsualBranch(ctx)
	if r.Result.Failed() {
		return nil, r.Result.Findings, nil
	}
	roots, err := Roots(r)
	if err != nil {
		return nil, r.Result.Findings, err
	}
	findings := slices.Concat(r.Result.Findings, Advice(r, roots))
	warnOfMissingRevision(ctx, repo, &findings)
	return roots, findings, nil
}

// warnOfMissingRevision is for a repo that has neither "main" nor "master".
func warnOfMissingRevision(ctx context.Context, repo *checkout.Checkout, findings *diag.List) {
	revision := repo.Options.Revision
	if repo.Git == nil || revision != expand.DefaultRevision {
		return
	}
	refs, _ := repo.Git.Refs(ctx) // without git there is nothing to go by
	if len(refs) > 0 && !refs.HasBranch(revision) {
		findings.Add(diag.DefaultRevision, diag.Pos{}, "the root follows %q, and this checkout has no such branch",
			revision).
			WithHint("pass --revision %s", cmp.Or(repo.Git.DefaultBranch(ctx), "BRANCH"))
	}
}

package validate

import (
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// removedWhileFrozen compares with the commit that last changed the fleet file, since which its freezes have stood.
// Where git cannot tell, it finds nothing.
func removedWhileFrozen(repo *checkout.Checkout, now *expand.Result) (findings diag.List) {
	if len(now.Fleet.Freezes) == 0 || now.Failed() || repo.Git == nil || now.Fleet.Repo != "" {
		return nil
	}
	revisions := repo.Revisions()
	head, err := revisions.Head()
	if err != nil {
		return nil
	}
	var then *expand.Result
	for commit, err := range revisions.Log(head.Commit, now.Fleet.File) {
		if err == nil {
			then = expand.Run(revisions.Files(commit.ID), repo.Options,
				expand.Scope{AllZones: true, OnlyEnabled: true, AllowUnmatched: true, SetAside: expand.AnyApp})
		}
		break
	}
	if then == nil || then.Failed() {
		return nil
	}
	for _, c := range compare.Compare(then, now, repo.Options.Revision).WithEffect(compare.RemovedWhileFrozen) {
		findings.Add(diag.Ignored, diag.AtPath(c.Before.Placement.File),
			"%s is removed while it is frozen, so its onRemove does nothing: its workloads stay, unmanaged",
			c.Before.Name).
			WithHint("put it back, and remove it once the freeze is lifted")
	}
	return findings
}

package checkout

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// commitCheck finds the commits of the config repo that Applications name and that nothing keeps alive.
// Argo CD cannot fetch such a commit once its host has dropped it, or a pull request's branch is gone.
type commitCheck struct {
	*Checkout
	repo *revisions.Catalog
	// followed are the branches that Applications follow, and named the commits that they are at.
	followed []string
	named    []namedCommit
}

type namedCommit struct {
	revision string
	by       expand.Object
}

// mayNameCommit spares parsing most Applications. The quotes are escaped in our plugin's parameter.
var mayNameCommit = regexp.MustCompile(`targetRevision\\?":\\?"[0-9a-fA-F]{7}`)

func (c *commitCheck) add(object expand.Object) {
	for _, revision := range []string{object.Placement.ChartRevision, object.Placement.ValuesRevision} {
		if revision != "" && !slices.Contains(c.followed, revision) && c.repo.IsBranch(revision) {
			c.followed = append(c.followed, revision)
		}
	}
	if !mayNameCommit.Match(object.JSON) {
		return
	}
	for _, source := range object.Parsed().Spec().UnwrappedSources() {
		revision := source.TargetRevision().Str()
		if c.repo.IsConfigRepo(source) && versions.IsAbbreviatedID(revision) && !c.repo.IsBranch(revision) {
			c.named = append(c.named, namedCommit{revision, object})
		}
	}
}

// findings has none where the checkout cannot tell: if it is shallow, or lacks the root's branch.
func (c *commitCheck) findings(ctx context.Context) (findings diag.List) {
	if len(c.named) == 0 {
		return nil
	}
	if _, err := c.repo.Root(); err != nil || c.repo.IsShallow() {
		return nil
	}
	type question struct {
		revision string
		isLocks  bool
	}
	answers, branch := map[question]bool{}, c.repo.RootBranch()
	for _, named := range c.named {
		p := named.by.Placement
		q := question{named.revision, p.Locked != nil && p.Locked.Commit == named.revision}
		if _, asked := answers[q]; !asked {
			answers[q] = c.isOnBranch(q.revision) || !q.isLocks && c.isKeptElsewhere(ctx, q.revision)
		}
		switch {
		case answers[q]:
		case q.isLocks:
			findings.Add(diag.LostRelease, diag.AtPath(path.Join(path.Dir(p.File), names.LockFile)),
				"the release %s is at the commit %s, which %s does not have",
				p.Locked.ID, versions.Short(q.revision), branch).
				WithHint("run `git fetch`; if a force push dropped it, push it again or "+
					"`argocd-fanout promote %s --force`", p.App)
		default:
			findings.Add(diag.LostCommit, named.by.At, "%s is pinned to the commit %s, which is not on %s",
				p.App, versions.Short(q.revision), branch).
				WithHint("a squash or a rebase drops a pull request's commits: merge first and pin the commit of %s, "+
					"or tag this one; if it is merged, run `git fetch`", branch)
		}
	}
	return findings
}

// isOnBranch also takes a commit that the checkout's own branch is about to push.
func (c *commitCheck) isOnBranch(revision string) bool {
	found, err := c.repo.Commit(revision)
	if err != nil {
		return false
	}
	isPushed, _ := c.repo.IsOnBranch(found.Commit) // the root has been read
	return isPushed || c.leadsTo(found.Commit, c.Options.Revision)
}

// isKeptElsewhere accepts a commit that has a tag, or lies on a branch that a cluster follows.
func (c *commitCheck) isKeptElsewhere(ctx context.Context, revision string) bool {
	found, err := c.repo.Commit(revision)
	return err == nil && (c.Git.IsTagged(ctx, found.Commit) ||
		slices.ContainsFunc(c.followed, func(branch string) bool { return c.leadsTo(found.Commit, branch) }))
}

func (c *commitCheck) leadsTo(commit, branch string) bool {
	tip, err := c.repo.Local(branch)
	return err == nil && c.repo.Precedes(commit, tip.Commit)
}

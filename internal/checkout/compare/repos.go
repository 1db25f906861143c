package compare

import (
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// withoutFailedRepos keeps a listed repo that fails in the head from reading as a removal: its ApplicationSet then
// changes nothing. It notes each repo that cannot be compared.
func (r *Report) withoutFailedRepos(base *expand.Result, removed []*expand.Object) []*expand.Object {
	failed := map[string]bool{}
	for _, repo := range r.head.Repos {
		if failed[repo.ID()] = repo.Failed; repo.Failed {
			r.notef("not compared: %s is out of reach or has errors; while it does, its Applications stay as they are",
				repo)
		}
	}
	for _, repo := range base.Repos {
		if failsToo, listed := failed[repo.ID()]; repo.Failed && !listed {
			r.notef("%s leaves the list, and is out of reach or has errors, so its Applications are not shown", repo)
		} else if repo.Failed && !failsToo {
			r.unknownRepos = append(r.unknownRepos, repo.String())
			r.notef("%s fails at the base, so its Applications count as added, and REMOVALS THERE CANNOT BE SEEN", repo)
		}
	}
	return slices.DeleteFunc(removed, func(o *expand.Object) bool { return o.Repo() != nil && failed[o.Repo().ID()] })
}

func (r *Report) notef(format string, args ...any) {
	r.Notices = append(r.Notices, fmt.Sprintf(format, args...))
}

// leavesList reports whether the head's fleet no longer lists a repo of the base.
func (c *comparison) leavesList(repo *config.ListedRepo) bool {
	same := func(other *config.ListedRepo) bool { return other.Dir == repo.Dir }
	return repo != nil && !slices.ContainsFunc(c.head.Fleet.Listing(repo.URL), same)
}

// staysWithItsSet reports whether an Application outlasts its repo's entry, since the ApplicationSet does.
func (c *comparison) staysWithItsSet(before *expand.Object) bool {
	return before != nil && c.leavesList(before.Repo()) && !c.base.Fleet.DeleteOnRemove
}

func applicationSetRemoved(set *object) Effect {
	if !set.hasSyncOption("Prune=false") {
		return deletion("applicationset-deleted",
			"it is DELETED with its Applications, whose own onRemove decides on their workloads (the fleet's onRemove: delete)")
	}
	return warning("applicationset-kept",
		"it stays, and serve refuses it from now on, so its Applications and their workloads "+
			"stay as they are (the fleet's onRemove: keep); to let go of them: %s", releaseCommand(set.Name))
}

func releaseCommand(set string) string {
	return "kubectl delete applicationset " + set + " --cascade=orphan"
}

// movedBetweenRepos covers an Application that keeps its name, and will have another owner.
func (c *comparison) movedBetweenRepos(before, after *object) []Effect {
	from, to := before.Repo(), after.Repo()
	switch {
	case from == nil && to == nil, from != nil && to != nil && from.ID() == to.ID():
		return nil
	case c.staysWithItsSet(before.Object):
		return []Effect{warning("owner-changed", "the old repo's ApplicationSet owns it until you run: %s",
			releaseCommand(expand.ApplicationSetName(from)))}
	case before.deletesWorkloads():
		return []Effect{deletion("workloads-deleted",
			`its old owner may remove it first, and then its workloads are DELETED; merge "onRemove": "keep" before the move`)}
	}
	return []Effect{warning("owner-changed",
		"its old owner lets go of it, and the new one takes over the running workloads")}
}

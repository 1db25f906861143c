package releases

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// Rejections are those of a lock, and those that the app file itself lists.
func (a *App) Rejections(lock *release.Lock) []release.Rejection {
	if a.legacy == nil {
		a.legacy = new([]release.Rejection)
		for _, listed := range a.App.Rejected {
			*a.legacy = append(*a.legacy, a.converted(listed)...)
		}
	}
	if lock == nil {
		return *a.legacy
	}
	return slices.Concat(*a.legacy, lock.Rejected)
}

// Rejection returns the one that bars a release, or nil.
func (a *App) Rejection(lock *release.Lock, r *release.Release) *release.Rejection {
	rejections := a.Rejections(lock)
	if len(rejections) == 0 {
		return nil
	}
	contents := make(map[string]release.Content, len(a.Clusters))
	for _, cluster := range a.Clusters {
		contents[cluster] = a.In(r, cluster).Content
	}
	for i := range rejections {
		if rejections[i].Bars(r.ID, contents) {
			return &rejections[i]
		}
	}
	return nil
}

// converted says by content what an entry of "rejected" says by the names of revisions. A commit of the config repo
// stands for the app's files there. If the clone lacks it, the entry bars its other parts with any files.
func (a *App) converted(listed config.Rejection) (rejections []release.Rejection) {
	bad, tags := a.atNamedCommit(listed.ChartRevision, listed.ValuesRevision)
	good, _ := a.atNamedCommit(listed.GoodRevision, "")
	at := a
	if bad != nil {
		at = bad
	}
	lock := &release.Lock{}
	for _, cluster := range a.Clusters {
		then := at.In(at.draft(tags, cluster, a.Reader.Locally).Release, cluster)
		rejection := release.Rejection{Title: listed.Describe(a.Reader.Options.Revision), Reason: listed.Reason}
		if bad != nil {
			rejection.Clusters, rejection.Files = []string{cluster}, then.Files
		}
		if bad == nil || good == nil {
			rejection.Versions = namedIn(then.Fixed().Versions, listed.Release)
		} else if good.In(good.draft(tags, cluster, a.Reader.Locally).Release, cluster).Files == then.Files {
			continue // it never read the bad files
		}
		if len(rejection.Versions) > 0 || rejection.Files != "" {
			lock.Reject(rejection)
		}
	}
	return lock.Rejected
}

// atNamedCommit is the app at the first of two revisions that is a commit of the config repo, or nil.
// The pins are those of the two that are neither that nor a branch.
func (a *App) atNamedCommit(chart, values string) (then *App, pins *expand.Pins) {
	git := a.Reader.Revisions
	for _, name := range [...]*string{&chart, &values} {
		if versions.IsCommitID(*name) {
			if revision, err := git.Commit(*name); err == nil {
				if *name = ""; then == nil {
					then = a.At(revision.Commit)
				}
			}
		} else if *name != "" && (git.IsRoots(*name) || git.IsBranch(*name)) {
			*name = ""
		}
	}
	return then, expand.RevisionPins(chart, values)
}

// namedIn keeps the versions that an entry names.
func namedIn(all []string, listed config.Release) (named []string) {
	for _, version := range all {
		kind, _, _ := strings.Cut(version, " ")
		if _, revision, _ := strings.Cut(version, "="); kind != "image" &&
			(revision == listed.ChartRevision || revision == listed.ValuesRevision) {
			named = append(named, version)
		}
	}
	for name, tag := range listed.Images {
		named = append(named, imageVersion(name, tag))
	}
	slices.Sort(named)
	return named
}

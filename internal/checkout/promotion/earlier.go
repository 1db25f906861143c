package promotion

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// leaving picks the clusters that go back: those with a rejected release, or else those that the newest one changed.
// A cluster that a bad release has not reached must stay where it is.
func (r *rollback) leaving(all []*release.Cluster) ([]*release.Cluster, error) {
	if r.to != "" || len(all) == 1 {
		return all, nil
	}
	isRejected := func(c *release.Cluster) bool { return r.isRejectedOn(c.Has, c.Name) }
	if rejected := release.Those(all, isRejected); len(rejected) > 0 {
		return rejected, nil
	}
	locked := r.lockedLeaving(release.Those(all, func(c *release.Cluster) bool { return !c.Follows }))
	following, err := r.followingLeaving(release.Those(all, func(c *release.Cluster) bool { return c.Follows }))
	switch {
	case err != nil || len(locked) == 0:
		return following, err
	case len(following) == 0 || r.lock.Precedes(following[0].Has, locked[0].Has):
		return locked, nil
	case following[0].Has != locked[0].Has || r.lock.Entries[locked[0].Name].Unchanged:
		return following, nil
	}
	before := r.lock.Find(r.lock.Entries[locked[0].Name].Previous)
	return append(locked, release.Those(following, func(c *release.Cluster) bool {
		return before == nil || !r.app.Alike(before, c.Has, c.Name)
	})...), nil
}

// newest keeps the clusters with the newest of some releases. One without any is oldest.
func (r *rollback) newest(clusters []*release.Cluster, of func(*release.Cluster) *release.Release) []*release.Cluster {
	var newest *release.Release
	for _, c := range clusters {
		if its := of(c); its != nil && (newest == nil || r.lock.Precedes(newest, its)) {
			newest = its
		}
	}
	return release.Those(clusters, func(c *release.Cluster) bool { return of(c) == newest })
}

func (r *rollback) lockedLeaving(clusters []*release.Cluster) []*release.Cluster {
	clusters = r.newest(clusters, func(c *release.Cluster) *release.Release { return c.Locked })
	if pinned := release.Those(clusters, func(c *release.Cluster) bool { return c.Has != c.Locked }); len(pinned) > 0 {
		return pinned
	}
	changed := release.Those(clusters, func(c *release.Cluster) bool { return !r.lock.Entries[c.Name].Unchanged })
	if len(changed) > 0 {
		return changed
	}
	return r.newest(clusters, func(c *release.Cluster) *release.Release {
		return r.lock.Find(r.lock.Entries[c.Name].Previous)
	})
}

// followingLeaving takes those that the last change reached, and those that had got the same versions before.
func (r *rollback) followingLeaving(clusters []*release.Cluster) ([]*release.Cluster, error) {
	if len(clusters) <= 1 {
		return clusters, nil
	} else if err := r.readLog(); err != nil {
		return nil, err
	}
	came := func(c *release.Cluster) *history.Entry { // nil if it is not committed
		if past := r.log.On(c.Name); len(past) > 0 && past[0].Reading.Equal(r.app.In(c.Has, c.Name).Content) {
			return past[0]
		}
		return nil
	}
	last := came(slices.MinFunc(clusters, func(a, b *release.Cluster) int { return compareNewestFirst(came(a), came(b)) }))
	reached := release.Those(clusters, func(c *release.Cluster) bool { return compareNewestFirst(came(c), last) == 0 })
	versions := r.app.In(reached[0].Has, reached[0].Name).Versions
	before, err := r.earlier(reached[0])
	if err != nil || before != nil && slices.Equal(r.app.In(before, reached[0].Name).Versions, versions) {
		return reached, err // only files changed, which other clusters need not read
	}
	return release.Those(clusters, func(c *release.Cluster) bool {
		return slices.Contains(reached, c) || slices.Equal(r.app.In(c.Has, c.Name).Versions, versions)
	}), nil
}

func compareNewestFirst(a, b *history.Entry) int {
	switch {
	case a == b:
		return 0
	case a == nil || b != nil && b.Precedes(a):
		return -1
	case b == nil || a.Precedes(b):
		return 1
	}
	return 0
}

// earlier is the release to go back to, or nil.
func (r *rollback) earlier(c *release.Cluster) (*release.Release, error) {
	if r.to != "" {
		return r.chosen(c)
	} else if !c.Follows && c.Has != c.Locked {
		return c.Locked, nil
	}
	suits := func(earlier *release.Release) bool {
		return earlier != nil && !r.app.Alike(earlier, c.Has, c.Name) && !r.isRejectedOn(earlier, c.Name)
	}
	if previous := r.lock.Find(r.lock.Entries[c.Name].Previous); suits(previous) {
		return previous, nil
	}
	passed := r.lastPassed(c, suits)
	// What a range or another repo's branch gave the cluster is in no commit.
	if passed != nil && slices.ContainsFunc(c.Has.Resolved, func(now release.Resolution) bool {
		return !repourl.Same(now.RepoURL, r.View.RepoURL) &&
			passed.Resolve(now.RepoURL, now.Chart, now.Revision) != now.To
	}) {
		return passed, nil
	}
	if err := r.readLog(); err != nil {
		return nil, err
	}
	for _, e := range r.standing(c) {
		if e.Ran && r.isPushed(e) && !e.Reading.Has(r.app.In(c.Has, c.Name).Fixed()) && suits(e.Whole()) {
			return e.Whole(), nil
		}
	}
	return passed, nil
}

// lastPassed is the newest release before the cluster's that its stage found healthy, or nil.
func (r *rollback) lastPassed(c *release.Cluster, suits func(*release.Release) bool) *release.Release {
	for _, earlier := range slices.Backward(r.lock.Releases) {
		if r.lock.Precedes(earlier, c.Has) && slices.Contains(earlier.Passed, r.Fleet.StageNameOf(c.Name)) && suits(earlier) {
			return earlier
		}
	}
	return nil
}

// standing lists a cluster's earlier releases, newest first, without those that were reverted: all between two that
// are the same. A return to a rejected release, or to one that never ran, reverts nothing.
func (r *rollback) standing(c *release.Cluster) (kept []*history.Entry) {
	revertTo := func(content release.Content) bool {
		i := slices.IndexFunc(kept, func(e *history.Entry) bool {
			return e.Ran && e.Reading.Equal(content) && !r.isRejectedOn(e.Whole(), c.Name)
		})
		if i >= 0 {
			kept = kept[:i+1]
		}
		return i >= 0
	}
	for _, e := range slices.Backward(r.log.On(c.Name)) {
		if !revertTo(e.Reading.Content) {
			kept = append(kept, e)
		}
	}
	revertTo(r.app.In(c.Has, c.Name).Content) // which need not be committed
	slices.Reverse(kept)
	return kept
}

// chosen is what the cluster ran at the commit that --to names.
func (r *rollback) chosen(c *release.Cluster) (*release.Release, error) {
	if err := r.readLog(); err != nil {
		return nil, err
	}
	git := r.app.Reader.Revisions
	then, err := r.log.At(r.app.Reader, r.query(r.group, 0), r.to)
	if err != nil && git.IsShallow() {
		return nil, edit.Refuse("cannot go back: %v", err).WithHint(unshallowHint)
	} else if err != nil {
		return nil, edit.Refuse("cannot go back: %v", err).WithHint("`argocd-fanout history %s` lists the commits", r.name())
	}
	if isOnBranch, _ := git.IsOnBranch(then.Commit); !isOnBranch { // in doubt it is not
		return nil, edit.Refuse("%s as it is pushed lacks %s, so that never ran", git.RootBranch(), r.to).
			WithHint("`argocd-fanout history %s` lists the commits", r.name()).Because(edit.Unmerged)
	}
	return then.ReleaseOn(c.Name), nil
}

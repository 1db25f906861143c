package promotion

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// give locks clusters at a release. Their hotfixes go, since the release has them or was named to replace them.
func (w *Way) give(a *edit.AppFile, r *release.Release, clusters []*release.Cluster) {
	for _, c := range clusters {
		w.lock.Entries[c.Name] = w.entryFor(r, c)
	}
	removePins(a, release.Names(release.Those(clusters, func(c *release.Cluster) bool { return c.Hotfix })))
}

// entryFor keeps as the previous release only one that a rollback may go to.
func (w *Way) entryFor(r *release.Release, c *release.Cluster) release.Entry {
	old, isPaused := w.lock.Entries[c.Name], w.first(c.Name).Paused
	entry := release.Entry{Release: r.ID, Previous: old.Previous, Paused: isPaused}
	neverRan := old.Paused && isPaused || c.Unstarted || c.Verdict.Planned && !c.Verdict.Deployed
	switch {
	case c.Has == nil:
	case w.app.Alike(r, c.Locked, c.Name):
		entry.Unchanged, entry.Restored, entry.Paused = true, old.Restored, old.Paused && isPaused
	case w.app.Alike(r, c.Has, c.Name): // it has the hotfix, which was then the last change
		entry.Previous = c.Locked.ID
	case !neverRan && c.Verdict.Kind != verdict.Fail && !w.isRejectedOn(c.Has, c.Name):
		entry.Previous = c.Has.ID
	}
	if previous := w.lock.Find(old.Previous); previous != nil && w.app.Alike(r, previous, c.Name) {
		entry.Previous = "" // a revert: what came before that is in git
	}
	return entry
}

// copyPins gives clusters the revisions and tags of another. groups say where to write them.
func (w *Way) copyPins(
	a *edit.AppFile, from *release.Cluster, to []*release.Cluster, groups []selection.Group, how pinning,
) error {
	moving := map[string]bool{}
	for _, c := range to {
		moving[c.Name] = true
	}
	for _, group := range groups {
		var moves []move
		g := a.Within(group)
		for _, p := range g.Clusters {
			c := w.clusters[p.Cluster.Name]
			if c == nil {
				continue
			}
			plan, refusal := w.planPins(from, c, how)
			switch {
			case refusal != nil && moving[c.Name]:
				return refusal
			case refusal == nil && (moving[c.Name] || c.Follows && !plan.changes()):
				moves = append(moves, move{plan, p, a.On(from.Name)})
			}
		}
		put(g, moves)
	}
	return nil
}

// promoteTo gives a stage's clusters a release: in the lock, or as pins where they follow.
func (w *Way) promoteTo(
	a *edit.AppFile, r *release.Release, from *release.Cluster, to []*release.Cluster, groups []selection.Group,
	takesPins func(*release.Cluster) bool, how pinning,
) error {
	w.give(a, r, slices.DeleteFunc(slices.Clone(to), takesPins))
	if pinned := release.Those(to, takesPins); len(pinned) > 0 {
		return w.copyPins(a, from, pinned, groups, how)
	}
	return nil
}

// finish saves the lock, if the app has one or needs one, and lets the clusters go whose files are mended.
func (w *Way) finish(a *edit.AppFile) error {
	return cmp.Or(w.save(a.Session), letGo(a), w.app.Reader.Revisions.Err())
}

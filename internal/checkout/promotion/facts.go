package promotion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// facts answers for the rules of core/release.
type facts struct{ *Way }

func (f facts) Rejection(r *release.Release) *release.Rejection { return f.app.Rejection(f.lock, r) }

func (f facts) Alike(a, b *release.Release, c *release.Cluster) bool {
	return f.app.Alike(a, b, c.Name)
}

func (f facts) Fit(r *release.Release, from, to *release.Cluster) (release.Fit, string) {
	if to.Follows {
		return f.fitOfPins(from, to)
	}
	switch refusal := f.unusable[r.ID]; {
	case refusal != nil:
		return release.Refused, refusal.Message + "; " + refusal.Hint
	case to.Hotfix && !f.app.HasPinsOf(r, to.Name):
		return release.Hotfixed, f.passedOver(r, to)
	case to.Locked == nil && f.app.Lacks(r, to.Name):
		return release.Unfit, fmt.Sprintf("%s has files or settings of its own that %s lacks, and waits for a newer release",
			to.Name, r)
	case to.Has != nil && f.app.Alike(r, to.Has, to.Name):
		return release.ChangesNothing, ""
	}
	return release.Changes, ""
}

func (w *Way) passedOver(r *release.Release, c *release.Cluster) string {
	return fmt.Sprintf("%s keeps its hotfix, %s, which %s lacks; to replace it, name the release: "+
		"`argocd-fanout promote %s --to %[1]s --release %[5]s`", c.Name, c.Has, r, w.App().Name, r.ID)
}

// fitOfPins is for a cluster that follows, and so takes only the revisions and tags of another.
func (w *Way) fitOfPins(from, to *release.Cluster) (release.Fit, string) {
	plan, refusal := w.planPins(from, to, pinning{})
	switch {
	case refusal != nil:
		return release.Refused, refusal.Message + "; " + refusal.Hint
	case !plan.changes() && to.Restored && w.Facts.Rejection(to.Today) != nil:
		return release.Refused, w.Facts.Rejection(to.Today).Explain(to.Today)
	case !plan.changes():
		return release.HasIt, ""
	case !to.Restored && w.isAhead(to, from):
		return release.Hotfixed, w.passedOver(from.Has, to)
	}
	if refusal := plan.checkSameChart(); refusal != nil {
		return release.Refused, refusal.Message + "; " + refusal.Hint
	}
	return release.Changes, ""
}

// isAhead reports whether a cluster that follows has a hotfix: a tag or a version that it got after its source got
// its own, and that the source never had.
func (w *Way) isAhead(c, source *release.Cluster) bool {
	key := [2]string{c.Name, source.Name}
	if ahead, known := w.ahead[key]; known || c.Has == nil || source.Has == nil {
		return ahead
	}
	const releasesBack = 20
	log, err := w.history(key[:], releasesBack)
	if err != nil { // outside git, nothing has an order
		return false
	}
	ours, theirs := w.app.In(c.Has, c.Name).Versions, w.app.In(source.Has, source.Name).Versions
	got, sourceGot := cameWith(log.On(c.Name), ours), cameWith(log.On(source.Name), theirs)
	isNew := func(version string) bool {
		name, _, _ := strings.Cut(version, "=")
		isOther := func(other string) bool { return other != version && strings.HasPrefix(other, name+"=") }
		had := func(e *history.Entry) bool { return slices.Contains(e.Reading.Versions, version) }
		return slices.ContainsFunc(theirs, isOther) && !slices.ContainsFunc(log.On(source.Name), had)
	}
	w.ahead[key] = sourceGot != nil && (got == nil || sourceGot.Precedes(got)) && slices.ContainsFunc(ours, isNew)
	return w.ahead[key]
}

// cameWith is the entry with which a cluster got the versions that it has, or nil if they are not committed.
func cameWith(entries []*history.Entry, versions []string) (first *history.Entry) {
	for _, e := range entries {
		if !slices.Equal(e.Reading.Versions, versions) {
			break
		}
		first = e
	}
	return first
}

func (w *Way) query(clusters []string, limit int) history.Query {
	return history.Query{File: w.App().File, Fleet: w.app.Fleet, Clusters: clusters, JoinsItems: true, Limit: limit}
}

func (w *Way) history(clusters []string, limit int) (*history.Log, error) {
	return history.Read(w.app.Reader, w.query(clusters, limit))
}

// Dependency holds a release until each app that it depends on is healthy there, and has all that came with it or before.
func (f facts) Dependency(r *release.Release, c *release.Cluster) string {
	for _, name := range f.first(c.Name).DependsOn {
		wait := fmt.Sprintf("waits for %s on %s", name, c.Name)
		for _, file := range f.planner.byName[name] {
			if why := f.planner.stillToCome(file, c.Name, r.Commit); why != "" {
				return wait + ": " + why
			}
		}
		if f.evidence.Healthy != nil && !f.evidence.Healthy(name, c.Name) {
			return wait
		}
	}
	return ""
}

// stillToCome names a release that an app had by some commit, and that a cluster has yet to get.
func (pl *Planner) stillToCome(file, cluster, commit string) string {
	w, known := pl.dependencies[file]
	if !known {
		var err error
		if w, err = pl.Way(file, Evidence{}); err != nil {
			return "its releases cannot be read: " + err.Error()
		}
		pl.dependencies[file] = w
	}
	c := w.clusters[cluster]
	if c == nil || c.Follows && !c.Restored || commit == "" {
		return ""
	} else if c.Has == nil {
		return "it has no release there yet"
	}
	then := w.app.At(commit)
	if then == nil || pl.reader.Revisions.Precedes(commit, c.Has.Commit) {
		return ""
	}
	origin := c
	if !c.Follows {
		origin = w.Stages[0].Clusters[0]
	}
	due := then.DraftFor(origin.Name, pl.reader.Locally).Release
	content := then.In(due, cluster).Fixed()
	if w.app.In(c.Has, cluster).Has(content) || w.app.In(c.Locked, cluster).Has(content) {
		return ""
	} else if then.Rejection(w.lock, due) != nil {
		return "its release of that commit is rejected"
	}
	return "its release of that commit comes first"
}

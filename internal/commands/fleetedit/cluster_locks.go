package fleetedit

import (
	"bytes"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// changeLocks calls change with a copy of each app's lock, and with the app's placements.
func changeLocks(s *edit.Session, change func(*release.Lock, []*expand.Placement)) error {
	placements := map[string][]*expand.Placement{}
	for _, p := range s.Before.Placements {
		placements[p.File] = append(placements[p.File], p)
	}
	for _, app := range s.Before.Apps {
		file := expand.LockFile(app)
		old := expand.ReadLock(s.Tree, file, new(diag.List)) // a lock with errors has stopped the edit
		if old == nil {
			continue
		}
		lock := old.Clone()
		if change(lock, placements[app.File]); bytes.Equal(lock.Encode(), old.Encode()) {
			continue
		}
		lock.DropUnused()
		err := s.WriteFile(file, lock.Encode())
		if lock.IsEmpty() {
			err = s.RemoveFile(file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noteBorrowed gives an entry to each cluster that has none and runs the release of a neighbour.
func noteBorrowed(lock *release.Lock, fleet *config.Fleet, placements []*expand.Placement) {
	for _, p := range placements {
		if _, has := lock.Entries[p.Cluster]; !has && p.Locked != nil {
			lock.Entries[p.Cluster] = release.Entry{Stage: fleet.StageNameOf(p.Cluster), Release: p.Locked.ID,
				Restored: p.Restored}
		}
	}
}

// cleanLocks keeps every other cluster at its release, also one that had it from a cluster that goes. The last clusters
// of an app in a stage stay in its lock, so that their successor can take its release from them.
func (r removal) cleanLocks() error {
	return changeLocks(r.Session, func(lock *release.Lock, placements []*expand.Placement) {
		if slices.ContainsFunc(r.clusters, func(c *config.Cluster) bool { return lock.Entries[c.Name].Release != "" }) {
			noteBorrowed(lock, r.fleet, placements)
		}
		staysIn := map[string]bool{}
		for name := range lock.Entries {
			if cluster := r.fleet.Cluster(name); cluster != nil && !slices.Contains(r.clusters, cluster) {
				staysIn[r.fleet.StageNameOf(name)] = true
			}
		}
		for _, cluster := range r.clusters {
			entry, isLocked := lock.Entries[cluster.Name]
			if lock.Forget(cluster.Name); isLocked && !staysIn[r.fleet.StageNameOf(cluster.Name)] {
				lock.Entries[cluster.Name] = entry
			}
		}
	})
}

func (l likeness) copyReleases() error {
	fleet, model := l.ExpandOnly(l.With(l.ChangedFiles()), []string{}).Fleet, l.model.Name
	if fleet.StageOf(l.name) != fleet.StageOf(model) {
		if len(lockedOn(l.Before, model)) > 0 {
			l.notCopied("the releases, since %s is not in the stage of %s", l.name, model)
		}
		return nil
	}
	return changeLocks(l.Session, func(lock *release.Lock, placements []*expand.Placement) {
		noteBorrowed(lock, fleet, edit.Only(placements, func(p *expand.Placement) bool { return p.Cluster == model }))
		own, hasOwn := lock.Entries[l.name]
		switch models, isLocked := lock.Entries[model]; {
		case hasOwn && isLocked && own.Release != models.Release:
			l.notCopied("the release %s, since %s has its own", lock.Find(models.Release), l.name)
		case isLocked || lock.IsWithout(model):
			lock.Copy(model, l.name)
		}
	})
}

// lockedOn names the apps that are locked on a cluster.
func lockedOn(result *expand.Result, cluster string) (apps []string) {
	for _, p := range result.Placements {
		if p.Cluster == cluster && p.Locked != nil {
			apps = append(apps, p.App)
		}
	}
	return slices.Compact(apps)
}

package promotion

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// ledger is an app's lock while it is being changed.
type ledger struct {
	app  *releases.App
	lock *release.Lock
	// running has each cluster's Applications as they were before.
	running map[string][]*expand.Placement
}

// openLedger gives the new clusters entries of their own. Else they would move with others, and pass no gate.
func openLedger(app *releases.App) *ledger {
	l := &ledger{app: app, lock: app.Lock.Clone(), running: map[string][]*expand.Placement{}}
	clear(l.lock.Entries)
	for _, cluster := range app.Clusters {
		l.running[cluster] = app.Running(cluster)
		if p := l.first(cluster); p.Locked != nil {
			l.lock.Entries[cluster] = p.Entry
		}
	}
	return l
}

// first is the Application that stands for a cluster. It is no item that is held for being new, if there is another.
func (l *ledger) first(cluster string) *expand.Placement {
	all := l.running[cluster]
	if len(all) == 0 {
		return &expand.Placement{Cluster: cluster} // too large to be made, which the edit's check reports
	}
	return all[max(0, slices.IndexFunc(all, func(p *expand.Placement) bool { return p.Locked != nil }))]
}

func (l *ledger) isRejectedOn(r *release.Release, cluster string) bool {
	return slices.ContainsFunc(l.app.Rejections(l.lock), func(rejection release.Rejection) bool {
		return rejection.BarsOn(r.ID, cluster, l.app.In(r, cluster).Content)
	})
}

// save writes the lock, with nothing in it of clusters that no longer run the app.
func (l *ledger) save(s *edit.Session) error {
	fleet, lock := l.app.Fleet, l.lock
	type kind struct {
		stage   string
		follows bool
	}
	hasEntries := map[kind]bool{}
	for cluster, entry := range lock.Entries {
		entry.Stage = fleet.StageNameOf(cluster)
		lock.Entries[cluster], hasEntries[kind{stage: entry.Stage}] = entry, true
		hasEntries[kind{entry.Stage, true}] = hasEntries[kind{entry.Stage, true}] || entry.Restored
	}
	lock.Without = slices.DeleteFunc(slices.Clone(l.app.Clusters), func(cluster string) bool {
		_, hasEntry := lock.Entries[cluster]
		p := l.first(cluster)
		return hasEntry || p.Follows && p.IsNew() || !hasEntries[kind{fleet.StageNameOf(cluster), p.Follows}]
	})
	lock.Started = slices.DeleteFunc(lock.Started, func(cluster string) bool { return l.running[cluster] == nil })
	if lock.DropUnused(); lock.IsEmpty() {
		return s.RemoveFile(expand.LockFile(l.app.App))
	}
	return s.WriteFile(expand.LockFile(l.app.App), lock.Encode())
}

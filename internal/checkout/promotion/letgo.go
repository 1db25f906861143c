package promotion

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

func readerOf(s *edit.Session) *releases.Reader {
	if s.Repo.Releases == nil {
		s.Repo.Releases = releases.OutsideGit(s.Repo.FS, s.View)
	}
	return s.Repo.Releases
}

// afterRollbacks is the app as the edit has left it so far, or nil if nothing of it was ever rolled back.
func afterRollbacks(a *edit.AppFile) (*releases.App, error) {
	contents := map[string][]byte{}
	for _, name := range [...]string{expand.LockFile(a.App), a.App.File} {
		content, err := a.ReadFile(name)
		if err != nil {
			return nil, err
		}
		target, _ := a.Tree.Target(name) // it has just been read
		if content != nil {
			contents[target] = content
		}
		if len(a.App.Rejected) == 0 && name != a.App.File && !release.MayReject(content) {
			return nil, nil
		}
	}
	files, err := readerOf(a.Session).WorkingTree()
	if err != nil {
		return nil, err
	}
	return readerOf(a.Session).App(treefs.Overlay(files, contents), a.Fleet, a.App.File), nil
}

// letGo has the clusters follow today's files again that a rollback holds, if those are no longer rejected.
func letGo(a *edit.AppFile) error {
	app, err := afterRollbacks(a)
	if app == nil {
		return err
	}
	l := openLedger(app)
	var free []string
	for _, cluster := range app.Clusters {
		if p := l.first(cluster); !p.Follows || !p.Restored {
			continue
		}
		today := app.DraftFor(cluster, app.Reader.LookUp)
		if today.Unresolved != nil {
			a.Note("%s stays rolled back on %s: %v", a.App.Name, cluster, today.Unresolved)
		} else if app.Rejection(l.lock, today.Release) == nil {
			free = append(free, cluster)
			delete(l.lock.Entries, cluster)
		}
	}
	if len(free) == 0 {
		return nil
	}
	a.Note("%s follows its files again on %s", a.App.Name, strings.Join(free, ", "))
	return l.save(a.Session)
}

// rejectedBy explains each rejection that bars what pins would give some clusters.
func rejectedBy(a *edit.AppFile, clusters []string) (reasons []string, _ error) {
	app, err := afterRollbacks(a)
	if app == nil {
		return nil, err
	}
	l := openLedger(app)
	for _, cluster := range clusters {
		p := l.first(cluster)
		var r *release.Release
		if p.Locked != nil && !p.Follows {
			r = app.WithPinsOf(p.Locked, cluster)
		} else if p.Enabled {
			r = app.DraftFor(cluster, app.Reader.Locally).Release
		}
		for _, rejection := range app.Rejections(l.lock) {
			if r == nil || !rejection.BarsOn(r.ID, cluster, app.In(r, cluster).Content) {
				continue
			}
			if reason := rejection.Explain(r); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	return reasons, nil
}

// afterSet lets go what the new pins have mended, and says where they do not do what one might expect.
func afterSet(g edit.AppOnGroup, unpins bool) error {
	reasons, err := rejectedBy(g.AppFile, edit.ClusterNames(g.Clusters))
	for _, reason := range reasons {
		g.Note("WARNING: %s", reason)
	}
	locked := g.Those(func(p edit.AppOnCluster) bool {
		before := p.Applications(g.Before)
		return len(before) > 0 && before[0].Locked != nil && !before[0].Follows
	})
	switch hasPins := func(p edit.AppOnCluster) bool { return p.Layers().Pins() != nil }; {
	case len(locked.Clusters) == 0:
	case slices.ContainsFunc(locked.Clusters, hasPins):
		g.Note("on %s this is a hotfix: it applies at once, and promotion passes there only with a release that has it too",
			edit.NamesOf(locked.Those(hasPins).Clusters))
	case unpins && slices.ContainsFunc(locked.Clusters, func(p edit.AppOnCluster) bool {
		return p.Applications(g.Before)[0].Hotfix
	}):
		markFormat(g.AppFile)
	}
	return cmp.Or(err, letGo(g.AppFile))
}

package promotion

import (
	"errors"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Lock locks the later stages at what the files give them now, so that no workload changes. Their pins and the app
// file's rejections move into the lock. Without clusters it takes all.
type Lock struct{ edit.Target }

var follow = edit.Setting{Key: "follow"}

// Apply leaves a cluster that is locked already as it is.
func (e Lock) Apply(s *edit.Session) error {
	return s.EachApp(e.Subject, func(a *edit.AppFile) error {
		if s.Before.Failed() {
			return s.BrokenBefore()
		}
		groups, err := s.Where(e.Clusters, e.Selector)
		if err != nil {
			return err
		}
		files, err := readerOf(s).WorkingTree()
		if err != nil {
			return err
		}
		app := readerOf(s).App(files, a.Fleet, a.App.File)
		if app == nil {
			return edit.Refuse("%s cannot be read as it would be committed", a.App.File)
		}
		return locking{a, openLedger(app)}.lockAll(groups)
	})
}

type locking struct {
	*edit.AppFile
	*ledger
}

func (l locking) lockAll(groups []selection.Group) error {
	clusters := edit.Only(l.app.Clusters, func(name string) bool {
		return groups == nil || slices.ContainsFunc(groups, func(g selection.Group) bool { return g.Has(name) })
	})
	slices.SortStableFunc(clusters, func(a, b string) int { return l.Fleet.StageOf(b) - l.Fleet.StageOf(a) })
	var unpinned, following []string
	comesFirst := l.comesFirst()
	for _, name := range clusters {
		p := l.first(name)
		if p.IsNew() && groups == nil {
			l.Note("%s is new on %s, and is left to its first promotion", l.App.Name, name)
			continue
		} else if p.Unstarted {
			l.lock.Start(name)
		}
		if p.Follows || p.Locked != nil {
			continue
		} else if l.isOnOtherBranch(name) {
			following = append(following, name)
		} else if err := l.lockOne(name); err != nil {
			return err
		} else if !comesFirst(name) { // there the pins make the next release
			unpinned = append(unpinned, name)
		}
	}
	l.letFollow(following)
	removePins(l.AppFile, unpinned)
	if err := l.moveRejections(); err != nil {
		return err
	}
	return l.save(l.Session)
}

func (l locking) isOnOtherBranch(cluster string) bool {
	reader := l.app.Reader
	return slices.ContainsFunc(l.running[cluster], func(p *expand.Placement) bool {
		return slices.ContainsFunc(p.Detail.Application.Spec().UnwrappedSources(), func(source *argo.Source) bool {
			return reader.Revisions.IsConfigRepo(source) && reader.Moves(source)
		})
	})
}

// lockOne dates the release by its files and not by its pins, so that the first stage's is never the older one.
func (l locking) lockOne(cluster string) error {
	draft := l.app.DraftFor(cluster, l.app.Reader.LookUp)
	if draft.Commit == "" {
		if err := l.app.FindCommit(draft, cluster, true); errors.Is(err, releases.ErrUnpushed) {
			return refuseUnpushed(l.app)
		} else if err != nil {
			return err
		}
	}
	if draft.Unresolved != nil {
		l.Note("%s: %v; so that goes on moving until the next promotion", l.App.Name, draft.Unresolved)
	}
	l.lock.Adopted = true
	l.lock.Entries[cluster] = release.Entry{Release: l.add(draft.Release).ID, Paused: l.first(cluster).Paused}
	return nil
}

func (l locking) letFollow(clusters []string) {
	if len(clusters) == 0 {
		return
	}
	g := edit.AppOnGroup{AppFile: l.AppFile}
	for _, name := range clusters {
		g.Clusters = append(g.Clusters, l.On(name))
		l.first(name).Follows = true
	}
	g.Write(follow, jsonedit.Bool(true))
	l.Note(`%s reads another branch on %s, so it goes on following there, by "follow"`, l.App.Name,
		strings.Join(clusters, ", "))
}

func (l locking) moveRejections() error {
	if len(l.App.Rejected) == 0 {
		return nil
	} else if l.app.Reader.Revisions.IsShallow() {
		return edit.Refuse(`the entries of "rejected" in %s may name commits`, l.App.File).WithHint(unshallowHint)
	}
	l.lock.Rejected = l.app.Rejections(l.lock)
	l.Document.Delete(jsonedit.Key("rejected"))
	markFormat(l.AppFile)
	return nil
}

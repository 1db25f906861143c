package promotion

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// whereRejected reads like "api/.argocd.json:15:5: slow start".
func whereRejected(rejection *config.Rejection) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", rejection.At, rejection.Reason), ": ")
}

// entryOf is an Application of the app with some release.
func historyEntry(a *edit.AppFile, p *expand.Placement, release config.Release) *history.Entry {
	return &history.Entry{Release: release, Placement: p, App: history.ValuesFilesOf(a.AllApplications(a.Before))}
}

func (r *promotion) checkNotRejected(m move) error {
	if len(r.App.Rejected) == 0 {
		return nil
	}
	git := r.Repo.History
	for i, wanted := range m.wanted {
		now, next := historyEntry(r.AppFile, m.current[i], m.current[i].Release()), historyEntry(r.AppFile, m.current[i], wanted)
		if rejection := git.Relapse(r.App.Rejected, now, next); rejection != nil {
			return edit.Refuse("%s would get back files on %s that were rolled back, in a release that is rejected at %s",
				r.App.Name, m.Cluster.Name, whereRejected(rejection)).
				WithHint("mend or revert them and push, leave them out with --only images, or pass --force").
				Because(edit.Rejected)
		}
		candidates := []*history.Entry{next}
		if len(r.request.Only) == 0 {
			candidates = append(candidates, historyEntry(r.AppFile, m.origin[i], m.origin[i].Release()))
		}
		for _, candidate := range candidates {
			if rejection := git.Rejection(r.App.Rejected, candidate); rejection != nil {
				return edit.Refuse("%s: %s was rolled back, and is rejected at %s",
					r.App.Name, candidate.Describe(r.View.Revision), whereRejected(rejection)).
					WithHint("make a new release, or pass --force").Because(edit.Rejected)
			}
		}
	}
	return nil
}

// warnOfRejected is for an edit that may bring back what a rollback left, since it is told exactly what to write.
func warnOfRejected(g edit.AppOnGroup) {
	if len(g.App.Rejected) == 0 {
		return
	}
	git, rejected := g.Repo.History, g.App.Rejected
	for _, p := range g.Clusters {
		p.Expect(func(after *expand.Placement) error {
			for _, before := range p.Applications(g.Before) {
				if before.Item != after.Item || before.Release().Equal(after.Release()) {
					continue
				}
				now, next := historyEntry(g.AppFile, before, before.Release()), historyEntry(g.AppFile, after, after.Release())
				rejection := cmp.Or(git.Rejection(rejected, next), git.Relapse(rejected, now, next))
				if rejection != nil {
					g.Note("WARNING: this gives %s what was rolled back, and is rejected at %s", g.App.Name,
						whereRejected(rejection))
				}
			}
			return nil
		})
	}
}

package edit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/commands/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// whereRejected reads like "api/.argocd.json:15:5: slow start".
func whereRejected(rejection *config.Rejection) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", rejection.At, rejection.Reason), ": ")
}

// entryOf is an Application of the app with some release.
func (a *appEdit) entryOf(p *expand.Placement, release config.Release) *history.Entry {
	return &history.Entry{Release: release, Placement: p, App: history.ValuesFilesOf(a.allApplications(a.before))}
}

func (r *promotion) checkNotRejected(m move) error {
	if len(r.app.Rejected) == 0 {
		return nil
	}
	git := r.repo.History
	for i, wanted := range m.wanted {
		now, next := r.entryOf(m.current[i], m.current[i].Release()), r.entryOf(m.current[i], wanted)
		if rejection := git.Relapse(r.app.Rejected, now, next); rejection != nil {
			return refuse("%s would get back files on %s that were rolled back, in a release that is rejected at %s",
				r.app.Name, m.cluster.Name, whereRejected(rejection)).
				hint("mend or revert them and push, leave them out with --only images, or pass --force").
				because(Rejected)
		}
		candidates := []*history.Entry{next}
		if len(r.request.Only) == 0 {
			candidates = append(candidates, r.entryOf(m.origin[i], m.origin[i].Release()))
		}
		for _, candidate := range candidates {
			if rejection := git.Rejection(r.app.Rejected, candidate); rejection != nil {
				return refuse("%s: %s was rolled back, and is rejected at %s",
					r.app.Name, candidate.Describe(r.view.Revision), whereRejected(rejection)).
					hint("make a new release, or pass --force").because(Rejected)
			}
		}
	}
	return nil
}

// warnOfRejected is for an edit that may bring back what a rollback left, since it is told exactly what to write.
func (g scope) warnOfRejected() {
	if len(g.app.Rejected) == 0 {
		return
	}
	git, rejected := g.repo.History, g.app.Rejected
	for _, p := range g.places {
		p.expect(func(after *expand.Placement) error {
			for _, before := range p.applications(g.before) {
				if before.Item != after.Item || before.Release().Equal(after.Release()) {
					continue
				}
				now, next := g.entryOf(before, before.Release()), g.entryOf(after, after.Release())
				rejection := cmp.Or(git.Rejection(rejected, next), git.Relapse(rejected, now, next))
				if rejection != nil {
					g.note("WARNING: this gives %s what was rolled back, and is rejected at %s", g.app.Name,
						whereRejected(rejection))
				}
			}
			return nil
		})
	}
}

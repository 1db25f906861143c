// Package promotion decides which release a cluster gets: set, promote and rollback.
package promotion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Promote copies an app's release from one cluster to others.
// Subject.Force also sets aside the order of the stages, a paused source and a rejection, but no freeze.
type Promote struct {
	edit.Subject
	// From and To name clusters, stages or globs. What is left out follows from the fleet's stages.
	From string
	To   []string
	// Selector narrows the clusters to move.
	Selector string
	// One moves only the first cluster that differs.
	One bool
	// Limit, if set, gives the most clusters to move in a stage where so many run the app, or 0 for all.
	Limit func(stage string, size int) int
	// Skip are clusters that count as not running the app.
	Skip []string
	// Only holds OnlyChart, OnlyValues and OnlyImages, or is empty for all.
	Only []string
	// Pin gives a cluster that follows another branch the source's commit, and Follow the source's branch.
	Pin, Follow bool
	// Tidy folds the pins into the base layer. Given alone, it promotes nothing.
	Tidy bool
}

func (e Promote) Apply(s *edit.Session) error {
	return s.EachApp(e.Subject, func(a *edit.AppFile) error {
		if s.Before.Failed() {
			return s.BrokenBefore()
		}
		r := newPromotion(a, e)
		switch {
		case len(r.places) == 0 && a.ByGlob:
			return nil
		case len(r.places) == 0:
			return edit.Refuse("%s runs on no cluster", a.App.Name).WithHint("enable it on one first")
		case e.Tidy && e.From == "" && len(e.To) == 0 && e.Selector == "" && !e.isLimited():
			return tidy(a, !a.ByGlob)
		}
		if err := r.promote(); err != nil || s.Repo.History.Err() != nil || !e.Tidy {
			return cmp.Or(s.Repo.History.Err(), err)
		}
		return tidy(a, false)
	})
}

func (e Promote) isLimited() bool { return e.One || e.Limit != nil }

func (r *promotion) limit(targets []edit.AppOnCluster) int {
	switch i := r.furthestStage(targets); {
	case r.request.One:
		return 1
	case r.request.Limit != nil && i >= 0:
		return r.request.Limit(r.stages[i].Group.Typed, len(r.stages[i].Clusters))
	}
	return 0
}

func (r *promotion) promote() error {
	route, err := r.route()
	if refusal, is := errors.AsType[*edit.Refusal](err); is && refusal.Cause == edit.NoRoute && r.ByGlob {
		r.Note("passed over: %s", refusal.Message)
		return nil
	} else if err != nil {
		return err
	}
	from := route.sources[0]
	targets := r.behind(from, route.targets)
	if len(targets) == 0 {
		r.noteAlreadyThere(from)
		return nil
	}
	if !r.request.Force {
		if err := cmp.Or(r.checkOrder(from, targets), r.checkRan(route.sources)); err != nil {
			return err
		}
		if repeats, err := r.repeatsUncommitted(from); repeats || err != nil {
			return err
		}
	}
	var remaining []edit.AppOnCluster
	if limit := r.limit(targets); limit > 0 && len(targets) > limit {
		targets, remaining = targets[:limit], targets[limit:]
		r.Note("still to go: %s", edit.NamesOf(remaining))
	}
	for _, to := range targets {
		if err := r.checkMove(from, to); err != nil {
			return err
		}
	}
	r.recordStep(from, targets, remaining)
	for _, g := range route.scopes {
		var moves []move
		for _, to := range g.Clusters {
			if !has(remaining, to) {
				m, _ := r.plan(from, to) // checked above, unless it has nothing to move
				moves = append(moves, m)
			}
		}
		put(g, moves)
	}
	return nil
}

func has(places []edit.AppOnCluster, p edit.AppOnCluster) bool {
	return slices.ContainsFunc(places, func(other edit.AppOnCluster) bool { return other.Cluster.Name == p.Cluster.Name })
}

func (r *promotion) recordStep(from edit.AppOnCluster, targets, remaining []edit.AppOnCluster) {
	step := edit.Step{App: r.App.Name, File: r.App.File, From: from.Cluster.Name, To: edit.ClusterNames(targets),
		Remaining: edit.ClusterNames(remaining), Release: from.Applications(r.Before)[0].Release()}
	var earlier []edit.AppOnCluster
	if furthest := r.furthestStage(targets); furthest >= 0 {
		step.Stage = r.stages[furthest].Group.Typed
		step.Reached = edit.ClusterNames(r.stages[furthest].Those(func(p edit.AppOnCluster) bool { return !r.lacks(from, p) }).Clusters)
		for _, stage := range r.stages[:furthest] {
			earlier = append(earlier, stage.Those(func(p edit.AppOnCluster) bool { return !has(targets, p) }).Clusters...)
		}
	}
	if !has(earlier, from) {
		earlier = append(earlier, from)
	}
	step.Earlier = edit.ClusterNames(earlier)
	r.Steps = append(r.Steps, step)
}

func (r *promotion) noteAlreadyThere(from edit.AppOnCluster) {
	who, app := "those clusters already have", ""
	if len(r.behind(from, r.places)) == 0 {
		who = "every cluster has"
	}
	if r.ByGlob {
		app = " for " + r.App.Name
	}
	r.Note("nothing to promote%s: %s %s", app, who, describe(r.Session, from.Applications(r.Before)))
}

// plan works out what one place gets from another.
func (r *promotion) plan(from, to edit.AppOnCluster) (move, error) {
	m := move{AppOnCluster: to, current: to.Applications(r.Before), origin: from.Applications(r.Before)}
	m.spelt = func(s edit.Setting) string { return s.In(from.Layers().Merged(nil, nil)).Str() }
	for i, p := range m.current {
		release, err := r.promoted(m.origin[i], p)
		if err != nil {
			return m, err
		}
		m.wanted = append(m.wanted, release)
	}
	return m, nil
}

func (r *promotion) lacks(from, to edit.AppOnCluster) bool {
	m, err := r.plan(from, to)
	return err != nil || m.changes()
}

// behind keeps the places that lack the release of from.
func (r *promotion) behind(from edit.AppOnCluster, places []edit.AppOnCluster) []edit.AppOnCluster {
	return edit.Only(places, func(p edit.AppOnCluster) bool { return r.lacks(from, p) })
}

// checkRan refuses a source that Argo CD does not sync, since its release may never have run.
func (r *promotion) checkRan(sources []edit.AppOnCluster) error {
	for _, from := range sources {
		for _, p := range from.Applications(r.Before) {
			if !p.Paused {
				continue
			}
			state, undo := "paused", "resume"
			if p.Frozen != "" {
				state, undo = fmt.Sprintf("frozen (%s)", p.Frozen), "unfreeze"
			}
			return edit.Refuse("%s is %s on %s, so %s may never have run there",
				p.App, state, p.Cluster, describe(r.Session, from.Applications(r.Before))).
				WithHint("%s it first, name another cluster with --from, or pass --force", undo).Because(edit.PausedSource)
		}
	}
	return nil
}

func (r *promotion) checkMove(from, to edit.AppOnCluster) error {
	m, err := r.plan(from, to)
	switch current, origin := m.current[0], m.origin[0]; {
	case current.Frozen != "":
		return to.RefuseFrozen(current)
	case err != nil: // no way on that it names would get past an override
		return cmp.Or(to.CheckNotOverridden(edit.ChartRevision, current, origin.ChartRevision),
			to.CheckNotOverridden(edit.ValuesRevision, current, edit.ValuesRevision.ActsAs(origin)), err)
	case r.request.Force:
		return nil
	}
	return cmp.Or(r.checkNotRejected(m), m.checkSameChart(from.Cluster.Name), r.checkNotLower(from, m))
}

// checkNotLower keeps a hotfix in a later stage from being undone unawares.
func (r *promotion) checkNotLower(from edit.AppOnCluster, m move) error {
	for i, current := range m.current {
		theirs, ours := m.origin[i].Detail.Source.RepoURL().Str(), current.Detail.Source.RepoURL().Str()
		if !repourl.Same(theirs, ours) && m.needs(edit.ChartRevision) {
			r.Note("%s reads %s and %s reads %s, so check that both have this revision",
				from.Cluster.Name, theirs, m.Cluster.Name, ours)
		}
		if wanted := m.wanted[i].ChartRevision; m.needs(edit.ChartRevision) && !current.Detail.Source.IsGit() &&
			versions.IsRange(wanted) {
			r.Note("%s is a range, so %s will take new versions of %s by itself", wanted, m.Cluster.Name, r.App.Name)
		}
		if r.request.From != "" && len(r.request.To) > 0 {
			continue
		}
		for _, s := range edit.PartsOf(current.Release()) {
			if old, wanted := s.Of(current.Release()), s.Of(m.wanted[i]); s != edit.ValuesRevision && versions.IsLower(wanted, old) {
				return edit.Refuse("this would take %s on %s back from %s to %s", r.App.Name, m.Cluster.Name, old, wanted).
					WithHint("if that is meant, pass --from %s --to %s, or --force", from.Cluster.Name, m.Cluster.Name)
			}
		}
	}
	return nil
}

// repeatsUncommitted keeps a command that means "the next step" from taking another before the last one is committed.
// What was never committed never ran, so going on would skip a stage.
func (r *promotion) repeatsUncommitted(from edit.AppOnCluster) (bool, error) {
	if meansNext := r.request.isLimited() || r.request.From == "" && len(r.request.To) == 0; !meansNext {
		return false, nil
	}
	files, err := r.Repo.History.Committed()
	if err != nil {
		return false, fmt.Errorf("cannot compare with the last commit (--force goes without): %w", err)
	} else if files == nil {
		return false, nil
	}
	committed := r.ExpandOnly(files, []string{r.App.File})
	sameRelease := func(a, b *expand.Placement) bool { return a.Release().Equal(b.Release()) }
	for _, p := range r.places {
		now, then := p.Applications(r.Before), p.Applications(committed)
		if !r.isOrigin(p, from) && len(then) > 0 && !slices.EqualFunc(now, then, sameRelease) && !r.lacks(from, p) {
			r.Note("%s got %s in a change that is not committed; commit that before the next step, or pass --force",
				p.Cluster.Name, describe(r.Session, now))
			return true, nil
		}
	}
	return false, nil
}

// isOrigin reports whether a place gets its releases from elsewhere than this command.
func (r *promotion) isOrigin(p, from edit.AppOnCluster) bool {
	stage := r.stageOf(p)
	if r.request.From == "" {
		return stage == 0
	}
	return p.Cluster.Name == from.Cluster.Name ||
		stage >= 0 && stage <= r.stageOf(from) && !slices.Contains(r.request.To, p.Cluster.Name)
}

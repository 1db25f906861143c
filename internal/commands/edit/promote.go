package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Promote copies an app's release from one cluster to others.
// Subject.Force also sets aside the order of the stages, a paused source and a rejection, but no freeze.
type Promote struct {
	Subject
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

// Step is what a promotion does for one app.
type Step struct {
	App, File string
	// Stage is the furthest that it moves a cluster of, or "".
	Stage string
	// From is the cluster that it copies from. Earlier has that and the app's clusters in every stage before Stage.
	From    string
	Earlier []string
	// To are the clusters that it moves, and Remaining those that a limit leaves for later.
	To, Remaining []string
	// Reached are the clusters of Stage that have the release already.
	Reached []string
	// Release is as From has it, for the first item of "each".
	Release config.Release
}

func (e Promote) apply(s *session) error {
	return s.eachApp(e.Subject, func(a *appEdit) error {
		if s.before.Failed() {
			return s.brokenBefore()
		}
		r := newPromotion(a, e)
		switch {
		case len(r.places) == 0 && a.byGlob:
			return nil
		case len(r.places) == 0:
			return refuse("%s runs on no cluster", a.app.Name).hint("enable it on one first")
		case e.Tidy && e.From == "" && len(e.To) == 0 && e.Selector == "" && !e.isLimited():
			return a.tidy(!a.byGlob)
		}
		if err := r.promote(); err != nil || s.repo.History.Err() != nil || !e.Tidy {
			return cmp.Or(s.repo.History.Err(), err)
		}
		return a.tidy(false)
	})
}

func (e Promote) isLimited() bool { return e.One || e.Limit != nil }

func (r *promotion) limit(targets []place) int {
	switch i := r.furthestStage(targets); {
	case r.request.One:
		return 1
	case r.request.Limit != nil && i >= 0:
		return r.request.Limit(r.stages[i].group.Typed, len(r.stages[i].places))
	}
	return 0
}

func (r *promotion) promote() error {
	route, err := r.route()
	if refusal, is := errors.AsType[*Refusal](err); is && refusal.Cause == noRoute && r.byGlob {
		r.note("passed over: %s", refusal.Message)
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
	var remaining []place
	if limit := r.limit(targets); limit > 0 && len(targets) > limit {
		targets, remaining = targets[:limit], targets[limit:]
		r.note("still to go: %s", namesOf(remaining))
	}
	for _, to := range targets {
		if err := r.checkMove(from, to); err != nil {
			return err
		}
	}
	r.recordStep(from, targets, remaining)
	for _, g := range route.scopes {
		var moves []move
		for _, to := range g.places {
			if !has(remaining, to) {
				m, _ := r.plan(from, to) // checked above, unless it has nothing to move
				moves = append(moves, m)
			}
		}
		g.put(moves)
	}
	return nil
}

func has(places []place, p place) bool {
	return slices.ContainsFunc(places, func(other place) bool { return other.cluster.Name == p.cluster.Name })
}

func (r *promotion) recordStep(from place, targets, remaining []place) {
	step := Step{App: r.app.Name, File: r.app.File, From: from.cluster.Name, To: clusterNames(targets),
		Remaining: clusterNames(remaining), Release: from.applications(r.before)[0].Release()}
	var earlier []place
	if furthest := r.furthestStage(targets); furthest >= 0 {
		step.Stage = r.stages[furthest].group.Typed
		step.Reached = clusterNames(r.stages[furthest].those(func(p place) bool { return !r.lacks(from, p) }).places)
		for _, stage := range r.stages[:furthest] {
			earlier = append(earlier, stage.those(func(p place) bool { return !has(targets, p) }).places...)
		}
	}
	if !has(earlier, from) {
		earlier = append(earlier, from)
	}
	step.Earlier = clusterNames(earlier)
	r.steps = append(r.steps, step)
}

func (r *promotion) noteAlreadyThere(from place) {
	who, app := "those clusters already have", ""
	if len(r.behind(from, r.places)) == 0 {
		who = "every cluster has"
	}
	if r.byGlob {
		app = " for " + r.app.Name
	}
	r.note("nothing to promote%s: %s %s", app, who, r.describe(from.applications(r.before)))
}

// plan works out what one place gets from another.
func (r *promotion) plan(from, to place) (move, error) {
	m := move{place: to, current: to.applications(r.before), origin: from.applications(r.before)}
	m.spelt = func(s setting) string { return s.in(from.layers().Merged(nil, nil)).Str() }
	for i, p := range m.current {
		release, err := r.promoted(m.origin[i], p)
		if err != nil {
			return m, err
		}
		m.wanted = append(m.wanted, release)
	}
	return m, nil
}

func (r *promotion) lacks(from, to place) bool {
	m, err := r.plan(from, to)
	return err != nil || m.changes()
}

// behind keeps the places that lack the release of from.
func (r *promotion) behind(from place, places []place) []place {
	return only(places, func(p place) bool { return r.lacks(from, p) })
}

// checkRan refuses a source that Argo CD does not sync, since its release may never have run.
func (r *promotion) checkRan(sources []place) error {
	for _, from := range sources {
		for _, p := range from.applications(r.before) {
			if !p.Paused {
				continue
			}
			state, undo := "paused", "resume"
			if p.Frozen != "" {
				state, undo = fmt.Sprintf("frozen (%s)", p.Frozen), "unfreeze"
			}
			return refuse("%s is %s on %s, so %s may never have run there",
				p.App, state, p.Cluster, r.describe(from.applications(r.before))).
				hint("%s it first, name another cluster with --from, or pass --force", undo).because(PausedSource)
		}
	}
	return nil
}

func (r *promotion) checkMove(from, to place) error {
	m, err := r.plan(from, to)
	switch current, origin := m.current[0], m.origin[0]; {
	case current.Frozen != "":
		return to.refuseFrozen(current)
	case err != nil: // no way on that it names would get past an override
		return cmp.Or(to.checkNotHeld(chart, current, origin.ChartRevision),
			to.checkNotHeld(values, current, values.actsAs(origin)), err)
	case r.request.Force:
		return nil
	}
	return cmp.Or(r.checkNotRejected(m), m.checkSameChart(from.cluster.Name), r.checkNotLower(from, m))
}

// checkNotLower keeps a hotfix in a later stage from being undone unawares.
func (r *promotion) checkNotLower(from place, m move) error {
	for i, current := range m.current {
		theirs, ours := m.origin[i].Detail.Source.RepoURL().Str(), current.Detail.Source.RepoURL().Str()
		if !repourl.Same(theirs, ours) && m.needs(chart) {
			r.note("%s reads %s and %s reads %s, so check that both have this revision",
				from.cluster.Name, theirs, m.cluster.Name, ours)
		}
		if wanted := m.wanted[i].ChartRevision; m.needs(chart) && !current.Detail.Source.IsGit() &&
			versions.IsRange(wanted) {
			r.note("%s is a range, so %s will take new versions of %s by itself", wanted, m.cluster.Name, r.app.Name)
		}
		if r.request.From != "" && len(r.request.To) > 0 {
			continue
		}
		for _, s := range partsOf(current.Release()) {
			if old, wanted := s.of(current.Release()), s.of(m.wanted[i]); s != values && versions.IsLower(wanted, old) {
				return refuse("this would take %s on %s back from %s to %s", r.app.Name, m.cluster.Name, old, wanted).
					hint("if that is meant, pass --from %s --to %s, or --force", from.cluster.Name, m.cluster.Name)
			}
		}
	}
	return nil
}

// repeatsUncommitted keeps a command that means "the next step" from taking another before the last one is committed.
// What was never committed never ran, so going on would skip a stage.
func (r *promotion) repeatsUncommitted(from place) (bool, error) {
	if meansNext := r.request.isLimited() || r.request.From == "" && len(r.request.To) == 0; !meansNext {
		return false, nil
	}
	files, err := r.repo.History.Committed()
	if err != nil {
		return false, fmt.Errorf("cannot compare with the last commit (--force goes without): %w", err)
	} else if files == nil {
		return false, nil
	}
	committed := r.expandOnly(files, []string{r.app.File})
	sameRelease := func(a, b *expand.Placement) bool { return a.Release().Equal(b.Release()) }
	for _, p := range r.places {
		now, then := p.applications(r.before), p.applications(committed)
		if !r.isOrigin(p, from) && len(then) > 0 && !slices.EqualFunc(now, then, sameRelease) && !r.lacks(from, p) {
			r.note("%s got %s in a change that is not committed; commit that before the next step, or pass --force",
				p.cluster.Name, r.describe(now))
			return true, nil
		}
	}
	return false, nil
}

// isOrigin reports whether a place gets its releases from elsewhere than this command.
func (r *promotion) isOrigin(p, from place) bool {
	stage := r.stageOf(p)
	if r.request.From == "" {
		return stage == 0
	}
	return p.cluster.Name == from.cluster.Name ||
		stage >= 0 && stage <= r.stageOf(from) && !slices.Contains(r.request.To, p.cluster.Name)
}

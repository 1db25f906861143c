package promotion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// Promote gives clusters the release that others have.
// Subject.Force also sets aside the order of stages and commits, a paused source, a hotfix, a dependency and a
// rejection, but no freeze.
type Promote struct {
	edit.Subject
	// From and To name clusters, stages or globs. What is left out follows from the fleet's stages.
	From string
	To   []string
	// Release is the id of the one to give. Naming it passes a hotfix and a rejection.
	Release string
	// Selector narrows the clusters to move.
	Selector string
	// One moves only the first cluster that differs.
	One bool
	// Limit, if set, gives the most clusters to move in a stage where so many run the app, or 0 for all.
	Limit func(stage string, size int) int
	// Skip are clusters that count as not running the app.
	Skip []string
	// Only holds OnlyChart, OnlyValues and OnlyImages, or is empty for all. A part of a release is given as pins.
	Only []string
	// Pin gives a cluster that follows another branch the source's commit, and Follow the source's branch.
	Pin, Follow bool
	// Tidy folds the pins into the base layer. Given alone, it promotes nothing.
	Tidy bool
}

// promotion is a Promote of one app.
type promotion struct {
	*edit.AppFile
	*Way
	name    string
	request Promote
}

// Apply takes one step for each app.
func (e Promote) Apply(s *edit.Session) error {
	var planner *Planner
	return s.EachApp(e.Subject, func(a *edit.AppFile) error {
		switch runs := len(a.AllApplications(s.Before)) > 0; {
		case s.Before.Failed():
			return s.BrokenBefore()
		case !runs && a.ByGlob:
			return nil
		case !runs:
			return edit.Refuse("%s runs on no cluster", a.App.Name).WithHint("enable it on one first")
		case e.Tidy && e.From == "" && len(e.To) == 0 && e.Selector == "" && e.Release == "" && !e.isLimited():
			return tidy(a, !a.ByGlob)
		case planner == nil:
			planner = NewPlanner(readerOf(s), s.Before)
		}
		way, err := planner.Way(a.App.File, Evidence{Skip: e.Skip})
		if err == nil {
			err = (&promotion{a, way, a.App.Name, e}).promote()
		}
		if refusal, is := errors.AsType[*edit.Refusal](err); is && refusal.Cause == edit.NoRoute && a.ByGlob {
			a.Note("passed over: %s", refusal.Message)
		} else if err != nil {
			return err
		}
		if !e.Tidy {
			return nil
		}
		return tidy(a, false)
	})
}

func (e Promote) isLimited() bool { return e.One || e.Limit != nil }

func (e Promote) pinning() pinning { return pinning{e.Only, e.Pin, e.Follow} }

// takesPins is true for a cluster that follows, for a part of a release, and for a hotfix that does not go forward.
func (p *promotion) takesPins(r route, c *release.Cluster) bool {
	return c.Follows || r.from != nil &&
		(len(p.request.Only) > 0 || p.request.Follow || r.from.Hotfix && p.stageOf(c) <= r.after)
}

// fit is Pipeline.Fit with the flags taken into account.
func (p *promotion) fit(r route, c *release.Cluster) (release.Fit, string) {
	fit, reason := p.Fit(r.release, r.from, c)
	isNamed := p.request.Force || p.request.Release != ""
	if r.from == nil || !p.takesPins(r, c) {
		if fit == release.Hotfixed && isNamed || fit == release.Ahead && p.request.Force && !c.Follows {
			return release.Changes, ""
		}
		return fit, reason
	}
	isMeant := isNamed || p.request.From != "" && len(p.request.To) > 0
	switch plan, refusal := p.planPins(r.from, c, p.request.pinning()); {
	case refusal == nil && !plan.changes() && fit == release.Refused && c.Restored:
		return fit, reason
	case refusal == nil && !plan.changes():
		return release.HasIt, ""
	case !isMeant && (fit == release.Ahead || fit == release.Hotfixed && c.Follows):
		return fit, reason
	}
	return release.Changes, "" // what refuses it is found when it moves
}

// wanting keeps the clusters that lack the release and may get it, or for which it is refused.
func (p *promotion) wanting(r route, clusters []*release.Cluster) []*release.Cluster {
	return release.Those(clusters, func(c *release.Cluster) bool {
		fit, _ := p.fit(r, c)
		return fit == release.Changes || fit == release.ChangesNothing || fit == release.Refused
	})
}

func (p *promotion) promote() error {
	r, err := p.route()
	if err != nil {
		return err
	}
	targets := p.wanting(r, r.targets)
	p.notePassedOver(r, r.targets)
	if p.noteCharts(r); len(targets) == 0 {
		return p.stay(r)
	}
	if !p.request.Force {
		if err := cmp.Or(p.checkOrder(r, targets), p.checkRan(r, r.sources), p.checkNotRejected(r)); err != nil {
			return err
		}
		if repeats, err := p.repeatsUncommitted(r); repeats || err != nil {
			return err
		}
		if targets, err = p.withoutWaiting(r, targets); err != nil {
			return err
		}
	}
	var remaining []*release.Cluster
	if limit := p.limit(targets); limit > 0 && len(targets) > limit {
		targets, remaining = targets[:limit], targets[limit:]
		p.Note("still to go: %s", list(remaining))
	}
	for _, c := range targets {
		if err := p.checkMove(r, c); err != nil {
			return err
		}
	}
	p.recordStep(r, targets, remaining)
	takesPins := func(c *release.Cluster) bool { return p.takesPins(r, c) }
	if err := p.promoteTo(p.AppFile, r.release, r.from, targets, r.groups, takesPins, p.request.pinning()); err != nil {
		return err
	}
	return cmp.Or(p.finish(p.AppFile), p.checkPinsNotRejected(release.Those(targets, takesPins)))
}

func (p *promotion) limit(targets []*release.Cluster) int {
	switch i := p.furthestStage(targets); {
	case p.request.One:
		return 1
	case p.request.Limit != nil && i >= 0:
		return p.request.Limit(p.Stages[i].Name, len(p.Stages[i].Clusters))
	}
	return 0
}

// stay ends a promotion that moves no cluster.
func (p *promotion) stay(r route) error {
	with := func(clusters []*release.Cluster, wanted release.Fit) []*release.Cluster {
		return release.Those(clusters, func(c *release.Cluster) bool {
			fit, _ := p.fit(r, c)
			return fit == wanted
		})
	}
	app := ""
	if p.ByGlob {
		app = " for " + p.name
	}
	switch ahead := with(r.targets, release.Ahead); {
	case len(ahead) > 0 && len(p.request.To) > 0:
		return edit.Refuse("this would take %s on %s back from %s to %s", p.name, ahead[0].Name, ahead[0].Has, r.release).
			WithHint("`argocd-fanout rollback` goes back; or pass --force").Because(edit.NoRoute)
	case len(ahead) > 0:
		p.Note("nothing to promote%s: %s has %s, which is newer than %s", app, ahead[0].Name, ahead[0].Has, r.release)
	case len(with(r.targets, release.HasIt)) < len(r.targets) || p.readDifferentCharts(r):
		p.Note("nothing to promote%s", app)
	case len(with(p.Clusters(), release.HasIt)) == len(p.clusters) && !p.followsOtherFiles(r):
		p.Note("nothing to promote%s: every cluster has %s", app, r.release)
	default:
		p.Note("nothing to promote%s: those clusters already have %s", app, r.release)
	}
	if p.mended {
		return p.finish(p.AppFile)
	}
	return letGo(p.AppFile)
}

// followsOtherFiles reports whether a cluster that follows differs from a locked source in more than its pins.
func (p *promotion) followsOtherFiles(r route) bool {
	return r.from != nil && !r.from.Follows && slices.ContainsFunc(p.Clusters(), func(c *release.Cluster) bool {
		return c.Follows && c.Has != nil && !p.Facts.Alike(r.release, c.Has, c)
	})
}

func (p *promotion) recordStep(r route, targets, remaining []*release.Cluster) {
	names := release.Names(targets)
	step := edit.Step{App: p.name, File: p.Way.App().File, ID: r.release.ID, To: names, Remaining: release.Names(remaining),
		Release: p.Versions(r.release, names[0]), Summary: p.Summarize(r.release, names)}
	var earlier []*release.Cluster
	if furthest := p.furthestStage(targets); furthest >= 0 {
		step.Stage = p.Stages[furthest].Name
		hasIt := func(c *release.Cluster) bool {
			fit, _ := p.fit(r, c)
			return fit == release.HasIt
		}
		step.Reached = release.Names(release.Those(p.Stages[furthest].Clusters, hasIt))
		for _, stage := range p.Stages[:furthest] {
			earlier = append(earlier, release.Those(stage.Clusters, hasIt)...)
		}
	}
	if r.from != nil {
		step.From, step.Release = r.from.Name, p.Versions(r.release, r.from.Name)
		if !slices.Contains(earlier, r.from) {
			earlier = append(earlier, r.from)
		}
	}
	step.Earlier = release.Names(earlier)
	step.Message = p.promotionMessage(&release.Step{Stage: step.Stage, Release: r.release, To: names}, step.Summary)
	p.Steps = append(p.Steps, step)
}

func list(clusters []*release.Cluster) string { return strings.Join(release.Names(clusters), ", ") }

func (p *promotion) notePassedOver(r route, clusters []*release.Cluster) {
	for _, c := range clusters {
		if fit, reason := p.fit(r, c); fit == release.Hotfixed || fit == release.Unfit {
			p.Note("%s: %s", p.name, reason)
		}
	}
}

// chartOf names the Helm chart that an Application reads, or is "".
func chartOf(p *expand.Placement) string {
	if p.Detail == nil || len(p.ChartPaths) == 0 {
		return ""
	}
	return cmp.Or(p.Detail.Source.Chart().Str(), p.Detail.Source.Path().Str())
}

// otherCharts are the clusters that read another chart than the source.
func (p *promotion) otherCharts(r route, clusters []*release.Cluster) []*release.Cluster {
	if r.from == nil {
		return nil
	}
	theirs := chartOf(p.first(r.from.Name))
	return release.Those(clusters, func(c *release.Cluster) bool {
		own := p.app.In(r.release, c.Name).Placements
		return theirs != "" && len(own) > 0 && chartOf(own[0]) != theirs
	})
}

func (p *promotion) readDifferentCharts(r route) bool { return len(p.otherCharts(r, p.Clusters())) > 0 }

func (p *promotion) noteCharts(r route) {
	clusters := r.targets
	if len(p.wanting(r, clusters)) == 0 {
		clusters = p.Clusters()
	}
	if others := p.otherCharts(r, clusters); len(others) > 0 {
		p.Note("%s: %s and %s read different charts, %s and %s, so what one ran says nothing of the other",
			p.name, r.from.Name, others[0].Name, chartOf(p.first(r.from.Name)),
			chartOf(p.app.In(r.release, others[0].Name).Placements[0]))
	}
}

// withoutWaiting leaves out the clusters on which a dependency has yet to get what came with the release.
func (p *promotion) withoutWaiting(r route, targets []*release.Cluster) ([]*release.Cluster, error) {
	var reason string
	free := release.Those(targets, func(c *release.Cluster) bool {
		wait := p.Facts.Dependency(r.release, c)
		if wait != "" {
			reason = fmt.Sprintf("%s %s", p.name, wait)
			p.Note("%s", reason)
		}
		return wait == ""
	})
	if len(free) == 0 {
		return nil, edit.Refuse("%s", reason).WithHint("promote that first, or pass --force").Because(edit.NoRoute)
	}
	return free, nil
}

package edit

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Enable gives the apps an Application on each cluster.
type Enable Target

func (e Enable) apply(s *session) error {
	return s.eachScope(Target(e), func(g scope) error {
		g.those(func(p place) bool { return !p.isEnabled() }).write(enabled, jsonedit.Bool(true))
		name, known := g.group.Typed, pick.ClusterNames(s.before)
		if g.group.Literal && !slices.Contains(known, name) && diag.Closest(name, known) != "" {
			s.note("no app file named the cluster %q until now; %s", name, diag.Suggest(name, known))
		}
		return nil
	})
}

// Disable takes the apps' Applications away from each cluster.
type Disable Target

func (e Disable) apply(s *session) error {
	var stopped []string
	err := s.eachScope(Target(e), func(g scope) error {
		if g.group.Literal && !slices.Contains(pick.ClusterNames(s.before), g.group.Typed) {
			return g.notRunning()
		}
		running := g.those(place.isEnabled)
		if len(running.places) > 0 && !slices.Contains(stopped, running.argument()) {
			stopped = append(stopped, running.argument())
		}
		undecided := func(p place) bool { return p.layers().Enabled() == nil && p.layers().Entry != nil }
		if g = g.those(func(p place) bool { return p.isEnabled() || undecided(p) }); len(g.places) > 0 {
			g.write(enabled, jsonedit.Bool(false))
		}
		return nil
	})
	if len(stopped) > 0 {
		s.note("to keep the Application and only stop its syncs, use `argocd-fanout pause %s %s` instead",
			forShell(e.App), strings.Join(stopped, " "))
	}
	return err
}

// forShell quotes a glob in a command that a message suggests.
func forShell(argument string) string {
	if pick.IsGlob(argument) {
		return "'" + argument + "'"
	}
	return argument
}

// Pause turns automated sync off, and keeps the Application.
type Pause Target

func (e Pause) apply(s *session) error {
	s.urgent = true
	return s.eachRunning(Target(e), func(g scope) error {
		g.those(func(p place) bool { return !p.isPaused() }).write(paused, jsonedit.Bool(true))
		for _, p := range g.places {
			if hold := p.layers().Overriding().Paused(); hold.IsTrue() {
				s.note("the fleet's override at %s pauses %s too; this pause will outlast it",
					hold.KeyPos(), p.cluster.Name)
			}
			p.expect(p.checkPaused)
		}
		return nil
	})
}

// isPaused leaves the fleet's overrides and freezes out.
func (p place) isPaused() bool { return p.layers().UpToEntry().Paused().IsTrue() }

func (p place) checkPaused(after *expand.Placement) error {
	if after.Paused {
		return nil
	}
	return p.defeated(p.layers().Overriding().Node().Raw(paused.key),
		"an override of the fleet keeps %s from being paused on %s", p.app.Name, p.cluster.Name)
}

// Resume undoes a pause.
type Resume Target

func (e Resume) apply(s *session) error {
	return s.eachRunning(Target(e), func(g scope) error {
		if stopped := g.those(place.isPaused); len(stopped.places) > 0 {
			stopped.clear(paused)
		}
		if inheriting := g.those(place.isPaused); len(inheriting.places) > 0 {
			inheriting.write(paused, jsonedit.Bool(false))
		}
		for _, p := range g.places {
			if automated := p.layers().UpToEntry().SyncPolicy().Automated(); automated.Enabled().IsFalse() {
				p.switchOn(automated.Node())
			}
			p.expect(p.checkResumed)
		}
		return nil
	})
}

// switchOn undoes automated.enabled: false. A layer replaces "automated" whole, so the entry needs all of it.
func (p place) switchOn(automated *jsondoc.Node) {
	var fields []jsonedit.Entry
	for key, value := range automated.All() {
		fields = append(fields, jsonedit.Field(key, jsonedit.Bool(value.IsTrue() || key == "enabled")))
	}
	p.document.Set(p.entry().Key("syncPolicy", "automated"), jsonedit.Object(fields...))
}

func (p place) checkResumed(after *expand.Placement) error {
	fleet := p.layers().Overriding()
	switch {
	case after.Frozen != "":
		return p.refuseFrozen(after)
	case after.Paused:
		hold := fleet.Paused()
		if !hold.IsTrue() {
			hold = fleet.SyncPolicy().Automated().Enabled()
		}
		return p.defeated(hold, "an override of the fleet keeps %s paused on %s", p.app.Name, p.cluster.Name)
	case after.Detail.Application.Spec().SyncPolicy().Automated() != nil:
		return nil
	}
	manual := fleet.SyncPolicy().Node().Raw("automated").Or(fleet.Node().Raw("syncPolicy"))
	if manual.Is(jsondoc.Null) {
		p.note("%s is still synced by hand on %s: the fleet's override at %s turns automated sync off",
			p.app.Name, p.cluster.Name, manual.KeyPos())
	} else {
		p.note("%s is still synced by hand on %s: it has no syncPolicy.automated", p.app.Name, p.cluster.Name)
	}
	return nil
}

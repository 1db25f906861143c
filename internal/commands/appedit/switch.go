package appedit

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Enable gives the apps an Application on each cluster.
type Enable edit.Target

func (e Enable) Apply(s *edit.Session) error {
	return s.EachGroup(edit.Target(e), func(g edit.AppOnGroup) error {
		g.Those(func(p edit.AppOnCluster) bool { return !p.IsEnabled() }).Write(edit.Enabled, jsonedit.Bool(true))
		name, known := g.Group.Typed, selection.ClusterNames(s.Before)
		if g.Group.Literal && !slices.Contains(known, name) && diag.Closest(name, known) != "" {
			s.Note("no app file named the cluster %q until now; %s", name, diag.Suggest(name, known))
		}
		return nil
	})
}

// Disable takes the apps' Applications away from each cluster.
type Disable edit.Target

func (e Disable) Apply(s *edit.Session) error {
	var stopped []string
	err := s.EachGroup(edit.Target(e), func(g edit.AppOnGroup) error {
		if g.Group.Literal && !slices.Contains(selection.ClusterNames(s.Before), g.Group.Typed) {
			return g.NotRunning()
		}
		running := g.Those(edit.AppOnCluster.IsEnabled)
		if len(running.Clusters) > 0 && !slices.Contains(stopped, running.Argument()) {
			stopped = append(stopped, running.Argument())
		}
		undecided := func(p edit.AppOnCluster) bool { return p.Layers().Enabled() == nil && p.Layers().Entry != nil }
		if g = g.Those(func(p edit.AppOnCluster) bool { return p.IsEnabled() || undecided(p) }); len(g.Clusters) > 0 {
			g.Write(edit.Enabled, jsonedit.Bool(false))
		}
		return nil
	})
	if len(stopped) > 0 {
		s.Note("to keep the Application and only stop its syncs, use `argocd-fanout pause %s %s` instead",
			forShell(e.App), strings.Join(stopped, " "))
	}
	return err
}

// forShell quotes a glob in a command that a message suggests.
func forShell(argument string) string {
	if selection.IsGlob(argument) {
		return "'" + argument + "'"
	}
	return argument
}

// Pause turns automated sync off, and keeps the Application.
type Pause edit.Target

func (e Pause) Apply(s *edit.Session) error {
	s.Urgent = true
	return s.EachRunning(edit.Target(e), func(g edit.AppOnGroup) error {
		g.Those(func(p edit.AppOnCluster) bool { return !isPaused(p) }).Write(edit.Paused, jsonedit.Bool(true))
		for _, p := range g.Clusters {
			if hold := p.Layers().Overriding().Paused(); hold.IsTrue() {
				s.Note("the fleet's override at %s pauses %s too; this pause will outlast it",
					hold.KeyPos(), p.Cluster.Name)
			}
			p.Expect(func(after *expand.Placement) error { return checkPaused(p, after) })
		}
		return nil
	})
}

// isPaused leaves the fleet's overrides and freezes out.
func isPaused(p edit.AppOnCluster) bool { return p.Layers().UpToEntry().Paused().IsTrue() }

func checkPaused(p edit.AppOnCluster, after *expand.Placement) error {
	if after.Paused {
		return nil
	}
	return p.RefuseOverridden(p.Layers().Overriding().Node().Raw(edit.Paused.Key),
		"an override of the fleet keeps %s from being paused on %s", p.App.Name, p.Cluster.Name)
}

// Resume undoes a pause.
type Resume edit.Target

func (e Resume) Apply(s *edit.Session) error {
	return s.EachRunning(edit.Target(e), func(g edit.AppOnGroup) error {
		if stopped := g.Those(isPaused); len(stopped.Clusters) > 0 {
			stopped.Clear(edit.Paused)
		}
		if inheriting := g.Those(isPaused); len(inheriting.Clusters) > 0 {
			inheriting.Write(edit.Paused, jsonedit.Bool(false))
		}
		for _, p := range g.Clusters {
			if automated := p.Layers().UpToEntry().SyncPolicy().Automated(); automated.Enabled().IsFalse() {
				switchOn(p, automated.Node())
			}
			p.Expect(func(after *expand.Placement) error { return checkResumed(p, after) })
		}
		return nil
	})
}

// switchOn undoes automated.enabled: false. A layer replaces "automated" whole, so the entry needs all of it.
func switchOn(p edit.AppOnCluster, automated *jsondoc.Node) {
	var fields []jsonedit.Entry
	for key, value := range automated.All() {
		fields = append(fields, jsonedit.Field(key, jsonedit.Bool(value.IsTrue() || key == "enabled")))
	}
	p.Document.Set(p.Entry().Key("syncPolicy", "automated"), jsonedit.Object(fields...))
}

func checkResumed(p edit.AppOnCluster, after *expand.Placement) error {
	fleet := p.Layers().Overriding()
	switch {
	case after.Frozen != "":
		return p.RefuseFrozen(after)
	case after.Paused:
		hold := fleet.Paused()
		if !hold.IsTrue() {
			hold = fleet.SyncPolicy().Automated().Enabled()
		}
		return p.RefuseOverridden(hold, "an override of the fleet keeps %s paused on %s", p.App.Name, p.Cluster.Name)
	case after.Detail.Application.Spec().SyncPolicy().Automated() != nil:
		return nil
	}
	manual := fleet.SyncPolicy().Node().Raw("automated").Or(fleet.Node().Raw("syncPolicy"))
	if manual.Is(jsondoc.Null) {
		p.Note("%s is still synced by hand on %s: the fleet's override at %s turns automated sync off",
			p.App.Name, p.Cluster.Name, manual.KeyPos())
	} else {
		p.Note("%s is still synced by hand on %s: it has no syncPolicy.automated", p.App.Name, p.Cluster.Name)
	}
	return nil
}

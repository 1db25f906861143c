package edit

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Target is an app on some clusters.
type Target struct {
	Subject
	Clusters []string
}

// Enable gives the app an Application on each cluster.
type Enable Target

func (e Enable) apply(s *session) error {
	return s.eachCluster(e.Subject, e.Clusters, func(p place) error {
		if p.isEnabled() {
			return nil
		}
		p.document.Set(p.entry.Key("enabled"), jsonedit.Bool(true))
		if known := Clusters(s.before); !slices.Contains(known, p.cluster.Name) && diag.Closest(p.cluster.Name, known) != "" {
			s.note("no app file named the cluster %q until now; %s", p.cluster.Name, diag.Suggest(p.cluster.Name, known))
		}
		return nil
	})
}

// Disable takes the app's Application away from each cluster.
type Disable Target

func (e Disable) apply(s *session) error {
	var stopped []string
	err := s.eachCluster(e.Subject, e.Clusters, func(p place) error {
		switch enabled := p.layers.Enabled(); {
		case enabled.IsTrue():
			stopped = append(stopped, p.cluster.Name)
		case !p.layers.IsNamed() && !slices.Contains(Clusters(s.before), p.cluster.Name):
			return p.notRunning()
		case enabled != nil || p.layers.Entry == nil:
			return nil
		}
		p.document.Set(p.entry.Key("enabled"), jsonedit.Bool(false))
		return nil
	})
	if len(stopped) > 0 {
		s.note("to keep the Application and only stop its syncs, use `argocd-fanout pause %s %s` instead", e.App, strings.Join(stopped, " "))
	}
	return err
}

// Pause turns automated sync off, and keeps the Application.
type Pause Target

func (e Pause) apply(s *session) error {
	return s.eachCluster(e.Subject, e.Clusters, func(p place) error {
		if !p.isEnabled() {
			return p.notRunning()
		}
		if !p.layers.UpToEntry().Paused().IsTrue() {
			p.document.Set(p.entry.Key("paused"), jsonedit.Bool(true))
		}
		if hold := p.layers.Overriding().Paused(); hold.IsTrue() {
			s.note("the fleet's override at %s pauses %s too; this pause will outlast it", hold.KeyPos(), p.cluster.Name)
		}
		p.expect(func(after *expand.Placement) error {
			if !after.Paused {
				return p.defeated(p.layers.Overriding().Node().Raw("paused"), "an override of the fleet keeps %s from being paused on %s", p.app.Name, p.cluster.Name)
			}
			if patched := after.Detail.Application.Spec().SyncPolicy().Automated(); patched != nil {
				return refuse("%s would still sync on %s", p.app.Name, p.cluster.Name).
					hint("the patch at %s turns automated sync on", patched.Node().KeyPos())
			}
			return nil
		})
		return nil
	})
}

// Resume undoes a pause.
type Resume Target

func (e Resume) apply(s *session) error {
	return s.eachCluster(e.Subject, e.Clusters, func(p place) error {
		if !p.isEnabled() {
			return p.notRunning()
		}
		if p.layers.UnderEntry().Paused().IsTrue() && p.layers.UpToEntry().Paused().IsTrue() {
			p.document.Set(p.entry.Key("paused"), jsonedit.Bool(false))
		} else if p.layers.UpToEntry().Paused().IsTrue() {
			p.remove("paused")
		}
		if automated := p.layers.UpToEntry().SyncPolicy().Automated(); automated.Enabled().IsFalse() {
			p.switchOn(automated.Node())
		}
		p.expect(p.checkResumed)
		return nil
	})
}

// switchOn undoes automated.enabled: false. A layer replaces "automated" whole, so the entry needs all of it.
func (p place) switchOn(automated *jsondoc.Node) {
	var fields []jsonedit.Entry
	for key, value := range automated.All() {
		fields = append(fields, jsonedit.Field(key, jsonedit.Bool(value.IsTrue() || key == "enabled")))
	}
	p.document.Set(p.entry.Key("syncPolicy", "automated"), jsonedit.Object(fields...))
}

func (p place) checkResumed(after *expand.Placement) error {
	fleet := p.layers.Overriding()
	if after.Paused {
		hold := fleet.Paused()
		if !hold.IsTrue() {
			hold = fleet.SyncPolicy().Automated().Enabled()
		}
		return p.defeated(hold, "an override of the fleet keeps %s paused on %s", p.app.Name, p.cluster.Name)
	}
	if after.Detail.Application.Spec().SyncPolicy().Automated() != nil {
		return nil
	}
	if manual := fleet.SyncPolicy().Node().Raw("automated").Or(fleet.Node().Raw("syncPolicy")); manual.Is(jsondoc.Null) {
		p.note("%s is still synced by hand on %s: the fleet's override at %s turns automated sync off", p.app.Name, p.cluster.Name, manual.KeyPos())
	} else {
		p.note("%s is still synced by hand on %s: it has no syncPolicy.automated", p.app.Name, p.cluster.Name)
	}
	return nil
}

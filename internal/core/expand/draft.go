package expand

import (
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Pins are one cluster's pins, ready to hold for all. Nil is none.
type Pins struct {
	layer *view.Layer
	// origin is all that cluster's layers, which tell who else has its chart and its images.
	origin *view.Layer
}

// RevisionPins pins only the two revisions. One that is "" stays.
func RevisionPins(chart, values string) *Pins {
	optional := func(text string) *jsondoc.Node { return nonEmpty(jsondoc.NewString(text)) }
	return &Pins{layer: new(view.Layer).WithChartRevision(optional(chart)).WithValuesRevision(optional(values))}
}

// String is equal for equal pins.
func (p *Pins) String() string {
	if p == nil || p.layer == nil {
		return ""
	}
	return p.layer.Node().JSON()
}

func (p *Pins) liftedIn(settings *jsondoc.Node) *jsondoc.Node {
	if p == nil {
		p = &Pins{}
	}
	return config.WithPinsLifted(settings, p.layer, p.origin)
}

// pinsOf fills in the placeholders that mean one thing for all items, since on another cluster they may mean another.
func (a *appRun) pinsOf(t target, items []item) *Pins {
	written := t.Pins()
	if written == nil {
		return nil
	}
	pins := &Pins{layer: written, origin: t.Merged(nil, nil)}
	if !written.Braces {
		return pins
	}
	quiet := *a
	quiet.findings = new(diag.List)
	var filled *view.Layer
	for _, it := range items {
		b := &build{appRun: &quiet, target: t}
		if !b.fill(written, t.Merged(it.layer, a.rootVars).Vars()) ||
			filled != nil && filled.Node().JSON() != b.layer.Node().JSON() {
			return pins
		}
		filled = b.layer
	}
	if filled != nil && !filled.Braces {
		pins.layer = filled
	}
	return pins
}

// draft is today's files as a release.
func (a *appRun) draft(running []target, items []item, pins *Pins, findings *diag.List) *appRun {
	used, naming := config.VarNames{}, config.VarNames{}
	for _, t := range running {
		merged := t.Merged(nil, nil)
		used.AddUsedIn(config.ReleaseKeys(merged.Node()))
		naming.AddUsedIn(merged.ApplicationName())
	}
	settings := pins.liftedIn(a.app.Released(used))
	if a.app.Each != nil {
		maps.Copy(naming, used)
		each := make([]*jsondoc.Node, len(items))
		for i, it := range items {
			each[i] = naming.Pick(it.layer.Vars()).Or(jsondoc.NewObject())
		}
		settings = settings.With("each", jsondoc.NewArray(each...))
	}
	r := &release.Release{Branch: a.opts.Revision, Dir: a.app.Dir, Settings: release.SettingsOf(settings)}
	return a.newRunOf(r, a.tree, findings)
}

// promotedEverywhere is today's files with the pins of the app's first stage, or nil if that has none.
func (a *appRun) promotedEverywhere() *appRun {
	if a.unlocked != nil {
		return *a.unlocked
	}
	a.unlocked = new(*appRun)
	quiet := *a
	quiet.findings = new(diag.List)
	running := slices.DeleteFunc(quiet.targets(), func(t target) bool { return !t.enabled.IsTrue() })
	first := slices.MinFunc(running, func(x, y target) int { return a.fleet.CompareClusters(x.Cluster.Name, y.Cluster.Name) })
	items := quiet.items()
	if pins := a.pinsOf(first, items); pins != nil {
		*a.unlocked = a.draft(running, items, pins, a.findings)
	}
	return *a.unlocked
}

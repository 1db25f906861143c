package promotion

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// removePins takes all pins off some clusters, and leaves every other cluster with those that it has.
func removePins(a *edit.AppFile, clusters []string) {
	var parts []edit.Setting
	for _, name := range clusters {
		for _, part := range pinnedParts(a.On(name).Layers().Pins()) {
			if !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	for _, part := range parts {
		removePin(a, part, clusters)
	}
	if len(parts) > 0 {
		markFormat(a)
	}
}

// markFormat stops a sidecar that does not know the lock, and would deploy the base layer in place of what was removed.
func markFormat(a *edit.AppFile) {
	a.Document.Set(jsonedit.Key("format"), jsonedit.Number(keys.Format))
	a.Reread()
}

func pinnedParts(pins *view.Layer) []edit.Setting {
	parts := []edit.Setting{edit.ChartRevision, edit.ValuesRevision}
	for name := range pins.Images().All() {
		parts = append(parts, edit.TagOf(name))
	}
	return edit.Only(parts, func(part edit.Setting) bool { return pinIn(pins, part) != nil })
}

// pinIn is a pin's value, which may be null, or nil.
func pinIn(pins *view.Layer, part edit.Setting) *jsondoc.Node {
	if part.Image != "" {
		return pins.Images().Get(part.Image).Node().Raw("tag")
	}
	return pins.Node().Raw(part.Key)
}

func removePin(a *edit.AppFile, part edit.Setting, clusters []string) {
	leaving := map[string]bool{}
	entries := edit.AppOnGroup{AppFile: a}
	emptied := map[*config.Selector]bool{}
	for _, name := range clusters {
		p := a.On(name)
		layers := p.Layers()
		if leaving[name] = true; layers.Entry != nil && pinIn(a.App.PinsIn(layers.Entry.Layer), part) != nil {
			entries.Clusters = append(entries.Clusters, p)
		}
		for _, selector := range layers.Selectors {
			emptied[selector] = pinIn(a.App.PinsIn(selector.Layer), part) != nil
		}
	}
	before := pinsOf(a, part, leaving)
	entries.RemoveFromEntries(part)
	a.RemoveFromSelectors(part, func(i int, _ config.Selector) bool { return emptied[&a.App.Selectors[i]] })
	a.Reread()
	restorePins(a, part, before, leaving)
}

// pinsOf gives the pin of each other cluster that runs the app and has one, as JSON.
func pinsOf(a *edit.AppFile, part edit.Setting, except map[string]bool) map[string]*jsondoc.Node {
	pins := map[string]*jsondoc.Node{}
	for _, name := range a.NamedClusters() {
		if layers := a.On(name).Layers(); !except[name] && layers.Enabled().IsTrue() {
			if pin := pinIn(layers.Pins(), part); pin != nil {
				pins[name] = pin
			}
		}
	}
	return pins
}

// restorePins writes a pin again that other clusters had from a shared selector: for a whole stage, or one by one.
func restorePins(a *edit.AppFile, part edit.Setting, before map[string]*jsondoc.Node, except map[string]bool) {
	after := pinsOf(a, part, except)
	value := func(pin *jsondoc.Node) jsonedit.Value {
		if pin.Is(jsondoc.Null) {
			return jsonedit.Null()
		}
		return jsonedit.Text(pin.Text)
	}
	lost := func(p edit.AppOnCluster) bool {
		had, has := before[p.Cluster.Name], after[p.Cluster.Name]
		return had != nil && (has == nil || has.JSON() != had.JSON())
	}
	for _, group := range a.FleetStages() {
		stage := a.Within(group).Those(edit.AppOnCluster.IsEnabled)
		if len(stage.Clusters) == 0 {
			continue
		}
		pin := before[stage.Clusters[0].Cluster.Name]
		differs := func(p edit.AppOnCluster) bool { return !lost(p) || before[p.Cluster.Name].JSON() != pin.JSON() }
		if !slices.ContainsFunc(stage.Clusters, differs) {
			stage.Write(part, value(pin))
			after = pinsOf(a, part, except)
		}
	}
	for _, name := range a.NamedClusters() {
		if p := a.On(name); lost(p) {
			part.Put(a.Document, p.Entry(), value(before[name]))
		}
	}
	a.Reread()
}

package config

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// VarNames is a set of vars.
type VarNames map[string]bool

// AddUsedIn adds the vars that stand in a value's placeholders.
func (used VarNames) AddUsedIn(n *jsondoc.Node) {
	if n == nil || !n.Braces {
		return
	}
	for part := range placeholder.Split(n.Text) {
		if name, isVar := strings.CutPrefix(part.Name, "vars."); isVar && !part.Escaped {
			used[name] = true
		}
	}
	for _, m := range n.Members {
		used.AddUsedIn(m.Value)
	}
}

// Pick keeps these of some vars.
func (used VarNames) Pick(vars *jsondoc.Node) *jsondoc.Node {
	return vars.Map(func(name string, value *jsondoc.Node) *jsondoc.Node {
		if !used[name] {
			return nil
		}
		return value
	})
}

// ReleaseKeys keeps the keys of a layer that say what runs.
func ReleaseKeys(layer *jsondoc.Node) *jsondoc.Node { return keysWhere(layer, true) }

// OtherKeys keeps those that say where and how, and the vars.
func OtherKeys(layer *jsondoc.Node) *jsondoc.Node { return keysWhere(layer, false) }

func keysWhere(layer *jsondoc.Node, ofRelease bool) *jsondoc.Node {
	return layer.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		if keys.IsOfRelease(key) != ofRelease {
			return nil
		}
		return value
	})
}

func releasePart(layer *jsondoc.Node, used VarNames) *jsondoc.Node {
	return ReleaseKeys(layer).With("vars", nonEmpty(used.Pick((*view.Layer)(layer).Vars())))
}

// SettingsIn is what a selector or an entry gives to a release: all that says what runs, but its pins.
func (a *App) SettingsIn(layer *view.Layer, used VarNames) *jsondoc.Node {
	_, rest := a.splitPins(layer)
	return nonEmpty(releasePart(rest, used))
}

// Released is the part of the app file that belongs to a release, as keys.ReleasedApp has it. It has no pins.
// used are the vars that the fleet's layers use, and gains those that the file's own do.
func (a *App) Released(used VarNames) *jsondoc.Node {
	for layer := range a.layers {
		used.AddUsedIn(ReleaseKeys(layer.Node()))
	}
	var selectors []*jsondoc.Node
	for _, selector := range a.Selectors {
		if settings := a.SettingsIn(selector.Layer, used); settings != nil {
			selectors = append(selectors, settings.With("match", selector.Match.Text))
		}
	}
	var entries []jsondoc.Member
	for _, entry := range a.Entries {
		entries = append(entries, jsondoc.M(entry.Cluster, a.SettingsIn(entry.Layer, used)))
	}
	return releasePart(asWritten(a.Base), used).With("name", jsondoc.NewString(a.Name)).
		With("selectors", nonEmpty(jsondoc.NewArray(selectors...))).
		With("clusters", nonEmpty(jsondoc.NewObject(entries...)))
}

// AsReleased is the app as a release has it. File stays today's, since that decides who owns the app.
func (a *App) AsReleased(checked *jsondoc.Node, dir string, findings *diag.List) *App {
	n := (*view.App)(checked)
	app := &App{Name: n.Name().Str(), File: a.File, Dir: dir, At: n.At, Base: layerOf(checked, findings), Each: n.Each()}
	for cluster, entry := range n.Clusters().All() {
		app.Entries = append(app.Entries,
			Entry{Cluster: cluster, At: entry.Node().KeyPos(), Layer: layerOf(entry.Node(), findings)})
	}
	for _, selector := range n.Selectors().All() {
		app.Selectors = append(app.Selectors,
			Selector{Match: a.matchLike(selector.Match(), findings), Layer: layerOf(selector.Node(), findings)})
	}
	return app
}

// matchLike may match nothing, since the clusters that a release was written for come and go.
func (a *App) matchLike(text *jsondoc.Node, findings *diag.List) Match {
	if i := slices.IndexFunc(a.Selectors, func(s Selector) bool { return s.Match.Text.Str() == text.Str() }); i >= 0 {
		return a.Selectors[i].Match
	}
	selector, err := labels.Parse(text.Str())
	if err != nil {
		findings.Add(diag.BadLock, text.Pos(), "%q is not a label selector", text.Str()).WithHint("restore the lock from git")
		selector = labels.Nothing()
	}
	return Match{Text: text, Optional: true, selector: selector}
}

// Renamed is the cluster under another name, and alike in all else.
func (c Cluster) Renamed(name string) *Cluster {
	c.Name, c.Labels, c.alsoAsWritten = name, maps.Clone(c.Labels), false
	c.Labels[NameLabel] = names.LabelValue(name)
	return &c
}

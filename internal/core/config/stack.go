package config

import (
	"cmp"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Stack is the layers of one app, and the only code that knows their order. From the bottom: the fleet's defaults,
// the stage's, the team's, the app's base, the cluster's vars, the selectors, the cluster's entry, the item of "each",
// the fleet's overrides, and the root's vars.
type Stack struct {
	App *App
	// Team is nil in a fleet without teams.
	Team *Team
	// Defaults is all that lies under the app file, and Base is that with the file's base layer.
	Defaults, Base *view.Layer
	// staged has the Base of each stage with defaults of its own.
	staged map[int]*view.Layer
	fleet  *Fleet
	// covering are the overrides that take this app, on whichever clusters they match.
	covering []*Override
}

// Stack reports an app that has no owner, or two.
func (f *Fleet) Stack(app *App, findings *diag.List) *Stack {
	s := &Stack{App: app, Team: f.Owner(app, findings), Defaults: f.Defaults, fleet: f}
	if s.Team != nil {
		s.Defaults = Merge(s.Defaults, s.Team.Defaults)
	}
	s.Base = Merge(s.Defaults, app.Base)
	for i, stage := range f.Stages {
		if stage.Defaults == nil {
			continue
		}
		defaults := Merge(f.Defaults, stage.Defaults)
		if s.Team != nil {
			defaults = Merge(defaults, s.Team.Defaults)
		}
		if s.staged == nil {
			s.staged = map[int]*view.Layer{}
		}
		s.staged[i] = Merge(defaults, app.Base)
	}
	for i := range f.Overrides {
		if override := &f.Overrides[i]; f.covers(override, app, s.Team) {
			s.covering = append(s.covering, override)
		}
	}
	return s
}

// Covering lists the overrides that take this app, on whichever clusters they match.
func (s *Stack) Covering() []*Override { return s.covering }

// ClusterStack is a Stack on one cluster.
type ClusterStack struct {
	*Stack
	Cluster *Cluster
	// Selectors are those that match, in order. Entry is nil if the file does not list the cluster.
	Selectors []*Selector
	Entry     *Entry
}

// On finds the layers that the app file has for a cluster.
func (s *Stack) On(cluster *Cluster) ClusterStack {
	c := ClusterStack{Stack: s, Cluster: cluster, Entry: s.App.Entry(cluster.Name)}
	for i := range s.App.Selectors {
		if selector := &s.App.Selectors[i]; selector.Match.Has(cluster) {
			c.Selectors = append(c.Selectors, selector)
		}
	}
	return c
}

// IsNamed reports whether the app file lists or selects the cluster.
func (c ClusterStack) IsNamed() bool { return c.Entry != nil || len(c.Selectors) > 0 }

// At is the cluster's entry, or else the first selector that brought it in.
func (c ClusterStack) At() diag.Pos {
	switch {
	case c.Entry != nil:
		return c.Entry.At
	case len(c.Selectors) > 0:
		return c.Selectors[0].Match.Text.Pos()
	}
	return diag.Pos{}
}

// Enabled is the value that decides whether the app runs here, or nil if nothing says.
func (c ClusterStack) Enabled() (enabled *jsondoc.Node) {
	for _, selector := range c.Selectors {
		enabled = selector.Enabled.Over(enabled).Or(enabled)
	}
	if c.Entry != nil {
		enabled = c.Entry.Enabled.Over(enabled).Or(enabled)
	}
	return enabled
}

// Overrides lists the fleet's overrides that apply here, in order.
func (c ClusterStack) Overrides() []*Override {
	var matching []*Override
	for _, override := range c.covering {
		if override.Match.Has(c.Cluster) {
			matching = append(matching, override)
		}
	}
	return matching
}

// Merged is every layer merged, with placeholders as written.
func (c ClusterStack) Merged(item, rootVars *view.Layer) *view.Layer {
	layers := append(c.appendUnderEntry(make([]*view.Layer, 0, 8)), c.entryLayer(), item)
	return Merge(append(c.appendOverriding(layers), rootVars)...)
}

// UnderEntry is what the cluster's entry inherits.
func (c ClusterStack) UnderEntry() *view.Layer { return Merge(c.appendUnderEntry(nil)...) }

// UpToEntry is what the cluster would get without the fleet's overrides.
func (c ClusterStack) UpToEntry() *view.Layer { return Merge(c.UnderEntry(), c.entryLayer()) }

// Overriding is the fleet's overrides alone.
func (c ClusterStack) Overriding() *view.Layer { return Merge(c.appendOverriding(nil)...) }

// Own returns what the app file itself sets here, even if the fleet overrides it. read picks it from a layer.
func Own[T any](c ClusterStack, read func(*view.Layer) *T) *T {
	setting := read(c.entryLayer())
	for i := len(c.Selectors) - 1; setting == nil && i >= 0; i-- {
		setting = read(c.Selectors[i].Layer)
	}
	if setting == nil {
		return read(c.App.Base)
	}
	return setting
}

func (c ClusterStack) base() *view.Layer {
	if c.staged == nil {
		return c.Base
	}
	return cmp.Or(c.staged[c.fleet.stageIndex(c.Cluster)], c.Base)
}

func (c ClusterStack) entryLayer() *view.Layer {
	if c.Entry == nil {
		return nil
	}
	return c.Entry.Layer
}

func (c ClusterStack) appendUnderEntry(layers []*view.Layer) []*view.Layer {
	layers = append(layers, c.base(), c.Cluster.Layer)
	for _, selector := range c.Selectors {
		layers = append(layers, selector.Layer)
	}
	return layers
}

func (c ClusterStack) appendOverriding(layers []*view.Layer) []*view.Layer {
	for _, override := range c.Overrides() {
		layers = append(layers, override.Layer)
	}
	return layers
}

// Merge lays each layer over those before it.
func Merge(layers ...*view.Layer) *view.Layer {
	nodes := make([]*jsondoc.Node, 0, 8)
	for _, layer := range layers {
		if layer != nil {
			nodes = append(nodes, layer.Node())
		}
	}
	return (*view.Layer)(keys.Layer.MergeAll(nodes))
}

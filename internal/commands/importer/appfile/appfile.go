// Package appfile writes one app's copies as a person would: what they share once, and only the
// differences under each cluster.
package appfile

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Copy is an app on one cluster.
type Copy struct {
	Cluster string
	// Labels and Vars are the cluster's in the inventory.
	Labels map[string]string
	Vars   *jsondoc.Node
	// Overrides counts the rules by which its set treats its cluster apart from others.
	Overrides int
	// Layer gives the Application by itself, with no help from a default.
	Layer *view.Layer
	// Disabled, if set, is the comment that says why.
	Disabled string
}

// App is the content of one app file.
type App struct {
	Copies []Copy
	// Name is set if the folder has another.
	Name string
	Each Each
	// Enabling are the selectors that put the app on clusters.
	Enabling []*Selector
	// Explanations lists the selectors that could set a group of copies apart. Without it the file has no selectors.
	Explanations func(group []int) []*Selector
	// Inherited is what the fleet file lays under the app.
	Inherited *view.Layer
	// Plain forgoes placeholders and nulls.
	Plain bool
}

// Text is the app file. shared is its base layer as it would be with nothing under it.
func (a App) Text() (text []byte, shared *view.Layer) {
	layers := make([]*jsondoc.Node, len(a.Copies))
	for i, c := range a.Copies {
		layers[i] = c.Layer.Node()
	}
	if !a.Plain {
		layers = generalize(a.Copies, pinSources(layers, a.isUsual))
	}
	// The fleet's vars are of no concern: an imported app takes none from its defaults.
	inherited := keys.Layer.Merge(builtIn(), a.Inherited.WithVars(nil).Node())
	base := share("", layers, !a.Plain)
	if a.Explanations != nil {
		base = a.withUsualBase(base, layers)
	}
	shared = (*view.Layer)(base)
	for key, value := range inherited.All() {
		lacks := func(layer *jsondoc.Node) bool { return layer.Get(key) == nil }
		if lacks(base) && !slices.ContainsFunc(layers, lacks) {
			base = base.With(key, value)
		}
	}
	entries := make([]*jsondoc.Node, len(layers))
	for i := range entries {
		entries[i] = withChartRevision((*view.Layer)(delta("", base, layers[i]))).Node()
	}
	file := delta("", inherited, base).With("each", a.Each.node(layers)).With("selectors", a.selectors(entries))
	if a.Name != "" {
		file = file.With("name", jsondoc.NewString(a.Name))
	}
	clusters, comments := a.clusters(entries)
	return format(file.With("clusters", clusters), keys.App, comments), shared
}

func (a App) isUsual(at int) bool { return a.Copies[at].Overrides == 0 }

func (a App) clusters(entries []*jsondoc.Node) (_ *jsondoc.Node, comments map[*jsondoc.Node]string) {
	var members []jsondoc.Member
	comments = map[*jsondoc.Node]string{}
	for i, c := range a.Copies {
		entry := entries[i]
		if c.Disabled != "" || !a.Selects(i) {
			entry = entry.With("enabled", jsondoc.NewBool(c.Disabled == ""))
		}
		if entry.Len() > 0 {
			members, comments[entry] = append(members, jsondoc.M(c.Cluster, entry)), c.Disabled
		}
	}
	if members == nil {
		return nil, nil
	}
	return jsondoc.NewObject(members...), comments
}

// Fleet is the text of a fleet file.
func Fleet(content *jsondoc.Node) []byte { return format(content, keys.Fleet, nil) }

// builtIn holds the defaults of the keys that every copy's layer sets.
func builtIn() *jsondoc.Node {
	return new(view.Layer).WithApplicationName(jsondoc.NewString("{{app}}-{{cluster}}")).
		WithProject(jsondoc.NewString(names.DefaultProject)).
		WithOnRemove(jsondoc.NewString("keep")).WithPaused(jsondoc.NewBool(false)).Node()
}

func withChartRevision(entry *view.Layer) *view.Layer {
	revision := entry.Source().TargetRevision()
	if revision == nil {
		return entry
	}
	rest := entry.Source().WithTargetRevision(nil)
	if rest.Node().Len() == 0 {
		rest = nil
	}
	return entry.WithSource(rest).WithChartRevision(revision)
}

// pinSources turns a revision that differs inside "sources" into a pin, so that the list is written once.
// The list keeps the commonest revision of the layers that are usual, or of all if none is.
func pinSources(layers []*jsondoc.Node, isUsual func(at int) bool) []*jsondoc.Node {
	layers = pin(layers, isUsual, (*view.Layer).WithChartRevision, false)
	return pin(layers, isUsual, (*view.Layer).WithValuesRevision, true)
}

type pinSetter func(*view.Layer, *jsondoc.Node) *view.Layer

func pin(layers []*jsondoc.Node, isUsual func(int) bool, withPin pinSetter, ofRefs bool) []*jsondoc.Node {
	takesPin := func(s *argo.Source) bool { return s.Ref() != nil == ofRefs }
	firsts, revisions := make([]*argo.Source, len(layers)), make([]*jsondoc.Node, len(layers))
	for i, layer := range layers {
		sources := (*view.Layer)(layer).Sources().Items()
		at := slices.IndexFunc(sources, takesPin)
		if at < 0 {
			return layers
		}
		firsts[i], revisions[i] = sources[at], sources[at].TargetRevision()
	}
	var voting []*jsondoc.Node
	for i, revision := range revisions {
		if isUsual(i) {
			voting = append(voting, revision)
		}
	}
	if voting == nil {
		voting = revisions
	}
	usual, _ := commonest(voting)
	pinned := slices.Clone(layers)
	for i, own := range revisions {
		if own == nil || same(own, usual) {
			continue
		}
		layer := (*view.Layer)(layers[i])
		sources := layer.Sources().Map(func(s *argo.Source) *argo.Source {
			if takesPin(s) && same(s.TargetRevision(), own) && (ofRefs || same(s.RepoURL(), firsts[i].RepoURL())) {
				return s.WithTargetRevision(usual)
			}
			return s
		})
		pinned[i] = withPin(layer, own).WithSources(sources).Node()
	}
	return pinned
}

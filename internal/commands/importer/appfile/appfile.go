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
	// Labels are the cluster's in the inventory.
	Labels map[string]string
	// Layer gives the Application by itself, with no help from a default.
	Layer *view.Layer
	// Disabled, if set, is the comment that says why.
	Disabled string
}

// App is the content of one app file.
type App struct {
	Copies []Copy
	// Each holds the values of itemVar.
	Each []string
	// Inherited is what the fleet file lays under the app.
	Inherited *view.Layer
	// Plain forgoes placeholders and nulls.
	Plain bool
}

// Text is the app file.
func (a App) Text() []byte {
	layers := make([]*jsondoc.Node, len(a.Copies))
	for i, c := range a.Copies {
		layers[i] = c.Layer.Node()
	}
	if !a.Plain {
		layers = generalize(a.Copies, pinSources(layers))
	}
	// The fleet's vars are of no concern: an imported app names none but its own.
	inherited := keys.Layer.Merge(builtIn(), a.Inherited.WithVars(nil).Node())
	base := share("", layers, !a.Plain)
	for key, value := range inherited.All() {
		lacks := func(layer *jsondoc.Node) bool { return layer.Get(key) == nil }
		if lacks(base) && !slices.ContainsFunc(layers, lacks) {
			base = base.With(key, value)
		}
	}
	clusters := make([]jsondoc.Member, len(layers))
	comments := map[*jsondoc.Node]string{}
	for i, c := range a.Copies {
		own := withChartRevision((*view.Layer)(delta("", base, layers[i])))
		entry := own.Node().With("enabled", jsondoc.NewBool(c.Disabled == ""))
		clusters[i], comments[entry] = jsondoc.M(c.Cluster, entry), c.Disabled
	}
	file := delta("", inherited, base).With("each", eachList(a.Each)).With("clusters", jsondoc.NewObject(clusters...))
	return format(file, keys.App, comments)
}

// Fleet is a fleet file that holds an inventory.
func Fleet(clusters *jsondoc.Node) []byte {
	return format(jsondoc.NewObject(jsondoc.M("clusters", clusters)), keys.Fleet, nil)
}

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
func pinSources(layers []*jsondoc.Node) []*jsondoc.Node {
	return pin(pin(layers, (*view.Layer).WithChartRevision, false), (*view.Layer).WithValuesRevision, true)
}

func pin(layers []*jsondoc.Node, withPin func(*view.Layer, *jsondoc.Node) *view.Layer, ofRefs bool) []*jsondoc.Node {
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
	usual, _ := commonest(revisions)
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

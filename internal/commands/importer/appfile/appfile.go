// Package appfile writes one app's copies as a person would: what they share once, and only the
// differences under each cluster.
package appfile

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// Copy is an app on one cluster.
type Copy struct {
	Cluster string
	// Labels are the cluster's in the inventory.
	Labels map[string]string
	// Layer gives the Application by itself, with no help from a default.
	Layer *jsondoc.Node
	// Disabled, if set, is the comment that says why.
	Disabled string
}

// App is the content of one app file.
type App struct {
	Copies []Copy
	// Each holds the values of itemVar.
	Each []string
	// Inherited is what the fleet file lays under the app.
	Inherited *jsondoc.Node
	// Plain forgoes placeholders and nulls.
	Plain bool
}

// Text is the app file.
func (a App) Text() []byte {
	layers := make([]*jsondoc.Node, len(a.Copies))
	for i, c := range a.Copies {
		layers[i] = c.Layer
	}
	if !a.Plain {
		layers = generalize(a.Copies, pinSources(layers))
	}
	// The fleet's vars are of no concern: an imported app names none but its own.
	inherited := keys.Layer.Merge(builtIn(), a.Inherited.With("vars", nil))
	base := share("", layers, !a.Plain)
	for key, value := range inherited.All() {
		if base.Get(key) == nil && !slices.ContainsFunc(layers, func(l *jsondoc.Node) bool { return l.Get(key) == nil }) {
			base = base.With(key, value)
		}
	}
	clusters := make([]jsondoc.Member, len(layers))
	comments := map[*jsondoc.Node]string{}
	for i, c := range a.Copies {
		entry := withChartRevision(delta("", base, layers[i])).With("enabled", jsondoc.NewBool(c.Disabled == ""))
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
	return jsondoc.NewObject(
		jsondoc.M("applicationName", jsondoc.NewString("{{app}}-{{cluster}}")),
		jsondoc.M("project", jsondoc.NewString("default")),
		jsondoc.M("onRemove", jsondoc.NewString("keep")),
		jsondoc.M("paused", jsondoc.NewBool(false)),
	)
}

func withChartRevision(entry *jsondoc.Node) *jsondoc.Node {
	revision := entry.Get("source", "targetRevision")
	if revision == nil {
		return entry
	}
	rest := entry.Get("source").With("targetRevision", nil)
	if rest.Len() == 0 {
		rest = nil
	}
	return entry.With("source", rest).With("chartRevision", revision)
}

// pinSources turns a revision that differs inside "sources" into a pin, so that the list is written once.
func pinSources(layers []*jsondoc.Node) []*jsondoc.Node {
	if slices.ContainsFunc(layers, func(l *jsondoc.Node) bool { return l.Get("sources") == nil }) {
		return layers
	}
	return pin(pin(layers, "chartRevision", false), "valuesRevision", true)
}

func pin(layers []*jsondoc.Node, key string, withRef bool) []*jsondoc.Node {
	firsts := make([]*jsondoc.Node, len(layers))
	for i, layer := range layers {
		sources := layer.Get("sources").Items()
		at := slices.IndexFunc(sources, func(s *jsondoc.Node) bool { return s.Get("ref") != nil == withRef })
		if at < 0 {
			return layers
		}
		firsts[i] = sources[at]
	}
	usual, _ := commonest(members(firsts, "targetRevision"))
	pinned := slices.Clone(layers)
	for i, first := range firsts {
		own := first.Get("targetRevision")
		if own == nil || same(own, usual) {
			continue
		}
		pinned[i] = layers[i].With(key, own).With("sources", layers[i].Get("sources").Map(func(_ string, s *jsondoc.Node) *jsondoc.Node {
			if s.Get("ref") != nil == withRef && same(s.Get("targetRevision"), own) && (withRef || same(s.Get("repoURL"), first.Get("repoURL"))) {
				return s.With("targetRevision", usual)
			}
			return s
		}))
	}
	return pinned
}

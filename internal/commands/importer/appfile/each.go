package appfile

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// itemVar is the var that "each" sets.
const itemVar = "item"

// Each is what makes several apps of one file.
type Each struct {
	// Directories is a glob of folders. Items then has their names, and otherwise the values of itemVar.
	Directories string
	Items       []string
}

// Fold gives the one layer that yields layers[i] for Items[i], or nil if they differ in more than that word.
func (e Each) Fold(layers []*view.Layer) *view.Layer {
	nodes := make([]*jsondoc.Node, len(layers))
	for i, layer := range layers {
		nodes[i] = layer.Node()
	}
	folded := (*view.Layer)(e.fold(nodes))
	if e.Items != nil && !strings.Contains(folded.ApplicationName().Str(), "{{vars.") {
		return nil // a second item would get the first one's name
	}
	return folded
}

func (e Each) fold(layers []*jsondoc.Node) *jsondoc.Node {
	first := layers[0]
	if !slices.ContainsFunc(layers, func(l *jsondoc.Node) bool { return !same(l, first) }) {
		return first
	}
	if !sameShape(layers) {
		return nil
	}
	if first.Is(jsondoc.String) {
		name := itemVar
		if e.Directories != "" {
			name = "basename"
		}
		templates := make([]string, len(layers))
		for i, layer := range layers {
			templates[i] = text.ReplaceWords(layer.Text, text.Swap{Word: e.Items[i], With: "{{vars." + name + "}}"})
		}
		if len(slices.Compact(templates)) > 1 {
			return nil
		}
		return jsondoc.NewString(templates[0])
	}
	folded := slices.Clone(first.Members)
	for at := range folded {
		column := make([]*jsondoc.Node, len(layers))
		for i, layer := range layers {
			column[i] = layer.Members[at].Value
		}
		if folded[at].Value = e.fold(column); folded[at].Value == nil {
			return nil
		}
	}
	return first.Rebuilt(first.Kind, folded)
}

func (e Each) node() *jsondoc.Node {
	if e.Directories != "" {
		return jsondoc.NewObject(jsondoc.T("directories", e.Directories))
	}
	if e.Items == nil {
		return nil
	}
	items := make([]*jsondoc.Node, len(e.Items))
	for i, value := range e.Items {
		items[i] = jsondoc.NewObject(jsondoc.M(itemVar, jsondoc.NewString(value)))
	}
	return jsondoc.NewArray(items...)
}

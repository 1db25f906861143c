package appfile

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// itemVar is the var that "each" sets.
const itemVar = "item"

// Fold gives the one layer that yields layers[i] for items[i], or nil if they differ in more than that word.
func Fold(layers []*jsondoc.Node, items []string) *jsondoc.Node {
	first := layers[0]
	if !slices.ContainsFunc(layers, func(l *jsondoc.Node) bool { return !same(l, first) }) {
		return first
	}
	if !sameShape(layers) {
		return nil
	}
	if first.Is(jsondoc.String) {
		templates := make([]string, len(layers))
		for i, layer := range layers {
			templates[i] = text.ReplaceWords(layer.Text, text.Swap{Word: items[i], With: "{{vars." + itemVar + "}}"})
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
		if folded[at].Value = Fold(column, items); folded[at].Value == nil {
			return nil
		}
	}
	return first.Rebuilt(first.Kind, folded)
}

func eachList(values []string) *jsondoc.Node {
	if values == nil {
		return nil
	}
	items := make([]*jsondoc.Node, len(values))
	for i, value := range values {
		items[i] = jsondoc.NewObject(jsondoc.M(itemVar, jsondoc.NewString(value)))
	}
	return jsondoc.NewArray(items...)
}

package appfile

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// itemVar is the var that "each" sets.
const itemVar = "item"

// Each is what makes several apps of one file: either Items, the values of itemVar, or Folders.
type Each struct {
	Items, Folders []string
	// Directories is a glob that, less Exclude, gives Folders. Without it they are listed.
	Directories string
	Exclude     []string
	Optional    bool
}

// Fold gives the one layer that yields layers[i] for item i, or nil if they differ in more than that word.
func (e Each) Fold(layers []*view.Layer) *view.Layer {
	nodes := make([]*jsondoc.Node, len(layers))
	for i, layer := range layers {
		nodes[i] = layer.Node()
	}
	folded := (*view.Layer)(e.fold(nodes))
	if len(e.Items)+len(e.Folders) > 0 && !strings.Contains(folded.ApplicationName().Str(), "{{vars.") {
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
		templates := make([]string, len(layers))
		for i, layer := range layers {
			templates[i] = text.ReplaceWords(layer.Text, e.swaps(i)...)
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

func (e Each) swaps(item int) []text.Swap {
	if e.Folders == nil {
		return []text.Swap{{Word: e.Items[item], With: "{{vars." + itemVar + "}}"}}
	}
	folder := e.Folders[item]
	return []text.Swap{{Word: folder, With: "{{vars.path}}"}, {Word: path.Base(folder), With: "{{vars.basename}}"}}
}

// node gives a listed folder the vars that a glob would, as far as the layers name them.
func (e Each) node(layers []*jsondoc.Node) *jsondoc.Node {
	if e.Directories != "" {
		each := jsondoc.NewObject(jsondoc.T("directories", e.Directories))
		if e.Exclude != nil {
			each = each.With("exclude", jsondoc.NewStrings(e.Exclude...))
		}
		if e.Optional {
			each = each.With("optional", jsondoc.NewBool(true))
		}
		return each
	}
	var items []*jsondoc.Node
	for _, value := range e.Items {
		items = append(items, jsondoc.NewObject(jsondoc.T(itemVar, value)))
	}
	if e.Folders != nil {
		used := jsondoc.NewArray(layers...).JSON()
		for _, folder := range e.Folders {
			items = append(items, config.FolderVars(folder, ".").
				Map(func(name string, value *jsondoc.Node) *jsondoc.Node {
					if strings.Contains(used, "{{vars."+name+"}}") {
						return value
					}
					return nil
				}))
		}
	}
	if items == nil {
		return nil
	}
	return jsondoc.NewArray(items...)
}

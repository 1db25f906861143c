package extract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// layer is the base layer of an app file, a selector or a cluster's entry.
type layer struct {
	path jsonedit.Path
	// cluster is set for an entry, and match for a selector.
	cluster, match string
	// own is the layer as written, and merged is that over the file's earlier layers.
	own, merged *view.Layer
	// under are the file's layers that apply before it, the latest first. A selector is taken to have only the base.
	under []*layer
}

func (l *layer) isBase() bool { return len(l.path) == 0 }

func (l *layer) isSelector() bool { return !l.isBase() && l.cluster == "" }

// name is for a selector's values file: "prod" for "env=prod", unless a cluster is called so.
func (l *layer) name(clusters []string) string {
	_, value, isPair := strings.Cut(l.match, "=")
	if isPair && !strings.ContainsAny(l.match, ",!") && !slices.Contains(clusters, names.Object(value)) {
		return names.Object(value)
	}
	return names.Object(cmp.Or(l.match, "all"))
}

// decidesValues reports whether the layer changes the inline values or the list of files.
func (l *layer) decidesValues() bool {
	helm := l.own.Source().Node().Raw("helm")
	return l.isBase() || helm.Is(jsondoc.Null) || helm.Raw("values").Or(helm.Raw("valuesObject")) != nil ||
		l.own.Node().Raw("values") != nil
}

// layersOf lists a file's layers, in the order in which they apply.
func layersOf(a *edit.AppFile) []*layer {
	base := &layer{own: a.App.Base, merged: a.App.Base}
	layers := []*layer{base}
	for i, s := range a.App.Selectors {
		layers = append(layers, &layer{path: jsonedit.Key("selectors").Item(i), match: s.Match.Text.Text,
			own: s.Layer, merged: config.Merge(base.own, s.Layer), under: []*layer{base}})
	}
	for _, entry := range a.App.Entries {
		l := &layer{path: edit.EntryPath(entry.Cluster), cluster: entry.Cluster, own: entry.Layer,
			under: selectedBy(a, layers, entry.Cluster)}
		var stack []*view.Layer
		for _, earlier := range slices.Backward(l.under) {
			stack = append(stack, earlier.own)
		}
		l.merged, layers = config.Merge(append(stack, l.own)...), append(layers, l)
	}
	return layers
}

// selectedBy lists the selectors that match a cluster, the latest first, and then the base layer.
func selectedBy(a *edit.AppFile, layers []*layer, cluster string) (matching []*layer) {
	for i, s := range slices.Backward(a.App.Selectors) {
		if s.Match.Has(a.On(cluster).Cluster) {
			matching = append(matching, layers[1+i])
		}
	}
	return append(matching, layers[0])
}

// checkSelectors refuses values that two selectors may both add to, since no one list of files can say that for a
// cluster that joins later.
func checkSelectors(layers []*layer) error {
	var labels []string
	for _, l := range layers {
		if !l.isSelector() || l.own.Source().Helm().ValuesObject() == nil {
			continue
		}
		label, _, _ := strings.Cut(l.match, "=")
		labels = append(labels, label)
		if len(labels) > 1 && (label != labels[0] || strings.ContainsAny(label, "!, ")) {
			return errors.New("two selectors that can match one cluster each have a valuesObject")
		}
	}
	return nil
}

// tokens stand for placeholders while values are parsed, since "{{" would open a map in YAML.
type tokens struct{ names []string }

const tokenPrefix = "fanoutplaceholder"

func token(number int) string { return fmt.Sprint(tokenPrefix, number, "x") }

// replace puts in the values of the placeholders that known has, and tokens for the others.
func (t *tokens) replace(text string, known map[string]string) string {
	return placeholder.Fill(text, true, func(name string) string {
		if value, is := known[name]; is {
			return value
		}
		if !slices.Contains(t.names, name) {
			t.names = append(t.names, name)
		}
		return token(slices.Index(t.names, name))
	})
}

// restore gives a text as an app file holds it.
func (t *tokens) restore(text string) string {
	text = placeholder.Escape(text, true)
	for number, name := range t.names {
		text = strings.ReplaceAll(text, token(number), "{{"+name+"}}")
	}
	return text
}

func (t *tokens) replaceIn(value *jsondoc.Node, known map[string]string) *jsondoc.Node {
	if value.Is(jsondoc.String) {
		return jsondoc.NewString(t.replace(value.Text, known))
	}
	return value.Map(func(_ string, member *jsondoc.Node) *jsondoc.Node { return t.replaceIn(member, known) })
}

// inline gives the inline values of some Helm options, and their text if they are one.
func (t *tokens) inline(helm *argo.Helm, version argo.Version, known map[string]string) (*jsondoc.Node, string, error) {
	if object := helm.ValuesObject(); object != nil {
		return filtered(t.replaceIn(object, known), keep), "", nil
	}
	text := t.replace(helm.Values().Str(), known)
	values, err := version.ParseValues([]byte(text))
	if err != nil {
		return nil, "", fmt.Errorf("its values cannot be read: %s", diag.HideQuoted(err))
	}
	return filtered(values, keep), text, nil
}

func keep(_ string, value *jsondoc.Node) *jsondoc.Node { return value }

// templated is the mask of the values that hold a placeholder, which a values file cannot.
func templated(values *jsondoc.Node) *jsondoc.Node {
	if values == nil || !strings.Contains(values.JSON(), tokenPrefix) {
		return nil
	} else if !values.Is(jsondoc.Object) {
		return picked
	}
	return filtered(values, func(key string, value *jsondoc.Node) *jsondoc.Node {
		if strings.Contains(key, tokenPrefix) {
			return picked
		}
		return templated(value)
	})
}

package config

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/jsondoc"
)

// Match is a label selector over clusters.
type Match struct {
	Text     *jsondoc.Node
	Optional bool
	selector labels.Selector
}

// Has reports whether the cluster matches.
func (m Match) Has(cluster *Cluster) bool { return m.selector.Matches(cluster.Labels) }

// match reads the "match" and "optional" of an object.
func (f *Fleet) match(holder *jsondoc.Node, findings *diag.List) Match {
	m := Match{holder.Get("match"), holder.Get("optional").IsTrue(), labels.Nothing()}
	if m.Text == nil {
		return m
	}
	selector, err := labels.Parse(m.Text.Text)
	if err != nil {
		findings.Add(diag.BadValue, m.Text.At, "%q is not a label selector: %v", m.Text.Text, err).
			WithHint(`write it like "env=prod", "env in (dev, staging),region!=us" or "" for all`)
		return m
	}
	m.selector = selector
	switch {
	case f.Broken:
	case !f.HasInventory:
		requirements, _ := selector.Requirements()
		if slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != NameLabel }) {
			findings.Add(diag.NeedsInventory, m.Text.At, `without an inventory, clusters have only the label "name"`).
				WithHint(`list the clusters and their labels under "clusters"`)
		}
	case !m.Optional && !slices.ContainsFunc(f.Clusters, m.Has):
		findings.Add(diag.NoMatch, m.Text.At, "%q matches no cluster", m.Text.Text).
			WithHint(`%s (add "optional": true if it may match nothing)`, diag.Suggest(m.Text.Text, f.labelPairs()))
	case !m.Optional:
		f.reportSlips(m, findings)
	}
	return m
}

// reportSlips warns of a label or a value that no cluster has and that is close to one, as in
// "env in (dev, prdo)". Such a selector still matches, only not what was meant.
func (f *Fleet) reportSlips(m Match, findings *diag.List) {
	report := func(noun, typed string, known, named []string) {
		if slices.Contains(known, typed) {
			return
		}
		if meant := diag.Closest(typed, known); meant != "" && !slices.Contains(named, meant) {
			findings.Add(diag.Ignored, m.Text.At, "no cluster has the %s %q", noun, typed).
				WithHint(`did you mean %q? (add "optional": true if none need have it)`, meant)
		}
	}
	requirements, _ := m.selector.Requirements()
	for _, r := range requirements {
		known := f.labels()
		report("label", r.Key(), known.names, nil)
		for _, value := range r.ValuesUnsorted() {
			report("label value", value, known.values[r.Key()], r.ValuesUnsorted())
		}
	}
}

// knownLabels are those that some cluster of the inventory has.
type knownLabels struct {
	names  []string
	values map[string][]string
}

func (f *Fleet) labels() knownLabels {
	f.gatherLabels.Do(func() {
		values := map[string][]string{}
		for _, cluster := range f.Clusters {
			for name, value := range cluster.Labels {
				values[name] = append(values[name], value)
			}
		}
		f.known = knownLabels{slices.Sorted(maps.Keys(values)), values}
	})
	return f.known
}

func (f *Fleet) labelPairs() []string {
	var pairs []string
	for name, values := range f.labels().values {
		for _, value := range values {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

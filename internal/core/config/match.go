package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Match is a label selector over clusters.
type Match struct {
	Text     *jsondoc.Node
	Optional bool
	selector labels.Selector
}

// Has reports whether the cluster matches.
func (m Match) Has(cluster *Cluster) bool { return cluster.Matches(m.selector) }

// selecting is any object of the files that picks clusters.
type selecting interface {
	Match() *jsondoc.Node
	Optional() *jsondoc.Node
}

func (f *Fleet) match(holder selecting, findings *diag.List) Match {
	m := Match{holder.Match(), holder.Optional().IsTrue(), labels.Nothing()}
	if m.Text == nil {
		return m
	}
	selector, err := labels.Parse(m.Text.Text)
	if err != nil {
		findings.Add(diag.BadValue, m.Text.At, "%q is not a label selector: %v", m.Text.Text, err).
			WithHint(`write it like "env=prod", "env in (dev, staging),region!=us", "name in (eu, us)" or "" for all`)
		return m
	}
	m.selector = selector
	switch {
	case f.Broken:
	case !f.HasInventory:
		requirements, _ := selector.Requirements()
		isUnknown := func(r labels.Requirement) bool {
			return r.Key() != NameLabel && (r.Key() != StageLabel || len(f.Stages) == 0)
		}
		if slices.ContainsFunc(requirements, isUnknown) {
			findings.Add(diag.NeedsInventory, m.Text.At,
				`without an inventory, clusters have only the labels "name" and "stage"`).
				WithHint(`list the clusters and their labels under "clusters"`)
		}
	case !m.Optional && !slices.ContainsFunc(f.Clusters, m.Has):
		if f.ReportRetired(f.retiredIn(m), m.Text.At, findings) {
			break
		}
		findings.Add(diag.NoMatch, m.Text.At, "%q matches no cluster", m.Text.Text).
			WithHint(`%s (add "optional": true if it may match nothing)`, diag.Suggest(m.Text.Text, f.labelPairs()))
	case !m.Optional:
		f.ReportMistyped(selector, m.Text.At, findings)
	}
	return m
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

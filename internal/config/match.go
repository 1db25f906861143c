package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repotree"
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
	}
	return m
}

func (f *Fleet) labelPairs() []string {
	var pairs []string
	for _, cluster := range f.Clusters {
		for name, value := range cluster.Labels {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// Paths are globs from the repo's root. Each covers what it matches, and all below that.
type Paths struct {
	Globs []string
	At    diag.Pos
}

func readPaths(list *jsondoc.Node, findings *diag.List) Paths {
	paths := Paths{At: list.Pos()}
	for _, item := range list.All() {
		glob, inside := repotree.Locate(".", item.Text)
		if !inside || item.Text == "" || !doublestar.ValidatePattern(glob) {
			findings.Add(diag.BadValue, item.At, "%q is not a glob of paths in the repo", item.Text).WithHint(`write it like "teams/payments/**"`)
			continue
		}
		paths.Globs = append(paths.Globs, glob)
	}
	return paths
}

// Cover reports whether a glob matches the path or a folder above it.
func (p Paths) Cover(name string) bool {
	for _, glob := range p.Globs {
		if glob == "." {
			return true
		}
		if !strings.HasPrefix(name+"/", literalPrefix(glob)) {
			continue
		}
		for at := name; at != "." && at != ".."; at = path.Dir(at) {
			if doublestar.MatchUnvalidated(glob, at) {
				return true
			}
		}
	}
	return false
}

func literalPrefix(glob string) string {
	if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
		return glob[:i]
	}
	return glob
}

// Folder is the deepest path that holds all that the globs can match.
func (p Paths) Folder() string {
	common := ""
	for _, glob := range p.Globs {
		base := literalPrefix(glob)
		if base != glob {
			base = path.Dir(base + "x")
		}
		if common == "" {
			common = base
		}
		for !repotree.Within(base, common) {
			common = path.Dir(common)
		}
	}
	return path.Clean(common)
}

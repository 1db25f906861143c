package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// readTurnover reads the keys through which clusters come and go.
func (f *Fleet) readTurnover(n *view.Fleet) {
	f.Retired, f.SyncedVars = map[string]*Cluster{}, map[string]string{}
	for name, retired := range n.Retired().All() {
		if f.Cluster(name) != nil {
			continue // it is back
		}
		f.Retired[name] = UnlistedCluster(name, retired.Node().KeyPos())
		for label, value := range retired.Labels().All() {
			f.Retired[name].Labels[label] = value.Text
		}
	}
	for name, annotation := range n.ClusterSync().Vars().All() {
		f.SyncedVars[name] = annotation.Text
	}
}

// ReportRetired warns if a place names a retired cluster, and reports whether it does.
func (f *Fleet) ReportRetired(cluster string, at diag.Pos, findings *diag.List) bool {
	if f.Retired[cluster] != nil {
		findings.Add(diag.RetiredCluster, at, "the cluster %q is retired, so this has no effect", cluster).
			WithHint("remove it")
	}
	return f.Retired[cluster] != nil
}

// retiredIn is the first retired cluster that a selector matches, or "".
func (f *Fleet) retiredIn(m Match) string {
	for _, name := range slices.Sorted(maps.Keys(f.Retired)) {
		if m.Has(f.Retired[name]) {
			return name
		}
	}
	return ""
}

// Matches are the selectors of the fleet file, other than those of freezes.
func (f *Fleet) Matches() (all []Match) {
	for _, stage := range f.Stages {
		all = append(all, stage.Match)
	}
	for _, override := range f.Overrides {
		all = append(all, override.Match)
	}
	for _, environment := range f.Environments {
		all = append(all, environment.Match)
	}
	for _, project := range f.Projects {
		all = slices.AppendSeq(all, maps.Values(project.Matches))
	}
	return all
}

// IsKnownAs reports whether this is the cluster that Argo CD has under a name and a server.
func (c *Cluster) IsKnownAs(name, server string) bool {
	if own := c.Destination.Server(); own != nil {
		return strings.TrimRight(own.Text, "/") == strings.TrimRight(server, "/")
	}
	return c.Destination.Name().Str() == name
}

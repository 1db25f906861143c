package edit

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// AppOnCluster is the app on one cluster.
type AppOnCluster struct {
	*AppFile
	Cluster *config.Cluster
}

func (a *AppFile) On(cluster string) AppOnCluster {
	return AppOnCluster{a, a.Fleet.ClusterNamed(cluster, diag.Pos{})}
}

func EntryPath(cluster string) jsonedit.Path { return jsonedit.Key("clusters").Name(cluster) }

// Entry is where the cluster's entry is in the file, or would be.
func (p AppOnCluster) Entry() jsonedit.Path { return EntryPath(p.Cluster.Name) }

func (p AppOnCluster) Layers() config.ClusterStack { return p.Stack.On(p.Cluster) }

func (p AppOnCluster) IsEnabled() bool { return p.Layers().Enabled().IsTrue() }

func (p AppOnCluster) RefuseOverridden(by *jsondoc.Node, format string, args ...any) *Refusal {
	return Refuse(format, args...).WithHint("it is at %s, and wins over every app file", by.KeyPos())
}

// Applications are the app's enabled placements on the cluster: one for each item of "each".
func (p AppOnCluster) Applications(result *expand.Result) []*expand.Placement {
	ofApp := within(result.Placements, func(other *expand.Placement) string { return other.File }, p.App.File)
	return enabled(within(ofApp, func(other *expand.Placement) string { return other.Cluster }, p.Cluster.Name))
}

// AllApplications are the app's enabled placements on every cluster.
func (a *AppFile) AllApplications(result *expand.Result) []*expand.Placement {
	return enabled(within(result.Placements, func(p *expand.Placement) string { return p.File }, a.App.File))
}

// within is the run of placements that have a key, by which they are sorted.
func within(all []*expand.Placement, keyOf func(*expand.Placement) string, key string) []*expand.Placement {
	all = all[sort.Search(len(all), func(i int) bool { return keyOf(all[i]) >= key }):]
	return all[:sort.Search(len(all), func(i int) bool { return keyOf(all[i]) > key })]
}

func enabled(placements []*expand.Placement) []*expand.Placement {
	return Only(placements, func(p *expand.Placement) bool { return p.Enabled })
}

// Expect adds a check on each of the place's Applications as the edit leaves them.
func (p AppOnCluster) Expect(check func(*expand.Placement) error) {
	p.Checks = append(p.Checks, func(after *expand.Result, _ *compare.Report) error {
		for _, application := range p.Applications(after) {
			if err := check(application); err != nil {
				return err
			}
		}
		return nil
	})
}

// Only is a copy with the items to keep.
func Only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func ClusterNames(places []AppOnCluster) []string {
	names := make([]string, len(places))
	for i, p := range places {
		names[i] = p.Cluster.Name
	}
	return names
}

func NamesOf(places []AppOnCluster) string { return strings.Join(ClusterNames(places), ", ") }

// AppOnGroup is the app on those clusters of a group that an edit acts on.
type AppOnGroup struct {
	*AppFile
	Group    selection.Group
	Clusters []AppOnCluster
}

func (a *AppFile) Within(group selection.Group) AppOnGroup {
	g := AppOnGroup{AppFile: a, Group: group}
	for _, cluster := range group.Clusters {
		g.Clusters = append(g.Clusters, AppOnCluster{a, cluster})
	}
	return g
}

// Alone is the scope of just this place, for which an edit writes the cluster's entry.
func (p AppOnCluster) Alone() AppOnGroup {
	return p.Within(selection.Group{Clusters: []*config.Cluster{p.Cluster}})
}

// Those narrows the places. What is written for a stage or a selector still holds for all of it.
func (g AppOnGroup) Those(keep func(AppOnCluster) bool) AppOnGroup {
	g.Clusters = Only(g.Clusters, keep)
	return g
}

// Argument is how a command line names the group.
func (g AppOnGroup) Argument() string {
	if g.Group.Literal || slices.Contains(selection.WhereNames(g.Before), g.Group.Typed) && g.Group.Matches != nil {
		return g.Group.Typed
	}
	return cmp.Or(strings.Join(ClusterNames(g.Clusters), " "), g.Group.Typed)
}

func (g AppOnGroup) NotRunning() *Refusal {
	r := Refuse("%s does not run on %q", g.App.Name, g.Group.Typed)
	if known := selection.WhereNames(g.Before); g.Group.Literal && !slices.Contains(known, g.Group.Typed) {
		return r.WithHint("%s", diag.Suggest(g.Group.Typed, known))
	}
	return r.WithHint("`argocd-fanout enable %s %s` puts it there", g.App.Name, g.Argument())
}

func (p AppOnCluster) RefuseFrozen(application *expand.Placement) *Refusal {
	return Refuse("%s is frozen on %s: %s", p.App.Name, p.Cluster.Name, application.Frozen).
		WithHint("wait for the freeze to end, or let this app through with `argocd-fanout unfreeze %s --app %s`",
			p.Cluster.Name, p.App.Name).Because(Frozen)
}

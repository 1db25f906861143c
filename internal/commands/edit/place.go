package edit

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// place is the app on one cluster.
type place struct {
	*appEdit
	cluster *config.Cluster
}

func (a *appEdit) on(cluster string) place {
	return place{a, a.fleet.ClusterNamed(cluster, diag.Pos{})}
}

func entryOf(cluster string) jsonedit.Path { return jsonedit.Key("clusters").Name(cluster) }

// entry is where the cluster's entry is in the file, or would be.
func (p place) entry() jsonedit.Path { return entryOf(p.cluster.Name) }

func (p place) layers() config.ClusterStack { return p.stack.On(p.cluster) }

func (p place) isEnabled() bool { return p.layers().Enabled().IsTrue() }

func (p place) defeated(by *jsondoc.Node, format string, args ...any) *Refusal {
	return refuse(format, args...).hint("it is at %s, and wins over every app file", by.KeyPos())
}

// applications are the app's enabled placements on the cluster: one for each item of "each".
func (p place) applications(result *expand.Result) []*expand.Placement {
	return only(p.allApplications(result), func(other *expand.Placement) bool {
		return other.Cluster == p.cluster.Name
	})
}

// allApplications are the app's enabled placements on every cluster.
func (a *appEdit) allApplications(result *expand.Result) []*expand.Placement {
	all := result.Placements
	all = all[sort.Search(len(all), func(i int) bool { return all[i].File >= a.app.File }):]
	all = all[:sort.Search(len(all), func(i int) bool { return all[i].File > a.app.File })]
	return only(all, func(p *expand.Placement) bool { return p.Enabled })
}

// expect adds a check on each of the place's Applications as the edit leaves them.
func (p place) expect(check func(*expand.Placement) error) {
	p.checks = append(p.checks, func(after *expand.Result, _ *diff.Report) error {
		for _, application := range p.applications(after) {
			if err := check(application); err != nil {
				return err
			}
		}
		return nil
	})
}

// only is a copy with the items to keep.
func only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func clusterNames(places []place) []string {
	names := make([]string, len(places))
	for i, p := range places {
		names[i] = p.cluster.Name
	}
	return names
}

func namesOf(places []place) string { return strings.Join(clusterNames(places), ", ") }

// scope is the app on those clusters of a group that an edit acts on.
type scope struct {
	*appEdit
	group  pick.Group
	places []place
}

func (a *appEdit) within(group pick.Group) scope {
	g := scope{appEdit: a, group: group}
	for _, cluster := range group.Clusters {
		g.places = append(g.places, place{a, cluster})
	}
	return g
}

// alone is the scope of just this place, for which an edit writes the cluster's entry.
func (p place) alone() scope { return p.within(pick.Group{Clusters: []*config.Cluster{p.cluster}}) }

// those narrows the places. What is written for a stage or a selector still holds for all of it.
func (g scope) those(keep func(place) bool) scope {
	g.places = only(g.places, keep)
	return g
}

// argument is how a command line names the group.
func (g scope) argument() string {
	if g.group.Literal || slices.Contains(pick.WhereNames(g.before), g.group.Typed) && g.group.Matches != nil {
		return g.group.Typed
	}
	return cmp.Or(strings.Join(clusterNames(g.places), " "), g.group.Typed)
}

func (g scope) notRunning() *Refusal {
	r := refuse("%s does not run on %q", g.app.Name, g.group.Typed)
	if known := pick.WhereNames(g.before); g.group.Literal && !slices.Contains(known, g.group.Typed) {
		return r.hint("%s", diag.Suggest(g.group.Typed, known))
	}
	return r.hint("`argocd-fanout enable %s %s` puts it there", g.app.Name, g.argument())
}

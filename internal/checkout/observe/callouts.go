package observe

import (
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// findUnread gives a cell to each Application of a listed repo that could not be expanded. They run all the same.
func (v *view) findUnread() {
	failed := map[string]*config.ListedRepo{}
	for _, repo := range v.result.Repos {
		if repo.Failed {
			failed[expand.ApplicationSetName(repo.ListedRepo)] = repo.ListedRepo
		}
	}
	fleet, o := v.result.Fleet, v.options
	for _, name := range slices.Sorted(maps.Keys(v.apps)) {
		app := v.apps[name]
		repo, labels := failed[app.Set()], app.Metadata.Labels
		if repo == nil {
			continue
		}
		cluster := clusterLabelled(fleet, labels[names.ClusterLabel])
		if !config.NameGlobs(o.Apps).Take(labels[names.AppLabel]) || !v.speaksFor(cluster.Zone) ||
			fleet.HasInventory && !slices.Contains(v.result.Inventory, cluster.Name) {
			continue
		}
		p := &expand.Placement{App: labels[names.AppLabel],
			File: config.InRepo(repo.URL, app.Metadata.Annotations.File),
			Team: repo.Team.Name, Repo: repo, Cluster: cluster.Name, Zone: cluster.Zone,
			Enabled: true, ApplicationName: name}
		p.ChartRevision = argo.MainSource(app.Spec().UnwrappedSources()).TargetRevision().Str()
		if name != names.Object(p.App+"-"+p.Cluster) {
			p.Item = name // it may be one of several
		}
		if freeze := expand.FreezeAt(fleet, p.Freezable(), cluster, app.Spec().Destination()); freeze != nil {
			p.Frozen = freeze.Reason.Str()
		}
		c := &Cell{Name: name, App: p.App, Cluster: p.Cluster, Stage: fleet.StageNameOf(p.Cluster), Zone: p.Zone,
			Link: v.Link(app), live: app, unread: p}
		c.set(live.Assessment{State: live.Unknown,
			Reason: fmt.Sprintf("%s has errors or cannot be read; Argo CD says %s",
				repo, app.Says())})
		v.orphans = append(v.orphans, c)
	}
}

func clusterLabelled(fleet *config.Fleet, label string) *config.Cluster {
	if i := slices.IndexFunc(fleet.Clusters,
		func(c *config.Cluster) bool { return names.LabelValue(c.Name) == label }); i >= 0 {
		return fleet.Clusters[i]
	}
	return fleet.ClusterNamed(label, diag.Pos{})
}

// withUnread is the result with a placement for each of those cells, which the table needs.
func (r *Report) withUnread() *expand.Result {
	all := *r.result
	all.Placements = slices.Clip(all.Placements)
	for _, c := range r.Cells {
		if c.unread != nil {
			shown := *c.unread
			if shown.Paused = !c.live.SyncsByItself(); !shown.Paused {
				shown.Frozen = ""
			}
			all.Placements = append(all.Placements, &shown)
		}
	}
	return &all
}

// callOuts name the Applications that may do what the files forbid, whatever their state.
func callOuts(cells []*Cell) (notes []string) {
	var syncing, deleting []string
	for _, c := range cells {
		p := c.Placement()
		if c.unread != nil {
			p = c.unread
		}
		if p == nil || c.live == nil {
			continue
		}
		if p.Frozen != "" && c.live.SyncsByItself() {
			syncing = append(syncing, c.Name)
		}
		if p.OnRemove == "keep" && c.live.Cascades() {
			deleting = append(deleting, c.Name)
		}
	}
	const patch = "kubectl patch application NAME --type merge -p "
	if syncing != nil {
		notes = append(notes, "SHOULD BE FROZEN, and still syncing: "+text.Some(syncing, len(syncing))+
			"; if the freeze is pushed and cannot arrive, pause each: "+patch+
			`'{"spec": {"syncPolicy": {"automated": null}}}'`)
	}
	if deleting != nil {
		const mostNamed = 20
		notes = append(notes, "a removal would DELETE the workloads of "+text.Some(deleting, mostNamed)+
			", whose files say keep; if the root does not take the finalizer off: "+patch+
			`'{"metadata": {"finalizers": null}}'`)
	}
	return notes
}

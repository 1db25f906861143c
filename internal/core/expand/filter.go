package expand

import (
	"path"
	"slices"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// filter is the part of the repo's output that a run is asked for.
type filter struct {
	apps, clusters nameFilter
	selector       labels.Selector
	team           *config.Team
	zones          []string
	kinds          map[string]bool
}

// nameFilter is a list of globs. An empty one takes every name.
type nameFilter struct {
	parameter string
	texts     []string
	globs     []glob.Glob
}

func newFilter(o *Options, findings *diag.List) filter {
	f := filter{
		apps: newNameFilter("app", o.Apps, findings), clusters: newNameFilter("cluster", o.Clusters, findings),
		kinds: map[string]bool{KindApplications: len(o.Kinds) == 0},
	}
	var err error
	if f.selector, err = labels.Parse(o.Selector); err != nil {
		badParameter(findings, "selector: %q is not a label selector: %v", o.Selector, err).
			WithHint("write it like env=prod")
	}
	known := []string{KindApplications, KindProjects, KindEnvironments, KindClusters, KindRepos}
	for _, kind := range o.Kinds {
		if f.kinds[kind] = true; !slices.Contains(known, kind) {
			badParameter(findings, "kinds: there is no kind %q", kind).WithHint("%s", diag.Suggest(kind, known))
		}
	}
	return f
}

func newNameFilter(parameter string, texts []string, findings *diag.List) nameFilter {
	f := nameFilter{parameter: parameter, texts: texts}
	for _, text := range texts {
		compiled, err := policy.CompileGlob(text)
		if err != nil {
			badParameter(findings, "%s: %q is not a glob: %v", parameter, text, err).WithHint("close each [ and {")
		}
		f.globs = append(f.globs, compiled)
	}
	return f
}

// fitFilterToFleet settles the parts of the filter that depend on the fleet file.
func (r *run) fitFilterToFleet() bool {
	var faults diag.List
	f, o := &r.filter, &r.opts
	if f.team = r.fleet.Team(o.Team); o.Team != "" && f.team == nil {
		faults.Add(diag.NoMatch, diag.Pos{}, "team: the fleet has no team %q", o.Team).
			WithHint("%s", diag.Suggest(o.Team, r.fleet.TeamNames()))
	}
	zones := r.fleet.Zones()
	named := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return zone == "" })
	switch f.zones = []string{o.Zone}; {
	case o.Zone == "" && r.scope.AllZones:
		f.zones = zones
	case slices.Contains(zones, o.Zone):
	case o.Zone == "":
		faults.Add(diag.NoMatch, diag.Pos{}, "every cluster is in a zone, and no zone is named").
			WithHint("set zone: %s", diag.Suggest("", named))
	default:
		faults.Add(diag.NoMatch, diag.Pos{}, "zone: no cluster is in the zone %q", o.Zone).
			WithHint("%s", diag.Suggest(o.Zone, named))
	}
	// Roots per team must neither fight over the fleet's own objects nor mint them.
	if len(o.Kinds) == 0 && r.scansFleet() && r.rootPolicy == nil && f.team == nil {
		f.kinds[KindProjects], f.kinds[KindEnvironments], f.kinds[KindClusters] = true, true, true
		f.kinds[KindRepos] = len(o.Apps) == 0 // most repos would match none of them, and fail
	}
	if r.fleet.File == "" && !f.kinds[KindApplications] {
		faults.Add(diag.NoMatch, diag.Pos{}, "kinds: only a fleet file gives these kinds, and there is none").
			WithHint("name it with fleet")
	}
	for _, name := range o.Clusters {
		if cluster := r.fleet.Cluster(name); cluster != nil && !f.inZone(cluster) {
			faults.Add(diag.NoMatch, diag.Pos{}, "cluster: %q is in another zone", name).
				WithHint("set zone to %q", cluster.Zone)
		}
	}
	if r.fleet.HasInventory && len(faults) == 0 && !r.scope.AllowUnmatched {
		f.reportUnmatchedClusters(slices.DeleteFunc(slices.Clone(r.fleet.Clusters),
			func(c *config.Cluster) bool { return !f.inZone(c) }), &faults)
	}
	if len(faults) == 0 {
		r.fleet.ReportMistyped(f.selector, diag.Pos{}, &r.findings)
	}
	for _, cluster := range r.fleet.Clusters {
		if f.takesCluster(cluster) {
			r.result.Inventory = append(r.result.Inventory, cluster.Name)
		}
	}
	r.result.PrintsFleet = f.kinds[KindProjects]
	r.findings = append(r.findings, faults...)
	return len(faults) == 0
}

func (r *run) scansFleet() bool {
	return r.fleet.File != "" && r.fleet.Repo == "" && repotree.Within(r.fleet.File, r.opts.Dir)
}

// takesAllClusters reports whether no cluster is filtered out.
func (r *run) takesAllClusters() bool {
	return len(r.opts.Clusters) == 0 && r.opts.Selector == "" && len(r.filter.zones) == len(r.fleet.Zones())
}

func (f nameFilter) takes(name string) bool {
	return len(f.globs) == 0 || slices.Contains(f.texts, name) ||
		slices.ContainsFunc(f.globs, func(g glob.Glob) bool { return g.Match(name) })
}

func (f *filter) inZone(c *config.Cluster) bool { return slices.Contains(f.zones, c.Zone) }

func (f *filter) takesCluster(c *config.Cluster) bool {
	return f.inZone(c) && f.clusters.takes(c.Name) && c.Matches(f.selector)
}

// coversFolder passes over only what another team owns. A file that nobody owns may be this team's, moved by mistake.
func (r *run) coversFolder(dir string) bool {
	owns := func(team *config.Team) bool { return team.Paths.Cover(path.Join(dir, names.AppFile)) }
	return r.filter.team == nil || owns(r.filter.team) || !slices.ContainsFunc(r.fleet.Teams, owns)
}

// reportUnmatched reports a filter that matches nothing. A slip in one would otherwise delete all that it meant.
func (f *filter) reportUnmatched(outcomes []*outcome, fleet *config.Fleet, findings *diag.List) {
	var apps []string
	var clusters []*config.Cluster
	for _, o := range outcomes {
		apps, clusters = append(apps, o.name), append(clusters, o.clusters...)
	}
	f.apps.reportUnmatched(apps, findings)
	if !fleet.HasInventory {
		f.reportUnmatchedClusters(clusters, findings)
	}
}

func (f *filter) narrowsClusters() bool { return len(f.clusters.globs) > 0 || !f.selector.Empty() }

func (f *filter) reportUnmatchedClusters(clusters []*config.Cluster, findings *diag.List) {
	known := make([]string, len(clusters))
	for i, c := range clusters {
		known[i] = c.Name
	}
	f.clusters.reportUnmatched(known, findings)
	if !f.selector.Empty() && !slices.ContainsFunc(clusters, f.takesCluster) {
		findings.Add(diag.NoMatch, diag.Pos{}, "selector: %q matches no cluster", f.selector.String()).
			WithHint("check it against the labels in the fleet's inventory")
	}
}

func (f nameFilter) reportUnmatched(known []string, findings *diag.List) {
	for i, text := range f.texts {
		if !slices.Contains(known, text) && !slices.ContainsFunc(known, f.globs[i].Match) {
			findings.Add(diag.NoMatch, diag.Pos{}, "%s: %q matches no %s", f.parameter, text, f.parameter).
				WithHint("%s", diag.Suggest(text, known))
		}
	}
}

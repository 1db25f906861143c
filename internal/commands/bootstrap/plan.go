package bootstrap

import (
	"errors"
	"slices"

	"github.com/gobwas/glob"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// plan gives each way of splitting its own root names.
// Were a name reused with a narrower filter, that root would prune the rest.
func (r *Request) plan() ([]root, error) {
	if r.Plain != "" {
		return r.planPlain(), nil
	}
	fleet := r.Result.Fleet
	dir, err := r.safePath(fleet.Team(r.Options.Team))
	if err != nil {
		return nil, err
	}
	whole := root{name: r.nameFor(r.Options), path: dir, opts: r.Options, owns: ownsAll}
	if r.Per == "" {
		return []root{whole}, nil
	}
	if len(r.Options.Kinds) > 0 {
		return nil, errors.New("--per sets kinds for each root, so --kinds cannot be given with it")
	}
	var roots []root
	// The fleet's own objects get a root that reads no app file, so that none can stop it.
	if r.Result.PrintsFleet {
		own := root{path: dir, opts: r.Options, owns: func(*expand.Placement) bool { return false }}
		own.opts.Apps = nil
		own.name = names.FleetRoot(r.nameFor(own.opts))
		own.opts.Kinds = []string{expand.KindProjects, expand.KindEnvironments, expand.KindClusters}
		if fleet.HasRepos() {
			own.opts.Kinds = append(own.opts.Kinds, expand.KindRepos)
		}
		roots = append(roots, own)
	}
	whole.opts.Kinds = []string{expand.KindApplications}
	if r.Per == "cluster" {
		return append(roots, r.perCluster(whole)...), nil
	}
	if len(fleet.Teams) == 0 {
		return nil, errors.New(`--per team needs a fleet file with "teams"`)
	}
	for _, team := range fleet.Teams {
		if r.Options.Team != "" && r.Options.Team != team.Name || team.HasRepos && len(team.Paths.Globs) == 0 {
			continue
		}
		own, err := r.forTeam(whole, team)
		if err != nil {
			return nil, err
		}
		roots = append(roots, own)
	}
	return roots, nil
}

func ownsAll(*expand.Placement) bool { return true }

// clusters are those that get a root. One of the inventory has it before it has an app.
func (r *Request) clusters() []string {
	clusters := slices.Clone(r.Result.Inventory)
	for _, p := range r.Result.Placements {
		clusters = append(clusters, p.Cluster)
	}
	slices.Sort(clusters)
	return slices.Compact(clusters)
}

func (r *Request) perCluster(whole root) []root {
	everyCluster := r.Options
	everyCluster.Clusters, everyCluster.Selector = nil, ""
	prefix := r.nameFor(everyCluster)
	var roots []root
	for _, cluster := range r.clusters() {
		own := root{name: names.ClusterRoot(prefix, cluster), path: whole.path, opts: whole.opts}
		own.owns = func(p *expand.Placement) bool { return p.Cluster == cluster }
		own.opts.Clusters, own.opts.Selector = []string{glob.QuoteMeta(cluster)}, ""
		roots = append(roots, own)
	}
	return roots
}

func (r *Request) forTeam(whole root, team *config.Team) (root, error) {
	dir, err := r.safePath(team)
	everyTeam := r.Options
	everyTeam.Team = ""
	own := root{name: names.TeamRoot(r.nameFor(everyTeam), team.Name), path: dir, opts: whole.opts}
	own.owns = func(p *expand.Placement) bool { return p.Team == team.Name }
	// "dir" stays wide, so that the root follows the team's paths as the fleet file changes them.
	own.opts.Team = team.Name
	own.opts.AllowEmpty = own.opts.AllowEmpty || !slices.ContainsFunc(r.Result.Placements, own.owns)
	return own, err
}

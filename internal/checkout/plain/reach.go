package plain

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// reach is what a run has seen in full, and so may remove files of.
type reach struct {
	// filtered says that the options leave something out besides zones, and partial that broken app files do.
	filtered, partial bool
	options           expand.Options
	result            *expand.Result
	// repos has each listed repo's ID, with whether it was read and gave a result.
	repos map[string]bool
	// seen are the app files that were expanded, and skipped those that then lost an Application to a fault.
	seen, skipped map[string]bool
}

func (r *reach) note(result *expand.Result, options expand.Options) {
	r.result, r.options = result, options
	r.repos, r.seen, r.skipped = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, repo := range result.Fleet.Repos {
		r.repos[repo.ID()] = false
	}
	for _, repo := range result.Repos {
		r.repos[repo.ID()] = !repo.Failed && !repo.Empty
	}
	for _, p := range result.Placements {
		r.seen[p.File] = true
	}
}

// covers reports whether the run would have given the file, were it still asked for.
func (r *reach) covers(f *file) bool {
	o, fleet := &r.options, r.result.Fleet
	switch {
	case o.Zone != "" && f.zoneFolder() != ZoneFolder(o.Zone):
		return false
	case f.App == "":
		return !r.filtered && (r.result.PrintsFleet || fleet.File == "")
	case r.isUnlisted(f):
		return !r.filtered && fleet.DeleteOnRemove
	case f.Repo != "" && !r.repos[f.Repo], r.skipped[f.File]:
		return false
	case r.filtered || r.partial && f.Repo == "":
		return r.seen[f.File] && config.NameGlobs(o.Clusters).Take(f.Cluster) &&
			(o.Selector == "" || slices.Contains(r.result.Inventory, f.Cluster))
	}
	return true
}

func (r *reach) isUnlisted(f *file) bool {
	_, listed := r.repos[f.Repo]
	return f.Repo != "" && !listed
}

// releases reports whether another repo may take over the file's Application.
func (r *reach) releases(f *file) bool { return r.covers(f) || r.isUnlisted(f) }

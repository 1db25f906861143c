package observe

import (
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Pick chooses the Applications to look at.
type Pick func(*expand.Placement) bool

// PickOf takes an app on the clusters that where names, or on all. The result must have details.
// A name that takes no Application is an error, so that a slip never passes for health.
func PickOf(result *expand.Result, dir, app string, where []string) (Pick, error) {
	apps, err := selection.Apps(result, dir, app)
	if err != nil {
		return nil, err
	}
	groups, err := selection.Where(result, where, "")
	if err != nil {
		return nil, err
	}
	files := map[string]bool{}
	for _, app := range apps {
		files[app.File] = true
	}
	runs := func(p *expand.Placement) bool { return p.Enabled && files[p.File] }
	if !slices.ContainsFunc(result.Placements, runs) {
		return nil, fmt.Errorf("%s runs on no cluster that is asked for", app)
	}
	for _, group := range groups {
		if !slices.ContainsFunc(result.Placements,
			func(p *expand.Placement) bool { return runs(p) && group.Has(p.Cluster) }) {
			return nil, fmt.Errorf("%s does not run on %s", app, group.Typed)
		}
	}
	return func(p *expand.Placement) bool {
		return runs(p) && (len(groups) == 0 || slices.ContainsFunc(groups, func(g selection.Group) bool {
			return g.Has(p.Cluster)
		}))
	}, nil
}

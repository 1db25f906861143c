package selection

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// AsFilters rewrites what a person typed for the filters "app" and "cluster" in a root's terms, which know neither
// folders nor stages. What names nothing is left for the run to report. The index has Fleet and Apps.
func AsFilters(o *expand.Options, index *expand.Result) {
	var apps []string
	for _, typed := range o.Apps {
		found, err := Apps(index, o.Dir, typed)
		if err != nil || IsGlob(typed) && !strings.Contains(typed, "/") { // a glob of names also fits other commits
			apps = append(apps, typed)
			continue
		}
		for _, app := range found {
			apps = append(apps, app.Name)
		}
	}
	var clusters []string
	for _, typed := range o.Clusters {
		switch group, err := find(index, typed); {
		case err != nil || group.Literal || IsGlob(typed):
			clusters = append(clusters, typed)
		case len(o.Clusters) == 1 && len(group.Matches) > 0: // which also takes clusters that join the stage
			o.Selector = Both(group.Matches[0], o.Selector)
		default:
			for _, cluster := range group.Clusters {
				clusters = append(clusters, cluster.Name)
			}
		}
	}
	o.Apps, o.Clusters = apps, clusters
}

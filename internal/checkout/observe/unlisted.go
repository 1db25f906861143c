package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// NoteUnlisted adds a note on the clusters that Argo CD has and the fleet's inventory lacks. It needs a right that
// looking at Applications does not, so it passes over an Argo CD that does not answer.
func (m *Monitor) NoteUnlisted(ctx context.Context, report *Report) {
	fleet := report.result.Fleet
	if !fleet.HasInventory || len(m.Repo.Options.Apps) > 0 {
		return
	}
	var unlisted []string
	for _, argo := range slices.Collect(maps.Values(m.argos)) {
		if !argo.answered {
			continue
		}
		known, _ := argo.Clusters(ctx)
		for _, k := range known {
			isListed := func(c *config.Cluster) bool { return c.IsKnownAs(k.Name, k.Server) && m.argoOf(c.Zone) == argo }
			// Every Argo CD has its own cluster, whether or not apps are to run there.
			if k.Server != names.InClusterServer && !slices.ContainsFunc(fleet.Clusters, isListed) {
				unlisted = append(unlisted, cmp.Or(k.Name, k.Server))
			}
		}
	}
	if slices.Sort(unlisted); len(unlisted) > 0 {
		const mostNamed = 8
		report.Notes = append(report.Notes, fmt.Sprintf(
			"Argo CD has %s that the fleet lacks: %s; `argocd-fanout cluster sync` adds such clusters",
			diag.Plural(len(unlisted), "cluster"), text.Some(unlisted, mostNamed)))
	}
}

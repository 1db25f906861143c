package fleetedit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
)

// Known is one Argo CD's answer.
type Known struct {
	Clusters []appset.Cluster
	// HasLost tells whether a cluster of the fleet that is not among them is seen to be gone.
	HasLost func(cluster string) (bool, error)
}

// KnownClusters asks each zone's Argo CD for its clusters. A source that is given for no zone stands for the zone
// unnamed. If one cannot be read, there is no answer at all.
func KnownClusters(
	ctx context.Context, o live.Options, unnamed, namespace string,
) (map[string]Known, error) {
	zones := o.Zones()
	if len(zones) == 0 || unnamed != "" && !slices.Contains(zones, unnamed) {
		zones = append(zones, "")
	}
	known := map[string]Known{}
	for _, given := range zones {
		zone := cmp.Or(given, unnamed)
		source, err := o.Open(zone, namespace)
		if err == nil {
			answer := Known{HasLost: func(cluster string) (bool, error) { return source.HasLost(ctx, cluster) }}
			answer.Clusters, err = source.Clusters(ctx)
			known[zone] = answer
		}
		if err != nil {
			return nil, fmt.Errorf("reading Argo CD's clusters: %w", err)
		}
	}
	return known, nil
}

package live

import (
	"context"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// HasLost reports whether Argo CD is seen to lack a cluster that its list of clusters leaves out. Its API also leaves
// out those that the caller may not see. So there it takes Applications of the cluster, all of which Argo CD refuses.
func (s *Source) HasLost(ctx context.Context, cluster string) (bool, error) {
	if !s.Filters() {
		return true, nil
	}
	label := names.LabelValue(cluster)
	apps, err := s.Applications(ctx, names.ClusterLabel+"="+label)
	apps = slices.DeleteFunc(apps, func(app *Application) bool { return app.Metadata.Labels[names.ClusterLabel] != label })
	isAccepted := func(app *Application) bool { return app.errorCondition("InvalidSpecError") == nil }
	return len(apps) > 0 && !slices.ContainsFunc(apps, isAccepted), err
}

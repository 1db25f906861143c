package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// ExplainRequest names an app and a cluster.
type ExplainRequest struct {
	App, Cluster string
	// Values also fetches the charts, and traces each Helm value.
	Values   bool
	Fetching *checkout.Fetching
}

// Explain explains an app of a checkout on a cluster. There is no explanation if the findings fail the run.
func Explain(ctx context.Context, repo *checkout.Checkout, r ExplainRequest) (*Explanation, diag.List, error) {
	e, findings, err := explainUnderRoot(ctx, repo, r.App, r.Cluster)
	if e == nil || !r.Values {
		return e, findings, err
	}
	session, err := repo.Session(ctx, *r.Fetching)
	if err != nil {
		return nil, findings, err
	}
	defer session.Close()
	renderer := session.Renderer(repo.ConfigRepo(ctx))
	for i, app := range e.Applications {
		e.Applications[i].Values, err = sourcesOf(app.object).helmValues(renderer)
		checkout.AddRenderFindings(&findings, app.object, workload.Result{Err: err})
	}
	return e, findings, nil
}

func explainUnderRoot(
	ctx context.Context, repo *checkout.Checkout, app, cluster string,
) (*Explanation, diag.List, error) {
	// The root's filters are set aside at first, so that they can be named as the reason.
	o := repo.Options
	hasFilters := len(o.Apps)+len(o.Clusters)+len(o.Kinds)+len(o.Selector+o.Zone) > 0
	o.Apps, o.Clusters, o.Selector, o.Zone, o.Kinds = []string{app}, nil, "", "", nil
	result, err := repo.ExpandFiles(ctx, repo.Files, o, expand.Scope{AllZones: true, Details: true})
	if err != nil {
		return nil, nil, err
	}
	if result.Failed() {
		return nil, result.Findings, nil
	}
	if fleet := result.Fleet; fleet.HasInventory && fleet.Cluster(cluster) == nil {
		suggestion := diag.Suggest(cluster, fleet.ClusterNames())
		return nil, result.Findings,
			fmt.Errorf("the inventory in %s has no cluster %q; %s", fleet.File, cluster, suggestion)
	}
	e := explain(result, app, cluster)
	if len(e.Applications) == 0 && len(e.Reasons) == 0 {
		return nil, result.Findings, diag.Usagef("%q is a glob; explain takes one app's name", app)
	}
	if len(e.Applications) == 0 || !hasFilters {
		return e, result.Findings, nil
	}
	filtered, err := repo.Expand(ctx, expand.Scope{AllZones: true})
	if err != nil {
		return nil, nil, err
	}
	if filtered.Failed() {
		return nil, filtered.Findings, nil
	}
	isExplained := func(p *expand.Placement) bool { return p.App == app && p.Cluster == cluster }
	if !slices.ContainsFunc(filtered.Placements, isExplained) {
		e.Applications = []Explained{}
		e.Reasons = []string{"its file enables it, but this root's app, cluster, selector, zone or kinds leaves it out"}
	}
	return e, result.Findings, nil
}

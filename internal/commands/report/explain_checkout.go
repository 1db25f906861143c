package report

import (
	"context"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/images"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// ExplainRequest names apps and clusters, as the arguments APP and WHERE do.
type ExplainRequest struct {
	App, Where string
	// Values also fetches the charts, and traces each Helm value.
	Values   bool
	Fetching *checkout.Fetching
}

// Explain explains each app on each cluster. There is no explanation if the findings fail the run.
func Explain(ctx context.Context, repo *checkout.Checkout, r ExplainRequest) ([]*Explanation, diag.List, error) {
	all, findings, err := r.explainUnderRoot(ctx, repo)
	if all == nil || !r.Values {
		return all, findings, err
	}
	session, err := repo.Session(ctx, *r.Fetching)
	if err != nil {
		return nil, findings, err
	}
	defer session.Close()
	renderer := session.Renderer(repo.ConfigRepo(ctx))
	for _, e := range all {
		for i, app := range e.Applications {
			e.Applications[i].Values, err = sourcesOf(app.object).helmValues(renderer)
			checkout.AddRenderFindings(&findings, app.object, workload.Result{Err: err})
			findings = append(findings, images.OverrideFindings(renderer, []expand.Object{app.object})...)
		}
	}
	return all, findings, nil
}

func (r ExplainRequest) explainUnderRoot(
	ctx context.Context, repo *checkout.Checkout,
) ([]*Explanation, diag.List, error) {
	// The root's filters are left out at first, so that they can be named as the reason.
	o, named := repo.Options, selection.MayName(repo.Options.Dir, r.App)
	hasFilters := len(o.Apps)+len(o.Clusters)+len(o.Kinds)+len(o.Selector+o.Zone) > 0
	o.Apps, o.Clusters, o.Selector, o.Zone, o.Kinds = nil, nil, "", "", nil
	result, err := repo.ExpandFor(ctx, named, o, expand.Scope{AllZones: true, OnlyEnabled: true, DetailsOf: named})
	if err != nil {
		return nil, nil, err
	} else if result.Failed() {
		return nil, result.Findings, nil
	}
	all, err := r.explainAll(result, o.Dir)
	if err != nil || !hasFilters {
		return all, result.Findings, err
	}
	filtered, err := repo.ExpandFor(ctx, named, repo.Options, expand.Scope{AllZones: true, OnlyEnabled: true})
	if err != nil {
		return nil, nil, err
	} else if filtered.Failed() {
		return nil, filtered.Findings, nil
	}
	for _, e := range all {
		isExplained := func(p *expand.Placement) bool { return p.App == e.App && p.Cluster == e.Cluster }
		if len(e.Applications) > 0 && !slices.ContainsFunc(filtered.Placements, isExplained) {
			e.Applications = []Explained{}
			e.Reasons = []string{
				"its file enables it, but this root's app, cluster, selector, zone or kinds leaves it out",
			}
		}
	}
	return all, result.Findings, nil
}

func (r ExplainRequest) explainAll(result *expand.Result, dir string) (all []*Explanation, _ error) {
	apps, err := selection.Apps(result, dir, r.App)
	if err != nil {
		return nil, err
	}
	clusters, err := selection.Clusters(result, []string{r.Where}, "")
	for _, app := range apps {
		for _, cluster := range clusters {
			all = append(all, explain(result, app, cluster))
		}
	}
	return all, err
}

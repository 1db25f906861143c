// Package report shows a run to people: the table of apps and clusters, and where each field came from.
package report

import (
	"context"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/grid"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// ListRequest narrows the table.
type ListRequest struct {
	Behind, Outdated bool
	Fetching         *checkout.Fetching
}

// List lays out every zone of a checkout. Apps with errors are left out. There is no grid if that leaves
// nothing, or if the fleet file has errors.
func List(ctx context.Context, repo *checkout.Checkout, r ListRequest) (*grid.Grid, diag.List, error) {
	result, err := repo.ExpandSound(ctx, expand.Scope{AllZones: true})
	if err != nil {
		return nil, nil, err
	}
	findings := slices.Concat(result.Findings, result.SetAside).Sorted()
	if result.Failed() || len(result.Placements) == 0 && len(result.SetAside) > 0 {
		return nil, findings, nil
	}
	table := grid.New(result)
	if r.Behind {
		table.KeepBehind()
	}
	if !r.Outdated {
		return table, findings, nil
	}
	options, err := repo.FetchOptions(*r.Fetching)
	if err != nil {
		return nil, nil, err
	}
	unanswered, err := table.KeepOutdated(ctx, result, options)
	return table, append(findings, unanswered...), err
}

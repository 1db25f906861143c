// Package report shows a run to people: the table of apps and clusters, and where each field came from.
package report

import (
	"context"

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

// List lays out every zone of a checkout. There is no grid if the files' findings fail the run.
func List(ctx context.Context, repo *checkout.Checkout, r ListRequest) (*grid.Grid, diag.List, error) {
	result, err := repo.Expand(ctx, expand.Scope{AllZones: true})
	if err != nil {
		return nil, nil, err
	} else if result.Failed() {
		return nil, result.Findings, nil
	}
	table := grid.New(result)
	if r.Behind {
		table.KeepBehind()
	}
	if !r.Outdated {
		return table, result.Findings, nil
	}
	options, err := repo.FetchOptions(*r.Fetching)
	if err != nil {
		return nil, nil, err
	}
	findings, err := table.KeepOutdated(ctx, result, options)
	return table, append(result.Findings, findings...), err
}

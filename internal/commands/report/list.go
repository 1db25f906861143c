package report

import (
	"context"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// ListRequest narrows the grid.
type ListRequest struct {
	Behind, Outdated bool
	Fetching         *checkout.Fetching
}

// List lays out every zone of a checkout. There is no grid if the files' findings fail the run.
func List(ctx context.Context, repo *checkout.Checkout, r ListRequest) (*Grid, diag.List, error) {
	result, err := repo.Expand(ctx, expand.Scope{AllZones: true})
	if err != nil {
		return nil, nil, err
	} else if result.Failed() {
		return nil, result.Findings, nil
	}
	grid := NewGrid(result)
	if r.Behind {
		grid.keepBehind()
	}
	if !r.Outdated {
		return grid, result.Findings, nil
	}
	options, err := repo.FetchOptions(*r.Fetching)
	if err != nil {
		return nil, nil, err
	}
	findings, err := grid.keepOutdated(ctx, result, options)
	return grid, append(result.Findings, findings...), err
}

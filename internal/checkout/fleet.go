package checkout

import (
	"context"

	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Fleet reads the fleet file, and no app. One with errors is Broken.
func (c *Checkout) Fleet(ctx context.Context) (*config.Fleet, error) {
	result, err := expand.RunContext(ctx, c.Files, c.Options.Unfiltered(), expand.Scope{AllZones: true, Files: []string{}})
	if err != nil {
		return nil, err
	}
	return result.Fleet, nil
}

package promotion

import (
	"context"
	"runtime"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare/rendered"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// AddWorkloads adds to the effect of a promotion the objects that it changes. Both sides read the same checkout,
// since a promotion changes no file that an Application reads.
func AddWorkloads(ctx context.Context, c *checkout.Checkout, fetching checkout.Fetching, outcome *edit.Outcome) error {
	session, err := c.Session(ctx, fetching)
	if err != nil {
		return err
	}
	defer session.Close()
	config := c.ConfigRepo(ctx)
	comparison := rendered.New(outcome.Effect, session, config.Files, config, func(*expand.Object) bool { return false })
	err = comparison.AddWorkloads(ctx, 2*runtime.GOMAXPROCS(0), func(int, int) {})
	outcome.Findings = append(outcome.Findings, comparison.Findings()...).Sorted()
	return err
}

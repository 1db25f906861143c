package checkout

import (
	"context"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// AsIfPromoted expands some app files of a state of the repo as if that were promoted everywhere. One that has errors
// then is set aside.
func (c *Checkout) AsIfPromoted(
	ctx context.Context, files fs.FS, appFiles []string, scope expand.Scope,
) (*expand.Result, error) {
	opts := c.Options
	opts.AllowEmpty, opts.Strict = true, false
	scope.Unlocked, scope.AllowUnmatched, scope.SetAside = true, true, expand.AnyApp
	scope.Files = append([]string{}, slices.Compact(slices.Sorted(slices.Values(appFiles)))...)
	return expand.RunContext(ctx, files, opts, scope)
}

// WhenPromoted keeps the findings of an expansion as if promoted that are not known already, and says so in each.
func WhenPromoted(findings, known diag.List) (added diag.List) {
	type identity struct {
		code           *diag.Code
		place, message string
	}
	isKnown := map[identity]bool{}
	for _, f := range known {
		isKnown[identity{f.Code, f.At.String(), f.Message}] = true
	}
	for _, f := range findings {
		if !isKnown[identity{f.Code, f.At.String(), f.Message}] {
			marked := *f
			marked.Message = "when promoted: " + f.Message
			added = append(added, &marked)
		}
	}
	return added
}

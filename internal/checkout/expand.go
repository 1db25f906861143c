package checkout

import (
	"context"
	"io/fs"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Expand expands the working tree. Faults in the files are findings of the result, and no error.
func (c *Checkout) Expand(ctx context.Context, scope expand.Scope) (*expand.Result, error) {
	var files fs.FS = c.Files
	if c.listed != nil {
		files, c.listed = c.listed, nil
	}
	return c.ExpandFiles(ctx, files, c.Options, scope)
}

// ExpandFiles expands another state of the repo, or with other options. The result has c.Findings too.
// It covers the listed repos if the request does, unless the scope names its files.
func (c *Checkout) ExpandFiles(
	ctx context.Context, files fs.FS, opts expand.Options, scope expand.Scope,
) (*expand.Result, error) {
	scope.Unlocked = scope.Unlocked || c.request.Unlocked
	if scope.Files == nil {
		scope.ReadRepos = c.RepoReader(ctx)
	}
	result, err := expand.RunContext(ctx, files, opts, scope)
	if err == nil {
		result.AddFindings(c.Findings)
		c.repoFaults = result.RepoFaults
	}
	return result, err
}

// Everything expands the working tree with details, and without the root's filters and policy.
func (c *Checkout) Everything(ctx context.Context) (*expand.Result, error) {
	return c.ExpandFiles(ctx, c.Files, c.Options.Unfiltered(), expand.Scope{AllZones: true, Details: true})
}

package importer

import (
	"cmp"
	"context"
	"io/fs"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// gitRepos gives git generators the working tree for the revision being rendered, and the store for any other.
type gitRepos struct {
	ctx    context.Context
	repo   *checkout.Checkout
	store  *fetch.Store
	config func() workload.ConfigRepo
}

func openGitRepos(ctx context.Context, repo *checkout.Checkout, fetching checkout.Fetching) (*gitRepos, error) {
	options, err := repo.FetchOptions(fetching)
	if err != nil {
		return nil, err
	}
	config := sync.OnceValue(func() workload.ConfigRepo { return repo.ConfigRepo(ctx) })
	return &gitRepos{ctx, repo, fetch.NewStore(ctx, options), config}, nil
}

func (g *gitRepos) isRendered(url, revision string) bool {
	if !repourl.Same(url, g.repo.Options.RepoURL) {
		return false
	}
	config := g.config()
	// Before the first commit, and outside git, nothing says that HEAD is another branch.
	config.DefaultBranch = cmp.Or(config.DefaultBranch, config.Revision)
	return config.IsAt(revision)
}

func (g *gitRepos) open(url, revision string) (fs.FS, error) {
	if !g.isRendered(url, revision) {
		tree, err := g.store.Git(url, revision, "")
		if err != nil {
			return nil, err
		}
		return tree.FS, nil
	}
	local := repofs.Local{Ignored: map[string]bool{}, CRLF: g.config().Local.CRLF}
	if g.repo.Git != nil {
		ignored, _ := g.repo.Git.Ignored(g.ctx, "**") // where git cannot answer, the files are taken as they are
		for _, file := range ignored {
			local.Ignored[file] = true
		}
	}
	return repofs.NewWithout(g.repo.Files, local), nil
}

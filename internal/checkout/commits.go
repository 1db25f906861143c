package checkout

import (
	"context"
	"os"
	"path/filepath"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// StoreOfCommits reads other git repos until ctx ends, for a caller that must tell their revisions apart.
// So a clone that --repo-map names is asked for its branches, where otherwise its files stand for every revision.
func (c *Checkout) StoreOfCommits(ctx context.Context) (*fetch.Store, error) {
	options, err := c.requestedFetchOptions()
	if err != nil {
		return nil, err
	}
	options.Checkouts = map[string]*gitrepo.Repo{}
	for url, dir := range options.RepoMap {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			options.Checkouts[url] = &gitrepo.Repo{Dir: dir}
			delete(options.RepoMap, url)
		}
	}
	store := fetch.NewStore(ctx, options)
	context.AfterFunc(ctx, store.Close)
	return store, nil
}

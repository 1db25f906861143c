package checkout

import (
	"context"
	"maps"
	"os"
	"path/filepath"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// StoreOfCommits reads other git repos until ctx ends, for a caller that must tell their revisions apart.
// So a clone that --repo-map names is asked for its branches, where otherwise its files stand for every revision.
func (c *Checkout) StoreOfCommits(ctx context.Context) (*fetch.Store, error) {
	return c.storeOfCommits(ctx, nil)
}

// StoreWithClone is StoreOfCommits that asks this checkout first for the config repo.
func (c *Checkout) StoreWithClone(ctx context.Context) (*fetch.Store, error) {
	return c.storeOfCommits(ctx, c.asClone())
}

func (c *Checkout) storeOfCommits(ctx context.Context, clones map[string]*gitrepo.Repo) (*fetch.Store, error) {
	options, err := c.requestedFetchOptions()
	if err != nil {
		return nil, err
	}
	options.Checkouts = map[string]*gitrepo.Repo{}
	maps.Copy(options.Checkouts, clones)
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

package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// fleetRepoVariable names the fleet's repo where no flag does.
const fleetRepoVariable = "ARGOCD_FANOUT_FLEET_REPO"

// reposAtOnce hides the servers' latency, and stays polite to one that holds them all.
const reposAtOnce = 16

// store fetches other repos. Within a checkout's life, each revision stays at one commit.
func (c *Checkout) store(ctx context.Context) (*fetch.Store, error) {
	if c.fetched == nil {
		options, err := c.requestedFetchOptions()
		if err != nil {
			return nil, err
		}
		options.Checkouts = nil // this one's branches may be ahead of what is deployed
		// The user named this one, so it may lie on this machine, which one that a file names may not.
		if dir, isLocal := strings.CutPrefix(c.Options.FleetRepo, "file://"); isLocal || filepath.IsAbs(dir) {
			options.Checkouts = map[string]*gitrepo.Repo{c.Options.FleetRepo: {Dir: dir}}
		}
		c.fetched = fetch.NewStore(ctx, options)
	}
	return c.fetched, nil
}

// Refresh forgets where other repos' branches stand, so that the next expansion asks again.
func (c *Checkout) Refresh() {
	if c.fetched != nil {
		c.fetched.Close()
		c.fetched = nil
	}
}

// RepoReader reads the repos that the fleet lists. It is nil unless the request covers them.
func (c *Checkout) RepoReader(ctx context.Context) expand.RepoReader {
	if !c.request.AllRepos {
		return nil
	}
	return c.ListedRepos(ctx)
}

// ListedRepos reads them whatever the request says.
func (c *Checkout) ListedRepos(ctx context.Context) expand.RepoReader {
	progress := c.request.ReposProgress
	if progress == nil {
		progress = func(int, int) {}
	}
	return func(repos []*config.ListedRepo, use func(int, fs.FS, error)) {
		store, storeErr := c.store(ctx)
		findBranch := func(_ context.Context, i int) string {
			if repos[i].Revision != "" || storeErr != nil {
				return repos[i].Revision
			}
			return store.UsualBranch(repos[i].URL)
		}
		for i, revision := range parallel.Ordered(ctx, len(repos), reposAtOnce, findBranch) {
			repos[i].Revision = revision
		}
		read := func(_ context.Context, i int) struct{} {
			if storeErr != nil {
				use(i, nil, storeErr)
			} else {
				files, err := store.Snapshot(repos[i].URL, repos[i].Revision, repos[i].Dir)
				use(i, files, err)
			}
			return struct{}{}
		}
		progress(0, len(repos))
		for i := range parallel.Ordered(ctx, len(repos), reposAtOnce, read) {
			progress(i+1, len(repos))
		}
	}
}

// joinFleet makes this the checkout of a listed repo, if the fleet file lies in another.
func (c *Checkout) joinFleet(ctx context.Context) (err error) {
	o := &c.Options
	var files fs.FS
	if other, file := c.otherCheckout(); other != nil {
		defer other.Close()
		origin, _ := gitrepo.Origin(ctx, other.Dir) // it only names the repo in findings
		files, o.Fleet, o.FleetRepo = other.Files, file, cmp.Or(origin, filepath.ToSlash(other.Dir))
	} else if files, err = c.fetchFleet(ctx); files == nil {
		return err
	}
	if o.Platform, err = expand.ReadPlatform(ctx, files, *o); err != nil {
		return err
	}
	if _, refusals := expand.AsListed(*o); len(refusals) > 0 && c.request.Search {
		o.Dir = "." // a person may stand beside the listed folder
	}
	*o, _ = expand.AsListed(*o) // each run reports what it refuses
	o.Fleet = ""
	return nil
}

// nameFleetRepo leaves Options.FleetRepo set only if the fleet is to be fetched from another repo.
func (c *Checkout) nameFleetRepo() {
	o := &c.Options
	o.FleetRepo = cmp.Or(o.FleetRepo, os.Getenv(fleetRepoVariable))
	if o.FleetRepo != "" && repourl.Same(o.FleetRepo, o.RepoURL) {
		o.FleetRepo, o.FleetRevision = "", ""
	}
}

// fetchFleet gives no files if no other repo is named.
func (c *Checkout) fetchFleet(ctx context.Context) (fs.FS, error) {
	o := &c.Options
	if o.FleetRepo == "" {
		return nil, nil
	}
	store, err := c.store(ctx)
	if err != nil {
		return nil, err
	}
	if o.FleetRevision == "" {
		o.FleetRevision = store.UsualBranch(o.FleetRepo)
	}
	revision := o.FleetRevision
	file, _ := repotree.Locate(".", cmp.Or(o.Fleet, names.FleetFile))
	files, err := store.Snapshot(o.FleetRepo, revision, file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the fleet's repo %s at %s: %w", repourl.Redact(o.FleetRepo), revision, err)
	}
	return files, nil
}

// otherCheckout opens the checkout that the parameter "fleet" leads into, and gives the path there. It is nil
// if that is this one, or if there is no such file.
func (c *Checkout) otherCheckout() (_ *Checkout, file string) {
	written := c.Options.Fleet
	name, inside := repotree.Locate(".", written)
	if _, err := fs.Stat(c.Files, name); inside && filepath.IsAbs(written) { // "/" may also be the repo's root
		inside = !errors.Is(err, fs.ErrNotExist)
	}
	if inside {
		return nil, ""
	}
	for _, from := range []string{"", filepath.Join(c.Dir, c.Start), c.Dir} {
		folder, base := filepath.Join(from, written), names.FleetFile
		info, err := os.Stat(folder)
		if err != nil {
			continue
		} else if !info.IsDir() {
			folder, base = filepath.Dir(folder), filepath.Base(folder)
		}
		if other, err := find(folder); err == nil && other.Dir != c.Dir {
			return other, filepath.ToSlash(filepath.Join(other.Start, base))
		} else if err == nil {
			other.Close()
		}
	}
	return nil, ""
}

// TakeRepoFaults returns the errors that stopped single listed repos in the last expansion, and forgets them.
func (c *Checkout) TakeRepoFaults() (faults diag.List) {
	faults, c.repoFaults = c.repoFaults, nil
	return faults
}

package fleetedit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// reposPatience bounds each reading of the listed repos. A freeze must not wait long for a host that is down.
const reposPatience = 30 * time.Second

// Run makes the freeze, and notes each listed repo that it will not reach. Those do not fail it.
func (e Freeze) Run(ctx context.Context, c *checkout.Checkout, dryRun bool) (*edit.Outcome, error) {
	e.readListedApps(ctx, c)
	outcome, err := edit.Run(ctx, c, e, dryRun)
	if err != nil {
		return nil, err
	}
	edited := map[string][]byte{}
	for _, file := range outcome.Files {
		edited[file.Path] = file.New
	}
	outcome.Notes = append(outcome.Notes, unreachedRepos(ctx, c, treefs.Overlay(c.Files, edited))...)
	return outcome, nil
}

// Run lifts the freezes.
func (e Unfreeze) Run(ctx context.Context, c *checkout.Checkout, dryRun bool) (*edit.Outcome, error) {
	(*FreezeScope)(&e).readListedApps(ctx, c)
	return edit.Run(ctx, c, e, dryRun)
}

func (e *FreezeScope) readListedApps(ctx context.Context, c *checkout.Checkout) {
	if len(e.Apps) > 0 {
		e.listed = expandListed(ctx, c, c.Files).Placements
	}
}

// expandListed expands the listed repos under the fleet of some files, and no app of those files.
func expandListed(ctx context.Context, c *checkout.Checkout, files fs.FS) *expand.Result {
	ctx, cancel := context.WithTimeout(ctx, reposPatience)
	defer cancel()
	c.Refresh() // a store ends with the context in which it was made
	defer c.Refresh()
	view := c.Options.Unfiltered()
	view.Kinds = []string{expand.KindRepos}
	return expand.Run(files, view, expand.Scope{AllZones: true, OnlyEnabled: true, ReadRepos: c.ListedRepos(ctx)})
}

func unreachedRepos(ctx context.Context, c *checkout.Checkout, files fs.FS) (notes []string) {
	result := expandListed(ctx, c, files)
	ctx, cancel := context.WithTimeout(ctx, reposPatience)
	defer cancel()
	for _, repo := range result.Repos {
		if !repo.Failed || !result.Fleet.FreezesTeam(repo.Team.Name) {
			continue
		}
		if err := reachesLastSound(ctx, c, files, result.Fleet, repo.ListedRepo); err != nil {
			notes = append(notes, fmt.Sprintf("WARNING: the freeze may not reach %s (ApplicationSet %s): %s",
				repo.ListedRepo, expand.ApplicationSetName(repo.ListedRepo), diag.OneLine(err)))
		}
	}
	if notes != nil {
		notes = append(notes,
			"after the push, pause each Application that `argocd-fanout status` says should be frozen: "+
				`kubectl patch application NAME --type merge -p '{"spec": {"syncPolicy": {"automated": null}}}'`)
	}
	return notes
}

// reachesLastSound does what serve will do for a repo whose head fails.
func reachesLastSound(
	ctx context.Context, c *checkout.Checkout, files fs.FS, fleet *config.Fleet, repo *config.ListedRepo,
) error {
	store, err := c.StoreOfCommits(ctx)
	if err != nil {
		return err
	}
	head, err := store.Git(repo.URL, repo.Revision, "")
	if err != nil {
		return err
	}
	o := c.Options
	opts := expand.Options{RepoURL: repo.URL, Revision: repo.Revision, Dir: repo.Dir,
		FleetRepo: o.RepoURL, FleetRevision: o.Revision, Fleet: fleet.File, Namespace: o.Namespace}
	if opts.Platform, err = expand.ReadPlatform(ctx, files, opts); err != nil {
		return err
	}
	_, _, err = expand.LastSound(ctx, historyOf(store, repo), head.Revision, opts, expand.Scope{AllZones: true})
	if errors.Is(err, expand.ErrNeverSound) {
		return nil // so it has no Applications
	}
	return err
}

func historyOf(store *fetch.Store, repo *config.ListedRepo) expand.History {
	return expand.History{
		Parents: func(commit string) ([]string, error) { return store.Parents(repo.URL, commit) },
		Read: func(commit string, use func(fs.FS) error) error {
			files, err := store.Snapshot(repo.URL, commit, repo.Dir)
			if err != nil {
				return err
			}
			return use(files)
		},
	}
}

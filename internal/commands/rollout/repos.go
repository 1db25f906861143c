package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// reposAtOnce bounds the clones of a run that does not wait. One that waits has them all, since they may wait for each other.
const reposAtOnce = 8

// runInAllRepos gives each listed repo a clone and a run of its own, so that what befalls one stops no other.
func (j *job) runInAllRepos(ctx context.Context, platform *run) ([]*Result, error) {
	repos, unread, err := j.listedRepos(ctx)
	if err == nil {
		err = platform.choose(platform.result)
	}
	if err != nil {
		return nil, err
	}
	type ended struct {
		results []*Result
		err     error
	}
	own := *platform.checkout() // its run opens it anew in each round
	work := func(ctx context.Context, i int) (e ended) {
		if i == 0 {
			e.results, e.err = platform.rollOut(ctx)
		} else if e.results, e.err = j.runIn(ctx, repos[i-1], &own); e.err != nil {
			url := repourl.Redact(repos[i-1].URL)
			if len(e.results) == 0 {
				e.results = []*Result{{Repo: url, Reason: e.err.Error(), Steps: []Step{}}}
			}
			e.err = fmt.Errorf("%s: %w", url, e.err)
		}
		return e
	}
	atOnce := len(repos) + 1
	if j.Once {
		atOnce = reposAtOnce
	}
	results, faults := []*Result{}, []error{}
	for _, e := range parallel.Ordered(ctx, len(repos)+1, atOnce, work) {
		results, faults = append(results, e.results...), append(faults, e.err)
	}
	for _, fault := range unread {
		results, faults = append(results, fault), append(faults, errors.New(fault.Reason))
	}
	return results, errors.Join(faults...)
}

// listedRepos finds those with apps to roll out, and has a result for each that cannot be read and may have some.
func (j *job) listedRepos(ctx context.Context) (repos []*config.ListedRepo, unread []*Result, _ error) {
	request := j.Checkout
	request.AllRepos, request.ReposProgress = true, func(int, int) {}
	platform, err := checkout.Open(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	defer platform.Close()
	if platform.Options.Platform != nil {
		return nil, nil, errors.New("--repos is for the checkout of the repo that has the fleet file")
	}
	result, err := expandFor(ctx, platform, j.Apps)
	if err != nil {
		return nil, nil, err
	}
	files, unnamed := rolledOut(result, platform.Options.Dir, j.Apps)
	for _, repo := range result.Repos {
		if url := repourl.Redact(repo.URL); repo.Failed && (unnamed != nil || slices.ContainsFunc(j.Apps, selection.IsGlob)) {
			unread = append(unread, &Result{Repo: url, Steps: []Step{},
				Reason: url + " cannot be read, or has errors; `argocd-fanout validate` shows why"})
		}
	}
	if unnamed != nil && len(unread) == 0 {
		return nil, nil, unnamed
	}
	for _, p := range result.Placements {
		if p.Repo != nil && files[p.File] && (len(repos) == 0 || repos[len(repos)-1] != p.Repo) { // they come repo by repo
			repos = append(repos, p.Repo)
		}
	}
	return repos, unread, nil
}

func (j *job) runIn(ctx context.Context, repo *config.ListedRepo, platform *checkout.Checkout) ([]*Result, error) {
	clone, err := platform.CloneListed(ctx, repo, j.fleetFile)
	if err != nil {
		return nil, err
	}
	defer clone.Remove()
	r := j.newRun(clone.Request, repourl.Redact(repo.URL))
	defer r.close()
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	if err := r.choose(r.result); err != nil {
		return nil, err
	}
	return r.rollOut(ctx)
}

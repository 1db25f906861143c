// Package history lists the releases that apps have had.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// reposAtOnce bounds the clones.
const reposAtOnce = 8

// Request is the arguments of the command.
type Request struct {
	// App is a name, a folder or a glob.
	App      string
	Clusters []string
	Selector string
	Limit    uint
	Since    time.Time
	// Repos also takes the apps of the repos that the fleet lists.
	Repos bool
}

// ParseSince reads a date, a time or an age. "" gives the zero time.
func ParseSince(typed string, now time.Time) (time.Time, error) {
	if typed == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, typed, now.Location()); err == nil {
			return at, nil
		}
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		if count, err := strconv.ParseUint(strings.TrimSuffix(typed, unit), 10, 16); err == nil && strings.HasSuffix(typed, unit) {
			return now.AddDate(0, 0, -days*int(count)), nil
		}
	}
	if age, err := time.ParseDuration(typed); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	return time.Time{}, diag.Usagef("--since: write an age such as 12h, 7d or 2w, or a date such as 2026-03-01, not %q", typed)
}

// Run reads the releases of the apps that are named. Errors in other apps' files do not matter to it.
// If a listed repo cannot be read, it returns the log of all others beside the error.
func Run(ctx context.Context, c *checkout.Checkout, request Request) (*history.Log, error) {
	ctx, stopGit := context.WithCancel(ctx)
	defer stopGit()
	scope := expand.Scope{AllZones: true, OnlyEnabled: true, DetailsOf: func(string, string) bool { return false }}
	if request.Repos {
		scope.ReadRepos = c.ListedRepos(ctx)
	}
	now, err := expand.RunContext(ctx, c.Files, c.Options.Unfiltered(), scope)
	if err != nil {
		return nil, err
	}
	apps, err := selection.Apps(now, c.Options.Dir, request.App)
	if err != nil && (now.Failed() || len(now.RepoFaults) > 0) {
		return nil, fmt.Errorf("%w (some files have errors, which `argocd-fanout validate` shows)", err)
	} else if err != nil {
		return nil, err
	}
	query := history.Query{Fleet: now.Fleet, Limit: int(min(request.Limit, 1<<30)), Since: request.Since}
	unknown, err := request.where(now, &query)
	if err != nil {
		return nil, err
	}
	own, listed := byRepo(now, apps)
	logs, err := audit(ctx, c, query, own)
	if err != nil {
		return nil, err
	}
	others, unread := auditListed(ctx, c, now, query, listed)
	log := history.Join(append(logs, others...)...)
	for _, name := range unknown {
		if !slices.ContainsFunc(log.Releases, func(e *history.Entry) bool { return e.Cluster == name }) {
			return nil, fmt.Errorf("%s has no release on %q; %s", request.App, name, diag.Suggest(name, selection.WhereNames(now)))
		}
	}
	for _, repo := range now.Repos {
		if repo.Failed && selection.IsGlob(request.App) {
			unread = errors.Join(unread, fmt.Errorf("%s is left out, since it cannot be read or has errors", repourl.Redact(repo.URL)))
		}
	}
	return log, unread
}

// where fills in the query's clusters. It returns those that the inventory no longer has, which may still have a past.
func (r Request) where(now *expand.Result, query *history.Query) (unknown []string, _ error) {
	typed := slices.DeleteFunc(slices.Clone(r.Clusters), func(name string) bool {
		if selection.IsGlob(name) || slices.Contains(selection.WhereNames(now), name) {
			return false
		}
		unknown = append(unknown, name)
		return true
	})
	groups, err := selection.Where(now, typed, r.Selector)
	query.Clusters = slices.Clone(unknown)
	for _, group := range groups {
		for _, cluster := range group.Clusters {
			query.Clusters = append(query.Clusters, cluster.Name)
		}
	}
	return unknown, err
}

// inRepo is some app files of a listed repo, by their paths there.
type inRepo struct {
	*config.ListedRepo
	files []string
}

func byRepo(now *expand.Result, apps []*config.App) (own []string, listed []inRepo) {
	for _, app := range apps {
		own = append(own, app.File)
	}
	for _, repo := range now.Repos {
		in := inRepo{ListedRepo: repo.ListedRepo}
		own = slices.DeleteFunc(own, func(file string) bool {
			path, isThere := repo.PathOf(file)
			if isThere {
				in.files = append(in.files, path)
			}
			return isThere
		})
		if in.files != nil {
			listed = append(listed, in)
		}
	}
	return own, listed
}

// read is the outcome for one app, or one repo.
type read struct {
	logs []*history.Log
	err  error
}

func audit(ctx context.Context, c *checkout.Checkout, query history.Query, files []string) (logs []*history.Log, _ error) {
	reader := releases.NewReader(ctx, c)
	work := func(_ context.Context, i int) read {
		query := query
		query.File = files[i]
		log, err := history.Audit(reader, query)
		if err == nil {
			log.Shed()
		}
		return read{[]*history.Log{log}, err}
	}
	for _, r := range parallel.Ordered(ctx, len(files), runtime.GOMAXPROCS(0), work) {
		if logs = append(logs, r.logs...); r.err != nil {
			return nil, r.err
		}
	}
	return logs, ctx.Err()
}

func auditListed(
	ctx context.Context, c *checkout.Checkout, now *expand.Result, query history.Query, repos []inRepo,
) (logs []*history.Log, faults error) {
	work := func(ctx context.Context, i int) (r read) {
		clone, err := c.CloneListed(ctx, repos[i].ListedRepo, now.Fleet.File)
		if err != nil {
			return read{err: err}
		}
		defer clone.Remove()
		r.err = clone.Use(ctx, func(listed *checkout.Checkout) error {
			query := query
			fleet, err := listed.Fleet(ctx)
			if query.Fleet = fleet; err == nil {
				r.logs, err = audit(ctx, listed, query, repos[i].files)
			}
			return err
		})
		return r
	}
	for i, r := range parallel.Ordered(ctx, len(repos), reposAtOnce, work) {
		url := repourl.Redact(repos[i].URL)
		if logs = append(logs, r.logs...); r.err != nil {
			faults = errors.Join(faults, fmt.Errorf("%s is left out: %w", url, r.err))
		}
		for _, e := range history.Join(r.logs...).Releases {
			e.Repo = url
		}
	}
	return logs, cmp.Or(ctx.Err(), faults)
}

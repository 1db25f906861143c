package status

import (
	"context"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// reposAtOnce bounds the fetches, and the lists that Argo CD is asked for.
const reposAtOnce = 4

// listedRepo is a clone of one, since a release is read from history.
type listedRepo struct {
	*config.ListedRepo
	clone *checkout.Clone
	gate  *gate.Gate
}

// addListed adds the ways of the listed repos' apps. It returns the fault of those repos that have errors, or "".
func (r *Reader) addListed(ctx context.Context, s *Status, result *expand.Result) (fault string) {
	var repos []*config.ListedRepo
	names := map[*config.ListedRepo]map[string]string{} // by the file's path in its repo
	for _, p := range result.Placements {
		if p.Repo == nil || !hasWay(p, result.Fleet) {
			continue
		} else if names[p.Repo] == nil {
			repos, names[p.Repo] = append(repos, p.Repo), map[string]string{}
		}
		path, _ := p.Repo.PathOf(p.File)
		names[p.Repo][path] = p.App
	}
	if !r.Repos && len(repos) > 0 {
		repos, s.Report.Notes = nil, append(s.Report.Notes, "--repos also shows the stages of the listed repos' apps")
		s.Notes = s.Report.Notes
	}
	read := func(ctx context.Context, i int) []*App {
		return r.readListed(ctx, repos[i], result.Fleet.File, names[repos[i]])
	}
	for i, apps := range parallel.Ordered(ctx, len(repos), reposAtOnce, read) {
		url := repourl.Redact(repos[i].URL)
		for _, app := range apps {
			app.Repo, app.File = url, config.InRepo(repos[i].URL, app.File)
		}
		s.Apps, s.CommitPages[url] = append(s.Apps, apps...), repourl.CommitPages(repos[i].URL)
	}
	var failed []string
	for _, repo := range result.Repos {
		if repo.Failed {
			failed = append(failed, repo.String())
		}
	}
	if failed == nil {
		return ""
	}
	const mostNamed = 5
	return text.Some(failed, mostNamed) + " cannot be read, or has errors"
}

// readListed gives each app the error, if the repo's releases cannot be read.
func (r *Reader) readListed(ctx context.Context, repo *config.ListedRepo, fleetFile string, names map[string]string) (apps []*App) {
	files := map[string]bool{}
	for file := range names {
		files[file] = true
	}
	listed, err := r.follow(ctx, repo, fleetFile)
	if err == nil {
		err = listed.clone.Use(ctx, func(c *checkout.Checkout) (err error) {
			listed.gate.Monitor.Repo = c
			apps, err = lookAndDecide(ctx, listed.gate, files)
			return err
		})
	}
	if err != nil {
		for _, file := range slices.Sorted(maps.Keys(names)) {
			apps = append(apps, &App{Name: names[file], File: file, Team: repo.Team.Name, Stages: []Stage{}, Waits: []Wait{},
				Error: oneLine(err.Error())})
		}
	}
	return apps
}

// follow clones a repo, or brings its clone up to date.
func (r *Reader) follow(ctx context.Context, repo *config.ListedRepo, fleetFile string) (*listedRepo, error) {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	if known, has := r.listed.Load(repo.ID()); has {
		listed := known.(*listedRepo)
		if listed.Revision == repo.Revision && listed.URL == repo.URL {
			return listed, listed.clone.Update(ctx)
		}
		r.listed.Delete(repo.ID())
		listed.clone.Remove()
	}
	clone, err := r.checkout().CloneListed(ctx, repo, fleetFile)
	if err != nil {
		return nil, err
	}
	own := r.Gate.Monitor
	listed := &listedRepo{repo, clone,
		&gate.Gate{Options: r.Gate.Options, Monitor: &observe.Monitor{Live: own.Live, Fetching: own.Fetching}}}
	r.listed.Store(repo.ID(), listed)
	return listed, nil
}

// cloneWith finds the clone that has a listed repo's app file, and the path there. It is nil if there is none.
func (r *Reader) cloneWith(file string) (*checkout.Clone, string) {
	for _, known := range r.listed.Range {
		if path, isThere := known.(*listedRepo).PathOf(file); isThere {
			return known.(*listedRepo).clone, path
		}
	}
	return nil, ""
}

// Close removes the clones.
func (r *Reader) Close() {
	for _, known := range r.listed.Range {
		known.(*listedRepo).clone.Remove()
	}
}

package expand

import (
	"cmp"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// RepoReader gets the files of listed repos. It calls use once for each, maybe side by side, and returns after all.
// Before that, it gives those without a revision their usual branch.
type RepoReader func(repos []*config.ListedRepo, use func(i int, files fs.FS, err error))

// RepoOutcome is a listed repo that a run covered.
type RepoOutcome struct {
	*config.ListedRepo
	// Failed says that it is out of reach or has errors, so that the result lacks its Applications.
	Failed bool
	// Empty says that it has no app file. Its ApplicationSet then changes nothing.
	Empty bool

	run *run
}

// coversRepos reports whether the run is one of the whole fleet, of which the listed repos are a part.
func (r *run) coversRepos() bool {
	return r.filter.kinds[KindRepos] || r.filter.kinds[KindApplications] && r.scansFleet() && r.rootPolicy == nil
}

func (r *run) coveredRepos() []*config.ListedRepo {
	return slices.DeleteFunc(slices.Clone(r.fleet.Repos), func(repo *config.ListedRepo) bool {
		return !r.coversRepos() || r.filter.team != nil && r.filter.team != repo.Team
	})
}

// needsApps reports whether it is an error that the scan finds no app file.
func (r *run) needsApps() bool {
	hasRepos := func(team *config.Team) bool { return team.HasRepos && (r.filter.team == nil || r.filter.team == team) }
	return !r.opts.AllowEmpty && (!r.coversRepos() || !slices.ContainsFunc(r.fleet.Teams, hasRepos))
}

// seesAllRepos reports whether every listed repo was expanded.
func (r *run) seesAllRepos() bool {
	return len(r.result.Repos) == len(r.fleet.Repos) &&
		!slices.ContainsFunc(r.result.Repos, func(repo RepoOutcome) bool { return repo.Failed })
}

// expandRepos expands the listed repos that the scope can read.
func (r *run) expandRepos() {
	if r.fleet.Broken {
		return
	}
	for _, repo := range r.fleet.Listing(r.opts.RepoURL) {
		r.findings.Add(diag.Ownership, repo.At, "this is the fleet's own repo").
			WithHint(`give the team its folder under "paths"`)
	}
	repos := r.coveredRepos()
	if r.scope.ReadRepos == nil || len(repos) == 0 || r.findings.HasErrors() {
		return
	}
	platform := r.asPlatform()
	r.result.Repos = make([]RepoOutcome, len(repos))
	r.scope.ReadRepos(repos, func(i int, files fs.FS, err error) {
		listed := r.expandRepo(platform, repos[i], files, err)
		r.result.Repos[i] = RepoOutcome{repos[i], listed.findings.Fails(r.opts.Strict), len(listed.named) == 0, listed}
	})
}

// expandRepo does what serve does for the repo's ApplicationSet.
func (r *run) expandRepo(platform *Platform, repo *config.ListedRepo, files fs.FS, unreachable error) *run {
	revision := cmp.Or(repo.Revision, DefaultRevision)
	if unreachable != nil {
		failed := &run{}
		failed.findings.Add(diag.Unreadable, repo.At, "cannot read %s at %s: %s", repo, revision,
			diag.OneLine(unreachable)).
			WithHint("check the entry and your access; --repo-map reads a repo from a folder, and --local leaves all out")
		return failed
	}
	opts := r.opts
	opts.Platform, opts.RepoURL, opts.Revision, opts.Dir = platform, repo.URL, revision, repo.Dir
	// A repo is listed before its team can push a valid app file, so it may have none yet.
	opts.Subtree, opts.Kinds, opts.AllowEmpty = "", nil, true
	scope := Scope{AllZones: r.scope.AllZones, Advice: r.scope.Advice, Details: r.scope.Details,
		DetailsOf: r.scope.DetailsOf, AllowUnmatched: true}
	listed := runListed(r.ctx, files, opts, scope)
	if len(listed.named) == 0 && !listed.findings.HasErrors() {
		listed.findings.Add(diag.Ignored, repo.At, "%s has no %s at %s", repo, names.AppFile, revision).
			WithHint("until its team pushes one, its ApplicationSet shows an error and changes nothing")
	}
	rename := renamer{url: repo.URL, done: map[*diag.File]bool{r.fleet.At.File: true}}
	rename.findings(listed.findings, repo.At)
	for _, p := range listed.result.Placements {
		p.Repo, p.File = repo, config.InRepo(repo.URL, p.File)
		rename.place(p.At)
	}
	for _, app := range listed.result.Apps {
		app.File = config.InRepo(repo.URL, app.File)
		rename.place(app.At)
	}
	return listed
}

// namedAnywhere is what the filters may match, here and in the listed repos.
func (r *run) namedAnywhere() []*outcome {
	named := r.named
	for _, repo := range r.result.Repos {
		named = append(named, repo.run.named...)
	}
	return named
}

// joinRepos adds what the listed repos gave. A fault in one stops only that one, as in Argo CD.
func (r *run) joinRepos() {
	if len(r.result.Repos) == 0 {
		return
	}
	all := &r.result
	for i, repo := range all.Repos {
		if all.Repos[i].run = nil; repo.Failed {
			all.RepoFaults = append(all.RepoFaults, repo.run.findings...)
			continue
		}
		r.findings = append(r.findings, repo.run.findings...)
		all.Objects = append(all.Objects, repo.run.result.Objects...)
		all.Placements = append(all.Placements, repo.run.result.Placements...)
		all.Apps = append(all.Apps, repo.run.result.Apps...)
	}
	slices.SortFunc(all.Objects, compareObjects)
	for i := 1; i < len(all.Objects); i++ {
		first, second := all.Objects[i-1], all.Objects[i]
		if compareIdentity(first, second) == 0 && cmp.Or(first.Repo(), second.Repo()) != nil {
			all.RepoFaults.Add(diag.DuplicateName, second.At, "two repos have an Application named %q", second.Name).
				Citing(first.At, "the other one").
				WithHint(`only the first to reach Argo CD gets it; set "name" in one, and keep the teams' allow.names apart`)
		}
	}
	all.RepoFaults = all.RepoFaults.Sorted()
}

// Repo is the listed repo that an Application comes from, or nil for the run's own.
func (o *Object) Repo() *config.ListedRepo {
	if o.Placement == nil {
		return nil
	}
	return o.Placement.Repo
}

// renamer makes places name the repo that they lie in.
type renamer struct {
	url  string
	done map[*diag.File]bool
}

func (r renamer) place(at diag.Pos) {
	if at.File != nil && !r.done[at.File] {
		r.done[at.File], at.File.Path = true, config.InRepo(r.url, at.File.Path)
	}
}

// findings gives those with no place the fallback.
func (r renamer) findings(findings diag.List, fallback diag.Pos) {
	for _, f := range findings {
		f.At = f.At.Or(fallback)
		r.place(f.At)
		for _, related := range f.Related {
			r.place(related.At)
		}
	}
}

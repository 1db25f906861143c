package expand

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Platform is a fleet file, read once for all the repos that it lists. It is safe for parallel use.
type Platform struct {
	url   string
	fleet *config.Fleet
	// faults are the fleet's errors, which stop every repo. Its warnings are not for the teams.
	faults diag.List

	teamPolicies map[*config.Team]*policy.Policy
	projects     map[zoned]*policy.Project
	// taken are the Applications that deliver environments, whose names no app may have.
	taken []Object
}

// ReadPlatform reads the fleet file from the files of opts.FleetRepo. Its one error is the context's.
func ReadPlatform(ctx context.Context, fsys fs.FS, opts Options) (*Platform, error) {
	// Of all kinds this one reads no app file, and the rest are made all the same.
	own := Options{RepoURL: opts.FleetRepo, Revision: opts.FleetRevision, Fleet: opts.Fleet, Namespace: opts.Namespace,
		Kinds: []string{KindClusters}}
	r := newRun(ctx, fsys, own, Scope{AllZones: true})
	if own.Fleet == "" {
		r.opts.Fleet = onlyFleetFile(r.tree)
	}
	if r.start() {
		r.expandFleet()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	p := r.asPlatform()
	p.faults = slices.DeleteFunc(r.findings, func(f *diag.Finding) bool { return f.Code.Severity != diag.Error })
	rename := renamer{url: p.url, done: map[*diag.File]bool{}}
	rename.findings(p.faults, diag.AtPath("."))
	rename.place(r.result.Fleet.At)
	return p, nil
}

// onlyFleetFile finds a fleet file that nothing names. With none or several, it is the one that the top should hold.
func onlyFleetFile(tree *repotree.Tree) string {
	if presence, _ := tree.Look(names.FleetFile); presence != repotree.Absent {
		return names.FleetFile
	}
	var found []string
	for _, listing := range tree.Walk(".") {
		if slices.ContainsFunc(listing.Entries, func(e repotree.Entry) bool { return e.Name == names.FleetFile }) {
			found = append(found, path.Join(listing.Dir, names.FleetFile))
		}
	}
	if len(found) != 1 {
		return names.FleetFile
	}
	return found[0]
}

func (r *run) asPlatform() *Platform {
	p := &Platform{url: r.opts.RepoURL, fleet: r.fleet,
		teamPolicies: r.teamPolicies, projects: r.projects}
	for _, o := range slices.Concat(r.result.Objects, r.withheld) {
		if o.Placement != nil {
			p.taken = append(p.taken, Object{Kind: o.Kind, Name: o.Name, Zone: o.Zone, At: o.At})
		}
	}
	return p
}

// AsListed gives options that have a Platform the URL and the default revision with which the fleet lists their repo.
// That is "" for its usual branch.
// The findings are the fleet's errors, or else one of the code Ownership, with no place, if it does not list the repo.
func AsListed(opts Options) (Options, diag.List) {
	opts, _, findings := opts.Platform.listing(opts)
	return opts, findings
}

// listing also returns the entries that the scanned folder holds or lies in.
func (p *Platform) listing(opts Options) (_ Options, repos []*config.ListedRepo, findings diag.List) {
	if len(p.faults) > 0 {
		return opts, nil, slices.Clone(p.faults)
	}
	dir, _ := repotree.Locate(".", opts.Dir)
	for _, repo := range p.fleet.Listing(opts.RepoURL) {
		if repotree.Overlap(repo.Dir, dir) {
			repos = append(repos, repo)
		}
	}
	if len(repos) == 0 {
		findings.Add(diag.Ownership, diag.Pos{}, "the fleet in %s does not list %s", p.url,
			config.InRepo(opts.RepoURL, dir)).
			WithHint(`have it added to a team's "repos": argocd-fanout repo add TEAM URL [--dir DIR]`)
		return opts, nil, findings
	}
	opts.RepoURL, opts.Revision = repos[0].URL, cmp.Or(opts.Revision, repos[0].Revision)
	isElsewhere := func(repo *config.ListedRepo) bool { return !repo.IsAt(opts.Revision) }
	// Folders that are listed at another revision are not deployed from these files.
	if here := slices.DeleteFunc(slices.Clone(repos), isElsewhere); len(here) > 0 {
		repos = here
	}
	return opts, repos, nil
}

// MayRead reports whether the policies over a listed repo, if the options are for one, and the parameters
// let it use another repo.
func MayRead(opts Options, url string) bool {
	r := newRun(context.Background(), nil, opts, Scope{})
	r.readRootPolicy()
	policies := []*policy.Policy{r.rootPolicy}
	if opts.Platform != nil {
		_, repos, _ := opts.Platform.listing(opts)
		for _, repo := range repos {
			policies = append(policies, opts.Platform.teamPolicies[repo.Team])
		}
	}
	return !slices.ContainsFunc(policies, func(p *policy.Policy) bool { return p != nil && !p.AllowsRepo(url) })
}

// runListed expands a repo under a fleet that lies in another. It is always served to an ApplicationSet.
func runListed(ctx context.Context, fsys fs.FS, opts Options, scope Scope) *run {
	p := opts.Platform
	opts, repos, refusals := p.listing(opts)
	opts.Fleet, opts.FleetRepo, opts.FleetRevision, scope.ForApplicationSet = "", "", "", true
	r := newRun(ctx, fsys, opts, scope)
	if r.findings = refusals; len(refusals) == 0 {
		r.checkOptions()
	}
	if r.findings.HasErrors() {
		return r
	}
	r.fleet, r.listed = p.fleet.SeenFrom(opts.RepoURL, opts.Revision, p.url), repos
	r.result.Fleet, r.projects, r.withheld = r.fleet, p.projects, p.taken
	for _, team := range r.fleet.Teams {
		r.teamPolicies[team] = p.teamPolicies[p.fleet.Team(team.Name)]
	}
	if slices.ContainsFunc(opts.Kinds, func(kind string) bool { return kind != KindApplications }) {
		badParameter(&r.findings, "kinds: a listed repo gives only applications").
			WithHint("the fleet's own objects come from the root of %s", p.url)
	} else if r.fitFilterToFleet() {
		r.expandApps()
		r.finish()
	}
	return r
}

// findApps scans the folder. Of a listed repo it takes only what the fleet lists.
func (r *run) findApps() []string {
	scan := func(dir string, findings *diag.List) []string {
		covered := func(dir string) bool { return r.coversFolder(dir) && !r.fleet.IsRendered(dir) }
		return config.FindApps(r.tree, dir, r.fleet.File, covered, findings)
	}
	if r.listed == nil {
		return scan(r.opts.Dir, &r.findings)
	}
	var files []string
	for _, repo := range r.listed {
		dir := repo.Dir
		if repotree.Within(r.opts.Dir, dir) {
			dir = r.opts.Dir
		}
		if look(r.tree, dir, &r.findings) == repotree.Folder {
			config.FindFleet(r.tree, dir, r.fleet.File, &r.findings) // which refuses one on the way
			files = append(files, scan(dir, &r.findings)...)
		}
	}
	slices.Sort(files)
	if r.scope.Advice {
		for _, file := range scan(r.opts.Dir, new(diag.List)) {
			if _, listed := slices.BinarySearch(files, file); !listed {
				r.findings.Add(diag.Ignored, diag.AtPath(file),
					"the fleet does not list this folder at %s, so nothing is deployed from it", r.opts.Revision).
					Citing(r.listed[0].At, "what it lists").
					WithHint("move the app under %s, or have its folder listed", r.listed[0].Dir)
			}
		}
	}
	return files
}

package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// DefaultRevision is where values come from, and what is rendered, unless something says otherwise.
const DefaultRevision = versions.UsualBranch

// usualBranches are those that a repo is followed at when none is named: the first of them that it has.
var usualBranches = []string{DefaultRevision, "master"}

// ListedRepo is a folder of a team's own repo, as the fleet lists it.
type ListedRepo struct {
	URL, Dir string
	// Revision is "" for the repo's usual branch, until its reader has found that.
	Revision string
	Team     *Team
	At       diag.Pos
	// Index is its place in the team's list.
	Index int
	// key is repourl.Key of the URL.
	key string
}

// InRepo names a path of another repo, as Kustomize would: URL//PATH.
func InRepo(url, name string) string {
	if name == "." {
		return url
	}
	return url + "//" + name
}

func (r *ListedRepo) String() string { return InRepo(r.URL, r.Dir) }

// IsAt reports whether the entry may stand for a revision.
func (r *ListedRepo) IsAt(revision string) bool {
	return r.Revision == revision || r.Revision == "" && slices.Contains(usualBranches, revision)
}

// ID is equal for all entries that name one folder, whatever their team, revision or spelling.
func (r *ListedRepo) ID() string { return InRepo(r.key, r.Dir) }

// readRepos reads the "repos" of a team, and adds them to its allow list.
func (f *Fleet) readRepos(team *Team, n *view.Team, findings *diag.List) {
	switch {
	case n.Paths() == nil && n.Repos() == nil:
		findings.Add(diag.MissingKey, n.Node().At, `a team needs "paths" or "repos"`).
			WithHint(`add "paths" for its folders in this repo, or "repos" for repos of its own`)
	case n.Repos().Len() > 0 && n.Allow() != nil && n.Allow().Names() == nil:
		findings.Add(diag.MissingKey, n.Allow().Node().At, `a team with "repos" needs "names" in "allow"`).
			WithHint(`add "names": ["%s-*"], or its repos could take over any Application`, team.Name)
	}
	team.HasRepos = n.Repos() != nil
	var own []*jsondoc.Node
	for index := range n.Repos().Len() {
		entry := (*view.Repo)(n.Repos().Members[index].Value)
		url := entry.URL().Or(entry.Node())
		repo := readRepo(entry, url, findings)
		if repo == nil {
			continue
		}
		repo.Team, repo.Index = team, index
		overlaps := func(other *ListedRepo) bool { return other.key == repo.key && repotree.Overlap(other.Dir, repo.Dir) }
		if i := slices.IndexFunc(f.Repos, overlaps); i >= 0 {
			findings.Add(diag.Ownership, repo.At, "%s is listed already, for team %q", repo, f.Repos[i].Team.Name).
				Citing(f.Repos[i].At, "the other entry").
				WithHint(`remove one, or give each a "dir" outside the other's`)
		}
		f.Repos, own = append(f.Repos, repo), append(own, url)
	}
	// A list that only denies allows them already, and a positive entry would narrow it.
	list := team.Allow.Repos()
	allows := func(glob string) bool { return !strings.HasPrefix(glob, "!") }
	if list != nil && (list.Len() == 0 || slices.ContainsFunc(list.Strings(), allows)) {
		members := slices.Clone(list.Members)
		for _, url := range own {
			if !slices.ContainsFunc(members, func(m jsondoc.Member) bool { return m.Value.Text == url.Text }) {
				members = append(members, jsondoc.Member{Value: url})
			}
		}
		team.Allow = team.Allow.Of(team.Allow.Node().With("repos", list.Rebuilt(jsondoc.Array, members)))
	}
}

func readRepo(entry *view.Repo, url *jsondoc.Node, findings *diag.List) *ListedRepo {
	dir, inside := repotree.Locate(".", entry.Dir().Str())
	switch {
	case !url.Is(jsondoc.String): // the key's absence is reported
	case !strings.Contains(url.Text, ":") || strings.ContainsAny(url.Text, `*?[{\ `) ||
		strings.HasPrefix(url.Text, "-"):
		findings.Add(diag.BadValue, url.At, "%q is not the URL of one git repo", url.Text).
			WithHint("write it as https://HOST/PATH or USER@HOST:PATH, with no glob")
	case !inside:
		findings.Add(diag.BadValue, entry.Dir().At, "%q is outside the repo", entry.Dir().Text).
			WithHint("give a folder from the repo's root")
	default:
		return &ListedRepo{URL: url.Text, Revision: entry.Revision().Str(), Dir: dir, At: url.At, key: repourl.Key(url.Text)}
	}
	return nil
}

func (f *Fleet) readGenerator(generator *view.FleetGenerator, findings *diag.List) {
	f.Generator = generator
	if seconds := generator.RequeueAfterSeconds(); seconds != nil && (seconds.Text == "0" || seconds.Text[0] == '-') {
		findings.Add(diag.BadValue, seconds.At, "with this, no change to the fleet would reach a repo").
			WithHint("give a number of seconds above 0")
	}
}

// namedTeam returns the team that a value names, or reports that there is none.
func (f *Fleet) namedTeam(name *jsondoc.Node, findings *diag.List) *Team {
	team := f.Team(name.Str())
	if team == nil && name != nil {
		findings.Add(diag.BadValue, name.At, `there is no team %q under "teams"`, name.Text).
			WithHint("%s", diag.Suggest(name.Text, f.TeamNames()))
	}
	return team
}

// readOverrideTeams comes after the teams are read.
func (f *Fleet) readOverrideTeams(overrides *jsondoc.List[*view.Override], findings *diag.List) {
	for i, n := range overrides.Items() {
		f.Overrides[i].Teams = n.Teams()
		for _, name := range n.Teams().All() {
			f.namedTeam(name, findings)
		}
	}
}

// covers reports whether an override takes an app. Its paths are those of the fleet's own repo.
func (f *Fleet) covers(o *Override, app *App, team *Team) bool {
	return (o.Paths == nil || f.Repo == "" && o.Paths.Cover(app.File)) &&
		(o.Teams == nil || team != nil && slices.Contains(o.Teams.Strings(), team.Name))
}

// HasRepos reports whether some team has the key "repos".
func (f *Fleet) HasRepos() bool {
	return slices.ContainsFunc(f.Teams, func(team *Team) bool { return team.HasRepos })
}

// Listing returns the entries that name a repo.
func (f *Fleet) Listing(url string) []*ListedRepo {
	key := repourl.Key(url)
	return slices.DeleteFunc(slices.Clone(f.Repos), func(r *ListedRepo) bool { return r.key != key })
}

// SeenFrom is the fleet as it governs a listed repo. It has only the teams of that repo, whose paths are their
// folders there. A team that has the repo to itself owns all of it.
func (f *Fleet) SeenFrom(url, revision, fleetRepo string) *Fleet {
	seen := *f
	seen.Repo, seen.File, seen.listedRevision = fleetRepo, InRepo(fleetRepo, f.File), revision
	seen.Teams, seen.Repos = nil, nil
	for _, repo := range f.Listing(url) {
		team := seen.Team(repo.Team.Name)
		if team == nil {
			team = new(*repo.Team)
			team.Paths, team.HasRepos = Paths{At: repo.At}, false
			seen.Teams = append(seen.Teams, team)
		}
		team.Paths.Globs = append(team.Paths.Globs, quoteGlob.Replace(repo.Dir))
	}
	if len(seen.Teams) == 1 {
		seen.Teams[0].Paths.Globs = []string{"."}
	}
	return &seen
}

// DefaultValuesRevision is where an app's values come from unless a layer says. A listed repo's come from its own.
func (f *Fleet) DefaultValuesRevision() string { return cmp.Or(f.listedRevision, DefaultRevision) }

// Follow takes the root's revision for the default of the values too, if it is a usual branch. A render cannot ask
// git which of those the repo has, and the root's exists.
func (f *Fleet) Follow(revision string) {
	if slices.Contains(usualBranches, revision) {
		f.listedRevision = revision
	}
}

var quoteGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

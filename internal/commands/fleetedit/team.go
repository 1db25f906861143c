package fleetedit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

func teamAt(name string) jsonedit.Path { return jsonedit.Key("teams").Name(name) }

// AddTeam puts a team in the fleet, or updates it. A setting that is empty stays as it is.
type AddTeam struct {
	Name  string
	Paths []string
	// Repos are added to those that it has.
	Repos []string
	// Project and Namespace are the defaults of its apps.
	Project, Namespace string
	Allow              struct{ Projects, Clusters, Namespaces, Repos, Names []string }
	// Unset holds dotted keys to remove, such as "allow.clusters".
	Unset []string
}

func (e AddTeam) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	at, allow := teamAt(e.Name), e.Allow
	if fleet.Team(e.Name) == nil && allow.Projects == nil {
		if e.Project == "" {
			return edit.Refuse("a new team needs the projects that it may use").
				WithHint("pass --project, or --allow-projects")
		}
		allow.Projects = []string{e.Project}
	}
	var repos jsonedit.Value
	if fleet.Team(e.Name) == nil && e.Paths == nil {
		repos = jsonedit.List() // for repo add to fill
	}
	settings := jsonedit.Object(
		jsonedit.TextsField("paths", e.Paths), jsonedit.Field("repos", repos),
		jsonedit.ObjectField("defaults", jsonedit.TextField("project", e.Project),
			jsonedit.ObjectField("destination", jsonedit.TextField("namespace", e.Namespace))),
		jsonedit.ObjectField("allow", jsonedit.TextsField("projects", allow.Projects),
			jsonedit.TextsField("clusters", allow.Clusters),
			jsonedit.TextsField("namespaces", allow.Namespaces), jsonedit.TextsField("repos",
				allow.Repos), jsonedit.TextsField("names", allow.Names)))
	if err := edit.Upsert(document, at, keys.Fleet.Lookup("teams").Type.Elem, settings, e.Unset); err != nil {
		return err
	}
	for _, url := range slices.Compact(slices.Clone(e.Repos)) {
		if !slices.ContainsFunc(fleet.Listing(url), func(r *config.ListedRepo) bool { return r.Team.Name == e.Name }) {
			document.Append(at.Key("repos"), jsonedit.Text(url))
		}
	}
	return nil
}

// RemoveTeam forgets a team that has no app, repo or environment left.
type RemoveTeam struct{ Name string }

func (e RemoveTeam) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if s.Before.Failed() {
		return s.BrokenBefore()
	}
	team := fleet.Team(e.Name)
	if team == nil {
		s.Note("the fleet has no team %q; %s", e.Name, diag.Suggest(e.Name, fleet.TeamNames()))
		return nil
	}
	var uses []edit.Use
	for _, app := range s.Before.Apps {
		if team.Paths.Cover(app.File) {
			uses = append(uses, edit.Use{App: app.Name, File: app.File, By: "path"})
		}
	}
	if len(uses) > 0 {
		return edit.StillUsed("team "+e.Name, uses).WithHint("move each into another team's folder first, or delete it")
	}
	if i := slices.IndexFunc(fleet.Repos, func(r *config.ListedRepo) bool { return r.Team == team }); i >= 0 {
		return edit.Refuse("team %s still has the repo %s", e.Name, fleet.Repos[i]).
			WithHint("take it off the list first: `argocd-fanout repo remove %s`", fleet.Repos[i].URL)
	}
	if slices.ContainsFunc(fleet.Environments, func(e config.Environment) bool { return e.Team == team }) {
		return edit.Refuse("team %s still has an environment", e.Name).
			WithHint("remove that first: `argocd-fanout environment remove %s`", e.Name)
	}
	document.Delete(teamAt(e.Name))
	return nil
}

// AddRepo lists a folder of a repo under a team, or gives its entry another revision.
type AddRepo struct{ Team, URL, Revision, Dir string }

func (e AddRepo) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if fleet.Broken {
		return s.BrokenBefore()
	}
	if fleet.Team(e.Team) == nil {
		return edit.Refuse("the fleet has no team %q", e.Team).
			WithHint("`argocd-fanout team add` makes one; else, %s", diag.Suggest(e.Team, fleet.TeamNames()))
	}
	listed := listedAs(fleet, e.URL, e.Dir)
	switch {
	case len(listed) != 1: // beside several folders, the whole repo is refused as an overlap
	case listed[0].Team.Name == e.Team:
		if e.Revision != "" && e.Revision != listed[0].Revision {
			e.URL, e.Dir = listed[0].URL, listed[0].Dir
			document.Replace(entryAt(listed[0]), e.entry())
		}
		return nil
	default:
		return edit.Refuse("%s belongs to team %s", listed[0], listed[0].Team.Name).
			WithHint("to move it, run `argocd-fanout repo remove %s` first, and commit both edits together",
				listed[0].URL)
	}
	document.Append(teamAt(e.Team).Key("repos"), e.entry())
	return nil
}

// entry is the short form, where that says all.
func (e AddRepo) entry() jsonedit.Value {
	if e.Dir == "." {
		e.Dir = ""
	}
	if e.Dir == "" && e.Revision == "" {
		return jsonedit.Text(e.URL)
	}
	return jsonedit.Object(jsonedit.TextField("url", e.URL), jsonedit.TextField("revision", e.Revision),
		jsonedit.TextField("dir", e.Dir))
}

// RemoveRepo takes a repo off the list. Dir is needed only to tell its entries apart.
type RemoveRepo struct{ URL, Dir string }

func (e RemoveRepo) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if fleet.Broken {
		return s.BrokenBefore()
	}
	switch listed := listedAs(fleet, e.URL, e.Dir); len(listed) {
	case 0:
		var known []string
		for _, repo := range fleet.Repos {
			known = append(known, repo.String())
		}
		s.Note("the fleet does not list %s; %s", e.URL, diag.Suggest(e.URL, known))
	case 1:
		document.Delete(entryAt(listed[0]))
	default:
		return edit.Refuse("the fleet lists %d folders of %s", len(listed), e.URL).
			WithHint("pick one, as with --dir %s", listed[0].Dir)
	}
	return nil
}

// listedAs finds a repo's entries: that for dir, or all if dir is "".
func listedAs(fleet *config.Fleet, url, dir string) []*config.ListedRepo {
	folder, _ := repotree.Locate(".", dir)
	return slices.DeleteFunc(fleet.Listing(url), func(r *config.ListedRepo) bool { return dir != "" && r.Dir != folder })
}

func entryAt(repo *config.ListedRepo) jsonedit.Path {
	return teamAt(repo.Team.Name).Key("repos").Item(repo.Index)
}

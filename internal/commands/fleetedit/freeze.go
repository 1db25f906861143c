package fleetedit

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

var freezes = jsonedit.Key("freezes")

// FreezeScope is the clusters, and if given the teams and apps, of a freeze.
type FreezeScope struct {
	Clusters    []string
	Selector    string
	Teams, Apps []string
	// listed are the placements of the listed repos, as far as they were read.
	listed []*expand.Placement
}

// knownApp is an app of this repo or of a listed one.
type knownApp struct{ name, file, team string }

// freezeEdit is an edit of the fleet's freezes.
type freezeEdit struct {
	*edit.Session
	fleet    *config.Fleet
	document *jsonedit.Document
	groups   []selection.Group
	// apps are names or globs, with each folder replaced by its app's name.
	apps []string
	// named are the known apps that those stand for, within the teams.
	named []knownApp
	teams []string
}

func (e FreezeScope) open(s *edit.Session) (f *freezeEdit, err error) {
	s.Urgent = true
	f = &freezeEdit{Session: s, teams: e.Teams}
	if f.fleet, f.document, err = s.EditFleet(); err != nil {
		return nil, err
	}
	if f.groups, err = s.Where(e.Clusters, e.Selector); err != nil {
		return nil, err
	}
	for _, group := range f.groups {
		if known := selection.WhereNames(s.Before); group.Literal && !slices.Contains(known, group.Typed) {
			return nil, edit.Refuse("no app file names the cluster %q", group.Typed).
				WithHint("%s", diag.Suggest(group.Typed, known))
		}
	}
	for _, team := range e.Teams {
		if f.fleet.Team(team) == nil {
			return nil, edit.Refuse("the fleet has no team %q", team).
				WithHint("%s", diag.Suggest(team, f.fleet.TeamNames()))
		}
	}
	known := e.knownApps(s.Before)
	for _, typed := range e.Apps {
		apps, err := selection.Apps(s.Before, s.Repo.Options.Dir, typed)
		isNamed := func(app knownApp) bool { return config.NameGlobs{typed}.Take(app.name) }
		switch {
		case err == nil && (!selection.IsGlob(typed) && apps[0].Name != typed || strings.Contains(typed, "/")):
			for _, app := range apps {
				f.apps = append(f.apps, app.Name)
			}
			isNamed = func(known knownApp) bool {
				return slices.ContainsFunc(apps, func(app *config.App) bool { return app.File == known.file })
			}
		case err == nil || slices.ContainsFunc(known, isNamed) || f.mayBeUnseen(typed):
			f.apps = append(f.apps, typed)
		default:
			return nil, err
		}
		for _, app := range known {
			if isNamed(app) && (len(e.Teams) == 0 || slices.Contains(e.Teams, app.team)) &&
				!slices.Contains(f.named, app) {
				f.named = append(f.named, app)
			}
		}
	}
	return f, nil
}

func (e FreezeScope) knownApps(own *expand.Result) (known []knownApp) {
	for _, app := range own.Apps {
		known = append(known, knownApp{name: app.Name, file: app.File})
		if team := own.Fleet.Owner(app, new(diag.List)); team != nil {
			known[len(known)-1].team = team.Name
		}
	}
	for _, p := range e.listed {
		known = append(known, knownApp{p.App, p.File, p.Team})
	}
	return slices.Compact(known)
}

// mayBeUnseen reports whether a name that no app here has may still be right.
func (f *freezeEdit) mayBeUnseen(app string) bool {
	inFreeze := slices.ContainsFunc(f.fleet.Freezes, func(z config.Freeze) bool { return slices.Contains(z.Apps, app) })
	partlyRead := len(f.Before.Broken) > 0 || len(f.fleet.Repos) > 0
	if !inFreeze && partlyRead {
		f.Note("no app that could be read here is named %q, so check that name", app)
	}
	return inFreeze || partlyRead
}

// matchOf is a label selector for the group. That of a stage, a selector or "*" also takes clusters that join later.
func matchOf(group selection.Group) string {
	var names []string
	for _, cluster := range group.Clusters {
		names = append(names, cluster.Labels[config.NameLabel])
	}
	switch {
	case len(group.Matches) > 0:
		return group.Matches[0]
	case len(names) == 1:
		return config.NameLabel + "=" + names[0]
	}
	return config.NameLabel + " in (" + strings.Join(names, ", ") + ")"
}

// Freeze pauses the apps on some clusters from the fleet file, and keeps promote away from them.
type Freeze struct {
	FreezeScope
	Reason string
}

func (e Freeze) Apply(s *edit.Session) error {
	f, err := e.open(s)
	if err != nil {
		return err
	}
	var added []string
	var folders []jsonedit.Entry
	for _, app := range f.named {
		folders = append(folders, jsonedit.Named(config.FolderOf(app.file), jsonedit.Text(app.name)))
	}
	for _, group := range f.groups {
		match := f.matchFor(group, e.Selector)
		i := slices.IndexFunc(f.fleet.Freezes, func(z config.Freeze) bool {
			return edit.SameSelector(match, z.Match.Text.Text) && slices.Equal(z.Teams, e.Teams) &&
				slices.Equal(z.Apps, f.apps)
		})
		if i >= 0 {
			f.document.Set(freezes.Item(i).Key("reason"), jsonedit.Text(e.Reason))
			f.document.Delete(freezes.Item(i).Key("except"))
			for _, app := range f.named {
				f.document.Set(freezes.Item(i).Key("folders").Name(config.FolderOf(app.file)), jsonedit.Text(app.name))
			}
		} else if !slices.Contains(added, match) {
			added = append(added, match)
			f.document.Append(freezes, jsonedit.Object(jsonedit.Field("match", jsonedit.Text(match)),
				jsonedit.FlagField("optional", group.Optional), jsonedit.TextsField("teams", e.Teams),
				jsonedit.TextsField("apps", f.apps), jsonedit.Field("folders", jsonedit.OptionalObject(folders...)),
				jsonedit.TextField("reason", e.Reason)))
		}
	}
	return nil
}

func (f *freezeEdit) matchFor(group selection.Group, selector string) string {
	if group.Typed == "*" {
		return selector
	}
	return matchOf(group)
}

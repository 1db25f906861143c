package fleetedit

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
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
}

// freezeEdit is an edit of the fleet's freezes.
type freezeEdit struct {
	*edit.Session
	fleet    *config.Fleet
	document *jsonedit.Document
	groups   []selection.Group
	// apps are names or globs, with each folder replaced by its app's name.
	apps []string
}

func (e FreezeScope) open(s *edit.Session) (f *freezeEdit, err error) {
	s.Urgent = true
	f = &freezeEdit{Session: s}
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
			return nil, edit.Refuse("the fleet has no team %q", team).WithHint("%s", diag.Suggest(team, f.fleet.TeamNames()))
		}
	}
	for _, typed := range e.Apps {
		apps, err := selection.Apps(s.Before, s.Repo.Options.Dir, typed)
		switch {
		case err == nil && (!selection.IsGlob(typed) || strings.Contains(typed, "/")):
			for _, app := range apps {
				f.apps = append(f.apps, app.Name)
			}
		case err == nil || f.mayBeUnseen(typed):
			f.apps = append(f.apps, typed)
		default:
			return nil, err
		}
	}
	return f, nil
}

// mayBeUnseen reports whether a name that no app here has may still be right.
func (f *freezeEdit) mayBeUnseen(app string) bool {
	inFreeze := slices.ContainsFunc(f.fleet.Freezes, func(z config.Freeze) bool { return slices.Contains(z.Apps, app) })
	sharesName := slices.ContainsFunc(f.Before.Apps, func(other *config.App) bool { return other.Name == app })
	partlyRead := len(f.Before.Broken) > 0 || len(f.fleet.Repos) > 0
	if !inFreeze && !sharesName && partlyRead {
		f.Note("no app that could be read here is named %q, so check that name", app)
	}
	return inFreeze || sharesName || partlyRead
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
	for _, group := range f.groups {
		match := f.matchFor(group, e.Selector)
		i := slices.IndexFunc(f.fleet.Freezes, func(z config.Freeze) bool {
			return edit.SameSelector(match, z.Match.Text.Text) && slices.Equal(z.Teams, e.Teams) &&
				slices.Equal(z.Apps, f.apps)
		})
		if i >= 0 {
			f.document.Set(freezes.Item(i).Key("reason"), jsonedit.Text(e.Reason))
			f.document.Delete(freezes.Item(i).Key("except"))
		} else if !slices.Contains(added, match) {
			added = append(added, match)
			f.document.Append(freezes, jsonedit.Object(jsonedit.Field("match", jsonedit.Text(match)),
				jsonedit.FlagField("optional", group.Optional), jsonedit.TextsField("teams", e.Teams), jsonedit.TextsField("apps", f.apps),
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

// Unfreeze lifts the freezes on some clusters: all, or those of some teams, or only for some apps.
type Unfreeze FreezeScope

func (e Unfreeze) Apply(s *edit.Session) error {
	f, err := FreezeScope(e).open(s)
	if err != nil {
		return err
	}
	for i, freeze := range slices.Backward(f.fleet.Freezes) {
		ofOtherTeam := func(team string) bool { return !slices.Contains(e.Teams, team) }
		if len(e.Teams) == 0 || len(freeze.Teams) > 0 && !slices.ContainsFunc(freeze.Teams, ofOtherTeam) {
			f.lift(freeze, freezes.Item(i), e.Selector)
		}
	}
	f.document.DeleteListIfEmpty(freezes)
	s.Checks = append(s.Checks, func(after *expand.Result, _ *compare.Report) error {
		for _, p := range after.Placements {
			named := config.NameGlobs(f.apps).Take(p.App) && (len(e.Teams) == 0 || slices.Contains(e.Teams, p.Team))
			if p.Frozen != "" && named && f.has(p.Cluster) {
				s.Note("a freeze that is not only for these teams still holds on %s: %s", p.Cluster, p.Frozen)
			}
		}
		return nil
	})
	return nil
}

func (f *freezeEdit) has(cluster string) bool {
	return slices.ContainsFunc(f.groups, func(group selection.Group) bool { return group.Has(cluster) })
}

// lift deletes what lies within the clusters and apps, and makes exceptions to what reaches further.
func (f *freezeEdit) lift(freeze config.Freeze, at jsonedit.Path, selector string) {
	holds := func(c *config.Cluster, app string) bool {
		return freeze.Match.Has(c) && !slices.ContainsFunc(freeze.Except, func(e config.FreezeException) bool {
			return e.Match.Has(c) && (len(e.Apps) == 0 || app != "" && e.Apps.Take(app))
		})
	}
	var inside, outside bool
	for _, name := range selection.ClusterNames(f.Before) {
		if holds(f.fleet.ClusterNamed(name, diag.Pos{}), "") {
			inside, outside = inside || f.has(name), outside || !f.has(name)
		}
	}
	if !inside {
		return
	}
	apps := f.apps
	if len(apps) == 0 {
		apps = []string{""}
	}
	kept := slices.DeleteFunc(slices.Clone(freeze.Apps), func(app string) bool {
		return config.NameGlobs(f.apps).Take(app)
	})
	switch {
	case outside:
	case len(f.apps) == 0 || len(freeze.Apps) > 0 && len(kept) == 0:
		f.document.Delete(at)
		return
	case len(kept) < len(freeze.Apps):
		f.document.Set(at.Key("apps"), jsonedit.OptionalTexts(kept))
		freeze.Apps = kept
	}
	for _, app := range apps {
		for _, group := range f.groups {
			stopped := slices.ContainsFunc(group.Clusters, func(c *config.Cluster) bool { return holds(c, app) })
			if stopped && f.covers(freeze, app) {
				match := jsonedit.Field("match", jsonedit.Text(f.matchFor(group, selector)))
				f.document.Append(at.Key("except"), jsonedit.Object(match, jsonedit.TextField("app", app)))
			}
		}
	}
}

// covers reports whether the freeze's teams and apps take an app that a name or glob stands for. "" is every app.
func (f *freezeEdit) covers(freeze config.Freeze, typed string) bool {
	seen := false
	for _, app := range f.Before.Apps {
		if typed == "" || !(config.NameGlobs{typed}).Take(app.Name) {
			continue
		}
		seen = true
		team := f.fleet.Stack(app, new(diag.List)).Team
		if freeze.Apps.Take(app.Name) &&
			(len(freeze.Teams) == 0 || team != nil && slices.Contains(freeze.Teams, team.Name)) {
			return true
		}
	}
	return typed == "" || !seen && freeze.Apps.Take(typed)
}

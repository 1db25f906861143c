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

// Unfreeze lifts the freezes on some clusters: all, or those of some teams, or only for some apps.
type Unfreeze FreezeScope

func (e Unfreeze) Apply(s *edit.Session) error {
	f, err := FreezeScope(e).open(s)
	if err != nil {
		return err
	}
	for i, freeze := range slices.Backward(f.fleet.Freezes) {
		if f.isOnlyForItsTeams(freeze) || len(f.apps) > 0 {
			if err := f.lift(freeze, freezes.Item(i), e.Selector); err != nil {
				return err
			}
		}
	}
	f.document.DeleteListIfEmpty(freezes)
	s.Checks = append(s.Checks, func(after *expand.Result, _ *compare.Report) error {
		for _, p := range after.Placements {
			named := config.NameGlobs(f.apps).Take(p.App) && (len(e.Teams) == 0 || slices.Contains(e.Teams, p.Team))
			if p.Frozen != "" && named && f.has(p.Cluster) {
				s.Note("a freeze that reaches further still holds on %s: %s", p.Cluster, p.Frozen)
			}
		}
		return nil
	})
	return nil
}

func (f *freezeEdit) isOnlyForItsTeams(freeze config.Freeze) bool {
	isOther := func(team string) bool { return !slices.Contains(f.teams, team) }
	return len(f.teams) == 0 || len(freeze.Teams) > 0 && !slices.ContainsFunc(freeze.Teams, isOther)
}

func (f *freezeEdit) has(cluster string) bool {
	return slices.ContainsFunc(f.groups, func(group selection.Group) bool { return group.Has(cluster) })
}

// pass is an app, or with "" every app, that is to be let through. Without a team, it is any team's.
type pass struct{ app, team string }

// stops reports whether the freeze has no exception for it on a cluster yet.
func (p pass) stops(freeze config.Freeze, c *config.Cluster) bool {
	return freeze.Match.Has(c) && !slices.ContainsFunc(freeze.Except, func(e config.FreezeException) bool {
		return e.Match.Has(c) && !e.AnyTeamsApp && (e.Team == "" || e.Team == p.team) &&
			(len(e.Apps) == 0 || p.app != "" && e.Apps.Take(p.app))
	})
}

// lift deletes what lies within the clusters, teams and apps, and makes exceptions to what reaches further.
func (f *freezeEdit) lift(freeze config.Freeze, at jsonedit.Path, selector string) error {
	inside, outside := false, !f.isOnlyForItsTeams(freeze)
	for _, name := range selection.ClusterNames(f.Before) {
		if (pass{}).stops(freeze, f.fleet.ClusterNamed(name, diag.Pos{})) {
			inside, outside = inside || f.has(name), outside || !f.has(name)
		}
	}
	if !inside {
		return nil
	}
	kept := slices.DeleteFunc(slices.Clone(freeze.Apps), config.NameGlobs(f.apps).Take)
	switch {
	case outside:
	case len(f.apps) == 0 || len(freeze.Apps) > 0 && len(kept) == 0:
		f.document.Delete(at)
		return nil
	case len(kept) < len(freeze.Apps):
		f.document.Set(at.Key("apps"), jsonedit.OptionalTexts(kept))
		freeze.Apps = kept
		for folder, name := range freeze.Folders.All() {
			if !kept.Take(name.Text) {
				f.document.Delete(at.Key("folders").Name(folder))
			}
		}
		f.document.DeleteIfEmpty(at.Key("folders"))
	}
	passes, err := f.passes(freeze)
	for _, p := range passes {
		for _, group := range f.groups {
			if slices.ContainsFunc(group.Clusters, func(c *config.Cluster) bool { return p.stops(freeze, c) }) {
				f.document.Append(at.Key("except"), jsonedit.Object(
					jsonedit.Field("match", jsonedit.Text(f.matchFor(group, selector))),
					jsonedit.TextField("app", p.app), jsonedit.TextField("team", p.team)))
			}
		}
	}
	return err
}

// passes names each app's team, since any team can give an app of its own the same name.
func (f *freezeEdit) passes(freeze config.Freeze) (passes []pass, _ error) {
	if len(f.apps) == 0 {
		return []pass{{}}, nil
	}
	for _, typed := range f.apps {
		var teams []string
		seen := false
		for _, app := range f.named {
			if (config.NameGlobs{typed}).Take(app.name) {
				if seen = true; freeze.CoversTeam(app.team) && freeze.Apps.Take(freeze.NameOf(app.name, app.file)) {
					teams = append(teams, app.team)
				}
			}
		}
		if !seen && freeze.Apps.Take(typed) {
			teams = f.possibleTeams(freeze)
		}
		teams = slices.Compact(slices.Sorted(slices.Values(teams)))
		if len(teams) > 1 && len(f.teams) == 0 && (!seen || !selection.IsGlob(typed)) {
			return nil, edit.Refuse("it cannot be told which team's %q is meant", typed).
				WithHint("pass --team with one of %s", strings.Join(teams, ", "))
		}
		for _, team := range teams {
			passes = append(passes, pass{typed, team})
		}
	}
	return passes, nil
}

// possibleTeams are those that an app which was not seen may belong to.
func (f *freezeEdit) possibleTeams(freeze config.Freeze) []string {
	if len(f.fleet.Teams) == 0 {
		return []string{""}
	}
	return slices.DeleteFunc(f.fleet.TeamNames(), func(team string) bool {
		return !freeze.CoversTeam(team) || len(f.teams) > 0 && !slices.Contains(f.teams, team)
	})
}

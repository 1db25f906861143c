package edit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Subject is the app that an edit is about.
type Subject struct {
	// App is its name, or its folder from the scanned one.
	App string
	// Force lets the edit reach other apps that share the file through a symlink.
	Force bool
}

// appEdit is an edit of one app file.
type appEdit struct {
	*session
	app      *config.App
	fleet    *config.Fleet
	stack    *config.Stack
	document *jsonedit.Document
}

func (s *session) editApp(subject Subject) (*appEdit, error) {
	s.before = s.expand(s.repo.FS)
	app, err := s.findApp(subject.App)
	if err != nil {
		return nil, err
	}
	a := &appEdit{session: s, app: app, fleet: s.before.Fleet, stack: s.before.Fleet.Stack(app, new(diag.List))}
	if !subject.Force {
		s.checks = append(s.checks, a.checkOthersStay, a.checkNotSharedOutside)
	}
	s.checks = append(s.checks, s.checkFleetStaysValid)
	a.document, err = s.open(app.File)
	return a, err
}

func (s *session) findApp(typed string) (*config.App, error) {
	var found []*config.App
	var known, folders []string
	for _, app := range s.before.Apps {
		if known = append(known, app.Name); app.Name == typed {
			found, folders = append(found, app), append(folders, app.Dir)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	for _, folder := range []string{path.Join(s.view.Dir, typed), path.Clean(typed)} {
		if i := slices.IndexFunc(s.before.Apps, func(app *config.App) bool { return app.Dir == folder }); i >= 0 && typed != "" {
			return s.before.Apps[i], nil
		}
	}
	switch {
	case len(found) > 1:
		return nil, refuse("%d apps are named %q", len(found), typed).
			hint("name its folder: %s", strings.Join(folders, ", "))
	case s.before.Failed():
		return nil, s.brokenBefore()
	}
	return nil, refuse("there is no app %q under %q", typed, cmp.Or(s.view.Dir, ".")).
		hint("%s", diag.Suggest(typed, known))
}

func (a *appEdit) checkOthersStay(_ *expand.Result, effect *diff.Report) error {
	var others []string
	for _, change := range effect.Changes() {
		if change.File != a.app.File && !slices.Contains(others, change.App) {
			others = append(others, change.App)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return refuseShared(a.app.Name, others)
}

// eachCluster changes the app on the clusters. Without an inventory, a cluster is known if an app file names it.
func (s *session) eachCluster(subject Subject, clusters []string, change func(place) error) error {
	a, err := s.editApp(subject)
	if err != nil {
		return err
	}
	for _, name := range clusters {
		if a.fleet.HasInventory && a.fleet.Cluster(name) == nil && a.app.Entry(name) == nil {
			return refuse("the inventory in %s has no cluster %q", a.fleet.File, name).
				hint("%s", diag.Suggest(name, a.fleet.ClusterNames()))
		}
		if err := change(a.on(name)); err != nil {
			return err
		}
	}
	return nil
}

// Clusters lists the inventory, or without one the clusters that app files name. The result needs expand.Scope.Details.
func Clusters(result *expand.Result) []string {
	if result.Fleet.HasInventory {
		return result.Fleet.ClusterNames()
	}
	var named []string
	for _, app := range result.Apps {
		for _, entry := range app.Entries {
			named = append(named, entry.Cluster)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

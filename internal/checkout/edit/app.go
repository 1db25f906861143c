package edit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Subject is the apps that an edit is about.
type Subject struct {
	// App is a name, a folder from the scanned one, or a glob of either.
	App string
	// Force lets the edit reach other apps that share the file through a symlink.
	Force bool
}

// Target is apps on some clusters.
type Target struct {
	Subject
	// Clusters are names of clusters or stages, or globs. Selector narrows them, or stands for them.
	Clusters []string
	Selector string
}

// AppFile is an edit of one app file. Its app and stack follow the document; Before does not.
type AppFile struct {
	*Session
	App      *config.App
	Fleet    *config.Fleet
	Stack    *config.Stack
	Document *jsonedit.Document
	// ByGlob says that the app is one of many, and so is passed over where the edit does not apply to it.
	ByGlob bool
}

// EachApp calls change for each app of the subject.
func (s *Session) EachApp(subject Subject, change func(*AppFile) error) error {
	s.Load(selection.MayName(s.View.Dir, subject.App))
	apps, err := selection.Apps(s.Before, s.View.Dir, subject.App)
	if err != nil && (s.Before.Failed() || len(s.Before.Broken) > 0) {
		return s.BrokenBefore()
	} else if err != nil {
		return err
	}
	return s.each(apps, subject, change)
}

// EachFile calls change for each app whose file is one of some.
func (s *Session) EachFile(isOne func(file string) bool, change func(*AppFile) error) error {
	if s.Load(func(_, file string) bool { return isOne(file) }); s.Before.Failed() {
		return s.BrokenBefore()
	}
	return s.each(Only(s.Before.Apps, func(app *config.App) bool { return isOne(app.File) }), Subject{}, change)
}

func (s *Session) each(apps []*config.App, subject Subject, change func(*AppFile) error) error {
	if !subject.Force {
		s.Checks = append(s.Checks, checkOthersStay(apps), s.checkNotSharedOutside(apps))
	}
	s.Checks = append(s.Checks, s.CheckFleetStaysValid)
	for _, app := range apps {
		a, err := s.EditApp(app)
		if err != nil {
			return err
		}
		a.ByGlob = selection.IsGlob(subject.App) && app.Name != subject.App
		if err := change(a); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) EditApp(app *config.App) (*AppFile, error) {
	drafts := len(s.drafts.list)
	document, err := s.open(app.File)
	if err != nil {
		return nil, err
	}
	a := &AppFile{Session: s, App: app, Fleet: s.Before.Fleet, Document: document}
	a.Stack = a.Fleet.Stack(app, new(diag.List))
	if len(s.drafts.list) == drafts { // another app shares the file, and may have changed it
		a.Reread()
	}
	return a, nil
}

// Reread brings the app up to date with the document. Faults are left for the check of the whole edit.
func (a *AppFile) Reread() {
	content, _ := a.Document.Bytes()
	tree := a.Tree.Replacing(map[string][]byte{a.App.File: content})
	if app := config.ReadApp(tree, a.App.File, a.View.RepoURL, a.Fleet, new(diag.List)); app != nil {
		a.App, a.Stack = app, a.Fleet.Stack(app, new(diag.List))
	}
}

func checkOthersStay(apps []*config.App) check {
	return func(_ *expand.Result, effect *compare.Report) error {
		named := map[string]bool{}
		for _, app := range apps {
			named[app.File] = true
		}
		var others []string
		for _, change := range effect.Changes() {
			if !named[change.File] && !slices.Contains(others, change.App) {
				others = append(others, change.App)
			}
		}
		if len(others) == 0 {
			return nil
		}
		return refuseShared(apps, others)
	}
}

// EachGroup calls change for each app on each group of the target's clusters.
func (s *Session) EachGroup(t Target, change func(AppOnGroup) error) error {
	var groups []selection.Group
	return s.EachApp(t.Subject, func(a *AppFile) (err error) {
		if groups == nil {
			if groups, err = s.Where(t.Clusters, t.Selector); err != nil {
				return err
			}
		}
		for _, group := range groups {
			if err := change(a.Within(group)); err != nil {
				return err
			}
		}
		return nil
	})
}

// EachRunning is EachGroup for the clusters on which the apps run. A single cluster must be one of those.
func (s *Session) EachRunning(t Target, change func(AppOnGroup) error) error {
	var missed *Refusal
	found := false
	err := s.EachGroup(t, func(g AppOnGroup) error {
		running := g.Those(AppOnCluster.IsEnabled)
		switch {
		case len(running.Clusters) > 0:
			found = true
			return change(running)
		case g.ByGlob:
			missed = Refuse("no app that matches %q runs there", t.App).
				WithHint("`argocd-fanout list` shows where each runs")
			return nil
		}
		return g.NotRunning()
	})
	if err == nil && !found && missed != nil {
		return missed
	}
	return err
}

func (s *Session) Where(clusters []string, selector string) ([]selection.Group, error) {
	if s.Before.Fleet.Broken {
		return nil, s.BrokenBefore()
	}
	return selection.Where(s.Before, clusters, selector)
}

// NamedClusters are those that the app file lists or selects.
func (a *AppFile) NamedClusters() []string {
	var named []string
	for _, entry := range a.App.Entries {
		named = append(named, entry.Cluster)
	}
	for _, cluster := range a.Fleet.Clusters {
		if a.Stack.On(cluster).IsNamed() {
			named = append(named, cluster.Name)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

func (s *Session) FleetStages() []selection.Group {
	for i := len(s.stageGroups); i < len(s.Before.Fleet.Stages); i++ {
		s.stageGroups = append(s.stageGroups, selection.Stage(s.Before, i))
	}
	return s.stageGroups
}

package edit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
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

// appEdit is an edit of one app file. Its app and stack follow the document; session.before does not.
type appEdit struct {
	*session
	app      *config.App
	fleet    *config.Fleet
	stack    *config.Stack
	document *jsonedit.Document
	// byGlob says that the app is one of many, and so is passed over where the edit does not apply to it.
	byGlob bool
}

// eachApp calls change for each app of the subject.
func (s *session) eachApp(subject Subject, change func(*appEdit) error) error {
	if !s.loadSubject(subject) {
		s.load()
	}
	apps, err := pick.Apps(s.before, s.view.Dir, subject.App)
	if err != nil && (s.before.Failed() || s.broken != nil) {
		return s.brokenBefore()
	} else if err != nil {
		return err
	}
	if !subject.Force {
		s.checks = append(s.checks, checkOthersStay(apps), s.checkNotSharedOutside(apps))
	}
	s.checks = append(s.checks, s.checkFleetStaysValid)
	for _, app := range apps {
		a, err := s.editApp(app)
		if err != nil {
			return err
		}
		a.byGlob = pick.IsGlob(subject.App) && app.Name != subject.App
		if err := change(a); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) editApp(app *config.App) (*appEdit, error) {
	drafts := len(s.drafts)
	document, err := s.open(app.File)
	if err != nil {
		return nil, err
	}
	a := &appEdit{session: s, app: app, fleet: s.before.Fleet, document: document}
	a.stack = a.fleet.Stack(app, new(diag.List))
	if len(s.drafts) == drafts { // another app shares the file, and may have changed it
		a.reread()
	}
	return a, nil
}

// reread brings the app up to date with the document. Faults are left for the check of the whole edit.
func (a *appEdit) reread() {
	content, _ := a.document.Bytes()
	target, _ := a.tree.Target(a.app.File) // it has been opened
	tree := repotree.New(a.with([]File{{Path: target, New: content}}), ".")
	if app := config.ReadApp(tree, a.app.File, a.view.RepoURL, a.fleet, new(diag.List)); app != nil {
		a.app, a.stack = app, a.fleet.Stack(app, new(diag.List))
	}
}

func checkOthersStay(apps []*config.App) check {
	return func(_ *expand.Result, effect *diff.Report) error {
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

// eachScope calls change for each app on each group of the target's clusters.
func (s *session) eachScope(t Target, change func(scope) error) error {
	var groups []pick.Group
	return s.eachApp(t.Subject, func(a *appEdit) (err error) {
		if groups == nil {
			if groups, err = s.where(t.Clusters, t.Selector); err != nil {
				return err
			}
		}
		for _, group := range groups {
			if err := change(a.within(group)); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachRunning is eachScope for the clusters on which the apps run. A single cluster must be one of those.
func (s *session) eachRunning(t Target, change func(scope) error) error {
	var missed *Refusal
	found := false
	err := s.eachScope(t, func(g scope) error {
		running := g.those(place.isEnabled)
		switch {
		case len(running.places) > 0:
			found = true
			return change(running)
		case g.byGlob:
			missed = refuse("no app that matches %q runs there", t.App).
				hint("`argocd-fanout list` shows where each runs")
			return nil
		}
		return g.notRunning()
	})
	if err == nil && !found && missed != nil {
		return missed
	}
	return err
}

func (s *session) where(clusters []string, selector string) ([]pick.Group, error) {
	if s.before.Fleet.Broken {
		return nil, s.brokenBefore()
	}
	return pick.Where(s.before, clusters, selector)
}

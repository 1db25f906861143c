package edit

import (
	"errors"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// An edit of a few apps needs the details of those alone. So it is first worked out on their files, and the repo is
// expanded whole only once, as edited and without details. At any doubt the edit starts again on all files.

var errNeedsAllFiles = errors.New("the edit cannot be judged by its own files")

// loadSubject is load for the subject's files and those that share them. It reports false if that would save little.
func (s *Session) loadSubject(subject Subject) bool {
	if !s.mayNarrow || s.Before != nil || s.View.Team != "" {
		return false
	}
	listed := s.ExpandOnly(s.Repo.FS, []string{})
	if listed.Failed() {
		return false
	}
	var ignored diag.List                      // the whole run reports them
	dir, _ := repotree.Locate(".", s.View.Dir) // the run has checked it
	for _, file := range config.FindApps(s.Tree, dir, listed.Fleet.File, func(string) bool { return true }, &ignored) {
		if app := config.ReadApp(s.Tree, file, s.View.RepoURL, listed.Fleet, &ignored); app != nil {
			listed.Apps = append(listed.Apps, app)
		}
	}
	apps, err := selection.Apps(listed, s.View.Dir, subject.App)
	files := s.sharers(apps, listed.Apps)
	if err != nil || 2*len(files) > len(listed.Apps) {
		return false
	}
	narrow := s.ExpandOnly(s.Repo.FS, files)
	if narrow.Failed() {
		return false
	}
	for _, app := range narrow.Apps { // so that the placements point into the same files
		listed.Apps[slices.IndexFunc(listed.Apps, func(other *config.App) bool { return other.File == app.File })] = app
	}
	s.Before, s.narrowed = narrow, files
	s.Before.Apps = listed.Apps
	return true
}

// sharers are the files of some apps, and those of all that lead to the same content.
func (s *Session) sharers(some, all []*config.App) (files []string) {
	target := func(app *config.App) string {
		name, _ := s.Tree.Target(app.File) // it has been read
		return name
	}
	targets := map[string]bool{}
	for _, app := range some {
		targets[target(app)] = true
	}
	for _, app := range all {
		if targets[target(app)] {
			files = append(files, app.File)
		}
	}
	return files
}

// wholeEffect checks a narrowed edit against all files, and gives its effect among them.
func (s *Session) wholeEffect(files []File, after *expand.Result) (*compare.Report, error) {
	whole := expand.Run(s.With(files), s.View, expand.Scope{AllZones: true, OnlyEnabled: true})
	// Only a whole run before the edit could tell whether it brings a finding about the fleet.
	mayBeNew := func(f *diag.Finding) bool { return f.At.Path() == "" || f.At.Path() == whole.Fleet.File }
	isFleet := func(f File) bool { return f.isFleet }
	if whole.Failed() || slices.ContainsFunc(files, isFleet) ||
		slices.ContainsFunc(newFindings(after, whole), mayBeNew) {
		return nil, errNeedsAllFiles
	}
	before, unique := whole.Replacing(s.narrowed, s.Before)
	if !unique {
		return nil, errNeedsAllFiles
	}
	return compare.Compare(before, whole, s.View.Revision), nil
}

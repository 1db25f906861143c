// Package edit changes app files and the fleet file. Plan makes an edit in memory and checks the result;
// only Run touches the disk.
package edit

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Input is what an edit starts from: the config repo, as one root reads it.
type Input struct {
	FS      fs.FS
	Options expand.Options
	// ReadRepos is nil unless the command reads the repos that the fleet lists.
	ReadRepos expand.RepoReader
	// Releases reads git. It may be nil for files that have no history.
	Releases *releases.Reader
}

// Edit is a change that a command makes through a Session.
type Edit interface{ Apply(s *Session) error }

// Outcome is an edit that may be written.
type Outcome struct {
	// Files are those whose bytes differ, in the order in which they are written.
	Files  []File
	Effect *compare.Report
	Notes  []string
	// Findings are the warnings that the edit brings.
	Findings diag.List
	// Objects are those that the edit adds or changes.
	Objects []expand.Object
	// Steps are those of a promotion, one for each app that it moves.
	Steps []Step
	// ForReview says that the edit is for a pull request, whose text needs the steps' messages.
	ForReview bool
}

// check judges the edited repo, once it is known to be valid.
type check func(after *expand.Result, effect *compare.Report) error

// Session is one edit under way.
type Session struct {
	Repo Input
	Tree *repotree.Tree
	// View is the root's options without its filters, so that an edit is seen and checked wherever it acts.
	View   expand.Options
	Before *expand.Result
	drafts drafts
	// FleetChange decides when the fleet file is written.
	FleetChange FleetChange
	finally     []func(after *expand.Result) error
	notes       []string
	Checks      []check
	Steps       []Step
	// Urgent marks an edit for an incident, which goes on without any app file that has errors.
	Urgent bool
	// listed is the result of ListedRepos.
	listed *expand.Result
	// scope is that of Before.
	scope       expand.Scope
	stageGroups []selection.Group
	noted       map[string]bool
}

// Plan works an edit out. If the edit must not be made, the error is a *Refusal.
func Plan(repo Input, e Edit) (*Outcome, error) {
	s := newSession(repo)
	if err := e.Apply(s); err != nil {
		if unknown, is := errors.AsType[*selection.Error](err); is {
			err = &Refusal{Message: unknown.Message, Hint: unknown.Hint}
		}
		return nil, err
	}
	files, after, err := s.preview()
	if err != nil {
		return nil, err
	}
	s.drafts.checked = true
	if err := s.checkAsRoot(files); err != nil {
		return nil, err
	}
	effect := s.effect(after)
	for _, check := range append(s.Checks, refuseRemovalWhileFrozen) {
		if err := check(after, effect); err != nil {
			return nil, err
		}
	}
	if err := s.checkListedRepos(files, effect); err != nil {
		return nil, err
	}
	for _, derive := range s.finally {
		if err := derive(after); err != nil {
			return nil, err
		}
	}
	return &Outcome{Files: s.ChangedFiles(), Effect: effect, Notes: s.notes, Steps: s.Steps,
		Findings: newFindings(s.Before, after), Objects: s.newObjects(after, effect)}, nil
}

func (s *Session) effect(after *expand.Result) *compare.Report {
	if s.Before.Failed() {
		effect := compare.Compare(after, after, s.View.Revision)
		effect.Notices = []string{"the files had errors until now, so there is nothing to compare with"}
		return effect
	}
	return compare.Compare(s.Before, after, s.View.Revision)
}

func newSession(repo Input) *Session {
	repo.Options.AllowEmpty = true
	view := repo.Options.Unfiltered()
	view.Team = repo.Options.Team
	return &Session{Repo: repo, Tree: repotree.New(repo.FS, "."), View: view,
		noted: map[string]bool{}, drafts: drafts{byPath: map[string]*draft{}}}
}

// ExpandOnly expands some app files, in any state of the repo.
func (s *Session) ExpandOnly(fsys fs.FS, files []string) *expand.Result {
	return expand.Run(fsys, s.View, expand.Scope{AllZones: true, Details: true, Files: files})
}

func (s *Session) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !s.noted[note] {
		s.notes, s.noted[note] = append(s.notes, note), true
	}
}

// preview expands the repo as the drafts stand, and refuses it if it is not valid.
func (s *Session) preview() ([]File, *expand.Result, error) {
	if err := s.EncodeDrafts(); err != nil {
		return nil, nil, err
	}
	files, after := s.ChangedFiles(), s.Before
	if len(files) > 0 {
		scope := s.scope
		scope.Earlier, scope.SetAside = s.Before, s.wasBroken
		after = expand.Run(s.With(files), s.View, scope)
	}
	if after.Failed() {
		return nil, nil, s.Invalid(after)
	}
	return files, after, nil
}

// checkAsRoot runs once more if the root has a policy or a filter of its own, which the view leaves out.
func (s *Session) checkAsRoot(files []File) error {
	o := s.Repo.Options
	lists := slices.Concat(o.Apps, o.Clusters, o.Kinds, o.AllowProjects, o.AllowClusters, o.AllowNamespaces,
		o.AllowRepos, o.AllowNames)
	if len(lists) == 0 && o.AllowProjects == nil && o.Selector == "" && o.Zone == "" && !o.Strict {
		return nil
	}
	scope := expand.Scope{AllZones: true, OnlyEnabled: true, SetAside: s.wasBroken,
		AllowUnmatched: len(s.Before.Broken) > 0}
	if result := expand.Run(s.With(files), o, scope); result.Failed() {
		return s.Invalid(result)
	}
	return nil
}

func (s *Session) Invalid(after *expand.Result) *Refusal {
	if s.Before.Failed() && !newFindings(s.Before, after).HasErrors() {
		return s.BrokenBefore()
	}
	return &Refusal{Message: "the files would not be valid with this edit", Findings: after.Findings}
}

func newFindings(before, after *expand.Result) diag.List {
	type identity struct{ code, path, message string }
	identify := func(f *diag.Finding) identity { return identity{f.Code.ID, f.At.Path(), f.Message} }
	old := map[identity]bool{}
	for _, f := range before.Findings {
		old[identify(f)] = true
	}
	return slices.DeleteFunc(slices.Clone(after.Findings), func(f *diag.Finding) bool { return old[identify(f)] })
}

// newObjects are those that the edit adds or changes. If it mends the files, all are new.
func (s *Session) newObjects(after *expand.Result, effect *compare.Report) (objects []expand.Object) {
	if s.Before.Failed() {
		return after.Objects
	}
	for _, change := range effect.Changes() {
		if change.After != nil {
			objects = append(objects, *change.After)
		}
	}
	return objects
}

// Package edit changes app files and the fleet file. Plan makes an edit in memory and checks the result;
// only Run touches the disk.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/history"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// Repo is the config repo, as one root reads it.
type Repo struct {
	FS      fs.FS
	Options expand.Options
	// History is nil outside git.
	History *history.Repo
}

// Edit is one of this package's changes.
type Edit interface{ apply(s *session) error }

// Outcome is an edit that may be written.
type Outcome struct {
	// Files are those whose bytes differ.
	Files  []File
	Effect *diff.Report
	Notes  []string
	// Findings are the warnings that the edit brings.
	Findings diag.List
	// Objects are those that the edit adds or changes.
	Objects []expand.Object
	// Steps are those of a promotion, one for each app that it moves.
	Steps []Step
}

// File is a file's content before and after. Its path is from the repo's root, with symlinks followed.
type File struct {
	Path    string `json:"path"`
	Created bool   `json:"created"`
	Old     []byte `json:"-"`
	New     []byte `json:"-"`
	isFleet bool
}

// Refusal is the reason why an edit is not made.
type Refusal struct {
	Message, Hint string
	Cause         Cause
	// UsedBy lists the apps that stand in the way of a removal.
	UsedBy   []Use
	Findings diag.List
}

// Cause tells apart the refusals that a caller may wait out. The others have none.
type Cause string

// The causes.
const (
	Frozen       Cause = "frozen"
	Rejected     Cause = "rejected"
	PausedSource Cause = "paused-source"
	// Unmerged is a branch that the target does not follow, and whose content it lacks.
	Unmerged Cause = "unmerged"
	// noRoute is an app with nowhere to go, which an edit of many apps passes over.
	noRoute Cause = "no-route"
)

// Use is an app that needs a cluster or an environment.
type Use struct {
	App  string `json:"app"`
	File string `json:"file"`
	// By is "entry", "selector" or "project".
	By string `json:"by"`
}

func (r *Refusal) Error() string { return r.Message }

func refuse(format string, args ...any) *Refusal {
	return &Refusal{Message: fmt.Sprintf(format, args...)}
}

func (r *Refusal) hint(format string, args ...any) *Refusal {
	r.Hint = fmt.Sprintf(format, args...)
	return r
}

func (r *Refusal) because(cause Cause) *Refusal {
	r.Cause = cause
	return r
}

// check judges the edited repo, once it is known to be valid.
type check func(after *expand.Result, effect *diff.Report) error

// session is one edit under way.
type session struct {
	repo Repo
	tree *repotree.Tree
	// view is the root's options without its filters, so that an edit is seen and checked wherever it acts.
	view   expand.Options
	before *expand.Result
	drafts []*draft
	notes  []string
	checks []check
	steps  []Step
	// urgent marks an edit for an incident. If it sets app files aside, files are the others, and broken says why.
	urgent      bool
	files       []string
	broken      diag.List
	stageGroups []pick.Group
	// narrowed are the only app files in before, if mayNarrow allowed that.
	mayNarrow bool
	narrowed  []string
}

// draft is a file being changed, or a new one with no document.
type draft struct {
	File
	document *jsonedit.Document
}

// Plan works an edit out. If the edit must not be made, the error is a *Refusal.
func Plan(repo Repo, e Edit) (*Outcome, error) {
	s := newSession(repo)
	s.mayNarrow = true
	outcome, err := s.plan(e)
	if err != nil && s.narrowed != nil {
		return newSession(repo).plan(e)
	}
	return outcome, err
}

func (s *session) plan(e Edit) (*Outcome, error) {
	if err := e.apply(s); err != nil {
		if unknown, is := errors.AsType[*pick.Error](err); is {
			err = &Refusal{Message: unknown.Message, Hint: unknown.Hint}
		}
		return nil, err
	}
	files, after, err := s.preview()
	if err != nil {
		return nil, err
	}
	if err := s.checkAsRoot(files); err != nil {
		return nil, err
	}
	effect, err := s.effect(files, after)
	if err != nil {
		return nil, err
	}
	for _, check := range s.checks {
		if err := check(after, effect); err != nil {
			return nil, err
		}
	}
	return &Outcome{Files: files, Effect: effect, Notes: s.notes, Steps: s.steps,
		Findings: newFindings(s.before, after), Objects: s.newObjects(after)}, nil
}

func (s *session) effect(files []File, after *expand.Result) (*diff.Report, error) {
	switch {
	case s.narrowed != nil:
		return s.wholeEffect(files, after)
	case s.before.Failed():
		effect := diff.Compare(after, after, s.view.Revision)
		effect.Notices = []string{"the files had errors until now, so there is nothing to compare with"}
		return effect, nil
	}
	return diff.Compare(s.before, after, s.view.Revision), nil
}

func newSession(repo Repo) *session {
	repo.Options.AllowEmpty = true
	view := repo.Options.Unfiltered()
	view.Team = repo.Options.Team
	return &session{repo: repo, tree: repotree.New(repo.FS, "."), view: view}
}

func (s *session) expand(fsys fs.FS) *expand.Result {
	if s.narrowed != nil {
		return s.expandOnly(fsys, s.narrowed)
	}
	return s.expandOnly(fsys, s.files)
}

// expandOnly scans for the app files if files is nil.
func (s *session) expandOnly(fsys fs.FS, files []string) *expand.Result {
	return expand.Run(fsys, s.view, expand.Scope{AllZones: true, Details: true, Files: files})
}

func (s *session) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// open returns a file's document. Two links to one file share theirs.
func (s *session) open(name string) (*jsonedit.Document, error) {
	if slices.ContainsFunc(s.before.Findings, func(f *diag.Finding) bool {
		return f.At.Path() == name && slices.Contains([]*diag.Code{diag.Syntax, diag.Limit, diag.Unreadable}, f.Code)
	}) {
		return nil, s.brokenBefore()
	}
	target, err := s.tree.Target(name)
	if err != nil {
		return nil, refuse("cannot edit %s: %v", name, err)
	}
	if i := slices.IndexFunc(s.drafts, func(d *draft) bool { return d.Path == target }); i >= 0 {
		return s.drafts[i].document, nil
	}
	d := &draft{File: File{Path: target, isFleet: name == s.before.Fleet.File}}
	if d.Old, err = fs.ReadFile(s.repo.FS, target); err == nil {
		d.document, err = jsonedit.Parse(d.Old)
	}
	if err != nil {
		return nil, refuse("cannot edit %s: %v", name, err)
	}
	s.drafts = append(s.drafts, d)
	return d.document, nil
}

func (s *session) encodeDrafts() (err error) {
	for _, d := range s.drafts {
		if d.document == nil {
			continue
		}
		if d.New, err = d.document.Bytes(); err != nil {
			return refuse("cannot edit %s: %v", d.Path, err)
		}
	}
	return nil
}

// preview expands the repo as the drafts stand, and refuses it if it is not valid.
func (s *session) preview() ([]File, *expand.Result, error) {
	if err := s.encodeDrafts(); err != nil {
		return nil, nil, err
	}
	files, after := s.changedFiles(), s.before
	if len(files) > 0 {
		after = s.expand(s.with(files))
	}
	if after.Failed() {
		return nil, nil, s.invalid(after)
	}
	return files, after, nil
}

// changedFiles are as of the last encodeDrafts.
func (s *session) changedFiles() []File {
	files := []File{}
	for _, d := range s.drafts {
		if !bytes.Equal(d.Old, d.New) {
			files = append(files, d.File)
		}
	}
	return files
}

// checkAsRoot runs once more if the root has a policy or a filter of its own, which the view leaves out.
func (s *session) checkAsRoot(files []File) error {
	o := s.repo.Options
	lists := slices.Concat(o.Apps, o.Clusters, o.Kinds, o.AllowProjects, o.AllowClusters, o.AllowNamespaces,
		o.AllowRepos, o.AllowNames)
	if len(lists) == 0 && o.AllowProjects == nil && o.Selector == "" && o.Zone == "" && !o.Strict {
		return nil
	}
	scope := expand.Scope{AllZones: true, Files: s.files, AllowUnmatched: s.files != nil}
	if result := expand.Run(s.with(files), o, scope); result.Failed() {
		return s.invalid(result)
	}
	return nil
}

func (s *session) invalid(after *expand.Result) *Refusal {
	if s.before.Failed() && !newFindings(s.before, after).HasErrors() {
		return s.brokenBefore()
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

func (s *session) newObjects(after *expand.Result) []expand.Object {
	old := map[string]bool{}
	for _, object := range s.before.Objects {
		old[string(object.JSON)] = true
	}
	return slices.DeleteFunc(slices.Clone(after.Objects), func(o expand.Object) bool { return old[string(o.JSON)] })
}

// with is the repo as it would be once the files are written.
func (s *session) with(files []File) fs.FS {
	contents := map[string][]byte{}
	for _, file := range files {
		contents[file.Path] = file.New
	}
	return treefs.Overlay(s.repo.FS, contents)
}

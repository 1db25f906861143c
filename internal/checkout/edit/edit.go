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
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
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
type Edit interface{ Apply(s *Session) error }

// Outcome is an edit that may be written.
type Outcome struct {
	// Files are those whose bytes differ.
	Files  []File
	Effect *compare.Report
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
	// NoRoute is an app with nowhere to go, which an edit of many apps passes over.
	NoRoute Cause = "no-route"
)

func (r *Refusal) Error() string { return r.Message }

func Refuse(format string, args ...any) *Refusal {
	return &Refusal{Message: fmt.Sprintf(format, args...)}
}

func (r *Refusal) WithHint(format string, args ...any) *Refusal {
	r.Hint = fmt.Sprintf(format, args...)
	return r
}

func (r *Refusal) Because(cause Cause) *Refusal {
	r.Cause = cause
	return r
}

// check judges the edited repo, once it is known to be valid.
type check func(after *expand.Result, effect *compare.Report) error

// Session is one edit under way.
type Session struct {
	Repo Repo
	Tree *repotree.Tree
	// View is the root's options without its filters, so that an edit is seen and checked wherever it acts.
	View   expand.Options
	Before *expand.Result
	drafts []*draft
	notes  []string
	Checks []check
	Steps  []Step
	// Urgent marks an edit for an incident. If it sets app files aside, files are the others, and broken says why.
	Urgent      bool
	files       []string
	Broken      diag.List
	stageGroups []selection.Group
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

func (s *Session) plan(e Edit) (*Outcome, error) {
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
	if err := s.checkAsRoot(files); err != nil {
		return nil, err
	}
	effect, err := s.effect(files, after)
	if err != nil {
		return nil, err
	}
	for _, check := range s.Checks {
		if err := check(after, effect); err != nil {
			return nil, err
		}
	}
	return &Outcome{Files: files, Effect: effect, Notes: s.notes, Steps: s.Steps,
		Findings: newFindings(s.Before, after), Objects: s.newObjects(after)}, nil
}

func (s *Session) effect(files []File, after *expand.Result) (*compare.Report, error) {
	switch {
	case s.narrowed != nil:
		return s.wholeEffect(files, after)
	case s.Before.Failed():
		effect := compare.Compare(after, after, s.View.Revision)
		effect.Notices = []string{"the files had errors until now, so there is nothing to compare with"}
		return effect, nil
	}
	return compare.Compare(s.Before, after, s.View.Revision), nil
}

func newSession(repo Repo) *Session {
	repo.Options.AllowEmpty = true
	view := repo.Options.Unfiltered()
	view.Team = repo.Options.Team
	return &Session{Repo: repo, Tree: repotree.New(repo.FS, "."), View: view}
}

func (s *Session) Expand(fsys fs.FS) *expand.Result {
	if s.narrowed != nil {
		return s.ExpandOnly(fsys, s.narrowed)
	}
	return s.ExpandOnly(fsys, s.files)
}

// ExpandOnly scans for the app files if files is nil.
func (s *Session) ExpandOnly(fsys fs.FS, files []string) *expand.Result {
	return expand.Run(fsys, s.View, expand.Scope{AllZones: true, Details: true, Files: files})
}

func (s *Session) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// open returns a file's document. Two links to one file share theirs.
func (s *Session) open(name string) (*jsonedit.Document, error) {
	if slices.ContainsFunc(s.Before.Findings, func(f *diag.Finding) bool {
		return f.At.Path() == name && slices.Contains([]*diag.Code{diag.Syntax, diag.Limit, diag.Unreadable}, f.Code)
	}) {
		return nil, s.BrokenBefore()
	}
	target, err := s.Tree.Target(name)
	if err != nil {
		return nil, Refuse("cannot edit %s: %v", name, err)
	}
	if i := slices.IndexFunc(s.drafts, func(d *draft) bool { return d.Path == target }); i >= 0 {
		return s.drafts[i].document, nil
	}
	d := &draft{File: File{Path: target, isFleet: name == s.Before.Fleet.File}}
	if d.Old, err = fs.ReadFile(s.Repo.FS, target); err == nil {
		d.document, err = jsonedit.Parse(d.Old)
	}
	if err != nil {
		return nil, Refuse("cannot edit %s: %v", name, err)
	}
	s.drafts = append(s.drafts, d)
	return d.document, nil
}

func (s *Session) EncodeDrafts() (err error) {
	for _, d := range s.drafts {
		if d.document == nil {
			continue
		}
		if d.New, err = d.document.Bytes(); err != nil {
			return Refuse("cannot edit %s: %v", d.Path, err)
		}
	}
	return nil
}

// preview expands the repo as the drafts stand, and refuses it if it is not valid.
func (s *Session) preview() ([]File, *expand.Result, error) {
	if err := s.EncodeDrafts(); err != nil {
		return nil, nil, err
	}
	files, after := s.ChangedFiles(), s.Before
	if len(files) > 0 {
		after = s.Expand(s.With(files))
	}
	if after.Failed() {
		return nil, nil, s.Invalid(after)
	}
	return files, after, nil
}

// ChangedFiles are as of the last encodeDrafts.
func (s *Session) ChangedFiles() []File {
	files := []File{}
	for _, d := range s.drafts {
		if !bytes.Equal(d.Old, d.New) {
			files = append(files, d.File)
		}
	}
	return files
}

// checkAsRoot runs once more if the root has a policy or a filter of its own, which the view leaves out.
func (s *Session) checkAsRoot(files []File) error {
	o := s.Repo.Options
	lists := slices.Concat(o.Apps, o.Clusters, o.Kinds, o.AllowProjects, o.AllowClusters, o.AllowNamespaces,
		o.AllowRepos, o.AllowNames)
	if len(lists) == 0 && o.AllowProjects == nil && o.Selector == "" && o.Zone == "" && !o.Strict {
		return nil
	}
	scope := expand.Scope{AllZones: true, Files: s.files, AllowUnmatched: s.files != nil}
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

func (s *Session) newObjects(after *expand.Result) []expand.Object {
	old := map[string]bool{}
	for _, object := range s.Before.Objects {
		old[string(object.JSON)] = true
	}
	return slices.DeleteFunc(slices.Clone(after.Objects), func(o expand.Object) bool { return old[string(o.JSON)] })
}

// With is the repo as it would be once the files are written.
func (s *Session) With(files []File) fs.FS {
	contents := map[string][]byte{}
	for _, file := range files {
		contents[file.Path] = file.New
	}
	return treefs.Overlay(s.Repo.FS, contents)
}

// Create adds a file that is not there yet.
func (s *Session) Create(name string, content []byte) {
	s.drafts = append(s.drafts, &draft{File: File{Path: name, Created: true, New: content}})
}

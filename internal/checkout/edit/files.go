package edit

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// File is a file's content before and after. Its path is from the repo's root, with symlinks followed.
type File struct {
	Path    string `json:"path"`
	Created bool   `json:"created"`
	Removed bool   `json:"removed,omitempty"`
	// Rendered marks a file of the fleet's rendered folder.
	Rendered bool   `json:"rendered,omitempty"`
	Old      []byte `json:"-"`
	New      []byte `json:"-"`
	isFleet  bool
}

// drafts are the files that an edit has touched.
type drafts struct {
	list   []*draft
	byPath map[string]*draft
	// checked says that the edit has been expanded, so that any further file is derived from the result.
	checked bool
}

// draft is a file being changed: through its document, or as a whole if it has none.
type draft struct {
	File
	document *jsonedit.Document
	derived  bool
}

// draftOf reads a file on first use. Two links to one file share their draft.
func (s *Session) draftOf(name string) (*draft, error) {
	target, err := s.Tree.Target(name)
	if err != nil {
		return nil, Refuse("cannot edit %s: %v", name, err)
	} else if d := s.drafts.byPath[target]; d != nil {
		return d, nil
	}
	d := &draft{File: File{Path: target}, derived: s.drafts.checked}
	if d.Old, err = fs.ReadFile(s.Repo.FS, target); errors.Is(err, fs.ErrNotExist) {
		d.Created, d.Removed = true, true // which is no change, until it is written
	} else if err != nil {
		return nil, Refuse("cannot edit %s: %v", name, err)
	}
	d.New = d.Old
	s.drafts.list, s.drafts.byPath[target] = append(s.drafts.list, d), d
	return d, nil
}

// open returns the document of an app file or the fleet file.
func (s *Session) open(name string) (*jsonedit.Document, error) {
	if s.Before.Failed() && slices.ContainsFunc(s.Before.Findings, func(f *diag.Finding) bool {
		return f.At.Path() == name && slices.Contains([]*diag.Code{diag.Syntax, diag.Limit, diag.Unreadable}, f.Code)
	}) {
		return nil, s.BrokenBefore()
	}
	d, err := s.draftOf(name)
	if err != nil {
		return nil, err
	}
	if d.isFleet = name == s.Before.Fleet.File; d.document == nil {
		if d.document, err = jsonedit.Parse(d.New); err != nil {
			return nil, Refuse("cannot edit %s: %v", name, err)
		}
	}
	return d.document, nil
}

// ReadFile gives a file as the edit has left it so far, or nil if there is none.
func (s *Session) ReadFile(name string) ([]byte, error) {
	d, err := s.draftOf(name)
	if err != nil {
		return nil, err
	}
	err = d.encode()
	return d.New, err
}

// WriteFile gives a file its whole content, and creates it if need be.
func (s *Session) WriteFile(name string, content []byte) error {
	d, err := s.draftOf(name)
	if err == nil {
		d.New, d.Removed, d.document = content, false, nil
	}
	return err
}

// RemoveFile deletes a file, if it is there.
func (s *Session) RemoveFile(name string) error {
	d, err := s.draftOf(name)
	if err == nil {
		d.New, d.Removed, d.document = nil, true, nil
	}
	return err
}

// Finally runs derive once the edit has passed its checks. It may write and remove files that no expansion reads.
func (s *Session) Finally(derive func(after *expand.Result) error) {
	s.finally = append(s.finally, derive)
}

func (d *draft) encode() error {
	if d.document == nil {
		return nil
	}
	content, err := d.document.Bytes()
	if err != nil {
		return Refuse("cannot edit %s: %v", d.Path, err)
	}
	d.New = content
	return nil
}

// EncodeDrafts brings ChangedFiles up to date with the documents.
func (s *Session) EncodeDrafts() error {
	for _, d := range s.drafts.list {
		if err := d.encode(); err != nil {
			return err
		}
	}
	return nil
}

// ChangedFiles are in an order that leaves the repo valid after each, since an edit may be killed between two.
func (s *Session) ChangedFiles() []File {
	changed := Only(s.drafts.list, func(d *draft) bool { return d.Created != d.Removed || !bytes.Equal(d.Old, d.New) })
	slices.SortStableFunc(changed, func(a, b *draft) int { return s.turnOf(a) - s.turnOf(b) })
	files := make([]File, len(changed))
	for i, d := range changed {
		files[i] = d.File
	}
	return files
}

// FleetChange is what an edit of the fleet file does with a thing that it also makes other files name.
type FleetChange int

// An edit that Adds writes the fleet file before the app files. One that Removes writes it after, and then the locks.
const (
	Adds FleetChange = iota + 1
	Removes
)

// turnOf puts what a file relies on before that file, and takes it away only after.
func (s *Session) turnOf(d *draft) int {
	const (
		wholeFile = iota // such as the lock that takes over an app file's pins
		addingFleet
		appFile
		fleet
		removal
		derived
	)
	switch {
	case d.derived:
		return derived
	case d.isFleet && s.FleetChange == Adds:
		return addingFleet
	case d.isFleet:
		return fleet
	case d.Removed, d.document == nil && s.FleetChange == Removes:
		return removal
	case d.document != nil:
		return appFile
	}
	return wholeFile
}

// With is the repo as it would be once the files are written.
func (s *Session) With(files []File) fs.FS {
	contents, removed := map[string][]byte{}, map[string]bool{}
	for _, file := range files {
		if file.Removed {
			removed[file.Path] = true
		} else {
			contents[file.Path] = file.New
		}
	}
	return treefs.Overlay(repofs.NewWithout(s.Repo.FS, repofs.Local{Ignored: removed}), contents)
}

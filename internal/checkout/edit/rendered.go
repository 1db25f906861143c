package edit

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/plain"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// renewing is an edit that also brings the fleet's rendered folder up to date, since that is what Argo CD reads.
type renewing struct {
	Edit
	// fleet and files are as the edit leaves them. fleet is nil unless it names a folder of this repo.
	fleet *config.Fleet
	files fs.FS
	plan  *plain.Plan
}

func (r *renewing) Apply(s *Session) error {
	s.Finally(func(after *expand.Result) error {
		if fleet := after.Fleet; fleet.IsRendered(fleet.Rendered) {
			r.fleet, r.files = fleet, s.With(s.ChangedFiles())
		} else if fleet.Rendered != "" && len(s.ChangedFiles()) > 0 {
			s.Note("this reaches Argo CD when `render --out` next runs in %s", fleet.Repo)
		}
		return nil
	})
	return r.Edit.Apply(s)
}

// addFiles adds the renewed files to the outcome.
func (r *renewing) addFiles(ctx context.Context, c *checkout.Checkout, o *Outcome) error {
	if r.fleet == nil {
		return nil
	}
	folder, err := plain.FolderOfFleet(c, r.fleet.Rendered)
	if err == nil {
		r.plan, err = plain.Make(ctx, c, plain.Request{
			Folder: folder, Files: r.files, First: r.firstOptions(c.Options), KeepBroken: true,
			ListedRepos: slices.ContainsFunc(o.Files, func(f File) bool { return f.Path == r.fleet.File }),
		})
	}
	switch {
	case errors.Is(err, plain.ErrNoURL):
		o.Notes = append(o.Notes, folder.Name+" is not written yet: "+err.Error())
		return nil
	case err != nil:
		return cmp.Or[error](context.Cause(ctx), Refuse("cannot renew the rendered files: %v", err))
	case r.plan.Failed:
		return &Refusal{Message: "cannot renew the rendered files", Findings: r.plan.Findings}
	case slices.ContainsFunc(r.plan.Skipped, o.needsWritten):
		return &Refusal{Message: "this edit would not reach the rendered files", Findings: r.plan.Faults}
	}
	for _, change := range r.plan.Changes {
		o.Files = append(o.Files, File{Path: path.Join(folder.InRepo, change.Path), Rendered: true,
			Created: change.Old == nil, Removed: change.New == nil, Old: change.Old, New: change.New})
	}
	for _, fault := range r.plan.Faults.Sorted() {
		if fault.Code.Severity == diag.Error {
			o.Notes = append(o.Notes, "some rendered files stay as they are, but for a freeze: "+
				fault.At.String()+": "+fault.Message)
		}
	}
	o.Notes = append(o.Notes, r.plan.Notes...)
	return nil
}

// firstOptions are for a folder that has no record of its own yet: the whole fleet, wherever the edit was started.
func (r *renewing) firstOptions(o expand.Options) expand.Options {
	o = o.Unfiltered()
	if dir := path.Dir(r.fleet.File); repotree.Within(o.Dir, dir) {
		o.Dir = dir
	} else {
		o.Dir = "."
	}
	return o
}

// needsWritten reports whether the edit would be lost if an Application's file stayed. A freeze reaches any file.
func (o *Outcome) needsWritten(skipped expand.Object) bool {
	return skipped.Placement.Frozen == "" && slices.ContainsFunc(o.Objects, func(changed expand.Object) bool {
		return changed.Name == skipped.Name && changed.Zone == skipped.Zone
	})
}

// write puts the edit's own files in place first. If it is killed after them, any edit or render finishes the rest.
func (r *renewing) write(w *Writer, files []File) error {
	if err := w.Write(Only(files, func(f File) bool { return !f.Rendered })); err != nil || r.plan == nil {
		return err
	}
	return r.plan.Write()
}

package rendered

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// AddFiles names the changed files that each Application reads, and what follows from them.
// Touched are the paths that git sees as different, sorted.
func (c *Comparison) AddFiles(touched []string) {
	c.read()
	c.touched = touched
	submodules := slices.DeleteFunc(slices.Clone(touched), func(name string) bool {
		return !c.base.files.IsAbsentSubmodule(name) && !c.head.files.IsAbsentSubmodule(name)
	})
	for _, s := range c.subjects {
		c.noteInBetween(s)
		if s.before == nil || s.after == nil {
			continue
		}
		if s.Files = c.filesOf(s, submodules); len(s.Files) > 0 {
			s.markChanged()
		}
	}
	if c.report.IsForecast { // whatever else rendering would show of them applies at once
		c.subjects = slices.DeleteFunc(c.subjects, func(s *subject) bool { return s.Action == compare.Unchanged })
	} else {
		c.noteOtherRevisions()
	}
}

// filesOf lets a changed submodule that one side lacks stand for all the files in it.
func (c *Comparison) filesOf(s *subject, submodules []string) []compare.File {
	if failure, isKnown := errors.AsType[*fs.PathError](cmp.Or(s.after.unreadable, s.before.unreadable)); isKnown {
		if len(c.touched) == 0 {
			return nil
		}
		return []compare.File{{Path: failure.Path, Action: compare.Changed}}
	}
	lacksRelease := func(o *expand.Object, of *side, at state) bool { return lockedAt(o) != "" && of.files == at.files }
	if lockedAt(s.Before) != lockedAt(s.After) &&
		(lacksRelease(s.Before, s.before, c.base) || lacksRelease(s.After, s.after, c.head)) {
		return nil
	}
	files := c.changedFiles(s.before, s.after)
	for _, dir := range submodules {
		if s.reads(dir) {
			files = slices.DeleteFunc(files, func(file compare.File) bool { return repotree.Within(file.Path, dir) })
			files = append(files, compare.File{Path: dir, Action: compare.Changed})
		}
	}
	return files
}

// Reads reports whether an Application reads anything in a folder, on either side.
func (c *Comparison) Reads(dir string) bool {
	c.read()
	return slices.ContainsFunc(c.subjects, func(s *subject) bool { return s.reads(dir) })
}

func (s *subject) reads(dir string) bool {
	overlaps := func(name string) bool { return repotree.Overlap(name, dir) }
	return s.before != nil && slices.ContainsFunc(s.before.inputs.Paths(), overlaps) ||
		s.after != nil && slices.ContainsFunc(s.after.inputs.Paths(), overlaps)
}

type fileChange struct {
	inputs.Change
	before, after *repofs.FS
	// argoCD says how a values file is read.
	argoCD argo.Version
}

// changedFiles leaves out a file that only one side reads and that is itself the same.
func (c *Comparison) changedFiles(before, after *side) (files []compare.File) {
	for _, change := range inputs.Changes(before.inputs, after.inputs) {
		key := fileChange{change, before.files, after.files, after.app.ArgoCD.Version}
		file, _ := c.described.Do(key, func() (compare.File, error) { return c.describe(key), nil })
		if file.Action != compare.Unchanged {
			files = append(files, file)
		}
	}
	return files
}

func (c *Comparison) describe(change fileChange) compare.File {
	before, errBefore := change.before.ReadFile(change.Path)
	after, errAfter := change.after.ReadFile(change.Path)
	file := compare.File{Path: change.Path, Action: compare.Changed}
	switch {
	case errBefore != nil && errAfter != nil && c.isTouched(change.Path): // a symlink that leads nowhere
		return file
	case errBefore != nil && errAfter == nil:
		file.Action = compare.Added
	case errBefore == nil && errAfter != nil:
		file.Action = compare.Removed
	case bytes.Equal(before, after):
		return compare.File{Action: compare.Unchanged}
	}
	if !change.IsValues {
		return file
	}
	// Helm reports a file that is not YAML. Here it is just a file that changed.
	keys, err := changedKeys(change.argoCD, before, after)
	if err == nil && len(keys) == 0 && !change.IsText && file.Action == compare.Changed {
		return compare.File{Action: compare.Unchanged}
	}
	file.Keys = keys
	return file
}

// changedKeys lists the keys in which two values files differ.
func changedKeys(argoCD argo.Version, before, after []byte) ([]string, error) {
	old, errBefore := argoCD.ParseValues(before)
	current, errAfter := argoCD.ParseValues(after)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	return compare.DifferingKeys(old, current), nil
}

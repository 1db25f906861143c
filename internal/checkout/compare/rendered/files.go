package rendered

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// fileFinder works out which files make an Application differ.
type fileFinder struct {
	base, head *repofs.FS
	touched    []string
	// values are the values files and file parameters of every Application.
	values   map[string]bool
	compared map[candidate]compare.File
	folders  map[workload.Input]*folder
}

type candidate struct {
	path     string
	isValues bool
	// argoCD says how a values file is read.
	argoCD argo.Version
}

// AddFiles names the changed files that each Application reads, and what follows from them.
// Touched are the paths that git sees as different.
func (c *Comparison) AddFiles(touched []string) {
	f := &fileFinder{base: repofs.New(c.base.Files), head: repofs.New(c.head.Files), touched: touched,
		values: map[string]bool{}, compared: map[candidate]compare.File{}, folders: map[workload.Input]*folder{}}
	for _, s := range c.subjects {
		for _, input := range s.inputs() {
			f.values[input.Path] = f.values[input.Path] || input.IsValues || input.IsParameter
		}
	}
	head := c.session.Renderer(c.head)
	for _, s := range c.subjects {
		c.noteInBetween(s, f, head)
		if s.before == nil || s.after == nil || s.hasSameInputs() {
			continue
		}
		if s.Files = f.filesOf(s); len(s.Files) > 0 {
			s.markChanged()
		}
	}
	c.noteOtherRevisions(f)
}

// Reads reports whether an Application reads anything in a folder, on either side.
func (c *Comparison) Reads(dir string) bool {
	overlaps := func(input workload.Input) bool { return repotree.Overlap(input.Path, dir) }
	return slices.ContainsFunc(c.subjects, func(s *subject) bool { return slices.ContainsFunc(s.inputs(), overlaps) })
}

// inputs are those of both sides.
func (s *subject) inputs() (all []workload.Input) {
	for _, side := range []*side{s.before, s.after} {
		if side != nil {
			all = append(all, side.inputs...)
		}
	}
	return all
}

func (f *fileFinder) filesOf(s *subject) []compare.File {
	found := map[string]compare.File{}
	for _, input := range s.inputs() {
		inBase, inHead := slices.Contains(s.before.inputs, input), slices.Contains(s.after.inputs, input)
		if inBase && inHead {
			continue
		}
		candidates, sawTouched := f.candidatesIn(input)
		for _, c := range candidates {
			file := f.compare(c, s.after)
			if file.Action != compare.Unchanged && (c.isValues || found[c.path].Path == "") {
				found[c.path] = file
			}
		}
		samePath := func(other workload.Input) bool { return other.Path == input.Path && other.Digest != input.Digest }
		if !sawTouched && inBase && slices.ContainsFunc(s.after.inputs, samePath) { // a symlink on the way has changed
			found[input.Path] = compare.File{Path: input.Path + "/", Action: compare.Changed}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b compare.File) int { return strings.Compare(a.Path, b.Path) })
}

func (f *fileFinder) candidatesIn(input workload.Input) (candidates []candidate, sawTouched bool) {
	if input.IsValues || input.IsParameter {
		return []candidate{{path: input.Path, isValues: input.IsValues}}, true
	}
	folder := f.folderOf(input)
	for _, name := range slices.Concat(f.touched, folder.touchedByLink) {
		direct := path.Dir(name) == input.Path
		if !direct && (!input.Deep || !repotree.Within(name, input.Path)) {
			continue
		}
		sawTouched = true
		// Rendering would show the rare chart that does read one of the files which are skipped here.
		switch base := path.Base(name); {
		case input.IsChart && direct && base == "values.yaml":
			candidates = append(candidates, candidate{path: name, isValues: true})
		case names.IsOwnFile(base) || path.Ext(base) == ".md" && !folder.mayRead(name):
		case input.IsChart &&
			(f.values[name] || direct && strings.HasPrefix(base, "values.") && path.Ext(base) == ".yaml"):
		default:
			candidates = append(candidates, candidate{path: name})
		}
	}
	return candidates, sawTouched
}

func (f *fileFinder) compare(c candidate, reader *side) compare.File {
	c.argoCD = reader.app.ArgoCD.Version
	file, known := f.compared[c]
	if !known {
		file = f.read(c)
		f.compared[c] = file
	}
	return file
}

func (f *fileFinder) read(c candidate) compare.File {
	before, errBefore := fs.ReadFile(f.base, c.path)
	after, errAfter := fs.ReadFile(f.head, c.path)
	file := compare.File{Path: c.path, Action: compare.Changed}
	switch {
	case errBefore != nil && errAfter != nil && f.isTouched(c.path) && !c.isValues: // a submodule, or a symlink to a folder
		return file
	case errBefore != nil && errAfter == nil:
		file.Action = compare.Added
	case errBefore == nil && errAfter != nil:
		file.Action = compare.Removed
	case bytes.Equal(unixLines(before), unixLines(after)):
		return compare.File{Action: compare.Unchanged}
	}
	if !c.isValues {
		return file
	}
	// Helm reports a file that is not YAML. Here it is just a file that changed.
	keys, err := changedKeys(c.argoCD, before, after)
	if err == nil && len(keys) == 0 && file.Action == compare.Changed {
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

func (f *fileFinder) isTouched(name string) bool {
	_, found := slices.BinarySearch(f.touched, name)
	return found
}

func unixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

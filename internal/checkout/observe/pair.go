package observe

import (
	"io/fs"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// pair is a repo as it is wanted, and as Argo CD has read it.
type pair struct {
	sides     [2]*repofs.FS
	renderers [2]*workload.Renderer
	// changed is set for a working tree. It has what git sees as different, with the folders above,
	// so that ignored files and converted line ends do not count.
	changed     map[string]bool
	differences once.Map[place, []string]
}

type place struct {
	name string
	deep bool
}

func (f *files) newPair(key pairKey, wanted, read *repofs.FS) *pair {
	p := &pair{sides: [2]*repofs.FS{wanted, read}}
	for i, side := range p.sides {
		p.renderers[i] = f.session.Renderer(workload.ConfigRepo{Files: side, URL: key.url, Revision: key.revision})
	}
	return p
}

// firstDifference names a file that the Application reads and that differs, or is "".
// A chart's folder may also hold our own files and other clusters' values, which it is taken not to read.
func (p *pair) firstDifference(app workload.App, valuesFiles []string) string {
	for _, renderer := range p.renderers {
		_, inputs := renderer.Inputs(app)
		for _, input := range inputs {
			at := place{input.Path, input.Deep}
			differing, _ := p.differences.Do(at, func() ([]string, error) { return p.differing(at.name, at.deep), nil })
			for _, name := range differing {
				isOurs := names.IsOwnFile(path.Base(name))
				isListed := input.IsChart && path.Base(name) != "values.yaml" && slices.Contains(valuesFiles, name)
				if name == input.Path || !isOurs && !isListed {
					return name
				}
			}
		}
	}
	return ""
}

// differing lists what differs at or in a path. A link counts as one file, with all that it leads to.
func (p *pair) differing(name string, deep bool) []string {
	wanted, read := p.sides[0], p.sides[1]
	resolved, _, err := wanted.RealPath(name)
	isLink := err == nil && resolved != name
	isFolder := wanted.IsDir(name) && read.IsDir(name) && !isLink
	switch {
	case isFolder && read.IsAbsentSubmodule(name):
		// Only git can compare a submodule, and only in a working tree.
		if p.changed == nil || p.changed[name] {
			return []string{name}
		}
		return nil
	case isFolder:
		return p.differingIn(name, deep)
	case p.changed != nil && !p.changed[name] && !isLink && !p.inChangedSubmodule(name):
		return nil
	case wanted.Digest(name, deep) == read.Digest(name, deep):
		return nil
	}
	return []string{name}
}

func (p *pair) differingIn(dir string, deep bool) (found []string) {
	var children []string
	for _, side := range p.sides {
		entries, _ := fs.ReadDir(side, dir) // what cannot be read differs from what can
		for _, entry := range entries {
			if deep || !entry.IsDir() {
				children = append(children, path.Join(dir, entry.Name()))
			}
		}
	}
	slices.Sort(children)
	for _, child := range slices.Compact(children) {
		found = append(found, p.differing(child, deep)...)
	}
	return found
}

func (p *pair) inChangedSubmodule(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if p.changed[dir] && p.sides[1].IsAbsentSubmodule(dir) {
			return true
		}
	}
	return false
}

package repotree

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
)

// Listing is one folder of a walk, or the reason why it could not be read.
type Listing struct {
	Dir     string
	Entries []Entry
	Err     error
}

// Walk lists dir and every folder below it, level by level and in parallel.
// Like git, it neither enters .git nor follows symlinks.
func (t *Tree) Walk(dir string) []Listing {
	all := []Listing{{Dir: dir}}
	for start := 0; start < len(all); {
		level := all[start:]
		parallel.Each(len(level), func(i int) { level[i].Entries, level[i].Err = t.Entries(level[i].Dir) })
		start = len(all)
		for _, listing := range level {
			for _, entry := range listing.Entries {
				if entry.Type.IsDir() {
					all = append(all, Listing{Dir: path.Join(listing.Dir, entry.Name)})
				}
			}
		}
	}
	return all
}

// Folders returns the folders under base that match a glob, sorted. Hidden ones and symlinks are left out.
func (t *Tree) Folders(base, pattern string) ([]string, error) {
	glob := func(t *Tree, base string) ([]string, error) { return t.folders(base, pattern) }
	return ask(t, question{"glob " + pattern, base}, glob, slices.Equal)
}

func (t *Tree) folders(base, pattern string) ([]string, error) {
	switch presence, err := t.Look(base); {
	case presence == Unseen:
		return nil, fmt.Errorf("%s is outside the part of the repo that Argo CD sent", base)
	case presence != Folder:
		return nil, err
	}
	below, err := fs.Sub(t.files, Relative(base, t.subtree))
	if err != nil {
		return nil, err
	}
	var folders []string
	err = doublestar.GlobWalk(below, pattern, func(name string, entry fs.DirEntry) error {
		folder := path.Join(base, name)
		listed, _, _ := t.entry(folder) // for a name without a wildcard, entry is what a symlink leads to
		if entry.IsDir() && !strings.Contains("/"+name, "/.") && listed.Type != fs.ModeSymlink {
			folders = append(folders, folder)
		}
		return nil
	}, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	slices.Sort(folders)
	return slices.Compact(folders), err
}

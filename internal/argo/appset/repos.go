package appset

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Repos lists git repos for the git generator, each once.
type Repos struct {
	// Open gives a repo's files at a revision.
	Open     func(url, revision string) (fs.FS, error)
	listings once.Map[[2]string, *listing]
}

// RepoError says that a git generator's repo cannot be read.
type RepoError struct{ Err error }

func (e *RepoError) Error() string { return "its git generator cannot read the repo: " + e.Err.Error() }

// listing is what the repo-server would see of a repo.
type listing struct {
	fs *repofs.FS
	// files leaves out those of submodules, and folders the hidden ones. Both are sorted.
	files, folders []string
	// submodules has all of them, and absent those that are not checked out.
	submodules, absent []string
}

func (r *Repos) list(url, revision string) (*listing, error) {
	return r.listings.Do([2]string{url, revision}, func() (*listing, error) {
		files, err := r.Open(url, revision)
		if err != nil {
			return nil, err
		}
		l := &listing{fs: repofs.New(files)}
		l.submodules = l.fs.Submodules()
		_, err = l.add(".", false)
		slices.Sort(l.files)
		slices.Sort(l.folders)
		return l, err
	})
}

// add reports whether git would have the folder, which it does only for a file in it. The files of this program
// do not count: they are what takes the set's place.
func (l *listing) add(folder string, inSubmodule bool) (tracked bool, err error) {
	entries, err := l.fs.Entries(folder)
	if err != nil {
		return false, err
	}
	if slices.Contains(l.submodules, folder) {
		if tracked, inSubmodule = true, true; len(entries) == 0 {
			l.absent = append(l.absent, folder)
		}
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name)
		if entry.Type.IsDir() {
			below, err := l.add(name, inSubmodule)
			if err != nil {
				return false, err
			}
			tracked = tracked || below
		} else if !names.IsOwnFile(entry.Name) {
			if tracked = true; !inSubmodule {
				l.files = append(l.files, name)
			}
		}
	}
	if tracked && !strings.Contains("/"+folder, "/.") {
		l.folders = append(l.folders, folder)
	}
	return tracked, nil
}

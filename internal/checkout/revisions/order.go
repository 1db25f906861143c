package revisions

import (
	"iter"
	"path"
	"slices"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// ancestry is the root's branch as pushed, with each commit before its parents.
type ancestry struct {
	position map[string]int
	parents  [][]string
}

func (r *Catalog) readAncestry() (*ancestry, error) {
	root, err := r.Root()
	if err != nil {
		return nil, err
	}
	entries, err := r.options.Git.Ancestry(r.ctx, root.Commit)
	a := &ancestry{position: make(map[string]int, len(entries))}
	for i, entry := range entries {
		a.position[entry[0]], a.parents = i, append(a.parents, entry[1:])
	}
	return a, err
}

// IsOnBranch reports whether the root's branch, as pushed, contains a commit that is given by its whole ID.
// In a shallow clone, false may mean only that it is too old: see IsShallow.
func (r *Catalog) IsOnBranch(commit string) (bool, error) {
	a, err := r.ancestry()
	if err != nil {
		return false, err
	}
	_, found := a.position[commit]
	return found, nil
}

// IsShallow reports whether the clone lacks older commits.
func (r *Catalog) IsShallow() bool {
	if r.options.Git == nil {
		return false
	}
	shallow, _ := r.options.Git.IsShallow(r.ctx)
	return shallow
}

// Precedes reports whether one commit is the other or an ancestor of it. It is false if either is not here.
func (r *Catalog) Precedes(older, newer string) bool {
	if older == newer || r.options.Git == nil {
		return older == newer
	}
	precedes, _ := r.order.Do([2]string{older, newer}, func() (bool, error) {
		if a, err := r.ancestry(); err == nil {
			if from, isOnBranch := a.position[newer]; isOnBranch {
				return a.reaches(from, older), nil
			}
		}
		return r.options.Git.Precedes(r.ctx, older, newer), nil
	})
	return precedes
}

func (a *ancestry) reaches(from int, commit string) bool {
	goal, found := a.position[commit]
	if !found || goal < from {
		return false
	}
	reached := make([]bool, goal-from+1)
	reached[0] = true
	for at := from; at < goal; at++ {
		for _, parent := range a.parents[at] {
			if position, found := a.position[parent]; found && reached[at-from] && position <= goal {
				reached[position-from] = true
			}
		}
	}
	return reached[goal-from]
}

// log holds the commits that have been read, for all the questions about them.
type log struct {
	mu      sync.Mutex
	commits map[string]*loggedCommit
}

type loggedCommit struct {
	gitrepo.Commit
	// changed has true for each changed file, and false for the folders above them.
	changed map[string]bool
}

// Log yields the commits that changed something at or below any of the paths, newest first, starting at one that is
// given by its whole ID. Without paths it yields all. It keeps to first parents, which are the states that a branch
// has been in. Git is asked only as far as the caller goes, and once for all callers.
func (r *Catalog) Log(from string, paths ...string) iter.Seq2[gitrepo.Commit, error] {
	return func(yield func(gitrepo.Commit, error) bool) {
		var above []string
		for _, name := range paths {
			for dir := path.Dir(name); dir != "." && !slices.Contains(above, dir); dir = path.Dir(dir) {
				above = append(above, dir)
			}
		}
		for id := from; id != ""; {
			commit, err := r.logged(id)
			if err != nil {
				yield(gitrepo.Commit{}, err)
				return
			}
			if (len(paths) == 0 || r.touches(commit, paths, above)) && !yield(commit.Commit, nil) {
				return
			}
			id = commit.Parent
		}
	}
}

// Merged lists the commits that one of the Log has brought from another branch.
func (r *Catalog) Merged(commit gitrepo.Commit) []gitrepo.Commit {
	if !commit.IsMerge {
		return nil
	}
	const most = 200
	merged, _ := r.merged.Do(commit.ID, func() ([]gitrepo.Commit, error) {
		return r.options.Git.Merged(r.ctx, commit, most)
	})
	return merged // these only name people, so an error leaves none
}

// touches also looks at the folders above the paths, since one of them may be a symlink or a submodule.
func (r *Catalog) touches(commit *loggedCommit, paths, above []string) bool {
	for _, name := range paths {
		_, touched := commit.changed[name]
		if commit.Parent == "" {
			_, err := r.Files(commit.ID).Lstat(name)
			touched = err == nil
		}
		if touched {
			return true
		}
	}
	return slices.ContainsFunc(above, func(dir string) bool { return commit.changed[dir] })
}

func (r *Catalog) logged(id string) (*loggedCommit, error) {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	if commit := r.log.commits[id]; commit != nil {
		return commit, nil
	} else if r.options.Git == nil {
		return nil, gitrepo.ErrNotCheckout
	} else if r.log.commits == nil {
		r.log.commits = map[string]*loggedCommit{}
	}
	const firstBatch = 64 // and each later one is three times all those before
	commits, err := r.options.Git.FirstParents(r.ctx, id, max(firstBatch, 3*len(r.log.commits)))
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		changed := map[string]bool{}
		for _, file := range commit.Changed {
			for name, isFile := file, true; ; name, isFile = path.Dir(name), false {
				wasFile, known := changed[name]
				if changed[name] = wasFile || isFile; known && !isFile || name == "." {
					break
				}
			}
		}
		r.log.commits[commit.ID] = &loggedCommit{commit, changed}
	}
	if r.log.commits[id] == nil {
		return nil, r.lacking(id)
	}
	return r.log.commits[id], nil
}

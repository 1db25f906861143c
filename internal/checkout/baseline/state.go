package baseline

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// Head is the later side of a comparison: a checkout as it stands, or a commit.
type Head struct {
	// Files are the head's.
	Files fs.FS
	// Commit is "HEAD" for a working tree.
	Commit string
	// ReadRepos, if set, makes a base cover the repos that its fleet lists.
	ReadRepos expand.RepoReader

	repo  *gitrepo.Repo
	files []treefs.File
	// uncommitted are the paths that differ from the commit, or that git neither tracks nor ignores.
	// One is false if git takes it for deleted, whether or not an ignored file is still there.
	uncommitted map[string]bool
	trees
}

// WorkingTree lists a checkout, whose files are fsys.
func WorkingTree(ctx context.Context, repo *gitrepo.Repo, fsys fs.FS) (*Head, error) {
	changes, err := repo.Changes(ctx)
	if err != nil {
		return nil, err
	}
	h := &Head{Files: fsys, Commit: "HEAD", repo: repo, files: list(repofs.New(fsys), "."),
		uncommitted: map[string]bool{}}
	for _, change := range changes {
		h.uncommitted[change.Path] = !change.Dropped
	}
	return h, nil
}

// Committed lists a revision, with the submodules that the checkout has. The caller closes it.
func Committed(ctx context.Context, repo *gitrepo.Repo, revision string) (*Head, error) {
	commit, err := Resolve(ctx, repo, revision)
	if err != nil {
		return nil, err
	}
	h := &Head{Commit: commit, repo: repo, uncommitted: map[string]bool{}}
	if h.files, err = h.read(ctx, repo, commit, []string{"."}); err != nil {
		return nil, err
	}
	h.Files = treefs.New(h.files)
	return h, nil
}

// trees is the commit that a side reads.
type trees struct {
	// UnseenSubmodules are those whose commit this checkout lacks.
	UnseenSubmodules []string
	open             *gitrepo.Tree
}

// read lists what a commit has at some paths, with each submodule from its own repo.
func (t *trees) read(
	ctx context.Context, repo *gitrepo.Repo, commit string, paths []string,
) (_ []treefs.File, err error) {
	t.open, err = repo.Tree(ctx, commit, func(dir string) {
		t.UnseenSubmodules = append(t.UnseenSubmodules, dir)
	})
	if err != nil {
		return nil, err
	}
	var files []treefs.File
	for _, name := range paths {
		// A path through a symlink is no file of this commit.
		if dir, _, _ := t.open.RealPath(path.Dir(name)); dir != path.Dir(name) {
			continue
		} else if info, err := t.open.Lstat(name); err == nil {
			files = append(files, listEntry(t.open, name, info.Mode().Type())...)
		}
	}
	return files, t.open.Err()
}

// Close ends the git processes that serve the files.
func (t *trees) Close() {
	if t.open != nil {
		_ = t.open.Close()
	}
}

// list gives the files, symlinks and empty folders. A folder that cannot be read counts as empty.
func list(fsys fs.FS, dir string) []treefs.File {
	entries, _ := fs.ReadDir(fsys, dir)
	if len(entries) == 0 {
		return []treefs.File{{Path: dir, Mode: fs.ModeDir | 0o755}}
	}
	var files []treefs.File
	for _, entry := range entries {
		files = append(files, listEntry(fsys, path.Join(dir, entry.Name()), entry.Type())...)
	}
	return files
}

func listEntry(fsys fs.FS, name string, kind fs.FileMode) []treefs.File {
	switch kind {
	case fs.ModeDir:
		return list(fsys, name)
	case fs.ModeSymlink:
		return []treefs.File{{Path: name, Mode: kind | 0o777, Read: func() ([]byte, error) {
			target, err := fs.ReadLink(fsys, name)
			return []byte(target), err
		}}}
	}
	read := func() ([]byte, error) { return fs.ReadFile(fsys, name) }
	return []treefs.File{{Path: name, Mode: kind | 0o644, Read: read}}
}

// State is a commit as the head would show it: only what git sees as different comes from the commit.
// So converted line ends, ignored files and submodules are alike on both sides, and a partial clone fetches little.
type State struct {
	Files fs.FS
	// Head is the head without the files that git has lost since the commit, and now ignores.
	Head   fs.FS
	Commit string
	// Touched are the paths that may differ from the head, sorted.
	Touched []string
	// Unseen counts the changed files that a sparse checkout leaves out.
	Unseen    int
	readRepos expand.RepoReader
	trees
}

// At returns the state at a commit.
func (h *Head) At(ctx context.Context, commit string) (*State, error) {
	state := &State{Commit: commit, Head: h.Files, readRepos: h.ReadRepos}
	touched, err := h.touchedSince(ctx, state)
	if err != nil {
		return nil, err
	}
	isTouched := func(name string) bool {
		for ; name != "."; name = path.Dir(name) {
			if _, found := touched[name]; found {
				return true
			}
		}
		return false
	}
	state.Touched = slices.Sorted(maps.Keys(touched))
	restored, err := state.read(ctx, h.repo, commit, state.Touched)
	if err != nil {
		return nil, err
	}
	for _, dir := range h.UnseenSubmodules {
		if isTouched(dir) && !slices.Contains(state.UnseenSubmodules, dir) {
			state.UnseenSubmodules = append(state.UnseenSubmodules, dir)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(h.files), func(file treefs.File) bool { return isTouched(file.Path) })
	state.Files = treefs.New(append(restored, kept...))
	isLost := func(file treefs.File) bool {
		exists, found := touched[file.Path]
		return found && !exists
	}
	if slices.ContainsFunc(h.files, isLost) {
		state.Head = treefs.New(slices.DeleteFunc(slices.Clone(h.files), isLost))
	}
	return state, nil
}

// touchedSince gives the paths that may differ, with false for those that git takes for deleted.
func (h *Head) touchedSince(ctx context.Context, state *State) (map[string]bool, error) {
	changed, err := h.repo.ChangedBetween(ctx, state.Commit, h.Commit)
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, file := range h.files {
		for name := file.Path; !present[name]; name = path.Dir(name) {
			present[name] = true
		}
	}
	touched := maps.Clone(h.uncommitted)
	for name, exists := range changed {
		switch _, isUncommitted := h.uncommitted[name]; {
		case isUncommitted:
		case !exists || present[name]:
			touched[name] = exists
		default:
			state.Unseen++
		}
	}
	return touched, nil
}

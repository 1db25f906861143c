package baseline

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// WorkingTree is a checkout as it stands.
type WorkingTree struct {
	repo  *gitrepo.Repo
	fsys  fs.FS
	files []treefs.File
	// uncommitted are the paths that differ from HEAD, or that git neither tracks nor ignores.
	// One is false if git takes it for deleted, whether or not an ignored file is still there.
	uncommitted map[string]bool
}

// Scan lists the working tree, whose files are fsys.
func Scan(ctx context.Context, repo *gitrepo.Repo, fsys fs.FS) (*WorkingTree, error) {
	status, err := repo.Run(ctx, "status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	w := &WorkingTree{repo: repo, fsys: fsys, files: list(repofs.New(fsys), "."), uncommitted: map[string]bool{}}
	for _, record := range gitrepo.Records(status) {
		name := path.Clean(record[len("XY "):])
		w.uncommitted[name] = w.uncommitted[name] || !strings.HasPrefix(record, "D ")
	}
	return w, nil
}

// list gives the files, symlinks and empty folders. A folder that cannot be read counts as empty.
func list(fsys fs.FS, dir string) []treefs.File {
	entries, _ := fs.ReadDir(fsys, dir)
	if len(entries) == 0 {
		return []treefs.File{{Path: dir, Mode: fs.ModeDir | 0o755}}
	}
	var files []treefs.File
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case entry.IsDir():
			files = append(files, list(fsys, name)...)
		case entry.Type() == fs.ModeSymlink:
			files = append(files, treefs.File{Path: name, Mode: fs.ModeSymlink | 0o777, Read: func() ([]byte, error) {
				target, err := fs.ReadLink(fsys, name)
				return []byte(target), err
			}})
		default:
			files = append(files, treefs.File{Path: name, Mode: entry.Type() | 0o644, Read: func() ([]byte, error) { return fs.ReadFile(fsys, name) }})
		}
	}
	return files
}

// State is a commit as this working tree would show it: only what git sees as different comes from the commit.
// So converted line ends, ignored files and submodules are alike on both sides, and a partial clone fetches little.
type State struct {
	Files fs.FS
	// Head is the working tree without the files that git has lost since the commit, and now ignores.
	Head   fs.FS
	Commit string
	// Touched are the paths that may differ from the working tree, sorted.
	Touched []string
	// Unseen counts the changed files that a sparse checkout leaves out.
	Unseen int
	// UnseenSubmodules have moved, and this checkout lacks their commit at the base.
	UnseenSubmodules []string
	trees            []*gitrepo.Tree
}

// At returns the state at a commit.
func (w *WorkingTree) At(ctx context.Context, commit string) (*State, error) {
	state := &State{Commit: commit}
	touched, err := w.touchedSince(ctx, state)
	if err != nil {
		return nil, err
	}
	tree, err := w.repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	state.trees = append(state.trees, tree)
	isTouched := func(file treefs.File) bool {
		name := file.Path
		for ; name != "."; name = path.Dir(name) {
			if _, found := touched[name]; found {
				return true
			}
		}
		return false
	}
	kept := slices.DeleteFunc(slices.Clone(w.files), isTouched)
	restored := slices.DeleteFunc(list(tree, "."), func(file treefs.File) bool { return !isTouched(file) })
	for _, dir := range slices.Sorted(maps.Keys(tree.Submodules)) {
		if _, moved := touched[dir]; moved {
			restored = append(restored, w.submoduleAt(ctx, state, dir, tree.Submodules[dir])...)
		}
	}
	state.Files, state.Touched = treefs.New(append(restored, kept...)), slices.Sorted(maps.Keys(touched))
	state.Head = w.fsys
	isLost := func(file treefs.File) bool {
		exists, found := touched[file.Path]
		return found && !exists
	}
	if slices.ContainsFunc(w.files, isLost) {
		state.Head = treefs.New(slices.DeleteFunc(slices.Clone(w.files), isLost))
	}
	return state, nil
}

// submoduleAt reads a submodule's files from its own repo.
func (w *WorkingTree) submoduleAt(ctx context.Context, state *State, dir, commit string) []treefs.File {
	tree, err := (&gitrepo.Repo{Git: w.repo.Git, Dir: filepath.Join(w.repo.Dir, dir)}).Tree(ctx, commit)
	if err != nil {
		state.UnseenSubmodules = append(state.UnseenSubmodules, dir)
		return nil
	}
	state.trees = append(state.trees, tree)
	files := list(tree, ".")
	for i := range files {
		files[i].Path = path.Join(dir, files[i].Path)
	}
	for _, inner := range slices.Sorted(maps.Keys(tree.Submodules)) {
		files = append(files, w.submoduleAt(ctx, state, path.Join(dir, inner), tree.Submodules[inner])...)
	}
	return files
}

// touchedSince gives the paths that may differ, with false for those that git takes for deleted.
func (w *WorkingTree) touchedSince(ctx context.Context, state *State) (map[string]bool, error) {
	listing, err := w.repo.Run(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty", state.Commit, "HEAD", "--")
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, file := range w.files {
		for name := file.Path; !present[name]; name = path.Dir(name) {
			present[name] = true
		}
	}
	touched := maps.Clone(w.uncommitted)
	for record := range slices.Chunk(gitrepo.Records(listing), 2) {
		status, name := record[0], record[1]
		switch _, isUncommitted := w.uncommitted[name]; {
		case isUncommitted:
		case status == "D" || present[name]:
			touched[name] = status != "D"
		default:
			state.Unseen++
		}
	}
	return touched, nil
}

// Close ends the git processes that serve the files.
func (s *State) Close() {
	for _, tree := range s.trees {
		_ = tree.Close()
	}
}

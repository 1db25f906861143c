package baseline

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
	status, err := repo.Run(ctx, "status", "--porcelain=v1", "-z", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	h := &Head{Files: fsys, Commit: "HEAD", repo: repo, files: list(repofs.New(fsys), "."),
		uncommitted: map[string]bool{}}
	for _, record := range gitrepo.Records(status) {
		name := path.Clean(record[len("XY "):])
		h.uncommitted[name] = h.uncommitted[name] || !strings.HasPrefix(record, "D ")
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
	if h.files, err = h.read(ctx, repo, ".", commit, func(string) bool { return true }); err != nil {
		return nil, err
	}
	h.Files = treefs.New(h.files)
	return h, nil
}

// trees are the commits that a side reads.
type trees struct {
	// UnseenSubmodules are those whose commit this checkout lacks.
	UnseenSubmodules []string
	open             []*gitrepo.Tree
}

// read lists a commit of the repo or the submodule at dir, with the wanted submodules, each from its own repo.
func (t *trees) read(
	ctx context.Context, top *gitrepo.Repo, dir, commit string, wanted func(dir string) bool,
) ([]treefs.File, error) {
	tree, err := (&gitrepo.Repo{Git: top.Git, Dir: filepath.Join(top.Dir, dir)}).Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	t.open = append(t.open, tree)
	files := list(tree, ".")
	for i := range files {
		files[i].Path = path.Join(dir, files[i].Path)
	}
	for _, name := range slices.Sorted(maps.Keys(tree.Submodules)) {
		if submodule := path.Join(dir, name); wanted(submodule) {
			inner, err := t.read(ctx, top, submodule, tree.Submodules[name], wanted)
			if files = append(files, inner...); err != nil {
				t.UnseenSubmodules = append(t.UnseenSubmodules, submodule)
			}
		}
	}
	return files, nil
}

// Close ends the git processes that serve the files.
func (t *trees) Close() {
	for _, tree := range t.open {
		_ = tree.Close()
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
		switch name := path.Join(dir, entry.Name()); {
		case entry.IsDir():
			files = append(files, list(fsys, name)...)
		case entry.Type() == fs.ModeSymlink:
			files = append(files, treefs.File{Path: name, Mode: fs.ModeSymlink | 0o777, Read: func() ([]byte, error) {
				target, err := fs.ReadLink(fsys, name)
				return []byte(target), err
			}})
		default:
			read := func() ([]byte, error) { return fs.ReadFile(fsys, name) }
			files = append(files, treefs.File{Path: name, Mode: entry.Type() | 0o644, Read: read})
		}
	}
	return files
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
	restored, err := state.read(ctx, h.repo, ".", commit, isTouched)
	if err != nil {
		return nil, err
	}
	for _, dir := range h.UnseenSubmodules {
		if isTouched(dir) && !slices.Contains(state.UnseenSubmodules, dir) {
			state.UnseenSubmodules = append(state.UnseenSubmodules, dir)
		}
	}
	restored = slices.DeleteFunc(restored, func(file treefs.File) bool { return !isTouched(file.Path) })
	kept := slices.DeleteFunc(slices.Clone(h.files), func(file treefs.File) bool { return isTouched(file.Path) })
	state.Files, state.Touched = treefs.New(append(restored, kept...)), slices.Sorted(maps.Keys(touched))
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
	listing, err := h.repo.Run(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames",
		"--ignore-submodules=dirty", state.Commit, h.Commit, "--")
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
	for record := range slices.Chunk(gitrepo.Records(listing), 2) {
		status, name := record[0], record[1]
		switch _, isUncommitted := h.uncommitted[name]; {
		case isUncommitted:
		case status == "D" || present[name]:
			touched[name] = status != "D"
		default:
			state.Unseen++
		}
	}
	return touched, nil
}

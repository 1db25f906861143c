package gitrepo

import (
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Change is a path at which a checkout differs from its last commit.
type Change struct {
	Path string
	// Untracked marks a file that git neither tracks nor ignores.
	Untracked bool
	// Dropped marks a file that git has been told to forget, whether or not it is still there.
	Dropped bool
}

// Changes lists what is not committed, sorted by path. Edits inside a submodule do not count.
func (r *Repo) Changes(ctx context.Context) ([]Change, error) {
	listing, err := r.run(ctx, "status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all",
		"--ignore-submodules=dirty")
	byPath := map[string]Change{}
	for _, record := range records(listing) {
		state, name := record[:2], path.Clean(record[len("XY "):])
		_, twice := byPath[name] // as forgotten, and again as untracked
		byPath[name] = Change{Path: name, Untracked: state == "??" && !twice, Dropped: state == "D " && !twice}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b Change) int { return strings.Compare(a.Path, b.Path) }), err
}

// WorkingTree is the commit that "git add --all" would make of the checkout, whose files are disk. So it lacks
// ignored files, has those that a sparse checkout leaves out, and its IDs are not affected by converted line ends.
// It writes nothing.
func (o *Objects) WorkingTree(ctx context.Context, disk fs.FS) (*repofs.FS, error) {
	changes, err := o.repo.Changes(ctx)
	if err != nil {
		return nil, err
	}
	var root *object
	head, err := o.repo.Resolve(ctx, "HEAD")
	switch {
	case err == nil && len(changes) == 0:
		return o.Files(head), nil
	case err == nil:
		root = o.root(head)
	case !errors.Is(err, ErrUnknownRevision): // which is the state before the first commit
		return nil, err
	}
	changed, err := o.repo.uncommittedObjects(ctx, disk, changes, len(head)/2)
	if err != nil {
		return nil, err
	}
	if root, err = withChanges(root, changed); err != nil {
		return nil, err
	}
	root.name = "."
	return repofs.New(&objectFS{root: root}), nil
}

// uncommittedObjects gives what is at each changed path now, or nil.
func (r *Repo) uncommittedObjects(
	ctx context.Context, disk fs.FS, changes []Change, idBytes int,
) (map[string]*object, error) {
	objects := map[string]*object{}
	var files []string
	for _, change := range changes {
		name := change.Path
		info, err := fs.Lstat(disk, name)
		switch objects[name] = nil; {
		case errors.Is(err, fs.ErrPermission):
			return nil, err
		case err != nil || change.Dropped:
		case info.Mode().IsRegular():
			read := func() ([]byte, error) { return fs.ReadFile(disk, name) }
			objects[name], files = &object{mode: 0o644, uncommitted: &uncommitted{read: read}}, append(files, name)
		case info.Mode().Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(disk, name)
			read := func() ([]byte, error) { return []byte(target), err }
			objects[name] = &object{mode: fs.ModeSymlink | 0o777, rawID: raw(blobID([]byte(target), idBytes)),
				uncommitted: &uncommitted{read: read}}
		default:
			if _, err := fs.Lstat(disk, path.Join(name, ".git")); err == nil {
				commit, _ := r.Submodule(name).Resolve(ctx, "HEAD") // a new repo has none
				objects[name] = &object{mode: fs.ModeDir | 0o755, rawID: raw(commit), isSubmodule: true}
			}
		}
	}
	ids, err := r.hashFiles(ctx, files)
	for i, id := range ids {
		objects[files[i]].rawID = raw(id)
	}
	return objects, err
}

// Submodule is the repo that is checked out in a folder of this one.
func (r *Repo) Submodule(dir string) *Repo {
	return &Repo{Git: r.Git, Dir: filepath.Join(r.Dir, filepath.FromSlash(dir))}
}

func raw(id string) string {
	decoded, _ := hex.DecodeString(id) // git printed it
	return string(decoded)
}

// hashFiles gives the IDs that files of the checkout would get, with git's attributes and filters applied.
func (r *Repo) hashFiles(ctx context.Context, files []string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var input strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, name := range files {
		input.WriteString(`"` + escape.Replace(name) + "\"\n")
	}
	out, err := r.Git.feed(ctx, r.Dir, strings.NewReader(input.String()), "hash-object", "--stdin-paths")
	return strings.Fields(string(out)), err
}

// withChanges copies a folder, or makes one for nil, with other objects at some paths below it. A nil one removes.
func withChanges(folder *object, changes map[string]*object) (*object, error) {
	entries := map[string]*object{}
	if folder != nil && folder.IsDir() {
		listed, err := folder.entries()
		if err != nil {
			return nil, err
		}
		for i := range listed {
			entries[listed[i].name] = &listed[i]
		}
	}
	deeper := map[string]map[string]*object{}
	for name, changed := range changes {
		first, rest, isDeeper := strings.Cut(name, "/")
		switch {
		case !isDeeper:
			entries[name] = changed
		case deeper[first] == nil:
			deeper[first] = map[string]*object{rest: changed}
		default:
			deeper[first][rest] = changed
		}
	}
	for name, below := range deeper {
		if changes[name] != nil { // a file has taken the folder's place
			continue
		}
		inner, err := withChanges(entries[name], below)
		if err != nil {
			return nil, err
		}
		if entries[name] = inner; len(inner.uncommitted.entries) == 0 { // git has no empty folders
			entries[name] = nil
		}
	}
	made := &uncommitted{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name] != nil {
			entry := *entries[name]
			entry.name = name
			made.entries = append(made.entries, entry)
		}
	}
	return &object{mode: fs.ModeDir | 0o755, uncommitted: made}, nil
}

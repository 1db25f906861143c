package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// maxKeptBytes is the size up to which a file's content stays in memory for the next commit that has it.
const maxKeptBytes = 64 << 10

// Objects reads the commits of one repo, through one git process. It lists only the folders that are asked for, and
// reads what commits share only once. It is safe for parallel use.
type Objects struct {
	repo     *Repo
	blobs    *blobs
	commits  once.Map[string, string]
	trees    once.Map[string, *repofs.FS]
	folders  once.Map[string, []object]
	contents sync.Map // ID → []byte
	failure  atomic.Pointer[error]
}

// Objects can be read until ctx ends or Close is called. It starts no process yet.
func (r *Repo) Objects(ctx context.Context) *Objects {
	o := &Objects{repo: r, blobs: &blobs{start: func() (*catFile, error) { return r.startCatFile(ctx) }}}
	stopWaiting := context.AfterFunc(ctx, o.blobs.close)
	o.blobs.release = func() { stopWaiting() }
	return o
}

// Close ends the git process.
func (o *Objects) Close() error {
	o.blobs.release()
	o.blobs.close()
	return nil
}

// Commit returns the whole ID of the commit that a revision named when it was first asked for, or ErrUnknownRevision.
func (o *Objects) Commit(revision string) (string, error) {
	return o.commits.Do(revision, func() (string, error) {
		if err := CheckRevision(revision); err != nil {
			return "", err
		}
		found, err := o.blobs.read(revision + "^{commit}")
		if errors.Is(err, errNoObject) {
			return "", fmt.Errorf("%q: %w", revision, ErrUnknownRevision)
		}
		return found.id, err
	})
}

// Files is the files of a commit or a tree, given by its whole ID. They are byte for byte as committed: no attribute
// or filter applies. A submodule is an empty folder. One ID always gives the same FS.
func (o *Objects) Files(id string) *repofs.FS {
	files, _ := o.trees.Do(id, func() (*repofs.FS, error) { return o.filesWith(id, nil), nil })
	return files
}

// mounter gives the Objects that hold a submodule's commit, or nil to leave its folder empty.
// It is asked once for each that is entered.
type mounter func(dir, commit string) *Objects

func (o *Objects) filesWith(id string, mount mounter) *repofs.FS {
	return repofs.New(&objectFS{root: o.root(id), mount: mount})
}

func (o *Objects) root(id string) *object {
	return &object{objects: o, name: ".", mode: fs.ModeDir, rootOf: id}
}

func treeOf(id string) string { return id + "^{tree}" }

// read gives bytes that the caller must not change.
func (o *Objects) read(id string) ([]byte, error) {
	if kept, found := o.contents.Load(id); found {
		return kept.([]byte), nil
	}
	found, err := o.blobs.read(id)
	if err != nil {
		o.failure.CompareAndSwap(nil, &err)
	} else if len(found.data) <= maxKeptBytes {
		o.contents.Store(id, found.data)
	}
	return found.data, err
}

// Err is the first failure to read an object. A caller that takes what it cannot read as absent must ask for it.
func (o *Objects) Err() error {
	if failure := o.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// list gives a tree's entries, sorted by name. Git's records have the form "MODE NAME\0ID", with the ID in raw bytes.
func (o *Objects) list(tree string, idBytes int) ([]object, error) {
	return o.folders.Do(tree, func() ([]object, error) {
		content, err := o.read(tree)
		o.contents.Delete(tree) // the entries hold on to it
		data := string(content)
		entries := make([]object, 0, len(data)/(idBytes+len("40000 name")))
		for data != "" {
			head, rest, _ := strings.Cut(data, "\x00")
			mode, name, found := strings.Cut(head, " ")
			if !found || len(rest) < idBytes {
				return nil, errors.New("git has a damaged tree")
			}
			if name != "." && fs.ValidPath(name) && !strings.Contains(name, "/") { // git checks out no other
				entries = append(entries, object{objects: o, name: name, rawID: rest[:idBytes], mode: modeOf(mode)})
				entries[len(entries)-1].isSubmodule = mode == submoduleMode
			}
			data = rest[idBytes:]
		}
		slices.SortFunc(entries, byName)
		return entries, err
	})
}

const submoduleMode = "160000"

func modeOf(mode string) fs.FileMode {
	switch mode {
	case "40000", "040000", submoduleMode:
		return fs.ModeDir | 0o755
	case "120000":
		return fs.ModeSymlink | 0o777
	case "100755":
		return 0o755
	}
	return 0o644
}

package gitrepo

import (
	"context"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Tree is one commit's files, with the git processes that serve them.
type Tree struct {
	*repofs.FS
	Commit string

	mu      sync.Mutex
	readers []*Objects
}

// Tree opens a revision as Objects.Files does, with the submodules whose commits the checkout has. It tells lacking of
// each other one that is entered. It can be read until ctx ends or Close is called.
func (r *Repo) Tree(ctx context.Context, revision string, lacking func(dir string)) (*Tree, error) {
	return r.tree(ctx, revision, func(t *Tree, dir, commit string) *Objects {
		inner := t.open(ctx, r.Submodule(dir))
		if _, err := inner.Commit(commit); err != nil {
			lacking(dir)
			return nil
		}
		return inner
	})
}

func (r *Repo) tree(
	ctx context.Context, revision string, mount func(t *Tree, dir, commit string) *Objects,
) (*Tree, error) {
	t := &Tree{}
	objects := t.open(ctx, r)
	var err error
	if t.Commit, err = objects.Commit(revision); err != nil {
		_ = t.Close()
		return nil, err
	}
	t.FS = objects.filesWith(t.Commit, func(dir, commit string) *Objects { return mount(t, dir, commit) })
	return t, nil
}

func (t *Tree) open(ctx context.Context, repo *Repo) *Objects {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readers = append(t.readers, repo.Objects(ctx))
	return t.readers[len(t.readers)-1]
}

// Err is the first failure to read an object. A caller that takes what it cannot read as absent must ask for it.
func (t *Tree) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, reader := range t.readers {
		if err := reader.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the git processes.
func (t *Tree) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, reader := range t.readers {
		_ = reader.Close()
	}
	return nil
}

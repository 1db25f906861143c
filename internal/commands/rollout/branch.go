package rollout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskwrite"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// branch is the branch that the root follows. A commit is made beside the working tree and pushed, and the checkout
// only ever moves forward to what origin has. So a run that is killed leaves nothing to undo, and of two that race
// for one step, origin takes one.
type branch struct {
	git  *gitrepo.Repo
	name string
	// named are files that may lie in the checkout without being committed.
	named []string
	// head is the commit of the working tree, and tip the last of those made on it and not yet pushed.
	head, tip string
}

func openBranch(ctx context.Context, repo *checkout.Checkout, named []string) (*branch, error) {
	if repo.Git == nil {
		return nil, fmt.Errorf("a rollout commits and pushes, and %s is %w", repo.Dir, gitrepo.ErrNotCheckout)
	}
	b := &branch{git: repo.Git, name: strings.TrimPrefix(repo.Options.Revision, "refs/heads/"), named: named}
	if !b.git.IsBranchName(ctx, b.name) {
		return nil, fmt.Errorf("%q is no branch; name the one that the root follows with --revision", b.name)
	}
	if current := b.git.CurrentBranch(ctx); current != "" && current != b.name {
		return nil, fmt.Errorf("this checkout is on %s, and the root follows %s; switch to that, or pass --revision",
			current, b.name)
	}
	return b, nil
}

// unreachable is a fetch that failed, which may work the next time.
type unreachable struct{ error }

// update brings the checkout to origin's commit, and reports whether that is another than before.
func (b *branch) update(ctx context.Context) (moved bool, _ error) {
	lock, err := diskwrite.Lock(ctx, b.git.Dir)
	if err != nil {
		return false, err
	}
	defer lock.Close()
	if err := b.checkClean(ctx); err != nil {
		return false, err
	}
	known, _ := b.git.Resolve(ctx, "refs/remotes/origin/"+b.name) // a clone need not have it
	remote, err := b.git.FetchBranch(ctx, b.name)
	if err != nil {
		return false, unreachable{err}
	}
	if !b.git.Precedes(ctx, "HEAD", remote) {
		if known != "" && !b.git.Precedes(ctx, known, remote) {
			return false, fmt.Errorf("a force push has dropped the commit %.7s from origin/%s, and any release in it; "+
				"push it again, or go on without it after `git reset --hard origin/%[2]s`", known, b.name)
		}
		return false, fmt.Errorf("this checkout has commits that origin/%s lacks, "+
			"and a rollout pushes only its own; push them first", b.name)
	}
	if err := b.git.FastForward(ctx, remote); err != nil {
		return false, err
	}
	moved, b.head, b.tip = remote != b.head, remote, remote
	return moved, nil
}

// checkClean passes over the files that the command line names, such as a saved live state.
func (b *branch) checkClean(ctx context.Context) error {
	changes, err := b.git.Changes(ctx)
	for _, change := range changes {
		name, isUntracked := change.Path, change.Untracked
		info, _ := os.Stat(filepath.Join(b.git.Dir, name)) // nil is the same as no file
		isNamed := slices.ContainsFunc(b.named, func(file string) bool {
			other, _ := os.Stat(file)
			return os.SameFile(info, other)
		})
		if !isUntracked || !isNamed {
			return fmt.Errorf("a rollout needs a clean checkout, and %s is not committed; "+
				"commit and push it, or set it aside with `git stash -u`", name)
		}
	}
	return err
}

// commit adds a commit of just these files to the tip.
func (b *branch) commit(ctx context.Context, files []edit.File, message string) error {
	contents := make(map[string][]byte, len(files))
	for _, file := range files {
		if contents[file.Path] = append([]byte{}, file.New...); file.Removed {
			contents[file.Path] = nil
		}
	}
	objects := b.git.Objects(ctx)
	defer objects.Close()
	commit, err := objects.MakeCommit(ctx, b.tip, contents, message)
	if err == nil {
		b.tip = commit
	}
	return err
}

var errBranchMoved = errors.New("the branch has moved")

// push gives errBranchMoved if another commit came first.
func (b *branch) push(ctx context.Context) error {
	refusal := b.git.Push(ctx, b.tip, b.name)
	if refusal == nil {
		return nil
	}
	// The loser of a race for the ref's lock may be told so before the winner has written it.
	for _, pause := range []time.Duration{0, 300 * time.Millisecond} {
		time.Sleep(pause)
		switch commit, err := b.git.AskOrigin(ctx, b.name); {
		case commit == b.tip: // only the answer was lost
			return nil
		case err == nil && commit != b.head:
			return errBranchMoved
		}
	}
	return fmt.Errorf("%w\nif the branch is protected, open a pull request from `promote --if-healthy`", refusal)
}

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
	git      *gitrepo.Repo
	name     string
	refspecs []string
	signs    bool
	// named are files that may lie in the checkout without being committed.
	named []string
	// head is the commit of the working tree, and tip the last of those made on it and not yet pushed.
	head, tip string
}

func openBranch(ctx context.Context, repo *checkout.Checkout, named []string) (*branch, error) {
	if repo.Git == nil {
		return nil, fmt.Errorf("a rollout commits and pushes, and %s is %w", repo.Dir, gitrepo.ErrNotCheckout)
	}
	b := &branch{git: repo.Git, name: repo.Options.Revision, named: named}
	if _, err := b.git.Run(ctx, "check-ref-format", "refs/heads/"+b.name); err != nil || b.name == "HEAD" {
		return nil, fmt.Errorf("%q is no branch; name the one that the root follows with --revision", b.name)
	}
	// Each of these fails where there is nothing to print.
	current, _ := b.git.Run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	configured, _ := b.git.Run(ctx, "config", "--get-all", "remote.origin.fetch")
	signs, _ := b.git.Run(ctx, "config", "--type=bool", "commit.gpgSign")
	if current != "" && current != b.name {
		return nil, fmt.Errorf("this checkout is on %s, and the root follows %s; switch to that, or pass --revision",
			current, b.name)
	}
	b.refspecs, b.signs = append(strings.Fields(configured), "+refs/heads/"+b.name+":"+b.remoteRef()), signs == "true"
	return b, nil
}

func (b *branch) remoteRef() string { return "refs/remotes/origin/" + b.name }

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
	fetch := append([]string{"fetch", "--quiet", "--no-auto-gc", "--no-recurse-submodules", "--", "origin"},
		b.refspecs...)
	if _, err := b.git.Run(ctx, fetch...); err != nil {
		return false, unreachable{err}
	}
	remote, err := b.git.Resolve(ctx, b.remoteRef())
	if err != nil {
		return false, err
	}
	if !b.git.Precedes(ctx, "HEAD", remote) {
		return false, fmt.Errorf("this checkout has commits that origin/%s lacks, "+
			"and a rollout pushes only its own; push them first", b.name)
	}
	// Half a checkout would look like the user's own changes, so this one is not interrupted.
	if _, err := b.git.Run(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", remote); err != nil {
		return false, err
	}
	moved, b.head, b.tip = remote != b.head, remote, remote
	return moved, nil
}

// checkClean passes over the files that the command line names, such as a saved live state.
func (b *branch) checkClean(ctx context.Context) error {
	changes, err := b.git.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	for _, record := range gitrepo.Records(changes) {
		name, isUntracked := record[len("XY "):], strings.HasPrefix(record, "??")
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
	scratch, err := os.MkdirTemp("", "argocd-fanout-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	own := &gitrepo.Repo{Dir: b.git.Dir,
		Git: gitrepo.Git{Env: []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}}}
	git := func(args ...string) (out string) {
		if err == nil {
			out, err = own.Run(ctx, args...)
		}
		return out
	}
	git("read-tree", b.tip)
	for _, file := range files {
		content := filepath.Join(scratch, "content")
		if err == nil {
			err = os.WriteFile(content, file.New, 0o600)
		}
		mode, _, tracked := strings.Cut(git("ls-files", "--stage", "--", ":(literal)"+file.Path), " ")
		if err == nil && !tracked {
			err = fmt.Errorf("%s is not a committed file of this repo", file.Path)
		}
		git("update-index", "--cacheinfo", mode, git("hash-object", "-w", "--path", file.Path, content), file.Path)
	}
	args := []string{"commit-tree", git("write-tree"), "-p", b.tip, "-m", message}
	if b.signs {
		args = append(args, "-S")
	}
	if commit := git(args...); err == nil {
		b.tip = commit
	}
	return err
}

var errBranchMoved = errors.New("the branch has moved")

// push gives errBranchMoved if another commit came first.
func (b *branch) push(ctx context.Context) error {
	_, refusal := b.git.Run(ctx, "push", "--quiet", "--no-follow-tags", "--", "origin", b.tip+":refs/heads/"+b.name)
	if refusal == nil {
		return nil
	}
	// The loser of a race for the ref's lock may be told so before the winner has written it.
	for _, pause := range []time.Duration{0, 300 * time.Millisecond} {
		time.Sleep(pause)
		listing, err := b.git.Run(ctx, "ls-remote", "--", "origin", "refs/heads/"+b.name)
		switch {
		case strings.HasPrefix(listing, b.tip): // only the answer was lost
			return nil
		case err == nil && !strings.HasPrefix(listing, b.head):
			return errBranchMoved
		}
	}
	return fmt.Errorf("%w\nif the branch is protected, open a pull request from `promote --if-healthy`", refusal)
}

// lastSubject is that of the last commit to a file.
func (b *branch) lastSubject(ctx context.Context, file string) (string, error) {
	return b.git.Run(ctx, "log", "-1", "--format=%s", b.head, "--", ":(literal)"+file)
}

// Package baseline finds the commit that a working tree or another commit is compared with, and reads it without a
// checkout.
package baseline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

const deepen = `run "git fetch --unshallow" (GitHub Actions: fetch-depth: 0; GitLab CI: GIT_DEPTH: 0)`

// Resolve returns the commit that a revision names. Its errors say what to fetch.
func Resolve(ctx context.Context, repo *gitrepo.Repo, revision string) (string, error) {
	commit, err := repo.Resolve(ctx, revision)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return "", unknownRevision(ctx, repo, revision)
	}
	return commit, err
}

// MergeBase returns the commit where HEAD left a revision.
func MergeBase(ctx context.Context, repo *gitrepo.Repo, revision string) (string, error) {
	commit, err := Resolve(ctx, repo, revision)
	if err != nil {
		return "", err
	}
	heads := []string{"HEAD"}
	if merging, err := repo.Resolve(ctx, "MERGE_HEAD"); err == nil {
		heads = append(heads, merging) // the working tree already holds what is being merged
	}
	if base, err := repo.MergeBase(ctx, commit, heads...); base != "" || err != nil {
		return base, err
	}
	if shallow, _ := repo.IsShallow(ctx); shallow {
		return "", fmt.Errorf("this clone is shallow, and lacks the commit where HEAD left %s\n%s", revision, deepen)
	}
	return "", fmt.Errorf("HEAD and %s have no commit in common", revision)
}

func unknownRevision(ctx context.Context, repo *gitrepo.Repo, revision string) error {
	if _, err := repo.Resolve(ctx, "HEAD"); err != nil {
		return errors.New("the checkout has no commit to compare with yet")
	}
	if first, _, isRange := strings.Cut(revision, ".."); isRange {
		return fmt.Errorf("%q is a range; give one revision, such as %s", revision, cmp.Or(first, "origin/main"))
	}
	if _, err := repo.Resolve(ctx, "origin/"+revision); err == nil {
		return fmt.Errorf("there is no revision %q in this clone; did you mean origin/%s?", revision, revision)
	}
	shallow, _ := repo.IsShallow(ctx)
	fetch := map[bool]string{false: "git fetch", true: "git fetch --unshallow"}[shallow]
	switch branch, isRemote := strings.CutPrefix(revision, "origin/"); {
	case isRemote && !strings.ContainsAny(branch, "~^"):
		// A single-branch clone makes no remote-tracking branch unless it is told to.
		return fmt.Errorf("there is no revision %q in this clone\nrun \"%s origin %s:refs/remotes/%s\"", revision,
			fetch, branch, revision)
	case shallow:
		return fmt.Errorf("there is no revision %q in this shallow clone\n%s", revision, deepen)
	}
	return fmt.Errorf("there is no revision %q in this clone; check the name, or fetch it", revision)
}

// firstParents lists a commit's first parents, nearest first, and reports whether that is its whole history.
func firstParents(
	ctx context.Context, repo *gitrepo.Repo, commit string, limit int,
) (commits []string, whole bool, err error) {
	log, err := repo.FirstParents(ctx, commit, limit)
	if err != nil {
		return nil, false, err
	}
	for _, entry := range log {
		if entry.Parent != "" {
			commits = append(commits, entry.Parent)
		}
	}
	shallow, err := repo.IsShallow(ctx)
	return commits, len(commits) < limit && !shallow, err
}

// ForkFrom is the last commit that the head shares with another, if each has gone on from there.
func (h *Head) ForkFrom(ctx context.Context, commit string) string {
	fork, err := h.repo.MergeBase(ctx, commit, h.Commit)
	if err != nil || fork == commit || fork == h.Commit {
		return ""
	}
	return fork
}

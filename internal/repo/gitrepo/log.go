package gitrepo

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Commit is an entry of a branch's log.
type Commit struct {
	ID, Tree string
	// Parent is the first parent, or "" where the history begins or a shallow clone ends.
	Parent          string
	Author, Subject string
	// Date is when it was committed, which after a rebase is nearer to when it reached the branch.
	Date time.Time
}

// Log lists the commits that changed any of the paths, newest first, from a commit that is given by its ID.
// It keeps to first parents, so it has only the states that the branch has been in.
func (r *Repo) Log(ctx context.Context, from string, paths ...string) ([]Commit, error) {
	const fields = 6
	args := []string{"log", "-z", "--first-parent", "--no-show-signature", "--no-follow", "--encoding=UTF-8",
		"--format=%H%x00%T%x00%P%x00%aN%x00%s%x00%cI", "--end-of-options", from, "--"}
	for _, name := range paths {
		args = append(args, ":(literal)"+name)
	}
	listing, err := r.Run(ctx, args...)
	var commits []Commit
	for f := strings.Split(listing, "\x00"); len(f) >= fields; f = f[fields:] {
		parent, _, _ := strings.Cut(f[2], " ")
		date, err := time.Parse(time.RFC3339, f[5])
		if err != nil {
			return nil, fmt.Errorf("the date of the commit %s: %w", f[0], err)
		}
		commits = append(commits, Commit{ID: f[0], Tree: f[1], Parent: parent, Author: f[3], Subject: f[4], Date: date})
	}
	return commits, err
}

// Removed maps each file with this base name that a commit took away to where git thinks it went, or to "".
func (r *Repo) Removed(ctx context.Context, commit Commit, base string) (map[string]string, error) {
	listing, err := r.Run(ctx, "diff-tree", "-r", "-z", "--find-renames=30%", "--diff-filter=DR", "--name-status",
		commit.Parent, commit.ID, "--", ":(glob)**/"+base)
	removed := map[string]string{}
	for f := Records(listing); len(f) >= 2; f = f[2:] {
		if removed[f[1]] = ""; f[0] != "D" && len(f) > 2 {
			removed[f[1]], f = f[2], f[1:]
		}
	}
	return removed, err
}

// Precedes reports whether one commit is the other or an ancestor of it.
func (r *Repo) Precedes(ctx context.Context, older, newer string) bool {
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

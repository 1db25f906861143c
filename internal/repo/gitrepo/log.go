package gitrepo

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Commit is an entry of a branch's log.
type Commit struct {
	ID, Tree string
	// Parent is the first parent, or "" where the history begins or a shallow clone ends.
	Parent          string
	IsMerge         bool
	Author, Subject string
	// Date is when it was committed, which after a rebase is nearer to when it reached the branch.
	Date time.Time
	// Trailers are the lines such as "Signed-off-by: NAME" that end its message.
	Trailers []string
	// Changed has the files in which it differs from Parent. It is empty without one.
	Changed []string
}

// FirstParents lists up to limit commits, newest first, from one that is given by its ID.
// They are the states that a branch has been in.
func (r *Repo) FirstParents(ctx context.Context, from string, limit int) ([]Commit, error) {
	return r.log(ctx, from, limit, "--first-parent", "--diff-merges=first-parent")
}

// Merged lists up to limit of the commits that a merge brought to its branch, newest first, and none that is a merge.
func (r *Repo) Merged(ctx context.Context, merge Commit, limit int) ([]Commit, error) {
	return r.log(ctx, merge.Parent+".."+merge.ID, limit, "--no-merges")
}

func (r *Repo) log(ctx context.Context, revisions string, limit int, options ...string) ([]Commit, error) {
	listing, err := r.run(ctx, slices.Concat([]string{"-c", "log.showRoot=false", "log", "-z",
		"--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "--no-show-signature",
		"--no-follow", "--encoding=UTF-8",
		"--format=%x00%H%x00%T%x00%P%x00%aN%x00%s%x00%cI%x00%(trailers:only,unfold)",
		"--max-count=" + strconv.Itoa(limit)}, options, []string{"--end-of-options", revisions, "--"})...)
	const fields = 8 // the first is empty, which no file's name is
	var commits []Commit
	for f := strings.Split(listing, "\x00"); len(f) >= fields; {
		commit := Commit{ID: f[1], Tree: f[2], Author: f[4], Subject: f[5]}
		commit.Parent, _, commit.IsMerge = strings.Cut(f[3], " ")
		commit.Date, _ = time.Parse(time.RFC3339, f[6]) // git prints no date for one that it cannot read either
		commit.Trailers = strings.FieldsFunc(f[7], func(r rune) bool { return r == '\n' })
		for f = f[fields:]; len(f) > 0 && f[0] != ""; f = f[1:] {
			commit.Changed = append(commit.Changed, f[0])
		}
		if len(commit.Changed) > 0 {
			commit.Changed[0] = strings.TrimPrefix(commit.Changed[0], "\n")
		}
		commits = append(commits, commit)
	}
	return commits, err
}

// Ancestry lists a commit and all its ancestors, each before its parents. An entry is a commit and its parents.
func (r *Repo) Ancestry(ctx context.Context, commit string) ([][]string, error) {
	listing, err := r.run(ctx, "rev-list", "--topo-order", "--parents", "--end-of-options", commit, "--")
	var entries [][]string
	for line := range strings.Lines(listing) {
		entries = append(entries, strings.Fields(line))
	}
	return entries, err
}

// Removed maps each file with this base name that a commit took away to where git thinks it went, or to "".
func (r *Repo) Removed(ctx context.Context, commit Commit, base string) (map[string]string, error) {
	listing, err := r.run(ctx, "diff-tree", "-r", "-z", "--find-renames=30%", "--diff-filter=DR", "--name-status",
		commit.Parent, commit.ID, "--", ":(glob)**/"+base)
	removed := map[string]string{}
	for f := records(listing); len(f) >= 2; f = f[2:] {
		if removed[f[1]] = ""; f[0] != "D" && len(f) > 2 {
			removed[f[1]], f = f[2], f[1:]
		}
	}
	return removed, err
}

// Precedes reports whether one commit is the other or an ancestor of it.
func (r *Repo) Precedes(ctx context.Context, older, newer string) bool {
	_, err := r.run(ctx, "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// MergeBase returns the last commit that one revision shares with the others taken together, or "".
func (r *Repo) MergeBase(ctx context.Context, revision string, others ...string) (string, error) {
	base, err := r.run(ctx, append([]string{"merge-base", "--end-of-options", revision}, others...)...)
	if foundNone(err) {
		return "", nil
	}
	return base, err
}

// ChangedBetween maps the files in which two commits differ to whether the later one has them.
func (r *Repo) ChangedBetween(ctx context.Context, earlier, later string) (map[string]bool, error) {
	listing, err := r.run(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty",
		earlier, later, "--")
	changed := map[string]bool{}
	for record := range slices.Chunk(records(listing), 2) {
		changed[record[1]] = record[0] != "D"
	}
	return changed, err
}

// IsTagged reports whether a commit has a tag, or is an ancestor of one that has.
func (r *Repo) IsTagged(ctx context.Context, commit string) bool {
	tag, _ := r.run(ctx, "for-each-ref", "--count=1", "--contains="+commit, "refs/tags") // it fails for an unknown one
	return tag != ""
}

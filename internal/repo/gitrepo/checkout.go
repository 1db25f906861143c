package gitrepo

import (
	"context"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// DefaultBranch is the branch that origin's HEAD names.
// Many CI clones do not record it, and then it is main or master, else "".
func (r *Repo) DefaultBranch(ctx context.Context) string {
	if target, err := r.run(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(target, "refs/remotes/origin/")
	}
	refs, _ := r.Refs(ctx) // a repo that cannot be read has no branch
	return refs.UsualBranch()
}

// UsualBranch is main if there is such a branch, else master if there is that, else "".
func (r Refs) UsualBranch() string {
	for _, branch := range []string{versions.UsualBranch, "master"} {
		if r.HasBranch(branch) {
			return branch
		}
	}
	return ""
}

// HasBranch reports whether a checkout's refs have a branch, as its own or as origin's.
func (r Refs) HasBranch(name string) bool {
	return r["refs/heads/"+name] != "" || r["refs/remotes/origin/"+name] != ""
}

// Ignored lists the files that match a glob, and that git ignores and does not track.
func (r *Repo) Ignored(ctx context.Context, globs ...string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
	for _, glob := range globs {
		args = append(args, ":(glob)"+glob)
	}
	listing, err := r.run(ctx, args...)
	return records(listing), err
}

// Converted lists the files that have CRLF here only because core.autocrlf is set.
func (r *Repo) Converted(ctx context.Context) ([]string, error) {
	setting, _ := r.run(ctx, "config", "--type=bool-or-str", "core.autocrlf") // it fails if unset
	if setting != "true" && setting != "input" {
		return nil, nil
	}
	listing, err := r.run(ctx, "ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard")
	var converted []string
	for _, record := range records(listing) {
		ends, name, _ := strings.Cut(record, "\t")
		has := func(text string) bool { return strings.Contains(ends, text) }
		if (has("i/lf") || has("i/ ")) && (has("w/crlf") || has("w/mixed")) && !has("eol=crlf") && !has("attr/-text") {
			converted = append(converted, name)
		}
	}
	return converted, err
}

// records splits the output of a command that was given -z.
func records(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}

// FetchCommit adds one of origin's commits to the checkout's objects, and moves no ref.
func (r *Repo) FetchCommit(ctx context.Context, commit string) error {
	_, err := r.run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
		"--no-recurse-submodules", "--", "origin", commit)
	return err
}

// GitDir is the folder in which git keeps the checkout's own state.
func (r *Repo) GitDir(ctx context.Context) (string, error) {
	return r.run(ctx, "rev-parse", "--absolute-git-dir")
}

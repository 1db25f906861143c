package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// IsBranchName reports whether git allows a branch this name.
func (r *Repo) IsBranchName(ctx context.Context, name string) bool {
	_, err := r.run(ctx, "check-ref-format", "refs/heads/"+name)
	return err == nil && name != "HEAD"
}

// CurrentBranch is the branch that is checked out, or "" for a commit alone.
func (r *Repo) CurrentBranch(ctx context.Context) string {
	name, _ := r.run(ctx, "symbolic-ref", "--quiet", "HEAD") // it fails where there is none
	return strings.TrimPrefix(name, "refs/heads/")
}

// FetchBranch fetches from origin what the checkout is set up for, and one more branch, whose commit it returns.
func (r *Repo) FetchBranch(ctx context.Context, branch string) (string, error) {
	configured, _ := r.run(ctx, "config", "--get-all", "remote.origin.fetch") // it fails if unset
	tracking := "refs/remotes/origin/" + branch
	args := append([]string{"fetch", "--quiet", "--no-auto-gc", "--no-recurse-submodules", "--", "origin"},
		strings.Fields(configured)...)
	if _, err := r.run(ctx, append(args, "+refs/heads/"+branch+":"+tracking)...); err != nil {
		return "", err
	}
	return r.Resolve(ctx, tracking)
}

// FastForward moves the checkout and its files on to a later commit. It is not interrupted, since half a checkout
// would look like the user's own changes.
func (r *Repo) FastForward(ctx context.Context, commit string) error {
	_, err := r.run(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", "--end-of-options", commit)
	return err
}

// Push moves origin's branch forward to a commit.
func (r *Repo) Push(ctx context.Context, commit, branch string) error {
	_, err := r.run(ctx, "push", "--quiet", "--no-follow-tags", "--", "origin", commit+":refs/heads/"+branch)
	return err
}

// AskOrigin returns the commit that origin's branch has at this moment, or "".
func (r *Repo) AskOrigin(ctx context.Context, branch string) (string, error) {
	listing, err := r.run(ctx, "ls-remote", "--", "origin", "refs/heads/"+branch)
	return parseRefs(listing)["refs/heads/"+branch], err
}

// MakeCommit makes a commit on top of a parent, in which some files have new content or, for nil, are gone.
// It touches no ref, index or working tree, and its cost does not grow with the other files.
func (o *Objects) MakeCommit(
	ctx context.Context, parent string, files map[string][]byte, message string,
) (string, error) {
	before, changes := o.Files(parent), map[string]*object{}
	for name, content := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := before.Lstat(dir); err == nil && (!info.IsDir() || info.(Object).IsSubmodule()) {
				return "", fmt.Errorf("%s is not a file of this repo, since %s is a submodule or a link", name, dir)
			}
		}
		if changes[name] = nil; content == nil {
			continue
		}
		id, err := o.repo.Git.feed(ctx, o.repo.Dir, bytes.NewReader(content),
			"hash-object", "-w", "--stdin", "--path", name)
		if err != nil {
			return "", err
		}
		changes[name] = &object{mode: 0o644, rawID: raw(string(bytes.TrimSpace(id)))}
		if info, err := before.Lstat(name); err == nil && info.Mode().IsRegular() {
			changes[name].mode = info.Mode()
		}
	}
	root, err := withChanges(o.root(parent), changes)
	if err != nil {
		return "", err
	}
	tree, err := o.repo.writeTree(ctx, root)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree, "-p", parent}
	if signs, _ := o.repo.run(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" { // it fails if unset
		args = append(args, "-S")
	}
	commit, err := o.repo.Git.feed(ctx, o.repo.Dir, strings.NewReader(strings.TrimRight(message, "\n")+"\n"), args...)
	return string(bytes.TrimSpace(commit)), err
}

// writeTree stores a folder that withChanges has made, and returns its ID.
func (r *Repo) writeTree(ctx context.Context, folder *object) (string, error) {
	var listing bytes.Buffer
	for _, entry := range folder.uncommitted.entries {
		kind, id := "100644 blob", entry.ID()
		switch {
		case entry.isSubmodule:
			kind = submoduleMode + " commit"
		case entry.IsDir():
			kind = "040000 tree"
		case entry.Type() == fs.ModeSymlink:
			kind = "120000 blob"
		case entry.mode&0o100 != 0:
			kind = "100755 blob"
		}
		if entry.uncommitted != nil {
			var err error
			if id, err = r.writeTree(ctx, &entry); err != nil {
				return "", err
			}
		}
		fmt.Fprintf(&listing, "%s %s\t%s\x00", kind, id, entry.name)
	}
	id, err := r.Git.feed(ctx, r.Dir, &listing, "mktree", "-z", "--missing") // a partial clone lacks some files
	return string(bytes.TrimSpace(id)), err
}

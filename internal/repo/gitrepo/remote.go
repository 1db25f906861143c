package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// LsRemote lists a remote repo's refs. With patterns it lists only those whose names end in one.
func (g Git) LsRemote(ctx context.Context, url string, patterns ...string) (Refs, error) {
	if err := CheckURL(url); err != nil {
		return nil, err
	}
	args := []string{"ls-remote", "--", url}
	for _, pattern := range patterns {
		if err := CheckRevision(pattern); err != nil {
			return nil, err
		}
		args = append(args, pattern, pattern+"^{}")
	}
	out, err := g.run(ctx, "", args...)
	return parseRefs(string(out)), err
}

// Fetch makes dir a bare repo that holds one commit of a remote repo, as Refs.Resolve names it.
// A dir that exists is taken to hold it already. The repo appears whole or not at all, so parallel
// runs may share dir, and a killed one leaves at most a sibling named ".partial-*".
func (g Git) Fetch(ctx context.Context, url, commit, dir string) (*Repo, error) {
	if err := CheckURL(url); err != nil {
		return nil, err
	}
	if !versions.IsAbbreviatedID(commit) {
		return nil, fmt.Errorf("%q is not a commit", commit)
	}
	repo := &Repo{Git: g, Dir: dir}
	if isDir(dir) {
		return repo, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), ".partial-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(partial)
	if err := (&Repo{Git: g, Dir: partial}).initWith(ctx, url, commit); err != nil {
		return nil, err
	}
	if err := recordChecksum(partial); err != nil {
		return nil, err
	}
	if err := os.Rename(partial, dir); err != nil && !isDir(dir) { // else another run was quicker
		return nil, err
	}
	return repo, nil
}

func (r *Repo) initWith(ctx context.Context, url, commit string) error {
	initialise := []string{"init", "--bare", "--quiet", "--template="}
	if len(commit) == 64 {
		initialise = append(initialise, "--object-format=sha256")
	}
	if _, err := r.run(ctx, initialise...); err != nil {
		return err
	}
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"}
	if versions.IsCommitID(commit) {
		_, err := r.run(ctx, append(fetch, "--depth=1", "--", url, commit)...)
		if stderrHas(err, "not our ref") {
			return fmt.Errorf("%q: %w", commit, ErrUnknownRevision)
		}
		if !stderrHas(err, "unadvertised object", "does not support shallow") {
			return err
		}
	}
	// Only the whole history can answer for an abbreviation, or on a server that serves refs alone.
	if _, err := r.run(ctx,
		append(fetch, "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")...); err != nil {
		return err
	}
	_, err := r.Resolve(ctx, commit)
	return err
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

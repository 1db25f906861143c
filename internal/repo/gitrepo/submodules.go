package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// maxSubmodules bounds the fetches that one commit can cause.
const maxSubmodules = 64

// ErrSubmodules is the cause when the commit itself, and no server, keeps them from being fetched.
var ErrSubmodules = errors.New("cannot fetch the submodules")

// Fetcher gives a repo that holds one commit of a remote.
type Fetcher func(url, commit string) (*Repo, error)

// RemoteTree is a remote commit's files, with those of the submodules in or around dir. It fails if one of them
// cannot be had, since an empty folder would read as the removal of all in it.
func RemoteTree(ctx context.Context, fetch Fetcher, url, commit, dir string) (*Tree, error) {
	whole := &Tree{Commit: commit}
	if err := whole.graft(ctx, fetch, url, commit, ".", dir); err != nil {
		_ = whole.Close()
		return nil, err
	}
	if whole.FS = whole.parts[0].FS; len(whole.parts) > 1 {
		whole.FS = treefs.New(whole.files)
	}
	return whole, nil
}

func (t *Tree) graft(ctx context.Context, fetch Fetcher, url, commit, at, dir string) error {
	if len(t.parts) > maxSubmodules {
		return fmt.Errorf("%w: there are more than %d", ErrSubmodules, maxSubmodules)
	}
	repo, err := fetch(url, commit)
	if err != nil {
		return err
	}
	part, err := repo.Tree(ctx, commit)
	if err != nil {
		return err
	}
	t.parts = append(t.parts, part)
	for _, file := range part.files {
		file.Path = path.Join(at, file.Path)
		t.files = append(t.files, file)
	}
	var urls map[string]string
	for _, name := range slices.Sorted(maps.Keys(part.Submodules)) {
		below := path.Join(at, name)
		if !repotree.Overlap(below, dir) {
			continue
		}
		if urls == nil {
			urls = repo.submoduleURLs(ctx, part.Commit)
		}
		if urls[name] == "" {
			return fmt.Errorf("%w: .gitmodules has no URL for %s", ErrSubmodules, below)
		}
		if err := t.graft(ctx, fetch, resolveURL(url, urls[name]), part.Submodules[name], below, dir); err != nil {
			return fmt.Errorf("the submodule %s: %w", below, err)
		}
	}
	return nil
}

// submoduleURLs gives each URL as written, by path. A .gitmodules that git cannot read gives none.
func (r *Repo) submoduleURLs(ctx context.Context, commit string) map[string]string {
	listing, _ := r.Run(ctx, "config", "--no-includes", "--blob", commit+":.gitmodules", "--null", "--list")
	settings, urls := map[string]string{}, map[string]string{}
	for _, record := range Records(listing) {
		key, value, _ := strings.Cut(record, "\n")
		settings[key] = value
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if section, isPath := strings.CutSuffix(key, ".path"); isPath {
			urls[path.Clean(settings[key])] = settings[section+".url"]
		}
	}
	return urls
}

// resolveURL takes a submodule's "../name.git" from the URL of the repo that holds it.
func resolveURL(holder, written string) string {
	if !strings.HasPrefix(written, "./") && !strings.HasPrefix(written, "../") {
		return written
	}
	if scheme, rest, found := strings.Cut(holder, "://"); found {
		host, name, _ := strings.Cut(rest, "/")
		return scheme + "://" + host + path.Join("/", name, written)
	}
	login, name, _ := strings.Cut(holder, ":")
	return login + ":" + path.Join(name, written)
}

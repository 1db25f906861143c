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
	repo, err := fetch(url, commit)
	if err != nil {
		return nil, err
	}
	g := &grafting{fetch: fetch, dir: dir, mounted: map[string]*Objects{}}
	g.tree, err = repo.tree(ctx, commit, func(_ *Tree, dir, _ string) *Objects { return g.mounted[dir] })
	if err != nil {
		return nil, err
	}
	if err := g.search(ctx, ".", holder{repo, url, g.tree.Commit, "."}); err != nil {
		_ = g.tree.Close()
		return nil, err
	}
	return g.tree, nil
}

// grafting fetches each submodule in or around dir, before the tree enters it.
type grafting struct {
	tree    *Tree
	fetch   Fetcher
	dir     string
	mounted map[string]*Objects
}

// holder is the commit that a folder belongs to, and where that lies in the tree.
type holder struct {
	repo            *Repo
	url, commit, at string
}

func (g *grafting) search(ctx context.Context, folder string, in holder) error {
	entries, err := g.tree.ReadDir(folder)
	for _, entry := range entries {
		name, object := path.Join(folder, entry.Name()), entry.(Object)
		switch {
		case err != nil || !entry.IsDir() || !repotree.Overlap(name, g.dir):
		case object.IsSubmodule():
			err = g.graft(ctx, name, object.ID(), in)
		default:
			err = g.search(ctx, name, in)
		}
	}
	return err
}

func (g *grafting) graft(ctx context.Context, at, commit string, in holder) error {
	if len(g.mounted) >= maxSubmodules {
		return fmt.Errorf("%w: there are more than %d", ErrSubmodules, maxSubmodules)
	}
	written := in.repo.submoduleURLs(ctx, in.commit)[repotree.Relative(at, in.at)]
	if written == "" {
		return fmt.Errorf("%w: .gitmodules has no URL for %s", ErrSubmodules, at)
	}
	url := resolveURL(in.url, written)
	repo, err := g.fetch(url, commit)
	if err == nil {
		g.mounted[at] = g.tree.open(ctx, repo)
		err = g.search(ctx, at, holder{repo, url, commit, at})
	}
	if err != nil {
		return fmt.Errorf("the submodule %s: %w", at, err)
	}
	return nil
}

// submoduleURLs gives each URL as written, by path. A .gitmodules that git cannot read gives none.
func (r *Repo) submoduleURLs(ctx context.Context, commit string) map[string]string {
	listing, _ := r.run(ctx, "config", "--no-includes", "--blob", commit+":.gitmodules", "--null", "--list")
	settings, urls := map[string]string{}, map[string]string{}
	for _, record := range records(listing) {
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

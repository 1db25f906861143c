package fetch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Git returns a git repo's files at a targetRevision. A version or a range considers only tags with tagPrefix.
func (s *Store) Git(url, revision, tagPrefix string) (*Tree, error) {
	revision = cmp.Or(revision, "HEAD")
	if versions.Parses(revision) {
		revision, tagPrefix = tagPrefix+revision, ""
	}
	return s.trees.Do(treeKey{"git", url, tagPrefix, revision}, func() (*Tree, error) {
		if dir, ok := lookUp(s.options.RepoMap, url); ok {
			return s.mapped(dir, revision)
		}
		if checkout, ok := lookUp(s.options.Checkouts, url); ok {
			tree, err := s.local(checkout, revision, tagPrefix)
			if !errors.Is(err, gitrepo.ErrUnknownRevision) {
				return tree, err
			}
			if !isNetworkURL(url) || s.options.CacheDir == "" {
				return nil, err
			}
		}
		tree, err := s.remote(url, revision, tagPrefix)
		if err != nil {
			return nil, fmt.Errorf("%s at %s: %w", url, revision, err)
		}
		return tree, nil
	})
}

func lookUp[V any](byURL map[string]V, url string) (V, bool) {
	url = strings.TrimPrefix(url, "oci://")
	for candidate, value := range byURL {
		if repourl.Same(strings.TrimPrefix(candidate, "oci://"), url) {
			return value, true
		}
	}
	var none V
	return none, false
}

func (s *Store) mapped(dir, revision string) (*Tree, error) {
	files, err := s.contents.Do("dir "+dir, func() (*repofs.FS, error) {
		root, err := diskfs.Open(dir)
		if err != nil {
			return nil, fmt.Errorf("--repo-map: %w", err)
		}
		s.closeLater(root)
		return repofs.New(root), nil
	})
	return &Tree{FS: files, Revision: revision}, err
}

func (s *Store) local(checkout *gitrepo.Repo, revision, tagPrefix string) (*Tree, error) {
	refs, err := s.refs.Do("checkout "+checkout.Dir, func() (gitrepo.Refs, error) { return checkout.LocalRefs(s.ctx) })
	if err != nil {
		return nil, err
	}
	commit, err := refs.ResolveAmong(revision, tagPrefix)
	if err != nil {
		return nil, err
	}
	return s.commit(checkout, commit, refs.Moves(revision))
}

func (s *Store) remote(url, revision, tagPrefix string) (*Tree, error) {
	commit, moving, err := s.remoteCommit(url, revision, tagPrefix)
	if err != nil {
		return nil, err
	}
	repo, err := s.cachedCommit(url, commit)
	if err != nil {
		return nil, err
	}
	return s.commit(repo, commit, moving)
}

func checkRemote(url string) error {
	if !isNetworkURL(url) {
		return errors.New("a repo on this machine is read only through --repo-map")
	}
	if repourl.HasCredentials(url) {
		return errors.New("take the credentials out of the URL; git's own are used")
	}
	return nil
}

func (s *Store) remoteCommit(url, revision, tagPrefix string) (commit string, moving bool, err error) {
	var refs gitrepo.Refs
	if err = checkRemote(url); err == nil && !versions.IsCommitID(revision) {
		refs, err = s.remoteRefs(url)
	}
	if err != nil {
		return "", false, err
	}
	if commit, err = refs.ResolveAmong(revision, tagPrefix); err != nil {
		return "", false, gitrepo.ErrUnknownRevision
	}
	return commit, refs.Moves(revision), nil
}

// cachedCommit returns a repo in the cache that holds one commit.
func (s *Store) cachedCommit(url, commit string) (*gitrepo.Repo, error) {
	if s.options.CacheDir == "" {
		return nil, errOffline
	}
	dir := filepath.Join(s.cachePath("git", repourl.Key(url)), commit)
	return s.fetched.Do(dir, func() (*gitrepo.Repo, error) {
		_, absence := os.Stat(dir)
		switch {
		case absence == nil && gitrepo.IsIntact(dir):
			markUsed(dir)
			return &gitrepo.Repo{Git: s.git, Dir: dir}, nil
		case absence == nil && s.options.Offline:
			return nil, damaged(dir)
		case absence == nil:
			if err := os.RemoveAll(dir); err != nil {
				return nil, fmt.Errorf("removing a damaged cache entry: %w", err)
			}
		case s.options.Offline:
			return nil, errOffline
		}
		s.cacheGrew.Store(true)
		return s.git.Fetch(s.ctx, url, commit, dir)
	})
}

func (s *Store) remoteRefs(url string) (gitrepo.Refs, error) {
	key := "refs " + repourl.Key(url)
	return s.refs.Do(key, func() (refs gitrepo.Refs, err error) {
		data, err := s.cached(key, changing, func() ([]byte, error) {
			refs, err := s.lister().List(s.ctx, s.git, url, "")
			if err != nil {
				return nil, err
			}
			return json.Marshal(refs)
		})
		if err == nil {
			err = json.Unmarshal(data, &refs)
		}
		return refs, err
	})
}

func (s *Store) commit(repo *gitrepo.Repo, commit string, moving bool) (*Tree, error) {
	objects, _ := s.objects.Do(repo.Dir, func() (*gitrepo.Objects, error) {
		objects := repo.Objects(s.ctx)
		s.closeLater(objects)
		return objects, nil
	})
	commit, err := objects.Commit(commit)
	if err != nil {
		return nil, err
	}
	return &Tree{FS: objects.Files(commit), Revision: commit, Moving: moving}, nil
}

// isNetworkURL tells a remote from a path or file:// URL, by which a file under review could read
// any repo on this machine.
func isNetworkURL(url string) bool {
	if scheme, _, found := strings.Cut(url, "://"); found {
		return !strings.EqualFold(scheme, "file")
	}
	host, _, found := strings.Cut(url, ":")
	return found && len(host) > 1 && !strings.ContainsAny(host, `/\`)
}

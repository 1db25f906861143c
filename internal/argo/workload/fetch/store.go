// Package fetch gets the files of git repos, charts and OCI artifacts, once a run, through a cache on disk.
package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// maxSize bounds one download, and one archive when unpacked.
const maxSize = 256 << 20

// Options configure a Store.
type Options struct {
	// CacheDir keeps downloads between runs. Without one, no remote git repo can be read.
	CacheDir string
	// CacheBytes bounds the cache. The default is DefaultCacheBytes.
	CacheBytes int64
	// Offline answers from the cache alone, with the branches and versions last seen.
	Offline bool
	// RepoMap gives, by URL, a directory that stands for a repo at every revision.
	RepoMap map[string]string
	// Checkouts gives, by URL, a local clone that is asked for a revision before the remote is.
	Checkouts map[string]*gitrepo.Repo
	// Timeout bounds each download.
	Timeout time.Duration
}

// Tree is the files of one revision of a source.
type Tree struct {
	*repofs.FS
	// Revision is the commit, chart version or digest that was asked for by name.
	Revision string
	// Moving is set for a git revision that is neither a tag nor a commit.
	Moving bool
}

// Fetcher gets what a source names. It is a Store, or a worker's way to one.
type Fetcher interface {
	Git(url, revision, tagPrefix string) (*Tree, error)
	Chart(repoURL, name, version string, passCredentials bool) (*Tree, error)
	Artifact(url, revision string) (*Tree, error)
	File(url string) ([]byte, error)
	RepoNamed(name string) (string, error)
}

// Store is safe for parallel use. Within its life a name always gives the same *Tree.
type Store struct {
	ctx       context.Context // of the run: a download is shared, so no single caller may cancel it
	options   Options
	git       gitrepo.Git
	lister    func() gitrepo.Lister
	transport *http.Transport
	tokens    auth.Cache
	repos     func() ([]helmRepo, error)

	trees    once.Map[treeKey, *Tree]
	contents once.Map[string, *repofs.FS]
	files    once.Map[string, []byte]
	refs     once.Map[string, gitrepo.Refs]
	indexes  once.Map[string, *index]
	objects  once.Map[string, *gitrepo.Objects]
	fetched  once.Map[string, *gitrepo.Repo]

	cacheGrew atomic.Bool

	mu      sync.Mutex
	closers []io.Closer
}

type treeKey struct{ kind, url, name, revision string }

// NewStore makes a store that works until ctx ends.
func NewStore(ctx context.Context, options Options) *Store {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		DisableCompression: true, // some servers label a .tgz as gzip-encoded
	}
	const patience = 10 * time.Second
	git := gitrepo.Git{Timeout: options.Timeout}
	return &Store{
		ctx: ctx, options: options, git: git,
		lister:    sync.OnceValue(func() gitrepo.Lister { return gitrepo.NewLister(ctx, git, patience) }),
		transport: transport, tokens: auth.NewCache(), repos: sync.OnceValues(readHelmRepos),
	}
}

// Close releases the processes and directories that the trees read from, and trims the cache.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, closer := range s.closers {
		_ = closer.Close() // all are read-only
	}
	s.closers = nil
	s.transport.CloseIdleConnections()
	if s.cacheGrew.Swap(false) {
		trimCache(s.options.CacheDir, cmp.Or(s.options.CacheBytes, DefaultCacheBytes))
	}
}

func (s *Store) closeLater(closer io.Closer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closers = append(s.closers, closer)
}

func readLimited(from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("larger than %d MiB", maxSize>>20)
	}
	return data, err
}

package serve

import (
	"cmp"
	"context"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

const (
	// One expansion uses every core. The rest keep a large repo from holding up all others.
	maxExpansions = 4
	// A listing of refs costs far less than a fetch, and every call needs one.
	listingsPerFetch = 4
)

// generator does the work that calls share.
type generator struct {
	timeout   time.Duration
	log       *slog.Logger
	metrics   *metrics
	lister    gitrepo.Lister
	replies   *cache[reply]
	platforms *cache[expand.Platform]
	commits   *commitStore
	rests     rests

	listings, fetches, expansions *pool
	running                       singleflight.Group
	// clock orders the arrival of calls and the start of listings.
	clock atomic.Int64

	// Shared work outlives the caller that began it, and ends with lifetime. It holds working for reading.
	lifetime context.Context
	working  sync.RWMutex
}

// share runs work once for all who ask for a key while it runs.
func share[T any](
	ctx context.Context, g *generator, key string, work func(context.Context) (T, error),
) (result T, err error) {
	select {
	case done := <-g.running.DoChan(key, func() (any, error) {
		g.working.RLock()
		defer g.working.RUnlock()
		ctx, cancel := context.WithTimeout(g.lifetime, g.timeout)
		defer cancel()
		return work(ctx)
	}):
		return done.Val.(T), done.Err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// askRemote runs a git command that reaches the network.
func (g *generator) askRemote(ctx context.Context, r *remote, kind *pool, command string, run func() error) error {
	return kind.run(ctx, r.url, func() error {
		if err := g.rests.check(r.host); err != nil {
			return err
		}
		started := time.Now()
		err := run()
		g.metrics.ranGit(command, err, time.Since(started))
		if busy := g.rests.note(r.host, err); busy != nil {
			return busy
		}
		return r.failed(err)
	})
}

type listing struct {
	refs    gitrepo.Refs
	started int64
}

// resolve asks the server on every call. Callers share a listing only if it began after they came:
// an earlier one may lack the very push that they were woken for.
// Without a revision it takes the repo's usual branch, and returns that too.
func (g *generator) resolve(ctx context.Context, r *remote, revision string) (commit, named string, _ error) {
	var latest listing
	for arrived := g.clock.Add(1); latest.started < arrived && !versions.IsCommitID(revision); {
		var err error
		latest, err = share(ctx, g, "refs "+r.url, func(ctx context.Context) (l listing, _ error) {
			err := g.askRemote(ctx, r, g.listings, "ls-remote", func() (err error) {
				l.started = g.clock.Add(1)
				l.refs, err = g.lister.List(ctx, r.git, r.url, r.authorization)
				return err
			})
			return l, err
		})
		if err != nil {
			return "", revision, err
		}
	}
	revision = cmp.Or(revision, latest.refs.UsualBranch(), versions.UsualBranch)
	commit, err := latest.refs.Resolve(revision)
	return commit, revision, err
}

// read calls use with a commit's files, in a slot for expansions. Submodules in or around dir are fetched too,
// if admit takes their repos.
func (g *generator) read(
	ctx context.Context, at version, dir string, admit admission, use func(fs.FS) error,
) (err error) {
	var held []func(error)
	defer func() {
		for _, done := range held {
			done(err)
		}
	}()
	open := func(r *remote, commit string) (*gitrepo.Repo, error) {
		repo, done, err := g.commits.open(ctx, version{r, commit}.key(), g.fetching(r, commit))
		if err == nil {
			held = append(held, done)
		}
		return repo, err
	}
	top, err := open(at.remote, at.commit)
	if err != nil {
		return err
	}
	fetch := func(url, commit string) (*gitrepo.Repo, error) {
		if url == at.url && commit == at.commit {
			return top, nil
		}
		r, err := admit(url)
		if err != nil {
			return nil, err
		}
		return open(r, commit)
	}
	return g.expansions.run(ctx, at.url, func() error {
		tree, err := gitrepo.RemoteTree(ctx, fetch, at.url, at.commit, dir)
		if err != nil {
			return err
		}
		defer tree.Close()
		return use(tree)
	})
}

// version is one commit of a remote.
type version struct {
	*remote
	commit string
}

func (v version) key() string { return v.commit + " " + v.url }

// admission decides whether a repo may be read, and how.
type admission func(url string) (*remote, error)

func (g *generator) fetching(r *remote, commit string) fetchFunc {
	return func(ctx context.Context, dir string) (repo *gitrepo.Repo, _ error) {
		err := g.askRemote(ctx, r, g.fetches, "fetch", func() (err error) {
			repo, err = r.git.Fetch(ctx, r.url, commit, dir)
			return err
		})
		return repo, err
	}
}

package serve

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

const (
	maxOutputBytes = 32 << 20
	// One expansion uses every core. The rest keep a large repo from holding up all others.
	maxExpansions = 4
	// A listing of refs costs far less than a fetch, and every call needs one.
	listingsPerFetch = 4
)

// generator does the work that calls share.
type generator struct {
	timeout time.Duration
	log     *slog.Logger
	metrics *metrics
	lister  gitrepo.Lister
	replies *replyCache
	commits *commitStore

	listings, fetches, expansions *pool
	listing, expanding            singleflight.Group
	// clock orders the arrival of calls and the start of listings.
	clock atomic.Int64

	// Shared work outlives the caller that began it, and ends with lifetime. It holds working for reading.
	lifetime context.Context
	working  sync.RWMutex
}

// share runs work once for all who ask for a key while it runs.
func share[T any](ctx context.Context, g *generator, group *singleflight.Group, key string, work func(context.Context) (T, error)) (result T, err error) {
	select {
	case done := <-group.DoChan(key, func() (any, error) {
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
		started := time.Now()
		err := run()
		g.metrics.ranGit(command, err, time.Since(started))
		return r.failed(err)
	})
}

type listing struct {
	refs    gitrepo.Refs
	started int64
}

// resolve asks the server on every call. Callers share a listing only if it began after they came:
// an earlier one may lack the very push that they were woken for.
func (g *generator) resolve(ctx context.Context, r *remote, revision string) (string, error) {
	var latest listing
	for arrived := g.clock.Add(1); latest.started < arrived && !versions.IsCommitID(revision); {
		var err error
		latest, err = share(ctx, g, &g.listing, r.url, func(ctx context.Context) (l listing, _ error) {
			err := g.askRemote(ctx, r, g.listings, "ls-remote", func() (err error) {
				l.started = g.clock.Add(1)
				l.refs, err = g.lister.List(ctx, r.git, r.url, r.authorization)
				return err
			})
			return l, err
		})
		if err != nil {
			return "", err
		}
	}
	return latest.refs.Resolve(revision)
}

// read calls use with a commit's files, in a slot for expansions. Submodules in or around dir are fetched too,
// if admit takes their repos.
func (g *generator) read(ctx context.Context, at version, dir string, admit admission, use func(fs.FS) error) (err error) {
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

// reply answers for a commit, from the cache if it can.
func (c *call) reply(ctx context.Context, at version) (_ *reply, cached bool, _ error) {
	key, opts := at.commit+c.request.key, c.request.opts
	if known := c.replies.get(key); known != nil {
		return known, true, nil
	}
	made, err := share(ctx, c.generator, &c.expanding, key, func(ctx context.Context) (made *reply, _ error) {
		if made = c.replies.get(key); made != nil { // another call finished it just now
			return made, nil
		}
		dir, _ := repotree.Locate(".", opts.Dir)
		err := c.read(ctx, at, dir, c.admit, func(files fs.FS) (err error) {
			made, err = c.expand(ctx, files, at.commit, opts)
			return err
		})
		if _, lasting := errors.AsType[tooLarge](err); lasting { // each new try would empty the store again
			made, err = &reply{refusal: asRefusal(err)}, nil
		}
		if err == nil {
			c.replies.put(key, made)
		}
		return made, err
	})
	return made, false, err
}

// expand returns an error for all that another try might cure, so that it is not cached.
func (g *generator) expand(ctx context.Context, files fs.FS, commit string, opts expand.Options) (*reply, error) {
	result, err := expand.RunContext(ctx, files, opts, expand.Scope{Details: true, MaxOutputBytes: maxOutputBytes})
	if err != nil {
		return nil, err
	}
	if result.AddFindings(CheckPassage(result.Objects)); result.Failed() {
		failed := refuseFindings(http.StatusUnprocessableEntity, result.Findings)
		if mayPass(result.Findings) {
			return nil, failed
		}
		return &reply{refusal: failed}, nil
	}
	if len(result.Findings) > 0 {
		g.log.Warn("findings", "repo", opts.RepoURL, "commit", commit, "text", result.Findings.TextWithin(maxLoggedBytes))
	}
	return &reply{body: encodeElements(result.Objects), elements: len(result.Objects)}, nil
}

// mayPass reports whether the findings may be about our copy of a commit, and not the commit.
func mayPass(findings diag.List) bool {
	return slices.ContainsFunc(findings, func(f *diag.Finding) bool { return f.Code == diag.Unreadable })
}

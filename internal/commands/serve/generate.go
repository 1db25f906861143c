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
	lister  lister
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
				l.refs, err = g.lister.list(ctx, r)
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

// reply answers for a commit, from the cache if it can.
func (g *generator) reply(ctx context.Context, r *remote, commit string, req *request) (_ *reply, cached bool, _ error) {
	key := commit + req.key
	if known := g.replies.get(key); known != nil {
		return known, true, nil
	}
	made, err := share(ctx, g, &g.expanding, key, func(ctx context.Context) (made *reply, _ error) {
		if made = g.replies.get(key); made != nil { // another call finished it just now
			return made, nil
		}
		fetch := func(ctx context.Context, dir string) (repo *gitrepo.Repo, _ error) {
			err := g.askRemote(ctx, r, g.fetches, "fetch", func() (err error) {
				repo, err = r.git.Fetch(ctx, r.url, commit, dir)
				return err
			})
			return repo, err
		}
		err := g.commits.use(ctx, commit+" "+r.url, fetch, func(repo *gitrepo.Repo) error {
			return g.expansions.run(ctx, r.url, func() (err error) {
				made, err = g.expandCommit(ctx, repo, commit, req)
				return err
			})
		})
		if lasting, is := errors.AsType[tooLarge](err); is { // each new try would empty the store again
			made, err = &reply{refusal: lasting.refusal}, nil
		}
		if err == nil {
			g.replies.put(key, made)
		}
		return made, err
	})
	return made, false, err
}

// expandCommit returns an error for all that another try might cure, so that it is not cached.
func (g *generator) expandCommit(ctx context.Context, repo *gitrepo.Repo, commit string, req *request) (*reply, error) {
	tree, err := repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	result := expandFor(tree, req.opts)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if result.Failed() {
		failed := refuseFindings(http.StatusUnprocessableEntity, result.Findings)
		if slices.ContainsFunc(result.Findings, func(f *diag.Finding) bool { return f.Code == diag.Unreadable }) {
			return nil, failed
		}
		return &reply{refusal: failed}, nil
	}
	if len(result.Findings) > 0 {
		g.log.Warn("findings", "repo", req.opts.RepoURL, "commit", commit, "text", result.Findings.TextWithin(maxLoggedBytes))
	}
	return &reply{body: encodeElements(result.Objects), elements: len(result.Objects)}, nil
}

func expandFor(fsys fs.FS, opts expand.Options) *expand.Result {
	result := expand.Run(fsys, opts, expand.Scope{Details: true, MaxOutputBytes: maxOutputBytes})
	result.AddFindings(CheckPassage(result.Objects))
	return result
}

package serve

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

const maxOutputBytes = 32 << 20

// reply is what the commits and one set of parameters give: elements, or a refusal for what the files hold.
type reply struct {
	body     []byte
	elements int
	refusal  *refusal
}

// size estimates the memory that a reply holds in the cache.
func (r *reply) size(key string) int64 {
	const bookkeeping = 256
	return int64(bookkeeping + len(key) + len(r.body) + r.refusal.size())
}

// reply answers for a commit, from the cache if it can.
func (c *call) reply(ctx context.Context, at version) (_ *reply, cached bool, _ error) {
	key, opts := at.commit+" "+c.fleetCommit+c.request.key, c.request.opts
	if known := c.replies.get(key); known != nil {
		return known, true, nil
	}
	made, err := share(ctx, c.generator, key, func(ctx context.Context) (made *reply, _ error) {
		if made = c.replies.get(key); made != nil { // another call finished it just now
			return made, nil
		}
		dir, _ := repotree.Locate(".", opts.Dir)
		admitSubmodule := func(url string) (*remote, error) {
			if !expand.MayRead(opts, url) {
				return nil, refuse(http.StatusForbidden, "the policy's list of repos does not allow %s", url)
			}
			return c.admit(url)
		}
		err := c.read(ctx, at, dir, admitSubmodule, func(files fs.FS) (err error) {
			made, err = c.expand(ctx, files, at.commit, opts)
			return err
		})
		if _, lasting := errors.AsType[tooLarge](err); lasting { // each new try would empty the store again
			made, err = &reply{refusal: asRefusal(err)}, nil
		}
		if err == nil {
			c.replies.put(key, made, made.size(key))
		}
		return made, err
	})
	return made, false, err
}

// expand returns an error for all that another try might cure, so that it is not cached.
func (g *generator) expand(ctx context.Context, files fs.FS, commit string, opts expand.Options) (*reply, error) {
	scope := expand.Scope{OnlyEnabled: true, Details: true, ForApplicationSet: true, MaxOutputBytes: maxOutputBytes}
	result, err := expand.RunContext(ctx, files, opts, scope)
	if err != nil {
		return nil, err
	}
	if result.Failed() {
		failed := refuseFindings(http.StatusUnprocessableEntity, result.Findings)
		if mayPass(result.Findings) {
			return nil, failed
		}
		return &reply{refusal: failed}, nil
	}
	if len(result.Findings) > 0 {
		g.log.Warn("findings", "repo", opts.RepoURL, "commit", commit, "text",
			result.Findings.TextWithin(maxLoggedBytes))
	}
	return &reply{body: encodeElements(result), elements: len(result.Objects)}, nil
}

// mayPass reports whether the findings may be about our copy of a commit, and not the commit.
func mayPass(findings diag.List) bool {
	return slices.ContainsFunc(findings, func(f *diag.Finding) bool { return f.Code == diag.Unreadable })
}

package serve

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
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
	key, opts := at.commit+" "+c.request.opts.Revision+" "+c.fleetCommit+c.request.key, c.request.opts
	if known := c.replies.get(key); known != nil {
		return known, true, nil
	}
	made, err := share(ctx, c.generator, key, func(ctx context.Context) (made *reply, _ error) {
		if made = c.replies.get(key); made != nil { // another call finished it just now
			return made, nil
		}
		history := c.history(ctx, at.remote, opts)
		err := history.Read(at.commit, func(files fs.FS) (err error) {
			made, err = c.expand(ctx, files, at.commit, opts)
			return err
		})
		if err == nil && made.refusal != nil && expand.AwaitsFreeze(opts) {
			made, err = c.lastSound(ctx, history, at.commit, made)
		}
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

// history reads the commits of the repo that is asked for, with the submodules that its policy allows.
func (c *call) history(ctx context.Context, r *remote, opts expand.Options) expand.History {
	dir, _ := repotree.Locate(".", opts.Dir)
	admitSubmodule := func(url string) (*remote, error) {
		if !expand.MayRead(opts, url) {
			return nil, refuse(http.StatusForbidden, "the policy's list of repos does not allow %s", url)
		}
		return c.admit(url)
	}
	return expand.History{
		Read: func(commit string, use func(fs.FS) error) error {
			return c.read(ctx, version{r, commit}, dir, admitSubmodule, use)
		},
		Parents: func(commit string) ([]string, error) {
			repo, done, err := c.commits.open(ctx, version{r, commit}.key(), c.fetching(r, commit))
			if err != nil {
				return nil, err
			}
			parents, err := repo.Parents(ctx, commit)
			done(err)
			return parents, err
		},
	}
}

// lastSound answers for a repo whose head is refused, so that a freeze reaches its Applications all the same.
func (c *call) lastSound(ctx context.Context, history expand.History, head string, refused *reply) (*reply, error) {
	result, commit, err := expand.LastSound(ctx, history, head, c.request.opts, elementsScope)
	if _, lasting := errors.AsType[*expand.NoSoundCommit](err); lasting {
		told := *refused.refusal
		told.Message += "\na freeze cannot reach this repo: " + err.Error()
		return &reply{refusal: &told}, nil
	} else if err != nil {
		return nil, err
	}
	c.log.Warn("serving an earlier commit during a freeze", "repo", c.request.opts.RepoURL, "commit", commit,
		"error", text.CutBytes(refused.refusal.Message, maxLoggedBytes))
	return &reply{body: encodeElements(result), elements: len(result.Objects)}, nil
}

var elementsScope = expand.Scope{OnlyEnabled: true, Details: true, ForApplicationSet: true,
	MaxOutputBytes: maxOutputBytes}

// expand returns an error for all that another try might cure, so that it is not cached.
func (g *generator) expand(ctx context.Context, files fs.FS, commit string, opts expand.Options) (*reply, error) {
	result, err := expand.RunContext(ctx, files, opts, elementsScope)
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

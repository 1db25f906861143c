package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// Errors that callers tell apart with errors.Is.
var (
	ErrNotCheckout     = errors.New("not in a git checkout")
	ErrNoOrigin        = errors.New("the checkout has no remote named origin")
	ErrUnknownRevision = errors.New("no such revision")
)

// Repo is a checkout or a bare repo on this machine.
type Repo struct {
	Git Git
	Dir string // a checkout's top level, or the bare repo
}

// Open finds the checkout that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) { return Git{}.Open(ctx, dir) }

// Open finds the checkout that holds dir.
func (g Git) Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := g.run(ctx, dir, "rev-parse", "--show-toplevel")
	if stderrHas(err, "not a git repository") {
		return nil, fmt.Errorf("%s: %w", dir, ErrNotCheckout)
	}
	if err != nil {
		return nil, err
	}
	return &Repo{Git: g, Dir: filepath.FromSlash(strings.TrimSuffix(string(out), "\n"))}, nil
}

// Origin returns the URL of the origin remote of the checkout that holds dir, without credentials.
// It is the URL as configured, before any "insteadOf" rewrites it for this machine.
func Origin(ctx context.Context, dir string) (string, error) {
	out, err := Git{}.run(ctx, dir, "config", "--get-all", "remote.origin.url")
	if foundNone(err) {
		return "", ErrNoOrigin
	}
	if err != nil {
		return "", err
	}
	first, _, _ := strings.Cut(string(out), "\n") // git fetches from the first of several
	return repourl.WithoutCredentials(strings.TrimSpace(first)), nil
}

// run runs git in the repo and returns its output without the last newline. See Git.run.
func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.Git.run(ctx, r.Dir, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Resolve returns the commit that a revision names here, or ErrUnknownRevision.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	if err := CheckRevision(revision); err != nil {
		return "", err
	}
	commit, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if foundNone(err) || err == nil && !versions.IsCommitID(commit) {
		return "", fmt.Errorf("%q: %w", revision, ErrUnknownRevision)
	}
	return commit, err
}

// Refs lists the repo's own branches, remote-tracking branches and tags.
func (r *Repo) Refs(ctx context.Context) (Refs, error) {
	out, err := r.run(ctx, "show-ref", "--dereference")
	if err != nil && !foundNone(err) {
		return nil, err
	}
	return parseRefs(out), nil
}

// IsShallow reports whether the repo lacks part of its history.
func (r *Repo) IsShallow(ctx context.Context) (bool, error) {
	out, err := r.run(ctx, "rev-parse", "--is-shallow-repository")
	return out == "true", err
}

// foundNone reports the exit status by which git says that there is no such thing.
func foundNone(err error) bool {
	var failed *Error
	return errors.As(err, &failed) && failed.ExitCode == 1
}

func stderrHas(err error, phrases ...string) bool {
	failed, ran := errors.AsType[*Error](err)
	return ran && slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(failed.Stderr, phrase)
	})
}

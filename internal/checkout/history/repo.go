// Package history reads from git what an app's revisions stand for, and which releases each cluster has had.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Repo is the config repo's git history, as one root reads it. A nil Repo is a folder outside git.
type Repo struct {
	ctx     context.Context // of the command, which the git processes must not outlive
	git     *gitrepo.Repo
	options expand.Options
	objects *gitrepo.Objects
	refs    func() (gitrepo.Refs, error)
	head    func() (string, error)
	commits once.Map[string, string]
	// others reads other git repos.
	others func() (*fetch.Store, error)
}

// Open gives nil outside git. It starts no process yet, and those that it starts later end with ctx.
func Open(ctx context.Context, c *checkout.Checkout) *Repo {
	if c.Git == nil {
		return nil
	}
	return &Repo{
		ctx: ctx, git: c.Git, options: c.Options, objects: c.Git.Objects(ctx),
		refs:   sync.OnceValues(func() (gitrepo.Refs, error) { return c.Git.Refs(ctx) }),
		head:   sync.OnceValues(func() (string, error) { return c.Git.Resolve(ctx, "HEAD") }),
		others: sync.OnceValues(func() (*fetch.Store, error) { return c.StoreOfCommits(ctx) }),
	}
}

// Err says that git could not give a file, so that what was concluded since Open is not to be trusted.
func (r *Repo) Err() error {
	if r == nil {
		return nil
	}
	return cmp.Or(r.ctx.Err(), r.objects.Err())
}

// Committed is the last commit's files. It is nil outside git, and before the first commit.
func (r *Repo) Committed() (*repofs.FS, error) {
	if r == nil {
		return nil, nil
	}
	head, err := r.head()
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.objects.Files(head), nil
}

// Revision is what a chart or values revision stands for now.
type Revision struct {
	Name string
	// Moves marks a branch, and a name that cannot be looked up and may be one.
	Moves bool
	// Commit and Files are empty for a chart's version, and for a name that was not looked up.
	Commit string
	Files  *repofs.FS
	// Unknown says why a name that may be a branch has no commit.
	Unknown error
}

// Resolve looks a revision up in the repo from which the Application reads that side.
func (r *Repo) Resolve(p *expand.Placement, side Side, name string) Revision {
	url := side.repoURL(p)
	if url == "" || name == "" {
		return Revision{Name: name}
	}
	var found Revision
	err := gitrepo.ErrNotCheckout
	switch {
	case r == nil:
	case r.isConfigRepo(url):
		found, err = r.lookUp(name)
	case !looksPinned(name) || versions.IsCommitID(name): // a version is not worth the network
		found, err = r.lookUpElsewhere(url, name)
	}
	if err != nil {
		return Revision{Name: name, Moves: !looksPinned(name), Unknown: err}
	}
	return found
}

// looksPinned goes by the name alone, for a revision that cannot be looked up.
func looksPinned(name string) bool {
	return versions.Parses(name) || versions.IsAbbreviatedID(name) || strings.HasPrefix(name, "refs/tags/")
}

// IsBranch reports whether the config repo has a branch of this name.
func (r *Repo) IsBranch(name string) bool {
	if r == nil {
		return false
	}
	refs, _ := r.refs() // a repo that cannot be read has no branch
	return name == r.options.Revision || refs.HasBranch(strings.TrimPrefix(name, "refs/heads/"))
}

func (r *Repo) isConfigRepo(url string) bool { return repourl.Same(url, r.options.RepoURL) }

// lookUp prefers origin's branch to the checkout's own, since a commit that was not pushed never ran.
func (r *Repo) lookUp(name string) (Revision, error) {
	if head, _ := r.head(); name == head { // which saves asking git
		return Revision{Name: name, Commit: name, Files: r.objects.Files(name)}, nil
	}
	refs, err := r.refs()
	if err != nil {
		return Revision{}, err
	}
	branch := strings.TrimPrefix(name, "refs/heads/")
	if branch == "HEAD" && refs["refs/remotes/origin/HEAD"] == "" {
		branch = r.options.Revision
	}
	for _, ref := range []string{"refs/remotes/origin/", "refs/heads/"} {
		if commit := refs[ref+branch]; commit != "" {
			return Revision{Name: name, Moves: true, Commit: commit, Files: r.objects.Files(commit)}, nil
		}
	}
	commit, err := refs.Resolve(name)
	if err == nil {
		commit, err = r.commits.Do(commit, func() (string, error) { return r.git.Resolve(r.ctx, commit) })
	}
	if err != nil {
		return Revision{},
			fmt.Errorf("this checkout lacks it; run `git fetch origin %s:refs/remotes/origin/%[1]s`", branch)
	}
	return Revision{Name: name, Moves: versions.IsRange(name), Commit: commit, Files: r.objects.Files(commit)}, nil
}

func (r *Repo) lookUpElsewhere(url, name string) (Revision, error) {
	store, err := r.others()
	if err != nil {
		return Revision{}, err
	}
	tree, err := store.Git(url, name, "")
	if err != nil {
		return Revision{}, err
	}
	if !versions.IsCommitID(tree.Revision) {
		return Revision{}, fmt.Errorf("--repo-map gives %s a folder that is no git clone", url)
	}
	return Revision{Name: name, Moves: tree.Moving, Commit: tree.Revision, Files: tree.FS}, nil
}

// followsRoot reports whether the Application reads a side from the branch that the checkout stands for.
func (r *Repo) followsRoot(p *expand.Placement, side Side) bool {
	name := strings.TrimPrefix(side.Of(p.Release()), "refs/heads/")
	isRoots := name == r.options.Revision || name == "HEAD" && r.options.Revision == expand.DefaultRevision
	return isRoots && r.isConfigRepo(side.repoURL(p))
}

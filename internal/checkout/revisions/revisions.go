// Package revisions says what a revision of the config repo stands for: its commit and files, whether it can move,
// whether it is the one that the root follows, and where it lies in history.
//
// The rule for names alone, which needs no git, is versions.Same.
package revisions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Options describe a checkout and its root.
type Options struct {
	// Git is nil outside git, and Disk is the checkout's files.
	Git  *gitrepo.Repo
	Disk fs.FS
	// URL and Revision are those that the root follows.
	URL, Revision string
	// Others, if set, gives the store that reads other repos.
	Others func() (*fetch.Store, error)
}

// Catalog answers as of the first time that it read the refs, so a fetch or a push calls for a new one.
// It starts no process for each question, and is safe for parallel use.
type Catalog struct {
	ctx     context.Context // the git processes end with it
	options Options
	objects *gitrepo.Objects

	pushed, local func() (gitrepo.Refs, error)
	defaultBranch func() string
	ancestry      func() (*ancestry, error)
	order         once.Map[[2]string, bool]
	log           log
	merged        once.Map[string, []gitrepo.Commit]
}

// Open starts no process yet.
func Open(ctx context.Context, options Options) *Catalog {
	r, git := &Catalog{ctx: ctx, options: options}, options.Git
	r.ancestry = sync.OnceValues(r.readAncestry)
	if git == nil {
		r.pushed = func() (gitrepo.Refs, error) { return nil, gitrepo.ErrNotCheckout }
		r.local, r.defaultBranch = r.pushed, func() string { return "" }
		return r
	}
	r.objects = git.Objects(ctx)
	r.pushed = sync.OnceValues(func() (gitrepo.Refs, error) { return git.PushedRefs(ctx) })
	r.local = sync.OnceValues(func() (gitrepo.Refs, error) { return git.LocalRefs(ctx) })
	r.defaultBranch = sync.OnceValue(func() string { return git.DefaultBranch(ctx) })
	return r
}

// Err says that git could not give a file, so that what was concluded from any commit's files is not to be trusted.
func (r *Catalog) Err() error {
	if r.objects == nil {
		return r.ctx.Err()
	}
	return cmp.Or(r.ctx.Err(), r.objects.Err())
}

// DefaultBranch is what HEAD means in a source, or "" if the checkout does not tell.
func (r *Catalog) DefaultBranch() string { return r.defaultBranch() }

// Branch is the short name of what a targetRevision stands for.
func (r *Catalog) Branch(name string) string {
	if name == "" || name == "HEAD" {
		return versions.Branch(name, r.defaultBranch())
	}
	return versions.Branch(name, "") // which spares asking git
}

// RootBranch is the short name of the branch that the root follows.
func (r *Catalog) RootBranch() string { return r.Branch(r.options.Revision) }

// IsRoots reports whether a revision of the config repo is the one that the root follows, in any spelling.
func (r *Catalog) IsRoots(name string) bool {
	return name == r.options.Revision || !versions.IsCommitID(name) && r.Branch(name) == r.RootBranch()
}

// IsConfigRepo reports whether a source reads the config repo.
func (r *Catalog) IsConfigRepo(source *argo.Source) bool {
	return source.IsGit() && repourl.Same(source.RepoURL().Str(), r.options.URL)
}

// Follows reports whether a source reads the config repo at the root's revision.
func (r *Catalog) Follows(source *argo.Source) bool {
	return r.IsConfigRepo(source) && r.IsRoots(source.TargetRevision().Str())
}

// IsBranch reports whether the config repo is known to have a branch of this name.
func (r *Catalog) IsBranch(name string) bool {
	refs, _ := r.pushed() // a repo that cannot be read has no branch
	return refs.HasBranch(r.Branch(name))
}

// Moves reports whether a revision of the config repo can name another commit later.
// One that the checkout lacks is judged by its spelling.
func (r *Catalog) Moves(name string) bool {
	refs, _ := r.pushed()
	return r.IsBranch(name) || refs.Moves(name) && !versions.LooksFixed(name)
}

// Revision is what a name stands for.
type Revision struct {
	Commit string
	// Moves is set unless the name is a tag or a commit.
	Moves bool
	// Files are read when they are asked for. One commit always gives the same FS.
	Files *repofs.FS
}

// Pushed resolves a revision of the config repo as Argo CD would: a branch is origin's as last fetched, else the
// checkout's. One that the checkout lacks is gitrepo.ErrUnknownRevision, in an error that says what to fetch.
func (r *Catalog) Pushed(name string) (Revision, error) { return r.resolve(r.pushed, name, "") }

// Local is Pushed as it would be once the checkout's branches were pushed.
func (r *Catalog) Local(name string) (Revision, error) { return r.resolve(r.local, name, "") }

// Root is the root's branch as pushed. A checkout that has never had a remote branch stands for it with HEAD.
func (r *Catalog) Root() (Revision, error) {
	root, err := r.Pushed(r.options.Revision)
	if !errors.Is(err, gitrepo.ErrUnknownRevision) {
		return root, err
	}
	refs, _ := r.pushed()
	for ref := range refs {
		if strings.HasPrefix(ref, "refs/remotes/") {
			return root, err
		}
	}
	root, err = r.Head()
	root.Moves = true
	return root, err
}

// Head is the checkout's last commit. Before the first one it is gitrepo.ErrUnknownRevision.
func (r *Catalog) Head() (Revision, error) { return r.Commit("HEAD") }

// Commit resolves what a person types for git, such as "HEAD~2", or a commit's ID.
func (r *Catalog) Commit(revision string) (Revision, error) {
	if r.objects == nil {
		return Revision{}, gitrepo.ErrNotCheckout
	}
	commit, err := r.objects.Commit(revision)
	if err != nil {
		return Revision{}, err
	}
	return Revision{Commit: commit, Files: r.objects.Files(commit)}, nil
}

// Fetched is Commit for a whole ID, which it fetches from origin if the checkout lacks it. That moves no ref.
func (r *Catalog) Fetched(commit string) (Revision, error) {
	found, err := r.Commit(commit)
	if !errors.Is(err, gitrepo.ErrUnknownRevision) {
		return found, err
	}
	if err := r.options.Git.FetchCommit(r.ctx, commit); err != nil {
		return Revision{}, err
	}
	return Revision{Commit: commit, Files: r.Files(commit)}, nil
}

// Files are those of a commit that is known to be here, such as one from Log.
func (r *Catalog) Files(commit string) *repofs.FS { return r.objects.Files(commit) }

// WorkingTree is the checkout as it would be committed now. Each call runs "git status", so keep the result.
func (r *Catalog) WorkingTree() (*repofs.FS, error) {
	if r.objects == nil {
		return repofs.New(r.options.Disk), nil
	}
	return r.objects.WorkingTree(r.ctx, r.options.Disk)
}

func (r *Catalog) resolve(listRefs func() (gitrepo.Refs, error), name, tagPrefix string) (Revision, error) {
	commit, moves := name, false
	if !versions.IsCommitID(name) {
		refs, err := listRefs()
		if err != nil {
			return Revision{}, err
		}
		if r.IsBranch(name) { // HEAD too, which many clones do not record
			name = r.Branch(name)
		}
		if commit, err = refs.ResolveAmong(name, tagPrefix); err != nil {
			return Revision{}, r.lacking(name)
		}
		moves = r.Moves(name)
	}
	found, err := r.Commit(commit)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return Revision{}, r.lacking(name)
	}
	found.Moves = moves
	return found, err
}

func (r *Catalog) lacking(name string) error {
	fetch := fmt.Sprintf("git fetch origin %s:refs/remotes/origin/%[1]s", r.Branch(name))
	if versions.IsAbbreviatedID(name) {
		fetch = "git fetch origin " + name
	} else if versions.LooksFixed(name) || versions.IsRange(name) {
		fetch = "git fetch --tags"
	}
	return unknown(fmt.Sprintf("this checkout lacks %s; run `%s`", versions.Short(name), fetch))
}

type unknown string

func (u unknown) Error() string { return string(u) }
func (u unknown) Unwrap() error { return gitrepo.ErrUnknownRevision }

// OfSource resolves the targetRevision of a git source: as pushed in the config repo, and by asking any other repo.
func (r *Catalog) OfSource(source *argo.Source) (Revision, error) {
	url, name, tagPrefix := source.RepoURL().Str(), source.TargetRevision().Str(), source.TagPrefix().Str()
	if r.IsConfigRepo(source) {
		return r.resolve(r.pushed, name, tagPrefix)
	}
	return r.Elsewhere(url, name, tagPrefix)
}

// Elsewhere resolves a revision of another git repo, which takes the network or the cache.
func (r *Catalog) Elsewhere(url, name, tagPrefix string) (Revision, error) {
	if r.options.Others == nil {
		return Revision{}, fmt.Errorf("%s is not the config repo", repourl.Redact(url))
	}
	store, err := r.options.Others()
	if err != nil {
		return Revision{}, err
	}
	tree, err := store.Git(url, name, tagPrefix)
	if err != nil {
		return Revision{}, err
	}
	if !versions.IsCommitID(tree.Revision) {
		return Revision{}, fmt.Errorf("--repo-map gives %s a folder that is no git clone", repourl.Redact(url))
	}
	return Revision{Commit: tree.Revision, Moves: tree.Moving, Files: tree.FS}, nil
}

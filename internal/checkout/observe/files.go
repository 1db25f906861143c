package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// files tells, for one look, whether a commit that Argo CD has read holds the wanted files.
// Those are the working tree's for the revision that it stands for, and else those that the revision names.
type files struct {
	ctx     context.Context
	close   context.CancelFunc
	git     *gitrepo.Repo
	options fetch.Options
	store   *fetch.Store
	config  *clone
	mapped  once.Map[string, *clone]
	reader  inputs.Reader
	pairs   once.Map[pairKey, pair]
	// overtaken says that Argo CD has read a commit that comes after HEAD.
	overtaken atomic.Bool
}

// clone is the checkout, or one that --repo-map names.
type clone struct {
	*revisions.Catalog
	workingTree func() (*repofs.FS, error)
}

func newClone(repo *revisions.Catalog) *clone { return &clone{repo, sync.OnceValues(repo.WorkingTree)} }

// pair is a repo as it is wanted, and as Argo CD has read it.
type pair struct{ wanted, read *repofs.FS }

type pairKey struct{ url, revision, tagPrefix, commit string }

func newFiles(
	ctx context.Context, repo *checkout.Checkout, fetching checkout.Fetching, result *expand.Result,
) (*files, error) {
	options, err := repo.FetchOptions(fetching)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	f := &files{ctx: ctx, git: repo.Git, options: options, store: fetch.NewStore(ctx, options),
		config: newClone(repo.OpenRevisions(ctx))}
	f.reader.Output = result.Fleet.Rendered
	f.close = func() {
		f.store.Close()
		cancel()
	}
	return f, nil
}

func (f *files) wanted(object expand.Object) live.Wanted {
	app := object.Parsed()
	differs := func(source *argo.Source, commit string) (string, error) {
		file, err := f.firstChange(app, source, commit)
		if err != nil {
			return "", fmt.Errorf("the commit %.7s, which Argo CD is at, cannot be compared: %s",
				commit, diag.OneLine(err))
		}
		return file, nil
	}
	return live.Wanted{Application: app, Read: f.read, Differs: differs}
}

// read gives a file as a source is to read it, or nil. Another repo is not fetched for this alone.
func (f *files) read(source *argo.Source, file string) []byte {
	var tree *repofs.FS
	switch revision := source.TargetRevision().Str(); {
	case f.config.Follows(source):
		tree, _ = f.config.workingTree() // a comparison reports each of these errors
	case f.config.IsConfigRepo(source):
		pushed, _ := f.config.Pushed(revision)
		tree = pushed.Files
	case !versions.IsExact(revision) && !versions.IsAbbreviatedID(revision):
		if other, err := f.store.Git(source.RepoURL().Str(), revision, source.TagPrefix().Str()); err == nil {
			tree = other.FS
		}
	}
	if tree == nil {
		return nil
	}
	text, _ := tree.ReadFile(file)
	return text
}

// firstChange names a file that the Application reads through a source and that is not as wanted at a commit, or is "".
func (f *files) firstChange(app *argo.Application, source *argo.Source, commit string) (string, error) {
	key := pairKey{source.RepoURL().Str(), source.TargetRevision().Str(), source.TagPrefix().Str(), commit}
	trees, err := f.pairs.Do(key, func() (pair, error) { return f.open(source, commit) })
	if err != nil || trees.wanted == trees.read {
		return "", err
	}
	in := func(tree *repofs.FS) (inputs.Set, error) {
		return f.reader.In(app, func(other *argo.Source) (*repofs.FS, error) {
			if other.IsGit() && repourl.Same(other.RepoURL().Str(), key.url) &&
				other.TargetRevision().Str() == key.revision {
				return tree, nil
			}
			return nil, nil
		})
	}
	wanted, err := in(trees.wanted)
	read, readErr := in(trees.read)
	return inputs.FirstChange(read, wanted), cmp.Or(err, readErr, f.config.Err())
}

// open gives one tree twice, or none, if the commit is as wanted in every file.
func (f *files) open(source *argo.Source, commit string) (pair, error) {
	url, revision := source.RepoURL().Str(), source.TargetRevision().Str()
	if f.config.Follows(source) {
		trees, err := f.withWorkingTree(f.config, commit)
		if head, _ := f.config.Head(); trees.wanted != trees.read && trees.read != head.Files &&
			f.git.Precedes(f.ctx, head.Commit, commit) {
			f.overtaken.Store(true)
		}
		return trees, err
	}
	if f.config.IsConfigRepo(source) && versions.IsCommitID(revision) {
		wanted, err := f.config.Commit(revision)
		if read, readErr := f.config.Commit(commit); err == nil && readErr == nil {
			return pair{wanted.Files, read.Files}, nil
		}
	}
	// A tag of this form is taken not to move, so that nobody needs access to the repo of every chart.
	isRelease := versions.IsExact(revision)
	if isRelease && !f.config.IsConfigRepo(source) {
		return pair{}, nil
	}
	for mappedURL, dir := range f.options.RepoMap {
		if repourl.Same(mappedURL, url) {
			mapped, err := f.mapped.Do(dir, func() (*clone, error) { return f.openMapped(dir) })
			if err != nil {
				return pair{}, err
			}
			return f.withWorkingTree(mapped, commit)
		}
	}
	wanted, err := f.store.Git(url, revision, source.TagPrefix().Str())
	if err != nil && isRelease || err == nil && wanted.Revision == commit {
		return pair{}, nil
	} else if err != nil {
		return pair{}, err
	}
	read, err := f.store.Git(url, commit, "")
	if err != nil {
		return pair{}, err
	}
	return pair{wanted.FS, read.FS}, nil
}

func (f *files) openMapped(dir string) (*clone, error) {
	git, err := gitrepo.Open(f.ctx, dir)
	if err != nil {
		return nil, err
	}
	disk, err := diskfs.Open(git.Dir)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(f.ctx, func() { _ = disk.Close() })
	return newClone(revisions.Open(f.ctx, revisions.Options{Git: git, Disk: disk})), nil
}

func (f *files) withWorkingTree(c *clone, commit string) (pair, error) {
	find := c.Fetched
	if f.options.Offline {
		find = c.Commit
	}
	read, err := find(commit)
	if errors.Is(err, gitrepo.ErrNotCheckout) {
		return pair{}, err
	} else if err != nil {
		return pair{}, fmt.Errorf("this clone lacks it: %w", err)
	}
	wanted, err := c.workingTree()
	if err != nil {
		return pair{}, err
	}
	return pair{wanted, read.Files}, nil
}

// unpublished says why Argo CD cannot have seen the checkout, if that is so.
// These are hints, so git may fail to answer.
func (f *files) unpublished() (notes []string) {
	if f.git == nil {
		return nil
	}
	changes, _ := f.git.Changes(f.ctx)
	if slices.ContainsFunc(changes, func(change gitrepo.Change) bool { return !change.Untracked }) {
		notes = append(notes, "this checkout has changes that are not committed")
	}
	branch := "origin/" + f.config.RootBranch()
	head, _ := f.config.Head()
	pushed, err := f.config.Commit("refs/remotes/" + branch)
	if err == nil && !f.overtaken.Load() && !f.git.Precedes(f.ctx, head.Commit, pushed.Commit) {
		notes = append(notes, "this checkout has commits that are not pushed to "+branch)
	}
	if f.overtaken.Load() || err == nil && !f.git.Precedes(f.ctx, pushed.Commit, head.Commit) {
		notes = append(notes, "this checkout is behind "+branch+"; run `git pull`")
	}
	return notes
}

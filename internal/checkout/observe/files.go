package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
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
	repo    *checkout.Checkout
	options fetch.Options
	store   *fetch.Store
	session *workload.Session
	// valuesFiles are those of all the clusters of each app file.
	valuesFiles   map[string][]string
	defaultBranch func() string
	pairs         once.Map[pairKey, *pair]
	// overtaken says that Argo CD has read a commit that comes after HEAD, and differs from the working tree.
	overtaken atomic.Bool
}

type pairKey struct{ url, revision, tagPrefix, commit string }

func newFiles(
	ctx context.Context, repo *checkout.Checkout, fetching checkout.Fetching, result *expand.Result,
) (*files, error) {
	options, err := repo.FetchOptions(fetching)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	f := &files{ctx: ctx, repo: repo, options: options, valuesFiles: map[string][]string{},
		store: fetch.NewStore(ctx, options), session: workload.NewSession(ctx, workload.Options{Options: options})}
	f.close = func() {
		f.store.Close()
		f.session.Close()
		cancel()
	}
	f.defaultBranch = sync.OnceValue(func() string {
		if repo.Git == nil {
			return ""
		}
		return repo.Git.DefaultBranch(ctx)
	})
	for _, p := range result.Placements {
		f.valuesFiles[p.File] = append(f.valuesFiles[p.File], p.ValuesFiles...)
	}
	return f, nil
}

func (f *files) wanted(object expand.Object) live.Wanted {
	app := checkout.WorkloadApp(object)
	return live.Wanted{Application: app.Application, Differs: func(source *argo.Source, commit string) (string, error) {
		key := pairKey{source.RepoURL().Str(), source.TargetRevision().Str(), source.TagPrefix().Str(), commit}
		pair, err := f.pairs.Do(key, func() (*pair, error) { return f.open(key) })
		if err != nil {
			return "", fmt.Errorf("the commit %.7s, which Argo CD is at, cannot be compared: %s",
				commit, diag.OneLine(err))
		} else if pair == nil {
			return "", nil
		}
		return pair.firstDifference(app, f.valuesFiles[object.Placement.File]), nil
	}}
}

// open gives nil if the commit is as wanted in every file.
func (f *files) open(key pairKey) (*pair, error) {
	isConfigRepo := repourl.Same(key.url, f.repo.Options.RepoURL)
	isDefault := key.revision == "" || key.revision == "HEAD"
	if isConfigRepo &&
		(key.revision == f.repo.Options.Revision || isDefault && f.defaultBranch() == f.repo.Options.Revision) {
		if f.repo.Git == nil {
			return nil, gitrepo.ErrNotCheckout
		}
		p, err := f.openWorkingTree(key, f.repo.Git, f.repo.Files)
		if p != nil && f.comesAfterHead(key.commit) {
			f.overtaken.Store(true)
		}
		return p, err
	}
	// A tag of this form is taken not to move, so that nobody needs access to the repo of every chart.
	isRelease := versions.IsExact(key.revision)
	if isRelease && !isConfigRepo {
		return nil, nil
	}
	for url, dir := range f.options.RepoMap {
		if repourl.Same(url, key.url) {
			return f.openMapped(key, dir)
		}
	}
	wanted, err := f.store.Git(key.url, key.revision, key.tagPrefix)
	if err != nil && isRelease || err == nil && wanted.Revision == key.commit {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	read, err := f.store.Git(key.url, key.commit, "")
	if err != nil {
		return nil, err
	}
	return f.newPair(key, wanted.FS, read.FS), nil
}

// comesAfterHead is for a hint, so git may fail to answer.
func (f *files) comesAfterHead(commit string) bool {
	counts, _ := f.repo.Git.Run(f.ctx, "rev-list", "--count", "--left-right", "--end-of-options", "HEAD..."+commit)
	sides := strings.Fields(counts)
	return len(sides) == 2 && sides[0] == "0" && sides[1] != "0"
}

func (f *files) openMapped(key pairKey, dir string) (*pair, error) {
	git, err := gitrepo.Open(f.ctx, dir)
	if err != nil {
		return nil, err
	}
	disk, err := diskfs.Open(git.Dir)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(f.ctx, func() { _ = disk.Close() })
	return f.openWorkingTree(key, git, disk)
}

func (f *files) openWorkingTree(key pairKey, git *gitrepo.Repo, disk fs.FS) (*pair, error) {
	commit, err := git.Resolve(f.ctx, key.commit)
	if errors.Is(err, gitrepo.ErrUnknownRevision) && !f.options.Offline {
		// This adds objects to the clone, and moves no ref.
		_, err = git.Run(f.ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
			"--no-recurse-submodules", "origin", key.commit)
		commit = key.commit
	}
	if err != nil {
		return nil, fmt.Errorf("this clone lacks it: %w", err)
	}
	tracked, diffErr := git.Run(f.ctx, "diff", "--name-only", "-z", "--no-renames",
		"--ignore-submodules=dirty", commit, "--")
	untracked, err := git.Run(f.ctx, "ls-files", "-z", "--others", "--exclude-standard")
	changed := gitrepo.Records(tracked + untracked)
	if err = cmp.Or(diffErr, err); err != nil || len(changed) == 0 {
		return nil, err
	}
	tree, err := git.Tree(f.ctx, commit)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(f.ctx, func() { _ = tree.Close() })
	p := f.newPair(key, repofs.New(disk), tree.FS)
	p.changed = map[string]bool{}
	for _, name := range changed {
		for ; !p.changed[name]; name = path.Dir(name) {
			p.changed[name] = true
		}
	}
	return p, nil
}

// unpublished says why Argo CD cannot have seen the checkout, if that is so.
func (f *files) unpublished() []string {
	git := f.repo.Git
	if git == nil {
		return nil
	}
	var notes []string
	// These are hints, so git may fail to answer.
	if changes, _ := git.Run(f.ctx, "status", "--porcelain", "--untracked-files=no"); changes != "" {
		notes = append(notes, "this checkout has changes that are not committed")
	}
	branch := "origin/" + f.repo.Options.Revision
	counts, _ := git.Run(f.ctx, "rev-list", "--count", "--left-right", "--end-of-options",
		"HEAD...refs/remotes/"+branch)
	sides := strings.Fields(counts)
	if len(sides) == 2 && sides[0] != "0" && !f.overtaken.Load() {
		notes = append(notes, "this checkout has commits that are not pushed to "+branch)
	}
	if len(sides) == 2 && sides[1] != "0" || f.overtaken.Load() {
		notes = append(notes, "this checkout is behind "+branch+"; run `git pull`")
	}
	return notes
}

// Package releases finds an app's releases in git: the one that its files make now, the commit that brought it, and
// what any release gives a cluster. The rules for releases are in core/release.
package releases

import (
	"context"
	"io/fs"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Reader is the config repo as one root reads it, at one moment. It is safe for parallel use.
type Reader struct {
	Ctx     context.Context // of the command, which the git processes must not outlive
	Options expand.Options
	// Git is nil outside git, where Revisions knows no commit.
	Git       *gitrepo.Repo
	Revisions *revisions.Catalog
	// WorkingTree is the checkout as it would be committed.
	WorkingTree func() (*repofs.FS, error)

	inputs     inputs.Reader
	knowOutput sync.Once
	charts     func() (*fetch.Store, error)
}

// NewReader starts no process yet.
func NewReader(ctx context.Context, c *checkout.Checkout) *Reader {
	r := &Reader{Ctx: ctx, Options: c.Options, Git: c.Git, Revisions: c.Revisions(),
		charts: sync.OnceValues(func() (*fetch.Store, error) { return c.StoreOfCommits(ctx) })}
	r.WorkingTree = sync.OnceValues(r.Revisions.WorkingTree)
	return r
}

// OutsideGit is a Reader of files that have no history.
func OutsideGit(files fs.FS, options expand.Options) *Reader {
	ctx := context.Background()
	r := &Reader{Ctx: ctx, Options: options,
		Revisions: revisions.Open(ctx, revisions.Options{Disk: files, URL: options.RepoURL, Revision: options.Revision}),
		charts:    func() (*fetch.Store, error) { return nil, gitrepo.ErrNotCheckout }}
	r.WorkingTree = sync.OnceValues(r.Revisions.WorkingTree)
	return r
}

// App is one app file in one state of the repo. It is for one goroutine.
type App struct {
	*expand.Trial
	Reader *Reader
	Fleet  *config.Fleet
	// Files are that state.
	Files *repofs.FS

	drafts  map[string]*Draft
	reads   map[readKey]Reading
	commits map[string]*App
	// legacy are the app file's own rejections, once they have been converted.
	legacy *[]release.Rejection
}

// App reads an app file. It is nil if the files lack it, or it is no JSON.
func (r *Reader) App(files *repofs.FS, fleet *config.Fleet, file string) *App {
	r.knowOutput.Do(func() { r.inputs.Output = fleet.Rendered })
	trial := expand.NewTrial(files, r.Options, fleet, file)
	if trial == nil {
		return nil
	}
	return &App{Trial: trial, Reader: r, Fleet: fleet, Files: files,
		drafts: map[string]*Draft{}, reads: map[readKey]Reading{}, commits: map[string]*App{}}
}

// At is the same app file at a commit, under the same fleet. It may be nil.
func (a *App) At(commit string) *App {
	then, known := a.commits[commit]
	if files := a.Reader.Revisions.Files(commit); files == a.Files {
		return a
	} else if !known {
		then = a.Reader.App(files, a.Fleet, a.App.File)
		a.commits[commit] = then
	}
	return then
}

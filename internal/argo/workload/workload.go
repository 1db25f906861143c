// Package workload renders Applications to the objects that Argo CD's repo-server would give for them.
package workload

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"runtime"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/worker"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// The defaults that bound one Application. Its time includes its downloads.
const (
	DefaultTimeout     = 2 * time.Minute
	DefaultMemoryBytes = 1 << 30
)

// Options configure a Session.
type Options struct {
	fetch.Options
	// Jobs is how many Applications are rendered at once. The default suits the number of cores.
	Jobs int
	// MemoryBytes bounds the process that renders one.
	MemoryBytes int64
}

// Session holds the repos and charts of one run, so that its renderers fetch and parse each only once.
type Session struct {
	options Options
	store   *fetch.Store
	fetcher fetch.Fetcher
	charts  *helm.Charts
	workers *worker.Pool
}

// NewSession starts a session that works until ctx ends.
func NewSession(ctx context.Context, options Options) *Session {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Jobs = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)+2) // some wait for the network
	store := fetch.NewStore(ctx, options.Options)
	limits := worker.Limits{Time: options.Timeout, MemoryBytes: cmp.Or(options.MemoryBytes, DefaultMemoryBytes)}
	workers := worker.NewPool(ctx, options.Jobs, limits, store)
	return &Session{options: options, store: store, fetcher: store, charts: helm.NewCharts(store), workers: workers}
}

// Close ends the processes that the session started.
func (s *Session) Close() {
	s.workers.Close()
	s.store.Close()
}

// ConfigRepo is the config repo at the revision being rendered.
type ConfigRepo struct {
	Files    fs.FS // its root: a working tree or a git tree
	URL      string
	Revision string
	Commit   string // the value of $ARGOCD_APP_REVISION
	// DefaultBranch is what HEAD means in a source, if that is known.
	DefaultBranch string
	Local         repofs.Local
}

// IsAt reports whether a source's revision names the one being rendered.
func (c ConfigRepo) IsAt(revision string) bool {
	return versions.Same(revision, c.Revision, c.DefaultBranch)
}

// Renderer renders Applications against one state of the config repo. It is safe for parallel use.
type Renderer struct {
	session *Session
	config  ConfigRepo
	tree    *fetch.Tree
}

// Renderer returns a renderer for which config.Files stand for config.URL at config.Revision.
func (s *Session) Renderer(config ConfigRepo) *Renderer {
	tree := &fetch.Tree{FS: repofs.NewWithout(config.Files, config.Local), Revision: config.Commit}
	return &Renderer{session: s, config: config, tree: tree}
}

// App is an Application and what is known of its cluster.
type App struct {
	*argo.Application
	Cluster
}

func (a App) name() string      { return a.Metadata().Name().Str() }
func (a App) namespace() string { return a.Spec().Destination().Namespace().Str() }

// Result is what one Application renders to.
type Result struct {
	Resources []manifest.Resource
	// Documents stand in for Resources when YAML was asked for.
	Documents [][]byte
	// NotRendered names the parts that Resources lacks, such as "the git submodule vendor".
	NotRendered []string
	Warnings    []Warning
	// Err is why the Application cannot be rendered. The rest is then empty.
	Err error
	// FaultOfFiles says that Err is certainly not for want of a download, of time or of memory.
	FaultOfFiles bool
}

// Render renders one Application.
func (r *Renderer) Render(ctx context.Context, app App) Result {
	return r.renderAs(ctx, app, asResources)
}

// RenderAll renders in parallel and yields each Application's index and result, in order.
func (r *Renderer) RenderAll(ctx context.Context, apps []App) iter.Seq2[int, Result] {
	return r.renderAllAs(ctx, apps, asResources)
}

// RenderAllAsYAML is RenderAll for a caller that only prints. It spares decoding each object once more.
func (r *Renderer) RenderAllAsYAML(ctx context.Context, apps []App) iter.Seq2[int, Result] {
	return r.renderAllAs(ctx, apps, asYAML)
}

func (r *Renderer) renderAllAs(ctx context.Context, apps []App, as form) iter.Seq2[int, Result] {
	return parallel.Ordered(ctx, len(apps), r.session.options.Jobs, func(ctx context.Context, i int) Result {
		return r.renderAs(ctx, apps[i], as)
	})
}

func (r *Renderer) renderAs(ctx context.Context, app App, as form) Result {
	result, err := r.renderInWorker(ctx, app, as)
	if err != nil {
		_, finished := errors.AsType[*worker.Error](err)
		return Result{Err: redacted{cmp.Or(ctx.Err(), err)}, FaultOfFiles: finished && !r.session.workers.FetchFailed()}
	}
	return result
}

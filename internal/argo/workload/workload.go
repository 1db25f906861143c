// Package workload renders Applications to the objects that Argo CD's repo-server would give for them.
package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"runtime"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// DefaultTimeout bounds one Application, its downloads included.
const DefaultTimeout = 2 * time.Minute

// Options configure a Session.
type Options struct {
	fetch.Options
	// Jobs is how many Applications are rendered at once. The default suits the number of cores.
	Jobs int
}

// Session holds the repos and charts of one run, so that its renderers fetch and parse each only once.
type Session struct {
	options Options
	store   *fetch.Store
	charts  *helm.Charts
}

// NewSession starts a session that works until ctx ends.
func NewSession(ctx context.Context, options Options) *Session {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Jobs = cmp.Or(options.Jobs, max(4, 2*runtime.GOMAXPROCS(0))) // some wait for the network
	store := fetch.NewStore(ctx, options.Options)
	return &Session{options: options, store: store, charts: helm.NewCharts(store)}
}

// Close ends the git processes that the session started.
func (s *Session) Close() { s.store.Close() }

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
	named := func(revision string) string {
		if revision == "" || revision == "HEAD" {
			return c.DefaultBranch
		}
		return revision
	}
	return named(revision) == named(c.Revision)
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
	KubeVersion string
	APIVersions []string
}

func (a App) name() string      { return a.Metadata().Name().Str() }
func (a App) namespace() string { return a.Spec().Destination().Namespace().Str() }

// Result is what one Application renders to.
type Result struct {
	Resources []manifest.Resource
	// NotRendered names the parts that Resources lacks, such as "the Jsonnet file a/b.jsonnet".
	NotRendered []string
	Warnings    []string
	// Err is why the Application cannot be rendered. The rest is then empty.
	Err error
}

// Render renders one Application.
func (r *Renderer) Render(ctx context.Context, app App) Result {
	if ctx.Err() != nil {
		return Result{Err: ctx.Err()}
	}
	timeout := time.NewTimer(r.session.options.Timeout)
	defer timeout.Stop()
	// Neither Helm nor Kustomize can be interrupted, so one that takes too long is left behind.
	done := make(chan Result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- Result{Err: fmt.Errorf("rendering crashed: %v", cause)}
			}
		}()
		done <- r.render(app)
	}()
	select {
	case result := <-done:
		if result.Err != nil {
			result = Result{Err: redacted{result.Err}}
		}
		return result
	case <-timeout.C:
		return Result{Err: fmt.Errorf("not rendered after %s; --timeout allows more", r.session.options.Timeout)}
	case <-ctx.Done():
		return Result{Err: ctx.Err()}
	}
}

// RenderAll renders in parallel and yields each Application's index and result, in order.
func (r *Renderer) RenderAll(ctx context.Context, apps []App) iter.Seq2[int, Result] {
	return RenderAllAs(ctx, r, apps, func(result Result) Result { return result })
}

// RenderAllAs is RenderAll with a last step, such as encoding, that also runs in parallel.
func RenderAllAs[T any](ctx context.Context, r *Renderer, apps []App, finish func(Result) T) iter.Seq2[int, T] {
	return parallel.Ordered(ctx, len(apps), r.session.options.Jobs, func(ctx context.Context, i int) T {
		return finish(r.Render(ctx, apps[i]))
	})
}

func (r *Renderer) render(app App) Result {
	var result Result
	sources := app.Spec().AllSources()
	if len(sources) == 0 {
		return Result{Err: errors.New("the Application has no source")}
	}
	whole := &job{Renderer: r, app: app, sources: sources, open: r.open}
	for _, source := range sources {
		resources, err := whole.render(source)
		if unsupported := new(manifest.Unsupported); errors.As(err, &unsupported) {
			result.NotRendered = append(result.NotRendered, unsupported.What)
		} else if err != nil {
			return Result{Err: err}
		}
		if resources, err = manifest.Flatten(resources); err != nil {
			return Result{Err: err}
		}
		result.Resources = append(result.Resources, resources...)
	}
	result.dropRepeats(app.namespace())
	return result
}

// dropRepeats keeps the last of the objects with one identity, as Argo CD's controller does.
func (r *Result) dropRepeats(defaultNamespace string) {
	type identity struct{ group, kind, namespace, name string }
	seen := make(map[identity]int, len(r.Resources))
	kept := r.Resources[:0]
	for _, resource := range r.Resources {
		id := identity{resource.Group(), resource.Kind(), cmp.Or(resource.Namespace(), defaultNamespace), resource.Name()}
		if i, repeated := seen[id]; repeated && id.name != "" {
			kept[i] = resource
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s %s is rendered more than once, and Argo CD keeps the last", id.kind, id.name))
			continue
		}
		seen[id] = len(kept)
		kept = append(kept, resource)
	}
	r.Resources = kept
}

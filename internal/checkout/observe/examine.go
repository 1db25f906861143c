package observe

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
)

// examiner finds what a status alone does not show, from Argo CD's history and by rendering here.
type examiner struct {
	*Monitor
	ctx   context.Context
	files *files
	// renderer starts when it is first needed, which in most looks is never.
	renderer func() (*workload.Renderer, error)
}

func (m *Monitor) examine(ctx context.Context, files *files, cells []*Cell) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := &examiner{Monitor: m, ctx: ctx, files: files}
	e.renderer = sync.OnceValues(e.newRenderer)
	work := func(_ context.Context, i int) struct{} {
		if c := cells[i]; c.live != nil && c.isDetailed() {
			e.examine(c)
		}
		return struct{}{}
	}
	for range parallel.Ordered(ctx, len(cells), requestsAtOnce, work) {
	}
}

func (e *examiner) newRenderer() (*workload.Renderer, error) {
	session, err := e.Repo.Session(e.ctx, e.Fetching)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(e.ctx, session.Close)
	return session.Renderer(e.Repo.ConfigRepo(e.ctx)), nil
}

func (e *examiner) examine(c *Cell) {
	wanted := e.files.wanted(c.object)
	var alike func(*live.Target) bool
	if c.State.IsBad() && c.assessment.Cause == live.Release {
		// Else a self-heal, long after a change that needed no sync, would pass for the release's first deployment.
		alike = func(earlier *live.Target) bool {
			before, now := e.renderAt(c, earlier), e.renderAt(c, c.live.Compared())
			return before.err == nil && now.err == nil && maps.Equal(before.objects, now.objects)
		}
	}
	c.deployment, c.imageOverride = wanted.Deployment(c.live, alike), wanted.ImageOverride()
	switch {
	case c.assessment.Cause == live.Rendering:
		// A session of its own, since one failed download makes every failure in a session doubtful.
		if renderer, err := e.newRenderer(); err == nil {
			c.unrenderable = renderer.Render(e.ctx, checkout.WorkloadApp(c.object)).FaultOfFiles
		}
	case c.State == live.Healthy && c.deployment.Inherited != nil:
		if doubt := e.unrunHook(c); doubt != "" {
			c.set(live.Assessment{State: live.OutOfSync, Cause: live.Obstacle,
				Reason: doubt + "; Argo CD starts no sync for a hook, so " + live.SyncByHand(c.live)})
		}
	}
}

// unrunHook is for a release that needed no sync. Argo CD does not compare hooks, so a new one has then never run.
func (e *examiner) unrunHook(c *Cell) string {
	before, now := e.renderAt(c, c.deployment.Inherited), e.renderAt(c, c.live.Compared())
	for _, r := range []rendered{before, now} {
		if r.err != nil && c.live.RanHooks() {
			return "only its hooks may have changed, which cannot be told here (" + diag.OneLine(r.err) + ")"
		} else if r.err != nil {
			return ""
		}
	}
	for _, name := range now.hooks {
		if now.objects[name] != before.objects[name] {
			return "only a hook has changed, and " + name + " has never run as it is now"
		}
	}
	return ""
}

// rendered sums up an Application's objects, by kind and name.
type rendered struct {
	objects map[string][sha256.Size]byte
	hooks   []string
	err     error
}

// renderAt remembers its results, since a sync's revisions do not move.
func (e *examiner) renderAt(c *Cell, target *live.Target) rendered {
	app := checkout.WorkloadApp(c.object)
	app.Application = target.In(app.Application)
	key := sha256.Sum256(app.Node().AppendJSON(nil))
	if known, has := e.renders.Load(key); has {
		return known.(rendered)
	}
	renderer, err := e.renderer()
	if err != nil {
		return rendered{err: err}
	}
	r := summarise(renderer.Render(e.ctx, app))
	if r.err == nil {
		e.renders.Store(key, r)
	}
	return r
}

func summarise(result workload.Result) rendered {
	r := rendered{objects: map[string][sha256.Size]byte{}, err: result.Err}
	if len(result.NotRendered) > 0 {
		r.err = fmt.Errorf("not rendered: %s", result.NotRendered[0])
	}
	for _, object := range result.Resources {
		name := object.Kind() + " " + object.GenerateName() + object.Name()
		earlier := r.objects[name] // another namespace may have one of this name
		r.objects[name] = sha256.Sum256(object.Node().AppendJSON(earlier[:]))
		if runsInEverySync(object) {
			r.hooks = append(r.hooks, name)
		}
	}
	return r
}

func runsInEverySync(object manifest.Resource) bool {
	types, has := object.Annotation("argocd.argoproj.io/hook")
	if !has {
		types, _ = object.Annotation("helm.sh/hook")
	}
	usual := strings.Fields("PreSync Sync PostSync pre-install pre-upgrade post-install post-upgrade")
	return slices.ContainsFunc(argo.SplitSyncOptions(types), func(t string) bool { return slices.Contains(usual, t) })
}

package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/worker"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// Any program that can start a worker must be able to be one, a test included. So this cannot wait for main.
func init() { worker.Serve(prepareWorker) }

// form is how the objects of a Result are given.
type form int

const (
	asResources form = iota
	asYAML
)

// task is one Application to render, as a worker gets it.
type task struct {
	Application []byte
	Cluster     Cluster
	Form        form
	// Config lacks its files, which are shared as Files.
	Config ConfigRepo
	Files  worker.FilesID
}

// outcome is a Result as a worker sends it, with each object as JSON, or as YAML if that was asked for.
type outcome struct {
	Objects     [][]byte
	NotRendered []string
	Warnings    []Warning
	Err         *worker.Error
}

func (r *Renderer) renderInWorker(ctx context.Context, app App, as form) (Result, error) {
	config, pool := r.config, r.session.workers
	config.Files, config.Local.Ignored, config.Local.CRLF = nil, nil, nil
	work := task{Application: app.Node().AppendJSON(nil), Cluster: app.Cluster, Form: as, Config: config,
		Files: pool.Share(r.tree.FS)}
	sent, err := worker.Run[outcome](ctx, pool, work)
	if err != nil {
		return Result{}, err
	} else if sent.Err != nil {
		return Result{}, sent.Err
	}
	result := Result{NotRendered: sent.NotRendered, Warnings: sent.Warnings}
	for i, warning := range result.Warnings { // a code is known by its address
		result.Warnings[i].Code = diag.Codes[slices.IndexFunc(diag.Codes, func(c *diag.Code) bool {
			return *c == *warning.Code
		})]
	}
	if as == asYAML {
		result.Documents = sent.Objects
		return result, nil
	}
	result.Resources = make([]manifest.Resource, len(sent.Objects))
	for i, object := range sent.Objects {
		if result.Resources[i], err = manifest.FromJSON(object); err != nil {
			return Result{}, err
		}
	}
	return result, nil
}

func prepareWorker(parent *worker.Parent) func(task) (outcome, bool) {
	session := &Session{fetcher: parent, charts: helm.NewCharts(parent)}
	return func(t task) (result outcome, isFit bool) {
		defer func() {
			if cause := recover(); cause != nil {
				result = outcome{Err: worker.Pack(fmt.Errorf("rendering crashed: %v", cause))}
			}
		}()
		tree := &fetch.Tree{FS: parent.Files(t.Files), Revision: t.Config.Commit}
		application, err := argo.Parse(t.Application)
		if err == nil {
			result, err = (&Renderer{session: session, config: t.Config, tree: tree}).
				render(App{application, t.Cluster}, t.Form)
		}
		if err != nil {
			result = outcome{Err: worker.Pack(err)}
		}
		return result, true
	}
}

func (r *Renderer) render(app App, as form) (result outcome, err error) {
	sources := app.Spec().AllSources()
	if len(sources) == 0 {
		return result, errors.New("the Application has no source")
	}
	whole := &job{Renderer: r, app: app, sources: sources, open: r.open}
	var all []manifest.Resource
	for _, source := range sources {
		resources, err := whole.render(source)
		if unsupported, is := errors.AsType[*manifest.Unsupported](err); is {
			result.NotRendered = append(result.NotRendered, unsupported.What)
		} else if err != nil {
			return result, err
		}
		if resources, err = manifest.Flatten(resources); err != nil {
			return result, err
		}
		all = append(all, resources...)
	}
	result.Objects, err = whole.check(all, as)
	result.Warnings = whole.warnings
	return result, err
}

package serve

import (
	"cmp"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// encodeElements writes the reply, with one element for each Application.
func encodeElements(objects []expand.Object) []byte {
	body := []byte(`{"output":{"parameters":[`)
	for i, object := range objects {
		if i > 0 {
			body = append(body, ',')
		}
		body = element(object.Placement).AppendJSON(body)
	}
	return slices.Clone(append(body, "]}}\n"...)) // without the spare room, since it is cached
}

// element always has every key, for templates that set missingkey=error. Its parts come from the finished
// Application, so that a policy holds for a template that uses only those.
func element(p *expand.Placement) *jsondoc.Node {
	application, text := p.Detail.Application, jsondoc.T
	spec := application.Get("spec")
	destination := spec.Get("destination")
	return jsondoc.NewObject(
		text("name", p.Cluster),
		text("app", p.App),
		text("path", path.Dir(p.File)),
		text("applicationName", p.ApplicationName),
		text("project", cmp.Or(spec.Get("project").Str(), names.DefaultProject)),
		text("chartRevision", p.ChartRevision),
		text("valuesRevision", cmp.Or(p.ValuesRevision, p.Detail.Layer.Get("valuesRevision").Str(), expand.DefaultRevision)),
		jsondoc.O("destination", text("name", destination.Get("name").Str()), text("server", destination.Get("server").Str()),
			text("namespace", destination.Get("namespace").Str())),
		jsondoc.M("source", mainSource(p).Or(jsondoc.NewObject())),
		jsondoc.M("syncPolicy", syncPolicy(p).Or(jsondoc.NewObject())),
		jsondoc.M("application", application),
	)
}

// mainSource is the source before values are added, unless a patch may have replaced it.
func mainSource(p *expand.Placement) *jsondoc.Node {
	if !p.Patched {
		return p.Detail.Source
	}
	spec := p.Detail.Application.Get("spec")
	for _, source := range spec.Get("sources").All() {
		if source.Get("ref") == nil {
			return source
		}
	}
	return spec.Get("source")
}

// syncPolicy keeps the "prune": false that an Application leaves out, since a template may name it.
func syncPolicy(p *expand.Placement) *jsondoc.Node {
	finished := p.Detail.Application.Get("spec", "syncPolicy")
	if p.Patched || finished.Get("automated") == nil {
		return finished
	}
	return finished.With("automated", p.Detail.Layer.Get("syncPolicy", "automated").With("enabled", nil))
}

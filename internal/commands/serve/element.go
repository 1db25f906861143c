package serve

import (
	"cmp"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// encodeElements writes the reply, with one element for each Application.
func encodeElements(result *expand.Result) []byte {
	body := []byte(`{"output":{"parameters":[`)
	for i, object := range result.Objects {
		if i > 0 {
			body = append(body, ',')
		}
		body = element(object.Placement, result.Fleet).AppendJSON(body)
	}
	return slices.Clone(append(body, "]}}\n"...)) // without the spare room, since it is cached
}

// element always has every key, for templates that set missingkey=error. Its parts come from the finished
// Application, so that a policy holds for a template that uses only those.
func element(p *expand.Placement, fleet *config.Fleet) *jsondoc.Node {
	application, layer := p.Detail.Application, p.Detail.Layer
	spec, text := application.Spec(), jsondoc.T
	// Unless a patch may have replaced them, the source is shown before values are added, and the sync policy with
	// the "prune": false that an Application leaves out, since a template may name it.
	source, syncPolicy := p.Detail.Source, spec.SyncPolicy()
	if p.Patched {
		source = argo.MainSource(spec.AllSources())
	} else if syncPolicy.Automated() != nil {
		syncPolicy = syncPolicy.WithAutomated(layer.SyncPolicy().Automated().WithEnabled(nil))
	}
	var tags []jsondoc.Member
	for name, tag := range p.Images {
		tags = append(tags, text(name, tag))
	}
	to := spec.Destination()
	return jsondoc.NewObject(
		text("name", p.Cluster),
		text("app", p.App),
		text("path", path.Dir(p.File)),
		text("applicationName", p.ApplicationName),
		text("project", cmp.Or(spec.Project().Str(), names.DefaultProject)),
		text("chartRevision", p.ChartRevision),
		text("valuesRevision", cmp.Or(p.ValuesRevision, layer.ValuesRevision().Str(), fleet.DefaultValuesRevision())),
		jsondoc.O("images", tags...),
		jsondoc.O("destination",
			text("name", to.Name().Str()), text("server", to.Server().Str()), text("namespace", to.Namespace().Str())),
		jsondoc.M("source", source.Node().Or(jsondoc.NewObject())),
		jsondoc.M("syncPolicy", syncPolicy.Node().Or(jsondoc.NewObject())),
		jsondoc.M("application", application.Node()),
	)
}

package report

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// sources are an Application's, for tracing what went into text on the way.
type sources struct {
	app    workload.App
	detail *expand.Detail
	// list is the Application's own, or the one inside our plugin's parameter. wrapper is then that parameter's text.
	list    []*argo.Source
	wrapper *jsondoc.Node
}

func sourcesOf(object expand.Object) sources {
	s := sources{app: checkout.WorkloadApp(object), detail: object.Placement.Detail}
	spec := s.detail.Application.Spec()
	s.list, s.wrapper = spec.UnwrappedSources(), spec.Source().OwnParameter(names.SourcesParameter).String()
	return s
}

// withOrigins is a source before it went into our plugin's parameter.
func (s sources) withOrigins(i int) *argo.Source {
	if s.wrapper != nil && i == 0 {
		return s.detail.Source
	}
	return s.list[i]
}

// fieldsInside is empty unless the field is inlined values, or the sources that our plugin renders.
func (s sources) fieldsInside(field Field) []Field {
	if field.Value == s.wrapper {
		layer := s.detail.Layer
		values := new(argo.Source).WithRepoURL(layer.Values().RepoURL()).WithTargetRevision(layer.ValuesRevision())
		written := jsondoc.NewList(s.detail.Source, values).Node()
		return trace(field.Path, jsondoc.NewList(s.list...).Node(), []*jsondoc.Node{written})
	}
	for i, source := range s.list {
		if text := source.Helm().Values(); text == field.Value {
			if values := parseYAML([]byte(text.Text)); values != nil {
				return trace(field.Path, values, s.ownValues(i))
			}
		}
	}
	return nil
}

// ownValues are the layers of a source's valuesObject, or of its text of values.
func (s sources) ownValues(i int) (layers []*jsondoc.Node) {
	if object := s.withOrigins(i).Helm().ValuesObject(); object != nil {
		return []*jsondoc.Node{object}
	}
	written := s.detail.Layer.Source()
	if listed := s.detail.Layer.Sources().Items(); i < len(listed) {
		written = listed[i]
	}
	for _, file := range s.detail.Inlined {
		layers = append(layers, layersOfFile(file, s.app.ArgoCD.Version)...)
	}
	if own := inlineValues(written.Helm()); own != nil {
		layers = append(layers, own)
	}
	return layers
}

// helmValues traces what each chart of the Application gets, from its defaults to the parameters.
func (s sources) helmValues(renderer *workload.Renderer) ([]Field, error) {
	charts, err := renderer.HelmValues(s.app)
	overrides, _ := renderer.Overrides(s.app) // it fails where the values do
	fields := []Field{}
	for _, chart := range charts {
		for _, field := range trace("", chart.Merged, s.layersOf(chart, overridingOptions(overrides, chart.Source))) {
			if source := s.list[chart.Source]; len(charts) > 1 {
				field.Chart = cmp.Or(source.Chart().Str(), source.Path().Str())
			}
			fields = append(fields, field)
		}
	}
	return fields, err
}

func (s sources) layersOf(chart workload.HelmValues, overriding []*argo.Helm) (layers []*jsondoc.Node) {
	for _, file := range chart.Files {
		for _, layer := range layersOfFile(&diag.File{Path: file.Name, Text: file.Data}, s.app.ArgoCD.Version) {
			for _, subchart := range slices.Backward(file.Subchart) {
				layer = jsondoc.NewObject(jsondoc.M(subchart, layer))
			}
			layers = append(layers, layer)
		}
	}
	layers = append(layers, s.ownValues(chart.Source)...)
	helm, written := s.withOrigins(chart.Source).Helm(), map[string]*jsondoc.Node{}
	for _, parameter := range helm.Parameters().All() {
		written[parameter.Name().Str()] = parameter.Value()
	}
	for _, parameter := range helm.FileParameters().All() {
		written[parameter.Name().Str()] = parameter.Path()
	}
	for _, options := range overriding {
		if values := inlineValues(options); values != nil {
			layers = append(layers, values)
		}
		for _, parameter := range options.Parameters().All() {
			name := parameter.Name().Str()
			written[name] = parameter.Value().Over(written[name])
		}
	}
	for _, parameter := range chart.Parameters {
		layers = append(layers, withOriginOf(written[parameter.Key], parameter.Value))
	}
	return layers
}

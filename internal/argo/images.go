package argo

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// ImageSetting is a way in which a source sets an image: a Helm parameter, or an entry of kustomize.images.
type ImageSetting struct {
	Kustomize bool
	// Name is the path of the Helm value, or the image's name in the manifests.
	Name string
	// Value is the parameter's, or the whole entry.
	Value string
}

// KustomizeImageName is the name in the manifests that an entry of kustomize.images replaces.
func KustomizeImageName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	name, _ = versions.SplitImage(name)
	return name
}

// ValueOf is what the source has in a setting's place, if anything. Of several, the last counts.
func (s *Source) ValueOf(setting ImageSetting) (value string, found bool) {
	if setting.Kustomize {
		for _, entry := range s.Kustomize().Images().All() {
			if KustomizeImageName(entry.Text) == setting.Name {
				value, found = entry.Text, true
			}
		}
		return value, found
	}
	for _, parameter := range s.Helm().Parameters().All() {
		if parameter.Name().Str() == setting.Name {
			value, found = parameter.Value().Str(), true
		}
	}
	return value, found
}

// WithoutSetting is the source with nothing in a setting's place.
func (s *Source) WithoutSetting(setting ImageSetting) *Source {
	if _, found := s.ValueOf(setting); !found {
		return s
	}
	if setting.Kustomize {
		entries := slices.DeleteFunc(s.Kustomize().Images().Items(), func(entry *jsondoc.Node) bool {
			return KustomizeImageName(entry.Text) == setting.Name
		})
		return s.WithKustomize(s.Kustomize().WithImages(jsondoc.NewArray(entries...)))
	}
	parameters := slices.DeleteFunc(s.Helm().Parameters().Items(), func(parameter *HelmParameter) bool {
		return parameter.Name().Str() == setting.Name
	})
	return s.WithHelm(s.Helm().WithParameters(jsondoc.NewList(parameters...)))
}

// WithSetting is the source with a setting, in place of what it had there.
func (s *Source) WithSetting(setting ImageSetting) *Source {
	s, value := s.WithoutSetting(setting), jsondoc.NewString(setting.Value)
	if setting.Kustomize {
		entries := append(s.Kustomize().Images().Items(), value)
		return s.WithKustomize(s.Kustomize().WithImages(jsondoc.NewArray(entries...)))
	}
	parameter := new(HelmParameter).WithName(jsondoc.NewString(setting.Name)).WithValue(value).
		WithForceString(jsondoc.NewBool(true))
	return s.WithHelm(s.Helm().WithParameters(jsondoc.NewList(append(s.Helm().Parameters().Items(), parameter)...)))
}

// WithUnwrappedSources is the spec with other sources, as many, in the place of UnwrappedSources.
func (s *Spec) WithUnwrappedSources(sources []*Source) *Spec {
	outer := s.AllSources()
	if len(outer) == 1 {
		if wrapper := outer[0].OwnParameter(names.SourcesParameter); wrapper.String() != nil {
			plugin, text := outer[0].Plugin(), jsondoc.NewString(jsondoc.NewList(sources...).Node().JSON())
			parameters := plugin.Parameters().Items()
			parameters[slices.Index(parameters, wrapper)] = wrapper.WithString(text)
			sources = []*Source{outer[0].WithPlugin(plugin.WithParameters(jsondoc.NewList(parameters...)))}
		}
	}
	if s.Sources().Len() > 0 {
		return s.WithSources(jsondoc.NewList(sources...))
	}
	return s.WithSource(sources[0])
}

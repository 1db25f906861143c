package report

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// overridingOptions are the Helm options in one source's .argocd-source*.yaml files, with their places.
func overridingOptions(overrides []workload.Override, source int) (all []*argo.Helm) {
	for _, override := range overrides {
		if override.Source == source {
			for _, layer := range layersOfFile(override.File, argo.Version{}) {
				all = append(all, (*argo.Source)(layer).Helm())
			}
		}
	}
	return all
}

// inlineValues are those of some options, with their places, or nil.
func inlineValues(helm *argo.Helm) *jsondoc.Node {
	return helm.ValuesObject().Or(withOriginOf(helm.Values(), parseYAML([]byte(helm.Values().Str()))))
}

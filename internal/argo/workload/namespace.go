package workload

import (
	"cmp"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

// NamespaceOf is where one of the Application's objects goes. A custom kind is taken to have a namespace.
func (a App) NamespaceOf(r manifest.Resource) string {
	if openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: r.APIVersion(), Kind: r.Kind()}) {
		return ""
	}
	return cmp.Or(r.Namespace(), a.namespace())
}

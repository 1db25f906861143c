package workload

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/builtin"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
)

// Cluster is what is known of an Application's cluster, and of the Argo CD that deploys to it.
type Cluster struct {
	KubeVersion string
	// APIVersions are served besides the built-in ones, unless ListsAllAPIs is set.
	APIVersions  []string
	ListsAllAPIs bool
	ArgoCD       argo.Settings
}

var builtinAPIs once.Map[string, []string]

// capabilities gives what a chart is told. A source's own options take the place of the cluster's.
func (c Cluster) capabilities(ownVersion, ownAPIs *jsondoc.Node) (kubeVersion string, apiVersions []string) {
	kubeVersion = cmp.Or(ownVersion.Str(), c.KubeVersion)
	switch {
	case ownAPIs.Len() > 0:
		return kubeVersion, ownAPIs.Strings()
	case c.ListsAllAPIs:
		return kubeVersion, c.APIVersions
	}
	running := cmp.Or(c.KubeVersion, kubeVersion, builtin.DefaultKubeVersion)
	served, _ := builtinAPIs.Do(running, func() ([]string, error) { return builtin.APIVersions(running), nil })
	return kubeVersion, slices.Concat(served, c.APIVersions)
}

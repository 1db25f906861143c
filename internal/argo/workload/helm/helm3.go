package helm

import (
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
)

// olderAPIs are among Helm 3.19's defaults. Those come from client-go, and ours has dropped them.
var olderAPIs = []string{"autoscaling/v2beta1", "autoscaling/v2beta2"}

func prepareHelm3(own *chart.Chart, values map[string]any, r Release) (*prepared, error) {
	version, err := chartutil.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, olderAPIs, r.APIVersions)
	if err := chartutil.ProcessDependenciesWithMerge(own, values); err != nil {
		return nil, err
	}
	options := chartutil.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(own, values, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	render := func() (map[string]string, error) { return engine.Render(own, scope) }
	return &prepared{chart: own, values: scope["Values"].(chartutil.Values), render: render}, nil
}

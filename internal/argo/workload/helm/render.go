package helm

import (
	"cmp"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

// defaultKubeVersion is assumed for a cluster that states none. It is that of the embedded Helm's release.
const defaultKubeVersion = "1.37.0"

// Release is what "helm template" takes besides the chart.
type Release struct {
	Name, Namespace string
	Values          Values
	KubeVersion     string
	APIVersions     []string

	SkipCRDs, SkipTests, SkipSchemaValidation bool
}

// Render returns a release's CRDs, then its objects in Helm's order, then its hooks.
func (c *Charts) Render(at Location, r Release) ([]manifest.Resource, error) {
	loaded, err := c.load(at)
	if err != nil {
		return nil, err
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("%s is a %s chart, which cannot be installed", loaded.Name(), kind)
	}
	own := clone(loaded)
	scope, err := c.scope(own, r)
	if err != nil {
		return nil, err
	}
	if err := checkRecursion(own, scope); err != nil {
		return nil, err
	}
	texts, err := engine.Render(own, scope)
	if err != nil {
		return nil, err
	}
	resources, err := parseTemplates(texts, r.SkipTests)
	if err != nil || r.SkipCRDs {
		return resources, err
	}
	crds, err := parseCRDs(own)
	return append(crds, resources...), err
}

// scope builds the top-level object of the templates, and drops the subcharts that are switched off.
func (c *Charts) scope(own *chart.Chart, r Release) (chartutil.Values, error) {
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return nil, fmt.Errorf("release name %q: %w", r.Name, err)
	}
	capabilities, err := r.capabilities(own.Metadata.KubeVersion)
	if err != nil {
		return nil, err
	}
	values, err := r.Values.merge()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(own, values); err != nil {
		return nil, err
	}
	options := chartutil.ReleaseOptions{Name: r.Name, Namespace: cmp.Or(r.Namespace, "default"), Revision: 1, IsInstall: true}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(own, values, options, capabilities, true)
	if err != nil || r.SkipSchemaValidation {
		return scope, err
	}
	return scope, c.validate(own, scope["Values"].(chartutil.Values))
}

func (r Release) capabilities(required string) (*chartutil.Capabilities, error) {
	version, err := chartutil.ParseKubeVersion(cmp.Or(r.KubeVersion, defaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("kubeVersion: %w", err)
	}
	if required != "" && !chartutil.IsCompatibleRange(required, version.Version) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, and the cluster's kubeVersion is %s", required, version.Version)
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, r.APIVersions)
	return capabilities, nil
}

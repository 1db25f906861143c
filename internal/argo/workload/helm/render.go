package helm

import (
	"cmp"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/builtin"
)

// Release is what "helm template" takes besides the chart.
type Release struct {
	Name, Namespace string
	Values          Values
	KubeVersion     string
	APIVersions     []string

	SkipCRDs, SkipHooks, SkipTests, SkipSchemaValidation bool
}

// prepared is a release that one version of Helm is ready to render.
type prepared struct {
	// chart lacks the subcharts that are switched off, and has the others under their aliases.
	chart  *chart.Chart
	values map[string]any
	render func() (map[string]string, error)
}

// prepare changes the chart and the values.
func prepare(version argo.Version, own *chart.Chart, values map[string]any, r Release) (*prepared, error) {
	if version.HasHelm4() {
		return prepareHelm4(own, values, r)
	}
	return prepareHelm3(own, values, r)
}

// Render returns a release's CRDs, then its objects in Helm's order, then its hooks.
func (c *Charts) Render(at Location, r Release) (Output, error) {
	loaded, err := c.load(at)
	if err != nil {
		return nil, err
	}
	if r, err = r.checked(loaded); err != nil {
		return nil, err
	}
	values, err := r.Values.merge(at.ArgoCD)
	if err != nil {
		return nil, err
	}
	if err := checkRecursion(at.ArgoCD, loaded, values, r); err != nil {
		return nil, err
	}
	release, err := prepare(at.ArgoCD, clone(loaded), values, r)
	if err == nil && !r.SkipSchemaValidation {
		err = c.validate(release.chart, release.values)
	}
	if err != nil {
		return nil, err
	}
	texts, err := release.render()
	if err != nil {
		return nil, err
	}
	output, err := parseTemplates(texts, at.ArgoCD, r)
	if err != nil || r.SkipCRDs {
		return output, err
	}
	crds, err := parseCRDs(release.chart)
	return append(crds, output...), err
}

// checked fills in the defaults, and refuses a release that the chart cannot have.
func (r Release) checked(own *chart.Chart) (Release, error) {
	if kind := own.Metadata.Type; kind != "" && kind != "application" {
		return r, fmt.Errorf("%s is a %s chart, which cannot be installed", own.Name(), kind)
	}
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return r, fmt.Errorf("release name %q: %w", r.Name, err)
	}
	version, err := chartutil.ParseKubeVersion(cmp.Or(r.KubeVersion, builtin.DefaultKubeVersion))
	if err != nil {
		return r, fmt.Errorf("kubeVersion: %w", err)
	}
	// This drops a suffix such as "-eks-1", as Argo CD does.
	r.KubeVersion, r.Namespace = version.Version, cmp.Or(r.Namespace, "default")
	if required := own.Metadata.KubeVersion; required != "" && !chartutil.IsCompatibleRange(required, r.KubeVersion) {
		return r, fmt.Errorf("the chart needs Kubernetes %s, and the cluster's kubeVersion is %s",
			required, r.KubeVersion)
	}
	return r, nil
}

package helm

import (
	"encoding/json"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil4 "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
)

// Helm 4 loads a chart as Helm 3 does, but for values.yaml. So a chart has Helm 3's type until it is rendered.

func prepareHelm4(loaded *chart.Chart, values map[string]any, r Release) (*prepared, error) {
	version, err := common.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, r.APIVersions)
	own := toHelm4(loaded)
	if err := chartutil4.ProcessDependencies(own, values); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	scope, err := util.ToRenderValuesWithSchemaValidation(own, values, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	render := func() (map[string]string, error) { return engine.Render(own, scope) }
	return &prepared{chart: outline(own), values: scope["Values"].(common.Values), render: render}, nil
}

// readDefaultsAgain gives a chart and its subcharts the values that another version's Helm reads.
func readDefaultsAgain(parent *chart.Chart, version argo.Version) (err error) {
	for _, file := range parent.Raw {
		if file.Name == "values.yaml" {
			if parent.Values, err = parseValues(file.Data, version); err != nil {
				return fmt.Errorf("values.yaml of %s: %w", parent.Name(), err)
			}
		}
	}
	for _, subchart := range parent.Dependencies() {
		if err := readDefaultsAgain(subchart, version); err != nil {
			return err
		}
	}
	return nil
}

func toHelm4(from *chart.Chart) *chart4.Chart {
	files := func(list []*chart.File) (converted []*common.File) {
		for _, file := range list {
			converted = append(converted, &common.File{Name: file.Name, Data: file.Data})
		}
		return converted
	}
	to := &chart4.Chart{Templates: files(from.Templates), Files: files(from.Files),
		Values: from.Values, Schema: from.Schema}
	metadata, _ := json.Marshal(from.Metadata) // it was decoded from JSON, and both types have the same keys
	_ = json.Unmarshal(metadata, &to.Metadata)
	for _, subchart := range from.Dependencies() {
		to.AddDependency(toHelm4(subchart))
	}
	return to
}

// outline has what finding schemas and CRDs needs.
func outline(from *chart4.Chart) *chart.Chart {
	to := &chart.Chart{Metadata: &chart.Metadata{Name: from.Name()}, Schema: from.Schema}
	for _, file := range from.Files {
		to.Files = append(to.Files, &chart.File{Name: file.Name, Data: file.Data})
	}
	for _, subchart := range from.Dependencies() {
		to.AddDependency(outline(subchart))
	}
	return to
}

package helm

import (
	"encoding/json"
	"path"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Origins are a release's values, and the parts that Helm merges them from.
type Origins struct {
	// Merged is what the templates get.
	Merged *jsondoc.Node
	// Files has the defaults of the subcharts, and then the chart's. Each is named from the chart's folder.
	Files []ValuesFile
	// Parameters has, by each one's name, the values that it sets.
	Parameters []jsondoc.Member
}

// ValuesFile is a file whose values go under the keys of a subchart, or else to the top.
type ValuesFile struct {
	File
	Subchart []string
}

// Origins merges a release's values, and runs no template.
func (c *Charts) Origins(at Location, r Release) (o Origins, _ error) {
	loaded, err := c.load(at)
	if err != nil {
		return o, err
	}
	if r, err = r.checked(loaded); err != nil {
		return o, err
	}
	values, err := r.Values.merge(at.ArgoCD)
	if err != nil {
		return o, err
	}
	release, err := prepare(at.ArgoCD, clone(loaded), values, r)
	if err != nil {
		return o, err
	}
	add := func(name string, alone Values) {
		set, _ := alone.merge(at.ArgoCD) // it has just been merged with the others
		node, _ := asNode(set)
		o.Parameters = append(o.Parameters, jsondoc.M(name, node))
	}
	for _, parameter := range r.Values.inHelmsOrder() {
		add(parameter.Name().Str(), Values{Parameters: []*argo.HelmParameter{parameter}})
	}
	for _, file := range r.Values.FileParameters {
		add(file.Name, Values{FileParameters: []File{file}})
	}
	o.Files = defaultsOf(loaded, release.chart, "", nil)
	o.Merged, err = asNode(release.values)
	return o, err
}

// defaultsOf takes the files from the loaded chart, and from the prepared one which subcharts count, by which names.
func defaultsOf(loaded, prepared *chart.Chart, dir string, keys []string) (files []ValuesFile) {
	for _, kept := range prepared.Dependencies() {
		if subchart := subchartAs(loaded, kept.Name()); subchart != nil {
			below := append(slices.Clone(keys), kept.Name())
			files = append(files, defaultsOf(subchart, kept, path.Join(dir, "charts", subchart.Name()), below)...)
		}
	}
	for _, file := range loaded.Raw {
		if file.Name == "values.yaml" {
			files = append(files, ValuesFile{File{path.Join(dir, file.Name), file.Data}, keys})
		}
	}
	return files
}

// subchartAs finds a subchart by its alias, or else its name.
func subchartAs(parent *chart.Chart, name string) *chart.Chart {
	var version string
	declared := parent.Metadata.Dependencies
	if i := slices.IndexFunc(declared, func(d *chart.Dependency) bool { return d.Alias == name }); i >= 0 {
		name, version = declared[i].Name, declared[i].Version
	}
	for _, subchart := range parent.Dependencies() {
		if subchart.Name() == name &&
			(version == "" || chartutil.IsCompatibleRange(version, subchart.Metadata.Version)) {
			return subchart
		}
	}
	return nil
}

func asNode(values map[string]any) (*jsondoc.Node, error) {
	encoded, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	return jsondoc.FromJSON(encoded)
}

package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
)

// inflate replaces the helmCharts of the kustomization in dir by files that hold their output. Kustomize would run
// the helm program on the real disk.
func (d *virtualDisk) inflate(dir string, k *types.Kustomization) error {
	for _, chart := range k.HelmCharts {
		if err := d.AllowHelm(); err != nil {
			return err
		}
		chart.Namespace = cmp.Or(chart.Namespace, d.namespaces[dir])
		generator := &chartGenerator{virtualDisk: d, HelmChart: chart, dir: dir, folder: chartFolder(k, chart)}
		text, err := generator.generate()
		if err != nil {
			return fmt.Errorf("helmCharts: %s: %w", chart.Name, err)
		}
		k.Resources = append(k.Resources, d.addFile(dir, path.Base(chart.Name)+".yaml", text))
	}
	k.HelmCharts = nil
	return nil
}

// chartFolder is where a kustomization has a chart, or else where Kustomize would unpack it.
func chartFolder(k *types.Kustomization, chart types.HelmChart) string {
	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	if chart.Version != "" && chart.Repo != "" {
		home = path.Join(home, chart.Name+"-"+chart.Version)
	}
	return path.Join(home, chart.Name)
}

// chartGenerator renders one entry of helmCharts.
type chartGenerator struct {
	*virtualDisk
	types.HelmChart
	// dir is the kustomization's, and folder the chart's from there.
	dir, folder string
	// pulled is the chart, unless it is committed.
	pulled *fetch.Tree
}

func (g *chartGenerator) generate() ([]byte, error) {
	at, err := g.locateChart()
	if err != nil {
		return nil, err
	}
	release, err := g.release()
	if err != nil {
		return nil, err
	}
	output, err := g.Charts.Render(at, release)
	if err != nil {
		return nil, err
	}
	resources, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(output.Text())
	var text []byte
	for _, resource := range resources {
		// With this mark, Kustomize leaves an object's namespace to Helm.
		err = errors.Join(err, resource.PipeE(kyaml.SetAnnotation(konfig.HelmGeneratedAnnotation, "true")))
		document, encodeErr := resource.RNode.String()
		text, err = fmt.Appendf(text, "---\n%s", document), errors.Join(err, encodeErr)
	}
	return text, err
}

func (g *chartGenerator) locateChart() (at helm.Location, err error) {
	at = helm.Location{Dir: ".", ArgoCD: g.ArgoCD.Version, Dependencies: helm.Committed}
	switch committed := path.Join(g.dir, g.folder); {
	case g.Name == "":
		return at, errors.New("a chart needs a name")
	case g.IsDir(committed) && !path.IsAbs(g.folder):
		mount, inner, err := g.locate(committed)
		at.Files, at.Dir = g.mounts[mount], inner
		return at, err
	case g.Repo == "":
		return at, fmt.Errorf("it has no repo, and there is no folder %s", g.folder)
	}
	version := g.Version
	if version == "" && g.Devel {
		version = ">0.0.0-0"
	}
	if g.pulled, err = g.Fetcher.Chart(g.Repo, g.Name, version, false); err == nil {
		at.Files = g.pulled.FS
	}
	return at, err
}

func (g *chartGenerator) release() (helm.Release, error) {
	release := helm.Release{
		Name:        cmp.Or(g.ReleaseName, g.NameTemplate, "release-name"),
		Namespace:   g.Namespace,
		KubeVersion: cmp.Or(g.KubeVersion, g.Environment.KubeVersion),
		APIVersions: g.ApiVersions,
		SkipCRDs:    !g.IncludeCRDs, SkipHooks: g.SkipHooks, SkipTests: g.SkipTests,
	}
	if len(release.APIVersions) == 0 {
		release.APIVersions = g.APIVersions
	}
	switch {
	case g.ReleaseName != "" && g.NameTemplate != "":
		return release, errors.New("it may have only one of releaseName and nameTemplate")
	case strings.Contains(g.NameTemplate, "{{"):
		return release, &manifest.Unsupported{What: "a kustomization with a template in nameTemplate"}
	}
	for i, name := range append([]string{cmp.Or(g.ValuesFile, path.Join(g.folder, "values.yaml"))},
		g.AdditionalValuesFiles...) {
		data, err := g.readValues(name)
		if err == nil && i == 0 {
			data, err = g.withInlineValues(data)
		}
		if err != nil {
			return release, fmt.Errorf("values file %s: %w", name, err)
		}
		release.Values.Files = append(release.Values.Files, helm.File{Name: name, Data: data})
	}
	return release, nil
}

func (g *chartGenerator) readValues(name string) ([]byte, error) {
	if fetch.IsHTTP(name) {
		return g.Fetcher.File(name)
	}
	if inChart, found := strings.CutPrefix(path.Clean(name), g.folder+"/"); found && g.pulled != nil {
		return g.pulled.ReadFile(inChart)
	}
	resolved, _, err := g.resolve(path.Join(g.dir, name))
	if err != nil {
		return nil, err
	}
	if path.IsAbs(name) || !strings.HasPrefix(resolved, g.dir+"/") && !g.buildOptions().readAnywhere() {
		return nil, errors.New("it is not in or below the kustomization's folder; " + restrictorHint)
	}
	return g.ReadFile(resolved)
}

// withInlineValues merges with Kustomize's library, whose rules for nulls and lists are not Helm's.
func (g *chartGenerator) withInlineValues(file []byte) ([]byte, error) {
	mode := cmp.Or(g.ValuesMerge, "override")
	switch {
	case mode != "override" && mode != "merge" && mode != "replace":
		return nil, errors.New("valuesMerge must be override, merge or replace")
	case len(g.ValuesInline) == 0:
		return file, nil
	case mode == "replace":
		return yaml.Marshal(g.ValuesInline)
	}
	weaker, fileErr := kyaml.Parse(string(file))
	stronger, err := kyaml.FromMap(g.ValuesInline)
	if err = errors.Join(fileErr, err); err != nil {
		return nil, err
	}
	if mode == "merge" {
		weaker, stronger = stronger, weaker
	}
	merged, err := merge2.Merge(stronger, weaker, kyaml.MergeOptions{})
	if err != nil {
		return nil, err
	}
	values, err := merged.Map()
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(values)
}

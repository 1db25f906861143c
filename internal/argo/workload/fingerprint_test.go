package workload

import (
	"slices"
	"testing"
)

func TestFingerprintFollowsTheFilesThatAreRead(t *testing.T) {
	repo := chart("c", ".Values.message").with(chart("lib", "1")).with(files{
		"c/Chart.yaml": "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: web, repository: 'file://../lib'}]}",
		"c/linked":     "-> ../shared.txt", "shared.txt": "", "v.yaml": "", "other.yaml": "", "env/a.yaml": "",
		"k/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "components: [../part]", "part/kustomization.yaml": "",
		"extra/kustomization.yaml": "", "d/a.yaml": "", "d/sub/b.yaml": "",
		"j/a.jsonnet": "[import '../jsonnet/near.libsonnet', import 'far.libsonnet']", "vendor/far.libsonnet": "{}",
		"jsonnet/near.libsonnet":      "importstr '../shared.txt'",
		"up/kustomization.yaml":       "{resources: [../d/a.yaml], transformers: [t.yaml], configMapGenerator: [{files: [key=../shared.txt]}]}",
		"up/t.yaml":                   "path: ../other.yaml",
		"inflated/kustomization.yaml": "{helmGlobals: {chartHome: ..}, helmCharts: [{name: lib, valuesFile: ../v.yaml}]}",
	})
	edits := []string{
		"c/values.yaml", "lib/values.yaml", "shared.txt", "v.yaml", "new.yaml", "other.yaml", "env/a.yaml", "env/new.yaml",
		"k/new.yaml", "base/new.yaml", "part/new.yaml", "extra/new.yaml", "d/a.yaml", "d/sub/b.yaml",
		"jsonnet/near.libsonnet", "jsonnet/unused.libsonnet", "vendor/far.libsonnet", "j/far.libsonnet",
	}
	unrestricted := func(source string) App {
		return App{app(t, source).Application, withBuildOptions("--load-restrictor LoadRestrictionsNone")}
	}
	const remote = "{repoURL: 'https://charts.example.com', chart: web, helm: "
	for name, c := range map[string]struct {
		app   App
		reads []string
	}{
		"local chart": {app(t, "{path: c, helm: {valueFiles: [/v.yaml]}}"), []string{"c/values.yaml", "lib/values.yaml", "shared.txt", "v.yaml"}},
		"remote chart": {
			app(t, remote+"{valueFiles: [own/*.yaml, $values/new.yaml, $values/env/*.yaml], fileParameters: [{name: a, path: $values/shared.txt}]}}", "ref: values"),
			[]string{"shared.txt", "new.yaml", "env/a.yaml", "env/new.yaml"},
		},
		"values on another branch": {app(t, remote+"{valueFiles: [$values/v.yaml]}}", "{ref: values, targetRevision: develop}"), nil},
		"kustomization":            {app(t, "{path: k, kustomize: {components: [../extra]}}"), []string{"k/new.yaml", "base/new.yaml", "part/new.yaml", "extra/new.yaml"}},
		"directory":                {app(t, "path: d"), []string{"d/a.yaml"}},
		"directory tree":           {app(t, "{path: d, directory: {recurse: true}}"), []string{"d/a.yaml", "d/sub/b.yaml"}},
		"jsonnet": {
			app(t, "{path: j, directory: {jsonnet: {libs: [vendor]}}}"),
			[]string{"jsonnet/near.libsonnet", "shared.txt", "vendor/far.libsonnet", "j/far.libsonnet"},
		},
		"no load restrictor": {unrestricted("path: up"), []string{"d/a.yaml", "shared.txt", "other.yaml"}},
		"helmCharts":         {unrestricted("path: inflated"), []string{"lib/values.yaml", "v.yaml"}},
		"our plugin":         {app(t, pluginSource("main", "main", "v1")), []string{"c/values.yaml", "lib/values.yaml", "shared.txt"}},
	} {
		fingerprint := func(of files) string {
			sum, _ := rendererFor(t, of).Inputs(c.app)
			return sum
		}
		before := fingerprint(repo)
		for _, edited := range edits {
			changed := fingerprint(repo.with(files{edited: "# edited"})) != before
			if want := slices.Contains(c.reads, edited); changed != want {
				t.Errorf("%s: after an edit to %s, changed = %t, want %t", name, edited, changed, want)
			}
		}
		for _, cluster := range []Cluster{{KubeVersion: "1.31"}, {ArgoCD: argoCD35}} {
			if c.app.Cluster = cluster; fingerprint(repo) == before {
				t.Errorf("%s: %+v does not count", name, cluster)
			}
		}
	}
}

package workload

import (
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
)

var argoCD35 = argo.Settings{Version: argo.Version{Major: 3, Minor: 5}}

func withBuildOptions(flags string) Cluster {
	return Cluster{ArgoCD: argo.Settings{KustomizeBuildOptions: flags, StatesKustomizeBuildOptions: true}}
}

func TestEachArgoCDHasItsHelm(t *testing.T) {
	withDefaults := func(text string) files { return chart("c", "toJson .Values").with(files{"c/values.yaml": text}) }
	pinned := pluginSource("main", "main", "main")
	for name, c := range map[string]struct {
		repo                 files
		source, helm3, helm4 string
	}{
		"a null over a null default": {
			withDefaults("config: {timeout: null, port: 1}"), "{path: c, helm: {values: 'config: {timeout: null}'}}",
			`web={"config":{"port":1}}`, `web={"config":{"port":1,"timeout":null}}`,
		},
		"a null among globals": {
			chart("c/charts/web", "toJson .Values.global").with(files{"c/Chart.yaml": "{apiVersion: v2, name: top, version: 1.0.0}"}),
			"{path: c, helm: {values: 'global: {a: null}'}}", `web={"a":null}`, `web={"a":null}`,
		},
		"a null default": {withDefaults("{a: null, b: 1}"), "path: c", `web={"a":null,"b":1}`, `web={"b":1}`},
		"documents": {
			withDefaults("a: 1\n---\nb: 2").with(files{"v.yaml": "c: 3\n---\nd: 4"}), "{path: c, helm: {valueFiles: [/v.yaml]}}",
			`web={"a":1,"c":3}`, `web={"a":1,"b":2,"c":3,"d":4}`,
		},
		"a new function": {chart("c", "mustToYaml 1"), "path: c", `error: function "mustToYaml" not defined`, "web=1"},
		"helm.version":   {chart("c", "1"), "{path: c, helm: {version: v4}}", "error: Argo CD 3.4 does not support", "web=1"},
		"endless tpl": {
			chart("c", "tpl .Values.a .").with(files{"c/values.yaml": "a: '{{ tpl .Values.a . }}'"}), "path: c",
			"error: the value a reaches itself", "error: the value a reaches itself",
		},
		"the sidecar goes by its parameter": {
			chart("c", "mustToYaml 1").with(files{"v.yaml": ""}),
			strings.Replace(pinned, "parameters: [", "parameters: [{name: argocd-version, string: '3.5'}, ", 1), "web=1", "web=1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			renderer, application := rendererFor(t, c.repo), app(t, c.source)
			wantResult(t, renderer.Render(t.Context(), application), c.helm3)
			application.ArgoCD = argoCD35
			wantResult(t, renderer.Render(t.Context(), application), c.helm4)
		})
	}
}

type clusterCase struct {
	cluster      Cluster
	source, want string
}

func runOnClusters(t *testing.T, repo files, cases []clusterCase) {
	t.Helper()
	renderer := rendererFor(t, repo)
	for _, c := range cases {
		application := app(t, c.source)
		application.Cluster = c.cluster
		wantResult(t, renderer.Render(t.Context(), application), c.want)
	}
}

func TestAChartIsToldOfTheKindsThatItsClusterServes(t *testing.T) {
	const has = `(.Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget") " " (.Capabilities.APIVersions.Has "batch/v1beta1/CronJob")`
	runOnClusters(t, chart("c", "print "+has), []clusterCase{
		{Cluster{}, "path: c", "web=true false"},
		{Cluster{KubeVersion: "1.20"}, "path: c", "web=false true"},
		{Cluster{KubeVersion: "v1.24.3-eks-1", APIVersions: []string{"example.com/v1"}}, "path: c", "web=true true"},
		{Cluster{KubeVersion: "1.25"}, "{path: c, helm: {kubeVersion: '1.20'}}", "web=true false"},
		{Cluster{KubeVersion: "1.24"}, "{path: c, helm: {apiVersions: [example.com/v1]}}", "web=false false"},
		{Cluster{KubeVersion: "1.24", ListsAllAPIs: true}, "path: c", "web=false false"},
	})
}

func TestKustomizeBuildOptions(t *testing.T) {
	repo := chart("k/charts/web", ".Values.message").with(files{
		"k/kustomization.yaml":   "helmCharts: [{name: web, valuesInline: {message: inline}}]",
		"far/kustomization.yaml": "{helmGlobals: {chartHome: ../k/charts}, helmCharts: [{name: web, valuesFile: ../v.yaml}]}",
		"v.yaml":                 "message: far",
		"up/kustomization.yaml":  "resources: [../a.yaml]", "a.yaml": configMap("a", "x"),
		"out/kustomization.yaml": "resources: [../../a.yaml]",
		"git/kustomization.yaml": "configMapGenerator: [{name: a, files: [../.git/config]}]", ".git/config": "token",
	})
	const anywhere = "--enable-helm --load-restrictor LoadRestrictionsNone"
	runOnClusters(t, repo, []clusterCase{
		{withBuildOptions("--enable-helm"), "path: k", "web=inline"},
		{Cluster{}, "path: k", "web=inline; Argo CD renders a kustomization's helmCharts only with --enable-helm"},
		{withBuildOptions(""), "path: k", "error: helmCharts needs --enable-helm"},
		{withBuildOptions("--enable-helm=false"), "path: k", "error: helmCharts needs --enable-helm"},
		{withBuildOptions("--enable-helm"), "path: far", "error: not in or below"},
		{withBuildOptions(anywhere), "path: far", "web=far"},
		{Cluster{}, "path: up", "error: argocd.kustomizeBuildOptions"},
		{withBuildOptions("--load-restrictor=LoadRestrictionsNone"), "path: up", "a=x"},
		{withBuildOptions(anywhere), "path: out", "error: leads outside the repo's files"},
		{withBuildOptions(anywhere), "path: git", "error: leads outside the repo's files"},
	})
}

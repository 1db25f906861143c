//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// helmPrograms gives the program that each version of Argo CD runs, as .ci/run installs it.
var helmPrograms = map[string]string{"3.4": "helm", "3.5": "helm4"}

// helmCase is an app, and the arguments with which helm must give the same objects.
type helmCase struct {
	keys string
	args []string
}

// wantEqualToHelm commits the files with an app for each case, and compares template with the program of a version.
func wantEqualToHelm(t *testing.T, version string, files fixture.Files, cases map[string]helmCase) {
	t.Helper()
	files = maps.Clone(files)
	files[".argocd-fleet.json"] = fmt.Sprintf(`{"argocd": {"version": %q}, "clusters": {"prod": {"kubeVersion": "v1.31.2-eks-1"}},
		"defaults": {"destination": {"namespace": "shop"}}}`, version)
	for name, c := range cases {
		files["apps/"+name+"/.argocd.json"] = `{"clusters": {"prod": {"enabled": true}}, ` + c.keys + `}`
	}
	repo, out := fixture.NewRepo(t), t.TempDir()
	repo.Commit(files)
	repo.Git("tag", "v1")
	ours := fixture.Exec(t, fixture.Fanout(t, repo.Dir, "template", "apps", "--out", out))
	refused := 0
	for name, c := range cases {
		cmd := exec.Command(helmPrograms[version], slices.Concat([]string{"template", name + "-prod", "--namespace", "shop",
			"--include-crds", "--kube-version", "1.31.2", "--api-versions", "policy/v1/PodDisruptionBudget"}, c.args)...)
		cmd.Dir = repo.Dir
		theirs := fixture.Exec(t, cmd)
		text, err := os.ReadFile(filepath.Join(out, name+"-prod.yaml"))
		if (err != nil) != (theirs.Status != 0) {
			t.Errorf("%s: only one fails. Helm says:\n%s\nWe say:\n%s", name, theirs.Stderr, ours.Stderr)
		} else if err != nil {
			refused++
		} else if difference := cmp.Diff(flatten(t, theirs.Stdout), fixture.Objects(t, string(text))); difference != "" {
			t.Errorf("%s, with %s (-Helm +ours):\n%s", name, c.args, difference)
		}
	}
	if refused > len(cases)/4 {
		t.Errorf("both refuse %d of %d cases, which shows little:\n%s", refused, len(cases), ours.Stderr)
	}
}

// flatten reads Helm's output as Argo CD does, with a List's items in its place.
func flatten(t *testing.T, output string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for _, object := range fixture.Objects(t, output) {
		if !object.IsList() {
			objects = append(objects, object)
			continue
		}
		list, err := object.ToList()
		fixture.Must(t, err)
		for _, item := range list.Items {
			objects = append(objects, &item)
		}
	}
	return objects
}

func TestTemplateEqualsHelm4(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/sources.txtar")
	fixture.Must(t, err)
	files := filesUnder(archive, "charts/", strings.NewReplacer()).Under("charts")
	maps.Copy(files, filesUnder(archive, "charts/probe/", strings.NewReplacer()).Under("charts/new/charts/probe"))
	maps.Copy(files, fixture.Files{
		"charts/new/Chart.yaml": `{apiVersion: v2, name: new, version: 1.0.0, keywords: [a], maintainers: [{name: ops}], dependencies: [
			{name: probe, version: 1.0.0, alias: first, import-values: [shared]}, {name: probe, version: 1.0.0, alias: second, condition: second.enabled}]}`,
		"charts/new/values.yaml": "second: {enabled: false}\nunset: null\n---\nfirst: {message: second document}\n",
		"charts/new/templates/all.yaml": `{{- range list "Widget" "ValidatingWebhookConfiguration" "MutatingWebhookConfiguration" "Namespace" }}
---
apiVersion: example.com/v1
kind: {{ . }}
metadata: {name: new}
spec:
  chart: {{ toJson $.Chart }}
  helm: {{ $.Capabilities.HelmVersion.Version | trunc 4 }}
  values: {{- mustToYaml $.Values | nindent 4 }}
  kept: |+
    before a separator
{{ "" }}
{{- end }}
---
apiVersion: example.com/v1
kind: Zebra
metadata: {name: last}
kept: |+
  text

`,
	})
	chart := func(name, options string, args ...string) helmCase {
		keys := fmt.Sprintf(`"values": false, "source": {"path": "charts/%s", "helm": {%s}}`, name, options)
		return helmCase{keys, append(args, "charts/"+name)}
	}
	wantEqualToHelm(t, "3.5", files, map[string]helmCase{
		"probe":  chart("probe", ""),
		"skips":  chart("probe", `"skipTests": true, "skipCrds": true`, "--skip-tests", "--include-crds=false"),
		"schema": chart("probe", `"values": "message: 5"`, "--set", "message=5"),
		"nulls":  chart("nulls", `"valueFiles": ["over.yaml"]`, "--values", "charts/nulls/over.yaml"),
		"new":    chart("new", ""),
		"switched": chart("new", `"skipCrds": true, "parameters": [{"name": "second.enabled", "value": "true"}]`,
			"--include-crds=false", "--set", "second.enabled=true"),
	})
}

// randomValues has few keys, so that layers often meet. The subchart is called "sub".
func randomValues(random *rand.Rand, depth int) map[string]any {
	values := map[string]any{}
	for _, key := range []string{"a", "b", "sub", "global"} {
		isSpecial := len(key) > 1
		switch pick := random.IntN(10); {
		case pick < 3 || isSpecial && (depth < 2 || pick < 5):
		case isSpecial || pick < 6 && depth > 0:
			values[key] = randomValues(random, depth-1)
		case pick < 8:
			values[key] = nil
		default:
			values[key] = []any{random.IntN(100), "text", false, []any{nil, 1}, map[string]any{}}[random.IntN(5)]
		}
	}
	return values
}

func randomValuesFile(random *rand.Rand) string {
	var documents []string
	for range 1 + random.IntN(4)/3 {
		text, _ := json.Marshal(randomValues(random, 2))
		documents = append(documents, string(text)+"\n")
	}
	return strings.Join(documents, "---\n")
}

// TestValuesMergeAsInHelm draws the defaults of a chart and its subchart, two values files, a source's own values and
// a parameter. The files reach the chart in each of three ways: listed, inlined, and through the sidecar's plugin.
func TestValuesMergeAsInHelm(t *testing.T) {
	t.Parallel()
	const seed, count = 20, 36
	const printer = "apiVersion: example.com/v1\nkind: Values\nmetadata: {name: {{ .Chart.Name }}}\nspec: {{ toJson .Values }}\n"
	random := rand.New(rand.NewPCG(seed, 0))
	files, cases := fixture.Files{}, map[string]helmCase{}
	for i := range count {
		name := fmt.Sprint("case", i)
		dir, own := "charts/"+name, randomValuesFile(random)
		maps.Copy(files, fixture.Files{
			"Chart.yaml":  "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0}]}",
			"values.yaml": randomValuesFile(random), "templates/values.yaml": printer,
			"charts/sub/Chart.yaml":  "{apiVersion: v2, name: sub, version: 1.0.0}",
			"charts/sub/values.yaml": randomValuesFile(random), "charts/sub/templates/values.yaml": printer,
		}.Under(dir))
		layers := "layers/" + name
		maps.Copy(files, fixture.Files{"1.yaml": randomValuesFile(random), "2.yaml": randomValuesFile(random), "own.yaml": own}.Under(layers))
		key, value := []string{"c", "sub.c", "global.c", "a"}[random.IntN(4)], []string{"null", "7"}[random.IntN(2)]
		cases[name] = helmCase{
			keys: fmt.Sprintf(`"valuesRevision": %q, "values": {"files": ["/%s/1.yaml", "/%[2]s/2.yaml"]},
				"source": {"path": %q, "targetRevision": %q, "helm": {"values": %q, "parameters": [{"name": %q, "value": %q}]}}`,
				[]string{"main", "main", "v1"}[i%3], layers, dir, []string{"main", "v1", "main"}[i%3], own, key, value),
			args: []string{dir, "-f", layers + "/1.yaml", "-f", layers + "/2.yaml", "-f", layers + "/own.yaml", "--set", key + "=" + value},
		}
	}
	for version := range helmPrograms {
		t.Run(version, func(t *testing.T) { wantEqualToHelm(t, version, files, cases) })
	}
}

func TestAChartSeesTheKindsOfARealCluster(t *testing.T) {
	t.Parallel()
	cluster := stack.Shared(t).Dev
	var version struct{ GitVersion string }
	fixture.Must(t, json.Unmarshal([]byte(cluster.Kubectl(t, "", "get", "--raw", "/version")), &version))
	repo := fixture.NewRepo(t)
	repo.Commit(fixture.Files{
		".argocd-fleet.json":      fmt.Sprintf(`{"clusters": {"prod": {"kubeVersion": %q}}}`, version.GitVersion),
		"web/.argocd.json":        `{"source": {"path": "web"}, "clusters": {"prod": {"enabled": true}}}`,
		"web/Chart.yaml":          "{apiVersion: v2, name: web, version: 1.0.0}",
		"web/templates/apis.yaml": `{apiVersion: example.com/v1, kind: APIs, all: "{{ join " " .Capabilities.APIVersions }}"}`,
	})
	ours := slices.DeleteFunc(strings.Fields(fixture.Field(fixture.Objects(t, repo.Fanout("template"))[0], "all")),
		func(api string) bool { return api == strings.ToLower(api) }) // Helm adds versions without kinds
	crds := cluster.Kubectl(t, "", "get", "customresourcedefinitions", "--output", "name")
	var served []string
	for line := range strings.Lines(cluster.Kubectl(t, "", "api-resources", "--verbs", "list", "--no-headers")) {
		columns := strings.Fields(line)
		apiVersion, kind := columns[len(columns)-3], columns[len(columns)-1]
		if group, _, _ := strings.Cut(apiVersion, "/"); !strings.Contains(crds, "/"+columns[0]+"."+group+"\n") {
			served = append(served, apiVersion+"/"+kind)
		}
	}
	served = append(served, "autoscaling/v1/HorizontalPodAutoscaler") // kubectl shows only a kind's preferred version
	slices.Sort(served)
	if difference := cmp.Diff(served, ours); difference != "" {
		t.Errorf("Kubernetes %s (-served +ours):\n%s", version.GitVersion, difference)
	}
}

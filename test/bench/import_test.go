package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkImport imports 1,000 apps on 10 clusters from each form of input, and reports the peak of memory and
// the time beside that of rendering the result. It needs GNU time on PATH.
func BenchmarkImport(b *testing.B) {
	for _, form := range []struct{ name, input string }{
		{"documents", strings.Join(importedApplications(b, false), "---\n")},
		{"kubectl-yaml", kubectlList(importedApplications(b, true))},
		{"kubectl-json", `{"kind": "List", "items": [` + jsonItems(b, importedApplications(b, true)) + "]}"},
		{"set", importedSet()},
	} {
		b.Run(form.name, func(b *testing.B) {
			dir := b.TempDir()
			fixture.Files{"input.yaml": form.input}.Write(b, dir)
			const url = "--repo-url=https://git.example.com/config.git"
			for b.Loop() {
				fixture.Must(b, os.RemoveAll(filepath.Join(dir, "apps")))
				start := time.Now()
				peak := peakOfOneRun(b, fixture.Fanout(b, dir, "import", filepath.Join(dir, "input.yaml"), "--out", filepath.Join(dir, "apps"), url))
				importing := time.Since(start)
				rendered := fixture.Output(b, fixture.Fanout(b, dir, "render", "apps", "-o", "json", url))
				if count := strings.Count(rendered, "\n"); count != 10_000 {
					b.Fatalf("%d Applications, want 10,000", count)
				}
				b.ReportMetric(peak, "MiB")
				b.ReportMetric(importing.Seconds()/(time.Since(start)-importing).Seconds(), "import/render")
			}
		})
	}
}

const importedSpec = `spec:
  project: platform
  destination: {server: "https://CLUSTER.example.com", namespace: "APP"}
  syncPolicy: {automated: {prune: true, selfHeal: true}, syncOptions: [CreateNamespace=true]}
  sources:
  - repoURL: https://charts.example.com
    chart: "APP"
    targetRevision: 1.2.3
    helm: {ignoreMissingValueFiles: true, valueFiles: ["$values/apps/APP/values.yaml", "$values/apps/APP/values.CLUSTER.yaml"]}
  - {repoURL: "https://git.example.com/config.git", targetRevision: main, ref: values}
`

func importedApplications(b *testing.B, live bool) (documents []string) {
	text := "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: APP-CLUSTER, namespace: argocd}\n" + importedSpec
	if live {
		text += "status:\n  resources:\n" + strings.Repeat("  - {group: apps, kind: Deployment, name: APP, namespace: APP, status: Synced, version: v1}\n", 20)
	}
	var object map[string]any
	fixture.Must(b, yaml.Unmarshal([]byte(text), &object))
	block, err := yaml.Marshal(object)
	fixture.Must(b, err)
	for i := range 10_000 {
		documents = append(documents, strings.NewReplacer("APP", fmt.Sprint("app", i/10), "CLUSTER", fmt.Sprint("c", i%10)).Replace(string(block)))
	}
	return documents
}

func kubectlList(documents []string) string {
	var list strings.Builder
	for _, document := range documents {
		list.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n")
	}
	return "apiVersion: v1\nitems:\n" + list.String() + "kind: List\n"
}

func jsonItems(b *testing.B, documents []string) string {
	first, err := yaml.YAMLToJSON([]byte(documents[0]))
	fixture.Must(b, err)
	var indented bytes.Buffer
	fixture.Must(b, json.Indent(&indented, first, "        ", "    "))
	items := make([]string, len(documents))
	for i := range items {
		items[i] = strings.NewReplacer("app0", fmt.Sprint("app", i/10), "c0", fmt.Sprint("c", i%10)).Replace(indented.String())
	}
	return strings.Join(items, ",\n")
}

func importedSet() string {
	var secrets, elements strings.Builder
	for i := range 10 {
		fmt.Fprintf(&secrets, "{apiVersion: v1, kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: cluster, env: prod}}, "+
			"stringData: {name: c%d, server: \"https://c%[1]d.example.com\"}}\n---\n", i)
	}
	for i := range 1000 {
		fmt.Fprintf(&elements, "{app: app%d},", i)
	}
	template := strings.NewReplacer("APP", "{{app}}", "CLUSTER", "{{name}}").Replace(importedSpec)
	return secrets.String() + `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all}
spec:
  generators: [{matrix: {generators: [{list: {elements: [` + elements.String() + `]}}, {clusters: {selector: {matchLabels: {env: prod}}}}]}}]
  template:
    metadata: {name: "{{app}}-{{name}}"}
    ` + strings.ReplaceAll(template, "\n", "\n    ")
}

package workload

import (
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

const configURL = "https://git.example.com/config.git"

// files are a repo's contents by path. A content of "-> TARGET" is a symlink.
type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) fs() fs.FS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return fsys
}

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  value: %s\n", name, value)
}

// chart makes one ConfigMap whose value is the template expression given.
func chart(dir, expression string) files {
	return files{
		dir + "/Chart.yaml":        "{apiVersion: v2, name: web, version: 1.0.0}",
		dir + "/values.yaml":       "message: default",
		dir + "/templates/cm.yaml": configMap("web", "{{ "+expression+" | toString | quote }}"),
	}
}

func newSession(t *testing.T, options Options) *Session {
	t.Helper()
	options.Offline = true
	session := NewSession(t.Context(), options)
	t.Cleanup(session.Close)
	return session
}

func rendererFor(t *testing.T, repo files) *Renderer {
	t.Helper()
	return newSession(t, Options{}).Renderer(ConfigRepo{Files: repo.fs(), URL: configURL, Revision: "main"})
}

// app takes sources in YAML. They are in the config repo at main unless they say otherwise.
func app(t *testing.T, sources ...string) App {
	t.Helper()
	var all []*argo.Source
	for _, text := range sources {
		data, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		source, err := jsondoc.FromJSON(data)
		if err != nil {
			t.Fatal(err)
		}
		defaults := jsondoc.NewObject(jsondoc.T("repoURL", configURL), jsondoc.T("targetRevision", "main"))
		all = append(all, (*argo.Source)(jsondoc.Overlay(defaults, source)))
	}
	var spec *argo.Spec
	if len(all) == 1 {
		spec = spec.WithSource(all[0])
	} else {
		spec = spec.WithSources(jsondoc.NewList(all...))
	}
	named := (*argo.Application)(jsondoc.NewObject(jsondoc.O("metadata", jsondoc.T("name", "web-prod"))))
	return App{Application: named.WithSpec(spec)}
}

// summary is "name=value" for each ConfigMap, or the error.
func summary(result Result) string {
	if result.Err != nil {
		return "error: " + result.Err.Error()
	}
	var parts []string
	for _, resource := range result.Resources {
		data, _ := resource["data"].(map[string]any)
		parts = append(parts, fmt.Sprintf("%s=%v", resource.Name(), data["value"]))
	}
	for _, what := range result.NotRendered {
		parts = append(parts, "without "+what)
	}
	for _, warning := range result.Warnings {
		parts = append(parts, warning.Text)
	}
	return strings.Join(parts, "; ")
}

// wantResult compares a whole summary, or part of an error.
func wantResult(t *testing.T, result Result, want string) {
	t.Helper()
	got := summary(result)
	if cause, isError := strings.CutPrefix(want, "error: "); got != want && (!isError || result.Err == nil || !strings.Contains(got, cause)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

package importer

import (
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

const wellFormed = `{"kind": "List", "items": [
{"apiVersion": "v1", "kind": "Secret", "metadata": {"labels": {"argocd.argoproj.io/secret-type": "cluster", "env": "lab"}}, "stringData": {"name": "dev", "server": "https://dev"}},
{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "web-dev", "labels": {"a": "b"}, "finalizers": []},
 "spec": {"destination": {"server": "https://dev", "namespace": "n"}, "syncPolicy": {"automated": {"prune": true}, "syncOptions": ["A=true"]},
  "sources": [{"repoURL": "https://c", "chart": "web", "targetRevision": "1", "helm": {"valueFiles": ["$values/a"], "parameters": [{"name": "a"}]}},
   {"repoURL": "https://v", "targetRevision": "main", "ref": "values"}]}},
{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "web"}, "spec": {"goTemplate": true, "templatePatch": "spec: {}",
 "generators": [{"matrix": {"generators": [{"list": {"elements": [{"a": "x"}, {"a": "y"}]}},
  {"merge": {"mergeKeys": ["name"], "generators": [{"clusters": {"values": {"v": "1"}}}, {"clusters": {"selector": {"matchLabels": {"env": "lab"}}}}]}}]}}],
 "template": {"metadata": {"name": "web-{{.a}}-{{.name}}"}, "spec": {"destination": {"name": "{{.name}}"}, "source": {"repoURL": "https://c", "chart": "web", "targetRevision": "1"}}}}}]}`

// Whichever value has the wrong type, a loss is reported and the files that are left render.
func TestWrongTypesNeverSpoilTheOutput(t *testing.T) {
	document, err := jsondoc.FromJSON([]byte(wellFormed))
	if err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []*jsondoc.Node{{Kind: jsondoc.Null}, jsondoc.NewInt(7), jsondoc.NewString("x y"), jsondoc.NewStrings("x"), jsondoc.NewObject(jsondoc.M("x", jsondoc.NewInt(1)))} {
		for _, variant := range eachReplaced(document, wrong) {
			var in Input
			in.Add("in", variant.AppendJSON(nil))
			where := target(fstest.MapFS{})
			result := Import(&in, where)
			if result.Equal < result.Applications && !result.Findings.HasErrors() {
				t.Fatalf("%s, with no error, for %s", result.Summary(), variant.JSON())
			}
			rendered := expand.Run(written(result), where.Root, expand.Scope{})
			if len(result.Files) > 0 && (rendered.Failed() || len(rendered.Objects) != result.Equal) {
				t.Fatalf("%s, and %d render, for %s\n%s", result.Summary(), len(rendered.Objects), variant.JSON(), rendered.Findings.Text(false))
			}
		}
	}
}

// eachReplaced gives a copy of the tree for each of its values, with that value replaced.
func eachReplaced(tree, with *jsondoc.Node) []*jsondoc.Node {
	variants := []*jsondoc.Node{with}
	for _, m := range tree.Members {
		for _, changed := range eachReplaced(m.Value, with) {
			variants = append(variants, tree.Map(func(_ string, value *jsondoc.Node) *jsondoc.Node {
				if value == m.Value {
					return changed
				}
				return value
			}))
		}
	}
	return variants
}

func written(result *Result) fstest.MapFS {
	files := fstest.MapFS{}
	for _, file := range result.Files {
		files[file.Path] = &fstest.MapFile{Data: file.Text}
	}
	return files
}

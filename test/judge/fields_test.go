package judge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// filled returns a value in which every field, at any depth, is set.
func filled[T any]() *T {
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

func fill(v reflect.Value) {
	switch special := v.Addr().Interface().(type) {
	case *runtime.RawExtension:
		special.Raw = []byte(`{"a":1}`)
		return
	case *intstr.IntOrString:
		*special = intstr.FromInt32(2)
		return
	case *v1alpha1.SyncOptions:
		*special = v1alpha1.SyncOptions{"CreateNamespace=true"}
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString("1s") // a name, a path and a duration alike
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int64:
		v.SetInt(2)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("k"), item)
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fill(v.Field(i))
			}
		}
	default:
		panic("cannot fill " + v.Type().String())
	}
}

func TestEveryFieldOfAnApplicationSpecPassesThrough(t *testing.T) {
	want := filled[v1alpha1.ApplicationSpec]()
	// A source has only one type, so its fields are spread over several.
	all := *want.Source
	all.RepoURL = "https://git.example.com/other.git"
	of := func(source v1alpha1.ApplicationSource) v1alpha1.ApplicationSource {
		source.RepoURL, source.Path, source.TargetRevision = all.RepoURL, all.Path, all.TargetRevision
		return source
	}
	rest := all
	rest.Chart, rest.Helm, rest.Kustomize, rest.Directory, rest.Plugin = "", nil, nil, nil, nil
	want.Sources = v1alpha1.ApplicationSources{
		{RepoURL: "https://charts.example.com", Chart: all.Chart, TargetRevision: "1.0.0", Helm: all.Helm},
		of(v1alpha1.ApplicationSource{Kustomize: all.Kustomize}),
		of(v1alpha1.ApplicationSource{Directory: all.Directory}),
		of(v1alpha1.ApplicationSource{Plugin: all.Plugin}),
		rest,
	}
	// The hydrator takes the place of a source, and is reached with "patch".
	want.Source, want.SourceHydrator, want.Destination.Server = nil, nil, ""

	var file map[string]any
	fixture.Must(t, json.Unmarshal(toJSON(t, want), &file))
	file["clusters"] = map[string]any{"dev": map[string]any{"enabled": true}}
	printed := render(t, fixture.Files{"app/.argocd.json": string(toJSON(t, file))})[0]

	judgeObject(t, printed)
	if got := decodeStrictly[v1alpha1.Application](t, printed).Spec; !reflect.DeepEqual(&got, want) {
		t.Errorf("printed\n%s\nwant\n%s", toJSON(t, got), toJSON(t, want))
	}
}

func TestEveryFieldOfAProjectPassesThrough(t *testing.T) {
	want := filled[v1alpha1.AppProjectSpec]()
	want.SyncWindows[0].Kind, want.SyncWindows[0].Schedule, want.SyncWindows[0].Duration = "deny", "0 22 * * *", "8h"
	printed := render(t, fixture.Files{
		".argocd-fleet.json": fmt.Sprintf(`{"projects": {"all": %s}}`, toJSON(t, want)),
		"app/.argocd.json":   `{"source": {"path": "app"}, "clusters": {"dev": {"enabled": false}}}`,
	})[0]
	if got := decodeStrictly[v1alpha1.AppProject](t, printed).Spec; !reflect.DeepEqual(&got, want) {
		t.Errorf("printed\n%s\nwant\n%s", toJSON(t, got), toJSON(t, want))
	}
}

func TestFieldsOfArgoCD3PassThrough(t *testing.T) {
	const newer = `
		"sources": [
			{"repoURL": "oci://registry.example.com/manifests", "path": ".", "targetRevision": "1.0.0"},
			{"repoURL": "https://git.example.com/other.git", "path": "a", "targetRevision": "1.*", "tagPrefix": "api/",
			 "kustomize": {"ignoreMissingComponents": true, "labelIncludeTemplates": true, "labelWithoutSelector": true}}
		],
		"syncPolicy": {"automated": {"prune": true}, "retry": {"limit": 3, "refresh": true}}`
	printed := render(t, fixture.Files{"app/.argocd.json": `{"clusters": {"dev": {"enabled": true}},` + newer + `}`})[0]

	var want, got any
	fixture.Must(t, json.Unmarshal([]byte("{"+newer+"}"), &want))
	fixture.Must(t, json.Unmarshal(toJSON(t, printed.Object["spec"]), &got))
	if !within(want, got) {
		t.Errorf("printed %s", toJSON(t, got))
	}
}

// Argo CD drops each of these when it writes an Application back, and its root is then OutOfSync for ever.
func TestEmptyAndFalseValuesAreNotPrinted(t *testing.T) {
	const other = `"repoURL": "https://git.example.com/other.git", "path": "a"`
	layers := []string{
		`"source": {` + other + `, "directory": {"recurse": false}}`,
		`"source": {` + other + `, "directory": {"jsonnet": {"extVars": [], "libs": []}, "exclude": ""}}`,
		`"source": {` + other + `, "helm": {}}, "values": false`,
		`"source": {` + other + `, "helm": {"parameters": [], "skipCrds": false, "valuesObject": {}}}, "values": false`,
		`"source": {` + other + `, "helm": {"parameters": [{"name": "a", "value": "", "forceString": false}]}}`,
		`"source": {` + other + `, "helm": {"valuesObject": {"a": null, "b": {}, "c": false, "d": []}}}`,
		`"source": {` + other + `, "kustomize": {"images": [], "commonLabels": {}, "namePrefix": ""}}`,
		`"source": {` + other + `, "plugin": {"name": "", "env": []}}`,
		`"sources": [{` + other + `, "helm": {}, "ref": ""}]`,
		`"source": {` + other + `}, "syncPolicy": {}, "labels": {}, "annotations": {}, "info": [], "ignoreDifferences": []`,
		`"source": {` + other + `}, "syncPolicy": {"automated": {"prune": false, "selfHeal": false}, "syncOptions": []}`,
		`"source": {` + other + `}, "syncPolicy": {"automated": {"enabled": true}, "retry": {"limit": 0}}`,
		`"source": {` + other + `}, "syncPolicy": {"automated": {}}, "paused": true, "revisionHistoryLimit": 0`,
		`"source": {` + other + `}, "syncPolicy": {"managedNamespaceMetadata": {}}, "destination": {"namespace": ""}`,
		`"source": {` + other + `}, "ignoreDifferences": [{"group": "", "kind": "Secret", "jsonPointers": []}], "project": ""`,
	}
	files := fixture.Files{}
	for i, layer := range layers {
		files[fmt.Sprintf("case%02d/.argocd.json", i)] = `{"clusters": {"dev": {"enabled": true}}, ` + layer + `}`
	}
	printed := render(t, files)
	if len(printed) != len(layers) {
		t.Fatalf("printed %d Applications for %d files", len(printed), len(layers))
	}
	for _, object := range printed {
		judgeObject(t, object)
	}
}

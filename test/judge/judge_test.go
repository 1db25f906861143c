// Package judge has Argo CD's own code judge what the built product prints.
package judge

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/argo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// judgeObject fails unless Argo CD would take an Application or an AppProject exactly as it is.
func judgeObject(t *testing.T, object *unstructured.Unstructured) {
	t.Helper()
	switch object.GetKind() {
	case "Application":
		app := decodeStrictly[v1alpha1.Application](t, object)
		normal := argo.NormalizeApplicationSpec(&app.Spec)
		for i := range normal.Sources {
			argo.NormalizeSource(&normal.Sources[i]) // 2.14 normalises copies of these by mistake
		}
		if !reflect.DeepEqual(normal, &app.Spec) {
			t.Errorf("the normaliser changes %s:\n%s\nto\n%s", app.Name, toJSON(t, app.Spec), toJSON(t, normal))
		}
		requireRewriteKeeps(t, object, app)
	case "AppProject":
		project := decodeStrictly[v1alpha1.AppProject](t, object)
		if err := project.ValidateProject(); err != nil {
			t.Errorf("project %s: %v", project.Name, err)
		}
		requireRewriteKeeps(t, object, project)
	}
}

func decodeStrictly[T any](t *testing.T, object *unstructured.Unstructured) *T {
	t.Helper()
	typed := new(T)
	faults, err := strictjson.UnmarshalStrict(toJSON(t, object.Object), typed)
	if err != nil || len(faults) > 0 {
		t.Fatalf("%s does not decode strictly: %v %v", object.GetName(), err, faults)
	}
	return typed
}

// requireRewriteKeeps checks that no printed field is lost when Argo CD writes the object back
// from its Go type. The root would be OutOfSync over each such field.
func requireRewriteKeeps(t *testing.T, printed *unstructured.Unstructured, typed any) {
	t.Helper()
	var before, after any
	fixture.Must(t, json.Unmarshal(toJSON(t, printed.Object), &before))
	fixture.Must(t, json.Unmarshal(toJSON(t, typed), &after))
	if !within(before, after) {
		t.Errorf("Argo CD rewrites\n%s\nas\n%s", toJSON(t, before), toJSON(t, after))
	}
}

// within reports whether whole has everything that part has.
func within(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, isObject := whole.(map[string]any)
		for key, value := range part {
			if other, has := fields[key]; !has || !within(value, other) {
				return false
			}
		}
		return isObject
	case []any:
		items, isList := whole.([]any)
		return isList && slices.EqualFunc(part, items, within)
	}
	return part == whole
}

func toJSON(t *testing.T, value any) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	fixture.Must(t, err)
	return encoded
}

type finding struct{ Path, Code, Message string }

func decodeFindings(t *testing.T, report string) []finding {
	t.Helper()
	var decoded struct{ Findings []finding }
	fixture.Must(t, json.Unmarshal([]byte(report), &decoded))
	return decoded.Findings
}

// render prints the objects that some files give, outside any git checkout.
func render(t *testing.T, files fixture.Files) []*unstructured.Unstructured {
	t.Helper()
	dir := t.TempDir()
	files.Write(t, dir)
	return fixture.Objects(t, fixture.Output(t, fixture.Fanout(t, dir, "render", "--repo-url", configRepo)))
}

const configRepo = "https://git.example.com/config.git"

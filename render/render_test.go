package render_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/render"
)

func ExampleRender() {
	repo := fstest.MapFS{"apps/web/.argocd.json": {Data: []byte(`{
		"source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"},
		"clusters": {"staging": {"enabled": true}, "prod": {"enabled": true}}
	}`)}}
	result, err := render.Render(repo, render.Options{RepoURL: "https://git.example.com/config.git"})
	if err != nil {
		fmt.Println(err)
	}
	for _, object := range result.Objects {
		fmt.Println(object.Kind, object.Name)
	}
	// Output:
	// Application web-prod
	// Application web-staging
}

func TestAFailureHasFindingsAndNoObjects(t *testing.T) {
	result, err := render.Render(fstest.MapFS{"a/.argocd.json": {Data: []byte("{\n  \"projct\": \"x\"}")}}, render.Options{RepoURL: "r"})
	want := render.Finding{Severity: "error", Code: "unknown-key", Path: "a/.argocd.json", Line: 2, Column: 3, Message: `unknown key "projct"`, Hint: `did you mean "project"?`}
	if err == nil || !strings.Contains(err.Error(), "a/.argocd.json:2:3") || result.Objects != nil || len(result.Findings) != 1 || result.Findings[0] != want {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestTheCoreStaysLight(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"helm.sh/", "sigs.k8s.io/kustomize", "\nos/exec\n", "\nnet/http\n"} {
		if strings.Contains(string(imports), heavy) {
			t.Errorf("render depends on %s", strings.TrimSpace(heavy))
		}
	}
}

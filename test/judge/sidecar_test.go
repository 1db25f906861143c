package judge

import (
	"reflect"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/reposerver/repository"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/reposerver"
)

func exampleRoot(t *testing.T, repo *fixture.Repo) *v1alpha1.Application {
	root := decodeStrictly[v1alpha1.Application](t, fixture.Objects(t, repo.Read("examples/root.yaml"))[0])
	root.Spec.Source.RepoURL = repo.URL
	return root
}

// requireSameAsLocal checks that the sidecar gives a root what `render --root` gives it.
func requireSameAsLocal(t *testing.T, server *reposerver.Server, repo *fixture.Repo, root *v1alpha1.Application) []*unstructured.Unstructured {
	t.Helper()
	got, err := server.Manifests(root)
	fixture.Must(t, err)
	dir := t.TempDir()
	fixture.Files{"root.json": string(toJSON(t, root))}.Write(t, dir)
	want := fixture.Objects(t, repo.Fanout("render", "--root", dir+"/root.json"))
	for _, object := range got { // the sidecar alone says "none" with a null, for the root's apply
		if len(object.GetFinalizers()) == 0 {
			object.SetFinalizers(nil)
		}
	}
	if len(got) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("for %s the sidecar gives\n%s\nand a local run\n%s", root.Name, toJSON(t, got), toJSON(t, want))
	}
	return got
}

func TestSidecarGivesWhatALocalRunGives(t *testing.T) {
	config := reposerver.StartPlugin(t)
	if config.Spec.Discover.IsDefined() || config.Spec.Version != "" || len(config.Spec.Parameters.Static) == 0 {
		t.Errorf("plugin.yaml must announce parameters, and have neither discover nor version: %+v", config.Spec)
	}
	repo, server := examplesRepo(t), reposerver.New(t)
	requireSameAsLocal(t, server, repo, exampleRoot(t, repo))

	runs := []string{"examples/platform --per team", "examples/platform --per cluster"}
	for run := range exampleRuns {
		runs = append(runs, run)
	}
	for _, run := range runs {
		for _, root := range fixture.Objects(t, repo.Fanout(strings.Fields("bootstrap "+run)...)) {
			judgeObject(t, root)
			requireSameAsLocal(t, server, repo, fixture.As[v1alpha1.Application](t, root))
		}
	}
}

func TestSidecarTakesEachFormOfParameter(t *testing.T) {
	reposerver.StartPlugin(t)
	repo := examplesRepo(t)
	root := exampleRoot(t, repo)
	dir := "examples/previews"
	root.Spec.Destination.Namespace = "gitops"
	root.Spec.Source.Plugin.Parameters = v1alpha1.ApplicationSourcePluginParameters{
		{Name: "dir", String_: &dir},
		{Name: "cluster", OptionalArray: &v1alpha1.OptionalArray{Array: []string{"d*"}}},
		{Name: "vars", OptionalMap: &v1alpha1.OptionalMap{Map: map[string]string{"pr": "12"}}},
	}
	got := requireSameAsLocal(t, reposerver.New(t), repo, root)[0]
	if got.GetName() != "preview-12-storefront" || got.GetNamespace() != "gitops" {
		t.Errorf("printed %s/%s", got.GetNamespace(), got.GetName())
	}
}

func TestSidecarNeedsOnlyASubtreeAndNoGit(t *testing.T) {
	reposerver.StartPlugin(t)
	repo := examplesRepo(t)
	root := exampleRoot(t, repo)
	requireSameAsLocal(t, reposerver.New(t, func(settings *repository.RepoServerInitConstants) {
		settings.CMPTarExcludedGlobs = []string{".git/*"}
	}), repo, root)

	subtrees := reposerver.New(t, func(settings *repository.RepoServerInitConstants) { settings.CMPUseManifestGeneratePaths = true })
	for _, paths := range []string{".", "/examples", "/"} {
		root.Annotations = map[string]string{v1alpha1.AnnotationKeyManifestGeneratePaths: paths}
		requireSameAsLocal(t, subtrees, repo, root)
	}
}

func TestSidecarFailsWholeOnOneBrokenFile(t *testing.T) {
	reposerver.StartPlugin(t)
	repo := examplesRepo(t)
	repo.Commit(fixture.Files{"examples/selective/other/.argocd.json": "{\n  \"clustres\": {}\n}"})
	objects, err := reposerver.New(t).Manifests(exampleRoot(t, repo))
	if err == nil || !strings.Contains(err.Error(), "examples/selective/other/.argocd.json:2:3") {
		t.Errorf("got %d objects and the error %v", len(objects), err)
	}
}

func TestPlainDirectoryChildSkipsTheAppFile(t *testing.T) {
	repo := examplesRepo(t)
	child := fixture.Objects(t, repo.Fanout("render", "examples/manifests", "--app", "settings"))[0]
	objects, err := reposerver.New(t).Manifests(fixture.As[v1alpha1.Application](t, child))
	if err != nil || len(objects) != 1 || objects[0].GetKind() != "ConfigMap" {
		t.Errorf("got %s and the error %v", toJSON(t, objects), err)
	}
}

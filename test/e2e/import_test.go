//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// The real controller and import are given the same sets and cluster Secrets, and must agree.
func TestImportAgreesWithTheApplicationSetController(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(fixture.Chart("adopt", "1.0.0").Under("chart"))
	for name, metadata := range map[string]string{
		"adopt-eu":  `{"labels": {"adopt": "yes", "env": "prod", "region": "eu"}, "annotations": {"account": "111"}}`,
		"adopt-us":  `{"labels": {"adopt": "yes", "env": "prod", "region": "us"}, "annotations": {"account": "222"}}`,
		"adopt-lab": `{"labels": {"adopt": "yes", "env": "lab", "region": "eu", "adopt-lab": ""}}`,
	} {
		s.Alias(t, name, s.Dev)
		s.InCluster.Patch(t, "secrets", stack.Namespace, "stack-cluster-"+name, `{"metadata": `+metadata+`}`)
	}
	text, err := os.ReadFile("testdata/import/sets.yaml")
	fixture.Must(t, err)
	sets := strings.ReplaceAll(string(text), "REPO", repo.URL)
	s.Own(t, repo)
	s.InCluster.Apply(t, sets)
	t.Cleanup(func() { s.InCluster.Kubectl(t, sets, "delete", "--filename", "-") })

	fixture.Files{"applicationsets/sets.yaml": sets}.Write(t, repo.Dir)
	reader{t, "import.md", repo.Dir, s.InCluster}.follow("kubectl get secrets", "secret-type=cluster", "secret-type=cluster,adopt")
	var ours []*v1alpha1.Application
	for _, object := range fixture.Objects(t, repo.Fanout("render", "apps")) {
		ours = append(ours, fixture.As[v1alpha1.Application](t, object))
	}

	const generated = 23
	stack.Eventually(t, func() error { return stack.Equal("the controller is done", len(s.AppsOf(t, repo)) >= generated, true) })
	if diff := cmp.Diff(importComparable(t, s.AppsOf(t, repo)), importComparable(t, ours)); diff != "" {
		t.Errorf("-controller +import:\n%s", diff)
	}

	// The page's other way in: the Applications that run. It ends with status 0 only if all came back equal.
	repo.Git("clean", "-fd")
	live := "get applications " + strings.Join(slices.Sorted(maps.Keys(importComparable(t, ours))), " ")
	reader{t, "import.md", repo.Dir, s.InCluster}.follow("kubectl get applications", "get applications", strings.ReplaceAll(live, stack.Namespace+"/", ""))
	fixture.Must(t, stack.Equal("the Applications imported live", len(fixture.Objects(t, repo.Fanout("render", "apps"))), generated))

	// The flags read all that Argo CD holds. Other tests' Applications are among that, so the status is not ours to judge.
	repo.Git("clean", "-fd")
	read := fixture.Exec(t, fixture.Fanout(t, repo.Dir, "import", "--kubeconfig", s.InCluster.Kubeconfig, "--out", "apps"))
	all := map[string]string{}
	for _, object := range fixture.Objects(t, repo.Fanout("render", "apps")) {
		maps.Copy(all, importComparable(t, []*v1alpha1.Application{fixture.As[v1alpha1.Application](t, object)}))
	}
	for name, want := range importComparable(t, ours) {
		if diff := cmp.Diff(want, all[name]); diff != "" {
			t.Errorf("%s, -from the sets +through the kubeconfig:\n%s\n%s", name, diff, read.Stderr)
		}
	}
}

// importComparable gives each Application as YAML by name, without the labels and the annotation that render adds.
func importComparable(t *testing.T, apps []*v1alpha1.Application) map[string]string {
	texts := map[string]string{}
	for _, app := range apps {
		for _, entries := range []map[string]string{app.Labels, app.Annotations} {
			maps.DeleteFunc(entries, func(key, _ string) bool { return strings.HasPrefix(key, "argocd-fanout/") })
		}
		if source := app.Spec.Source; source != nil && source.TargetRevision == "" {
			source.TargetRevision = "HEAD"
		}
		text, err := yaml.Marshal(v1alpha1.Application{
			ObjectMeta: metav1.ObjectMeta{Labels: app.Labels, Annotations: app.Annotations, Finalizers: app.Finalizers},
			Spec:       app.Spec,
		})
		fixture.Must(t, err)
		texts[fmt.Sprintf("%s/%s", app.Namespace, app.Name)] = string(text)
	}
	return texts
}

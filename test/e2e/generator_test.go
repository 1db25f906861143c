//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

const generatorShopFile = generatorDir + "/shop/.argocd.json"

// generatorShop is an app that syncs itself, and whose workloads would go with its Application.
func generatorShop(name string) []fixture.Files {
	return []fixture.Files{fixture.Chart(name, "1.0.0").Under(generatorDir + "/shop"), {generatorShopFile: `{
  "name": "` + name + `", "source": {"path": "{{dir}}", "helm": {"valuesObject": {"message": "one"}}},
  "destination": {"namespace": "default"}, "syncPolicy": {"automated": {"prune": true}}, "onRemove": "delete",
  "clusters": {"dev": {"enabled": true}, "prod": {"enabled": true}}}`}}
}

func TestGeneratorGivesWhatRenderPrintsAndFailuresRemoveNothing(t *testing.T) {
	g := newGeneratorSite(t)
	g.InCluster.Apply(t, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: generator},
  spec: {sourceRepos: ["*"], destinations: [{name: "*", namespace: "*"}]}}`)
	g.repo.Commit(append(generatorShop("generator-shop"), fixture.Files{
		generatorDir + "/odd/values.yaml": "message: odd\n",
		generatorDir + "/odd/.argocd.json": `{
  "name": "generator-odd", "project": "generator", "destination": {"namespace": "default"}, "syncWave": 2,
  "source": {"repoURL": "` + fixture.ServeCharts(t, fixture.Chart("generator-odd", "1.0.0")) + `", "chart": "generator-odd", "targetRevision": "1.0.0",
    "helm": {"parameters": [{"name": "a", "value": "1.10"}], "valuesObject": {
      "legend": "{{ .Labels.pod }} \\{{cluster}}", "text": "<a> & \"b\": 'c'\n\u00e9\u2028 no", "empty": [{}, [], "", null], "off": false,
      "numbers": [0, 1000000, 9007199254740992, 0.5], "$retainKeys": ["a"], "$setElementOrder/a": []}}},
  "labels": {"tier": "1"}, "annotations": {"note": "{{ .project }}"}, "info": [{"name": "a", "value": "b"}], "revisionHistoryLimit": 0,
  "ignoreDifferences": [{"kind": "ConfigMap", "jsonPointers": ["/data/a"]}],
  "syncPolicy": {"automated": {}, "retry": {"limit": 2}, "syncOptions": {"CreateNamespace": true}},
  "clusters": {"staging": {"enabled": true}, "prod": {"enabled": true, "paused": true}}}`,
	})...)
	g.follow("apply -f examples/generator/applicationset.yaml")
	g.awaitRendered()
	g.Prod.AwaitConfigMap(t, "default", "generator-shop", map[string]string{"message": "one"})
	survived := g.watchSurvival("generator-shop-dev", "generator-shop-prod", "generator-odd-staging", "generator-odd-prod")

	g.repo.SetDown(true)
	g.awaitError("502: git ls-remote")
	survived()
	g.repo.SetDown(false)

	g.repo.Replace(generatorShopFile, `"clusters"`, `"clusterz"`)
	g.repo.Commit()
	g.awaitError(generatorShopFile + `:4:3: error: unknown key "clusterz"`)
	survived()

	g.repo.Replace(generatorShopFile, `"clusterz"`, `"clusters"`)
	g.repo.Replace(generatorShopFile, `"one"`, `"two"`)
	g.repo.Commit()
	g.awaitRendered()
	survived()

	// A valid edit does remove, and the workloads go only where the file says so.
	g.Staging.Await(t, "configmaps", "default", "generator-odd")
	g.repo.Replace(generatorShopFile, `"dev": {"enabled": true}`, `"dev": {"enabled": false}`)
	g.repo.Replace(generatorDir+"/odd/.argocd.json", `"staging": {"enabled": true}`, `"staging": {"enabled": false}`)
	g.repo.Commit()
	g.awaitRendered()
	if g.Dev.Get(t, "configmaps", "default", "generator-shop") != nil || g.Staging.Get(t, "configmaps", "default", "generator-odd") == nil {
		t.Error("the workloads did not follow onRemove")
	}
}

func TestGeneratorAndSidecarHandOverWithoutDeleting(t *testing.T) {
	g := newGeneratorSite(t)
	g.collectGarbage()
	g.repo.Commit(generatorShop("generator-move")...)
	g.InCluster.Kubectl(t, "", "apply", "-f", g.workDir+"/examples/root.yaml")
	// The worst case: deleting this root as it is would take everything along.
	g.InCluster.Patch(t, "applications", stack.Namespace, generatorSet, `{"metadata": {"finalizers": ["`+v1alpha1.ResourcesFinalizerName+`"]}}`)
	survived := g.watchSurvival("generator-move-dev", "generator-move-prod")
	workload := g.Prod.AwaitConfigMap(t, "default", "generator-move", map[string]string{"message": "one"}).GetUID()
	g.AwaitSynced(t, generatorSet)

	g.follow("delete application selective")
	g.repo.Replace(generatorShopFile, `"one"`, `"two"`)
	g.repo.Commit()
	g.awaitRendered()
	g.Prod.AwaitConfigMap(t, "default", "generator-move", map[string]string{"message": "two"})
	survived()

	g.follow("delete applicationset selective")
	g.repo.Replace(generatorShopFile, `"two"`, `"three"`)
	g.Deliver(t, generatorSet, g.repo.Commit())
	after := g.Prod.AwaitConfigMap(t, "default", "generator-move", map[string]string{"message": "three"}).GetUID()
	g.AwaitSynced(t, generatorSet)
	if survived(); after != workload || len(g.owned()) > 0 {
		t.Errorf("the workload was %s and is %s; %d Applications still name the ApplicationSet as their owner", workload, after, len(g.owned()))
	}
}

func TestANullReachesTheClusterThroughTheGenerator(t *testing.T) {
	g := newGeneratorSite(t)
	file, charts := generatorDir+"/nulls/.argocd.json", fixture.ServeCharts(t, valuesChart())
	for i, step := range []struct{ values, limits string }{
		{`{"limits": {"cpu": null}}`, `{"memory":"1Gi"}`},
		{`{"limits": {"cpu": "1"}}`, `{"cpu":"1","memory":"1Gi"}`},
		{`{"limits": {"memory": null}}`, `{"cpu":"200m"}`},
	} {
		source := chartSource(charts, `{"valuesObject": `+step.values+`}`)
		commit := g.repo.Commit(fixture.Files{file: valuesApp(source, `"name": "generator-null", "values": false, `+enabledOnDev)})
		if i == 0 {
			g.follow("apply -f examples/generator/applicationset.yaml")
		}
		g.refreshUntil(func() error {
			workload := g.Dev.Get(t, "configmaps", "default", "generator-null-dev")
			if workload == nil {
				return fmt.Errorf("%s has deployed nothing", commit)
			}
			return stack.Equal("the limits", fixture.Field(workload, "data", "limits"), step.limits)
		})
	}
	g.InCluster.Delete(t, "applicationsets", stack.Namespace, generatorSet)
	g.InCluster.Delete(t, "applications", stack.Namespace, "generator-null-dev") // it has no source in the repo
}

// The values that serve refuses are fed to the example's template by a list generator, to show that each would change.
func TestGeneratorRefusesOnlyValuesThatWouldChange(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	s.Own(t, repo)
	repo.CopyFromProject("examples/generator")
	var elements []string
	sent := map[string]*unstructured.Unstructured{}
	for name, values := range map[string]string{"directive": `{"a": {"$patch": "x"}}`, "number": `{"a": 9007199254740993}`} {
		fixture.Files{name + "/.argocd.json": `{"name": "generator-` + name + `", "values": false, "clusters": {"dev": {"enabled": true}},
  "source": {"path": "examples", "helm": {"valuesObject": {"kept": 1, "tried": ` + values + `}}}}`}.Write(t, repo.Dir)
		if result := fixture.Exec(t, fixture.Fanout(t, repo.Dir, "validate", name, "--generator")); !strings.Contains(result.Stdout, "[not-for-applicationset]") {
			t.Errorf("%s is not refused: %+v", name, result)
		}
		rendered := repo.Fanout("render", name, "-o", "json")
		sent["generator-"+name+"-dev"] = fixture.Objects(t, rendered)[0]
		elements = append(elements, fmt.Sprintf(`{"applicationName": "generator-%s-dev", "project": "default", "application": %s}`, name, rendered))
	}
	set := fixture.Objects(t, repo.Read("examples/generator/applicationset.yaml"))[0]
	set.SetName("generator-values")
	list := map[string]any{"list": map[string]any{"elements": []any{}, "elementsYaml": "[" + strings.Join(elements, ",") + "]"}}
	fixture.Must(t, unstructured.SetNestedSlice(set.Object, []any{list}, "spec", "generators"))
	s.InCluster.ApplyObject(t, set)
	defer s.InCluster.Delete(t, "applicationsets", stack.Namespace, set.GetName())
	for name, want := range sent {
		values := func(app *unstructured.Unstructured) map[string]any {
			found, _, _ := unstructured.NestedMap(app.Object, "spec", "source", "helm", "valuesObject")
			return found
		}
		if got := values(s.InCluster.Await(t, "applications", stack.Namespace, name)); got["kept"] != int64(1) || reflect.DeepEqual(got, values(want)) {
			t.Errorf("%s arrived as %v", name, got)
		}
	}
}

func TestGeneratorManifestsAreAcceptedAsRestrictedPods(t *testing.T) {
	t.Parallel()
	s := stack.Shared(t)
	s.Staging.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: generator-restricted, labels: {pod-security.kubernetes.io/warn: restricted}}}`)
	built := fixture.Output(t, exec.Command("kustomize", "build", fixture.Path("examples", "generator")))
	accepted := s.Staging.Kubectl(t, strings.ReplaceAll(built, "namespace: argocd", "namespace: generator-restricted"),
		"apply", "--server-side", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-o", "name", "-f", "-")
	if strings.Count(accepted, generatorName) != 3 {
		t.Errorf("accepted:\n%s", accepted)
	}
}

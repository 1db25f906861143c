//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func exampleRepo(t *testing.T, paths ...string) *fixture.Repo {
	repo := fixture.NewRepo(t)
	repo.CopyFromProject(paths...)
	repo.Commit()
	return repo
}

const exampleRepoURL = "https://git.example.com/config.git"

func deploymentReplicas(deployment *unstructured.Unstructured) int64 {
	replicas, _, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas")
	return replicas
}

func TestExampleRootAndManifests(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), exampleRepo(t, "examples")
	s.InCluster.Apply(t, strings.Replace(repo.Read("examples/root.yaml"), exampleRepoURL, repo.URL, 1))
	s.Own(t, repo)
	reader{t, "install.md", repo.Dir, s.InCluster}.follow("argocd-fanout bootstrap examples/selective", "selective", "manifests")

	for _, want := range []struct {
		cluster  *stack.Cluster
		name     string
		replicas int64
	}{{s.Dev, "web", 1}, {s.Staging, "web", 2}, {s.Staging, "api", 1}, {s.Prod, "api", 3}} {
		got := deploymentReplicas(want.cluster.Await(t, "deployments", want.name, want.name))
		fixture.Must(t, stack.Equal("replicas of "+want.name+" on "+want.cluster.Name, got, want.replicas))
	}
	s.Prod.Await(t, "configmaps", "settings", "settings")
	s.RequireStaysSynced(t, "selective")
	s.RequireStaysSynced(t, "manifests")
}

func TestExamplePlatform(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), exampleRepo(t, "examples/platform")
	root := s.Bootstrap(t, repo, "examples/platform", "--name", "platform-root")[0]

	for _, service := range []string{"api", "ledger"} {
		s.Dev.Await(t, "deployments", "payments-"+service+"-dev", service)
		staging := s.Staging.Await(t, "deployments", "payments-"+service+"-staging", service)
		fixture.Must(t, stack.Equal("replicas in staging", deploymentReplicas(staging), 2))
	}
	s.InCluster.Await(t, "configmaps", "platform-system", "cloud-provider")
	s.InCluster.Await(t, "serviceaccounts", "platform-system", "provisioner")
	s.AwaitSynced(t, "claim-dev-database", "claim-prod-database", "claim-prod-queue", "gateway-api-dev")
	s.RequireStaysSynced(t, root)

	// Production waits for a person, and lies under the nightly window.
	prod := s.App(t, "gateway-api-prod")
	if prod.Status.Sync.Status != v1alpha1.SyncStatusCodeOutOfSync || prod.Status.OperationState != nil {
		t.Errorf("production did not wait: %s", stack.Describe(prod))
	}
	project := fixture.As[v1alpha1.AppProject](t, s.InCluster.Get(t, "appprojects", stack.Namespace, "payments"))
	if windows := project.Spec.SyncWindows; !windows.Matches(prod).HasWindows() || windows.Matches(s.App(t, "gateway-api-dev")).HasWindows() {
		t.Error("the deny window must cover production alone")
	}
	fixture.Must(t, stack.Equal("the catalogue label", prod.Labels["catalog.example.com/tier"], "edge"))

	// So that the test also passes at night.
	repo.Replace("examples/platform/.argocd-fleet.json", `"kind": "deny"`, `"kind": "deny", "manualSync": true`)
	// A claim that leaves git stays, and a new folder is a new Application.
	const claims = "examples/platform/teams/platform/infra/claims/"
	repo.Replace(claims+"prod/queue/claim.yaml", "name: queue", "name: topic")
	repo.Git("mv", claims+"dev/database", claims+"dev/cache")
	repo.Replace(claims+"dev/cache/claim.yaml", "name: database", "name: cache")
	commit := repo.Commit()
	s.Deliver(t, root, commit)
	s.Deliver(t, "claim-prod-queue", commit)
	s.InCluster.Await(t, "configmaps", "platform-claims-prod", "topic")
	s.InCluster.Await(t, "configmaps", "platform-claims-dev", "cache")
	s.InCluster.AwaitGone(t, "applications", stack.Namespace, "claim-dev-database")
	s.AwaitApp(t, "claim-prod-queue", "done", func(app *v1alpha1.Application) bool { return app.Operation == nil })
	for namespace, name := range map[string]string{"platform-claims-prod": "queue", "platform-claims-dev": "database"} {
		if s.InCluster.Get(t, "configmaps", namespace, name) == nil {
			t.Errorf("the claim %s/%s was pruned", namespace, name)
		}
	}

	s.AwaitSynced(t, root)
	s.Sync(t, "gateway-api-prod")
	fixture.Must(t, stack.Equal("replicas in production", deploymentReplicas(s.Prod.Await(t, "deployments", "payments-api-prod", "api")), 4))

	// An autoscaler's change is no difference.
	s.Dev.Patch(t, "deployments", "payments-api-dev", "api", `{"spec": {"replicas": 7}}`)
	s.Refresh(t, "gateway-api-dev")
	s.AwaitSynced(t, "gateway-api-dev")
	fixture.Must(t, stack.Equal("replicas on dev", deploymentReplicas(s.Dev.Get(t, "deployments", "payments-api-dev", "api")), 7))
}

func TestExamplePreviews(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), exampleRepo(t, "examples/previews")
	s.Own(t, repo)
	heads := map[string]string{}
	for _, number := range []string{"7", "8"} {
		heads[number] = repo.CommitOn("pr-"+number, fixture.Files{"examples/previews/storefront/values.dev.yaml": "message: from pull request " + number})
	}
	set := fixture.Objects(t, strings.Replace(repo.Read("examples/previews/applicationset.yaml"), exampleRepoURL, repo.URL, 1))[0]
	open := func(numbers ...string) {
		elements := []any{}
		for _, number := range numbers {
			elements = append(elements, map[string]any{"number": number, "head_sha": heads[number]})
		}
		generators := []any{map[string]any{"list": map[string]any{"elements": elements}}}
		fixture.Must(t, unstructured.SetNestedSlice(set.Object, generators, "spec", "generators"))
		s.InCluster.ApplyObject(t, set)
	}
	t.Cleanup(func() { s.InCluster.Delete(t, "applicationsets", stack.Namespace, set.GetName()) })

	open("7", "8")
	for number, head := range heads {
		deployment := fmt.Sprint(s.Dev.Await(t, "deployments", "previews", "preview-"+number+"-storefront").Object["spec"])
		if want := []string{"storefront:" + head, "from pull request " + number}; slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(deployment, text) }) {
			t.Errorf("preview %s lacks one of %q: %s", number, want, deployment)
		}
	}
	s.AwaitSynced(t, "preview-7", "preview-7-storefront")

	open("8")
	s.InCluster.AwaitGone(t, "applications", stack.Namespace, "preview-7")
	s.Dev.AwaitGone(t, "deployments", "previews", "preview-7-storefront")
	if s.Dev.Get(t, "deployments", "previews", "preview-8-storefront") == nil {
		t.Error("closing one pull request removed the other's preview")
	}
}

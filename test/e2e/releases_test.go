//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// releasedApps are one Deployment as a chart and as a kustomization, which names its image's registry itself.
func releasedApps() []fixture.Files {
	deployment := func(name, image, replicas string) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %s ,
  selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: api, image: "%[3]s"}]}}}}`, name, replicas, image)
	}
	const app = `{
		"source": {"path": "{{dir}}"}, "images": {"api": "1.9"}, %s
		"destination": {"namespace": "default"}, "syncPolicy": {"automated": {}},
		"clusters": {"staging": {"enabled": true}, "prod": {"enabled": true}}}`
	return []fixture.Files{
		{".argocd-fleet.json": `{"clusters": {"staging": {}, "prod": {}},
			"stages": [{"name": "test", "match": "name=staging"}, {"name": "live", "match": "name=prod"}]}`},
		fixture.Files{
			".argocd.json":     fmt.Sprintf(app, `"values": {"files": ["values.{{labels.stage}}.yaml"]},`),
			"Chart.yaml":       "{apiVersion: v2, name: api, version: 1.0.0}",
			"values.test.yaml": "replicas: 1",
			"values.live.yaml": "replicas: 3",
			"templates/deployment.yaml": deployment("release-helm",
				"registry.example.com/api:{{ .Values.image.tag }}", "{{ .Values.replicas }}"),
		}.Under("release-helm"),
		fixture.Files{
			".argocd.json":       fmt.Sprintf(app, ""),
			"kustomization.yaml": "resources: [deployment.yaml]\nimages: [{name: api, newName: registry.example.com/api}]",
			"deployment.yaml":    deployment("release-kustomize", "api", "1"),
		}.Under("release-kustomize"),
	}
}

func TestAnImageGoesFromSetThroughPromoteToRollback(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(releasedApps()...)
	repo.Fanout("lock")
	repo.Commit()
	s.Root(t, "release", repo, ".")
	ship := func(args ...string) {
		t.Helper()
		repo.Fanout(args...)
		s.Deliver(t, "release", repo.Commit())
	}
	deployed := func(cluster *stack.Cluster, name string) appsv1.DeploymentSpec {
		return fixture.As[appsv1.Deployment](t, cluster.Await(t, "deployments", "default", name)).Spec
	}
	awaitTag := func(cluster *stack.Cluster, tag string) {
		t.Helper()
		for _, name := range []string{"release-helm", "release-kustomize"} {
			stack.Eventually(t, func() error {
				image := deployed(cluster, name).Template.Spec.Containers[0].Image
				return stack.Equal(name+"'s image on "+cluster.Name, image, "registry.example.com/api:"+tag)
			})
		}
	}
	awaitReplicas := func(want int32) {
		t.Helper()
		stack.Eventually(t, func() error {
			s.Refresh(t, "release-helm-prod")
			return stack.Equal("replicas", *deployed(s.Prod, "release-helm").Replicas, want)
		})
	}

	ship("set", "release-*", "test", "--image", "1.10") // as a number it would be 1.1
	awaitTag(s.Staging, "1.10")
	awaitTag(s.Prod, "1.9")
	ship("promote", "release-*")
	awaitTag(s.Prod, "1.10")
	ship("rollback", "release-*", "live")
	awaitTag(s.Prod, "1.9")
	awaitTag(s.Staging, "1.10")
	if again := fixture.Exec(t, fixture.Fanout(t, repo.Dir, "promote", "release-helm")); !strings.Contains(again.Stderr, "is rejected") {
		t.Errorf("the rejected release was not refused: %+v", again)
	}

	// A change to production's values alone is a release too.
	awaitReplicas(3)
	ship("set", "release-helm", "test", "--unset", "image")
	repo.Commit(fixture.Files{"release-helm/values.live.yaml": "replicas: 0"})
	ship("promote", "release-helm")
	awaitReplicas(0)
	ship("rollback", "release-helm", "live")
	awaitReplicas(3)

	// A frozen Application takes the next release only once the freeze is lifted.
	ship("freeze", "live", "--reason", "Winter sale")
	s.AwaitApp(t, "release-kustomize-prod", "frozen", func(app *v1alpha1.Application) bool {
		return len(app.Spec.Info) == 1 && app.Spec.Info[0].Value == "Winter sale"
	})
	ship("set", "release-*", "live", "--image", "1.11")
	s.AwaitApp(t, "release-kustomize-prod", "OutOfSync and idle", func(app *v1alpha1.Application) bool {
		return app.Status.Sync.Status == v1alpha1.SyncStatusCodeOutOfSync && app.Operation == nil
	})
	s.RequireStaysSynced(t, "release")
	awaitTag(s.Prod, "1.9")
	ship("unfreeze", "live")
	awaitTag(s.Prod, "1.11")
}

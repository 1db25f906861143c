//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func deploymentOf(name, containers string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {
  selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [%s]}}}}`,
		name, containers)
}

func awaitImages(t *testing.T, s *stack.Stack, name string, want ...string) {
	t.Helper()
	stack.Eventually(t, func() error {
		var images []string
		deployment := fixture.As[appsv1.Deployment](t, s.Staging.Await(t, "deployments", "default", name))
		for _, container := range deployment.Spec.Template.Spec.Containers {
			images = append(images, container.Image)
		}
		return stack.Equal("the images of "+name, strings.Join(images, " "), strings.Join(want, " "))
	})
}

func TestTheImageThatIsSetRuns(t *testing.T) {
	t.Parallel()
	old, current := "sha256:"+strings.Repeat("0a", 32), "sha256:"+strings.Repeat("1b", 32)
	charts := fixture.ServeCharts(t, fixture.Files{
		"Chart.yaml": "{apiVersion: v2, name: pinned, version: 1.0.0}",
		"values.yaml": `{image: {tag: "1.0", digest: "` + old + `"},
   workers: [{name: mail, image: "mail:1"}, {name: pdf, image: "pdf:1"}]}`,
		"templates/deployment.yaml": deploymentOf("pinned-chart",
			`{name: api, image: "api:{{ .Values.image.tag }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"}
   {{- range .Values.workers }}, {{ toJson . }}{{ end }}`),
	})
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(fixture.Files{
		"pinned/.argocd.json": fmt.Sprintf(`{
			"sources": [
				{"repoURL": %q, "targetRevision": "main", "path": "overlay"},
				{"repoURL": %q, "targetRevision": "1.0.0", "chart": "pinned"}],
			"images": {
				"api": {},
				"mail": {"repository": "mail", "helmImage": "workers[0].image", "tag": "2"},
				"agent": {"repository": "mirror.example.com/agent", "kustomizeName": "agent"},
				"worker": {}},
			"destination": {"namespace": "default"}, "syncPolicy": {"automated": {}},
			"clusters": {"staging": {"enabled": true}}}`, repo.URL, charts),
		"overlay/kustomization.yaml": "resources: [deployment.yaml]\nimages: [{name: agent, digest: '" + old + "'}]",
		"overlay/deployment.yaml": deploymentOf("pinned-overlay",
			"{name: agent, image: agent}, {name: worker, image: r.example.com/worker}"),
	})
	repo.Fanout("set", "pinned", "staging", "--image", "api=1.1", "--image", "worker=1.1")
	repo.Commit()
	s.Root(t, "pinned", repo, ".")
	awaitImages(t, s, "pinned-chart", "api:1.1", "mail:2", "pdf:1")
	awaitImages(t, s, "pinned-overlay", "mirror.example.com/agent@"+old, "r.example.com/worker:1.1")
	s.RequireStaysSynced(t, "pinned") // with a parameter that has no value

	repo.Fanout("set", "pinned", "staging", "--image", "api="+current, "--image", "worker="+current)
	s.Deliver(t, "pinned", repo.Commit())
	awaitImages(t, s, "pinned-chart", "api:1.0@"+current, "mail:2", "pdf:1")
	awaitImages(t, s, "pinned-overlay", "mirror.example.com/agent@"+old, "r.example.com/worker@"+current)
}

func TestExtractedValuesDecideInAnAdoptedApplication(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	application := fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {name: extracted-staging, namespace: argocd},
  spec: {project: default, destination: {name: staging, namespace: default}, syncPolicy: {automated: {}},
    source: {repoURL: %q, targetRevision: main, path: chart, helm: {valuesObject: {message: inline}}}}}`, repo.URL)
	repo.Commit(fixture.Chart("extracted", "1.0.0").Under("chart"), fixture.Files{"old.yaml": application})
	s.InCluster.Apply(t, application)
	s.Staging.AwaitConfigMap(t, "default", "extracted", map[string]string{"message": "inline"})

	repo.Fanout("import", "old.yaml", "--out", "apps", "--extract")
	repo.Replace("apps/extracted/values.yaml", "inline", "from the file")
	repo.Commit()
	s.Root(t, "extracted", repo, "apps")
	s.Staging.AwaitConfigMap(t, "default", "extracted", map[string]string{"message": "from the file"})
	s.RequireStaysSynced(t, "extracted")
}

//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func TestInstallManifestsAreAccepted(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), exampleRepo(t, "examples/install")
	// Argo CD's own manifests come from its Go module in place of the network.
	upstream, err := os.ReadFile(filepath.Join(stack.ArgoCDManifests(t), "install.yaml"))
	fixture.Must(t, err)
	const kustomization = "examples/install/kustomization.yaml"
	repo.Replace(kustomization, regexp.MustCompile(`https://\S+`).FindString(repo.Read(kustomization)), "upstream.yaml")
	repo.Commit(fixture.Files{"examples/install/upstream.yaml": string(upstream)})

	built := fixture.Output(t, exec.Command("kustomize", "build", filepath.Join(repo.Dir, "examples/install")))
	reader{t, "install.md", repo.Dir, s.Dev}.follow("kustomize build", "--server-side", "--server-side --dry-run=server --validate=strict")

	var pod corev1.PodSpec
	for _, object := range fixture.Objects(t, built) {
		if object.GetKind() == "Deployment" && object.GetName() == "argocd-repo-server" {
			pod = fixture.As[appsv1.Deployment](t, object).Spec.Template.Spec
		}
	}
	if len(pod.Containers) != 2 || pod.Containers[0].Name != "argocd-repo-server" {
		t.Fatalf("the repo-server's containers are %+v", pod.Containers)
	}

	// The Helm values must give the very sidecar that the API server accepted.
	var values struct {
		RepoServer struct {
			ExtraContainers []corev1.Container
			Volumes         []corev1.Volume
		}
	}
	fixture.Must(t, yaml.UnmarshalStrict([]byte(repo.Read("examples/install/helm-values.yaml")), &values))
	if helm := values.RepoServer; !reflect.DeepEqual(helm.ExtraContainers, pod.Containers[1:]) || !reflect.DeepEqual(helm.Volumes, pod.Volumes[:1]) {
		t.Errorf("the Helm values give %+v, and the component %+v with %+v", helm, pod.Containers[1], pod.Volumes[0])
	}
}

//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

const (
	// generatorSet and generatorDir are the name and the folder in the example's ApplicationSet.
	generatorSet  = "selective"
	generatorDir  = "examples/selective"
	generatorName = "argocd-fanout-generator"
)

// generatorSite is a private repo, a generator, and a copy of the examples that points at both.
type generatorSite struct {
	*stack.Stack
	t       *testing.T
	repo    *fixture.Repo
	workDir string
}

// newGeneratorSite follows the page's steps. The test must not be parallel: it uses the examples' own names.
func newGeneratorSite(t *testing.T) *generatorSite {
	g := &generatorSite{Stack: stack.Shared(t), t: t, repo: fixture.NewRepo(t), workDir: t.TempDir()}
	url, settings := g.repo.ServePrivately("the-pat")
	g.repo.URL = url
	g.repo.Git("remote", "set-url", "origin", url)
	g.Own(t, g.repo)
	t.Cleanup(func() {
		g.InCluster.Delete(t, "applicationsets", stack.Namespace, generatorSet)
		g.InCluster.Delete(t, "secrets", stack.Namespace, generatorName)
	})
	g.InCluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: generator-repo, labels: {argocd.argoproj.io/secret-type: repository}},
  stringData: {url: %q, username: git, password: the-pat, insecure: "true"}}`, url))

	fixture.Files{"pat": "the-pat\n"}.Write(t, g.workDir)
	fixture.Must(t, os.CopyFS(filepath.Join(g.workDir, "examples"), os.DirFS(fixture.Path("examples"))))
	for _, file := range []string{"examples/root.yaml", "examples/generator/applicationset.yaml"} {
		g.point(file, "https://git.example.com/config.git", url)
	}
	g.follow("create secret")
	// No kubelet runs the Deployment, so a process stands in for its pods.
	generator := fixture.StartGenerator(t, append(settings, "AUTH_TOKEN_FILE="+filepath.Join(g.workDir, "token"))...)
	g.InCluster.Patch(t, "configmaps", stack.Namespace, generatorName, fmt.Sprintf(`{"data": {"baseUrl": %q}}`, generator.URL))
	return g
}

func (g *generatorSite) point(file, example, real string) {
	text, err := os.ReadFile(filepath.Join(g.workDir, file))
	fixture.Must(g.t, err)
	fixture.Files{file: strings.ReplaceAll(string(text), example, real)}.Write(g.t, g.workDir)
}

func (g *generatorSite) follow(command string) {
	g.t.Helper()
	reader{g.t, "generator.md", g.workDir, g.InCluster}.follow(command)
}

// refreshUntil has the controller call again every two seconds until check passes. Any change of an annotation
// does that. The one that webhooks set would not: after a failure it stays, so setting it changes nothing.
func (g *generatorSite) refreshUntil(check func() error) {
	g.t.Helper()
	stack.Eventually(g.t, func() error {
		err := check()
		if err != nil {
			g.InCluster.Patch(g.t, "applicationsets", stack.Namespace, generatorSet, fmt.Sprintf(`{"metadata": {"annotations": {"asked": "%d"}}}`, time.Now().Unix()/2))
			return fmt.Errorf("%w; the ApplicationSet says: %s", err, g.setError())
		}
		return nil
	})
}

func (g *generatorSite) setError() string {
	set := fixture.As[v1alpha1.ApplicationSet](g.t, g.InCluster.Get(g.t, "applicationsets", stack.Namespace, generatorSet))
	for _, condition := range set.Status.Conditions {
		if condition.Type == v1alpha1.ApplicationSetConditionErrorOccurred && condition.Status == v1alpha1.ApplicationSetConditionStatusTrue {
			return condition.Message
		}
	}
	return ""
}

func (g *generatorSite) awaitSetError(text string) {
	g.t.Helper()
	g.refreshUntil(func() error { return stack.Equal("showing "+text, strings.Contains(g.setError(), text), true) })
}

// owned lists the Applications that the ApplicationSet owns.
func (g *generatorSite) owned() []*unstructured.Unstructured {
	var apps []*unstructured.Unstructured
	for _, app := range g.InCluster.List(g.t, "applications", stack.Namespace, "") {
		if owners := app.GetOwnerReferences(); len(owners) == 1 && owners[0].Name == generatorSet {
			apps = append(apps, &app)
		}
	}
	return apps
}

// awaitRendered waits until the ApplicationSet's Applications are exactly those that render prints.
func (g *generatorSite) awaitRendered() {
	g.t.Helper()
	essence := func(apps []*unstructured.Unstructured) map[string][]any {
		byName := map[string][]any{}
		for _, app := range apps {
			byName[app.GetName()] = []any{app.GetLabels(), app.GetAnnotations(), app.GetFinalizers(), app.Object["spec"]}
		}
		return byName
	}
	want := essence(fixture.Objects(g.t, g.repo.Fanout("render", generatorDir, "-o", "json")))
	g.refreshUntil(func() error {
		if got := essence(g.owned()); !reflect.DeepEqual(got, want) || g.setError() != "" {
			gotJSON, _ := json.Marshal(got)
			wantJSON, _ := json.Marshal(want)
			return fmt.Errorf("the Applications are\n%s\nand render prints\n%s", gotJSON, wantJSON)
		}
		return nil
	})
}

// watchSurvival returns a check that these very Applications are still there, and not being deleted.
func (g *generatorSite) watchSurvival(names ...string) func() {
	uids := map[string]string{}
	for _, name := range names {
		uids[name] = string(g.InCluster.Await(g.t, "applications", stack.Namespace, name).GetUID())
	}
	return func() {
		g.t.Helper()
		for name, uid := range uids {
			if app := g.App(g.t, name); app == nil || string(app.UID) != uid || app.DeletionTimestamp != nil {
				g.t.Fatalf("%s was deleted", name)
			}
		}
	}
}

// collectGarbage runs Kubernetes' garbage collector, which deletes or releases what an owner leaves behind.
func (g *generatorSite) collectGarbage() {
	cmd := exec.Command("kube-controller-manager", "--kubeconfig", g.InCluster.Kubeconfig,
		"--controllers=garbage-collector-controller", "--secure-port=0", "--leader-elect=false")
	fixture.EndWithTests(cmd)
	fixture.Must(g.t, cmd.Start())
	g.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	applicationSet
	repo    *fixture.Repo
	workDir string
}

// newGeneratorSite follows the page's steps. The test must not be parallel: it uses the examples' own names.
func newGeneratorSite(t *testing.T) *generatorSite {
	g := &generatorSite{applicationSet: applicationSet{stack.Shared(t), t, generatorSet}, repo: fixture.NewRepo(t), workDir: t.TempDir()}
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

func (g *generatorSite) awaitRendered() {
	g.t.Helper()
	g.awaitOwning(g.repo.Fanout("render", generatorDir, "-o", "json"))
}

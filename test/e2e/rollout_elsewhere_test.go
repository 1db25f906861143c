//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func installGenerator(t *testing.T, s *stack.Stack, name, url string) {
	ours := "metadata: {name: " + name + ", labels: {app.kubernetes.io/part-of: argocd}}"
	s.InCluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {token: the-token}, %s}
---
{apiVersion: v1, kind: ConfigMap, data: {baseUrl: %q, token: "$%s:token"}, %[1]s}`, ours, url, name))
}

// The set asks the generator only once an hour, so each step here is one that a refresh brought about.
func TestRolloutOfAnAppInItsOwnRepo(t *testing.T) {
	t.Parallel()
	s, platform, repo := stack.Shared(t), fixture.NewRepo(t), fixture.NewRepo(t)
	generator := fixture.StartGenerator(t, "AUTH_TOKEN=the-token", "ALLOWED_REPOS=http://127.0.0.1:*/*")
	installGenerator(t, s, "far-generator", generator.URL)
	platform.Commit(fixture.Files{".argocd-fleet.json": strings.Replace(threeStages, "{", fmt.Sprintf(`{
  "generator": {"configMapRef": "far-generator", "requeueAfterSeconds": 3600},
  "teams": {"far": {"repos": [%q], "allow": {"projects": ["default"], "names": ["far-*"]}}},`, repo.URL), 1)})
	repo.Commit(fixture.Files{"values.yaml": "message: one", ".argocd.json": fmt.Sprintf(`{"name": "far",
  "source": {"repoURL": %q, "chart": "far", "targetRevision": "1.0.0"}, "selectors": [{"match": "", "enabled": true}]}`,
		fixture.ServeCharts(t, healthChart("far", "1.0.0"), healthChart("far", "1.1.0")))})
	s.Own(t, repo)
	organisation{platform: platform}.setOf(t, s, repo)
	s.Root(t, "far-root", platform, ".")
	clone := newPipeline(t, repo)
	inApp := func(way string) *pipeline {
		p := clone.through(s, way)
		p.env = append(p.env, "ARGOCD_FANOUT_FLEET_REPO="+platform.URL)
		return p
	}
	inPlatform := newPipeline(t, platform).through(s, "argocd")
	site := &rolloutSite{inApp("kubernetes"), s, repo, "far"}
	site.awaitFirstDeploy("far", "dev")

	site.release("1.1.0")
	inApp("argocd").requireGateShut("far", "far-dev: pending")
	site.push()
	site.expect(0, "every stage runs", "rollout", "far")
	site.requireVersions("1.1.0 1.1.0 1.1.0")
	inPlatform.expect(0, "\n3 healthy\n", "status", ownApps, "--check")

	t.Log("a values commit, rolled out from the platform's repo")
	repo.Commit(fixture.Files{"values.yaml": "message: two"})
	inPlatform.through(s, "kubernetes").expect(0, "every stage runs", "rollout", "far", "--repos")
	fixture.Must(t, stack.Equal("prod's message", fixture.Field(s.Prod.Get(t, "configmaps", "default", "far"), "data", "message"), "two"))

	t.Log("a set that fails on a file which this checkout lacks")
	site.git("pull", "--quiet")
	repo.Commit(fixture.Files{".argocd.json": "{"})
	site.release("1.0.0")
	stack.Eventually(t, func() error {
		fixture.Exec(t, site.live("wait", "far", "--timeout", "0"))
		reason := inApp("argocd").states()["far-dev"]
		return stack.Equal("naming the set's fault in "+reason, strings.Contains(reason, "the ApplicationSet repo-config"), true)
	})
}

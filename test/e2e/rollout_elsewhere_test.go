//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

// The steps that call the product are run, on the real Argo CD. A script stands in for the program gh.
func TestRolloutExamplesForCI(t *testing.T) {
	t.Parallel()
	r := newRolloutSite(t, "ci-roll", "argocd")
	r.repo.Git("config", "receive.advertisePushOptions", "true")
	temp := t.TempDir()
	fixture.Must(t, os.WriteFile(filepath.Join(temp, "gh"), []byte("#!/bin/sh\necho gh \"$@\"\n"), 0o755))
	run := func(script string, env ...string) string {
		t.Helper()
		r.git("fetch", "--quiet")
		r.git("reset", "--quiet", "--hard", "origin/main")
		cmd := r.command("bash", "-eo", "pipefail", "-c", `PATH=$RUNNER_TEMP:$PATH`+"\n"+script)
		cmd.Env = slices.Concat(r.env, env, []string{"RUNNER_TEMP=" + temp, "APP=" + r.app, "SSL_CERT_FILE=" + r.s.API(t).CAFile})
		return fixture.Output(t, cmd)
	}
	lastStep := func(file, job string) string {
		steps := readExample[struct {
			Jobs map[string]struct{ Steps []struct{ Run string } }
		}](t, "../rollout/ci/"+file).Jobs[job].Steps
		return steps[len(steps)-1].Run
	}
	pullRequest := lastStep("github-pull-request.yaml", "promote")
	mergeRequest := readExample[map[string]struct{ Script []string }](t, "../rollout/ci/gitlab-merge-request.yaml")["promote"].Script[0]
	proposed := func() []string { return strings.Fields(r.repo.Git("branch", "--list", "promote/*")) }

	r.release("1.2.0")
	r.push()
	r.expect(0, "", "wait", r.app, "dev")
	for _, script := range []string{pullRequest, mergeRequest} {
		if out := run(script); len(proposed()) != 1 || strings.Contains(out, "gh pr create") != (script == pullRequest) {
			t.Fatalf("the branches are %q after\n%s", proposed(), out)
		}
		if out := run(script); strings.Contains(out, "gh pr create") || len(proposed()) != 1 {
			t.Fatalf("a step is proposed twice:\n%s", out)
		}
		if changes := r.repo.Git("diff", "main", proposed()[0]); !strings.Contains(changes, "canary") && !strings.Contains(changes, "staging") {
			t.Fatalf("the request changes\n%s", changes)
		}
		r.repo.Git("branch", "--delete", "--force", proposed()[0])
	}

	run(lastStep("github-rollout.yaml", "rollout"))
	r.expect(notHealthyStatus, "degraded", "wait", r.app, "staging")
	for _, script := range []string{pullRequest, mergeRequest} {
		if run(script); len(proposed()) > 0 {
			t.Fatal("a Degraded release is proposed")
		}
	}
	run("if (set -e\n" + lastStep("github-rollout.yaml", "rollout") + "); then exit 1; fi")
	r.expect(0, "", "wait", r.app)
	r.requireVersions("1.2.0 1.0.0 1.0.0")
}

//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// ciSite is one app in three stages, the last manual, with the scripts of examples/rollout/ci. It runs on plain files,
// so that each commit must also hold the renewed ones. The tag "bad" is Degraded in the second stage.
type ciSite struct {
	*pipeline
	s    *stack.Stack
	repo *fixture.Repo
	app  string
	// temp has the script that stands in for the program gh, and the requests that it opened.
	temp string
}

const ghStandIn = `#!/bin/sh
cd "$RUNNER_TEMP"
case $2 in
list) grep -cx "$4" opened || true ;;
create) [ -z "$GH_IS_DOWN" ] && echo "$6" >>opened ;;
esac
`

func newCISite(t *testing.T, app string) *ciSite {
	s, repo, temp := stack.Shared(t), fixture.NewRepo(t), t.TempDir()
	fixture.Must(t, os.CopyFS(filepath.Join(repo.Dir, ".ci"), os.DirFS(fixture.Path("examples", "rollout", "ci"))))
	fixture.Must(t, os.WriteFile(filepath.Join(temp, "gh"), []byte(ghStandIn), 0o755))
	fixture.Files{"opened": ""}.Write(t, temp)
	chart := fixture.Chart(app, "1.0.0")
	chart["templates/configmap.yaml"] += `  tag: {{ .Values.image.tag | quote }}
  health: {{ eq .Values.image.tag (toString .Values.fragile) | ternary "Degraded" "Healthy" }}
---
{apiVersion: v1, kind: PodTemplate, metadata: {name: {{ .Chart.Name }}},
  template: {spec: {containers: [{name: app, image: "app:{{ .Values.image.tag }}"}]}}}
`
	chart["values.staging.yaml"] = "fragile: bad"
	chart[".argocd.json"] = `{"source": {"path": "{{dir}}"}, "images": {"app": {"tag": "one"}}, "selectors": [{"match": "", "enabled": true}]}`
	fleet := strings.NewReplacer(`"name=prod"`, `"name=prod", "manual": true`,
		`"clusters"`, `"rendered": "rendered", "clusters"`).Replace(threeStages)
	repo.Commit(chart.Under(app), fixture.Files{".argocd-fleet.json": fleet})
	repo.Fanout("lock")
	repo.Fanout("render", "--out", "rendered")
	repo.Commit()
	s.Bootstrap(t, repo, "--plain", "rendered", "--name", app+"-root")
	repo.Git("config", "receive.advertisePushOptions", "true")
	c := &ciSite{newPipeline(t, repo).through(s, "argocd"), s, repo, app, temp}
	c.awaitFirstDeploy(app)
	return c
}

// job runs a script in a checkout of main, as a runner would.
func (c *ciSite) job(script string, env ...string) fixture.Result {
	c.t.Helper()
	c.git("fetch", "--quiet")
	c.git("reset", "--quiet", "--hard", "origin/main")
	cmd := c.command("bash", "-eo", "pipefail", "-c", `PATH=$RUNNER_TEMP:$PATH`+"\n"+script)
	cmd.Env = slices.Concat(c.env, []string{"CI=true", "RUNNER_TEMP=" + c.temp, "APP=" + c.app, "FIRST_STAGE=first",
		"SSL_CERT_FILE=" + c.s.API(c.t).CAFile}, env)
	return fixture.Exec(c.t, cmd)
}

func (c *ciSite) requireJob(passes bool, script string, env ...string) {
	c.t.Helper()
	if result := c.job(script, env...); (result.Status == 0) != passes {
		c.t.Fatalf("%s\nwith %s ends with status %d:\n%s%s", script, env, result.Status, result.Stdout, result.Stderr)
	}
}

func (c *ciSite) step(file, name string) string {
	return gitHubStep(c.t, "rollout/ci/github-"+file+".yaml", name)
}

func (c *ciSite) tags() string {
	var tags []string
	for _, cluster := range []*stack.Cluster{c.s.Dev, c.s.Staging, c.s.Prod} {
		tags = append(tags, fixture.Field(cluster.Get(c.t, "configmaps", "default", c.app), "data", "tag"))
	}
	return strings.Join(tags, " ")
}

// settle checks that main's rendered files are up to date, and waits until the stages run these tags.
func (c *ciSite) settle(want string) {
	c.t.Helper()
	c.requireJob(true, "argocd-fanout render --out rendered --check")
	stack.Eventually(c.t, func() error {
		c.job(`argocd-fanout wait "$APP" --timeout 20s`)
		return stack.Equal("what the stages run", c.tags(), want)
	})
}

// releaseIn is the id of what the lock gives a cluster.
func (c *ciSite) releaseIn(cluster string) string {
	c.t.Helper()
	var history struct{ Releases []struct{ Release string } }
	out := c.job(`argocd-fanout history "$APP" ` + cluster + " -o json").Stdout
	if err := json.Unmarshal([]byte(out), &history); err != nil || len(history.Releases) == 0 {
		c.t.Fatalf("%v: %s", err, out)
	}
	return history.Releases[0].Release
}

func TestThePipelineThatPushes(t *testing.T) {
	t.Parallel()
	c := newCISite(t, "ci-push")
	set, rollOut := c.step("build", "Set"), c.step("rollout", "Roll out")
	untilStagesRun := func(want string) (failed bool) {
		t.Helper()
		stack.Eventually(t, func() error {
			result := c.job(rollOut)
			failed = failed || result.Status != 0
			return stack.Equal("after "+result.Stdout+result.Stderr+"what the stages run", c.tags(), want)
		})
		c.settle(want)
		return failed
	}
	c.requireJob(true, set, "GITHUB_SHA=two")
	fixture.Must(t, stack.Equal("the job of a good release failed", untilStagesRun("two two one"), false))
	c.requireJob(false, rollOut, "ARGOCD_AUTH_TOKEN=refused")

	t.Log("an approval lets in only the release that it names")
	approve := c.step("rollout", "Approve")
	c.requireJob(false, approve, "STAGE=last", "RELEASE=0123abcd")
	c.requireJob(true, approve, "STAGE=last", "RELEASE="+c.releaseIn("staging"))
	c.settle("two two two")

	t.Log("a rollback by hand, and one by the job")
	c.requireJob(true, c.step("rollout", "Roll back"), "STAGE=last")
	c.settle("two two one")
	c.requireJob(true, set, "GITHUB_SHA=bad")
	stack.Eventually(t, func() error {
		result := c.job(rollOut)
		return stack.Equal("failing with a rollback after "+result.Stdout+result.Stderr,
			result.Status != 0 && strings.Contains(c.repo.Git("log", "-1", "--format=%s"), "Roll back"), true)
	})
	c.settle("bad one one") // not back to "two", which the first rollback rejected
}

func TestThePipelineForAProtectedBranch(t *testing.T) {
	t.Parallel()
	c := newCISite(t, "ci-protected")
	const protected = "PROTECTED=true"
	proposed := func() []string { return strings.Fields(c.repo.Git("branch", "--list", "fanout/*")) }
	merge := func(want string) {
		t.Helper()
		branches := proposed()
		fixture.Must(t, stack.Equal("the number of requests", len(branches), 1))
		c.repo.Git("merge", "--quiet", "--no-ff", "--no-edit", branches[0])
		c.repo.Git("branch", "--delete", branches[0])
		c.settle(want)
	}
	c.requireJob(true, c.step("build", "Set"), protected, "GITHUB_SHA=two")
	merge("two one one")

	t.Log("on GitHub, a request is opened once, even after a failure")
	propose := c.step("pull-request", "Propose")
	c.requireJob(false, propose, "ARGOCD_AUTH_TOKEN=refused")
	stack.Eventually(t, func() error {
		result := c.job(propose, "GH_IS_DOWN=yes")
		return stack.Equal("failing after its push: "+result.Stderr, result.Status != 0 && len(proposed()) == 1, true)
	})
	c.requireJob(true, propose)
	c.requireJob(true, propose)
	opened, err := os.ReadFile(filepath.Join(c.temp, "opened"))
	if strings.Count(string(opened), proposed()[0]) != 1 {
		t.Fatalf("the requests are for %q, and the branch is %s: %v", opened, proposed(), err)
	}
	merge("two two one")

	t.Log("on GitLab, the push has its own token")
	gitLab := readExample[map[string]struct{ Script []string }](t, "../rollout/ci/gitlab-merge-request.yaml")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); token != "may-push" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		c.repo.Handler().ServeHTTP(w, r)
	}))
	defer server.Close()
	runner := []string{protected, "GITLAB_CI=true", "CI_PROJECT_URL=" + server.URL + "/config", "GIT_TERMINAL_PROMPT=0",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_VALUE_0=" + server.URL,
		fmt.Sprintf("GIT_CONFIG_KEY_0=url.%s.insteadOf", strings.Replace(server.URL, "://", "://gitlab-ci-token:the-jobs@", 1)),
		"STAGE=last", "RELEASE=" + c.releaseIn("staging")}
	c.requireJob(false, gitLab["approve"].Script[0], append(runner, "FANOUT_PUSH_TOKEN=expired")...)
	runner = append(runner, "FANOUT_PUSH_TOKEN=may-push")
	stack.Eventually(t, func() error {
		result := c.job(gitLab["approve"].Script[0], runner...)
		return stack.Equal("the status after "+result.Stderr, result.Status, 0)
	})
	merge("two two two")
	c.requireJob(true, gitLab["rollback"].Script[0], runner...)
	merge("two two one")
	c.requireJob(true, propose) // a rejected release is no failure, and is not proposed
	fixture.Must(t, stack.Equal("the number of requests", len(proposed()), 0))
}

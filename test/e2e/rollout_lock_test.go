//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func TestAReleaseMovesAsOne(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	// The image 2.0 is Degraded without the value "needs".
	release := func(tag, needs, template string) fixture.Files {
		return fixture.Files{
			".argocd.json": `{"source": {"path": "whole"}, "images": {"app": "` + tag + `"}, "selectors": [{"match": "", "enabled": true}]}`,
			"Chart.yaml":   "{apiVersion: v2, name: whole, version: 1.0.0}", "values.yaml": "needs: " + needs,
			"templates/map.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: whole}, data: {
  runs: "{{ .Values.image.tag }} {{ .Values.needs }} ` + template + `",
  health: {{ and (eq .Values.image.tag "2.0") (ne .Values.needs "it") | ternary "Degraded" "Healthy" }}}}`,
		}.Under("whole")
	}
	repo.Commit(release("1.0", "nothing", "old"), fixture.Files{
		".argocd-fleet.json": strings.Replace(threeStages, `"name=prod"`, `"name=prod", "manual": true`, 1)})
	s.Root(t, "whole-root", repo, ".")
	job := newPipeline(t, repo).through(s, "argocd")
	requireRunning := func(dev, staging, prod string) {
		t.Helper()
		for cluster, want := range map[*stack.Cluster]string{s.Dev: dev, s.Staging: staging, s.Prod: prod} {
			got := ""
			if object := cluster.Get(t, "configmaps", "default", "whole"); object != nil {
				got = fixture.Field(object, "data", "runs")
			}
			fixture.Must(t, stack.Equal("what "+cluster.Name+" runs", got, want))
		}
	}
	const first, second = "1.0 nothing old", "2.0 it new"

	t.Log("the later stages get nothing until a rollout brings it")
	job.awaitFirstDeploy("whole", "dev")
	requireRunning(first, "", "")
	job.expect(0, "every stage runs", "rollout", "whole", "--approve", "last")
	requireRunning(first, first, first)

	t.Log("an image, the value that it needs and a template wait for the approval together")
	job.commit(release("2.0", "it", "new"))
	job.push()
	waiting := job.outcomes("whole")["whole"]
	_, approval, found := strings.Cut(waiting, "--approve ")
	fixture.Must(t, stack.Equal("awaiting approval in "+waiting, found && meets(waiting, "awaits-approval"), true))
	s.Refresh(t, "whole-root", "whole-prod")
	requireRunning(second, second, first)

	t.Log("the approval is for that release, though another has been pushed")
	const third = "3.0 more newer"
	job.commit(release("3.0", "more", "newer"))
	job.push()
	job.expect(0, "is ready for the stage last", "rollout", "whole", "--approve", strings.Fields(approval)[0])
	requireRunning(third, third, second)

	t.Log("a rollback restores the values and the templates")
	job.edit("rollback", "whole", "staging")
	job.push()
	job.expect(0, "", "wait", "whole")
	requireRunning(third, second, second)

	t.Log("a hotfix stands")
	job.edit("set", "whole", "prod", "--image", "app=fix")
	job.push()
	job.expect(0, "", "wait", "whole", "prod")
	const fourth = "4.0 most newest"
	job.commit(fixture.Files{"whole/values.yaml": "needs: most", "whole/templates/map.yaml": release("", "", "newest")["whole/templates/map.yaml"],
		"whole/.argocd.json": strings.Replace(repo.Read("whole/.argocd.json"), `"3.0"`, `"4.0"`, 1)})
	job.push()
	job.expect(0, "prod keeps its hotfix", "rollout", "whole", "--approve", "last")
	requireRunning(fourth, fourth, "fix it new")

	t.Log("a freeze holds the locked clusters, although the root cannot apply it")
	job.edit("freeze", "canary", "last", "--reason", "sale")
	job.commit(fixture.Files{"broken/.argocd.json": "{", "whole/values.yaml": "needs: frozen"})
	id := job.push()
	s.AwaitError(t, "whole-root", "broken")
	s.Deliver(t, "whole-dev", id)
	s.Dev.AwaitConfigMap(t, "default", "whole", map[string]string{"runs": "4.0 frozen newest"})
	job.expect(1, "frozen: sale", "rollout", "whole", "--once", "--skip", "last")
	s.Refresh(t, "whole-staging", "whole-prod")
	for _, name := range []string{"whole-staging", "whole-prod"} {
		s.AwaitApp(t, name, "still automated, and in sync", func(app *v1alpha1.Application) bool {
			return app.Spec.SyncPolicy.Automated != nil && syncedAnd("Healthy")(app)
		})
	}
	requireRunning("4.0 frozen newest", fourth, "fix it new")
}

func TestAppsComeUpInOrderOnEachCluster(t *testing.T) {
	t.Parallel()
	s, platform, repo := stack.Shared(t), fixture.NewRepo(t), fixture.NewRepo(t)
	generator := fixture.StartGenerator(t, "AUTH_TOKEN=the-token", "ALLOWED_REPOS=http://127.0.0.1:*/*")
	installGenerator(t, s, "order-generator", generator.URL)
	app := func(name, dir, members, health string) fixture.Files {
		return fixture.Files{
			dir + "/.argocd.json": fmt.Sprintf(`{"name": %q, "source": {"path": %q}, %s "selectors": [{"match": "", "enabled": true}]}`, name, dir, members),
			dir + "/Chart.yaml":   "{apiVersion: v2, version: 1.0.0, name: " + name + "}", dir + "/values.yaml": "message: up",
			dir + "/values.staging.yaml": "health: " + health, dir + "/templates/probe.yaml": probe,
		}
	}
	fleet := fmt.Sprintf(`{"clusters": {"dev": {}, "staging": {}, "prod": {}},
  "defaults": {"destination": {"namespace": "default"}, "syncPolicy": {"automated": {}}},
  "generator": {"configMapRef": "order-generator", "requeueAfterSeconds": 3600},
  "teams": {"platform": {"paths": ["order"], "allow": {"projects": ["default"]}},
    "shop": {"repos": [%q], "defaults": {"dependsOn": ["order-operator"]}, "allow": {"projects": ["default"], "names": ["order-shop-*"]}}}}`, repo.URL)
	platform.Commit(fixture.Files{".argocd-fleet.json": fleet},
		app("order-crds", "order/crds", "", "Progressing"), app("order-operator", "order/operator", `"dependsOn": ["order-crds"],`, "Healthy"))
	repo.Commit(app("order-shop", "shop", "", "Healthy"))
	repo.Git("config", "http.receivepack", "true")
	repo.Git("config", "receive.denyCurrentBranch", "updateInstead")
	s.Own(t, repo)
	s.Root(t, "order-root", platform, ".")
	job := newPipeline(t, platform).through(s, "kubernetes")

	rollout := job.live("rollout", "*", "--repos")
	var log strings.Builder
	rollout.Stdout, rollout.Stderr = &log, &log
	fixture.Must(t, rollout.Start())
	t.Cleanup(func() {
		if _, _ = rollout.Process.Kill(), rollout.Wait(); t.Failed() {
			t.Log(log.String())
		}
	})
	requireOrder := func(cluster *stack.Cluster) {
		t.Helper()
		cluster.Await(t, "configmaps", "default", "order-shop")
		before := ""
		for _, name := range []string{"order-crds", "order-operator", "order-shop"} {
			version := fmt.Sprintf("%020s", cluster.Get(t, "configmaps", "default", name).GetResourceVersion())
			fixture.Must(t, stack.Equal(name+" comes after its dependency on "+cluster.Name, version > before, true))
			before = version
		}
	}
	requireOrder(s.Dev)
	requireOrder(s.Prod)
	for _, name := range []string{"order-operator", "order-shop"} {
		fixture.Must(t, stack.Equal(name+" is on the stuck cluster", s.Staging.Get(t, "configmaps", "default", name) != nil, false))
	}

	t.Log("a freeze arrives on every cluster meanwhile")
	mender := newPipeline(t, platform)
	mender.edit("freeze", "dev", "staging", "prod", "--reason", "sale")
	s.Deliver(t, "order-root", mender.push())
	for _, cluster := range []string{"dev", "staging", "prod"} {
		s.AwaitApp(t, "order-crds-"+cluster, "frozen", func(app *v1alpha1.Application) bool {
			return app.Spec.SyncPolicy == nil || app.Spec.SyncPolicy.Automated == nil
		})
	}

	t.Log("the same run goes on once the stuck cluster is mended")
	mender.git("revert", "--no-commit", "HEAD")
	mender.commit(fixture.Files{"order/crds/values.staging.yaml": "health: Healthy"})
	mender.push()
	requireOrder(s.Staging)
	fixture.Must(t, rollout.Wait())
}

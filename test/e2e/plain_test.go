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

const plainRoot = "fanout-config-rendered-plain"

// requireNoPlugin stands for an Argo CD without the sidecar, which runs only for a source that names it.
func requireNoPlugin(t *testing.T, s *stack.Stack, repos ...*fixture.Repo) {
	t.Helper()
	for _, repo := range repos {
		for _, app := range s.AppsOf(t, repo) {
			for _, source := range app.Spec.GetSources() {
				if source.Plugin != nil || app.Status.SourceType == v1alpha1.ApplicationSourceTypePlugin {
					t.Errorf("%s uses a plugin", app.Name)
				}
			}
		}
	}
}

func TestPlainFilesFromAnEmptyRepo(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	s.Own(t, repo)
	p := newPipeline(t, repo).through(s, "kubernetes")
	p.git("switch", "--quiet", "--orphan", "main")
	p.git("config", "user.name", "test")
	p.git("config", "user.email", "test@example.com")
	fixture.Chart("bare", "1.0.0").Under("apps/bare").Write(t, p.dir)
	reader{t, "plain.md", p.dir, s.InCluster}.follow("init --fleet", "apps/web", "apps/bare")
	s.Dev.AwaitConfigMap(t, "bare", "bare", map[string]string{"message": "default"})
	p.awaitFirstDeploy("bare")

	t.Log("a chart at a tag, with values on a branch, one of which would make Argo CD pass over the file")
	repo.Git("tag", "v1.0.0")
	const awkward = "# +argocd:skip-file-rendering"
	repo.CommitOn("develop", fixture.Files{"apps/bare/values.dev.yaml": fmt.Sprintf("message: %q", awkward)})
	p.git("fetch", "--quiet")
	p.edit("set", "bare", "dev", "--chart-revision", "v1.0.0", "--values-revision", "develop")
	p.push()
	p.expect(0, "", "wait", "bare")
	s.Dev.AwaitConfigMap(t, "bare", "bare", map[string]string{"message": awkward})

	t.Log("the branch moves, and the platform's job brings that in")
	repo.CommitOn("develop", fixture.Files{"apps/bare/values.dev.yaml": "message: moved"})
	if result := fixture.Exec(t, p.command(fixture.Binary(t), "render", "--out", "rendered", "--check")); result.Status != gateStatus {
		t.Fatalf("the check: %+v", result)
	}
	fixture.Output(t, p.command("bash", "-eo", "pipefail", "-c", gitHubStep(t, "ci/github-render.yaml", "Renew")))
	p.expect(0, "", "wait", "bare")
	s.Dev.AwaitConfigMap(t, "bare", "bare", map[string]string{"message": "moved"})

	t.Log("a freeze")
	p.edit("freeze", "dev", "--reason", "An incident")
	s.Deliver(t, plainRoot, p.push())
	s.AwaitApp(t, "bare-dev", "paused", func(app *v1alpha1.Application) bool { return app.Spec.SyncPolicy.Automated == nil })
	p.awaitState("bare-dev", "healthy")
	s.RequireStaysSynced(t, plainRoot)
	requireNoPlugin(t, s, repo)
}

func TestPlainExample(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), exampleRepo(t, "examples/plain")
	repo.Fanout("render", "examples/plain", "--out", "examples/plain/rendered")
	repo.Commit()
	roots := s.Bootstrap(t, repo, "--plain", "examples/plain/rendered", "--per", "cluster", "--name", "greeter-root")
	for _, cluster := range []*stack.Cluster{s.Dev, s.Prod} {
		cluster.AwaitConfigMap(t, "greeter", "greeter", map[string]string{"message": "Hello"})
		requireTracksItsResources(t, s, "greeter-root-cluster-"+cluster.Name)
	}
	s.AwaitSynced(t, roots...)
}

// It is not parallel, since it runs the garbage collector.
func TestMovingToPlainFilesAndBack(t *testing.T) {
	s, platform, listed := stack.Shared(t), fixture.NewRepo(t), fixture.NewRepo(t)
	generator := fixture.StartGenerator(t, "AUTH_TOKEN=the-token", "ALLOWED_REPOS=http://127.0.0.1:*/*")
	installGenerator(t, s, "move-generator", generator.URL)
	// Both apps need the sidecar, and so does the environment. Were either deleted, its workload would go too.
	for name, repo := range map[string]*fixture.Repo{"move-own": platform, "move-listed": listed} {
		repo.Commit(fixture.Chart(name, "1.0.0").Under("chart"), fixture.Files{"app/.argocd.json": fmt.Sprintf(`{"name": %q,
  "source": {"path": "chart", "targetRevision": "v1"}, "valuesRevision": "develop", "onRemove": "delete", %s}`, name, enabledOnDev)})
		repo.Git("tag", "v1")
		repo.CommitOn("develop", fixture.Files{"app/values.yaml": "message: from develop"})
		s.Own(t, repo)
	}
	platform.Commit(fixture.Files{reposFleet: fmt.Sprintf(`{"clusters": {"dev": {}}, "generator": {"configMapRef": "move-generator"},
  "defaults": {"destination": {"namespace": "default"}, "syncPolicy": {"automated": {"prune": true}}},
  "environments": [{"team": "move", "match": "", "quota": {"pods": "3"}}],
  "teams": {"move": {"paths": ["app"], "repos": [%q], "allow": {"projects": ["default"], "names": ["move-*"]}}}}`, listed.URL)})
	set := organisation{platform: platform}.setOf(t, s, listed)
	set.collectGarbage()
	s.Bootstrap(t, platform, "--name", "move-sidecar")
	children := []string{"move-own-dev", "move-listed-dev", "move-dev-environment"}
	survived := set.watchSurvival(children...)
	workloads := func() (versions string) {
		s.Refresh(t, children...)
		s.AwaitSynced(t, children...)
		for _, name := range []string{"move-own", "move-listed"} {
			versions += s.Dev.AwaitConfigMap(t, "default", name, map[string]string{"message": "from develop"}).GetResourceVersion() + " "
		}
		return versions + s.Dev.Await(t, "resourcequotas", "move", "environment").GetResourceVersion()
	}
	before := workloads()
	move := func(old, flags string) {
		t.Helper()
		reader{t, "plain.md", platform.Dir, s.InCluster}.follow("cascade=orphan", "fanout-config", old,
			"argocd-fanout/team", "argocd-fanout/team=move", "--plain rendered", flags, "root.yaml", t.TempDir()+"/root.yaml")
	}
	requireUntouched := func() {
		t.Helper()
		fixture.Must(t, stack.Equal("the workloads' versions", workloads(), before))
		survived()
	}

	platform.Replace(reposFleet, "{", `{"rendered": "rendered", `)
	platform.Fanout("render", "--out", "rendered", "--cache-dir", t.TempDir())
	platform.Commit()
	move("move-sidecar", "--plain rendered --name move-plain")
	s.RequireStaysSynced(t, "move-plain")
	requireUntouched()
	requireTracksItsResources(t, s, "move-plain")
	requireNoPlugin(t, s, platform, listed)
	p := newPipeline(t, platform).through(s, "kubernetes")
	p.expect(0, "\n3 healthy\n", "status", "--team", "move", "--kinds", "applications,environments", "--check")

	t.Log("a freeze reaches a repo that is out of reach")
	listed.SetDown(true)
	result := fixture.Exec(t, p.command(fixture.Binary(t), "render", "--out", "rendered"))
	if result.Status != 1 || !strings.Contains(result.Stderr, "cannot read") {
		t.Fatalf("%+v", result)
	}
	p.edit("freeze", "dev", "--reason", "An incident")
	s.Deliver(t, "move-plain", p.push())
	s.AwaitApp(t, "move-listed-dev", "paused", func(app *v1alpha1.Application) bool {
		return app.Spec.SyncPolicy == nil || app.Spec.SyncPolicy.Automated == nil
	})
	listed.SetDown(false)
	p.edit("unfreeze", "dev")
	s.Deliver(t, "move-plain", p.push())
	s.AwaitSynced(t, "move-plain")

	t.Log("and back")
	move("move-plain", "--name move-sidecar")
	set.awaitOwning(listed.Fanout("render", "-o", "json", "--fleet", platform.Dir))
	platform.Replace(reposFleet, `"rendered": "rendered", `, "")
	platform.Git("rm", "-r", "--quiet", "rendered")
	s.Deliver(t, "move-sidecar", platform.Commit())
	requireUntouched()
	requireTracksItsResources(t, s, "move-sidecar")
}

//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// rolloutSite is one app at 1.0.0 in three stages. Its chart also has 1.1.0, 1.2.0, which is Degraded on the canary,
// and 1.3.0, whose sync fails and reads Healthy.
type rolloutSite struct {
	*pipeline
	s    *stack.Stack
	repo *fixture.Repo
	app  string
}

func newRolloutSite(t *testing.T, app, way string) *rolloutSite {
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	failing := healthChart(app, "1.3.0")
	failing["templates/hook.yaml"] = fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, data: {health: Healthy},
  metadata: {name: %s-hook, namespace: absent, annotations: {argocd.argoproj.io/hook: PostSync}}}`, app)
	charts := fixture.ServeCharts(t, healthChart(app, "1.0.0"), healthChart(app, "1.1.0"), healthChart(app, "1.2.0"), failing)
	repo.Commit(fixture.Files{
		".argocd-fleet.json":         threeStages,
		app + "/values.yaml":         "message: one",
		app + "/values.staging.yaml": "fragile: 1.2.0",
		app + "/.argocd.json": fmt.Sprintf(`{"source": {"repoURL": %q, "chart": %q, "targetRevision": "1.0.0"},
  "clusters": {"dev": {"enabled": true}, "staging": {"enabled": true}, "prod": {"enabled": true}}}`, charts, app),
	})
	repo.Fanout("lock")
	repo.Commit()
	s.Root(t, app+"-root", repo, ".")
	site := &rolloutSite{newPipeline(t, repo).through(s, way), s, repo, app}
	repo.Git("config", "receive.denyCurrentBranch", "ignore") // pushes race here, and nothing reads its working tree
	site.awaitFirstDeploy(app)
	return site
}

// versions are those on the clusters now, by stage.
func (r *rolloutSite) versions() string {
	var versions []string
	for _, cluster := range []*stack.Cluster{r.s.Dev, r.s.Staging, r.s.Prod} {
		versions = append(versions, fixture.Field(cluster.Get(r.t, "configmaps", "default", r.app), "data", "version"))
	}
	return strings.Join(versions, " ")
}

func (r *rolloutSite) requireVersions(want string) {
	r.t.Helper()
	fixture.Must(r.t, stack.Equal("what the stages run", r.versions(), want))
}

func (r *rolloutSite) release(version string) {
	r.edit("set", r.app, "dev", "--chart-revision", version)
}

func throughBothAPIs(t *testing.T, prefix string, test func(*testing.T, *rolloutSite)) {
	t.Parallel()
	for _, way := range []string{"argocd", "kubernetes"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(t, newRolloutSite(t, prefix+"-"+way, way))
		})
	}
}

func TestRolloutOfAGoodAndABadRelease(t *testing.T) {
	throughBothAPIs(t, "roll", func(t *testing.T, r *rolloutSite) {
		t.Log("a good release, by two jobs at once, after a third was killed")
		r.release("1.1.0")
		start := r.push()
		killed := r.live("rollout", r.app)
		fixture.Must(t, killed.Start())
		stack.Eventually(t, func() error { return stack.Equal("a step is pushed", r.repo.Git("rev-parse", "main") != start, true) })
		_, _ = killed.Process.Kill(), killed.Wait()
		rival := *r.pipeline
		rival.dir = t.TempDir()
		rival.git("clone", "--quiet", r.repo.URL, ".")
		second := rival.live("rollout", r.app)
		fixture.Must(t, second.Start())
		r.expect(0, "every stage runs", "rollout", r.app)
		fixture.Must(t, second.Wait())
		r.requireVersions("1.1.0 1.1.0 1.1.0")
		subjects := strings.Split(r.repo.Git("log", "--reverse", "--format=%s", start+"..main"), "\n")
		if len(subjects) != 2 || !strings.Contains(subjects[0], "1.1.0") || !strings.HasSuffix(subjects[0], "to staging") || !strings.HasSuffix(subjects[1], "to prod") {
			t.Fatalf("the commits are %q", subjects)
		}

		t.Log("a release that is Degraded on the canary")
		r.release("1.2.0")
		r.push()
		r.expect(notHealthyStatus, r.app+"-staging: degraded", "rollout", r.app)
		r.requireVersions("1.2.0 1.2.0 1.1.0")
		r.requireGateShut(r.app, "degraded")
		if len(r.flags) > 0 && r.flags[0] == "--argocd-ca" {
			r.expect(0, "ConfigMap "+r.app+" is Degraded: as it states "+r.s.API(t).URL+"/applications/argocd/"+r.app+"-staging", "status")
		}
		r.expect(notHealthyStatus, "Roll back", "rollout", r.app, "--on-failure", "rollback")
		r.expect(0, "", "wait", r.app)
		r.expect(1, "rejected", "rollout", r.app)
		r.requireVersions("1.2.0 1.1.0 1.1.0")
	})
}

func TestWhatPassesTheGate(t *testing.T) {
	throughBothAPIs(t, "gate", func(t *testing.T, r *rolloutSite) {
		dev := r.app + "-dev"
		t.Log("an unpushed commit, with the old release's Healthy")
		r.release("1.1.0")
		r.requireGateShut(r.app, "not pushed")
		r.expect(1, "push them first", "rollout", r.app)
		if app := r.s.App(t, dev); app.Status.Health.Status != "Healthy" || app.Status.Sync.Status != "Synced" {
			t.Fatalf("the old release should look well: %s", stack.Describe(app))
		}

		t.Log("an unrelated commit")
		r.push()
		r.expect(0, "", "wait", r.app, "dev")
		r.commit(fixture.Files{"README.md": "text"})
		r.push()
		r.through(r.s, "reader").expect(0, "staging", "promote", r.app, "--if-healthy", "--dry-run")

		t.Log("a values commit that Argo CD has not read")
		r.commit(fixture.Files{r.app + "/values.yaml": "message: two"})
		r.requireGateShut(r.app, "values.yaml differs")
		r.push()

		t.Log("a failed sync")
		r.release("1.3.0")
		r.push()
		r.expect(notHealthyStatus, dev+": failed", "wait", r.app, "dev")
		if app := r.s.App(t, dev); app.Status.Health.Status != "Healthy" {
			t.Fatalf("the failed sync should read Healthy: %s", stack.Describe(app))
		}
		r.requireGateShut(r.app, "the sync failed")

		t.Log("a paused canary")
		r.edit("pause", r.app, "staging")
		r.release("1.1.0")
		r.push()
		r.edit("promote", r.app, "--to", "staging")
		r.push()
		r.expect(0, "", "wait", r.app, "dev")
		r.awaitState(r.app+"-staging", "out-of-sync: it waits for a sync by hand")
		r.expect(1, "paused", "promote", r.app, "--if-healthy")
		r.expect(notHealthyStatus, "out-of-sync", "promote", r.app, "--if-healthy", "--force")
		r.expect(1, "paused", "rollout", r.app)
		r.requireVersions("1.1.0 1.0.0 1.0.0")
	})
}

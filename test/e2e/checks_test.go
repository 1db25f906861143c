//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// exporter serves the gauge "load", which is 1 for every app until the releases misbehave.
type exporter struct {
	sync.Mutex
	// scrapes counts those since then. last is the time of the last one, in milliseconds.
	misbehaves    bool
	scrapes, last int64
}

func (e *exporter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	e.Lock()
	defer e.Unlock()
	values := map[string]string{}
	now := max(time.Now().UnixMilli(), e.last+1)
	if e.misbehaves {
		values = map[string]string{"high": "7.5", "several/b": "9", "nan": "NaN"}
		// The spike lasts exactly one step of the query, however late the next scrape comes.
		if e.scrapes++; e.scrapes == 1 {
			values["spike"], values["tolerated"] = "8", "8"
		} else if e.scrapes == 2 {
			now = e.last + 1000
		}
	}
	e.last = now
	for _, series := range []string{"fine", "high", "spike", "tolerated", "several/a", "several/b", "nan", "smoke", "unseen"} {
		app, pod, _ := strings.Cut(series, "/")
		value, isSet := values[series]
		if !isSet {
			value = "1"
		}
		fmt.Fprintf(w, "load{app=\"c-%s\",pod=%q,owner=%q} %s %d\n", app, pod, `o"} or \`, value, now)
	}
}

func TestChecksAndSmokeTests(t *testing.T) {
	t.Parallel()
	s, repo, metrics := stack.Shared(t), fixture.NewRepo(t), &exporter{}
	target := httptest.NewServer(metrics)
	t.Cleanup(target.Close)
	address, prometheus := stack.StartPrometheus(t, fmt.Sprintf(
		`{global: {scrape_interval: 1s}, scrape_configs: [{job_name: test, static_configs: [{targets: [%q]}]}]}`, target.Listener.Addr()))
	wants := map[string]string{
		"c-fine":      "stepped",
		"c-tolerated": "stepped",
		"c-high":      "rolled-back: the check load was 7.5, above its max of 5",
		"c-spike":     "rolled-back: was 8",
		"c-several":   "rolled-back: was 9",
		"c-nan":       "not-yet: has no data",
		"c-absent":    "not-yet: has no data",
	}
	apps, names := []string{"c-smoke", "c-unseen"}, []string{"c-smoke-dev", "c-unseen-dev"}
	for app := range wants {
		apps, names = append(apps, app), append(names, app+"-dev")
	}
	release := func(message string) {
		for _, app := range apps {
			own := map[string]string{"c-tolerated": `"clusters": {"dev": {"checks": {"load": {"failureLimit": 1}}}},`}[app]
			fixture.Files{".argocd.json": `{` + own + `"selectors": [{"match": "", "enabled": true}]}`,
				"map.yaml": fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {message: %s}}", app, message),
			}.Under(app).Write(t, repo.Dir)
		}
		repo.Commit()
	}
	repo.Commit(fixture.Files{".argocd-fleet.json": `{
  "clusters": {"dev": {}, "prod": {}},
  "stages": [{"name": "first", "match": "name=dev", "soak": "5s"},
    {"name": "last", "match": "name=prod", "defaults": {"checks": null, "syncPolicy": {"automated": null}}}],
  "defaults": {"source": {"path": "{{dir}}"}, "destination": {"namespace": "default"}, "syncPolicy": {"automated": {}},
    "vars": {"owner": "o\"} or \\"}, "checks": {"load": {"query": "load{app=\"{{app}}\", owner=\"{{vars.owner}}\"}", "max": 5}}}
}`})
	release("one")
	s.Root(t, "c-root", repo, ".")
	s.AwaitSynced(t, names...)
	release("two")
	job := newPipeline(t, repo).through(s, "argocd")
	job.awaitFirstDeploy("*", "dev")
	s.InCluster.Patch(t, "applications", stack.Namespace, "c-unseen-dev", `{"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}}`)
	// It is as if the controller had stopped, and the health had last changed at its last look.
	s.InCluster.Patch(t, "applications", stack.Namespace, "c-unseen-dev", fmt.Sprintf(`{"status": {"health": {"lastTransitionTime": %q}}}`,
		s.App(t, "c-unseen-dev").Status.ReconciledAt.UTC().Format(time.RFC3339)))
	job.expect(1, "there is no Prometheus to ask", "rollout", "*", "--once")

	metrics.Lock()
	metrics.misbehaves = true
	metrics.Unlock()
	stack.Eventually(t, func() error {
		metrics.Lock()
		defer metrics.Unlock()
		return stack.Equal("the soak is over", metrics.scrapes > 7, true)
	})
	expect := func(p *pipeline, wants map[string]string, args ...string) {
		t.Helper()
		args = append(args, "--once", "--on-failure", "rollback", "--prometheus", address)
		for app := range wants {
			args = append(args, app)
		}
		outcomes := p.outcomes(args...)
		for app, want := range wants {
			if !meets(outcomes[app], want) {
				t.Errorf("%s: got %s\nwant %s", app, outcomes[app], want)
			}
		}
	}
	expect(job, wants)
	if log := repo.Git("log", "main", "--", "c-high"); !strings.Contains(log, "was 7.5, above its max of 5") {
		t.Errorf("the commit does not give the value and its bound:\n%s", log)
	}
	expect(job.through(s, "reader"), map[string]string{"c-unseen": "not-yet: has not compared it since its soak ended"})
	expect(job, map[string]string{"c-smoke": "not-yet: exit status 3"}, "--verify", "exit 3")
	job.expect(0, "c-smoke first dev\n", "promote", "c-smoke", "--if-healthy", "--dry-run", "--prometheus", address,
		"--verify", `test -n "$ROLLOUT_RELEASE" && echo $ROLLOUT_APP $ROLLOUT_STAGE $ROLLOUT_CLUSTERS`)

	prometheus.Kill()
	expect(job, map[string]string{"c-smoke": "not-yet: connection refused"}, "--verify", "exit 1")
	prometheus.Start(t)
	stack.Eventually(t, func() error {
		got := job.outcomes("c-smoke", "--once", "--on-failure", "rollback", "--prometheus", address, "--verify", "exit 1")["c-smoke"]
		return stack.Equal("a rollback in "+got, meets(got, "rolled-back: the smoke test"), true)
	})
	for _, app := range []string{"c-high", "c-smoke"} {
		job.awaitFirstDeploy(app, "dev")
		s.Dev.AwaitConfigMap(t, "default", app, map[string]string{"message": "one"})
	}
}

//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

var record = flag.Bool("record", false, "save the statuses of TestEachKindOfVerdict for the verdict's unit test")

func verdictFleet(pace string) fixture.Files {
	return fixture.Files{".argocd-fleet.json": `{
  "clusters": {"dev": {}, "v-edge": {}, "prod": {}},
  "stages": [{"name": "first", "match": "name!=prod"` + pace + `}, {"name": "last", "match": "name=prod"}],
  "defaults": {"source": {"path": "{{dir}}"}, "destination": {"namespace": "default"},
    "syncPolicy": {"automated": {"prune": true}, "retry": {"limit": 0}}},
  "overrides": [{"match": "name=prod", "syncPolicy": {"automated": null}}]
}`}
}

// outcomes runs a rollout, and gives "outcome: reason" by app.
func (p *pipeline) outcomes(args ...string) map[string]string {
	p.t.Helper()
	result := fixture.Exec(p.t, p.live(slices.Concat([]string{"rollout", "-o", "json"}, args)...))
	var report struct {
		Apps []struct{ App, Outcome, Reason string }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		p.t.Fatalf("rollout %s: exit status %d\n%s%s", args, result.Status, result.Stdout, result.Stderr)
	}
	outcomes := map[string]string{}
	for _, app := range report.Apps {
		outcomes[app.App] = app.Outcome + ": " + app.Reason
	}
	return outcomes
}

// meets takes a want of the form "outcome: part of the reason".
func meets(got, want string) bool {
	outcome, reason, _ := strings.Cut(want, ": ")
	return strings.HasPrefix(got, outcome+":") && strings.Contains(got, reason)
}

func TestEachKindOfVerdict(t *testing.T) {
	t.Parallel()
	s, repo, charts := stack.Shared(t), fixture.NewRepo(t), fixture.NewRepo(t)
	charts.Commit(fixture.Chart("v-repo-down", "1.0.0"))
	edge, cutOff := relay(t, strings.TrimPrefix(s.Staging.Server, "https://"))
	s.Alias(t, "v-edge", &stack.Cluster{Server: "https://" + edge})
	s.InCluster.Apply(t, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: v-window},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}}`)
	cases := situations(t, s, repo, charts, cutOff)
	application := func(c situation) string { return c.app() + "-" + cmp.Or(c.cluster, "dev") }
	// commit lets each Application see it, and waits for what its status should show then.
	commit := func(of func(situation) (fixture.Files, func(*v1alpha1.Application) bool)) {
		var files []fixture.Files
		for _, c := range cases {
			changed, _ := of(c)
			files = append(files, changed.Under(c.app()))
		}
		id := repo.Commit(files...)
		for _, c := range cases {
			if _, shows := of(c); shows != nil {
				s.InCluster.Await(t, "applications", stack.Namespace, application(c))
				s.InCluster.Patch(t, "applications", stack.Namespace, application(c), `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
			}
		}
		for _, c := range cases {
			if _, shows := of(c); shows != nil {
				stack.Eventually(t, func() error {
					app := s.App(t, application(c))
					sync := app.Status.Sync
					if sync.Status != "Unknown" && sync.Revision != id && !slices.Contains(sync.Revisions, id) || !shows(app) {
						s.Refresh(t, application(c))
						return fmt.Errorf("not yet: %s", stack.Describe(app))
					}
					return nil
				})
			}
		}
	}

	repo.Commit(verdictFleet(`, "grace": "1h"`))
	for _, c := range cases {
		fixture.Files{
			"Chart.yaml": "{apiVersion: v2, version: 1.0.0, name: " + c.app() + "}", "values.yaml": "message: one", "templates/probe.yaml": probe,
			".argocd.json": fmt.Sprintf(`{%s "clusters": {%q: {"enabled": true}, "prod": {"enabled": true}}}`, c.members, cmp.Or(c.cluster, "dev")),
		}.Under(c.app()).Write(t, repo.Dir)
		c.first.Under(c.app()).Write(t, repo.Dir)
	}
	repo.Commit()
	s.Root(t, "v-root", repo, ".")
	commit(func(situation) (fixture.Files, func(*v1alpha1.Application) bool) { return nil, phase("Succeeded") })
	s.AwaitApp(t, "v-degraded-before-dev", "Degraded", syncedAnd("Degraded"))
	time.Sleep(time.Second) // Argo CD's times are whole seconds, and that one must be the earlier
	commit(func(c situation) (fixture.Files, func(*v1alpha1.Application) bool) { return c.second, c.shows })
	for _, c := range cases {
		if c.then != nil {
			c.then(application(c))
		}
	}
	commit(func(c situation) (fixture.Files, func(*v1alpha1.Application) bool) { return c.third, c.showsLast })
	if *record {
		for _, c := range cases {
			s.Refresh(t, application(c))
			recordStatus(t, s.InCluster.Get(t, "applications", stack.Namespace, application(c)), c, repo)
		}
	}

	job := newPipeline(t, repo).through(s, "argocd")
	expect := func(of func(situation) string) {
		t.Helper()
		args := []string{"--once", "--on-failure", "rollback"}
		for _, c := range cases {
			if of(c) != "" {
				args = append(args, c.app())
			}
		}
		outcomes := job.outcomes(args...)
		for _, c := range cases {
			if got := outcomes[c.app()]; of(c) != "" && !meets(got, of(c)) {
				t.Errorf("%s: got %s\nwant %s", c.name, got, of(c))
			}
		}
	}
	job.awaitFirstDeploy("v-good", "dev")
	expect(func(c situation) string { return c.patient })
	verdictFleet(`, "grace": "1s", "deadline": "2s"`).Write(t, repo.Dir)
	commit(func(c situation) (fixture.Files, func(*v1alpha1.Application) bool) {
		if c.strict == "" {
			return nil, nil
		}
		return nil, c.showsLast
	})
	expect(func(c situation) string { return c.strict })

	t.Log("what was rolled back runs its first release again, and nothing else does")
	for _, name := range []string{"degraded", "refused", "unrenderable", "failed-test", "never-starts"} {
		job.awaitFirstDeploy("v-"+name, "dev")
		s.Dev.AwaitConfigMap(t, "default", "v-"+name, map[string]string{"message": "one"})
	}
	for _, name := range []string{"degraded-before", "script-error", "repo-down"} {
		s.Dev.AwaitConfigMap(t, "default", "v-"+name, map[string]string{"message": "two"})
	}
}

// recordStatus saves an Application with the commits at which its app was as it is now, comments aside.
func recordStatus(t *testing.T, app *unstructured.Unstructured, c situation, repo *fixture.Repo) {
	commits := strings.Fields(repo.Git("rev-list", "main"))
	switch {
	case c.third != nil && c.name != "failed-test":
		commits = commits[:1]
	case c.second != nil:
		commits = commits[:2]
	}
	app.SetManagedFields(nil)
	data, err := json.Marshal(map[string]any{"sameAt": commits, "application": app.Object})
	fixture.Must(t, err)
	dir := fixture.Path("internal", "checkout", "observe", "testdata")
	fixture.Must(t, os.MkdirAll(dir, 0o755))
	fixture.Must(t, os.WriteFile(dir+"/"+c.name+".json", append(data, '\n'), 0o644))
}
